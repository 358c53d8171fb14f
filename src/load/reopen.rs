//! Opens a binary a second time, to read the machine code that the facts do not keep.

use crate::base::{Error, Result, disk};
use crate::binaries::package::{self, Allowance, Visitor, Walker};
use crate::binaries::{self, Binary, Reopened};
use std::io::Read;

/// Keeps the bytes of one member of a package.
struct Extractor<'n> {
    name: &'n str,
    bytes: Option<Result<Vec<u8>>>,
}

impl Visitor for Extractor<'_> {
    fn wants(&mut self, name: &str) -> bool {
        self.bytes.is_none() && self.name.starts_with(name)
    }

    fn binary(&mut self, name: &str, _: &[u8], content: &mut dyn Read) -> Result<()> {
        if name == self.name {
            self.bytes = Some(package::whole(content));
        }
        Ok(())
    }

    fn fault(&mut self, _: &str, _: Error) {}
}

/// `namesakes` is the number of earlier archive members that have the same name.
pub(crate) fn reopen<T>(
    binary: &Binary,
    namesakes: usize,
    read: impl FnOnce(&mut Reopened) -> T,
) -> Result<T> {
    if !binary.path.is_absolute() {
        return Err(Error::unreadable(
            "standard input or a pipe cannot be read twice; pass the path of the file instead",
        ));
    }
    disk::map(&binary.path, |file| {
        let Some(packaged) = &binary.packaged else {
            return binaries::reopen(file, binary, namesakes, read);
        };
        let mut extractor = Extractor {
            name: &packaged.entry,
            bytes: None,
        };
        Walker::new(&mut extractor, &Allowance::for_package()).bytes(file)?;
        binaries::reopen(
            &extractor.bytes.unwrap_or(Ok(Vec::new()))?,
            binary,
            namesakes,
            read,
        )
    })?
}
