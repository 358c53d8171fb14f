//! The loop behind `--fix` and `--diff`: it applies fixes in memory until none is left.

use super::Patch;
use crate::base::{Edit, Files};
use crate::check::{Affected, Analysis, Diagnostic, Fix, Safety};
use crate::load::Facts;
use crate::rules::{Rule, Severity};
use rustc_hash::FxHashSet;

/// Each pass applies the fixes of one rule in one build, because they were proved without the other edits.
const MOST_PASSES: usize = 24;

/// A rule in a named build.
type Topic = (Rule, Option<String>);

fn topic_of(found: &Diagnostic) -> Topic {
    (found.rule(), found.build.name.clone())
}

#[derive(Clone)]
pub(crate) struct Applied {
    pub rule: Rule,
    pub fix: Fix,
    build: Option<String>,
    affected: Vec<Affected>,
}

impl Applied {
    fn of(found: &Diagnostic, fix: Fix) -> Self {
        Self {
            rule: found.rule(),
            fix,
            build: found.build.name.clone(),
            affected: found.affected.clone(),
        }
    }

    /// A CMake tree keeps its old commands until it is configured again, so a fixed finding is found again.
    pub(crate) fn covers(&self, found: &Diagnostic) -> bool {
        self.rule == found.rule()
            && self.build == found.build.name
            && self.fix.is_whole
            && self.affected == found.affected
    }
}

/// Loads and checks the project as `files` has it.
pub(crate) trait Checker {
    fn load(&self, files: &Files) -> Vec<Facts>;
    fn diagnose<'a>(&self, facts: &'a [Facts], files: &Files) -> Analysis<'a>;
}

/// What is left when no plain fix applies.
#[derive(Default)]
struct Remainder {
    errors: FxHashSet<Topic>,
    unchecked: usize,
    /// The fixes that take a flag from another build.
    displacing: Vec<(Topic, Applied)>,
}

struct Fixer<'a> {
    checker: &'a dyn Checker,
    files: &'a Files,
    most: Safety,
    patch: Patch,
    applied: Vec<Applied>,
    facts: Vec<Facts>,
}

/// Returns the patch, the fixes in it, and the facts after it. `files` keeps the edits.
pub(crate) fn apply(
    checker: &dyn Checker,
    files: &Files,
    facts: Vec<Facts>,
    most: Safety,
) -> (Patch, Vec<Applied>, Vec<Facts>) {
    let mut fixer = Fixer {
        checker,
        files,
        most,
        patch: Patch::default(),
        applied: Vec::new(),
        facts,
    };
    let mut remainder = fixer.converge();
    let mut tried = FxHashSet::default();
    while let Some((topic, _)) = remainder
        .displacing
        .iter()
        .find(|(topic, _)| !tried.contains(topic))
    {
        let topic = topic.clone();
        if let Some(next) = fixer.try_displacing(&topic, &remainder) {
            remainder = next;
        }
        tried.insert(topic);
    }
    (fixer.patch, fixer.applied, fixer.facts)
}

impl Fixer<'_> {
    fn converge(&mut self) -> Remainder {
        for _ in 0..MOST_PASSES * self.facts.len() {
            let mut analysis = self.checker.diagnose(&self.facts, self.files);
            analysis
                .diagnostics
                .retain(|found| !self.applied.iter().any(|done| done.covers(found)));
            let ready = self.ready(&analysis.diagnostics);
            if ready.is_empty() {
                return Remainder::of(&analysis);
            }
            drop(analysis);
            self.adopt(ready);
        }
        Remainder::of(&self.checker.diagnose(&self.facts, self.files))
    }

    /// The fixes of the first topic that has any.
    fn ready(&self, diagnostics: &[Diagnostic]) -> Vec<Applied> {
        let mut first = None;
        let mut ready = Vec::new();
        for found in diagnostics {
            if let Some(fix) = &found.fix
                && fix.safety <= self.most
                && !fix.edits.is_empty()
                && *first.get_or_insert_with(|| topic_of(found)) == topic_of(found)
            {
                ready.push(Applied::of(found, fix.clone()));
            }
        }
        ready
    }

    fn adopt(&mut self, fixes: Vec<Applied>) {
        let edits: Vec<Edit> = fixes
            .iter()
            .flat_map(|one| &one.fix.edits)
            .cloned()
            .collect();
        for source in self.patch.add(&edits) {
            self.files.substitute(source);
        }
        self.applied.extend(fixes);
        self.facts = self.checker.load(self.files);
    }

    /// Takes a flag out of shared text, and lets the other builds get it back. If they cannot, it undoes all that.
    fn try_displacing(&mut self, topic: &Topic, before: &Remainder) -> Option<Remainder> {
        let saved_files = self.files.with(Vec::new());
        let saved_patch = self.patch.clone();
        let saved_count = self.applied.len();
        let fixes = before.displacing.iter().filter(|(own, _)| own == topic);
        self.adopt(fixes.map(|(_, fix)| fix.clone()).collect());
        let after = self.converge();
        if !after.errors.contains(topic)
            && after.errors.is_subset(&before.errors)
            && after.unchecked <= before.unchecked
        {
            return Some(after);
        }
        self.files.restore(&saved_files);
        self.patch = saved_patch;
        self.applied.truncate(saved_count);
        self.facts = self.checker.load(self.files);
        None
    }
}

impl Remainder {
    fn of(analysis: &Analysis) -> Self {
        let mut remainder = Self {
            unchecked: analysis.coverage.unchecked.len(),
            ..Self::default()
        };
        for found in analysis
            .diagnostics
            .iter()
            .filter(|found| found.severity == Severity::Error)
        {
            remainder.errors.insert(topic_of(found));
            if found.displacing_edits.is_empty() {
                continue;
            }
            let fix = Fix {
                safety: Safety::Safe,
                edits: found.displacing_edits.clone(),
                command: None,
                afterwards: None,
                is_whole: false,
            };
            remainder
                .displacing
                .push((topic_of(found), Applied::of(found, fix)));
        }
        remainder
    }
}
