//! Helpers for the rules about GPU architectures: the flags that select them, and changes to those flags.

use super::*;

fn gencode(gpu: Capability) -> String {
    format!("-gencode=arch=compute_{},code={gpu}", gpu.0)
}

pub(crate) fn flag_for(subject: &Subject, gpu: Capability) -> String {
    let run = subject.invocation;
    let takes_one = run.stage <= Stage::Cubin || run.link_time_optimized;
    match run.compiler {
        Compiler::Clang => format!("--cuda-gpu-arch={gpu}"),
        _ if takes_one || (subject.settings.gpus.len() == 1 && run.targets.flags.len() <= 1) => {
            format!("-arch={gpu}")
        }
        _ => gencode(gpu),
    }
}

/// Replaces a command's architectures with the named GPUs. Empty if the toolkit does not know them.
pub(crate) fn retargeting(subject: &Subject) -> Vec<Change> {
    let toolkits = Toolkit::candidates(subject.toolkit());
    let gpus = &subject.settings.gpus;
    let is_known = |&gpu: &Capability| toolkits.iter().any(|toolkit| toolkit.accepts(gpu.into()));
    if !gpus.iter().all(is_known) {
        return Vec::new();
    }
    let mut old = subject.invocation.targets.flags.iter().cloned();
    let mut changes: Vec<Change> = gpus
        .iter()
        .map(|&gpu| match old.next() {
            Some(flag) => Change::Replace(flag, flag_for(subject, gpu).into()),
            None => Change::Add(flag_for(subject, gpu).into()),
        })
        .collect();
    if !gpus.is_empty() {
        changes.extend(old.map(Change::Remove));
    }
    changes
}

/// Adds `gpus` to a command's architectures, or replaces them where it can have only one.
pub(crate) fn widening(subject: &Subject, gpus: &[Capability]) -> Vec<Change> {
    let run = subject.invocation;
    let retargeting = retargeting(subject);
    if retargeting.is_empty()
        || run.stage <= Stage::Cubin
        || run.link_time_optimized
        || run.targets.is_default()
    {
        return retargeting;
    }
    let flag = |gpu: &Capability| match run.compiler {
        Compiler::Clang => flag_for(subject, *gpu),
        _ => gencode(*gpu),
    };
    gpus.iter()
        .map(|gpu| Change::Add(flag(gpu).into()))
        .collect()
}

/// Whether the driver loads this command's output, with no later compile step.
pub(crate) fn is_final(subject: &Subject) -> bool {
    let run = subject.invocation;
    let is_assembled_later = run.stage == Stage::Ptx && subject.consumers().next().is_some();
    run.builds_device_code() && !is_assembled_later
}

pub(crate) fn at_targets(finding: Finding, subject: &Subject, label: String) -> Finding {
    match subject.invocation.targets.word() {
        Some(word) => finding.at(word, label),
        None => finding.lacking("architecture"),
    }
}
