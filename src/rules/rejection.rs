//! Commands that the compiler will refuse.

use super::subject::Subject;
use super::{Change, Finding, architecture};
use crate::gpu::Toolkit;
use crate::toolchain::compiler::{Compiler, Flag, Stage};

pub fn rejected(subject: &Subject) -> Option<Finding> {
    let run = subject.invocation;
    if run.stage == Stage::Nothing {
        return None;
    }
    let refused = |flag: &Flag, reason: String| {
        Finding::new(reason)
            .at(&flag.word, "the compiler will refuse this")
            .note("the build will stop here, so there will be nothing to profile")
    };
    if let Some(rejection) = run.rejections.first() {
        let (flag, finding) = (
            &rejection.flag,
            refused(&rejection.flag, rejection.reason.clone()),
        );
        let gave_the_lines =
            run.line_flags.is_empty() && run.compiles_device_code() && !run.device_debug.is_empty();
        return Some(match rejection.droppable {
            true if gave_the_lines => finding
                .help("use `-lineinfo`")
                .altering([Change::Replace(flag.clone(), "-lineinfo".into())]),
            true => finding
                .help(format!("remove `{flag}`"))
                .altering([Change::Remove(flag.clone())]),
            false => finding,
        });
    }
    let version = subject.toolkit();
    if let Some((flag, _)) = run
        .recent_options
        .iter()
        .find(|(_, until)| version.is_some_and(|version| version.release() <= *until))
    {
        let finding = refused(
            flag,
            format!("CUDA {} has no option `{}`", version?, flag.word),
        );
        return Some(
            finding
                .help("remove it, or use a newer toolkit")
                .altering([Change::Remove(flag.clone())]),
        );
    }
    let toolkits = Toolkit::candidates(version);
    let mut named = run
        .targets
        .named
        .iter()
        .filter(|_| run.compiler != Compiler::Clang);
    let (arch, flag) =
        named.find(|(arch, _)| !toolkits.iter().rev().any(|toolkit| toolkit.accepts(*arch)))?;
    let finding = match (version, toolkits[0].accepts.as_slice()) {
        (Some(version), [oldest, .., newest]) => {
            refused(flag, format!("CUDA {version} cannot compile for {arch}")).help(format!(
                "choose an architecture from {oldest} to {newest}, or another toolkit"
            ))
        }
        _ => refused(flag, format!("no CUDA version compiles for {arch}"))
            .help("name the architecture of your GPU, such as `sm_90`"),
    };
    Some(finding.altering(architecture::retargeting(subject)))
}
