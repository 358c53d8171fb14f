//! Evaluates the commands that process a list of names: `xargs` and `find -exec`.

use super::Status;
use super::commands::CommandEnvironment;
use super::interpreter::Shell;
use crate::base::{Traced, Word};

impl Shell<'_> {
    /// Returns `None` if an option is not supported or no command is given.
    pub(super) fn xargs(
        &mut self,
        mut arguments: &[Word],
        environment: &CommandEnvironment,
    ) -> Option<Status> {
        let mut batch = usize::MAX;
        let mut placeholder = None;
        let mut delimiter = None;
        let mut by_line = false;
        let mut runs_if_empty = true;
        while let Some((option, rest)) = arguments
            .split_first()
            .filter(|(word, _)| word.starts_with('-'))
        {
            arguments = rest;
            let (name, mut value) = match option.split_once('=') {
                _ if !option.starts_with("--") => option.split_at_checked(2)?,
                Some(pair) => pair,
                None => (option.as_str(), ""),
            };
            let has_value = matches!(
                name,
                "-n" | "--max-args" | "-I" | "-P" | "--max-procs" | "-d" | "--delimiter" | "-L"
            );
            if value.is_empty() && has_value {
                (value, arguments) = arguments
                    .split_first()
                    .map(|(value, rest)| (value.as_str(), rest))?;
            }
            match (name, value) {
                ("-n" | "--max-args", _) => {
                    batch = value.parse().ok().filter(|&count| count > 0)?
                }
                ("-i" | "--replace", "") => placeholder = Some("{}"),
                ("-I" | "-i" | "--replace", _) if !value.is_empty() => placeholder = Some(value),
                ("-L", "1") => by_line = true,
                ("-d" | "--delimiter", r"\n") => delimiter = Some('\n'),
                ("-d" | "--delimiter", _) => delimiter = Some(value.parse().ok()?),
                ("--null", _) => delimiter = Some('\0'),
                ("--no-run-if-empty", _) => runs_if_empty = false,
                ("-P" | "--max-procs" | "--verbose", _) => {}
                ("--", _) => break,
                _ if option[1..].chars().all(|letter| "0rt".contains(letter)) => {
                    if option.contains('0') {
                        delimiter = Some('\0');
                    }
                    runs_if_empty &= !option.contains('r');
                }
                _ => return None,
            }
        }
        let program = arguments.first()?;
        let list = self
            .input
            .clone()
            .unwrap_or_else(|| Traced::unknown(program.span()).into());
        if !self.spend(list.len() / 2, program)
            || (delimiter.is_none() && list.contains(['"', '\'', '\\']))
        {
            return None;
        }
        let names: Vec<Word> = match delimiter {
            Some(delimiter) => list.pieces(|c| c == delimiter).collect(),
            None if placeholder.is_some() || by_line => list
                .pieces(|c| c == '\n')
                .map(|line| line.part(line.trim_start()))
                .collect(),
            None => list.pieces(char::is_whitespace).collect(),
        };
        let mut batches: Vec<Vec<Word>> = match placeholder {
            Some(_) => names.into_iter().map(|name| vec![name]).collect(),
            None if by_line => names
                .iter()
                .map(|line| line.pieces(char::is_whitespace).collect())
                .collect(),
            None => names.chunks(batch).map(<[Word]>::to_vec).collect(),
        };
        if batches.is_empty() && runs_if_empty && placeholder.is_none() {
            batches.push(Vec::new());
        }
        let input = self.input.take();
        let status = self.run_batches(
            arguments,
            batches.iter().map(Vec::as_slice),
            placeholder,
            environment,
        );
        self.input = input;
        Some(status)
    }

    /// Returns `None` unless the expression has exactly one `-exec`, at its end.
    pub(super) fn find_and_run(
        &mut self,
        program: &Word,
        arguments: &[Word],
        environment: &CommandEnvironment,
    ) -> Option<Status> {
        let (tests, action) =
            arguments.split_at(arguments.iter().position(|word| word == "-exec")?);
        let (end, command) = action[1..].split_last()?;
        let (command, batch, placeholder) = match end.as_str() {
            _ if command.iter().any(|word| word == ";") => return None,
            ";" => (command, 1, Some("{}")),
            "+" => (command.split_last()?.1, usize::MAX, None),
            _ => return None,
        };
        let search = [std::slice::from_ref(program), tests].concat();
        let found = Word::from(
            self.capture(|shell| shell.launch(search, environment.clone()))
                .1,
        );
        let names: Vec<Word> = found.pieces(|c| c == '\n').collect();
        let status = self.run_batches(command, names.chunks(batch), placeholder, environment);
        // With `;`, the status of the command is only a test.
        Some(if placeholder.is_some() {
            Status::Success
        } else {
            status
        })
    }

    /// Runs `command` for each batch of names. The names replace `placeholder`, or are appended if
    /// there is none.
    fn run_batches<'n>(
        &mut self,
        command: &[Word],
        batches: impl Iterator<Item = &'n [Word]>,
        placeholder: Option<&str>,
        environment: &CommandEnvironment,
    ) -> Status {
        let Some(program) = command.first() else {
            return Status::Failure;
        };
        let mut status = Status::Success;
        for names in batches {
            let uses: usize = command
                .iter()
                .map(|word| placeholder.map_or(0, |p| word.matches(p).count()))
                .sum();
            self.budget.spend(
                command
                    .iter()
                    .map(|word| super::work::ITEM + word.len() / 16)
                    .sum::<usize>(),
            );
            if !self.step(program)
                || !self.fits(
                    uses.saturating_mul(names.first().map_or(0, |name| name.len())),
                    program,
                )
            {
                return Status::Unknown;
            }
            let words = match placeholder {
                Some(placeholder) => command
                    .iter()
                    .map(|word| filled(word, placeholder, &names[0]))
                    .collect(),
                None => [command, names].concat(),
            };
            let run =
                |shell: &mut Self| shell.subshell(|shell| shell.launch(words, environment.clone()));
            status = status.and(self.nested(program, run));
        }
        status
    }
}

fn filled(word: &Word, placeholder: &str, name: &Word) -> Word {
    if !word.contains(placeholder) {
        return word.clone();
    }
    let mut text = Traced::default();
    for (index, piece) in word.split(placeholder).enumerate() {
        if index > 0 {
            name.append_to(&mut text);
        }
        word.part(piece).append_to(&mut text);
    }
    text.into()
}
