//! Decides which of the binaries in a folder are evidence for the build that is checked.

use super::survey::Survey;
use super::{Facts, Input, InputScope, Loaded, Loader, Selection, Standing, binaries, trees};
use crate::base::{Skip, disk};
use crate::builds::collect::file_names::CACHE_NAME;
use crate::builds::lines::Outline;
use crate::builds::systems::cmake::tree::Tree;
use crate::builds::systems::make::{self, Project};
use crate::builds::{Build, Origin};
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The `.gitignore` files of a repository, each read once.
struct Ignored<'a> {
    root: &'a Path,
    by_folder: FxHashMap<PathBuf, Gitignore>,
}

impl<'a> Ignored<'a> {
    fn in_repository_of(folder: &'a Path) -> Self {
        Self {
            root: disk::project_root(folder),
            by_folder: FxHashMap::default(),
        }
    }

    fn contains(&mut self, path: &Path) -> bool {
        for folder in path
            .ancestors()
            .skip(1)
            .take_while(|folder| folder.starts_with(self.root))
        {
            let patterns = self
                .by_folder
                .entry(folder.to_owned())
                .or_insert_with(|| patterns_in(folder));
            let found = patterns.matched_path_or_any_parents(path, false);
            if !found.is_none() {
                return found.is_ignore();
            }
        }
        false
    }
}

fn patterns_in(folder: &Path) -> Gitignore {
    let mut patterns = GitignoreBuilder::new(folder);
    for path in [".git/info/exclude", ".gitignore"].map(|name| folder.join(name)) {
        if path.is_file() {
            patterns.add(path);
        }
    }
    patterns.build().unwrap_or_else(|_| Gitignore::empty())
}

/// What one build makes.
struct Yield<'a> {
    build: &'a Build,
    files: FxHashSet<PathBuf>,
}

impl<'a> Yield<'a> {
    fn of(build: &'a Build) -> Self {
        Self {
            build,
            files: build.outputs().collect(),
        }
    }

    fn contains(&self, path: &Path) -> bool {
        let tree = self.build.model_as::<Tree>();
        self.files.contains(path) || tree.is_some_and(|tree| path.starts_with(&tree.directory))
    }

    /// The build's own file that changed last. The lists of headers that compilers write do not count.
    fn last_edit(&self, loader: &Loader) -> Option<(SystemTime, &'a Path)> {
        let mut last = None;
        for source in self.build.model()?.files() {
            let path = source.path.as_path();
            let is_header_list = path
                .extension()
                .is_some_and(|kind| ["d", "dep", "Po", "Plo"].iter().any(|known| kind == *known));
            if !is_header_list && !self.files.contains(path) {
                last = last.max(loader.files.modified(path).map(|time| (time, path)));
            }
        }
        last
    }
}

/// Removes the binaries that other builds of the project made from `paths`.
pub(super) fn keep_own(paths: &mut Vec<PathBuf>, loaded: &mut Loaded) {
    let loader = loaded.loader;
    let settings = loader.settings;
    if settings.scope == InputScope::Written {
        paths.clear();
    }
    if paths.is_empty() || !settings.chooses_build() {
        return;
    }
    let folder = &loaded.survey.folder;
    let leaves_others = settings.leaves_rest && matches!(settings.scope, InputScope::Only(_));
    let mut builds = loaded
        .input
        .builds
        .iter()
        .chain(loader.earlier.iter().flat_map(Facts::builds));
    let is_folder_of_outputs = builds.next().is_none() && loaded.survey.build_files.is_empty();
    if is_folder_of_outputs && !leaves_others {
        return;
    }
    let own: Vec<Yield> = loaded.input.builds.iter().map(Yield::of).collect();
    let mut of_rivals = outputs_of_rivals(&loaded.input, loader);
    of_rivals.extend(
        loader
            .earlier
            .iter()
            .flat_map(Facts::builds)
            .flat_map(Build::outputs),
    );
    let mut ignored = Ignored::in_repository_of(folder);
    paths.retain(|path| {
        let is_own =
            own.iter().any(|made| made.contains(path)) || loaded.survey.old_tree_of(path).is_some();
        let why = match (is_own, of_rivals.contains(path)) {
            (true, false) => return true,
            (true, true) => Skip::SharedOutput,
            // The rest of the folder is checked once, after the named builds.
            (false, _) if matches!(settings.scope, InputScope::Only(_)) => return false,
            (false, false) if !ignored.contains(path) => return true,
            (false, _) => Skip::OtherBuild,
        };
        loaded.coverage.skip(path, why);
        false
    });
}

