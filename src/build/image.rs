//! Looks at the file that a disassembler is given.

use crate::profiling::{Image, Symbol};
use crate::{binary, disk};
use std::path::Path;

pub fn image_at(path: &Path) -> Image {
    let Ok(bytes) = disk::map(path) else { return Image::Absent };
    if !binary::is_cubin(&bytes) {
        return if binary::is_binary(&bytes) { Image::Container } else { Image::Other };
    }
    let reading = binary::read(path, &bytes, &[]);
    let functions =
        reading.binaries.iter().flat_map(|binary| &binary.modules).flat_map(binary::Module::functions);
    let symbols = functions.filter_map(|function| {
        Some(Symbol {
            mangled: function.mangled.clone(),
            index: function.symbol_index?,
            has_lines: function.rows > 0,
        })
    });
    if reading.faults.is_empty() { Image::Cubin(symbols.collect()) } else { Image::Absent }
}
