//! An nvdisasm command whose options do not fit its cubin.

use super::disassembly::*;
use super::*;

pub(crate) fn profiling(command: &ProfilingCommand) -> Option<Finding> {
    let ToolCall::Nvdisasm(run) = &command.tool else {
        return None;
    };
    let [raw, functions] = misused(run);
    let names = functions.and_then(|option| option.value.as_ref());
    let mut finding = match (raw, names) {
        (Some(raw), _) => Rule::NvdisasmRawOnCubin
            .finding(format!(
                "`nvdisasm {}` is for raw instructions, but the input is a cubin",
                raw.name
            ))
            .blaming(&raw.name, "this reads the ELF header as instructions")
            .help(format!(
                "remove `{}`; a cubin records its own architecture",
                raw.name
            )),
        (None, Some(names)) => Rule::NvdisasmRawOnCubin
            .finding("`nvdisasm -fun` is given a function name")
            .written("-fun")
            .at(names, "nvdisasm needs a symbol index here"),
        (None, None) => return None,
    };
    let stays_raw = run.raw.is_some() && raw.is_none();
    let mut added = Vec::new();
    if run.omits_lines && !stays_raw {
        added.push("-g".to_owned());
    }
    if let Some(names) = names {
        let selection;
        (finding, selection) = selecting(
            names,
            &run.image,
            finding.note(
                "`-fun` takes a function's index in the cubin's symbol table, and not its name",
            ),
        );
        added.extend(selection);
    }
    let removed: Vec<_> = raw.into_iter().chain(functions).collect();
    Some(noting_absent_lines(finding, &run.image).rewritten(edited(command, added, &removed)))
}
