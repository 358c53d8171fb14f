//! Names the files that can hold device code in a form that is not read: archives and device IR.

use super::item::Item;
use super::{Loaded, survey};
use crate::base::{Error, Result, Skip, disk, extension, file_name};
use crate::binaries::archive;
use crate::builds::Build;
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};

const ZIP: &[u8] = b"PK\x03\x04";
const NVVM: &[u8] = b"\xed\x43\x4e\x7f";
const TILE_IR: &[u8] = b"\x7fTileIR\0";
const BITCODE: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];
const TAR_BLOCK: usize = 512;

fn is_tar(head: &[u8]) -> bool {
    head.get(257..262) == Some(b"ustar")
}

/// For the formats that start like a kind that is read: a Debian package is an `ar` archive, and
/// Nsight Compute compresses its reports with Zstandard.
pub(crate) fn is_package(name: &str, head: &[u8]) -> bool {
    let inner = name.strip_suffix(".zst").map(extension);
    head.starts_with(b"!<arch>\ndebian-binary")
        || name.ends_with(".tzst")
        || inner.is_some_and(|inner| !inner.starts_with("ncu-rep"))
}

pub(crate) fn is_archive(head: &[u8]) -> bool {
    // gzip, xz, LZMA, LZ4, compress, 7-Zip, RAR, RPM and SquashFS.
    let magics: [&[u8]; 10] = [
        ZIP,
        b"\x1f\x8b",
        b"\xfd7zXZ\0",
        b"\x5d\0\0\x80\0",
        b"\x04\x22\x4d\x18",
        b"\x1f\x9d",
        b"7z\xbc\xaf",
        b"Rar!\x1a",
        b"\xed\xab\xee\xdb",
        b"hsqs",
    ];
    let is_bzip2 = head.starts_with(b"BZh") && head.get(4..10) == Some(b"1AY&SY");
    is_tar(head) || is_bzip2 || magics.iter().any(|magic| head.starts_with(magic))
}

pub(crate) fn is_ir(head: &[u8]) -> bool {
    let mut magics = [NVVM, TILE_IR].into_iter().chain(BITCODE);
    magics.any(|magic| head.starts_with(magic))
}

fn names_device_code(name: &str) -> bool {
    matches!(
        extension(name),
        "cubin" | "fatbin" | "ptx" | "optixir" | "ltoir"
    )
}

/// Whether the names that can be seen without unpacking show device code.
fn lists_device_code(path: &Path, bytes: &[u8]) -> bool {
    let mut found = names_device_code(&path.with_extension("").to_string_lossy());
    if bytes.starts_with(ZIP) {
        let note = |name: &str| {
            found |= names_device_code(name);
            false
        };
        _ = archive::visit(bytes, note, |_, _| {});
    }
    let mut rest = bytes;
    while !found && rest.len() >= TAR_BLOCK && is_tar(rest) {
        let field = |range| String::from_utf8_lossy(&rest[range]).replace('\0', "");
        found = names_device_code(&field(0..100));
        let size = u32::from_str_radix(field(124..136).trim(), 8).unwrap_or(u32::MAX) as usize;
        rest = rest
            .get((1 + size.div_ceil(TAR_BLOCK)) * TAR_BLOCK..)
            .unwrap_or_default();
    }
    found
}

pub(crate) fn read_archive(item: &Item, loaded: &mut Loaded) -> Result<()> {
    if item.is_named
        || survey::is_own(item.path, loaded)
            && disk::map(item.path, |bytes| lists_device_code(item.path, bytes))?
    {
        return Err(Error::unsupported(
            "lineinfo-lint does not read this kind of archive; unpack it and check the contents",
        ));
    }
    loaded.survey.has_unread_archive = true;
    loaded.coverage.skip(item.path, Skip::Archive);
    Ok(())
}

pub(crate) fn unread_ir() -> Error {
    Error::unsupported(
        "lineinfo-lint does not read compiler IR (OptiX IR, LTO IR, LLVM bitcode or Tile IR); check the build or the log that produces it",
    )
}

pub(crate) fn report_ir(_: &Path, files: Vec<PathBuf>, loaded: &mut Loaded) {
    let compiles = loaded
        .input
        .builds
        .iter()
        .filter(|_| !files.is_empty())
        .flat_map(Build::device_compiles);
    let made = compiles.flat_map(|command| command.outputs().into_iter().chain(command.sources()));
    let read = loaded
        .input
        .binaries
        .iter()
        .filter(|binary| !binary.modules.is_empty());
    // Builds copy such files and keep them as intermediates, so only the stem of the name counts.
    let stem = |path: &Path| {
        file_name(&path.to_string_lossy())
            .split('.')
            .next()
            .map(str::to_owned)
    };
    let judged: FxHashSet<_> = made
        .chain(read.map(|binary| binary.path.clone()))
        .map(|path| stem(&path))
        .collect();
    for path in &files {
        loaded.attempt(path, |loaded| {
            let is_for_device = disk::map(path, |bytes| {
                !BITCODE.iter().any(|magic| bytes.starts_with(magic))
                    || memchr::memmem::find(bytes, b"nvptx").is_some()
            })?;
            let why = match stem(path) {
                _ if !is_for_device => Skip::Bitcode,
                Some(stem) if stem == "libdevice" => Skip::VendorLibrary,
                stem if judged.contains(&stem) => Skip::JudgedIr,
                _ if !survey::is_own(path, loaded) => Skip::Vendored,
                _ => return Err(unread_ir()),
            };
            loaded.coverage.skip(path, why);
            Ok(())
        });
    }
}
