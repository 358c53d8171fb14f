//! Adds up the size of the line information in a diagnostic's device images.

use crate::binaries::{Image, LineCost, Module};
use crate::check::Diagnostic;
use crate::rules::verdict::Verdict;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ptr::from_ref;

/// Counts the modules of `found`. It also counts modules in the same files that have no verdict
/// in `all`, such as the inputs of a device link.
pub(crate) fn add<'v>(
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
}

pub(crate) fn describe(diagnostic: &mut Diagnostic) {
    diagnostic.notes.extend(diagnostic.line_cost.map(
        |LineCost {
             bytes,
             is_upper_bound,
         }| {
            let size = if is_upper_bound {
                format!("at most {bytes} bytes (an upper bound, because some of it is compressed)")
            } else {
                format!("about {bytes} bytes")
            };
            format!("line and debug information in the device images takes {size}")
        },
    ));
}
