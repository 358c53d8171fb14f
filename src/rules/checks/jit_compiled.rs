//! Code that the driver must compile from PTX for a named GPU.

use super::targets::*;
use super::*;
use crate::gpu::best_for;

fn jit_finding(gpus: &[Capability], profiler: Profiler) -> Finding {
    let lines = if profiler.tool.is_legacy() {
        format!("it is unknown whether {profiler} shows source for such code;")
    } else {
        "Nsight Compute still shows source if the PTX has line information, but".to_owned()
    };
    Rule::JitCompiled
        .finding(format!(
            "the driver will compile the PTX for {} when the program starts",
            listed(gpus, 8)
        ))
        .on(gpus)
        .note(format!(
            "{lines} the driver generates the SASS, and it must be at least as new as the toolkit"
        ))
}

pub(crate) fn command(subject: &Subject) -> Option<Finding> {
    if subject.settings.gpus.is_empty() || !is_final(subject) {
        return None;
    }
    let possible = subject.possible_codes()?;
    let is_compiled_late = |&gpu: &Capability| {
        let best = possible
            .iter()
            .filter_map(|codes| best_for(gpu, codes.iter().copied()))
            .max();
        best.is_some_and(|code| code.kind == CodeKind::Ptx) && !is_linked_for(subject, gpu)
    };
    let mut gpus = subject.settings.gpus.clone();
    gpus.retain(is_compiled_late);
    let finding = at_targets(
        jit_finding(&gpus, subject.settings.profiler),
        subject,
        "this gives only PTX for that GPU".into(),
    );
    match subject.invocation.stage {
        _ if gpus.is_empty() => None,
        Stage::Ptx => Some(finding),
        _ => {
            let names = listed(&gpus, 8);
            let help = format!("build for {names} to profile the code that you ship");
            Some(finding.help(help).altering(widening(subject, &gpus)))
        }
    }
}

pub(crate) fn kernel(subject: &KernelSubject) -> Option<Finding> {
    let verdict = subject.verdict;
    let is_linked_later =
        verdict.module.image_of(CodeKind::Lto).is_some() && verdict.unusable_link.is_none();
    let gpu = verdict.gpu?;
    if verdict.loads != Loads::Jit || is_linked_later {
        return None;
    }
    let plainly = format!("compile and link with `-arch={gpu}` to profile the code that you ship");
    Some(advice::in_its_terms(
        jit_finding(&[gpu], verdict.profiler),
        verdict,
        Wish::Architectures,
        plainly,
    ))
}

/// The device link compiles the PTX of relocatable inputs for its own target.
fn is_linked_for(subject: &Subject, gpu: Capability) -> bool {
    subject.invocation.relocatable.is_some()
        && subject.consumers().any(|link| {
            let mut codes = link.invocation.targets.listed.iter();
            link.invocation.links_device_code
                && codes.any(|code| code.kind == CodeKind::Cubin && code.serves(gpu))
        })
}
