//! Applies edits: in memory, as a diff, or to the disk.

use crate::base::{Edit, Error, Source, disk};
use indexmap::IndexMap;
use rustc_hash::FxHashSet;
use similar::Algorithm;
use similar::udiff::UnifiedHunkHeader;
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
    by_file.into_values().filter_map(edited_source).collect()
}

fn edited_source(mut edits: Vec<&Edit>) -> Option<Arc<Source>> {
    edits.sort_by_key(|edit| (edit.span.start, edit.span.end));
    edits.dedup();
    let source = &edits[0].span.source;
    // The file's own bytes are edited, so that a byte-order mark or Latin-1 comment survives.
    let old = source.bytes();
    let mut new = Vec::new();
    let mut from = 0;
    for edit in &edits {
        let start = source.file_offset(edit.span.start)?;
        let end = source.file_offset(edit.span.end)?;
        if let Some(kept) = old.get(from..start) {
            new.extend_from_slice(kept);
            new.extend_from_slice(edit.text.as_bytes());
            from = end;
        }
    }
    new.extend_from_slice(old.get(from..)?);
    Some(Source::decode(&source.path, new))
}

/// The old and the new contents of each changed file.
#[derive(Default, Clone)]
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

    /// Writes the files' own bytes as a patch for `git apply`, with paths that start from `top`.
    pub(crate) fn diff(&self, out: &mut dyn Write, top: &Path) -> io::Result<()> {
        // git does not follow links, so each file is named once, by its real path.
        let real = |path: &Path| path.canonicalize().unwrap_or(path.to_owned());
        let top = real(top);
        let mut seen = FxHashSet::default();
        for (path, (old, new)) in &self.0 {
            let path = real(path);
            let name = pathdiff::diff_paths(&path, &top).unwrap_or(path);
            if seen.insert(name.clone()) {
                writeln!(out, "--- {}\n+++ {}", label("a", &name), label("b", &name))?;
                write_hunks(out, old.bytes(), new.bytes())?;
            }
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

/// A file's name in a patch. git reads unusual bytes as octal escapes between quotes.
fn label(side: &str, path: &Path) -> String {
    let mut name = side.as_bytes().to_vec();
    for part in path {
        name.push(b'/');
        name.extend(part.as_encoded_bytes());
    }
    let is_plain = |byte: &u8| matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\');
    let spell = |byte: &u8| {
        if is_plain(byte) {
            char::from(*byte).to_string()
        } else {
            format!("\\{byte:03o}")
        }
    };
    match name.iter().map(spell).collect::<String>() {
        text if !name.iter().all(is_plain) => format!("\"{text}\""),
        // The tab shows where a name with spaces ends.
        text if text.contains(' ') => text + "\t",
        text => text,
    }
}

/// For git, only a line feed ends a line.
fn write_hunks(out: &mut dyn Write, old: &[u8], new: &[u8]) -> io::Result<()> {
    const CONTEXT_LINES: usize = 3;
    let [old, new] = [old, new].map(|bytes| {
        bytes
            .split_inclusive(|&byte| byte == b'\n')
            .collect::<Vec<_>>()
    });
    let operations = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
    for hunk in similar::group_diff_ops(operations, CONTEXT_LINES) {
        writeln!(out, "{}", UnifiedHunkHeader::new(&hunk))?;
        for change in hunk.iter().flat_map(|step| step.iter_changes(&old, &new)) {
            write!(out, "{}", change.tag())?;
            out.write_all(change.value())?;
            if !change.value().ends_with(b"\n") {
                writeln!(out, "\n\\ No newline at end of file")?;
            }
        }
    }
    Ok(())
}
