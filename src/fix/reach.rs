//! Says whether an edit would reach more than it should: another compiler in any branch of any
//! build that reads the file, or another configuration.

use crate::base::{ADVICE_WORK, Edit, Span, Word};
use crate::builds::model::BuildModel;
use crate::builds::variant::Receivers;
use crate::builds::{Build, Command, Context};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::OnceLock;

/// A build that reads some files. Its other branches are evaluated only if one of them needs an edit.
struct Consumer<'a> {
    build: &'a Build,
    model: &'a dyn BuildModel,
    receivers: OnceLock<Receivers>,
}

/// Who gets the text that is inserted at a place.
pub(crate) enum Reach {
    SameCompiler,
    /// There are too many branches to try all of them.
    Uncertain,
    OtherCompiler,
}

/// The builds that read each file.
pub(crate) struct SharedFiles<'a> {
    consumers: Vec<Consumer<'a>>,
    by_file: FxHashMap<&'a Path, Vec<usize>>,
    pub context: Context<'a>,
}

impl<'a> SharedFiles<'a> {
    pub(crate) fn of(builds: impl Iterator<Item = &'a Build>, context: Context<'a>) -> Self {
        let mut consumers = Vec::new();
        let mut by_file = FxHashMap::<&Path, Vec<_>>::default();
        for build in builds {
            let Some(model) = build.model() else {
                continue;
            };
            for source in model.files() {
                by_file
                    .entry(&source.path)
                    .or_default()
                    .push(consumers.len());
            }
            consumers.push(Consumer {
                build,
                model,
                receivers: OnceLock::new(),
            });
        }
        Self {
            consumers,
            by_file,
            context,
        }
    }

    /// The builds that read a file which `edits` change.
    pub(crate) fn readers(&self, edits: &[Edit]) -> impl Iterator<Item = &'a Build> {
        let indices: BTreeSet<usize> = edits
            .iter()
            .filter_map(|edit| self.by_file.get(&*edit.span.source.path))
            .flatten()
            .copied()
            .collect();
        indices.into_iter().map(|index| self.consumers[index].build)
    }

    /// The reach of a flag for the compiler of `command` that is inserted `at` this place.
    pub(crate) fn reach(&self, at: &Span, command: &Command) -> Reach {
        let flag = command.invocation.compiler.line_flag();
        let work = ADVICE_WORK / self.consumers.len().max(1);
        let mut reach = Reach::SameCompiler;
        for &index in self.by_file.get(&*at.source.path).into_iter().flatten() {
            let Consumer {
                build,
                model,
                receivers,
            } = &self.consumers[index];
            let receivers = receivers.get_or_init(|| model.receivers(build, self.context, work));
            if receivers.has_other_than(flag, at) {
                return Reach::OtherCompiler;
            }
            if receivers.is_partial {
                reach = Reach::Uncertain;
            }
        }
        reach
    }
}

/// The text that the other configuration of a project depends on.
#[derive(Default)]
pub(crate) struct OtherConfiguration {
    places: FxHashSet<Span>,
    words: FxHashSet<Span>,
}

impl OtherConfiguration {
    pub(crate) fn of(commands: &[Command]) -> Self {
        let mut other = Self::default();
        for command in commands {
            // With `-G`, a second `-G` or a removed `-lineinfo` makes no difference.
            let debug = &command.invocation.device_debug;
            let words = debug.iter().filter_map(|flag| flag.word.span());
            other.words.extend(words);
            if debug.is_empty() {
                other.places.extend(command.insertion_points());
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
