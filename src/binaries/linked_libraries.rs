//! The shared libraries that a file asks the loader for.

use super::Budget;
use crate::base::text::decoded;
use object::Endianness;
use object::elf::{DT_NEEDED, DT_RPATH, DT_RUNPATH, FileHeader64};
use object::read::elf::FileHeader;

#[derive(Default)]
pub struct Dynamic {
    pub needed: Vec<String>,
    /// Searched first, and inherited by the libraries found.
    pub rpath: Vec<String>,
    pub runpath: Vec<String>,
}

/// `None` for anything but a dynamically linked ELF file.
pub fn read(bytes: &[u8]) -> Option<Dynamic> {
    let header = FileHeader64::<Endianness>::parse(bytes).ok()?;
    let endian = header.endian().ok()?;
    let table = header
        .sections(endian, bytes)
        .ok()?
        .dynamic_table(endian, bytes)
        .ok()?;
    let (mut dynamic, budget) = (Dynamic::default(), Budget::for_file(bytes));
    for entry in table.iter() {
        let list = match entry.tag {
            DT_NEEDED => &mut dynamic.needed,
            DT_RPATH => &mut dynamic.rpath,
            DT_RUNPATH => &mut dynamic.runpath,
            _ => continue,
        };
        let names = table.string(entry).ok()?;
        budget.spend(size_of::<String>() * names.len()).ok()?;
        list.extend(decoded(names).split(':').map(str::to_owned));
    }
    Some(dynamic)
}
