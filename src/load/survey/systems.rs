//! Applies the table of build tools to the files of a checked folder.

use crate::base::Skip;
use crate::toolchain::{BuildSystem, GeneratedFile, SYSTEMS, is_one_of};
use std::path::{Path, PathBuf};

pub(crate) fn is_script(path: &Path) -> bool {
    is_one_of(&SYSTEMS.scripts, path) && BuildSystem::of(path).is_none()
}

/// Whether a line has nvcc and, after it, a source or an option that asks for output.
pub(crate) fn runs_compiler(text: &str) -> bool {
    let compile =
        regex::regex!(r"(?-u:\b)(nvcc|NVCC)(?-u:\b)(.|\\\r?\n)*(\.cu(?-u:\b)|[ \t]-[co][ \t])");
    compile.is_match(text)
}

impl BuildSystem {
    /// The files in `folder` that start a project, for the names that have no wildcard.
    pub(crate) fn files_in(&self, folder: &Path) -> impl Iterator<Item = PathBuf> {
        let paths = self.files.iter().map(move |name| folder.join(name));
        paths.filter(|path| path.is_file())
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
                if matches { folder.parent() } else { None }
            })
        })
    }
}

/// Whether `path` is another project's code, or a port for other GPUs. Only the names below the
/// checked `folder` count, so that the user can check such code by naming it.
pub(crate) fn not_own(path: &Path, folder: &Path) -> Option<Skip> {
    let names = path.strip_prefix(folder).ok()?.iter();
    let names = names.map(|name| name.to_string_lossy().to_ascii_lowercase());
    let names: Vec<String> = names.collect();
    let is_vendored = |name: &String| SYSTEMS.vendored.contains(&name.replace(['-', '_'], ""));
    // Git marks a submodule with a file named `.git`.
    let mut above = path.ancestors().take(names.len()).skip(1);
    if names.iter().any(is_vendored) || above.any(|folder| folder.join(".git").is_file()) {
        Some(Skip::Vendored)
    } else {
        if names.iter().any(|name| is_twin(name)) {
            Some(Skip::Twin)
        } else {
            None
        }
    }
}

/// A name such as `cuda_hip` holds code for both.
fn is_twin(name: &str) -> bool {
    let mut words = name.split(|c: char| !c.is_ascii_alphanumeric());
    !name.contains("cuda") && words.any(|word| SYSTEMS.twins.iter().any(|twin| twin == word))
}
