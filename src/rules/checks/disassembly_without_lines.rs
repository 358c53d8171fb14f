//! A disassembler command that will show no source lines.

use super::disassembly::*;
use super::*;
use crate::toolchain::{Argument, program_name};

/// The toolkit's tool `name`, in the folder of the one that `command` runs.
fn sibling(command: &ProfilingCommand, name: &str) -> String {
    let program = &command.words[0];
    let file = crate::base::file_name(program);
    let suffix = &file[program_name(file).len()..];
    let mut sibling = program.slice(0..program.len() - file.len());
    sibling.append(name, &Word::plain(suffix));
    sibling.for_shell()
}

/// nvdisasm reads one cubin at a time, and the names that cuobjdump gives them vary with its version.
fn extracting(command: &ProfilingCommand, file: &Word, selection: &[Argument]) -> Rewrite {
    let mut after = vec![sibling(command, "cuobjdump"), "-xelf".into(), "all".into()];
    let selection = selection
        .iter()
        .flat_map(|option| &command.words[option.extent.clone()]);
    after.extend(selection.chain([file]).map(Word::for_shell));
    let nvdisasm = sibling(command, "nvdisasm");
    let then = format!("for cubin in *.sm_*.cubin; do {nvdisasm} -g \"$cubin\"; done");
    Rewrite {
        after,
        then: Some(then),
        ..edited(command, Vec::new(), &[])
    }
}

pub(crate) fn profiling(command: &ProfilingCommand) -> Option<Finding> {
    match &command.tool {
        ToolCall::Nvdisasm(run) if let Some(option) = &run.cancels_lines => {
            let name = &option.name;
            let finding = Rule::DisassemblyWithoutLines
                .finding(format!(
                    "nvdisasm shows no source lines together with `{name}`"
                ))
                .blaming(name, "this makes it ignore `-g`")
                .help(format!(
                    "run nvdisasm once for the lines, and once with `{name}`"
                ));
            Some(finding.rewritten(edited(command, Vec::new(), &[option])))
        }
        ToolCall::Nvdisasm(run)
            if run.omits_lines && run.raw.is_none() && misused(run)[1].is_none() =>
        {
            let finding = Rule::DisassemblyWithoutLines
                .finding("nvdisasm shows no source lines without `-g`")
                .written("nvdisasm")
                .at(&command.words[0], "no `-g` in this command")
                .help("add `-g`, or `-gi` to see inlining too");
            Some(match run.image {
                DisassemblerInput::Container => finding
                    .note("nvdisasm reads only cubins, so they must be extracted first")
                    .rewritten(extracting(command, &run.file, &[])),
                _ => noting_absent_lines(finding, &run.image).rewritten(edited(
                    command,
                    vec!["-g".into()],
                    &[],
                )),
            })
        }
        ToolCall::Cuobjdump(run) => {
            let finding = Rule::DisassemblyWithoutLines
                .finding("`cuobjdump -sass` never shows source lines")
                .written("cuobjdump")
                .at(
                    &run.sass.as_ref()?.name,
                    "this prints only instructions, even if the code has line information",
                );
            let has_cubin = is_cubin(&run.file, &run.image);
            let finding = finding.help(if has_cubin {
                "use `nvdisasm -g`"
            } else {
                "extract the cubins and pass each to `nvdisasm -g`"
            });
            let functions = run.functions.as_ref();
            let (finding, selection) = match functions.and_then(|option| option.value.as_ref()) {
                Some(list) => selecting(list, &run.image, finding),
                None => (finding, Vec::new()),
            };
            if !has_cubin {
                return Some(finding.rewritten(extracting(command, &run.file, &run.selection)));
            }
            let mut after = vec![sibling(command, "nvdisasm"), "-g".into()];
            after.extend(selection);
            after.push(run.file.for_shell());
            let rewrite = Rewrite {
                after,
                ..edited(command, Vec::new(), &[])
            };
            Some(noting_absent_lines(finding, &run.image).rewritten(rewrite))
        }
        ToolCall::Nvdisasm(_) | ToolCall::Ncu(_) => None,
    }
}
