//! The user's settings for a check: the goal, the GPUs, the profiler and the build options.

use crate::gpu::{Capability, Profiler, Version};

#[derive(Debug, Clone, Default)]
pub(crate) struct Settings {
    pub goal: Goal,
    pub gpus: Vec<Capability>,
    pub profiler: Profiler,
    /// Overrides the CUDA version that is detected from an input.
    pub cuda: Option<Version>,
    /// The goals and `NAME=value` arguments for make.
    pub make_arguments: Vec<String>,
    pub run_shell: bool,
    /// The arguments that CMake projects are configured with.
    pub cmake_arguments: Vec<String>,
    /// Whether to run CMake on such projects.
    pub configure: bool,
    /// The frameworks' cache folders, which are read after the inputs.
    pub caches: Vec<std::path::PathBuf>,
    /// Whether fixes will be applied.
    pub is_fixing: bool,
    /// Whether the kernels come from a command under `run --add-lineinfo`.
    pub adds_lines: bool,
    pub source_map: Vec<SourceMapping>,
    /// The kernels that `why` explains. An empty list means all kernels.
    pub kernels: Vec<String>,
    /// The one CMake configuration to check and fix.
    pub build_type: Option<String>,
}

/// Maps a source folder on the build machine to a folder on this machine.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct SourceMapping {
    from: String,
    to: String,
}

const SEPARATORS: [char; 2] = ['/', '\\'];

impl SourceMapping {
    /// The shortest mapping that turns one path into the other.
    pub(crate) fn between(mut from: &str, mut to: &str) -> Self {
        while let (Some(old), Some(new)) =
            (from.rsplit_once(SEPARATORS), to.rsplit_once(SEPARATORS))
            && old.1 == new.1
        {
            (from, to) = (old.0, new.0);
        }
        Self {
            from: if from.is_empty() { "/" } else { from }.to_owned(),
            to: to.to_owned(),
        }
    }

    /// Resolves a relative `to` path against `folder`.
    pub(crate) fn under(self, folder: &std::path::Path) -> Self {
        Self {
            to: path_clean::clean(folder.join(self.to))
                .to_string_lossy()
                .into_owned(),
            from: self.from,
        }
    }

    pub(crate) fn apply(&self, path: &str) -> Option<String> {
        let rest = path
            .strip_prefix(self.from.trim_end_matches(SEPARATORS))
            .filter(|rest| rest.is_empty() || rest.starts_with(SEPARATORS))?;
        Some(format!("{}{}", self.to, rest.replace('\\', "/")))
    }
}

impl std::str::FromStr for SourceMapping {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let pair = text
            .split_once('=')
            .filter(|(from, to)| !from.is_empty() && !to.is_empty());
        pair.map(|(from, to)| Self {
            from: from.to_owned(),
            to: to.to_owned(),
        })
        .ok_or_else(|| format!("`{text}` is not of the form FROM=TO"))
    }
}

impl std::fmt::Display for SourceMapping {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}={}", self.from, self.to)
    }
}

/// What the build is for.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Default,
    clap::ValueEnum,
    serde::Deserialize,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Goal {
    /// Profiling with source: line information and optimized code
    #[default]
    Profile,
    /// Debugging in cuda-gdb: device debug information (-G)
    Debug,
    /// Release builds: no line information and no -G
    Release,
}

impl Settings {
    /// The GPUs whose images must be read. An empty list means all images. A release build ships
    /// every image, so all of them are read.
    pub(crate) fn deciding_gpus(&self) -> &[Capability] {
        if self.goal == Goal::Release {
            &[]
        } else {
            &self.gpus
        }
    }
}
