//! Reads the CUDA commands of a configured CMake build tree from the files that CMake generated.

mod advice;
mod cache;
mod configurations;
mod find_cuda;
mod flags;
mod language;
mod makefiles;
mod model;
mod reader;
mod sites;

pub(crate) use cache::Cache;

use super::listfile::Listfile;
use crate::base::{Skip, disk};
use crate::builds::Context;
use crate::builds::collect::file_names::CACHE_NAME;
use crate::builds::{Build, Origin};
use configurations::Configurations;
use language::Language;
use reader::TreeReader;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::SystemTime;

pub(crate) struct Tree {
    pub directory: PathBuf,
    pub source_directory: PathBuf,
    pub cache: Cache,
    /// The owner of each command, in the same order as the build's commands.
    pub owners: Vec<Owner>,
    /// The project's own CMake files that CMake read at configure time.
    pub listfiles: Vec<Listfile>,
    /// The configurations that were checked. A tree without a build type has one, with an empty name.
    configurations: Vec<String>,
    /// Whether the user named the configuration. If so, no fix may reach another one.
    is_requested: bool,
    /// The configurations that were not checked.
    pub other_configurations: Vec<String>,
    /// The configured trees that steps of this tree build, such as those of `ExternalProject_Add`.
    pub nested: Vec<PathBuf>,
    /// The user's arguments, if `--configure` made the tree. Such a tree is deleted once it is read.
    pub temporary_with: Option<Vec<String>>,
    /// The preset and the other arguments, if this is the tree of a preset that the user chose.
    pub preset_arguments: Option<Vec<String>>,
    /// The evaluation of the project's text, with that preset or else the cache as the settings.
    text: OnceLock<Option<Build>>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Owner {
    pub kind: OwnerKind,
    pub language: Language,
    /// Unknown for a custom command under Ninja.
    pub target: Option<String>,
    /// The directory of the `CMakeLists.txt` that defines the command.
    pub source_folder: PathBuf,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum OwnerKind {
    /// CMake's built-in CUDA language support.
    Language,
    FindCuda,
    Custom,
}

pub(crate) fn read(directory: &Path, build_type: Option<&str>, context: Context) -> Build {
    let path = directory.join(CACHE_NAME);
    let mut build = Build::new(&path, Origin::Generated);
    let cache = match context.files.read(&path) {
        Ok(source) => Cache::parse(&source),
        Err(error) => {
            build.cannot_check(error);
            return build;
        }
    };
    // If the tree was copied together with its sources, the recorded absolute path is out of date,
    // but the relative path is still correct.
    let recorded = (
        Path::new(cache.get("CMAKE_HOME_DIRECTORY")),
        Path::new(cache.get("CMAKE_CACHEFILE_DIR")),
    );
    let beside = pathdiff::diff_paths(recorded.0, recorded.1)
        .map(|relative| path_clean::clean(directory.join(relative)));
    let source_directory = beside
        .filter(|folder| folder.join("CMakeLists.txt").is_file())
        .unwrap_or(recorded.0.to_owned());
    build.toolkit = cache::toolkit(directory, &cache, context.files);
    let mut reader = TreeReader::new(build, context, directory, &source_directory, &cache);
    let configurations = Configurations::of(&cache, directory, build_type, context.files);
    let inputs = reader
        .generated_files(&configurations)
        .unwrap_or_else(|unchecked| {
            reader.collector.build.cannot_check(unchecked);
            Vec::new()
        });
    let owners = reader.owners;
    let mut build = reader.collector.build;
    let nested = reader.steps.trees.unwrap_or_default();
    configurations.others.iter().for_each(|name| {
        build
            .coverage
            .skip(directory.join(name), Skip::OtherConfiguration)
    });

    let relocated = inputs.iter().map(|input| {
        input
            .strip_prefix(recorded.0)
            .map_or(input.clone(), |inside| source_directory.join(inside))
    });
    let is_users = |input: &PathBuf| {
        input.starts_with(&source_directory)
            && (directory == source_directory || !input.starts_with(directory))
            && !is_generated_or_fetched(input)
    };
    let own: indexmap::IndexSet<PathBuf> = relocated
        .filter(is_users)
        .filter(|input| {
            input.ends_with("CMakeLists.txt") || input.extension().is_some_and(|e| e == "cmake")
        })
        .collect();
    let mut listfiles = Vec::new();
    if !build.commands.is_empty() {
        let sources = own
            .iter()
            .filter_map(|input| context.files.read(input).ok());
        listfiles.extend(sources.map(|source| Listfile::parse(&source)));
    }
    let tree = Tree {
        directory: directory.to_owned(),
        source_directory: source_directory.clone(),
        cache,
        owners,
        listfiles,
        configurations: configurations.wanted,
        is_requested: build_type.is_some(),
        other_configurations: configurations.others,
        nested,
        temporary_with: None,
        preset_arguments: None,
        text: OnceLock::new(),
    };
    Build {
        model: Some(Box::new(tree)),
        ..build
    }
}

impl Tree {
    /// The configuration that was checked, unless there are several or it has no name.
    pub(crate) fn only_configuration(&self) -> Option<&str> {
        match self.configurations.as_slice() {
            [only] if !only.is_empty() => Some(only),
            _ => None,
        }
    }

    /// Whether it has the configuration that was asked for, if one was.
    pub(crate) fn has_configuration(&self) -> bool {
        !self.configurations.is_empty()
    }

    /// The configuration that the user named.
    pub(crate) fn requested_configuration(&self) -> Option<&str> {
        if !self.is_requested {
            return None;
        }
        self.only_configuration()
    }

    /// When CMake last configured the tree of `build`. It rewrites a file with commands only if they change.
    pub(crate) fn configured_at(&self, build: &Build) -> Option<SystemTime> {
        let generated = build
            .commands
            .first()
            .and_then(|command| command.words[0].span());
        let stamp = disk::modified(&self.directory.join("CMakeFiles/cmake.check_cache"));
        stamp.max(generated.and_then(|span| disk::modified(&span.source.path)))
    }

    /// Whether a CMake file on the disk is newer than the tree of `build`.
    fn is_outdated(&self, build: &Build) -> bool {
        let configured = self.configured_at(build);
        let mut files = self.listfiles.iter();
        configured.is_some() && files.any(|file| disk::modified(&file.source.path) > configured)
    }
}

pub(crate) fn is_generated_or_fetched(path: &Path) -> bool {
    path.iter()
        .any(|part| part == "_deps" || part == "CMakeFiles")
}
