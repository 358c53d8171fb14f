//! Prints the commands, images and functions that `inspect` lists.

use super::{Paths, human, inert};
use crate::base::{Coverage, counted, quoted, shortened};
use crate::binaries::{Function, demangle};
use crate::load::Facts;
use std::io::{self, Write};

/// Chooses the functions for `--kernel`. With no test, everything is listed.
#[derive(Clone, Copy)]
pub(crate) struct Filter<'a>(pub Option<&'a dyn Fn(&Function) -> bool>);

impl Filter<'_> {
    pub(super) fn keeps_builds(self) -> bool {
        self.0.is_none()
    }

    pub(super) fn keeps(self, function: &Function) -> bool {
        self.0.is_none_or(|is_listed| is_listed(function))
    }

    pub(super) fn keeps_any<'f>(self, functions: impl IntoIterator<Item = &'f Function>) -> bool {
        self.0
            .is_none_or(|is_listed| functions.into_iter().any(is_listed))
    }
}

pub(crate) fn write(
    out: &mut dyn Write,
    facts: &Facts,
    filter: Filter,
    coverage: &Coverage,
    paths: &Paths,
) -> io::Result<()> {
    for build in facts
        .builds()
        .filter(|build| filter.keeps_builds() && !build.commands.is_empty())
    {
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
    for binary in facts
        .binaries()
        .filter(|binary| filter.keeps_any(binary.functions()))
    {
        let path = paths.show_member(&binary.path, binary.member.as_deref());
        writeln!(out, "{}", inert(&path))?;
        for module in &binary.modules {
            for image in module
                .images
                .iter()
                .filter(|image| filter.keeps_any(image.functions()))
            {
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
                for function in image
                    .functions()
                    .iter()
                    .filter(|function| filter.keeps(function))
                {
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
