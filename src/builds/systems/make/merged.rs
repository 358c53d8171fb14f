//! Merges the evaluations of one build into a single list of commands.
//!
//! Each evaluation answers the unknown conditions differently, so one compile can appear with
//! different flags. Compiles are matched by directory, sources and occurrence number, which do not
//! depend on the flags. Identical forms are stored once. Every other form points to the first
//! through `alternative_of`, so a check can tell whether a finding applies to all branches.

use crate::base::{Error, Word};
use crate::builds::{Build, Command, Origin};
use crate::toolchain::{Gap, Lines};
use rustc_hash::{FxHashMap, FxHashSet};
use std::mem::discriminant;
use std::path::Path;
use std::sync::Arc;

/// Identifies a compile across evaluations: its directory and sources, and its occurrence number.
type CompileKey = ((Arc<Path>, Vec<String>), usize);

/// The result of one evaluation.
pub(crate) struct Evaluation {
    pub build: Build,
    pub stop: Option<Error>,
    pub lacks_text: bool,
    pub has_departed: bool,
}

pub(crate) struct Merged {
    pub build: Build,
    /// The indices of each compile's distinct forms.
    forms: FxHashMap<CompileKey, Vec<usize>>,
}

impl Merged {
    pub(crate) fn new(path: &Path) -> Self {
        Self {
            build: Build::new(path, Origin::Written),
            forms: FxHashMap::default(),
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.build.evaluations.is_empty()
    }

    pub(crate) fn add(
        &mut self,
        Evaluation {
            mut build,
            stop,
            lacks_text,
            has_departed,
        }: Evaluation,
    ) {
        // For each compile: its number so far, and the output of its last form in a shell branch.
        let mut counts = FxHashMap::<_, (usize, Option<Option<String>>)>::default();
        let mut built = FxHashSet::default();
        let mut indices = Vec::new();
        for mut command in build.commands {
            let run = &command.invocation;
            let is_file = |word: &&Word| {
                run.sources
                    .iter()
                    .chain(&run.output)
                    .any(|file| **file == ***word)
            };
            let flags: Vec<&str> = command
                .words
                .iter()
                .filter(|word| !is_file(word))
                .map(Word::as_str)
                .collect();
            // If two runs of make need the same object file, it is built only once.
            let work = (
                command.outputs(),
                command.sources().collect::<Vec<_>>(),
                flags.join("\0"),
                command.is_doubtful,
            );
            if run.output.is_some() && !built.insert(work) {
                continue;
            }
            let sources = run.sources.iter().map(|name| name.as_str().to_owned());
            let names = if run.sources.is_empty() {
                run.outputs()
            } else {
                sources.collect()
            };
            let key = (command.directory.clone(), names);
            let (count, previous) = counts.entry(key.clone()).or_default();
            // The branches of an unknown shell `if` give forms of one compile.
            let here = if command.is_conditional {
                Some(run.output.as_ref().map(Word::to_string))
            } else {
                None
            };
            *count += usize::from(here.is_none() || *previous != here);
            *previous = here;
            if lacks_text && matches!(run.lines, Lines::Absent) {
                command.invocation.gaps.push(Gap::AbsentText);
            }
            let is_doubtful = command.is_doubtful;
            let index = self.insert((key, *count), command);
            if !is_doubtful && !has_departed {
                indices.push(index);
            }
        }
        self.build.evaluations.push(indices);
        self.build.profiling.append(&mut build.profiling);
        self.build.repackaged.append(&mut build.repackaged);
        self.build.products.extend(build.products);
        self.build.coverage.absorb(build.coverage);
        stop.into_iter()
            .for_each(|error| self.build.cannot_check(error));
    }

    fn insert(&mut self, key: CompileKey, mut command: Command) -> usize {
        let forms = self.forms.entry(key).or_default();
        let commands = &mut self.build.commands;
        if let Some(&index) = forms
            .iter()
            .find(|&&index| is_same_command(&commands[index], &command))
        {
            commands[index].is_doubtful &= command.is_doubtful;
            return index;
        }
        command.alternative_of = forms.first().copied();
        forms.push(commands.len());
        commands.push(command);
        commands.len() - 1
    }
}

fn is_same_command(known: &Command, command: &Command) -> bool {
    known
        .words
        .iter()
        .map(Word::as_str)
        .eq(command.words.iter().map(Word::as_str))
        && known.marks == command.marks
        && discriminant(&known.invocation.lines) == discriminant(&command.invocation.lines)
}
