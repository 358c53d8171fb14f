//! The files by which one build system recognizes a step that runs another.

use crate::base::resolve;
use std::path::{Path, PathBuf};

pub(crate) const CACHE_NAME: &str = "CMakeCache.txt";
/// In the order in which make tries them.
pub(crate) const MAKEFILE_NAMES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

/// Finds a file that a generated build names. The build may have been written on Windows.
pub(crate) fn path_in(directory: &Path, name: &str) -> PathBuf {
    let path = resolve(directory, name);
    if name.contains('\\') && !path.exists() {
        resolve(directory, &name.replace('\\', "/"))
    } else {
        path
    }
}
