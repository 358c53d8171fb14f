//! Visits the members of an `ar` archive.

use super::damaged;
use crate::base::{LONGEST_PATH, Result, decoded};
use object::read::archive::ArchiveFile;

pub(crate) fn is_ar(head: &[u8]) -> bool {
    head.starts_with(b"!<arch>\n") || head.starts_with(b"!<thin>\n")
}

/// A member of a thin archive has no contents. The archive stores only the path of its file.
pub(crate) fn visit<'a>(
    bytes: &'a [u8],
    mut each: impl FnMut(&str, Option<&'a [u8]>),
) -> Result<()> {
    let archive = ArchiveFile::parse(bytes)?;
    for member in archive.members() {
        let member = member?;
        if member.name().len() > LONGEST_PATH {
            return Err(damaged(
                "the name of an archive member is too long to be a path",
            ));
        }
        let name = decoded(member.name());
        let contents = if member.is_thin() {
            None
        } else {
            Some(member.data(bytes)?)
        };
        each(&name, contents);
    }
    // An archive that is truncated between two members looks complete, but its symbol index still
    // refers to the missing members.
    for symbol in archive.symbols()?.into_iter().flatten() {
        if symbol?.offset().0 >= bytes.len() as u64 {
            return Err(damaged("the archive's index refers to a missing member"));
        }
    }
    Ok(())
}
