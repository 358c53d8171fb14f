//! Decodes a cubin's `.debug_line` section, including NVIDIA's opcodes for inlined calls.

use super::{NameBudget, SourceFile, damaged, u32_at};
use crate::base::Result;
use gimli::{
    AttributeValue, DebugLine, DebugLineOffset, DwLne, EndianSlice, LineInstruction, LineRow,
    LittleEndian, Reader,
};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

const INLINED_CALL: DwLne = DwLne(0x90);
const FUNCTION_NAME: DwLne = DwLne(0x91);

type Slice<'a> = EndianSlice<'a, LittleEndian>;

/// Combines a section index and an offset into one address. The code of every section starts at
/// offset 0, so the offset alone does not identify a function.
pub(crate) fn address(section: usize, offset: u64) -> u64 {
    ((section as u64) << 32) | (offset & u64::from(u32::MAX))
}

pub(crate) struct Table {
    /// The contents of `.debug_line`. Each relocated address has the form that `address` returns.
    pub program: Vec<u8>,
}

pub(crate) struct Row {
    /// The index of the code section, or 0 for a function that the linker removed.
    pub section: usize,
    pub file: Option<usize>,
    pub line: u64,
    pub offset: u64,
    /// The row's position in its sequence, starting at 1.
    pub number: usize,
    pub inlining: Option<Inlining>,
}

#[derive(Clone, Copy)]
pub(crate) struct Inlining {
    /// The `number` of the row that is the call site.
    pub call_site: usize,
    /// The offset of the inlined function's name in `.debug_str`.
    pub name: usize,
}

#[derive(Default)]
pub(crate) struct Covered {
    pub rows: u32,
    pub files: BTreeSet<usize>,
}

impl Table {
    /// Visits every row, and returns the list of files that `Row::file` indexes.
    pub(crate) fn walk(
        &self,
        budget: &NameBudget,
        mut visit: impl FnMut(Row),
    ) -> Result<Vec<SourceFile>> {
        let broken = |error: gimli::Error| damaged(format!("the line table is invalid: {error}"));
        let section = DebugLine::new(&self.program, LittleEndian);
        let mut offset = 0;
        let mut files = IndexSet::new();
        // There is usually no `.debug_info` to list the units, so read them one after another.
        while self.program.iter().skip(offset).any(|&byte| byte != 0) {
            let mut unit = section
                .program(DebugLineOffset(offset), 8, None, None)
                .map_err(broken)?;
            let header = unit.header().clone();
            offset += usize::from(header.format().initial_length_size()) + header.unit_length();
            // If the unit has inlined calls, the last 4 bytes of its header are the base offset of
            // its names in `.debug_str`. In other units the value is not used.
            let program_start = offset - header.raw_program_buf().len();
            let names =
                u32_at(&self.program, program_start.saturating_sub(4)).unwrap_or(0) as usize;
            let mut number = 0;
            let mut inlining = None;
            let mut unit_files = Vec::new();
            for entry in header.file_names() {
                let file = source_file(entry, &header);
                budget.spend(size_of::<SourceFile>() + file.path.len())?;
                let index = if file.is_placeholder() {
                    None
                } else {
                    Some(files.insert_full(file).0)
                };
                unit_files.push(index);
            }
            let mut instructions = header.instructions();
            let mut row = LineRow::new(&header);
            while let Some(instruction) = instructions.next_instruction(&header).map_err(broken)? {
                if let LineInstruction::UnknownExtended(opcode, operands) = instruction {
                    inlining = inlining_after(inlining, opcode, operands, names).map_err(broken)?;
                    continue;
                }
                if !row.execute(instruction, &mut unit).map_err(broken)? {
                    continue;
                }
                if row.end_sequence() {
                    number = 0;
                    inlining = None;
                } else {
                    number += 1;
                    visit(Row {
                        section: (row.address() >> 32) as usize,
                        file: (row.file_index() as usize)
                            .checked_sub(1)
                            .and_then(|index| *unit_files.get(index)?),
                        line: row.line().map_or(0, u64::from),
                        offset: row.address() & u64::from(u32::MAX),
                        number,
                        inlining,
                    });
                }
                row.reset(&header);
            }
        }
        Ok(files.into_iter().collect())
    }

    /// Returns the source files, and the row count and files of each code section. A row counts
    /// only if it has a section, a file and a nonzero line number.
    pub(crate) fn coverage(
        &self,
        budget: &NameBudget,
    ) -> Result<(Vec<SourceFile>, FxHashMap<usize, Covered>)> {
        let mut coverage = FxHashMap::<usize, Covered>::default();
        let mut last_lines = Vec::new();
        let mut files = self.walk(budget, |row| {
            if let Some(file) = row.file
                && row.section != 0
                && row.line != 0
            {
                let covered = coverage.entry(row.section).or_default();
                covered.rows = covered.rows.saturating_add(1);
                covered.files.insert(file);
                last_lines.resize(last_lines.len().max(file + 1), 0);
                last_lines[file] = row.line.max(last_lines[file]);
            }
        })?;
        for (file, line) in files.iter_mut().zip(last_lines) {
            file.last_line = line;
        }
        Ok((files, coverage))
    }
}

/// Returns the inlining state after an extended opcode. The state applies to all following rows
/// until an opcode changes it or the sequence ends. Call site 0 means "not inlined".
fn inlining_after(
    before: Option<Inlining>,
    opcode: DwLne,
    mut operands: Slice,
    names: usize,
) -> gimli::Result<Option<Inlining>> {
    let mut operand = || operands.read_uleb128().map(|value| value as usize);
    let call_site = match opcode {
        INLINED_CALL => operand()?,
        FUNCTION_NAME => before.map_or(0, |before| before.call_site),
        _ => return Ok(before),
    };
    if call_site == 0 {
        return Ok(None);
    }
    Ok(Some(Inlining {
        call_site,
        name: names.saturating_add(operand()?),
    }))
}

fn source_file(
    file: &gimli::FileEntry<Slice>,
    header: &gimli::LineProgramHeader<Slice>,
) -> SourceFile {
    let folder = inline_string(file.directory(header));
    let name = inline_string(Some(file.path_name()));
    let path = if folder.is_empty() || name.starts_with('/') {
        name
    } else {
        format!("{}/{name}", folder.trim_end_matches('/'))
    };
    SourceFile {
        path,
        size: Some(file.size()).filter(|&size| size > 0),
        modified: Some(file.timestamp()).filter(|&time| time > 0),
        last_line: 0,
    }
}

fn inline_string(value: Option<AttributeValue<Slice>>) -> String {
    match value {
        Some(AttributeValue::String(text)) => Slice::to_string_lossy(&text).into_owned(),
        _ => String::new(),
    }
}
