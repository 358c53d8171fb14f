//! Code that is built only for GPUs that are too old for PC sampling.

use super::targets::*;
use super::*;

fn too_old_finding(codes: &[Code], gpus: &[Capability], profiler: Profiler) -> Option<Finding> {
    let newest = codes.iter().map(|code| code.arch.capability).max()?;
    // The driver compiles PTX for the GPU itself, and Nsight Compute samples that code like any other.
    let has_ptx = codes.iter().any(|code| code.kind == CodeKind::Ptx);
    if has_ptx && !gpus.is_empty() && !profiler.tool.is_legacy() {
        return None;
    }
    let sampling_gpu = gpus
        .iter()
        .copied()
        .find(|&gpu| profiler.samples_on(gpu) != Some(false));
    if newest >= Capability::FIRST_SAMPLING || (!gpus.is_empty() && sampling_gpu.is_none()) {
        return None;
    }
    let finding = Rule::ArchBelowSampling
        .finding(format!(
            "the newest target is {}, but PC sampling needs compute capability 5.2 or newer",
            newest.dotted()
        ))
        .on(&[newest])
        .note("the GPUs that run this machine code cannot report samples per source line");
    Some(finding.help(match sampling_gpu {
        Some(gpu) => format!("build for the GPU: `-arch={gpu}`"),
        None => "build for the GPU that you profile on: `-arch=sm_52` or newer".to_owned(),
    }))
}

pub(crate) fn command(subject: &Subject) -> Option<Finding> {
    let targets = &subject.invocation.targets;
    let can_sample = |code: &Code| code.arch.capability >= Capability::FIRST_SAMPLING;
    if !is_final(subject) || targets.listed.iter().any(can_sample) {
        return None;
    }
    let codes = subject.possible_codes()?.concat();
    let mut finding = too_old_finding(&codes, &subject.settings.gpus, subject.settings.profiler)?;
    if let Some(version) = subject.toolkit()
        && let Some(newest) = codes.iter().map(|code| code.arch.capability).max()
        && targets.is_default()
    {
        finding = finding.note(format!(
            "with no `-arch`, CUDA {version} builds for {}",
            newest.dotted()
        ));
    }
    let finding = at_targets(finding, subject, "this is too old for PC sampling".into());
    Some(finding.altering(retargeting(subject)))
}

pub(crate) fn kernel(subject: &KernelSubject) -> Option<Finding> {
    let verdict = subject.verdict;
    let codes: Vec<Code> = verdict.module.codes().collect();
    too_old_finding(&codes, verdict.gpu.as_slice(), verdict.profiler)
}
