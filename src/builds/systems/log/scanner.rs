//! Reads a stream in chunks, and returns the lines that contain a keyword.
//!
//! The keyword search runs over all complete lines in the buffer at once, so other lines are only
//! counted. A refill moves the incomplete last line to the front of the buffer, so a keyword is
//! never split between two searches. The buffer grows only when a single line fills it.

use super::keywords;
use super::line::LogLine;
use crate::base::{Error, LINE_BYTES};
use memchr::{memchr_iter, memchr2, memrchr2};
use std::io::{self, Read};

/// Small enough to stay in the CPU cache between the keyword search and the line count.
const CHUNK_BYTES: usize = 128 << 10;

/// A carriage return without a line feed also ends a line, because progress displays use it to
/// redraw. It does not increase the line number.
pub(crate) struct Scanner<R> {
    stream: R,
    buffer: Vec<u8>,
    /// `at..whole` contains the unread complete lines. `whole..filled` starts the next line.
    at: usize,
    whole: usize,
    filled: usize,
    number: usize,
    is_drained: bool,
    /// The error that stopped the scan before the end of the stream.
    pub fault: Option<Error>,
}

impl<R: Read> Scanner<R> {
    pub(crate) fn new(stream: R) -> Self {
        let buffer = vec![0; CHUNK_BYTES];
        Self {
            stream,
            buffer,
            at: 0,
            whole: 0,
            filled: 0,
            number: 1,
            is_drained: false,
            fault: None,
        }
    }

    /// Reads the next line that contains a keyword into `line`. With `takes_any`, no keyword is
    /// needed. Returns false at the end of the stream.
    pub(crate) fn find(&mut self, line: &mut LogLine, takes_any: bool) -> bool {
        while self.has_lines() {
            let unread = &self.buffer[self.at..self.whole];
            let found = if takes_any {
                Some(0)
            } else {
                keywords::find(unread)
            };
            let Some(found) = found else {
                self.skip(unread.len());
                continue;
            };
            self.skip(memrchr2(b'\n', b'\r', &unread[..found]).map_or(0, |end| end + 1));
            let (length, with_end) = self.extent();
            line.set(self.number, &self.buffer[self.at..self.at + length]);
            self.skip(with_end);
            return true;
        }
        false
    }

    pub(crate) fn peek(&mut self) -> Option<LogLine> {
        if !self.has_lines() {
            return None;
        }
        let mut line = LogLine::default();
        line.set(self.number, &self.buffer[self.at..][..self.extent().0]);
        Some(line)
    }

    /// Skips the line that `peek` returned.
    pub(crate) fn advance(&mut self) {
        self.skip(self.extent().1);
    }

    /// The length of the next line, without and with its line ending.
    fn extent(&self) -> (usize, usize) {
        let unread = &self.buffer[self.at..self.whole];
        let length = memchr2(b'\n', b'\r', unread).unwrap_or(unread.len());
        let ending = unread[length..].iter().take_while(|&&byte| byte == b'\r');
        let returns = length + ending.count();
        let has_feed = unread.get(returns) == Some(&b'\n');
        (length, returns + usize::from(has_feed))
    }

    fn skip(&mut self, length: usize) {
        self.number += memchr_iter(b'\n', &self.buffer[self.at..self.at + length]).count();
        self.at += length;
    }

    fn has_lines(&mut self) -> bool {
        while self.at == self.whole && !self.is_drained {
            self.refill();
        }
        self.at < self.whole
    }

    fn refill(&mut self) {
        if self.whole > 0 {
            self.buffer.copy_within(self.whole..self.filled, 0);
            self.filled -= self.whole;
            self.at = 0;
            self.whole = 0;
        }
        if self.filled >= LINE_BYTES {
            // Stop here, because a stream without line endings may be infinite.
            self.fault = Some(too_long(self.number));
            self.is_drained = true;
            return;
        }
        if self.filled == self.buffer.len() {
            self.buffer.resize(2 * self.filled, 0);
        }
        match self.stream.read(&mut self.buffer[self.filled..]) {
            Ok(0) => (self.whole, self.is_drained) = (self.filled, true),
            Ok(count) => {
                let from = self.filled.saturating_sub(1);
                self.filled += count;
                // A final carriage return does not end a line yet: a line feed may follow.
                let fresh = &self.buffer[from..self.filled];
                let settled = fresh
                    .iter()
                    .rposition(|&byte| byte != b'\r')
                    .map_or(0, |last| last + 1);
                self.whole =
                    memrchr2(b'\n', b'\r', &fresh[..settled]).map_or(0, |end| from + end + 1);
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => (self.fault, self.is_drained) = (Some(error.into()), true),
        }
    }
}

pub(crate) fn too_long(number: usize) -> Error {
    Error::too_large(format!("line {number}"), LINE_BYTES).on_line(number)
}
