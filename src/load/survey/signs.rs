//! Searches the project's own code for kernels that are not in `.cu` files.

use super::judged::SourceEvidence;
use super::{Survey, systems};
use crate::base::{INCLUDE_WORK, disk, extension};
use crate::load::Unread;
use crate::toolchain::{DeviceCodeSign, SYSTEMS, SignKind};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::io::Read;
use std::path::{Path, PathBuf};

/// A sign is near the start of a file, or in one that people write by hand.
const BYTES_OF_EACH: u64 = 1 << 20;

/// Each of the user's own files that has a sign of one of these kinds, with its first sign in the table.
pub(super) fn search<'s>(
    survey: &'s Survey,
    kinds: &[SignKind],
) -> Vec<(&'s Path, &'static DeviceCodeSign)> {
    let mut budget = INCLUDE_WORK as u64;
    let mut paths = Vec::new();
    for path in survey
        .sources
        .iter()
        .chain(&survey.other_code)
        .chain(&survey.headers)
    {
        let size = path
            .metadata()
            .map_or(0, |file| file.len().min(BYTES_OF_EACH));
        if size <= budget && systems::not_own(path, &survey.folder).is_none() {
            budget -= size;
            paths.push(path.as_path());
        }
    }
    paths
        .into_par_iter()
        .filter_map(|path| Some((path, sign_in(path, kinds)?)))
        .collect()
}

fn sign_in(path: &Path, kinds: &[SignKind]) -> Option<&'static DeviceCodeSign> {
    let bytes = disk::read_whole(disk::open_regular(path).ok()?.take(BYTES_OF_EACH), 0).ok()?;
    let mut signs = SYSTEMS
        .device_code
        .iter()
        .filter(|sign| kinds.contains(&sign.kind));
    let sign = signs.find(|sign| sign.pattern.is_in_bytes(&sign.except.removed_from(&bytes)))?;
    // HIP has the same keywords.
    if memchr::memmem::find(&bytes, b"<hip/").is_some() && sign.kind == SignKind::Kernel {
        return None;
    }
    Some(sign)
}

/// The device code that the builds which were read do not show.
pub(super) fn unread_in(
    survey: &Survey,
    judged: &FxHashMap<PathBuf, SourceEvidence>,
) -> Vec<Unread> {
    let mut unread = Vec::new();
    for (path, sign) in search(survey, &[SignKind::RunTime, SignKind::Offload]) {
        let name = path.to_string_lossy();
        let is_header = extension(&name).starts_with(['h', 'i', 't']) || name.ends_with(".cuh");
        if sign.kind == SignKind::RunTime {
            // A build script runs nvcc for its build, which is judged or reported on its own.
            if !path.ends_with("build.rs") && !path.ends_with("setup.py") {
                unread.push(Unread::RunTimeCompiler(path.to_owned()));
            }
        } else if !is_header && !super::is_source(path) && !judged.contains_key(path) {
            unread.push(Unread::Offloaded(path.to_owned()));
        }
    }
    unread
}
