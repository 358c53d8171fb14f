//! Toolkits with a reported line-information fault.

use super::subject::{KernelSubject, Subject};
use super::{Finding, Severity};
use crate::gpu::{ToolkitFault, Version};

pub fn suspect(subject: &Subject) -> Option<Finding> {
    finding(
        subject
            .toolkit()
            .filter(|_| subject.invocation.compiles_device_code())?,
    )
}

pub fn suspect_kernel(subject: &KernelSubject) -> Option<Finding> {
    finding(subject.verdict.toolkit?)
}

fn finding(version: Version) -> Option<Finding> {
    let fault = ToolkitFault::of(version)?;
    let faulty = fault.version;
    let finding = if version == faulty {
        Finding::new(format!(
            "CUDA {faulty} has a reported line-information fault"
        ))
    } else {
        Finding::new(format!(
            "CUDA {version} may be {faulty}, which has a reported line-information fault"
        ))
        .level(Severity::Note)
        .help("give `--cuda` the full version that `nvcc --version` prints")
    };
    Some(
        finding
            .label(format!("compiled by CUDA {version}"))
            .note(fault.symptom.as_str())
            .note(format!("the evidence is thin: {}", fault.source))
            .help(format!("if source is missing, {}", fault.remedy)),
    )
}
