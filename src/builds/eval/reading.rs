//! What one evaluation of a declared build finds.

use super::flags::DeclaredFlag;
use crate::base::{Coverage, Edit, Error, Source, Span, Word};
use crate::builds::Fetched;
use crate::builds::sites::Blame;
use crate::builds::variant::{Selector, Variant};
use crate::gpu::Version;
use crate::toolchain::is_line_flag;
use rustc_hash::FxHashMap;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Default)]
pub(crate) struct Reading {
    pub compiles: Vec<Compile>,
    /// Flags in the text that were not followed to any compile, and that no known condition turns off.
    pub loose: Vec<Word>,
    /// A line flag that a script may pass, if the user has not chosen a build.
    pub outside_flag: Option<Word>,
    /// The settings that may turn on CUDA, the likeliest first.
    pub cuda_switches: Vec<String>,
    /// The settings that may turn on line information, the likeliest first.
    pub line_switches: Vec<String>,
    /// The line flags that reach no compile, each with the reason.
    pub dead_flags: Vec<(Span, String)>,
    /// The conditions whose answers are unknown, each with the text that it decides on.
    pub unknown_conditions: Vec<(Span, Span)>,
    /// The error with which the build is certain to stop, as far as its text was understood.
    pub stop: Option<Error>,
    /// Whether only a function that another program must call compiles anything.
    pub is_library: bool,
    pub unknown_sources: Option<Span>,
    /// The number of line flags that reach something other than a device compiler.
    pub stray_flags: usize,
    /// By the index of a compile, a hash of the arguments that no rule judges, the host compiler's too.
    pub other_arguments: FxHashMap<usize, u64>,
    pub variants: Vec<Variant>,
    /// As `BuildModel::selectors`.
    pub selectors: Vec<Selector>,
    /// Whether the project names several builds, and this is one of them. A fix then need not reach the others.
    pub is_one_of_several: bool,
    /// Whether one configure serves every build type.
    pub has_several_configurations: bool,
    /// What a finding should point at if one of these edits is its fix.
    pub blames: FxHashMap<Edit, Blame>,
    /// For a flag that is right where it is written, the text that brings it into this build.
    pub causes: Vec<(Span, Span)>,
    pub fetched: Vec<Fetched>,
    pub toolkit: Option<Version>,
    pub files: Vec<Arc<Source>>,
    pub coverage: Coverage,
}

/// Sources that are compiled with the same flags.
pub(crate) struct Compile {
    pub sources: Vec<PathBuf>,
    pub flags: Vec<DeclaredFlag>,
    /// Whether `flags` has the architectures too.
    pub has_targets: bool,
    pub place: Arc<Placement>,
}

/// Where a compile is declared, and how it can get `-lineinfo`.
#[derive(Clone)]
pub(crate) struct Placement {
    pub span: Span,
    /// Whether the statement at `span` throws the flag away. Otherwise it declares the compile.
    pub discards_flag: bool,
    /// Completes "no `-lineinfo`".
    pub label: String,
    /// The ways to add the flag. If two do as much, the first is better.
    pub openings: Vec<Edit>,
    /// How to add the flag by hand, if the build tool's usual setting does not apply.
    pub help: Option<&'static str>,
}

impl Compile {
    pub(crate) fn may_have_lines(&self) -> bool {
        self.flags.iter().any(|flag| is_line_flag(&flag.word))
    }
}

/// Orders `switches` by the first of `hints` that each one contains, and drops those with none.
pub(crate) fn likeliest<'s>(
    switches: impl IntoIterator<Item = &'s String>,
    hints: &[&[&str]],
) -> Vec<String> {
    let mut ranked = Vec::new();
    for switch in switches {
        let name = switch.to_ascii_uppercase();
        let has = |group: &&[&str]| group.iter().any(|hint| name.contains(hint));
        if let Some(rank) = hints.iter().position(has) {
            ranked.push((rank, switch.len(), switch));
        }
    }
    ranked.sort();
    ranked
        .into_iter()
        .map(|(.., switch)| switch.clone())
        .collect::<Vec<_>>()
}

pub(crate) const CUDA_HINTS: &[&[&str]] = &[
    &["CUDA"],
    &["GPU", "NVIDIA", "NVCC", "CUBLAS", "CUDNN"],
    &["EXAMPLE", "SAMPLE", "TEST", "BENCH", "BUILD"],
];

pub(crate) const LINE_HINTS: &[&[&str]] = &[
    &["LINE"],
    &["PROF", "NSIGHT", "NCU"],
    &["DEBUG", "DEV", "SYMBOL"],
];
