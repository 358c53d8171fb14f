//! Evaluates integer expressions, as in `$((...))`, `((...))` and `let`.

use super::interpreter::Shell;
use super::state::{FIRST, Subscript};
use super::{Status, lexer};
use crate::base::{SHELL_DEPTH, UNKNOWN, Word};

/// Each operator with its precedence. A longer operator comes before its prefix.
const OPERATORS: [(&str, u8); 19] = [
    ("||", 1),
    ("&&", 2),
    ("==", 6),
    ("!=", 6),
    ("<=", 7),
    (">=", 7),
    ("<<", 8),
    (">>", 8),
    ("**", 11),
    ("|", 3),
    ("^", 4),
    ("&", 5),
    ("<", 7),
    (">", 7),
    ("+", 9),
    ("-", 9),
    ("*", 10),
    ("/", 10),
    ("%", 10),
];

#[derive(Clone, Copy, Default)]
pub(super) enum Number {
    Known(i64),
    /// The value when the script's arguments and inherited variables are unset.
    Likely(i64),
    #[default]
    Unknown,
}

impl Number {
    pub(super) fn known(self) -> Option<i64> {
        if let Self::Known(value) = self {
            Some(value)
        } else {
            None
        }
    }

    fn expected(self) -> Option<i64> {
        if let Self::Likely(value) = self {
            Some(value)
        } else {
            self.known()
        }
    }

    pub(super) fn combine(self, other: Self, apply: impl FnOnce(i64, i64) -> Option<i64>) -> Self {
        let value = self
            .expected()
            .zip(other.expected())
            .and_then(|(left, right)| apply(left, right));
        let is_known = self.known().and(other.known()).is_some();
        value.map_or(
            Self::Unknown,
            if is_known { Self::Known } else { Self::Likely },
        )
    }

    fn apply(self, operator: &str, other: Self) -> Self {
        self.combine(other, |left, right| match operator {
            "||" => Some((left != 0 || right != 0).into()),
            "&&" => Some((left != 0 && right != 0).into()),
            "==" => Some((left == right).into()),
            "!=" => Some((left != right).into()),
            "<=" => Some((left <= right).into()),
            ">=" => Some((left >= right).into()),
            "<" => Some((left < right).into()),
            ">" => Some((left > right).into()),
            "<<" => left.checked_shl(right.try_into().ok()?),
            ">>" => left.checked_shr(right.try_into().ok()?),
            "**" => left.checked_pow(right.try_into().ok()?),
            "|" => Some(left | right),
            "^" => Some(left ^ right),
            "&" => Some(left & right),
            "+" => left.checked_add(right),
            "-" => left.checked_sub(right),
            "*" => left.checked_mul(right),
            "/" => left.checked_div(right),
            _ => left.checked_rem(right),
        })
    }

    pub(super) fn status(self) -> Status {
        match self {
            Self::Likely(value) => Status::Likely(value != 0),
            _ => self.known().map(|value| value != 0).into(),
        }
    }
}

fn is_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

fn literal(text: &str) -> Option<i64> {
    let (radix, digits) = match text.split_once('#') {
        Some((radix, digits)) => (
            radix
                .parse()
                .ok()
                .filter(|radix| (2..=36).contains(radix))?,
            digits,
        ),
        None if let Some(digits) = text.strip_prefix("0x") => (16, digits),
        None => (if text.starts_with('0') { 8 } else { 10 }, text),
    };
    i64::from_str_radix(digits, radix).ok()
}

impl Shell<'_> {
    /// Expands and evaluates an expression.
    pub(super) fn arithmetic(&mut self, text: &Word) -> Number {
        self.nested(text, |shell| {
            let Ok(syntax) = lexer::parts(text) else {
                return Number::Unknown;
            };
            let expression = shell.expand_whole(text, &syntax);
            shell.calculate(&expression)
        })
    }

    pub(super) fn number_word(&mut self, number: Number, cause: &Word) -> Word {
        match number {
            Number::Known(value) => Word::derived(&value.to_string(), cause),
            _ => self
                .guesses
                .unknown(cause, number.expected().map(|value| value.to_string())),
        }
    }

    /// Evaluates an expression that is already expanded.
    pub(super) fn calculate(&mut self, text: &Word) -> Number {
        self.calculate_at(text, 0)
    }

    fn calculate_at(&mut self, text: &Word, depth: usize) -> Number {
        if !self.spend(4 + text.len(), text) {
            return Number::Unknown;
        }
        if text.trim().is_empty() {
            return Number::Known(0);
        }
        let mut calculator = Calculator {
            shell: self,
            text,
            rest: text,
            depth,
            runs: Status::Success,
        };
        let mut value = calculator.sequence();
        if !calculator.rest.trim().is_empty() {
            value = None;
        }
        if value.is_none()
            && ["=", "++", "--"]
                .iter()
                .any(|operator| text.contains(operator))
        {
            for name in text
                .pieces(|c| !is_name(c))
                .filter(|name| literal(name).is_none())
            {
                self.forget(&name, text);
            }
        }
        value.unwrap_or_default()
    }
}

/// Its methods return `None` for syntax that is not supported.
struct Calculator<'c, 'h> {
    shell: &'c mut Shell<'h>,
    text: &'c Word,
    rest: &'c str,
    depth: usize,
    /// Whether this operand is evaluated. `&&`, `||` and `?:` skip operands.
    runs: Status,
}

