//! A compile that names no architecture.

use super::targets::*;
use super::*;

pub(crate) fn command(subject: &Subject) -> Option<Finding> {
    if !subject.invocation.targets.is_default()
        || !subject.invocation.compiles_device_code()
        || gaps::may_hide_targets(subject.invocation)
        || subject.settings.goal == Goal::Profile && arch_below_sampling::command(subject).is_some()
    {
        return None;
    }
    let finding = Rule::DefaultArch
        .finding("no GPU architecture is specified, so the compiler uses its default")
        .lacking("architecture");
    let finding = match subject.toolkit() {
        Some(version) => finding.note(format!(
            "CUDA {version} builds for {}",
            Toolkit::candidates(Some(version))[0].default
        )),
        None => finding,
    };
    let example = match subject.settings.gpus.first() {
        Some(&gpu) => flag_for(subject, gpu),
        None if subject.invocation.compiler.is_nvcc() => "-arch=sm_90".into(),
        None => flag_for(subject, Capability(90)),
    };
    let help = format!("specify the architecture of your GPU, for example `{example}`");
    Some(finding.help(help).altering(retargeting(subject)))
}
