//! Reads the CUDA commands from a compile database (`compile_commands.json`).

use super::{Build, BuildKind, Collector};
use crate::base::{Error, Files, Source, Traced, Word, resolve};
use crate::shell::{self, Shell};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::value::RawValue;
use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

/// Raw values keep their position in the file, so that a finding can point at them.
#[derive(Deserialize)]
struct DatabaseEntry<'a> {
    #[serde(borrow, default)]
    directory: Cow<'a, str>,
    #[serde(borrow)]
    command: Option<&'a RawValue>,
    #[serde(borrow)]
    arguments: Option<Vec<&'a RawValue>>,
}

/// Relative directories are resolved against `base`.
pub(crate) fn read(source: &Arc<Source>, base: &Path, files: &Files) -> Build {
    const ENTRIES_PER_TASK: usize = 256;
    let empty = || Build::new(&source.path, BuildKind::Database);
    let mut build = empty();
    let entries: Vec<DatabaseEntry> = serde_json::from_str(&source.text).unwrap_or_else(|error| {
        build.cannot_check(
            Error::damaged(format!(
                "not a valid compile database: invalid JSON: {error}"
            ))
            .on_line(error.line()),
        );
        Vec::new()
    });
    let whole = Collector::new(empty(), files);
    let read_chunk = |entries: &[DatabaseEntry]| {
        let mut collector = Collector::new(empty(), files);
        collector.kept_bytes = whole.kept_bytes.clone();
        entries
            .iter()
            .for_each(|entry| read_entry(entry, source, base, &mut collector));
        collector.build
    };
    // Work in batches, so that each batch reuses the temporary memory of the previous one.
    for batch in entries.chunks(16 * ENTRIES_PER_TASK) {
        for mut part in batch
            .par_chunks(ENTRIES_PER_TASK)
            .map(read_chunk)
            .collect::<Vec<_>>()
        {
            build.commands.append(&mut part.commands);
            build.coverage.absorb(part.coverage);
        }
        // Which entries were read before the limit depends on thread timing. Discard them all to
        // keep the result deterministic.
        if whole.is_full() {
            build = empty();
            build.cannot_check(super::collector::too_many_commands(&source.path));
            break;
        }
    }
    build
}

fn read_entry(entry: &DatabaseEntry, source: &Arc<Source>, base: &Path, collector: &mut Collector) {
    let directory: Arc<Path> = resolve(base, &entry.directory).into();
    let is_windows = entry.directory.as_bytes().get(1) == Some(&b':');
    let arguments = entry
        .arguments
        .as_ref()
        .map(|words| words.iter().map(|word| string(source, word)).collect());
    let words = match (
        arguments,
        entry.command.map(|command| string(source, command)),
    ) {
        (Some(Some(words)), _) => words,
        (None, Some(Some(command))) if is_windows => shell::double_quoted_words(&command),
        (None, Some(Some(command))) => {
            if let Err(problem) = Shell::new(collector, directory).run(&command) {
                collector.build.cannot_check(problem);
            }
            return;
        }
        _ => {
            let message = "an entry has no `command` string and no `arguments` list of strings";
            return collector
                .build
                .cannot_check(Error::damaged(message).in_file(&source.path));
        }
    };
    Shell::new(collector, directory).run_words(words);
}

/// Decodes a JSON string and maps each piece back to its position in the file.
fn string(source: &Arc<Source>, raw: &RawValue) -> Option<Word> {
    let mut rest = raw.get().strip_prefix('"')?.strip_suffix('"')?;
    let span = |part: &str| {
        let start = part.as_ptr() as usize - source.text.as_ptr() as usize;
        source.span(start..start + part.len())
    };
    let mut text = Traced::default();
    while let Some(at) = rest.find('\\') {
        text.push_span(span(&rest[..at]));
        let length = match rest.as_bytes()[at + 1..] {
            [
                b'u',
                b'd' | b'D',
                b'8' | b'9' | b'a' | b'b' | b'A' | b'B',
                ..,
            ] => 12,
            [b'u', ..] => 6,
            _ => 2,
        };
        let escape = rest.get(at..at + length)?;
        text.push_derived(
            &serde_json::from_str::<String>(&format!("\"{escape}\"")).ok()?,
            Some(span(escape)),
        );
        rest = &rest[at + length..];
    }
    text.push_span(span(rest));
    Some(text.into())
}
