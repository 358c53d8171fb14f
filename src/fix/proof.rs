//! Proves edits by evaluating the edited text: the finding is gone, and nothing else has changed.

use super::edited;
use crate::base::disk::Files;
use crate::base::unchecked::Coverage;
use crate::builds::make::{self, Project};
use crate::builds::{Build, BuildKind, Command};
use crate::check::diagnostic::Edit;
use crate::load::settings::Settings;
use crate::rules::{self, Change, Hit, Rule, Severity};
use rustc_hash::{FxHashMap, FxHashSet};
use std::hash::{BuildHasher, Hash, Hasher};

pub struct Prover<'a> {
    pub build: &'a Build,
    pub project: &'a Project,
    pub hits: &'a [(usize, Hit)],
    pub settings: &'a Settings,
    pub files: &'a Files,
}

/// The words that a set of changes may add or take away.
pub struct Mendable {
    tokens: FxHashSet<String>,
    /// Whether some change is to a part of a word, so that words are compared piece by piece.
    splits_words: bool,
}

const SEPARATORS: [char; 4] = [',', ' ', '=', '"'];

impl Mendable {
    pub fn of<'c>(changes: impl Iterator<Item = &'c Change>) -> Self {
        let mut mendable = Self {
            tokens: FxHashSet::default(),
            splits_words: false,
        };
        let mut allow = |word: &str| {
            if !mendable.tokens.contains(word) {
                mendable
                    .tokens
                    .extend(word.split(SEPARATORS).chain([word]).map(str::to_owned));
            }
        };
        let mut splits_words = false;
        for change in changes {
            if let Change::Add(text) | Change::Replace(_, text) = change {
                allow(text);
            }
            if let Change::Remove(flag) | Change::Replace(flag, _) = change {
                flag.extent.iter().for_each(|word| allow(word));
                splits_words |= flag
                    .extent
                    .iter()
                    .any(|word| word.starts_with([',', ' ']) || word.ends_with([',', ' ']));
            }
        }
        Self {
            splits_words,
            ..mendable
        }
    }

    /// A digest of what must stay as it is.
    fn rest_of(&self, command: &Command) -> u64 {
        let mut digest = rustc_hash::FxBuildHasher.build_hasher();
        command.directory.hash(&mut digest);
        let tokens = command
            .words
            .iter()
            .flat_map(|word| word.split(|c| self.splits_words && SEPARATORS.contains(&c)));
        tokens
            .filter(|token| !self.tokens.contains(*token))
            .for_each(|token| token.hash(&mut digest));
        digest.finish()
    }
}

impl Prover<'_> {
    /// Whether `edits` rid `commands` of `rule`.
    pub fn proves(
        &self,
        edits: &[Edit],
        mendable: &Mendable,
        rule: Rule,
        commands: &[usize],
    ) -> bool {
        if self.project.is_cut_short {
            return false;
        }
        let after = make::read(&self.project.options, &self.files.with(edited(edits)));
        let BuildKind::Project(project) = &after.kind else {
            return false;
        };
        let digests = |build: &Build| {
            build
                .commands
                .iter()
                .map(|command| mendable.rest_of(command))
                .collect::<Vec<u64>>()
        };
        let (old, new) = (digests(self.build), digests(&after));
        let mut strays = FxHashMap::<u64, usize>::default();
        for (digest, command) in old.iter().zip(&self.build.commands) {
            strays
                .entry(*digest)
                .and_modify(|most| *most = command.invocation.strays.len().max(*most))
                .or_insert(command.invocation.strays.len());
        }
        let same_commands = new.iter().collect::<FxHashSet<_>>().len() == strays.len()
            && new.iter().zip(&after.commands).all(|(digest, command)| {
                strays
                    .get(digest)
                    .is_some_and(|&most| command.invocation.strays.len() <= most)
            });
        if !same_commands
            || project.trace.other_programs != self.project.trace.other_programs
            || after.coverage.unchecked.len() > self.project.unchecked
        {
            return false;
        }
        // One rule about `-G` takes the other's place when the line flag arrives or leaves.
        let family = |rule: Rule| {
            if rule == Rule::DebugOverridesLineinfo {
                rule.fault()
            } else {
                rule
            }
        };
        let known: FxHashSet<_> = self
            .hits
            .iter()
            .map(|(index, hit)| (old[*index], family(hit.rule)))
            .collect();
        let mended: FxHashSet<u64> = commands.iter().map(|&index| old[index]).collect();
        let lacks_lines = |rule: Rule| rule.fault() == Rule::MissingLineTable;
        rules::check_build(&after, self.settings, &mut Coverage::default())
            .iter()
            .all(|(index, hit)| {
                let remains = mended.contains(&new[*index])
                    && (hit.rule == rule || (lacks_lines(rule) && lacks_lines(hit.rule)));
                !remains
                    && (hit.severity() == Severity::Note
                        || rule == Rule::RejectedFlags
                        || known.contains(&(new[*index], family(hit.rule))))
            })
    }
}
