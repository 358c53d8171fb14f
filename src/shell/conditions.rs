//! Evaluates `test`, `[` and the tests inside `[[ ]]`.

use super::interpreter::Shell;
use super::lexer::WordSyntax;
use super::work::matching;
use super::{Status, pattern};
use crate::base::{UNKNOWN, Word};
use std::cmp::Ordering;

fn comparison(operator: &str) -> Option<fn(Ordering) -> bool> {
    Some(match operator {
        "-eq" => Ordering::is_eq,
        "-ne" => Ordering::is_ne,
        "-lt" => Ordering::is_lt,
        "-le" => Ordering::is_le,
        "-gt" => Ordering::is_gt,
        "-ge" => Ordering::is_ge,
        _ => return None,
    })
}

impl Shell<'_> {
    pub(super) fn test(&mut self, operands: &[Word]) -> Status {
        const MOST_OPERANDS: usize = 64;
        if operands.len() > MOST_OPERANDS {
            return Status::Unknown;
        }
        let words: Vec<&str> = operands.iter().map(Word::as_str).collect();
        match (words.as_slice(), operands) {
            ([], _) => return Status::Failure,
            (_, [word]) => return self.is_filled(word),
            ([_, operator @ ("=" | "==" | "!="), _], [left, _, right]) => {
                return self.guesses.test(&[left, right], |texts| {
                    Some((texts[0] == texts[1]) == (*operator != "!="))
                });
            }
            ([_, operator, _], [left, _, right]) if let Some(holds) = comparison(operator) => {
                // A test of something that is not a number fails.
                return self.guesses.test(&[left, right], |texts| {
                    let number = |index: usize| texts[index].trim().parse::<i64>().ok();
                    Some(
                        number(0)
                            .zip(number(1))
                            .is_some_and(|(left, right)| holds(left.cmp(&right))),
                    )
                });
            }
            (["!", _], _) => return self.test(&operands[1..]).negated(),
            // Bash rejects a comparison whose operand has expanded to nothing.
            (["=" | "==" | "!=", _] | [_, "=" | "==" | "!="], _)
                if operands.iter().all(Word::is_known) && !words[0].starts_with('-') =>
            {
                return Status::Failure;
            }
            ([operator, _], [_, operand]) => return self.unary(operator, operand),
            _ => {}
        }
        for connective in ["-o", "-a"] {
            let mut depth = 0;
            let at = words.iter().position(|word| {
                depth += i32::from(*word == "(") - i32::from(*word == ")");
                depth == 0 && *word == connective
            });
            if let Some(at) = at.filter(|&at| at > 0) {
                let left = self.test(&operands[..at]);
                let right = self.test(&operands[at + 1..]);
                return if connective == "-a" {
                    left.and(right)
                } else {
                    left.negated().and(right.negated()).negated()
                };
            }
        }
        match words.as_slice() {
            ["!", ..] => self.test(&operands[1..]).negated(),
            ["(", .., ")"] => self.test(&operands[1..operands.len() - 1]),
            _ => Status::Unknown,
        }
    }

    fn is_filled(&self, word: &Word) -> Status {
        if word.chars().any(|c| c != UNKNOWN) {
            return Status::Success;
        }
        self.guesses
            .test(&[word], |texts| Some(!texts[0].is_empty()))
    }

    fn unary(&mut self, operator: &str, operand: &Word) -> Status {
        match operator {
            "-n" => self.is_filled(operand),
            "-z" => self.is_filled(operand).negated(),
            "-v" => self.is_set(operand),
            "-e" | "-f" | "-d" | "-x" | "-r" | "-s" => match self.is_filled(operand) {
                Status::Success if operand.is_known() && !self.state.is_lost(operand) => self
                    .host
                    .has_file(operator, &self.state.directory.join(operand.as_str()))
                    .into(),
                empty @ (Status::Failure | Status::Likely(false)) => empty,
                _ => Status::Unknown,
            },
            _ => Status::Unknown,
        }
    }

    pub(super) fn matches_pattern(&mut self, subject: &Word, pattern: &Word) -> Status {
        if pattern == "*" {
            return Status::Success;
        }
        if !self.spend(pattern.len() + matching(pattern, subject), subject)
            || self.state.options.has_unknown_patterns
        {
            return Status::Unknown;
        }
        // The known ends of the subject can decide, as in `$name.cu` against `*.cu`.
        let is_literal = |text: &str| !text.contains(['*', '?', '[', '\\', UNKNOWN]);
        if pattern
            .strip_prefix('*')
            .is_some_and(|end| is_literal(end) && subject.ends_with(end))
            || pattern
                .strip_suffix('*')
                .is_some_and(|start| is_literal(start) && subject.starts_with(start))
        {
            return Status::Success;
        }
        self.guesses.test(&[pattern, subject], |texts| {
            pattern::matches_in_test(texts[0], texts[1])
        })
    }

    /// Evaluates one test of `[[ ]]`, whose words are neither split nor matched against files.
    pub(super) fn double_bracket(&mut self, text: &Word, words: &[WordSyntax]) -> Status {
        let raw = |word: &WordSyntax| &text[word.range.clone()];
        let status = match words {
            [word] => {
                let word = self.expand_whole(text, word);
                self.is_filled(&word)
            }
            [operator, operand] => {
                let operand = self.expand_whole(text, operand);
                self.unary(raw(operator), &operand)
            }
            [left, operator, right] => {
                let left = self.expand_whole(text, left);
                match raw(operator) {
                    operator @ ("=" | "==" | "!=") => {
                        let right = self.expand_pattern(text, right);
                        let status = self.matches_pattern(&left, &right);
                        if operator == "!=" {
                            status.negated()
                        } else {
                            status
                        }
                    }
                    "=~" => {
                        let right = self.expand_pattern(text, right);
                        self.matches_regex(&left, &right)
                    }
                    operator => {
                        let right = self.expand_whole(text, right);
                        let left = self.calculate(&left);
                        let right = self.calculate(&right);
                        comparison(operator).map_or(Status::Unknown, |holds| {
                            left.combine(right, |left, right| Some(holds(left.cmp(&right)).into()))
                                .status()
                        })
                    }
                }
            }
            _ => Status::Unknown,
        };
        self.ran_program = false;
        self.code = None;
        status
    }

    fn matches_regex(&mut self, subject: &Word, pattern: &Word) -> Status {
        const LARGEST_AUTOMATON: usize = 1 << 16;
        self.forget("BASH_REMATCH", pattern);
        // An escaped letter, and an escape in brackets, mean something else to the `regex` crate.
        let differs =
            regex::regex!(r"(?-u)\\[0-9A-Za-z<>]|\[[\x20-\x5C\x5E-\x7E]*\\|\(\?").is_match(pattern);
        if differs
            || self.state.options.has_unknown_patterns
            || !self.spend(2048 + subject.len() + 64 * pattern.len(), subject)
        {
            return Status::Unknown;
        }
        let mut groups = None;
        let status = self.guesses.test(&[pattern, subject], |texts| {
            let regex = regex::RegexBuilder::new(texts[0])
                .size_limit(LARGEST_AUTOMATON)
                .build()
                .ok()?;
            let group = |group: Option<regex::Match>| {
                Word::derived(group.map_or("", |group| group.as_str()), subject)
            };
            groups = regex
                .captures(texts[1])
                .map(|found| found.iter().map(group).collect());
            Some(groups.is_some())
        });
        // POSIX prefers the longest alternative, and the crate prefers the first.
        if status.holds().is_some() && !pattern.contains('|') {
            self.assign_array("BASH_REMATCH", groups.unwrap_or_default());
        }
        status
    }
}
