//! Turns the calls that build an extension into compiles.

use super::Evaluator;
use super::calls::Arguments;
use super::value::{Item, Value};
use crate::base::{Edit, UNKNOWN, resolve};
use crate::builds::declared::flags::{Flag, is_line_flag, mentions, relevant};
use crate::builds::declared::reading::{Compile, Placement};
use indexmap::IndexSet;
use ruff_text_size::Ranged;
use std::sync::Arc;

const COMPILE_ARGUMENTS: &str = "extra_compile_args";
const CUDA_FLAGS: &str = "extra_cuda_cflags";
const LOAD_HELP: &str = "add `\"-lineinfo\"` to `extra_cuda_cflags` in this call";

impl Evaluator<'_> {
    /// `None` if `function` builds no extension.
    pub(super) fn extension(&mut self, function: &str, arguments: &Arguments) -> Option<Value> {
        let name = function.rsplit('.').next()?;
        let is_torch = function.contains("cpp_extension.") || function == "load_inline";
        let given = |position, name| {
            self.argument(arguments, position, name)
                .unwrap_or(Value::None)
        };
        match name {
            "CUDAExtension" | "Extension" => {
                let (sources, options) =
                    (given(1, "sources"), given(usize::MAX, COMPILE_ARGUMENTS));
                let has_nvcc = |one: &Value| {
                    self.table_of(one)
                        .is_some_and(|table| self.variables.get(table, "nvcc").is_some())
                };
                // With a plain `Extension`, the project's own code runs nvcc. This entry is its custom.
                if name == "Extension" && !options.alternatives().iter().all(has_nvcc) {
                    return None;
                }
                let [host, device] = ["cxx", "nvcc"].map(|key| self.options_for(key, &options));
                let opening = self.options_opening(&options, arguments.node, COMPILE_ARGUMENTS);
                self.add_compile(arguments, &sources, [host, device], opening, None);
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
                    Some(LOAD_HELP),
                );
            }
            "setup" | "CppExtension" => {
                // setuptools ignores this argument in `setup()`, and no nvcc gets it from the other.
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
    pub(super) fn follow(&mut self, options: &Value) -> Vec<Flag> {
        let words = self.words(options);
        self.work += words.iter().map(|flag| flag.word.len() / 32).sum::<usize>();
        let flags = words.iter().flat_map(|flag| mentions(&flag.word));
        self.followed.extend(flags.filter_map(|flag| flag.span()));
        words
    }

    fn add_compile(
        &mut self,
        arguments: &Arguments,
        sources: &Value,
        [host, device]: [Value; 2],
        opening: Option<Edit>,
        help: Option<&'static str>,
    ) {
        let Some(span) = self.module.span(arguments.node.func.range()) else {
            return;
        };
        let host_flags = self.follow(&host);
        self.reading.host_flags += host_flags
            .iter()
            .filter(|flag| is_line_flag(&flag.word))
            .count();
        // PyTorch quotes each item only for `CUDAExtension`, but people put several flags in one for both.
        let pieces = |flag: Flag| {
            Vec::from_iter(flag.word.pieces(char::is_whitespace).map(|word| Flag {
                word,
                ..flag.clone()
            }))
        };
        let flags = relevant(self.follow(&device).into_iter().flat_map(pieces));
        let (mut paths, mut has_unknown) = (IndexSet::new(), false);
        for Flag { word, .. } in self.words(sources) {
            match word.is_known() {
                true => paths.extend(
                    word.ends_with(".cu")
                        .then(|| resolve(self.request.folder(), &word)),
                ),
                false => has_unknown |= word.ends_with(".cu") || word.ends_with(UNKNOWN),
            }
        }
        if has_unknown {
            let is_inline =
                matches!(sources, Value::Text(text) if text.starts_with(UNKNOWN) && text.len() < 8);
            paths.extend(self.request.sources.iter().filter(|_| !is_inline).cloned());
            paths.extend(paths.is_empty().then(|| self.module.path.clone()));
        }
        self.work += paths.len() * (32 + 4 * flags.len());
        if paths.is_empty() || self.is_exhausted() {
            return;
        }
        let origins = |this: &mut Self, list| {
            IndexSet::<_>::from_iter(
                this.marked_items(list)
                    .iter()
                    .filter_map(|item: &Item| item.origin),
            )
        };
        let (for_host, for_device) = (origins(self, &host), origins(self, &device));
        let lists = for_device
            .difference(&for_host)
            .filter_map(|list| self.list_openings.get(list));
        let place = Placement {
            span,
            label: "for this extension".into(),
            openings: lists.cloned().chain(opening).collect(),
            help,
        };
        self.reading.compiles.push(Compile {
            sources: Vec::from_iter(paths),
            flags,
            has_targets: false,
            place: Arc::new(place),
        });
    }
}
