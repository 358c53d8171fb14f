//! Implements make variables: scopes, precedence and assignment.
//!
//! Scopes form a stack above the global variables. Each target pushes its own scopes before its
//! prerequisites are visited, so the prerequisites inherit its variables, as in GNU make. A lookup
//! searches from the innermost scope outward. A target-specific `+=` stores only the appended text,
//! because the outer value depends on which target needs this one.

use super::Make;
use super::functions::{escaped, is_wholly_unknown};
use super::lines::{Assignment, AssignmentKind, Modifiers};
use crate::base::{EXPANSION_BYTES, Error, Result, Traced, Word};
use crate::builds::collect::environment::Environment;
use rustc_hash::FxHashMap;

/// Where a variable was defined, from the lowest precedence to the highest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum VariableOrigin {
    Default,
    Environment,
    File,
    EnvironmentOverride,
    CommandLine,
    Override,
    Automatic,
}

#[derive(Debug, Clone)]
pub(crate) struct MakeVariable {
    pub value: Word,
    pub recursive: bool,
    pub origin: VariableOrigin,
    /// Set for a target-specific `+=`, which appends to the value from the outer scopes.
    pub appends: bool,
    pub private: bool,
    pub export: Option<bool>,
}

impl MakeVariable {
    pub(crate) fn simple(value: Word, origin: VariableOrigin) -> Self {
        Self {
            value,
            recursive: false,
            origin,
            appends: false,
            private: false,
            export: None,
        }
    }
}

pub(crate) type VariableScope = FxHashMap<String, MakeVariable>;

#[derive(Default)]
pub(crate) struct MakeVariables {
    pub global: VariableScope,
    /// Innermost last: the targets being made, then automatic variables and function arguments.
    pub scopes: Vec<VariableScope>,
    /// The index of the current target's first scope. Earlier scopes are inherited, except for
    /// their private variables.
    pub own_scopes: usize,
    /// Whether a target is being made, which hides private global variables.
    pub in_target: bool,
    pub export_all: bool,
    /// The partly unknown names that were assigned to.
    pub unknown_names: Vec<Word>,
    /// The recursive variables that are being expanded. Used to detect self-references.
    pub expanding: Vec<(String, usize)>,
}

impl MakeVariables {
    /// Searches the first `below` scopes and then the global scope. Also returns the scope index,
    /// from which the search continues for an appending variable.
    pub(crate) fn find_below(&self, name: &str, below: usize) -> Option<(&MakeVariable, usize)> {
        let mut scopes = self.scopes[..below].iter().enumerate().rev();
        let visible =
            |index: usize, variable: &MakeVariable| !variable.private || index >= self.own_scopes;
        let local = scopes.find_map(|(index, scope)| {
            scope
                .get(name)
                .filter(|variable| visible(index, variable))
                .map(|variable| (variable, index))
        });
        local.or_else(|| {
            Some((
                self.global
                    .get(name)
                    .filter(|global| !(global.private && self.in_target))?,
                0,
            ))
        })
    }

    pub(crate) fn find(&self, name: &str) -> Option<&MakeVariable> {
        self.find_below(name, self.scopes.len())
            .map(|(variable, _)| variable)
    }

    /// Returns the variable if it was set on the command line, or by the environment under `-e`.
    pub(crate) fn given(&self, name: &str) -> Option<&MakeVariable> {
        self.global.get(name).filter(|variable| {
            matches!(
                variable.origin,
                VariableOrigin::CommandLine | VariableOrigin::EnvironmentOverride
            )
        })
    }

    pub(crate) fn define_plain(&mut self, name: &str, value: &str, origin: VariableOrigin) {
        self.global.insert(
            name.to_owned(),
            MakeVariable::simple(Word::plain(value), origin),
        );
    }

    pub(crate) fn inherit(&mut self, name: &str, value: &Word, origin: VariableOrigin) {
        self.global.insert(
            name.to_owned(),
            MakeVariable {
                recursive: true,
                export: Some(true),
                ..MakeVariable::simple(value.clone(), origin)
            },
        );
    }

    pub(crate) fn is_exported(&self, name: &str) -> bool {
        let Some(variable) = self.find(name) else {
            return false;
        };
        let marked = variable.export.or_else(|| self.global.get(name)?.export);
        marked.unwrap_or(
            variable.origin == VariableOrigin::CommandLine
                || (self.export_all
                    // make exports only names that a shell accepts, and so not `.DEFAULT_GOAL`.
                    && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
                    && !matches!(variable.origin, VariableOrigin::Default | VariableOrigin::Automatic)),
        )
    }

    pub(crate) fn is_secret(&self, name: &str, inherited: &Environment) -> bool {
        self.find(name).is_some_and(|variable| {
            !variable.value.is_known()
                && inherited.has(name, &variable.value)
                && variable.origin != VariableOrigin::File
        })
    }

