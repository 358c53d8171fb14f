//! `-G` together with `-lineinfo`, where `-G` wins.

use super::*;

pub(crate) fn command(subject: &Subject) -> Option<Finding> {
    let run = subject.invocation;
    let debug = run.device_debug.first()?;
    if !subject.has_full_debug() || run.line_flags.is_empty() {
        return None;
    }
    let finding = Rule::DebugOverridesLineinfo
        .finding(format!("`{debug}` overrides `-lineinfo`"))
        .blaming(
            &debug.word,
            "this wins whether it is before or after `-lineinfo`, and turns optimization off",
        )
        .note(MISLEADS)
        .help(format!("remove `{debug}`"));
    Some(finding.altering(run.device_debug.iter().cloned().map(Change::Remove)))
}

pub(crate) fn kernel(subject: &KernelSubject) -> Option<Finding> {
    let Some(Slow::Debug { with_line_flag }) = subject.verdict.slow else {
        return None;
    };
    if !with_line_flag {
        return None;
    }
    let finding = Rule::DebugOverridesLineinfo
        .finding("kernels were compiled with `-G`, which overrode `-lineinfo`")
        .note(MISLEADS);
    Some(advice::drop_debug(
        finding,
        subject.verdict,
        "compile without `-G`",
    ))
}
