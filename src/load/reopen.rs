//! Opens a binary a second time, for what the facts do not keep.

use super::{STANDARD_INPUT, wheel};
use crate::base::disk;
use crate::binaries::{self, Binary, Fault, Reopened};
use std::io;

/// `namesakes` counts the earlier members of the archive that have the same name.
pub fn reopen<T>(
    binary: &Binary,
    namesakes: usize,
    read: impl FnOnce(Result<Reopened, Fault>) -> T,
) -> io::Result<T> {
    if binary.path.as_os_str() == STANDARD_INPUT {
        return Err(io::Error::other(
            "standard input cannot be read twice; name the file",
        ));
    }
    Ok(match binary.member.as_deref() {
        Some(member) if wheel::is_wheel(&binary.path) => {
            let (bytes, inner) = wheel::holder_of(&binary.path, member)?;
            read(binaries::reopen(&bytes, inner, namesakes))
        }
        member => read(binaries::reopen(
            &disk::map(&binary.path)?,
            member,
            namesakes,
        )),
    })
}
