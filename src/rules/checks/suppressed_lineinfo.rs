//! An option that discards line information.

use super::line_flag::adding_flag;
use super::*;

pub(crate) fn command(subject: &Subject) -> Option<Finding> {
    let run = subject.invocation;
    let Lines::Suppressed(flag) = &run.lines else {
        return None;
    };
    if !subject.runs_ptxas() {
        return None;
    }
    if run.compiler == Compiler::Nvhpc {
        let finding = Rule::SuppressedLineinfo
            .finding("an option turns line information off")
            .blaming(&flag.word, "this turns it off")
            .note(ONLY_SASS)
            .help("replace it with `lineinfo`");
        return Some(finding.change([Change::Replace(flag.clone(), "lineinfo".into())]));
    }
    let finding = Rule::SuppressedLineinfo
        .finding("an option makes ptxas discard the line information")
        .blaming(&flag.word, "this discards it")
        .help(format!("remove `{flag}`"))
        .change([Change::Remove(flag.clone())]);
    let lacks_flag =
        run.compiles_device_code() && run.line_flags.is_empty() && run.device_debug.is_empty();
    Some(if lacks_flag {
        adding_flag(finding, subject)
    } else {
        finding.note(ONLY_SASS)
    })
}
