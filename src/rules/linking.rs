//! Separate compilation and the device link.

use super::subject::{KernelSubject, Subject};
use super::{Change, Finding};
use crate::gpu::{Arch, CodeKind};
use crate::rules::verdict::PtxView;
use crate::toolchain::compiler::{Lines, Stage};

fn drops_ptx_finding() -> Finding {
    Finding::new("separately linked device code has no PTX of its own")
        .note("source lines are unaffected, but the PTX view will be absent, or list the PTX from before the link")
.note("a SASS-only target is no cause, and a loose `.ptx` file does not help")
        .help("for a PTX view, compile as a whole program: without `-rdc=true`, `-dc` or `-dlto` (in CMake, `CUDA_SEPARABLE_COMPILATION OFF`)")
}

pub fn drops_ptx(subject: &Subject) -> Option<Finding> {
    let run = subject.invocation;
    let flag = run.relocatable.as_ref().filter(|_| {
        run.compiles_device_code() && run.stage > Stage::Ptx && matches!(run.lines, Lines::Present)
    })?;
    Some(drops_ptx_finding().at(flag, "makes the device code relocatable"))
}

pub fn drops_ptx_kernel(subject: &KernelSubject) -> Option<Finding> {
    (subject.verdict.ptx == PtxView::PreLink).then(drops_ptx_finding)
}

fn mismatch_finding(target: &str) -> Finding {
    Finding::new(format!("the device link targets {target}, which its inputs lack"))
        .note("nvlink leaves those inputs out, and the driver has to link them each time the program starts")
        .help("give the link the same architectures as the compiles")
}

pub fn mismatch(subject: &Subject) -> Option<Finding> {
    let link = subject.invocation;
    let is_relocatable = |input: &Subject| {
        input.invocation.relocatable.is_some() && input.invocation.compiles_device_code()
    };
    let mut inputs = subject.producers().filter(|input| {
        link.links_device_code && is_relocatable(input) && !input.invocation.targets.is_default()
    });
    inputs.find_map(|input| {
        // Under every toolkit that may be in use, some target must be left without code.
        let lacked = |codes: &Vec<crate::gpu::Code>| -> Option<Arch> {
            let mut targets = codes.iter().filter(|code| code.kind == CodeKind::Cubin);
            targets
                .find(|code| input.serves(code.arch.capability) == Some(false))
                .map(|code| code.arch)
        };
        let target = subject
            .possible_codes()?
            .iter()
            .map(lacked)
            .collect::<Option<Vec<Arch>>>()?
            .pop()?;
        let is_guess = link.targets.is_default() && subject.toolkit().is_none();
        let finding = mismatch_finding(&if is_guess {
            "the default architecture".into()
        } else {
            target.to_string()
        });
        let finding = match link.targets.word() {
            Some(word) => finding.at(word, "the compiles were given other architectures"),
            None => finding.label("no architecture here, so the default is linked"),
        };
        let words = input
            .invocation
            .targets
            .flags
            .iter()
            .flat_map(|flag| &flag.extent)
            .map(|word| Change::Add(word.to_string().into()));
        Some(
            finding.altering(
                link.targets
                    .flags
                    .iter()
                    .cloned()
                    .map(Change::Remove)
                    .chain(words),
            ),
        )
    })
}

pub fn mismatch_kernel(subject: &KernelSubject) -> Option<Finding> {
    Some(mismatch_finding(
        &subject.verdict.unusable_link?.to_string(),
    ))
}
