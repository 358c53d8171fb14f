//! Tells the words that a fix may change from those that it must not.

use crate::builds::Command;
use crate::toolchain::{Change, LINE_FLAGS};
use rustc_hash::FxHashSet;
use std::hash::{BuildHasher, Hash, Hasher};

/// The words that a set of changes may add or remove.
pub(crate) struct Changeable {
    tokens: FxHashSet<String>,
    /// Whether some change is to a part of a word, so that words are compared piece by piece.
    splits_words: bool,
    pub adds_line_flag: bool,
}

const SEPARATORS: [char; 4] = [',', ' ', '=', '"'];

impl Changeable {
    pub(crate) fn of<'c>(changes: impl Iterator<Item = &'c Change>) -> Self {
        let mut changeable = Self {
            tokens: FxHashSet::default(),
            splits_words: false,
            adds_line_flag: false,
        };
        let mut allow = |word: &str| {
            if !changeable.tokens.contains(word) {
                changeable
                    .tokens
                    .extend(word.split(SEPARATORS).chain([word]).map(str::to_owned));
            }
        };
        let mut splits_words = false;
        let mut adds_line_flag = false;
        for change in changes {
            if let Change::Add(text) | Change::Replace(_, text) = change {
                allow(text);
                adds_line_flag |= text == LINE_FLAGS[0];
            }
            if let Change::Remove(flag) | Change::Replace(flag, _) = change {
                flag.extent.iter().for_each(|word| allow(word));
                splits_words |= flag
                    .extent
                    .iter()
                    .any(|word| word.starts_with([',', ' ']) || word.ends_with([',', ' ']));
            }
        }
        Self {
            splits_words,
            adds_line_flag,
            ..changeable
        }
    }

    /// A digest of the parts of a command that must not change.
    pub(crate) fn rest_of(&self, command: &Command) -> u64 {
        let mut digest = rustc_hash::FxBuildHasher.build_hasher();
        command.directory.hash(&mut digest);
        let tokens = command
            .words
            .iter()
            .flat_map(|word| word.split(|c| self.splits_words && SEPARATORS.contains(&c)));
        tokens
            .filter(|token| !self.tokens.contains(*token))
            .for_each(|token| token.hash(&mut digest));
        digest.finish()
    }
}
