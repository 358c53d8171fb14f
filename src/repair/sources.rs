//! Reads the source files to store in a report.

use super::RepairObstacle;
use super::donors::Donor;
use crate::base::{disk, extension};
use crate::binaries::SourceFile;
use crate::gpu::libraries::is_system_header;
use crate::load::{Loader, SourceOnDisk, lookalikes};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

type StoredText = Result<Arc<str>, RepairObstacle>;

pub(super) struct SourceReader<'a> {
    loader: &'a Loader<'a>,
    /// The report's folder.
    folder: &'a Path,
    texts: FxHashMap<SourceFile, StoredText>,
    /// The files that were written after their compile. An edit that keeps the size shows in nothing else.
    pub newer: IndexSet<String>,
}

impl<'a> SourceReader<'a> {
    pub(super) fn new(loader: &'a Loader<'a>, folder: &'a Path) -> Self {
        Self {
            loader,
            folder,
            texts: FxHashMap::default(),
            newer: IndexSet::new(),
        }
    }

    /// `donor` is the cubin that names `file`, unless that is the report's own.
    pub(super) fn text(&mut self, file: &SourceFile, donor: Option<&Donor>) -> StoredText {
        if let Some(known) = self.texts.get(file) {
            return known.clone();
        }
        let text = self.read(file, donor);
        self.texts.insert(file.clone(), text.clone());
        text
    }

    fn read(&mut self, file: &SourceFile, donor: Option<&Donor>) -> StoredText {
        let of_donor = donor.and_then(|donor| donor.input.sources.get(&file.path).cloned());
        let found = of_donor.or_else(|| self.loader.find_source(file, self.folder));
        let found = found.ok_or_else(|| self.not_found(file))?;
        let recorded = donor.iter().flat_map(|donor| &donor.built_from);
        let mut records = recorded
            .copied()
            .filter(|other| other.path == file.path)
            .chain([file]);
        if !records.all(|record| found.is_as_built(record)) {
            return Err(RepairObstacle::SourceChanged(file.path.clone()));
        }
        if donor.is_none() && !looks_like_source(&found.path) {
            return Err(RepairObstacle::NotSource(file.path.clone()));
        }
        let source = self
            .loader
            .files
            .read(&found.path)
            .map_err(|_| self.not_found(file))?;
        let compiled = file.modified.and_then(|seconds| {
            UNIX_EPOCH.checked_add(Duration::from_secs(seconds.saturating_add(1)))
        });
        if compiled.is_some()
            && disk::modified(&found.path) >= compiled
            && !is_system_header(&file.path)
        {
            self.newer.insert(file.path.clone());
        }
        Ok(as_stored(source.bytes(), file, &found).into())
    }

    fn not_found(&self, file: &SourceFile) -> RepairObstacle {
        const MOST_SEARCHES: usize = 8;
        let failures = self.texts.values().filter(|text| text.is_err()).count();
        let mut mapping = None;
        if failures < MOST_SEARCHES && !is_system_header(&file.path) {
            mapping = lookalikes(&[file], self.loader.base).into_values().next();
        }
        RepairObstacle::SourceNotFound {
            path: file.path.clone(),
            mapping: mapping.map(|mapping| mapping.to_string()),
        }
    }
}

/// Someone else's report can name any file of this machine, and the repaired one may go back to them.
fn looks_like_source(path: &Path) -> bool {
    let real = path.canonicalize().unwrap_or(path.to_owned());
    let name = real.file_name().unwrap_or_default().to_string_lossy();
    let is_code = regex::regex!(
        r"(?i)^(cu[hf]?|[ch](c|h|pp|xx|\+\+)?|[hc]?in[lc]|[it](pp|cc|xx)|def|gen|py|jl|rs|mojo|f(or|\d\d)?|ptx|ll|mlir|ttg?ir)$"
    );
    is_code.is_match(extension(&name)) || real.iter().any(|part| part == "include")
}

/// The text must be UTF-8, or ncu stops. It keeps the size that the line table records, because that
/// is how a changed file is told.
fn as_stored(bytes: &[u8], file: &SourceFile, found: &SourceOnDisk) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        text.extend(chunk.invalid().iter().map(|_| '?'));
    }
    match file.size {
        Some(size) if size < found.size => text.replace("\r\n", "\n"),
        Some(size) if size > found.size => text.replace('\n', "\r\n"),
        _ => text,
    }
}
