//! Prints the commands, images and functions that `inspect` lists.

use super::{Paths, human, inert};
use crate::base::{Coverage, counted, quoted, shortened};
use crate::binaries::demangle;
use crate::load::Facts;
use std::io::{self, Write};

pub(crate) fn write(
    out: &mut dyn Write,
    facts: &Facts,
    coverage: &Coverage,
    paths: &Paths,
) -> io::Result<()> {
    for build in facts.builds().filter(|build| !build.commands.is_empty()) {
        let count = counted(build.distinct_commands().count(), "command");
        writeln!(out, "{}: {count}", inert(&paths.show(&build.path)))?;
        for command in build.distinct_commands() {
            let words: Vec<String> = command
                .words
                .iter()
                .map(|word| quoted(&word.display()).into_owned())
                .collect();
            let role = if command.invocation.compiles_device_code() {
                "compile"
            } else {
                "other"
            };
            writeln!(out, "  {role:<7}  {}", inert(&words.join(" ")))?;
        }
    }
    for binary in facts.binaries() {
        let path = paths.show_member(&binary.path, binary.member.as_deref());
        writeln!(out, "{}", inert(&path))?;
        for module in &binary.modules {
            for image in &module.images {
                let form = if module.relocatable {
                    ", relocatable"
                } else {
                    ""
                };
                let contents = image.contents.as_ref();
                let line_bytes = contents.map_or(0, |contents| contents.line_bytes);
                writeln!(
                    out,
                    "  {}{form}: {} bytes stored, {line_bytes} bytes of line information",
                    image.code, image.stored_bytes
                )?;
                for function in image.functions() {
                    let kind = if function.kernel {
                        "kernel"
                    } else {
                        "function"
                    };
                    let lines = if image.has_lines(function) {
                        "lines"
                    } else {
                        "no lines"
                    };
                    let symbol = function
                        .symbol_index
                        .map_or(String::new(), |index| format!("  symbol {index}"));
                    let registers = function
                        .registers
                        .map_or(String::new(), |count| format!("  {count} registers"));
                    writeln!(
                        out,
                        "    {kind:<8}  {lines:<8}  {}{symbol}{registers}",
                        inert(&shortened(&demangle(&function.mangled), 120))
                    )?;
                }
            }
        }
    }
    human::coverage(out, coverage, paths)
}
