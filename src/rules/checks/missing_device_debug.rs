//! Device code whose variables cuda-gdb cannot show.

use super::*;
use crate::toolchain::Debugging;

const NO_VARIABLES: &str = "cuda-gdb will not show the variables of these kernels";

/// Whether the flag is passed to the compiler itself, and not in a list for another tool.
fn stands_alone(flag: &Flag) -> bool {
    matches!(flag.extent.as_slice(), [only] if only.as_str() == flag.word.as_str())
}

pub(crate) fn command(subject: &Subject) -> Option<Finding> {
    let run = subject.invocation;
    let Debugging {
        lacks, obstacles, ..
    } = &run.debugging;
    if !run.builds_device_code() {
        return None;
    }
    if !lacks.is_empty() && gaps::may_hide_debug_flag(run) {
        return None;
    }
    let Some((&needed, more)) = lacks.split_first() else {
        let obstacle = obstacles.first()?;
        let finding = Rule::MissingDeviceDebug
            .finding(format!("`{obstacle}` removes the device debug information"))
            .blaming(&obstacle.word, "this removes it")
            .note(NO_VARIABLES)
            .help(format!("remove `{obstacle}`"));
        return Some(finding.altering(obstacles.iter().cloned().map(Change::Remove)));
    };
    let wanted = lacks.join(" ");
    let finding = Rule::MissingDeviceDebug
        .finding("device code is compiled without debug information")
        .note(NO_VARIABLES);
    if run.link_time_optimized {
        let help = format!(
            "build without link-time optimization and add `{wanted}`; nvcc rejects the two together"
        );
        return Some(finding.lacking(format_args!("`{wanted}`")).help(help));
    }
    let slips = run
        .strays
        .iter()
        .filter(|stray| matches!(stray.kind, StrayKind::TakenForLibrary));
    let mut dropped: Vec<&Flag> = obstacles.iter().collect();
    dropped.extend(slips.map(|stray| &stray.flag));
    let alone = dropped.iter().position(|flag| stands_alone(flag));
    let finding = match alone.map(|at| dropped.remove(at)) {
        Some(flag) => finding
            .at(&flag.word, "this does not include variables")
            .help(format!("replace `{flag}` with `{wanted}`"))
            .altering([Change::Replace(flag.clone(), needed.into())]),
        None => finding
            .lacking(format_args!("`{wanted}`"))
            .help(format!(
                "add `{wanted}`, which turns device optimization off"
            ))
            .altering([Change::Add(needed.into())]),
    };
    let mut finding = finding
        .change(more.iter().map(|&flag| Change::Add(flag.into())))
        .change(dropped.into_iter().cloned().map(Change::Remove));
    // A line flag may stay beside the new flag, if it cannot be replaced where it is written.
    if finding.culprit.is_some() && more.is_empty() {
        finding.fallback = Some(Change::Add(needed.into()).into());
    }
    Some(finding)
}

pub(crate) fn kernel(subject: &KernelSubject) -> Option<Finding> {
    let verdict = subject.verdict;
    // A report may name a kernel without containing its code.
    if matches!(verdict.lines, LineState::Unknown) && verdict.ptx == PtxView::Unknown {
        return None;
    }
    let finding = Rule::MissingDeviceDebug.finding("device code has no debug information");
    let plainly = "compile its source with `-G` and no `-dopt` (clang: `-g --cuda-noopt-device-debug`), and link again";
    let finding = advice::in_its_terms(finding.note(NO_VARIABLES), verdict, Wish::Debug, plainly);
    if verdict.is_debuggable() {
        return None;
    }
    Some(match verdict.lines {
        LineState::CalleeLost(_) => {
            finding.note("a function that they call was compiled without it")
        }
        _ => finding,
    })
}
