//! Finds a program's shared libraries as the dynamic loader does, without running the program.

use super::{LoadPurpose, Loaded, binaries};
use crate::base::{Error, disk};
use crate::binaries::{Dependency, linked_libraries};
use crate::gpu::libraries::{Vendor, is_installed, is_loaded_by_python};
use rustc_hash::FxHashSet;
use std::collections::VecDeque;
use std::path::{Path, PathBuf};

const SYSTEM_LIBRARIES: &[&str] = &[
    "libc",
    "libm",
    "libdl",
    "librt",
    "libpthread",
    "libutil",
    "libstdc++",
    "libc++",
    "libgcc_s",
    "libgomp",
    "libgfortran",
];

pub(crate) fn follow(program: &Path, loaded: &mut Loaded) {
    let from_environment: Vec<PathBuf> = std::env::var_os("LD_LIBRARY_PATH")
        .iter()
        .flat_map(std::env::split_paths)
        .collect();
    let system = system_folders();
    let purpose = loaded.loader.purpose;
    let wants_only_own = purpose != LoadPurpose::Explaining;
    let mut pending = VecDeque::from([(program.to_owned(), Vec::new())]);
    let mut seen = FxHashSet::default();
    while let Some((file, mut rpath)) = pending.pop_front() {
        let Some(dynamic) = disk::map(&file, linked_libraries::read).ok().flatten() else {
            continue;
        };
        let real = file.canonicalize().unwrap_or(file.clone());
        let origin = real
            .parent()
            .unwrap_or(loaded.loader.base)
            .to_string_lossy();
        let expand = |folder: &String| {
            loaded.loader.base.join(
                folder
                    .replace("${ORIGIN}", &origin)
                    .replace("$ORIGIN", &origin),
            )
        };
        let runpath: Vec<PathBuf> = dynamic.runpath.iter().map(expand).collect();
        rpath.splice(0..0, dynamic.rpath.iter().map(expand));
        let searched_first = if runpath.is_empty() {
            rpath.as_slice()
        } else {
            &[]
        };
        // The dynamic loader does not search the program's folder, but users often add that folder
        // to `LD_LIBRARY_PATH`.
        let beside = [loaded.loader.folder_of(program).to_owned()];
        let folders = [
            searched_first,
            &from_environment,
            &runpath,
            &system,
            &beside,
        ]
        .concat();

        for name in dynamic
            .needed
            .into_iter()
            .filter(|name| !is_system_library(name) && seen.insert(name.clone()))
        {
            match folders
                .iter()
                .map(|folder| path_clean::clean(folder.join(&name)))
                .find(|path| path.is_file())
            {
                _ if wants_only_own && (Vendor::of(Path::new(&name)).is_some() || is_loaded_by_python(&name)) => {}
                None if purpose == LoadPurpose::FindingFunctions => loaded.coverage.assume(format!("the missing library {name} contains none of your kernels; if it does, add its folder to LD_LIBRARY_PATH")),
                Some(library) => {
                    binaries::file(&library, owner(&library, program), loaded);
                    pending.push_back((library, rpath.clone()));
                }
                None if Vendor::of(Path::new(&name)).is_some()
                    || is_loaded_by_python(&name)
                    || owner(&file, program).is_some_and(|_| file != program) =>
                {
                    loaded.coverage.assume(format!(
                        "the missing library {name} contains none of your kernels"
                    ));
                }
                None => {
                    let message = format!(
                        "this file loads {name}, which was not found and may contain kernels; add the library's folder to LD_LIBRARY_PATH"
                    );
                    loaded
                        .coverage
                        .cannot_check(Error::unreadable(message).in_file(&file));
                }
            }
        }
    }
}

fn is_system_library(name: &str) -> bool {
    name.starts_with("ld-linux")
        || name
            .split_once(".so")
            .is_some_and(|(stem, _)| SYSTEM_LIBRARIES.contains(&stem))
}

/// The owner of a library. `None` if the library is the user's own.
fn owner(library: &Path, program: &Path) -> Option<Dependency> {
    let in_conda = library
        .ancestors()
        .nth(2)
        .is_some_and(|prefix| prefix.join("conda-meta").is_dir());
    if let Some(vendor) = Vendor::of(library) {
        Some(match vendor {
            Vendor::Nvidia => Dependency::Vendor,
            Vendor::PyTorch => Dependency::Named("PyTorch"),
        })
    } else if library.parent() == program.parent() {
        None
    } else {
        if in_conda || is_installed(library) {
            Some(Dependency::Installed)
        } else {
            None
        }
    }
}

fn system_folders() -> Vec<PathBuf> {
    let configurations = glob::glob("/etc/ld.so.conf.d/*.conf")
        .into_iter()
        .flatten()
        .flatten();
    let text: String = configurations
        .filter_map(|file| std::fs::read_to_string(file).ok())
        .map(|text| text + "\n")
        .collect();
    text.lines()
        .filter(|line| line.starts_with('/'))
        .chain(["/lib64", "/usr/lib64", "/lib", "/usr/lib"])
        .map(PathBuf::from)
        .collect()
}
