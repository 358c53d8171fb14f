//! Connects each command to the commands that use its output. It follows archives and copies, and
//! finds `-lNAME` among the static libraries that the build writes.

use crate::base::{LINKED_FILES, Word};
use crate::builds::{Build, Command};
use crate::toolchain::Stage;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::PathBuf;

/// Indices into the build's commands.
#[derive(Default)]
pub(crate) struct Links {
    pub consumers: FxHashMap<usize, Vec<usize>>,
    pub producers: FxHashMap<usize, Vec<usize>>,
    /// Whether the later links were left out, because of the limit.
    pub is_partial: bool,
}

impl Links {
    pub(crate) fn of(build: &Build) -> Self {
        let mut links = Self::default();
        if !build.commands.iter().any(consumes_inputs) {
            return links;
        }
        let writers = writers_by_output(build);
        let packages = package_contents(build);
        let mut archives = FxHashMap::<&str, Vec<&PathBuf>>::default();
        for path in writers.keys().chain(packages.keys().copied()) {
            if let Some(name) = path
                .file_name()
                .and_then(|name| name.to_str()?.strip_prefix("lib")?.strip_suffix(".a"))
            {
                archives.entry(name).or_default().push(path);
            }
        }
        let mut visited = 0;
        let commands = build.commands.iter().enumerate();
        for (index, command) in commands.filter(|(_, command)| consumes_inputs(command)) {
            if visited > LINKED_FILES {
                links.is_partial = true;
                break;
            }
            let mut pending = inputs(command);
            let names = command.invocation.libraries.iter().map(Word::as_str);
            let libraries: FxHashSet<&str> = names.collect();
            let built = libraries.iter().filter_map(|name| archives.get(name));
            pending.extend(built.flatten().map(|&path| path.clone()));
            let mut seen = FxHashSet::default();
            let mut producers = Vec::new();
            while let Some(path) = pending.pop() {
                visited += 1;
                if !seen.insert(path.clone().into_os_string()) {
                    continue;
                }
                pending.extend(packages.get(&path).into_iter().flatten().cloned());
                // If a file is written twice, a link uses the last version before it.
                let all = writers.get(&path).map_or(&[][..], Vec::as_slice);
                if let Some(&writer) = all[..all.partition_point(|&writer| writer < index)]
                    .last()
                    .or(all.first())
                    .filter(|&&writer| writer != index)
                {
                    producers.push(writer);
                    if build.commands[writer].invocation.stage == Stage::Library {
                        pending.extend(inputs(&build.commands[writer]));
                    }
                }
            }
            producers.sort_unstable();
            producers.dedup();
            for &producer in &producers {
                links.consumers.entry(producer).or_default().push(index);
            }
            links.producers.insert(index, producers);
        }
        links
    }
}

fn writers_by_output(build: &Build) -> FxHashMap<PathBuf, Vec<usize>> {
    let mut writers = FxHashMap::<PathBuf, Vec<usize>>::default();
    for (index, command) in build.commands.iter().enumerate() {
        for output in command.outputs() {
            writers.entry(output).or_default().push(index);
        }
    }
    writers
}

fn package_contents(build: &Build) -> FxHashMap<&PathBuf, Vec<PathBuf>> {
    let mut packages = FxHashMap::<&PathBuf, Vec<PathBuf>>::default();
    for package in &build.repackaged {
        let contents = packages.entry(&package.output).or_default();
        contents.extend_from_slice(&package.inputs);
    }
    packages
}

fn consumes_inputs(command: &Command) -> bool {
    command.invocation.stage != Stage::Nothing && !command.invocation.inputs.is_empty()
}

fn inputs(command: &Command) -> Vec<PathBuf> {
    let inputs = &command.invocation.inputs;
    inputs.iter().map(|input| command.path_of(input)).collect()
}
