//! Copies a log, and adds the source position to each device address.

use super::mentions::{AddressMention, Form, LogScanner};
use super::{AddressAnswer, Resolver};
use crate::base::{DAMAGED_LINES, Error, LINE_BYTES, Reason, Result, shortened};
use crate::binaries::{self, demangle};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use std::io::{self, BufRead, Write};

#[derive(Default)]
pub(crate) struct Resolution {
    pub resolved: usize,
    pub unresolved: usize,
    /// The first address that each reason applies to, and the number of such addresses.
    pub refusals: IndexMap<String, (String, usize)>,
    /// Addresses whose name is not a device function. They may be in host code.
    pub foreign: usize,
    /// Frames that could be resolved only after their lines were copied, each with its position.
    pub late: Vec<String>,
}

#[derive(Clone, Copy)]
pub(crate) enum LogStyle {
    Text,
    Xml,
}

pub(crate) struct Transcriber<'a> {
    resolver: Resolver<'a>,
    describe: &'a dyn Fn(&AddressAnswer, LogStyle) -> String,
    outcome: Resolution,
    scanner: LogScanner,
    /// The absolute address of each function, as far as cuda-gdb has shown it in this run.
    starts: FxHashMap<String, u64>,
    /// The frames whose function has no known start yet.
    waiting: Vec<AddressMention>,
}

impl<'a> Transcriber<'a> {
    pub(crate) fn new(
        resolver: Resolver<'a>,
        describe: &'a dyn Fn(&AddressAnswer, LogStyle) -> String,
    ) -> Self {
        Self {
            resolver,
            describe,
            outcome: Resolution::default(),
            scanner: LogScanner::default(),
            starts: FxHashMap::default(),
            waiting: Vec::new(),
        }
    }

    /// Copies one `NAME+OFFSET`.
    pub(crate) fn address(&mut self, text: &str, out: &mut dyn Write) -> io::Result<()> {
        let mut found = LogScanner::default().find(text.as_bytes());
        if found.is_empty() {
            self.refuse(text.into(), || "this is not of the form NAME+OFFSET".into());
        }
        // Only a sanitizer's address names a clone.
        let names_clone = text.contains("[clone ");
        for mention in &mut found {
            if names_clone {
                mention.form = Form::Sanitizer;
            } else if mention.form == Form::InText {
                mention.form = Form::Alone;
            }
        }
        self.write(text.as_bytes(), found, out)
            .and_then(|()| writeln!(out))
    }

    /// The inner result is an error in reading the log. Output is flushed before each read that can wait.
    pub(crate) fn log(
        &mut self,
        log: &mut dyn BufRead,
        out: &mut dyn Write,
    ) -> io::Result<Result<()>> {
        let mut line = Vec::new();
        let mut is_overlong = false;
        if let Some(error) = log.fill_buf().ok().and_then(not_text) {
            return Ok(Err(error));
        }
        loop {
            out.flush()?;
            let (buffer, result) = log.fill_buf().map_or_else(
                |error| (&[][..], Err(error.into())),
                |buffer| (buffer, Ok(())),
            );
            let size = buffer.len();
            // An empty piece ends the last line.
            let end: Option<&[u8]> = if size == 0 { Some(&[]) } else { None };
            for piece in buffer
                .split_inclusive(|byte| matches!(byte, b'\n' | b'\r'))
                .chain(end)
            {
                line.extend_from_slice(piece);
                let is_ended = matches!(piece.last(), None | Some(b'\n' | b'\r'));
                if line.len() > LINE_BYTES && !std::mem::replace(&mut is_overlong, true) {
                    self.refuse("a line".into(), || {
                        Error::too_large("its length", LINE_BYTES)
                            .message
                            .to_string()
                    });
                }
                if is_ended || is_overlong {
                    let found = if is_overlong {
                        Vec::new()
                    } else {
                        self.find(&line)
                    };
                    self.write(&line, found, out)?;
                    line.clear();
                    is_overlong &= !is_ended;
                }
            }
            if size == 0 {
                return Ok(result);
            }
            log.consume(size);
        }
    }

    fn find(&mut self, line: &[u8]) -> Vec<AddressMention> {
        if line.starts_with(b"\xff\xfe") {
            self.refuse("the log".into(), || {
                "it is in UTF-16; save it as UTF-8".into()
            });
        }
        // Each run of the program loads its code at other addresses.
        if line.starts_with(b"Starting program:") || line.starts_with(b"CUDA Exception:") {
            self.end_run();
        }
        self.scanner.find(line)
    }

