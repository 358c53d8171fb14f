//! Defines the interface through which the shell evaluator runs programs and accesses files.

use crate::base::{Error, Span, Traced, Word};
use std::path::Path;
use std::sync::Arc;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Status {
    Success,
    Failure,
    /// Unknown only because of the script's arguments or inherited variables. Holds the answer for
    /// when they are unset.
    Likely(bool),
    #[default]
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
    pub(crate) fn holds(self) -> Option<bool> {
        if !matches!(self, Self::Success | Self::Failure) {
            return None;
        }
        Some(self == Self::Success)
    }

    /// The certain or likely answer.
    pub(super) fn expected(self) -> Option<bool> {
        match self {
            Self::Likely(holds) => Some(holds),
            _ => self.holds(),
        }
    }

    pub(super) fn negated(self) -> Self {
        match self {
            Self::Likely(holds) => Self::Likely(!holds),
            _ => self.holds().map(|holds| !holds).into(),
        }
    }

    /// Success if both succeed.
    pub(super) fn and(self, other: Self) -> Self {
        match (self, other) {
            (Self::Failure, _) | (_, Self::Failure) => Self::Failure,
            (Self::Success, status) | (status, Self::Success) => status,
            (Self::Likely(false), _) | (_, Self::Likely(false)) => Self::Likely(false),
            _ if self == other => self,
            _ => Self::Unknown,
        }
    }
}

/// A program that the script would start.
pub(crate) struct Call<'a> {
    pub words: Vec<Word>,
    pub directory: &'a Arc<Path>,
    /// The variables that the script exports or sets for this program.
    pub environment: Vec<(String, Word)>,
    /// The standard input from a pipe, if any.
    pub input: Option<&'a Word>,
    /// Whether the program runs in only one branch of an unknown condition.
    pub is_conditional: bool,
    /// Whether it runs only if the script gets other arguments or variables than this check has.
    pub is_doubtful: bool,
}

impl<'a> Call<'a> {
    /// A program that is known to have started.
    pub(crate) fn certain(
        words: Vec<Word>,
        directory: &'a Arc<Path>,
        environment: Vec<(String, Word)>,
    ) -> Self {
        Self {
            words,
            directory,
            environment,
            input: None,
            is_conditional: false,
            is_doubtful: false,
        }
    }
}

pub(crate) struct Outcome {
    pub status: Status,
    /// `None` if the output is unknown.
    pub output: Option<Traced>,
}

impl Outcome {
    pub(crate) const UNKNOWN: Self = Self {
        status: Status::Unknown,
        output: None,
    };

    pub(crate) fn silent(status: Status) -> Self {
        Self {
            status,
            output: Some(Traced::default()),
        }
    }

    pub(crate) fn printing(text: impl Into<String>) -> Self {
        Self {
            status: Status::Success,
            output: Some(Traced::plain(text)),
        }
    }
}

/// Provides programs, files and inherited variables to the shell.
pub(crate) trait Host {
    fn run(&mut self, call: Call) -> Outcome;

    /// Whether the host runs whole scripts. If not, the text is one of many recorded commands, and
    /// its work limit is proportional to its length.
    fn runs_scripts(&self) -> bool {
        false
    }

    /// Whether the enclosing evaluation has exceeded its own work limit.
    fn is_out_of_work(&mut self) -> bool {
        false
    }

    /// The value of an inherited variable, or `None` if it is unknown.
    fn variable(&mut self, _name: &str) -> Option<Word> {
        None
    }

    /// The result of a file test such as `test -f`, or `None` if it is unknown.
    fn has_file(&mut self, _test: &str, _path: &Path) -> Option<bool> {
        None
    }

    /// Whether `cd` may fail, because the folder is missing and nothing so far can have made it.
    fn may_lack_folder(&mut self, _path: &Path) -> bool {
        false
    }

    /// The names that match a pattern, as the shell would list them.
    fn glob(&mut self, _directory: &Path, _pattern: &str) -> Vec<String> {
        Vec::new()
    }

    fn read(&mut self, _path: &Path) -> Option<Word> {
        None
    }

    /// The contents of a file that is copied, if it is small enough to hold settings.
    fn small_text(&mut self, _path: &Path) -> Option<Word> {
        None
    }

    fn write(&mut self, _path: &Path, _text: Word, _append: bool) {}

    /// Whether the host evaluates the script again with the other answer of `choose`. If not, it is
    /// never asked, and what two branches disagree on becomes unknown.
    fn explores(&self) -> bool {
        false
    }

    /// Chooses which branch of an unknown condition keeps its variables. `true` selects the first.
    fn choose(&mut self, _condition: Option<Span>, likely: Option<bool>) -> bool {
        likely.unwrap_or(true)
    }

    /// Reports commands that the script runs and that cannot be read, such as `eval` of unknown text.
    fn cannot_follow(&mut self, _error: Error) {}
}
