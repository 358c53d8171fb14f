//! Reads and replaces files. It opens only regular files, and limits their size.

mod files;
mod mapping;
mod whole;
mod writing;

pub(crate) use files::Files;
pub(crate) use mapping::map;
pub(crate) use whole::write_whole;
pub(crate) use writing::{create, replace};

use super::{Error, Result, TEXT_FILE_BYTES};
use ignore::WalkBuilder;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

/// Everything under `folder`, sorted by name. It includes the files that git ignores.
pub(crate) fn walk(folder: &Path) -> WalkBuilder {
    let mut walk = WalkBuilder::new(folder);
    walk.standard_filters(false).sort_by_file_name(Ord::cmp);
    walk
}

/// Refuses pipes and devices, because opening one could block forever.
pub(crate) fn open_regular(path: &Path) -> Result<File> {
    open_if_regular(path).map_err(|error: Error| error.in_file(path))
}

fn open_if_regular(path: &Path) -> Result<File> {
    if fs::metadata(path)?.is_file() {
        Ok(File::open(path)?)
    } else {
        Err(Error::unreadable("not a regular file"))
    }
}

/// Opens `path` if it is a pipe, as `<(make -n)` gives. One with no writer reads as empty.
pub(crate) fn open_pipe(path: &Path) -> Option<File> {
    #[cfg(unix)]
    {
        use rustix::fs::{Mode, OFlags};
        use std::os::unix::fs::FileTypeExt;
        if !path.metadata().ok()?.file_type().is_fifo() {
            return None;
        }
        let pipe = rustix::fs::open(
            path,
            OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC,
            Mode::empty(),
        )
        .ok()?;
        rustix::fs::fcntl_setfl(&pipe, OFlags::empty()).ok()?;
        Some(pipe.into())
    }
    #[cfg(not(unix))]
    if path.starts_with(r"\\.\pipe") {
        File::open(path).ok()
    } else {
        None
    }
}

fn shrank() -> io::Error {
    io::Error::other(
        "this file was truncated while it was read; check again when the build has finished",
    )
}

/// A regular file that gives an error instead of an early end if it is truncated meanwhile.
pub(crate) struct Stream {
    file: File,
    size: u64,
}

impl Stream {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let file = open_regular(path)?;
        Ok(Self {
            size: file.metadata()?.len(),
            file,
        })
    }
}

impl Read for Stream {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.file.read(buffer)? {
            0 if self.file.metadata()?.len() < self.size => Err(shrank()),
            count => Ok(count),
        }
    }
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

/// The folder of an input. A stream has no absolute path, and is taken to be in `base`.
pub(crate) fn folder_or_base<'p>(path: &'p Path, base: &'p Path) -> &'p Path {
    match path.parent() {
        Some(folder) if path.is_absolute() => folder,
        _ => base,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_that_is_cut_does_not_end_quietly() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "first\nsecond\n").unwrap();
        let stream = Stream::open(file.path()).unwrap();
        file.as_file().set_len(6).unwrap();
        assert!(
            read_whole(stream, 0)
                .unwrap_err()
                .message
                .contains("truncated")
        );
    }
}
