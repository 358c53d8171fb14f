//! The one trait through which the rest of the program knows a build system.

use super::rebuild::Rebuild;
use super::sites::{Blame, Site};
use super::switch::Feature;
use super::variant::{Effects, Exclusions, Receivers, Selector, Variant};
use super::{Build, Command, Context, edits};
use crate::base::{Edit, PROOFS, Source, Span, Step, Word};
use crate::toolchain::{Change, Flag, added_words};
use std::any::Any;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

/// A project whose text can be edited, and evaluated again. A `build` argument is the build that
/// holds this model.
pub(crate) trait BuildModel: Any + Send + Sync {
    /// Fixes never edit files outside this folder.
    fn root(&self) -> &Path;

    /// The files of the project that were read.
    fn files(&self) -> Vec<&Arc<Source>>;

    /// The statements in one of those files that go on over several lines without a backslash.
    fn long_statements(&self, _: &Arc<Source>) -> Vec<Range<usize>> {
        Vec::new()
    }

    /// Names the part of a file that holds `span`, if a line number would not help the user find it.
    fn part_of_file(&self, _span: &Span) -> Option<String> {
        None
    }

    /// The places that may bring a flag into the build, the likeliest first. `None` if the place of
    /// each word of a command is the right one.
    fn origins(&self, _flag: &str, _: Context) -> Option<Vec<Span>> {
        None
    }

    /// The statement behind each command of `fault`. It may leave out a command whose wrong word has an origin.
    fn blame(&self, build: &Build, fault: &Fault, context: Context) -> Vec<(usize, Blame)>;

    /// The edits that put `text` in the place of `flag`. Empty text removes it.
    fn replacement(&self, flag: &Flag, text: &str) -> Option<Vec<Edit>> {
        edits::replace_words(flag, text)
    }

    /// The places where the words that `fault` lacks can go. Of two that do as much, the first is better.
    fn sites(&self, build: &Build, fault: &Fault, context: Context) -> Vec<Site>;

    /// Other ways to write `edits`, which add a line flag, so that they reach fewer builds.
    fn narrowed(&self, _edits: &[Edit], _: &Exclusions) -> Vec<Vec<Edit>> {
        Vec::new()
    }

    /// The settings of the build that was asked for that the project's text can test.
    fn selectors(&self, _: Context) -> Vec<Selector> {
        Vec::new()
    }

    /// The build to prove edits on. A generated build does not change with the text, so the
    /// evaluation of that text stands in for it.
    fn editable<'b>(&'b self, build: &'b Build, _: Context) -> Option<&'b Build> {
        Some(build)
    }

    /// Evaluates a variant, or else the build that was asked for. `None` if that is not possible.
    fn evaluate(&self, variant: Option<&Variant>, context: Context) -> Option<(Build, Effects)>;

    /// What the build that was asked for does besides its CUDA commands.
    fn effects(&self) -> Effects {
        Effects::default()
    }

    /// The project's other builds that a fix could harm, the likeliest first.
    fn variants(&self) -> Vec<Variant> {
        Vec::new()
    }

    /// Whether `edits` can change a variant at all.
    fn can_reach(&self, _edits: &[Edit], _: &Variant) -> bool {
        true
    }

    /// The number of proofs that the project is small enough for.
    fn most_proofs(&self) -> usize {
        PROOFS
    }

    /// The compilers that get the text at each place, if a branch can change them. `work` is the limit.
    fn receivers(&self, _: &Build, _: Context, _work: usize) -> Receivers {
        Receivers::default()
    }

    /// The commands of the debug build if this is the release build, and the other way around, for a
    /// project that has no build types to name.
    fn other_configuration(&self, _: Context) -> Vec<Command> {
        Vec::new()
    }

    /// The settings that may turn a feature on, the likeliest first, and no more than can be tried.
    fn switches(&self, feature: Feature, context: Context) -> Vec<String>;

    /// The settings and goals whose names say that they are for debugging or profiling.
    fn purposeful_settings(&self) -> Vec<String> {
        Vec::new()
    }

    /// Evaluates the build with one more setting. It never runs the project's code.
    fn with_setting(&self, setting: &str, context: Context) -> Option<Build>;

    /// The commands that compile everything again, with one more setting if there is one.
    fn rebuild(&self, build: &Build, setting: Option<&str>, context: Context) -> Option<Rebuild>;

    /// What makes the build notice an edit, if its usual command does not.
    fn after_edit(&self, _: &Build, _: Context) -> Option<Step> {
        None
    }

    /// The line that `span` is generated from, if its file has a template.
    fn template_line(&self, _span: &Span, _: Context) -> Option<Span> {
        None
    }

    /// The innermost condition around `span` whose answer is unknown.
    fn condition_around(&self, _span: &Span) -> Option<Span> {
        None
    }

    /// What the project's own text says about `fault`, besides the edits.
    fn advice(&self, build: &Build, fault: &Fault, context: Context) -> Advice;
}

/// Commands of one build that are wrong in the same way.
#[derive(Clone, Copy)]
pub(crate) struct Fault<'a> {
    pub commands: &'a [usize],
    /// The other commands in which the user may ignore this fault.
    pub ignored: &'a [usize],
    /// The wrong word of the first command. `None` if something is missing.
    pub culprit: Option<&'a Word>,
    /// What corrects the first command.
    pub changes: &'a [Change],
    /// Whether the finding is that no flag asks for line information.
    pub lacks_line_flag: bool,
}

impl Fault<'_> {
    pub(crate) fn added_words(&self) -> Vec<&str> {
        added_words(self.changes)
    }

    /// The flag to add, if there is exactly one.
    pub(crate) fn added_flag(&self) -> Option<&str> {
        match self.added_words()[..] {
            [flag] => Some(flag),
            _ => None,
        }
    }
}

#[derive(Default)]
pub(crate) struct Advice {
    pub help: Vec<Step>,
    /// Shown only if `--fix` cannot mend every command.
    pub by_hand: Option<Step>,
    pub notes: Vec<&'static str>,
    pub related: Vec<(Span, String)>,
    /// Whether the rule's own help does not apply.
    pub replaces_rule_help: bool,
    /// Whether the build tool's usual setting, from the table of tools, does not apply.
    pub replaces_tool_help: bool,
}
