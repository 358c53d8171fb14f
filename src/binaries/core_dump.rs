//! Reads where the threads of a GPU core dump failed. NVIDIA's `cudacoredump.h` has the layouts.
//!
//! A dump is an ELF file with a section for each table. A table describes one row of another table,
//! and names that table in `sh_link` and the row in `sh_info`.

use super::cubin::{Cubin, is_cubin};
use super::{c_text, damaged, u32_at, u64_at};
use crate::base::{DUMPED_STACK_DEPTH, DUMPED_STACKS, Result};
use indexmap::IndexMap;
use object::LittleEndian as LE;
use object::elf::{self, FileHeader64, SectionHeader64};
use object::read::elf::{FileHeader, SectionHeader, SectionTable};
use rustc_hash::FxHashMap;
use std::cell::Cell;
use std::ops::Range;

/// The types of the sections, counted from `SHT_LOUSER`.
#[derive(Clone, Copy)]
enum DumpTable {
    Cubin = 7,
    Callers = 8,
    Devices = 9,
    Multiprocessors = 11,
    Blocks = 13,
    Warps = 14,
    Threads = 15,
}

/// What the warps that failed in the same way have in common.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct DumpedStack {
    pub exception: GpuException,
    /// The instruction that failed. Most exceptions arrive late, so the thread has run past it.
    pub failed_at: Option<u64>,
    pub stopped_at: Option<u64>,
    /// Return addresses, innermost first.
    pub callers: Vec<u64>,
}

/// The first of the warps that have one stack.
pub(crate) struct DumpedWarp {
    pub gpu: String,
    /// The indices of its block and its thread. `None` if the warp had ended.
    pub thread: Option<[[u32; 3]; 2]>,
    pub count: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct GpuException(u32);

impl GpuException {
    const NONE: Self = Self(0);

    /// In the order of `CUDBGException_t`.
    pub(crate) fn name(self) -> String {
        const NAMES: [&str; 22] = [
            "No exception",
            "Lane Illegal Address",
            "Lane User Stack Overflow",
            "Device Hardware Stack Overflow",
            "Warp Illegal Instruction",
            "Warp Out-of-range Address",
            "Warp Misaligned Address",
            "Warp Invalid Address Space",
            "Warp Invalid PC",
            "Warp Hardware Stack Overflow",
            "Device Illegal Address",
            "Lane Misaligned Address",
            "Warp Assert",
            "Lane Syscall Error",
            "Warp Illegal Address",
            "Lane Nonmigratable System Atomic",
            "Lane Invalid System Atomic",
            "Cluster Out-of-range Address",
            "Cluster Block Not Present",
            "Warp Stack Canary",
            "Warp Tensor Memory Access",
            "Warp Tensor Memory Leak",
        ];
        match NAMES.get(self.0 as usize) {
            Some(name) => (*name).to_owned(),
            None => format!("Exception {}", self.0),
        }
    }
}

pub(crate) struct CoreDump<'a> {
    /// Those that failed. If none did, as in a dump of a program that hangs, all that ran.
    pub stacks: IndexMap<DumpedStack, DumpedWarp>,
    /// The warps with further stacks, beyond the limit.
    pub unlisted: usize,
    /// Each cubin as it was loaded. Its sections have their addresses.
    pub cubins: Vec<&'a [u8]>,
    code: Vec<LoadedCode>,
}

struct LoadedCode {
    addresses: Range<u64>,
    cubin: usize,
    section: usize,
}

/// An instruction, by its place in one of a dump's cubins.
pub(crate) struct DumpedInstruction {
    pub cubin: usize,
    pub section: usize,
    pub offset: u64,
}

pub(crate) fn is_core_dump(head: &[u8]) -> bool {
    const CORE: [u8; 2] = [4, 0];
    is_cubin(head) && head[16..18] == CORE
}

