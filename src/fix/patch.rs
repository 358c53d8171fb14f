//! Applies edits: in memory, as a diff, or to the disk.

use crate::base::{Edit, Error, Source, disk};
use indexmap::IndexMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The new contents of the files that `edits` change. Repeated and overlapping edits are dropped.
pub(crate) fn edited(edits: &[Edit]) -> Vec<Arc<Source>> {
    let mut by_file = IndexMap::<&Path, Vec<&Edit>>::new();
    edits.iter().for_each(|edit| {
        by_file
            .entry(&edit.span.source.path)
            .or_default()
            .push(edit)
    });
    let apply = |mut edits: Vec<&Edit>| {
        edits.sort_by_key(|edit| (edit.span.start, edit.span.end));
        edits.dedup();
        let source = &edits[0].span.source;
        // The file's own bytes are edited, so that a byte-order mark or Latin-1 comment survives.
        let (old, mut new, mut from) = (source.bytes(), Vec::new(), 0);
        for edit in &edits {
            let (start, end) = (
                source.file_offset(edit.span.start)?,
                source.file_offset(edit.span.end)?,
            );
            if let Some(kept) = old.get(from..start) {
                new.extend_from_slice(kept);
                new.extend_from_slice(edit.text.as_bytes());
                from = end;
            }
        }
        new.extend_from_slice(old.get(from..)?);
        Some(Source::decode(&source.path, new))
    };
    by_file.into_values().filter_map(apply).collect()
}

/// The old and the new contents of each changed file.
#[derive(Default)]
pub(crate) struct Patch(IndexMap<PathBuf, (Arc<Source>, Arc<Source>)>);

impl Patch {
    /// Adds edits that refer to the files as patched so far. Returns the files that changed.
    pub(crate) fn add(&mut self, edits: &[Edit]) -> Vec<Arc<Source>> {
        let changed = edited(edits);
        for new in &changed {
            if let Some(edit) = edits.iter().find(|edit| edit.span.source.path == new.path) {
                self.0
                    .entry(new.path.clone())
                    .or_insert_with(|| (edit.span.source.clone(), new.clone()))
                    .1 = new.clone();
            }
        }
        changed
    }

    pub(crate) fn diff(
        &self,
        out: &mut dyn Write,
        name: impl Fn(&Path) -> String,
    ) -> io::Result<()> {
        for (path, (old, new)) in &self.0 {
            // The tab tells `git apply` and `patch` where a name with spaces ends.
            let label = |side: &str| {
                format!(
                    "{side}/{}{}",
                    name(path),
                    if name(path).contains(' ') { "\t" } else { "" }
                )
            };
            writeln!(out, "--- {}\n+++ {}", label("a"), label("b"))?;
            similar::TextDiff::from_lines(old.bytes(), new.bytes())
                .unified_diff()
                .to_writer(&mut *out)?;
        }
        Ok(())
    }

    /// Writes every file that it can, and returns the old contents of the others with the error.
    pub(crate) fn write(&self) -> Vec<(Arc<Source>, Error)> {
        self.0
            .iter()
            .filter_map(|(path, (old, new))| {
                Some((
                    old.clone(),
                    disk::replace(path, old.bytes(), new.bytes()).err()?,
                ))
            })
            .collect()
    }
}
