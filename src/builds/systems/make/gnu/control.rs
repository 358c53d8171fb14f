//! Evaluates the make functions that control expansion, define variables or access the system, such
//! as `if`, `foreach`, `call`, `eval`, `wildcard` and `shell`.

use super::Make;
use super::functions::PercentPattern;
use super::functions::{self, join_into, map_words, words};
use super::unknown_text::distinguish;
use super::variables::{MakeVariable, VariableOrigin, VariableScope};
use crate::base::{Error, Result, Traced, UNKNOWN, Word, resolve};
use crate::builds::systems::script::emulated;
use crate::shell::Host;
use std::cmp::Ordering;

fn scope_of(bindings: impl IntoIterator<Item = (String, Word)>) -> VariableScope {
    bindings
        .into_iter()
        .map(|(name, value)| (name, MakeVariable::simple(value, VariableOrigin::Automatic)))
        .collect()
}

fn out_word(word: Option<Word>, out: &mut Traced) {
    if let Some(word) = word {
        word.append_to(out);
    }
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
                let value = self.expand(&trimmed(condition))?;
                let holds = !self.is_empty(&value);
                let holds = if self.is_in_pure_call {
                    holds
                } else {
                    self.world.trace.tests.result(condition, holds)
                };
                let arm = arms.get(usize::from(!holds));
                arm.map_or(Ok(()), |arm| self.expand_into(arm, out))
            }
            ("or" | "and", _) => {
                for (index, argument) in arguments.iter().enumerate() {
                    let value = self.expand(&trimmed(argument))?;
                    let is_last = index + 1 == arguments.len();
                    if is_last || self.is_empty(&value) == (name == "and") {
                        if is_last || name == "or" {
                            join_into([value], out, |value, out| value.append_to(out));
                        }
                        break;
                    }
                }
                Ok(())
            }
            ("foreach", [variable, list, body]) => {
                let variable = self.expand(variable)?.trim().to_owned();
                let list = self.expand(list)?;
                let start = out.len();
                for (index, item) in words(&list).enumerate() {
                    out.push_plain(if index > 0 { " " } else { "" });
                    self.within(scope_of([(variable.clone(), item)]), |make| {
                        make.expand_into(body, out)
                    })?;
                    self.spend(8, whole)?;
                    self.check_size(out, whole)?;
                }
                // An unknown list may be empty, which known text would not show.
                if !list.is_known()
                    && !out[start..].contains(UNKNOWN)
                    && !out[start..].trim().is_empty()
                    && self.is_empty(&list)
                {
                    out.truncate(start);
                }
                Ok(())
            }
            ("let", [names, list, body]) => {
                let names = self.expand(names)?;
                let list = self.expand(list)?;
                // An unknown word can be any number of words, so it stands for all later ones.
                let count = words(&names).count();
                let mut rest = None;
                let items = words(&list)
                    .map(Some)
                    .chain(std::iter::repeat_n(None, count));
                let items: Vec<Word> = items
                    .enumerate()
                    .filter_map(|(index, item)| {
                        rest = rest.take().or(item
                            .clone()
                            .filter(|item| functions::is_wholly_unknown(item)));
                        if index < count {
                            rest.clone().or(item)
                        } else {
                            item
                        }
                    })
                    .collect();
                let mut items = items.into_iter();
                let bindings = words(&names).enumerate().map(|(index, name)| {
                    // The last name gets all remaining items.
                    let share = if index + 1 == count { usize::MAX } else { 1 };
                    let value = functions::joined(items.by_ref().take(share));
                    (name.to_string(), value)
                });
                self.within(scope_of(bindings), |make| make.expand_into(body, out))
                    .map(drop)
            }
            ("intcmp", [left, right, arms @ ..]) => {
                let left = self.expand(left)?;
                let right = self.expand(right)?;
                let order = match (left.trim().parse::<i128>(), right.trim().parse::<i128>()) {
                    (Ok(a), Ok(b)) => a.cmp(&b),
                    _ if self.may_equal(&left, &right) => Ordering::Equal,
                    _ if self.may_equal(&right, &left) => Ordering::Less,
                    _ => Ordering::Greater,
                };
                let arm = match order {
                    Ordering::Equal if arms.is_empty() => Some(&arguments[0]),
                    Ordering::Less => arms.first(),
                    Ordering::Equal => arms.get(1),
                    Ordering::Greater => arms.get(2).or(arms.get(1)),
                };
                arm.map_or(Ok(()), |arm| self.expand_into(arm, out))
            }
            _ => {
                let arguments = arguments
                    .iter()
                    .map(|argument| self.expand(argument))
                    .collect::<Result<Vec<_>>>()?;
                let start = out.len();
                self.apply(name, &arguments, whole, out)?;
                // These keep every word, so they keep its identity.
                if !matches!(
                    name,
                    "call"
                        | "value"
                        | "strip"
                        | "sort"
                        | "addprefix"
                        | "addsuffix"
                        | "patsubst"
                        | "shell"
                ) {
                    distinguish(out, start, name, &arguments);
                }
                Ok(())
            }
        }
    }

    /// If the text may be empty, this is an unknown condition, and both answers are explored.
    pub(super) fn is_empty(&mut self, text: &Word) -> bool {
        text.is_empty()
            || (super::unknown_text::may_be_empty(text)
                && !self.speculating
                && self.world.are_equal(text, &Word::default()))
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
        let variable = match name {
            "value" | "flavor" | "origin" => self.variable_named(first)?,
            _ => Some(first.clone()),
        };
        let Some(first) = &variable else {
            out.push(&Traced::unknown(whole.span()));
            return Ok(());
        };
        match name {
            "filter" | "filter-out" if arguments.len() == 2 => {
                return self.filter(first, &arguments[1], name == "filter", out);
            }
            "patsubst" if arguments.len() == 3 => {
                let patterns = [first, &arguments[1]].map(PercentPattern::new);
                return self.replace_words(patterns, &arguments[2], whole, out);
            }
            "subst" if arguments.len() == 3 && self.may_occur(first, &arguments[2]) => {
                out.push(&Traced::unknown(whole.span()))
            }
            "findstring" if arguments.len() == 2 && first.is_known() => {
                if self.contains(&arguments[1], first) {
                    first.append_to(out);
                }
            }
            "firstword" => out_word(self.outer_word(words(first)), out),
            "lastword" => out_word(self.outer_word(words(first).rev()), out),
            "guile" if first.contains("gmk-eval") => self.cannot_read(
                whole,
                Error::hidden(
                    "Guile code can define any variable or rule; check a build log instead",
                ),
            ),
            "guile" => out.push(&Traced::unknown(whole.span())),
            "call" => return self.call_variable(arguments, whole, out),
            "info" | "warning" => {}
            "eval" | "error" if self.speculating => {}
            "eval" => return self.read_text(first, VariableOrigin::File),
            "error" => {
                self.world.has_refused = true;
                let message = format!("make would stop here: {}", first.display().trim());
                return Err(Error::hidden(message).at(whole.span()));
            }
            "shell" => out.push(&self.shell(first, whole)),
            "value" => {
                if let Some(variable) = self.variables.find(first) {
                    variable.value.append_to(out);
                }
            }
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
                        VariableOrigin::Default => "default",
                        VariableOrigin::Environment => "environment",
                        VariableOrigin::File => "file",
                        VariableOrigin::EnvironmentOverride => "environment override",
                        VariableOrigin::CommandLine => "command line",
                        VariableOrigin::Override => "override",
                        VariableOrigin::Automatic => "automatic",
                    }
                }))
            }
            "wildcard" => {
                let mut found = Vec::new();
                for pattern in words(first) {
                    let names = self.wildcard(&pattern);
                    self.note_unseen_sources(&pattern, &names);
                    // A partly unknown name stands for the files that it finds, if there are any.
                    if pattern.is_known()
                        || functions::is_wholly_unknown(&pattern)
                        || !self.may_equal(&pattern, &Word::default())
                    {
                        found.extend(names);
                    }
                }
                self.spend(16 * (found.len() + 1), whole)?;
                join_into(found, out, |name, out| name.append_to(out));
            }
            "abspath" | "realpath" => map_words(first, out, |word, out| {
                let path = resolve(&self.directory, word);
                let path = if name == "realpath" && !emulated::is_absent_toolkit(&path) {
                    self.directory.join(word.as_str()).canonicalize().ok()
                } else {
                    Some(path)
                };
                match path {
                    _ if !word.is_known() => word.append_to(out),
                    Some(path) => out.push_derived(&path.to_string_lossy(), word.span()),
                    None => {}
                }
            }),
            "file" => self.file(arguments, whole, out),
            _ => {
                return functions::apply(name, arguments, whole, out)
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
        self.remembering(&name, arguments, out, |make, out| {
            make.expand_macro(&name, arguments, out)
        })
    }

    fn expand_macro(&mut self, name: &Word, arguments: &[Word], out: &mut Traced) -> Result<()> {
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
        let result = self.within(scope, |make| make.reference(name, out));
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

    fn file(&mut self, arguments: &[Word], call: &Word, out: &mut Traced) {
        let operation = arguments[0].trim();
        let name = operation.trim_start_matches(['<', '>']).trim();
        let path = super::paths::file(&self.directory, name, &self.world.options.root);
        let is_generated = match self.world.collector.written(&path) {
            Some(text) => !text.is_known(),
            None => self.database.targets.contains_key(name) && !self.exists(name),
        };
        if operation.starts_with('<') && (is_generated || !arguments[0].is_known()) {
            out.push(&Traced::unknown(call.span()));
        } else if operation.starts_with('<') {
            if let Some(text) = self.world.read(&path) {
                text.part(text.trim_end_matches(['\r', '\n']))
                    .append_to(out);
            }
        } else if !self.speculating {
            let mut text = arguments.get(1).cloned().unwrap_or_default();
            text.append("\n", &Word::default());
            self.world
                .collector
                .write(&path, text, operation.starts_with(">>"));
        }
    }

    /// Only make 4.4 and later pass exported variables to `$(shell)`.
    fn reads_exported_variable(&self, command: &str) -> bool {
        let names = regex::regex!(r"(?-u)\$\{?(\w+)").captures_iter(command);
        names
            .filter_map(|found| found.get(1))
            .map(|name| name.as_str())
            .any(|name| {
                name != "PWD"
                    && self.variables.is_exported(name)
                    && self.variables.find(name).is_some_and(|variable| {
                        !self.world.context.environment.has(name, &variable.value)
                    })
            })
    }

    /// Returns the output of `command` with newlines replaced by spaces. The result is unknown if
    /// the command cannot be emulated and `--run-shell` is off.
    pub(super) fn shell(&mut self, command: &Word, call: &Word) -> Traced {
        // The emulation gives no exit status.
        let mut status = Traced::unknown(call.span());
        distinguish(&mut status, 0, "status", std::slice::from_ref(command));
        let status = MakeVariable::simple(status.into(), VariableOrigin::Override);
        self.variables
            .global
            .insert(".SHELLSTATUS".to_owned(), status);
        let output =
            if self.speculating || self.reads_exported_variable(command) || !self.has_posix_shell()
            {
                None
            } else {
                emulated::output_of(self.world, &self.directory, command)
            };
        let Some(output) = output else {
            if !self.speculating {
                self.world
                    .note_step(&self.directory, &words(command).collect::<Vec<_>>());
            }
            let mut unknown = Traced::unknown(call.span());
            distinguish(&mut unknown, 0, "shell", std::slice::from_ref(command));
            return unknown;
        };
        let mut text = Traced::default();
        for (index, line) in output.trim_end_matches(['\r', '\n']).lines().enumerate() {
            text.push_plain(if index > 0 { " " } else { "" });
            output.part(line).append_to(&mut text);
        }
        distinguish(&mut text, 0, "shell", std::slice::from_ref(command));
        text
    }
}
