//! A toolkit version with a reported bug in its line information.

use super::*;
use crate::gpu::{ToolkitFault, Version};

pub(crate) fn command(subject: &Subject) -> Option<Finding> {
    if !subject.invocation.compiles_device_code() {
        return None;
    }
    finding(subject.toolkit()?)
}

pub(crate) fn kernel(subject: &KernelSubject) -> Option<Finding> {
    finding(subject.verdict.toolkit?)
}

fn finding(version: Version) -> Option<Finding> {
    let fault = ToolkitFault::of(version)?;
    let faulty = fault.version;
    let finding = if version == faulty {
        Rule::SuspectToolkit.finding(format!(
            "CUDA {faulty} has a reported bug in its line information"
        ))
    } else {
        Rule::SuspectToolkit
            .finding(format!(
                "CUDA {version} may be {faulty}, which has a reported bug in its line information"
            ))
            .level(Severity::Note)
            .help("pass the full version from `nvcc --version` to `--cuda`")
    };
    Some(
        finding
            .about([Aspect::Toolkit(version)])
            .label(format!("compiled by CUDA {version}"))
            .note(fault.symptom.as_str())
            .note(format!("there is little evidence: {}", fault.source))
            .help(format!("if source is missing, {}", fault.remedy)),
    )
}
