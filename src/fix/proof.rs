//! Proves edits by evaluating the edited text: the finding is gone, and nothing else has changed.
//!
//! Commands before and after the edit are matched by a digest that leaves out the words that the
//! fix may change. Any other difference gives a new digest, and so fails the proof.

use super::patch::edited;
use super::reach::{OtherConfiguration, Readers};
use crate::base::{Coverage, Edit, Files};
use crate::builds::make::{self, Project};
use crate::builds::{Build, Command};
use crate::load::{Goal, Settings};
use crate::rules::{self, Change, Finding, Rule, Severity, Superseded};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::OnceCell;
use std::hash::{BuildHasher, Hash, Hasher};

pub(crate) struct Prover<'a, 'r> {
    pub build: &'a Build,
    pub project: &'a Project,
    settings: &'a Settings,
    pub files: &'a Files,
    pub readers: &'a Readers<'r>,
    other_configuration: OnceCell<OtherConfiguration>,
    /// The findings before any edit, including those that policy removed.
    findings: OnceCell<Vec<(usize, Box<Finding>)>>,
}

/// The words that a set of changes may add or remove.
pub(crate) struct Changeable {
    tokens: FxHashSet<String>,
    /// Whether some change is to a part of a word, so that words are compared piece by piece.
    splits_words: bool,
}

const SEPARATORS: [char; 4] = [',', ' ', '=', '"'];

impl Changeable {
    pub(crate) fn of<'c>(changes: impl Iterator<Item = &'c Change>) -> Self {
        let mut changeable = Self {
            tokens: FxHashSet::default(),
            splits_words: false,
        };
        let mut allow = |word: &str| {
            if !changeable.tokens.contains(word) {
                changeable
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
            ..changeable
        }
    }

    /// A digest of the parts of a command that must not change.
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

impl<'a, 'r> Prover<'a, 'r> {
    pub(crate) fn new(
        build: &'a Build,
        project: &'a Project,
        settings: &'a Settings,
        readers: &'a Readers<'r>,
    ) -> Self {
        Self {
            build,
            project,
            settings,
            files: readers.files,
            readers,
            other_configuration: OnceCell::new(),
            findings: OnceCell::new(),
        }
    }

    /// The configuration that the fix of `finding` must leave alone. Line information for a profile
    /// is harmless in any configuration.
    pub(crate) fn protected_from(&self, finding: &Finding) -> Option<&OtherConfiguration> {
        let of_project = || OtherConfiguration::of(self.project, self.files);
        (finding.alters_code || self.settings.goal != Goal::Profile)
            .then(|| self.other_configuration.get_or_init(of_project))
    }

    fn findings_of(&self, build: &Build) -> Vec<(usize, Box<Finding>)> {
        rules::check_build(build, self.settings, &mut Coverage::default())
    }

    /// Whether `edits` fix `rule` in `commands` and change nothing else.
    pub(crate) fn proves(
        &self,
        edits: &[Edit],
        changeable: &Changeable,
        rule: Rule,
        commands: &[usize],
    ) -> bool {
        if self.project.is_cut_short {
            return false;
        }
        let after = make::read(&self.project.options, &self.files.with(edited(edits)));
        let Some(project) = after.project() else {
            return false;
        };
        let digests = |build: &Build| {
            build
                .commands
                .iter()
                .map(|command| changeable.rest_of(command))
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
        // Adding or removing `-lineinfo` turns one warning about `-G` into the other, which is not a new finding.
        let is_error = |rule: Rule| rule.heading().level == Severity::Error;
        let family = |rule: Rule| if is_error(rule) { rule } else { rule.fault() };

        let known = std::cell::LazyCell::new(|| {
            let before = self.findings.get_or_init(|| self.findings_of(self.build));
            FxHashSet::from_iter(
                before
                    .iter()
                    .map(|(index, finding)| (old[*index], family(finding.rule()))),
            )
        });
        let fixed: FxHashSet<u64> = commands.iter().map(|&index| old[index]).collect();
        let hid_others = rule
            .row()
            .supersedes
            .contains(&Superseded::WarningsAndNotes);
        self.findings_of(&after).iter().all(|(index, finding)| {
            let (digest, found) = (new[*index], finding.rule());
            let is_same_fault = found == rule || is_error(rule) && found.fault() == rule.fault();
            let is_allowed = finding.severity == Severity::Note
                || hid_others
                || known.contains(&(digest, family(found)));
            is_allowed && !(is_same_fault && fixed.contains(&digest))
        })
    }
}
