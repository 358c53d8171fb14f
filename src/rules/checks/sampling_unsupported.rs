//! A named GPU on which the profiler cannot do PC sampling.

use super::*;
use crate::gpu::{Sampling, Tool};

pub(crate) fn command(subject: &Subject) -> Option<Finding> {
    let run = subject.invocation;
    let settings = subject.settings;
    if !run.builds_device_code() {
        return None;
    }
    finding(settings.profiler, &settings.gpus)
}

pub(crate) fn kernel(subject: &KernelSubject) -> Option<Finding> {
    finding(subject.verdict.profiler, subject.verdict.gpu.as_slice())
}

fn finding(profiler: Profiler, gpus: &[Capability]) -> Option<Finding> {
    let limited: Vec<_> = gpus
        .iter()
        .copied()
        .filter(|&gpu| profiler.samples_on(gpu) != Some(true))
        .collect();
    if limited.is_empty() {
        return None;
    }
    let mut refused = limited.clone();
    refused.retain(|&gpu| profiler.samples_on(gpu) == Some(false));
    let finding = if refused.is_empty() {
        Rule::SamplingUnsupported
            .finding(format!(
                "only older versions of {profiler} can sample on {}",
                listed(&limited, 8)
            ))
            .case("older-versions")
            .on(&limited)
            .level(Severity::Note)
    } else {
        let message = format!("{profiler} cannot sample on {}", listed(&refused, 8));
        Rule::SamplingUnsupported.finding(message).on(&refused)
    };
    let finding = finding.label("no compiler flag can change this").note(format!(
        "{profiler} samples on compute capability {}; this depends on the GPU, so no compiler flag helps",
        profiler.range()
    ));
    let help = limited.iter().flat_map(|&gpu| remedies(profiler, gpu));
    Some(help.fold(finding, Finding::help))
}

fn remedies(profiler: Profiler, gpu: Capability) -> Vec<String> {
    if let Sampling::Until(last) = profiler.sampling(gpu) {
        return vec![format!(
            "{profiler} {last} is the last version that can sample on {gpu}; specify your version, for example `--profiler {profiler}@{last}`"
        )];
    }
    let version = None;
    let mut others = Vec::new();
    for tool in Tool::ALL {
        let name = tool.name();
        match (Profiler { tool, version }).sampling(gpu) {
            Sampling::Supported if tool == profiler.tool => others.push(format!("a newer {name}")),
            Sampling::Supported => others.push(name.to_owned()),
            Sampling::Until(last) => others.push(format!("{name} {last}")),
            Sampling::Unsupported => {}
        }
    }
    if !others.is_empty() {
        return vec![format!("on {gpu}, use one of: {}", others.join(", "))];
    }
    let elsewhere = if profiler.tool.is_legacy() {
        "for samples, collect with nvprof on a newer GPU (`nvprof --analysis-metrics -o run.nvvp ./app`) and open the file here in nvvp"
    } else {
        "for samples, profile on a newer GPU"
    };
    vec![
        format!(
            "`-arch={gpu}` with `-lineinfo` may still show source in the disassembly, without samples"
        ),
        elsewhere.into(),
    ]
}
