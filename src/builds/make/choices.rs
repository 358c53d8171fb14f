//! Explores both branches of conditions whose values are unknown, by evaluating the build again
//! with different answers.
//!
//! An evaluation is deterministic once its answers are fixed. So a new evaluation can replay the
//! first answers of an earlier one, invert the next answer, and reach the other branch of that
//! condition. Later conditions get their default answers and are queued in turn, which also finds
//! nested conditions.
//!
//! Only the conditions that can change a device command are inverted (see `influence`). The number
//! of their combinations is exponential. Therefore branches that no evaluation has reached
//! come first (up to `WORLDS` evaluations), and other combinations are tried only up to
//! `COMBINED_WORLDS` evaluations.

use super::influence::Influence;
use crate::base::{COMBINED_WORLDS, Span, WORLDS, Word};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use rustc_hash::FxHashSet;
use std::cell::LazyCell;
use std::rc::Rc;

/// Two conditions with the same text and the same unknown calls get the same answer.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Condition {
    text: String,
    pub calls: Vec<Span>,
}

/// The answers of one evaluation, in the order in which the conditions were reached.
#[derive(Default, Clone)]
pub(crate) struct Choices {
    answers: IndexMap<Condition, bool>,
    /// The number of leading answers that were fixed before the evaluation started.
    prescribed: usize,
    /// The answers that replace the usual defaults, because those led to `$(error)`.
    learned: Rc<FxHashMap<Condition, bool>>,
    /// The index of the answer that was given most recently.
    last: Option<usize>,
}

impl Condition {
    pub(crate) fn equality(left: &Word, right: &Word) -> Self {
        let calls = left
            .unknowns()
            .chain(right.unknowns())
            .filter_map(|unknown| unknown.span())
            .collect();
        Self {
            text: [left, right]
                .map(|side| side.part(side.trim()).identity().into_owned())
                .join("\0"),
            calls,
        }
    }

    pub(crate) fn shell_test(test: Option<Span>) -> Self {
        Self {
            text: String::new(),
            calls: test.into_iter().collect(),
        }
    }
}

impl Choices {
    pub(crate) fn answer(&mut self, condition: Condition, default: bool) -> bool {
        let default = self.learned.get(&condition).copied().unwrap_or(default);
        let entry = self.answers.entry(condition);
        self.last = Some(entry.index());
        *entry.or_insert(default)
    }
}

/// An evaluation that is still to run: it inverts one answer of an earlier evaluation.
struct Inversion {
    earlier: Rc<Choices>,
    index: usize,
    was_refused: bool,
}

/// Produces the choices for each evaluation. Those closest to the default answers come first.
#[derive(Default)]
pub(crate) struct Explorer {
    pending: Vec<Inversion>,
    seen: FxHashSet<(Condition, bool)>,
    learned: Rc<FxHashMap<Condition, bool>>,
    evaluations: usize,
    /// A condition that matters, and whose other branch the limit did not allow to evaluate.
    pub half_explored: Option<Condition>,
    pub left_out_combinations: bool,
}

impl Explorer {
    /// Records a finished evaluation. `was_refused` says that `$(error)` ended it.
    pub(crate) fn record(&mut self, done: Choices, was_refused: bool) {
        self.evaluations += 1;
        self.seen.extend(
            done.answers
                .iter()
                .map(|(condition, answer)| (condition.clone(), *answer)),
        );
        let guard = done
            .last
            .filter(|&index| was_refused && index >= done.prescribed);
        if let Some((condition, answer)) = guard.and_then(|index| done.answers.get_index(index)) {
            Rc::make_mut(&mut self.learned)
                .entry(condition.clone())
                .or_insert(!answer);
        }
        let earlier = Rc::new(done);
        let inversion = |index| Inversion {
            earlier: earlier.clone(),
            index,
            was_refused,
        };
        self.pending
            .extend((earlier.prescribed..earlier.answers.len()).map(inversion));
    }

    /// The choices for the next evaluation. `can_continue` is false if the work limit is reached.
    pub(crate) fn next(
        &mut self,
        influence: &Influence,
        combines: bool,
        can_continue: bool,
    ) -> Option<Choices> {
        let matters =
            [false, true].map(|to_refusal| LazyCell::new(move || influence.conditions(to_refusal)));
        let mut wanted = self
            .pending
            .iter()
            .enumerate()
            .filter_map(|(position, inversion)| {
                let (condition, answer) = inversion.earlier.answers.get_index(inversion.index)?;
                matters[usize::from(inversion.was_refused)](condition)
                    .then_some((position, condition, !answer))
            })
            .peekable();
        let combination = wanted.peek().map(|(position, ..)| *position);
        let unseen = wanted
            .find(|(_, condition, answer)| !self.seen.contains(&((*condition).clone(), *answer)));
        let position = match unseen {
            Some((position, ..)) if can_continue && self.evaluations < WORLDS => position,
            None if can_continue && combines && self.evaluations < COMBINED_WORLDS => combination?,
            _ => {
                self.half_explored = unseen.map(|(_, condition, _)| condition.clone());
                self.left_out_combinations = combination.is_some();
                return None;
            }
        };
        let Inversion { earlier, index, .. } = self.pending.remove(position);
        let replayed = earlier.answers.iter().take(index + 1);
        let mut answers: IndexMap<_, _> = replayed
            .map(|(condition, answer)| (condition.clone(), *answer))
            .collect();
        answers[index] = !answers[index];
        Some(Choices {
            answers,
            prescribed: index + 1,
            learned: self.learned.clone(),
            last: None,
        })
    }
}
