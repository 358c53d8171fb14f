//! Unwraps the entries of CuPy's kernel cache.

use super::u32_at;

/// Starts the list of the kernels' names, in the entry of a module with templates.
const NAMES: &[u8] = b"\x93CUPYNE\0";

/// The bytes after the checksum, which is SHA-1, or MD5 in older versions.
fn after_checksum(bytes: &[u8]) -> Option<&[u8]> {
    let digits = bytes
        .iter()
        .take(41)
        .take_while(|byte| byte.is_ascii_hexdigit())
        .count();
    let rest = &bytes[digits..];
    let is_code = rest.starts_with(NAMES) || super::is_binary(rest) || super::ptx::is_ptx(rest);
    if !matches!(digits, 32 | 40) || !is_code {
        return None;
    }
    Some(rest)
}

pub(crate) fn is_cupy_entry(head: &[u8]) -> bool {
    after_checksum(head).is_some()
}

/// The cubin or PTX of an entry. CuPy drops its last byte, which is always zero.
pub(super) fn code(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut rest = after_checksum(bytes)?;
    if let Some(list) = rest.strip_prefix(NAMES) {
        let skip = |rest: &[u8], _| rest.len().checked_sub(4 + u32_at(rest, 0)? as usize);
        let after = (0..u32_at(list, 0).unwrap_or(0))
            .try_fold(list.get(4..).unwrap_or_default(), |rest, at| {
                Some(&rest[rest.len() - skip(rest, at)?..])
            });
        // What is left of a damaged entry is reported as a damaged cubin.
        rest = after
            .filter(|code| super::is_binary(code) || super::ptx::is_ptx(code))
            .unwrap_or(&object::elf::ELFMAG);
    }
    Some([rest, &[0]].concat())
}
