//! Creates and replaces files, and changes nothing about them but their contents.

use super::open_regular;
use crate::base::{Error, Result};
use std::fs::{self, File, Metadata};
use std::io::Write;
use std::path::Path;

/// Creates a file atomically. Fails if the name is taken, even by a broken link.
pub(crate) fn create(path: &Path, bytes: &[u8]) -> Result<()> {
    #[cfg_attr(not(unix), allow(unused_mut))]
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut file = builder.tempfile_in(path.parent().unwrap_or(path))?;
    file.write_all(bytes)?;
    file.persist_noclobber(path)
        .map_err(|failure| failure.error)?;
    Ok(())
}

/// Replaces the contents of a regular file. Fails if the file no longer contains `expected`.
///
/// The replacement is atomic, unless a new file would lose the owner or the hard links.
pub(crate) fn replace(path: &Path, expected: &[u8], bytes: &[u8]) -> Result<()> {
    let path = path.canonicalize()?;
    let metadata = open_regular(&path)?.metadata()?;
    if metadata.permissions().readonly() {
        return Err(Error::unreadable("the file is read-only"));
    }
    // Writing the copy first also shows that the disk has room.
    let mut copy = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    copy.write_all(bytes)?;
    let can_stand_in = take_identity(copy.as_file(), &metadata);
    copy.as_file().set_permissions(metadata.permissions())?;
    copy.as_file().sync_all()?;
    match fs::read(&path)? {
        // The file was already changed under another of its names.
        now if now == bytes => {}
        now if now != expected => return Err(Error::damaged("the file changed after it was read")),
        _ if can_stand_in => _ = copy.persist(&path).map_err(|failure| failure.error)?,
        _ => {
            drop(copy);
            let mut file = File::options().write(true).open(&path)?;
            file.write_all(bytes)?;
            file.set_len(bytes.len() as u64)?;
            file.sync_all()?;
        }
    }
    Ok(())
}

/// Gives `copy` the owner and group of the original. Returns whether it can take the original's place.
#[cfg(unix)]
fn take_identity(copy: &File, original: &Metadata) -> bool {
    use std::os::unix::fs::{MetadataExt, fchown};
    original.nlink() == 1 && fchown(copy, Some(original.uid()), Some(original.gid())).is_ok()
}

#[cfg(not(unix))]
fn take_identity(_: &File, _: &Metadata) -> bool {
    true
}
