//! Runs both branches of unknown conditions, and knows which branch is likely.
//!
//! A script's arguments and inherited variables are unknown, but a script is usually run without
//! them. So each unknown that comes from them has a guess: its text when they are unset.

use super::Status;
use super::interpreter::Shell;
use super::parser::Node;
use super::redirections::FileWrite;
use super::state::{ShellFlow, ShellState};
use crate::base::{Span, Traced, UNKNOWN, Word};
use rustc_hash::{FxHashMap, FxHashSet};

/// The commands of a chain that one unknown status decides together. This bounds the recursion.
const LONGEST_RUN: usize = 16;

/// What is known about unknown text, by the place that produces it.
#[derive(Default)]
pub(super) struct Guesses {
    texts: FxHashMap<Span, String>,
    /// Unknowns that stand for any number of words.
    lists: FxHashSet<Span>,
}

impl Guesses {
    pub(super) fn unknown(&mut self, cause: &Word, guess: Option<String>) -> Word {
        let span = cause.span();
        match (span.clone(), guess) {
            (Some(span), Some(guess)) => _ = self.texts.insert(span, guess),
            (Some(span), None) => _ = self.texts.remove(&span),
            _ => {}
        }
        Traced::unknown(span).into()
    }

    /// The likely text of `word`, or `None` if part of it has no guess.
    pub(super) fn text(&self, word: &Word) -> Option<String> {
        let mut text = String::new();
        let mut unknowns = word.unknowns();
        for piece in word.split(UNKNOWN) {
            text += piece;
            if let Some(unknown) = unknowns.next() {
                if text.len() >= crate::base::LONGEST_PATH {
                    return None;
                }
                text += self.texts.get(&unknown.span()?)?;
            }
        }
        Some(text)
    }

    pub(super) fn set_list(&mut self, word: &Word, is_list: bool) {
        for span in word.unknowns().filter_map(|unknown| unknown.span()) {
            _ = if is_list {
                self.lists.insert(span)
            } else {
                self.lists.remove(&span)
            };
        }
    }

    pub(super) fn is_list(&self, word: &Word) -> bool {
        !word.is_known()
            && word
                .unknowns()
                .filter_map(|unknown| unknown.span())
                .any(|span| self.lists.contains(&span))
    }

    /// The likely words of a list, or `None` if its length has no guess.
    pub(super) fn words(&self, words: &[Word]) -> Option<Vec<Word>> {
        let mut likely = Vec::new();
        for word in words {
            if !self.is_list(word) || !self.text(word)?.is_empty() {
                likely.push(word.clone());
            }
        }
        Some(likely)
    }

    /// Applies a test to the words, or to their guesses if they are unknown.
    pub(super) fn test(
        &self,
        words: &[&Word],
        test: impl FnOnce(&[&str]) -> Option<bool>,
    ) -> Status {
        if words.iter().all(|word| word.is_known()) {
            return test(&words.iter().map(|word| word.as_str()).collect::<Vec<_>>()).into();
        }
        let texts: Option<Vec<String>> = words.iter().map(|word| self.text(word)).collect();
        let holds =
            texts.and_then(|texts| test(&texts.iter().map(String::as_str).collect::<Vec<_>>()));
        holds.map_or(Status::Unknown, Status::Likely)
    }
}

/// The result of one branch.
struct BranchEnd {
    status: Status,
    output: Traced,
    state: ShellState,
    input: Option<Word>,
    writes: Vec<FileWrite>,
}

impl BranchEnd {
    fn fails(&self) -> bool {
        self.state.flow >= ShellFlow::Return && self.status == Status::Failure
    }
}

type BranchBody<'b, 'h> = &'b dyn Fn(&mut Shell<'h>) -> Status;

impl<'h> Shell<'h> {
    /// Runs the rest of `a && b || c` after a command with this status.
    pub(super) fn chain(
        &mut self,
        text: &Word,
        mut status: Status,
        mut rest: &[(bool, Node)],
        is_last: bool,
    ) -> Status {
        while let Some((on_success, next)) = rest.first()
            && self.state.flow == ShellFlow::Running
        {
            let same = rest
                .iter()
                .take(LONGEST_RUN)
                .take_while(|(operator, _)| operator == on_success);
            let run;
            (run, rest) = rest.split_at(if status.holds().is_some() {
                1
            } else {
                same.count()
            });
            let is_last = is_last && rest.is_empty();
            let runs = |shell: &mut Self| {
                let status = shell.last_node(text, next, is_last && run.len() == 1);
                shell.chain(text, status, &run[1..], is_last)
            };
            let skips = |_: &mut Self| Some(!on_success).into();
            status = match status {
                // A program usually succeeds, and its failure does not depend on the arguments.
                Status::Unknown if *on_success && self.ran_program => {
                    self.either(None, Some(true), is_last, [&runs, &skips])
                }
                _ if *on_success => self.branch(status, is_last, runs, skips),
                _ => self.branch(status.negated(), is_last, runs, skips),
            };
        }
        status
    }

