//! Decompresses and parses the images (cubins and PTX) of a file in parallel.
//!
//! A first pass reads only the headers and creates one job for each image that is needed. Each
//! worker reuses one decompression buffer and keeps only the parsed facts, so memory use depends on
//! the largest images and not on their number. The results are sorted back into file order, so the
//! output does not depend on thread timing.

use super::container::{self, DeviceCode, Holder, Section};
use super::embedded::{self, Piece};
use super::fatbin::{self, Entries, Payload, Scratch};
use super::report::{self, Report, SectionCounts};
use super::{Binary, Contents, Image, Module, NameBudget, cubin, cupy, ptx};
use crate::base::{Error, FILE_IMAGE_BYTES, IMAGE_BYTES, Result};
use crate::gpu::{Arch, Capability, Code, CodeKind, best_for, libraries};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::path::Path;

#[derive(Default)]
pub(crate) struct FileContents {
    pub binaries: Vec<Binary>,
    /// Each error, with the name of the archive member in which it occurred.
    pub faults: Vec<(Option<String>, Error)>,
    /// The paths of the members of a thin archive.
    pub thin_members: Vec<String>,
}

/// The indices of a binary, of a module in that binary, and of an image in that module.
type Slot = (usize, usize, usize);

struct DecodeTask<'a> {
    slot: Slot,
    kind: CodeKind,
    payload: Payload<'a>,
}

/// Reads the device code of one file. If `gpus` is not empty, only the images needed to check those
/// GPUs are parsed.
pub(crate) fn read(path: &Path, bytes: &[u8], gpus: &[Capability]) -> FileContents {
    if super::is_report(bytes) || super::is_compressed(bytes) {
        return super::profile::read(path, bytes);
    }
    let mut parts = Vec::new();
    let unwrapped = cupy::code(bytes);
    container::parts(unwrapped.as_deref().unwrap_or(bytes), None, 0, &mut parts);
    read_parts(path, parts, gpus, &NameBudget::for_file(bytes))
}

pub(super) fn read_parts(
    path: &Path,
    parts: Vec<Holder>,
    gpus: &[Capability],
    budget: &NameBudget,
) -> FileContents {
    let mut reading = FileContents::default();
    let mut jobs = Vec::new();
    for part in parts {
        if let Ok(DeviceCode::Elsewhere) = part.code {
            reading.thin_members.extend(part.member);
            continue;
        }
        let containers = match part.code.and_then(|code| containers(code, part.bytes)) {
            Ok(containers) if containers.is_empty() => continue,
            Ok(containers) => containers,
            Err(fault) => {
                reading.faults.push((part.member, fault));
                continue;
            }
        };
        let mut modules = Vec::new();
        for (section, entries) in containers {
            if !entries.is_empty()
                && entries
                    .iter()
                    .all(|(image, _)| is_lto_without_options(image))
            {
                let message = "contains LTO IR with no recorded options, which does not show whether it has line information; check the command that compiled it";
                reading
                    .faults
                    .push((part.member.clone(), Error::unknown(message)));
            }
            for index in wanted(&entries, gpus) {
                let (image, payload) = &entries[index];
                jobs.push(DecodeTask {
                    slot: (reading.binaries.len(), modules.len(), index),
                    kind: image.code.kind,
                    payload: *payload,
                });
            }
            modules.push(module_of(section, entries));
        }
        let static_libraries = libraries::static_libraries_in(container::constants(part.bytes));
        reading.binaries.push(Binary {
            path: path.to_owned(),
            member: part.member,
            packaged: None,
            has_saved_source: false,
            modules,
            dependency: None,
            static_libraries,
            producer: None,
            profile: None,
        });
    }

    let results = match run(jobs, budget) {
        Ok(results) => results,
        Err(fault) => {
            return FileContents {
                faults: vec![(None, fault)],
                ..FileContents::default()
            };
        }
    };
    store_results(&mut reading, results);
    reading
}

