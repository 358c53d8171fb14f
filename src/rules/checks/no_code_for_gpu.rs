//! A source file with no code that can run on a named GPU.

use super::targets::*;
use super::*;

fn described(codes: impl IntoIterator<Item = Code>) -> String {
    listed(indexmap::IndexSet::<Code>::from_iter(codes), 8)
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

pub(crate) fn command(subject: &Subject) -> Option<Finding> {
    if subject.settings.gpus.is_empty() || !is_final(subject) {
        return None;
    }
    // A build may have a separate command for the cubin of each architecture.
    let served_elsewhere = |gpu: Capability| {
        let sources = subject.invocation.sources.iter();
        subject.invocation.stage == Stage::Cubin
            && sources
                .map(|source| (subject.command.path_of(source), gpu))
                .any(|pair| subject.served_sources().contains(&pair))
    };
    let mut lacking = subject.settings.gpus.clone();
    lacking.retain(|&gpu| subject.serves(gpu) == Some(false) && !served_elsewhere(gpu));
    if lacking.is_empty() {
        return None;
    }
    let codes = subject.possible_codes()?.pop()?;
    let is_served = |gpu| {
        subject
            .served_sources()
            .iter()
            .any(|(_, served)| *served == gpu)
    };
    let chosen_at_run_time = lacking
        .iter()
        .all(|&gpu| codes.iter().all(|code| code.is_specialized_beyond(gpu)) && is_served(gpu));
    let finding = at_targets(
        no_code_finding(&lacking, chosen_at_run_time),
        subject,
        format!("this builds only {}", described(codes)),
    );
    Some(match chosen_at_run_time {
        true => finding,
        false => finding
            .help(format!("also build for {}", listed(&lacking, 8)))
            .altering(widening(subject, &lacking)),
    })
}

pub(crate) fn kernel(subject: &KernelSubject) -> Option<Finding> {
    let verdict = subject.verdict;
    let gpu = verdict.gpu.filter(|_| verdict.loads == Loads::No)?;
    let is_specialized = |code: Code| code.is_specialized_beyond(gpu);
    let chosen_at_run_time = subject.others_load && verdict.module.codes().all(is_specialized);
    let note = format!("it is built for {}", described(verdict.module.codes()));
    let finding = no_code_finding(&[gpu], chosen_at_run_time).note(note);
    Some(finding.help(format!(
        "compile with `-gencode arch=compute_{},code={gpu}`",
        gpu.0
    )))
}
