//! Reads Nsight Compute reports to get the profiled kernels, their cubins and any imported source.
//!
//! A report is a sequence of blocks of Protocol Buffers messages.

mod blocks;
mod counts;
mod messages;
mod rewrite;
mod wire;

pub(crate) use counts::{Counts, SectionCounts, counts};
pub(crate) use rewrite::{ReportPart, rewrite};

use super::damaged;
use crate::base::{Error, REPORT_KEPT_BYTES, Result, decoded, file_name};
use crate::gpu::Capability;
use blocks::{Blocks, LoadNumbers, Measured, MessageKind, ReportBlock};
use indexmap::{IndexMap, IndexSet};
use messages::{Metric, PlacedSymbol, SourceData, decode};
use prost::bytes::Bytes;
use rustc_hash::FxHashMap;

const MAGIC: &[u8] = b"NVR\0";
const ZSTD_MAGIC: &[u8] = b"\x28\xB5\x2F\xFD";

#[derive(Default)]
pub(crate) struct Report {
    pub cubins: IndexSet<Bytes>,
    pub loads: Vec<CubinLoad>,
    /// Each distinct kernel, and each cubin of a range, a graph or a command list.
    pub results: Vec<ReportResult>,
    pub imported: IndexMap<String, Vec<u8>>,
    /// Whether a range or a graph does not say which cubins it ran.
    pub has_unlisted_kernels: bool,
    /// The file names of the profiled programs.
    programs: IndexSet<String>,
    metric_names: Vec<Vec<u8>>,
    highest_reference: u64,
}

/// One cubin in one process.
#[derive(Default)]
pub(crate) struct CubinLoad {
    /// The index in `Report::cubins`.
    pub cubin: usize,
    pub functions: Vec<PlacedSymbol>,
    pub objects: Vec<PlacedSymbol>,
    /// The size of each source file that is stored with it.
    pub imported: FxHashMap<String, u64>,
}

pub(crate) struct ReportResult {
    /// The mangled name. `None` for all kernels of the load.
    pub kernel: Option<String>,
    /// The index in `Report::loads`. `None` if the report lacks the cubin.
    pub load: Option<usize>,
    pub gpu: Option<Capability>,
    /// Whether it has numbers for single instructions.
    pub has_counts: bool,
}

impl Report {
    pub(crate) fn ran(&self, program: &str) -> bool {
        self.programs.iter().any(|name| name.contains(program))
    }
}

/// Whether a file that starts with `head` is an uncompressed report. A compressed report is
/// recognized only when it is decompressed.
pub(crate) fn is_report(head: &[u8]) -> bool {
    head.starts_with(MAGIC)
}

pub(crate) fn is_compressed(head: &[u8]) -> bool {
    head.starts_with(ZSTD_MAGIC)
}

/// Whether a file starts as a report does, compressed or not.
pub(crate) fn starts_report(file: &[u8]) -> bool {
    Blocks::of(file).is_ok()
}

/// What is kept of a metric until its name is known, which a later block may define.
struct MetricSummary {
    name: u32,
    /// Its value, if that is small enough to be a part of a compute capability.
    small: Option<u8>,
    has_instances: bool,
}

#[derive(Default)]
struct ReportReader {
    report: Report,
    numbers: LoadNumbers,
    results: IndexMap<(Option<String>, Option<usize>), Vec<MetricSummary>>,
    has_range: bool,
    awaits_result: bool,
    held: u64,
}

pub(crate) fn read(file: &[u8]) -> Result<Report> {
    let mut blocks = Blocks::of(file)?;
    let mut reader = ReportReader::default();
    while let Some(block) = blocks.next_block()? {
        reader.block(block)?;
    }
    reader.finish()
}

impl ReportReader {
    fn hold(&mut self, bytes: usize) -> Result<()> {
        self.held += bytes as u64;
        if self.held > REPORT_KEPT_BYTES {
            let what = "the data kept from the report";
            return Err(Error::too_large(what, REPORT_KEPT_BYTES));
        }
        Ok(())
    }

    fn block(&mut self, block: ReportBlock) -> Result<()> {
        self.hold(block.header_bytes.len())?;
        if block.header.sources > 0 {
            self.hold(block.payload.len())?;
        }
        block.each_message(|kind, message| {
            self.awaits_result = kind == MessageKind::Source;
            match kind {
                MessageKind::Source => self.source(block.process, message),
                _ => self.result(block.process, kind, message),
            }
        })?;
        let program = decoded(&block.header.process.program);
        self.report.programs.insert(file_name(&program).to_owned());
        let names = block
            .header
            .strings
            .into_iter()
            .flat_map(|table| table.strings);
        self.report.metric_names.extend(names);
        Ok(())
    }

