//! Recognizes and opens compressed streams, and limits what they expand to.

use crate::base::XZ_BYTES;
use liblzma::stream::{CONCATENATED, Stream};
use std::cell::Cell;
use std::io::{self, BufReader, Read};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Compression {
    Gzip,
    Xz,
    Zstd,
    Bzip2,
}

impl Compression {
    pub(crate) fn of(head: &[u8]) -> Option<Self> {
        Some(match head {
            [0x1f, 0x8b, 8, ..] => Self::Gzip,
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Self::Xz,
            // The second is a skippable frame, with which pzstd starts each file.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            [b'B', b'Z', b'h', _, b'1', b'A', b'Y', b'&', ..] => Self::Bzip2,
            _ => return None,
        })
    }

    pub(crate) fn open<'r>(self, stream: impl Read + 'r) -> io::Result<Box<dyn Read + 'r>> {
        let stream = BufReader::with_capacity(64 << 10, stream);
        Ok(match self {
            Self::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(stream)),
            Self::Xz => {
                let decoder = Stream::new_stream_decoder(XZ_BYTES, CONCATENATED)?;
                Box::new(liblzma::bufread::XzDecoder::new_stream(stream, decoder))
            }
            Self::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(stream)?;
                decoder.window_log_max(XZ_BYTES.ilog2())?;
                Box::new(decoder)
            }
            Self::Bzip2 => Box::new(bzip2::bufread::MultiBzDecoder::new(stream)),
        })
    }
}

/// The number of bytes that may still be decompressed.
pub(crate) struct Allowance(Cell<u64>);

impl Allowance {
    /// What a package may decompress to before any of it is read.
    pub(crate) fn for_package() -> Self {
        Self::of(256 << 20)
    }

    pub(super) fn of(bytes: u64) -> Self {
        Self(Cell::new(bytes))
    }

    pub(super) fn left(&self) -> u64 {
        self.0.get()
    }

    pub(super) fn set(&self, bytes: u64) {
        self.0.set(bytes);
    }

    pub(crate) fn earn(&self, stored_bytes: u64) {
        if self.left() > 0 {
            let earned = stored_bytes.saturating_mul(crate::base::PACKAGE_RATIO);
            self.set(self.left().saturating_add(earned));
        }
    }

    /// A stream whose bytes raise the allowance.
    pub(crate) fn earning<'r>(&'r self, stream: impl Read + 'r) -> impl Read + 'r {
        Counted(stream, |count| {
            self.earn(count);
            Ok(())
        })
    }

    /// A stream that fails once the allowance is spent. The allowance then stays at zero.
    pub(crate) fn spending<'r>(&'r self, stream: impl Read + 'r) -> impl Read + 'r {
        Counted(stream, |count| {
            self.set(self.left().saturating_sub(count));
            if self.left() == 0 {
                return Err(io::Error::other(super::too_large().message));
            }
            Ok(())
        })
    }
}

struct Counted<R, F>(R, F);

impl<R: Read, F: Fn(u64) -> io::Result<()>> Read for Counted<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.0.read(buffer)?;
        self.1(count as u64).map(|()| count)
    }
}
