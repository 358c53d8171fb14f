//! Extracts the CUDA commands from a build log. The log is read as a stream, so it does not need to
//! fit in memory.

mod hidden;
mod joining;
mod keywords;
mod line;
mod packages;
mod paths;
mod reader;
mod recorder;
mod scanner;
mod side_effects;
mod splitting;
mod state;

use crate::builds::Context;
use crate::builds::{Build, Collector, Origin};
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::io::Read;
use std::path::Path;

/// Reads a log. Relative paths in the log are resolved against `base`.
pub(crate) fn read(path: &Path, stream: impl Read, base: &Path, context: Context) -> Build {
    let stream = DecodeReaderBytesBuilder::new()
        .strip_bom(true)
        .utf8_passthru(true)
        .build(stream);
    let collector = Collector::new(Build::new(path, Origin::Log), context);
    let recorder = recorder::Recorder::new(collector, state::LogState::new(base));
    reader::LogReader::new(path, context.files, scanner::Scanner::new(stream), recorder).read()
}
