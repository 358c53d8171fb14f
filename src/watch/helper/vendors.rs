//! Recognizes the compiles that NVIDIA's libraries make for themselves.

use crate::entry::Entry;
use crate::foreign::{self, Buffer, Text};
use crate::text::{self, after, file_name};

/// The path of the library of NVIDIA's that has its code at `address`, if there is one.
pub(crate) fn library_at(address: usize) -> Option<Buffer> {
    let mappings = foreign::read_file(Text::of(c"/proc/self/maps"))?;
    let mut lines = mappings.split(|&byte| byte == b'\n');
    let line = lines.find(|line| holds(line, address))?;
    let path = line.get(line.iter().position(|&byte| byte == b'/')?..)?;
    let name = after(file_name(path), b"lib")?;
    if !text::items(crate::VENDORS.value()?).any(|pattern| matches(pattern, name)) {
        return None;
    }
    Some(Buffer::of(&[path]))
}

/// Whether a library of NVIDIA's made this call. If so, the compile is listed as skipped.
pub(crate) fn skips_compile_by(caller: usize) -> bool {
    let Some(library) = library_at(caller) else {
        return false;
    };
    Entry::new("VendorCompile").text("path", &library).write();
    true
}

/// A line starts with a range such as `7f00-7f80`.
fn holds(line: &[u8], address: usize) -> bool {
    let mut bounds = line.split(|byte| !byte.is_ascii_hexdigit());
    let start = bounds.next().map(text::hexadecimal).unwrap_or(0);
    let end = bounds.next().map(text::hexadecimal).unwrap_or(0);
    (start..end).contains(&address)
}

/// `cublas` matches `cublas.so.12` and, as a wheel bundles it, `cublas-1a2b3c4d.so.12`.
fn matches(pattern: &[u8], name: &[u8]) -> bool {
    if let [start @ .., b'*'] = pattern {
        return after(name, start).is_some();
    }
    match after(name, pattern) {
        Some([b'.', ..]) => true,
        Some([b'-' | b'_', rest @ ..]) => rest
            .get(..8)
            .is_some_and(|hash| hash.iter().all(u8::is_ascii_hexdigit)),
        _ => false,
    }
}
