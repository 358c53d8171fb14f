//! Evaluates simple commands: assignments, shell builtins, and launchers such as `env`.

use super::expand::joined;
use super::interpreter::Shell;
use super::lexer::{PartKind, WordSyntax};
use super::state::Flow;
use super::{Call, Status};
use crate::base::{LONGEST_PATH, Traced, Word, file_name, resolve};
use crate::toolchain::{Program, program_name, strip_launchers};
use path_clean::PathClean;

pub(super) type Environment = Vec<(String, Word)>;

/// The name in `NAME=value` or `NAME+=value`, and where the value starts.
fn assignment(word: &str) -> Option<(&str, usize)> {
    let length = word.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')?;
    let (name, rest) = word.split_at(length);
    let operator = ["=", "+="]
        .into_iter()
        .find(|operator| rest.starts_with(operator))?;
    name.starts_with(|c: char| !c.is_ascii_digit())
        .then_some((name, length + operator.len()))
}

impl Shell<'_> {
    /// Runs a command that is already split into words.
    pub(crate) fn run_words(&mut self, words: Vec<Word>) -> Status {
        let environment = self.exported();
        self.dispatch(words, environment)
    }

    pub(super) fn simple(&mut self, text: &Word, words: &[WordSyntax]) -> Status {
        let raw = |word: &WordSyntax| &text[word.range.clone()];
        let (assignments, command) = words.split_at(
            words
                .iter()
                .take_while(|w| assignment(raw(w)).is_some())
                .count(),
        );
        let Some(first) = command.first() else {
            assignments
                .iter()
                .for_each(|word| drop(self.declare(text, word)));
            return Status::Success;
        };
        if let name @ ("export" | "local" | "declare" | "readonly" | "typeset") = raw(first) {
            let exports = name == "export" || command.iter().any(|word| raw(word) == "-x");
            for word in &command[1..] {
                let name = self.declare(text, word);
                self.variables_mut()
                    .entry(name)
                    .and_modify(|variable| variable.exported |= exports);
            }
            return Status::Success;
        }
        let command = self.expand_all(text, command);
        let mut environment = self.exported();
        for word in assignments {
            environment.extend(setting(&self.expand_whole(text, word)));
        }
        self.dispatch(command, environment)
    }

    /// Performs an assignment and returns the name of the variable.
    fn declare(&mut self, text: &Word, word: &WordSyntax) -> String {
        let array = word.parts.iter().find(|part| part.kind == PartKind::Array);
        let whole = if array.is_some() {
            text.slice(word.range.clone())
        } else {
            self.expand_whole(text, word)
        };
        let Some((name, start)) = assignment(&whole) else {
            return whole.to_string();
        };
        let appends = start > name.len() + 1;
        let mut values = if appends {
            self.state.variables.get(name).map(|v| v.values.clone())
        } else {
            None
        }
        .unwrap_or_default();
        match array {
            Some(array) => values.extend(self.values(text, array)),
            None => {
                let mut value = joined(&values);
                whole.slice(start..whole.len()).append_to(&mut value);
                values = vec![value.into()];
            }
        }
        let bytes = values.iter().map(|value| value.len() + 1).sum();
        self.work += values.len() + bytes / 16;
        if self.fits(bytes, &whole) {
            self.assign(name, values);
        }
        name.to_owned()
    }

    pub(super) fn dispatch(
        &mut self,
        mut words: Vec<Word>,
        mut environment: Environment,
    ) -> Status {
        let program = loop {
            if let Some(status) = words.first().and_then(|_| self.call_function(&words)) {
                return status;
            }
            self.work += words.len() / 4;
            environment.extend(strip_launchers(&mut words).iter().filter_map(setting));
            let Some(first) = words.first().cloned() else {
                return Status::Success;
            };
            let rest = &words[1..];
            let skipped = match (program_name(&first), rest) {
                ("env", _) => self.env(rest, &mut environment),
                ("cmake", [mode, tool, rest @ ..]) if (&**mode, &**tool) == ("-E", "env") => {
                    2 + self.env(rest, &mut environment)
                }
                ("cmake", [mode, tool, folder, command @ ..])
                    if (&**mode, &**tool) == ("-E", "chdir") =>
                {
                    return self.subshell(|shell| {
                        shell.state.directory = resolve(&shell.state.directory, folder).into();
                        shell.nested(&first, |shell| {
                            shell.dispatch(command.to_vec(), environment)
                        })
                    });
                }
                _ => break first,
            };
            words.drain(..=skipped);
        };
        if let Some(status) = self.builtin(&program, &words[1..], &environment) {
            return status;
        }
        if !self.spend(
            self.input.as_ref().map_or(0, |input| input.len() / 512),
            &program,
        ) {
            return Status::Unknown;
        }
        let call = Call {
            words,
            directory: &self.state.directory,
            environment,
            input: self.input.as_ref(),
            is_conditional: self.uncertainty > 0,
            is_doubtful: false,
        };
        let outcome = self.host.run(call);
        self.print(outcome.output, &program);
        outcome.status
    }

    /// Applies the arguments of `env`, and returns how many there are.
    fn env(&mut self, arguments: &[Word], environment: &mut Environment) -> usize {
        let mut index = 0;
        while let Some(argument) = arguments.get(index) {
            match (argument.as_str(), arguments.get(index + 1)) {
                ("-" | "-i", _) => environment.clear(),
                ("-u", Some(name)) => {
                    environment.push((name.to_string(), Word::default()));
                    index += 1;
                }
                (option, _) if option.starts_with('-') => {}
                _ => match setting(argument) {
                    Some(setting) => environment.push(setting),
                    None => break,
                },
            }
            index += 1;
        }
        index
    }

    fn builtin(
        &mut self,
        program: &Word,
        arguments: &[Word],
        environment: &Environment,
    ) -> Option<Status> {
        let operand = arguments
            .iter()
            .find(|argument| !argument.starts_with('-') && argument.as_str() != "/d");
        match file_name(program) {
            ":" | "true" | "shopt" | "trap" | "umask" | "wait" => {}
            "false" => return Some(Status::Failure),
            "test" | "[" | "[[" => {
                let closed = arguments
                    .last()
                    .is_some_and(|last| matches!(last.as_str(), "]" | "]]"));
                let operands = &arguments[..arguments.len() - usize::from(closed)];
                return Some(self.test(operands, program.as_str() == "[[").into());
            }
            name @ ("cd" | "pushd") => {
                let folder = resolve(&self.state.directory, operand.map_or(".", Word::as_str));
                self.work += folder.as_os_str().len() / 2;
                if folder.as_os_str().len() > LONGEST_PATH {
                    return Some(Status::Failure);
                }
                let left = std::mem::replace(&mut self.state.directory, folder.into());
                self.state
                    .pushed_directories
                    .extend((name == "pushd").then_some(left));
            }
            "popd" => self.state.directory = self.state.pushed_directories.pop()?,
            "pwd" => self.print(
                Some(Traced::plain(format!(
                    "{}\n",
                    self.state.directory.display()
                ))),
                program,
            ),
            "echo" => {
                let options = arguments
                    .iter()
                    .take_while(|word| matches!(word.as_str(), "-n" | "-e"))
                    .count();
                let mut text = joined(&arguments[options..]);
                text.push_plain(if arguments[..options].iter().any(|word| word == "-n") {
                    ""
                } else {
                    "\n"
                });
                self.print(Some(text), program);
            }
            "printf" => self.print(printf(arguments), program),
            "unset" => arguments
                .iter()
                .for_each(|name| self.assign(name, Vec::new())),
            "read" => return Some(self.read(arguments)),
            "xargs" => return self.xargs(arguments, environment),
            "find" => return self.find_and_run(program, arguments, environment),
            "set" => {
                if arguments.first().is_some_and(|first| first == "--") {
                    self.state.arguments = Some(arguments[1..].to_vec());
                }
            }
            "shift" => {
                let count = operand
                    .and_then(|count| count.parse().ok())
                    .unwrap_or(1usize);
                self.work += self.state.size() / 4;
                self.state
                    .arguments
                    .iter_mut()
                    .for_each(|words| drop(words.drain(..count.min(words.len()))));
            }
            "break" => self.state.flow = Flow::Break,
            "continue" => self.state.flow = Flow::Continue,
            name @ ("exit" | "return") => {
                self.state.flow = if name == "exit" {
                    Flow::Exit
                } else {
                    Flow::Return
                };
                return Some(
                    operand
                        .filter(|code| code.is_known())
                        .map(|code| code.as_str() == "0")
                        .into(),
                );
            }
            "eval" => return Some(self.evaluate(&joined(arguments).into())),
            "." | "source" => {
                let script = self
                    .host
                    .read(&self.state.directory.join(operand?.as_str()).clean())?;
                let status = self.evaluate(&script);
                if self.state.flow == Flow::Return {
                    self.state.flow = Flow::Running;
                }
                return Some(status);
            }
            _ if Program::Shell.is(program) => {
                let is_inline = |word: &Word| {
                    word.starts_with('-') && !word.starts_with("--") && word.ends_with('c')
                };
                let (script, rest) =
                    arguments[arguments.iter().position(is_inline)? + 1..].split_first()?;
                return Some(self.subshell(|shell| {
                    let name = shell.script.clone();
                    shell.start_script(rest.to_vec(), environment);
                    let status = shell.evaluate(script);
                    shell.script = name;
                    status
                }));
            }
            _ => return None,
        }
        Some(Status::Success)
    }

    fn test(&mut self, operands: &[Word], matches_patterns: bool) -> Option<bool> {
        const MOST_OPERANDS: usize = 64;
        let words: Vec<&str> = operands.iter().map(Word::as_str).collect();
        if operands.len() > MOST_OPERANDS {
            return None;
        }
        for (connective, decides) in [("-o", true), ("-a", false)] {
            if let Some(at) = words
                .iter()
                .position(|word| *word == connective)
                .filter(|&at| at > 0)
            {
                let sides = [
                    self.test(&operands[..at], false),
                    self.test(&operands[at + 1..], false),
                ];
                return if sides.contains(&Some(decides)) {
                    Some(decides)
                } else {
                    sides[0].and(sides[1])
                };
            }
        }
        if !operands.iter().all(Word::is_known) {
            return None;
        }
        let number = |text: &str| text.trim().parse::<i64>().ok();
        Some(match *words.as_slice() {
            [] => false,
            [text] | ["-n", text] => !text.is_empty(),
            ["-z", text] => text.is_empty(),
            [left, operator @ ("=" | "==" | "!="), right] => {
                let equal = if matches_patterns {
                    glob::Pattern::new(right).ok()?.matches(left)
                } else {
                    left == right
                };
                equal == (operator != "!=")
            }
            ["!", ..] => !self.test(&operands[1..], matches_patterns)?,
            [test @ ("-e" | "-f" | "-d" | "-x" | "-r" | "-s"), path] => {
                self.host.has_file(test, &self.state.directory.join(path))?
            }
            [left, operator, right] => {
                let order = number(left)?.cmp(&number(right)?);
                match operator {
                    "-eq" => order.is_eq(),
                    "-ne" => order.is_ne(),
                    "-lt" => order.is_lt(),
                    "-le" => order.is_le(),
                    "-gt" => order.is_gt(),
                    "-ge" => order.is_ge(),
                    _ => return None,
                }
            }
            _ => return None,
        })
    }
}

fn setting(word: &Word) -> Option<(String, Word)> {
    assignment(word).map(|(name, start)| (name.to_owned(), word.slice(start..word.len())))
}

/// Emulates `printf`. Supports only `%s`, `%d` and `\n`.
fn printf(arguments: &[Word]) -> Option<Traced> {
    let arguments = if arguments.first()?.as_str() == "--" {
        &arguments[1..]
    } else {
        arguments
    };
    let (format, values) = arguments.split_first()?;
    let (mut text, mut values) = (Traced::default(), values.iter());
    loop {
        let (mut rest, before) = (format.as_str(), values.len());
        while let Some(at) = rest.find(['%', '\\']) {
            format.part(&rest[..at]).append_to(&mut text);
            match rest.get(at..at + 2)? {
                "%s" | "%d" => values
                    .next()
                    .into_iter()
                    .for_each(|value| value.append_to(&mut text)),
                "\\n" => text.push_plain("\n"),
                _ => return None,
            }
            rest = &rest[at + 2..];
        }
        format.part(rest).append_to(&mut text);
        if values.len() == 0 || values.len() == before || text.len() > crate::base::EXPANSION_BYTES
        {
            return Some(text);
        }
    }
}
