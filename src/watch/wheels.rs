//! Keeps a changed wheel out of uv's cache, where later plain installs would find it.
//!
//! The cache itself is not moved, because uv may be offline and need what is in it.

use crate::base::disk;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// uv's cache, if these are the arguments with which uv has Python build a wheel.
pub(super) fn cache_of_build(arguments: &[String]) -> Option<PathBuf> {
    let call = regex::regex!(
        r#"backend\.build_(?:wheel|editable)\(.*?"(/[^"]+?)/(?:builds|sdists)-v\d+/"#
    );
    let found = arguments
        .iter()
        .find_map(|argument| call.captures(argument))?;
    // The path is a Python literal, in which `\xNN` stands for a byte.
    let encoded = found[1].replace('%', "%25").replace("\\x", "%");
    let path = percent_encoding::percent_decode_str(&encoded)
        .decode_utf8()
        .ok()?;
    Some(path.as_ref().into())
}

/// Removes the wheels that uv built since `start`, so that it builds them again when it needs them.
pub(super) fn forget_built(cache: &Path, start: SystemTime) {
    for entry in disk::walk(cache)
        .filter_entry(is_searched)
        .build()
        .flatten()
    {
        let path = entry.path();
        let is_wheel = path.extension().is_some_and(|ending| ending == "whl");
        if is_wheel && disk::modified(path).is_some_and(|time| time >= start) {
            // uv finds a wheel by the link to its unpacked copy.
            let _ = fs::remove_file(path.with_extension(""));
            let _ = fs::remove_file(path);
        }
    }
}

fn is_searched(entry: &ignore::DirEntry) -> bool {
    match entry.depth() {
        1 => entry.file_name().to_string_lossy().starts_with("sdists-v"),
        // An unpacked source can have wheels of its own.
        _ => entry.file_name() != "src",
    }
}
