//! Loads the source text for a listing, from an Nsight Compute report or from disk.

use crate::base::{Files, Source, shortened};
use crate::binaries::{Binary, CodeLocation, FunctionLines, SourceFile};
use crate::load::Input;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::rc::Rc;

const LONGEST_LINE: usize = 400;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum State {
    Shown,
    NotFound,
    /// The file changed after the build. Line numbers may be wrong, so its text is not shown.
    Changed,
}

type SourceLines = FxHashMap<u64, Option<String>>;

pub(crate) struct SourceText(IndexMap<Rc<SourceFile>, (State, SourceLines)>);

impl SourceText {
    pub(super) fn of(lines: &FunctionLines, binary: &Binary, input: &Input, files: &Files) -> Self {
        let mut wanted = IndexMap::<_, SourceLines>::new();
        for stretch in &lines.stretches {
            for place in stretch.inlined_at.iter().chain([&stretch.place]) {
                let of_file = wanted.entry(place.file.clone()).or_default();
                of_file.insert(place.line, None);
            }
        }
        let read = |(file, mut lines): (Rc<SourceFile>, SourceLines)| {
            let state = fill(&file, &mut lines, binary, input, files).unwrap_or(State::NotFound);
            (file, (state, lines))
        };
        Self(wanted.into_iter().map(read).collect())
    }

    pub(crate) fn at(&self, place: &CodeLocation) -> Option<&str> {
        self.0.get(&place.file)?.1.get(&place.line)?.as_deref()
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = (&str, State)> {
        self.0
            .iter()
            .map(|(file, (state, _))| (&*file.path, *state))
    }
}

fn fill(
    file: &SourceFile,
    lines: &mut SourceLines,
    binary: &Binary,
    input: &Input,
    files: &Files,
) -> Option<State> {
    let profile = binary.profile.as_ref();
    let imported = profile.and_then(|profile| profile.imported.get(&file.path));
    let on_disk = input.sources.get(&file.path);
    let size = imported
        .map(|bytes| bytes.len() as u64)
        .or(on_disk.map(|found| found.size))?;
    if file.size.is_some_and(|recorded| recorded != size) {
        return Some(State::Changed);
    }
    let source = match imported {
        Some(bytes) => Source::decode(&file.path, &bytes[..]),
        None => files.read(&on_disk?.path).ok()?,
    };
    for (number, text) in (1..).zip(source.text.lines()) {
        if let Some(wanted) = lines.get_mut(&number) {
            *wanted = Some(shortened(text.trim_end(), LONGEST_LINE));
        }
    }
    Some(State::Shown)
}