/// What the Makefiles make with the settings of the other builds, where those give other flags.
fn outputs_of_rivals(input: &Input, loader: &Loader) -> FxHashSet<PathBuf> {
    let default = [Selection::default()];
    let rivals = match loader.settings.rivals.as_slice() {
        [] => &default,
        named => named,
    };
    let mut outputs = FxHashSet::default();
    for build in input.builds.iter().filter(|build| build.compiles_cuda()) {
        let Some(project) = build.model_as::<Project>() else {
            continue;
        };
        for rival in rivals {
            let mut options = project.options.clone();
            options.make_arguments.clone_from(&rival.make_arguments);
            let other = make::read(&options, rival.context(loader.files, loader.base));
            if Outline::of(&other).contradicts(&Outline::of(build)) {
                outputs.extend(other.outputs());
            }
        }
    }
    outputs
}

/// For a named build, reads the outputs that the search of a folder has not met.
pub(super) fn read_own(loaded: &mut Loaded) {
    read_preset_tree(loaded);
    let is_searched =
        |path: &Path| loaded.survey.named.is_none() && path.starts_with(&loaded.survey.folder);
    let known: FxHashSet<&PathBuf> = loaded
        .input
        .binaries
        .iter()
        .map(|binary| &binary.path)
        .collect();
    let compiles = loaded
        .input
        .builds
        .iter()
        .filter(|build| build.origin != Origin::Declared)
        .flat_map(Build::device_compiles);
    let mut paths: Vec<PathBuf> = compiles.flat_map(|command| command.outputs()).collect();
    paths.retain(|path| !is_searched(path) && !known.contains(path) && path.is_file());
    paths.dedup();
    keep_own(&mut paths, loaded);
    for path in &paths {
        binaries::file(path, None, loaded);
    }
}

/// The tree of a preset is often outside the project's folder.
fn read_preset_tree(loaded: &mut Loaded) {
    let loader = loaded.loader;
    let folder = loaded.survey.folder.clone();
    let Some(tree) = super::presets::tree_of_chosen(&folder, loader) else {
        return;
    };
    let cache = tree.join(CACHE_NAME);
    if cache.is_file() {
        trees::read_found(&folder, vec![cache], loaded);
    }
}

/// Marks the binaries that are older than their build files, and those that no build makes.
pub(super) fn classify(input: &mut Input, survey: &Survey, loader: &Loader) {
    let is_named = |path: &Path| survey.named.as_deref() == Some(path);
    if input.binaries.iter().all(|binary| is_named(&binary.path)) {
        return;
    }
    let mut makers = Vec::new();
    for build in input.builds.iter().filter(|build| build.compiles_cuda()) {
        let is_named_tree = build.model_as::<Tree>().is_some_and(|tree| {
            survey.folder.starts_with(&tree.directory) && tree.directory != tree.source_directory
        });
        let made = Yield::of(build);
        let last_edit = if is_named_tree {
            None
        } else {
            made.last_edit(loader)
        };
        makers.push((made, last_edit));
    }
    let mut ignored = Ignored::in_repository_of(&survey.folder);
    let is_repository = ignored.root.join(".git").exists();
    let paths: FxHashSet<&PathBuf> = input
        .binaries
        .iter()
        .filter(|binary| binary.producer.is_none())
        .map(|binary| &binary.path)
        .collect();
    for path in paths.into_iter().filter(|path| !is_named(path)) {
        if let Some(standing) = survey.old_tree_of(path) {
            input.standings.insert(path.clone(), standing.clone());
            continue;
        }
        let is_ignored = ignored.contains(path);
        // A declared build does not show its outputs, and a recipe can copy one anywhere.
        let may_make = |build: &Build| {
            path.starts_with(loader.folder_of(&build.path))
                && (is_ignored || !is_repository && build.origin == Origin::Declared)
        };
        let certain = makers.iter().find(|(made, _)| made.contains(path));
        let standing =
            match certain.or_else(|| makers.iter().find(|(made, _)| may_make(made.build))) {
                Some((_, Some((edited, file)))) if disk::modified(path) < Some(*edited) => {
                    Standing::OlderThan(file.to_path_buf())
                }
                None if is_repository && !is_ignored => Standing::Committed,
                _ => continue,
            };
        input.standings.insert(path.clone(), standing);
    }
}
