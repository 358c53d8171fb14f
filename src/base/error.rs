//! The one error type: what went wrong, why, and in which file.

use super::{Span, listed};
use indexmap::IndexSet;
use serde::Serialize;
use std::fmt::{self, Display};
use std::io::{self, ErrorKind};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// An error that concerns one input becomes an `Unchecked`, and the run continues.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Error {
    /// Empty until a caller that knows the file adds it.
    pub path: PathBuf,
    pub line: Option<usize>,
    pub column: Option<usize>,
    pub reason: Reason,
    pub message: String,
    /// Set if the operating system reported the error.
    pub io_kind: Option<ErrorKind>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Reason {
    Unreadable,
    UnknownFormat,
    Damaged,
    NoCuda,
    /// The verdict depends on a value that is unknown without running the build.
    UnknownValue,
    HiddenCommands,
    Limit,
    /// `inspect --lines` found no such function, or no machine code for it.
    NotListed,
    /// A bug in lineinfo-lint stopped the work on this input.
    Internal,
    /// The input has CUDA sources or a build for them, but nothing that was read compiles them.
    NotBuilt,
    /// A flag or a setting is wrong. This ends the run, so no report contains it.
    #[serde(skip)]
    Usage,
}

impl Reason {
    /// Whether a whole input gave nothing to judge. No setting lets that pass.
    pub(crate) fn is_blank_input(self) -> bool {
        matches!(self, Self::NoCuda | Self::NotBuilt)
    }
}

impl Error {
    pub(crate) fn new(reason: Reason, message: impl ToString) -> Self {
        Self {
            path: PathBuf::new(),
            line: None,
            column: None,
            reason,
            message: message.to_string(),
            io_kind: None,
        }
    }

    pub(crate) fn damaged(message: impl ToString) -> Self {
        Self::new(Reason::Damaged, message)
    }

    pub(crate) fn unreadable(message: impl ToString) -> Self {
        Self::new(Reason::Unreadable, message)
    }

    pub(crate) fn unsupported(message: impl ToString) -> Self {
        Self::new(Reason::UnknownFormat, message)
    }

    pub(crate) fn hidden(message: impl ToString) -> Self {
        Self::new(Reason::HiddenCommands, message)
    }

    pub(crate) fn unknown(message: impl ToString) -> Self {
        Self::new(Reason::UnknownValue, message)
    }

    pub(crate) fn usage(message: impl ToString) -> Self {
        Self::new(Reason::Usage, message)
    }

    /// A usage error for a name that is not among the `known` ones.
    pub(crate) fn no_such<'a>(
        what: &str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        const MOST_LISTED: usize = 40;
        let known: IndexSet<String> = known.into_iter().map(|name| format!("`{name}`")).collect();
        let choice = match known.len() {
            0 => "there are none".to_owned(),
            1 => format!("the only one is {}", known[0]),
            _ => format!("choose one of {}", listed(known, MOST_LISTED)),
        };
        Self::usage(format!("there is no {what} `{name}`; {choice}"))
    }

    pub(crate) fn limit(what: impl Display, limit: impl Display) -> Self {
        Self::new(
            Reason::Limit,
            format!("{what} exceeds the limit of {limit}"),
        )
    }

    pub(crate) fn too_large(what: impl Display, bytes: impl Display) -> Self {
        Self::limit(what, format_args!("{bytes} bytes"))
    }

    /// For a generated file whose end is missing.
    pub(crate) fn truncated(path: impl AsRef<Path>) -> Self {
        Self::damaged("this file is truncated; generate it again").in_file(path)
    }

    /// Sets the file, unless the error already has one. The innermost location is the most exact.
    pub(crate) fn in_file(mut self, path: impl AsRef<Path>) -> Self {
        if self.path.as_os_str().is_empty() {
            self.path = path.as_ref().to_owned();
        }
        self
    }

    /// Sets the file, line and column, unless the error already has a file.
    pub(crate) fn at(mut self, span: Option<Span>) -> Self {
        if let Some(span) = span
            && self.path.as_os_str().is_empty()
        {
            let position = span.position();
            (self.line, self.column) = (Some(position.line), Some(position.column));
            self.path = span.source.path.clone();
        }
        self
    }

    pub(crate) fn on_line(self, line: usize) -> Self {
        Self {
            line: Some(line),
            ..self
        }
    }

    /// Puts `context` and a colon before the message.
    pub(crate) fn context(self, context: impl Display) -> Self {
        Self {
            message: format!("{context}: {}", self.message),
            ..self
        }
    }

    pub(crate) fn in_member(self, member: Option<&str>) -> Self {
        member
            .into_iter()
            .fold(self, |error, name| error.context(format!("member {name}")))
    }

    pub(crate) fn is_not_found(&self) -> bool {
        self.io_kind == Some(ErrorKind::NotFound)
    }
}

/// The message alone. The caller decides how to show the path.
impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        // The number in "(os error 2)" does not help a user.
        let text = error.to_string();
        let message = text.split(" (os error").next().unwrap_or(&text);
        Self {
            io_kind: Some(error.kind()),
            ..Self::new(Reason::Unreadable, message)
        }
    }
}

/// Runs `work` on one input. A panic becomes an error, so that other inputs are still checked.
pub(crate) fn isolated<T>(path: &Path, work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(internal_error()))
        .map_err(|error| error.in_file(path))
}

fn internal_error() -> Error {
    Error::new(
        Reason::Internal,
        "internal error; please report this bug in lineinfo-lint",
    )
}
