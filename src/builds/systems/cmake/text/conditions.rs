//! Evaluates the condition of `if` and `while`. `None` is an answer that is unknown.

use super::CmakeEvaluator;
use super::expansion::CallArgument;
use super::value::{constant, is_exact, items, truth};
use crate::base::Word;
use crate::builds::eval::forking::{all, any};
use crate::builds::systems::cmake::listfile::ListfileCall;
use std::path::Path;

fn is(argument: &CallArgument, keyword: &str) -> bool {
    !argument.is_quoted && argument.value == *keyword
}

impl CmakeEvaluator<'_> {
    pub(super) fn condition(&mut self, arguments: &[CallArgument]) -> Option<bool> {
        self.budget.spend(arguments.len());
        // AND and OR have the same precedence, and apply from left to right.
        let mut depth = 0;
        let mut start = 0;
        let mut result = None;
        for at in 0..=arguments.len() {
            let next = arguments.get(at);
            if next.is_some_and(|next| depth > 0 || !is(next, "AND") && !is(next, "OR")) {
                depth += i32::from(is(&arguments[at], "(")) - i32::from(is(&arguments[at], ")"));
                continue;
            }
            let term = self.nested(|this| this.term(&arguments[start..at]));
            result = match start
                .checked_sub(1)
                .map(|before| is(&arguments[before], "AND"))
            {
                Some(true) => all([result, term]),
                Some(false) => any([result, term]),
                None => term,
            };
            start = at + 1;
        }
        result
    }

    /// `if(${NAME})` tests a variable too, although its name is gone before the test.
    pub(super) fn note_expanded_switches(&mut self, call: &ListfileCall) {
        for word in &call.arguments {
            if let Some(name) = word
                .strip_prefix("${")
                .and_then(|rest| rest.strip_suffix('}'))
                && name
                    .bytes()
                    .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
                && self.variable(name).is_none()
                && !self
                    .macro_arguments
                    .last()
                    .is_some_and(|all| all.contains_key(name))
            {
                self.switches.insert(format!("-D{name}=ON"));
            }
        }
    }

    fn term(&mut self, arguments: &[CallArgument]) -> Option<bool> {
        match arguments {
            [] => Some(false),
            [not, rest @ ..] if is(not, "NOT") && !rest.is_empty() => {
                self.nested(|this| this.term(rest)).map(|holds| !holds)
            }
            [open, inner @ .., close] if is(open, "(") && is(close, ")") => self.condition(inner),
            [only] => self.truth(only),
            // This is what remains of `if(${EMPTY} MATCHES ...)`.
            [test, _] if is(test, "MATCHES") => Some(false),
            [test, operand] if is_exact(&operand.value) => self.unary(&test.value, &operand.value),
            [left, test, right] => self.binary(left, &test.value, right),
            _ => None,
        }
    }

    pub(super) fn truth(&mut self, argument: &CallArgument) -> Option<bool> {
        let name = &argument.value;
        if !is_exact(name) {
            return None;
        }
        if let Some(holds) = constant(name) {
            return Some(holds);
        }
        if argument.is_quoted {
            return Some(false);
        }
        let value = self.variable(name);
        let is_set_by_project = self.variables.get(self.scope, name).is_some();
        let is_off = value
            .as_ref()
            .is_some_and(|value| constant(value) == Some(false));
        if value.is_none() || is_off && !is_set_by_project {
            self.switches.insert(format!("-D{name}=ON"));
        }
        truth(&value.unwrap_or_default())
    }

    fn unary(&mut self, test: &str, operand: &str) -> Option<bool> {
        match test {
            "DEFINED" => match operand.strip_prefix("ENV{") {
                Some(name) => Some(
                    self.environment_variable(name.trim_end_matches('}'))
                        .is_some(),
                ),
                None => match self.variable(operand) {
                    Some(value) if is_exact(&value) => Some(true),
                    Some(_) => None,
                    None => Some(false),
                },
            },
            // Another machine may have a file outside the project, and the build may fetch one.
            "EXISTS" | "IS_DIRECTORY" => {
                let path = Path::new(operand);
                let is_there = path.starts_with(self.request.folder()) && path.exists();
                if is_there {
                    Some(test == "EXISTS" || path.is_dir())
                } else {
                    None
                }
            }
            "IS_ABSOLUTE" => Some(Path::new(operand).is_absolute()),
            "POLICY" => Some(true),
            "COMMAND" if self.definitions.contains_key(&operand.to_ascii_lowercase()) => Some(true),
            "TARGET" => self.has_target(operand),
            _ => None,
        }
    }

    fn operand(&self, argument: &CallArgument) -> Option<Word> {
        let value = match self.variable(&argument.value) {
            Some(named) if !argument.is_quoted => named,
            _ => argument.value.clone(),
        };
        if is_exact(&value) { Some(value) } else { None }
    }

    fn binary(&mut self, left: &CallArgument, test: &str, right: &CallArgument) -> Option<bool> {
        let one = self.operand(left)?;
        if test == "MATCHES" {
            return Some(self.find_match(&right.value, &one)?.is_some());
        }
        if test == "IN_LIST" {
            let list = self.value(&right.value);
            if !is_exact(&list) {
                return None;
            }
            return Some(items(&list).iter().any(|item| **item == *one));
        }
        let other = self.operand(right)?;
        if test == "STREQUAL" {
            let is_own = self.variables.get(self.scope, &left.value).is_some();
            if !left.is_quoted && !is_own && !other.is_empty() {
                self.switches.insert(format!("-D{}={other}", left.value));
            }
            return Some(*one == *other);
        }
        if let Some(test) = test.strip_prefix("VERSION_") {
            return holds_for(test, version(&one)?.cmp(&version(&other)?));
        }
        let order = one.parse::<i64>().ok()?.cmp(&other.parse().ok()?);
        holds_for(test, order)
    }
}

/// The numbers of a version, without the zeros at its end.
fn version(text: &str) -> Option<Vec<u64>> {
    let mut numbers: Vec<u64> = text
        .split('.')
        .map(|part| part.parse().ok())
        .collect::<Option<_>>()?;
    while numbers.pop_if(|last| *last == 0).is_some() {}
    Some(numbers)
}

fn holds_for(test: &str, order: std::cmp::Ordering) -> Option<bool> {
    match test {
        "EQUAL" => Some(order.is_eq()),
        "LESS" => Some(order.is_lt()),
        "GREATER" => Some(order.is_gt()),
        "LESS_EQUAL" => Some(order.is_le()),
        "GREATER_EQUAL" => Some(order.is_ge()),
        _ => None,
    }
}
