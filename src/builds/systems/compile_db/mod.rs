//! Reads the CUDA commands from a compile database (`compile_commands.json`).

mod quoting;

use super::ninja;
use crate::base::{
    Error, Reason, Source, Span, Traced, Unchecked, Word, counted, extension, file_name, resolve,
};
use crate::builds::Context;
use crate::builds::collect::windows;
use crate::builds::{Build, Collector, Command, Origin};
use crate::shell::Shell;
use crate::toolchain::{Gap, Program, program_name};
use indexmap::IndexMap;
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
    #[serde(borrow)]
    file: Option<&'a RawValue>,
}

impl DatabaseEntry<'_> {
    /// Bear 3 takes each `-l...` for a library, and leaves it out. It does not name itself, but it
    /// starts with `arguments` on a line of its own, writes absolute paths and puts the source last.
    fn has_layout_of_bear(&self, database: &Source) -> bool {
        let (Some([program, options @ .., source]), Some(file)) =
            (self.arguments.as_deref(), self.file)
        else {
            return false;
        };
        let is_absolute = |path: &RawValue| path.get().starts_with("\"/");
        is_absolute(program)
            && is_absolute(file)
            && regex::regex!(r#"^\[\s+\{\s+"arguments": \[\r?\n"#).is_match(&database.text)
            && file_name(source.get()).trim_matches('"') == file_name(file.get()).trim_matches('"')
            && !options
                .iter()
                .any(|option| option.get().starts_with("\"-l"))
    }
}

/// The entries that could not be checked: for each reason and program, the first error and the
/// number of entries.
#[derive(Default)]
struct EntryGaps(IndexMap<(Reason, String), (Unchecked, usize)>);

impl EntryGaps {
    fn add(&mut self, program: String, item: Unchecked, count: usize) {
        self.0
            .entry((item.error.reason, program))
            .or_insert((item, 0))
            .1 += count;
    }

    fn errors(self) -> impl Iterator<Item = Unchecked> {
        self.0.into_values().map(|(mut item, count)| {
            if count > 1 {
                item.error.message +=
                    &format!(" (also for {})", counted(count - 1, "similar command"));
            }
            item
        })
    }
}

/// Relative directories are resolved against `base`.
pub(crate) fn read(source: &Arc<Source>, base: &Path, context: Context) -> Build {
    const ENTRIES_PER_TASK: usize = 256;
    let empty = || Build::new(&source.path, Origin::Generated);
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
    let whole = Collector::new(empty(), context);
    let read_chunk = |entries: &[DatabaseEntry]| {
        let mut collector = Collector::new(empty(), context);
        collector.kept_bytes = whole.kept_bytes.clone();
        let mut gaps = EntryGaps::default();
        for entry in entries {
            account_for(entry, source, base, &mut collector, &mut gaps);
        }
        (collector.build, gaps)
    };
    let mut gaps = EntryGaps::default();
    // Work in batches, so that each batch reuses the temporary memory of the previous one.
    for batch in entries.chunks(16 * ENTRIES_PER_TASK) {
        for (mut part, part_gaps) in batch
            .par_chunks(ENTRIES_PER_TASK)
            .map(read_chunk)
            .collect::<Vec<_>>()
        {
            build.commands.append(&mut part.commands);
            build.coverage.absorb(part.coverage);
            for ((_, program), (error, count)) in part_gaps.0 {
                gaps.add(program, error, count);
            }
        }
        // Which entries were read before the limit depends on thread timing. Discard them all to
        // keep the result deterministic.
        if whole.is_full() {
            build = empty();
            build.cannot_check(crate::builds::collect::collector::too_many_commands(
                &source.path,
            ));
            return build;
        }
    }
    for error in gaps.errors() {
        build.cannot_check(error);
    }
    build
}

