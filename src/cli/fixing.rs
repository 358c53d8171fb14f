//! `--fix` and `--diff`: applies fixes in memory until none is left.

use crate::check::analyze;
use crate::check::diagnostic::{Diagnostic, Safety};
use crate::fix::Patch;
use crate::load::Loader;
use crate::load::facts::Facts;
use crate::policy::{self, Policy};
use std::path::PathBuf;

/// A pass takes one rule's fixes, which were proved against the text as it then stands.
const MOST_PASSES: usize = 24;

/// Returns the patch, the findings that it mends, and the facts as patched, as the loader's files are left.
pub fn settle(
    loader: &Loader,
    inputs: &[PathBuf],
    most: Safety,
    policy: &Policy,
) -> (Patch, Vec<Diagnostic>, Facts) {
    let (mut patch, mut mended) = (Patch::default(), Vec::new());
    let mut facts = loader.load(inputs);
    for _ in 0..MOST_PASSES {
        let mut analysis = analyze(&facts, loader.settings, loader.files);
        policy::apply(&mut analysis, &facts, policy);
        let mut diagnostics = analysis.diagnostics;
        diagnostics.retain(|found| {
            found
                .fix
                .as_ref()
                .is_some_and(|fix| fix.safety <= most && !fix.edits.is_empty())
                && !is_among(found, &mended)
        });
        let Some(rule) = diagnostics.first().map(|found| found.rule) else {
            break;
        };
        diagnostics.retain(|found| found.rule == rule);
        let edits: Vec<_> = diagnostics
            .iter()
            .flat_map(|found| &found.fix)
            .flat_map(|fix| fix.edits.iter().cloned())
            .collect();
        patch
            .add(&edits)
            .into_iter()
            .for_each(|source| loader.files.substitute(source));
        mended.append(&mut diagnostics);
        facts = loader.load(inputs);
    }
    (patch, mended, facts)
}

/// A configured tree shows the old commands until it is configured again, and so the findings that were mended.
pub fn is_among(found: &Diagnostic, mended: &[Diagnostic]) -> bool {
    mended.iter().any(|gone| {
        gone.rule == found.rule
            && gone.fix.iter().all(|fix| fix.is_whole)
            && gone.affected == found.affected
    })
}
