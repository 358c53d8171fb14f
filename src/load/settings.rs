//! What the user has said about the target.

use crate::gpu::{Capability, Profiler, Version};

#[derive(Debug, Clone, Default)]
pub struct Settings {
    pub goal: Goal,
    pub gpus: Vec<Capability>,
    pub profiler: Profiler,
    /// Overrides the version that an input shows.
    pub cuda: Option<Version>,
    /// Goals and `NAME=value` settings.
    pub make_arguments: Vec<String>,
    pub run_shell: bool,
    pub source_map: Vec<SourceMapping>,
    /// The kernels that `why` is asked about. Empty for all.
    pub kernels: Vec<String>,
    /// The one CMake configuration to check and fix.
    pub build_type: Option<String>,
}

/// Where the sources of a build made elsewhere are here.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SourceMapping {
    from: String,
    to: String,
}

const SEPARATORS: [char; 2] = ['/', '\\'];

impl SourceMapping {
    /// The shortest mapping that turns one path into the other.
    pub fn between(mut from: &str, mut to: &str) -> Self {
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

    /// With a relative target counted from `folder`.
    pub fn under(self, folder: &std::path::Path) -> Self {
        Self {
            to: path_clean::clean(folder.join(self.to))
                .to_string_lossy()
                .into_owned(),
            from: self.from,
        }
    }

    pub fn apply(&self, path: &str) -> Option<String> {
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
pub enum Goal {
    /// Source in a profiler: lines, and optimised code
    #[default]
    Profile,
    /// Variables in cuda-gdb: -G
    Debug,
    /// Shipping: no lines and no -G
    Release,
}

impl Settings {
    /// The GPUs whose images alone need opening. A release ships the other images too.
    pub fn deciding_gpus(&self) -> &[Capability] {
        if self.goal == Goal::Release {
            &[]
        } else {
            &self.gpus
        }
    }
}
