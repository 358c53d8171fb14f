//! Evaluates `$((...))` with integers, variables, parentheses and the operators `+ - * / %`.

use super::interpreter::Shell;
use crate::base::SHELL_DEPTH;

/// From the lowest precedence to the highest.
const OPERATORS: [&[char]; 2] = [&['+', '-'], &['*', '/', '%']];

impl Shell<'_> {
    /// Returns `None` for unsupported syntax, an unknown variable or an overflow.
    pub(super) fn arithmetic(&mut self, mut text: &str) -> Option<i64> {
        self.operation(&mut text, 0, 0).filter(|_| text.is_empty())
    }

    fn operation(&mut self, text: &mut &str, level: usize, depth: usize) -> Option<i64> {
        let Some(&operators) = OPERATORS.get(level) else {
            return self.operand(text, depth);
        };
        let mut left = self.operation(text, level + 1, depth)?;
        loop {
            *text = text.trim_start();
            let Some(operator) = text.chars().next().filter(|c| operators.contains(c)) else {
                return Some(left);
            };
            *text = &text[1..];
            let right = self.operation(text, level + 1, depth)?;
            left = match operator {
                '+' => left.checked_add(right),
                '-' => left.checked_sub(right),
                '*' => left.checked_mul(right),
                '/' => left.checked_div(right),
                _ => left.checked_rem(right),
            }?;
        }
    }

    fn operand(&mut self, text: &mut &str, depth: usize) -> Option<i64> {
        *text = text.trim_start();
        if let Some(inside) = text.strip_prefix('(').filter(|_| depth < SHELL_DEPTH) {
            *text = inside;
            let value = self.operation(text, 0, depth + 1)?;
            *text = text.strip_prefix(')')?;
            return Some(value);
        }
        let rest = text.strip_prefix('$').unwrap_or(text);
        let is_parameter = rest.len() < text.len();
        let name;
        (name, *text) = rest.split_at(
            rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
                .unwrap_or(rest.len()),
        );
        if is_parameter || !name.chars().next()?.is_ascii_digit() {
            decimal(self.lookup(name)?.first()?.trim())
        } else {
            decimal(name)
        }
    }
}

/// Rejects a leading zero, because the shell would read the number as octal.
fn decimal(text: &str) -> Option<i64> {
    text.parse()
        .ok()
        .filter(|_| text == "0" || !text.starts_with('0'))
}
