//! Evaluates the syntax tree of a script. Tracks variables and the working directory, and passes
//! each external command to a `Host`.

use super::branches::Guesses;
use super::lexer::{self, ArmEnd};
use super::parser::{self, CaseArm, Node};
use super::redirections::FileWrite;
use super::state::{ShellFlow, ShellState, Variable};
use super::{Host, Status};
use crate::base::{Budget, Error, Reason, Result, SHELL_WORK, SHELL_WORK_PER_BYTE, Traced, Word};
use crate::toolchain::mentions_cuda;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

/// A shorter command gets the work limit for this length, because its variables may be long.
const SHORTEST_COMMAND: usize = 256;

pub(crate) struct Shell<'h> {
    pub(super) host: &'h mut dyn Host,
    pub(super) state: ShellState,
    pub(super) first_directory: Arc<Path>,
    pub(super) input: Option<Word>,
    /// Standard output, while it is being captured.
    pub(super) output: Option<Traced>,
    /// The path of the script, for `$0`.
    pub(super) script: Option<Word>,
    /// The number of unknown conditions that enclose the current command.
    pub(super) uncertainty: usize,
    /// The number of those conditions that likely lead elsewhere.
    pub(super) doubts: usize,
    /// The number of unknown conditions that may have ended a loop.
    pub(super) open_exits: usize,
    pub(super) guesses: Guesses,
    /// The files that the enclosing branches have written.
    pub(super) writes: Vec<FileWrite>,
    /// The output of each process substitution.
    pub(super) pipes: Vec<Word>,
    /// The status of the last command.
    pub(super) status: Status,
    /// The operand of `exit` or `return`, if that was the last command.
    pub(super) code: Option<Word>,
    /// Whether the last command was an external program.
    pub(super) ran_program: bool,
    /// Whether the last command was a choice whose likely branch fails.
    pub(super) is_refuted: bool,
    /// Whether nothing reads the state after the next node.
    pub(super) is_last: bool,
    pub(super) problem: Option<Error>,
    pub(super) depth: usize,
    pub(super) budget: Budget,

    pub(super) last_command: Option<Word>,
}

impl<'h> Shell<'h> {
    pub(crate) fn new(host: &'h mut dyn Host, directory: Arc<Path>) -> Self {
        Self {
            host,
            first_directory: directory.clone(),
            state: ShellState::new(directory),
            input: None,
            output: None,
            script: None,
            uncertainty: 0,
            doubts: 0,
            open_exits: 0,
            guesses: Guesses::default(),
            writes: Vec::new(),
            pipes: Vec::new(),
            status: Status::Success,
            code: None,
            ran_program: false,
            is_refuted: false,
            is_last: false,
            problem: None,
            depth: 0,
            budget: Budget::new(SHELL_WORK),
            last_command: None,
        }
    }

