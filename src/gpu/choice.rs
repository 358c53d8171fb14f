//! Parses a `--gpu` value, which is a GPU name or `native` for all GPUs in this machine.

use crate::base::{NVIDIA_SMI_WAIT, process, shortened};
use crate::gpu::{Capability, gpu_named};
use indexmap::IndexSet;
use std::process::Command;

#[derive(Debug, Clone)]
pub(crate) struct GpuChoice(Vec<Capability>);

impl GpuChoice {
    /// Returns the compute capabilities in the order given, without duplicates.
    pub(crate) fn capabilities(choices: impl IntoIterator<Item = Self>) -> Vec<Capability> {
        let distinct: IndexSet<_> = choices.into_iter().flat_map(|choice| choice.0).collect();
        distinct.into_iter().collect()
    }
}

impl std::str::FromStr for GpuChoice {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if !text.trim().eq_ignore_ascii_case("native") {
            return Ok(Self(vec![gpu_named(text)?]));
        }
        installed().map(Self).map_err(|why| {
            format!("found no GPU on this machine: {why}; specify the GPU that you profile on, such as h100 or sm_90")
        })
    }
}

fn installed() -> Result<Vec<Capability>, String> {
    let mut query = Command::new("nvidia-smi");
    query.args(["--query-gpu=compute_cap", "--format=csv,noheader"]);
    let answer = process::run(&mut query, NVIDIA_SMI_WAIT).map_err(|error| {
        if error.is_not_found() {
            "nvidia-smi is not on PATH".to_owned()
        } else {
            format!("nvidia-smi could not be run: {error}")
        }
    })?;
    let gpus: Result<Vec<Capability>, _> =
        answer.output.split_whitespace().map(str::parse).collect();
    if answer.status.success()
        && let Ok(gpus) = gpus
        && !gpus.is_empty()
    {
        return Ok(gpus);
    }
    let printed = format!("{}\n{}", answer.output, answer.errors);
    Err(match printed.trim().lines().next() {
        Some(line) => format!("nvidia-smi printed {:?}", shortened(line, 160)),
        None => "nvidia-smi printed nothing".to_owned(),
    })
}
