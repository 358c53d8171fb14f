//! Loads the Makefiles and shell scripts that the user names, and the Makefiles found in a folder.

use super::item::Item;
use super::{Input, Loaded, Loader};
use crate::base::{Coverage, Error, Reason, Result, Skip, Step, Unchecked, in_parallel, step};
use crate::builds::collect::file_names::CACHE_NAME;
use crate::builds::switch::{self, Feature};
use crate::builds::systems::cmake::tree::Tree;
use crate::builds::systems::make::{self, Options, Project};
use crate::builds::{Build, Origin};
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};

pub(crate) fn read_makefile(item: &Item, loaded: &mut Loaded) -> Result<()> {
    let loader = loaded.loader;
    let options = options(loader, &item.source(loader)?.path, &loaded.root);
    loaded.add(make::read(&options, loader.context()))
}

pub(crate) fn read_script(item: &Item, loaded: &mut Loaded) -> Result<()> {
    let loader = loaded.loader;
    let mut options = options(loader, &item.source(loader)?.path, &loaded.root);
    options.is_script = true;
    loaded.add(make::read(&options, loader.context()))
}

fn options(loader: &Loader, path: &Path, root: &Path) -> Options {
    Options {
        path: path.to_owned(),
        is_script: false,
        root: root.to_owned(),
        make_arguments: loader.settings.selection.make_arguments.clone(),
        is_one_of_several: loader.settings.name.is_some() && !loader.settings.rivals.is_empty(),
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
    let mut checked_files: Vec<PathBuf> = caches.chain(others).collect();
    checked_files.extend(
        loaded
            .loader
            .earlier
            .iter()
            .flat_map(|facts| facts.projects.iter().cloned()),
    );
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
        let mut options = Options {
            checked_trees: checked_trees.clone(),
            checked_files: checked_files.clone(),
            ..options(loader, path, &root)
        };
        // The goals are those of the main Makefile.
        if path.parent() != Some(folder) {
            options
                .make_arguments
                .retain(|argument| argument.contains('='));
        }
        make::read(&options, loader.context())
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
            let Some(project) = build.model_as::<Project>() else {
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
                    is_above_sources
                        || matches!(entry.error.reason, Reason::Unreadable | Reason::Limit)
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
        .filter(|build| build.compiles_cuda())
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
            // The `$(error)` itself is one item. A second item may be what caused it, and must be reported.
            && build.coverage.unchecked.len() == 1
            && build.model_as::<Project>().is_some_and(|project| project.is_refused)
        {
            build.coverage.unchecked.clear();
            loaded.coverage.skip(&build.path, Skip::NeedsArguments);
        } else if build.commands.is_empty() && build.coverage.unchecked.is_empty() {
            loaded.survey.idle_makefiles.push(build.path.clone());
        }
        _ = loaded.add(build);
    }
}

/// Reads each Makefile again with its switch for CUDA, if it compiles none by default. `idle` has the
/// sources that no build file compiles exactly. It is `None` if the input has no CUDA at all.
/// If a switch is only named, its sources are added to `reported`. Returns whether one was read.
pub(super) fn switch_on_cuda(
    loader: &Loader,
    input: &mut Input,
    idle: Option<&FxHashSet<&Path>>,
    reported: &mut FxHashSet<PathBuf>,
    coverage: &mut Coverage,
) -> bool {
    let context = loader.context();
    let indices = switchable(loader, input, idle);
    let builds: Vec<&Build> = indices.iter().map(|&index| &input.builds[index]).collect();
    let switches = in_parallel(
        &builds,
        |build| &build.path,
        |build| switch::find(build.model()?, Feature::Cuda, context),
    );
    let mut has_switched = false;
    for (index, switch) in indices.into_iter().zip(switches) {
        let build = &mut input.builds[index];
        let switch = coverage.attempt(&build.path, |_| switch).flatten();
        let (Some(project), Some(switch)) = (build.model_as::<Project>(), switch) else {
            continue;
        };
        let sources: Vec<PathBuf> = switch
            .build
            .device_compiles()
            .flat_map(|command| command.sources())
            .collect();
        if idle.is_some_and(|idle| !sources.iter().any(|source| idle.contains(&**source))) {
            continue;
        }
        if !project.is_whole_build(&switch.setting) {
            let reason = if idle.is_none() {
                Reason::NotBuilt
            } else {
                Reason::HiddenCommands
            };
            coverage.cannot_check(switch_hint(&switch.setting, reason).in_file(&build.path));
            reported.extend(sources);
            continue;
        }
        *build = make::read(
            &project.options.with_argument(&switch.setting),
            loader.context(),
        );
        switch::announce(&build.path, &switch.setting, context, &mut build.coverage);
        coverage.absorb(loader.finish(build));
        has_switched = true;
    }
    has_switched
}

fn switch_hint(switch: &str, reason: Reason) -> Unchecked {
    let message = format!("the Makefile compiles CUDA with `{switch}`, but not by default");
    Error::new(reason, message).with_step(step!["pass `--make-arg ", Step::argument(switch), "`"])
}

/// The indices of the Makefiles that may have a switch for CUDA. Below a build that was judged, such
/// a Makefile is an optional part of that build.
fn switchable(loader: &Loader, input: &Input, idle: Option<&FxHashSet<&Path>>) -> Vec<usize> {
    let mut judged = FxHashSet::default();
    for build in &input.builds {
        if build.origin != Origin::Declared && build.compiles_cuda() {
            judged.insert(home(build, loader));
        }
    }
    let with_sources: FxHashSet<&Path> = idle
        .into_iter()
        .flatten()
        .flat_map(|path| path.ancestors())
        .collect();
    let mut indices = Vec::new();
    for (index, build) in input.builds.iter().enumerate() {
        let home = home(build, loader);
        if build
            .model_as::<Project>()
            .is_some_and(|project| project.mentions_cuda() && !project.is_refused)
            && (idle.is_none() || with_sources.contains(home))
            && !home.ancestors().any(|folder| judged.contains(folder))
        {
            indices.push(index);
        }
    }
    indices
}

/// The folder of the project that `build` builds.
fn home<'a>(build: &'a Build, loader: &'a Loader) -> &'a Path {
    match build.model_as::<Tree>() {
        Some(tree) => &tree.source_directory,
        None => loader.folder_of(&build.path),
    }
}
