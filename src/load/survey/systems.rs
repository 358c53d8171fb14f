//! The table of build systems that the linter does not evaluate, from `rules/data/build-systems.yaml`.

use crate::base::{Skip, quoted, yaml};
use regex::Regex;
use serde::Deserialize;
use std::path::{Path, PathBuf};
use std::sync::{LazyLock, OnceLock};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SystemTable {
    systems: Vec<BuildSystem>,
    scripts: Vec<String>,
    vendored: Vec<String>,
    twins: Vec<String>,
}

/// The comment at the top of the table explains the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct BuildSystem {
    pub name: String,
    files: Vec<String>,
    #[serde(default)]
    parts: Vec<String>,
    #[serde(default)]
    pub nests: bool,
    #[serde(default)]
    pub backends: Vec<String>,
    signs: String,
    #[serde(skip)]
    compiled_signs: OnceLock<Regex>,
    pub generated: Option<GeneratedFile>,
    pub state: String,
    pub step: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct GeneratedFile {
    pub file: String,
    folders: Vec<String>,
    beside: Option<String>,
    pub refresh: Option<String>,
    #[serde(default)]
    pub is_partial: bool,
}

static TABLE: LazyLock<SystemTable> =
    LazyLock::new(|| yaml::embedded(include_str!("../../../rules/data/build-systems.yaml")));

fn is_one_of(patterns: &[String], path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str());
    let matches = |pattern: &String| match pattern.split_once('*') {
        Some((start, end)) => {
            name.is_some_and(|name| name.starts_with(start) && name.ends_with(end))
        }
        None => name == Some(pattern),
    };
    patterns.iter().any(matches)
}

pub(crate) fn is_script(path: &Path) -> bool {
    is_one_of(&TABLE.scripts, path) && BuildSystem::of(path).is_none()
}

/// Whether a line has nvcc and, after it, a source or an option that asks for output.
pub(crate) fn runs_compiler(text: &str) -> bool {
    let compile =
        regex::regex!(r"(?-u:\b)(nvcc|NVCC)(?-u:\b)(.|\\\r?\n)*(\.cu(?-u:\b)|[ \t]-[co][ \t])");
    compile.is_match(text)
}

impl BuildSystem {
    pub(crate) fn all() -> &'static [Self] {
        &TABLE.systems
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

    /// The files in `folder` that start a project, for the names that have no wildcard.
    pub(crate) fn files_in(&self, folder: &Path) -> impl Iterator<Item = PathBuf> {
        let paths = self.files.iter().map(move |name| folder.join(name));
        paths.filter(|path| path.is_file())
    }

    pub(crate) fn with_backends(&self) -> impl Iterator<Item = &'static Self> {
        let all = Self::all().iter();
        all.filter(|other| other.name == self.name || self.backends.contains(&other.name))
    }

    pub(crate) fn builds_cuda(&self, text: &str) -> bool {
        let compile = || Regex::new(&self.signs).expect("the tests compile every row");
        self.compiled_signs.get_or_init(compile).is_match(text)
    }
}

impl GeneratedFile {
    /// The folders of the projects that `path` could have been generated from.
    pub(crate) fn project_folders<'p>(&self, path: &'p Path) -> impl Iterator<Item = &'p Path> {
        let mut marker = self.beside.iter();
        let is_ours =
            path.ends_with(&self.file) && marker.all(|name| path.with_file_name(name).exists());
        let patterns = self.folders.iter().filter(move |_| is_ours);
        patterns.filter_map(move |pattern| {
            let mut parts = pattern.rsplit('/').filter(|part| *part != ".");
            parts.try_fold(path.parent()?, |folder, part| {
                let name = folder.file_name()?.to_string_lossy();
                let matches = glob::Pattern::new(part).is_ok_and(|part| part.matches(&name));
                folder.parent().filter(|_| matches)
            })
        })
    }
}

/// Fills in a step of the table for the project in `folder`.
pub(crate) fn step_in(step: &str, folder: &Path, base: &Path) -> String {
    let relative = pathdiff::diff_paths(folder, base).unwrap_or_else(|| folder.to_owned());
    let shown = |path: PathBuf| quoted(&path_clean::clean(path).to_string_lossy()).into_owned();
    // pip takes a bare name for a package to download.
    let is_bare = relative.components().count() == 1 && relative.file_name().is_some();
    let prefix = if is_bare && step.contains("pip ") {
        "./"
    } else {
        ""
    };
    step.replace("{build}", &shown(relative.join("build")))
        .replace("{dir}", &format!("{prefix}{}", shown(relative)))
}

/// Whether `path` is another project's code, or a port for other GPUs. Only the names below the
/// checked `folder` count, so that the user can check such code by naming it.
pub(crate) fn not_own(path: &Path, folder: &Path) -> Option<Skip> {
    let names = path.strip_prefix(folder).ok()?.iter();
    let names = names.map(|name| name.to_string_lossy().to_ascii_lowercase());
    let names: Vec<String> = names.collect();
    let is_vendored = |name: &String| TABLE.vendored.contains(&name.replace(['-', '_'], ""));
    // A name such as `cuda_hip` holds code for both.
    let is_twin = |name: &String| {
        let mut words = name.split(|c: char| !c.is_ascii_alphanumeric());
        !name.contains("cuda") && words.any(|word| TABLE.twins.iter().any(|twin| twin == word))
    };
    // Git marks a submodule with a file named `.git`.
    let mut above = path.ancestors().take(names.len()).skip(1);
    if names.iter().any(is_vendored) || above.any(|folder| folder.join(".git").is_file()) {
        Some(Skip::Vendored)
    } else {
        names.iter().any(is_twin).then_some(Skip::Twin)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_row_is_valid() {
        for system in BuildSystem::all() {
            assert!(!system.builds_cuda("main.cpp"), "{}", system.name);
            assert_eq!(system.with_backends().count(), system.backends.len() + 1);
        }
    }
}