impl<'a> CoreDump<'a> {
    pub(crate) fn read(bytes: &'a [u8]) -> Result<Self> {
        let tables = DumpTables::of(bytes)?;
        let mut dump = Self {
            stacks: IndexMap::new(),
            unlisted: 0,
            cubins: Vec::new(),
            code: Vec::new(),
        };
        for section in tables
            .sections
            .iter()
            .filter(|section| kind_of(section) == DumpTable::Cubin as u32)
        {
            let cubin = tables.data(section)?;
            // A module that is not a cubin holds no address of interest.
            let Ok(parsed) = Cubin::parse(cubin) else {
                continue;
            };
            for (section, addresses) in parsed.loaded_code() {
                dump.code.push(LoadedCode {
                    addresses,
                    cubin: dump.cubins.len(),
                    section,
                });
            }
            dump.cubins.push(cubin);
        }
        dump.code.sort_by_key(|code| code.addresses.start);
        let names = tables.sections.section_by_name(LE, b".strtab");
        let names = names.map_or(Ok(&[][..]), |(_, section)| tables.data(section))?;
        for device in tables.rows(DumpTable::Devices, DumpRow::ROOT)? {
            let gpu = name_of(device, names);
            for multiprocessor in tables.rows(DumpTable::Multiprocessors, device)? {
                dump.add_multiprocessor(&tables, multiprocessor, &gpu)?;
            }
        }
        if dump.stacks.is_empty() {
            return Err(crate::base::Error::unsupported(
                "no kernel was running when this dump was written",
            ));
        }
        Ok(dump)
    }

    pub(crate) fn instruction(&self, address: u64) -> Option<DumpedInstruction> {
        let next = self
            .code
            .partition_point(|code| code.addresses.start <= address);
        let code = &self.code[next.checked_sub(1)?];
        if !code.addresses.contains(&address) {
            return None;
        }
        Some(DumpedInstruction {
            cubin: code.cubin,
            section: code.section,
            offset: address - code.addresses.start,
        })
    }

    fn add_multiprocessor(
        &mut self,
        tables: &DumpTables<'a>,
        row: DumpRow<'a>,
        gpu: &str,
    ) -> Result<()> {
        let exception = GpuException(row.number(8));
        let mut has_failed_warp = false;
        for block in tables.rows(DumpTable::Blocks, row)? {
            for warp in tables.rows(DumpTable::Warps, block)? {
                let Some((stack, thread)) = tables.stack_of(warp, exception)? else {
                    continue;
                };
                has_failed_warp |= stack.exception != GpuException::NONE;
                self.add(stack, gpu, Some([block.indices(8), thread]));
            }
        }
        if exception != GpuException::NONE && !has_failed_warp {
            let stack = DumpedStack {
                exception,
                failed_at: row.address_if(16, 12),
                stopped_at: None,
                callers: Vec::new(),
            };
            self.add(stack, gpu, None);
        }
        Ok(())
    }

    fn add(&mut self, stack: DumpedStack, gpu: &str, thread: Option<[[u32; 3]; 2]>) {
        let has_failed = |stack: &DumpedStack| stack.exception != GpuException::NONE;
        let knows_failure = self
            .stacks
            .first()
            .is_some_and(|(first, _)| has_failed(first));
        if knows_failure && !has_failed(&stack) {
            return;
        }
        if has_failed(&stack) && !knows_failure {
            self.stacks.clear();
            self.unlisted = 0;
        }
        if self.stacks.len() == DUMPED_STACKS && !self.stacks.contains_key(&stack) {
            self.unlisted += 1;
            return;
        }
        let first = || DumpedWarp {
            gpu: gpu.to_owned(),
            thread,
            count: 0,
        };
        self.stacks.entry(stack).or_insert_with(first).count += 1;
    }
}

#[derive(Clone, Copy)]
struct DumpRow<'a> {
    bytes: &'a [u8],
    section: u32,
    index: u32,
}

impl DumpRow<'_> {
    const ROOT: Self = Self {
        bytes: &[],
        section: 0,
        index: 0,
    };

    /// An older driver writes shorter rows, and what they lack is zero.
    fn number(self, offset: usize) -> u32 {
        u32_at(self.bytes, offset).unwrap_or(0)
    }

    fn indices(self, offset: usize) -> [u32; 3] {
        [0, 4, 8].map(|axis| self.number(offset + axis))
    }

    fn address_if(self, offset: usize, validity: usize) -> Option<u64> {
        if self.number(validity) == 0 {
            return None;
        }
        u64_at(self.bytes, offset)
    }
}

