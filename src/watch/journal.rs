//! The list of what a run saw. The tracer, relayed programs and the helper library each append lines
//! of JSON to one file, so what was seen survives a failure of any of them.

use super::names;
use super::reports::ExpectedReport;
use crate::base::{BUILD_BYTES, Error, Result, decoded, disk};
use serde::{Deserialize, Serialize};
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

/// A process id and the time at which it started a program.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct StartId(pub u32, pub u64);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct RecordedCompile {
    pub directory: PathBuf,
    /// The compiler and its arguments, with the contents of its options files.
    pub words: Vec<String>,
    /// The variables that add flags.
    pub variables: Vec<(String, String)>,
    pub addition: Addition,
}

/// What `--add-lineinfo` did to a compile.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Addition {
    #[default]
    NotNeeded,
    Added,
    Withheld(WithholdReason),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum WithholdReason {
    Debugging,
    Conflict,
    UnreadOptions,
    Cache,
    Unchangeable,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Entry {
    Compile {
        id: StartId,
        /// The wrapper that started it, whose own entry this one replaces.
        replaces: Option<StartId>,
        compile: RecordedCompile,
        /// The PTX files that it assembles, and whether each has lines.
        ptx: Vec<(String, bool)>,
        outputs: Vec<String>,
    },
    /// A program that may compile out of sight. A compile that it starts replaces this entry.
    Opaque {
        id: StartId,
        message: String,
    },
    Failed(StartId),
    Probe(PathBuf),
    /// A program that can explain why no compile was seen.
    Tool {
        name: String,
        /// Whether it was told to compile everything again.
        is_forced: bool,
    },
    Python,
    /// A compiler cache was given nvcc's variables, which it leaves out of its hash.
    IgnoredVariables(StartId),
    /// `ncu` started, and was told to write a report.
    Profiler(ExpectedReport),
    /// A changed compile went into a wheel that uv keeps in this cache.
    WheelCache(PathBuf),
    /// A program whose children may not be seen.
    Released {
        program: String,
        why: Release,
    },
    /// The tracer saw the end of the command.
    Finished,

    // The helper library writes these.
    NvrtcProgram {
        handle: String,
        name: String,
        is_blank: bool,
        is_text: bool,
    },
    /// A compile whose options are not text.
    NvrtcNotText {
        handle: String,
    },
    NvrtcCompile {
        handle: String,
        directory: PathBuf,
        options: Vec<String>,
        is_changed: bool,
    },
    NvvmKernel {
        /// The same for the same module in one process. Numba compiles each to two forms.
        handle: String,
        directory: PathBuf,
        has_lines: bool,
    },
    NvvmBitcode {},
    VendorCompile {
        path: PathBuf,
    },
    /// A source that was saved for the profiler, now or by an earlier run.
    Saved {
        path: PathBuf,
    },
    /// A file that may be a cached kernel.
    Opened {
        directory: PathBuf,
        path: PathBuf,
    },
    /// A program that uses a GPU, or one of its libraries.
    Loaded {
        directory: PathBuf,
        path: PathBuf,
    },
    Library {
        name: String,
    },
    Unwatched {
        program: String,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Release {
    NeedsTracer,
    Privileged,
    /// It started a program, and the system did not let the tracer look.
    Refused,
}

/// Returns whether the entry was written.
pub(super) fn append(run_folder: &Path, entry: &Entry) -> bool {
    try_append(run_folder, entry).is_ok()
}

fn try_append(run_folder: &Path, entry: &Entry) -> std::io::Result<()> {
    let mut line = serde_json::to_vec(entry)?;
    line.push(b'\n');
    let path = run_folder.join(names::JOURNAL);
    File::options().append(true).open(path)?.write_all(&line)
}

pub(super) fn read(run_folder: &Path) -> Result<Vec<Entry>> {
    let file = disk::open_regular(&run_folder.join(names::JOURNAL))?;
    // Each word later takes several times the room of its text.
    if file.metadata()?.len() > BUILD_BYTES as u64 / 4 {
        return Err(Error::too_large(
            "the size of the build's commands",
            BUILD_BYTES,
        ));
    }
    BufReader::new(file).split(b'\n').map(parse_entry).collect()
}

fn parse_entry(line: std::io::Result<Vec<u8>>) -> Result<Entry> {
    serde_json::from_str(&decoded(&line?)).map_err(|_| Error::damaged("an entry is incomplete"))
}
