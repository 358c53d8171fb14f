//! Maps binaries, and adds what they hold to the facts.

use super::{Loaded, Loader, frameworks};
use crate::base::disk;
use crate::base::text::resolve;
use crate::base::unchecked::{Reason, Unchecked};
use crate::binaries::producer::Producer;
use crate::binaries::{self, Reading};
use crate::gpu::libraries::is_vendor_library;
use std::io;
use std::path::Path;

pub fn file(
    loader: &Loader,
    path: &Path,
    dependency: Option<&'static str>,
    loaded: &mut Loaded,
) -> io::Result<()> {
    // Unmapping a library takes as long as judging its kernels, so the two go side by side.
    const SLOW_TO_UNMAP: usize = 64 << 20;
    let map = disk::map(path)?;
    bytes(loader, path, &map, dependency, loaded);
    if map.len() > SLOW_TO_UNMAP {
        rayon::spawn(|| drop(map));
    }
    Ok(())
}

pub fn bytes(
    loader: &Loader,
    path: &Path,
    bytes: &[u8],
    dependency: Option<&'static str>,
    loaded: &mut Loaded,
) {
    let mut reading = binaries::read(path, bytes, loader.settings.deciding_gpus());
    for member in std::mem::take(&mut reading.thin_members) {
        let path = resolve(loader.folder_of(path), &member);
        let result = disk::map(&path).map(|bytes| {
            let inner = binaries::read(&path, &bytes, loader.settings.deciding_gpus());
            reading.binaries.extend(inner.binaries);
            reading.faults.extend(
                inner
                    .faults
                    .into_iter()
                    .map(|(_, fault)| (Some(member.clone()), fault)),
            );
        });
        loaded.note_failure(&path, result);
    }
    add(path, None, bytes, reading, dependency, loaded);
}

/// A file inside the wheel at `path`.
pub fn member(loader: &Loader, path: &Path, name: &str, bytes: &[u8], loaded: &mut Loaded) {
    let reading = binaries::read(path, bytes, loader.settings.deciding_gpus());
    if !reading.thin_members.is_empty() {
        let message = format!("member {name}: a thin archive, whose objects lie elsewhere");
        loaded
            .coverage
            .cannot_check(Unchecked::new(path, Reason::UnknownFormat, message));
    }
    add(path, Some(name), bytes, reading, None, loaded);
}

fn add(
    path: &Path,
    outer: Option<&str>,
    bytes: &[u8],
    reading: Reading,
    dependency: Option<&'static str>,
    loaded: &mut Loaded,
) {
    let nested = |inner: Option<String>| match (outer, inner) {
        (Some(outer), Some(inner)) => Some(format!("{outer}/{inner}")),
        (outer, inner) => inner.or(outer.map(str::to_owned)),
    };
    for (member, fault) in reading.faults {
        let reason = Reason::from(&fault);
        let message = nested(member).map_or(fault.to_string(), |member| {
            format!("member {member}: {fault}")
        });
        loaded
            .coverage
            .cannot_check(Unchecked::new(path, reason, message));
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
        // Someone who names one of NVIDIA's libraries asks about its kernels.
        if !binary.static_libraries.is_empty() && is_vendor_library(outer.map_or(path, Path::new)) {
            binary.static_libraries.clear();
        }
        loaded.input.binaries.push(binary);
    }
}
