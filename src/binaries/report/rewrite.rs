//! Copies a report, with other cubins and more source files. All other bytes stay as they are.
//!
//! If the kernels of one cubin now come from several, each further cubin gets a new reference, and the
//! results of its kernels are pointed at that. The cubin of a range or a graph is never split.

use super::blocks::{Blocks, LoadNumbers, Measured, MessageKind, ReportBlock};
use super::messages::{ImportedFile, PlacedSymbol, decode, tag};
use super::wire::{fields, push_bytes, push_number, with_number};
use super::{MAGIC, Report};
use crate::base::{Error, IMAGE_BYTES, Result, decoded};
use indexmap::IndexMap;
use prost::bytes::Bytes;
use rustc_hash::{FxHashMap, FxHashSet};
use std::io::Write;
use std::sync::Arc;

/// A cubin of the new report. The first part of a load keeps its reference.
#[derive(Default)]
pub(crate) struct ReportPart {
    /// `None` keeps the cubin that was profiled.
    pub cubin: Option<Bytes>,
    /// The mangled names of its kernels, as the results have them.
    pub kernels: FxHashSet<String>,
    /// The new index of each symbol that it has.
    pub symbols: FxHashMap<u32, u32>,
    /// The text to store for a path. `None` removes a text that does not fit the new lines.
    pub sources: IndexMap<String, Option<Arc<str>>>,
}

/// A part, with its new reference unless it is the first.
type NumberedPart<'a> = (&'a ReportPart, Option<u64>);

struct Rewriter<'a> {
    parts: FxHashMap<usize, Vec<NumberedPart<'a>>>,
    is_split: bool,
    numbers: LoadNumbers,
}

/// `plans` has the parts for each load that changes. `report` was read from `file`.
pub(crate) fn rewrite(
    file: &[u8],
    report: &Report,
    plans: &IndexMap<usize, Vec<ReportPart>>,
    out: &mut dyn Write,
) -> Result<()> {
    let mut rewriter = Rewriter::new(report, plans)?;
    let mut blocks = Blocks::of(file)?;
    out.write_all(MAGIC)?;
    write_sized(out, &blocks.file_header)?;
    while let Some(block) = blocks.next_block()? {
        if block.header.sources == 0 && !rewriter.is_split {
            write_sized(out, &block.header_bytes)?;
            out.write_all(block.payload)?;
        } else {
            rewriter.block(&block, out)?;
        }
    }
    Ok(())
}

fn write_sized(out: &mut dyn Write, message: &[u8]) -> Result<()> {
    out.write_all(&(message.len() as u32).to_le_bytes())?;
    Ok(out.write_all(message)?)
}

fn append(payload: &mut Vec<u8>, message: &[u8]) -> Result<()> {
    if (payload.len() + message.len() + 4) as u64 > IMAGE_BYTES {
        return Err(Error::too_large(
            "a block of the repaired report",
            IMAGE_BYTES,
        ));
    }
    write_sized(payload, message)
}

impl<'a> Rewriter<'a> {
    fn new(report: &Report, plans: &'a IndexMap<usize, Vec<ReportPart>>) -> Result<Self> {
        let mut highest = report.highest_reference;
        let mut parts = FxHashMap::<usize, Vec<NumberedPart>>::default();
        for (&load, plan) in plans {
            let numbered = parts.entry(load).or_default();
            numbered.extend(plan.first().map(|first| (first, None)));
            for part in plan.iter().skip(1) {
                let next = highest.checked_add(1);
                highest = next.ok_or_else(|| Error::damaged("the report has no free reference"))?;
                numbered.push((part, Some(highest)));
            }
        }
        Ok(Self {
            parts,
            is_split: highest > report.highest_reference,
            numbers: LoadNumbers::default(),
        })
    }

    fn parts_of(&self, load: Option<usize>) -> &[NumberedPart<'a>] {
        load.and_then(|load| self.parts.get(&load))
            .map_or(&[], Vec::as_slice)
    }

