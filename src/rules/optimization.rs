//! Device code that is not the code that would ship.

use super::subject::{KernelSubject, Subject};
use super::{Change, Finding, advice};
use crate::rules::verdict::Slow;
use crate::toolchain::compiler::{Compiler, Slowdown, Stage};

const MISLEADS: &str =
    "the profile will describe unoptimised code, which can run many times the instructions";

/// Whether this command's options reach the ptxas run that makes the final code. Under LTO that is the link's.
pub fn runs_ptxas(subject: &Subject) -> bool {
    let run = subject.invocation;
    let is_lto_link =
        |link: &Subject| link.invocation.links_device_code && link.invocation.link_time_optimized;
    let left_to_link =
        run.link_time_optimized && subject.consumers().any(|link| is_lto_link(&link));
    is_lto_link(subject)
        || (run.stage != Stage::Nothing && run.builds_device_code() && !left_to_link)
}

fn has_full_debug(subject: &Subject) -> bool {
    subject.invocation.builds_device_code()
        && subject
            .invocation
            .slowdowns
            .iter()
            .any(|slowdown| matches!(slowdown, Slowdown::DeviceDebug))
}

pub fn overridden(subject: &Subject) -> Option<Finding> {
    let run = subject.invocation;
    let debug = run
        .device_debug
        .first()
        .filter(|_| has_full_debug(subject) && !run.line_flags.is_empty())?;
    let finding = Finding::new(format!("`{debug}` overrides `-lineinfo`"))
        .at(
            &debug.word,
            "this wins in either order, and turns optimisation off",
        )
        .note(MISLEADS)
        .help(format!("remove `{debug}`"));
    Some(finding.altering(run.device_debug.iter().cloned().map(Change::Remove)))
}

pub fn unoptimized(subject: &Subject) -> Option<Finding> {
    let run = subject.invocation;
    if let Some((debug, repeats)) = run
        .device_debug
        .split_first()
        .filter(|_| has_full_debug(subject))
    {
        let finding = Finding::new(format!("`{debug}` turns device optimisation off"))
            .at(&debug.word, "meant for a debugger")
            .note(MISLEADS)
            .help("use `-lineinfo`, which gives the same source view")
            .altering([Change::Replace(debug.clone(), "-lineinfo".into())])
            .change(repeats.iter().cloned().map(Change::Remove));
        return run.line_flags.is_empty().then_some(finding);
    }
    let finding = match run.slowdowns.first().filter(|_| runs_ptxas(subject))? {
        Slowdown::DeviceDebug => return None,
        Slowdown::NoOptimizationLevel => {
            Finding::new("clang does not optimise device code without `-O`")
                .label("no `-O2` here")
                .help("add `-O2`")
                .altering([Change::Add("-O2".into())])
        }
        Slowdown::Flag(flag) => {
            let finding = Finding::new(format!("`{flag}` turns device optimisation off"))
                .at(&flag.word, "slows the generated code");
            if run.compiler == Compiler::Clang && flag.to_string() == "-O0" {
                finding
                    .help("use `-O2`")
                    .altering([Change::Replace(flag.clone(), "-O2".into())])
            } else {
                let gave_the_lines = flag.extent[0].contains("cicc")
                    && flag.word.as_str() == "-g"
                    && run.line_flags.is_empty();
                let finding = finding
                    .help(format!("remove `{flag}`"))
                    .altering([Change::Remove(flag.clone())]);
                finding.change(gave_the_lines.then(|| Change::Add("-lineinfo".into())))
            }
        }
    };
    Some(finding.note(MISLEADS))
}

pub fn unoptimized_kernel(subject: &KernelSubject) -> Option<Finding> {
    let finding = match subject.verdict.slow.as_ref()? {
        Slow::Debug {
            with_line_flag: true,
        } => return None,
        Slow::Debug { .. } => advice::drop_debug(
            Finding::new("kernels were compiled for debugging (`-G`)"),
            subject.verdict.binary.producer.as_ref(),
            "compile with `-lineinfo` in place of `-G`",
        ),
        Slow::PtxasOption(option) => {
            Finding::new(format!("ptxas compiled kernels with `{option}`")).help(format!(
                "compile without the option that gives ptxas `{option}`"
            ))
        }
    };
    Some(finding.note(MISLEADS))
}

pub fn overridden_kernel(subject: &KernelSubject) -> Option<Finding> {
    (subject.verdict.slow
        == Some(Slow::Debug {
            with_line_flag: true,
        }))
    .then(|| {
        let finding = Finding::new("kernels were compiled with `-G`, which overrode `-lineinfo`")
            .note(MISLEADS);
        advice::drop_debug(
            finding,
            subject.verdict.binary.producer.as_ref(),
            "compile without `-G`",
        )
    })
}
