//! A set of paths that are compared by suffix.
//!
//! The paths in a log are relative to different folders. Two paths may name the same file if one
//! ends with the other, as `src/a.cu` and `/work/src/a.cu` do. The set stores a hash of each whole
//! path and of each suffix, so the cost of a lookup does not depend on the size of the set.

use rustc_hash::FxHashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

#[derive(Default)]
pub(crate) struct PathSet {
    wholes: FxHashSet<u64>,
    endings: FxHashSet<u64>,
}

/// The hashes of the last component, the last two components, and so on, up to a `..`.
fn endings(path: &str) -> impl Iterator<Item = u64> {
    let parts = path
        .rsplit(['/', '\\'])
        .filter(|part| !matches!(*part, "" | "."))
        .take_while(|part| *part != "..");
    parts.scan(DefaultHasher::new(), |hasher, part| {
        part.hash(hasher);
        Some(hasher.finish())
    })
}

impl PathSet {
    pub(crate) fn add(&mut self, path: &str) {
        self.endings.extend(endings(path));
        self.wholes.extend(endings(path).last());
    }

    /// Whether `path` ends with a stored path, or a stored path ends with `path`.
    pub(crate) fn may_hold(&self, path: &str) -> bool {
        endings(path).any(|ending| self.wholes.contains(&ending))
            || endings(path)
                .last()
                .is_some_and(|whole| self.endings.contains(&whole))
    }
}
