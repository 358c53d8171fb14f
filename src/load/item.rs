//! One file or stream to read, with the first bytes that show what it is.

use super::{Loader, STANDARD_INPUT};
use crate::base::{Result, Source, disk};
use crate::binaries::HEAD_BYTES;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

static FILES_SEEN: AtomicUsize = AtomicUsize::new(0);

/// The number of files opened so far, as a measure of progress.
pub(crate) fn files_seen() -> usize {
    FILES_SEEN.load(Ordering::Relaxed)
}

pub(crate) struct Item<'a> {
    pub path: &'a Path,
    /// Whether the user named it. Otherwise it was found in a folder.
    pub is_named: bool,
    /// The bytes that were already taken from standard input.
    pub taken: &'a [u8],
}

/// Reads the first bytes of a file, or takes them from standard input.
pub(crate) fn head(path: &Path) -> Result<Vec<u8>> {
    FILES_SEEN.fetch_add(1, Ordering::Relaxed);
    let mut head = Vec::with_capacity(HEAD_BYTES);
    Item::found(path)
        .stream()?
        .take(HEAD_BYTES as u64)
        .read_to_end(&mut head)?;
    Ok(head)
}

impl<'a> Item<'a> {
    pub(crate) fn found(path: &'a Path) -> Self {
        Self {
            path,
            is_named: false,
            taken: &[],
        }
    }

    pub(crate) fn is_stdin(&self) -> bool {
        self.path.as_os_str() == STANDARD_INPUT
    }

    pub(crate) fn stream(&self) -> Result<Box<dyn Read + 'a>> {
        Ok(match self.is_stdin() {
            true => Box::new(self.taken.chain(io::stdin().lock())),
            false => Box::new(disk::open_regular(self.path)?),
        })
    }

    pub(crate) fn bytes(&self) -> Result<Box<dyn Deref<Target = [u8]> + Send>> {
        Ok(match self.is_stdin() {
            true => Box::new(disk::read_whole(self.stream()?, 0)?),
            false => Box::new(disk::map(self.path)?),
        })
    }

    /// Returns the text. Standard input is kept in memory as a file in the loader's base folder, so
    /// that it can be read again.
    pub(crate) fn source(&self, loader: &Loader) -> Result<Arc<Source>> {
        let path = loader.base.join(self.path);
        if self.is_stdin() {
            loader
                .files
                .substitute(Source::decode(&path, disk::read_whole(self.stream()?, 0)?));
        }
        loader.files.read(&path)
    }
}
