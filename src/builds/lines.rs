//! Sums up which information the compiles of a build ask for, so that two builds can be compared.

use super::{Build, Command};
use crate::toolchain::Lines;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::path::PathBuf;

/// What one device compile asks for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Information {
    Nothing,
    Lines,
    /// `-G`, with or without a line flag.
    Debug,
}

impl Information {
    fn of(command: &Command) -> Self {
        let run = &command.invocation;
        if !run.device_debug.is_empty() {
            Self::Debug
        } else if matches!(run.lines, Lines::Present) {
            Self::Lines
        } else {
            Self::Nothing
        }
    }
}

/// For each source, what its compiles ask for in any of their forms.
#[derive(PartialEq)]
pub(crate) struct Outline(FxHashMap<PathBuf, BTreeSet<Information>>);

impl Outline {
    pub(crate) fn of(build: &Build) -> Self {
        let mut by_source = FxHashMap::<_, BTreeSet<_>>::default();
        for command in &build.commands {
            if !command.invocation.compiles_device_code() {
                continue;
            }
            for source in command.sources() {
                by_source
                    .entry(source)
                    .or_default()
                    .insert(Information::of(command));
            }
        }
        Self(by_source)
    }

    /// What any compile asks for.
    pub(crate) fn all(&self) -> BTreeSet<Information> {
        self.0.values().flatten().copied().collect()
    }

    /// Whether some source is certain to be compiled differently in the two builds.
    pub(crate) fn contradicts(&self, other: &Self) -> bool {
        self.0.iter().any(|(source, own)| {
            other
                .0
                .get(source)
                .is_some_and(|theirs| own.is_disjoint(theirs))
        })
    }

    /// What a source may get in this build, and does not get in `earlier`.
    pub(crate) fn new_since(&self, earlier: &Self) -> BTreeSet<Information> {
        let anywhere = earlier.all();
        let mut new = BTreeSet::new();
        for (source, own) in &self.0 {
            new.extend(own.difference(earlier.0.get(source).unwrap_or(&anywhere)));
        }
        new
    }
}
