//! Expands parameters: `$name`, `$1`, array elements, and the operators of `${...}`.

use std::ops::Range;

use super::expand::{BLANKS, joined};
use super::interpreter::Shell;
use super::state::{FIRST, Subscript, VariableKind};
use super::work::matching;
use super::{Status, lexer, pattern};
use crate::base::{EXPANSION_BYTES, LONGEST_PATH, Traced, Word};

/// Variables that the shell or the login sets, so that they are not likely to be unset.
const ALWAYS_SET: [&str; 20] = [
    "HOME",
    "PATH",
    "USER",
    "LOGNAME",
    "SHELL",
    "SHLVL",
    "HOSTNAME",
    "HOSTTYPE",
    "MACHTYPE",
    "UID",
    "EUID",
    "PPID",
    "RANDOM",
    "SECONDS",
    "LINENO",
    "FUNCNAME",
    "PIPESTATUS",
    "OLDPWD",
    "EPOCHSECONDS",
    "_",
];

/// The parts of `${name[subscript]rest}`.
struct ParameterName<'t> {
    name: &'t str,
    subscript: Option<&'t str>,
    rest: &'t str,
}

impl<'t> ParameterName<'t> {
    fn parse(text: &'t str) -> Option<Self> {
        let length = text
            .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .unwrap_or(text.len());
        let (name, rest) = text.split_at_checked(length.max(1))?;
        if !rest.starts_with('[') {
            return Some(Self {
                name,
                subscript: None,
                rest,
            });
        }
        let end = closing_bracket(rest)?;
        Some(Self {
            name,
            subscript: Some(&rest[1..end]),
            rest: &rest[end + 1..],
        })
    }

    /// `@` or `*`, if the parameter is a whole list.
    fn list(&self) -> Option<&'t str> {
        Some(self.subscript.unwrap_or(self.name)).filter(|mark| matches!(*mark, "@" | "*"))
    }
}

/// The position of the `]` that closes the `[` at the start of `text`.
pub(super) fn closing_bracket(text: &str) -> Option<usize> {
    let mut depth = 0;
    text.bytes().position(|byte| {
        depth += i32::from(byte == b'[') - i32::from(byte == b']');
        depth == 0
    })
}

