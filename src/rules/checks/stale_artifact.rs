//! An output that does not match the command that should have built it.

use super::*;

pub(crate) fn kernel(subject: &KernelSubject) -> Option<Finding> {
    subject.stale_compile?;
    if matches!(subject.verdict.lines, LineState::Whole | LineState::Unknown) {
        return None;
    }
    let finding = Rule::StaleArtifact.finding("the command has `-lineinfo`, but its output has no line information")
        .note("the output was not rebuilt after the flag was added, or a compiler cache returned an old object");
    Some(finding.help("delete it and build again (`make -B`, or `cmake --build DIR --clean-first`); with ccache, set `CCACHE_RECACHE=1`"))
}
