//! What the shell asks of the world around it.

use crate::base::text::{Span, Traced, Word};
use std::path::Path;
use std::sync::Arc;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Success,
    Failure,
    Unknown,
}

impl From<Option<bool>> for Status {
    fn from(holds: Option<bool>) -> Self {
        holds.map_or(Self::Unknown, |holds| {
            if holds { Self::Success } else { Self::Failure }
        })
    }
}

impl Status {
    pub fn holds(self) -> Option<bool> {
        (self != Self::Unknown).then_some(self == Self::Success)
    }
}

/// A program that the script would start.
pub struct Call<'a> {
    pub words: Vec<Word>,
    pub directory: &'a Arc<Path>,
    /// The variables that the script exports or sets for this program.
    pub environment: Vec<(String, Word)>,
    /// What a pipe feeds it.
    pub input: Option<&'a Word>,
    /// Whether it runs only in one arm of an unknown condition.
    pub is_conditional: bool,
}

pub struct Outcome {
    pub status: Status,
    /// `None` when it cannot be known.
    pub output: Option<Traced>,
}

impl Outcome {
    pub const UNKNOWN: Self = Self {
        status: Status::Unknown,
        output: None,
    };

    pub fn silent(status: Status) -> Self {
        Self {
            status,
            output: Some(Traced::default()),
        }
    }

    pub fn printing(text: impl Into<String>) -> Self {
        Self {
            status: Status::Success,
            output: Some(Traced::plain(text)),
        }
    }
}

/// The world outside the script.
pub trait Host {
    fn run(&mut self, call: Call) -> Outcome;

    /// Otherwise the text is one of many recorded commands, and gets work in proportion to its length.
    fn runs_scripts(&self) -> bool {
        false
    }

    /// Whether the evaluation that the script is a part of has passed its own limit.
    fn is_out_of_work(&mut self) -> bool {
        false
    }

    /// An inherited variable. `None` when it cannot be known.
    fn variable(&mut self, _name: &str) -> Option<Word> {
        None
    }

    /// Whether `test -f` and its kin hold. `None` when it cannot be known.
    fn has_file(&mut self, _test: &str, _path: &Path) -> Option<bool> {
        None
    }

    /// The names that match a pattern, as the shell would list them.
    fn glob(&mut self, _directory: &Path, _pattern: &str) -> Vec<String> {
        Vec::new()
    }

    fn read(&mut self, _path: &Path) -> Option<Word> {
        None
    }

    fn write(&mut self, _path: &Path, _text: Word, _append: bool) {}

    /// Picks the arm of an unknown condition whose variables live on.
    fn choose(&mut self, _condition: Option<Span>) -> bool {
        true
    }
}
