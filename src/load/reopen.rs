//! Opens a binary a second time, to read the machine code that the facts do not keep.

use super::STANDARD_INPUT;
use crate::base::{Error, Result, disk};
use crate::binaries::archive::{self, Member};
use crate::binaries::{self, Binary, Reopened};

/// `namesakes` is the number of earlier archive members that have the same name.
pub(crate) fn reopen(
    binary: &Binary,
    namesakes: usize,
    read: impl FnOnce(&mut Reopened),
) -> Result<()> {
    if binary.path.as_os_str() == STANDARD_INPUT {
        return Err(Error::unreadable(
            "standard input cannot be read twice; pass the path of the file instead",
        ));
    }
    disk::map(&binary.path, |file| {
        open_member(file, binary.member.as_deref(), namesakes, read)
    })?
}

fn open_member(
    file: &[u8],
    member: Option<&str>,
    namesakes: usize,
    read: impl FnOnce(&mut Reopened),
) -> Result<()> {
    let mut holder = None;
    // In a wheel, the member is either a file or an object inside a static library.
    if let Some(member) = member.filter(|_| !archive::is_ar(file)) {
        let holds = |name: &str| {
            member
                .strip_prefix(name)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        archive::visit(file, holds, |name, found| {
            holder = Some((found, member.get(name.len() + 1..)))
        })?;
    }
    match holder {
        Some((Ok(Member::Inflated(bytes)), inner)) => {
            read(&mut binaries::reopen(&bytes, inner, namesakes)?)
        }
        _ => read(&mut binaries::reopen(file, member, namesakes)?),
    }
    Ok(())
}
