//! What a run could not see, took on trust, or left out.

use crate::base::disk;
use crate::base::text::Span;
use indexmap::IndexSet;
use serde::Serialize;
use std::io;
use std::path::PathBuf;

#[derive(Debug, Clone, Default)]
pub struct Coverage {
    pub unchecked: IndexSet<Unchecked>,
    pub assumed: IndexSet<String>,
    pub skipped: IndexSet<Skipped>,
    /// How many findings were ignored, or are of a rule that is off.
    pub ignored: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Unchecked {
    pub path: PathBuf,
    pub line: Option<usize>,
    pub reason: Reason,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Reason {
    Unreadable,
    UnknownFormat,
    Damaged,
    NoCuda,
    /// The verdict depends on something that is only known by running the build.
    UnknownValue,
    HiddenCommands,
    Limit,
    /// `inspect --lines` found no such function, or no machine code for it.
    NotListed,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Skipped {
    pub path: PathBuf,
    pub why: &'static str,
}

impl Unchecked {
    pub fn new(path: impl Into<PathBuf>, reason: Reason, message: impl ToString) -> Self {
        Self {
            path: path.into(),
            line: None,
            reason,
            message: message.to_string(),
        }
    }

    pub fn unreadable(path: impl Into<PathBuf>, error: &io::Error) -> Self {
        let is_limit = matches!(
            error.kind(),
            io::ErrorKind::FileTooLarge | io::ErrorKind::TimedOut
        );
        Self::new(
            path,
            if is_limit {
                Reason::Limit
            } else {
                Reason::Unreadable
            },
            disk::cause(error),
        )
    }

    /// A generated file that lacks its end.
    pub fn cut(path: impl Into<PathBuf>) -> Self {
        Self::new(path, Reason::Damaged, "it is cut short; generate it again")
    }

    /// At `span` if there is one, else at `path`.
    pub fn at(
        span: Option<Span>,
        path: impl Into<PathBuf>,
        reason: Reason,
        message: impl ToString,
    ) -> Self {
        match span {
            Some(span) => Self {
                line: Some(span.position().line),
                ..Self::new(&span.source.path, reason, message)
            },
            None => Self::new(path, reason, message),
        }
    }
}

impl Coverage {
    pub fn cannot_check(&mut self, unchecked: Unchecked) {
        self.unchecked.insert(unchecked);
    }

    pub fn assume(&mut self, what: impl Into<String>) {
        self.assumed.insert(what.into());
    }

    pub fn skip(&mut self, path: impl Into<PathBuf>, why: &'static str) {
        self.skipped.insert(Skipped {
            path: path.into(),
            why,
        });
    }

    pub fn absorb(&mut self, other: Self) {
        self.unchecked.extend(other.unchecked);
        self.assumed.extend(other.assumed);
        self.skipped.extend(other.skipped);
    }
}
