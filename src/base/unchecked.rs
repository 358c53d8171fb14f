//! Something that could not be checked, and what would settle it.

use super::{BuildTag, Error, Span, Step};
use std::path::{Path, PathBuf};

/// Stands for a build command that is not known.
pub(crate) const ANY_BUILD: &str = "BUILD_COMMAND";

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Unchecked {
    pub error: Error,
    pub step: Option<Step>,
    pub watching: Watching,
    /// The build file that a step runs, if its commands are what is unknown. The item is reported
    /// only if that file is not read.
    pub hidden_file: Option<PathBuf>,
    pub build: BuildTag,
}

/// Whether `lineinfo-lint run` would settle it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum Watching {
    Undecided,
    /// It would, around this command.
    Settles(Step),
    Useless,
}

impl From<Error> for Unchecked {
    fn from(error: Error) -> Self {
        Self {
            error,
            step: None,
            watching: Watching::Undecided,
            hidden_file: None,
            build: BuildTag::default(),
        }
    }
}

impl Unchecked {
    pub(crate) fn in_file(self, path: impl AsRef<Path>) -> Self {
        Self {
            error: self.error.in_file(path),
            ..self
        }
    }

    /// Adds that `lineinfo-lint run` around `command` would settle it too.
    pub(crate) fn or_run(self, command: impl Into<Step>) -> Self {
        Self {
            watching: Watching::Settles(command.into()),
            ..self
        }
    }

    pub(crate) fn at(self, span: Option<Span>) -> Self {
        Self {
            error: self.error.at(span),
            ..self
        }
    }
}

impl Error {
    pub(crate) fn with_step(self, step: impl Into<Step>) -> Unchecked {
        Unchecked {
            step: Some(step.into()),
            ..self.into()
        }
    }

    pub(crate) fn settled_by(self, command: impl Into<Step>) -> Unchecked {
        Unchecked::from(self).or_run(command)
    }

    /// For a build that would stop, so that watching it would show nothing.
    pub(crate) fn settled_only_by(self, step: impl Into<Step>) -> Unchecked {
        Unchecked {
            step: Some(step.into()),
            ..self.not_settled_by_run()
        }
    }

    pub(crate) fn not_settled_by_run(self) -> Unchecked {
        Unchecked {
            watching: Watching::Useless,
            ..self.into()
        }
    }
}
