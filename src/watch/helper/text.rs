//! Searches bytes and writes journal entries. The usual methods of slices would call the C library.

use crate::foreign::{self, Buffer, Text};
use crate::names;

pub(crate) fn same(left: &[u8], right: &[u8]) -> bool {
    left.len() == right.len() && left.iter().zip(right).all(|(left, right)| left == right)
}

fn after<'a>(text: &'a [u8], start: &[u8]) -> Option<&'a [u8]> {
    let (head, rest) = text.split_at_checked(start.len())?;
    same(head, start).then_some(rest)
}

pub(crate) fn contains(text: &[u8], part: &[u8]) -> bool {
    (0..text.len()).any(|at| text.get(at..).and_then(|rest| after(rest, part)).is_some())
}

pub(crate) fn file_name(path: &[u8]) -> &[u8] {
    path.rsplit(|&byte| byte == b'/').next().unwrap_or(path)
}

pub(crate) fn value_of<'a>(name: &str, environment: &[Text<'a>]) -> Option<&'a [u8]> {
    let value = |setting: &Text<'a>| after(after(setting.bytes(), name.as_bytes())?, b"=");
    environment.iter().find_map(value)
}

/// FNV-1a.
pub(crate) fn hash(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

/// One line of JSON, in the form of a variant of `journal::Entry`.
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

    pub(crate) fn flag(&mut self, name: &str, is_set: bool) -> &mut Self {
        self.field(name)
            .push(if is_set { b"true" } else { b"false" });
        self
    }

    pub(crate) fn text(&mut self, name: &str, value: &[u8]) -> &mut Self {
        quote(self.field(name), value);
        self
    }

    pub(crate) fn texts<'a>(&mut self, name: &str, values: impl Iterator<Item = Text<'a>>) {
        let (json, mut gap) = (self.field(name).push(b"["), &b""[..]);
        for value in values {
            quote(json.push(gap), value.bytes());
            gap = b",";
        }
        json.push(b"]");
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

    pub(crate) fn write(&mut self) -> Option<()> {
        let journal = crate::in_run_folder(names::JOURNAL)?;
        foreign::append(journal.text()?, self.json.push(b"}}\n").whole()?)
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

fn digit(bits: u8) -> u8 {
    match bits & 15 {
        small @ ..10 => b'0' + small,
        large => b'a' + large - 10,
    }
}

impl Buffer {
    pub(crate) fn push_hex(&mut self, number: u64) -> &mut Self {
        for byte in number.to_be_bytes() {
            self.push(&[digit(byte >> 4), digit(byte)]);
        }
        self
    }
}
