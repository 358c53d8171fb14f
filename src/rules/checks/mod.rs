//! The table of rules. Each rule's checks are in the file that has its name.

mod arch_below_sampling;
mod debug_overrides_lineinfo;
mod default_arch;
mod device_link_arch_mismatch;
mod disassembly;
mod disassembly_without_lines;
mod jit_compiled;
mod line_flag;
pub(super) mod lineinfo_in_release;
mod link_only_lineinfo;
mod misrouted_lineinfo;
mod missing_device_debug;
mod missing_line_table;
mod missing_lineinfo;
mod misspelled_lineinfo;
mod no_code_for_gpu;
mod no_line_metrics;
mod non_ascii_source_path;
mod nvdisasm_raw_on_cubin;
mod rejected_flags;
mod report_without_source;
mod run_time_compile;
mod sampling_unsupported;
mod separate_linking_drops_ptx;
mod source_changed;
mod source_not_found;
mod stale_artifact;
mod suppressed_lineinfo;
mod suspect_toolkit;
mod targets;
mod unoptimized_device_code;
mod unread_dependency;
mod unseen_source;

use super::rule::Check::{Command, Kernel, NotRead, Profiling};
use super::rule::Superseded::{Always, ForSameFlag, WarningsAndNotes};
use super::rule::{Requirement, RuleRow};
use super::subject::{KernelSubject, Subject};
use super::verdict::{LineState, Loads, Loss, PtxView, Slow};
use super::{Aspect, Finding, Rewrite, Severity, advice, gaps};
use crate::base::{Word, listed};
use crate::gpu::{Capability, Code, CodeKind, Profiler, Toolkit};
use crate::load::Goal::{self, Debug, Profile, Release};
use crate::load::Unread;
use crate::toolchain::{
    Change, Compiler, DisassemblerInput, Flag, Lines, ProfilingCommand, Recipient, Slowdown, Stage,
    Stray, StrayKind, ToolCall, Wish,
};

const ONLY_SASS: &str =
    "the profiler will show only SASS (machine code) for these kernels, with no source";
const MISLEADS: &str =
    "the profile will measure unoptimized code, which can execute far more instructions";

const DEFAULTS: RuleRow = RuleRow {
    id: "",
    page: "",
    goals: &[Profile, Debug, Release],
    checks: &[],
    step: None,
    same_fault_as: None,
    supersedes: &[],
    has_fix: false,
    stops_build: false,
    needs_gpu: false,
    applies_to_dependencies: false,
    reports_absent_flag: false,
    shows_size: false,
    is_advisory: false,
    is_detail: false,
};

