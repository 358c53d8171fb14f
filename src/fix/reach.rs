//! Says whether an edit would reach more than it should: another compiler in any branch of any
//! Makefile that reads the file, or another configuration.

use crate::base::{ADVICE_WORK, Files, Span, Word};
use crate::builds::systems::make::Project;
use crate::builds::systems::make::alternatives::{Receivers, places};
use crate::builds::{Build, Command};
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::Path;
use std::sync::OnceLock;

/// A Makefile or script. Its other branches are evaluated only if a file that it reads needs an edit.
struct Reader<'a> {
    build: &'a Build,
    project: &'a Project,
    receivers: OnceLock<Receivers>,
}

/// Who gets the text that is inserted at a place, best first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Reach {
    SameCompiler,
    /// There are too many branches to try all of them.
    Uncertain,
    OtherCompiler,
}

pub(crate) struct Readers<'a> {
    all: Vec<Reader<'a>>,
    by_file: FxHashMap<&'a Path, Vec<usize>>,
    pub files: &'a Files,
}

impl<'a> Readers<'a> {
    pub(crate) fn of(builds: impl Iterator<Item = &'a Build>, files: &'a Files) -> Self {
        let mut all = Vec::new();
        let mut by_file = FxHashMap::<&Path, Vec<_>>::default();
        for (build, project) in builds.filter_map(|build| Some((build, build.project()?))) {
            for path in project.trace.sources.keys() {
                by_file.entry(path).or_default().push(all.len());
            }
            all.push(Reader {
                build,
                project,
                receivers: OnceLock::new(),
            });
        }
        Self {
            all,
            by_file,
            files,
        }
    }

    /// The reach of a flag for the compiler of `command` that is inserted `at` this place.
    pub(crate) fn reach(&self, at: &Span, command: &Command) -> Reach {
        let flag = command.invocation.compiler.line_flag();
        let budget = ADVICE_WORK / self.all.len().max(1);
        let through = |&index: &usize| {
            let reader = &self.all[index];
            let evaluate = || reader.project.receivers(reader.build, self.files, budget);
            match reader.receivers.get_or_init(evaluate) {
                receivers if receivers.has_other_than(flag, at) => Reach::OtherCompiler,
                receivers if receivers.is_partial => Reach::Uncertain,
                _ => Reach::SameCompiler,
            }
        };
        let readers = self.by_file.get(&*at.source.path).into_iter().flatten();
        readers.map(through).max().unwrap_or(Reach::SameCompiler)
    }
}

/// The text that the other configuration of a Makefile depends on.
#[derive(Default)]
pub(crate) struct OtherConfiguration {
    places: FxHashSet<Span>,
    words: FxHashSet<Span>,
}

impl OtherConfiguration {
    pub(crate) fn of(project: &Project, files: &Files) -> Self {
        let mut other = Self::default();
        for command in project.other_configuration(files) {
            // With `-G`, a second `-G` or a removed `-lineinfo` makes no difference.
            let debug = &command.invocation.device_debug;
            let words = debug.iter().filter_map(|flag| flag.word.span());
            other.words.extend(words);
            if debug.is_empty() {
                other.places.extend(places(&command));
                let words = command.words.iter().filter_map(Word::span);
                other.words.extend(words);
            }
        }
        other
    }

    /// Whether replacing `span` changes that configuration.
    pub(crate) fn uses(&self, span: &Span) -> bool {
        if span.start == span.end {
            return self.places.contains(span);
        }
        let overlaps =
            |word: &Span| word.same_source(span) && word.start < span.end && span.start < word.end;
        self.words.iter().any(overlaps)
    }
}
