//! Copies what a compiler writes to a temporary folder, as under pip, before its build deletes it.

use crate::base::resolve;
use crate::watch::folder::Setup;
use crate::watch::journal::StartId;
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};

pub(super) struct OutputKeeper {
    /// `None` if this run keeps no code.
    folder: Option<PathBuf>,
    expected: FxHashMap<StartId, Vec<PathBuf>>,
    count: usize,
}

impl OutputKeeper {
    pub(super) fn new(setup: &Setup) -> Self {
        Self {
            folder: Some(setup.kept_code()).filter(|folder| folder.is_dir()),
            expected: FxHashMap::default(),
            count: 0,
        }
    }

    pub(super) fn expect(&mut self, compile: StartId, directory: &Path, outputs: &[String]) {
        if self.folder.is_none() {
            return;
        }
        let temporary = std::env::temp_dir();
        let is_temporary = |path: &PathBuf| {
            let in_uv_cache = path
                .iter()
                .any(|part| part.as_encoded_bytes().starts_with(b".tmp"));
            path.starts_with(&temporary) || in_uv_cache
        };
        let paths = outputs.iter().map(|name| resolve(directory, name));
        self.expected
            .insert(compile, paths.filter(is_temporary).collect());
    }

    /// Call it when the compile has succeeded.
    pub(super) fn keep(&mut self, compile: StartId) {
        let Some(folder) = &self.folder else {
            return;
        };
        for output in self.expected.remove(&compile).unwrap_or_default() {
            self.count += 1;
            if output.is_file() {
                // Without the copy, `repair` says that the build lacks the kernel.
                _ = std::fs::copy(&output, folder.join(format!("output-{}", self.count)));
            }
        }
    }
}
