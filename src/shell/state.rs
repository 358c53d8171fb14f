//! The state of a running script: its directory, variables, arguments and functions.

use super::parser::Node;
use crate::base::Word;
use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

#[derive(Clone)]
pub(crate) struct Variable {
    /// One word, or the elements of an array.
    pub values: Vec<Word>,
    pub exported: bool,
}

/// The state that a subshell copies.
#[derive(Clone)]
pub(crate) struct ShellState {
    pub directory: Arc<Path>,
    pub pushed_directories: Vec<Arc<Path>>,
    /// Copied on write, because few subshells assign a variable.
    pub variables: Rc<BTreeMap<String, Variable>>,
    pub arguments: Option<Vec<Word>>,
    pub functions: BTreeMap<String, (Word, Rc<Node>)>,
    pub flow: Flow,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flow {
    Running,
    Continue,
    Break,
    Return,
    Exit,
}

impl ShellState {
    pub(crate) fn new(directory: Arc<Path>) -> Self {
        Self {
            directory,
            pushed_directories: Vec::new(),
            variables: Rc::default(),
            arguments: None,
            functions: BTreeMap::new(),
            flow: Flow::Running,
        }
    }

    /// The number of items that a clone copies. Variables are shared and not counted.
    pub(crate) fn size(&self) -> usize {
        self.pushed_directories.len()
            + self.functions.len()
            + self.arguments.as_ref().map_or(0, Vec::len)
    }

    pub(crate) fn same_variables(&self, other: &Self) -> bool {
        fn values(state: &ShellState) -> impl Iterator<Item = (&String, Vec<&str>)> {
            state
                .variables
                .iter()
                .map(|(name, v)| (name, v.values.iter().map(Word::as_str).collect()))
        }
        Rc::ptr_eq(&self.variables, &other.variables) || values(self).eq(values(other))
    }
}
