//! The compiles whose faults the user ignores, as a fix needs to know them.

use super::ignore_index::IgnoreIndex;
use crate::rules::Rule;
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};

/// By a rule's fault and a source file, the number of its compiles that a comment ignores.
pub(super) type Commented = FxHashMap<(Rule, PathBuf), usize>;

pub(crate) struct Exemptions<'a> {
    pub(super) listed: IgnoreIndex<'a>,
    pub(super) commented: Commented,
}

impl Exemptions<'_> {
    pub(crate) fn is_empty(&self) -> bool {
        self.listed.all.is_empty() && self.commented.is_empty()
    }

    /// How many compiles of `source` a fix for `rule` must leave as they are. The configuration ignores all of them.
    pub(crate) fn compiles_of(&self, source: &Path, rule: Rule) -> usize {
        let is_listed = self.listed.candidates(source, None).iter().any(|ignore| {
            (ignore.covers_rule(rule) || ignore.covers_rule(rule.fault()))
                && ignore.covers_file(source)
        });
        if is_listed {
            return usize::MAX;
        }
        let commented = self.commented.get(&(rule.fault(), source.to_owned()));
        commented.copied().unwrap_or(0)
    }
}
