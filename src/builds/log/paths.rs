//! A set of paths that count from different folders, so that two may name one file if one ends in the other.

use rustc_hash::FxHashSet;
use std::hash::{DefaultHasher, Hash, Hasher};

#[derive(Default)]
pub struct PathSet {
    wholes: FxHashSet<u64>,
    endings: FxHashSet<u64>,
}

/// The hashes of the last component, the last two, and so on.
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
    pub fn add(&mut self, path: &str) {
        self.endings.extend(endings(path));
        self.wholes.extend(endings(path).last());
    }

    pub fn may_hold(&self, path: &str) -> bool {
        endings(path).any(|ending| self.wholes.contains(&ending))
            || endings(path)
                .last()
                .is_some_and(|whole| self.endings.contains(&whole))
    }
}
