//! A source file with no code that can run on a named GPU.

use super::targets::*;
use super::*;
use crate::gpu::Version;

fn described(codes: impl IntoIterator<Item = Code>) -> String {
    let distinct: indexmap::IndexSet<Code> = codes.into_iter().collect();
    listed(distinct, 8)
}

fn no_code_finding(gpus: &[Capability], chosen_at_run_time: bool) -> Finding {
    let names = listed(gpus, 8);
    if chosen_at_run_time {
        let finding = Rule::NoCodeForGpu
            .finding(format!(
                "some device code is built only for GPUs other than {names}"
            ))
            .case("chosen-at-run-time")
            .on(gpus);
        finding
            .level(Severity::Warning)
            .note("that is fine if the program chooses its kernels at run time")
    } else {
        Rule::NoCodeForGpu
            .finding(format!("there is no code that can run on {names}"))
            .on(gpus)
            .note("the kernel launch will fail, so there will be nothing to profile")
    }
}

/// Reports a cubin for a Tegra GPU on another GPU, or the reverse. Sources disagree on whether such
/// code loads, so this is a warning.
fn across_tegra(gpu: Capability, codes: &[Code], toolkit: Option<Version>) -> Option<Finding> {
    let mut serving = codes.iter().filter(|code| code.serves(gpu)).peekable();
    let is_foreign = |code: &Code| {
        code.kind == CodeKind::Cubin && code.arch.capability.is_tegra() != gpu.is_tegra()
    };
    let applies = toolkit.is_none_or(|version| version < Version::new(13, 2))
        && serving.peek().is_some()
        && serving.all(is_foreign);
    if !applies {
        return None;
    }
    Some(Rule::NoCodeForGpu
            .finding(format!("the only code for {gpu} is not supported on it"))
            .case("tegra")
            .on(&[gpu])
            .level(Severity::Warning)
            .note("before CUDA 13.2, machine code for a desktop GPU is not supported on Tegra, nor the reverse"))
}

pub(crate) fn command(subject: &Subject) -> Option<Finding> {
    if subject.settings.gpus.is_empty() || !is_final(subject) {
        return None;
    }
    let mut lacking = subject.settings.gpus.clone();
    lacking.retain(|&gpu| subject.serves(gpu) == Some(false) && !is_served_elsewhere(subject, gpu));
    if lacking.is_empty() {
        let codes = subject.possible_codes()?.pop()?;
        let mut gpus = subject.settings.gpus.iter();
        let (gpu, finding) =
            gpus.find_map(|&gpu| Some((gpu, across_tegra(gpu, &codes, subject.toolkit())?)))?;
        let finding = at_targets(
            finding,
            subject,
            format!("this builds only {}", described(codes)),
        );
        return Some(
            finding
                .help(format!("also build for {gpu}"))
                .altering(widening(subject, &[gpu])),
        );
    }
    let codes = subject.possible_codes()?.pop()?;
    let chosen_at_run_time = lacking.iter().all(|&gpu| {
        codes.iter().all(|code| code.is_specialized_beyond(gpu))
            && is_any_source_served(subject, gpu)
    });
    let finding = at_targets(
        no_code_finding(&lacking, chosen_at_run_time),
        subject,
        format!("this builds only {}", described(codes)),
    );
    if chosen_at_run_time {
        return Some(finding);
    }
    if let Some(help) = lacking
        .iter()
        .find_map(|&gpu| other_toolkit(gpu, subject.toolkit()))
    {
        return Some(finding.help(help));
    }
    let finding = finding.help(format!("also build for {}", listed(&lacking, 8)));
    Some(finding.altering(widening(subject, &lacking)))
}

/// The advice if the toolkit of this build rejects `gpu`.
fn other_toolkit(gpu: Capability, version: Option<Version>) -> Option<String> {
    let version = version?;
    let own = Toolkit::candidates(Some(version));
    if own.iter().any(|toolkit| toolkit.accepts(gpu.into())) {
        return None;
    }
    let kind = if own[0].accepts.first().is_some_and(|oldest| gpu < *oldest) {
        "an older"
    } else {
        "a newer"
    };
    Some(format!(
        "CUDA {version} cannot compile for {gpu}; build for it with {kind} toolkit"
    ))
}

/// A build may have a separate command for the cubin of each architecture.
fn is_served_elsewhere(subject: &Subject, gpu: Capability) -> bool {
    let sources = subject.invocation.sources.iter();
    subject.invocation.stage == Stage::Cubin
        && sources
            .map(|source| (subject.command.path_of(source), gpu))
            .any(|pair| subject.served_sources().contains(&pair))
}

fn is_any_source_served(subject: &Subject, gpu: Capability) -> bool {
    subject
        .served_sources()
        .iter()
        .any(|(_, served)| *served == gpu)
}

pub(crate) fn kernel(subject: &KernelSubject) -> Option<Finding> {
    let verdict = subject.verdict;
    let gpu = verdict.gpu?;
    if verdict.loads != Loads::No {
        let mut codes = Vec::new();
        if verdict.binary.profile.is_none() {
            codes.extend(verdict.module.codes());
        }
        return Some(
            across_tegra(gpu, &codes, verdict.toolkit)?.help(format!("also compile for {gpu}")),
        );
    }
    let is_specialized = |code: Code| code.is_specialized_beyond(gpu);
    let chosen_at_run_time = subject.others_load && verdict.module.codes().all(is_specialized);
    let note = format!("it is built for {}", described(verdict.module.codes()));
    let finding = no_code_finding(&[gpu], chosen_at_run_time).note(note);
    let flag = format!("compile with `-gencode arch=compute_{},code={gpu}`", gpu.0);
    let plainly = other_toolkit(gpu, verdict.toolkit).unwrap_or(flag);
    Some(advice::in_its_terms(
        finding,
        verdict,
        Wish::Architectures,
        plainly,
    ))
}
