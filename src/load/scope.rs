//! Limits the files of a folder to those of the build that is checked.

use super::{BuildTool, InputScope, Loader};
use crate::builds::collect::file_names::CACHE_NAME;
use crate::builds::systems::cmake;
use crate::builds::systems::make::find_makefile;
use crate::toolchain::BuildSystem;
use rustc_hash::FxHashSet;
use std::path::Path;

impl BuildTool {
    /// The tool that reads the build file at `path`.
    pub(crate) fn of(path: &Path) -> Option<Self> {
        match BuildSystem::of(path).map(|system| system.name.as_str()) {
            Some(cmake::NAME) => Some(Self::Cmake),
            Some("Visual Studio") => Some(Self::VisualStudio),
            _ if find_makefile(path.parent()?)? == path => Some(Self::Make),
            _ => None,
        }
    }
}

/// Says which build files in a folder are read.
pub(super) struct Admission<'a> {
    scope: &'a InputScope,
    /// What the named builds have read.
    claimed: FxHashSet<&'a Path>,
}

impl<'a> Admission<'a> {
    pub(super) fn of(loader: &Loader<'a>) -> Self {
        let mut claimed = FxHashSet::default();
        for facts in loader.earlier {
            claimed.extend(facts.binaries().map(|binary| binary.path.as_path()));
            for build in facts.builds() {
                claimed.insert(build.path.as_path());
                let files = build.model().into_iter().flat_map(|model| model.files());
                claimed.extend(files.map(|source| source.path.as_path()));
            }
        }
        Self {
            scope: &loader.settings.scope,
            claimed,
        }
    }

    pub(super) fn is_claimed(&self, path: &Path) -> bool {
        self.claimed.contains(path)
    }

    pub(super) fn admits_build_file(&self, path: &Path) -> bool {
        // Every tree must be seen, so that its files are left out with it.
        if path.ends_with(CACHE_NAME) {
            return true;
        }
        match self.scope {
            InputScope::Everything | InputScope::Written => true,
            InputScope::Only(tools) => {
                BuildTool::of(path).is_some_and(|tool| tools.contains(&tool))
            }
            // A project with several files is left out as a whole, once they are grouped.
            InputScope::Rest => BuildSystem::of(path).is_some() || !self.is_claimed(path),
        }
    }
}
