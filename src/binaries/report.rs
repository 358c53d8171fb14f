//! Parses Nsight Compute reports to get the profiled kernels, their cubins and any imported source.
//!
//! A report is a sequence of blocks of Protocol Buffers messages. The structs below declare only
//! the fields that are needed.

use super::damaged;
use crate::base::{
    Error, IMAGE_BYTES, REPORT_BYTES, REPORT_KEPT_BYTES, Result, decoded, file_name,
};
use crate::gpu::Capability;
use indexmap::{IndexMap, IndexSet};
use prost::Message;
use prost::bytes::Bytes;
use std::io::Read;

const MAGIC: &[u8] = b"NVR\0";
const ZSTD_MAGIC: &[u8] = b"\x28\xB5\x2F\xFD";

#[derive(Message)]
struct BlockHeader {
    #[prost(uint32, tag = "1")]
    sources: u32,
    #[prost(uint32, tag = "2")]
    results: u32,
    #[prost(message, tag = "4")]
    strings: Option<StringTable>,
    #[prost(uint64, tag = "5")]
    payload_size: u64,
    #[prost(message, tag = "6")]
    process: Option<Process>,
    #[prost(uint32, tag = "7")]
    ranges: u32,
    #[prost(uint32, tag = "9")]
    graphs: u32,
}

#[derive(Message)]
struct Process {
    #[prost(uint32, tag = "1")]
    id: u32,
    #[prost(bytes, tag = "2")]
    host: Vec<u8>,
    #[prost(bytes, tag = "3")]
    program: Vec<u8>,
}

#[derive(Message)]
struct StringTable {
    #[prost(bytes, repeated, tag = "1")]
    strings: Vec<Vec<u8>>,
}

/// A cubin and its imported source. A result refers to a cubin with the same message, in which only
/// `reference` is set.
#[derive(Message)]
struct SourceData {
    #[prost(uint64, tag = "1")]
    reference: u64,
    #[prost(bytes = "bytes", tag = "4")]
    cubin: Bytes,
    #[prost(message, tag = "8")]
    imported: Option<ImportedFiles>,
}

#[derive(Message)]
struct ImportedFiles {
    #[prost(message, repeated, tag = "1")]
    files: Vec<ImportedFile>,
}

#[derive(Message)]
struct ImportedFile {
    #[prost(bytes, tag = "1")]
    path: Vec<u8>,
    #[prost(bytes, tag = "2")]
    content: Vec<u8>,
}

#[derive(Message)]
struct ProfileResult {
    #[prost(string, tag = "5")]
    mangled: String,
    #[prost(message, repeated, tag = "13")]
    metrics: Vec<Metric>,
    #[prost(message, tag = "15")]
    source: Option<SourceData>,
}

#[derive(Message)]
struct Metric {
    #[prost(uint32, tag = "1")]
    name: u32,
    #[prost(message, tag = "2")]
    value: Option<MetricValue>,
}

impl Metric {
    fn small_number(&self) -> Option<u32> {
        let value = self.value.as_ref()?;
        let number = value.long.or(value.short.map(u64::from))?;
        u8::try_from(number).ok().map(u32::from)
    }
}

#[derive(Message)]
struct MetricValue {
    #[prost(uint32, optional, tag = "4")]
    short: Option<u32>,
    #[prost(uint64, optional, tag = "5")]
    long: Option<u64>,
}

#[derive(Default)]
pub(crate) struct Report {
    pub cubins: IndexSet<Bytes>,
    /// Each distinct kernel: its mangled name, its index in `cubins`, and the GPU that ran it.
    pub launches: Vec<(String, Option<usize>, Capability)>,
    pub imported: IndexMap<String, Vec<u8>>,
    /// Whether the report has results for whole ranges or graphs. Those do not list their kernels.
    pub has_ranges: bool,
    pub ran_python: bool,
}

/// Whether a file that starts with `head` is an uncompressed report. A compressed report is
/// recognized only when it is decompressed.
pub(crate) fn is_report(head: &[u8]) -> bool {
    head.starts_with(MAGIC)
}

pub(crate) fn is_compressed(head: &[u8]) -> bool {
    head.starts_with(ZSTD_MAGIC)
}

fn cut(cause: impl std::fmt::Display) -> Error {
    damaged(format!("the report is incomplete ({cause})"))
}

/// Reads the report one block at a time, so that the whole report is never in memory.
pub(crate) fn read(bytes: &[u8]) -> Result<Report> {
    if is_compressed(bytes) {
        from_stream(zstd::Decoder::with_buffer(bytes).map_err(cut)?)
    } else {
        from_stream(bytes)
    }
}

struct ReportStream<R> {
    inner: R,
    bytes_left: u64,
}

impl<R: Read> ReportStream<R> {
    /// Reads `length` bytes, or fewer at the end of the stream.
    fn up_to(&mut self, length: u64) -> Result<Vec<u8>> {
        if length > IMAGE_BYTES {
            let what = format!("a block of {length} bytes");
            return Err(Error::too_large(what, IMAGE_BYTES));
        }
        let mut bytes = Vec::new();
        let mut block = (&mut self.inner).take(length);
        block.read_to_end(&mut bytes).map_err(cut)?;
        let limit = || Error::too_large("the report", REPORT_BYTES);
        let cost = bytes.len() as u64 + 1024;
        self.bytes_left = self.bytes_left.checked_sub(cost).ok_or_else(limit)?;
        Ok(bytes)
    }

