//! Finds the statements that throw a line flag away, such as a `set()` that replaces `CMAKE_CUDA_FLAGS`.

use super::CmakeEvaluator;
use crate::base::{Edit, Span, Word};
use crate::builds::eval::flags::mentions;
use crate::builds::eval::forking::Scope;
use crate::toolchain::{is_line_flag, mentions_line_flag};
use regex::regex;
use std::path::{Path, PathBuf};

const MOST_DISCARDS: usize = 64;

#[derive(Clone)]
pub(super) struct Discard {
    pub call: Span,
    /// Where the lost flag is written, if it is in the project's text.
    pub flag: Option<Span>,
    /// The variable or the property that had the flag.
    pub holder: String,
    /// The source folder whose targets lose the flag. `None` if only one target does.
    pub folder: Option<PathBuf>,
}

impl Discard {
    /// The edit that makes `set(NAME "...")` keep the earlier value.
    pub(super) fn opening(&self) -> Option<Edit> {
        let start = regex!(r#"(?i)^set\s*\(\s*CMAKE_CUDA_FLAGS\w*\s+""#).find(self.call.text())?;
        let at = self.call.start + start.end();
        Some(
            self.call
                .source
                .span(at..at)
                .replaced_by(format!("${{{}}} ", self.holder)),
        )
    }
}

impl CmakeEvaluator<'_> {
    /// Called before the variable `name` gets `new`.
    pub(super) fn note_discard(&mut self, scope: Scope, name: &str, new: Option<&Word>) {
        let is_named_for_flags = ["FLAG", "flag", "OPT", "opt"]
            .iter()
            .any(|part| name.contains(part));
        if !is_named_for_flags || new.is_some_and(|new| mentions_line_flag(new)) {
            return;
        }
        let old = if scope == self.scope {
            self.variable(name)
        } else {
            self.variables.get(scope, name).cloned().flatten()
        };
        if let Some(mut discard) = old.and_then(|old| self.discard_of(&old, name)) {
            discard.folder = self.path(".");
            self.record_discard(discard);
        }
    }

    /// What the running call does if it replaces `old`, the value of `holder`.
    pub(super) fn discard_of(&self, old: &Word, holder: &str) -> Option<Discard> {
        if !mentions_line_flag(old) {
            return None;
        }
        Some(Discard {
            call: self.current.clone()?,
            flag: mentions(old).find(|word| is_line_flag(word))?.span(),
            holder: holder.to_owned(),
            folder: None,
        })
    }

    pub(super) fn record_discard(&mut self, discard: Discard) {
        if self.discards.len() < MOST_DISCARDS {
            self.followed.extend(
                discard
                    .flag
                    .clone()
                    .map(|flag| (flag, "this flag is replaced later")),
            );
            self.discards.push(discard);
        }
    }

    /// The last statement that took the flag from the targets in `folder`. `variable` holds their flags.
    pub(super) fn discard_above(&self, folder: &Path, variable: &str) -> Option<&Discard> {
        let of_type = format!(
            "{variable}_{}",
            self.value("CMAKE_BUILD_TYPE").to_ascii_uppercase()
        );
        self.discards.iter().rev().find(|discard| {
            let name = discard.holder.as_str();
            let is_projects_own =
                !name.starts_with("CMAKE_") && !name.starts_with("CUDA_NVCC_FLAGS");
            discard
                .folder
                .as_ref()
                .is_some_and(|above| folder.starts_with(above))
                && (name == variable || name == of_type || is_projects_own)
        })
    }
}
