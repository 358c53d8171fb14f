//! The symbols, relocations and sections of a cubin, for comparing its code with another's.

use super::Cubin;
use crate::base::Result;
use crate::binaries::{damaged, u32_at, u64_at};
use object::read::elf::SectionHeader;
use object::{LittleEndian as LE, SymbolIndex, elf};
use rustc_hash::FxHashMap;

#[derive(Clone, Copy)]
pub(crate) struct ElfSymbol<'a> {
    pub name: &'a [u8],
    /// `None` if it is not defined here.
    pub section: Option<usize>,
    pub offset: u64,
    pub size: u64,
    pub is_function: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Relocation {
    pub offset: u64,
    pub kind: u32,
    pub addend: u64,
    pub symbol: u32,
}

/// The constants or the shared memory of one function.
pub(crate) struct OwnSection<'a> {
    pub index: usize,
    /// The index of the function's code.
    pub code: usize,
    pub bytes: &'a [u8],
    pub size: u64,
}

/// Parses the records directly, because CUDA 12.1 writes a wrong `sh_link` for these sections.
pub(super) fn relocations_in(bytes: &[u8], record_size: usize) -> impl Iterator<Item = Relocation> {
    bytes.chunks_exact(record_size).map(|record| Relocation {
        offset: u64_at(record, 0).unwrap_or(0),
        kind: u32_at(record, 8).unwrap_or(0),
        symbol: u32_at(record, 12).unwrap_or(0),
        addend: u64_at(record, 16).unwrap_or(0),
    })
}

impl<'a> Cubin<'a> {
    /// The section of a symbol, and its offset there.
    pub(crate) fn place_of(&self, symbol: u32) -> Option<(usize, u64)> {
        let index = SymbolIndex(symbol as usize);
        let symbol = self.symbols.symbol(index).ok()?;
        let section = self.symbols.symbol_section(LE, symbol, index).ok()??;
        Some((section.0, symbol.st_value.get(LE)))
    }

    /// In the order of the symbol table.
    pub(crate) fn all_symbols(&self) -> Result<Vec<ElfSymbol<'a>>> {
        let mut all = Vec::new();
        let mut unread = 16 * self.bytes.len();
        for (index, symbol) in self.symbols.enumerate() {
            let name = self.symbols.symbol_name(LE, symbol)?;
            unread = unread
                .checked_sub(name.len())
                .ok_or_else(|| damaged("names overlap"))?;
            let section = self.symbols.symbol_section(LE, symbol, index)?;
            all.push(ElfSymbol {
                name,
                section: section.map(|section| section.0),
                offset: symbol.st_value.get(LE),
                size: symbol.st_size.get(LE),
                is_function: symbol.st_type() == elf::STT_FUNC,
            });
        }
        Ok(all)
    }

    /// Empty for a variable that starts as zeros or is defined elsewhere.
    pub(crate) fn initial_value(&self, symbol: &ElfSymbol) -> &'a [u8] {
        let value = || {
            let rest = self
                .stored_bytes(symbol.section?)?
                .get(symbol.offset as usize..)?;
            rest.get(..symbol.size as usize)
        };
        value().unwrap_or_default()
    }

    /// Relocatable code gives its zeroed and shared variables a section with a size and no bytes.
    fn stored_bytes(&self, index: usize) -> Option<&'a [u8]> {
        let section = self.sections.section(object::SectionIndex(index)).ok()?;
        let name = self.name_of(section);
        if name.starts_with(b".nv.shared") || name.starts_with(b".nv.global\0") {
            return None;
        }
        section.data(LE, self.bytes).ok()
    }

    /// The name continues to the end of the string table.
    fn name_of(&self, section: &elf::SectionHeader64<LE>) -> &'a [u8] {
        self.section_names
            .get(section.sh_name(LE) as usize..)
            .unwrap_or_default()
    }

    pub(crate) fn section_index(&self, name: &[u8]) -> Option<usize> {
        self.sections.iter().position(|section| {
            let rest = self.name_of(section).strip_prefix(name);
            rest.is_some_and(|rest| rest.starts_with(&[0]))
        })
    }

    /// Leaves out the bank with a kernel's parameters.
    pub(crate) fn sections_of_functions(&self) -> Vec<OwnSection<'a>> {
        let mut all = Vec::new();
        for prefix in [&b".nv.constant2."[..], b".nv.shared."] {
            for (index, section) in self.sections.iter().enumerate() {
                if self.name_of(section).starts_with(prefix) && section.sh_size(LE) > 0 {
                    all.push(OwnSection {
                        index,
                        code: section.sh_info(LE) as usize,
                        bytes: self.stored_bytes(index).unwrap_or_default(),
                        size: section.sh_size(LE),
                    });
                }
            }
        }
        all
    }

    /// The relocations of code and data, by the section that they change. Each list is sorted.
    pub(crate) fn relocations(&self) -> Result<FxHashMap<usize, Vec<Relocation>>> {
        let mut all = FxHashMap::<usize, Vec<Relocation>>::default();
        let mut unread = self.bytes.len();
        for section in self.sections.iter() {
            let record_size = match section.sh_type(LE) {
                elf::SHT_REL => 16,
                elf::SHT_RELA => 24,
                _ => continue,
            };
            let records = section.data(LE, self.bytes)?;
            unread = unread
                .checked_sub(records.len())
                .ok_or_else(|| damaged("sections overlap"))?;
            let list = all.entry(section.sh_info(LE) as usize).or_default();
            list.extend(relocations_in(records, record_size));
        }
        for list in all.values_mut() {
            list.sort();
        }
        Ok(all)
    }
}
