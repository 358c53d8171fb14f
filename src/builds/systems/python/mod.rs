//! Evaluates a Python build script as far as the flags of its CUDA extensions need.
//!
//! Environment variables are the linter's own, and PyTorch is taken to be a CUDA build. Whatever
//! else the script computes from the machine or from other packages is unknown.

mod aliases;
mod calls;
mod expressions;
mod extensions;
mod library;
mod methods;
mod nesting;
mod openings;
mod reader;
mod statements;
mod value;

pub(crate) use reader::PythonReader;

use super::notebook;
use crate::base::{
    Budget, DECLARED_DEPTH, DECLARED_WORK, Edit, Error, PYTHON_BYTES, Result, Span, Word, extension,
};
use crate::builds::Context;
use crate::builds::eval::flags::mentions;
use crate::builds::eval::forking::{Forking, Scope, VariableKey, Variables};
use crate::builds::eval::reader::Request;
use crate::builds::eval::reading::{CUDA_HINTS, LINE_HINTS, Reading, likeliest};
use crate::builds::variant::{Selector, Variant};
use crate::toolchain::is_line_flag;
use indexmap::{IndexMap, IndexSet};
use nesting::is_too_deep;
use regex::regex;
use ruff_python_ast::token::TokenKind;
use ruff_text_size::{Ranged, TextRange};
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use value::{PythonFunction, Value};

/// A Python file, or the Python cells of a notebook.
struct PythonModule {
    path: PathBuf,
    text: Word,
}

impl PythonModule {
    fn word(&self, range: TextRange) -> Word {
        self.text.slice(range.into())
    }

    fn span(&self, node: impl Ranged) -> Option<Span> {
        self.word(node.range()).span()
    }
}

struct PythonEvaluator<'a> {
    request: &'a Request,
    context: Context<'a>,
    /// Lists and dictionaries are scopes too, so that branches which change them are merged.
    variables: Variables<Value>,
    environment: Scope,
    scope: Scope,
    module: Rc<PythonModule>,
    imported: IndexMap<PathBuf, Scope>,
    /// The functions that may build an extension, and that nothing has called.
    uncalled: Vec<Rc<PythonFunction>>,
    running: Vec<Rc<PythonFunction>>,
    /// The flags in the strings of all modules.
    written: Vec<Word>,
    /// The flags that are known to reach a compiler, or to reach none.
    followed: FxHashSet<Span>,
    /// The code that a known condition skipped.
    skipped: IndexSet<Span>,
    /// The places that can add a flag to the lists that were created there.
    list_openings: IndexMap<Scope, Edit>,
    /// The edit that gives each dictionary the flag in its `"nvcc"` entry.
    dictionary_openings: IndexMap<Scope, Edit>,
    extensions: extensions::Extensions,
    switches: IndexSet<String>,
    reading: Reading,
    depth: usize,
    budget: Budget,
}

/// Whether a script may build a CUDA extension that this reader can judge.
pub(crate) fn may_build_extension(text: &str) -> bool {
    text.contains("cpp_extension") && regex!(r"CUDAExtension|\bload(_inline)?\b").is_match(text)
}

/// Whether a script may compile an extension as it runs.
pub(crate) fn may_load_extension(text: &str) -> bool {
    let import = regex!(r"cpp_extension\s+import\s+(\([^)]*|[^\n]*)\bload(_inline)?\b");
    let module = regex!(r"import\s+[^\n]*cpp_extension\b");
    text.contains("cpp_extension")
        && (import.is_match(text)
            || text.contains("cpp_extension.load")
            || module.is_match(text) && regex!(r"\.load(_inline)?\(").is_match(text))
}

/// Code that is beyond a limit is not parsed here, so that the limit is reported.
fn may_be_valid(text: &str) -> bool {
    text.len() > PYTHON_BYTES || is_too_deep(text) || ruff_python_parser::parse_module(text).is_ok()
}

fn read(request: &Request, context: Context) -> Result<Reading> {
    let mut variables = Variables::default();
    let environment = variables.new_scope(None);
    let mut evaluator = PythonEvaluator {
        request,
        context,
        variables,
        environment,
        scope: environment,
        module: Rc::new(PythonModule {
            path: request.path.clone(),
            text: Word::default(),
        }),
        imported: IndexMap::new(),
        uncalled: Vec::new(),
        running: Vec::new(),
        written: Vec::new(),
        followed: FxHashSet::default(),
        skipped: IndexSet::new(),
        list_openings: IndexMap::new(),
        dictionary_openings: IndexMap::new(),
        extensions: Default::default(),
        switches: IndexSet::new(),
        reading: Reading::default(),
        depth: 0,
        budget: Budget::new(DECLARED_WORK),
    };
    for (name, value) in request
        .settings
        .iter()
        .filter_map(|setting| setting.split_once('='))
    {
        evaluator
            .variables
            .set(environment, name, Value::text(value));
    }
    evaluator.import(&request.path, "__main__")?;
    let is_in_package = request.path.with_file_name("__init__.py").is_file()
        && regex!(r"(?m)^from \.").is_match(&context.files.read(&request.path)?.text);
    evaluator.reading.is_library = !request.path.ends_with("setup.py")
        && (is_in_package || evaluator.reading.compiles.is_empty());
    while let Some(function) = evaluator.uncalled.pop() {
        evaluator.invoke(&function, None);
    }
    evaluator.finish_extensions();
    evaluator.add_mentions();
    evaluator.add_variants();
    if evaluator.budget.is_exhausted() {
        let limit = format!("{DECLARED_WORK} steps or {DECLARED_DEPTH} levels");
        return Err(Error::limit("evaluating this project", limit));
    }
    Ok(evaluator.reading)
}

