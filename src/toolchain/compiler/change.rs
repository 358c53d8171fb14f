//! The changes that correct a compiler's command.

use super::Flag;
use std::borrow::Cow;

#[derive(Debug, Clone)]
pub(crate) enum Change {
    Add(Cow<'static, str>),
    Remove(Flag),
    Replace(Flag, Cow<'static, str>),
    /// Removes a flag that has no effect. A build file keeps it, because other tools may use it.
    Tidy(Flag),
}

impl Change {
    /// The flag that must change in a build file, and its new text. That is empty for a removal.
    pub(crate) fn replacement(&self) -> Option<(&Flag, &str)> {
        match self {
            Self::Remove(flag) => Some((flag, "")),
            Self::Replace(flag, text) => Some((flag, text)),
            Self::Add(_) | Self::Tidy(_) => None,
        }
    }
}

pub(crate) fn added_words(changes: &[Change]) -> Vec<&str> {
    let words = changes.iter().filter_map(|change| match change {
        Change::Add(word) => Some(&**word),
        _ => None,
    });
    words.collect()
}