    fn block(&mut self, block: &ReportBlock, out: &mut dyn Write) -> Result<()> {
        let mut payload = Vec::with_capacity(block.payload.len());
        let mut sources = 0;
        let rest = block.each_message(|kind, message| {
            if kind != MessageKind::Source {
                let changed = self.result(block.process, kind, message)?;
                return append(&mut payload, changed.as_deref().unwrap_or(message));
            }
            let load = self.numbers.of_source(block.process, message)?;
            let parts = self.parts_of(load);
            sources += parts.len().max(1) as u64;
            if parts.is_empty() {
                return append(&mut payload, message);
            }
            for part in parts {
                append(&mut payload, &source(message, part)?)?;
            }
            Ok(())
        })?;
        payload.extend_from_slice(rest);
        let mut header = block.header_bytes.clone();
        if payload != block.payload {
            header = with_number(&header, tag::PAYLOAD_SIZE, payload.len() as u64)?;
            header = with_number(&header, tag::SOURCE_COUNT, sources)?;
        }
        write_sized(out, &header)?;
        Ok(out.write_all(&payload)?)
    }

    /// `None` if the result stays as it is.
    fn result(&self, process: usize, kind: MessageKind, message: &[u8]) -> Result<Option<Vec<u8>>> {
        if kind != MessageKind::Kernel {
            return Ok(None);
        }
        let measured = Measured::by(kind, message)?;
        let references: FxHashSet<u64> = measured.references.into_iter().collect();
        let parts = references
            .iter()
            .flat_map(|&reference| self.parts_of(self.numbers.get(process, reference)));
        let mut added = parts.filter_map(|&(part, reference)| Some((part, reference?)));
        let mangled = decoded(measured.mangled);
        let Some((_, reference)) = added.find(|(part, _)| part.kernels.contains(&*mangled)) else {
            return Ok(None);
        };
        let mut changed = Vec::with_capacity(message.len());
        for field in fields(message) {
            let field = field?;
            if field.tag == tag::SOURCE {
                let source = with_number(field.bytes, tag::REFERENCE, reference)?;
                push_bytes(&mut changed, tag::SOURCE, &source);
            } else {
                changed.extend_from_slice(field.whole);
            }
        }
        Ok(Some(changed))
    }
}

/// A source message for one part. The message with the cubin gets the source files too.
fn source(message: &[u8], &(part, reference): &NumberedPart) -> Result<Vec<u8>> {
    let mut changed = Vec::new();
    let mut has_cubin = false;
    let mut files = Vec::new();
    for field in fields(message) {
        let field = field?;
        has_cubin |= field.tag == tag::CUBIN && !field.bytes.is_empty();
        match (field.tag, reference, &part.cubin) {
            (tag::REFERENCE, Some(reference), _) => push_number(&mut changed, field.tag, reference),
            (tag::CUBIN, _, Some(cubin)) if has_cubin => push_bytes(&mut changed, field.tag, cubin),
            (tag::PLACEMENTS, ..) => {
                push_bytes(&mut changed, field.tag, &placements(field.bytes, part)?)
            }
            (tag::IMPORTED, ..) if !part.sources.is_empty() => {
                keep_other_files(field.bytes, part, &mut files)?
            }
            _ => changed.extend_from_slice(field.whole),
        }
    }
    for (path, text) in &part.sources {
        if has_cubin && let Some(text) = text {
            let mut file = Vec::new();
            push_bytes(&mut file, tag::PATH, path.as_bytes());
            push_bytes(&mut file, tag::CONTENT, text.as_bytes());
            push_bytes(&mut files, tag::FILE, &file);
        }
    }
    if !files.is_empty() {
        push_bytes(&mut changed, tag::IMPORTED, &files);
    }
    Ok(changed)
}

fn keep_other_files(imported: &[u8], part: &ReportPart, kept: &mut Vec<u8>) -> Result<()> {
    for field in fields(imported) {
        let field = field?;
        if field.tag == tag::FILE {
            let file: ImportedFile = decode(field.bytes)?;
            if part.sources.contains_key(&*decoded(&file.path)) {
                continue;
            }
        }
        kept.extend_from_slice(field.whole);
    }
    Ok(())
}

/// Gives each symbol its index in the new cubin, and leaves out those of the other parts.
fn placements(message: &[u8], part: &ReportPart) -> Result<Vec<u8>> {
    let mut changed = Vec::new();
    for field in fields(message) {
        let field = field?;
        let old = match field.tag {
            tag::FUNCTION | tag::OBJECT => decode::<PlacedSymbol>(field.bytes)?.symbol,
            _ => None,
        };
        // With index 0, which no symbol has, Nsight Compute goes by the name.
        let Some(old) = old.filter(|&symbol| symbol != 0) else {
            changed.extend_from_slice(field.whole);
            continue;
        };
        if let Some(&new) = part.symbols.get(&old) {
            push_bytes(
                &mut changed,
                field.tag,
                &with_number(field.bytes, tag::SYMBOL, new.into())?,
            );
        }
    }
    Ok(changed)
}
