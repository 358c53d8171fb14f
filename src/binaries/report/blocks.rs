//! Splits a report into its blocks and their messages, one block at a time.

use super::messages::{BlockHeader, Process, decode, tag};
use super::wire::fields;
use super::{MAGIC, is_compressed};
use crate::base::{Error, IMAGE_BYTES, REPORT_BYTES, Result};
use crate::binaries::damaged;
use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use std::io::Read;

fn cut(cause: impl std::fmt::Display) -> Error {
    damaged(format!("the report is incomplete ({cause})"))
}

/// The kinds of message, in their order in a block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum MessageKind {
    Source,
    Kernel,
    Range,
    CommandList,
    Graph,
}

impl MessageKind {
    pub(super) fn metrics_tag(self) -> u64 {
        if self == Self::Kernel { 13 } else { 4 }
    }

    /// The field in which the result of several kernels lists their cubins.
    fn references_tag(self) -> u64 {
        if self == Self::Range { 15 } else { 17 }
    }
}

pub(super) struct ReportBlock<'a> {
    pub header: BlockHeader,
    pub header_bytes: Vec<u8>,
    pub payload: &'a [u8],
    /// The same number for all blocks of one process.
    pub process: usize,
}

impl<'a> ReportBlock<'a> {
    /// Returns the rest of the payload, which only a later version can read.
    pub(super) fn each_message(
        &self,
        mut visit: impl FnMut(MessageKind, &'a [u8]) -> Result<()>,
    ) -> Result<&'a [u8]> {
        let mut rest = self.payload;
        for (kind, count) in [
            (MessageKind::Source, self.header.sources),
            (MessageKind::Kernel, self.header.kernels),
            (MessageKind::Range, self.header.ranges),
            (MessageKind::CommandList, self.header.command_lists),
            (MessageKind::Graph, self.header.graphs),
        ] {
            for _ in 0..count {
                let split = rest.split_first_chunk().and_then(|(length, after)| {
                    after.split_at_checked(u32::from_le_bytes(*length) as usize)
                });
                let message;
                (message, rest) =
                    split.ok_or_else(|| cut("a message does not fit in its block"))?;
                visit(kind, message)?;
            }
        }
        Ok(rest)
    }
}

enum ReportBytes<'a> {
    Plain(&'a [u8]),
    /// The vector holds the bytes that were taken last.
    Compressed(Box<dyn Read + 'a>, Vec<u8>),
}

pub(super) struct Blocks<'a> {
    bytes: ReportBytes<'a>,
    bytes_left: u64,
    processes: IndexSet<Process>,
    pub file_header: Vec<u8>,
}

impl<'a> Blocks<'a> {
    pub(super) fn of(file: &'a [u8]) -> Result<Self> {
        let bytes = if is_compressed(file) {
            let decoder = zstd::Decoder::with_buffer(file).map_err(cut)?;
            ReportBytes::Compressed(Box::new(decoder), Vec::new())
        } else {
            ReportBytes::Plain(file)
        };
        let mut blocks = Self {
            bytes,
            bytes_left: REPORT_BYTES,
            processes: IndexSet::new(),
            file_header: Vec::new(),
        };
        if blocks.up_to(4)? != MAGIC {
            return Err(Error::unsupported(
                "unknown format: the file is not an Nsight Compute report",
            ));
        }
        let header = blocks.sized()?;
        blocks.file_header = header.ok_or_else(|| cut("the file header is missing"))?;
        Ok(blocks)
    }

    pub(super) fn next_block(&mut self) -> Result<Option<ReportBlock<'_>>> {
        let Some(header_bytes) = self.sized()? else {
            return Ok(None);
        };
        let header: BlockHeader = decode(&header_bytes)?;
        let (process, _) = self.processes.insert_full(Process {
            program: Vec::new(),
            ..header.process.clone()
        });
        Ok(Some(ReportBlock {
            payload: self.exactly(header.payload_size)?,
            header,
            header_bytes,
            process,
        }))
    }

    /// Takes `length` bytes, or fewer at the end of the report.
    fn up_to(&mut self, length: u64) -> Result<&[u8]> {
        if length > IMAGE_BYTES {
            let what = format!("a block of {length} bytes");
            return Err(Error::too_large(what, IMAGE_BYTES));
        }
        let taken = match &mut self.bytes {
            ReportBytes::Plain(rest) => {
                let taken;
                (taken, *rest) = rest.split_at(rest.len().min(length as usize));
                taken
            }
            ReportBytes::Compressed(stream, taken) => {
                taken.clear();
                stream.take(length).read_to_end(taken).map_err(cut)?;
                &taken[..]
            }
        };
        let limit = || Error::too_large("the report", REPORT_BYTES);
        let cost = taken.len() as u64 + 1024;
        self.bytes_left = self.bytes_left.checked_sub(cost).ok_or_else(limit)?;
        Ok(taken)
    }

    fn exactly(&mut self, length: u64) -> Result<&[u8]> {
        let taken = self.up_to(length)?;
        if (taken.len() as u64) < length {
            return Err(cut("unexpected end of file"));
        }
        Ok(taken)
    }

    /// Takes a message with a 32-bit length prefix. Returns `None` at the end of the report.
    fn sized(&mut self) -> Result<Option<Vec<u8>>> {
        let length = match self.up_to(4)? {
            [] => return Ok(None),
            &[a, b, c, d] => u32::from_le_bytes([a, b, c, d]),
            _ => return Err(cut("unexpected end of file")),
        };
        Ok(Some(self.exactly(length.into())?.to_vec()))
    }
}

/// Numbers the cubins of a report in the order in which they were loaded. A reference is valid only in
/// its own process, and stands for the latest cubin that had it.
#[derive(Default)]
pub(super) struct LoadNumbers {
    latest: FxHashMap<(usize, u64), usize>,
    count: usize,
}

impl LoadNumbers {
    /// The number of the load that a source message starts or adds to.
    pub(super) fn of_source(&mut self, process: usize, message: &[u8]) -> Result<Option<usize>> {
        let mut reference = 0;
        let mut has_cubin = false;
        for field in fields(message) {
            let field = field?;
            match field.tag {
                tag::REFERENCE => reference = field.number.unwrap_or(0),
                tag::CUBIN => has_cubin = !field.bytes.is_empty(),
                _ => {}
            }
        }
        if has_cubin {
            self.latest.insert((process, reference), self.count);
            self.count += 1;
        }
        Ok(self.get(process, reference))
    }

    pub(super) fn get(&self, process: usize, reference: u64) -> Option<usize> {
        self.latest.get(&(process, reference)).copied()
    }
}

/// What a result measured.
#[derive(Default)]
pub(super) struct Measured<'a> {
    /// Empty for a result of several kernels.
    pub mangled: &'a [u8],
    pub references: Vec<u64>,
}

impl<'a> Measured<'a> {
    pub(super) fn by(kind: MessageKind, result: &'a [u8]) -> Result<Self> {
        let mut measured = Self::default();
        for field in fields(result) {
            let field = field?;
            match (kind, field.tag) {
                (MessageKind::Kernel, tag::MANGLED) => measured.mangled = field.bytes,
                (MessageKind::Kernel, tag::SOURCE) => {
                    let source: super::messages::SourceData = decode(field.bytes)?;
                    measured.references.push(source.reference);
                }
                (MessageKind::Kernel, _) => {}
                (_, tag) if tag == kind.references_tag() => {
                    measured.references.extend(field.numbers())
                }
                _ => {}
            }
        }
        Ok(measured)
    }
}