struct DumpTables<'a> {
    bytes: &'a [u8],
    sections: SectionTable<'a, FileHeader64<LE>>,
    /// The index of each table, by its type and by the table and row that it describes.
    by_owner: FxHashMap<(u32, u32, u32), u32>,
    /// Sections can overlap, so a small file could otherwise take very long.
    unread: Cell<usize>,
}

fn name_of(device: DumpRow, names: &[u8]) -> String {
    const LONGEST: usize = 100;
    let rest = names.get(device.number(0) as usize..).unwrap_or_default();
    c_text(&rest[..rest.len().min(LONGEST)]).into_owned()
}

fn kind_of(section: &SectionHeader64<LE>) -> u32 {
    section.sh_type(LE).0.wrapping_sub(elf::SHT_LOUSER)
}

impl<'a> DumpTables<'a> {
    fn of(bytes: &'a [u8]) -> Result<Self> {
        let sections = FileHeader64::<LE>::parse(bytes)?.sections(LE, bytes)?;
        let mut by_owner = FxHashMap::default();
        for (index, section) in sections.enumerate() {
            by_owner.insert(
                (kind_of(section), section.sh_link(LE), section.sh_info(LE)),
                index.0 as u32,
            );
        }
        Ok(Self {
            bytes,
            sections,
            by_owner,
            unread: Cell::new(bytes.len()),
        })
    }

    fn data(&self, section: &SectionHeader64<LE>) -> Result<&'a [u8]> {
        let data = section.data(LE, self.bytes)?;
        let unread = self.unread.get().checked_sub(data.len());
        self.unread
            .set(unread.ok_or_else(|| damaged("sections overlap"))?);
        Ok(data)
    }

    /// The rows of the table that describes `owner`.
    fn rows(
        &self,
        table: DumpTable,
        owner: DumpRow,
    ) -> Result<impl Iterator<Item = DumpRow<'a>> + Clone + use<'a>> {
        const SHORTEST_ROW: usize = 8;
        let section = self
            .by_owner
            .get(&(table as u32, owner.section, owner.index))
            .copied()
            .unwrap_or(0);
        let header = self
            .sections
            .section(object::SectionIndex(section as usize))
            .ok();
        let data = header.map_or(Ok(&[][..]), |header| self.data(header))?;
        let size = header.map_or(0, |header| header.sh_entsize(LE) as usize);
        let rows = data.chunks_exact(size.max(SHORTEST_ROW)).zip(0..);
        Ok(rows.map(move |(bytes, index)| DumpRow {
            bytes,
            section,
            index,
        }))
    }

    /// The stack of the warp's first thread that failed, or else of its first thread, and that thread's indices.
    fn stack_of(
        &self,
        warp: DumpRow,
        of_multiprocessor: GpuException,
    ) -> Result<Option<(DumpedStack, [u32; 3])>> {
        let exception_of = |thread: &DumpRow| GpuException(thread.number(32));
        let mut threads = self.rows(DumpTable::Threads, warp)?;
        let failed = threads
            .clone()
            .find(|thread| exception_of(thread) != GpuException::NONE);
        let Some(thread) = failed.or(threads.next()) else {
            return Ok(None);
        };
        let failed_at = warp.address_if(0, 24);
        let exception = match failed {
            None if failed_at.is_some() => of_multiprocessor,
            _ => exception_of(&thread),
        };
        let mut callers: Vec<DumpRow> = self
            .rows(DumpTable::Callers, thread)?
            .take(DUMPED_STACK_DEPTH)
            .collect();
        callers.sort_by_key(|caller| caller.number(16));
        let stack = DumpedStack {
            exception,
            failed_at,
            stopped_at: u64_at(thread.bytes, 0),
            callers: callers
                .iter()
                .filter_map(|caller| u64_at(caller.bytes, 8))
                .collect(),
        };
        Ok(Some((stack, thread.indices(20))))
    }
}
