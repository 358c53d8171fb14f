//! Runs CMake's blocks, functions, macros, included files and subdirectories.

use super::value::{is_exact, items, joined, unknown, unmarked};
use super::{CmakeEvaluator, CommandDefinition};
use crate::base::{Result, Word, extension};
use crate::builds::eval::forking::{Flow, Forking, Jump};
use crate::builds::systems::cmake::listfile::{Listfile, ListfileCall};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

const MOST_CONDITIONS: usize = 4096;

pub(super) struct IndexedListfile {
    pub file: Listfile,
    /// For each call that opens a block or a branch, the index of the call that ends it.
    ends: Vec<usize>,
}

impl IndexedListfile {
    fn of(file: Listfile) -> Self {
        let mut ends = vec![file.calls.len(); file.calls.len()];
        let mut open = Vec::new();
        for (at, call) in file.calls.iter().enumerate() {
            let name = call.name.as_str();
            let continues = matches!(name, "else" | "elseif");
            if (continues || name.strip_prefix("end").is_some_and(opens_block))
                && let Some(start) = open.pop()
            {
                ends[start] = at;
            }
            if continues || opens_block(name) {
                open.push(at);
            }
        }
        Self { file, ends }
    }

    fn body(&self, at: usize) -> Range<usize> {
        at + 1..self.ends[at]
    }

    /// The `else` or `elseif` that follows the branch that starts at `at`.
    fn next_branch(&self, at: usize) -> Option<usize> {
        let call = self.file.calls.get(self.ends[at])?;
        if !call.name.starts_with("else") {
            return None;
        }
        Some(self.ends[at])
    }
}

fn opens_block(name: &str) -> bool {
    matches!(
        name,
        "if" | "foreach" | "while" | "function" | "macro" | "block"
    )
}

/// Lets one unknown item stand for a long list of pictures, documents and the like. A loop that merges
/// its variables in each round takes quadratic time.
fn fold_data_files(items: &mut Vec<Word>) {
    const MOST_DATA_FILES: usize = 16;
    let is_data = |item: &Word| {
        let kind = extension(item);
        kind.starts_with(|c: char| c.is_ascii_alphabetic())
            && !item.contains(['=', ' '])
            && !regex::regex!(r"(?i)^([chi]\w*|ptx|fatbin|o|obj|txt|rsp)$").is_match(kind)
    };
    if items.iter().filter(|item| is_data(item)).count() > MOST_DATA_FILES {
        for item in items.iter_mut().filter(|item| is_data(item)) {
            *item = unknown();
        }
        items.dedup_by(|one, other| one.as_str() == other.as_str() && !one.is_known());
    }
}

