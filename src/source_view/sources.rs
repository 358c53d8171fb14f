//! Loads the source text for a listing, from an Nsight Compute report or from disk.

use crate::base::{Files, Source, shortened};
use crate::binaries::{Binary, CodeLocation, FunctionLines, SourceFile};
use crate::gpu::libraries::is_library_source;
use crate::load::Input;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use serde::Serialize;
use std::rc::Rc;
use std::sync::Arc;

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

pub(crate) struct SourceText(IndexMap<Rc<SourceFile>, FileText>);

struct FileText {
    source: Result<Arc<Source>, State>,
    /// The lines that the function names.
    lines: SourceLines,
}

impl SourceText {
    pub(super) fn of(lines: &FunctionLines, binary: &Binary, input: &Input, files: &Files) -> Self {
        let mut wanted = IndexMap::<_, SourceLines>::new();
        for stretch in &lines.stretches {
            for place in stretch.inlined_at.iter().chain([&stretch.place]) {
                let of_file = wanted.entry(place.file.clone()).or_default();
                of_file.insert(place.line, None);
            }
        }
        // The user's own files come first.
        wanted.sort_by_cached_key(|file, _| is_library_source(&file.path));
        let read = |(file, mut lines): (Rc<SourceFile>, SourceLines)| {
            let source = find(&file, binary, input, files);
            for (number, text) in (1..).zip(source.iter().flat_map(|source| source.text.lines())) {
                lines
                    .entry(number)
                    .and_modify(|wanted| *wanted = Some(shown(text)));
            }
            (file, FileText { source, lines })
        };
        Self(wanted.into_iter().map(read).collect())
    }

    pub(crate) fn at(&self, place: &CodeLocation) -> Option<&str> {
        self.0.get(&place.file)?.lines.get(&place.line)?.as_deref()
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = (&str, State)> {
        let state = |text: &FileText| text.source.as_ref().err().copied().unwrap_or(State::Shown);
        self.0
            .iter()
            .map(move |(file, text)| (&*file.path, state(text)))
    }

    /// All lines of each file that is shown.
    pub(crate) fn whole_files(&self) -> impl Iterator<Item = (&str, impl Iterator<Item = String>)> {
        self.0.iter().filter_map(|(file, text)| {
            Some((
                &*file.path,
                text.source.as_ref().ok()?.text.lines().map(shown),
            ))
        })
    }
}

fn shown(line: &str) -> String {
    shortened(line.trim_end(), LONGEST_LINE)
}

fn find(
    file: &SourceFile,
    binary: &Binary,
    input: &Input,
    files: &Files,
) -> Result<Arc<Source>, State> {
    let imported = binary
        .profile
        .as_ref()
        .and_then(|profile| profile.imported.get(&file.path));
    let on_disk = input.sources.get(&file.path).ok_or(State::NotFound);
    match imported {
        Some(bytes) if file.size.is_some_and(|size| size != bytes.len() as u64) => {
            Err(State::Changed)
        }
        Some(bytes) => Ok(Source::decode(&file.path, &bytes[..])),
        None if !on_disk?.has_size_of(file) => Err(State::Changed),
        None => files.read(&on_disk?.path).or(Err(State::NotFound)),
    }
}
