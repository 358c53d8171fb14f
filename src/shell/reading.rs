//! Evaluates the builtins that read into variables: `read`, `mapfile` and `getopts`.

use super::Status;
use super::expand::BLANKS;
use super::interpreter::Shell;
use super::state::FIRST;
use crate::base::Word;

struct ReadOptions {
    /// The options without a value.
    letters: String,
    delimiter: char,
    array: Option<Word>,
    names: Vec<Word>,
    is_modeled: bool,
}

impl ReadOptions {
    /// `valued` lists the options that take a value.
    fn parse(arguments: &[Word], valued: &str) -> Self {
        let mut options = Self {
            letters: String::new(),
            delimiter: '\n',
            array: None,
            names: Vec::new(),
            is_modeled: true,
        };
        let mut words = arguments.iter();
        while let Some(word) = words.next() {
            let Some(letters) = word.strip_prefix('-') else {
                options.names.push(word.clone());
                continue;
            };
            let (flags, rest) = letters.split_at(
                letters
                    .find(|c| valued.contains(c))
                    .unwrap_or(letters.len()),
            );
            options.letters += flags;
            let Some((letter, value)) = rest.split_at_checked(1) else {
                continue;
            };
            let value = if value.is_empty() {
                words.next().cloned().unwrap_or_default()
            } else {
                word.part(value)
            };
            match letter {
                "a" => options.array = Some(value),
                "d" if value.is_known() => options.delimiter = value.chars().next().unwrap_or('\0'),
                "p" => {}
                _ => options.is_modeled = false,
            }
        }
        options
    }
}

impl Shell<'_> {
    /// Assigns the fields of the next input line to the variables. The last variable gets the rest
    /// of the line.
    pub(super) fn read(&mut self, program: &Word, arguments: &[Word]) -> Status {
        let mut options = ReadOptions::parse(arguments, "adinNptu");
        let mut separators = self.separators().unwrap_or_else(|| Word::plain(BLANKS));
        if options.names.is_empty() && options.array.is_none() {
            options.names = vec![Word::derived("REPLY", program)];
            separators = Word::default();
        }
        let next = self
            .input
            .as_ref()
            .map(|input| match input.split_once(options.delimiter) {
                Some((line, rest)) => (input.part(line), input.part(rest), Status::Success),
                None => (input.clone(), Word::default(), Status::Failure),
            });
        let is_plain = |line: &Word| {
            line.is_known()
                && separators.is_known()
                && (options.letters.contains('r') || !line.contains('\\'))
        };
        let Some((line, rest, status)) = next.filter(|(line, ..)| {
            options.is_modeled && is_plain(line) && options.names.iter().all(Word::is_known)
        }) else {
            for name in &options.names {
                self.forget(name, name);
            }
            if let Some(name) = &options.array {
                self.assign_unknown_array(name);
            }
            self.input = None;
            return Status::Unknown;
        };
        self.input = Some(rest);
        if !self.spend(
            line.len().saturating_mul(1 + separators.len() / 16),
            program,
        ) {
            return Status::Unknown;
        }
        let is_blank = |c: char| BLANKS.contains(c) && separators.contains(c);
        let is_separator = |c: char| separators.contains(c);
        let mut rest = line.trim_matches(is_blank);
        let mut fields = Vec::new();
        while !rest.is_empty() {
            let (field, after) = rest.split_at(rest.find(is_separator).unwrap_or(rest.len()));
            let after = after.trim_start_matches(is_blank);
            let after = after
                .strip_prefix(is_separator)
                .unwrap_or(after)
                .trim_start_matches(is_blank);
            let takes_rest = options.array.is_none()
                && fields.len() + 1 == options.names.len()
                && !after.is_empty();
            fields.push(line.part(if takes_rest { rest } else { field }));
            rest = if takes_rest { "" } else { after };
        }
        match &options.array {
            Some(name) => self.assign_array(name, fields),
            None => {
                for (index, name) in options.names.iter().enumerate() {
                    self.assign(name, fields.get(index).cloned().unwrap_or_default());
                }
            }
        }
        status
    }

    fn assign_unknown_array(&mut self, name: &Word) {
        self.forget(name, name);
        self.unknown_list(name, None);
    }

    pub(super) fn mapfile(&mut self, program: &Word, arguments: &[Word]) -> Status {
        let mut options = ReadOptions::parse(arguments, "dnOsuCc");
        let name = options
            .names
            .pop()
            .unwrap_or_else(|| Word::derived("MAPFILE", program));
        let input = self.input.replace(Word::default());
        match input.filter(|input| {
            options.is_modeled && name.is_known() && self.spend(input.len(), program)
        }) {
            Some(input) => {
                let trims = options.letters.contains('t');
                let lines = input.split_inclusive(options.delimiter);
                let lines: Vec<_> = lines
                    .map(|line| match line.strip_suffix(options.delimiter) {
                        Some(trimmed) if trims => input.part(trimmed),
                        _ => input.part(line),
                    })
                    .collect();
                for line in &lines {
                    self.guesses.set_list(line, true);
                }
                self.assign_array(&name, lines);
            }
            None => self.assign_unknown_array(&name),
        }
        Status::Success
    }

    pub(super) fn getopts(&mut self, program: &Word, arguments: &[Word]) -> Status {
        let [letters, name, given @ ..] = arguments else {
            return Status::Failure;
        };
        let words = if given.is_empty() {
            self.arguments(program)
        } else {
            given.to_vec()
        };
        self.budget.spend(words.len());
        let index = self
            .element("OPTIND", &FIRST, program)
            .and_then(|index| index.parse::<usize>().ok());
        let rest = index.and_then(|index| words.get(index.checked_sub(1)?..));
        let next = rest.map(|rest| rest.first().cloned().unwrap_or_default());
        let is_option = next.as_ref().map_or(Status::Unknown, |next| {
            self.guesses.test(&[next], |texts| {
                Some(texts[0].len() > 1 && texts[0].starts_with('-'))
            })
        });
        if is_option == Status::Failure {
            return is_option;
        }
        // One letter in each word is modeled, with its value in the same word or in the next one.
        if let (Status::Success, Some(index), Some([word, others @ ..])) = (is_option, index, rest)
            && let Some((letter, attached)) = word[1..].split_at_checked(1)
            && let Some((_, after)) = letters.split_once(letter)
            && letter != ":"
            && let Some((value, used)) = match (after.starts_with(':'), attached, others) {
                (false, "", _) => Some((Word::default(), 1)),
                (true, "", [value, ..]) => Some((value.clone(), 2)),
                (true, _, _) if !attached.is_empty() => Some((word.part(attached), 1)),
                _ => None,
            }
        {
            self.assign(name, word.part(letter));
            self.assign("OPTARG", value);
            self.assign(
                "OPTIND",
                Word::derived(&(index + used).to_string(), program),
            );
            return Status::Success;
        }
        self.forget(name, name);
        self.forget("OPTARG", letters);
        let guess = if is_option == Status::Likely(false) {
            index
        } else {
            None
        };
        let index = self
            .guesses
            .unknown(program, guess.map(|index| index.to_string()));
        self.assign("OPTIND", index);
        if guess.is_some() {
            is_option
        } else {
            Status::Unknown
        }
    }
}
