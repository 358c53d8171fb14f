//! Evaluates the shell's builtins. One that is not listed here is passed to the host like a
//! program, so its status and output are unknown.

use super::Status;
use super::commands::{CommandEnvironment, is_declaration};
use super::expand::joined;
use super::interpreter::Shell;
use super::printing::{echo, printf};
use super::state::ShellFlow;
use crate::base::{LONGEST_PATH, Traced, UNKNOWN, Word, file_name, resolve};
use crate::toolchain::mentions_cuda;
use std::path::Path;
use std::sync::Arc;

impl Shell<'_> {
    /// Returns `None` if the command is not a builtin.
    pub(super) fn builtin(
        &mut self,
        program: &Word,
        arguments: &[Word],
        environment: &CommandEnvironment,
    ) -> Option<Status> {
        match file_name(program) {
            ":" | "true" => {}
            "false" => return Some(Status::Failure),
            "test" => return Some(self.test(arguments)),
            "[" => return Some(self.test(&arguments[..arguments.len().saturating_sub(1)])),
            "let" => {
                return arguments
                    .iter()
                    .map(|word| self.calculate(word).status())
                    .reduce(|_, last| last);
            }
            "cd" if arguments.last().is_some_and(|last| last == "-") => {
                let folder = self
                    .state
                    .previous_directory
                    .clone()
                    .unwrap_or_else(|| self.unknown_folder());
                self.print(
                    Some(Traced::plain(format!("{}\n", folder.display()))),
                    program,
                );
                self.enter(folder);
            }
            name @ ("cd" | "pushd") => {
                let folder: Arc<Path> =
                    match first_operand(arguments).filter(|folder| !folder.starts_with('+')) {
                        Some(folder) => resolve(&self.state.directory, folder).into(),
                        None if self.host.runs_scripts() => self.unknown_folder(),
                        None => self.state.directory.clone(),
                    };
                self.budget.spend(folder.as_os_str().len() / 2);
                if folder.as_os_str().len() > LONGEST_PATH {
                    return Some(Status::Failure);
                }
                if name == "pushd" {
                    self.state
                        .pushed_directories
                        .push(self.state.directory.clone());
                    self.print(None, program);
                }
                let may_fail = self.host.may_lack_folder(&folder);
                self.enter(folder);
                if may_fail {
                    return Some(Status::Unknown);
                }
            }
            "popd" => {
                let folder = self.state.pushed_directories.pop()?;
                self.print(None, program);
                self.enter(if arguments.is_empty() {
                    folder
                } else {
                    self.unknown_folder()
                });
            }
            "pwd" => self.print(
                Some(Traced::plain(format!(
                    "{}\n",
                    self.state.directory.display()
                ))),
                program,
            ),
            "echo" => self.print(echo(arguments), program),
            "printf" => match arguments {
                [option, name, rest @ ..] if option == "-v" => match printf(rest) {
                    Some(text)
                        if name.is_known()
                            && !name.contains('[')
                            && self.spend(text.len() / 4, name) =>
                    {
                        self.assign(name, text.into())
                    }
                    _ => self.forget(name, name),
                },
                _ => self.print(printf(arguments), program),
            },
            // With a here-document, this is how a script writes a file.
            "cat" if arguments.is_empty() => {
                let mut text = Traced::default();
                self.input
                    .as_mut()
                    .map(std::mem::take)?
                    .append_to(&mut text);
                self.print(Some(text), program);
            }
            name if is_declaration(name) => {
                return Some(
                    self.declare(program, arguments.iter().cloned().map(Into::into).collect()),
                );
            }
            "unset" => self.unset(arguments),
            "read" => return Some(self.read(program, arguments)),
            "mapfile" | "readarray" => return Some(self.mapfile(program, arguments)),
            "getopts" => return Some(self.getopts(program, arguments)),
            "xargs" => return self.xargs(arguments, environment),
            "find" => return self.find_and_run(program, arguments, environment),
            "command" | "type"
                if arguments
                    .last()
                    .is_some_and(|name| self.state.functions.contains_key(name.as_str())) =>
            {
                self.print(None, program)
            }
            "set" => self.set(arguments),
            "shopt" => return Some(self.shopt(arguments)),
            "shift" => return Some(self.shift(program, first_operand(arguments))),
            "break" | "continue" if self.state.loops == 0 => {}
            "return" if self.state.hidden.is_none() && self.state.sourced.is_none() => {
                return Some(Status::Failure);
            }
            name @ ("break" | "continue") => {
                let Ok(loops) = first_operand(arguments).map_or(Ok(1usize), |count| count.parse())
                else {
                    return Some(self.cannot_follow(
                        "the number of loops that this command leaves is unknown",
                        program,
                    ));
                };
                let loops = loops.clamp(1, self.state.loops);
                self.state.flow = if name == "break" {
                    ShellFlow::Break(loops)
                } else {
                    ShellFlow::Continue(loops)
                };
            }
            name @ ("exit" | "return") => {
                self.state.flow = if name == "exit" {
                    ShellFlow::Exit
                } else {
                    ShellFlow::Return
                };
                self.code = arguments.first().cloned();
                return Some(arguments.first().map_or(self.status, |code| {
                    self.guesses.test(&[code], |texts| Some(texts[0] == "0"))
                }));
            }
            "eval" => return Some(self.evaluate_computed(&joined(arguments, " ").into())),
            "." | "source" => return self.source(program, arguments),
            "trap" => match &arguments
                [usize::from(arguments.first().is_some_and(|first| first == "--"))..]
            {
                [body, signals @ ..]
                    if signals
                        .iter()
                        .any(|signal| signal.eq_ignore_ascii_case("exit") || signal == "0") =>
                {
                    self.state.exit_trap = Some(body.clone()).filter(|body| !body.starts_with('-'));
                }
                [body, signals @ ..]
                    if mentions_cuda(body)
                        || body.contains('=')
                            && signals
                                .iter()
                                .any(|signal| signal == "DEBUG" || signal == "RETURN") =>
                {
                    return Some(
                        self.cannot_follow("the commands of this trap are not followed", body),
                    );
                }
                _ => {}
            },
            "alias" => {
                let may_compile =
                    |word: &&Word| mentions_cuda(word) || word.contains("make") || !word.is_known();
                let alias = arguments.iter().find(may_compile)?;
                // Any later command may be different from how it is written.
                self.doubts += 1;
                return Some(self.cannot_follow("aliases are not expanded", alias));
            }
            "wait" if arguments.is_empty() => {}
            _ => return None,
        }
        Some(Status::Success)
    }

    fn unknown_folder(&self) -> Arc<Path> {
        Path::new(&format!("/{UNKNOWN}")).into()
    }

    fn enter(&mut self, folder: Arc<Path>) {
        self.state.previous_directory = Some(std::mem::replace(&mut self.state.directory, folder));
    }

    fn set(&mut self, arguments: &[Word]) {
        let mut rest = arguments;
        while let Some((word, after)) = rest.split_first() {
            if word == "--" || !word.starts_with(['-', '+']) {
                self.state.arguments = Some(if word == "--" { after } else { rest }.to_vec());
                return;
            }
            let name = if word.ends_with('o') {
                after.first()
            } else {
                None
            };
            rest = &after[usize::from(name.is_some())..];
            let options = &mut self.state.options;
            for (option, letter, long) in [
                (&mut options.allexport, "a", "allexport"),
                (&mut options.noglob, "f", "noglob"),
                (&mut options.pipefail, " ", "pipefail"),
            ] {
                if word.contains(letter) || name.is_some_and(|name| name == long) {
                    *option = word.starts_with('-');
                }
            }
        }
    }

    fn shopt(&mut self, arguments: &[Word]) -> Status {
        let is_on = has_option(arguments, 's');
        let options = &mut self.state.options;
        if !is_on && !has_option(arguments, 'u') {
            return Status::Unknown;
        }
        for name in arguments {
            match name.as_str() {
                "nullglob" => options.nullglob = is_on,
                "lastpipe" => options.lastpipe = is_on,
                "globstar" => options.globstar = is_on,
                "nocaseglob" | "nocasematch" | "dotglob" => options.has_unknown_patterns |= is_on,
                _ => {}
            }
        }
        Status::Success
    }

    fn shift(&mut self, program: &Word, count: Option<&Word>) -> Status {
        let count = count.map_or(Some(1), |count| count.parse::<usize>().ok());
        let mut words = self.arguments(program);
        self.budget.spend(words.len());
        match count.filter(|&count| {
            !words
                .iter()
                .take(count)
                .any(|word| self.guesses.is_list(word))
        }) {
            Some(count) if count > words.len() => return Status::Failure,
            Some(count) => words = words.split_off(count),
            None if self.state.arguments.is_none() => return Status::Unknown,
            None => {
                let is_empty = self
                    .guesses
                    .words(&words)
                    .is_some_and(|words| words.len() <= count.unwrap_or(0));
                self.state.arguments = if is_empty {
                    None
                } else {
                    Some(vec![self.unknown_list(program, None)])
                };
                return Status::Unknown;
            }
        }
        self.state.arguments = self.state.arguments.as_ref().and(Some(words));
        Status::Success
    }

    /// Whether a script that cannot be read is likely to set up the machine, and not the build.
    fn sets_up_machine(&self, name: &Word) -> bool {
        let shown = name.display();
        ["~/", "$HOME/", "${HOME}/"]
            .iter()
            .any(|home| shown.starts_with(home))
            || name.ends_with("/activate")
            || (name.is_known()
                && name.starts_with('/')
                && !Path::new(name.as_str()).starts_with(&self.first_directory))
    }

    fn source(&mut self, program: &Word, arguments: &[Word]) -> Option<Status> {
        let (name, arguments) = arguments.split_first()?;
        let Some(script) = self.read_file(name) else {
            let is_named = name.is_known() && !self.state.is_lost(name);
            // A script usually tests for an optional file before it reads the file.
            let is_optional = is_named && self.uncertainty > 0;
            if !self.sets_up_machine(name) && !is_optional {
                let problem = if is_named {
                    "cannot be read"
                } else {
                    "has a path that is unknown without running the build"
                };
                let status = self.cannot_follow(&format!("the script `{name}` {problem}"), name);
                self.forget_all(name);
                return Some(status);
            }
            if !is_named {
                // The host records that the file is assumed to set no flag.
                self.host.read(Path::new(name.display().as_ref()));
            }
            self.print(None, program);
            return Some(Status::Unknown);
        };
        let outer = if arguments.is_empty() {
            None
        } else {
            Some(self.state.arguments.replace(arguments.to_vec()))
        };
        let sourced = self.state.sourced.replace(name.clone());
        let status = self.until_return(|shell| shell.evaluate_computed(&script));
        self.state.sourced = sourced;
        if let Some(outer) = outer {
            self.state.arguments = outer;
        }
        Some(status)
    }
}

fn first_operand(arguments: &[Word]) -> Option<&Word> {
    arguments
        .iter()
        .find(|argument| !argument.starts_with('-') && argument.as_str() != "/d")
}

fn has_option(arguments: &[Word], letter: char) -> bool {
    arguments
        .iter()
        .any(|word| word.starts_with('-') && word.contains(letter))
}
