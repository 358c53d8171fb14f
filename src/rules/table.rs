//! The list of rules.

use super::profiling::Correction;
use super::subject::{KernelSubject, Subject};
use super::*;
use crate::load::settings::Goal::{self, Debug, Profile, Release};
use crate::toolchain::profiling::ProfilingCommand;
use Check::{Command, Kernel, Profiling};

pub(super) enum Check {
    Command(fn(&Subject) -> Option<Finding>),
    Kernel(fn(&KernelSubject) -> Option<Finding>),
    Profiling(fn(&ProfilingCommand) -> Option<Correction>),
}

pub(super) struct Row {
    pub id: &'static str,
    pub page: &'static str,
    /// Empty for all.
    pub goals: &'static [Goal],
    pub checks: &'static [Check],
}

macro_rules! rules {
    ($($name:ident $id:literal $goals:tt $checks:tt)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        pub enum Rule { $($name),* }

        impl Rule {
            pub const ALL: &[Self] = &[$(Self::$name),*];
        }

        pub(super) static ROWS: &[Row] = &[$(
            Row { id: $id, page: include_str!(concat!("../../rules/", $id, ".md")), goals: &$goals, checks: &$checks }
        ),*];
    };
}

// The name, the id, the goals that it applies under if not all, and the checks.
rules! {
    MissingLineinfo "missing-lineinfo" [Profile] [Command(lines::missing)]
    MisspelledLineinfo "misspelled-lineinfo" [Profile] [Command(lines::misspelled)]
    MisroutedLineinfo "misrouted-lineinfo" [Profile] [Command(lines::misrouted)]
    LinkOnlyLineinfo "link-only-lineinfo" [Profile] [Command(lines::link_only)]
    SuppressedLineinfo "suppressed-lineinfo" [Profile] [Command(lines::suppressed)]
    LineinfoInRelease "lineinfo-in-release" [Release] [Command(release::shipped), Kernel(release::shipped_kernel)]
    MissingDeviceDebug "missing-device-debug" [Debug] [Command(debugging::missing), Kernel(debugging::missing_kernel)]
    RejectedFlags "rejected-flags" [] [Command(rejection::rejected)]
    UnoptimizedDeviceCode "unoptimized-device-code" [Profile, Release] [Command(optimization::unoptimized), Kernel(optimization::unoptimized_kernel)]
    DebugOverridesLineinfo "debug-overrides-lineinfo" [Profile] [Command(optimization::overridden), Kernel(optimization::overridden_kernel)]
    StaleArtifact "stale-artifact" [Profile] [Kernel(stale::artifact)]
    MissingLineTable "missing-line-table" [Profile] [Kernel(line_table::missing)]
    SourceNotFound "source-not-found" [Profile, Debug] [Kernel(sources::not_found)]
    SourceChanged "source-changed" [Profile, Debug] [Kernel(sources::changed)]
    SeparateLinkingDropsPtx "separate-linking-drops-ptx" [Profile, Debug] [Command(linking::drops_ptx), Kernel(linking::drops_ptx_kernel)]
    NoCodeForGpu "no-code-for-gpu" [] [Command(architecture::no_code), Kernel(architecture::no_code_kernel)]
    JitCompiled "jit-compiled" [] [Command(architecture::jit), Kernel(architecture::jit_kernel)]
    SamplingUnsupported "sampling-unsupported" [Profile] [Command(sampling::unsupported), Kernel(sampling::unsupported_kernel)]
    SuspectToolkit "suspect-toolkit" [Profile, Debug] [Command(toolkit::suspect), Kernel(toolkit::suspect_kernel)]
    ArchBelowSampling "arch-below-sampling" [Profile] [Command(architecture::too_old), Kernel(architecture::too_old_kernel)]
    DefaultArch "default-arch" [] [Command(architecture::default)]
    DeviceLinkArchMismatch "device-link-arch-mismatch" [] [Command(linking::mismatch), Kernel(linking::mismatch_kernel)]
    ReportWithoutSource "report-without-source" [] [Profiling(profiling::report_without_source)]
    NvdisasmRawOnCubin "nvdisasm-raw-on-cubin" [] [Profiling(profiling::raw_on_cubin)]
    DisassemblyWithoutLines "disassembly-without-lines" [] [Profiling(profiling::disassembly_without_lines)]
    UnusedIgnore "unused-ignore" [] []
}
