//! The state of one evaluation of a Makefile or script, with one set of answers to its unknown
//! conditions.

use super::Options;
use super::choices::Choices;
use super::choices::Condition;
use super::influence::Weight;
use super::trace::Trace;
use crate::base::{Budget, Error, MAKE_WORK, Reason, Span, Unchecked, Word, resolve};
use crate::builds::Collector;
use crate::builds::Context;
use crate::builds::collect::steps::Steps;
use crate::builds::{Build, Origin};
use rustc_hash::{FxHashMap, FxHashSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

pub(crate) struct World<'a> {
    pub collector: Collector<'a>,
    pub context: Context<'a>,
    pub options: &'a Options,
    pub choices: Choices,
    pub trace: &'a mut Trace,
    pub budget: Budget,
    pub make_level: usize,
    pub prerequisite_depth: usize,
    pub script_depth: usize,
    /// The number of times that a recipe started make or a script.
    pub builds_started: usize,
    /// Whether a condition got an answer that needs other arguments or variables than this check has.
    pub has_departed: bool,
    /// The targets whose recipes a nested run of make has run.
    pub made: FxHashSet<PathBuf>,
    /// The files that were removed or changed, each with the program that did it.
    pub changed_files: FxHashMap<PathBuf, Word>,
    pub make_runs: FxHashSet<String>,
    /// Whether a required included file is missing. If so, any variable may be incomplete.
    pub lacks_text: bool,
    /// Whether the Makefile stopped itself with `$(error)`.
    pub has_refused: bool,
    pub generators: super::gnu::Generators,
    pub steps: Steps<'a>,
    pub caller: Caller,
}

/// What a script or a run of make inherits from the command that started it.
#[derive(Default, Clone, Copy)]
pub(crate) struct Caller {
    pub is_conditional: bool,
    pub is_doubtful: bool,
    /// Set in a script that shows no sign of CUDA or make. It is read only for what it starts.
    pub is_unrelated: bool,
}

impl<'a> World<'a> {
    pub(crate) fn new(
        options: &'a Options,
        context: Context<'a>,
        choices: Choices,
        trace: &'a mut Trace,
    ) -> Self {
        trace.begin_evaluation();
        Self {
            collector: Collector::new(Build::new(&options.path, Origin::Written), context),
            context,
            options,
            choices,
            trace,
            budget: Budget::new(MAKE_WORK),
            make_level: 0,
            prerequisite_depth: 0,
            script_depth: 0,
            builds_started: 0,
            has_departed: false,
            made: FxHashSet::default(),
            changed_files: FxHashMap::default(),
            make_runs: FxHashSet::default(),
            lacks_text: false,
            has_refused: false,
            generators: Default::default(),
            steps: Steps::new(
                context.files,
                Path::new(""),
                options.checked_files.iter().cloned(),
            ),
            caller: Caller::default(),
        }
    }

    /// The default answer is "not equal": a command usually prints something, and usually not the
    /// exact text that is tested.
    pub(crate) fn are_equal(&mut self, left: &Word, right: &Word) -> bool {
        let condition = Condition::equality(left, right);
        self.trace
            .influence
            .use_condition(condition.clone(), Weight::Host);
        self.choices.answer(condition, false)
    }

    /// Answers a shell test. The shell has already run both branches, so the answer chooses only the
    /// variables that the rest of the script sees.
    pub(crate) fn holds(&mut self, test: Option<Span>, likely: Option<bool>) -> bool {
        let condition = Condition::shell_test(test);
        self.trace
            .influence
            .use_condition(condition.clone(), Weight::Flags);
        let answer = self.choices.answer(condition, likely.unwrap_or(true));
        self.has_departed |= likely == Some(!answer);
        answer
    }

    /// Whether the current commands are no part of a CUDA build, as far as their text shows.
    pub(crate) fn is_aside(&self) -> bool {
        self.caller.is_unrelated || self.collector.is_querying
    }

    pub(crate) fn assume(&mut self, what: impl Into<String>) {
        self.collector.build.coverage.assume(what);
    }

    pub(crate) fn cannot_check(&mut self, at: &Word, item: impl Into<Unchecked>) {
        self.collector.build.cannot_check(item.into().at(at.end()));
    }

    /// Reports text that is not known and can set any variable.
    pub(crate) fn cannot_read(&mut self, at: &Word, error: Error) {
        self.cannot_check(at, error);
        self.lacks_text = true;
    }

    /// Returns the contents that the build wrote to the file, or else the contents on disk.
    pub(crate) fn read(&mut self, path: &Path) -> Option<Word> {
        if let Some(text) = self.collector.written(path).filter(|text| text.is_known()) {
            self.trace.influence.is_incomplete = true;
            // A removed file is missing and not empty, because a later step may generate it again.
            if self.is_removed(path) {
                return None;
            }
            return Some(text.clone());
        }
        // A file that exists but cannot be read must be reported, not treated as missing.
        let note = |error: &Error| {
            if error.reason == Reason::Limit || error.io_kind == Some(ErrorKind::PermissionDenied) {
                self.collector.build.cannot_check(error.clone());
            }
        };
        let source = self.context.files.read(path).inspect_err(note).ok()?;
        self.account_for_change(path, &source.text);
        self.trace.read(&source);
        self.budget.spend(64 + source.text.len() / 16);
        Some(Word::whole(&source))
    }

    pub(crate) fn exists(&self, directory: &Path, name: &str) -> bool {
        // The search for implicit rules asks for thousands of missing files.
        let is_plain = !name.contains(['/', '\\']) && !matches!(name, "" | "." | "..");
        if is_plain && !self.collector.has_written_any(name) {
            return self.context.files.exists_in(directory, name);
        }
        let path = resolve(directory, name);
        self.context.files.exists(&path) || self.collector.written(&path).is_some()
    }

    /// Whether another run of make, or one of the most recent commands, produces the file.
    pub(crate) fn is_made(&self, directory: &Path, name: &str) -> bool {
        let path = resolve(directory, name);
        self.made.contains(&path)
            || self
                .collector
                .build
                .commands
                .iter()
                .rev()
                .take(64)
                .any(|command| command.outputs().contains(&path))
    }
}
