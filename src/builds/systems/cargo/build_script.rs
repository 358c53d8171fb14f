//! Finds the calls in a Cargo build script (`build.rs`) that compile CUDA.

use crate::base::{Coverage, Error, Source, Step};
use crate::binaries::{Builder, BuilderCall};
use regex::Regex;
use std::path::Path;
use std::sync::{Arc, LazyLock};

pub(crate) struct BuildScript {
    source: Arc<Source>,
    calls: Vec<BuilderCall>,
}

/// Also matches comments and string literals, so that calls inside them are ignored.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r#"(?x) //.* | /\*(?s:.*?)\*/ | '\\?"' | \br\#+"(?s:.*?)"\#+ | (?<text>"(?s:\\.|[^"\\])*") | \.cuda\(\s*false\s*\)
        | (?<cc>\.cuda\((?:[^()]|\([^()]*\))+\))
        | (?<forge>\b(?:cudaforge::)?KernelBuilder::(?:new|default)\(\))
        | (?<bindgen>\bbindgen_cuda::Builder::\w+\(\))
        | (?<imported>\b(?:\w+::)*Builder::(?:new|default)\(\))
        | (?<nvcc>\bCommand::new\([^;\n]*?(?i:nvcc)[^);\n]*\)(?<probe>\s*\.args?\(&?\[?"(?:--version|-V|--list-gpu[\w-]*)")?)"#;
    Regex::new(pattern).expect("valid")
});

impl BuildScript {
    pub(crate) fn read(source: Arc<Source>) -> Self {
        let mut calls = Vec::new();
        let mut names_cuda_source = None;
        let uses_forge = source.text.contains("cudaforge");
        let uses_bindgen = source.text.contains("use bindgen_cuda");
        for token in TOKEN.captures_iter(&source.text) {
            let has = |group| token.name(group).is_some();
            let span = source.span(token.get_match().range());
            let builder = if has("cc") {
                Builder::Cc
            } else if has("forge") && uses_forge {
                Builder::CudaForge
            } else if has("bindgen")
                || has("imported") && uses_bindgen && span.text().starts_with("Builder")
            {
                Builder::BindgenCuda
            } else if has("nvcc") && !has("probe") {
                Builder::Nvcc
            } else if has("text") && span.text().ends_with(".cu\"") {
                names_cuda_source.get_or_insert(span);
                continue;
            } else {
                continue;
            };
            calls.push(BuilderCall { builder, span });
        }
        if calls.is_empty() {
            calls.extend(names_cuda_source.map(|span| BuilderCall {
                builder: Builder::Indirect,
                span,
            }));
        }
        Self { source, calls }
    }

    /// Returns the call that most likely produced `output`: the last call before the output's name
    /// appears in the script, or else the first call that can produce that kind of file.
    pub(crate) fn call_for(&self, output: &Path) -> BuilderCall {
        let is_host_file = output
            .extension()
            .is_some_and(|kind| kind == "a" || kind == "o" || kind == "lib");
        let able = || {
            self.calls
                .iter()
                .filter(|call| is_host_file || call.builder != Builder::Cc)
        };
        let stem = output.file_stem().unwrap_or_default().to_string_lossy();
        let spellings = [
            format!("\"{}\"", stem.trim_start_matches("lib")),
            format!("\"{stem}."),
            format!("/{stem}."),
        ];
        let named = spellings
            .iter()
            .find_map(|name| self.source.text.find(name));
        let call = named
            .and_then(|at| able().rfind(|call| call.span.start < at))
            .or_else(|| able().next());
        call.cloned().unwrap_or_else(|| {
            let main = self
                .source
                .text
                .find("fn main")
                .map_or(0..0, |at| at..at + "fn main".len());
            BuilderCall {
                builder: Builder::Indirect,
                span: self.source.span(main),
            }
        })
    }

    /// `cc` recompiles every file on each run. The other builders keep outputs that look up to
    /// date.
    pub(crate) fn always_recompiles(&self) -> bool {
        !self.calls.is_empty() && self.calls.iter().all(|call| call.builder == Builder::Cc)
    }

    /// Reports that the script's device code was not found, if the script compiles CUDA.
    pub(crate) fn note_unseen(&self, why: &Step, command: Step, coverage: &mut Coverage) {
        if let Some(call) = self.calls.first() {
            let span = Some(call.span.clone());
            let error = Error::unknown("this build script compiles CUDA")
                .with_step(why)
                .or_run(command);
            coverage.cannot_check(error.at(span).in_file(&self.source.path));
        }
    }
}
