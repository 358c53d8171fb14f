//! Names the files that can hold device code in a form that is not read: archives and device IR.

use super::item::Item;
use super::{Loaded, survey};
use crate::base::{Error, Result, Skip, disk, extension, file_name};
use crate::binaries::package;
use crate::builds::Build;
use regex::regex;
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};

const NVVM: &[u8] = b"\xed\x43\x4e\x7f";
const TILE_IR: &[u8] = b"\x7fTileIR\0";
const BITCODE: [&[u8]; 2] = [b"BC\xc0\xde", b"\xde\xc0\x17\x0b"];

/// LZMA, LZ4, compress, 7-Zip, RAR, RPM and SquashFS.
pub(crate) fn is_archive(head: &[u8]) -> bool {
    let magics: [&[u8]; 7] = [
        b"\x5d\0\0\x80\0",
        b"\x04\x22\x4d\x18",
        b"\x1f\x9d",
        b"7z\xbc\xaf",
        b"Rar!\x1a",
        b"\xed\xab\xee\xdb",
        b"hsqs",
    ];
    magics.iter().any(|magic| head.starts_with(magic))
}

pub(crate) fn is_device_ir(head: &[u8]) -> bool {
    head.starts_with(NVVM) || head.starts_with(TILE_IR)
}

/// What a file of one of NVIDIA's other tools is, and what to check instead.
pub(super) fn other_tool(extension: &str) -> Option<&'static str> {
    Some(match extension {
        "nsys-rep" | "qdrep" | "qdstrm" => {
            "this is an Nsight Systems report, which holds no device code and never shows a kernel's source; check the program, or a report from `ncu -o REPORT`"
        }
        "nvvp" | "nvprof" => {
            "this is a profile from nvprof or the Visual Profiler, which is not read; check the program, with `--profiler nvvp`"
        }
        "nvcudmp" => "this is a GPU core dump, which is not read; check the program that crashed",
        "engine" | "plan" | "trt" => {
            "this may be a TensorRT engine, whose kernels NVIDIA builds without line information; check the library of your plugin"
        }
        _ => return None,
    })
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
    names_device_code(&path.with_extension("").to_string_lossy())
        || package::is_zip(bytes)
            && package::zip_names(bytes)
                .iter()
                .any(|name| names_device_code(name))
}

/// Many formats for documents and data are compressed, or are ZIP files. Only a name shows an archive.
fn is_document(path: &Path) -> bool {
    let name = path.to_string_lossy().to_ascii_lowercase();
    let compressed = regex!(r"\.(gz|bz2|xz|zst|lz4|lzma|z)$");
    let inner = compressed.replace(file_name(&name), "");
    let of_code = regex!(
        r"\.(zip|tar|tgz|txz|tzst|tbz2?|7z|rar|rpm|deb|conda|whl|egg|jar|nupkg|sif|sqsh|squashfs|cpio|so|o|a|dll|exe|lib|bin|\d+)$"
    );
    inner.contains('.') && !of_code.is_match(&inner)
}

pub(crate) fn read_archive(item: &Item, loaded: &mut Loaded) -> Result<()> {
    if item.is_named
        || survey::is_own(item.path, loaded)
            && disk::map(item.path, |bytes| lists_device_code(item.path, bytes))?
    {
        return Err(Error::unsupported(if item.is_named {
            "lineinfo-lint does not read this kind of archive; unpack it and check the contents"
        } else {
            "this archive has device code, and is not read as a part of a folder; name it, or unpack it"
        }));
    }
    if is_document(item.path) {
        return Ok(());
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
    if files.is_empty() {
        return;
    }
    let compiles = loaded.input.builds.iter().flat_map(Build::device_compiles);
    let made = compiles.flat_map(|command| command.outputs().into_iter().chain(command.sources()));
    let read = loaded
        .input
        .binaries
        .iter()
        .filter(|binary| !binary.modules.is_empty());
    let judged: FxHashSet<_> = made
        .chain(read.map(|binary| binary.path.clone()))
        .map(|path| stem_of(&path))
        .collect();
    for path in &files {
        loaded.attempt(path, |loaded| {
            let is_for_device = disk::map(path, |bytes| {
                !BITCODE.iter().any(|magic| bytes.starts_with(magic))
                    || memchr::memmem::find(bytes, b"nvptx").is_some()
            })?;
            let why = match stem_of(path) {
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

/// Builds copy such files and keep them as intermediates, so only the stem of the name counts.
fn stem_of(path: &Path) -> Option<String> {
    file_name(&path.to_string_lossy())
        .split('.')
        .next()
        .map(str::to_owned)
}
