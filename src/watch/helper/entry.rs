//! Writes the lines of JSON that lineinfo-lint reads.

use crate::foreign::{self, Buffer, Text};
use crate::names;
use crate::text::digit;

/// One line, in the form of a variant of `journal::Entry` or of `calls::Request`.
pub(crate) struct Entry {
    json: Buffer,
    has_fields: bool,
}

impl Entry {
    pub(crate) fn new(variant: &str) -> Self {
        Self {
            json: Buffer::of(&[b"{\"", variant.as_bytes(), b"\":{"]),
            has_fields: false,
        }
    }

    fn field(&mut self, name: &str) -> &mut Buffer {
        if core::mem::replace(&mut self.has_fields, true) {
            self.json.push(b",");
        }
        self.json.push(b"\"").push(name.as_bytes()).push(b"\":")
    }

    /// `value` is JSON already.
    pub(crate) fn json(&mut self, name: &str, value: &[u8]) -> &mut Self {
        self.field(name).push(value);
        self
    }

    pub(crate) fn flag(&mut self, name: &str, is_set: bool) -> &mut Self {
        self.json(name, if is_set { b"true" } else { b"false" })
    }

    pub(crate) fn number(&mut self, name: &str, value: u64) -> &mut Self {
        self.field(name).push_decimal(value as usize);
        self
    }

    pub(crate) fn text(&mut self, name: &str, value: &[u8]) -> &mut Self {
        quote(self.field(name), value);
        self
    }

    pub(crate) fn texts<'a>(
        &mut self,
        name: &str,
        values: impl Iterator<Item = Text<'a>>,
    ) -> &mut Self {
        let json = self.field(name).push(b"[");
        for (index, value) in values.enumerate() {
            if index > 0 {
                json.push(b",");
            }
            quote(json, value.bytes());
        }
        json.push(b"]");
        self
    }

    /// A handle is an address, so it is unique only together with its process.
    pub(crate) fn handle(&mut self, handle: usize) -> &mut Self {
        let json = self.field("handle").push(b"\"");
        json.push_hex(foreign::process_id()).push_hex(handle as u64);
        json.push(b"\"");
        self
    }

    pub(crate) fn directory(&mut self) -> &mut Self {
        self.text("directory", &foreign::working_directory())
    }

    /// Ends the entry.
    pub(crate) fn line(&mut self) -> Option<&[u8]> {
        self.json.push(b"}}\n").whole()
    }

    /// Ends the entry, and appends it to the journal.
    pub(crate) fn write(&mut self) -> Option<()> {
        let journal = crate::in_run_folder(names::JOURNAL)?;
        foreign::append(journal.text()?, self.line()?)
    }
}

fn quote(json: &mut Buffer, text: &[u8]) {
    json.push(b"\"");
    for &byte in text {
        match byte {
            ..0x20 | b'"' | b'\\' => json.push(b"\\u00").push(&[digit(byte >> 4), digit(byte)]),
            _ => json.push(&[byte]),
        };
    }
    json.push(b"\"");
}
