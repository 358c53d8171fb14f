//! Turns the calls that build an extension into compiles.

use super::PythonEvaluator;
use super::calls::CallArguments;
use super::value::{PythonFunction, Value};
use crate::base::{Edit, UNKNOWN, resolve};
use crate::builds::eval::flags::{DeclaredFlag, mentions, relevant, unjudged};
use crate::builds::eval::forking::Scope;
use crate::builds::eval::reading::{Compile, Placement};
use crate::toolchain::{is_cu_file, is_line_flag};
use indexmap::IndexSet;
use regex::regex;
use ruff_python_ast::Stmt;
use ruff_text_size::Ranged;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;
use std::rc::Rc;
use std::sync::Arc;

pub(super) const COMPILE_ARGUMENTS: &str = "extra_compile_args";
const CUDA_FLAGS: &str = "extra_cuda_cflags";
const LOAD_HELP: &str = "add `\"-lineinfo\"` to `extra_cuda_cflags` in this call";

/// The extensions that a script has constructed. setuptools reads their flags only when it builds.
#[derive(Default)]
pub(super) struct Extensions {
    all: Vec<Extension>,
    /// The indices of the extensions whose flags are in each object, dictionary and list.
    holders: FxHashMap<Scope, Vec<usize>>,
    /// Whether the flags of some object were replaced, and it is not known which.
    pub may_be_replaced: bool,
    /// The functions that replace or remove flags and have not run, such as those of a `cmdclass`.
    pub unseen_changers: Vec<Rc<PythonFunction>>,
}

/// How the items of a list of flags become arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ItemQuoting {
    /// Each is one argument, as for `CUDAExtension`.
    Quoted,
    /// A shell splits them, as for `load`.
    Joined,
}

struct Extension {
    object: Scope,
    /// Its index among the compiles.
    compile: usize,
    /// Whether its flags were changed after the constructor.
    is_changed: bool,
}

impl Extensions {
    pub(super) fn note_change(&mut self, holder: Scope) {
        for index in self.holders.remove(&holder).unwrap_or_default() {
            self.all[index].is_changed = true;
        }
    }
}

/// Whether `code` calls a function that builds an extension, under any name that `module` imports it as.
pub(super) fn may_call_builder(code: &str, module: &str) -> bool {
    let mut aliases =
        regex!(r"\b(?:CUDAExtension|load|load_inline)\s+as\s+(\w+)").captures_iter(module);
    regex!(r"(CUDAExtension|\bload|load_inline)\s*\(").is_match(code)
        || aliases.any(|alias| code.contains(&alias[1]))
}

/// `load` reads its flags when it is called, so the rest of a script, such as its benchmark, need not run.
pub(super) fn up_to_last_load<'s>(statements: &'s [Stmt], module: &str) -> &'s [Stmt] {
    let builds = |statement: &Stmt| may_call_builder(&module[statement.range()], module);
    let may_build_later = |statement: &Stmt| {
        (statement.is_function_def_stmt() || statement.is_class_def_stmt()) && builds(statement)
    };
    if module.contains("Extension")
        || !module.contains("cpp_extension")
        || statements.iter().any(may_build_later)
    {
        return statements;
    }
    match statements.iter().rposition(builds) {
        Some(last) => &statements[..=last],
        None => statements,
    }
}

/// Whether code may take flags away from an extension. Code that only adds some shows them in its text.
pub(super) fn replaces_flags(code: &str) -> bool {
    let change = regex!(
        r#"\.extra_compile_args(\[["']nvcc["']\])?(\s*=[^=]|\.(remove|clear|pop|update)\()"#
    );
    change.is_match(code)
}