/// Reads an entry. If its file is CUDA, it ends as a command, a gap or an assumption.
fn account_for(
    entry: &DatabaseEntry,
    source: &Arc<Source>,
    base: &Path,
    collector: &mut Collector,
    gaps: &mut EntryGaps,
) {
    let commands = collector.build.commands.len();
    let mut error = run_entry(entry, source, base, collector)
        .err()
        .map(Unchecked::from);
    let reported = &mut collector.build.coverage.unchecked;
    error = error.or_else(|| reported.drain(..).next());
    let is_unseen = collector.build.commands.len() == commands;
    if entry.has_layout_of_bear(source) {
        let added = collector.build.commands[commands..].iter_mut();
        for command in added.filter(|command| is_nvcc_compile_without_line_flag(command)) {
            let gap = Gap::DroppedLineFlag(command.words[0].clone());
            command.invocation.gaps.push(gap);
        }
    }
    let file = entry
        .file
        .filter(|file| is_unseen && is_cuda_file(file.get().trim_end_matches('"')));
    if error.is_none() && file.is_none() {
        return;
    }
    let words = match (&entry.arguments, entry.command) {
        (Some(words), _) => words
            .iter()
            .filter_map(|word| string(source, word))
            .collect(),
        (None, command) => command
            .and_then(|command| string(source, command))
            .map_or(Vec::new(), |command| {
                crate::shell::double_quoted_words(&command)
            }),
    };
    let program = words.first().map_or("", |first| program_name(first));
    if let Some(error) = error {
        gaps.add(program.to_owned(), error, 1);
    } else if words.is_empty() && entry.command.is_some() {
        // `ninja -t compdb` lists phony statements in this way.
        let note = "the entries with an empty `command` compile nothing";
        collector.build.coverage.assume(note);
    } else if is_other_language(&words) {
        let note =
            format!("the `.cu` files that `{program}` processes do not become CUDA device code");
        collector.build.coverage.assume(note);
    } else if let Some(file) = file.and_then(|file| string(source, file)) {
        let message = format!(
            "the entry for `{file}` shows no compile of this file by a recognized compiler; check its output file instead"
        );
        gaps.add(
            program.to_owned(),
            Error::hidden(message).at(file.span()).into(),
            1,
        );
    }
}

fn is_nvcc_compile_without_line_flag(command: &Command) -> bool {
    command.invocation.compiler.is_nvcc()
        && command.invocation.compiles_device_code()
        && command.invocation.line_flags.is_empty()
}

fn is_cuda_file(path: &str) -> bool {
    matches!(extension(path), "cu" | "CU" | "cuf" | "CUF")
}

/// Whether a command reads its `.cu` file as C++ or HIP, or only copies it.
fn is_other_language(words: &[Word]) -> bool {
    let handles_files = words.first().is_some_and(|first| {
        first != "cd" && Program::named(first).is_some_and(Program::only_handles_files)
    });
    let last_language =
        words
            .iter()
            .enumerate()
            .rev()
            .find_map(|(at, word)| match word.strip_prefix("-x")? {
                "" => words.get(at + 1).map(Word::as_str),
                language => Some(language),
            });
    handles_files
        || matches!(last_language, Some("c" | "c++" | "hip"))
        || words.iter().any(|word| {
            word.starts_with("--offload-arch=gfx")
                || matches!(program_name(word), "hipcc" | "hipify-perl" | "hipify-clang")
        })
}

fn run_entry(
    entry: &DatabaseEntry,
    source: &Arc<Source>,
    base: &Path,
    collector: &mut Collector,
) -> Result<(), Error> {
    let mut shell = Shell::new(collector, resolve(base, &entry.directory).into());
    let arguments = entry
        .arguments
        .as_ref()
        .map(|words| words.iter().map(|word| string(source, word)).collect());
    let commands = match (
        arguments,
        entry.command.map(|command| string(source, command)),
    ) {
        (Some(Some(words)), _) => vec![words],
        (None, Some(Some(command)))
            if windows::has_drive(&entry.directory) || windows::is_command(&command) =>
        {
            windows::commands(&command)
        }
        (None, Some(Some(command))) => match quoting::words(&command) {
            Some(words) => vec![words],
            None => {
                let error = shell.run(&command).err();
                return error
                    .filter(|error| ninja::may_hide_cuda(error, &command))
                    .map_or(Ok(()), Err);
            }
        },
        _ => {
            let message = "an entry has no `command` string and no `arguments` list of strings";
            return Err(Error::damaged(message).in_file(&source.path));
        }
    };
    for words in commands {
        shell.run_words(words);
    }
    Ok(())
}

/// Decodes a JSON string and maps each piece back to its position in the file.
pub(super) fn string(source: &Arc<Source>, raw: &RawValue) -> Option<Word> {
    let mut rest = raw.get().strip_prefix('"')?.strip_suffix('"')?;
    let mut text = Traced::default();
    while let Some(at) = rest.find('\\') {
        text.push_span(span_of(source, &rest[..at]));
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
            Some(span_of(source, escape)),
        );
        rest = &rest[at + length..];
    }
    text.push_span(span_of(source, rest));
    Some(text.into())
}

fn span_of(source: &Arc<Source>, part: &str) -> Span {
    let start = part.as_ptr() as usize - source.text.as_ptr() as usize;
    source.span(start..start + part.len())
}
