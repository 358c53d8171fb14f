//! Emulates `expr`, which Makefiles use to compare versions and to count.

use super::patterns;
use crate::base::SHELL_DEPTH;
use crate::shell::Outcome;

/// The operators, from the one that binds least.
const LEVELS: [&[&str]; 6] = [
    &["|"],
    &["&"],
    &["<", "<=", "=", "==", "!=", ">=", ">"],
    &["+", "-"],
    &["*", "/", "%"],
    &[":"],
];

/// Returns `None` if the expression is not supported or not valid.
pub(super) fn expr(mut words: &[&str]) -> Option<Outcome> {
    let value = operation(&mut words, 0, 0)?;
    if !words.is_empty() {
        return None;
    }
    Some(Outcome {
        status: Some(is_true(&value)).into(),
        ..Outcome::printing(value + "\n")
    })
}

fn number(text: &str) -> Option<i64> {
    if text.starts_with('+') {
        return None;
    }
    text.parse().ok()
}

fn is_true(value: &str) -> bool {
    !value.is_empty() && number(value) != Some(0)
}

fn operation(words: &mut &[&str], level: usize, depth: usize) -> Option<String> {
    let Some(operators) = LEVELS.get(level) else {
        return operand(words, depth + 1);
    };
    let mut left = operation(words, level + 1, depth)?;
    while let Some(&operator) = words.first().filter(|word| operators.contains(word)) {
        words.split_off_first();
        left = apply(left, operator, operation(words, level + 1, depth)?)?;
    }
    Some(left)
}

fn operand(words: &mut &[&str], depth: usize) -> Option<String> {
    let word = *words.split_off_first()?;
    if depth >= SHELL_DEPTH {
        return None;
    }
    let mut next = || operand(words, depth + 1);
    match word {
        "(" => {
            let value = operation(words, 0, depth)?;
            match words.split_off_first() {
                Some(&")") => Some(value),
                _ => None,
            }
        }
        "length" => Some(next()?.chars().count().to_string()),
        "match" => apply(next()?, ":", next()?),
        "substr" => {
            let text = next()?;
            let start: usize = next()?.parse().ok()?;
            let length: usize = next()?.parse().ok()?;
            Some(
                text.chars()
                    .skip(start.checked_sub(1)?)
                    .take(length)
                    .collect(),
            )
        }
        "index" | "+" | ")" => None,
        _ if word.starts_with("--") => None,
        _ => Some(word.to_owned()),
    }
}

fn apply(left: String, operator: &str, right: String) -> Option<String> {
    let numbers = number(&left).zip(number(&right));
    let calculate =
        |apply: fn(i64, i64) -> Option<i64>| Some(apply(numbers?.0, numbers?.1)?.to_string());
    match operator {
        "|" => Some(
            [left, right]
                .into_iter()
                .find(|value| is_true(value))
                .unwrap_or("0".into()),
        ),
        "&" => Some(if is_true(&left) && is_true(&right) {
            left
        } else {
            "0".into()
        }),
        ":" => patterns::match_at_start(&right, &left),
        "+" => calculate(i64::checked_add),
        "-" => calculate(i64::checked_sub),
        "*" => calculate(i64::checked_mul),
        "/" => calculate(i64::checked_div),
        "%" => calculate(i64::checked_rem),
        _ => {
            // The order of text depends on the locale, except for versions.
            let is_version = |text: &str| text.chars().all(|c| c.is_ascii_digit() || c == '.');
            if operator.contains(['<', '>'])
                && numbers.is_none()
                && !(is_version(&left) && is_version(&right))
            {
                return None;
            }
            let order = numbers.map_or_else(|| left.cmp(&right), |(left, right)| left.cmp(&right));
            let holds = match operator {
                "<" => order.is_lt(),
                "<=" => order.is_le(),
                ">" => order.is_gt(),
                ">=" => order.is_ge(),
                _ => order.is_eq() == (operator != "!="),
            };
            Some(u8::from(holds).to_string())
        }
    }
}
