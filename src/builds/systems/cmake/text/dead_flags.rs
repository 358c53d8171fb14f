//! Follows the flags that reach no compile, and says why they have no effect.

use super::CmakeEvaluator;
use super::targets::{CmakeTarget, Kind};
use crate::base::{Span, Word};
use crate::builds::eval::flags::mentions;
use crate::builds::eval::forking::Slot;
use crate::builds::systems::cmake::listfile::ListfileCall;
use regex::regex;

impl CmakeEvaluator<'_> {
    /// Records that the way of each flag in `value` is known. `why` explains it, should it reach no compile.
    pub(super) fn follow(&mut self, value: &Word, mut why: &'static str) {
        if !value.contains('-') {
            return;
        }
        if regex!(r"\$<COMPILE_LANG\w+:(C|CXX|Fortran|HIP)[,>]").is_match(value)
            && !value.contains("CUDA")
        {
            why = "the generator expression keeps this flag from CUDA compiles";
        }
        for span in mentions(value).filter_map(|flag| flag.span()) {
            self.followed.entry(span).or_insert(why);
        }
    }

    /// At the end of a directory. `flags` are those that its targets of the CUDA language get.
    pub(super) fn follow_directory(&mut self, flags: &Word) {
        self.follow(
            flags,
            "only the targets of CMake's CUDA language in this folder get this flag",
        );
        self.follow(
            &self.of_directory(&Slot::DirectoryOptions),
            "only the later targets of CMake's CUDA language in this folder get this flag",
        );
        if !self.has_unknown_include && !self.project.has_foreign_target {
            self.follow(
                &self.flags("CUDA_NVCC_FLAGS"),
                "only FindCUDA reads `CUDA_NVCC_FLAGS`, for the `cuda_add_` calls after this line",
            );
        }
    }

    pub(super) fn follow_target(&mut self, target: &CmakeTarget) {
        let why = match target.kind {
            Kind::FindCuda => "FindCUDA does not pass a target's options to nvcc",
            _ => "only this target gets this flag",
        };
        for given in &target.passed_on.options {
            self.follow(
                &given.value,
                "this flag reaches only the targets that link this one",
            );
        }
        for given in target.own.options.iter().chain(&target.compile_flags) {
            self.follow(&given.value, why);
        }
    }

    /// Why the flag at `span` in `call` has no effect, if it is in a variable that nothing reads.
    pub(super) fn why_unread(&self, span: &Span, call: &ListfileCall) -> Option<String> {
        let name = match call.name.as_str() {
            "set" => call.first(),
            "list" | "string" if call.first().ends_with("PEND") => call.arguments.get(1)?,
            _ => return None,
        };
        let may_be_read_elsewhere = self.has_unknown_include
            || self.has_foreign_target
            || name.starts_with("CMAKE_CUDA_FLAGS");
        if may_be_read_elsewhere || !regex!(r"^\w+$").is_match(name) || !call.span.contains(span) {
            return None;
        }
        if name.starts_with("CMAKE_CXX_FLAGS") || name.starts_with("CMAKE_C_FLAGS") {
            return None;
        }
        let mut calls = self.reached.values().flat_map(|script| &script.file.calls);
        let reads_it = |other: &ListfileCall| {
            let assigned = if other.name == "set" {
                other.arguments.first()
            } else {
                other.arguments.get(1)
            };
            let is_assignment = matches!(other.name.as_str(), "set" | "list" | "string")
                && assigned.is_some_and(|word| word == name);
            let mut words = other
                .span
                .text()
                .split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
            !is_assignment
                && other.name != "message"
                && other.span.text().contains(name)
                && words.any(|word| word == name)
        };
        if calls.any(reads_it) {
            return None;
        }
        Some(format!("nothing reads `{name}`"))
    }
}
