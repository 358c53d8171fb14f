//! Evaluates the commands that process a list of names: `xargs`, `find -exec` and `read`.

use super::Status;
use super::builtins::Environment;
use super::interpreter::Shell;
use crate::base::{Traced, Word};

impl Shell<'_> {
    /// Returns `None` if an option is not supported or no command is given.
    pub(super) fn xargs(
        &mut self,
        mut arguments: &[Word],
        environment: &Environment,
    ) -> Option<Status> {
        let (mut batch, mut placeholder) = (usize::MAX, None);
        while let Some((option, rest)) = arguments
            .split_first()
            .filter(|(word, _)| word.starts_with('-'))
        {
            arguments = rest;
            let (name, mut value) = option.split_at_checked(2)?;
            if value.is_empty() && matches!(name, "-n" | "-I" | "-P") {
                (value, arguments) = arguments
                    .split_first()
                    .map(|(value, rest)| (value.as_str(), rest))?;
            }
            match name {
                "-n" => batch = value.parse().ok().filter(|&count| count > 0)?,
                "-I" if !value.is_empty() => (batch, placeholder) = (1, Some(value)),
                "-P" | "-r" | "-t" => {}
                _ => return None,
            }
        }
        let program = arguments.first()?;
        let input = self.input.take();
        let list = input
            .clone()
            .unwrap_or_else(|| Traced::unknown(program.span()).into());
        let names: Vec<Word> = list
            .pieces(|c| c == '\n' || (placeholder.is_none() && c.is_whitespace()))
            .collect();
        let status = self.run_batches(arguments, &names, batch, placeholder, environment);
        self.input = input;
        Some(status)
    }

    /// Returns `None` unless the expression has exactly one `-exec`, at its end.
    pub(super) fn find_and_run(
        &mut self,
        program: &Word,
        arguments: &[Word],
        environment: &Environment,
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
            self.capture(|shell| shell.dispatch(search, environment.clone()))
                .1,
        );
        let names: Vec<Word> = found.pieces(|c| c == '\n').collect();
        Some(self.run_batches(command, &names, batch, placeholder, environment))
    }

    /// Runs `command` for each batch of names. The names replace `placeholder`, or are appended if
    /// there is none.
    fn run_batches(
        &mut self,
        command: &[Word],
        names: &[Word],
        batch: usize,
        placeholder: Option<&str>,
        environment: &Environment,
    ) -> Status {
        let Some(program) = command.first() else {
            return Status::Failure;
        };
        let mut status = Status::Success;
        for names in names.chunks(batch) {
            let uses: usize = command
                .iter()
                .map(|word| placeholder.map_or(0, |p| word.matches(p).count()))
                .sum();
            self.work += command
                .iter()
                .map(|word| super::work::ITEM + word.len() / 16)
                .sum::<usize>();
            if !self.step(program) || !self.fits(uses.saturating_mul(names[0].len()), program) {
                return Status::Unknown;
            }
            let words = match placeholder {
                Some(placeholder) => command
                    .iter()
                    .map(|word| filled(word, placeholder, &names[0]))
                    .collect(),
                None => [command, names].concat(),
            };
            let last = self.nested(program, |shell| shell.dispatch(words, environment.clone()));
            status = if last == Status::Success {
                status
            } else {
                last
            };
        }
        status
    }

    /// Assigns the fields of the next input line to the variables. The last variable gets the rest
    /// of the line.
    pub(super) fn read(&mut self, arguments: &[Word]) -> Status {
        let names: Vec<&Word> = arguments.iter().filter(|word| *word != "-r").collect();
        let is_plain = !names.is_empty() && !names.iter().any(|name| name.starts_with('-'));
        self.work += self.input.as_ref().map_or(0, |input| input.len() / 512);
        let Some(input) = self
            .input
            .clone()
            .filter(|input| is_plain && input.is_known())
        else {
            names
                .iter()
                .for_each(|name| self.assign(name, vec![Traced::unknown(name.span()).into()]));
            return Status::Unknown;
        };
        let Some((mut line, rest)) = input.split_once('\n') else {
            return Status::Failure;
        };
        self.input = Some(input.part(rest));
        for (index, name) in names.iter().enumerate() {
            line = line.trim();
            let end = line
                .find(char::is_whitespace)
                .filter(|_| index + 1 < names.len());
            let field;
            (field, line) = line.split_at(end.unwrap_or(line.len()));
            self.assign(name, vec![input.part(field)]);
        }
        Status::Success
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
