//! Describes which profiler versions support PC sampling on which GPUs, using
//! `rules/data/profilers.yaml`.

use super::{Capability, Version};
use serde::Deserialize;
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Tool {
    #[default]
    Ncu,
    Nvvp,
    Nvprof,
    Cupti,
}

/// A profiler with an optional version, written as `ncu` or `ncu@2025.3`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Profiler {
    pub tool: Tool,
    pub version: Option<Version>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sampling {
    Supported,
    /// The user gave no version, and this is the last version that supports the GPU.
    Until(Version),
    Unsupported,
}

/// A range of releases of one tool that support PC sampling on the same GPUs.
#[derive(Deserialize)]
struct Releases {
    since: Version,
    last: Option<Version>,
    from: Capability,
    to: Option<Capability>,
    #[serde(default)]
    except: Vec<Capability>,
}

static RELEASES: LazyLock<BTreeMap<String, Vec<Releases>>> =
    LazyLock::new(|| crate::base::yaml::embedded(include_str!("../../rules/data/profilers.yaml")));

impl Releases {
    fn sample_on(&self, gpu: Capability) -> bool {
        self.from <= gpu && self.to.is_none_or(|to| gpu <= to) && !self.except.contains(&gpu)
    }
}

impl Tool {
    pub(crate) const ALL: [Self; 4] = [Self::Ncu, Self::Nvvp, Self::Nvprof, Self::Cupti];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Ncu => "ncu",
            Self::Nvvp => "nvvp",
            Self::Nvprof => "nvprof",
            Self::Cupti => "cupti",
        }
    }

    /// Whether this is nvvp or nvprof. Both use the same data collector and file format.
    pub(crate) fn is_legacy(self) -> bool {
        matches!(self, Self::Nvvp | Self::Nvprof)
    }

    fn releases(self) -> &'static [Releases] {
        &RELEASES[self.name()]
    }

    /// Describes the known versions for a message.
    fn known_versions(self) -> String {
        let rows = self.releases();
        match rows.last().and_then(|row| row.last) {
            Some(last) => format!("{} to {last}", rows[0].since),
            None => format!("{} or later", rows[0].since),
        }
    }
}

impl Profiler {
    /// Returns the table row for the version, or the newest row if no version was given.
    fn releases(self) -> &'static Releases {
        let rows = self.tool.releases();
        let reached =
            rows.partition_point(|row| self.version.is_none_or(|version| row.since <= version));
        &rows[reached.saturating_sub(1)]
    }

    pub(crate) fn sampling(self, gpu: Capability) -> Sampling {
        if self.releases().sample_on(gpu) {
            return Sampling::Supported;
        }
        let mut rows = self.tool.releases().iter();
        let earlier = rows.rfind(|row| self.version.is_none() && row.sample_on(gpu));
        earlier
            .and_then(|row| row.last)
            .map_or(Sampling::Unsupported, Sampling::Until)
    }

    /// Returns `None` if the answer depends on the version and no version was given.
    pub(crate) fn samples_on(self, gpu: Capability) -> Option<bool> {
        match self.sampling(gpu) {
            Sampling::Supported => Some(true),
            Sampling::Until(_) => None,
            Sampling::Unsupported => Some(false),
        }
    }

    /// Describes the compute capabilities on which this profiler can sample, for a message.
    pub(crate) fn range(self) -> String {
        let row = self.releases();
        let from = row.from.dotted();
        let range = match row.to {
            Some(to) => format!("{from} to {}", to.dotted()),
            None => format!("{from} and later"),
        };
        if row.except.is_empty() {
            range
        } else {
            range + ", except on mobile GPUs"
        }
    }
}

impl FromStr for Profiler {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, version) = text.split_once('@').unzip();
        let name = name.unwrap_or(text).trim().to_ascii_lowercase();
        let Some(tool) = Tool::ALL.into_iter().find(|tool| tool.name() == name) else {
            let hint = crate::base::did_you_mean(&name, Tool::ALL.map(Tool::name));
            return Err(format!(
                "`{name}` is not a known profiler (ncu, nvvp, nvprof or cupti){hint}"
            ));
        };
        let rows = tool.releases();
        let was_released = |version: &Version| {
            let last = rows.last().and_then(|row| row.last);
            rows[0].since <= *version && last.is_none_or(|last| version.release() <= last)
        };
        let checked = |text: &str| {
            // A full Nsight Compute version has four numbers. Only the first two matter.
            let release = text.trim().split('.').take(2).collect::<Vec<_>>().join(".");
            release.parse().ok().filter(was_released).ok_or_else(|| {
                let known = tool.known_versions();
                format!("`{text}` is not a known version of {name}; use {known}")
            })
        };
        let version = version.map(checked).transpose()?;
        Ok(Self { tool, version })
    }
}

impl fmt::Display for Profiler {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.tool.name())?;
        self.version
            .map_or(Ok(()), |version| write!(f, " {version}"))
    }
}
