//! Parses fatbin containers and decompresses their entries. Each entry is one cubin, PTX text or
//! LTO IR for one architecture.

use super::{Image, bytes_at, c_text, damaged, u32_at, u64_at};
use crate::base::{Error, IMAGE_BYTES, Result};
use crate::gpu::{Arch, Capability, Code, CodeKind, Suffix};

pub(crate) const MAGIC: [u8; 4] = 0xBA55_ED50_u32.to_le_bytes();
const CONTAINER_HEADER: usize = 16;
const SHORTEST_ENTRY_HEADER: usize = 48;

const TILE_IR: u16 = 0x80;
/// Several cubins that are compressed together.
const CONCATENATED: u16 = 0x100;

const DEBUG: u64 = 0x2;
const OLD_COMPRESSION: u64 = 0x1000;
const LZ4: u64 = 0x2000;
const ZSTD: u64 = 0x8000;
const OBFUSCATED: u64 = 0x1_0000;
const SPECIFIC: u64 = 0x10_0000;
const FAMILY: u64 = 0x20_0000;

/// An entry's stored bytes, not yet decompressed.
#[derive(Clone, Copy)]
pub(crate) struct Payload<'a> {
    bytes: &'a [u8],
    flags: u64,
    pub size: u64,
    /// The start and the end of the image, if the payload has several.
    part: Option<(usize, usize)>,
}

pub(crate) type Entries<'a> = Vec<(Image, Payload<'a>)>;

/// Parses the consecutive containers in `bytes`.
pub(crate) fn containers(mut bytes: &[u8]) -> Result<Vec<Entries<'_>>> {
    let mut containers = Vec::new();
    // Linkers pad between containers with zeros.
    while let Some(start) = bytes.iter().position(|&byte| byte != 0) {
        bytes = &bytes[start..];
        if !bytes.starts_with(&MAGIC) {
            let number = containers.len() + 1;
            let message = format!("fatbin container {number} has no magic number");
            return Err(damaged(message));
        }
        let body = bytes.get(CONTAINER_HEADER..);
        let split = u64_at(bytes, 8).and_then(|size| body?.split_at_checked(size.try_into().ok()?));
        let (mut rest, after) = split
            .ok_or_else(|| damaged("a fatbin container is larger than its section or file"))?;
        let mut entries = Vec::new();
        let mut lacks_tile_lines = false;
        while !rest.is_empty() {
            let (header, payload, next) = split_entry(rest)
                .ok_or_else(|| damaged("a fatbin entry does not fit in its container"))?;
            match bytes_at(header, 0).map(u16::from_le_bytes) {
                // The cubin beside it has the same kernels.
                Some(TILE_IR) => {
                    lacks_tile_lines |= memchr::memmem::find(header, b"-lineinfo").is_none()
                }
                Some(CONCATENATED) => entries.extend(concatenated(header, payload)?),
                _ => entries.push(entry(header, payload)?),
            }
            rest = next;
        }
        if entries.is_empty() && lacks_tile_lines {
            return Err(Error::unsupported(
                "contains Tile IR with no cubin, and its options do not show line information; compile with `-lineinfo`, or check the command",
            ));
        }
        containers.push(entries);
        bytes = after;
    }
    Ok(containers)
}

/// Whether a container's header is followed by that of an entry.
pub(super) fn starts_with_entry(bytes: &[u8]) -> bool {
    bytes_at(bytes, CONTAINER_HEADER + 2) == Some([1, 1])
}

/// After its own 64 bytes, the header has a count, a length, and a header for each image. In those,
/// the size of the header is replaced by the image's offset in the decompressed payload.
fn concatenated<'a>(header: &[u8], payload: &'a [u8]) -> Result<Entries<'a>> {
    const OWN_BYTES: usize = 64;
    const MOST_IMAGES: u32 = 256;
    let broken = || damaged("a fatbin entry has a wrong list of images");
    let (_, whole) = entry(&[&[2, 0], &header[2..]].concat(), payload)?;
    let count = u32_at(header, OWN_BYTES)
        .filter(|count| *count <= MOST_IMAGES)
        .ok_or_else(broken)?;
    let mut rest = header.get(OWN_BYTES + 8..).unwrap_or_default();
    let mut next = |_| {
        let field = |at| {
            u32_at(rest, at)
                .map(|value| value as usize)
                .ok_or_else(broken)
        };
        let end_of = |at| Ok::<_, Error>(field(at)? + field(at + 4)? + 1);
        let mut length = OWN_BYTES.max(if field(36)? > 0 { end_of(32)? } else { 0 });
        if field(20)? > 0 {
            length = length.max(field(20)? + 8).max(end_of(field(20)?)?);
        }
        let start = field(4)?;
        let size = field(8)?;
        let (image, _) = entry(rest, &[])?;
        rest = rest.get(length.next_multiple_of(8)..).unwrap_or_default();
        let image = Image {
            compressed: true,
            stored_bytes: payload.len() / count as usize,
            ..image
        };
        Ok((
            image,
            Payload {
                part: Some((start, start + size)),
                ..whole
            },
        ))
    };
    (0..count).map(&mut next).collect()
}

