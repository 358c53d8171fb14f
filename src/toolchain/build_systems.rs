//! The table of build tools, from `rules/data/build-systems.yaml`. The comment at its top explains
//! the fields.

use crate::base::{Pattern, yaml};
use serde::Deserialize;
use std::path::Path;
use std::sync::LazyLock;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct SystemTable {
    systems: Vec<BuildSystem>,
    pub scripts: Vec<String>,
    pub vendored: Vec<String>,
    pub twins: Vec<String>,
    without_cuda: Vec<String>,
    pub device_code: Vec<DeviceCodeSign>,
}

/// Text in a source file that shows device code.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct DeviceCodeSign {
    pub name: String,
    pub kind: SignKind,
    pub pattern: Pattern,
    /// Text that looks like the sign and is none.
    #[serde(default)]
    pub except: Pattern,
}

#[derive(Deserialize, Clone, Copy, PartialEq, Eq)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum SignKind {
    RunTime,
    Offload,
    Kernel,
}

impl SystemTable {
    /// Whether a project that is fetched under this name is known to compile no CUDA.
    pub(crate) fn is_without_cuda(&self, name: &str) -> bool {
        let name = name.to_ascii_lowercase().replace(['-', '_'], "");
        self.without_cuda.contains(&name)
    }
}

#[derive(Deserialize, Default)]
#[serde(deny_unknown_fields, default, rename_all = "kebab-case")]
pub(crate) struct BuildSystem {
    pub name: String,
    pub files: Vec<String>,
    parts: Vec<String>,
    pub nests: bool,
    pub backends: Vec<String>,
    signs: Pattern,
    switches: Vec<SwitchPattern>,
    pub generated: Option<GeneratedFile>,
    pub state: String,
    pub step: String,
    in_commands: Pattern,
    in_text: Pattern,
    runs: Vec<String>,
    pub wraps: bool,
    pub advice: Option<ToolAdvice>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct GeneratedFile {
    pub file: String,
    pub folders: Vec<String>,
    pub beside: Option<String>,
    pub refresh: Option<String>,
    #[serde(default)]
    pub is_partial: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct ToolAdvice {
    pub flags: String,
    pub lines: String,
    pub debug: Option<String>,
    pub configure: Option<String>,
    pub clean: Option<String>,
    pub rebuild: String,
    pub no_edit: Option<String>,
    pub verbose: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SwitchPattern {
    pattern: Pattern,
    gives: String,
}

pub(crate) static SYSTEMS: LazyLock<SystemTable> =
    LazyLock::new(|| yaml::embedded(include_str!("../../rules/data/build-systems.yaml")));

pub(crate) fn is_one_of(patterns: &[String], path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str());
    let matches = |pattern: &String| match pattern.split_once('*') {
        Some((start, end)) => {
            name.is_some_and(|name| name.starts_with(start) && name.ends_with(end))
        }
        None => name == Some(pattern),
    };
    patterns.iter().any(matches)
}

impl BuildSystem {
    pub(crate) fn all() -> &'static [Self] {
        &SYSTEMS.systems
    }

    pub(crate) fn named(name: &str) -> Option<&'static Self> {
        Self::all().iter().find(|system| system.name == name)
    }

    pub(crate) fn of(path: &Path) -> Option<&'static Self> {
        Self::all().iter().find(|system| system.owns(path))
    }

    pub(crate) fn owns(&self, path: &Path) -> bool {
        self.starts_project(path) || is_one_of(&self.parts, path)
    }

    pub(crate) fn starts_project(&self, path: &Path) -> bool {
        is_one_of(&self.files, path)
    }

    pub(crate) fn with_backends(&self) -> impl Iterator<Item = &'static Self> {
        let all = Self::all().iter();
        all.filter(|other| other.name == self.name || self.backends.contains(&other.name))
    }

    pub(crate) fn builds_cuda(&self, text: &str) -> bool {
        self.signs.is_in(text)
    }

    /// The argument that turns on CUDA, if `text` defines an option for it.
    pub(crate) fn cuda_switch(&self, text: &str) -> Option<String> {
        self.switches
            .iter()
            .find_map(|switch| switch.pattern.expanded(text, &switch.gives))
    }

    /// The tools that wrote a log or a generated file, without those that only ran for another.
    pub(crate) fn behind_text(text: &str) -> Vec<&'static Self> {
        let all: Vec<_> = Self::all()
            .iter()
            .filter(|tool| tool.in_text.is_in(text))
            .collect();
        let is_outermost = |tool: &&Self| !all.iter().any(|other| other.runs.contains(&tool.name));
        all.iter().copied().filter(is_outermost).collect()
    }

    /// The tool whose settings made `command`. A log can have several tools, so those `around` it
    /// count only if the command shows none, or if one of them wraps the tool that it shows.
    pub(crate) fn behind_command(command: &str, around: &[&'static Self]) -> Option<&'static Self> {
        let Some(own) = Self::all()
            .iter()
            .find(|tool| tool.in_commands.is_in(command))
        else {
            return match around {
                [only] => Some(only),
                _ => None,
            };
        };
        let wraps = |outer: &&Self| outer.wraps && outer.runs.contains(&own.name);
        around.iter().copied().find(wraps).or(Some(own))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_valid() {
        for system in BuildSystem::all() {
            for pattern in [&system.signs, &system.in_commands, &system.in_text] {
                assert!(!pattern.is_in("main.cpp"), "{}", system.name);
            }
            assert_eq!(system.cuda_switch("main.cpp"), None);
            let mut others = system.backends.iter().chain(&system.runs);
            assert!(
                others.all(|name| BuildSystem::named(name).is_some()),
                "{}",
                system.name
            );
            assert_eq!(
                system.files.is_empty(),
                system.step.is_empty(),
                "{}",
                system.name
            );
        }
    }
}
