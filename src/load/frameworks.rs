//! Finds the frameworks' caches, and detects which framework built a binary.

use crate::binaries::{self, Binary, Producer, linked_libraries};
use crate::toolchain::{Framework, framework_named, frameworks};
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// Each framework's cache folder, wherever its variables and defaults put it.
static CACHES: LazyLock<Vec<(PathBuf, Framework)>> = LazyLock::new(|| {
    let folder = |template: &String| {
        let mut is_set = true;
        let text = regex::regex!(r"^~|\$(\w+)").replace_all(template, |found: &regex::Captures| {
            let value = match found.get(1) {
                Some(name) => std::env::var_os(name.as_str()),
                None => std::env::home_dir().map(PathBuf::into_os_string),
            };
            is_set &= value.as_ref().is_some_and(|value| !value.is_empty());
            value.unwrap_or_default().to_string_lossy().into_owned()
        });
        std::path::absolute(&*text)
            .ok()
            .filter(|_| is_set)
            .map(path_clean::clean)
    };
    Vec::from_iter(
        frameworks()
            .iter()
            .filter_map(|row| Some((row.folders.iter().find_map(folder)?, row))),
    )
});

/// The cache folders that exist, without those that are inside another.
pub(crate) fn cache_folders() -> Vec<PathBuf> {
    let mut folders = Vec::from_iter(
        CACHES
            .iter()
            .map(|(folder, _)| folder.clone())
            .filter(|folder| folder.is_dir()),
    );
    folders.sort();
    folders.dedup_by(|inner, outer| inner.starts_with(outer));
    folders
}

/// `bytes` is the file, or its start.
pub(super) fn of(binary: &Binary, bytes: &[u8]) -> Option<Framework> {
    let path = &binary.path;
    let needs_torch = || {
        let needed = linked_libraries::read(bytes).unwrap_or_default().needed;
        needed
            .iter()
            .any(|name| name.starts_with("libtorch_python") || name.starts_with("libc10"))
            && memchr::memmem::find(bytes, b"PyInit_").is_some()
    };
    // A library can have a framework's kernels beside its own, so only a loose image counts.
    let is_loose =
        binary.modules.len() == 1 && (binaries::is_cubin(bytes) || !binaries::is_binary(bytes));
    let lies_in = |row: &Framework| {
        row.paths.is_in(&path.to_string_lossy())
            || is_loose
                && row
                    .beside
                    .iter()
                    .any(|ending| path.with_extension(ending).is_file())
    };
    let in_cache = || {
        CACHES
            .iter()
            .find(|(folder, _)| path.starts_with(folder))
            .map(|(_, row)| *row)
    };
    match () {
        () if binary.profile.is_some() => None,
        () if binaries::is_cupy_entry(bytes) => framework_named("CuPy"),
        () => (is_loose
            .then(|| binaries::framework_of(&binary.modules[0]))
            .flatten())
        .or_else(|| frameworks().iter().find(lies_in))
        .or_else(in_cache)
        .or_else(|| framework_named("PyTorch extensions").filter(|_| needs_torch())),
    }
}

/// Removes the PTX files that a framework stores next to its cubins. Only the cubins are loaded.
pub(crate) fn drop_intermediates(binaries: &mut Vec<Binary>) {
    let is_cached =
        |binary: &&Binary| matches!(binary.producer, Some(Producer::Python(row)) if row.per_gpu);
    let cubins = binaries
        .iter()
        .filter(is_cached)
        .map(|binary| binary.path.as_path());
    let cubins =
        cubins.filter(|path: &&Path| path.extension().is_some_and(|ending| ending == "cubin"));
    let assembled: FxHashSet<PathBuf> = cubins.map(|cubin| cubin.with_extension("ptx")).collect();
    binaries.retain(|binary| !assembled.contains(&binary.path));
}