fn split_entry(bytes: &[u8]) -> Option<(&[u8], &[u8], &[u8])> {
    let header_size = u32_at(bytes, 4)
        .map(|size| size as usize)
        .filter(|&size| size >= SHORTEST_ENTRY_HEADER)?;
    let (header, rest) = bytes.split_at_checked(header_size)?;
    let (payload, next) = rest.split_at_checked(u64_at(header, 8)?.try_into().ok()?)?;
    Some((header, payload, next))
}

fn entry<'a>(header: &[u8], payload: &'a [u8]) -> Result<(Image, Payload<'a>)> {
    let field = |offset| u32_at(header, offset).unwrap_or(0) as usize;
    let text = |descriptor| {
        let rest = header.get(field(descriptor)..)?;
        rest.get(..field(descriptor + 4)).map(c_text)
    };
    let kind = match bytes_at(header, 0).map_or(0, u16::from_le_bytes) {
        1 => CodeKind::Ptx,
        2 | 0x10 => CodeKind::Cubin,
        8 => CodeKind::Lto,
        other => {
            return Err(Error::unsupported(format!(
                "contains a fatbin entry of unknown kind {other:#x}"
            )));
        }
    };
    let flags = u64_at(header, 40).unwrap_or(0);
    let suffix = match flags {
        _ if flags & SPECIFIC != 0 => Suffix::Specific,
        _ if flags & FAMILY != 0 => Suffix::Family,
        _ => Suffix::None,
    };
    let compressed = flags & (LZ4 | ZSTD | OLD_COMPRESSION) != 0;
    let capability = Capability(field(28) as u32);
    let image = Image {
        code: Code::new(kind, Arch { capability, suffix }),
        identifier: text(32).unwrap_or_default().into_owned(),
        // In a cubin entry, the options descriptor points to binary data and not to text.
        options: Some(field(20))
            .filter(|&at| at != 0 && kind != CodeKind::Cubin)
            .and_then(text)
            .unwrap_or_default()
            .into_owned(),
        marked_debug: flags & DEBUG != 0,
        compressed,
        stored_bytes: payload.len(),
        contents: None,
    };
    if !compressed {
        return Ok((image, Payload::stored(payload)));
    }
    let bytes = payload
        .get(..field(16))
        .ok_or_else(|| damaged("the compressed data is larger than its fatbin entry"))?;
    let size = u64_at(header, 56).unwrap_or(0);
    Ok((
        image,
        Payload {
            bytes,
            flags,
            size,
            part: None,
        },
    ))
}

/// A decompression buffer and context that one thread reuses.
#[derive(Default)]
pub(crate) struct Scratch {
    buffer: Vec<u8>,
    zstd: Option<zstd::bulk::Decompressor<'static>>,
}

impl<'a> Payload<'a> {
    pub(crate) fn stored(bytes: &'a [u8]) -> Self {
        Self {
            bytes,
            flags: 0,
            size: bytes.len() as u64,
            part: None,
        }
    }

    pub(crate) fn open<'s>(&self, scratch: &'s mut Scratch) -> Result<&'s [u8]>
    where
        'a: 's,
    {
        let bytes = self.decompressed(scratch)?;
        let (start, end) = self.part.unwrap_or((0, bytes.len()));
        bytes
            .get(start..end)
            .ok_or_else(|| damaged("an image lies outside its fatbin entry"))
    }

    fn decompressed<'s>(&self, scratch: &'s mut Scratch) -> Result<&'s [u8]>
    where
        'a: 's,
    {
        if self.flags & (OBFUSCATED | OLD_COMPRESSION) != 0 {
            return Err(Error::unsupported(
                "contains device code that is obfuscated or uses a compression format older than CUDA 9",
            ));
        }
        if self.flags & (LZ4 | ZSTD) == 0 {
            return Ok(self.bytes);
        }
        if self.size > IMAGE_BYTES {
            let what = format!("a fatbin entry of {} bytes", self.size);
            return Err(Error::too_large(what, IMAGE_BYTES));
        }
        let size = self.size as usize;
        if scratch.buffer.len() < size {
            scratch.buffer = vec![0; size];
        }
        let buffer = &mut scratch.buffer[..size];
        let written = if self.flags & LZ4 != 0 {
            lz4::block::decompress_to_buffer(self.bytes, i32::try_from(size).ok(), buffer)
        } else {
            let zstd = scratch.zstd.get_or_insert_default();
            zstd.decompress_to_buffer(self.bytes, buffer)
        };
        if written.map_err(damaged)? != size {
            return Err(damaged(
                "a fatbin entry is smaller than the size in its header",
            ));
        }
        Ok(buffer)
    }
}
