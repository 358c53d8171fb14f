//! Describes GPUs, architectures, CUDA toolkits, profilers and vendor libraries.

mod arch;
pub(crate) mod choice;
mod gpus;
pub(crate) mod libraries;
mod profiler;
mod toolkit;

pub(crate) use arch::{Arch, Capability, Code, CodeKind, Suffix, best_for};
pub(crate) use gpus::gpu_named;
pub(crate) use profiler::{Profiler, Sampling, Tool};
pub(crate) use toolkit::{Toolkit, ToolkitFault, Version};
