//! The output formats, each in its own file.

mod annotation;
mod change;
pub(crate) mod concise;
pub(crate) mod crashes;
pub(crate) mod explain;
pub(crate) mod gate;
pub(crate) mod github;
pub(crate) mod gitlab;
pub(crate) mod human;
pub(crate) mod init;
pub(crate) mod inspect;
pub(crate) mod json;
pub(crate) mod junit;
mod overview;
mod packages;
pub(crate) mod page;
pub(crate) mod profiled;
pub(crate) mod repair;
pub(crate) mod resolve;
pub(crate) mod sarif;
#[cfg(test)]
mod schema;
mod snippet;
pub(crate) mod source_view;
mod step;
pub(crate) mod verbosity;
pub(crate) mod why;
mod wrapping;

use regex::{Captures, regex};
use serde::Serialize;
use std::borrow::Cow;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Shows paths relative to a base folder where that helps.
pub(crate) struct Paths {
    pub base: PathBuf,
}

impl Paths {
    /// Uses the top of the repository as the base, if there is a repository.
    pub(crate) fn in_repository(&self) -> Self {
        Self {
            base: crate::base::disk::project_root(&self.base).to_owned(),
        }
    }

    pub(crate) fn show(&self, path: &Path) -> String {
        match self.relative(path) {
            Some(relative) if relative.as_os_str().is_empty() => ".".into(),
            Some(relative) => relative
                .to_string_lossy()
                .replace(std::path::MAIN_SEPARATOR, "/"),
            None => path.to_string_lossy().into_owned(),
        }
    }

    /// A path that only a log knows, or that shares no folder with the base, has no useful relative form.
    fn relative(&self, path: &Path) -> Option<PathBuf> {
        let shared = path
            .components()
            .zip(self.base.components())
            .take_while(|(ours, theirs)| ours == theirs);
        let is_near = path.starts_with(&self.base) || (shared.count() > 1 && path.exists());
        if !is_near {
            return None;
        }
        pathdiff::diff_paths(path, &self.base)
    }

    /// `lib.a(member.o)` for a member of an archive.
    pub(crate) fn show_member(&self, path: &Path, member: Option<&str>) -> String {
        member.map_or_else(
            || self.show(path),
            |member| format!("{}({member})", self.show(path)),
        )
    }
}

fn with_position(path: String, line: Option<usize>, column: Option<usize>) -> String {
    let numbers = line.into_iter().chain(column);
    numbers.fold(path, |text, number| format!("{text}:{number}"))
}

/// Makes the user's text safe for a terminal and a CI log: no escape sequence, no line of its own, no command.
pub(crate) fn inert(text: &str) -> Cow<'_, str> {
    // CI runners obey `::` at the start of a line, and `##[` or `##vso[` anywhere in it.
    let opens_command = text.trim_start().starts_with("::");
    if !opens_command && !text.contains(is_active) && !text.contains("##") {
        return text.into();
    }
    let escaped: String = text.chars().map(escape_if_active).collect();
    let escaped = escaped
        .replace("##[", r"##\[")
        .replace("##vso[", r"##vso\[");
    if opens_command {
        escaped.replacen("::", r"\::", 1)
    } else {
        escaped
    }
    .into()
}

fn is_active(c: char) -> bool {
    (c.is_control() && c != '\t')
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

fn escape_if_active(c: char) -> String {
    if is_active(c) {
        c.escape_default().to_string()
    } else {
        c.to_string()
    }
}

/// Also escapes what JSON allows in a string, but a terminal or a CI runner would act on.
fn write_json(out: &mut dyn Write, value: &impl Serialize) -> io::Result<()> {
    let active_pattern = regex!(r"[\x7f-\x9f]|##(vso)?\[");
    let text = serde_json::to_string_pretty(value)?;
    let escape = |c: char| format!("\\u{:04x}", c as u32);
    let escaped = |found: &Captures| found[0].chars().map(escape).collect::<String>();
    writeln!(out, "{}", active_pattern.replace_all(&text, escaped))
}
