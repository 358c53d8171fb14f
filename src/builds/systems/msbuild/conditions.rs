//! Evaluates MSBuild's conditions. `None` is an answer that is unknown.

use crate::base::{UNKNOWN, Word};
use crate::builds::eval::forking::{all, any};
use regex::regex;

/// Answers the questions of one condition.
pub(super) trait ConditionHost {
    fn expand(&mut self, text: &Word) -> Word;
    fn exists(&self, name: &str) -> bool;
}

pub(super) fn holds(condition: &Word, facts: &mut dyn ConditionHost) -> Option<bool> {
    const MOST_TOKENS: usize = 256;
    let tokens = regex!(r"'[^']*'|\$\([^()]*\)|[=!<>]=|[\w.]+|\S").find_iter(condition);
    let tokens: Vec<_> = tokens
        .take(MOST_TOKENS + 1)
        .map(|token| condition.part(token.as_str()))
        .collect();
    match tokens.len() {
        0 => Some(true),
        1..=MOST_TOKENS => expression(&tokens, facts),
        _ => None,
    }
}

/// The parts between the uses of `operator` that are outside parentheses.
fn split<'t>(tokens: &'t [Word], operator: &str) -> Vec<&'t [Word]> {
    let mut depth = 0;
    let is_operator = |token: &Word| {
        depth += i32::from(token == "(") - i32::from(token == ")");
        depth == 0 && token.eq_ignore_ascii_case(operator)
    };
    tokens.split(is_operator).collect()
}

fn expression(tokens: &[Word], facts: &mut dyn ConditionHost) -> Option<bool> {
    let mut conjunction = |part| all(split(part, "and").into_iter().map(|part| term(part, facts)));
    any(split(tokens, "or").into_iter().map(&mut conjunction))
}

fn term(tokens: &[Word], facts: &mut dyn ConditionHost) -> Option<bool> {
    let mut value = |token: &Word| {
        let text = facts.expand(&token.part(token.trim_matches('\'')));
        if !text.contains(UNKNOWN) {
            Some(text.as_str().to_owned())
        } else {
            None
        }
    };
    match tokens {
        [not, rest @ ..] if not == "!" => term(rest, facts).map(|holds| !holds),
        [open, inner @ .., close] if open == "(" && close == ")" => expression(inner, facts),
        [function, _, name, _] if function.eq_ignore_ascii_case("exists") => {
            let name = value(name)?;
            Some(facts.exists(&name))
        }
        [left, test, right] if test == "==" || test == "!=" => {
            Some(value(left)?.eq_ignore_ascii_case(&value(right)?) == (test == "=="))
        }
        [only] => value(only)?.to_ascii_lowercase().parse().ok(),
        _ => None,
    }
}
