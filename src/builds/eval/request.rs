//! Which committed build to evaluate, and with which settings.

use crate::toolchain::Reader;
use std::path::{Path, PathBuf};

#[derive(Clone)]
pub(crate) struct Request {
    pub reader: Reader,
    pub path: PathBuf,
    /// Fixes never edit files outside this folder.
    pub root: PathBuf,
    /// If set, only the sources in this folder are checked.
    pub only_under: Option<PathBuf>,
    /// Arguments for CMake, or `NAME=value` variables for Python.
    pub settings: Vec<String>,
    pub build_type: Option<String>,
    /// The project's other build files and scripts, which may hold flags.
    pub related: Vec<PathBuf>,
    /// The sources that the project may compile, for a reader that cannot tell.
    pub sources: Vec<PathBuf>,
}

impl Request {
    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub(crate) fn with(&self, setting: &str) -> Self {
        let mut request = self.clone();
        request.settings.push(setting.to_owned());
        request
    }
}
