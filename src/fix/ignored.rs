//! The compiles whose fault the user ignores. A fix for other compiles must leave them as they are.

use crate::base::Word;
use crate::builds::{Build, Command};
use crate::check::IgnoredSources;
use crate::rules::Rule;
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};

/// They are known by their sources, which are the same in each evaluation of a project.
pub(crate) struct IgnoredCompiles {
    sources: FxHashSet<PathBuf>,
}

impl IgnoredCompiles {
    pub(super) fn of(all: &IgnoredSources, rule: Rule) -> Self {
        Self {
            sources: all.get(&rule.fault()).cloned().unwrap_or_default(),
        }
    }

    /// A comment can ignore one of two compiles of a source. The other, `command`, may then change.
    pub(super) fn release(&mut self, command: &Command) {
        if command.sources().all(|path| self.sources.contains(&path)) {
            for path in command.sources() {
                self.sources.remove(&path);
            }
        }
    }

    pub(super) fn includes(&self, command: &Command) -> bool {
        !self.sources.is_empty() && command.sources().any(|path| self.sources.contains(&path))
    }

    pub(super) fn are_in(&self, build: &Build) -> bool {
        build.commands.iter().any(|command| self.includes(command))
    }

    /// The sources of the ignored compiles that an edit changed, as their commands name them.
    pub(super) fn changed(&self, before: &Build, after: &Build) -> Vec<String> {
        let unchanged: FxHashSet<_> = self.commands_in(after).map(as_text).collect();
        self.commands_in(before)
            .filter(|command| !unchanged.contains(&as_text(command)))
            .flat_map(|command| &command.invocation.sources)
            .map(|source| source.to_string())
            .collect()
    }

    fn commands_in<'b>(&self, build: &'b Build) -> impl Iterator<Item = &'b Command> {
        build
            .commands
            .iter()
            .filter(|command| self.includes(command))
    }
}

fn as_text(command: &Command) -> (&Path, Vec<&str>) {
    (
        &command.directory,
        command.words.iter().map(Word::as_str).collect(),
    )
}