    fn source(&mut self, process: usize, message: &[u8]) -> Result<()> {
        let source: SourceData = decode(message)?;
        let report = &mut self.report;
        report.highest_reference = report.highest_reference.max(source.reference);
        if !source.cubin.is_empty() {
            report.loads.push(CubinLoad {
                cubin: report.cubins.insert_full(source.cubin).0,
                ..CubinLoad::default()
            });
        }
        let Some(number) = self.numbers.of_source(process, message)? else {
            return Ok(());
        };
        let load = &mut report.loads[number];
        load.functions.extend(source.placements.functions);
        load.objects.extend(source.placements.objects);
        // A failed import leaves the file's name with no text.
        let files = source.imported.files.into_iter();
        for file in files.filter(|file| !file.content.is_empty()) {
            let path = decoded(&file.path).into_owned();
            load.imported
                .insert(path.clone(), file.content.len() as u64);
            report.imported.insert(path, file.content);
        }
        Ok(())
    }

    fn result(&mut self, process: usize, kind: MessageKind, message: &[u8]) -> Result<()> {
        let measured = Measured::by(kind, message)?;
        let references = measured.references.iter();
        let loads: IndexSet<usize> = references
            .filter_map(|&reference| self.numbers.get(process, reference))
            .collect();
        let mut keys = Vec::new();
        if kind == MessageKind::Kernel {
            let mangled = decoded(measured.mangled).into_owned();
            keys.push((Some(mangled), loads.first().copied()));
        } else {
            self.has_range = true;
            self.report.has_unlisted_kernels |= loads.is_empty();
            keys.extend(loads.into_iter().map(|load| (None, Some(load))));
        }
        // Most of a large report is further launches of the same kernels, whose metrics are not needed.
        for key in keys {
            if !self.results.contains_key(&key) {
                let metrics = summaries(kind, message)?;
                self.hold(measured.mangled.len() + message.len() / 64 + size_of_val(&*metrics))?;
                self.results.insert(key, metrics);
            }
        }
        Ok(())
    }

    fn finish(self) -> Result<Report> {
        if self.awaits_result {
            return Err(damaged(
                "the report ends with a cubin that has no profiling result",
            ));
        }
        let mut report = self.report;
        let mut is_measured = vec![false; report.loads.len()];
        for ((kernel, load), metrics) in self.results {
            let gpu = report.gpu_in(&metrics);
            if gpu.is_none() && kernel.is_some() {
                return Err(damaged("a profiling result does not record its GPU"));
            }
            if let Some(load) = load {
                is_measured[load] = true;
            }
            report.results.push(ReportResult {
                kernel,
                load,
                gpu,
                has_counts: metrics.iter().any(|metric| report.is_count(metric)),
            });
        }
        // A cubin that no result names can only be that of a range.
        for load in (0..report.loads.len()).filter(|&load| self.has_range && !is_measured[load]) {
            report.results.push(ReportResult {
                kernel: None,
                load: Some(load),
                gpu: None,
                has_counts: true,
            });
        }
        Ok(report)
    }
}

fn summaries(kind: MessageKind, result: &[u8]) -> Result<Vec<MetricSummary>> {
    let mut summaries = Vec::new();
    for field in wire::fields(result) {
        let field = field?;
        if field.tag != kind.metrics_tag() {
            continue;
        }
        let metric: Metric = decode(field.bytes)?;
        let summary = MetricSummary {
            name: metric.name,
            small: metric
                .value
                .number()
                .and_then(|value| value.try_into().ok()),
            has_instances: !metric.instances.is_empty(),
        };
        if summary.small.is_some() || summary.has_instances {
            summaries.push(summary);
        }
    }
    summaries.shrink_to_fit();
    Ok(summaries)
}

impl Report {
    fn metric_name(&self, index: u32) -> &[u8] {
        self.metric_names
            .get(index as usize)
            .map_or(&[], Vec::as_slice)
    }

    fn gpu_in(&self, metrics: &[MetricSummary]) -> Option<Capability> {
        let value = |name: &[u8]| {
            let metric = metrics
                .iter()
                .find(|metric| self.metric_name(metric.name) == name)?;
            metric.small.map(u32::from)
        };
        let major = value(b"device__attribute_compute_capability_major")?;
        let minor = value(b"device__attribute_compute_capability_minor")?;
        Some(Capability(major * 10 + minor))
    }

    fn is_count(&self, metric: &MetricSummary) -> bool {
        let of_instructions =
            regex::bytes::regex!("^((thread_)?inst_executed|smsp__pcsamp_|memory_)");
        metric.has_instances && of_instructions.is_match(self.metric_name(metric.name))
    }
}
