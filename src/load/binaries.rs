//! Reads binaries and adds their device code to the facts.

use super::item::Item;
use super::{Loaded, frameworks, libraries};
use crate::base::{Error, Result, Skip, disk, resolve};
use crate::binaries::{self, Dependency, Producer};
use crate::gpu::libraries::is_vendor_library;
use std::path::Path;

pub(crate) fn read(item: &Item, loaded: &mut Loaded) -> Result<()> {
    if !item.is_named && is_vendor_library(item.path) {
        loaded.coverage.skip(item.path, Skip::VendorLibrary);
        return Ok(());
    }
    item.read_bytes(loaded, |bytes, loaded| {
        add(item.path, None, bytes, None, loaded)
    })?;
    if loaded.loader.follows_libraries && item.is_named {
        libraries::follow(item.path, loaded);
    }
    Ok(())
}

/// Reads a binary that another input refers to.
pub(crate) fn file(path: &Path, dependency: Option<Dependency>, loaded: &mut Loaded) {
    loaded.attempt(path, |loaded| {
        Item::found(path).read_bytes(loaded, |bytes, loaded| {
            add(path, None, bytes, dependency, loaded)
        })
    });
}

/// `bytes` is the file at `path`, or its member `outer` if that file is a wheel.
pub(crate) fn add(
    path: &Path,
    outer: Option<&str>,
    bytes: &[u8],
    dependency: Option<Dependency>,
    loaded: &mut Loaded,
) {
    let gpus = loaded.loader.settings.deciding_gpus();
    let mut reading = binaries::read(path, bytes, gpus);
    for member in std::mem::take(&mut reading.thin_members) {
        if outer.is_some() {
            let error = Error::unsupported(
                "this is a thin archive, and its object files are not in the wheel",
            );
            reading.faults.push((None, error));
            continue;
        }
        let path = resolve(loaded.loader.folder_of(path), &member);
        if let Some(inner) = loaded.attempt(&path, |_| {
            disk::map(&path, |bytes| binaries::read(&path, bytes, gpus))
        }) {
            reading.binaries.extend(inner.binaries);
            reading.faults.extend(
                inner
                    .faults
                    .into_iter()
                    .map(|(_, error)| (Some(member.clone()), error)),
            );
        }
    }
    let nested = |inner: Option<String>| match (outer, inner) {
        (Some(outer), Some(inner)) => Some(format!("{outer}/{inner}")),
        (outer, inner) => inner.or(outer.map(str::to_owned)),
    };
    for (member, error) in reading.faults {
        loaded
            .coverage
            .cannot_check(error.in_member(nested(member).as_deref()).in_file(path));
    }
    let framework = reading
        .binaries
        .first()
        .and_then(|_| frameworks::of_file(path, bytes));
    for mut binary in reading.binaries {
        binary.member = nested(binary.member);
        binary.producer = framework
            .or_else(|| frameworks::of_kernels(&binary))
            .map(Producer::Python);
        binary.dependency = dependency;
        // If the user names an NVIDIA library, its kernels are checked like the user's own.
        if !binary.static_libraries.is_empty() && is_vendor_library(outer.map_or(path, Path::new)) {
            binary.static_libraries.clear();
        }
        loaded.input.binaries.push(binary);
    }
}
