//! Writes a large file whole or not at all, also if the user interrupts.

use crate::base::{Error, Result};
use signal_hook::{consts::TERM_SIGNALS, flag, low_level};
use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock};

/// Holds back the signals that end the process while a draft exists.
struct Interrupts {
    is_passing: Arc<AtomicBool>,
    /// The signal that arrived, or 0.
    pending: Arc<AtomicUsize>,
}

static INTERRUPTS: LazyLock<Interrupts> = LazyLock::new(|| {
    let interrupts = Interrupts {
        is_passing: Arc::new(true.into()),
        pending: Arc::default(),
    };
    for &signal in TERM_SIGNALS {
        _ = flag::register_conditional_default(signal, interrupts.is_passing.clone());
        _ = flag::register_usize(signal, interrupts.pending.clone(), signal as usize);
    }
    // A write beyond the limit on a file's size then fails, and does not end the process.
    #[cfg(unix)]
    let _ = flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
    interrupts
});

/// A file that takes no more bytes after an interrupt.
struct InterruptibleFile<'a> {
    file: &'a File,
    size: u64,
}

impl Write for InterruptibleFile<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if INTERRUPTS.pending.load(SeqCst) != 0 {
            return Err(io::Error::other("interrupted"));
        }
        let count = self.file.write(bytes)?;
        self.size += count as u64;
        Ok(count)
    }

    fn flush(&mut self) -> io::Result<()> {
        // A network file system sends the bytes now, and may only now find that they do not fit.
        if self.file.metadata()?.len() != self.size {
            return Err(io::ErrorKind::StorageFull.into());
        }
        Ok(())
    }
}

/// Creates or replaces `path`. Those who cannot read `model` cannot read the new file either.
pub(crate) fn write_whole(
    path: &Path,
    model: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    INTERRUPTS.is_passing.store(false, SeqCst);
    let result = through_draft(path, model, write);
    INTERRUPTS.is_passing.store(true, SeqCst);
    if let signal @ 1.. = INTERRUPTS.pending.load(SeqCst) {
        low_level::emulate_default_handler(signal as i32)?;
    }
    result.map_err(|error: Error| error.context("nothing was written").in_file(path))
}

fn through_draft(
    path: &Path,
    model: &Path,
    write: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    let path = path.canonicalize().unwrap_or(path.to_owned());
    let permissions = model.metadata()?.permissions();
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        builder.permissions(PermissionsExt::from_mode(
            permissions.mode() & 0o666 | 0o600,
        ));
    }
    #[cfg(not(unix))]
    drop(permissions);
    let draft = builder
        .prefix(".draft-")
        .tempfile_in(path.parent().unwrap_or(&path))?;
    let mut out = BufWriter::new(InterruptibleFile {
        file: draft.as_file(),
        size: 0,
    });
    write(&mut out)?;
    out.flush()?;
    drop(out);
    draft.persist(&path).map_err(|failure| failure.error)?;
    Ok(())
}
