//! Maps a file into memory, and survives if the file is truncated meanwhile.
//!
//! Mapping is the only way to read a large library without copying it. On Unix, reading a page that
//! the file no longer has raises SIGBUS. The handler then replaces the mapping with zeros, so that
//! the reader can finish, and its result is discarded. Windows refuses to truncate a mapped file.

#![allow(unsafe_code)]

use super::{open_regular, shrank};
use crate::base::{Result, isolated};
use memmap2::Mmap;
use std::ops::Range;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The addresses of a mapping that is being read.
struct WatchedMapping {
    addresses: Range<usize>,
    has_faulted: bool,
}

fn watched() -> MutexGuard<'static, Vec<WatchedMapping>> {
    static WATCHED: Mutex<Vec<WatchedMapping>> = Mutex::new(Vec::new());
    WATCHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Passes the bytes of a file to `read`. Fails if the file was truncated before `read` returned.
pub(crate) fn map<T>(path: &Path, read: impl FnOnce(&[u8]) -> T) -> Result<T> {
    // Unmapping a large library takes as long as checking its kernels, so another thread does it.
    const SLOW_TO_UNMAP: usize = 64 << 20;
    let file = open_regular(path)?;
    #[cfg(unix)]
    bus_error::install();
    // SAFETY: the bytes are only read, and only until `read` returns. As with every mapped file,
    // another process can change them. The readers check each offset against the slice, whose
    // length is fixed, and the handler keeps all of the slice readable.
    let bytes = unsafe { Mmap::map(&file) }?;
    let start = bytes.as_ptr().addr();
    let length = bytes.len();
    watched().push(WatchedMapping {
        addresses: start..start + length,
        has_faulted: false,
    });
    let result = isolated(path, || Ok(read(&bytes)));
    let has_faulted = watched()
        .extract_if(.., |entry| entry.addresses == (start..start + length))
        .any(|entry| entry.has_faulted);
    if length > SLOW_TO_UNMAP {
        rayon::spawn(|| drop(bytes));
    }
    // A cut inside the last page raises no signal.
    if has_faulted || file.metadata()?.len() < length as u64 {
        return Err(crate::base::Error::from(shrank()).in_file(path));
    }
    result
}

#[cfg(unix)]
mod bus_error {
    use libc::{c_int, c_void, siginfo_t};
    use std::ptr::{null_mut, without_provenance_mut};
    use std::sync::OnceLock;

    static PREVIOUS: OnceLock<libc::sigaction> = OnceLock::new();

    pub(super) fn install() {
        // SAFETY: all zeros is a valid `sigaction`, and both pointers outlive the call. `handle`
        // has the signature that `SA_SIGINFO` requires.
        PREVIOUS.get_or_init(|| unsafe {
            let [mut action, mut previous]: [libc::sigaction; 2] = std::mem::zeroed();
            action.sa_sigaction = handle as *const () as libc::sighandler_t;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
            libc::sigaction(libc::SIGBUS, &action, &mut previous);
            previous
        });
    }

    /// Returning runs the faulting instruction again.
    extern "C" fn handle(_: c_int, information: *mut siginfo_t, _: *mut c_void) {
        // SAFETY: with `SA_SIGINFO` the kernel passes a valid pointer, and SIGBUS has an address.
        let address = unsafe { (*information).si_addr() }.addr();
        if replace_with_zeros(address) {
            return;
        }
        // The fault has another cause, so it gets the treatment that it had before.
        // SAFETY: both calls are allowed in a handler, and the action came from the kernel.
        unsafe {
            match PREVIOUS.get() {
                Some(previous) => _ = libc::sigaction(libc::SIGBUS, previous, null_mut()),
                None => _ = libc::signal(libc::SIGBUS, libc::SIG_DFL),
            }
        }
    }

    fn replace_with_zeros(address: usize) -> bool {
        // A fault interrupts the thread that read the page. No thread reads a mapping while it
        // holds this lock, so the handler cannot wait for its own thread.
        let mut watched = super::watched();
        let mut entries = watched.iter_mut();
        let Some(entry) = entries.find(|entry| entry.addresses.contains(&address)) else {
            return false;
        };
        entry.has_faulted = true;
        let start = without_provenance_mut(entry.addresses.start);
        let flags = libc::MAP_FIXED | libc::MAP_PRIVATE | libc::MAP_ANON;
        // SAFETY: the range is exactly one of our mappings, which is not unmapped while it is
        // listed. `mmap` is a plain system call, and replaces the pages in one step.
        unsafe { libc::mmap(start, entry.addresses.len(), libc::PROT_READ, flags, -1, 0) == start }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use rayon::prelude::*;

    const LENGTH: usize = 1 << 20;

    fn sum(bytes: &[u8]) -> usize {
        bytes.par_iter().map(|&byte| usize::from(byte)).sum()
    }

    #[test]
    fn a_file_that_is_cut_while_it_is_read_is_an_error_for_that_file_alone() {
        for (cut_to, grown_to) in [(0, 0), (5000, LENGTH), (LENGTH - 1, LENGTH - 1)] {
            let [cut, whole] = [(); 2].map(|()| tempfile::NamedTempFile::new().unwrap());
            for file in [&cut, &whole] {
                std::fs::write(file, vec![1; LENGTH]).unwrap();
            }
            let read_while_cut = |bytes: &[u8]| {
                cut.as_file().set_len(cut_to as u64).unwrap();
                assert!(sum(bytes) < LENGTH);
                cut.as_file().set_len(grown_to as u64).unwrap();
            };
            let both = |bytes: &[u8]| (map(cut.path(), read_while_cut), sum(bytes));
            let (result, total) = map(whole.path(), both).unwrap();
            let error = result.unwrap_err();
            assert_eq!((&*error.path, total), (cut.path(), LENGTH));
            assert!(error.message.contains("truncated"), "{error}");
        }
    }
}
