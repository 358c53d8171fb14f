//! Finds the checkout that a log or a moved tree was made in, so that its paths match a baseline.
//!
//! The end of a path is not enough, because `/ci/job/extra/a.cu` also ends like `a.cu`. The checkout
//! is the one folder under which the most paths are files of this project.

use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BTreeSet;

/// The folders that stand for the repository in one input. Each ends with a slash.
#[derive(Default)]
pub(crate) struct Checkouts(Vec<String>);

fn is_outside(path: &str) -> bool {
    path.starts_with('/') || path.contains(":/")
}

impl Checkouts {
    /// `paths` are relative if they are in this repository. `is_known` says whether a relative path
    /// is a file of the project. A further checkout needs the evidence that `was_used` gives.
    pub(crate) fn of(
        paths: &BTreeSet<String>,
        is_known: impl Fn(&str) -> bool,
        was_used: impl Fn(&str) -> bool,
    ) -> Self {
        const MOST_CHECKOUTS: usize = 64;
        let mut votes = FxHashMap::<&str, usize>::default();
        for path in paths.iter().filter(|path| is_outside(path)) {
            for (folder, rest) in path.match_indices('/').map(|(at, _)| path.split_at(at + 1)) {
                // If the input also names the project's own file, this is a different file.
                if !paths.contains(rest) && is_known(rest) {
                    *votes.entry(folder).or_default() += 1;
                }
            }
        }
        let mut ranked: Vec<_> = votes.into_iter().collect();
        ranked.sort_by_key(|&(folder, votes)| (Reverse(votes), folder.len(), folder));
        let mut chosen = Vec::<String>::new();
        for (folder, _) in ranked.into_iter().take(MOST_CHECKOUTS) {
            let is_apart =
                |other: &String| !other.starts_with(folder) && !folder.starts_with(other);
            if chosen.is_empty() || chosen.iter().all(is_apart) && was_used(folder) {
                chosen.push(folder.to_owned());
            }
        }
        Self(chosen)
    }

    /// The path in this repository that `path` stands for.
    pub(crate) fn relative<'p>(&self, path: &'p str) -> Option<&'p str> {
        self.0.iter().find_map(|folder| path.strip_prefix(folder))
    }
}