impl PythonEvaluator<'_> {
    /// Returns the object that stands for the extension of the last compile.
    fn constructed(&mut self, options: Value) -> Value {
        let object = self.variables.new_scope(None);
        let device = self.options_for("nvcc", &options);
        let holders = options
            .alternatives()
            .iter()
            .chain(device.alternatives())
            .filter_map(container_scope);
        let extensions = &mut self.extensions;
        for holder in holders.chain([object]) {
            extensions
                .holders
                .entry(holder)
                .or_default()
                .push(extensions.all.len());
        }
        extensions.all.push(Extension {
            object,
            compile: self.reading.compiles.len() - 1,
            is_changed: false,
        });
        self.variables.set(object, COMPILE_ARGUMENTS, options);
        Value::Namespace(object)
    }

    /// Gives each extension the flags that it has at the end of the script.
    pub(super) fn finish_extensions(&mut self) {
        let extensions = std::mem::take(&mut self.extensions);
        let are_certain = !extensions.may_be_replaced && extensions.unseen_changers.is_empty();
        for extension in extensions.all {
            if extension.is_changed {
                self.read_again(&extension);
            }
            for flag in &mut self.reading.compiles[extension.compile].flags {
                flag.is_certain &= are_certain;
            }
        }
    }

    fn read_again(&mut self, extension: &Extension) {
        let options = self
            .entry(extension.object, COMPILE_ARGUMENTS)
            .unwrap_or_default();
        let [host, device] = ["cxx", "nvcc"].map(|key| self.options_for(key, &options));
        let flags = self.device_flags(extension.compile, &host, &device, ItemQuoting::Quoted);
        let mut openings = self.openings_in_lists(&host, &device);
        let table = self.table_of(&options);
        openings.extend(table.and_then(|table| self.dictionary_openings.get(&table).cloned()));
        let compile = &mut self.reading.compiles[extension.compile];
        openings.extend(compile.place.openings.iter().cloned());
        compile.flags = flags;
        compile.place = Arc::new(Placement {
            openings: openings
                .into_iter()
                .collect::<IndexSet<_>>()
                .into_iter()
                .collect(),
            ..Placement::clone(&compile.place)
        });
    }

    /// The flags of `device` that the rules judge.
    fn device_flags(
        &mut self,
        compile: usize,
        host: &Value,
        device: &Value,
        quoting: ItemQuoting,
    ) -> Vec<DeclaredFlag> {
        let host_flags = self.follow(host);
        self.reading.stray_flags += host_flags
            .iter()
            .filter(|flag| is_line_flag(&flag.word))
            .count();
        // PyTorch quotes each item for `CUDAExtension`, so two flags in one item are one argument.
        let mut pieces = Vec::new();
        for flag in self.follow(device) {
            if quoting == ItemQuoting::Quoted && flag.is_certain && flag.word.is_known() {
                pieces.push(flag);
                continue;
            }
            let words = flag.word.pieces(char::is_whitespace);
            pieces.extend(words.map(|word| DeclaredFlag {
                word,
                ..flag.clone()
            }));
        }
        let others = FxBuildHasher.hash_one([unjudged(&host_flags), unjudged(&pieces)]);
        self.reading.other_arguments.insert(compile, others);
        relevant(pieces)
    }

    /// The edits of the lists that `device` comes from and `host` does not.
    fn openings_in_lists(&mut self, host: &Value, device: &Value) -> Vec<Edit> {
        let mut origins = |list| -> IndexSet<Scope> {
            self.marked_items(list)
                .iter()
                .filter_map(|item| item.origin)
                .collect()
        };
        let for_host = origins(host);
        let for_device = origins(device);
        let lists = for_device.difference(&for_host);
        lists
            .filter_map(|list| self.list_openings.get(list).cloned())
            .collect()
    }

    /// `None` if `function` builds no extension.
    pub(super) fn extension(&mut self, function: &str, arguments: &CallArguments) -> Option<Value> {
        let name = function.rsplit('.').next()?;
        let is_torch = function.contains("cpp_extension.") || function == "load_inline";
        let given = |position, name| {
            self.argument(arguments, position, name)
                .unwrap_or(Value::None)
        };
        match name {
            // `BuildExtension` chooses the compiler by the name of each source.
            "CUDAExtension" | "CppExtension" | "Extension" => {
                let sources = given(1, "sources");
                let options = given(usize::MAX, COMPILE_ARGUMENTS);
                let has_nvcc = |one: &Value| {
                    self.table_of(one)
                        .is_some_and(|table| self.variables.get(table, "nvcc").is_some())
                };
                // With a plain `Extension`, the project's own code runs nvcc, and by convention
                // reads this entry.
                if name == "Extension" && !options.alternatives().iter().all(has_nvcc) {
                    return None;
                }
                let [host, device] = ["cxx", "nvcc"].map(|key| self.options_for(key, &options));
                let opening = self.options_opening(&options, arguments.node, COMPILE_ARGUMENTS);
                let count = self.reading.compiles.len();
                if name == "CppExtension"
                    && !self
                        .words(&sources)
                        .iter()
                        .any(|source| is_cu_file(&source.word))
                {
                    self.follow(&device);
                    return Some(Value::Unknown(self.module.span(arguments.node)));
                }
                self.add_compile(
                    arguments,
                    &sources,
                    [host, device],
                    opening,
                    ItemQuoting::Quoted,
                );
                if self.reading.compiles.len() > count {
                    return Some(self.constructed(options));
                }
            }
            "load" | "load_inline" if is_torch => {
                let (sources, host, device) = match name {
                    "load" => (
                        given(1, "sources"),
                        given(2, "extra_cflags"),
                        given(3, CUDA_FLAGS),
                    ),
                    _ => (
                        given(2, "cuda_sources"),
                        given(5, "extra_cflags"),
                        given(6, CUDA_FLAGS),
                    ),
                };
                let has_cuda = self.truth(&sources) != Some(false);
                let sources = if name == "load" || !has_cuda {
                    sources
                } else {
                    Value::text(format!("{UNKNOWN}.cu"))
                };
                let opening = self.argument_opening(arguments.node, CUDA_FLAGS, &device);
                self.add_compile(
                    arguments,
                    &sources,
                    [host, device],
                    opening,
                    ItemQuoting::Joined,
                );
            }
            "setup" => {
                // setuptools ignores this argument here.
                let options = given(usize::MAX, COMPILE_ARGUMENTS);
                let ignored = self.options_for("nvcc", &options);
                self.follow(&ignored);
            }
            _ => return None,
        }
        Some(Value::Unknown(self.module.span(arguments.node)))
    }

    /// A list is for both compilers.
    fn options_for(&self, compiler: &str, options: &Value) -> Value {
        Value::either(options.alternatives().iter().map(|one| match one {
            Value::Dictionary(table) => self.entry(*table, compiler).unwrap_or(Value::None),
            _ => one.clone(),
        }))
    }

    /// Records the flags of a list as accounted for, and returns its words.
    pub(super) fn follow(&mut self, options: &Value) -> Vec<DeclaredFlag> {
        let words = self.words(options);
        self.budget
            .spend(words.iter().map(|flag| flag.word.len() / 32).sum::<usize>());
        let flags = words.iter().flat_map(|flag| mentions(&flag.word));
        self.followed.extend(flags.filter_map(|flag| flag.span()));
        words
    }

    fn add_compile(
        &mut self,
        arguments: &CallArguments,
        sources: &Value,
        [host, device]: [Value; 2],
        opening: Option<Edit>,
        quoting: ItemQuoting,
    ) {
        let help = if quoting == ItemQuoting::Joined {
            Some(LOAD_HELP)
        } else {
            None
        };
        let Some(span) = self.module.span(arguments.node.func.range()) else {
            return;
        };
        let flags = self.device_flags(self.reading.compiles.len(), &host, &device, quoting);
        let mut paths = IndexSet::new();
        let mut has_unknown = false;
        for DeclaredFlag { word, .. } in self.words(sources) {
            if !word.is_known() {
                has_unknown |= is_cu_file(&word) || word.ends_with(UNKNOWN);
            } else if is_cu_file(&word) {
                paths.insert(resolve(self.request.folder(), &word));
            }
        }
        if has_unknown {
            let is_inline =
                matches!(sources, Value::Text(text) if text.starts_with(UNKNOWN) && text.len() < 8);
            if !is_inline {
                paths.extend(self.request.sources.iter().cloned());
            }
            if paths.is_empty() {
                paths.insert(self.module.path.clone());
            }
        }
        self.budget.spend(paths.len() * (32 + 4 * flags.len()));
        if paths.is_empty() || self.budget.is_exhausted() {
            return;
        }
        let mut openings = self.openings_in_lists(&host, &device);
        openings.extend(opening);
        let place = Placement {
            span,
            discards_flag: false,
            label: "for this extension".into(),
            openings,
            help,
        };
        self.reading.compiles.push(Compile {
            sources: paths.into_iter().collect(),
            flags,
            has_targets: false,
            place: Arc::new(place),
        });
    }
}

fn container_scope(value: &Value) -> Option<Scope> {
    match value {
        Value::List(scope) | Value::Dictionary(scope) => Some(*scope),
        _ => None,
    }
}
