//! Evaluates the make functions that control expansion, define variables or access the system, such
//! as `if`, `foreach`, `call`, `eval`, `wildcard` and `shell`.

use super::Make;
use super::functions::{self, join_into, map_words, words};
use super::variables::{MakeVariable, Origin, VariableScope};
use crate::base::{Error, Result, Traced, UNKNOWN, Word, resolve};
use crate::builds::script::emulated;
use crate::shell::Host;

fn scope_of(bindings: impl IntoIterator<Item = (String, Word)>) -> VariableScope {
    bindings
        .into_iter()
        .map(|(name, value)| (name, MakeVariable::simple(value, Origin::Automatic)))
        .collect()
}

impl Make<'_, '_> {
    pub(super) fn call(
        &mut self,
        name: &str,
        arguments: &[Word],
        whole: &Word,
        out: &mut Traced,
    ) -> Result<()> {
        let trimmed = |word: &Word| word.part(word.trim());
        match (name, arguments) {
            ("if", [condition, arms @ ..]) => {
                let condition = self.expand(&trimmed(condition))?;
                let arm = arms.get(usize::from(self.is_empty(&condition)));
                arm.map_or(Ok(()), |arm| self.expand_into(arm, out))
            }
            ("or" | "and", _) => {
                for (index, argument) in arguments.iter().enumerate() {
                    let value = self.expand(&trimmed(argument))?;
                    let is_last = index + 1 == arguments.len();
                    if is_last || self.is_empty(&value) == (name == "and") {
                        join_into(
                            (is_last || name == "or").then_some(value),
                            out,
                            |value, out| value.append_to(out),
                        );
                        break;
                    }
                }
                Ok(())
            }
            ("foreach", [variable, list, body]) => {
                let (variable, list) =
                    (self.expand(variable)?.trim().to_owned(), self.expand(list)?);
                for (index, item) in words(&list).enumerate() {
                    out.push_plain(if index > 0 { " " } else { "" });
                    self.within(scope_of([(variable.clone(), item)]), |make| {
                        make.expand_into(body, out)
                    })?;
                    self.spend(8, whole)?;
                    self.check_size(out, whole)?;
                }
                Ok(())
            }
            ("let", [names, list, body]) => {
                let (names, list) = (self.expand(names)?, self.expand(list)?);
                let (count, mut items) = (words(&names).count(), words(&list));
                let mut bind = |(index, name): (usize, Word)| {
                    (
                        name.to_string(),
                        functions::joined(items.by_ref().take(if index + 1 == count {
                            usize::MAX
                        } else {
                            1
                        })),
                    )
                };
                self.within(scope_of(words(&names).enumerate().map(&mut bind)), |make| {
                    make.expand_into(body, out)
                })
                .map(drop)
            }
            ("intcmp", [left, right, arms @ ..]) => {
                let (left, right) = (self.expand(left)?, self.expand(right)?);
                match (left.trim().parse::<i64>(), right.trim().parse::<i64>()) {
                    (Ok(a), Ok(b)) if arms.is_empty() => {
                        out.push_plain(if a == b { left.trim() } else { "" })
                    }
                    (Ok(a), Ok(b)) => {
                        let arm = [arms.first(), arms.get(1), arms.get(2).or(arms.get(1))]
                            [(a.cmp(&b) as isize + 1) as usize];
                        return arm.map_or(Ok(()), |arm| self.expand_into(arm, out));
                    }
                    _ => out.push(&Traced::unknown(whole.span())),
                }
                Ok(())
            }
            _ => {
                let arguments = arguments
                    .iter()
                    .map(|argument| self.expand(argument))
                    .collect::<Result<Vec<_>>>()?;
                self.apply(name, &arguments, whole, out)
            }
        }
    }

    /// If the text consists only of unknown values, this is an unknown condition, and both answers
    /// are explored.
    pub(super) fn is_empty(&mut self, text: &Word) -> bool {
        let may_be_empty =
            !text.is_known() && text.chars().all(|c| c == UNKNOWN || c.is_whitespace());
        text.is_empty()
            || (may_be_empty && !self.speculating && self.world.are_equal(text, &Word::default()))
    }

