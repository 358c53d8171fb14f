//! CMake trees and the other generated descriptions of a build, configured or not.

use super::{Loaded, Loader};
use crate::base::disk::modified;
use crate::base::text::quoted;
use crate::base::unchecked::{Reason, Unchecked};
use crate::builds::cmake::listfile::Listfile;
use crate::builds::cmake::{self, CACHE_NAME, Tree};
use crate::builds::{self, Build, BuildKind};
use crate::load::facts::{Facts, Input};
use rustc_hash::FxHashSet;
use std::io;
use std::path::{Path, PathBuf};

pub fn read(loader: &Loader, directory: &Path, loaded: &mut Loaded) {
    loaded.add(cmake::read(
        directory,
        loader.settings.build_type.as_deref(),
        loader.files,
    ));
}

pub fn trees(input: &Input) -> impl Iterator<Item = &Tree> {
    input.builds.iter().filter_map(|build| {
        if let BuildKind::CMake(tree) = &build.kind {
            Some(&**tree)
        } else {
            None
        }
    })
}

/// A named `CMakeCache.txt`, `build.ninja`, generated Makefile or `CMakeLists.txt` stands for its tree.
pub fn named(loader: &Loader, path: &Path, loaded: &mut Loaded) {
    let folder = loader.folder_of(path);
    if path.ends_with("CMakeLists.txt") {
        let near = crate::base::disk::walk(folder)
            .max_depth(Some(4))
            .build()
            .flatten();
        let caches = near.filter(|entry| {
            entry.file_name() == CACHE_NAME && !cmake::is_generated_or_fetched(entry.path())
        });
        caches.for_each(|cache| read(loader, loader.folder_of(cache.path()), loaded));
        report_unconfigured(loader, [path.to_owned()].iter(), loaded);
    } else if folder.join(CACHE_NAME).is_file() {
        read(loader, folder, loaded);
    } else {
        loaded.add(builds::ninja::read(path, loader.files));
    }
}

/// A database adds nothing for the sources that a build file, which can be fixed, already shows.
pub fn read_database_unless_known(
    loader: &Loader,
    path: &Path,
    loaded: &mut Loaded,
) -> io::Result<()> {
    let sources = |command: &builds::Command| {
        command
            .invocation
            .sources
            .iter()
            .map(|source| command.path_of(source))
            .collect::<Vec<_>>()
    };
    let known: FxHashSet<PathBuf> = loaded
        .input
        .builds
        .iter()
        .flat_map(Build::device_compiles)
        .flat_map(sources)
        .collect();
    let mut database = builds::compile_db::read(
        &loader.files.read(path)?,
        loader.folder_of(path),
        loader.files,
    );
    if !known.is_empty() {
        database
            .commands
            .retain(|command| !sources(command).iter().all(|source| known.contains(source)));
        if database.commands.is_empty() {
            loaded
                .coverage
                .skip(path, "a build file shows the same compiles");
        }
    }
    loaded.add(database);
    Ok(())
}

/// Reports the outermost CMake projects that use CUDA and that no tree was configured from.
pub fn report_unconfigured<'p>(
    loader: &Loader,
    listfiles: impl Iterator<Item = &'p PathBuf> + Clone,
    loaded: &mut Loaded,
) {
    let uses_cuda = |path: &&PathBuf| {
        let mentions = |call: &cmake::listfile::ListfileCall| {
            let enables = matches!(
                call.name.as_str(),
                "project" | "enable_language" | "find_package"
            ) && call.arguments.iter().any(|word| word.as_str() == "CUDA");
            enables || call.arguments.iter().any(|word| word.ends_with(".cu"))
        };
        loader
            .files
            .read(path)
            .is_ok_and(|source| Listfile::parse(&source).calls.iter().any(mentions))
    };
    let folders: FxHashSet<&Path> = listfiles
        .clone()
        .map(|path| loader.folder_of(path))
        .collect();
    let configured: Vec<PathBuf> = trees(&loaded.input)
        .map(|tree| tree.source_directory.clone())
        .collect();
    let unconfigured = listfiles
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
        if others.any(|build| top.starts_with(loader.folder_of(&build.path))) {
            loaded.coverage.skip(
                top.join("CMakeLists.txt"),
                "not configured, and another build file describes the project",
            );
            continue;
        }
        let name = pathdiff::diff_paths(top, loader.base)
            .filter(|path| path.iter().next().is_some())
            .unwrap_or(".".into());
        let (source, tree) = (
            name.to_string_lossy(),
            path_clean::clean(name.join("build")),
        );
        let message = format!(
            "this CMake project is not configured, and configuring runs its code; run `cmake -S {} -B {}` and check again",
            quoted(&source),
            quoted(&tree.to_string_lossy())
        );
        loaded.coverage.cannot_check(Unchecked::new(
            top.join("CMakeLists.txt"),
            Reason::HiddenCommands,
            message,
        ));
    }
}

/// The trees whose products are not wanted: those of one configuration, or with `None` all.
pub fn left_out_configurations(loaded: &Loaded) -> Vec<(PathBuf, Option<String>)> {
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
    trees(&loaded.input).flat_map(of_tree).collect()
}

/// The outputs that are no older than their sources and the files that their flags come from.
pub fn up_to_date(facts: &Facts) -> FxHashSet<PathBuf> {
    let mut current = FxHashSet::default();
    for command in facts
        .builds()
        .filter(|_| facts.binaries().next().is_some())
        .flat_map(Build::device_compiles)
    {
        let descriptions: FxHashSet<PathBuf> = command
            .words
            .iter()
            .filter_map(|word| Some(word.span()?.source.path.clone()))
            .collect();
        let newest = command
            .invocation
            .sources
            .iter()
            .map(|source| command.path_of(source))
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

pub fn describes_tree(path: &Path) -> bool {
    let is_generated = || path.ends_with("Makefile") && path.with_file_name(CACHE_NAME).is_file();
    path.is_file()
        && (path.ends_with(CACHE_NAME)
            || path.ends_with("CMakeLists.txt")
            || path
                .extension()
                .is_some_and(|extension| extension == "ninja")
            || is_generated())
}
