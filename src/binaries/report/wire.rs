//! The fields of a Protocol Buffers message as they are stored, so that unknown ones can be copied.

use crate::base::Result;
use crate::binaries::damaged;
use prost::encoding::{decode_varint, encode_varint};

const VARINT: u64 = 0;
const EIGHT_BYTES: u64 = 1;
const SIZED: u64 = 2;
const FOUR_BYTES: u64 = 5;

pub(super) struct WireField<'a> {
    pub tag: u64,
    /// The field with its key.
    pub whole: &'a [u8],
    /// `None` if the value is in `bytes`.
    pub number: Option<u64>,
    pub bytes: &'a [u8],
}

impl WireField<'_> {
    /// The values of a repeated number, which may be packed into one field.
    pub(super) fn numbers(&self) -> impl Iterator<Item = u64> {
        let mut packed = self.bytes;
        let unpacked = std::iter::from_fn(move || decode_varint(&mut packed).ok());
        self.number.into_iter().chain(unpacked)
    }
}

pub(super) fn fields(mut rest: &[u8]) -> impl Iterator<Item = Result<WireField<'_>>> {
    std::iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let field = take_field(&mut rest).ok_or_else(|| {
            rest = &[];
            damaged("a message of the report has an invalid field")
        });
        Some(field)
    })
}

fn take_field<'a>(rest: &mut &'a [u8]) -> Option<WireField<'a>> {
    let start = *rest;
    let key = decode_varint(rest).ok()?;
    let mut number = None;
    let length = match key & 7 {
        VARINT => {
            number = Some(decode_varint(rest).ok()?);
            0
        }
        EIGHT_BYTES => 8,
        SIZED => usize::try_from(decode_varint(rest).ok()?).ok()?,
        FOUR_BYTES => 4,
        _ => return None,
    };
    let bytes = rest.split_off(..length)?;
    Some(WireField {
        tag: key >> 3,
        whole: &start[..start.len() - rest.len()],
        number,
        bytes,
    })
}

pub(super) fn push_number(message: &mut Vec<u8>, tag: u64, value: u64) {
    encode_varint(tag << 3 | VARINT, message);
    encode_varint(value, message);
}

pub(super) fn push_bytes(message: &mut Vec<u8>, tag: u64, value: &[u8]) {
    encode_varint(tag << 3 | SIZED, message);
    encode_varint(value.len() as u64, message);
    message.extend_from_slice(value);
}

/// `message` with another value in the number field `tag`.
pub(super) fn with_number(message: &[u8], tag: u64, value: u64) -> Result<Vec<u8>> {
    let mut changed = Vec::with_capacity(message.len());
    for field in fields(message) {
        match field? {
            field if field.tag == tag => push_number(&mut changed, tag, value),
            field => changed.extend_from_slice(field.whole),
        }
    }
    Ok(changed)
}