fn module_of(section: Section, entries: Entries) -> Module {
    Module {
        prebuilt_in: None,
        relocatable: section == Section::RelocatableFatbins
            || section == Section::Data && entries.iter().any(is_relocatable),
        is_embedded: section == Section::Data,
        frameworks: Vec::new(),
        images: entries.into_iter().map(|(image, _)| image).collect(),
    }
}

fn store_results(reading: &mut FileContents, results: Vec<Decoded>) {
    for ((binary, module, image), contents) in results {
        let binary = &mut reading.binaries[binary];
        let module = &mut binary.modules[module];
        match contents {
            Ok(contents) => {
                module.relocatable |= contents.relocatable;
                module.images[image].contents = Some(contents);
            }
            Err(fault) => reading.faults.push((binary.member.clone(), fault)),
        }
    }
}

fn is_lto_without_options(image: &Image) -> bool {
    image.code.kind == CodeKind::Lto && image.options.trim().is_empty()
}

type Decoded = (Slot, Result<Contents>);

/// Runs the jobs. If a limit for the whole file is exceeded, all results are discarded, because
/// thread timing decides which images finish before the limit is reached.
fn run(mut jobs: Vec<DecodeTask>, budget: &NameBudget) -> Result<Vec<Decoded>> {
    const WORTH_THREADS: u64 = 256 << 10;
    let sizes = jobs.iter().map(|job| job.payload.size);
    let total: u64 = sizes.filter(|&size| size <= IMAGE_BYTES).sum();
    if total > FILE_IMAGE_BYTES {
        return Err(Error::too_large(
            "the device code in this file",
            FILE_IMAGE_BYTES,
        ));
    }
    let decode = |scratch: &mut Scratch, job: &DecodeTask| {
        let read = |bytes: &[u8]| match job.kind {
            CodeKind::Cubin => cubin::contents(bytes, budget),
            CodeKind::Ptx | CodeKind::Lto => ptx::contents(bytes, budget),
        };
        let bytes = budget.check().and_then(|()| job.payload.open(scratch));
        (job.slot, bytes.and_then(read))
    };
    // Start the largest images first, so that the other threads do not wait for one at the end.
    jobs.sort_by_key(|job| Reverse(job.payload.size));
    let mut results: Vec<_> = if total < WORTH_THREADS {
        let mut scratch = Scratch::default();
        jobs.iter().map(|job| decode(&mut scratch, job)).collect()
    } else {
        let jobs = jobs.iter().par_bridge();
        jobs.map_init(Scratch::default, decode).collect()
    };
    budget.check()?;
    results.sort_by_key(|(slot, _)| *slot);
    Ok(results)
}

/// A relocatable cubin shows this once it is parsed.
fn is_relocatable((image, _): &(Image, Payload)) -> bool {
    image.code.kind == CodeKind::Lto || image.options.contains("--compile-only")
}

fn containers<'a>(code: DeviceCode<'a>, bytes: &'a [u8]) -> Result<Vec<(Section, Entries<'a>)>> {
    let pieces = match code {
        DeviceCode::Cubin => vec![(Section::Fatbins, Piece::Cubin(bytes))],
        DeviceCode::Ptx => vec![(Section::Fatbins, Piece::Ptx(bytes))],
        DeviceCode::Elsewhere => Vec::new(),
        DeviceCode::Found(pieces) => pieces
            .into_iter()
            .map(|piece| (Section::Data, piece))
            .collect(),
        DeviceCode::Sections(sections) => {
            let pieces = |(section, bytes)| match section {
                Section::Data => embedded::find(bytes, true)
                    .0
                    .into_iter()
                    .map(|piece| (section, piece))
                    .collect::<Vec<_>>(),
                _ => vec![(section, Piece::Fatbin(bytes))],
            };
            sections.into_iter().flat_map(pieces).collect()
        }
    };
    let mut all = Vec::new();
    for (section, piece) in pieces {
        let found = match piece {
            Piece::Cubin(bytes) => vec![loose_entries(CodeKind::Cubin, cubin::arch(bytes)?, bytes)],
            Piece::Ptx(bytes) => vec![loose_entries(CodeKind::Ptx, ptx::arch(bytes)?, bytes)],
            Piece::Fatbin(bytes) => fatbin::containers(bytes)?,
        };
        all.extend(found.into_iter().map(|entries| (section, entries)));
    }
    Ok(all)
}

