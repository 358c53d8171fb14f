//! What the user should do next: a sentence or a command, with its arguments not yet quoted.

use std::borrow::Cow;
use std::ops::Range;

/// It has no `Display`, because only `output` knows how to quote for the user's shell.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Step {
    text: Cow<'static, str>,
    /// The parts of `text` that are each one argument of a command, in order.
    arguments: Vec<(Range<usize>, TargetShell)>,
}

/// The build that a result is about.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct BuildTag {
    /// Its name in the configuration.
    pub name: Option<String>,
    /// The options that make another run of the linter check the same build for the same goal.
    pub options: Vec<String>,
}

/// The shell that will read an argument.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum TargetShell {
    /// The shell of the system that the linter runs on.
    User,
    /// cmd.exe, wherever the linter runs.
    Cmd,
}

/// Joins texts and steps into one step.
macro_rules! step {
    ($($part:expr),+ $(,)?) => {{
        let mut step = $crate::base::Step::default();
        $(step.push($part);)+
        step
    }};
}
pub(crate) use step;

impl Step {
    pub(crate) fn argument(word: impl Into<String>) -> Self {
        Self::argument_for(TargetShell::User, word)
    }

    pub(crate) fn argument_for(shell: TargetShell, word: impl Into<String>) -> Self {
        let word = word.into();
        Self {
            arguments: vec![(0..word.len(), shell)],
            text: word.into(),
        }
    }

    /// The words as further arguments of a command, each after a space.
    pub(crate) fn arguments(words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let mut step = Self::default();
        for word in words {
            step.push(" ");
            step.push(Self::argument(word));
        }
        step
    }

    /// A program and its arguments.
    pub(crate) fn command(words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let mut words = words.into_iter();
        let mut step = words.next().map(Self::argument).unwrap_or_default();
        step.push(Self::arguments(words));
        step
    }

    pub(crate) fn push(&mut self, part: impl Into<Self>) {
        let part = part.into();
        let offset = self.text.len();
        for (range, shell) in part.arguments {
            self.arguments
                .push((range.start + offset..range.end + offset, shell));
        }
        self.text.to_mut().push_str(&part.text);
    }

    /// The pieces in order. An argument comes with the shell that it is for.
    pub(crate) fn pieces(&self) -> Vec<(&str, Option<TargetShell>)> {
        let mut pieces = Vec::new();
        let mut end = 0;
        for (range, shell) in &self.arguments {
            pieces.push((&self.text[end..range.start], None));
            pieces.push((&self.text[range.clone()], Some(*shell)));
            end = range.end;
        }
        pieces.push((&self.text[end..], None));
        pieces
    }
}

impl From<&'static str> for Step {
    fn from(text: &'static str) -> Self {
        Self {
            text: text.into(),
            arguments: Vec::new(),
        }
    }
}

impl From<String> for Step {
    fn from(text: String) -> Self {
        Self {
            text: text.into(),
            arguments: Vec::new(),
        }
    }
}

impl From<&Step> for Step {
    fn from(step: &Self) -> Self {
        step.clone()
    }
}