impl CmakeEvaluator<'_> {
    pub(super) fn script(&mut self, path: &Path) -> Result<Arc<IndexedListfile>> {
        let script = self
            .context
            .files
            .parse(path, |source| IndexedListfile::of(Listfile::parse(source)))?;
        self.reached.insert(path.to_owned(), script.clone());
        Ok(script)
    }

    pub(super) fn run_file(&mut self, script: &Arc<IndexedListfile>) {
        const NAMES: [&str; 2] = ["CMAKE_CURRENT_LIST_FILE", "CMAKE_CURRENT_LIST_DIR"];
        let outer = NAMES.map(|name| self.value(name));
        let path = &script.file.source.path;
        for (name, path) in NAMES.into_iter().zip(path.ancestors()) {
            self.set_text(name, path.to_string_lossy());
        }
        self.macro_arguments.push(FxHashMap::default());
        self.run(script, 0..script.file.calls.len());
        self.macro_arguments.pop();
        for (name, value) in NAMES.into_iter().zip(outer) {
            self.set(name, value);
        }
    }

    /// Runs a `CMakeLists.txt` in the current scope.
    pub(super) fn run_directory(&mut self, script: &Arc<IndexedListfile>) {
        let folder = script.file.source.path.parent().unwrap_or(Path::new(""));
        self.set_text("CMAKE_CURRENT_SOURCE_DIR", folder.to_string_lossy());
        let outer = (
            std::mem::replace(&mut self.directory, self.scope),
            self.caller.take(),
        );
        let first_target = self.project.targets.len();
        self.run_file(script);
        self.end_directory(first_target);
        (self.directory, self.caller) = outer;
    }

    pub(super) fn in_new_scope<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope;
        self.scope = self.variables.new_scope(Some(outer));
        self.budget.spend(4);
        let result = work(self);
        self.scope = outer;
        result
    }

    fn run(&mut self, script: &Arc<IndexedListfile>, mut calls: Range<usize>) -> Flow {
        let mut step = |this: &mut Self| {
            let at = calls.next()?;
            if this.budget.is_exhausted() {
                return None;
            }
            let (flow, last) = this.statement(script, at);
            calls.start = last + 1;
            Some(flow)
        };
        self.nested(|this| this.sequence(&mut step))
    }

    /// Also returns the index of the statement's last call.
    fn statement(&mut self, script: &Arc<IndexedListfile>, at: usize) -> (Flow, usize) {
        let call = &script.file.calls[at];
        self.budget.spend(1);
        let flow = match call.name.as_str() {
            "if" => {
                let last = std::iter::successors(Some(at), |&at| script.next_branch(at)).last();
                return (self.branch(script, at), script.ends[last.unwrap_or(at)]);
            }
            "function" | "macro" => {
                let name = call.first().to_ascii_lowercase();
                let replaced = self.definitions.insert(name.clone(), (script.clone(), at));
                self.definitions
                    .extend(replaced.map(|old| (format!("_{name}"), old)));
                Flow::Next
            }
            "foreach" => self.for_each(script, at),
            "while" => self.repeat(script, at),
            "block" => self.in_new_scope(|this| {
                let flow = this.run(script, script.body(at));
                this.propagate(call);
                flow
            }),
            _ => return (self.call(call), at),
        };
        (flow, script.ends[at])
    }

    fn branch(&mut self, script: &Arc<IndexedListfile>, at: usize) -> Flow {
        let call = &script.file.calls[at];
        if call.name == "else" {
            return self.run(script, script.body(at));
        }
        let arguments = self.arguments(call);
        let holds = self.condition(&arguments);
        self.note_expanded_switches(call);
        if holds.is_none() && self.reading.unknown_conditions.len() < MOST_CONDITIONS {
            let last = std::iter::successors(Some(at), |&at| script.next_branch(at)).last();
            let source = &call.span.source;
            let end = script
                .file
                .calls
                .get(script.ends[last.unwrap_or(at)])
                .map_or(source.text.len(), |end| end.span.end);
            self.reading
                .unknown_conditions
                .push((call.span.clone(), source.span(call.span.start..end)));
        }
        self.choose(holds, &mut |this, holds| match script.next_branch(at) {
            _ if holds => this.run(script, script.body(at)),
            Some(next) => this.nested(|this| this.branch(script, next)),
            None => Flow::Next,
        })
    }

    fn for_each(&mut self, script: &Arc<IndexedListfile>, at: usize) -> Flow {
        let arguments = self.values(&script.file.calls[at]);
        let Some((name, rest)) = arguments.split_first() else {
            return Flow::Next;
        };
        let mut all = Vec::new();
        match rest.first().map(Word::as_str) {
            Some("RANGE") => all.push(unknown()),
            _ if rest.iter().any(|word| word == "ZIP_LISTS") => all.push(unknown()),
            Some("IN") => {
                let mut are_lists = false;
                for word in &rest[1..] {
                    match word.as_str() {
                        "LISTS" | "ITEMS" => are_lists = word == "LISTS",
                        _ if are_lists => all.extend(items(&self.value(word))),
                        _ => all.push(word.clone()),
                    }
                    self.budget.spend(all.len() / 16);
                    if self.budget.is_exhausted() {
                        break;
                    }
                }
            }
            _ => all.extend_from_slice(rest),
        }
        if !self.branches.is_empty() {
            fold_data_files(&mut all);
        }
        let mut all = all
            .iter()
            .map(unmarked)
            .filter(|item| !item.word.is_empty());
        let flow = self.sequence(&mut |this| {
            let item = all.next()?;
            Some(
                this.run_or_fork(item.is_certain && item.word.is_known(), &mut |this| {
                    this.set(name, item.word.clone());
                    this.run(script, script.body(at)).caught(Jump::Continue)
                }),
            )
        });
        flow.caught(Jump::Break)
    }

    /// If the condition is unknown, one round that may run stands for all the others.
    fn repeat(&mut self, script: &Arc<IndexedListfile>, at: usize) -> Flow {
        const MOST_ROUNDS: usize = 64;
        let mut rounds = 0;
        let mut is_certain = true;
        let flow = self.sequence(&mut |this| {
            let arguments = this.arguments(&script.file.calls[at]);
            let holds = this.condition(&arguments);
            if !is_certain || holds == Some(false) {
                return None;
            }
            rounds += 1;
            is_certain = holds.is_some() && rounds < MOST_ROUNDS;
            Some(this.run_or_fork(is_certain, &mut |this| {
                this.run(script, script.body(at)).caught(Jump::Continue)
            }))
        });
        flow.caught(Jump::Break)
    }

    pub(super) fn values(&mut self, call: &ListfileCall) -> Vec<Word> {
        self.arguments(call)
            .into_iter()
            .map(|argument| argument.value)
            .collect::<Vec<_>>()
    }

    /// For `return(PROPAGATE ...)` and `block(PROPAGATE ...)`.
    pub(super) fn propagate(&mut self, call: &ListfileCall) {
        for name in self
            .values(call)
            .iter()
            .skip_while(|word| *word != "PROPAGATE")
        {
            self.set_in_parent(name, self.variable(name));
        }
    }

    pub(super) fn set_in_parent(&mut self, name: &str, value: Option<Word>) {
        if let Some(parent) = self.variables.parent(self.scope) {
            // The current scope keeps the value that it inherited.
            let own = self.variables.get(self.scope, name).cloned().flatten();
            self.set_in(self.scope, name, own);
            self.set_in(parent, name, value);
        }
    }

    pub(super) fn invoke(
        &mut self,
        (script, at): &CommandDefinition,
        call: &ListfileCall,
        values: &[Word],
    ) -> Flow {
        const MOST_NUMBERED: usize = 10;
        let definition = &script.file.calls[*at];
        let parameters = definition.arguments.get(1..).unwrap_or_default();
        let rest = values.iter().skip(parameters.len()).cloned();
        let count = if values.iter().all(|value| is_exact(value)) {
            Word::plain(values.len().to_string())
        } else {
            unknown()
        };
        let mut bound = FxHashMap::from_iter([
            ("ARGC".to_owned(), count),
            ("ARGN".to_owned(), joined(rest, ";")),
            ("ARGV".to_owned(), joined(values.iter().cloned(), ";")),
        ]);
        let numbered = (0..MOST_NUMBERED).map(|index| format!("ARGV{index}"));
        bound.extend(numbered.zip(values.iter().cloned()));
        bound.extend(
            parameters
                .iter()
                .map(Word::to_string)
                .zip(values.iter().cloned()),
        );
        self.budget.spend(
            bound
                .values()
                .map(|value| 1 + value.memory() / 64)
                .sum::<usize>(),
        );
        let outer = self.caller.clone();
        self.caller.get_or_insert_with(|| call.span.clone());
        let flow = if definition.name == "macro" {
            self.macro_arguments.push(bound);
            self.run(script, script.body(*at))
        } else {
            self.macro_arguments.push(FxHashMap::default());
            self.in_new_scope(|this| {
                for (name, value) in bound {
                    this.set(&name, value);
                }
                let folder = script.file.source.path.parent().unwrap_or(Path::new(""));
                this.set_text("CMAKE_CURRENT_FUNCTION_LIST_DIR", folder.to_string_lossy());
                this.run(script, script.body(*at)).caught(Jump::Return)
            })
        };
        self.macro_arguments.pop();
        self.caller = outer;
        flow.without_failure()
    }
}
