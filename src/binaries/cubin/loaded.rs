//! Cubins that the driver has loaded, as a core dump holds them.

use super::Cubin;
use crate::base::Result;
use object::LittleEndian as LE;
use object::elf;
use object::read::elf::SectionHeader;
use std::ops::Range;

const SYMBOL_BYTES: usize = 24;
const VALUE_OFFSET: usize = 8;

fn is_code(section: &elf::SectionHeader64<LE>) -> bool {
    section.sh_flags(LE).contains(elf::SHF_EXECINSTR)
}

impl Cubin<'_> {
    /// The index and the addresses of each section of code that was loaded.
    pub(crate) fn loaded_code(&self) -> impl Iterator<Item = (usize, Range<u64>)> {
        let sections = self.sections.iter().enumerate();
        let loaded = sections.filter(|(_, section)| is_code(section) && section.sh_addr(LE) > 0);
        loaded.map(|(index, section)| {
            let start = section.sh_addr(LE);
            (index, start..start.saturating_add(section.sh_size(LE)))
        })
    }
}

/// A copy that is the same whether the cubin was loaded or not. Functions count from the start of their
/// sections, and the bytes that the driver fills with addresses are zero. Variables keep only their names,
/// because a loaded cubin does not say where their values are.
pub(crate) fn without_addresses(bytes: &[u8]) -> Result<Vec<u8>> {
    let cubin = Cubin::parse(bytes)?;
    let mut copy = bytes.to_vec();
    let section_at = |index| cubin.sections.section(object::SectionIndex(index));
    let table = cubin
        .sections
        .iter()
        .find(|section| section.sh_type(LE) == elf::SHT_SYMTAB);
    let table_start = table.map_or(0, |table| table.sh_offset(LE) as usize);
    for (index, symbol) in cubin.all_symbols()?.iter().enumerate() {
        let Some(section) = symbol.section else {
            continue;
        };
        let value_and_size = &mut copy[table_start + index * SYMBOL_BYTES + VALUE_OFFSET..][..16];
        if !symbol.is_function {
            value_and_size.fill(0);
        } else if let Some(offset) = symbol.offset.checked_sub(section_at(section)?.sh_addr(LE)) {
            value_and_size[..8].copy_from_slice(&offset.to_le_bytes());
        }
    }
    for (index, relocations) in cubin.relocations()? {
        let Ok(section) = section_at(index) else {
            continue;
        };
        let size = section.data(LE, bytes)?.len();
        if size == 0 || !section.sh_flags(LE).contains(elf::SHF_ALLOC) {
            continue;
        }
        let contents = &mut copy[section.sh_offset(LE) as usize..][..size];
        // An instruction keeps its opcode and its predicate.
        let filled = if is_code(section) { 2..12 } else { 0..8 };
        for relocation in relocations {
            let rest = contents
                .get_mut(relocation.offset as usize..)
                .unwrap_or_default();
            rest.get_mut(filled.clone()).unwrap_or_default().fill(0);
        }
    }
    Ok(copy)
}