impl<'c> Calculator<'c, '_> {
    fn take(&mut self, token: &str) -> bool {
        self.rest
            .trim_start()
            .strip_prefix(token)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn inner(
        &mut self,
        runs: Status,
        parse: impl FnOnce(&mut Self) -> Option<Number>,
    ) -> Option<Number> {
        if self.depth >= SHELL_DEPTH {
            return None;
        }
        let outer = self.runs;
        self.depth += 1;
        self.runs = outer.and(runs);
        let value = parse(self);
        self.depth -= 1;
        self.runs = outer;
        value
    }

    fn sequence(&mut self) -> Option<Number> {
        let mut value = self.choice()?;
        while self.take(",") {
            value = self.choice()?;
        }
        Some(value)
    }

    fn choice(&mut self) -> Option<Number> {
        let condition = self.operation(0)?;
        if !self.take("?") {
            return Some(condition);
        }
        let first = self.inner(condition.status(), Self::choice)?;
        if !self.take(":") {
            return None;
        }
        let second = self.inner(condition.status().negated(), Self::choice)?;
        let chosen = if condition.expected() == Some(0) {
            second
        } else {
            first
        };
        Some(condition.combine(chosen, |_, value| Some(value)))
    }

    fn operation(&mut self, lowest: u8) -> Option<Number> {
        let mut left = self.inner(Status::Success, Self::operand)?;
        loop {
            let next = OPERATORS
                .into_iter()
                .find(|(operator, _)| self.rest.trim_start().starts_with(operator));
            let Some((operator, level)) = next.filter(|(_, level)| *level >= lowest) else {
                return Some(left);
            };
            self.take(operator);
            let runs = match operator {
                "&&" => left.status(),
                "||" => left.status().negated(),
                _ => Status::Success,
            };
            let right = self.inner(runs, |this| {
                this.operation(level + u8::from(operator != "**"))
            })?;
            left = left.apply(operator, if runs == Status::Failure { left } else { right });
        }
    }

    fn operand(&mut self) -> Option<Number> {
        for (token, step) in [("++", 1), ("--", -1)] {
            if self.take(token) {
                let (name, subscript) = self.place()?;
                let value = self.load(name, &subscript).apply("+", Number::Known(step));
                return Some(self.store(name, subscript, value));
            }
        }
        for (token, left, operator) in
            [("-", 0, "-"), ("+", 0, "+"), ("!", 0, "=="), ("~", -1, "^")]
        {
            if self.take(token) {
                return Some(
                    Number::Known(left)
                        .apply(operator, self.inner(Status::Success, Self::operand)?),
                );
            }
        }
        if self.take("(") {
            let value = self.sequence()?;
            if !self.take(")") {
                return None;
            }
            return Some(value);
        }
        self.rest = self.rest.trim_start();
        if self
            .rest
            .starts_with(|c: char| c.is_ascii_digit() || c == UNKNOWN)
        {
            let word = self
                .text
                .part(self.token(|c| is_name(c) || c == '#' || c == UNKNOWN));
            if word.is_known() {
                return literal(&word).map(Number::Known);
            }
            // Unknown text before `=` is the name of a variable.
            if self.take("=") && !self.rest.starts_with('=') {
                self.shell.forget_all(&word);
            }
            self.rest = &self.text[self.text.offset_of(&word) + word.len()..];
            let guess = self.shell.guesses.text(&word);
            let guess = guess.and_then(|guess| {
                if guess.is_empty() {
                    Some(0)
                } else {
                    guess.parse().ok()
                }
            });
            return Some(guess.map_or(Number::Unknown, Number::Likely));
        }
        let (name, subscript) = self.place()?;
        for (token, step) in [("++", 1), ("--", -1)] {
            if self.take(token) {
                let old = self.load(name, &subscript);
                self.store(name, subscript, old.apply("+", Number::Known(step)));
                return Some(old);
            }
        }
        let rest = self.rest.trim_start();
        let assigns = |operator: &&str| {
            rest.strip_prefix(operator)
                .is_some_and(|rest| rest.starts_with('=') && !rest.starts_with("=="))
        };
        let Some(operator) = ["", "+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^"]
            .into_iter()
            .find(assigns)
        else {
            return Some(self.load(name, &subscript));
        };
        self.rest = &rest[operator.len() + 1..];
        let mut value = self.choice()?;
        if !operator.is_empty() {
            value = self.load(name, &subscript).apply(operator, value);
        }
        Some(self.store(name, subscript, value))
    }

    fn token(&mut self, belongs: impl Fn(char) -> bool) -> &'c str {
        let (token, rest) = self.rest.trim_start().split_at(
            self.rest.trim_start().len() - self.rest.trim_start().trim_start_matches(belongs).len(),
        );
        self.rest = rest;
        token
    }

    fn place(&mut self) -> Option<(&'c str, Subscript)> {
        let name = Some(self.token(is_name)).filter(|name| !name.is_empty())?;
        if !self.take("[") {
            return Some((name, FIRST));
        }
        let inside = self.text.part(self.token(|c| c != ']'));
        if !self.take("]") {
            return None;
        }
        Some((name, self.shell.subscript(name, &inside)?))
    }

    fn load(&mut self, name: &str, subscript: &Subscript) -> Number {
        let value = self.shell.element(name, subscript, &self.text.part(name));
        self.shell
            .calculate_at(&value.unwrap_or_default(), self.depth + 1)
    }

    fn store(&mut self, name: &str, subscript: Subscript, value: Number) -> Number {
        if self.runs != Status::Failure {
            let stored = if self.runs == Status::Success {
                value
            } else {
                Number::Unknown
            };
            let word = self.shell.number_word(stored, self.text);
            self.shell.store(name, subscript, word);
        }
        value
    }
}
