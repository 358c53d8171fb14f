//! Reads binaries and adds their device code to the facts.

use super::item::Item;
use super::{Loaded, frameworks, libraries};
use crate::base::{Result, Skip, disk, resolve};
use crate::binaries::{self, Binary, Dependency, Producer};
use crate::gpu::libraries::Vendor;
use std::path::Path;

pub(crate) fn read(item: &Item, loaded: &mut Loaded) -> Result<()> {
    let folder = loaded
        .survey
        .folder
        .file_name()
        .unwrap_or_default()
        .to_string_lossy();
    if let Some(why) = bundled(item.path, Some(&folder), loaded)
        && !item.is_named
    {
        loaded.coverage.skip(item.path, why);
        return Ok(());
    }
    item.read_bytes(loaded, |bytes, loaded| add(item.path, bytes, None, loaded))?;
    if loaded.loader.purpose != super::LoadPurpose::Checking && item.is_named {
        libraries::follow(item.path, loaded);
    }
    Ok(())
}

/// Why a vendor's library in the folder or package named `holder` is left out. It is not, if the
/// user asks for a kernel by name.
pub(super) fn bundled(library: &Path, holder: Option<&str>, loaded: &Loaded) -> Option<Skip> {
    let vendor = Vendor::of(library)?;
    if !loaded.loader.settings.kernels.is_empty() {
        return None;
    }
    let is_published =
        holder.is_some_and(|name| vendor.publishes(name, &library.to_string_lossy()));
    if is_published {
        return None;
    }
    Some(match vendor {
        Vendor::Nvidia => Skip::VendorLibrary,
        Vendor::PyTorch => Skip::PyTorchLibrary,
    })
}

/// Reads a binary that another input refers to.
pub(crate) fn file(path: &Path, dependency: Option<Dependency>, loaded: &mut Loaded) {
    loaded.attempt(path, |loaded| {
        Item::found(path).read_bytes(loaded, |bytes, loaded| add(path, bytes, dependency, loaded))
    });
}

pub(super) fn add(path: &Path, bytes: &[u8], dependency: Option<Dependency>, loaded: &mut Loaded) {
    let gpus = loaded.loader.settings.deciding_gpus();
    let mut reading = binaries::read(path, bytes, gpus);
    for member in std::mem::take(&mut reading.thin_members) {
        let path = resolve(loaded.loader.folder_of(path), &member);
        if let Some(inner) = loaded.attempt(&path, |_| {
            disk::map(&path, |bytes| binaries::read(&path, bytes, gpus))
        }) {
            reading.binaries.extend(inner.binaries);
            let faults = inner.faults.into_iter();
            reading
                .faults
                .extend(faults.map(|(_, error)| (Some(member.clone()), error)));
        }
    }
    for (member, error) in reading.faults {
        loaded
            .coverage
            .cannot_check(error.in_member(member.as_deref()).in_file(path));
    }
    for mut binary in reading.binaries {
        describe(&mut binary, path, bytes);
        binary.dependency = dependency;
        if let Some(profile) = &mut binary.profile {
            let relative = path.strip_prefix(loaded.loader.base).unwrap_or(path);
            profile.argument = relative.to_string_lossy().into_owned();
        }
        binary.has_saved_source =
            binary.producer.is_some() && path.with_added_extension("cu").is_file();
        loaded.input.binaries.push(binary);
    }
}

/// Sets who built a binary from the file `name`, which starts with `bytes`.
pub(super) fn describe(binary: &mut Binary, name: &Path, bytes: &[u8]) {
    binary.producer = frameworks::of(binary, bytes).map(Producer::Python);
    // If the user names a vendor's library, its kernels are checked like the user's own.
    if !binary.static_libraries.is_empty() && Vendor::of(name).is_some() {
        binary.static_libraries.clear();
    }
}
