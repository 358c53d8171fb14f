//! Finds fatbins, cubins and PTX text in data, as `bin2c` and `include_str!` leave them. It also
//! finds the device code of a file that is read as a stream, whose section table comes last.

use super::{bytes_at, cubin, fatbin, ptx, u64_at};
use memchr::memmem;

/// A container's magic number, version and header size.
const FATBIN: &[u8] = b"\x50\xed\x55\xba\x01\0\x10\0";
const ELF: &[u8] = b"\x7fELF\x02\x01\x01";
const PTX: &[u8] = b".version ";
/// Enough to recognize each kind and to find the size of a binary one.
pub(super) const HEADER_BYTES: usize = 4096;

#[derive(Clone, Copy)]
pub(crate) enum Piece<'a> {
    Fatbin(&'a [u8]),
    Cubin(&'a [u8]),
    Ptx(&'a [u8]),
}

/// Also returns where the search must go on once more bytes follow. That is never inside a piece.
pub(super) fn find(bytes: &[u8], is_last: bool) -> (Vec<Piece<'_>>, usize) {
    let finders = [FATBIN, ELF, PTX].map(memmem::Finder::new);
    let mut pieces = Vec::new();
    let mut from = 0;
    let end = if is_last {
        bytes.len()
    } else {
        bytes.len().saturating_sub(HEADER_BYTES)
    };
    let mut next = finders.each_ref().map(|finder| finder.find(bytes));
    loop {
        for (at, finder) in next
            .iter_mut()
            .zip(&finders)
            .filter(|(at, _)| at.is_some_and(|at| at < from))
        {
            *at = finder.find(&bytes[from..]).map(|offset| from + offset);
        }
        let Some(start) = next
            .into_iter()
            .flatten()
            .min()
            .filter(|&start| start < end)
        else {
            return (pieces, from.max(end));
        };
        let rest = &bytes[start..];
        let size = size_of(rest);
        if size.is_some_and(|size| size >= rest.len()) && !is_last {
            return (pieces, start);
        }
        // A piece that is cut off is kept, so that its reader reports it.
        let piece = &rest[..size.map_or(1, |size| size.clamp(1, rest.len()))];
        pieces.extend(size.and_then(|_| match piece[0] {
            b'.' if ptx::is_module(piece) => Some(Piece::Ptx(piece)),
            b'.' => None,
            0x7f => Some(Piece::Cubin(piece)),
            _ => Some(Piece::Fatbin(piece)),
        }));
        from = start + piece.len();
    }
}

/// `None` if `bytes` only starts like a piece, as a constant in a library that handles them does.
fn size_of(bytes: &[u8]) -> Option<usize> {
    let size = match bytes[0] {
        b'.' => return ptx_size(bytes),
        0x7f if cubin::is_cubin(bytes) => elf_size(bytes)?,
        0x7f => return None,
        _ => {
            let size = u64_at(bytes, 8)?.checked_add(16)?;
            if !fatbin::starts_with_entry(bytes) {
                return None;
            }
            size
        }
    };
    size.try_into().ok()
}

/// The section table and the program headers come last.
pub(super) fn elf_size(bytes: &[u8]) -> Option<u64> {
    let number = |at| bytes_at(bytes, at).map(|pair| u64::from(u16::from_le_bytes(pair)));
    let end =
        |offset, size, count| u64_at(bytes, offset)?.checked_add(number(size)? * number(count)?);
    if !bytes.starts_with(ELF) {
        return None;
    }
    Some(end(32, 54, 56)?.max(end(40, 58, 60)?))
}

/// Other strings can follow the text with nothing between, so it ends at the first line outside a
/// block that is not PTX.
fn ptx_size(bytes: &[u8]) -> Option<usize> {
    let start = regex::bytes::regex!(r"(?-u)\A\.version \d+\.\d+[ \t]*\r?\n\s{0,8}\.target sm_\d");
    if !start.is_match(bytes) {
        return None;
    }
    let mut size = 0;
    let mut depth = 0usize;
    let line = regex::bytes::regex!(r"(?-u)\A[^\x00-\x08\n]*\n?");
    while let Some(found) = line.find(&bytes[size..]).filter(|found| !found.is_empty()) {
        let text = found.as_bytes().trim_ascii();
        let code = &text[..memmem::find(text, b"//").unwrap_or(text.len())];
        let is_unfinished = size + found.len() == bytes.len();
        let is_ptx = matches!(
            code.first(),
            None | Some(b'.' | b'(' | b')' | b'{' | b';' | b'/' | b'*')
        ) || code.ends_with(b"(")
            || code.ends_with(b";");
        if size > 0 && code.starts_with(PTX) || depth == 0 && !is_ptx && !is_unfinished {
            break;
        }
        let count = |brace| memchr::memchr_iter(brace, code).count();
        depth = (depth + count(b'{')).saturating_sub(count(b'}'));
        size += found.len();
    }
    Some(size)
}
