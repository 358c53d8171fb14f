//! Evaluates the syntax tree of a script. Tracks variables and the working directory, and passes
//! each external command to a `Host`.

use super::lexer::{self, Redirect, WordSyntax};
use super::parser::{self, Node};
use super::state::{Flow, ShellState, Variable};
use super::work::{ITEM, matching};
use super::{Host, Status};
use crate::base::{
    Error, LOOP_ROUNDS, Reason, Result, SHELL_WORK, SHELL_WORK_PER_BYTE, Traced, Word,
};
use path_clean::PathClean;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

/// A shorter command gets the work limit for this length, because its variables may be long.
const SHORTEST_COMMAND: usize = 256;

pub(crate) struct Shell<'h> {
    pub(super) host: &'h mut dyn Host,
    pub(super) state: ShellState,
    pub(super) input: Option<Word>,
    /// Standard output, while it is being captured.
    pub(super) output: Option<Traced>,
    /// The path of the script, for `$0`.
    pub(super) script: Option<Word>,
    /// The number of unknown conditions that enclose the current command.
    pub(super) uncertainty: usize,
    pub(super) problem: Option<Error>,
    pub(super) depth: usize,
    pub(super) work: usize,
    pub(super) most_work: usize,
    pub(super) last_command: Option<Word>,
}

impl<'h> Shell<'h> {
    pub(crate) fn new(host: &'h mut dyn Host, directory: Arc<Path>) -> Self {
        Self {
            host,
            state: ShellState::new(directory),
            input: None,
            output: None,
            script: None,
            uncertainty: 0,
            problem: None,
            depth: 0,
            work: 0,
            most_work: SHELL_WORK,
            last_command: None,
        }
    }

    /// Runs `text`. Variables and the working directory are kept for the next call.
    pub(crate) fn run(&mut self, text: &Word) -> Result<Status> {
        self.state.flow = Flow::Running;
        let share = if self.host.runs_scripts() {
            usize::MAX
        } else {
            text.len()
                .max(SHORTEST_COMMAND)
                .saturating_mul(SHELL_WORK_PER_BYTE)
        };
        (self.work, self.most_work) = (0, share.min(SHELL_WORK));
        let status = self.evaluate(text);
        self.problem.take().map_or(Ok(status), Err)
    }

    /// Runs `text` and returns what it prints.
    pub(crate) fn output_of(&mut self, text: &Word) -> Result<(Status, Traced)> {
        let (status, output) = self.capture(|shell| shell.run(text));
        Ok((status?, output))
    }

    /// Sets `$0`, the arguments and the inherited variables.
    pub(crate) fn start_script(&mut self, mut words: Vec<Word>, environment: &[(String, Word)]) {
        let inherited = |(name, value): &(String, Word)| {
            (
                name.clone(),
                Variable {
                    values: vec![value.clone()],
                    exported: true,
                },
            )
        };
        self.state.variables = Rc::new(environment.iter().map(inherited).collect());
        self.state.arguments = Some(words.split_off(1.min(words.len())));
        self.script = words.pop();
    }

    /// The variables that the script has exported.
    pub(crate) fn exported(&mut self) -> Vec<(String, Word)> {
        let exported = self
            .state
            .variables
            .iter()
            .filter(|(_, variable)| variable.exported);
        let exported: Vec<_> = exported
            .filter_map(|(name, v)| Some((name.clone(), v.values.first()?.clone())))
            .collect();
        self.work += self.state.variables.len() / 4 + ITEM * exported.len();
        exported
    }

    pub(super) fn evaluate(&mut self, text: &Word) -> Status {
        if !self.spend(text.len() / 2, text) {
            return Status::Unknown;
        }
        match lexer::tokens(text).map(|tokens| parser::parse(text, tokens)) {
            Ok(Ok(tree)) => self.nested(text, |shell| shell.node(text, &tree)),
            Ok(Err(_)) => self.too_deep(text),
            Err(open) => self.fail(
                Reason::Damaged,
                "a quote or bracket is never closed",
                &text.slice(open.at..text.len()),
            ),
        }
    }

    pub(super) fn capture<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> (T, Traced) {
        let outer = self.output.replace(Traced::default());
        let result = run(self);
        (
            result,
            std::mem::replace(&mut self.output, outer).unwrap_or_default(),
        )
    }

