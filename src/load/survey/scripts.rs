//! Finds the files that run a device compiler, but are read only if the user names them.

use super::Survey;
use super::projects::without_comments;
use super::systems;
use crate::base::{Coverage, Files, Skip};
use crate::builds::Build;
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};

/// Lists the scripts of `survey` that compile CUDA and were not read, and returns the user's own.
pub(super) fn skip_unread<'a>(
    survey: &'a Survey,
    read: &FxHashSet<&PathBuf>,
    files: &Files,
    coverage: &mut Coverage,
) -> Vec<&'a Path> {
    let compiles = |path: &&PathBuf| {
        let source = files.read(path);
        source.is_ok_and(|source| systems::runs_compiler(&without_comments(&source.text)))
    };
    let unread = survey
        .scripts
        .iter()
        .filter(|path| survey.named.is_none() && !read.contains(path) && !is_template(path));
    let own = unread.filter(|path| systems::not_own(path, &survey.folder).is_none());
    let found: Vec<&Path> = own.filter(compiles).map(PathBuf::as_path).collect();
    for path in &found {
        coverage.skip(path, Skip::Script);
    }
    found
}

/// A template is accounted for by the file that it comes from, or by the one that it becomes.
fn is_template(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "in")
        && ["", "am"]
            .iter()
            .any(|other| path.with_extension(other).exists())
}

/// The files that a build reads, includes or runs.
pub(super) fn files_of<'a>(builds: impl Iterator<Item = &'a Build>) -> FxHashSet<&'a PathBuf> {
    let mut files = FxHashSet::default();
    for build in builds {
        files.insert(&build.path);
        let reached = build.model().into_iter().flat_map(|model| model.files());
        files.extend(reached.map(|source| &source.path));
    }
    files
}
