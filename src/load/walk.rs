//! Finds the builds and binaries in a folder.

use super::item::Item;
use super::kinds::{self, InFolder, KINDS};
use super::scope::Admission;
use super::{Loaded, outputs, survey, trees};
use crate::base::{Coverage, Error, Skip, disk};
use crate::binaries::may_hold_device_code;
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};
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
    if name == "meson-private" || in_cmake_files && is_cmake_probe {
        Some(Skip::CompilerProbes)
    } else if has("pyvenv.cfg") || has("conda-meta") {
        Some(Skip::VirtualEnvironment)
    } else if has("bin/nvcc") && has("nvvm") {
        Some(Skip::Toolkit)
    } else if has(".rustc_info.json") {
        Some(Skip::CargoTarget)
    } else {
        None
    }
}

/// The files under `root`, and after them the links to files. Links to folders are not followed.
pub(crate) fn files(root: &Path, coverage: &mut Coverage) -> Vec<PathBuf> {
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
    let mut files = Vec::new();
    let mut links = Vec::new();
    for entry in disk::walk(root).filter_entry(keeps).build() {
        let Some(entry) = coverage.attempt(root, |_| entry.map_err(Error::unreadable)) else {
            continue;
        };
        let path = entry.path();
        match entry.file_type() {
            Some(kind) if kind.is_file() => files.push(entry.into_path()),
            Some(kind) if kind.is_symlink() && entry.depth() > 0 => match path.metadata() {
                // The files of the kernel, such as those in /proc, have no size, and reading one can block.
                Ok(target) if target.is_file() && target.len() > 0 => links.push(entry.into_path()),
                Ok(target) if target.is_dir() && !disk::lies_within(path, root) => {
                    coverage.skip(path, Skip::LinkedFolder)
                }
                Err(_) if looks_relevant(path) => coverage.skip(path, Skip::BrokenLink),
                _ => {}
            },
            _ => {}
        }
    }
    coverage.skipped.extend(skipped.try_iter());
    files.append(&mut links);
    files
}

/// Whether the name alone suggests a build file, a source or a binary.
fn looks_relevant(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_binary = |part| matches!(part, "so" | "a" | "o" | "dll" | "cubin" | "fatbin" | "ptx");
    let is_read = |kind: usize| !matches!(KINDS[kind].in_folder, InFolder::Ignored);
    survey::is_source(path)
        || name.starts_with("build")
        || name.split('.').skip(1).any(is_binary)
        || kinds::recognize(path, &[]).is_some_and(is_read)
}

pub(crate) fn directory(root: &Path, loaded: &mut Loaded) {
    let mut by_kind = vec![Vec::new(); KINDS.len()];
    let mut taken = FxHashSet::default();
    let admission = Admission::of(loaded.loader);
    for path in files(root, &mut loaded.coverage) {
        loaded.survey.notice(&path);
        let Some(head) = loaded.attempt(&path, |_| Item::found(&path).head()) else {
            continue;
        };
        let kind = kinds::recognize(&path, &head);
        let Some(kind) = kind.filter(|&kind| !matches!(KINDS[kind].in_folder, InFolder::Ignored))
        else {
            continue;
        };
        let is_admitted = if KINDS[kind].is_output() {
            !admission.is_claimed(&path)
        } else {
            admission.admits_build_file(&path)
        };
        if !is_admitted {
            continue;
        }
        // A binary is the same under every name, and a database has its own paths. Any other build
        // file means something else in each folder.
        let is_portable = may_hold_device_code(&head)
            || head.contains(&0)
            || path.ends_with("compile_commands.json");
        if !is_portable || taken.insert(path.canonicalize().unwrap_or_else(|_| path.clone())) {
            by_kind[kind].push(path);
        }
    }
    for (kind, mut paths) in KINDS.iter().zip(by_kind) {
        let left_out = trees::left_out_configurations(loaded);
        paths.retain(|path| !left_out(path));
        if kind.is_output() {
            outputs::keep_own(&mut paths, loaded);
        }
        match kind.in_folder {
            InFolder::Ignored => {}
            InFolder::Read | InFolder::Output => paths.iter().for_each(|path| {
                _ = loaded.attempt(path, |loaded| (kind.read)(&Item::found(path), loaded))
            }),
            InFolder::Together(read) => read(root, paths, loaded),
        }
    }
}
