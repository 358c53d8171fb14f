//! Evaluates a simple command: finds the function, builtin or program that it names, behind
//! launchers such as `env`.

use super::interpreter::Shell;
use super::lexer::WordSyntax;
use super::state::{ShellFlow, ShellOptions};
use super::variables::ShellAssignment;
use super::{Call, Status};
use crate::base::{UNKNOWN, Word, resolve};
use crate::toolchain::{FLAGS_VARIABLES, Program, mentions_cuda, program_name, strip_launchers};
use std::rc::Rc;

pub(super) type CommandEnvironment = Vec<(String, Word)>;

pub(super) fn is_declaration(name: &str) -> bool {
    matches!(
        name,
        "export" | "local" | "declare" | "readonly" | "typeset"
    )
}

fn setting(word: &Word) -> Option<(String, Word)> {
    ShellAssignment::parse(word).map(|target| {
        (
            target.name.to_owned(),
            word.slice(target.value_start..word.len()),
        )
    })
}

impl Shell<'_> {
    /// Runs a command that is already split into words.
    pub(crate) fn run_words(&mut self, words: Vec<Word>) -> Status {
        let environment = self.exported();
        self.launch(words, environment)
    }

    pub(super) fn simple(&mut self, text: &Word, words: &[WordSyntax]) -> Status {
        let raw = |word: &WordSyntax| &text[word.range.clone()];
        let is_assignment = |word: &WordSyntax| ShellAssignment::parse(raw(word)).is_some();
        let (assignments, command) =
            words.split_at(words.iter().take_while(|word| is_assignment(word)).count());
        if let Some(first) = command.first().filter(|first| is_declaration(raw(first))) {
            let mut operands = Vec::new();
            for word in &command[1..] {
                if is_assignment(word) {
                    operands.push(self.expand_assignment(text, word));
                } else {
                    operands.extend(
                        self.expand_all(text, std::slice::from_ref(word))
                            .into_iter()
                            .map(Into::into),
                    );
                }
            }
            return self.declare(&text.slice(first.range.clone()), operands);
        }
        let command = self.expand_all(text, command);
        if command.is_empty() {
            for word in assignments {
                let assignment = self.expand_assignment(text, word);
                self.perform(assignment);
            }
            // The status is that of the last command substitution.
            return if words.iter().any(has_command_substitution) {
                self.status
            } else {
                Status::Success
            };
        }
        let mut hidden = Vec::new();
        for word in assignments {
            let assignment = self.expand_assignment(text, word);
            self.assign_for_command(assignment, &mut hidden);
        }
        self.code = None;
        let replaces_shell = &command[0] == "exec" && command.len() > 1;
        let status = self
            .call_function(&command)
            .unwrap_or_else(|| self.run_words(command));
        self.restore(hidden);
        if replaces_shell {
            self.state.flow = ShellFlow::Exit;
        }
        status
    }

    fn call_function(&mut self, words: &[Word]) -> Option<Status> {
        if self.state.functions.is_empty() {
            return None;
        }
        if !words[0].is_known() {
            self.note_unknown_function(words);
        }
        let (text, body) = self.state.functions.get(words[0].as_str())?.clone();
        let arguments = self.state.arguments.replace(words[1..].to_vec());
        let outer = self.state.hidden.replace(Rc::default());
        let loops = std::mem::take(&mut self.state.loops);
        let status =
            self.until_return(|shell| shell.nested(&words[0], |shell| shell.node(&text, &body)));
        self.state.arguments = arguments;
        self.state.loops = loops;
        let hidden = std::mem::replace(&mut self.state.hidden, outer);
        self.restore(hidden.map(Rc::unwrap_or_clone).unwrap_or_default());
        Some(status)
    }

    /// Runs a function or a sourced file, which `return` ends.
    pub(super) fn until_return(&mut self, run: impl FnOnce(&mut Self) -> Status) -> Status {
        let likely_flow = self.state.likely_flow;
        let status = run(self);
        if self.state.flow != ShellFlow::Exit {
            self.state.flow = ShellFlow::Running;
        }
        if self.state.likely_flow != ShellFlow::Exit {
            self.state.likely_flow = likely_flow;
        }
        self.ran_program = false;
        status
    }

    /// Reports a command such as `"$@"` or `build_$1`, which may call a function that compiles.
    fn note_unknown_function(&mut self, words: &[Word]) {
        let start = words[0].split(UNKNOWN).next().unwrap_or_default();
        if words[0].contains('/') || (start.is_empty() && words.iter().any(Word::is_known)) {
            return;
        }
        let function = self
            .state
            .functions
            .iter()
            .find(|(name, _)| name.starts_with(start));
        if let Some(text) = function.map(|(_, (text, _))| text.clone())
            && self.spend(text.len() / 16, &text)
            && mentions_cuda(&text)
        {
            self.cannot_follow(
                &format!(
                    "`{}` is unknown, and may name a function that compiles",
                    words[0]
                ),
                &words[0],
            );
        }
    }

    /// Runs a builtin or a program, but never a function.
    pub(super) fn launch(
        &mut self,
        mut words: Vec<Word>,
        mut environment: CommandEnvironment,
    ) -> Status {
        let program = loop {
            self.budget.spend(words.len() / 4);
            environment.extend(strip_launchers(&mut words).iter().filter_map(setting));
            let Some(first) = words.first().cloned() else {
                return Status::Success;
            };
            let rest = &words[1..];
            let (skipped, folder) = match (program_name(&first), rest) {
                ("env", _) if let Some(found) = env(rest, &mut environment) => found,
                ("command", [option, ..]) if option == "-p" || option == "--" => (1, None),
                ("cmake", [mode, tool, rest @ ..])
                    if mode == "-E"
                        && tool == "env"
                        && let Some((count, _)) = env(rest, &mut environment) =>
                {
                    (2 + count, None)
                }
                ("cmake", [mode, tool, folder, ..]) if mode == "-E" && tool == "chdir" => {
                    (3, Some(folder.clone()))
                }
                _ => break first,
            };
            words.drain(..=skipped);
            if words.is_empty() {
                self.print(None, &first);
            }
            if let Some(folder) = folder {
                return self.subshell(|shell| {
                    shell.state.directory = resolve(&shell.state.directory, &folder).into();
                    shell.nested(&first, |shell| shell.launch(words, environment))
                });
            }
        };
        if let Some(status) = self.builtin(&program, &words[1..], &environment) {
            return status;
        }
        if Program::Shell.is(&program)
            && let Some(status) = self.inline_script(&words[1..], &environment)
        {
            return status;
        }
        if !self.spend(
            self.input.as_ref().map_or(0, |input| input.len() / 512),
            &program,
        ) {
            return Status::Unknown;
        }
        self.note_written_files(&words);
        let outcome = self.host.run(Call {
            words,
            directory: &self.state.directory,
            environment,
            input: self.input.as_ref(),
            is_conditional: self.uncertainty > 0,
            is_doubtful: self.doubts > 0 || self.state.likely_flow != ShellFlow::Running,
        });
        self.ran_program = true;
        self.print(outcome.output, &program);
        outcome.status
    }

    /// Runs `sh -c`, or a shell that reads its input. Returns `None` for other uses of a shell.
    fn inline_script(
        &mut self,
        arguments: &[Word],
        environment: &CommandEnvironment,
    ) -> Option<Status> {
        let mut is_inline = false;
        let mut words = arguments.iter();
        let script = loop {
            let Some(word) = words.next() else {
                let reads_input = !is_inline
                    && !arguments
                        .iter()
                        .any(|word| word == "--version" || word == "-n");
                if !reads_input {
                    return None;
                }
                break std::mem::take(self.input.as_mut()?);
            };
            if !word.starts_with(['-', '+']) {
                if !is_inline {
                    return None;
                }
                break word.clone();
            }
            if !word.starts_with("--") {
                is_inline |= word.contains('c');
                if word.ends_with(['o', 'O']) {
                    words.next();
                }
            }
        };
        Some(self.subshell(|shell| {
            let name = shell.script.clone();
            shell.start_script(words.cloned().collect(), environment);
            shell.state.options = ShellOptions::default();
            shell.state.hidden = None;
            let status = shell.evaluate_computed(&script);
            shell.script = name;
            status
        }))
    }

    /// Evaluates text that the script has computed, as in `eval`. An unknown in it is read as a
    /// word, unless it is a whole command or the name of a variable.
    pub(super) fn evaluate_computed(&mut self, text: &Word) -> Status {
        if !text.is_known() {
            for command in text.pieces(|c| matches!(c, ';' | '\n' | '&' | '|')) {
                let first = command.split_whitespace().next().unwrap_or_default();
                if first
                    .split_once('=')
                    .is_some_and(|(name, _)| name.contains(UNKNOWN))
                {
                    self.forget_all(&command);
                } else if first.starts_with(UNKNOWN)
                    && command.chars().all(|c| c == UNKNOWN || c.is_whitespace())
                {
                    let command = command.part(command.trim());
                    self.cannot_follow(
                        &format!(
                            "the commands in `{command}` are unknown without running the build"
                        ),
                        &command,
                    );
                    self.forget_all(&command);
                    return Status::Unknown;
                }
            }
        }
        self.evaluate(text)
    }
}

