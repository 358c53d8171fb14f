//! Describes CUDA toolkit versions, the architectures that each supports, and their known bugs.

use super::{Arch, Capability, Suffix};
use regex::regex;
use serde::Deserialize;
use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Version {
    pub major: u32,
    pub minor: u32,
    pub patch: Option<u32>,
}

impl Version {
    pub(crate) const fn new(major: u32, minor: u32) -> Self {
        Self {
            major,
            minor,
            patch: None,
        }
    }

    pub(crate) fn release(self) -> Self {
        Self::new(self.major, self.minor)
    }

    /// Finds the version in a path such as `/usr/local/cuda-12.4/bin/nvcc` or
    /// `CUDA\v12.4\bin\nvcc.exe`.
    pub(crate) fn in_path(compiler: &str) -> Option<Self> {
        let pattern = regex!(r"(?i-u)[/\\]cuda[-_/\\]v?(\d{1,2}\.\d)(?:\.\d+)?[/\\]bin[/\\]");
        pattern.captures(compiler)?[1].parse().ok()
    }
}

impl FromStr for Version {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let numbers: Result<Vec<u32>, _> = text.split('.').map(str::parse).collect();
        match numbers.as_deref() {
            Ok(&[major]) => Ok(Self::new(major, 0)),
            Ok(&[major, minor]) => Ok(Self::new(major, minor)),
            Ok(&[major, minor, patch]) => Ok(Self {
                major,
                minor,
                patch: Some(patch),
            }),
            _ => Err(format!(
                "`{text}` is not a version; use a value such as 12.9 or 10.1.243"
            )),
        }
    }
}

impl TryFrom<String> for Version {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)?;
        self.patch.map_or(Ok(()), |patch| write!(f, ".{patch}"))
    }
}

/// A row of `rules/data/toolkits.yaml`.
#[derive(Debug, Deserialize)]
pub(crate) struct Toolkit {
    pub version: Version,
    pub default: Capability,
    pub accepts: Vec<Capability>,
}

static TOOLKITS: LazyLock<Vec<Toolkit>> =
    LazyLock::new(|| crate::base::yaml::embedded(include_str!("../../rules/data/toolkits.yaml")));

impl Toolkit {
    /// Returns the table row for `version`, or all rows if the version is unknown.
    pub(crate) fn candidates(version: Option<Version>) -> &'static [Self] {
        let Some(version) = version else {
            return &TOOLKITS;
        };
        let row = TOOLKITS
            .partition_point(|row| row.version <= version)
            .saturating_sub(1);
        &TOOLKITS[row..=row]
    }

    pub(crate) fn accepts(&self, arch: Arch) -> bool {
        let suffix_exists = match arch.suffix {
            Suffix::None => true,
            Suffix::Specific => arch.capability.0 >= 90 && self.version.major >= 12,
            Suffix::Family => arch.capability.0 >= 100 && self.version >= Version::new(12, 9),
        };
        // The last row also represents future toolkits, so it accepts any newer architecture.
        let is_future = matches!(TOOLKITS.last(), Some(last) if last.version == self.version)
            && self.accepts.iter().all(|&known| known < arch.capability);
        suffix_exists && (is_future || self.accepts.contains(&arch.capability))
    }
}

/// A row of `rules/data/toolkit-faults.yaml`.
#[derive(Debug, Deserialize)]
pub(crate) struct ToolkitFault {
    pub version: Version,
    pub symptom: String,
    pub source: String,
    pub remedy: String,
}

impl ToolkitFault {
    /// Returns the known bug of `version`. A version without a patch number matches every patch
    /// version of its release.
    pub(crate) fn of(version: Version) -> Option<&'static Self> {
        static FAULTS: LazyLock<Vec<ToolkitFault>> = LazyLock::new(|| {
            crate::base::yaml::embedded(include_str!("../../rules/data/toolkit-faults.yaml"))
        });
        FAULTS
            .iter()
            .find(|fault| fault.version == version || fault.version.release() == version)
    }
}
