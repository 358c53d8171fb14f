//! Evaluates loops, including those whose number of rounds is unknown.

use super::Status;
use super::interpreter::Shell;
use super::lexer::WordSyntax;
use super::parser::Node;
use super::state::{ShellFlow, ShellState};
use crate::base::{LOOP_ROUNDS, Reason, Word};

impl Shell<'_> {
    pub(super) fn for_loop(
        &mut self,
        text: &Word,
        name: &WordSyntax,
        items: Option<&[WordSyntax]>,
        body: &Node,
        is_last: bool,
    ) -> Status {
        let name = text.slice(name.range.clone());
        let items = match items {
            Some(items) => self.expand_all(text, items),
            None => self.arguments(&name),
        };
        let mut status = Status::Success;
        let count = items.len();
        for (index, item) in items.into_iter().enumerate() {
            self.assign(&name, item.clone());
            status = if self.guesses.is_list(&item) {
                let runs = self
                    .guesses
                    .test(&[&item], |texts| Some(!texts[0].is_empty()));
                self.last_command = Some(name.clone());
                // Inside the loop, the unknown is one word.
                self.guesses.set_list(&item, false);
                let status = self.unknown_rounds(runs, is_last && index + 1 == count, &|shell| {
                    shell.node(text, body)
                });
                self.guesses.set_list(&item, true);
                status
            } else {
                self.node(text, body)
            };
            if !self.loops_again() {
                break;
            }
        }
        status
    }

    /// Ends a round, and handles `break` and `continue`. Returns whether the loop continues.
    fn loops_again(&mut self) -> bool {
        let flow = self.state.flow;
        self.state.flow = match flow {
            ShellFlow::Continue(1) | ShellFlow::Break(1) => ShellFlow::Running,
            ShellFlow::Continue(loops) => ShellFlow::Continue(loops - 1),
            ShellFlow::Break(loops) => ShellFlow::Break(loops - 1),
            _ => flow,
        };
        if self.state.likely_flow == ShellFlow::Continue(1) {
            self.state.likely_flow = ShellFlow::Running;
        }
        self.problem.is_none() && flow <= ShellFlow::Continue(1)
    }

    pub(super) fn in_loop(&mut self, run: impl FnOnce(&mut Self) -> Status) -> Status {
        self.state.loops += 1;
        let status = run(self);
        self.state.loops -= 1;
        if self.state.likely_flow < ShellFlow::Return {
            self.state.likely_flow = ShellFlow::Running;
        }
        status
    }

    /// Runs a body zero or more times. `runs` says whether there is a first round.
    pub(super) fn unknown_rounds(
        &mut self,
        runs: Status,
        is_last: bool,
        body: &dyn Fn(&mut Self) -> Status,
    ) -> Status {
        let rounds = |shell: &mut Self| shell.run_unknown_rounds(runs, body);
        self.branch(runs, is_last, rounds, |_| Status::Success)
    }

    fn run_unknown_rounds(&mut self, runs: Status, body: &dyn Fn(&mut Self) -> Status) -> Status {
        let before = self.saved();
        body(self);
        // A second round can differ only if the first one changed a variable that was set.
        let changed = self.state.changed_variables(&before);
        if self.loops_again()
            && runs != Status::Likely(false)
            && changed
                .iter()
                .any(|name| before.variables.contains_key(name))
        {
            let before = self.saved();
            body(self);
            if self.loops_again() {
                self.forget_changes(&before);
            }
        }
        Status::Unknown
    }

    /// Makes unknown what further rounds would change again. A list that grows by unknown words is
    /// kept, because it already stands for any number of them.
    fn forget_changes(&mut self, before: &ShellState) {
        let cause = self.last_command.clone().unwrap_or_default();
        for name in self.state.changed_variables(before) {
            let values = self
                .state
                .variables
                .get(&name)
                .map(|variable| &variable.values);
            if values.is_none_or(|values| values.values().all(Word::is_known)) {
                self.forget(&name, &cause);
            }
        }
    }

    /// Stops at an unknown condition, and after a round that changes nothing.
    pub(super) fn while_loop(
        &mut self,
        text: &Word,
        wanted: bool,
        condition: Option<&Node>,
        body: &Node,
        step: Option<&Node>,
        is_last: bool,
    ) -> Status {
        let left = |shell: &Self| shell.input.as_ref().map(|input| input.len());
        let round = |shell: &mut Self| {
            let status = shell.node(text, body);
            if let Some(step) = step
                && shell.state.flow <= ShellFlow::Continue(1)
            {
                shell.state.flow = ShellFlow::Running;
                shell.node(text, step);
            }
            status
        };
        let mut status = Status::Success;
        for _ in 0..LOOP_ROUNDS {
            let before = self.saved();
            let left_before = left(self);
            let open_exits = self.open_exits;
            let holds = condition.map_or(Status::Success, |condition| self.node(text, condition));
            let goes_on = match if wanted { holds } else { holds.negated() } {
                Status::Failure => false,
                Status::Success => {
                    status = round(self);
                    self.loops_again()
                }
                runs => {
                    status = self.unknown_rounds(runs, is_last, &round);
                    false
                }
            };
            // Only an unknown condition in its body ends this loop.
            let is_open = goes_on && condition.is_none() && self.open_exits > open_exits;
            if is_open {
                status = self.unknown_rounds(Status::Success, is_last, &round);
            }
            if !goes_on || is_open || (left(self) == left_before && before.same(&self.state)) {
                return status;
            }
        }
        self.fail(
            Reason::Limit,
            format!("a loop exceeds the limit of {LOOP_ROUNDS} iterations"),
            text,
        )
    }
}