impl Shell<'_> {
    /// The words of `$@`.
    pub(super) fn arguments(&mut self, cause: &Word) -> Vec<Word> {
        self.state
            .arguments
            .clone()
            .unwrap_or_else(|| vec![self.unknown_list(cause, Some(String::new()))])
    }

    pub(super) fn unknown_list(&mut self, cause: &Word, guess: Option<String>) -> Word {
        let list = self.guesses.unknown(cause, guess);
        self.guesses.set_list(&list, true);
        list
    }

    /// The word at a position that an unknown list before it may have moved.
    fn moved(&mut self, words: &[Word], index: usize, cause: &Word) -> Word {
        let likely = self.guesses.words(words);
        let guess = likely.and_then(|words| {
            self.guesses
                .text(&words.get(index).cloned().unwrap_or_default())
        });
        self.guesses.unknown(cause, guess)
    }

    fn count(&mut self, words: &[Word], cause: &Word) -> Word {
        if words.iter().any(|word| self.guesses.is_list(word)) {
            let guess = self
                .guesses
                .words(words)
                .map(|words| words.len().to_string());
            return self.guesses.unknown(cause, guess);
        }
        Word::derived(&words.len().to_string(), cause)
    }

    /// The value of a variable, array element or special parameter. `None` if it is unset.
    pub(super) fn element(
        &mut self,
        name: &str,
        subscript: &Subscript,
        cause: &Word,
    ) -> Option<Word> {
        if let Some(variable) = self
            .state
            .variables
            .get(name)
            .filter(|variable| !variable.inherits)
        {
            let cost = if *subscript == FIRST {
                1
            } else {
                variable.values.len() / 4
            };
            self.budget.spend(cost);
            let is_moved = matches!(subscript, Subscript::Index(1..))
                && variable
                    .values
                    .range(..subscript)
                    .any(|(_, value)| self.guesses.is_list(value));
            if variable.kind == VariableKind::Opaque || is_moved {
                return Some(self.guesses.unknown(cause, None));
            }
            return variable.values.get(subscript).cloned();
        }
        let value = match (name, name.parse::<usize>()) {
            _ if *subscript != FIRST => None,
            ("BASH_SOURCE", _) => self.state.sourced.clone().or(self.script.clone()),
            (_, Ok(0)) => self.script.clone(),
            (_, Ok(number)) => {
                let words = self.arguments(cause);
                self.budget.spend(words.len());
                if !words
                    .iter()
                    .take(number)
                    .any(|word| self.guesses.is_list(word))
                {
                    return words.get(number - 1).cloned();
                }
                Some(self.moved(&words, number - 1, cause))
            }
            ("#", _) => {
                let words = self.arguments(cause);
                self.budget.spend(words.len());
                Some(self.count(&words, cause))
            }
            ("?", _) => {
                let code = |holds: bool| u8::from(!holds).to_string();
                Some(match (self.status.holds(), self.code.clone()) {
                    (Some(false), Some(code)) => code,
                    (Some(holds), _) => Word::derived(&code(holds), cause),
                    _ => self
                        .guesses
                        .unknown(cause, self.status.expected().map(code)),
                })
            }
            ("$" | "!" | "-", _) => None,
            ("PWD", _) => Some(Word::plain(self.state.directory.to_string_lossy())),
            ("OLDPWD", _) if let Some(folder) = &self.state.previous_directory => {
                Some(Word::plain(folder.to_string_lossy()))
            }
            ("IFS", _) => Some(Word::plain(BLANKS)),
            ("OPTIND", _) => Some(Word::plain("1")),
            ("OSTYPE", _) if cfg!(target_os = "linux") && self.script.is_some() => {
                Some(Word::plain("linux-gnu"))
            }
            _ => {
                let is_set =
                    ALWAYS_SET.contains(&name) || name.starts_with("BASH") || name == "OSTYPE";
                match self.host.variable(name) {
                    // A host gives empty text for a variable that is not set.
                    Some(value) if value.is_empty() && !is_set => return None,
                    Some(value) if !value.is_empty() => value,
                    _ if is_set => self.guesses.unknown(cause, None),
                    _ => self.guesses.unknown(cause, Some(String::new())),
                }
                .into()
            }
        };
        Some(value.unwrap_or_else(|| self.guesses.unknown(cause, None)))
    }

    /// Evaluates `test -v`.
    pub(super) fn is_set(&mut self, name: &Word) -> Status {
        if !name.is_known() || name.contains('[') {
            return Status::Unknown;
        }
        match self.element(name, &FIRST, name) {
            Some(value) if !value.is_known() && self.is_inherited(name) => self
                .guesses
                .test(&[&value], |texts| Some(!texts[0].is_empty())),
            value => Some(value.is_some()).into(),
        }
    }

    fn is_inherited(&self, name: &str) -> bool {
        self.state
            .variables
            .get(name)
            .is_none_or(|variable| variable.inherits)
    }

    /// The values of a parameter. There are none if it is unset.
    fn lookup(
        &mut self,
        parameter: &ParameterName,
        inner: &Word,
        cause: &Word,
    ) -> Option<Vec<Word>> {
        let name = parameter.name;
        let subscript = match (parameter.list(), parameter.subscript) {
            (Some(_), None) => return Some(self.arguments(cause)),
            (Some(_), _) => match self.state.variables.get(name) {
                Some(variable) if !variable.inherits && variable.kind != VariableKind::Opaque => {
                    return Some(variable.values.values().cloned().collect());
                }
                _ => {
                    let Some(value) = self.element(name, &FIRST, cause) else {
                        return Some(Vec::new());
                    };
                    self.guesses.set_list(&value, true);
                    return Some(vec![value]);
                }
            },
            (None, Some(subscript)) => {
                let subscript = self.operand(&inner.part(subscript))?;
                self.subscript(name, &subscript)?
            }
            (None, None) => FIRST,
        };
        Some(self.element(name, &subscript, cause).into_iter().collect())
    }

    pub(super) fn operand(&mut self, text: &Word) -> Option<Word> {
        Some(self.expand_whole(text, &lexer::parts(text).ok()?))
    }

    /// Whether `${name-word}`, or `${name:-word}` if `empty_counts`, takes the default. A script's
    /// argument or inherited variable is assumed to be unset here. `None` if it is unknown.
    fn is_missing(&self, name: &str, values: &[Word], empty_counts: bool) -> Option<bool> {
        if values.is_empty() || !(empty_counts || self.is_inherited(name)) {
            return Some(values.is_empty());
        }
        let text = Word::from(joined(values, " "));
        if text.chars().any(|c| c != crate::base::UNKNOWN) || text.is_empty() {
            return Some(empty_counts && text.is_empty());
        }
        self.guesses.text(&text).map(|guess| guess.is_empty())
    }

    /// The operand of `${name:-word}` or `${name:+word}`, if it is the result.
    pub(super) fn used_operand(&mut self, inner: &Word) -> Option<Word> {
        let parameter = ParameterName::parse(inner)?;
        let rest = parameter.rest.strip_prefix(':').unwrap_or(parameter.rest);
        let operand = rest.strip_prefix(['-', '+'])?;
        let values = self.nested(inner, |shell| shell.lookup(&parameter, inner, inner))?;
        let is_missing =
            self.is_missing(parameter.name, &values, rest.len() < parameter.rest.len())?;
        if is_missing != rest.starts_with('-') {
            return None;
        }
        Some(inner.part(operand))
    }

    /// Expands the text between the braces of `${...}`. Returns `None` if the result is unknown.
    pub(super) fn parameter(
        &mut self,
        inner: &Word,
        outer: &Word,
        quoted: bool,
    ) -> Option<Vec<Word>> {
        let prefix = inner
            .get(..1)
            .filter(|mark| inner.len() > 1 && matches!(*mark, "#" | "!"));
        let parameter = ParameterName::parse(&inner[prefix.map_or(0, str::len)..])?;
        let mut values = self.lookup(&parameter, inner, outer)?;
        match (prefix, parameter.list()) {
            (Some(_), _)
                if !parameter.rest.is_empty()
                    && (prefix == Some("#") || parameter.rest.len() == 1) =>
            {
                return None;
            }
            (Some("#"), Some(_)) => return Some(vec![self.count(&values, outer)]),
            (Some("#"), None) => {
                let length = |_: &mut Self, value: &Word| {
                    Some(Word::derived(&value.chars().count().to_string(), outer))
                };
                return Some(vec![self.transformed(
                    &values.pop().unwrap_or_default(),
                    outer,
                    length,
                )]);
            }
            (Some(_), Some(_)) if values.iter().any(|value| self.guesses.is_list(value)) => {
                return Some(vec![self.unknown_list(outer, None)]);
            }
            (Some(_), Some(_)) => {
                let keys = self.state.variables.get(parameter.name)?.values.keys();
                values = keys
                    .map(|key| match key {
                        Subscript::Index(index) => Word::derived(&index.to_string(), outer),
                        Subscript::Name(name) => Word::derived(name, outer),
                    })
                    .collect::<Vec<_>>();
            }
            (Some(_), None) => {
                let mut target = values.pop().filter(Word::is_known)?;
                target.append("", &inner.part(parameter.rest));
                return self.nested(outer, |shell| shell.parameter(&target, outer, quoted));
            }
            (None, _) => {}
        }
        // `${A[@]:1}` drops an element of an array, but a character of a plain value. Both are stored alike.
        let is_slice = regex::regex!(r"^:[^-+=?]").is_match(parameter.rest);
        let is_named_list = parameter.subscript.is_some() && parameter.list().is_some();
        if is_slice && is_named_list && values.len() == 1 {
            return Some(vec![self.unknown_list(outer, None)]);
        }
        if !parameter.rest.is_empty() {
            values = self.operate(&parameter, values, inner, outer, quoted)?;
        }
        if parameter.list() == Some("*") && quoted {
            let separators = self.separators();
            let separator = separators.as_ref().map_or(" ", |all| {
                &all[..all.chars().next().map_or(0, char::len_utf8)]
            });
            values = vec![joined(&values, separator).into()];
        } else if parameter.list().is_none() && values.is_empty() {
            values.push(Word::default());
        }
        Some(values)
    }

    fn operate(
        &mut self,
        parameter: &ParameterName,
        mut values: Vec<Word>,
        inner: &Word,
        outer: &Word,
        quoted: bool,
    ) -> Option<Vec<Word>> {
        const OPERATORS: [&str; 21] = [
            ":-", ":=", ":+", ":?", "-", "=", "+", "?", "%%", "%", "##", "#", "//", "/#", "/%",
            "/", "^^", "^", ",,", ",", ":",
        ];
        let operator = OPERATORS
            .into_iter()
            .find(|operator| parameter.rest.starts_with(operator))?;
        let operand = inner.part(&parameter.rest[operator.len()..]);
        match operator.trim_start_matches(':') {
            "?" => return Some(values),
            kind @ ("-" | "=" | "+") => {
                let Some(is_missing) =
                    self.is_missing(parameter.name, &values, operator.len() == 2)
                else {
                    return if kind == "+" { None } else { Some(values) };
                };
                if is_missing == (kind == "+") {
                    return Some(if is_missing { Vec::new() } else { values });
                }
                // Inside double quotes, single quotes are ordinary characters.
                let is_plain = quoted && !operand.contains('"');
                let syntax = if is_plain {
                    lexer::document(&operand)
                } else {
                    lexer::parts(&operand)
                }
                .ok()?;
                if let [part] = syntax.parts.as_slice()
                    && kind != "="
                {
                    return Some(self.values(&operand, part));
                }
                let value = self.expand_whole(&operand, &syntax);
                if kind == "=" && parameter.subscript.is_some() {
                    self.forget(parameter.name, outer);
                } else if kind == "=" {
                    self.assign(parameter.name, value.clone());
                }
                return Some(vec![value]);
            }
            "" => return self.slice(parameter, values, &operand, outer),
            _ => {}
        }
        let mut is_escaped = false;
        let end = operand.find(|c| {
            let ends = c == '/' && !is_escaped && operator.starts_with('/');
            is_escaped = c == '\\' && !is_escaped;
            ends
        });
        let written = operand.slice(0..end.unwrap_or(operand.len()));
        let pattern = self.expand_pattern(&written, &lexer::parts(&written).ok()?);
        let replacement =
            self.operand(&operand.slice(end.map_or(operand.len(), |end| end + 1)..operand.len()))?;
        if !pattern.is_known() || replacement.contains('&') {
            return None;
        }
        for value in &mut values {
            // A literal ending can be removed from unknown text, as in `${name%.cu}`.
            if operator.starts_with('%')
                && !pattern.contains(['*', '?', '[', '\\'])
                && let Some(kept) = value.strip_suffix(pattern.as_str())
            {
                *value = value.part(kept);
                continue;
            }
            *value = self.transformed(value, outer, |shell, value| match operator {
                "^^" | "^" | ",," | "," if pattern.is_empty() && value.is_ascii() => {
                    Some(with_case_changed(value, operator))
                }
                "^^" | "^" | ",," | "," => None,
                _ => shell.replaced(value, operator, &pattern, &replacement),
            });
        }
        Some(values)
    }

    /// Applies `change` to a value, or to its guess if it is unknown.
    fn transformed(
        &mut self,
        value: &Word,
        cause: &Word,
        change: impl FnOnce(&mut Self, &Word) -> Option<Word>,
    ) -> Word {
        if value.is_known() {
            return change(self, value).unwrap_or_else(|| self.guesses.unknown(cause, None));
        }
        let guess = self
            .guesses
            .text(value)
            .and_then(|guess| change(self, &Word::plain(guess)));
        let result = self.guesses.unknown(
            cause,
            guess
                .filter(Word::is_known)
                .map(|guess| guess.as_str().to_owned()),
        );
        let is_list = self.guesses.is_list(value);
        self.guesses.set_list(&result, is_list);
        result
    }

    /// Evaluates `${name:offset:length}`.
    fn slice(
        &mut self,
        parameter: &ParameterName,
        mut values: Vec<Word>,
        operand: &Word,
        outer: &Word,
    ) -> Option<Vec<Word>> {
        let (offset, length) = operand
            .split_once(':')
            .map_or((operand.as_str(), None), |(offset, length)| {
                (offset, Some(length))
            });
        let offset = self.arithmetic(&operand.part(offset)).known()?;
        let length = match length {
            Some(length) => Some(self.arithmetic(&operand.part(length)).known()?),
            None => None,
        };
        let range = |count| slice_range(offset, length, count);
        if parameter.list().is_none() {
            let cut = |_: &mut Self, value: &Word| {
                if !value.is_ascii() {
                    return None;
                }
                Some(value.slice(range(value.len())?))
            };
            return Some(vec![self.transformed(
                &values.pop().unwrap_or_default(),
                outer,
                cut,
            )]);
        }
        if values.iter().any(|value| self.guesses.is_list(value)) {
            let is_empty = self
                .guesses
                .words(&values)
                .is_some_and(|words| words.is_empty());
            let guess = if is_empty { Some(String::new()) } else { None };
            return Some(vec![self.unknown_list(outer, guess)]);
        }
        match self.state.variables.get(parameter.name) {
            // The offset is a subscript, so it is a position only in an array without gaps.
            Some(array)
                if !array
                    .values
                    .keys()
                    .cloned()
                    .eq((0..values.len()).map(Subscript::Index)) =>
            {
                return None;
            }
            None if parameter.subscript.is_none() => {
                values.insert(0, self.element("0", &FIRST, outer)?)
            }
            _ => {}
        }
        Some(values[range(values.len())?].to_vec())
    }

    /// Removes or replaces matches, as in `${value%pattern}` and `${value/pattern/text}`.
    fn replaced(
        &mut self,
        value: &Word,
        operator: &str,
        pattern: &Word,
        replacement: &Word,
    ) -> Option<Word> {
        let is_anchored = !matches!(operator, "/" | "//");
        let is_literal = !pattern.contains(['*', '?', '[', '\\']);
        if (value.len() > LONGEST_PATH && !is_literal)
            || !self.spend(pattern.len() + value.len(), pattern)
        {
            return None;
        }
        if pattern.is_empty() && !is_anchored {
            return Some(value.clone());
        }
        let cuts: Vec<usize> = (0..=value.len())
            .filter(|&cut| value.is_char_boundary(cut))
            .collect();
        let mut result = Traced::default();
        let mut done = 0;
        let last = cuts.len() - 1;
        let at_end = operator.ends_with('%');
        for step in 0..=if operator.ends_with('#') { 0 } else { last } {
            let first = if operator == "%" { last - step } else { step };
            let start = cuts[first];
            if start < done {
                continue;
            }
            let ends = &cuts[if at_end { last } else { first }..];
            let mut found = None;
            if is_literal {
                if !self.spend(pattern.len() / 64, pattern) {
                    return None;
                }
                let end = start + pattern.len();
                if value[start..].starts_with(pattern.as_str()) && end >= ends[0] {
                    found = Some(end);
                }
            }
            for index in 0..if is_literal { 0 } else { ends.len() } {
                let end = ends[if operator == "#" {
                    index
                } else {
                    ends.len() - 1 - index
                }];
                if !self.spend(matching(pattern, &value[start..end]), pattern) {
                    return None;
                }
                if pattern::matches(pattern, &value[start..end])? {
                    found = Some(end);
                    break;
                }
            }
            if let Some(end) = found {
                value.slice(done..start).append_to(&mut result);
                replacement.append_to(&mut result);
                done = end;
                if operator != "//" || end == value.len() || result.len() > EXPANSION_BYTES {
                    break;
                }
            }
        }
        value.slice(done..value.len()).append_to(&mut result);
        if !self.fits(result.len(), pattern) {
            return None;
        }
        Some(result.into())
    }
}

/// Applies the operator of `${name^}`, `${name^^}`, `${name,}` or `${name,,}` to ASCII text.
fn with_case_changed(value: &Word, operator: &str) -> Word {
    let length = if operator.len() == 2 {
        value.len()
    } else {
        value.len().min(1)
    };
    let (head, tail) = value.split_at(length);
    let head = if operator.starts_with('^') {
        head.to_ascii_uppercase()
    } else {
        head.to_ascii_lowercase()
    };
    Word::derived(&(head + tail), value)
}

/// The part of `count` characters or elements that `${name:offset:length}` selects.
fn slice_range(offset: i64, length: Option<i64>, count: usize) -> Option<Range<usize>> {
    let count = count as i64;
    let start = if offset < 0 {
        count + offset
    } else {
        offset.min(count)
    };
    let end = match length {
        None => count,
        Some(length) if length < 0 => count + length,
        Some(length) => start.saturating_add(length).min(count),
    };
    if start < 0 || start > end {
        return None;
    }
    Some(start as usize..end as usize)
}
