//! Expands shell words: parameter and command substitution, field splitting and globbing.

use super::interpreter::Shell;
use super::lexer::{self, Part, PartKind, Token, WordSyntax};
use super::work::{ITEM, matching};
use crate::base::{LONGEST_PATH, Traced, Word};

/// The fields that one word expands to.
#[derive(Default)]
struct Fields {
    done: Vec<Word>,
    open: Option<Traced>,
}

impl Fields {
    fn extend(&mut self, text: &Word) {
        text.append_to(self.open.get_or_insert_default());
    }

    fn close(&mut self) {
        self.done.extend(self.open.take().map(Word::from));
    }

    fn split(&mut self, value: &Word) {
        for (index, piece) in value.split([' ', '\t', '\n']).enumerate() {
            if index > 0 {
                self.close();
            }
            if !piece.is_empty() {
                self.extend(&value.part(piece));
            }
        }
    }
}

pub(super) fn joined(words: &[Word]) -> Traced {
    let mut text = Traced::default();
    for (index, word) in words.iter().enumerate() {
        text.push_plain(if index > 0 { " " } else { "" });
        word.append_to(&mut text);
    }
    text
}

impl Shell<'_> {
    pub(super) fn expand_all(&mut self, text: &Word, words: &[WordSyntax]) -> Vec<Word> {
        let (mut fields, mut bytes) = (Vec::with_capacity(words.len()), 0);
        for word in words {
            let first = fields.len();
            match word.parts.as_slice() {
                [] => fields.push(text.slice(word.range.clone())),
                parts => fields.extend(self.fields(text, parts)),
            }
            let may_glob = word.parts.is_empty() || word.parts.iter().any(|part| !part.quoted);
            let is_pattern = |field: &Word| {
                !field.starts_with('-')
                    && (field.contains(['*', '?']) || (field.len() > 2 && field.contains('[')))
            };
            if may_glob && fields[first..].iter().any(is_pattern) {
                for field in fields.split_off(first) {
                    let names = if is_pattern(&field) {
                        self.matches(&field)
                    } else {
                        Vec::new()
                    };
                    fields.extend(if names.is_empty() { vec![field] } else { names });
                }
            }
            let added: usize = fields[first..].iter().map(|field| field.len() + 1).sum();
            bytes += added;
            self.work += ITEM * (fields.len() - first) + added / 8;
            if !self.fits(bytes, text) {
                return Vec::new();
            }
        }
        fields
    }

    fn matches(&mut self, pattern: &Word) -> Vec<Word> {
        self.host
            .glob(&self.state.directory, pattern)
            .iter()
            .map(|name| Word::derived(name, pattern))
            .collect()
    }

    /// Expands a word without splitting it, as in an assignment.
    pub(super) fn expand_whole(&mut self, text: &Word, word: &WordSyntax) -> Word {
        self.work += ITEM + word.range.len() / 16;
        if word.parts.is_empty() {
            return text.slice(word.range.clone());
        }
        let mut whole = Traced::default();
        for part in &word.parts {
            whole.push(&joined(&self.values(text, part)));
            if !self.fits(whole.len(), text) {
                return Word::default();
            }
        }
        whole.into()
    }

    fn fields(&mut self, text: &Word, parts: &[Part]) -> Vec<Word> {
        let (mut fields, mut bytes) = (Fields::default(), 0);
        for part in parts {
            for (index, value) in self.values(text, part).iter().enumerate() {
                bytes += value.len() + 1;
                // Each field needs its own allocation, so count work for each separator.
                let blanks = memchr::memchr3_iter(b' ', b'\t', b'\n', value.as_bytes());
                self.work += if part.quoted {
                    0
                } else {
                    4 * ITEM * blanks.count()
                };
                if !self.fits(bytes, text) {
                    return Vec::new();
                }
                if index > 0 {
                    fields.close();
                }
                if part.quoted || part.kind == PartKind::Text {
                    fields.extend(value)
                } else {
                    fields.split(value)
                }
            }
        }
        fields.close();
        fields.done
    }

    /// One value, or several for `$@` and arrays.
    pub(super) fn values(&mut self, text: &Word, part: &Part) -> Vec<Word> {
        let values = self.part(text, part);
        let work = values.iter().map(|value| ITEM + value.memory() / 8).sum();
        if self.spend(work, text) {
            values
        } else {
            Vec::new()
        }
    }

    fn part(&mut self, text: &Word, part: &Part) -> Vec<Word> {
        let inner = text.slice(part.inner.clone());
        let unknown = || vec![Traced::unknown(text.slice(part.outer.clone()).span()).into()];
        match part.kind {
            PartKind::Text => vec![inner],
            PartKind::Arithmetic => self.arithmetic(&inner).map_or_else(unknown, |value| {
                vec![Word::derived(&value.to_string(), &inner)]
            }),
            PartKind::Parameter => {
                let mut values = None;
                self.nested(text, |shell| {
                    values = shell.parameter(&inner);
                    super::Status::Success
                });
                values.unwrap_or_else(unknown)
            }
            PartKind::Command => {
                let output = Word::from(
                    self.capture(|shell| shell.subshell(|shell| shell.evaluate(&inner)))
                        .1,
                );
                if output.is_known() {
                    vec![output.part(output.trim_end_matches('\n'))]
                } else {
                    unknown()
                }
            }
            PartKind::Array => {
                let words = lexer::tokens(&inner)
                    .into_iter()
                    .flatten()
                    .filter_map(|token| match token {
                        Token::Word(word) => Some(word),
                        Token::Operator(_) => None,
                    });
                let (words, mut values) = (Vec::from_iter(words), Vec::new());
                self.nested(text, |shell| {
                    values = shell.expand_all(&inner, &words);
                    super::Status::Success
                });
                values
            }
        }
    }

    pub(super) fn lookup(&mut self, name: &str) -> Option<Vec<Word>> {
        if let Some(variable) = self.state.variables.get(name) {
            self.work += variable.values.len();
            return Some(variable.values.clone());
        }
        let value = match (name, name.parse::<usize>()) {
            ("@" | "*", _) => return self.state.arguments.clone(),
            ("0" | "BASH_SOURCE", _) => self.script.clone()?,
            ("#", _) => Word::plain(self.state.arguments.as_ref()?.len().to_string()),
            ("?" | "$" | "!", _) => return None,
            ("PWD", _) => Word::plain(self.state.directory.to_string_lossy()),
            (_, Ok(number)) => self
                .state
                .arguments
                .as_ref()?
                .get(number.checked_sub(1)?)
                .cloned()
                .unwrap_or_default(),
            _ => self.host.variable(name)?,
        };
        Some(vec![value])
    }

    /// Expands the text between the braces of `${...}`.
    fn parameter(&mut self, inner: &Word) -> Option<Vec<Word>> {
        let length = inner
            .find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .unwrap_or(inner.len());
        let (name, mut rest) = inner.split_at_checked(length.max(1))?;
        let mut values = self.lookup(name);
        match rest.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
            Some(("@" | "*", after)) => rest = after,
            Some((index, after)) => {
                (values, rest) = (
                    Some(vec![values?.get(index.parse::<usize>().ok()?)?.clone()]),
                    after,
                );
            }
            None => {}
        }
        let operators = [
            ":-", ":=", ":+", ":?", "-", "=", "+", "?", "%%", "%", "##", "#",
        ];
        let Some(operator) = operators
            .into_iter()
            .find(|operator| rest.starts_with(operator))
        else {
            return values.filter(|_| rest.is_empty());
        };
        let operand = inner.part(&rest[operator.len()..]);
        let operand = self.expand_whole(&operand, &lexer::parts(&operand).ok()?);
        // If a variable is unknown and the script gives it a default, assume that it is unset.
        let is_set = values.iter().flatten().any(|value| !value.is_empty());
        match operator.trim_start_matches(':') {
            "=" if !is_set => {
                self.assign(name, vec![operand.clone()]);
                Some(vec![operand])
            }
            "-" if !is_set => Some(vec![operand]),
            "+" => Some(vec![if is_set { operand } else { Word::default() }]),
            "-" | "=" | "?" => values,
            _ => values?
                .iter()
                .map(|value| self.trimmed(value, operator, &operand))
                .collect(),
        }
    }

    /// Removes a prefix or suffix, as in `${value%pattern}` and `${value#pattern}`.
    fn trimmed(&mut self, value: &Word, operator: &str, pattern: &Word) -> Option<Word> {
        if !value.is_known()
            || value.len() > LONGEST_PATH
            || !self.spend(pattern.len() + value.len() / 4, pattern)
        {
            return None;
        }
        let glob = glob::Pattern::new(pattern).ok()?;
        let mut cuts: Vec<usize> = (0..=value.len())
            .filter(|&cut| value.is_char_boundary(cut))
            .collect();
        if matches!(operator, "%" | "##") {
            cuts.reverse();
        }
        for (head, tail) in cuts.into_iter().map(|cut| value.split_at(cut)) {
            let (removed, kept) = if operator.starts_with('%') {
                (tail, head)
            } else {
                (head, tail)
            };
            if !self.spend(matching(pattern, removed), pattern) {
                return None;
            }
            if glob.matches(removed) {
                return Some(value.part(kept));
            }
        }
        Some(value.clone())
    }
}
