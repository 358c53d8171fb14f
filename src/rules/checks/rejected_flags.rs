//! A command that the compiler will reject.

use super::*;

pub(crate) fn command(subject: &Subject) -> Option<Finding> {
    let run = subject.invocation;
    if run.stage == Stage::Nothing {
        return None;
    }
    if let Some(rejection) = run.rejections.first() {
        let flag = &rejection.flag;
        let finding = rejected(subject, flag, rejection.reason.clone());
        let gave_line_information =
            run.line_flags.is_empty() && run.compiles_device_code() && !run.device_debug.is_empty();
        if !rejection.droppable {
            return Some(finding);
        }
        if gave_line_information {
            let finding = finding.help("use `-lineinfo`");
            return Some(finding.altering([Change::Replace(flag.clone(), "-lineinfo".into())]));
        }
        let finding = finding.help(format!("remove `{flag}`"));
        return Some(finding.altering([Change::Remove(flag.clone())]));
    }
    let version = subject.toolkit();
    if let Some((flag, _)) = run
        .recent_options
        .iter()
        .find(|(_, until)| version.is_some_and(|version| version.release() <= *until))
    {
        let reason = format!("CUDA {} has no option `{}`", version?, flag.word);
        let finding = rejected(subject, flag, reason).help("remove it, or use a newer toolkit");
        return Some(finding.altering([Change::Remove(flag.clone())]));
    }
    if run.compiler == Compiler::Clang {
        return None;
    }
    let toolkits = Toolkit::candidates(version);
    let mut named = run.targets.named.iter();
    let (arch, flag) =
        named.find(|(arch, _)| !toolkits.iter().rev().any(|toolkit| toolkit.accepts(*arch)))?;
    let finding = match (version, toolkits[0].accepts.as_slice()) {
        (Some(version), [oldest, .., newest]) => rejected(
            subject,
            flag,
            format!("CUDA {version} cannot compile for {arch}"),
        )
        .help(format!(
            "choose an architecture from {oldest} to {newest}, or another toolkit"
        )),
        _ => rejected(
            subject,
            flag,
            format!("no CUDA version compiles for {arch}"),
        )
        .help("name the architecture of your GPU, such as `sm_90`"),
    };
    Some(finding.altering(targets::retargeting(subject)))
}

fn rejected(subject: &Subject, flag: &Flag, reason: String) -> Finding {
    Rule::RejectedFlags
        .finding(reason)
        .about(subject.toolkit().map(Aspect::Toolkit))
        .blaming(&flag.word, "the compiler will reject this")
        .note("the build will stop here, so there will be nothing to profile")
}
