//! The state of one evaluation of a Makefile or script, with one set of answers to its unknown
//! conditions.

use super::Options;
use super::choices::Choices;
use super::trace::Trace;
use crate::base::{Error, Files, Reason, Word, resolve};
use crate::builds::Collector;
use rustc_hash::FxHashSet;
use std::io::ErrorKind;
use std::path::Path;

pub(crate) struct World<'a> {
    pub collector: Collector<'a>,
    pub files: &'a Files,
    pub options: &'a Options,
    pub choices: Choices,
    pub trace: &'a mut Trace,
    pub work: usize,
    pub make_level: usize,
    pub prerequisite_depth: usize,
    pub script_depth: usize,
    pub make_runs: FxHashSet<String>,
    /// Whether a required included file is missing. If so, any variable may be incomplete.
    pub lacks_text: bool,
    /// Whether the Makefile stopped itself with `$(error)`.
    pub has_refused: bool,
}

impl World<'_> {
    pub(crate) fn assume(&mut self, what: impl Into<String>) {
        self.collector.build.coverage.assume(what);
    }

    pub(crate) fn cannot_check(&mut self, at: &Word, error: Error) {
        self.collector.build.cannot_check(error.at(at.end()));
    }

    /// Returns the contents that the build wrote to the file, or else the contents on disk.
    pub(crate) fn read(&mut self, path: &Path) -> Option<Word> {
        if let Some(text) = self.collector.written(path).filter(|text| text.is_known()) {
            return Some(text.clone());
        }
        // A file that exists but cannot be read must be reported, not treated as missing.
        let note = |error: &Error| {
            if error.reason == Reason::Limit || error.io_kind == Some(ErrorKind::PermissionDenied) {
                self.collector.build.cannot_check(error.clone());
            }
        };
        let source = self.files.read(path).inspect_err(note).ok()?;
        self.trace.read(&source);
        self.work += 64 + source.text.len() / 16;
        Some(Word::whole(&source))
    }

    pub(crate) fn exists(&mut self, directory: &Path, name: &str) -> bool {
        let path = resolve(directory, name);
        self.files.exists(&path) || self.collector.written(&path).is_some()
    }

    /// Whether one of the most recent commands produces the file.
    pub(crate) fn is_made(&self, directory: &Path, name: &str) -> bool {
        let path = resolve(directory, name);
        self.collector
            .build
            .commands
            .iter()
            .rev()
            .take(64)
            .any(|command| command.outputs().contains(&path))
    }
}
