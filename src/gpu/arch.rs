//! Defines GPU architectures, and decides which image the driver loads on a given GPU.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;

/// A compute capability as nvcc writes it: 90 is 9.0.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
pub(crate) struct Capability(pub u32);

impl Capability {
    /// The first GPUs with PC sampling.
    pub(crate) const FIRST_SAMPLING: Self = Self(52);

    pub(crate) fn major(self) -> u32 {
        self.0 / 10
    }

    pub(crate) fn is_tegra(self) -> bool {
        matches!(self.0, 32 | 53 | 62 | 72 | 87)
    }

    /// sm_101 was renamed sm_110, and is not in the same family as sm_100.
    pub(crate) fn canonical(self) -> Self {
        if self.0 == 101 { Self(110) } else { self }
    }

    pub(crate) fn dotted(self) -> String {
        format!("{}.{}", self.major(), self.0 % 10)
    }
}

impl fmt::Display for Capability {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "sm_{}", self.0)
    }
}

impl FromStr for Capability {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let spelling = regex::regex!(r"^(?:sm|compute|cc)?[-_ ]?(?:(\d+)\.(\d[af]?)|(\d+[af]?))$");
        let digits = spelling.replace(text, "$1$2$3");
        Arch::from_digits(&digits)
            .map(|arch| arch.capability)
            .ok_or_else(|| {
                format!("`{text}` is not a GPU architecture; use a value such as sm_90 or 9.0")
            })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Suffix {
    None,
    /// The `f` suffix: the code runs on this GPU and on later GPUs of the same family.
    Family,
    /// The `a` suffix: the code runs only on this compute capability.
    Specific,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Arch {
    pub capability: Capability,
    pub suffix: Suffix,
}

impl Arch {
    /// Parses `90`, `90a` or `100f`.
    pub(crate) fn from_digits(text: &str) -> Option<Self> {
        let (digits, suffix) = match text.as_bytes().last()? {
            b'a' => (&text[..text.len() - 1], Suffix::Specific),
            b'f' => (&text[..text.len() - 1], Suffix::Family),
            _ => (text, Suffix::None),
        };
        let capability = Capability(digits.parse().ok()?);
        if !(10..1000).contains(&capability.0) {
            return None;
        }
        Some(Self { capability, suffix })
    }

    pub(crate) fn digits(self) -> String {
        let suffix = match self.suffix {
            Suffix::None => "",
            Suffix::Family => "f",
            Suffix::Specific => "a",
        };
        format!("{}{suffix}", self.capability.0)
    }
}

impl From<Capability> for Arch {
    fn from(capability: Capability) -> Self {
        Self {
            capability,
            suffix: Suffix::None,
        }
    }
}

impl fmt::Display for Arch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "sm_{}", self.digits())
    }
}

/// The kind of device code, ordered from least to most preferred by the driver.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub(crate) enum CodeKind {
    Lto,
    Ptx,
    Cubin,
}

/// One form of device code: `sm_90`, `compute_90` or `lto_90`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Code {
    pub kind: CodeKind,
    pub arch: Arch,
}

impl Code {
    pub(crate) fn new(kind: CodeKind, arch: impl Into<Arch>) -> Self {
        Self {
            kind,
            arch: arch.into(),
        }
    }

    pub(crate) fn parse(text: &str) -> Option<Self> {
        let (prefix, digits) = text.split_once('_')?;
        let kind = match prefix {
            "sm" => CodeKind::Cubin,
            "compute" => CodeKind::Ptx,
            "lto" => CodeKind::Lto,
            _ => return None,
        };
        Some(Self::new(kind, Arch::from_digits(digits)?))
    }

    /// Whether this code can run on `gpu`.
    ///
    /// A cubin runs on GPUs with the same major version and an equal or higher minor version. PTX
    /// is compiled at load time, so it runs on any equal or newer GPU. The `f` suffix restricts PTX
    /// in the same way as a cubin, and the `a` suffix requires an exact match.
    pub(crate) fn serves(self, gpu: Capability) -> bool {
        let built = self.arch.capability.canonical();
        let gpu = gpu.canonical();
        match (self.arch.suffix, self.kind) {
            (Suffix::Specific, _) => built == gpu,
            (Suffix::Family, _) | (_, CodeKind::Cubin) => {
                built.major() == gpu.major() && built <= gpu
            }
            _ => built <= gpu,
        }
    }

    /// Whether this code is for a newer GPU than `gpu` or has an `a` or `f` suffix. Libraries often
    /// ship such code next to a general version, and choose between them at run time.
    pub(crate) fn is_specialized_beyond(self, gpu: Capability) -> bool {
        self.arch.capability > gpu || self.arch.suffix != Suffix::None
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let prefix = match self.kind {
            CodeKind::Cubin => "sm",
            CodeKind::Ptx => "compute",
            CodeKind::Lto => "lto",
        };
        write!(f, "{prefix}_{}", self.arch.digits())
    }
}

/// Returns the code that the driver loads on `gpu`: the newest compatible cubin, or else the newest
/// compatible PTX. `Code` is ordered by kind and then by architecture, so this is the maximum.
pub(crate) fn best_for(gpu: Capability, codes: impl IntoIterator<Item = Code>) -> Option<Code> {
    codes.into_iter().filter(|code| code.serves(gpu)).max()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn code_serves_the_gpus_that_the_driver_loads_it_on() {
        for (code, gpu, serves) in [
            ("sm_80", 86, true),
            ("sm_86", 80, false),
            ("sm_80", 90, false),
            ("compute_80", 120, true),
            ("compute_90a", 100, false),
            ("sm_100a", 103, false),
            ("sm_100f", 103, true),
            ("compute_100f", 120, false),
            ("sm_100f", 101, false),
            ("sm_101", 103, false),
        ] {
            assert_eq!(
                Code::parse(code).unwrap().serves(Capability(gpu)),
                serves,
                "{code} on {gpu}"
            );
        }
    }
}
