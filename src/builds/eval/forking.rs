//! Evaluates both branches of an unknown condition in one pass, and merges the variables that they set.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::rc::Rc;

#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Scope(usize);

/// What an evaluator keeps in a scope besides the project's variables.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Slot {
    /// The compile options of a directory.
    DirectoryOptions,
    /// The flags of `add_definitions`, which reach every target of a directory.
    DirectoryDefinitions,
    /// The libraries that each later target of a directory links.
    DirectoryLinks,
    /// Whether a policy of CMake has its new behavior.
    Policy(&'static str),
    /// Set once the file at this path has passed its `include_guard`.
    Guard(Rc<str>),
    /// A global property of CMake.
    Property(Rc<str>),
    /// What a function returns.
    Result,
    /// The value of each key that a dictionary may have besides its known ones.
    OtherKeys,
    /// Set if a function declares that this name belongs to an outer scope.
    Outer(Rc<str>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum VariableKey {
    Name(Rc<str>),
    Slot(Slot),
}

type Writes<V> = IndexMap<(Scope, VariableKey), Option<V>, FxBuildHasher>;

struct ScopeTable<V> {
    parent: Option<Scope>,
    values: FxHashMap<Rc<str>, V>,
    slots: FxHashMap<Slot, V>,
}

impl<V> ScopeTable<V> {
    /// Sets or removes an entry, and returns its old value.
    fn replace(&mut self, key: &VariableKey, value: Option<V>) -> Option<V> {
        match (key, value) {
            (VariableKey::Name(name), Some(value)) => self.values.insert(name.clone(), value),
            (VariableKey::Name(name), None) => self.values.remove(name),
            (VariableKey::Slot(slot), Some(value)) => self.slots.insert(slot.clone(), value),
            (VariableKey::Slot(slot), None) => self.slots.remove(slot),
        }
    }
}

pub(crate) struct Variables<V> {
    tables: Vec<ScopeTable<V>>,
    /// For each open branch, the first scope that it created, and the values that it replaced.
    journals: Vec<(Scope, Writes<V>)>,
}

impl<V> Default for Variables<V> {
    fn default() -> Self {
        Self {
            tables: Vec::new(),
            journals: Vec::new(),
        }
    }
}

impl<V: Clone> Variables<V> {
    pub(crate) fn new_scope(&mut self, parent: Option<Scope>) -> Scope {
        self.tables.push(ScopeTable {
            parent,
            values: FxHashMap::default(),
            slots: FxHashMap::default(),
        });
        Scope(self.tables.len() - 1)
    }

    pub(crate) fn parent(&self, scope: Scope) -> Option<Scope> {
        self.tables[scope.0].parent
    }

    pub(crate) fn get(&self, scope: Scope, name: &str) -> Option<&V> {
        let mut chain = std::iter::successors(Some(scope), |&scope| self.parent(scope));
        chain.find_map(|scope| self.own(scope, name))
    }

    pub(crate) fn own(&self, scope: Scope, name: &str) -> Option<&V> {
        self.tables[scope.0].values.get(name)
    }

    /// The names that `scope` itself sets, sorted.
    pub(crate) fn names(&self, scope: Scope) -> Vec<Rc<str>> {
        let mut names: Vec<_> = self.tables[scope.0].values.keys().cloned().collect();
        names.sort();
        names
    }

    /// The value of each name in each scope.
    pub(crate) fn values(&self) -> impl Iterator<Item = &V> {
        self.tables.iter().flat_map(|table| table.values.values())
    }

    pub(crate) fn slot(&self, scope: Scope, slot: &Slot) -> Option<&V> {
        let mut chain = std::iter::successors(Some(scope), |&scope| self.parent(scope));
        chain.find_map(|scope| self.own_slot(scope, slot))
    }

    pub(crate) fn own_slot(&self, scope: Scope, slot: &Slot) -> Option<&V> {
        self.tables[scope.0].slots.get(slot)
    }

    pub(crate) fn set(&mut self, scope: Scope, name: &str, value: V) {
        self.write(scope, VariableKey::Name(name.into()), value);
    }

    pub(crate) fn set_slot(&mut self, scope: Scope, slot: Slot, value: V) {
        self.write(scope, VariableKey::Slot(slot), value);
    }

    fn read(&self, scope: Scope, key: &VariableKey) -> Option<&V> {
        match key {
            VariableKey::Name(name) => self.get(scope, name),
            VariableKey::Slot(slot) => self.slot(scope, slot),
        }
    }

    fn write(&mut self, scope: Scope, key: VariableKey, value: V) {
        let old = self.tables[scope.0].replace(&key, Some(value));
        if let Some((first_own, replaced)) = self.journals.last_mut()
            && scope < *first_own
        {
            replaced.entry((scope, key)).or_insert(old);
        }
    }

    fn open_branch(&mut self) {
        let first_own = Scope(self.tables.len());
        self.journals.push((first_own, Writes::default()));
    }

    /// Undoes the writes of the innermost branch, and returns them.
    fn close_branch(&mut self) -> Writes<V> {
        let mut writes = self.journals.pop().map(|last| last.1).unwrap_or_default();
        for ((scope, key), value) in &mut writes {
            *value = self.tables[scope.0].replace(key, value.take());
        }
        writes
    }
}

/// Ordered by how much each one skips.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Jump {
    Continue,
    Break,
    Return,
}

#[derive(Clone, Copy, PartialEq, Eq, Default)]
pub(crate) enum Flow {
    #[default]
    Next,
    Jumps(Jump),
    MayJump(Jump),
    /// The build stops with an error, so this branch compiles nothing.
    Fails,
}

impl Flow {
    /// An error under a known condition is more likely a gap in the model than a broken build.
    pub(crate) fn without_failure(self) -> Self {
        if self == Self::Fails {
            Self::Next
        } else {
            self
        }
    }

    /// Ends the effect of `jump`, and of those that skip less.
    pub(crate) fn caught(self, jump: Jump) -> Self {
        match self {
            Self::Jumps(own) | Self::MayJump(own) if own <= jump => Self::Next,
            _ => self,
        }
    }
}

pub(crate) trait Forking: Sized {
    type Value: Clone;

    fn variables(&mut self) -> &mut Variables<Self::Value>;

    /// The value of `key` if it is either of these. `None` is a variable that is not set.
    fn merge(&mut self, key: &VariableKey, values: [Option<Self::Value>; 2]) -> Self::Value;

    /// Called at the start and at the end of each branch that may not run.
    fn on_branch(&mut self, _is_start: bool) {}

    fn open(&mut self) {
        self.variables().open_branch();
        self.on_branch(true);
    }

    fn close(&mut self) -> Writes<Self::Value> {
        self.on_branch(false);
        self.variables().close_branch()
    }

    fn join(&mut self, branches: [Writes<Self::Value>; 2]) {
        let [first, second] = &branches;
        let only_second = second.keys().filter(|key| !first.contains_key(*key));
        for key @ (scope, name) in first.keys().chain(only_second) {
            let values = [first, second].map(|writes| match writes.get(key) {
                Some(value) => value.clone(),
                None => self.variables().read(*scope, name).cloned(),
            });
            let merged = self.merge(name, values);
            self.variables().write(*scope, name.clone(), merged);
        }
    }

    /// Runs `branch` with the answer to a condition, or with both answers if it is unknown.
    fn choose(
        &mut self,
        holds: Option<bool>,
        branch: &mut dyn FnMut(&mut Self, bool) -> Flow,
    ) -> Flow {
        if let Some(holds) = holds {
            return branch(self, holds).without_failure();
        }
        let [(one, first), (other, second)] = [true, false].map(|answer| {
            self.open();
            (branch(self, answer), self.close())
        });
        let (flow, writes) = match (one, other) {
            (Flow::Fails, flow) => (flow, second),
            (flow, Flow::Fails) => (flow, first),
            _ => {
                self.join([first, second]);
                let furthest = if one != other {
                    jump_of(one).max(jump_of(other))
                } else {
                    None
                };
                return furthest.map_or(one, Flow::MayJump);
            }
        };
        for ((scope, name), value) in writes {
            if let Some(value) = value {
                self.variables().write(scope, name, value);
            }
        }
        flow
    }

    /// Runs `step`. Unless `is_certain`, it runs as a branch that may be skipped.
    fn run_or_fork(&mut self, is_certain: bool, step: &mut dyn FnMut(&mut Self) -> Flow) -> Flow {
        let mut branch = |this: &mut Self, runs| if runs { step(this) } else { Flow::Next };
        let runs = if is_certain { Some(true) } else { None };
        self.choose(runs, &mut branch)
    }

    /// Runs steps until `step` has no more. The steps after one that may jump are a branch.
    fn sequence(&mut self, step: &mut dyn FnMut(&mut Self) -> Option<Flow>) -> Flow {
        let mut possible = None;
        let mut last = Flow::Next;
        while last == Flow::Next
            && let Some(flow) = step(self)
        {
            match flow {
                Flow::MayJump(jump) => {
                    if possible.is_none() {
                        self.open();
                    }
                    possible = possible.max(Some(jump));
                }
                _ => last = flow,
            }
        }
        let Some(possible) = possible else {
            return last;
        };
        let writes = self.close();
        self.join([writes, Writes::default()]);
        match last {
            Flow::Jumps(jump) if jump == possible => last,
            Flow::Jumps(jump) => Flow::MayJump(jump.max(possible)),
            _ => Flow::MayJump(possible),
        }
    }
}

fn jump_of(flow: Flow) -> Option<Jump> {
    match flow {
        Flow::Jumps(jump) | Flow::MayJump(jump) => Some(jump),
        _ => None,
    }
}

/// Whether any answer is true. `None` is an answer that is unknown.
pub(crate) fn any(answers: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    answers.into_iter().reduce(either).unwrap_or(Some(false))
}

fn either(known: Option<bool>, next: Option<bool>) -> Option<bool> {
    match (known, next) {
        (Some(true), _) | (_, Some(true)) => Some(true),
        _ => known.and(next),
    }
}

pub(crate) fn all(answers: impl IntoIterator<Item = Option<bool>>) -> Option<bool> {
    let not = |answer: Option<bool>| answer.map(|holds| !holds);
    not(any(answers.into_iter().map(not)))
}