    /// The names in all scopes, sorted.
    pub(crate) fn names(&self, wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let local = self.scopes.iter().flat_map(VariableScope::keys);
        let names = self.global.keys().chain(local);
        let mut names: Vec<String> = names.filter(|name| wanted(name)).cloned().collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    pub(crate) fn set_export(&mut self, name: &str, export: bool) {
        self.global
            .entry(name.to_owned())
            .or_insert_with(|| MakeVariable::simple(Word::default(), VariableOrigin::File))
            .export = Some(export);
    }
}

impl Make<'_, '_> {
    pub(super) fn assign(
        &mut self,
        assignment: &Assignment,
        origin: VariableOrigin,
        modifiers: Modifiers,
    ) -> Result<()> {
        self.assign_in(None, assignment, origin, modifiers)?;
        if origin == VariableOrigin::File
            && matches!(assignment.name.trim(), "MAKEFLAGS" | "GNUMAKEFLAGS")
            && !self.variables.in_target
        {
            self.apply_own_flags(Some(&assignment.name))?;
        }
        Ok(())
    }

    /// Assigns in the scope with the given index, or in the global scope for `None`.
    pub(super) fn assign_in(
        &mut self,
        scope: Option<usize>,
        assignment: &Assignment,
        origin: VariableOrigin,
        modifiers: Modifiers,
    ) -> Result<()> {
        let name = self.expand(&assignment.name)?;
        let name = name.part(name.trim());
        if is_wholly_unknown(&name) {
            self.cannot_read(&name, Error::unknown(format!(
                "the name of the variable `{name}` is unknown without running the command; use `--run-shell` to run it"
            )));
        } else if !name.is_known() && self.variables.find(&name).is_none() {
            self.variables.unknown_names.push(name.clone());
        }
        let name = name.as_str().to_owned();
        if name.is_empty() {
            return Err(Error::damaged("empty variable name").at(assignment.value.span()));
        }
        let origin = if modifiers.overrides {
            VariableOrigin::Override
        } else {
            origin
        };
        let operator = assignment.operator;
        let is_outranked = |variable: &MakeVariable| variable.origin > origin;
        // A target stores its own copy of a command-line value. A later global `override` does not
        // change that copy.
        if let Some(given) = self.variables.given(&name).filter(|given| {
            scope.is_some() && operator != AssignmentKind::Conditional && is_outranked(given)
        }) {
            let given = given.clone();
            let variables = self.scope(scope);
            if variables
                .get(&name)
                .is_none_or(|own| own.origin != VariableOrigin::Override)
            {
                variables.insert(name.clone(), given);
            }
        }
        let own = self
            .scope(scope)
            .get(&name)
            .map(|variable| (variable.recursive, is_outranked(variable)));
        let is_void = own.is_some_and(|(_, outranked)| outranked)
            || (operator == AssignmentKind::Conditional && self.variables.find(&name).is_some());
        if !is_void {
            let written = self.world.trace.assignment(
                &name,
                assignment.line.as_ref(),
                operator == AssignmentKind::Conditional,
                &assignment.value,
            );
            let recursive = match operator {
                AssignmentKind::Simple => false,
                AssignmentKind::Append => own.is_none_or(|(recursive, _)| recursive),
                _ => true,
            };
            let value = match operator {
                AssignmentKind::Shell => self
                    .expand(&assignment.value)
                    .map(|command| self.shell(&command, &assignment.value))?
                    .into(),
                AssignmentKind::Escaped => escaped(&self.expand(&written)?, &['$'], "$"),
                _ if recursive => written,
                _ => self.expand(&written)?,
            };
            let scope_is_local = scope.is_some();
            let variables = self.scope(scope);
            let length = match variables.get_mut(&name) {
                Some(variable) if operator == AssignmentKind::Append => {
                    let gap = if variable.value.is_empty() || value.is_empty() {
                        ""
                    } else {
                        " "
                    };
                    variable.value.append(gap, &value);
                    if !value.is_empty() {
                        variable.origin = origin;
                    }
                    variable.value.len()
                }
                _ => {
                    let export = variables.get(&name).and_then(|variable| variable.export);
                    let private = variables
                        .get(&name)
                        .is_some_and(|variable| variable.private);
                    let appends = scope_is_local && operator == AssignmentKind::Append;
                    variables.insert(
                        name.clone(),
                        MakeVariable {
                            value,
                            recursive,
                            origin,
                            appends,
                            private,
                            export,
                        },
                    );
                    0
                }
            };
            if length > EXPANSION_BYTES {
                return Err(Error::limit("the size of this variable", EXPANSION_BYTES)
                    .at(assignment.name.span()));
            }
        }
        if let Some(variable) = self.scope(scope).get_mut(&name) {
            variable.export = modifiers.export.or(variable.export);
            variable.private = modifiers.private || (variable.private && scope.is_none());
        }
        Ok(())
    }

    fn scope(&mut self, index: Option<usize>) -> &mut VariableScope {
        index.map_or(&mut self.variables.global, |index| {
            &mut self.variables.scopes[index]
        })
    }

    /// Runs `body` with `scope` pushed on the stack. Returns the result and the scope.
    pub(super) fn within<T>(
        &mut self,
        scope: VariableScope,
        body: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, VariableScope)> {
        self.variables.scopes.push(scope);
        let result = body(self);
        let scope = self.variables.scopes.pop().unwrap_or_default();
        Ok((result?, scope))
    }

    /// The expanded value of a variable, which is empty if it is undefined.
    pub(super) fn value_of(&mut self, name: &str) -> Result<Word> {
        let mut value = Traced::default();
        self.reference(&Word::plain(name), &mut value)?;
        Ok(value.into())
    }
}
