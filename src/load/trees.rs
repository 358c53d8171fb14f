//! Loads CMake build trees, Ninja files and compile databases.

use super::item::Item;
use super::{Loaded, Loader, tree_choice};
use crate::base::disk::modified;
use crate::base::{Result, Skip};
use crate::builds::collect::file_names::CACHE_NAME;
use crate::builds::systems::cmake::tree as cmake;
use crate::builds::systems::cmake::tree::Tree;
use crate::builds::{self, Build};
use crate::load::{Facts, Input};
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};

/// Reads a tree that the user named, or that one of those builds.
pub(crate) fn read(directory: &Path, loaded: &mut Loaded) -> Result<()> {
    let build = read_build(directory, loaded.loader);
    tree_choice::report_named(&build, loaded)?;
    add(build, loaded)
}

pub(super) fn read_build(directory: &Path, loader: &Loader) -> Build {
    let build_type = loader.settings.selection.build_type.as_deref();
    cmake::read(directory, build_type, loader.context())
}

pub(super) fn add(build: Build, loaded: &mut Loaded) -> Result<()> {
    let nested = build.model_as::<Tree>().map(|tree| tree.nested.clone());
    let added = loaded.add(build);
    for tree in nested.unwrap_or_default() {
        if is_new(&tree, loaded) {
            loaded.attempt(&tree.join(CACHE_NAME), |loaded| read(&tree, loaded));
        }
    }
    added
}

/// Records a tree. Returns whether it has not been read, and is more than the step that downloads a project.
fn is_new(tree: &Path, loaded: &mut Loaded) -> bool {
    let is_known = loaded.cmake_trees.iter().any(|known| known == tree);
    if !is_known {
        loaded.cmake_trees.push(tree.to_owned());
    }
    !is_known && !tree.to_string_lossy().ends_with("-subbuild")
}

pub(crate) fn read_found(_: &Path, mut files: Vec<PathBuf>, loaded: &mut Loaded) {
    files.retain(|file| file.ends_with(CACHE_NAME));
    // A tree decides about the trees inside it.
    files.sort_by_key(|file| file.components().count());
    for cache in &files {
        let tree = loaded.loader.folder_of(cache);
        if loaded.survey.is_in_other_tree(tree) || !is_new(tree, loaded) {
            continue;
        }
        loaded.attempt(cache, |loaded| tree_choice::read_found(tree, loaded));
    }
}

/// Whether CMake generated or downloaded this build file. The location alone does not show this,
/// because an in-source build tree also contains the user's own files.
pub(crate) fn is_generated(path: &Path, loaded: &Loaded) -> bool {
    loaded.cmake_trees.iter().any(|tree| path.starts_with(tree))
        && (["CMakeFiles", CACHE_NAME]
            .iter()
            .any(|name| path.with_file_name(name).exists())
            || path.iter().any(|part| part == "_deps"))
}

/// In a folder, only the file with the tool's default name describes a build.
fn is_wanted(item: &Item, default_name: &str, loaded: &Loaded) -> bool {
    item.is_named || item.path.ends_with(default_name) && !is_generated(item.path, loaded)
}

pub(crate) fn read_ninja(item: &Item, loaded: &mut Loaded) -> Result<()> {
    if !is_wanted(item, "build.ninja", loaded) {
        return Ok(());
    }
    loaded.add(builds::systems::ninja::read(
        item.path,
        loaded.loader.context(),
    ))
}

pub(crate) fn trees(input: &Input) -> impl Iterator<Item = &Tree> {
    input.builds.iter().filter_map(Build::model_as)
}

/// Reads a compile database. It skips sources that a build file already compiles, because a fix can
/// be applied only to the build file.
pub(crate) fn read_database(item: &Item, loaded: &mut Loaded) -> Result<()> {
    if !is_wanted(item, "compile_commands.json", loaded) {
        return Ok(());
    }
    let path = item.path;
    let sources = |command: &builds::Command| command.sources().collect::<Vec<_>>();
    let known: FxHashSet<PathBuf> = loaded
        .input
        .builds
        .iter()
        .flat_map(Build::device_compiles)
        .flat_map(sources)
        .collect();
    let mut database = builds::systems::compile_db::read(
        &item.source(loaded.loader)?,
        loaded.loader.folder_of(path),
        loaded.loader.context(),
    );
    if !known.is_empty() {
        database
            .commands
            .retain(|command| !sources(command).iter().all(|source| known.contains(source)));
        if database.commands.is_empty() {
            loaded.coverage.skip(path, Skip::SameCompiles);
        }
    }
    loaded.add(database)
}

/// Returns a predicate that matches the files of the configurations that are not checked.
pub(crate) fn left_out_configurations(loaded: &Loaded) -> impl Fn(&Path) -> bool + use<> {
    // Each has a tree, and the name of a configuration, or `None` for the whole tree.
    let mut left_out = Vec::new();
    left_out.extend(
        loaded
            .survey
            .other_trees
            .iter()
            .map(|tree| (tree.clone(), None)),
    );
    for tree in trees(&loaded.input).filter(|tree| tree.directory != tree.source_directory) {
        let has_several = tree.cache.get("CMAKE_GENERATOR").contains("Multi-Config");
        for name in &tree.other_configurations {
            let part = if has_several {
                Some(name.clone())
            } else {
                None
            };
            left_out.push((tree.directory.clone(), part));
        }
    }
    move |path| {
        left_out.iter().any(|(tree, name)| {
            path.starts_with(tree)
                && name
                    .as_ref()
                    .is_none_or(|name| path.iter().any(|part| part == name.as_str()))
        })
    }
}

/// The outputs that are at least as new as their sources and the files that set their flags.
pub(crate) fn up_to_date(facts: &Facts) -> FxHashSet<PathBuf> {
    let mut current = FxHashSet::default();
    for command in facts.compiles_with_outputs() {
        let descriptions: FxHashSet<PathBuf> = command
            .words
            .iter()
            .filter_map(|word| Some(word.span()?.source.path.clone()))
            .collect();
        let newest = command
            .sources()
            .chain(descriptions)
            .filter_map(|path| modified(&path))
            .max();
        current.extend(
            command
                .outputs()
                .into_iter()
                .filter(|output| modified(output).is_some_and(|time| Some(time) >= newest)),
        );
    }
    current
}
