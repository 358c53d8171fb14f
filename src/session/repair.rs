//! Loads the builds for `repair`.

use super::Session;
use crate::base::{Reason, Result};
use crate::load::{Loader, Settings};
use crate::repair::{Repair, ReportToRepair};
use crate::watch::Watched;
use std::path::{Path, PathBuf};

/// Where the code with lines may be.
pub(crate) struct RepairInputs<'a> {
    pub paths: &'a [PathBuf],
    pub watched: Option<Watched>,
}

pub(crate) fn repair(
    session: &Session,
    report: &ReportToRepair,
    inputs: RepairInputs,
    output: &Path,
) -> Result<Repair> {
    // The code decides which file fits, so the configuration's builds and GPUs leave none out.
    let settings = &Settings {
        source_map: session.settings().source_map.clone(),
        ..Settings::default()
    };
    let loader = Loader {
        settings,
        ..session.loader()
    };
    let mut facts = loader.load(inputs.paths);
    let mut faults: Vec<_> = facts
        .coverage
        .unchecked
        .drain(..)
        .map(|item| item.error)
        .collect();
    // What cannot be checked in a project's build files does not matter here.
    faults.retain(|error| {
        let is_named = inputs
            .paths
            .iter()
            .any(|path| path_clean::clean(session.base.join(path)) == error.path);
        is_named
            || matches!(
                error.reason,
                Reason::Damaged | Reason::Limit | Reason::Internal
            )
    });
    if let Some(watched) = &inputs.watched {
        let files = watched.code_files();
        // Where nothing can be watched, the outputs are usually under the current folder.
        if files.is_empty() && !cfg!(can_trace) {
            facts
                .inputs
                .extend(loader.load(std::slice::from_ref(&session.base)).inputs);
        }
        facts.inputs.push(loader.load_code(&files));
        faults.extend(watched.failure.clone());
        if files.is_empty() && watched.failure.is_none() && cfg!(can_trace) {
            faults.push(watched.nothing_seen.clone());
        }
    }
    let has_builds = !inputs.paths.is_empty() || inputs.watched.is_some();
    let builds = if has_builds { Some(&facts) } else { None };
    let mut repair = report.repair(builds, &loader, output)?;
    if let Some(storage) = inputs.watched.and_then(|watched| watched.storage) {
        storage.close(std::iter::empty());
    }
    repair.faults.splice(..0, faults);
    Ok(repair)
}