    pub(super) fn subshell<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let saved = self.saved();
        let result = run(self);
        self.state = saved;
        result
    }

    pub(super) fn print(&mut self, text: Option<Traced>, cause: &Word) {
        if let Some(mut output) = self.output.take() {
            let text = text.unwrap_or_else(|| Traced::unknown(cause.span()));
            self.work += text.memory(0..text.len()) / 2;
            output.push(&text);
            self.fits(output.len(), cause);
            self.output = Some(output);
        }
    }

    fn node(&mut self, text: &Word, node: &Node) -> Status {
        if !self.step(text) {
            return Status::Unknown;
        }
        match node {
            Node::Simple(words) => {
                if let (Some(first), Some(last)) = (words.first(), words.last()) {
                    self.last_command = Some(text.slice(first.range.start..last.range.end));
                }
                self.simple(text, words)
            }
            Node::Redirected(inner, redirect, target) => {
                let (status, output) = self.capture(|shell| shell.node(text, inner));
                let name = self.expand_whole(text, target);
                let path = self.state.directory.join(name.as_str()).clean();
                self.host
                    .write(&path, output.into(), *redirect == Redirect::Append);
                status
            }
            Node::List(nodes) => {
                let mut status = Status::Success;
                for node in nodes {
                    if self.state.flow == Flow::Running {
                        status = self.node(text, node);
                    }
                }
                status
            }
            Node::Chain(first, rest) => {
                let status = self.node(text, first);
                rest.iter().fold(status, |status, (on_success, next)| {
                    self.chain(text, status, *on_success, next)
                })
            }
            Node::Pipeline(stages) => self.pipeline(text, stages),
            Node::Not(inner) => self.node(text, inner).holds().map(|holds| !holds).into(),
            Node::Subshell(inner) => self.subshell(|shell| shell.node(text, inner)),
            Node::If {
                condition,
                then,
                otherwise,
            } => match self.node(text, condition).holds() {
                Some(holds) => self.node(text, if holds { then } else { otherwise }),
                None => self.either(
                    |shell| shell.node(text, then),
                    |shell| shell.node(text, otherwise),
                ),
            },
            Node::For { name, items, body } => self.for_loop(text, name, items.as_deref(), body),
            Node::While {
                wanted,
                condition,
                body,
            } => self.while_loop(text, *wanted, condition, body),
            Node::Case { subject, arms } => {
                let subject = self.expand_whole(text, subject);
                self.last_command = Some(subject.clone());
                self.case(text, &subject, arms)
            }
            Node::Function { name, body } => {
                self.state.functions.insert(
                    text[name.range.clone()].to_owned(),
                    (text.clone(), body.clone()),
                );
                Status::Success
            }
        }
    }

    fn chain(&mut self, text: &Word, status: Status, on_success: bool, next: &Node) -> Status {
        match status.holds() {
            Some(holds) if holds == on_success => self.node(text, next),
            Some(_) => status,
            None => self.either(|shell| shell.node(text, next), |_| Some(!on_success).into()),
        }
    }

    /// Runs both branches of an unknown condition from the same state, so that the host sees the
    /// commands of both.
    ///
    /// Only one state can continue. A branch that leaves the script, function or loop loses to a
    /// branch that does not. If both continue with different variables, the host chooses, and it
    /// can evaluate the script again with the other choice. The output and the status are known
    /// only if both branches agree.
    fn either(
        &mut self,
        first: impl FnOnce(&mut Self) -> Status,
        second: impl FnOnce(&mut Self) -> Status,
    ) -> Status {
        let (condition, before) = (self.last_command.clone(), self.saved());
        self.uncertainty += 1;
        let (first_status, first_output) = self.capture(first);
        let after_first = std::mem::replace(&mut self.state, before);
        let (second_status, second_output) = self.capture(second);
        self.uncertainty -= 1;
        let keep_first = match (after_first.flow, self.state.flow) {
            (Flow::Running, Flow::Running) => {
                after_first.same_variables(&self.state)
                    || self
                        .host
                        .choose(condition.as_ref().and_then(Word::span), None)
            }
            (flow, _) => flow == Flow::Running,
        };
        if keep_first {
            self.state = after_first;
        }
        let agreed = (*first_output == *second_output).then_some(first_output);
        self.print(agreed, &condition.unwrap_or_default());
        if first_status == second_status {
            first_status
        } else {
            Status::Unknown
        }
    }

    fn pipeline(&mut self, text: &Word, stages: &[Node]) -> Status {
        let (outer, mut status) = (self.input.clone(), Status::Success);
        for stage in stages {
            let output;
            (status, output) =
                self.capture(|shell| shell.subshell(|shell| shell.node(text, stage)));
            self.input = Some(output.into());
        }
        if let Some(last) = std::mem::replace(&mut self.input, outer) {
            let mut output = Traced::default();
            last.append_to(&mut output);
            self.print(Some(output), text);
        }
        status
    }

    fn for_loop(
        &mut self,
        text: &Word,
        name: &WordSyntax,
        items: Option<&[WordSyntax]>,
        body: &Node,
    ) -> Status {
        let name = text.slice(name.range.clone());
        let items = match items {
            Some(items) => self.expand_all(text, items),
            None => self
                .state
                .arguments
                .clone()
                .unwrap_or_else(|| vec![Traced::unknown(name.span()).into()]),
        };
        let mut status = Status::Success;
        for item in items {
            self.assign(&name, vec![item]);
            status = self.node(text, body);
            if !self.loops_again() {
                break;
            }
        }
        status
    }

    /// Ends a loop iteration and handles `break` and `continue`. Returns whether the loop
    /// continues.
    fn loops_again(&mut self) -> bool {
        let flow = self.state.flow;
        if matches!(flow, Flow::Continue | Flow::Break) {
            self.state.flow = Flow::Running;
        }
        self.problem.is_none() && matches!(flow, Flow::Running | Flow::Continue)
    }

    /// If the condition is unknown, evaluates the body once more and stops. Also stops after an
    /// iteration that changes nothing.
    fn while_loop(&mut self, text: &Word, wanted: bool, condition: &Node, body: &Node) -> Status {
        let left = |shell: &Self| {
            (
                shell.input.as_ref().map(|input| input.len()),
                shell.state.arguments.as_ref().map(Vec::len),
            )
        };
        for _ in 0..LOOP_ROUNDS {
            let (before, left_before) = (self.saved(), left(self));
            let holds = self.node(text, condition).holds();
            if holds == Some(!wanted) {
                return Status::Success;
            }
            let status = self.node(text, body);
            let is_stuck = left(self) == left_before && before.same_variables(&self.state);
            if !self.loops_again() || holds.is_none() || is_stuck {
                return status;
            }
        }
        self.fail(
            Reason::Limit,
            format!("a loop exceeds the limit of {LOOP_ROUNDS} iterations"),
            text,
        )
    }

    fn case(&mut self, text: &Word, subject: &Word, arms: &[(Vec<WordSyntax>, Node)]) -> Status {
        for (index, (patterns, body)) in arms.iter().enumerate() {
            let patterns: Vec<Word> = patterns
                .iter()
                .map(|pattern| self.expand_whole(text, pattern))
                .collect();
            let work = patterns
                .iter()
                .map(|pattern| pattern.len() + matching(pattern, subject))
                .sum();
            if !self.spend(work, subject) {
                return Status::Unknown;
            }
            let matches = |pattern: &Word| {
                glob::Pattern::new(pattern).is_ok_and(|glob| glob.matches(subject))
            };
            if patterns.iter().any(matches) {
                return self.node(text, body);
            }
            if !subject.is_known() {
                let rest = |shell: &mut Self| {
                    shell.nested(text, |shell| shell.case(text, subject, &arms[index + 1..]))
                };
                return self.either(|shell| shell.node(text, body), rest);
            }
        }
        Status::Success
    }

    pub(super) fn call_function(&mut self, words: &[Word]) -> Option<Status> {
        let (text, body) = self.state.functions.get(words[0].as_str())?.clone();
        let outer = self.state.arguments.replace(words[1..].to_vec());
        let status = self.nested(&words[0], |shell| shell.node(&text, &body));
        self.state.arguments = outer;
        if self.state.flow == Flow::Return {
            self.state.flow = Flow::Running;
        }
        Some(status)
    }

    pub(super) fn assign(&mut self, name: &str, values: Vec<Word>) {
        let fresh = Variable {
            values: Vec::new(),
            exported: false,
        };
        self.variables_mut()
            .entry(name.to_owned())
            .or_insert(fresh)
            .values = values;
    }
}
