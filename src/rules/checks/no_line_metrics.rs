//! A report that has no numbers for single instructions, and so none for its lines.

use super::disassembly::edited;
use super::*;
use crate::toolchain::Collection;

const EFFECT: &str = "the Source page will show no number beside any line";

pub(crate) fn profiling(command: &ProfilingCommand) -> Option<Finding> {
    let ToolCall::Ncu(ncu) = &command.tool else {
        return None;
    };
    let export = ncu.export.as_ref()?;
    let added = match ncu.collection {
        Collection::ForLines => return None,
        // A section alone would replace the default set.
        Collection::Default => ["--set", "detailed"],
        Collection::Other => ["--section", "SourceCounters"],
    };
    let finding = Rule::NoLineMetrics
        .finding("the report will have no measurements for source lines")
        .at(
            &export.name,
            "this report will lack the section SourceCounters",
        )
        .note(EFFECT)
        .help(format!("add `{}`", added.join(" ")));
    Some(finding.rewritten(edited(command, added.map(String::from).into(), &[])))
}

pub(crate) fn kernel(subject: &KernelSubject) -> Option<Finding> {
    if !subject.verdict.lacks_counts {
        return None;
    }
    let finding = Rule::NoLineMetrics
        .finding("the report has no measurements for source lines")
        .level(Severity::Warning);
    Some(finding.note(EFFECT).help("profile again with `ncu --set full`, or add `--section SourceCounters` to your own sections"))
}
