//! Visits the binaries in zip, tar, conda and Debian packages and in container images, as streams.
//! A member of a nested archive is named by the path of that archive, a slash, and its own path.

mod compression;
mod layers;

pub(crate) use compression::{Allowance, Compression};
pub(crate) use layers::Layers;

use super::{HEAD_BYTES, archive, may_hold_device_code};
use crate::base::{
    ARCHIVE_DEPTH, Error, HELD_MEMBER_BYTES, PACKAGE_NAME_BYTES, PACKAGE_RATIO, Result, XZ_BYTES,
    decoded,
};
use std::io::{self, Cursor, Read};
use zip::ZipArchive;
use zip::result::ZipError;

const TAR_BLOCK: u64 = 512;

pub(crate) trait Visitor {
    /// Whether to look into the file with this name.
    fn wants(&mut self, name: &str) -> bool;

    /// A file that starts like a binary. `head` is the start of `content`.
    fn binary(&mut self, name: &str, head: &[u8], content: &mut dyn Read) -> Result<()>;

    /// A file that is no binary and no archive that is read.
    fn other(&mut self, _name: &str, _head: &[u8]) {}

    fn fault(&mut self, name: &str, error: Error);
}

pub(crate) fn is_zip(head: &[u8]) -> bool {
    head.starts_with(b"PK\x03\x04")
}

fn is_tar(head: &[u8]) -> bool {
    head.get(257..262) == Some(b"ustar")
}

fn is_debian(head: &[u8]) -> bool {
    head.starts_with(b"!<arch>\ndebian-binary")
}

pub(crate) fn is_package(head: &[u8]) -> bool {
    needs_seeking(head) || is_tar(head) || Compression::of(head).is_some()
}

pub(crate) fn needs_seeking(head: &[u8]) -> bool {
    is_zip(head) || is_debian(head)
}

pub(crate) fn head_of(stream: &mut dyn Read) -> Result<Vec<u8>> {
    let mut head = Vec::with_capacity(HEAD_BYTES);
    stream
        .take(HEAD_BYTES as u64)
        .read_to_end(&mut head)
        .map_err(damaged)?;
    Ok(head)
}

pub(crate) fn whole(stream: &mut dyn Read) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    stream
        .take(HELD_MEMBER_BYTES)
        .read_to_end(&mut bytes)
        .map_err(damaged)?;
    match stream.read(&mut [0]).map_err(damaged)? {
        0 => Ok(bytes),
        _ => Err(Error::too_large(
            "the size of this member",
            HELD_MEMBER_BYTES,
        )),
    }
}

/// The names in a zip file.
pub(crate) fn zip_names(bytes: &[u8]) -> Vec<String> {
    let archive = ZipArchive::new(Cursor::new(bytes)).ok();
    let names = archive.iter().flat_map(|archive| archive.file_names());
    names.flatten().map(|name| name.into_owned()).collect()
}

/// A decoder gives only a message when a sound stream needs more memory than it may use.
fn damaged(what: impl ToString) -> Error {
    let message = what.to_string();
    if message.contains("too much memory") {
        return Error::too_large("the window of this zstd stream", XZ_BYTES);
    }
    super::damaged(message)
}

fn too_large() -> Error {
    Error::limit(
        "the decompressed size",
        format!("{PACKAGE_RATIO} times the size of the file"),
    )
}

pub(crate) struct Walker<'w> {
    visitor: &'w mut dyn Visitor,
    allowance: &'w Allowance,
    pub layers: Layers,
    name_bytes: usize,
}

impl<'w> Walker<'w> {
    pub(crate) fn new(visitor: &'w mut dyn Visitor, allowance: &'w Allowance) -> Self {
        Self {
            visitor,
            allowance,
            layers: Layers::default(),
            name_bytes: 0,
        }
    }

