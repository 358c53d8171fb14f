//! Saves a source that a framework wrote to a temporary folder, and that it is about to delete.

use super::process::WatchedProcess;
use crate::base::{disk, resolve};
use crate::toolchain::Invocation;
use crate::watch::folder::{Setup, digest, write_shared};
use std::path::{Path, PathBuf};

/// Returns the argument that names the source, and the copy to compile instead. `None` unless the
/// source is temporary and compiles the same from another folder.
pub(super) fn save(
    setup: &Setup,
    process: &WatchedProcess,
    run: &Invocation,
) -> Option<(String, PathBuf)> {
    let [source] = run.sources.as_slice() else {
        return None;
    };
    let path = resolve(&process.directory(), source);
    if !is_temporary(&path, setup, process) || !process.file(setup.sources()).is_dir() {
        return None;
    }
    let copy = disk::map(&process.file(&path), |text| {
        if includes_neighbor(text, &path, process) {
            return None;
        }
        // The outputs are named after the source, so the copy has the same name.
        let copy = setup.sources().join(digest(text)).join(path.file_name()?);
        write_shared(&copy, text).ok()?;
        Some(copy)
    });
    Some((source.as_str().to_owned(), copy.ok()??))
}

/// Whether `tempfile` or `mktemp` made the file or its folder during this run.
fn is_temporary(source: &Path, setup: &Setup, process: &WatchedProcess) -> bool {
    let environment = process.environment();
    let temporary = Path::new(environment.value("TMPDIR").unwrap_or("/tmp".as_ref()));
    let mut candidates = source.ancestors().take(2);
    let Some(made) = candidates.find(|path| path.parent() == Some(temporary)) else {
        return false;
    };
    let name = made.file_name().unwrap_or_default().to_string_lossy();
    let created = process
        .file(made)
        .metadata()
        .and_then(|file| file.created().or(file.modified()));
    name.starts_with("tmp") && created.is_ok_and(|time| time >= setup.started)
}

/// Whether the text may include a file by a path from its own folder.
fn includes_neighbor(text: &[u8], source: &Path, process: &WatchedProcess) -> bool {
    let include = regex::bytes::regex!(
        r#"(?-u)(?:#\s*include|__has_include\s*\()\s*(?:"([^"\n]+)"|[A-Za-z_])"#
    );
    include.captures_iter(text).any(|found| match found.get(1) {
        Some(name) => {
            let name = String::from_utf8_lossy(name.as_bytes());
            process.file(source.with_file_name(&*name)).exists()
        }
        // A macro gives the name.
        None => true,
    })
}
