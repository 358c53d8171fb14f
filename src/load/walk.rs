//! Finds the builds and binaries in a folder, taking the most exact description of each build.

use super::recognize::{self, Kind};
use super::{Loaded, Loader, binaries, makefiles, trees};
use crate::base::unchecked::{Reason, Unchecked};
use crate::builds::cmake::CACHE_NAME;
use crate::builds::make::find_makefile;
use crate::gpu::libraries::is_vendor_library;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

/// Why a folder holds nothing of the user's.
fn foreign(folder: &Path) -> Option<&'static str> {
    let name = folder.file_name()?.to_str()?;
    let in_cmake_files = folder
        .parent()
        .is_some_and(|parent| parent.ends_with("CMakeFiles"));
    let is_version = name.starts_with(|c: char| c.is_ascii_digit()) && !name.ends_with(".dir");
    match name {
        "meson-private" => Some("compiler probes"),
        _ if in_cmake_files
            && (is_version
                || matches!(name, "CMakeScratch" | "CMakeTmp")
                || name.starts_with("Check")) =>
        {
            Some("compiler probes")
        }
        _ if folder.join("pyvenv.cfg").exists() || folder.join("conda-meta").exists() => {
            Some("a virtual environment")
        }
        _ if folder.join("bin/nvcc").exists() && folder.join("nvvm").exists() => {
            Some("a CUDA toolkit")
        }
        _ if folder.join(".rustc_info.json").exists() => {
            Some("cargo's own folder, which is read through Cargo.toml")
        }
        _ => None,
    }
}

pub fn directory(loader: &Loader, root: &Path, loaded: &mut Loaded) -> io::Result<()> {
    let skipped = Arc::new(Mutex::new(Vec::new()));
    let keeps = {
        let skipped = skipped.clone();
        move |entry: &ignore::DirEntry| {
            let why = entry
                .file_type()
                .filter(|kind| kind.is_dir())
                .and_then(|_| foreign(entry.path()));
            skipped
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .extend(why.map(|why| (entry.path().to_owned(), why)));
            why.is_none() && entry.file_name() != ".git"
        }
    };
    let (mut folders, mut files) = (Vec::new(), Vec::new());
    for entry in crate::base::disk::walk(root).filter_entry(keeps).build() {
        match entry {
            Ok(entry)
                if entry.depth() == 0 || entry.file_type().is_some_and(|kind| kind.is_dir()) =>
            {
                folders.push(entry.into_path())
            }
            Ok(entry) if entry.file_type().is_some_and(|kind| kind.is_file()) => {
                files.push(entry.into_path())
            }
            Ok(_) => {}
            Err(error) => {
                loaded
                    .coverage
                    .cannot_check(Unchecked::new(root, Reason::Unreadable, error))
            }
        }
    }
    skipped
        .lock()
        .unwrap_or_else(PoisonError::into_inner)
        .drain(..)
        .for_each(|(path, why)| loaded.coverage.skip(path, why));

    let named = |name: &'static str| {
        files
            .iter()
            .filter(move |file| file.file_name().is_some_and(|own| own == name))
    };
    let folder_of = |file: &PathBuf| loader.folder_of(file).to_owned();
    let cmake_trees: Vec<PathBuf> = named(CACHE_NAME)
        .map(folder_of)
        .filter(|tree| !tree.to_string_lossy().ends_with("-subbuild"))
        .collect();
    cmake_trees
        .iter()
        .for_each(|tree| trees::read(loader, tree, loaded));
    // In a tree configured inside its source, only the generated Makefiles are CMake's.
    let is_generated = |path: &Path| {
        cmake_trees.iter().any(|tree| path.starts_with(tree))
            && (["CMakeFiles", CACHE_NAME]
                .iter()
                .any(|name| path.with_file_name(name).exists())
                || path.iter().any(|part| part == "_deps"))
    };
    for manifest in named("build.ninja").filter(|manifest| !is_generated(manifest)) {
        loaded.add(crate::builds::ninja::read(manifest, loader.files));
    }
    makefiles::read_found(
        loader,
        root,
        folders
            .iter()
            .filter_map(|folder| find_makefile(folder))
            .filter(|path| !is_generated(path))
            .collect(),
        loaded,
    );
    for database in named("compile_commands.json").filter(|database| !is_generated(database)) {
        let result = trees::read_database_unless_known(loader, database, loaded);
        loaded.note_failure(database, result);
    }
    trees::report_unconfigured(
        loader,
        named("CMakeLists.txt")
            .filter(|file| !cmake_trees.iter().any(|tree| file.starts_with(tree))),
        loaded,
    );

    let left_out = trees::left_out_configurations(loaded);
    for path in files.iter().filter(|path| {
        !left_out.iter().any(|(tree, name)| {
            name.as_ref()
                .is_none_or(|name| path.iter().any(|part| part == name.as_str()))
                && path.starts_with(tree)
        })
    }) {
        let result = file(loader, path, loaded);
        loaded.note_failure(path, result);
    }
    Ok(())
}

fn file(loader: &Loader, path: &Path, loaded: &mut Loaded) -> io::Result<()> {
    match recognize::file(path)? {
        Kind::Binary if is_vendor_library(path) => {
            loaded.coverage.skip(path, "a library of NVIDIA's")
        }
        Kind::Binary => binaries::file(loader, path, None, loaded)?,
        Kind::CargoManifest => super::cargo::manifest(loader, path, false, loaded),
        Kind::Wheel => super::wheel::file(loader, path, false, loaded)?,
        _ => {}
    }
    Ok(())
}