fn has_command_substitution(word: &WordSyntax) -> bool {
    word.parts
        .iter()
        .any(|part| part.kind == super::lexer::PartKind::Command)
}

/// Applies the arguments of `env`. Returns their number and the folder of `-C`, or `None` if an
/// option is not modeled.
fn env(arguments: &[Word], environment: &mut CommandEnvironment) -> Option<(usize, Option<Word>)> {
    let mut words = arguments.iter();
    let mut folder = None;
    while let Some(argument) = words.next() {
        let mut value = |short: &str, long: &str| match argument.strip_prefix(short) {
            Some("") => words.next().cloned(),
            _ if argument == long => words.next().cloned(),
            Some(attached) => Some(argument.part(attached)),
            None => argument
                .strip_prefix(long)?
                .strip_prefix('=')
                .map(|value| argument.part(value)),
        };
        if let Some(name) = value("-u", "--unset") {
            environment.push((name.as_str().to_owned(), Word::default()));
        } else if let Some(name) = value("-C", "--chdir") {
            folder = Some(name);
        } else if matches!(argument.as_str(), "-" | "-i" | "--ignore-environment") {
            *environment = FLAGS_VARIABLES
                .map(|name| (name.to_owned(), Word::default()))
                .into();
        } else if let Some(setting) = setting(argument) {
            environment.push(setting);
        } else if !argument.starts_with('-') {
            return Some((arguments.len() - words.len() - 1, folder));
        } else if argument != "--" {
            return None;
        }
    }
    Some((arguments.len(), folder))
}