    /// Walks a whole file. An error in one member goes to the visitor.
    pub(crate) fn bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.allowance.earn(bytes.len() as u64);
        let result = if needs_seeking(bytes) {
            self.indexed("", bytes, 0)
        } else {
            self.content("", &mut &*bytes, 0)
        };
        self.within_limits().and(result)
    }

    /// The caller must raise the allowance, because only it sees the compressed bytes.
    pub(crate) fn stream(&mut self, mut stream: impl Read) -> Result<()> {
        let result = self.content("", &mut stream, 0);
        self.within_limits().and(result)
    }

    fn within_limits(&self) -> Result<()> {
        if self.name_bytes > PACKAGE_NAME_BYTES {
            Err(Error::too_large(
                "the size of the members' names",
                PACKAGE_NAME_BYTES,
            ))
        } else if self.allowance.left() == 0 {
            Err(too_large())
        } else {
            Ok(())
        }
    }

    /// Reads `stream` to its end, so that its checksum is verified.
    fn content(&mut self, name: &str, stream: &mut dyn Read, depth: usize) -> Result<()> {
        let head = head_of(stream)?;
        let mut stream = head.as_slice().chain(stream);
        if is_package(&head) && depth >= 2 * ARCHIVE_DEPTH {
            return Err(Error::limit(
                "archive nesting",
                format!("{ARCHIVE_DEPTH} levels"),
            ));
        }
        match Compression::of(&head) {
            Some(compression) => {
                let inner = compression.open(&mut stream).map_err(damaged)?;
                self.content(name, &mut self.allowance.spending(inner), depth + 1)?;
            }
            None if is_tar(&head) => self.tar(name, &mut stream, depth)?,
            None if needs_seeking(&head) => self.indexed(name, &whole(&mut stream)?, depth)?,
            None if may_hold_device_code(&head) => self.visitor.binary(name, &head, &mut stream)?,
            None if depth == 2 && Layers::may_be_described_by(name, &head) => {
                self.layers.describe(name, &mut stream)
            }
            None => self.visitor.other(name, &head),
        }
        io::copy(&mut stream, &mut io::sink())
            .map(drop)
            .map_err(damaged)
    }

    /// Returns the full name.
    fn enter(&mut self, archive: &str, path: &str) -> Result<String> {
        let path = path.trim_start_matches("./").trim_matches('/');
        let name = if archive.is_empty() {
            path.to_owned()
        } else {
            format!("{archive}/{path}")
        };
        self.name_bytes += 32 + name.len();
        self.within_limits().map(|()| name)
    }

    /// `depth` counts two for each archive around the member, and at most one for its compression.
    fn member(&mut self, name: &str, content: Result<impl Read>, depth: usize) {
        if self.visitor.wants(name)
            && let Err(error) = content.and_then(|content| {
                self.content(name, &mut self.allowance.spending(content), (depth | 1) + 1)
            })
            && self.within_limits().is_ok()
        {
            self.visitor.fault(name, error);
        }
    }

    fn indexed(&mut self, outer: &str, bytes: &[u8], depth: usize) -> Result<()> {
        if is_debian(bytes) {
            let mut data = None;
            archive::visit(bytes, |name, bytes| {
                if data.is_none() && name.starts_with("data.tar") {
                    data = bytes;
                }
            })?;
            return self.content(
                outer,
                &mut data.ok_or_else(|| damaged("the package has no `data.tar`"))?,
                depth + 1,
            );
        }
        let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
        if archive
            .decompressed_size()
            .is_some_and(|size| size >= self.allowance.left().into())
        {
            self.allowance.set(0);
        }
        for index in 0..archive.len() {
            let path = archive
                .name_for_index(index)
                .and_then(Result::ok)
                .unwrap_or_default()
                .into_owned();
            // A conda package is its `pkg-` archive. The other one has the recipe and the tests.
            let is_conda = |start| path.starts_with(start) && path.ends_with(".tar.zst");
            let name = self.enter(outer, if is_conda("pkg-") { "" } else { &path })?;
            let member = archive.by_index(index).map_err(|error| match error {
                ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_) => {
                    Error::unsupported(error)
                }
                _ => damaged(error),
            });
            if !is_conda("info-") {
                self.member(name.trim_end_matches('/'), member, depth);
            }
        }
        Ok(())
    }

    fn tar(&mut self, outer: &str, stream: &mut dyn Read, depth: usize) -> Result<()> {
        // The library holds a member's header in memory, and that header can be of any size.
        let header_bytes = Allowance::of(0);
        let mut archive = tar::Archive::new(header_bytes.spending(stream));
        // `cat one.tar two.tar` leaves an end marker in the middle.
        archive.set_ignore_zeros(true);
        let mut entries = archive.entries().map_err(damaged)?;
        loop {
            header_bytes.set(PACKAGE_NAME_BYTES as u64);
            let entry = entries.next().transpose();
            let header_size = PACKAGE_NAME_BYTES as u64 - header_bytes.left();
            if header_bytes.left() == 0 {
                return Err(Error::too_large(
                    "the header of a member",
                    PACKAGE_NAME_BYTES,
                ));
            }
            header_bytes.set(u64::MAX);
            // umoci ends a layer right after its last file, with no padding and no end marker.
            if header_size == 0 && Layers::is_layer(outer) {
                return Ok(());
            }
            let Some(mut entry) = entry.map_err(damaged)? else {
                if header_size < TAR_BLOCK && !Layers::is_layer(outer) {
                    return Err(damaged("the archive has no end marker"));
                }
                return Ok(());
            };
            let path = decoded(&entry.path_bytes()).into_owned();
            let name = self.enter(outer, &path)?;
            let kind = entry.header().entry_type();
            let size = entry.size();
            if depth / 2 == 1 {
                self.layers.add(
                    outer,
                    name[outer.len()..].trim_start_matches('/'),
                    kind.is_dir(),
                );
            }
            if kind.is_hard_link()
                && let Some(target) = entry.link_name_bytes()
            {
                let target = self.enter(outer, &decoded(&target))?;
                self.layers.add_link(target, name.clone());
            }
            let mut content = (&mut entry).take(size);
            if kind.is_file() || kind.is_contiguous() || kind.is_gnu_sparse() {
                self.member(&name, Ok(&mut content), depth);
            }
            io::copy(&mut self.allowance.spending(&mut content), &mut io::sink())
                .map_err(damaged)?;
            if content.limit() > 0 {
                return Err(damaged(format!("the archive ends inside `{path}`")));
            }
        }
    }
}