macro_rules! rules {
    ($($name:ident $id:literal { $($field:ident: $value:expr,)* })*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
        pub(crate) enum Rule { #[default] $($name),* }

        impl Rule {
            pub(crate) const ALL: &[Self] = &[$(Self::$name),*];
        }

        pub(super) static ROWS: &[RuleRow] = &[$(RuleRow {
            id: $id,
            page: include_str!(concat!("../../../rules/", $id, ".md")),
            $($field: $value,)*
            ..DEFAULTS
        }),*];
    };
}

// A rule can supersede another only while it is not superseded by an earlier one.
rules! {
    MissingLineinfo "missing-lineinfo" {
        checks: &[Command(missing_lineinfo::command)], goals: &[Profile],
        same_fault_as: Some(Rule::MissingLineTable), has_fix: true, reports_absent_flag: true,
    }
    MisspelledLineinfo "misspelled-lineinfo" {
        checks: &[Command(misspelled_lineinfo::command)], goals: &[Profile],
        same_fault_as: Some(Rule::MissingLineTable), has_fix: true,
    }
    MisroutedLineinfo "misrouted-lineinfo" {
        checks: &[Command(misrouted_lineinfo::command)], goals: &[Profile],
        same_fault_as: Some(Rule::MissingLineTable), has_fix: true,
    }
    LinkOnlyLineinfo "link-only-lineinfo" {
        checks: &[Command(link_only_lineinfo::command)], goals: &[Profile],
        same_fault_as: Some(Rule::MissingLineTable), has_fix: true,
    }
    SuppressedLineinfo "suppressed-lineinfo" {
        checks: &[Command(suppressed_lineinfo::command)], goals: &[Profile],
        same_fault_as: Some(Rule::MissingLineTable), has_fix: true,
    }
    LineinfoInRelease "lineinfo-in-release" {
        checks: &[Command(lineinfo_in_release::command), Kernel(lineinfo_in_release::kernel)],
        goals: &[Release], has_fix: true, shows_size: true,
        supersedes: &[ForSameFlag(Rule::UnoptimizedDeviceCode), ForSameFlag(Rule::RejectedFlags)],
    }
    MissingDeviceDebug "missing-device-debug" {
        checks: &[Command(missing_device_debug::command), Kernel(missing_device_debug::kernel)],
        goals: &[Debug], has_fix: true,
    }
    RejectedFlags "rejected-flags" {
        checks: &[Command(rejected_flags::command)], has_fix: true, stops_build: true,
        supersedes: &[WarningsAndNotes, Always(Rule::NoCodeForGpu)],
    }
    UnoptimizedDeviceCode "unoptimized-device-code" {
        checks: &[Command(unoptimized_device_code::command), Kernel(unoptimized_device_code::kernel)],
        goals: &[Profile, Release], step: Some(Requirement::Optimized), has_fix: true,
    }
    DebugOverridesLineinfo "debug-overrides-lineinfo" {
        checks: &[Command(debug_overrides_lineinfo::command), Kernel(debug_overrides_lineinfo::kernel)],
        goals: &[Profile], step: Some(Requirement::Optimized), has_fix: true,
        same_fault_as: Some(Rule::UnoptimizedDeviceCode),
    }
    StaleArtifact "stale-artifact" {
        checks: &[Kernel(stale_artifact::kernel)], goals: &[Profile], step: Some(Requirement::Lines),
        supersedes: &[Always(Rule::MissingLineTable)],
    }
    MissingLineTable "missing-line-table" {
        checks: &[Kernel(missing_line_table::kernel)], goals: &[Profile], step: Some(Requirement::Lines),
        applies_to_dependencies: true,
    }
    NonAsciiSourcePath "non-ascii-source-path" {
        checks: &[Command(non_ascii_source_path::command), Kernel(non_ascii_source_path::kernel)],
        goals: &[Profile], step: Some(Requirement::Source), supersedes: &[Always(Rule::SourceNotFound)],
    }
    SourceNotFound "source-not-found" {
        checks: &[Kernel(source_not_found::kernel)], goals: &[Profile, Debug],
        step: Some(Requirement::Source),
    }
    SourceChanged "source-changed" {
        checks: &[Kernel(source_changed::kernel)], goals: &[Profile, Debug],
        step: Some(Requirement::Source),
    }
    SeparateLinkingDropsPtx "separate-linking-drops-ptx" {
        checks: &[Command(separate_linking_drops_ptx::command), Kernel(separate_linking_drops_ptx::kernel)],
        goals: &[Profile, Debug], step: Some(Requirement::Ptx), is_detail: true,
    }
    NoCodeForGpu "no-code-for-gpu" {
        checks: &[Command(no_code_for_gpu::command), Kernel(no_code_for_gpu::kernel)],
        step: Some(Requirement::Loads), has_fix: true, needs_gpu: true,
    }
    JitCompiled "jit-compiled" {
        checks: &[Command(jit_compiled::command), Kernel(jit_compiled::kernel)],
        step: Some(Requirement::Loads), has_fix: true, needs_gpu: true,
    }
    SamplingUnsupported "sampling-unsupported" {
        checks: &[Command(sampling_unsupported::command), Kernel(sampling_unsupported::kernel)],
        goals: &[Profile], step: Some(Requirement::Sampling), needs_gpu: true,
    }
    SuspectToolkit "suspect-toolkit" {
        checks: &[Command(suspect_toolkit::command), Kernel(suspect_toolkit::kernel)],
        goals: &[Profile, Debug],
    }
    ArchBelowSampling "arch-below-sampling" {
        checks: &[Command(arch_below_sampling::command), Kernel(arch_below_sampling::kernel)],
        goals: &[Profile], step: Some(Requirement::Sampling), has_fix: true,
    }
    DefaultArch "default-arch" {
        checks: &[Command(default_arch::command)], has_fix: true,
    }
    DeviceLinkArchMismatch "device-link-arch-mismatch" {
        checks: &[Command(device_link_arch_mismatch::command), Kernel(device_link_arch_mismatch::kernel)],
        step: Some(Requirement::Loads), has_fix: true,
    }
    ReportWithoutSource "report-without-source" {
        checks: &[Profiling(report_without_source::profiling)], has_fix: true,
    }
    NoLineMetrics "no-line-metrics" {
        checks: &[Profiling(no_line_metrics::profiling), Kernel(no_line_metrics::kernel)],
        goals: &[Profile], step: Some(Requirement::Sampling), has_fix: true,
    }
    NvdisasmRawOnCubin "nvdisasm-raw-on-cubin" {
        checks: &[Profiling(nvdisasm_raw_on_cubin::profiling)], has_fix: true,
    }
    DisassemblyWithoutLines "disassembly-without-lines" {
        checks: &[Profiling(disassembly_without_lines::profiling)], has_fix: true,
    }
    UnseenSource "unseen-source" {
        checks: &[NotRead(unseen_source::source)], is_advisory: true,
    }
    UnreadDependency "unread-dependency" {
        checks: &[NotRead(unread_dependency::project)], is_advisory: true,
    }
    RunTimeCompile "run-time-compile" {
        checks: &[NotRead(run_time_compile::source)], goals: &[Profile, Debug], is_advisory: true,
    }
    // The policy step reports this one, because it depends on all other findings.
    UnusedIgnore "unused-ignore" {}
}