fn loose_entries(kind: CodeKind, arch: Arch, bytes: &[u8]) -> Entries<'_> {
    let image = Image::loose(Code::new(kind, arch), bytes.len());
    vec![(image, Payload::stored(bytes))]
}

/// Returns the entries to parse: those that `gpus` load, or all if no GPU is given. LTO IR is never
/// parsed. If no GPU can load any entry, the smallest entry is parsed to get the names of the
/// affected kernels.
fn wanted(entries: &Entries, gpus: &[Capability]) -> Vec<usize> {
    let readable = (0..entries.len()).filter(|&index| entries[index].0.code.kind != CodeKind::Lto);
    let code = |index: usize| entries[index].0.code;
    let picked: Vec<Code> = gpus
        .iter()
        .filter_map(|&gpu| best_for(gpu, readable.clone().map(code)))
        .collect();
    if gpus.is_empty() {
        readable.collect()
    } else if picked.is_empty() {
        let smallest = readable.min_by_key(|&index| entries[index].1.size);
        smallest.into_iter().collect()
    } else {
        readable
            .filter(|&index| picked.contains(&code(index)))
            .collect()
    }
}

/// The images of one binary, in the same order as in the result of `read`.
pub(crate) struct Reopened<'a>(Images<'a>);

enum Images<'a> {
    Modules(Vec<(Section, Entries<'a>)>, Scratch),
    /// Each cubin of a report counts as one module.
    Report(&'a [u8], Box<Report>),
}

/// Opens a binary again to get the bytes of its images. An archive can contain several members with
/// the same name, and `namesakes` is the number of such members to skip.
pub(crate) fn reopen<T>(
    bytes: &[u8],
    binary: &Binary,
    namesakes: usize,
    read: impl FnOnce(&mut Reopened) -> T,
) -> Result<T> {
    if super::is_report(bytes) || super::is_compressed(bytes) {
        return Ok(read(&mut Reopened(Images::Report(
            bytes,
            report::read(bytes)?.into(),
        ))));
    }
    let mut parts = Vec::new();
    let unwrapped = cupy::code(bytes);
    match &binary.packaged {
        Some(packaged) if packaged.is_streamed => {
            let code = Ok(DeviceCode::Sections(vec![(Section::Data, bytes)]));
            parts.push(Holder {
                member: None,
                bytes,
                code,
            });
        }
        _ => container::parts(unwrapped.as_deref().unwrap_or(bytes), None, 0, &mut parts),
    }
    let member = binary
        .packaged
        .as_ref()
        .map_or(&binary.member, |packaged| &packaged.object);
    let modules = parts
        .into_iter()
        .filter(|part| part.member == *member)
        .filter_map(|part| part.code.and_then(|code| containers(code, part.bytes)).ok())
        .filter(|modules| !modules.is_empty())
        .nth(namesakes)
        .ok_or_else(super::changed)?;
    Ok(read(&mut Reopened(Images::Modules(
        modules,
        Scratch::default(),
    ))))
}

impl Reopened<'_> {
    /// What was measured in each section of a module. Empty unless this is a report.
    pub(crate) fn counts(&self, module: usize) -> Result<FxHashMap<usize, SectionCounts>> {
        match &self.0 {
            Images::Modules(..) => Ok(FxHashMap::default()),
            Images::Report(file, report) => report::counts(file, report, module),
        }
    }

    pub(crate) fn image(&mut self, module: usize, image: usize) -> Result<&[u8]> {
        match &mut self.0 {
            Images::Modules(modules, scratch) => {
                let (_, entries) = modules.get(module).ok_or_else(super::changed)?;
                let (_, payload) = entries.get(image).ok_or_else(super::changed)?;
                payload.open(scratch)
            }
            Images::Report(_, report) => {
                let cubin = report.cubins.get_index(module).ok_or_else(super::changed)?;
                Ok(cubin)
            }
        }
    }
}
