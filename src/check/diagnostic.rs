//! What the user is told.

pub use crate::base::text::Edit;
use crate::base::text::{Span, Word};
use crate::rules::{Rewrite, Rule, Severity};
use serde::Serialize;
use std::path::PathBuf;

/// One cause, with everything that it affects.
#[derive(Debug, Clone)]
pub struct Diagnostic {
    pub rule: Rule,
    pub severity: Severity,
    pub message: String,
    pub place: Place,
    pub anchor: Option<Anchor>,
    /// A few words to stand under the underlined text.
    pub label: String,
    pub related: Vec<(Span, String)>,
    pub notes: Vec<String>,
    pub help: Vec<String>,
    pub affected: Vec<Affected>,
    pub parts: Vec<Part>,
    pub fix: Option<Fix>,
    /// What the affected images spend on line information, where the rule is about that.
    pub line_cost: Option<crate::binaries::LineCost>,
}

/// One command's share of a finding, by which it can be ignored apart from the others.
#[derive(Debug, Clone)]
pub struct Part {
    pub affected: Vec<Affected>,
    /// Where the finding would stand if it were about this command alone.
    pub site: Option<Span>,
    /// Empty unless they come from a Makefile or script.
    pub words: Vec<Word>,
    pub edits: Vec<Edit>,
}

impl Part {
    /// The blanks between the words lead to a recipe that is all variables.
    pub fn written_at(&self) -> impl Iterator<Item = Span> {
        self.site.iter().cloned().chain(
            self.words
                .iter()
                .flat_map(|word| word.spans().chain(word.following())),
        )
    }
}

#[derive(Debug, Clone)]
pub struct Place {
    pub path: PathBuf,
    pub member: Option<String>,
    pub span: Option<Span>,
}

/// The source line that stands for a finding in a binary, in the formats that need one.
#[derive(Debug, Clone)]
pub struct Anchor {
    pub path: PathBuf,
    pub line: usize,
}

impl Place {
    /// At `span` if there is one, else the whole of `path`.
    pub fn at(span: Option<Span>, path: &std::path::Path) -> Self {
        Self {
            path: span
                .as_ref()
                .map_or(path, |span| &span.source.path)
                .to_owned(),
            member: None,
            span,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Affected {
    pub kind: AffectedKind,
    /// A source file as the command names it, or a mangled symbol.
    pub name: String,
    pub path: PathBuf,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum AffectedKind {
    Compile,
    Link,
    Kernel,
    Function,
}

impl Affected {
    pub fn is_function(&self) -> bool {
        matches!(self.kind, AffectedKind::Kernel | AffectedKind::Function)
    }

    pub fn display_name(&self) -> String {
        if self.is_function() {
            crate::binaries::demangle(&self.name)
        } else {
            self.name.clone()
        }
    }
}

#[derive(Debug, Clone)]
pub struct Fix {
    pub safety: Safety,
    pub edits: Vec<Edit>,
    /// The first affected command, as it is and as it should be.
    pub command: Option<Rewrite>,
    /// The step that makes the build notice the change.
    pub afterwards: Option<String>,
    /// Whether the edits are known to reach everything affected, without evaluating them.
    pub is_whole: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Safety {
    /// Only adds or repairs line information in a hand-written file.
    Safe,
    /// Changes the generated code.
    Unsafe,
    /// For the user to carry out.
    Shown,
}
