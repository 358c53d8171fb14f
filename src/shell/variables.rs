//! Assigns, declares, exports and unsets variables.

use super::Status;
use super::commands::CommandEnvironment;
use super::interpreter::Shell;
use super::lexer::{self, PartKind, Token, WordSyntax};
use super::parameters::closing_bracket;
use super::state::{FIRST, HiddenVariables, Subscript, Variable, VariableKind};
use super::work::ITEM;
use crate::base::{UNKNOWN, Word};
use crate::toolchain::FLAGS_VARIABLES;
use std::rc::Rc;

/// The start of `NAME=value`, `NAME+=value` or `NAME[subscript]=value`.
pub(super) struct ShellAssignment<'t> {
    pub name: &'t str,
    subscript: Option<&'t str>,
    appends: bool,
    pub value_start: usize,
}

impl<'t> ShellAssignment<'t> {
    pub(super) fn parse(word: &'t str) -> Option<Self> {
        Self::after(
            word,
            word.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')?,
        )
        .filter(|this| this.name.starts_with(|c: char| !c.is_ascii_digit()))
    }

    fn after(word: &'t str, length: usize) -> Option<Self> {
        let (name, mut rest) = word.split_at(length);
        let mut subscript = None;
        if rest.starts_with('[') {
            let end = closing_bracket(rest)?;
            subscript = Some(&rest[1..end]);
            rest = &rest[end + 1..];
        }
        let value = rest.strip_prefix('+').unwrap_or(rest).strip_prefix('=')?;
        Some(Self {
            name,
            subscript,
            appends: rest.starts_with('+'),
            value_start: word.len() - value.len(),
        })
    }
}

/// An expanded assignment, or only a name in a declaration.
pub(super) struct ExpandedAssignment {
    pub word: Word,
    /// The subscripts and values of `NAME=(...)`.
    elements: Option<Vec<(Option<Word>, Word)>>,
}

impl From<Word> for ExpandedAssignment {
    fn from(word: Word) -> Self {
        Self {
            word,
            elements: None,
        }
    }
}

