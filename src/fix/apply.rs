//! The loop behind `--fix` and `--diff`: it applies fixes in memory until none is left.

use super::Patch;
use crate::check::{Affected, Analysis, Diagnostic, Fix, Safety};
use crate::load::{Facts, Loader};
use crate::rules::Rule;
use std::path::PathBuf;

/// Each pass applies the fixes of one rule, because they were proved without the other rules' edits.
const MOST_PASSES: usize = 24;

pub(crate) struct Applied {
    pub rule: Rule,
    pub fix: Fix,
    affected: Vec<Affected>,
}

impl Applied {
    /// A CMake tree keeps its old commands until it is configured again, so a fixed finding is found again.
    pub(crate) fn covers(&self, found: &Diagnostic) -> bool {
        self.rule == found.rule() && self.fix.is_whole && self.affected == found.affected
    }
}

/// Returns the patch, the fixes in it, and the facts after it. The loader's files keep the edits.
pub(crate) fn apply(
    loader: &Loader,
    inputs: &[PathBuf],
    most: Safety,
    diagnose: impl Fn(&Facts) -> Analysis,
) -> (Patch, Vec<Applied>, Facts) {
    let mut patch = Patch::default();
    let mut applied = Vec::<Applied>::new();
    let mut facts = loader.load(inputs);
    for _ in 0..MOST_PASSES {
        let is_new = |found: &Diagnostic| !applied.iter().any(|done| done.covers(found));
        let ready = diagnose(&facts)
            .diagnostics
            .into_iter()
            .filter(is_new)
            .filter_map(|found| {
                let rule = found.rule();
                let fix = found
                    .fix
                    .filter(|fix| fix.safety <= most && !fix.edits.is_empty())?;
                Some(Applied {
                    rule,
                    fix,
                    affected: found.affected,
                })
            });
        let mut ready: Vec<Applied> = ready.collect();
        let Some(rule) = ready.first().map(|first| first.rule) else {
            break;
        };
        ready.retain(|one| one.rule == rule);
        let edits: Vec<_> = ready
            .iter()
            .flat_map(|one| &one.fix.edits)
            .cloned()
            .collect();
        patch
            .add(&edits)
            .into_iter()
            .for_each(|source| loader.files.substitute(source));
        applied.append(&mut ready);
        facts = loader.load(inputs);
    }
    (patch, applied, facts)
}
