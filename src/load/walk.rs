//! Finds the builds and binaries in a folder.

use super::item::{self, Item};
use super::kinds::{self, InFolder, KINDS};
use super::{Loaded, trees};
use crate::base::{Error, Skip};
use crate::builds::make::DEFAULT_NAMES;
use std::path::Path;
use std::sync::mpsc;

/// Recognizes a folder that contains none of the user's own code.
fn foreign(folder: &Path) -> Option<Skip> {
    let name = folder.file_name()?.to_str()?;
    let in_cmake_files = folder
        .parent()
        .is_some_and(|parent| parent.ends_with("CMakeFiles"));
    let is_version = name.starts_with(|c: char| c.is_ascii_digit()) && !name.ends_with(".dir");
    let is_cmake_probe =
        is_version || matches!(name, "CMakeScratch" | "CMakeTmp") || name.starts_with("Check");
    let has = |name: &str| folder.join(name).exists();
    match () {
        () if name == "meson-private" || in_cmake_files && is_cmake_probe => {
            Some(Skip::CompilerProbes)
        }
        () if has("pyvenv.cfg") || has("conda-meta") => Some(Skip::VirtualEnvironment),
        () if has("bin/nvcc") && has("nvvm") => Some(Skip::Toolkit),
        () if has(".rustc_info.json") => Some(Skip::CargoTarget),
        () => None,
    }
}

pub(crate) fn directory(root: &Path, loaded: &mut Loaded) {
    let (skips, skipped) = mpsc::channel();
    let keeps = move |entry: &ignore::DirEntry| {
        let why = entry
            .file_type()
            .filter(|kind| kind.is_dir())
            .and_then(|_| foreign(entry.path()));
        why.map(|why| skips.send((entry.path().to_owned(), why)))
            .is_none()
            && entry.file_name() != ".git"
    };
    let mut by_kind = vec![Vec::new(); KINDS.len()];
    for entry in crate::base::disk::walk(root).filter_entry(keeps).build() {
        let entry = entry.map_err(Error::unreadable);
        let Some(entry) = loaded.attempt(root, |_| entry) else {
            continue;
        };
        let path = entry.path();
        let is_file = entry.file_type().is_some_and(|kind| kind.is_file());
        // Builds often link a Makefile into place.
        let is_file =
            is_file || path.is_file() && DEFAULT_NAMES.iter().any(|name| path.ends_with(name));
        if is_file
            && let Some(Some(kind)) =
                loaded.attempt(path, |_| Ok(kinds::recognize(path, &item::head(path)?)))
        {
            by_kind[kind].push(entry.into_path());
        }
    }
    loaded.coverage.skipped.extend(skipped.try_iter());
    for (kind, mut paths) in KINDS.iter().zip(by_kind) {
        let left_out = trees::left_out_configurations(loaded);
        paths.retain(|path| !left_out(path));
        match kind.in_folder {
            InFolder::Ignored => {}
            InFolder::Read => paths.iter().for_each(|path| {
                _ = loaded.attempt(path, |loaded| (kind.read)(&Item::found(path), loaded))
            }),
            InFolder::Together(read) => read(root, paths, loaded),
        }
    }
}
