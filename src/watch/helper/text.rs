//! Searches and formats bytes. The usual methods of slices would call the C library.

use crate::foreign::{Buffer, Text};

pub(crate) fn same(left: &[u8], right: &[u8]) -> bool {
    left.len() == right.len() && left.iter().zip(right).all(|(left, right)| left == right)
}

/// The rest of `text`, if it begins with `start`.
pub(crate) fn after<'a>(text: &'a [u8], start: &[u8]) -> Option<&'a [u8]> {
    let (head, rest) = text.split_at_checked(start.len())?;
    if same(head, start) { Some(rest) } else { None }
}

pub(crate) fn ends_with(text: &[u8], end: &[u8]) -> bool {
    let tail = text.get(text.len().saturating_sub(end.len())..);
    tail.is_some_and(|tail| same(tail, end))
}

pub(crate) fn find(text: &[u8], part: &[u8]) -> Option<usize> {
    (0..text.len()).find(|&at| text.get(at..).and_then(|rest| after(rest, part)).is_some())
}

pub(crate) fn contains(text: &[u8], part: &[u8]) -> bool {
    find(text, part).is_some()
}

/// The items of a list that colons separate.
pub(crate) fn items(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    list.split(|&byte| byte == b':')
}

pub(crate) fn file_name(path: &[u8]) -> &[u8] {
    path.rsplit(|&byte| byte == b'/').next().unwrap_or(path)
}

pub(crate) fn value_of<'a>(name: &str, environment: &[Text<'a>]) -> Option<&'a [u8]> {
    let value = |setting: &Text<'a>| after(after(setting.bytes(), name.as_bytes())?, b"=");
    environment.iter().find_map(value)
}

/// Whether each byte that starts a character is followed by the right number of others.
pub(crate) fn is_utf8(text: &[u8]) -> bool {
    let mut expected = 0;
    for byte in text {
        match (expected, byte.leading_ones()) {
            (0, 0) => {}
            (0, length @ 2..=4) => expected = length - 1,
            (1.., 1) => expected -= 1,
            _ => return false,
        }
    }
    expected == 0
}

pub(crate) fn hexadecimal(digits: &[u8]) -> usize {
    digits.iter().fold(0, |number, &digit| {
        number << 4 | char::from(digit).to_digit(16).unwrap_or(0) as usize
    })
}

/// FNV-1a.
pub(crate) fn hash(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

/// The hexadecimal digit for the lowest four bits.
pub(crate) fn digit(bits: u8) -> u8 {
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

    pub(crate) fn push_decimal(&mut self, number: usize) -> &mut Self {
        if number >= 10 {
            self.push_decimal(number / 10);
        }
        self.push(&[digit((number % 10) as u8)])
    }
}
