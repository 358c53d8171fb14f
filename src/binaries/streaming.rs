//! Reads a binary that is too large to hold in memory, one piece at a time. Each piece is decoded
//! while the next one is read.

use super::container::{DeviceCode, Holder};
use super::decode::{FileContents, read_parts};
use super::{NameBudget, damaged, embedded};
use crate::base::{Error, IMAGE_BYTES, Result, STREAM_PIECE_BYTES};
use crate::gpu::{Capability, libraries};
use indexmap::IndexSet;
use std::io::Read;
use std::path::Path;

/// `piece` has the bytes that were already taken from `rest`.
pub(crate) fn read_stream(
    path: &Path,
    mut piece: Vec<u8>,
    rest: &mut dyn Read,
    gpus: &[Capability],
) -> Result<FileContents> {
    let mut whole = FileContents::default();
    let mut marked = IndexSet::new();
    let least_size = embedded::elf_size(&piece);
    let mut size = piece.len();
    let budget = NameBudget::for_size(usize::MAX);
    let mut next = Vec::new();
    let mut is_last = false;
    loop {
        let (found, end) = embedded::find(&piece, is_last);
        if piece.len() - end > IMAGE_BYTES as usize {
            return Err(Error::too_large("a fatbin in a package", IMAGE_BYTES));
        }
        next.clear();
        next.extend_from_slice(&piece[end..]);
        let wanted = if is_last {
            0
        } else {
            STREAM_PIECE_BYTES
                .saturating_sub(next.len())
                .max(next.len() / 2)
        };
        next.reserve_exact(wanted);
        let mut decoded = FileContents::default();
        let count = rayon::in_place_scope(|scope| {
            scope.spawn(|_| {
                marked.extend(libraries::static_libraries_in(&piece));
                let part = Holder {
                    member: None,
                    bytes: &[],
                    code: Ok(DeviceCode::Found(found)),
                };
                decoded = read_parts(path, vec![part], gpus, &budget);
            });
            rest.take(wanted as u64).read_to_end(&mut next)
        });
        budget.check()?;
        whole.faults.append(&mut decoded.faults);
        for binary in decoded.binaries {
            match whole.binaries.first_mut() {
                Some(first) => first.modules.extend(binary.modules),
                None => whole.binaries.push(binary),
            }
        }
        if is_last {
            break;
        }
        let count = count.map_err(damaged)?;
        size += count;
        is_last = count < wanted;
        std::mem::swap(&mut piece, &mut next);
    }
    if least_size.is_some_and(|least| (size as u64) < least) {
        return Err(damaged("the file ends before its section table"));
    }
    for binary in &mut whole.binaries {
        binary.static_libraries = marked.iter().copied().collect();
        // A stream does not show the sections, and most of what it finds is in the usual ones.
        for module in &mut binary.modules {
            module.is_embedded = module.images.len() == 1;
        }
    }
    Ok(whole)
}
