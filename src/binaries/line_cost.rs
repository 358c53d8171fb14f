//! Estimates how many bytes of an image are line information or debug information.

use super::Image;
use object::LittleEndian as LE;
use object::elf::{SectionHeader64, Sym64};
use object::read::elf::SectionHeader;
use rustc_hash::FxHashSet;

const CODE_ALIGNMENT: usize = 128;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct LineCost {
    pub bytes: usize,
    pub is_upper_bound: bool,
}

impl std::iter::Sum for LineCost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), |sum, cost| Self {
            bytes: sum.bytes.saturating_add(cost.bytes),
            is_upper_bound: sum.is_upper_bound || cost.is_upper_bound,
        })
    }
}

impl Image {
    pub(crate) fn line_cost(&self) -> LineCost {
        let inside = match &self.contents {
            Some(contents) => contents.line_bytes,
            None if self.options.contains("-generate-line-info") => self.stored_bytes,
            None => 0,
        };
        if inside == 0 {
            return LineCost::default();
        }
        // The entry header contains the source name only if there is line information. The header
        // of a PTX entry also contains the flag.
        let is_line_flag = |option: &&str| option.ends_with("-line-info");
        let flag = self.options.split(' ').find(is_line_flag).unwrap_or("");
        let header = [&*self.identifier, flag].map(|text| text.len().next_multiple_of(8));
        let is_upper_bound = self.compressed || self.contents.is_none();
        // An upper bound must also include the alignment padding in the neighboring cubin.
        let padding = if is_upper_bound { CODE_ALIGNMENT } else { 0 };
        LineCost {
            bytes: inside.min(self.stored_bytes) + header.iter().sum::<usize>() + padding,
            is_upper_bound,
        }
    }
}

/// Returns the size of the debug sections, including their headers, symbols and names.
/// `.debug_frame` is not counted, because every cubin has it.
pub(crate) fn of_sections(sections: &[(&[u8], &SectionHeader64<LE>)]) -> usize {
    const PREFIXES: [&[u8]; 3] = [b".nv.merc", b".rela", b".rel"];
    let mut total = 0usize;
    let mut counted = FxHashSet::default();
    for &(name, section) in sections {
        let stem = PREFIXES.iter().fold(name, |name, prefix| {
            name.strip_prefix(*prefix).unwrap_or(name)
        });
        if !(stem.starts_with(b".debug_") || stem.starts_with(b".nv_debug_"))
            || stem.starts_with(b".debug_frame")
        {
            continue;
        }
        // Two sections may refer to the same bytes, which are counted once.
        let size = section.sh_size(LE);
        if counted.insert((section.sh_offset(LE), size)) {
            total = total.saturating_add(size as usize);
        }
        let has_symbol = memchr::memmem::find(name, b".rel").is_none();
        let symbol = usize::from(has_symbol) * size_of::<Sym64<LE>>();
        // The name is stored twice: as a section name and as a symbol name.
        total =
            total.saturating_add(size_of::<SectionHeader64<LE>>() + symbol + 2 * (name.len() + 1));
    }
    total
}
