//! Line and debug information in code that is to ship.

use super::subject::{KernelSubject, Subject};
use super::{Change, Finding, Rule, optimization};
use crate::rules::verdict::Slow;
use crate::toolchain::compiler::Recipient;
use crate::toolchain::compiler::{
    Compiler, Flag, Invocation, LINE_FLAGS, Lines, Slowdown, Stage, StrayKind,
};

const EXPOSES: &str = "it makes the product larger, and gives away source paths and the PTX";

/// The flags that ask for debug information, which also change the generated code.
fn debug_flags(run: &Invocation) -> impl Iterator<Item = &Flag> {
    let passed_on = run.slowdowns.iter().filter_map(|slowdown| match slowdown {
        Slowdown::Flag(flag) if matches!(flag.word.as_str(), "-g" | "--device-debug") => Some(flag),
        _ => None,
    });
    run.device_debug.iter().chain(passed_on)
}

/// ptxas writes its tables and embeds the PTX even when the front end gave it no lines.
fn line_flags(run: &Invocation) -> impl Iterator<Item = &Flag> {
    let to_ptxas = run.strays.iter().filter(|stray| {
        run.stage > Stage::Ptx
            && matches!(stray.kind, StrayKind::PassedTo(Recipient::Ptxas))
            && LINE_FLAGS.contains(&stray.flag.word.as_str())
    });
    run.line_flags
        .iter()
        .chain(to_ptxas.map(|stray| &stray.flag))
}

pub fn shipped(subject: &Subject) -> Option<Finding> {
    let run = subject.invocation;
    if !run.builds_device_code() && !optimization::runs_ptxas(subject) {
        return None;
    }
    let flags: Vec<&Flag> = debug_flags(run).chain(line_flags(run)).collect();
    let Some(first) = flags.first() else {
        let finding = Finding::new("release code is compiled with line information").note(EXPOSES);
        return matches!(run.lines, Lines::Present)
            .then(|| finding.help("remove the option that asks for it"));
    };
    let is_debug = debug_flags(run).next().is_some();
    let what = if is_debug {
        "debug information"
    } else {
        "line information"
    };
    let mut finding = Finding::new(format!("`{first}` puts {what} in a release"))
        .at(&first.word, "not for code that ships")
        .note(EXPOSES);
    finding = match run.compiler {
        Compiler::Nvhpc => finding.help(format!("write `no{}`", first.word)).change(
            flags
                .iter()
                .map(|&flag| Change::Replace(flag.clone(), format!("no{}", flag.word).into())),
        ),
        _ => finding
            .help(format!("remove `{first}`"))
            .change(flags.iter().map(|&flag| Change::Remove(flag.clone()))),
    };
    // clang's flags serve the host too, whose debug information someone may want to keep.
    let serves_host =
        run.compiler == Compiler::Clang && flags.iter().any(|flag| flag.extent.len() == 1);
    if serves_host {
        finding = finding.help("to keep it for host code alone, put `-Xarch_host` before it");
    }
    finding.alters_code = is_debug || serves_host;
    let is_ours = |flag: &Flag| {
        flags
            .iter()
            .any(|own| own.word.as_str() == flag.word.as_str())
    };
    if run
        .slowdowns
        .first()
        .is_some_and(|slowdown| match slowdown {
            Slowdown::DeviceDebug => true,
            Slowdown::Flag(flag) => is_ours(flag),
            Slowdown::NoOptimizationLevel => false,
        })
    {
        finding = finding.note("it also turns device optimisation off");
        finding.replaces.push(Rule::UnoptimizedDeviceCode);
    }
    finding.replaces.extend(
        run.rejections
            .first()
            .filter(|refused| is_ours(&refused.flag))
            .map(|_| Rule::RejectedFlags),
    );
    Some(finding)
}

pub fn shipped_kernel(subject: &KernelSubject) -> Option<Finding> {
    subject.verdict.ships_lines().then(|| {
        let mut finding = Finding::new("release code carries line or debug information")
            .note(EXPOSES)
            .help("compile without `-lineinfo` and `-G` (clang: `-g`), and link again; `strip` does not reach device code");
        if matches!(subject.verdict.slow, Some(Slow::Debug { .. })) {
            finding = finding.note("`-G` also left the code unoptimised; the size leaves that growth out");
            finding.replaces.push(Rule::UnoptimizedDeviceCode);
        }
        Finding { is_weighed: true, ..finding }
    })
}
