//! Reads a Python wheel in place, one member at a time.

use super::recognize::{self, Kind};
use super::{Loaded, Loader, binaries};
use crate::base::disk;
use crate::base::limits::{WHEEL_BYTES, WHEEL_MEMBER_BYTES};
use crate::base::text::file_name;
use crate::base::unchecked::{Reason, Unchecked};
use crate::gpu::libraries::is_vendor_library;
use std::io::{self, BufReader, Read, Seek};
use std::path::Path;
use zip::ZipArchive;

pub fn is_wheel(path: &Path) -> bool {
    let archive = disk::open_regular(path)
        .ok()
        .and_then(|file| ZipArchive::new(BufReader::new(file)).ok());
    archive.is_some_and(|archive| distribution(&archive).is_some())
}

fn distribution(archive: &ZipArchive<impl Read + Seek>) -> Option<String> {
    archive.file_names().flatten().find_map(|name| {
        let (distribution, _version) = name.strip_suffix(".dist-info/WHEEL")?.split_once('-')?;
        (!distribution.contains('/')).then(|| distribution.to_lowercase())
    })
}

/// Whether a vendor's library is what the wheel is for, and not something that it bundles.
fn publishes(distribution: &str, library: &str) -> bool {
    let family = distribution.split('_').next().unwrap_or(distribution);
    let library = file_name(library).trim_start_matches("lib");
    matches!(family, "nvidia" | "tensorrt") || library.split(['_', '.']).next() == Some(family)
}

pub fn file(loader: &Loader, path: &Path, is_named: bool, loaded: &mut Loaded) -> io::Result<()> {
    read(
        loader,
        path,
        BufReader::new(disk::open_regular(path)?),
        is_named,
        loaded,
    );
    Ok(())
}

pub fn read(
    loader: &Loader,
    path: &Path,
    wheel: impl Read + Seek,
    is_named: bool,
    loaded: &mut Loaded,
) {
    let mut archive = match ZipArchive::new(wheel) {
        Ok(archive) => archive,
        Err(error) => {
            let message = format!("cut short or damaged: {error}");
            return loaded
                .coverage
                .cannot_check(Unchecked::new(path, Reason::Damaged, message));
        }
    };
    let distribution = distribution(&archive).filter(|_| is_named);
    let mut budget = WHEEL_BYTES;
    for index in 0..archive.len() {
        let name = archive
            .name_for_index(index)
            .and_then(Result::ok)
            .unwrap_or_default()
            .into_owned();
        if is_vendor_library(Path::new(&name))
            && !distribution
                .as_ref()
                .is_some_and(|own| publishes(own, &name))
        {
            loaded.coverage.skip(
                path.join(name.trim_start_matches('/')),
                "a library of NVIDIA's",
            );
            continue;
        }
        match binary_member(&mut archive, index, &mut budget) {
            Ok(Some(bytes)) => binaries::member(loader, path, &name, &bytes, loaded),
            Ok(None) => {}
            Err(error) => {
                let reason = match error.kind() {
                    io::ErrorKind::FileTooLarge | io::ErrorKind::OutOfMemory => Reason::Limit,
                    io::ErrorKind::Unsupported => Reason::UnknownFormat,
                    _ => Reason::Damaged,
                };
                loaded.coverage.cannot_check(Unchecked::new(
                    path,
                    reason,
                    format!("member {name}: {error}"),
                ));
            }
        }
    }
}

/// Inflates a member past its first bytes only if it can hold device code.
fn binary_member(
    archive: &mut ZipArchive<impl Read + Seek>,
    index: usize,
    budget: &mut u64,
) -> io::Result<Option<Vec<u8>>> {
    let mut member = archive.by_index(index)?;
    let mut bytes = recognize::head(&mut member)?;
    if recognize::content(&bytes) != Kind::Binary {
        return Ok(None);
    }
    let size = member.size();
    if size > WHEEL_MEMBER_BYTES.min(*budget) {
        let message = if size > WHEEL_MEMBER_BYTES {
            format!("larger than the limit of {WHEEL_MEMBER_BYTES} bytes")
        } else {
            format!("the wheel's binaries pass the limit of {WHEEL_BYTES} bytes")
        };
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
    }
    *budget -= size;
    bytes.try_reserve_exact(size as usize)?;
    member.take(size).read_to_end(&mut bytes)?;
    if bytes.len() as u64 != size {
        return Err(io::Error::other(
            "its size is not the one that the wheel records",
        ));
    }
    Ok(Some(bytes))
}

/// The wheel's file that is or holds `member`, and the member's name inside that file.
pub fn holder_of<'m>(path: &Path, member: &'m str) -> io::Result<(Vec<u8>, Option<&'m str>)> {
    let mut archive = ZipArchive::new(BufReader::new(disk::open_regular(path)?))?;
    let splits = member
        .rmatch_indices('/')
        .map(|(at, _)| (&member[..at], Some(&member[at + 1..])));
    for (name, inner) in std::iter::once((member, None)).chain(splits) {
        if let Some(index) = archive.index_for_name(name)
            && let Some(bytes) = binary_member(&mut archive, index, &mut { WHEEL_BYTES })?
        {
            return Ok((bytes, inner));
        }
    }
    Err(io::Error::other("it changed after it was read"))
}
