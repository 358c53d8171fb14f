//! Reads what a report measured for each instruction.

use super::Report;
use super::blocks::{Blocks, LoadNumbers, Measured, MessageKind};
use super::messages::{Metric, decode, tag};
use super::wire::fields;
use crate::base::Result;
use crate::binaries::cubin::Cubin;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::ops::Range;

/// A number is `None` if the report did not collect it.
#[derive(Default, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Counts {
    /// The warp stall samples.
    pub samples: Option<u64>,
    /// The instructions that warps executed.
    pub executed: Option<u64>,
}

impl Counts {
    pub(crate) fn add(&mut self, other: Self) {
        let sum = |one: Option<u64>, other: Option<u64>| match (one, other) {
            (Some(one), Some(other)) => Some(one.saturating_add(other)),
            _ => one.or(other),
        };
        self.samples = sum(self.samples, other.samples);
        self.executed = sum(self.executed, other.executed);
    }

    /// Zero for each number that was collected.
    fn emptied(self) -> Self {
        Self {
            samples: self.samples.and(Some(0)),
            executed: self.executed.and(Some(0)),
        }
    }
}

/// The sums over all launches, for the code of one section of a cubin.
#[derive(Default, Clone)]
pub(crate) struct SectionCounts {
    by_offset: BTreeMap<u64, Counts>,
    pub total: Counts,
    pub launches: usize,
}

impl SectionCounts {
    pub(crate) fn within(&self, offsets: &Range<u64>) -> Counts {
        let mut sum = self.total.emptied();
        for (_, counts) in self
            .by_offset
            .range(offsets.start..offsets.end.max(offsets.start))
        {
            sum.add(*counts);
        }
        sum
    }
}

/// A section of code at the address where it was loaded.
struct LoadedSection {
    index: usize,
    size: u64,
}

/// The counts for the cubin at index `cubin` of `report`, by section. `report` was read from `file`.
pub(crate) fn counts(
    file: &[u8],
    report: &Report,
    cubin: usize,
) -> Result<FxHashMap<usize, SectionCounts>> {
    let layouts = layouts(report, cubin)?;
    let mut all = FxHashMap::<usize, SectionCounts>::default();
    let mut numbers = LoadNumbers::default();
    let mut blocks = Blocks::of(file)?;
    while let Some(block) = blocks.next_block()? {
        block.each_message(|kind, message| {
            if kind == MessageKind::Source {
                return numbers.of_source(block.process, message).map(drop);
            }
            let references = Measured::by(kind, message)?.references.into_iter();
            let loads: FxHashSet<usize> = references
                .filter_map(|reference| numbers.get(block.process, reference))
                .collect();
            for layout in loads.iter().filter_map(|load| layouts.get(load)) {
                add_result(&mut all, layout, instruction_counts(report, kind, message)?);
            }
            Ok(())
        })?;
    }
    Ok(all)
}

/// For each load of the cubin, its sections by their addresses.
fn layouts(
    report: &Report,
    cubin: usize,
) -> Result<FxHashMap<usize, BTreeMap<u64, LoadedSection>>> {
    let mut layouts = FxHashMap::default();
    let Some(bytes) = report.cubins.get_index(cubin) else {
        return Ok(layouts);
    };
    let parsed = Cubin::parse(bytes)?;
    let loads = report.loads.iter().enumerate();
    for (number, load) in loads.filter(|(_, load)| load.cubin == cubin) {
        let mut layout = BTreeMap::new();
        for placed in &load.functions {
            if let Some((index, offset)) = placed.symbol.and_then(|symbol| parsed.place_of(symbol))
            {
                let size = parsed.section_at(index)?.len() as u64;
                layout.insert(
                    placed.address.wrapping_sub(offset),
                    LoadedSection { index, size },
                );
            }
        }
        layouts.insert(number, layout);
    }
    Ok(layouts)
}

fn add_result(
    all: &mut FxHashMap<usize, SectionCounts>,
    layout: &BTreeMap<u64, LoadedSection>,
    instructions: Vec<(u64, Counts)>,
) {
    let mut collected = Counts::default();
    let mut reached = FxHashSet::default();
    for (address, counts) in instructions {
        collected.add(counts.emptied());
        if let Some((start, section)) = layout.range(..=address).next_back()
            && address - start < section.size
        {
            let sums = all.entry(section.index).or_default();
            sums.by_offset
                .entry(address - start)
                .or_default()
                .add(counts);
            sums.total.add(counts);
            reached.insert(section.index);
        }
    }
    for section in reached {
        let sums = all.entry(section).or_default();
        sums.launches += 1;
        sums.total.add(collected);
    }
}

/// Each number of a result, with the address of its instruction.
fn instruction_counts(
    report: &Report,
    kind: MessageKind,
    result: &[u8],
) -> Result<Vec<(u64, Counts)>> {
    let mut all = Vec::new();
    for field in fields(result) {
        let field = field?;
        if field.tag != kind.metrics_tag() {
            continue;
        }
        let name = fields(field.bytes)
            .flatten()
            .find(|inner| inner.tag == tag::METRIC_NAME);
        let name = name.and_then(|name| name.number).unwrap_or(0);
        let counts_of: fn(Option<u64>) -> Counts = match report.metric_name(name as u32) {
            b"inst_executed" => |executed| Counts {
                executed,
                samples: None,
            },
            b"smsp__pcsamp_sample_count" => |samples| Counts {
                executed: None,
                samples,
            },
            _ => continue,
        };
        for instance in decode::<Metric>(field.bytes)?.instances {
            all.extend(
                instance
                    .id
                    .number()
                    .map(|address| (address, counts_of(instance.value.number()))),
            );
        }
    }
    Ok(all)
}
