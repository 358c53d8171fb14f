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
    let example = flag_for(
        subject,
        subject
            .settings
            .gpus
            .first()
            .copied()
            .unwrap_or(Capability(90)),
    );
    let example = if subject.invocation.compiler.is_nvcc() && subject.settings.gpus.is_empty() {
        "-arch=sm_90".into()
    } else {
        example
    };
    Some(
        finding
            .help(format!(
                "specify the architecture of your GPU, for example `{example}`"
            ))
            .altering(retargeting(subject)),
    )
}
