//! Limits the work, nesting depth and expansion size of a script.
//!
//! A short script can take exponential time, for example with nested loops or unknown conditions.
//! So every step, copy and pattern match adds to a counter, and evaluation stops at the limit. One
//! unit is about 16 bytes copied. Unlike a timeout, the counter gives the same result on every
//! machine.

use super::Status;
use super::interpreter::Shell;
use super::state::{ShellFlow, ShellState, Variable};
use crate::base::{
    EXPANSION_BYTES, Error, MAKE_WORK, Reason, SHELL_DEPTH, SHELL_WORK, SHELL_WORK_PER_BYTE, Word,
};
use std::collections::BTreeMap;
use std::rc::Rc;

const STEP: usize = 64;
/// The work of creating or copying one word or variable.
pub(crate) const ITEM: usize = 8;

/// The work of matching a pattern against a text. A `*` is tried at every position.
pub(crate) fn matching(pattern: &str, text: &str) -> usize {
    1 + pattern.len().saturating_mul(if pattern.contains('*') {
        text.len() + 1
    } else {
        1
    }) / 16
}

impl Shell<'_> {
    pub(crate) fn work(&self) -> usize {
        self.budget.spent()
    }

    /// Counts one step. Returns whether the script continues.
    pub(super) fn step(&mut self, at: &Word) -> bool {
        self.spend(STEP, at) && self.state.flow == ShellFlow::Running
    }

    /// Counts `units` of work. Returns whether the script continues.
    pub(super) fn spend(&mut self, units: usize, at: &Word) -> bool {
        self.budget.spend(units);
        if self.problem.is_none() && (self.budget.is_exhausted() || self.host.is_out_of_work()) {
            let limit = match self.budget.limit() {
                _ if !self.budget.is_exhausted() => MAKE_WORK.to_string(),
                SHELL_WORK => SHELL_WORK.to_string(),
                _ => format!("{SHELL_WORK_PER_BYTE} for each byte"),
            };
            let at = self.last_command.clone().unwrap_or_else(|| at.clone());
            self.fail(
                Reason::Limit,
                format!("the work of evaluating this command exceeds the limit of {limit}"),
                &at,
            );
        }
        self.problem.is_none()
    }

    pub(super) fn fits(&mut self, bytes: usize, at: &Word) -> bool {
        if bytes > EXPANSION_BYTES {
            self.fail(
                Reason::Limit,
                format!("an expansion exceeds the limit of {EXPANSION_BYTES} bytes"),
                at,
            );
        }
        self.spend(0, at)
    }

    /// Copies the state so that it can be restored later.
    pub(super) fn saved(&mut self) -> ShellState {
        self.budget.spend(ITEM * self.state.size());
        self.state.clone()
    }

    pub(super) fn variables_mut(&mut self) -> &mut BTreeMap<String, Variable> {
        if Rc::strong_count(&self.state.variables) > 1 {
            self.budget.spend(
                self.state
                    .variables
                    .values()
                    .map(|variable| ITEM + variable.values.len())
                    .sum::<usize>(),
            );
        }
        Rc::make_mut(&mut self.state.variables)
    }

    pub(super) fn fail(&mut self, reason: Reason, message: impl ToString, at: &Word) -> Status {
        self.problem
            .get_or_insert_with(|| Error::new(reason, message).at(at.span()));
        Status::Unknown
    }

    pub(super) fn too_deep(&mut self, at: &Word) -> Status {
        self.fail(
            Reason::Limit,
            format!("shell nesting exceeds the limit of {SHELL_DEPTH} levels"),
            at,
        )
    }

    pub(super) fn nested<T: Default>(&mut self, at: &Word, run: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth == SHELL_DEPTH {
            self.too_deep(at);
            return T::default();
        }
        self.depth += 1;
        let status = run(self);
        self.depth -= 1;
        status
    }
}
