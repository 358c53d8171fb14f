//! Evaluates a CMake project that is not configured, as far as its CUDA flags need.
//!
//! It assumes that CUDA is installed. Whatever else depends on the machine is unknown. Text that
//! only one branch of an unknown condition sets is kept, and marked as possible.

mod carriers;
mod commands;
mod compiles;
mod conditions;
mod dead_flags;
mod discards;
mod expansion;
mod expressions;
mod fetched;
mod flow;
mod lists;
mod mentions;
mod patterns;
mod policies;
mod properties;
mod reader;
mod settings;
mod targets;
mod usage;
mod value;
mod variants;
mod wheel;

pub(crate) use reader::CmakeReader;
pub(crate) use settings::{definitions_in, preset_in};
pub(crate) use value::{constant, is_exact};
pub(crate) use wheel::wheel_settings;

use crate::base::{Budget, DECLARED_DEPTH, DECLARED_WORK, Edit, Error, Result, Span, Word};
use crate::builds::Context;
use crate::builds::eval::forking::{Forking, Scope, VariableKey, Variables};
use crate::builds::eval::reader::Request;
use crate::builds::eval::reading::Reading;
use flow::IndexedListfile;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::PathBuf;
use std::sync::Arc;

/// A function or a macro: its file, and the index of its first call.
type CommandDefinition = (Arc<IndexedListfile>, usize);

struct CmakeEvaluator<'a> {
    request: &'a Request,
    context: Context<'a>,
    /// `None` is a variable that was unset.
    variables: Variables<Option<Word>>,
    cache: Scope,
    directory: Scope,
    scope: Scope,
    /// The arguments of the macros that are running. A function call adds an empty table.
    macro_arguments: Vec<FxHashMap<String, Word>>,
    definitions: FxHashMap<String, CommandDefinition>,
    /// The branches that are running and may not run, outermost first.
    branches: Vec<usize>,
    /// The call of the function that is running, in the file that a user would look at.
    caller: Option<Span>,
    reached: IndexMap<PathBuf, Arc<IndexedListfile>>,
    /// The calls with a flag that ran.
    ran: FxHashSet<Span>,
    /// The flags whose way is known, each with the reason why it may reach no compile.
    followed: FxHashMap<Span, &'static str>,
    /// The entries of the cache that the project or CMake has declared.
    declared: FxHashSet<String>,
    has_project: bool,
    has_cuda_language: bool,
    has_foreign_target: bool,
    patterns: FxHashMap<String, Option<regex::Regex>>,
    /// Text that may give a compile a flag in a way that is not followed.
    escaped: Vec<Word>,
    has_unknown_include: bool,
    /// `None` is a variable that the preset unsets.
    preset_environment: IndexMap<String, Option<Word>>,
    /// The edit that gives the preset the line flag.
    preset_opening: Option<Edit>,
    /// By name, the project's own variables that the configure was given, as `NAME=value`.
    given: IndexMap<String, String>,
    /// The call that is running.
    current: Option<Span>,
    discards: Vec<discards::Discard>,
    /// The values of the `STRINGS` property of `CMAKE_BUILD_TYPE`.
    listed_types: Vec<String>,
    /// In uppercase. The variables whose names start with one may be set by the package.
    packages: IndexSet<String>,
    switches: IndexSet<String>,
    project: targets::ProjectTargets,
    reading: Reading,
    depth: usize,
    budget: Budget,
}

fn read(request: &Request, context: Context) -> Result<Reading> {
    let mut variables = Variables::default();
    let cache = variables.new_scope(None);
    let top = variables.new_scope(None);
    let mut evaluator = CmakeEvaluator {
        request,
        context,
        variables,
        cache,
        directory: top,
        scope: top,
        macro_arguments: Vec::new(),
        definitions: FxHashMap::default(),
        branches: Vec::new(),
        caller: None,
        reached: IndexMap::new(),
        ran: FxHashSet::default(),
        followed: FxHashMap::default(),
        declared: FxHashSet::default(),
        has_project: false,
        has_cuda_language: false,
        has_foreign_target: false,
        patterns: FxHashMap::default(),
        escaped: Vec::new(),
        has_unknown_include: false,
        preset_environment: IndexMap::new(),
        preset_opening: None,
        given: IndexMap::new(),
        current: None,
        discards: Vec::new(),
        listed_types: Vec::new(),
        packages: IndexSet::new(),
        switches: IndexSet::new(),
        project: Default::default(),
        reading: Reading::default(),
        depth: 0,
        budget: Budget::new(DECLARED_WORK),
    };
    let script = evaluator.script(&request.path)?;
    evaluator.apply_settings()?;
    evaluator.run_directory(&script);
    evaluator.add_compiles(&script);
    if evaluator.budget.is_exhausted() {
        let limit = format!("{DECLARED_WORK} steps or {DECLARED_DEPTH} levels");
        return Err(Error::limit("evaluating this project", limit));
    }
    evaluator.check_build_type()?;
    evaluator.check_compiler()?;
    evaluator.add_mentions();
    evaluator.reading.selectors = evaluator.selectors();
    Ok(evaluator.reading)
}

impl CmakeEvaluator<'_> {
    /// Runs `work` one level deeper. Beyond the limit, it ends the evaluation.
    fn nested<T: Default>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= DECLARED_DEPTH {
            self.budget.exhaust();
            return T::default();
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }
}

impl Forking for CmakeEvaluator<'_> {
    type Value = Option<Word>;

    fn variables(&mut self) -> &mut Variables<Self::Value> {
        &mut self.variables
    }

    fn merge(&mut self, key: &VariableKey, values: [Option<Self::Value>; 2]) -> Self::Value {
        let cached = match key {
            VariableKey::Name(name) => self.variables.get(self.cache, name).cloned().flatten(),
            VariableKey::Slot(_) => None,
        };
        let [one, other] = values.map(|value| value.flatten().or_else(|| cached.clone()));
        if one.is_none() && other.is_none() {
            return None;
        }
        let one = one.unwrap_or_default();
        let other = other.unwrap_or_default();
        self.budget.spend(1 + (one.len() + other.len()) / 64);
        Some(value::either(&one, &other))
    }

    fn on_branch(&mut self, is_start: bool) {
        if is_start {
            self.budget.spend(1);
            self.branches.push(self.budget.spent());
        } else {
            self.branches.pop();
        }
    }
}
