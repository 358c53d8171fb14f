//! Finds the ignored compiles that an edit would change.

use crate::base::Word;
use crate::builds::{Build, Command};
use crate::policy::Exemptions;
use crate::rules::Rule;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// They are known by their sources, which are the same in each evaluation of a project.
#[derive(Clone, Copy)]
pub(crate) struct IgnoredCompiles<'a> {
    pub exemptions: &'a Exemptions<'a>,
    pub rule: Rule,
}

/// The compiles of one source before an edit.
struct SourceCompiles {
    /// Its path from the nearest folder that also has the command's folder.
    name: String,
    all: usize,
    unchanged: usize,
}

impl IgnoredCompiles<'_> {
    pub(super) fn may_include(self, command: &Command) -> bool {
        !self.exemptions.is_empty() && command.sources().any(|source| self.count(&source) > 0)
    }

    pub(super) fn are_in(self, build: &Build) -> bool {
        build
            .commands
            .iter()
            .any(|command| self.may_include(command))
    }

    /// The names of the sources that are left with fewer unchanged compiles than are ignored.
    pub(super) fn changed(self, before: &Build, after: &Build) -> Vec<String> {
        let mut left = FxHashMap::<_, usize>::default();
        for command in after
            .commands
            .iter()
            .filter(|command| self.may_include(command))
        {
            *left.entry(arguments_of(command)).or_default() += 1;
        }
        let mut sources = IndexMap::<PathBuf, SourceCompiles>::new();
        for command in before
            .commands
            .iter()
            .filter(|command| self.may_include(command))
        {
            let twins = left.entry(arguments_of(command)).or_default();
            let is_unchanged = *twins > 0;
            *twins = twins.saturating_sub(1);
            for source in command.sources() {
                let compiles = sources
                    .entry(source)
                    .or_insert_with_key(|source| SourceCompiles {
                        name: name_from(&command.directory, source),
                        all: 0,
                        unchanged: 0,
                    });
                compiles.all += 1;
                compiles.unchanged += usize::from(is_unchanged);
            }
        }
        sources
            .retain(|source, compiles| compiles.unchanged < compiles.all.min(self.count(source)));
        sources
            .into_values()
            .map(|compiles| compiles.name)
            .collect()
    }

    fn count(self, source: &Path) -> usize {
        self.exemptions.compiles_of(source, self.rule)
    }
}

/// A second copy of a flag changes nothing.
fn arguments_of(command: &Command) -> (&Path, BTreeSet<&str>) {
    (
        &command.directory,
        command.words.iter().map(Word::as_str).collect(),
    )
}

fn name_from(directory: &Path, source: &Path) -> String {
    let name = directory
        .ancestors()
        .find_map(|folder| source.strip_prefix(folder).ok());
    name.unwrap_or(source).to_string_lossy().into_owned()
}
