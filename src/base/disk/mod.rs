//! Reads and replaces files. It opens only regular files, and limits their size.

mod files;

pub(crate) use files::Files;

use super::{Error, Result, TEXT_FILE_BYTES};
use ignore::WalkBuilder;
use memmap2::Mmap;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;

/// Everything under `folder`, sorted by name. It includes the files that git ignores.
pub(crate) fn walk(folder: &Path) -> WalkBuilder {
    let mut walk = WalkBuilder::new(folder);
    walk.standard_filters(false).sort_by_file_name(Ord::cmp);
    walk
}

/// Refuses pipes and devices, because opening one could block forever.
pub(crate) fn open_regular(path: &Path) -> Result<File> {
    let open = || match fs::metadata(path)?.is_file() {
        true => Ok(File::open(path)?),
        false => Err(Error::unreadable("not a regular file")),
    };
    open().map_err(|error: Error| error.in_file(path))
}

// Mapping is the only way to read a large library without copying it.
#[allow(unsafe_code)]
pub(crate) fn map(path: &Path) -> Result<Mmap> {
    // SAFETY: the bytes are only read. The file must not be truncated while it is mapped.
    Ok(unsafe { Mmap::map(&open_regular(path)?) }?)
}

/// Reads a stream into memory. `size` is its expected length, or 0 if that is unknown.
pub(crate) fn read_whole(stream: impl Read, size: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if size <= TEXT_FILE_BYTES {
        bytes.reserve(size as usize);
        stream.take(TEXT_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    }
    if size.max(bytes.len() as u64) > TEXT_FILE_BYTES {
        return Err(Error::too_large("the file size", TEXT_FILE_BYTES));
    }
    Ok(bytes)
}

/// Whether `path` is inside `root`, after following links.
pub(crate) fn lies_within(path: &Path, root: &Path) -> bool {
    path.canonicalize()
        .is_ok_and(|path| root.canonicalize().is_ok_and(|root| path.starts_with(root)))
}

/// The repository that contains `folder`, or the folder itself if there is none.
pub(crate) fn project_root(folder: &Path) -> &Path {
    folder
        .ancestors()
        .find(|folder| folder.join(".git").exists())
        .unwrap_or(folder)
}

pub(crate) fn modified(path: &Path) -> Option<std::time::SystemTime> {
    path.metadata().ok()?.modified().ok()
}

/// Replaces a file atomically and keeps its mode. Fails if the file no longer contains `expected`.
pub(crate) fn replace(path: &Path, expected: &[u8], bytes: &[u8]) -> Result<()> {
    let path = path.canonicalize()?;
    let permissions = open_regular(&path)?.metadata()?.permissions();
    if permissions.readonly() {
        return Err(Error::unreadable("the file is read-only"));
    }
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.write_all(bytes)?;
    file.as_file().set_permissions(permissions)?;
    file.as_file().sync_all()?;
    if fs::read(&path)? != expected {
        return Err(Error::damaged("the file changed after it was read"));
    }
    file.persist(&path)
        .map(drop)
        .map_err(|failure| failure.error.into())
}
