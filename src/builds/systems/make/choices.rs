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
//!
//! A large build cannot afford an evaluation for each condition, so it inverts a group of them at
//! once. If every compile still gets its line flags from the same places, the whole group is done.
//! Otherwise one inversion may have hidden another, and smaller groups are tried.

use super::influence::Influence;
use crate::base::{COMBINED_WORLDS, LARGE_BUILD, Span, WORLDS, Word};
use indexmap::IndexMap;
use regex::regex;
use rustc_hash::{FxHashMap, FxHashSet};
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
    /// The answers that are inverted together with the last prescribed one.
    group: FxHashMap<Condition, bool>,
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

    /// Whether it tests only the name of the machine, the date or the revision of the sources.
    fn tests_identity(&self) -> bool {
        let command = regex!(r"(?-u)\b(hostname|whoami|date|git +(describe|rev-parse|log))\b");
        !self.calls.is_empty() && self.calls.iter().all(|call| command.is_match(call.text()))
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
        let chosen = self.group.get(&condition).or(self.learned.get(&condition));
        let default = chosen.copied().unwrap_or(default);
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

/// How an evaluation ended.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum EvaluationEnd {
    /// `$(error)` stopped it.
    Refused,
    Finished {
        /// A digest of the CUDA compiles and the places of their line flags. `None` without any.
        line_flags: Option<u64>,
    },
}

/// Produces the choices for each evaluation. Those closest to the default answers come first.
#[derive(Default)]
pub(crate) struct Explorer {
    pending: Vec<Inversion>,
    /// The inversion that the current evaluation starts from.
    current: Option<Inversion>,
    seen: FxHashSet<(Condition, bool)>,
    learned: Rc<FxHashMap<Condition, bool>>,
    evaluations: usize,
    /// How the first evaluation that was not refused ended.
    usual: Option<EvaluationEnd>,
    is_large: bool,
    /// The number of conditions that can join an inversion.
    group_size: usize,
    /// The conditions that join no group, because they may lead to `$(error)`.
    alone: FxHashSet<Condition>,
    /// A condition that matters, and whose other branch the limit did not allow to evaluate.
    pub half_explored: Option<Condition>,
    pub left_out_combinations: bool,
    pub left_out_identity: bool,
}

impl Explorer {
    /// Records a finished evaluation.
    pub(crate) fn record(&mut self, done: Choices, ending: EvaluationEnd, work: usize) {
        self.evaluations += 1;
        let was_refused = ending == EvaluationEnd::Refused;
        if !done.group.is_empty() && self.usual != Some(ending) {
            match done.last.and_then(|index| done.answers.get_index(index)) {
                Some((guard, _)) if was_refused && self.alone.insert(guard.clone()) => {}
                _ => self.group_size = done.group.len() / 2,
            }
            self.pending.splice(..0, self.current.take());
            return;
        }
        // One set of answers that avoids `$(error)` is enough.
        if let Some(current) = self.current.as_ref()
            && !was_refused
        {
            let siblings = self
                .pending
                .iter_mut()
                .filter(|other| Rc::ptr_eq(&other.earlier, &current.earlier));
            for other in siblings {
                other.was_refused = false;
            }
        }
        if self.usual.is_none() && !was_refused {
            self.usual = Some(ending);
            self.is_large = work > LARGE_BUILD;
            self.group_size = if self.is_large { usize::MAX } else { 0 };
        }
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
        // The last condition before `$(error)` most likely caused it, so it is inverted first.
        self.pending.splice(..0, guard.map(inversion));
        let others =
            (earlier.prescribed..earlier.answers.len()).filter(|index| Some(*index) != guard);
        self.pending.extend(others.map(inversion));
    }

    /// The choices for the next evaluation. `can_continue` is false if the work limit is reached.
    pub(crate) fn next(&mut self, influence: &Influence, can_continue: bool) -> Option<Choices> {
        let matters =
            [false, true].map(|to_refusal| LazyCell::new(move || influence.conditions(to_refusal)));
        let has_compiles = matches!(
            self.usual,
            Some(EvaluationEnd::Finished {
                line_flags: Some(_)
            })
        );
        let mut wanted: Vec<_> = self
            .pending
            .iter()
            .enumerate()
            .filter_map(|(position, inversion)| {
                let (condition, answer) = inversion.earlier.answers.get_index(inversion.index)?;
                if matters[usize::from(inversion.was_refused)](condition) {
                    Some((position, condition, !answer))
                } else {
                    None
                }
            })
            .collect();
        let count = wanted.len();
        wanted.retain(|(_, condition, _)| !(self.is_large && condition.tests_identity()));
        self.left_out_identity |= wanted.len() < count;
        let combination = wanted.first().map(|(position, ..)| *position);
        wanted
            .retain(|(_, condition, answer)| !self.seen.contains(&((*condition).clone(), *answer)));
        let combines = has_compiles && !self.is_large && self.evaluations < COMBINED_WORLDS;
        let position = match wanted.first() {
            Some((position, ..)) if can_continue && self.evaluations < WORLDS => *position,
            None if can_continue && combines => combination?,
            unseen => {
                self.half_explored = unseen.map(|(_, condition, _)| (*condition).clone());
                self.left_out_combinations = combination.is_some();
                return None;
            }
        };
        let Inversion { earlier, index, .. } = &self.pending[position];
        let replayed = earlier.answers.iter().take(index + 1);
        let mut answers: IndexMap<_, _> = replayed
            .map(|(condition, answer)| (condition.clone(), *answer))
            .collect();
        answers[*index] = !answers[*index];
        let is_alone = wanted
            .first()
            .is_none_or(|(_, first, _)| self.alone.contains(*first));
        // Tests of one value usually exclude each other, so a later one would hide an earlier one.
        let mut tested = FxHashSet::default();
        if let Some((_, first, _)) = wanted.first() {
            tested.insert(&first.calls);
        }
        let group = wanted
            .iter()
            .filter(|(_, condition, _)| {
                !answers.contains_key(*condition) && !self.alone.contains(*condition)
            })
            .filter(|(_, condition, _)| tested.insert(&condition.calls) || !has_compiles)
            .take(if is_alone { 0 } else { self.group_size })
            .map(|(_, condition, answer)| ((*condition).clone(), *answer))
            .collect();
        let prescribed = index + 1;
        self.current = Some(self.pending.remove(position));
        Some(Choices {
            answers,
            prescribed,
            learned: self.learned.clone(),
            group,
            last: None,
        })
    }
}