    /// Runs `first` if the condition holds, and `second` if it does not.
    pub(super) fn branch(
        &mut self,
        condition: Status,
        is_last: bool,
        first: impl Fn(&mut Self) -> Status,
        second: impl Fn(&mut Self) -> Status,
    ) -> Status {
        match condition {
            _ if self.state.flow != ShellFlow::Running => condition,
            Status::Success => first(self),
            Status::Failure => second(self),
            _ => self.either(condition.expected(), None, is_last, [&first, &second]),
        }
    }

    fn run_branch(&mut self, body: BranchBody<'_, 'h>, is_doubtful: bool) -> BranchEnd {
        let before = self.saved();
        let input = self.input.clone();
        let status = self.status;
        let written = self.writes.len();
        self.uncertainty += 1;
        self.doubts += usize::from(is_doubtful);
        self.is_refuted = false;
        let (result, output) = if self.output.is_some() {
            self.capture(body)
        } else {
            (body(self), Traced::default())
        };
        self.doubts -= usize::from(is_doubtful);
        let writes = self.take_back_writes(written);
        self.uncertainty -= 1;
        self.status = status;
        BranchEnd {
            status: result,
            output,
            state: std::mem::replace(&mut self.state, before),
            input: std::mem::replace(&mut self.input, input),
            writes,
        }
    }

    /// Runs both branches from the same state, so that the host sees the commands of both.
    ///
    /// Only one state can continue. A branch that ends the script loses. If the others differ, the
    /// host chooses, and it can evaluate the script again with the other choice. Without such a
    /// choice, the status, the output and written files are known only if both branches agree.
    ///
    /// `likely` makes the other branch doubtful. `usual` only guides the host.
    fn either(
        &mut self,
        mut likely: Option<bool>,
        usual: Option<bool>,
        is_last: bool,
        bodies: [BranchBody<'_, 'h>; 2],
    ) -> Status {
        let condition = self.last_command.clone().unwrap_or_default();
        // The likely branch runs first. If it fails, the script is not meant to be run that way.
        let is_swapped = likely == Some(false);
        let early = self.run_branch(bodies[usize::from(is_swapped)], false);
        let is_refuted = likely.is_some()
            && (self.is_refuted || (early.fails() && early.state.flow == ShellFlow::Exit));
        if is_refuted {
            likely = None;
        }
        let late = self.run_branch(
            bodies[usize::from(!is_swapped)],
            likely.is_some() && !early.fails(),
        );
        self.is_refuted = is_refuted;
        let expected = likely.and(early.status.expected());
        let likely_flow = if likely.is_some() && !early.fails() {
            early.state.flow
        } else {
            ShellFlow::Running
        };
        let (first, second) = if is_swapped {
            (late, early)
        } else {
            (early, late)
        };

        let flows = [first.state.flow, second.state.flow];
        let one_exits = flows[0] != flows[1] && flows.contains(&ShellFlow::Exit);
        self.open_exits +=
            usize::from(flows[0] != flows[1] && flows[0].max(flows[1]) >= ShellFlow::Break(1));
        self.budget.spend(self.state.variables.len() / 4);
        let is_settled = one_exits
            || (is_last && first.state.exit_trap.is_none() && second.state.exit_trap.is_none())
            || (first.state.same(&second.state)
                && !first
                    .writes
                    .iter()
                    .chain(&second.writes)
                    .any(FileWrite::may_be_settings)
                && first.input.as_ref().map(|input| input.len())
                    == second.input.as_ref().map(|input| input.len()));
        let is_chosen = !is_settled && self.host.explores();
        let goes_further = flows[0] <= flows[1];
        let keeps_first = match likely.or(usual) {
            _ if !is_chosen => goes_further,
            Some(answer) if likely.is_some() || goes_further => {
                self.host.choose(condition.span(), Some(answer))
            }
            // The host's default answer must lead to the branch that reaches more commands.
            _ => self.host.choose(condition.span(), None) == goes_further,
        };
        let (kept, dropped) = if keeps_first {
            (first, second)
        } else {
            (second, first)
        };

        let agrees = |write: &FileWrite| {
            is_chosen || one_exits || dropped.writes.iter().any(|other| other.same(write))
        };
        self.budget.spend(kept.writes.len() * dropped.writes.len());
        for write in kept.writes.into_iter().filter(agrees) {
            self.write(write);
        }
        self.state = kept.state;
        self.input = kept.input;
        if self.state.flow < likely_flow {
            self.state.likely_flow = self.state.likely_flow.max(likely_flow);
        }
        if !is_chosen {
            self.state.may_have_left |= flows[0] != flows[1] || dropped.state.may_have_left;
            if !is_settled {
                for name in self.state.changed_variables(&dropped.state) {
                    self.forget(&name, &condition);
                }
                self.state.may_have_left |= self.state.directory != dropped.state.directory;
            }
        }
        let is_decided = is_chosen || one_exits;
        let output = if is_decided || *kept.output == *dropped.output {
            Some(kept.output)
        } else {
            None
        };
        self.print(output, &condition);
        if is_decided || kept.status == dropped.status {
            kept.status
        } else {
            self.code = None;
            expected.map_or(Status::Unknown, Status::Likely)
        }
    }
}
