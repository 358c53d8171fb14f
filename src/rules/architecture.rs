//! Whether the code is built for the GPU that will run it.

use super::subject::{KernelSubject, Subject};
use super::{Change, Finding, Severity};
use crate::base::text::listed;
use crate::gpu::{Capability, Code, CodeKind, Profiler, Toolkit, best_for};
use crate::load::settings::Goal;
use crate::rules::verdict::Loads;
use crate::toolchain::compiler::{Compiler, Stage};

fn gencode(gpu: Capability) -> String {
    format!("-gencode=arch=compute_{},code={gpu}", gpu.0)
}

fn flag_for(subject: &Subject, gpu: Capability) -> String {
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

/// Replaces a command's architectures with the named GPUs. Nothing if there are none that the toolkit knows.
pub fn retargeting(subject: &Subject) -> Vec<Change> {
    let toolkits = Toolkit::candidates(subject.toolkit());
    let gpus = &subject.settings.gpus;
    if !gpus
        .iter()
        .all(|&gpu| toolkits.iter().any(|toolkit| toolkit.accepts(gpu.into())))
    {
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
    changes.extend(old.filter(|_| !gpus.is_empty()).map(Change::Remove));
    changes
}

/// Adds `gpus` to a command's architectures, or replaces them where it can have only one.
fn widening(subject: &Subject, gpus: &[Capability]) -> Vec<Change> {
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

/// Whether the command's output is what the driver is given.
fn is_final(subject: &Subject) -> bool {
    let run = subject.invocation;
    let is_assembled_later = run.stage == Stage::Ptx && subject.consumers().next().is_some();
    run.builds_device_code() && !is_assembled_later
}

fn at_targets(finding: Finding, subject: &Subject, label: String) -> Finding {
    match subject.invocation.targets.word() {
        Some(word) => finding.at(word, label),
        None => finding.label("no architecture is given"),
    }
}

fn described(codes: impl IntoIterator<Item = Code>) -> String {
    listed(indexmap::IndexSet::<Code>::from_iter(codes), 8)
}

fn no_code_finding(gpus: &[Capability], chosen_at_run_time: bool) -> Finding {
    let gpus = listed(gpus, 8);
    if chosen_at_run_time {
        let finding = Finding::new(format!(
            "some device code is built only for other GPUs than {gpus}"
        ));
        finding
            .level(Severity::Warning)
            .note("that is fine if the program chooses its kernels at run time")
    } else {
        Finding::new(format!("there is no code that loads on {gpus}"))
            .note("the launch will fail, so there will be nothing to profile")
    }
}

pub fn no_code(subject: &Subject) -> Option<Finding> {
    if subject.settings.gpus.is_empty() || !is_final(subject) {
        return None;
    }
    // One cubin for each architecture is built by one command each.
    let served_elsewhere = |gpu: Capability| {
        let mut sources = subject.invocation.sources.iter();
        subject.invocation.stage == Stage::Cubin
            && sources.any(|source| {
                subject
                    .served_sources()
                    .contains(&(subject.command.path_of(source), gpu))
            })
    };
    let lacking: Vec<_> = subject
        .settings
        .gpus
        .iter()
        .copied()
        .filter(|&gpu| subject.serves(gpu) == Some(false) && !served_elsewhere(gpu))
        .collect();
    let codes = subject
        .possible_codes()
        .filter(|_| !lacking.is_empty())?
        .pop()?;
    let chosen_at_run_time = lacking.iter().all(|&gpu| {
        codes.iter().all(|code| code.is_specialized_beyond(gpu))
            && subject
                .served_sources()
                .iter()
                .any(|(_, served)| *served == gpu)
    });
    let finding = at_targets(
        no_code_finding(&lacking, chosen_at_run_time),
        subject,
        format!("builds {}", described(codes)),
    );
    Some(match chosen_at_run_time {
        true => finding,
        false => finding
            .help(format!("build for {} too", listed(&lacking, 8)))
            .altering(widening(subject, &lacking)),
    })
}

pub fn no_code_kernel(subject: &KernelSubject) -> Option<Finding> {
    let verdict = subject.verdict;
    let gpu = verdict.gpu.filter(|_| verdict.loads == Loads::No)?;
    let chosen_at_run_time = subject.others_load
        && verdict
            .module
            .codes()
            .all(|code| code.is_specialized_beyond(gpu));
    let finding = no_code_finding(&[gpu], chosen_at_run_time).note(format!(
        "it is built for {}",
        described(verdict.module.codes())
    ));
    Some(finding.help(format!(
        "compile with `-gencode arch=compute_{},code={gpu}`",
        gpu.0
    )))
}

fn jit_finding(gpus: &[Capability], profiler: Profiler) -> Finding {
    let lines = if profiler.tool.is_legacy() {
        format!("whether {profiler} shows source for such code is unknown;")
    } else {
        "Nsight Compute still shows the lines that the PTX has, but".to_owned()
    };
    Finding::new(format!(
        "the driver will compile the code for {} as it loads",
        listed(gpus, 8)
    ))
    .note(format!(
        "{lines} the SASS is the driver's and needs a driver as new as the toolkit"
    ))
}

pub fn jit(subject: &Subject) -> Option<Finding> {
    if subject.settings.gpus.is_empty() || !is_final(subject) {
        return None;
    }
    let possible = subject.possible_codes()?;
    let is_compiled_late = |&gpu: &Capability| {
        let best = possible
            .iter()
            .filter_map(|codes| best_for(gpu, codes.iter().copied()))
            .max();
        // The device link compiles the PTX of relocatable inputs for its own target.
        let linked_for_gpu = subject.invocation.relocatable.is_some()
            && subject.consumers().any(|link| {
                link.invocation.links_device_code
                    && link
                        .invocation
                        .targets
                        .listed
                        .iter()
                        .any(|code| code.kind == CodeKind::Cubin && code.serves(gpu))
            });
        best.is_some_and(|code| code.kind == CodeKind::Ptx) && !linked_for_gpu
    };
    let gpus: Vec<_> = subject
        .settings
        .gpus
        .iter()
        .copied()
        .filter(is_compiled_late)
        .collect();
    let finding = at_targets(
        jit_finding(&gpus, subject.settings.profiler),
        subject,
        "only PTX serves this GPU".into(),
    );
    match subject.invocation.stage {
        _ if gpus.is_empty() => None,
        Stage::Ptx => Some(finding),
        _ => Some(
            finding
                .help(format!(
                    "build for {} to profile the code that you ship",
                    listed(&gpus, 8)
                ))
                .altering(widening(subject, &gpus)),
        ),
    }
}

pub fn jit_kernel(subject: &KernelSubject) -> Option<Finding> {
    let verdict = subject.verdict;
    let is_linked_later =
        verdict.module.image_of(CodeKind::Lto).is_some() && verdict.unusable_link.is_none();
    let gpu = verdict
        .gpu
        .filter(|_| verdict.loads == Loads::Jit && !is_linked_later)?;
    Some(jit_finding(&[gpu], verdict.profiler).help(format!(
        "compile and link with `-arch={gpu}` to profile the code that you ship"
    )))
}

fn too_old_finding(newest: Capability, gpus: &[Capability], profiler: Profiler) -> Option<Finding> {
    let sampling_gpu = gpus
        .iter()
        .copied()
        .find(|&gpu| profiler.samples_on(gpu) != Some(false));
    if newest >= Capability::FIRST_SAMPLING || (!gpus.is_empty() && sampling_gpu.is_none()) {
        return None;
    }
    let finding = Finding::new(format!(
        "the newest target is {}, and sampling starts at compute capability 5.2",
        newest.dotted()
    ))
    .note("no GPU that runs this machine code can give samples by source line");
    Some(finding.help(match sampling_gpu {
        Some(gpu) => format!("build for the GPU: `-arch={gpu}`"),
        None => "build for the GPU that you profile on: `-arch=sm_52` or newer".to_owned(),
    }))
}

pub fn too_old(subject: &Subject) -> Option<Finding> {
    if !is_final(subject)
        || subject
            .invocation
            .targets
            .listed
            .iter()
            .any(|code| code.arch.capability >= Capability::FIRST_SAMPLING)
    {
        return None;
    }
    let newest = subject
        .possible_codes()?
        .iter()
        .flatten()
        .map(|code| code.arch.capability)
        .max()?;
    let mut finding = too_old_finding(newest, &subject.settings.gpus, subject.settings.profiler)?;
    if let Some(version) = subject
        .toolkit()
        .filter(|_| subject.invocation.targets.is_default())
    {
        finding = finding.note(format!(
            "with no `-arch`, CUDA {version} builds for {}",
            newest.dotted()
        ));
    }
    Some(
        at_targets(finding, subject, "older than any GPU that samples".into())
            .altering(retargeting(subject)),
    )
}

pub fn too_old_kernel(subject: &KernelSubject) -> Option<Finding> {
    too_old_finding(
        subject
            .verdict
            .module
            .codes()
            .map(|code| code.arch.capability)
            .max()?,
        subject.verdict.gpu.as_slice(),
        subject.verdict.profiler,
    )
}

pub fn default(subject: &Subject) -> Option<Finding> {
    if !subject.invocation.targets.is_default()
        || !subject.invocation.compiles_device_code()
        || super::gaps::may_hide_targets(subject.invocation)
        || subject.settings.goal == Goal::Profile && too_old(subject).is_some()
    {
        return None;
    }
    let finding = Finding::new("no architecture is given, so the compiler's default decides")
        .label("no architecture here");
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
            .help(format!("name your GPU, as in `{example}`"))
            .altering(retargeting(subject)),
    )
}
