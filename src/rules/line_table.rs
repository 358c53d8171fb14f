//! Functions in a binary that have no source rows.

use super::subject::KernelSubject;
use super::{Finding, Severity, advice};
use crate::base::text::shortened;
use crate::binaries::demangle;
use crate::rules::verdict::{LineState, Loss};

pub fn missing(subject: &KernelSubject) -> Option<Finding> {
    let verdict = subject.verdict;
    let finding = Finding::new("device code has no line table");
    let only_sass = "the profiler will show only SASS for it";
    let finding = match verdict.lines {
        LineState::Whole | LineState::Unknown => return None,
        _ if verdict.dependency.is_some() => {
            let finding =
                Finding::new("kernels of a dependency have no line table").level(Severity::Note);
            return Some(finding.note(format!(
                "the profiler will show only SASS for them; they belong to {}",
                verdict.dependency?
            )));
        }
        LineState::CalleeLost(callee) => finding.note(only_sass).note(format!(
            "`{}` has no lines, so its callers show only part of their source",
            shortened(&demangle(&callee.mangled), 80)
        )),
        LineState::Lost(loss) | LineState::OnlyCallees(loss) => match loss {
            Loss::NoFlag => finding.note(only_sass),
            Loss::PtxasOnly => finding
                .note(only_sass)
                .note("the flag reached only ptxas, and the front end makes the lines"),
            Loss::LtoInput => finding.note(only_sass).note(
                "an LTO input was compiled without the flag, which the link cannot make up for",
            ),
            Loss::Suppressed => {
                let finding = Finding::new("ptxas was told to drop the line table").note(only_sass);
                return Some(finding.help("compile without `-Xptxas --suppress-debug-info`"));
            }
        },
    };
    Some(advice::add_lines(finding, verdict.binary.producer.as_ref()))
}