    fn write(
        &mut self,
        line: &[u8],
        found: Vec<AddressMention>,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let mut copied = 0;
        for mention in found {
            let end = mention.end.max(copied);
            if let Some(position) = self.position(mention, true) {
                out.write_all(&line[copied..end])?;
                out.write_all(position.as_bytes())?;
                copied = end;
            }
        }
        out.write_all(&line[copied..])
    }

    fn position(&mut self, mention: AddressMention, may_wait: bool) -> Option<String> {
        let AddressMention {
            ref name,
            offset,
            form,
            ..
        } = mention;
        if let Form::Incomplete(why) = form {
            self.refuse(mention.shown(), || why.into());
            return None;
        }
        let style = if form == Form::Xml {
            LogStyle::Xml
        } else {
            LogStyle::Text
        };
        if let Some((file, line)) = &mention.line {
            let callers = self.resolver.callers(offset, file, *line)?;
            self.outcome.resolved += 1;
            return Some((self.describe)(&callers, style));
        }
        let start = || {
            self.starts
                .get(name)
                .and_then(|start| offset.checked_sub(*start))
        };
        let relative = match form {
            Form::Frame { is_caller } => {
                start().map(|offset| offset.saturating_sub(is_caller.into()))
            }
            _ => Some(offset),
        };
        let Some(site) = self.resolver.resolve(&mention, relative.unwrap_or(0)) else {
            match form {
                Form::Sanitizer | Form::Xml | Form::Alone
                    if self.outcome.refusals.len() < DAMAGED_LINES =>
                {
                    let why = self.resolver.unknown(&shortened(name, 200)).message;
                    self.refuse(mention.shown(), || why.to_string());
                }
                Form::Sanitizer | Form::Xml | Form::Alone => self.outcome.unresolved += 1,
                _ => self.outcome.foreign += 1,
            }
            return None;
        };
        if let Form::Symbol(Some(absolute)) = form
            && self.starts.len() < DAMAGED_LINES
            && let Some(start) = absolute.checked_sub(offset)
        {
            self.starts.insert(demangle(name), start);
        }
        match relative.ok_or_else(no_offset).and(site) {
            Ok(several @ AddressAnswer::Candidates(_)) => {
                let describe = self.describe;
                self.refuse(mention.shown(), || describe(&several, LogStyle::Text));
            }
            Ok(site) => {
                self.outcome.resolved += 1;
                return Some((self.describe)(&site, style));
            }
            Err(_) if relative.is_none() && may_wait && self.waiting.len() < DAMAGED_LINES => {
                self.waiting.push(mention)
            }
            Err(error) => self.refuse(mention.shown(), || error.to_string()),
        }
        None
    }

    fn refuse(&mut self, address: String, why: impl FnOnce() -> String) {
        self.outcome.unresolved += 1;
        if self.outcome.refusals.len() < DAMAGED_LINES {
            self.outcome.refusals.entry(why()).or_insert((address, 0)).1 += 1;
        }
    }

    fn end_run(&mut self) {
        for mention in std::mem::take(&mut self.waiting) {
            let shown = mention.shown();
            let late = self
                .position(mention, false)
                .map(|position| format!("{shown} is{position}"));
            let known = &mut self.outcome.late;
            let late = late.filter(|late| known.len() < DAMAGED_LINES && !known.contains(late));
            known.extend(late);
        }
        self.starts.clear();
    }

    pub(crate) fn finish(mut self) -> Resolution {
        self.end_run();
        self.outcome
    }
}

/// A binary is never copied, because that can harm a terminal.
fn not_text(head: &[u8]) -> Option<Error> {
    let why = if binaries::is_core_dump(head) {
        "this is a GPU core dump; name its file, after the binary"
    } else if binaries::package::is_package(head) {
        "this is a package or a compressed file, and not a log; name the binary first, and decompress a log"
    } else if binaries::may_hold_device_code(head) || binaries::is_report(head) {
        "this is a binary, and not a log; name the binary first, and then the log"
    } else {
        return None;
    };
    Some(Error::unsupported(why))
}

fn no_offset() -> Error {
    Error::new(
        Reason::NotListed,
        "cuda-gdb shows no offset in a frame; also run `frame apply all x/i $pc` there",
    )
}