    /// Runs `text`. Variables and the working directory are kept for the next call.
    pub(crate) fn run(&mut self, text: &Word) -> Result<Status> {
        self.state.flow = ShellFlow::Running;
        let share = if self.host.runs_scripts() {
            usize::MAX
        } else {
            text.len()
                .max(SHORTEST_COMMAND)
                .saturating_mul(SHELL_WORK_PER_BYTE)
        };
        self.budget = Budget::new(share.min(SHELL_WORK));
        self.is_last = self.host.runs_scripts();
        let status = self.evaluate(text);
        let status = self.finish(status);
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
                    exported: true,
                    ..Variable::of(value.clone())
                },
            )
        };
        self.state.variables = Rc::new(environment.iter().map(inherited).collect());
        self.state.arguments = Some(words.split_off(1.min(words.len())));
        self.script = words.pop();
    }

    /// Makes the arguments unknown, as for a script that the user names on the command line.
    pub(crate) fn forget_arguments(&mut self) {
        self.state.arguments = None;
    }

    /// Ends a script or subshell: runs its `EXIT` trap, and returns its status.
    fn finish(&mut self, status: Status) -> Status {
        if let Some(trap) = self.state.exit_trap.take() {
            self.state.flow = ShellFlow::Running;
            self.is_last = false;
            self.evaluate_computed(&trap);
        }
        if !self.state.may_have_left {
            return status;
        }
        self.print(None, &self.last_command.clone().unwrap_or_default());
        Status::Unknown
    }

    /// Reports commands that cannot be read. They may print anything.
    pub(super) fn cannot_follow(&mut self, what: &str, at: &Word) -> Status {
        let message = format!("{what}; check a log of the build or its output files instead");
        self.host
            .cannot_follow(Error::hidden(message).at(at.span()));
        self.print(None, at);
        Status::Unknown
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

    pub(super) fn subshell(&mut self, run: impl FnOnce(&mut Self) -> Status) -> Status {
        let saved = self.saved();
        let open_exits = self.open_exits;
        self.state.exit_trap = None;
        self.state.may_have_left = false;
        self.is_last = true;
        let status = run(self);
        let status = self.finish(status);
        self.state = saved;
        self.open_exits = open_exits;
        self.is_last = false;
        status
    }

    pub(super) fn print(&mut self, text: Option<Traced>, cause: &Word) {
        if let Some(mut output) = self.output.take() {
            let text = text.unwrap_or_else(|| Traced::unknown(cause.span()));
            self.budget.spend(text.memory(0..text.len()) / 2);
            output.push(&text);
            self.fits(output.len(), cause);
            self.output = Some(output);
        }
    }

    pub(super) fn node(&mut self, text: &Word, node: &Node) -> Status {
        let is_last = std::mem::take(&mut self.is_last);
        if !self.step(text) {
            // `exit` and `return` keep their status.
            return if self.problem.is_some() {
                Status::Unknown
            } else {
                self.status
            };
        }
        self.is_refuted = false;
        self.status = self.run_node(text, node, is_last);
        self.status
    }

    pub(super) fn last_node(&mut self, text: &Word, node: &Node, is_last: bool) -> Status {
        self.is_last = is_last;
        self.node(text, node)
    }

    fn run_node(&mut self, text: &Word, node: &Node, is_last: bool) -> Status {
        if let Node::Simple(words) | Node::Test(words) = node
            && let (Some(first), Some(last)) = (words.first(), words.last())
        {
            self.last_command = Some(text.slice(first.range.start..last.range.end));
            self.ran_program = false;
        }
        match node {
            Node::Simple(words) => self.simple(text, words),
            Node::Test(words) => self.double_bracket(text, words),
            Node::Arithmetic(range) => {
                let expression = text.slice(range.clone());
                let status = self.arithmetic(&expression).status();
                self.last_command = Some(expression);
                self.ran_program = false;
                self.code = None;
                status
            }
            Node::Redirected(inner, redirections) => {
                self.redirected(text, inner, redirections, is_last)
            }
            Node::List(nodes) => {
                let mut status = Status::Success;
                for (index, node) in nodes.iter().enumerate() {
                    if self.state.flow == ShellFlow::Running {
                        status = self.last_node(text, node, is_last && index + 1 == nodes.len());
                    }
                }
                status
            }
            Node::Chain(first, rest) => {
                let status = self.node(text, first);
                self.chain(text, status, rest, is_last)
            }
            Node::Pipeline(stages) => self.pipeline(text, stages),
            Node::Not(inner) => {
                let status = self.node(text, inner);
                self.ran_program = false;
                self.code = None;
                status.negated()
            }
            Node::Subshell(inner) => self.subshell(|shell| shell.node(text, inner)),
            Node::Background(inner) => {
                self.subshell(|shell| shell.node(text, inner));
                Status::Success
            }
            Node::If {
                condition,
                then,
                otherwise,
            } => {
                let status = self.node(text, condition);
                self.branch(
                    status,
                    is_last,
                    |shell| shell.last_node(text, then, is_last),
                    |shell| shell.last_node(text, otherwise, is_last),
                )
            }
            Node::For { name, items, body } => {
                self.in_loop(|shell| shell.for_loop(text, name, items.as_deref(), body, is_last))
            }
            Node::While {
                wanted,
                condition,
                body,
                step,
            } => self.in_loop(|shell| {
                shell.while_loop(
                    text,
                    *wanted,
                    condition.as_deref(),
                    body,
                    step.as_deref(),
                    is_last,
                )
            }),
            Node::Select { name, body } => {
                let name = text.slice(name.range.clone());
                self.forget(&name, &name);
                self.last_command = Some(name);
                self.in_loop(|shell| {
                    shell.unknown_rounds(Status::Unknown, is_last, &|shell| shell.node(text, body))
                })
            }
            Node::Case { subject, arms } => {
                let subject = self.expand_whole(text, subject);
                self.case(text, &subject, arms, is_last)
            }
            Node::Function { name, body } => {
                self.budget.spend(self.state.functions.len());
                let word = text.slice(name.range.clone());
                if word == *"command_not_found_handle" {
                    self.cannot_follow("this function runs in place of any missing program", &word);
                }
                Rc::make_mut(&mut self.state.functions).insert(
                    text[name.range.clone()].to_owned(),
                    (text.clone(), body.clone()),
                );
                Status::Success
            }
            Node::Stray => {
                if self.host.runs_scripts()
                    && self.spend(text.len() / 16, text)
                    && mentions_cuda(text)
                {
                    let at = self.last_command.clone().unwrap_or_else(|| text.clone());
                    self.cannot_follow("the shell syntax after this command is not supported", &at);
                }
                Status::Unknown
            }
        }
    }

    fn pipeline(&mut self, text: &Word, stages: &[Node]) -> Status {
        let outer = self.input.clone();
        let mut status = Status::Success;
        for (index, stage) in stages.iter().enumerate() {
            let run = |shell: &mut Self| shell.node(text, stage);
            let stays = self.state.options.lastpipe && index + 1 == stages.len();
            let (last, output) = self.capture(|shell| {
                if stays {
                    run(shell)
                } else {
                    shell.subshell(run)
                }
            });
            status = if self.state.options.pipefail {
                status.and(last)
            } else {
                last
            };
            self.input = Some(output.into());
        }
        if let Some(last) = std::mem::replace(&mut self.input, outer) {
            let mut output = Traced::default();
            last.append_to(&mut output);
            self.print(Some(output), text);
        }
        status
    }

    fn case(&mut self, text: &Word, subject: &Word, arms: &[CaseArm], is_last: bool) -> Status {
        for (index, arm) in arms.iter().enumerate() {
            let mut differs = Status::Success;
            for pattern in &arm.patterns {
                let pattern = self.expand_pattern(text, pattern);
                differs = differs.and(self.matches_pattern(subject, &pattern).negated());
            }
            if differs == Status::Success {
                continue;
            }
            // Each arm is a separate condition.
            self.last_command = arm
                .patterns
                .first()
                .map(|first| text.slice(first.range.clone()));
            return self.branch(
                differs.negated(),
                is_last,
                |shell| shell.case_arm(text, subject, &arms[index..], is_last),
                |shell| {
                    shell.nested(text, |shell| {
                        shell.case(text, subject, &arms[index + 1..], is_last)
                    })
                },
            );
        }
        Status::Success
    }

    /// Runs the first of `arms`, and those that it falls through to.
    fn case_arm(&mut self, text: &Word, subject: &Word, arms: &[CaseArm], is_last: bool) -> Status {
        let mut status = Status::Success;
        for (index, arm) in arms.iter().enumerate() {
            status = self.last_node(text, &arm.body, is_last && arm.end == ArmEnd::Stop);
            match arm.end {
                ArmEnd::RunNext => {}
                ArmEnd::TestNext if self.state.flow == ShellFlow::Running => {
                    return self.nested(text, |shell| {
                        shell.case(text, subject, &arms[index + 1..], is_last)
                    });
                }
                _ => break,
            }
        }
        status
    }
}