    fn exactly(&mut self, length: u64) -> Result<Vec<u8>> {
        Some(self.up_to(length)?)
            .filter(|bytes| bytes.len() as u64 == length)
            .ok_or_else(|| cut("unexpected end of file"))
    }

    /// Reads a message with a 32-bit length prefix. Returns `None` at the end of the stream.
    fn sized(&mut self) -> Result<Option<Vec<u8>>> {
        match <[u8; 4]>::try_from(self.up_to(4)?) {
            Ok(length) => self.exactly(u32::from_le_bytes(length).into()).map(Some),
            Err(bytes) if bytes.is_empty() => Ok(None),
            Err(_) => Err(cut("unexpected end of file")),
        }
    }
}

fn message<M: Message + Default>(payload: &mut &[u8]) -> Result<M> {
    let split = payload
        .split_first_chunk()
        .and_then(|(length, rest)| rest.split_at_checked(u32::from_le_bytes(*length) as usize));
    let (bytes, rest) = split.ok_or_else(|| cut("a message does not fit in its block"))?;
    *payload = rest;
    M::decode(bytes).map_err(damaged)
}

fn from_stream(inner: impl Read) -> Result<Report> {
    let mut stream = ReportStream {
        inner,
        bytes_left: REPORT_BYTES,
    };
    if stream.up_to(4)? != MAGIC {
        return Err(Error::unsupported(
            "unknown format: the file is compressed with zstd but is not an Nsight Compute report",
        ));
    }
    stream
        .sized()?
        .ok_or_else(|| cut("the file header is missing"))?;
    let mut report = Report::default();
    let mut strings = Vec::new();
    let mut results = IndexMap::new();
    let mut held = 0;
    let mut awaits_result = false;
    // A reference is valid only in its own process. It refers to the most recent cubin with that
    // reference.
    let mut cubin_of = rustc_hash::FxHashMap::default();
    let mut processes = IndexSet::new();
    while let Some(header) = stream.sized()? {
        let block = BlockHeader::decode(header.as_slice()).map_err(damaged)?;
        let payload = stream.exactly(block.payload_size)?;
        let mut rest = payload.as_slice();
        report.has_ranges |= block.ranges > 0 || block.graphs > 0;
        let process = block.process.unwrap_or_default();
        report.ran_python |= file_name(&decoded(&process.program)).contains("python");
        let (process, _) = processes.insert_full((process.host, process.id));
        held += header.len() as u64;
        if block.sources > 0 {
            held += block.payload_size;
        }
        if held > REPORT_KEPT_BYTES {
            return Err(Error::too_large(
                "the data kept from the report",
                REPORT_KEPT_BYTES,
            ));
        }
        let has_results = block.results > 0 || block.ranges > 0 || block.graphs > 0;
        awaits_result = !has_results && (awaits_result || block.sources > 0);
        strings.extend(block.strings.into_iter().flat_map(|table| table.strings));
        for _ in 0..block.sources {
            let source: SourceData = message(&mut rest)?;
            if !source.cubin.is_empty() {
                let (index, _) = report.cubins.insert_full(source.cubin);
                cubin_of.insert((process, source.reference), index);
            }
            // A failed import leaves the file's name with no text.
            let files = source.imported.unwrap_or_default().files.into_iter();
            for file in files.filter(|file| !file.content.is_empty()) {
                let path = decoded(&file.path).into_owned();
                report.imported.insert(path, file.content);
            }
        }
        for _ in 0..block.results {
            let result: ProfileResult = message(&mut rest)?;
            let mut metrics = result.metrics;
            let length = result.mangled.len();
            // Only the compute capability is needed, but metric names may not be known yet. Keep
            // the metrics that are small enough to be its major or minor number.
            metrics.retain(|metric| metric.small_number().is_some());
            metrics.shrink_to_fit();
            let reference = result.source.map_or(0, |source| source.reference);
            let key = (result.mangled, cubin_of.get(&(process, reference)).copied());
            results.entry(key).or_insert_with(|| {
                held += (length + size_of_val(metrics.as_slice())) as u64;
                metrics
            });
        }
    }
    if awaits_result {
        return Err(damaged(
            "the report ends with a cubin that has no profiling result",
        ));
    }
    // Look up metric names last, because a result may use a name that a later block defines.
    let major = capability_metric(&strings, "major");
    let minor = capability_metric(&strings, "minor");
    for ((mangled, cubin), metrics) in results {
        let gpu = small_metric(&metrics, major)
            .zip(small_metric(&metrics, minor))
            .map(|(major, minor)| Capability(major * 10 + minor))
            .ok_or_else(|| damaged("a profiling result does not record its GPU"))?;
        report.launches.push((mangled, cubin, gpu));
    }

    /// The index of the name of the metric that holds one part of the compute capability.
    fn capability_metric(strings: &[Vec<u8>], part: &str) -> Option<usize> {
        let wanted = format!("device__attribute_compute_capability_{part}");
        strings.iter().position(|name| name == wanted.as_bytes())
    }

    fn small_metric(metrics: &[Metric], name: Option<usize>) -> Option<u32> {
        let metric = metrics
            .iter()
            .find(|metric| Some(metric.name as usize) == name)?;
        metric.small_number()
    }
    Ok(report)
}
