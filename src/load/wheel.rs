//! Reads a Python wheel without unpacking it, one member at a time.

use super::item::Item;
use super::{Loaded, binaries};
use crate::base::{Error, Result, Skip, disk, file_name};
use crate::binaries::archive::{self, Member};
use crate::gpu::libraries::is_vendor_library;
use std::path::Path;

/// Standard input does not support seeking, so any zip file on it is treated as a wheel.
pub(crate) fn is_wheel(path: &Path, head: &[u8]) -> bool {
    head.starts_with(b"PK\x03\x04")
        && (Item::found(path).is_stdin()
            || disk::map(path, distribution).is_ok_and(|name| name.is_some()))
}

/// The name of the package, from the `NAME-VERSION.dist-info` folder.
fn distribution(bytes: &[u8]) -> Option<String> {
    let mut found = None;
    let note = |name: &str| {
        let parts = name
            .strip_suffix(".dist-info/WHEEL")
            .and_then(|folder| folder.split_once('-'));
        found = found.take().or(parts
            .filter(|(name, _)| !name.contains('/'))
            .map(|(name, _)| name.to_lowercase()));
        false
    };
    archive::visit(bytes, note, |_, _| {}).ok().and(found)
}

/// Whether the wheel exists to distribute this vendor library. If not, it is a bundled dependency.
fn publishes(distribution: &str, library: &str) -> bool {
    let family = distribution.split('_').next().unwrap_or(distribution);
    let library = file_name(library).trim_start_matches("lib");
    matches!(family, "nvidia" | "tensorrt") || library.split(['_', '.']).next() == Some(family)
}

pub(crate) fn read(item: &Item, loaded: &mut Loaded) -> Result<()> {
    item.read_bytes(loaded, |bytes, loaded| read_members(item, bytes, loaded))?
}

fn read_members(item: &Item, bytes: &[u8], loaded: &mut Loaded) -> Result<()> {
    let (path, mut bundled) = (item.path, Vec::new());
    let distribution = distribution(bytes).filter(|_| item.is_named);
    let wanted = |name: &str| {
        let is_bundled = is_vendor_library(Path::new(name))
            && !distribution
                .as_ref()
                .is_some_and(|own| publishes(own, name));
        bundled.extend(
            is_bundled.then(|| (path.join(name.trim_start_matches('/')), Skip::VendorLibrary)),
        );
        !is_bundled
    };
    archive::visit(bytes, wanted, |name, member| match member {
        Ok(Member::Inflated(bytes)) => binaries::add(path, Some(name), &bytes, None, loaded),
        other => {
            let error = other
                .err()
                .unwrap_or_else(|| Error::damaged("a wheel must be a zip file"));
            loaded
                .coverage
                .cannot_check(error.in_member(Some(name)).in_file(path));
        }
    })?;
    loaded.coverage.skipped.extend(bundled);
    Ok(())
}
