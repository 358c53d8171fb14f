//! Sums what the images behind a diagnostic spend on line information.

use crate::binaries::{Image, LineCost, Module};
use crate::check::diagnostic::Diagnostic;
use crate::rules::verdict::Verdict;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ptr::from_ref;

const LEAD: &str = "in the device images, line and debug information costs";

/// Counts the modules of `found`, and those beside them that none of `all` speaks for, such as a link's inputs.
pub fn add<'v>(
    diagnostic: &mut Diagnostic,
    found: impl Iterator<Item = &'v Verdict<'v>>,
    all: &[Verdict],
) {
    let (binaries, own): (FxHashMap<_, _>, FxHashSet<_>) = found
        .map(|verdict| {
            (
                (from_ref(verdict.binary), verdict.binary),
                from_ref(verdict.module),
            )
        })
        .unzip();
    let judged: FxHashSet<_> = all.iter().map(|verdict| from_ref(verdict.module)).collect();
    let counts =
        |module: &&Module| own.contains(&from_ref(*module)) || !judged.contains(&from_ref(*module));
    let images = binaries
        .values()
        .flat_map(|binary| &binary.modules)
        .filter(counts)
        .flat_map(|module| &module.images);
    let cost: LineCost = images
        .map(Image::line_cost)
        .chain(diagnostic.line_cost)
        .sum();
    diagnostic.line_cost = Some(cost);
    diagnostic.notes.retain(|note| !note.starts_with(LEAD));
    diagnostic.notes.push(match cost {
        LineCost {
            bytes,
            is_upper_bound: false,
        } => format!("{LEAD} about {bytes} bytes"),
        LineCost { bytes, .. } => {
            format!("{LEAD} at most {bytes} bytes: an upper bound, since some of it is compressed")
        }
    });
}
