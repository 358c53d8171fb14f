//! Finds the frameworks' caches, and detects which framework built a binary.

use super::item::Item;
use super::{Input, Loaded, Loader};
use crate::binaries::{self, Binary, Producer, linked_libraries};
use crate::gpu::libraries::is_installed;
use crate::toolchain::{Framework, framework_named, frameworks};
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// Each framework's cache folder, wherever its variables and defaults put it.
static CACHES: LazyLock<Vec<(PathBuf, Framework)>> =
    LazyLock::new(|| frameworks().iter().filter_map(with_cache_folder).collect());

/// The cache folders that exist, without those that are inside another.
pub(crate) fn cache_folders() -> Vec<PathBuf> {
    let mut folders: Vec<_> = CACHES
        .iter()
        .map(|(folder, _)| folder.clone())
        .filter(|folder| folder.is_dir())
        .collect();
    folders.sort();
    folders.dedup_by(|inner, outer| inner.starts_with(outer));
    folders
}

fn environment_variable(name: &str) -> Option<std::ffi::OsString> {
    match name {
        "HOME" => std::env::home_dir().map(PathBuf::into_os_string),
        _ => std::env::var_os(name),
    }
}

fn with_cache_folder(row: Framework) -> Option<(PathBuf, Framework)> {
    let folder = std::path::absolute(row.cache_folder(environment_variable)?).ok()?;
    Some((path_clean::clean(folder), row))
}

impl Loader<'_> {
    /// Reads the cached kernels among the files that a program opened. Everything in `own_folder` is a
    /// cache. Elsewhere a file can be a test's data or a prebuilt kernel, so it must be a framework's.
    pub(crate) fn load_cached(&self, opened: &[PathBuf], own_folder: &Path) -> Input {
        let mut input = self.binaries_among(opened);
        input.binaries.retain(|binary| {
            let is_frameworks = binary.producer.is_some() && !is_installed(&binary.path);
            is_frameworks || binary.path.starts_with(own_folder)
        });
        drop_intermediates(&mut input.binaries);
        super::sources::find(self, &mut input);
        input
    }

    /// Reads those of `paths` that exist and have device code.
    pub(crate) fn load_code(&self, paths: &[PathBuf]) -> Input {
        let mut input = self.binaries_among(paths);
        super::sources::find(self, &mut input);
        input
    }

    fn binaries_among(&self, paths: &[PathBuf]) -> Input {
        let mut loaded = Loaded::new(self, self.base);
        for path in paths.iter().filter(|path| path.is_file()) {
            let head = Item::found(path).head().unwrap_or_default();
            if binaries::may_hold_device_code(&head) {
                super::binaries::file(path, None, &mut loaded);
            }
        }
        loaded.input
    }
}

/// `bytes` is the file, or its start.
pub(super) fn of(binary: &Binary, bytes: &[u8]) -> Option<Framework> {
    let path = &binary.path;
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
    if binary.profile.is_some() {
        None
    } else if binaries::is_cupy_entry(bytes) {
        framework_named("CuPy")
    } else if is_loose && let Some(framework) = binaries::framework_of(&binary.modules[0]) {
        Some(framework)
    } else if let Some(framework) = frameworks().iter().find(lies_in).or_else(in_cache) {
        Some(framework)
    } else if is_torch_extension(bytes) {
        framework_named("PyTorch extensions")
    } else {
        None
    }
}

fn is_torch_extension(bytes: &[u8]) -> bool {
    let needed = linked_libraries::read(bytes).unwrap_or_default().needed;
    needed
        .iter()
        .any(|name| name.starts_with("libtorch_python") || name.starts_with("libc10"))
        && memchr::memmem::find(bytes, b"PyInit_").is_some()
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
