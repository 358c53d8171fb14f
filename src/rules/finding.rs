//! What a rule reports about one command or kernel, before findings with one cause are grouped.

use super::{Rewrite, Rule, Severity};
use crate::base::{Span, Step, Word};
use crate::builds::model::Fault;
use crate::gpu::{Arch, Capability, Version};
use crate::toolchain::{Change, Recipient, added_words};
use std::borrow::Cow;
use std::fmt;

type Text = Cow<'static, str>;

/// Says which findings are the same. Grouping, fingerprints and baselines use this and never the
/// message, so a message can be reworded freely.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Default)]
pub(crate) struct Identity {
    pub rule: Rule,
    pub aspects: Vec<Aspect>,
}

/// One thing that tells findings of the same rule apart.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Aspect {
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
    pub(crate) fn key(&self) -> String {
        self.aspects
            .iter()
            .map(aspect_key)
            .collect::<Vec<_>>()
            .join(" ")
    }
}

fn aspect_key(aspect: &Aspect) -> String {
    match aspect {
        Aspect::Case(key) => key.to_string(),
        Aspect::Written(text) => text.clone(),
        Aspect::Gpu(gpu) => gpu.to_string(),
        Aspect::Arch(arch) => arch.to_string(),
        Aspect::Toolkit(version) => version.to_string(),
        Aspect::Tool(tool) => format!("{tool:?}"),
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Finding {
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
    pub help: Vec<Step>,
    pub changes: Vec<Change>,
    /// Another change that fixes it, for when the words in `changes` cannot be edited.
    pub fallback: Option<Box<Change>>,
    /// The corrected command, from a rule that builds it itself.
    pub rewrite: Option<Box<Rewrite>>,
    /// Whether the changes alter the generated code.
    pub alters_code: bool,
}

impl Rule {
    pub(crate) fn finding(self, message: impl Into<Text>) -> Finding {
        Finding {
            identity: Identity {
                rule: self,
                aspects: Vec::new(),
            },
            severity: self.heading().level,
            message: message.into(),
            ..Finding::default()
        }
    }
}

impl Finding {
    pub(crate) fn rule(&self) -> Rule {
        self.identity.rule
    }

    /// The span to underline: the culprit, or else the first word of the command that has a span.
    pub(crate) fn span_in(&self, words: &[Word]) -> Option<Span> {
        self.culprit.iter().chain(words).find_map(Word::span)
    }

    /// The label, completed with `place` if it names something missing.
    pub(crate) fn label_in(&self, place: &str) -> String {
        if self.label_lacks_place {
            format!("{} {place}", self.label)
        } else {
            self.label.to_string()
        }
    }

    pub(crate) fn about(mut self, aspects: impl IntoIterator<Item = Aspect>) -> Self {
        self.identity.aspects.extend(aspects);
        self
    }

    pub(crate) fn case(self, key: &'static str) -> Self {
        self.about([Aspect::Case(key)])
    }

    pub(crate) fn written(self, text: impl ToString) -> Self {
        self.about([Aspect::Written(text.to_string())])
    }

    pub(crate) fn on(self, gpus: &[Capability]) -> Self {
        self.about(gpus.iter().copied().map(Aspect::Gpu))
    }

    /// Points at a word, which also becomes part of the identity.
    pub(crate) fn blaming(self, culprit: &Word, label: impl Into<Text>) -> Self {
        self.written(culprit).at(culprit, label)
    }

    pub(crate) fn at(self, culprit: &Word, label: impl Into<Text>) -> Self {
        Self {
            culprit: Some(culprit.clone()),
            ..self.label(label)
        }
    }

    pub(crate) fn label(self, label: impl Into<Text>) -> Self {
        Self {
            label: label.into(),
            ..self
        }
    }

    pub(crate) fn lacking(self, what: impl fmt::Display) -> Self {
        Self {
            label_lacks_place: true,
            ..self.label(format!("no {what}"))
        }
    }

    pub(crate) fn level(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub(crate) fn note(mut self, note: impl Into<Text>) -> Self {
        self.notes.push(note.into());
        self
    }

    pub(crate) fn help(mut self, help: impl Into<Step>) -> Self {
        self.help.push(help.into());
        self
    }

    pub(crate) fn change(mut self, changes: impl IntoIterator<Item = Change>) -> Self {
        self.changes.extend(changes);
        self
    }

    pub(crate) fn altering(self, changes: impl IntoIterator<Item = Change>) -> Self {
        Self {
            alters_code: true,
            ..self.change(changes)
        }
    }

    pub(crate) fn rewritten(self, rewrite: Rewrite) -> Self {
        Self {
            rewrite: Some(rewrite.into()),
            ..self
        }
    }

    /// What a build's model needs to know, if `commands` all have this finding.
    pub(crate) fn fault_in<'a>(&'a self, commands: &'a [usize]) -> Fault<'a> {
        Fault {
            commands,
            ignored: &[],
            culprit: self.culprit.as_ref(),
            changes: &self.changes,
            lacks_line_flag: self.rule().row().reports_absent_flag,
        }
    }

    pub(crate) fn added_words(&self) -> Vec<&str> {
        added_words(&self.changes)
    }
}
