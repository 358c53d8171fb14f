//! One file or stream to read, with the first bytes that show what it is.

use super::{Loaded, Loader, STANDARD_INPUT};
use crate::base::{Result, Source, disk};
use crate::binaries::HEAD_BYTES;
use std::io::{self, Read};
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
    pub pipe: Option<&'a std::fs::File>,
    /// The bytes that were already taken from standard input or the pipe.
    pub taken: &'a [u8],
}

impl<'a> Item<'a> {
    pub(crate) fn found(path: &'a Path) -> Self {
        Self {
            path,
            is_named: false,
            pipe: None,
            taken: &[],
        }
    }

    /// Whether it can be read only once.
    pub(crate) fn is_stream(&self) -> bool {
        self.pipe.is_some() || self.path.as_os_str() == STANDARD_INPUT
    }

    /// Reads the first bytes of a file, or takes them from a stream.
    pub(crate) fn head(&self) -> Result<Vec<u8>> {
        FILES_SEEN.fetch_add(1, Ordering::Relaxed);
        let mut head = Vec::with_capacity(HEAD_BYTES);
        self.stream()?
            .take(HEAD_BYTES as u64)
            .read_to_end(&mut head)?;
        Ok(head)
    }

    pub(crate) fn stream(&self) -> Result<Box<dyn Read + 'a>> {
        Ok(match self.pipe {
            Some(pipe) => Box::new(self.taken.chain(pipe)),
            None if self.is_stream() => Box::new(self.taken.chain(io::stdin().lock())),
            None => Box::new(disk::Stream::open(self.path)?),
        })
    }

    /// Passes the bytes to `read`. If the file is truncated meanwhile, what `read` added is removed.
    pub(super) fn read_bytes<T>(
        &self,
        loaded: &mut Loaded,
        read: impl FnOnce(&[u8], &mut Loaded) -> T,
    ) -> Result<T> {
        if self.is_stream() {
            return Ok(read(&disk::read_whole(self.stream()?, 0)?, loaded));
        }
        let binaries = loaded.input.binaries.len();
        let unchecked = loaded.coverage.unchecked.len();
        disk::map(self.path, |bytes| read(bytes, loaded)).inspect_err(|_| {
            loaded.input.binaries.truncate(binaries);
            loaded.coverage.unchecked.truncate(unchecked);
        })
    }

    /// Returns the text. Standard input is kept in memory as a file in the loader's base folder, so
    /// that it can be read again.
    pub(crate) fn source(&self, loader: &Loader) -> Result<Arc<Source>> {
        let path = loader.base.join(self.path);
        if self.is_stream() {
            loader
                .files
                .substitute(Source::decode(&path, disk::read_whole(self.stream()?, 0)?));
        }
        loader.files.read(&path)
    }
}