impl PythonEvaluator<'_> {
    /// Runs `work` one level deeper. Beyond the limit, it ends the evaluation.
    fn nested<T: Default>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth < DECLARED_DEPTH {
            self.budget.spend(1);
        } else {
            self.budget.exhaust();
        }
        if self.budget.is_exhausted() {
            return T::default();
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    /// Runs a module once, and returns its global scope.
    fn import(&mut self, path: &Path, name: &str) -> Result<Scope> {
        if let Some(scope) = self.imported.get(path) {
            return Ok(*scope);
        }
        let source = self.context.files.read(path)?;
        let text = match extension(&path.to_string_lossy()) {
            "ipynb" => notebook::python_text(&source, may_be_valid)?,
            _ => Word::whole(&source),
        };
        if text.len() > PYTHON_BYTES {
            return Err(
                Error::too_large("the size of this Python code", PYTHON_BYTES).in_file(path),
            );
        }
        if is_too_deep(&text) {
            self.budget.exhaust();
        }
        self.budget.spend(text.len() / 4);
        let text = if self.budget.is_exhausted() {
            Word::default()
        } else {
            text
        };
        let module = Rc::new(PythonModule {
            path: path.to_owned(),
            text,
        });
        let parsed = ruff_python_parser::parse_module(&module.text).map_err(|error| {
            let message = format!("this is not valid Python 3: {}", error.error);
            Error::damaged(message)
                .at(module.span(error.location))
                .in_file(path)
        })?;
        let tokens = parsed.tokens().iter();
        let strings = tokens
            .filter(|token| matches!(token.kind(), TokenKind::String | TokenKind::FStringMiddle));
        let strings = strings.map(|token| module.word(token.range()));
        // A long text in triple quotes is a comment, or the source of a kernel.
        let strings = strings
            .filter(|text| !text.contains('\n') || text.contains("nvcc") || text.contains("NVCC"));
        self.written
            .extend(strings.flat_map(|text| mentions(&text).collect::<Vec<_>>()));
        self.reading.files.push(source);
        let scope = self.variables.new_scope(None);
        self.imported.insert(path.to_owned(), scope);
        self.variables.set(scope, "__name__", Value::text(name));
        self.variables
            .set(scope, "__file__", Value::text(path.to_string_lossy()));
        let mut statements = parsed.syntax().body.as_slice();
        if path == self.request.path {
            statements = extensions::up_to_last_load(statements, &module.text);
        }
        self.within(scope, module, |this| this.block(statements));
        Ok(scope)
    }

    fn within<T>(
        &mut self,
        scope: Scope,
        module: Rc<PythonModule>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = (
            std::mem::replace(&mut self.scope, scope),
            std::mem::replace(&mut self.module, module),
        );
        let result = work(self);
        (self.scope, self.module) = outer;
        result
    }

    /// Each environment variable that the script reads chooses another build.
    fn add_variants(&mut self) {
        const MOST_VARIANTS: usize = 16;
        let mut switches: Vec<&String> = self.switches.iter().collect();
        switches.sort_by_key(|switch| !regex!(r"(?i)debug|dbg|prof|flag").is_match(switch));
        switches.truncate(MOST_VARIANTS.min(self.budget.repeats_within(DECLARED_WORK)));
        let variant = |switch: &&String| Variant::named(Selector::Setting, switch);
        self.reading.variants = switches.iter().map(variant).collect();
    }

    fn add_mentions(&mut self) {
        self.budget
            .spend(self.written.len() * self.skipped.len() / 16);
        let mut has_line_flag = false;
        for word in std::mem::take(&mut self.written) {
            let Some(span) = word
                .span()
                .filter(|span| !self.followed.contains(span) && !self.budget.is_exhausted())
            else {
                continue;
            };
            // CMake's option for its generator has the same name as nvcc's for debugging.
            let is_generator = !is_line_flag(&word)
                && regex!(r"(?i)ninja|generator|makefiles|visual studio")
                    .is_match(span.line_text());
            let is_off = self.skipped.iter().any(|skipped| skipped.contains(&span));
            has_line_flag |= is_line_flag(&word);
            if !is_generator && !is_off {
                self.reading.loose.push(word);
            }
        }
        self.reading.cuda_switches = likeliest(&self.switches, CUDA_HINTS);
        if has_line_flag {
            let all = likeliest(&self.switches, LINE_HINTS)
                .into_iter()
                .chain(self.switches.clone());
            self.reading.line_switches = all.collect::<IndexSet<_>>().into_iter().collect();
        }
    }
}

impl Forking for PythonEvaluator<'_> {
    type Value = Value;

    fn variables(&mut self) -> &mut Variables<Value> {
        &mut self.variables
    }

    fn merge(&mut self, _: &VariableKey, values: [Option<Value>; 2]) -> Value {
        self.budget.spend(1);
        match values {
            [Some(Value::Items(one)), Some(Value::Items(other))] => {
                self.budget.spend(one.len() + other.len());
                Value::Items(value::merged_items(&one, &other).into())
            }
            [Some(one), Some(other)] => Value::either([one, other]),
            [one, other] => one.or(other).unwrap_or_default(),
        }
    }
}
