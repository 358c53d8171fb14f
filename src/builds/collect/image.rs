//! Identifies the input file of a disassembler command and, for a cubin, lists its functions.

use crate::base::disk;
use crate::binaries;
use crate::toolchain::{DisassemblerInput, Symbol};
use std::path::Path;

pub(crate) fn image_at(path: &Path) -> DisassemblerInput {
    disk::map(path, |bytes| image_in(path, bytes)).unwrap_or(DisassemblerInput::Absent)
}

fn image_in(path: &Path, bytes: &[u8]) -> DisassemblerInput {
    if !binaries::is_cubin(bytes) {
        return if binaries::is_binary(bytes) {
            DisassemblerInput::Container
        } else {
            DisassemblerInput::Other
        };
    }
    let reading = binaries::read(path, bytes, &[]);
    let functions = reading
        .binaries
        .iter()
        .flat_map(binaries::Binary::functions);
    let symbols = functions.filter_map(|function| {
        Some(Symbol {
            mangled: function.mangled.clone(),
            index: function.symbol_index?,
            has_lines: function.rows > 0,
        })
    });
    if reading.faults.is_empty() {
        DisassemblerInput::Cubin(symbols.collect())
    } else {
        DisassemblerInput::Absent
    }
}
