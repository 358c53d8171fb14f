//! Outputs that do not match the command that is meant to make them.

use super::Finding;
use super::subject::KernelSubject;
use crate::rules::verdict::LineState;

pub fn artifact(subject: &KernelSubject) -> Option<Finding> {
    subject
        .stale_compile
        .filter(|_| !matches!(subject.verdict.lines, LineState::Whole | LineState::Unknown))?;
    let finding = Finding::new("the command has the line flag, but its product has no line table")
        .note("it was not rebuilt after the flag was added, or a compiler cache returned an old object");
    Some(finding.help("delete it and build again (`make -B`, or `cmake --build DIR --clean-first`); under ccache, with `CCACHE_RECACHE=1`"))
}
