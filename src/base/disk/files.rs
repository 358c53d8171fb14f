//! A cached view of the file system. Edited files can replace the real files in a view, so that a
//! fix can be tested before it is written.

use super::{Stream, read_whole};
use crate::base::{Result, SHELL_WAIT, Source, process};
use rustc_hash::FxHashMap;
use std::any::{Any, TypeId};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

type Memo<K, V> = Mutex<FxHashMap<K, V>>;

type Parsed = (Arc<Source>, Arc<dyn Any + Send + Sync>);

/// A folder, a command, and the variables that are added to its environment.
type ShellRun = (PathBuf, String, Vec<(String, String)>);

fn locked<K, V>(cache: &Memo<K, V>) -> MutexGuard<'_, FxHashMap<K, V>> {
    cache.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Caches what has been read, so that all evaluations of a build see the same files.
#[derive(Default)]
pub(crate) struct Files {
    sources: Memo<PathBuf, Arc<Source>>,
    /// When each file that differs from the disk was replaced.
    replaced: Memo<PathBuf, SystemTime>,
    listings: Arc<Memo<PathBuf, Arc<[String]>>>,
    outputs: Arc<Memo<ShellRun, Result<String>>>,
    /// By the type of a syntax tree and the address of its source. The entry keeps the source
    /// alive, so that no other source gets that address.
    parsed: Arc<Memo<(TypeId, usize), Parsed>>,
}

impl Files {
    pub(crate) fn read(&self, path: &Path) -> Result<Arc<Source>> {
        if let Some(source) = locked(&self.sources).get(path) {
            return Ok(source.clone());
        }
        let stream = Stream::open(path)?;
        let size = stream.size;
        let bytes = read_whole(stream, size).map_err(|error| error.in_file(path))?;
        Ok(locked(&self.sources)
            .entry(path.to_owned())
            .or_insert(Source::decode(path, bytes))
            .clone())
    }

    /// Reads and parses a file once, however many evaluations need it.
    pub(crate) fn parse<T: Any + Send + Sync>(
        &self,
        path: &Path,
        parse: impl FnOnce(&Arc<Source>) -> T,
    ) -> Result<Arc<T>> {
        let source = self.read(path)?;
        let key = (TypeId::of::<T>(), Arc::as_ptr(&source).addr());
        if let Some((_, known)) = locked(&self.parsed).get(&key)
            && let Ok(tree) = known.clone().downcast()
        {
            return Ok(tree);
        }
        let tree = Arc::new(parse(&source));
        locked(&self.parsed).insert(key, (source, tree.clone()));
        Ok(tree)
    }

    /// Makes later reads return `source` instead of the file on disk.
    pub(crate) fn substitute(&self, source: Arc<Source>) {
        locked(&self.replaced).insert(source.path.clone(), SystemTime::now());
        locked(&self.sources).insert(source.path.clone(), source);
    }

    /// Takes back all the edits that were made after `earlier` was copied from this view.
    pub(crate) fn restore(&self, earlier: &Self) {
        locked(&self.sources).clone_from(&locked(&earlier.sources));
        locked(&self.replaced).clone_from(&locked(&earlier.replaced));
    }

    /// When the file last changed, in this view or on the disk.
    pub(crate) fn modified(&self, path: &Path) -> Option<SystemTime> {
        let replaced = locked(&self.replaced).get(path).copied();
        replaced.or_else(|| super::modified(path))
    }

    /// Returns a new view in which `sources` replace the files on disk.
    pub(crate) fn with(&self, sources: Vec<Arc<Source>>) -> Self {
        let view = Self {
            sources: locked(&self.sources).clone().into(),
            replaced: locked(&self.replaced).clone().into(),
            listings: self.listings.clone(),
            outputs: self.outputs.clone(),
            parsed: self.parsed.clone(),
        };
        sources
            .into_iter()
            .for_each(|source| view.substitute(source));
        view
    }

    /// The names in a folder, sorted.
    pub(crate) fn list(&self, folder: &Path) -> Arc<[String]> {
        let mut listings = locked(&self.listings);
        if let Some(names) = listings.get(folder) {
            return names.clone();
        }
        let mut names: Vec<String> = fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.file_name().to_string_lossy().into_owned())
            .collect();
        names.sort_unstable();
        listings
            .entry(folder.to_owned())
            .or_insert(names.into())
            .clone()
    }

    pub(crate) fn exists(&self, path: &Path) -> bool {
        match (
            path.parent(),
            path.file_name().and_then(|name| name.to_str()),
        ) {
            (Some(folder), Some(name)) => self.exists_in(folder, name),
            _ => path.exists(),
        }
    }

    pub(crate) fn exists_in(&self, folder: &Path, name: &str) -> bool {
        self.list(folder)
            .binary_search_by(|entry| entry.as_str().cmp(name))
            .is_ok()
    }

    /// Runs a project's shell command once and caches the output. Used only with `--run-shell`.
    pub(crate) fn run(
        &self,
        directory: &Path,
        command: &str,
        variables: &[(String, String)],
    ) -> Result<String> {
        let run = || {
            let finished = process::run(
                Command::new("sh")
                    .args(["-c", command])
                    .envs(variables.iter().cloned())
                    .current_dir(directory),
                SHELL_WAIT,
            );
            locked(&self.listings).clear();
            Ok(finished?.output)
        };
        locked(&self.outputs)
            .entry((directory.to_owned(), command.to_owned(), variables.to_vec()))
            .or_insert_with(run)
            .clone()
    }
}
