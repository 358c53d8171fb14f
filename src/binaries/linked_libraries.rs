//! Reads which shared libraries an ELF file needs, and where the loader searches for them.

use super::NameBudget;
use crate::base::decoded;
use object::Endianness;
use object::elf::{DT_NEEDED, DT_RPATH, DT_RUNPATH, FileHeader64};
use object::read::elf::FileHeader;

#[derive(Default)]
pub(crate) struct Dynamic {
    pub needed: Vec<String>,
    /// These directories are searched first, and also apply to indirect dependencies.
    pub rpath: Vec<String>,
    pub runpath: Vec<String>,
}

/// Returns `None` if the file is not a 64-bit ELF file or its dynamic section is invalid.
pub(crate) fn read(bytes: &[u8]) -> Option<Dynamic> {
    let header = FileHeader64::<Endianness>::parse(bytes).ok()?;
    let endian = header.endian().ok()?;
    let sections = header.sections(endian, bytes).ok()?;
    let table = sections.dynamic_table(endian, bytes).ok()?;
    let mut dynamic = Dynamic::default();
    let budget = NameBudget::for_file(bytes);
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
