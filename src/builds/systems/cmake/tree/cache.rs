//! Reads the entries of `CMakeCache.txt`, and the CUDA version of a configured tree.

use crate::base::{Files, Source, Word};
use crate::gpu::Version;
use indexmap::IndexMap;
use std::path::Path;
use std::sync::Arc;

pub(crate) struct Cache(IndexMap<String, Word>);

impl Cache {
    pub(crate) fn parse(source: &Arc<Source>) -> Self {
        let text = Word::whole(source);
        let entry = |line: &str| {
            let (name, value) = line.split_once('=')?;
            if line.starts_with(['#', '/']) {
                return None;
            }
            Some((name.split(':').next()?.to_owned(), text.part(value)))
        };
        Self(text.lines().filter_map(entry).collect())
    }

    /// Returns an empty string if the entry does not exist.
    pub(crate) fn get(&self, name: &str) -> &str {
        self.0.get(name).map_or("", Word::as_str)
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// The entries as the `-D` arguments that would set them.
    pub(crate) fn as_arguments(&self) -> Vec<String> {
        // The reader of the text has its own compiler and folders, and a tree can have been moved.
        let entries = self.0.iter().filter(|(name, _)| {
            !name.ends_with("-ADVANCED")
                && !name.contains("COMPILER")
                && !name.ends_with("_DIRECTORY")
                && !name.ends_with("_SOURCE_DIR")
        });
        entries
            .map(|(name, value)| format!("-D{name}={}", value.as_str()))
            .collect()
    }

    /// The entries that contain flags for the CUDA compiler.
    pub(crate) fn cuda_flags(&self) -> impl Iterator<Item = (&String, &Word)> {
        self.0.iter().filter(|(name, _)| {
            name.starts_with("CMAKE_CUDA_FLAGS") || name.starts_with("CUDA_NVCC_FLAGS")
        })
    }
}

/// The version of nvcc that the tree was configured with.
pub(crate) fn toolkit(directory: &Path, cache: &Cache, files: &Files) -> Option<Version> {
    let cmake = ["MAJOR", "MINOR", "PATCH"]
        .map(|part| cache.get(&format!("CMAKE_CACHE_{part}_VERSION")))
        .join(".");
    let compiler = files
        .read(
            &directory
                .join("CMakeFiles")
                .join(cmake)
                .join("CMakeCUDACompiler.cmake"),
        )
        .ok();
    let of_language = compiler
        .filter(|file| file.text.contains("COMPILER_ID \"NVIDIA\""))
        .and_then(|file| {
            file.text
                .split_once("CMAKE_CUDA_COMPILER_VERSION \"")?
                .1
                .split('"')
                .next()?
                .parse()
                .ok()
        });
    of_language.or_else(|| cache.get("CUDA_VERSION").parse().ok())
}
