//! Explores both branches of conditions whose values are unknown, by evaluating the build again
//! with different answers.
//!
//! An evaluation is deterministic once its answers are fixed. So a new evaluation can replay the
//! first answers of an earlier one, invert the next answer, and reach the other branch of that
//! condition. Later conditions get their default answers and are queued in turn, which also finds
//! nested conditions.
//!
//! The number of combinations is exponential. Therefore branches that no evaluation has reached
//! come first (up to `WORLDS` evaluations), and other combinations are tried only up to
//! `COMBINED_WORLDS` evaluations.

use crate::base::{COMBINED_WORLDS, Span, WORLDS, Word};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use std::collections::VecDeque;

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
}

impl Choices {
    /// The default answer is "not equal": a command usually prints something, and usually not the
    /// exact text that is tested.
    pub(crate) fn are_equal(&mut self, left: &Word, right: &Word) -> bool {
        let calls = left
            .unknowns()
            .chain(right.unknowns())
            .filter_map(|unknown| unknown.span())
            .collect();
        *self
            .answers
            .entry(Condition {
                text: format!("{}\0{}", left.trim(), right.trim()),
                calls,
            })
            .or_insert(false)
    }

    pub(crate) fn holds(&mut self, test: Option<Span>) -> bool {
        *self
            .answers
            .entry(Condition {
                text: String::new(),
                calls: test.into_iter().collect(),
            })
            .or_insert(true)
    }
}

/// Produces the choices for each evaluation. Those closest to the default answers come first.
pub(crate) struct Explorer {
    /// Evaluations still to run: earlier choices, and the index of the answer to invert.
    pending: VecDeque<(std::rc::Rc<Choices>, usize)>,
    seen: FxHashSet<(Condition, bool)>,
    evaluations: usize,
    pub left_out_combinations: bool,
}

impl Explorer {
    pub(crate) fn new() -> Self {
        Self {
            pending: VecDeque::new(),
            seen: FxHashSet::default(),
            evaluations: 0,
            left_out_combinations: false,
        }
    }

    /// Takes the choices of a finished evaluation and returns the choices for the next one.
    pub(crate) fn next(&mut self, done: Choices, combines: bool) -> Option<Choices> {
        self.evaluations += 1;
        self.seen.extend(
            done.answers
                .iter()
                .map(|(condition, answer)| (condition.clone(), *answer)),
        );
        let done = std::rc::Rc::new(done);
        self.pending.extend(
            (done.prescribed..done.answers.len())
                .take(WORLDS + 1)
                .map(|at| (done.clone(), at)),
        );
        if self.evaluations == WORLDS {
            return None;
        }
        let position = self
            .pending
            .iter()
            .position(|entry| self.unseen(entry).is_some());
        let position = position.or((combines && self.evaluations < COMBINED_WORLDS).then_some(0));
        let Some((choices, at)) = position.and_then(|position| self.pending.remove(position))
        else {
            self.left_out_combinations = !self.pending.is_empty();
            return None;
        };
        let mut answers: IndexMap<_, _> = choices
            .answers
            .iter()
            .take(at + 1)
            .map(|(condition, answer)| (condition.clone(), *answer))
            .collect();
        answers[at] = !answers[at];
        Some(Choices {
            answers,
            prescribed: at + 1,
        })
    }

    fn unseen<'c>(
        &self,
        (choices, at): &'c (std::rc::Rc<Choices>, usize),
    ) -> Option<&'c Condition> {
        let (condition, answer) = choices.answers.get_index(*at)?;
        (!self.seen.contains(&(condition.clone(), !answer))).then_some(condition)
    }

    /// A condition for which only one branch was evaluated.
    pub(crate) fn half_explored(&self) -> Option<&Condition> {
        self.pending.iter().find_map(|entry| self.unseen(entry))
    }
}
