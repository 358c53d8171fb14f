//! Build logs, read as a stream.

mod chores;
mod hidden;
mod joining;
mod keywords;
mod line;
mod locate;
mod paths;
mod reader;
mod recorder;
mod scanner;
mod session;
mod splitting;
mod tokens;

use super::{Build, BuildKind, Collector};
use crate::disk::Files;
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::io::Read;
use std::path::Path;

/// Relative paths in the log count from `base`.
pub fn read(path: &Path, stream: impl Read, base: &Path, files: &Files) -> Build {
    let stream = DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(stream);
    let collector = Collector::new(Build::new(path, BuildKind::Log), files);
    let recorder = recorder::Recorder::new(collector, session::Session::new(base));
    reader::Reader::new(path, scanner::Scanner::new(stream), recorder).read()
}
