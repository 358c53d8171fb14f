//! Loads the Makefiles and shell scripts that the user names, and the Makefiles found in a folder.

use super::item::Item;
use super::{Input, Loaded, Loader};
use crate::base::{Coverage, Error, Reason, Result, Skip, in_parallel, quoted};
use crate::builds::collect::file_names::CACHE_NAME;
use crate::builds::systems::make::{self, Options};
use crate::builds::{Build, BuildKind};
use indexmap::IndexSet;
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
        checked_files: Vec::new(),
    }
}

/// Reads the Makefiles found in a folder. A Makefile that another Makefile includes or runs is not
/// read separately.
pub(crate) fn read_found(folder: &Path, mut makefiles: Vec<PathBuf>, loaded: &mut Loaded) {
    makefiles.retain(|path| {
        make::find_makefile(loaded.loader.folder_of(path)).as_ref() == Some(path)
            && !super::trees::is_generated(path, loaded)
    });
    let depth = |path: &PathBuf| path.components().count();
    makefiles.sort_by_key(depth);
    let mut builds = Vec::new();
    let mut reached = FxHashSet::default();
    let checked_trees: Vec<PathBuf> = super::trees::trees(&loaded.input)
        .map(|tree| tree.directory.clone())
        .collect();
    let caches = super::trees::trees(&loaded.input).flat_map(|tree| {
        [
            tree.directory.join(CACHE_NAME),
            tree.source_directory.join("CMakeLists.txt"),
        ]
    });
    let others = loaded.input.builds.iter().map(|build| build.path.clone());
    let checked_files: Vec<PathBuf> = caches.chain(others).collect();
    let with_sources: FxHashSet<PathBuf> = loaded
        .survey
        .sources
        .iter()
        .flat_map(|path| path.ancestors())
        .map(Path::to_owned)
        .collect();
    let loader = loaded.loader;
    let root = loaded.root.clone();
    let read = |path: &PathBuf| {
        let options = Options {
            checked_trees: checked_trees.clone(),
            checked_files: checked_files.clone(),
            ..options(loader, path, &root, path.parent() == Some(folder))
        };
        make::read(&options, loader.files)
    };
    // A Makefile usually runs only those below it, so those at one depth are read in parallel.
    for level in makefiles.chunk_by(|a, b| depth(a) == depth(b)) {
        let level: Vec<_> = level
            .iter()
            .filter(|path| !reached.contains(*path))
            .collect();
        let results = in_parallel(&level, |path| path, |path| read(path));
        for (path, result) in level.into_iter().zip(results) {
            if reached.contains(path) {
                continue;
            }
            let Some(build) = loaded.attempt(path, |_| result) else {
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
                    .filter(|source| *source != path)
                    .cloned(),
            );
            // What could not be followed may be the step that compiles the sources in its folder.
            let is_above_sources = with_sources.contains(loaded.loader.folder_of(path));
            let may_have_cuda = project.mentions_cuda()
                || build.coverage.unchecked.iter().any(|entry| {
                    is_above_sources || matches!(entry.reason, Reason::Unreadable | Reason::Limit)
                });
            if !build.commands.is_empty() || !build.profiling.is_empty() || may_have_cuda {
                builds.push(build);
            } else if project.trace.sources.len() > 1 {
                loaded.input.bystanders.push(build);
            }
        }
    }
    let judged: FxHashSet<PathBuf> = builds
        .iter()
        .filter(|build| build.device_compiles().next().is_some())
        .map(|build| loader.folder_of(&build.path).to_owned())
        .collect();
    // Keep the top-level Makefile even if another Makefile includes it. It may have its own
    // targets.
    for mut build in builds
        .into_iter()
        .filter(|build| !reached.contains(&build.path) || build.path.parent() == Some(folder))
    {
        // Like a Makefile that is switched off, it is an optional part of the build above it.
        let is_optional = build.path.ancestors().any(|above| judged.contains(above));
        if is_optional
            && build.commands.is_empty()
            // The refusal is one item. Any other is still a gap, and may be its cause.
            && build.coverage.unchecked.len() == 1
            && build.project().is_some_and(|project| project.is_refused)
        {
            build.coverage.unchecked.clear();
            loaded.coverage.skip(&build.path, Skip::NeedsArguments);
        } else if build.commands.is_empty() && build.coverage.unchecked.is_empty() {
            loaded.coverage.skip(&build.path, Skip::NoCudaGoal);
        }
        _ = loaded.add(build);
    }
}

/// The Makefiles that could compile CUDA with other arguments. Each try evaluates one again.
fn switchable<'a>(
    builds: impl Iterator<Item = &'a Build>,
) -> impl Iterator<Item = &'a make::Project> {
    const MOST_BUILDS: usize = 16;
    builds
        .filter_map(Build::project)
        .filter(|project| !project.options.is_script && project.mentions_cuda())
        .take(MOST_BUILDS)
}

/// Returns a hint that names the make argument with which one of `builds` compiles CUDA.
pub(crate) fn cuda_switch(loader: &Loader, builds: &[Build]) -> Option<String> {
    let switch = switchable(builds.iter()).find_map(|project| project.cuda_switch(loader.files))?;
    Some(switch_hint(&switch))
}

fn switch_hint(switch: &str) -> String {
    format!(
        "the Makefile compiles CUDA with `{switch}`, but not by default; pass `--make-arg {}`",
        quoted(switch)
    )
}

/// Reports each Makefile that compiles some of the `unseen` sources, but not by default, and removes
/// those sources. Below a build that was judged, such a Makefile is an optional part of that build.
pub(crate) fn report_switched_off(
    loader: &Loader,
    input: &Input,
    unseen: &mut IndexSet<&Path>,
    coverage: &mut Coverage,
) {
    let home = |build: &Build| match &build.kind {
        BuildKind::CMake(tree) => tree.source_directory.clone(),
        _ => loader.folder_of(&build.path).to_owned(),
    };
    let is_judged =
        |build: &&Build| build.device_compiles().next().is_some() && build.declaration().is_none();
    let judged: FxHashSet<PathBuf> = input.builds.iter().filter(is_judged).map(home).collect();
    let with_sources: FxHashSet<&Path> = unseen.iter().flat_map(|path| path.ancestors()).collect();
    let idle = input.builds.iter().filter(|build| {
        let home = home(build);
        with_sources.contains(home.as_path())
            && !home.ancestors().any(|folder| judged.contains(folder))
    });
    for project in switchable(idle) {
        let Some(switch) = project.cuda_switch(loader.files) else {
            continue;
        };
        let switched = project.with_argument(&switch, loader.files);
        let count = unseen.len();
        let compiled: FxHashSet<PathBuf> = switched
            .device_compiles()
            .flat_map(|command| command.sources())
            .collect();
        unseen.retain(|path| !compiled.contains(*path));
        if unseen.len() < count {
            coverage
                .cannot_check(Error::hidden(switch_hint(&switch)).in_file(&project.options.path));
        }
    }
}
