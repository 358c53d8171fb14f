//! The places where a flag can be added, and the choice of the fewest that reach all commands.

use crate::base::{Edit, Span};
use rustc_hash::FxHashSet;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub(crate) struct Site {
    /// Empty if the text has the flag already, and only a generated file lacks it.
    pub edits: Vec<Edit>,
    /// The commands that need the flag and would get it.
    pub reaches: Vec<usize>,
    pub preference: Preference,
    /// What a diagnostic should point at if the flag goes here.
    pub blame: Option<Blame>,
    /// Whether the text itself shows that it is for the CUDA compiler.
    pub is_for_cuda: bool,
    /// Whether `BuildModel::narrowed` can keep a flag here out of a debug build.
    pub can_be_guarded: bool,
}

/// A better site is used first, however few commands it reaches.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Preference {
    LastResort,
    Fallback,
    Preferred,
}

/// The statement that is responsible for the flags of a command.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Blame {
    pub span: Option<Span>,
    /// Completes "no `-lineinfo`", as "in `NVCCFLAGS`" does.
    pub label: String,
    pub cause: Cause,
}

/// Commands with the same fault and the same cause are one diagnostic.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Cause {
    Statement(Span),
    /// Any number of statements that are mended in one way. The text only tells the ways apart.
    Kind(&'static str),
}

impl Site {
    pub(crate) fn new(edits: Vec<Edit>, reaches: Vec<usize>) -> Self {
        Self {
            edits,
            reaches,
            preference: Preference::Preferred,
            blame: None,
            is_for_cuda: true,
            can_be_guarded: true,
        }
    }
}

/// A site, and the commands that no earlier choice reaches.
pub(crate) type Choice<'s> = (&'s Site, Vec<usize>);

/// Chooses few sites that together reach as many commands as possible. Of two that reach equally
/// many, it takes the earlier. `accept` can reject a choice.
///
/// The number of new commands that a site reaches can only decrease, so the number in the queue is
/// an upper bound. A site whose number is still correct when it is popped is the best one.
pub(crate) fn cover<'s>(
    sites: &[&'s Site],
    mut accept: impl FnMut(&Choice<'s>) -> bool,
) -> Vec<Choice<'s>> {
    let entry = |index: usize, count: usize| (sites[index].preference, count, Reverse(index));
    let mut queue: BinaryHeap<_> = (0..sites.len())
        .map(|index| entry(index, sites[index].reaches.len()))
        .collect();
    let mut chosen = Vec::new();
    let mut covered = FxHashSet::default();
    while let Some((_, count, Reverse(index))) = queue.pop() {
        let mut new = sites[index].reaches.clone();
        new.retain(|command| !covered.contains(command));
        if new.is_empty() {
            continue;
        }
        if new.len() < count {
            queue.push(entry(index, new.len()));
            continue;
        }
        let choice = (sites[index], new);
        if accept(&choice) {
            covered.extend(choice.1.iter().copied());
            chosen.push(choice);
        }
    }
    chosen
}
