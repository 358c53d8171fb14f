//! Finds out which kernels of a profiler's report came from installed libraries.
//!
//! A report does not say where a kernel came from. But host code registers each kernel by its name, so
//! the name is among the constants of a file that the program loaded.

use super::Facts;
use crate::base::{decoded, disk};
use crate::binaries::{Module, constants};
use crate::gpu::libraries::{Vendor, is_installed};
use aho_corasick::AhoCorasick;
use rayon::prelude::*;
use std::fs;
use std::path::{Path, PathBuf};

/// `loaded` has the programs that were profiled, and their libraries.
pub(crate) fn find_prebuilt(facts: &mut Facts, loaded: &[PathBuf]) {
    let binaries = facts
        .inputs
        .iter_mut()
        .flat_map(|input| &mut input.binaries);
    let mut modules: Vec<&mut Module> = Vec::new();
    let mut names = Vec::new();
    for binary in binaries {
        let launches = binary.profile.iter().flat_map(|profile| &profile.launches);
        for (index, module) in binary.modules.iter_mut().enumerate() {
            let has_lines = module.functions().any(|function| function.rows > 0);
            let launch = launches.clone().find(|launch| launch.module == index);
            // A plain name such as `add` is among the constants of many libraries.
            if let Some(launch) = launch
                && launch.mangled.starts_with("_Z")
                && !has_lines
            {
                names.push(format!("\0{}\0", launch.mangled));
                modules.push(module);
            }
        }
    }
    if names.is_empty() {
        return;
    }
    let Ok(search) = AhoCorasick::new(&names) else {
        return;
    };
    let found: Vec<Vec<usize>> = loaded
        .par_iter()
        .map(|file| names_in(file, &search))
        .collect();
    for (index, module) in modules.into_iter().enumerate() {
        let holders = loaded
            .iter()
            .zip(&found)
            .filter(|(_, names)| names.contains(&index));
        // A template's kernel can be in a library and in the user's own code too.
        let owners: Option<Vec<String>> = holders.map(|(file, _)| owner_of(file)).collect();
        module.prebuilt_in = owners.and_then(|owners| owners.into_iter().next());
    }
}

/// The indices of the names that are among the constants of a file.
fn names_in(file: &Path, search: &AhoCorasick) -> Vec<usize> {
    let found = disk::map(file, |bytes| {
        let matches = search.find_overlapping_iter(constants(bytes));
        matches.map(|found| found.pattern().as_usize()).collect()
    });
    found.unwrap_or_default()
}

/// The library or the Python package that a file belongs to. `None` if the file is the user's own.
fn owner_of(file: &Path) -> Option<String> {
    let file = &path_clean::clean(file);
    let name = file.file_name()?.to_string_lossy();
    let library = name.split(['.', '-']).next()?.to_owned();
    match Vendor::of(file) {
        Some(Vendor::PyTorch) => return Some("PyTorch".into()),
        Some(Vendor::Nvidia) => return Some(library),
        None if !is_installed(file) => return None,
        None => {}
    }
    let is_site =
        |folder: &&Path| folder.ends_with("site-packages") || folder.ends_with("dist-packages");
    let Some(site) = file.ancestors().find(is_site) else {
        return Some(library);
    };
    let member = file.strip_prefix(site).ok()?;
    let package = member.iter().next()?.to_string_lossy();
    // `setup.py install` makes eggs.
    if package.ends_with(".egg") || is_built_from_source(site, member) {
        return None;
    }
    Some(package.split('.').next()?.to_owned())
}

/// Whether a package was installed from a folder, a local file or a repository, as PEP 610 records it.
fn is_built_from_source(site: &Path, member: &Path) -> bool {
    let text_of =
        |path: PathBuf| disk::map(&path, |bytes| decoded(bytes).into_owned()).unwrap_or_default();
    let mut packages = fs::read_dir(site).into_iter().flatten().flatten();
    packages.any(|package| {
        let origin = text_of(package.path().join("direct_url.json"));
        let is_own = origin.contains("\"file:") || origin.contains("\"vcs_info\"");
        // conda's packages keep the folder in which they were built.
        let is_condas = || text_of(package.path().join("INSTALLER")).trim() == "conda";
        let lists_member =
            || text_of(package.path().join("RECORD")).contains(&*member.to_string_lossy());
        is_own && !is_condas() && lists_member()
    })
}
