//! Evaluates the conditional directives: `ifeq`, `ifneq`, `ifdef`, `ifndef`, `else` and `endif`.

use super::unknown_text::could_be;
use super::{Make, lines};
use crate::base::{Error, Result, Word};
use crate::builds::systems::make::influence::InfluenceNode;

#[derive(Clone, Copy, PartialEq)]
enum Arm {
    Taken,
    /// No branch has been taken yet.
    Waiting,
    Done,
}

/// The conditionals that are open in one file, each with its opening line.
#[derive(Default)]
pub(crate) struct Conditionals(Vec<(Arm, Word)>);

impl Conditionals {
    pub(crate) fn skipping(&self) -> bool {
        self.0.last().is_some_and(|(arm, _)| *arm != Arm::Taken)
    }

    pub(crate) fn close(self) -> Result<()> {
        self.0.last().map_or(Ok(()), |(_, line)| {
            Err(Error::damaged("this conditional has no matching `endif`").at(line.span()))
        })
    }
}

impl Make<'_, '_> {
    /// Returns whether `line` was a conditional directive.
    pub(super) fn conditional(&mut self, line: &Word, open: &mut Conditionals) -> Result<bool> {
        let (directive, rest) = lines::split_word(line);
        match directive {
            _ if lines::opens_conditional(directive) => {
                self.world.trace.enter_conditional(line);
                let arm = if open.skipping() {
                    Arm::Done
                } else {
                    self.test(line)?
                };
                open.0.push((arm, line.clone()));
            }
            "else" => {
                let (arm, _) = open.0.last_mut().ok_or_else(|| {
                    Error::damaged("this `else` has no matching conditional").at(line.span())
                })?;
                self.world.trace.continue_conditional(&rest);
                *arm = match *arm {
                    Arm::Waiting if lines::opens_conditional(lines::split_word(&rest).0) => {
                        self.test(&rest)?
                    }
                    Arm::Waiting => Arm::Taken,
                    _ => Arm::Done,
                };
            }
            "endif" => {
                open.0.pop().ok_or_else(|| {
                    Error::damaged("this `endif` has no matching conditional").at(line.span())
                })?;
                self.world.trace.leave_conditional();
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn test(&mut self, line: &Word) -> Result<Arm> {
        let user = self
            .world
            .trace
            .conditional()
            .map_or(InfluenceNode::Structure, InfluenceNode::Conditional);
        self.for_user(|| user, |make| make.compare(line))
    }

    fn compare(&mut self, line: &Word) -> Result<Arm> {
        let (directive, rest) = lines::split_word(line);
        let holds = if directive.ends_with("def") {
            let name = self.expand(&rest)?;
            self.world.trace.influence.use_variable(name.trim(), true);
            let value = match self.variable_named(&name.part(name.trim()))? {
                // A secret is unknown, but it is not empty.
                Some(name)
                    if self
                        .variables
                        .is_secret(&name, self.world.context.environment) =>
                {
                    Some(name)
                }
                Some(name) => self
                    .variables
                    .find(&name)
                    .map(|variable| variable.value.clone()),
                None => name.unknowns().next(),
            };
            value.is_some_and(|value| !self.is_empty(&value))
        } else {
            let (left, right) = operands(&rest)
                .ok_or_else(|| Error::damaged("invalid syntax in conditional").at(line.span()))?;
            let left = self.expand(&left)?;
            let right = self.expand(&right)?;
            match (left.is_known(), right.is_known()) {
                (true, true) => *left == *right,
                _ if left.is_empty() => self.is_empty(&right),
                _ if right.is_empty() => self.is_empty(&left),
                (true, false) => could_be(&right, &left) && self.world.are_equal(&right, &left),
                (false, known) => {
                    (!known || could_be(&left, &right)) && self.world.are_equal(&left, &right)
                }
            }
        };
        let holds = self.world.trace.tests.result(&rest, holds);
        Ok(if holds != directive.starts_with("ifn") {
            Arm::Taken
        } else {
            Arm::Waiting
        })
    }
}

/// Parses the operands of `ifeq`, written as `(a,b)` or `"a" 'b'`.
fn operands(text: &Word) -> Option<(Word, Word)> {
    let Some(inner) = text.strip_prefix('(') else {
        fn quoted(text: &str) -> Option<(&str, &str)> {
            let quote = text.chars().next().filter(|c| matches!(c, '"' | '\''))?;
            text[1..].split_once(quote)
        }
        let (left, rest) = quoted(text)?;
        return Some((text.part(left), text.part(quoted(rest.trim_start())?.0)));
    };
    let (left, rest) = inner.split_at(position_outside_brackets(inner, b',')?);
    let right = rest[1..].trim_start();
    Some((
        text.part(left.trim_end()),
        text.part(&right[..position_outside_brackets(right, b')')?]),
    ))
}

fn position_outside_brackets(text: &str, wanted: u8) -> Option<usize> {
    let mut depth = 0isize;
    text.bytes().position(|byte| {
        let found = byte == wanted && depth <= 0;
        depth += isize::from(byte == b'(') - isize::from(byte == b')');
        found
    })
}
