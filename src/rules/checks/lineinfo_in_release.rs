//! Line or debug information in code that will be shipped.

use super::*;
use crate::toolchain::{Invocation, is_line_flag};

const EXPOSES: &str = "it makes the binary larger, and reveals source paths and the PTX";

/// The flags that ask for debug information, which also change the generated code.
fn debug_flags(run: &Invocation) -> impl Iterator<Item = &Flag> {
    let passed_on = run.slowdowns.iter().filter_map(|slowdown| match slowdown {
        Slowdown::Flag(flag) if matches!(flag.word.as_str(), "-g" | "--device-debug") => Some(flag),
        _ => None,
    });
    run.device_debug.iter().chain(passed_on)
}

/// ptxas writes its tables and embeds the PTX even if the front end generated no line information.
fn line_flags(run: &Invocation) -> impl Iterator<Item = &Flag> {
    let to_ptxas = run.strays.iter().filter(|stray| {
        run.stage > Stage::Ptx
            && matches!(stray.kind, StrayKind::PassedTo(Recipient::Ptxas))
            && is_line_flag(stray.flag.word.as_str())
    });
    run.line_flags
        .iter()
        .chain(to_ptxas.map(|stray| &stray.flag))
}

/// Whether the command assembles PTX that this build does not generate. ptxas keeps the lines that
/// such PTX already has, with or without `-lineinfo`.
fn assembles_foreign_ptx(subject: &Subject) -> bool {
    let run = subject.invocation;
    run.assembled().next().is_some()
        && run.sources.is_empty()
        && subject.producers().next().is_none()
}

/// Completes the finding for a command that assembles foreign PTX.
fn suppressing(run: &Invocation, finding: Finding) -> Finding {
    let finding =
        finding.note("ptxas keeps the lines that the PTX already has, even without this flag");
    // Any other output may also embed the PTX itself.
    if run.stage != Stage::Cubin {
        return finding.help("generate the PTX without line information, and remove this flag");
    }
    let option = match run.compiler {
        Compiler::Ptxas => "-suppress-debug-info",
        _ => "-Xptxas=-suppress-debug-info",
    };
    // The line flag stays, because ptxas warns about the new option if it has nothing to suppress.
    let removed = debug_flags(run).map(|flag| Change::Remove(flag.clone()));
    let help = match debug_flags(run).next() {
        Some(flag) => format!("replace `{flag}` with `{option}`"),
        None => format!("add `{option}`"),
    };
    Finding {
        alters_code: debug_flags(run).next().is_some(),
        ..finding
            .help(help)
            .change(removed.chain([Change::Add(option.into())]))
    }
}

pub(crate) fn command(subject: &Subject) -> Option<Finding> {
    let run = subject.invocation;
    if !run.builds_device_code() && !subject.runs_ptxas() {
        return None;
    }
    let flags: Vec<&Flag> = debug_flags(run).chain(line_flags(run)).collect();
    let Some(first) = flags.first() else {
        if !matches!(run.lines, Lines::Present) {
            return None;
        }
        let finding = Rule::LineinfoInRelease
            .finding("release code is compiled with line information")
            .note(EXPOSES);
        return Some(finding.help("remove the option that asks for it"));
    };
    let is_debug = debug_flags(run).next().is_some();

    if run.strips_lines() && !is_debug {
        return None;
    }
    let what = if is_debug {
        "debug information"
    } else {
        "line information"
    };
    let mut finding = Rule::LineinfoInRelease
        .finding(format!("`{first}` adds {what} to a release build"))
        .blaming(&first.word, "release builds should not have this")
        .note(EXPOSES);
    if assembles_foreign_ptx(subject) && !run.strips_lines() {
        return Some(suppressing(run, finding));
    }
    let negated = |&flag: &&Flag| Change::Replace(flag.clone(), format!("no{}", flag.word).into());
    finding = match run.compiler {
        Compiler::Nvhpc => finding
            .help(format!("replace it with `no{}`", first.word))
            .change(flags.iter().map(negated)),
        _ => finding
            .help(format!("remove `{first}`"))
            .change(flags.iter().map(|&flag| Change::Remove(flag.clone()))),
    };
    // clang's flags also apply to host code, where the user may want debug information.
    let serves_host =
        run.compiler == Compiler::Clang && flags.iter().any(|flag| flag.extent.len() == 1);
    if serves_host {
        finding = finding.help("to keep it for host code alone, put `-Xarch_host` before it");
    }
    finding.alters_code = is_debug || serves_host;
    let slows = match run.slowdowns.first() {
        Some(Slowdown::DeviceDebug) => true,
        Some(Slowdown::Flag(flag)) => flags
            .iter()
            .any(|own| own.word.as_str() == flag.word.as_str()),
        Some(Slowdown::NoOptimizationLevel) | None => false,
    };
    if slows {
        finding = finding.note("it also turns device optimization off");
    }
    Some(finding)
}

pub(crate) fn kernel(subject: &KernelSubject) -> Option<Finding> {
    let verdict = Some(subject.verdict).filter(|verdict| verdict.ships_lines())?;
    let finding =
        Rule::LineinfoInRelease.finding("release code contains line or debug information");
    let plainly = "compile without `-lineinfo` and `-G` (clang: `-g`), and link again; `strip` does not change device code";
    let finding = advice::in_its_terms(finding.note(EXPOSES), verdict, Wish::Release, plainly);
    let growth =
        "`-G` also turned optimization off; the size given here does not include that growth";
    Some(match verdict.slow {
        Some(Slow::Debug { .. }) => finding
            .note(growth)
            .change([Change::Remove(Word::plain("-G").into())]),
        _ => finding,
    })
}
