//! A device link for an architecture that its inputs were not compiled for.

use super::*;
use crate::gpu::Arch;

/// `target` is `None` if the link uses the default of an unknown toolkit.
fn finding(target: Option<Arch>) -> Finding {
    let name = target.map_or("the default architecture".into(), |arch| arch.to_string());
    Rule::DeviceLinkArchMismatch
        .finding(format!(
            "the device link targets {name}, but its inputs were not compiled for it"
        ))
        .about(target.map(Aspect::Arch))
        .note(
            "nvlink omits those inputs, so the driver must link them each time the program starts",
        )
        .help("pass the same architectures to the link as to the compiles")
}

pub(crate) fn command(subject: &Subject) -> Option<Finding> {
    let link = subject.invocation;
    let mut inputs = subject.producers().filter(|input| {
        link.links_device_code && is_relocatable(input) && !input.invocation.targets.is_default()
    });
    inputs.find_map(|input| {
        // Under every toolkit that may be in use, some target must be left without code.
        let lacking: Option<Vec<Arch>> = subject
            .possible_codes()?
            .iter()
            .map(|codes| first_unserved_arch(codes, &input))
            .collect();
        let target = lacking?.pop()?;
        let is_guess = link.targets.is_default() && subject.toolkit().is_none();
        let finding = finding(if is_guess { None } else { Some(target) });
        let label = "the compiles use other architectures".into();
        let removed = link.targets.flags.iter().cloned().map(Change::Remove);
        let flags = &input.invocation.targets.flags;
        let words = flags.iter().flat_map(|flag| &flag.extent);
        let added = words.map(|word| Change::Add(word.to_string().into()));
        Some(targets::at_targets(finding, subject, label).altering(removed.chain(added)))
    })
}

fn is_relocatable(input: &Subject) -> bool {
    input.invocation.relocatable.is_some() && input.invocation.compiles_device_code()
}

fn first_unserved_arch(codes: &[Code], input: &Subject) -> Option<Arch> {
    let mut targets = codes.iter().filter(|code| code.kind == CodeKind::Cubin);
    targets
        .find(|code| input.serves(code.arch.capability) == Some(false))
        .map(|code| code.arch)
}

pub(crate) fn kernel(subject: &KernelSubject) -> Option<Finding> {
    Some(finding(Some(subject.verdict.unusable_link?)))
}
