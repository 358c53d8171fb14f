//! What a rule reports about one command or kernel, before findings with one cause are grouped.

use super::{Rewrite, Rule, Severity};
use crate::base::text::{Span, Word};
use crate::gpu::{Arch, Capability, Version};
use crate::toolchain::compiler::{Flag, Recipient};
use std::borrow::Cow;
use std::fmt;

type Text = Cow<'static, str>;

/// Says which findings are the same. Grouping, fingerprints and baselines use this and never the
/// message, so a message can be reworded freely.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Identity {
    pub rule: Rule,
    pub aspects: Vec<Aspect>,
}

/// One thing that tells findings of the same rule apart.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Aspect {
    /// A fixed key for one of a rule's cases. It is never shown or reworded.
    Case(&'static str),
    /// A flag or name, as the user wrote it.
    Written(String),
    Gpu(Capability),
    Arch(Arch),
    Toolkit(Version),
    Tool(Recipient),
}

impl Identity {
    /// The aspects as text, for a fingerprint or a baseline.
    pub fn key(&self) -> String {
        self.aspects
            .iter()
            .map(Aspect::to_string)
            .collect::<Vec<_>>()
            .join(" ")
    }
}

impl fmt::Display for Aspect {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Case(key) => key.fmt(f),
            Self::Written(text) => text.fmt(f),
            Self::Gpu(gpu) => gpu.fmt(f),
            Self::Arch(arch) => arch.fmt(f),
            Self::Toolkit(version) => version.fmt(f),
            Self::Tool(tool) => write!(f, "{tool:?}"),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Finding {
    pub identity: Identity,
    pub severity: Severity,
    /// Names no single file or kernel, because it speaks for all findings with this identity.
    pub message: Text,
    /// The word that is wrong. `None` if something is missing.
    pub culprit: Option<Word>,
    /// A few words to show under the underlined text.
    pub label: Text,
    /// Whether the label names something missing, so that the place can be added to it.
    pub label_lacks_place: bool,
    pub notes: Vec<Text>,
    pub help: Vec<Text>,
    pub changes: Vec<Change>,
    /// Another change that fixes it, for when the words in `changes` cannot be edited.
    pub fallback: Option<Box<Change>>,
    /// The corrected command, from a rule that builds it itself.
    pub rewrite: Option<Box<Rewrite>>,
    /// Whether the changes alter the generated code.
    pub alters_code: bool,
    /// The flag that the command needs, if that is not the flag for line information.
    pub needs: Option<&'static str>,
}

/// One step toward a corrected command.
#[derive(Debug, Clone)]
pub enum Change {
    Add(Text),
    Remove(Flag),
    Replace(Flag, Text),
    /// Removes a flag that has no effect. A build file keeps it, because other tools may use it.
    Tidy(Flag),
}

impl Rule {
    pub fn finding(self, message: impl Into<Text>) -> Finding {
        Finding {
            identity: Identity {
                rule: self,
                aspects: Vec::new(),
            },
            severity: self.heading().level,
            message: message.into(),
            culprit: None,
            label: Text::default(),
            label_lacks_place: false,
            notes: Vec::new(),
            help: Vec::new(),
            changes: Vec::new(),
            fallback: None,
            rewrite: None,
            alters_code: false,
            needs: None,
        }
    }
}

impl Finding {
    pub fn rule(&self) -> Rule {
        self.identity.rule
    }

    /// The span to underline: the culprit, or else the first word of the command that has a span.
    pub fn span_in(&self, words: &[Word]) -> Option<Span> {
        self.culprit.iter().chain(words).find_map(Word::span)
    }

    /// The label, completed with `place` if it names something missing.
    pub fn label_in(&self, place: &str) -> String {
        if self.label_lacks_place {
            format!("{} {place}", self.label)
        } else {
            self.label.to_string()
        }
    }

    pub fn about(mut self, aspects: impl IntoIterator<Item = Aspect>) -> Self {
        self.identity.aspects.extend(aspects);
        self
    }

    pub fn case(self, key: &'static str) -> Self {
        self.about([Aspect::Case(key)])
    }

    pub fn written(self, text: impl ToString) -> Self {
        self.about([Aspect::Written(text.to_string())])
    }

    pub fn on(self, gpus: &[Capability]) -> Self {
        self.about(gpus.iter().copied().map(Aspect::Gpu))
    }

    /// Points at a word, which also becomes part of the identity.
    pub fn blaming(self, culprit: &Word, label: impl Into<Text>) -> Self {
        self.written(culprit).at(culprit, label)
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

    pub fn lacking(self, what: impl fmt::Display) -> Self {
        Self {
            label_lacks_place: true,
            ..self.label(format!("no {what}"))
        }
    }

    pub fn level(self, severity: Severity) -> Self {
        Self { severity, ..self }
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

    pub fn rewritten(self, rewrite: Rewrite) -> Self {
        Self {
            rewrite: Some(rewrite.into()),
            ..self
        }
    }

    pub fn added_words(&self) -> Vec<&str> {
        added_words(&self.changes)
    }
}

pub fn added_words(changes: &[Change]) -> Vec<&str> {
    changes
        .iter()
        .filter_map(|change| {
            if let Change::Add(word) = change {
                Some(&**word)
            } else {
                None
            }
        })
        .collect()
}
