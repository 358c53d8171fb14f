//! Merges the evaluations of one build into a single list of commands.
//!
//! Each evaluation answers the unknown conditions differently, so one compile can appear with
//! different flags. Compiles are matched by directory, sources and occurrence number, which do not
//! depend on the flags. Identical forms are stored once. Every other form points to the first
//! through `alternative_of`, so a check can tell whether a finding applies to all branches.

use crate::base::{Error, Word};
use crate::builds::{Build, BuildKind, Command};
use crate::toolchain::{Gap, Lines};
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};

/// Identifies a compile across evaluations: its directory, its sources and its occurrence number.
type Identity = (PathBuf, Vec<String>, usize);

pub(crate) struct Merged {
    pub build: Build,
    /// The indices of each compile's distinct forms.
    variants: FxHashMap<Identity, Vec<usize>>,
}

impl Merged {
    pub(crate) fn new(path: &Path) -> Self {
        Self {
            build: Build::new(path, BuildKind::Database),
            variants: FxHashMap::default(),
        }
    }

    pub(crate) fn add(&mut self, mut world: Build, stop: Option<Error>, lacks_text: bool) {
        let mut counts = FxHashMap::<(PathBuf, Vec<String>), usize>::default();
        let (mut previous, mut seen) = (
            None::<(bool, Option<String>)>,
            rustc_hash::FxHashSet::default(),
        );
        for mut command in std::mem::take(&mut world.commands) {
            let is_file = |word: &&Word| {
                command
                    .invocation
                    .sources
                    .iter()
                    .chain(&command.invocation.output)
                    .any(|file| **file == ***word)
            };
            let flags: Vec<&str> = command
                .words
                .iter()
                .filter(|word| !is_file(word))
                .map(Word::as_str)
                .collect();
            let sources: Vec<_> = command.sources().collect();
            // If two runs of make need the same object file, it is built only once.
            if command.invocation.output.is_some()
                && !seen.insert((command.outputs(), sources, flags.join("\0")))
            {
                continue;
            }
            let names = if command.invocation.sources.is_empty() {
                command.invocation.outputs()
            } else {
                command
                    .invocation
                    .sources
                    .iter()
                    .map(|name| name.as_str().to_owned())
                    .collect()
            };
            let key = (command.directory.to_path_buf(), names);
            let here = (
                command.is_conditional,
                command.invocation.output.as_ref().map(Word::to_string),
            );
            let count = counts.entry(key.clone()).or_default();
            // The two branches of an unknown shell `if` also count as one compile.
            *count += usize::from(
                !(command.is_conditional && *count > 0 && previous.as_ref() == Some(&here)),
            );
            previous = Some(here);
            if lacks_text && matches!(command.invocation.lines, Lines::Absent) {
                command.invocation.gaps.push(Gap::AbsentText);
            }
            self.insert((key.0, key.1, *count), command);
        }
        self.build.profiling.append(&mut world.profiling);
        self.build.repackaged.append(&mut world.repackaged);
        self.build.coverage.absorb(world.coverage);
        stop.into_iter()
            .for_each(|error| self.build.cannot_check(error));
    }

    fn insert(&mut self, identity: Identity, mut command: Command) {
        let (variants, commands) = (
            self.variants.entry(identity).or_default(),
            &mut self.build.commands,
        );
        let same = |known: &Command| {
            known
                .words
                .iter()
                .map(Word::as_str)
                .eq(command.words.iter().map(Word::as_str))
                && known.marks == command.marks
                && std::mem::discriminant(&known.invocation.lines)
                    == std::mem::discriminant(&command.invocation.lines)
        };
        if !variants.iter().any(|&index| same(&commands[index])) {
            command.alternative_of = variants.first().copied();
            variants.push(commands.len());
            commands.push(command);
        }
    }
}
