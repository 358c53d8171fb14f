//! Reading and replacing files: only regular ones, and only so large.

mod files;

pub use files::Files;

use crate::base::limits::TEXT_FILE_BYTES;
use ignore::WalkBuilder;
use memmap2::Mmap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

/// Everything under `folder` in the order of its names, git-ignored files too.
pub fn walk(folder: &Path) -> WalkBuilder {
    let mut walk = WalkBuilder::new(folder);
    walk.standard_filters(false).sort_by_file_name(Ord::cmp);
    walk
}

/// Opening a pipe or a device could wait for ever.
pub fn open_regular(path: &Path) -> io::Result<File> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other("not a regular file"));
    }
    File::open(path)
}

pub fn map(path: &Path) -> io::Result<Mmap> {
    // SAFETY: the bytes are only read. As with any mapping, the file must not be cut short meanwhile.
    unsafe { Mmap::map(&open_regular(path)?) }
}

pub fn too_large() -> io::Error {
    io::Error::new(
        io::ErrorKind::FileTooLarge,
        format!("larger than the limit of {TEXT_FILE_BYTES} bytes"),
    )
}

/// An I/O error without the `(os error 2)` that means nothing to a user.
pub fn cause(error: &io::Error) -> String {
    let text = error.to_string();
    text.split(" (os error").next().unwrap_or(&text).to_owned()
}

/// Whether `path` is inside `root`, once links are followed.
pub fn lies_within(path: &Path, root: &Path) -> bool {
    path.canonicalize()
        .is_ok_and(|path| root.canonicalize().is_ok_and(|root| path.starts_with(root)))
}

/// The repository that holds `folder`, else the folder itself.
pub fn project_root(folder: &Path) -> &Path {
    folder
        .ancestors()
        .find(|folder| folder.join(".git").exists())
        .unwrap_or(folder)
}

pub fn modified(path: &Path) -> Option<std::time::SystemTime> {
    path.metadata().ok()?.modified().ok()
}

/// Swaps a file's bytes in one step, keeping its mode, unless it no longer holds `expected`.
pub fn replace(path: &Path, expected: &[u8], bytes: &[u8]) -> io::Result<()> {
    let path = path.canonicalize()?;
    let permissions = open_regular(&path)?.metadata()?.permissions();
    if permissions.readonly() {
        return Err(io::Error::other("it is read-only"));
    }
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.write_all(bytes)?;
    file.as_file().set_permissions(permissions)?;
    file.as_file().sync_all()?;
    if fs::read(&path)? != expected {
        return Err(io::Error::other("it changed after it was read"));
    }
    file.persist(&path).map(drop).map_err(|error| error.error)
}