impl Shell<'_> {
    /// The variables that the script has exported.
    pub(crate) fn exported(&mut self) -> CommandEnvironment {
        let mut exported = Vec::new();
        for (name, variable) in self
            .state
            .variables
            .iter()
            .filter(|(_, variable)| !variable.inherits)
        {
            match variable.values.get(&FIRST) {
                Some(value) if variable.exported => exported.push((name.clone(), value.clone())),
                // The empty value hides the one that the script inherits.
                _ if self.host.runs_scripts() && FLAGS_VARIABLES.contains(&name.as_str()) => {
                    exported.push((name.clone(), Word::default()))
                }
                _ => {}
            }
        }
        self.budget
            .spend(self.state.variables.len() / 4 + ITEM * exported.len());
        exported
    }

    /// Returns the variable for an assignment. An inherited variable stays exported.
    fn variable_mut(&mut self, name: &str) -> &mut Variable {
        let exports = self.state.options.allexport
            || (!self.state.variables.contains_key(name)
                && self.host.runs_scripts()
                && (name == "PATH"
                    || self
                        .host
                        .variable(name)
                        .is_some_and(|value| !value.is_empty())));
        let variable = self.variables_mut().entry(name.to_owned()).or_default();
        variable.exported |= exports;
        variable.inherits = false;
        variable
    }

    pub(super) fn store(&mut self, name: &str, subscript: Subscript, value: Word) {
        self.variable_mut(name).values.insert(subscript, value);
    }

    pub(super) fn assign(&mut self, name: &str, value: Word) {
        self.store(name, FIRST, value);
    }

    pub(super) fn assign_array(&mut self, name: &str, values: Vec<Word>) {
        self.budget.spend(ITEM * values.len());
        self.variable_mut(name).values = (0..).map(Subscript::Index).zip(values).collect();
    }

    /// Makes a variable unknown, with all its elements. If its name is unknown, it can be any.
    pub(super) fn forget(&mut self, name: &str, cause: &Word) {
        if name.contains(UNKNOWN) {
            return self.forget_all(cause);
        }
        let name = name.split('[').next().unwrap_or(name);
        let value = self.guesses.unknown(cause, None);
        let variable = self.variable_mut(name);
        if variable.kind == VariableKind::Associative {
            variable.kind = VariableKind::Opaque;
        }
        let is_array = variable.values.len() > 1 || name == "BASH_REMATCH";
        variable.values = [(FIRST, value.clone())].into();
        self.guesses.set_list(&value, is_array);
    }

    pub(super) fn forget_all(&mut self, cause: &Word) {
        self.budget.spend(4 * ITEM * self.state.variables.len());
        for name in self.state.variables.keys().cloned().collect::<Vec<_>>() {
            self.forget(&name, cause);
        }
    }

    /// Evaluates an expanded subscript. Returns `None` if it is unknown.
    pub(super) fn subscript(&mut self, name: &str, text: &Word) -> Option<Subscript> {
        if self
            .state
            .variables
            .get(name)
            .is_some_and(|variable| variable.kind == VariableKind::Associative)
        {
            if !text.is_known() {
                return None;
            }
            return Some(Subscript::Name(text.as_str().to_owned()));
        }
        let index = self.nested(text, |shell| shell.calculate(text)).known()?;
        let from = if index < 0 { self.next_index(name) } else { 0 };
        from.checked_add_signed(index.try_into().ok()?)
            .map(Subscript::Index)
    }

    fn next_index(&self, name: &str) -> usize {
        match self
            .state
            .variables
            .get(name)
            .and_then(|variable| variable.values.keys().next_back())
        {
            Some(Subscript::Index(last)) => last.saturating_add(1),
            _ => 0,
        }
    }

    pub(super) fn expand_assignment(
        &mut self,
        text: &Word,
        word: &WordSyntax,
    ) -> ExpandedAssignment {
        let Some(array) = word.parts.iter().find(|part| part.kind == PartKind::Array) else {
            return self.expand_whole(text, word).into();
        };
        let inner = text.slice(array.inner.clone());
        let mut elements = Vec::new();
        let mut bytes = 0;
        for token in lexer::tokens(&inner).into_iter().flatten() {
            let Token::Word(element) = token else {
                continue;
            };
            let first = elements.len();
            self.nested(text, |shell| {
                if inner[element.range.clone()].starts_with('[') {
                    let whole = shell.expand_whole(&inner, &element);
                    if let Some(keyed) = ShellAssignment::after(&whole, 0) {
                        return elements.push((
                            keyed.subscript.map(|key| whole.part(key)),
                            whole.slice(keyed.value_start..whole.len()),
                        ));
                    }
                }
                elements.extend(
                    shell
                        .expand_all(&inner, &[element])
                        .into_iter()
                        .map(|value| (None, value)),
                );
            });
            bytes += elements[first..]
                .iter()
                .map(|(_, value)| value.len() + 1)
                .sum::<usize>();
            if !self.fits(bytes, text) {
                break;
            }
        }
        ExpandedAssignment {
            word: text.slice(word.range.start..array.outer.start),
            elements: Some(elements),
        }
    }

    pub(super) fn perform(&mut self, assignment: ExpandedAssignment) {
        let word = &assignment.word;
        let Some(target) = ShellAssignment::parse(word) else {
            return;
        };
        let name = target.name;
        let Some(elements) = assignment.elements else {
            let key = target.subscript.map(|key| word.part(key));
            return self.assign_element(
                name,
                key,
                word.slice(target.value_start..word.len()),
                target.appends,
            );
        };
        let variable = self.variable_mut(name);
        if !target.appends {
            variable.values.clear();
        }
        for (key, value) in elements {
            self.budget.spend(ITEM);
            match key {
                Some(_) => self.assign_element(name, key, value, false),
                None => self.store(name, Subscript::Index(self.next_index(name)), value),
            }
        }
    }

    fn assign_element(&mut self, name: &str, key: Option<Word>, mut value: Word, appends: bool) {
        let subscript = match key {
            Some(key) => match self.subscript(name, &key) {
                Some(subscript) => subscript,
                None => {
                    let list = self.unknown_list(&key, None);
                    self.forget(name, &key);
                    return self.guesses.set_list(&list, true);
                }
            },
            None => FIRST,
        };
        let old = if appends {
            self.element(name, &subscript, &value)
        } else {
            None
        };
        if self
            .state
            .variables
            .get(name)
            .is_some_and(|variable| variable.kind == VariableKind::Integer)
        {
            let sum = self
                .calculate(&old.unwrap_or_default())
                .combine(self.calculate(&value), i64::checked_add);
            value = self.number_word(sum, &value);
        } else if let Some(mut old) = old {
            old.append("", &value);
            value = old;
        }
        self.budget.spend(1 + value.len() / 16);
        if self.fits(value.len(), &value) {
            self.store(name, subscript, value);
        }
    }

    /// Evaluates `export`, `local`, `declare`, `readonly` and `typeset`.
    pub(super) fn declare(&mut self, builtin: &Word, operands: Vec<ExpandedAssignment>) -> Status {
        let mut added = String::new();
        let mut removed = String::new();
        let is_export = builtin == "export";
        if operands.iter().all(|operand| operand.word.starts_with('-')) {
            // Without a name, it lists the variables or functions.
            self.print(None, builtin);
        }
        for operand in operands {
            let word = operand.word.clone();
            if let Some(letters) = word.strip_prefix(['-', '+']) {
                *if word.starts_with('-') {
                    &mut added
                } else {
                    &mut removed
                } += letters;
                continue;
            }
            if added.contains(['f', 'F', 'p']) {
                if is_export {
                    return Status::Success;
                }
                self.print(None, builtin);
                return Status::Unknown;
            }
            let target = ShellAssignment::parse(&word);
            let name = target.as_ref().map_or(word.as_str(), |target| target.name);
            if name.contains(UNKNOWN) {
                self.forget_all(&word);
                continue;
            }
            if !matches!(builtin.as_str(), "export" | "readonly") && !added.contains('g') {
                self.make_local(name);
            }
            let unexports = removed.contains('x') || (is_export && added.contains('n'));
            if target.is_none() && !self.state.variables.contains_key(name) {
                let kept = Variable {
                    inherits: !unexports && !added.contains(['a', 'A']),
                    ..Variable::default()
                };
                self.variables_mut().insert(name.to_owned(), kept);
            }
            if added.contains('n') && !is_export {
                // The target of a reference can change whenever the reference is assigned.
                let referred = target
                    .as_ref()
                    .map(|target| &word[target.value_start..])
                    .unwrap_or_default();
                self.forget(referred, &word);
                self.variable_mut(referred).kind = VariableKind::Opaque;
            }
            if added.contains(['i', 'A']) || (!is_export && added.contains(['n', 'l', 'u', 'c'])) {
                self.variable_mut(name).kind = if added.contains(['n', 'l', 'u', 'c']) {
                    VariableKind::Opaque
                } else if added.contains('A') {
                    VariableKind::Associative
                } else {
                    VariableKind::Integer
                };
            }
            self.perform(operand);
            if let Some(variable) = self.variables_mut().get_mut(name) {
                variable.exported =
                    !unexports && (variable.exported || is_export || added.contains('x'));
            }
        }
        Status::Success
    }

    fn make_local(&mut self, name: &str) {
        let Some(hidden) = &mut self.state.hidden else {
            return;
        };
        self.budget.spend(hidden.len());
        if hidden.iter().any(|(hidden, _)| hidden == name) {
            return;
        }
        let outer = self.state.variables.get(name).cloned();
        self.budget
            .spend(outer.as_ref().map_or(0, |outer| outer.values.len()));
        let exported = outer.as_ref().is_some_and(|outer| outer.exported);
        Rc::make_mut(hidden).push((name.to_owned(), outer));
        self.variables_mut().insert(
            name.to_owned(),
            Variable {
                exported,
                ..Variable::default()
            },
        );
    }

    /// Sets and exports a variable for one command, and records what it hides.
    pub(super) fn assign_for_command(
        &mut self,
        assignment: ExpandedAssignment,
        hidden: &mut HiddenVariables,
    ) {
        let Some(name) =
            ShellAssignment::parse(&assignment.word).map(|target| target.name.to_owned())
        else {
            return;
        };
        let outer = self.state.variables.get(&name).cloned();
        self.budget
            .spend(outer.as_ref().map_or(0, |outer| outer.values.len()));
        self.perform(assignment);
        self.variable_mut(&name).exported = true;
        hidden.push((name, outer));
    }

    pub(super) fn restore(&mut self, hidden: HiddenVariables) {
        for (name, variable) in hidden.into_iter().rev() {
            match variable {
                Some(variable) => self.variables_mut().insert(name, variable),
                None => self.variables_mut().remove(&name),
            };
        }
    }

    pub(super) fn unset(&mut self, arguments: &[Word]) {
        let has = |option: &str| arguments.iter().any(|word| word == option);
        let only_functions = has("-f");
        let only_variables = has("-v");
        for word in arguments.iter().filter(|word| !word.starts_with('-')) {
            let element = word.strip_suffix(']').and_then(|rest| rest.split_once('['));
            if only_functions
                || (!only_variables && !self.state.variables.contains_key(word.as_str()))
            {
                self.budget.spend(self.state.functions.len());
                Rc::make_mut(&mut self.state.functions).remove(word.as_str());
            }
            match element.map(|(name, key)| {
                (
                    name,
                    self.nested(word, |shell| shell.operand(&word.part(key))),
                )
            }) {
                _ if only_functions => {}
                Some((name, Some(key))) if let Some(subscript) = self.subscript(name, &key) => {
                    _ = self.variable_mut(name).values.remove(&subscript)
                }
                None if word.is_known() => {
                    _ = self
                        .variables_mut()
                        .insert(word.as_str().to_owned(), Variable::default())
                }
                _ => self.forget(element.map_or(word, |(name, _)| name), word),
            }
        }
    }
}
