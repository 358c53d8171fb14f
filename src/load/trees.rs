//! Loads CMake build trees, Ninja files and compile databases. It also reports CMake projects that
//! are not configured.

use super::Loaded;
use super::item::Item;
use crate::base::disk::modified;
use crate::base::{Error, Result, Skip, quoted};
use crate::builds::cmake::listfile::Listfile;
use crate::builds::cmake::{self, CACHE_NAME, Tree};
use crate::builds::{self, Build, BuildKind};
use crate::load::{Facts, Input};
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};

pub(crate) fn read(directory: &Path, loaded: &mut Loaded) -> Result<()> {
    let build_type = loaded.loader.settings.build_type.as_deref();
    let build = cmake::read(directory, build_type, loaded.loader.files);
    let nested = match &build.kind {
        BuildKind::CMake(tree) => tree
            .nested
            .iter()
            .map(|tree| tree.join(CACHE_NAME))
            .collect(),
        _ => Vec::new(),
    };
    let added = loaded.add(build);
    read_found(directory, nested, loaded);
    added
}

pub(crate) fn read_found(_: &Path, files: Vec<PathBuf>, loaded: &mut Loaded) {
    for cache in files.iter().filter(|file| file.ends_with(CACHE_NAME)) {
        let tree = loaded.loader.folder_of(cache);
        if !tree.to_string_lossy().ends_with("-subbuild")
            && !loaded.cmake_trees.iter().any(|known| known == tree)
        {
            loaded.cmake_trees.push(tree.to_owned());
            loaded.attempt(cache, |loaded| read(tree, loaded));
        }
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
    loaded.add(builds::ninja::read(item.path, loaded.loader.files))
}

pub(crate) fn trees(input: &Input) -> impl Iterator<Item = &Tree> {
    input.builds.iter().filter_map(|build| {
        if let BuildKind::CMake(tree) = &build.kind {
            Some(&**tree)
        } else {
            None
        }
    })
}

/// For a named `CMakeLists.txt`, reads the build trees that are configured below its folder.
pub(crate) fn read_project(item: &Item, loaded: &mut Loaded) -> Result<()> {
    let folder = loaded.loader.folder_of(item.path);
    let near = crate::base::disk::walk(folder)
        .max_depth(Some(4))
        .build()
        .flatten()
        .map(|entry| entry.into_path());
    read_found(
        folder,
        near.filter(|path| !cmake::is_generated_or_fetched(path))
            .collect(),
        loaded,
    );
    report_unconfigured(folder, vec![item.path.to_owned()], loaded);
    Ok(())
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
    let mut database = builds::compile_db::read(
        &item.source(loaded.loader)?,
        loaded.loader.folder_of(path),
        loaded.loader.files,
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

/// Reports the top-level CMake projects that use CUDA and have no configured build tree.
pub(crate) fn report_unconfigured(_: &Path, mut listfiles: Vec<PathBuf>, loaded: &mut Loaded) {
    listfiles.retain(|file| !loaded.cmake_trees.iter().any(|tree| file.starts_with(tree)));
    let uses_cuda = |path: &&PathBuf| {
        let mentions = |call: &cmake::listfile::ListfileCall| {
            let enables = matches!(
                call.name.as_str(),
                "project" | "enable_language" | "find_package"
            ) && call.arguments.iter().any(|word| word == "CUDA");
            enables || call.arguments.iter().any(|word| word.ends_with(".cu"))
        };
        loaded
            .loader
            .files
            .read(path)
            .is_ok_and(|source| Listfile::parse(&source).calls.iter().any(mentions))
    };
    let folders: FxHashSet<&Path> = listfiles
        .iter()
        .map(|path| loaded.loader.folder_of(path))
        .collect();
    let configured: Vec<PathBuf> = trees(&loaded.input)
        .map(|tree| tree.source_directory.clone())
        .collect();
    let unconfigured = listfiles
        .iter()
        .filter(|path| !configured.iter().any(|source| path.starts_with(source)))
        .filter(uses_cuda);
    let tops: indexmap::IndexSet<&Path> = unconfigured
        .filter_map(|path| {
            path.ancestors()
                .filter(|folder| folders.contains(folder))
                .last()
        })
        .collect();
    for top in tops {
        let mut others = loaded
            .input
            .builds
            .iter()
            .filter(|build| build.device_compiles().next().is_some());
        if others.any(|build| top.starts_with(loaded.loader.folder_of(&build.path))) {
            loaded
                .coverage
                .skip(top.join("CMakeLists.txt"), Skip::SecondBuild);
            continue;
        }
        let name = pathdiff::diff_paths(top, loaded.loader.base)
            .filter(|path| path.iter().next().is_some())
            .unwrap_or(".".into());
        let (source, tree) = (
            name.to_string_lossy(),
            path_clean::clean(name.join("build")),
        );
        let message = format!(
            "this CMake project is not configured (lineinfo-lint does not configure it, because that runs the project's code); run `cmake -S {} -B {}` and check again",
            quoted(&source),
            quoted(&tree.to_string_lossy())
        );
        loaded
            .coverage
            .cannot_check(Error::hidden(message).in_file(top.join("CMakeLists.txt")));
    }
}

/// Returns a predicate that matches the files of the configurations that are not checked.
pub(crate) fn left_out_configurations(loaded: &Loaded) -> impl Fn(&Path) -> bool + use<> {
    let of_tree = |tree: &Tree| -> Vec<_> {
        let is_whole = !tree.cache.get("CMAKE_GENERATOR").contains("Multi-Config");
        let others = tree
            .other_configurations
            .iter()
            .filter(|_| tree.directory != tree.source_directory);
        others
            .map(|name| (tree.directory.clone(), (!is_whole).then(|| name.clone())))
            .collect()
    };
    let left_out: Vec<_> = trees(&loaded.input).flat_map(of_tree).collect();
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
