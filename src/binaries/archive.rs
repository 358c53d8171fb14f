//! Visits the members of an archive: `ar`, thin `ar` or zip.

use super::damaged;
use crate::base::{Error, LONGEST_PATH, Reason, Result, WHEEL_BYTES, WHEEL_MEMBER_BYTES, decoded};
use object::read::archive::ArchiveFile;
use std::io::{Cursor, Read};
use zip::ZipArchive;
use zip::result::ZipError;

pub(crate) enum Member<'a> {
    Stored(&'a [u8]),
    Inflated(Vec<u8>),
    /// A member of a thin archive. The archive stores only the path of the member's file.
    Elsewhere,
}

pub(crate) fn is_ar(head: &[u8]) -> bool {
    head.starts_with(b"!<arch>\n") || head.starts_with(b"!<thin>\n")
}

/// Calls `each` for the members whose names are `wanted`. A compressed member is skipped unless it
/// may contain device code.
/// An error in one member is passed to `each`. An error in the archive itself is returned.
pub(crate) fn visit<'a>(
    bytes: &'a [u8],
    mut wanted: impl FnMut(&str) -> bool,
    mut each: impl FnMut(&str, Result<Member<'a>>),
) -> Result<()> {
    if !is_ar(bytes) {
        let mut archive = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
        let mut budget = WHEEL_BYTES;
        for index in 0..archive.len() {
            let name = archive.name_for_index(index).and_then(Result::ok);
            let name = name.unwrap_or_default().into_owned();
            if wanted(&name)
                && let Some(bytes) = inflate(&mut archive, index, &mut budget).transpose()
            {
                each(&name, bytes.map(Member::Inflated));
            }
        }
        return Ok(());
    }
    let archive = ArchiveFile::parse(bytes)?;
    for member in archive.members() {
        let member = member?;
        if member.name().len() > LONGEST_PATH {
            return Err(damaged(
                "the name of an archive member is too long to be a path",
            ));
        }
        let name = decoded(member.name());
        if wanted(&name) {
            let contents = match member.is_thin() {
                true => Member::Elsewhere,
                false => Member::Stored(member.data(bytes)?),
            };
            each(&name, Ok(contents));
        }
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

fn inflate(
    archive: &mut ZipArchive<Cursor<&[u8]>>,
    index: usize,
    budget: &mut u64,
) -> Result<Option<Vec<u8>>> {
    let mut member = archive.by_index(index).map_err(|error| match error {
        ZipError::UnsupportedArchive(_) | ZipError::CompressionMethodNotSupported(_) => {
            Error::unsupported(error)
        }
        _ => Error::damaged(error),
    })?;
    let (size, mut bytes) = (member.size(), Vec::new());
    let mut head = member.by_ref().take(super::HEAD_BYTES as u64);
    head.read_to_end(&mut bytes).map_err(Error::damaged)?;
    if !super::may_hold_device_code(&bytes) {
        return Ok(None);
    }
    if size > WHEEL_MEMBER_BYTES {
        return Err(Error::too_large(
            "the uncompressed size",
            WHEEL_MEMBER_BYTES,
        ));
    }
    let over_budget = || Error::too_large("the size of the wheel's binaries", WHEEL_BYTES);
    *budget = budget.checked_sub(size).ok_or_else(over_budget)?;
    bytes
        .try_reserve_exact(size as usize)
        .map_err(|error| Error::new(Reason::Limit, error))?;
    let mut rest = member.take(size);
    rest.read_to_end(&mut bytes).map_err(Error::damaged)?;
    if bytes.len() as u64 != size {
        return Err(damaged(
            "the member's size differs from the size recorded in the archive",
        ));
    }
    Ok(Some(bytes))
}
