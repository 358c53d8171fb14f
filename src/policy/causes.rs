//! Removes ignored findings from the causes that `why` lists for each kernel.

use crate::check::Analysis;
use crate::rules::Rule;
use rustc_hash::FxHashMap;
use std::path::PathBuf;

/// The rules of the findings that list each function, by its symbol and file.
pub(crate) struct ListedRules(FxHashMap<(String, PathBuf), Vec<Rule>>);

impl ListedRules {
    pub(crate) fn of(analysis: &Analysis) -> Self {
        let mut rules = FxHashMap::<_, Vec<_>>::default();
        for found in &analysis.diagnostics {
            for item in found.affected.iter().filter(|item| item.is_function()) {
                rules
                    .entry((item.name.clone(), item.path.clone()))
                    .or_default()
                    .push(found.rule());
            }
        }
        Self(rules)
    }

    /// Removes the causes whose findings were removed after this list was made.
    pub(crate) fn drop_ignored(&self, analysis: &mut Analysis) {
        let now = Self::of(analysis);
        for kernel in &mut analysis.kernels {
            let key = (
                kernel.verdict.function.mangled.to_string(),
                kernel.verdict.binary.path.clone(),
            );
            let [before, after] =
                [self, &now].map(|listed| listed.0.get(&key).map_or(&[][..], Vec::as_slice));
            // A cause without its own diagnostic was merged into a command's, which has another rule.
            let folded_remains = after.iter().any(|rule| !kernel.causes.contains(rule));
            kernel.causes.retain(|cause| {
                before == after
                    || after.contains(cause)
                    || (folded_remains && !before.contains(cause))
            });
        }
    }
}
