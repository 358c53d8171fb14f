//! Keeps a script within the limits. A unit of work is about 16 bytes copied.

use super::Status;
use super::interpreter::Shell;
use super::state::{Flow, ShellState, Variable};
use crate::base::error::{Error, Reason};
use crate::base::limits::{
    EXPANSION_BYTES, MAKE_WORK, SHELL_DEPTH, SHELL_WORK, SHELL_WORK_PER_BYTE,
};
use crate::base::text::Word;
use std::collections::BTreeMap;
use std::rc::Rc;

const STEP: usize = 64;
/// One word or variable that is made or copied.
pub const ITEM: usize = 8;

/// The work of trying a pattern on a text. A star is tried at every place.
pub fn matching(pattern: &str, text: &str) -> usize {
    1 + pattern.len().saturating_mul(if pattern.contains('*') {
        text.len() + 1
    } else {
        1
    }) / 16
}

impl Shell<'_> {
    pub fn work(&self) -> usize {
        self.work
    }

    /// Counts one step, and says whether the script goes on.
    pub(super) fn step(&mut self, at: &Word) -> bool {
        self.spend(STEP, at) && self.state.flow == Flow::Running
    }

    /// Says whether the script goes on.
    pub(super) fn spend(&mut self, units: usize, at: &Word) -> bool {
        self.work = self.work.saturating_add(units);
        if self.problem.is_none() && (self.work > self.most_work || self.host.is_out_of_work()) {
            let limit = match self.most_work {
                most if self.work <= most => MAKE_WORK.to_string(),
                SHELL_WORK => SHELL_WORK.to_string(),
                _ => format!("{SHELL_WORK_PER_BYTE} for each byte"),
            };
            let at = self.last_command.clone().unwrap_or_else(|| at.clone());
            self.fail(
                Reason::Limit,
                format!("the work of evaluating this passes the limit of {limit}"),
                &at,
            );
        }
        self.problem.is_none()
    }

    pub(super) fn fits(&mut self, bytes: usize, at: &Word) -> bool {
        if bytes > EXPANSION_BYTES {
            self.fail(
                Reason::Limit,
                format!("an expansion passes the limit of {EXPANSION_BYTES} bytes"),
                at,
            );
        }
        self.spend(0, at)
    }

    /// The state, to go back to.
    pub(super) fn saved(&mut self) -> ShellState {
        self.work += ITEM * self.state.size();
        self.state.clone()
    }

    pub(super) fn variables_mut(&mut self) -> &mut BTreeMap<String, Variable> {
        if Rc::strong_count(&self.state.variables) > 1 {
            self.work += self
                .state
                .variables
                .values()
                .map(|variable| ITEM + variable.values.len())
                .sum::<usize>();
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
            format!("shell nesting passes the limit of {SHELL_DEPTH} levels"),
            at,
        )
    }

    pub(super) fn nested(&mut self, at: &Word, run: impl FnOnce(&mut Self) -> Status) -> Status {
        if self.depth == SHELL_DEPTH {
            return self.too_deep(at);
        }
        self.depth += 1;
        let status = run(self);
        self.depth -= 1;
        status
    }
}
