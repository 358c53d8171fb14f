//! Loads the Makefiles and shell scripts that the user names, and the Makefiles found in a folder.

use super::item::Item;
use super::{Loaded, Loader};
use crate::base::{Reason, Result, Skip, quoted};
use crate::builds::Build;
use crate::builds::make::{self, Options};
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};

pub(crate) fn read_named(item: &Item, is_script: bool, loaded: &mut Loaded) -> Result<()> {
    let options = options(
        loaded.loader,
        &item.source(loaded.loader)?.path,
        &loaded.root,
        true,
    );
    loaded.add(make::read(
        &Options {
            is_script,
            ..options
        },
        loaded.loader.files,
    ))
}

/// Only the main Makefile gets the make goals. The others get only the `NAME=value` arguments.
fn options(loader: &Loader, path: &Path, root: &Path, is_main: bool) -> Options {
    let arguments = loader
        .settings
        .make_arguments
        .iter()
        .filter(|argument| is_main || argument.contains('='));
    Options {
        path: path.to_owned(),
        is_script: false,
        root: root.to_owned(),
        make_arguments: arguments.cloned().collect(),
        run_shell: loader.settings.run_shell,
        checked_trees: Vec::new(),
    }
}

/// Reads the Makefiles found in a folder. A Makefile that another Makefile includes or runs is not
/// read separately.
pub(crate) fn read_found(folder: &Path, mut makefiles: Vec<PathBuf>, loaded: &mut Loaded) {
    makefiles.retain(|path| {
        make::find_makefile(loaded.loader.folder_of(path)).as_ref() == Some(path)
            && !super::trees::is_generated(path, loaded)
    });
    makefiles.sort_by_key(|path| path.components().count());
    let (mut builds, mut reached) = (Vec::new(), FxHashSet::default());
    let checked_trees: Vec<PathBuf> = super::trees::trees(&loaded.input)
        .map(|tree| tree.directory.clone())
        .collect();
    for path in makefiles {
        if !reached.contains(&path) {
            let options = options(
                loaded.loader,
                &path,
                &loaded.root,
                path.parent() == Some(folder),
            );
            let options = Options {
                checked_trees: checked_trees.clone(),
                ..options
            };
            let Some(build) =
                loaded.attempt(&path, |_| Ok(make::read(&options, loaded.loader.files)))
            else {
                continue;
            };
            let Some(project) = build.project() else {
                continue;
            };
            reached.extend(
                project
                    .trace
                    .sources
                    .keys()
                    .filter(|source| **source != path)
                    .cloned(),
            );
            let may_have_cuda = project.mentions_cuda()
                || build
                    .coverage
                    .unchecked
                    .iter()
                    .any(|entry| matches!(entry.reason, Reason::Unreadable | Reason::Limit));
            builds.extend(
                (!build.commands.is_empty() || !build.profiling.is_empty() || may_have_cuda)
                    .then_some(build),
            );
        }
    }
    // Keep the top-level Makefile even if another Makefile includes it. It may have its own
    // targets.
    for build in builds
        .into_iter()
        .filter(|build| !reached.contains(&build.path) || build.path.parent() == Some(folder))
    {
        if build.commands.is_empty() && build.coverage.unchecked.is_empty() {
            loaded.coverage.skip(&build.path, Skip::NoCudaGoal);
        }
        _ = loaded.add(build);
    }
}

/// Returns a hint that names the make argument with which one of `builds` compiles CUDA.
pub(crate) fn cuda_switch(loader: &Loader, builds: &[Build]) -> Option<String> {
    const MOST_BUILDS: usize = 4;
    let mut projects = builds
        .iter()
        .filter_map(Build::project)
        .filter(|project| !project.options.is_script && project.mentions_cuda())
        .take(MOST_BUILDS);
    let switch = projects.find_map(|project| project.cuda_switch(loader.files))?;
    Some(format!(
        "the Makefile compiles CUDA with `{switch}`, but not by default; pass `--make-arg {}`",
        quoted(&switch)
    ))
}
