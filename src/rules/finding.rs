//! What a rule says about one command or kernel, before findings with one cause are grouped.

use super::{Rule, Severity};
use crate::base::text::Word;
use crate::toolchain::compiler::Flag;
use std::borrow::Cow;

type Text = Cow<'static, str>;

#[derive(Debug, Clone, Default)]
pub struct Finding {
    /// Findings with the same message and culprit share a cause, so it names no single file or kernel.
    pub message: Text,
    /// Where it differs from the rule's own level.
    pub severity: Option<Severity>,
    /// The word at fault. `None` when something is absent.
    pub culprit: Option<Word>,
    pub label: Text,
    pub notes: Vec<Text>,
    pub help: Vec<Text>,
    pub changes: Vec<Change>,
    /// What cures it too, where the words to change are out of reach.
    pub fallback: Option<Box<Change>>,
    /// Whether the changes alter the generated code.
    pub alters_code: bool,
    /// The flag that the command needs, where that is not its compiler's line flag.
    pub needs: Option<&'static str>,
    /// The rules whose findings on the same subject have this one's cause.
    pub replaces: Vec<Rule>,
    /// Whether the diagnostic gives the bytes that its images spend on line information.
    pub is_weighed: bool,
}

/// One step towards a corrected command.
#[derive(Debug, Clone)]
pub enum Change {
    Add(Text),
    Remove(Flag),
    Replace(Flag, Text),
    /// Drops a flag that does nothing. A build file keeps it, since other tools may share it.
    Tidy(Flag),
}

impl Change {
    pub fn added(&self) -> Option<&str> {
        if let Self::Add(word) = self {
            Some(word)
        } else {
            None
        }
    }
}

impl Finding {
    pub fn new(message: impl Into<Text>) -> Self {
        Self {
            message: message.into(),
            ..Self::default()
        }
    }

    /// Where to point: at the culprit, else at the first of the command's words that was written somewhere.
    pub fn span_in(&self, words: &[Word]) -> Option<crate::base::text::Span> {
        self.culprit.iter().chain(words).find_map(Word::span)
    }

    pub fn at(self, culprit: &Word, label: impl Into<Text>) -> Self {
        Self {
            culprit: Some(culprit.clone()),
            ..self.label(label)
        }
    }

    pub fn label(self, label: impl Into<Text>) -> Self {
        Self {
            label: label.into(),
            ..self
        }
    }

    pub fn level(self, severity: Severity) -> Self {
        Self {
            severity: Some(severity),
            ..self
        }
    }

    pub fn note(mut self, note: impl Into<Text>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub fn help(mut self, help: impl Into<Text>) -> Self {
        self.help.push(help.into());
        self
    }

    pub fn change(mut self, changes: impl IntoIterator<Item = Change>) -> Self {
        self.changes.extend(changes);
        self
    }

    pub fn altering(self, changes: impl IntoIterator<Item = Change>) -> Self {
        Self {
            alters_code: true,
            ..self.change(changes)
        }
    }
}

/// A finding with the rule that made it.
#[derive(Clone)]
pub struct Hit {
    pub rule: Rule,
    pub finding: Finding,
}

impl Hit {
    pub fn severity(&self) -> Severity {
        self.finding
            .severity
            .unwrap_or_else(|| self.rule.heading().level)
    }
}
