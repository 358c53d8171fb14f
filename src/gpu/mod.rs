//! Describes GPUs, architectures, CUDA toolkits, profilers and vendor libraries.

mod arch;
pub mod choice;
mod gpus;
pub mod libraries;
mod profiler;
mod toolkit;

pub use arch::{Arch, Capability, Code, CodeKind, Suffix, best_for};
pub use gpus::gpu_named;
pub use profiler::{Profiler, Sampling, Tool};
pub use toolkit::{Toolkit, ToolkitFault, Version};
