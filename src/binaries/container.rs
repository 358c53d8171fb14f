//! Finds the device code in host files: ELF, PE, COFF, Mach-O and archives of them.

use super::{archive, cubin, damaged, fatbin, ptx};
use crate::base::{ARCHIVE_DEPTH, Error, Result};
use object::SectionKind::{Data, ReadOnlyData, ReadOnlyDataWithRel, ReadOnlyString};
use object::{FileKind, Object, ObjectSection};

/// A file or archive member, and the device code in it.
pub(crate) struct Holder<'a> {
    pub member: Option<String>,
    pub bytes: &'a [u8],
    pub code: Result<DeviceCode<'a>>,
}

pub(crate) enum DeviceCode<'a> {
    Sections(Vec<(Section, &'a [u8])>),
    /// What a search of a part of the file found.
    Found(Vec<super::embedded::Piece<'a>>),
    Cubin,
    Ptx,
    /// A member of a thin archive. Its contents are in a separate file.
    Elsewhere,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Section {
    /// Consecutive fatbin containers.
    Fatbins,
    RelocatableFatbins,
    /// Any data, which may have device code in it.
    Data,
}

/// Whether a file that starts with `head` is a binary that may contain device code.
pub(crate) fn is_binary(head: &[u8]) -> bool {
    let magics: [&[u8]; 4] = [b"\x7fELF", b"!<arch>\n", b"!<thin>\n", &fatbin::MAGIC];
    magics.iter().any(|magic| head.starts_with(magic))
        || (head.contains(&0) && (head.starts_with(b"MZ") || FileKind::parse(head).is_ok()))
}

pub(crate) fn may_hold_device_code(head: &[u8]) -> bool {
    is_binary(head) || ptx::is_ptx(head) || super::is_cupy_entry(head)
}

/// Numba's cache keeps each kernel in such a file.
pub(crate) fn is_pickle(head: &[u8]) -> bool {
    matches!(head, [0x80, 4 | 5, 0x95, ..])
}

pub(crate) fn parts<'a>(
    bytes: &'a [u8],
    member: Option<String>,
    depth: usize,
    parts: &mut Vec<Holder<'a>>,
) {
    let code = if archive::is_ar(bytes) {
        match members(bytes, member.as_deref(), depth, parts) {
            Ok(()) => return,
            Err(fault) => Err(fault),
        }
    } else if bytes.starts_with(&fatbin::MAGIC) {
        Ok(DeviceCode::Sections(vec![(Section::Fatbins, bytes)]))
    } else if is_pickle(bytes) {
        Ok(DeviceCode::Sections(vec![(Section::Data, bytes)]))
    } else if cubin::is_cubin(bytes) {
        Ok(DeviceCode::Cubin)
    } else if is_binary(bytes) {
        sections(bytes).map(DeviceCode::Sections)
    } else if ptx::is_ptx(bytes) {
        Ok(DeviceCode::Ptx)
    } else {
        return;
    };
    parts.push(Holder {
        member,
        bytes,
        code,
    });
}

fn members<'a>(
    bytes: &'a [u8],
    outer: Option<&str>,
    depth: usize,
    found: &mut Vec<Holder<'a>>,
) -> Result<()> {
    if depth == ARCHIVE_DEPTH {
        let limit = format!("{ARCHIVE_DEPTH} levels");
        return Err(Error::limit("archive nesting", limit));
    }
    archive::visit(bytes, |name, contents| {
        let member = Some(outer.map_or(name.to_owned(), |outer| format!("{outer}/{name}")));
        match contents {
            Some(bytes) => parts(bytes, member, depth + 1, found),
            None => found.push(Holder {
                member,
                bytes: &[],
                code: Ok(DeviceCode::Elsewhere),
            }),
        }
    })
}

fn sections(bytes: &[u8]) -> Result<Vec<(Section, &[u8])>> {
    if matches!(FileKind::parse(bytes), Ok(FileKind::CoffImport)) {
        return Ok(Vec::new());
    }
    let mut found = Vec::new();
    let file = object::File::parse(bytes)?;
    if let object::File::Pe64(image) = &file {
        let last = image.section_table().max_section_file_offset();
        let header = &image.nt_headers().file_header;
        let symbols = header.pointer_to_symbol_table.get(object::LittleEndian);
        if last > bytes.len() as u64 || (symbols != 0 && file.symbols().next().is_none()) {
            return Err(damaged(
                "the PE file ends before its last section or symbol table",
            ));
        }
    }
    for section in file.sections() {
        // PE files truncate section names to 8 bytes.
        match section.name_bytes()? {
            b".nv_fatbin" | b".nv_fatb" | b"__nv_fatbin" => {
                found.push((Section::Fatbins, section.data()?))
            }
            b"__nv_relfatbin" | b"__nv_rel" => {
                found.push((Section::RelocatableFatbins, section.data()?))
            }
            b".llvm.offloading" if section.size() > 0 => {
                return Err(Error::unsupported(
                    "contains clang offload code that is not linked yet; check the linked program instead",
                ));
            }
            _ if matches!(
                section.kind(),
                Data | ReadOnlyData | ReadOnlyDataWithRel | ReadOnlyString
            ) =>
            {
                found.push((Section::Data, section.data()?))
            }
            _ => {}
        }
    }
    if found.iter().map(|(_, data)| data.len()).sum::<usize>() > bytes.len() {
        return Err(damaged("sections overlap"));
    }
    Ok(found)
}

/// Returns the `.rodata` section of a linked ELF file. The strings in that section show which
/// static libraries were linked in.
pub(crate) fn constants(bytes: &[u8]) -> &[u8] {
    let file = object::File::parse(bytes)
        .ok()
        .filter(|file| file.kind() != object::ObjectKind::Relocatable);
    file.and_then(|file| file.section_by_name(".rodata")?.data().ok())
        .unwrap_or_default()
}
