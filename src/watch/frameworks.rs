//! The switches and the caches that `--add-lineinfo` gives to the frameworks.

use super::folder::{Setup, digest, write_shared};
use super::variables::{EnvironmentVariable, Lookup};
use crate::base::disk;
use crate::toolchain::{FrameworkRow, frameworks};
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};

/// Tells `sitecustomize.py` that Triton's switch was changed, which is part of its keys for tuning.
const LINES_WERE_OFF: &str = "LINEINFO_LINT_LINES_WERE_OFF";

/// The variables of a program that may run kernels.
pub(super) fn for_application(setup: &Setup, old: Lookup) -> Vec<EnvironmentVariable> {
    let separator = if cfg!(windows) { ";" } else { ":" };
    let mut variables = vec![EnvironmentVariable::list(
        "PYTHONPATH",
        &setup.python,
        separator,
        old,
    )];
    for row in frameworks().iter().filter(|row| needs_change(row, old)) {
        for (name, value) in &row.lines {
            variables.push(EnvironmentVariable::new(name, value));
        }
        if let Some(switch) = &row.off_switch {
            variables.push(EnvironmentVariable::new(switch, "0"));
            variables.push(EnvironmentVariable::new(LINES_WERE_OFF, "1"));
        }
        variables.extend(cache_apart(setup, row, old));
    }
    // Two frameworks can share a switch.
    variables.sort_by(|left, right| left.name.cmp(&right.name));
    variables.dedup_by(|left, right| left.name == right.name);
    variables
}

/// Moves only the caches that the user named before the command. A script may use such a variable to
/// find a program's files, so both must have the same value. Any other is left for the script to set.
pub(super) fn for_users_caches(setup: &Setup, old: Lookup) -> Vec<EnvironmentVariable> {
    let is_named = |row: &FrameworkRow| row.moved_by.as_deref().and_then(old).is_some();
    let rows = frameworks()
        .iter()
        .filter(|row| is_named(row) && needs_change(row, old));
    rows.filter_map(|row| cache_apart(setup, row, old))
        .collect()
}

fn needs_change(row: &FrameworkRow, old: Lookup) -> bool {
    let Some(switch) = &row.off_switch else {
        return true;
    };
    let value = old(switch).unwrap_or_default().to_ascii_lowercase();
    matches!(value.to_str(), Some("1" | "true" | "on" | "yes" | "y"))
}

/// `None` if the cache stays where it is.
fn cache_apart(setup: &Setup, row: &FrameworkRow, old: Lookup) -> Option<EnvironmentVariable> {
    let name = row.moved_by.as_ref()?;
    let chosen = old(name).filter(|value| !value.is_empty());
    // The command may look for its files in a folder that it chose. It also inherits ours.
    if let Some(chosen) = &chosen
        && (Path::new(chosen).starts_with(setup.caches())
            || !setup.users_caches.contains(&(name.clone(), chosen.clone())))
    {
        return None;
    }
    let folder_name = folder_name(row, chosen.as_deref());
    let folder = setup.caches().join(&folder_name);
    let is_first_use = fs::File::create_new(setup.run.join(folder_name)).is_ok();
    if is_first_use {
        let _ = fs::create_dir_all(&folder);
        if let (Some(_), Some(usual)) = (&row.off_switch, row.cache_folder(old)) {
            copy_tuning(row, &usual, &folder);
        }
    }
    Some(EnvironmentVariable::new(name, folder))
}

/// Caches that the user keeps apart, such as one for each rank, stay apart.
fn folder_name(row: &FrameworkRow, chosen: Option<&OsStr>) -> String {
    let name = row.name.to_lowercase().replace("'s", "").replace(' ', "-");
    let Some(chosen) = chosen else {
        return name;
    };
    let path = std::path::absolute(chosen).unwrap_or_else(|_| PathBuf::from(chosen));
    format!("{name}-{}", digest(path.as_os_str().as_encoded_bytes()))
}

/// Without its results the framework would tune again, and under a profiler it chooses other kernels.
fn copy_tuning(row: &FrameworkRow, from: &Path, to: &Path) {
    for entry in disk::walk(from).build().flatten() {
        let Ok(name) = entry.path().strip_prefix(from) else {
            continue;
        };
        if row.tuning.is_in(&name.to_string_lossy()) {
            let _ = disk::map(entry.path(), |results| {
                write_shared(&to.join(name), results)
            });
        }
    }
}
