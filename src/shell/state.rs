//! The state of a running script: its directory, variables, arguments, functions and options.

use super::parser::Node;
use crate::base::{UNKNOWN, Word};
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Subscript {
    Index(usize),
    Name(String),
}

pub(crate) const FIRST: Subscript = Subscript::Index(0);

#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum VariableKind {
    #[default]
    Text,
    Integer,
    Associative,
    /// Has an attribute that is not modeled, so its value is always unknown.
    Opaque,
}

#[derive(Clone, Default)]
pub(crate) struct Variable {
    /// A plain value is element 0. Empty if the variable is unset.
    pub values: BTreeMap<Subscript, Word>,
    pub kind: VariableKind,
    pub exported: bool,
    /// Whether the script has only named the variable, so that it keeps its inherited value.
    pub inherits: bool,
}

impl Variable {
    pub(crate) fn of(value: Word) -> Self {
        Self {
            values: [(FIRST, value)].into(),
            ..Self::default()
        }
    }

    pub(crate) fn same(&self, other: &Self) -> bool {
        (self.kind, self.exported, self.inherits) == (other.kind, other.exported, other.inherits)
            && self.values.keys().eq(other.values.keys())
            && same_words(self.values.values(), other.values.values())
    }
}

fn same_words<'w>(
    left: impl IntoIterator<Item = &'w Word>,
    right: impl IntoIterator<Item = &'w Word>,
) -> bool {
    left.into_iter()
        .map(Word::as_str)
        .eq(right.into_iter().map(Word::as_str))
}

/// What `set` and `shopt` change.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) struct ShellOptions {
    pub allexport: bool,
    pub noglob: bool,
    pub pipefail: bool,
    pub nullglob: bool,
    pub globstar: bool,
    pub lastpipe: bool,
    /// An option that is not modeled changes what patterns match.
    pub has_unknown_patterns: bool,
}

/// The outer variables that `local` declarations hide, to restore when the function returns.
pub(crate) type HiddenVariables = Vec<(String, Option<Variable>)>;

/// The state that a subshell copies.
#[derive(Clone)]
pub(crate) struct ShellState {
    pub directory: Arc<Path>,
    pub previous_directory: Option<Arc<Path>>,
    pub pushed_directories: Vec<Arc<Path>>,
    /// Copied on write, because few subshells assign a variable.
    pub variables: Rc<BTreeMap<String, Variable>>,
    /// For the innermost function. `None` outside a function.
    pub hidden: Option<Rc<HiddenVariables>>,
    /// `None` if they are unknown.
    pub arguments: Option<Vec<Word>>,
    pub functions: Rc<BTreeMap<String, (Word, Rc<Node>)>>,
    /// The file that `source` is reading.
    pub sourced: Option<Word>,
    pub exit_trap: Option<Word>,
    pub options: ShellOptions,
    /// The number of loops that `break` can leave.
    pub loops: usize,
    pub flow: ShellFlow,
    /// How the likely path has left. Commands are doubtful until that path joins again.
    pub likely_flow: ShellFlow,
    /// Whether a branch that was dropped has ended this script or subshell.
    pub may_have_left: bool,
}

/// Ordered by how much of the script each one skips. A number counts loops, as in `break 2`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ShellFlow {
    Running,
    Continue(usize),
    Break(usize),
    Return,
    Exit,
}

impl ShellState {
    pub(crate) fn new(directory: Arc<Path>) -> Self {
        Self {
            directory,
            previous_directory: None,
            pushed_directories: Vec::new(),
            variables: Rc::default(),
            hidden: None,
            arguments: None,
            functions: Rc::default(),
            sourced: None,
            exit_trap: None,
            options: ShellOptions::default(),
            loops: 0,
            flow: ShellFlow::Running,
            likely_flow: ShellFlow::Running,
            may_have_left: false,
        }
    }

    /// Whether `name` is relative to a folder that is unknown.
    pub(crate) fn is_lost(&self, name: &str) -> bool {
        !name.starts_with('/') && self.directory.to_string_lossy().contains(UNKNOWN)
    }

    /// The number of items that a clone copies. Variables and functions are shared and not counted.
    pub(crate) fn size(&self) -> usize {
        self.pushed_directories.len() + self.arguments.as_ref().map_or(0, Vec::len)
    }

    /// The variables that are not the same in both states.
    pub(crate) fn changed_variables(&self, other: &Self) -> Vec<String> {
        if Rc::ptr_eq(&self.variables, &other.variables) {
            return Vec::new();
        }
        let differs = |(name, own): &(&String, &Variable)| {
            !other
                .variables
                .get(*name)
                .is_some_and(|variable| variable.same(own))
        };
        let added = other
            .variables
            .keys()
            .filter(|name| !self.variables.contains_key(*name));
        self.variables
            .iter()
            .filter(differs)
            .map(|(name, _)| name)
            .chain(added)
            .cloned()
            .collect()
    }

    /// Whether later commands do the same in both states.
    pub(crate) fn same(&self, other: &Self) -> bool {
        (
            &self.directory,
            &self.pushed_directories,
            self.options,
            self.flow,
        ) == (
            &other.directory,
            &other.pushed_directories,
            other.options,
            other.flow,
        ) && self.arguments.is_some() == other.arguments.is_some()
            && same_words(
                self.arguments.iter().flatten(),
                other.arguments.iter().flatten(),
            )
            && same_words(&self.exit_trap, &other.exit_trap)
            && (Rc::ptr_eq(&self.functions, &other.functions) || self.same_functions(other))
            && self.changed_variables(other).is_empty()
    }

    fn same_functions(&self, other: &Self) -> bool {
        let mut bodies = self.functions.values().zip(other.functions.values());
        self.functions.keys().eq(other.functions.keys())
            && bodies.all(|(left, right)| Rc::ptr_eq(&left.1, &right.1))
    }
}