    fn apply(
        &mut self,
        name: &str,
        arguments: &[Word],
        whole: &Word,
        out: &mut Traced,
    ) -> Result<()> {
        let first = &arguments[0];
        if matches!(name, "value" | "flavor" | "origin") {
            self.world.trace.influence.use_variable(first, true);
        }
        let wild_patterns = if name.starts_with("filter") {
            first.matches('%').count()
        } else {
            0
        };
        self.spend(
            arguments
                .iter()
                .map(|argument| argument.len() / 8)
                .sum::<usize>()
                .saturating_mul(1 + wild_patterns / 8),
            whole,
        )?;
        match name {
            "call" => return self.call_variable(arguments, whole, out),
            "info" | "warning" => {}
            "eval" | "error" if self.speculating => {}
            "eval" => return self.read_text(first, Origin::File),
            "error" => {
                self.world.has_refused = true;
                let message = format!("make would stop here: {}", first.display().trim());
                return Err(Error::hidden(message).at(whole.span()));
            }
            "shell" => out.push(&self.shell(first, whole)),
            "value" => self
                .variables
                .find(first)
                .into_iter()
                .for_each(|variable| variable.value.append_to(out)),
            "flavor" => {
                out.push_plain(self.variables.find(first).map_or("undefined", |variable| {
                    if variable.recursive {
                        "recursive"
                    } else {
                        "simple"
                    }
                }))
            }
            "origin" => {
                out.push_plain(self.variables.find(first).map_or("undefined", |variable| {
                    match variable.origin {
                        Origin::Default => "default",
                        Origin::Environment => "environment",
                        Origin::File => "file",
                        Origin::EnvironmentOverride => "environment override",
                        Origin::CommandLine => "command line",
                        Origin::Override => "override",
                        Origin::Automatic => "automatic",
                    }
                }))
            }
            "wildcard" => {
                let found: Vec<Word> = words(first)
                    .flat_map(|pattern| self.wildcard(&pattern))
                    .collect();
                self.spend(16 * (found.len() + 1), whole)?;
                join_into(found, out, |name, out| name.append_to(out));
            }
            "abspath" | "realpath" => map_words(first, out, |word, out| {
                let path = resolve(&self.directory, word);
                let path = if name == "realpath" && !emulated::is_absent_toolkit(&path) {
                    path.canonicalize().ok()
                } else {
                    Some(path)
                };
                match path.filter(|_| word.is_known()) {
                    Some(path) => out.push_derived(&path.to_string_lossy(), word.span()),
                    None if !word.is_known() => word.append_to(out),
                    None => {}
                }
            }),
            "file" => self.file(arguments, out),
            _ => {
                return functions::apply(name, arguments, out)
                    .map_err(|message| Error::damaged(message).at(whole.span()));
            }
        }
        Ok(())
    }

    fn call_variable(&mut self, arguments: &[Word], whole: &Word, out: &mut Traced) -> Result<()> {
        let name = arguments[0].part(arguments[0].trim());
        if functions::arity(&name).is_some() && arguments.len() > 1 {
            return self.deeper(whole, |make| make.call(&name, &arguments[1..], whole, out));
        }
        let mut scope = scope_of(
            arguments
                .iter()
                .enumerate()
                .map(|(index, argument)| (index.to_string(), argument.clone())),
        );
        // Hide the extra arguments of an outer `$(call)`.
        let hidden = (arguments.len()..)
            .map(|index| index.to_string())
            .take_while(|name| self.variables.find(name).is_some());
        scope.extend(scope_of(hidden.map(|name| (name, Word::default()))));
        // A function may call itself.
        let outer = std::mem::take(&mut self.variables.expanding);
        let result = self.within(scope, |make| make.reference(&name, out));
        self.variables.expanding = outer;
        result.map(drop)
    }

    pub(super) fn wildcard(&mut self, pattern: &Word) -> Vec<Word> {
        if !pattern.is_known() {
            return vec![pattern.clone()];
        }
        let names = emulated::wildcard(self.world, &self.directory, pattern);
        names
            .into_iter()
            .map(|name| {
                if name == pattern.as_str() {
                    pattern.clone()
                } else {
                    Word::derived(&name, pattern)
                }
            })
            .collect()
    }

    fn file(&mut self, arguments: &[Word], out: &mut Traced) {
        let operation = arguments[0].trim();
        let path = resolve(
            &self.directory,
            operation.trim_start_matches(['<', '>']).trim(),
        );
        if operation.starts_with('<') {
            self.world.read(&path).into_iter().for_each(|text| {
                text.part(text.trim_end_matches(['\r', '\n']))
                    .append_to(out)
            });
        } else if !self.speculating {
            let mut text = arguments.get(1).cloned().unwrap_or_default();
            text.append("\n", &Word::default());
            self.world
                .collector
                .write(&path, text, operation.starts_with(">>"));
        }
    }

    /// Returns the output of `command` with newlines replaced by spaces. The result is unknown if
    /// the command cannot be emulated and `--run-shell` is off.
    pub(super) fn shell(&mut self, command: &Word, call: &Word) -> Traced {
        let output = if self.speculating {
            None
        } else {
            emulated::output_of(self.world, &self.directory, command)
        };
        let Some(output) = output else {
            return Traced::unknown(call.span());
        };
        let mut text = Traced::default();
        for (index, line) in output.trim_end_matches(['\r', '\n']).lines().enumerate() {
            text.push_plain(if index > 0 { " " } else { "" });
            output.part(line).append_to(&mut text);
        }
        text
    }
}
