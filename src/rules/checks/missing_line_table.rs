//! A kernel or device function in a binary that has no line information.

use super::*;
use crate::base::shortened;
use crate::binaries::demangle;

pub(crate) fn kernel(subject: &KernelSubject) -> Option<Finding> {
    let verdict = subject.verdict;
    let finding = Rule::MissingLineTable.finding("device code has no line information");

    let finding = match verdict.lines {
        LineState::Whole | LineState::Unknown => return None,
        _ if verdict.dependency.is_some() => {
            let finding = Rule::MissingLineTable
                .finding("kernels of a dependency have no line information")
                .case("dependency")
                .level(Severity::Note);
            return Some(finding.note(format!(
                "the profiler will show only SASS for them; they belong to {}",
                verdict.dependency?
            )));
        }
        LineState::CalleeLost(callee) => finding.note(format!(
"these kernels call `{}`, which has no line information, so the profiler will show only a part of their source",
shortened(&demangle(&callee.mangled), 80))),
        LineState::Lost(loss) | LineState::OnlyCallees(loss) => match loss {
            Loss::NoFlag => finding.note(ONLY_SASS),
            Loss::PtxasOnly => finding.note(ONLY_SASS).note(
                "`-lineinfo` was passed only to ptxas, which cannot generate line information",
            ),
            Loss::LtoInput => finding
                .note(ONLY_SASS)
                .note("an LTO input was compiled without `-lineinfo`, and the link cannot add it"),
            // Triton passes the option itself, if its switch is off.
            Loss::Suppressed if verdict.frameworks().iter().any(|row| row.off_switch.is_some()) => {
                finding.note(ONLY_SASS)
            }
            Loss::Suppressed => {
                let finding = Rule::MissingLineTable
                    .finding("an option made ptxas discard the line information")
                    .case("suppressed")
                    .note(ONLY_SASS);
                return Some(finding.help("compile without `-Xptxas --suppress-debug-info`"));
            }
        },
    };
    Some(advice::add_lines(finding, verdict))
}
