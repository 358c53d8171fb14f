//! The private folder under the user's cache, and the files that a run keeps in it.

use super::names;
use crate::base::{Error, Result};
use crate::toolchain::frameworks;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use tempfile::TempDir;

const HELPER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/helper.so"));
const PYTHON: &[u8] = include_bytes!("sitecustomize.py");
const SETUP: &str = "setup.json";

/// The settings of one run, which all processes of lineinfo-lint share.
#[derive(Serialize, Deserialize)]
pub(super) struct Setup {
    pub adds_lines: bool,
    /// The folder whose contents outlast the run.
    pub lasting: PathBuf,
    /// The folder of this run alone.
    pub run: PathBuf,
    /// `None` if this program has no helper library, or the loader could not use it.
    pub helper: Option<PathBuf>,
    /// The folder with our `sitecustomize.py`.
    pub python: PathBuf,
    pub started: SystemTime,
    /// The variables that move caches, as the user had set them before the command.
    pub users_caches: Vec<(String, OsString)>,
}

pub(super) fn user_cache() -> Result<PathBuf> {
    let cache = absolute_path_in("XDG_CACHE_HOME")
        .or_else(|| absolute_path_in("LOCALAPPDATA"))
        .or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let cache = cache.ok_or_else(|| Error::unreadable("there is no home folder"))?;
    Ok(cache.join("lineinfo-lint"))
}

fn absolute_path_in(name: &str) -> Option<PathBuf> {
    std::env::var_os(name)
        .map(PathBuf::from)
        .filter(|path| path.is_absolute())
}

impl Setup {
    /// The run's folder is deleted when the second value is dropped.
    pub(super) fn create(lasting: &Path, adds_lines: bool) -> Result<(Self, TempDir)> {
        // The path goes into lists of paths and into a `#line` directive.
        let is_special = |c: char| cfg!(unix) && matches!(c, ':' | '"' | '\\' | '\n');
        if lasting
            .to_str()
            .is_none_or(|path| path.contains(is_special))
        {
            return Err(Error::unreadable(
                "its path has a colon, a quote or a backslash",
            ));
        }
        create_private(lasting)?;
        let run = tempfile::Builder::new()
            .prefix("run-")
            .tempdir_in(lasting)?;
        fs::File::create(run.path().join(names::JOURNAL))?;
        let has_helper = !HELPER.is_empty() && may_hold_programs(lasting);
        let helper = if has_helper {
            Some(installed(lasting, "helper.so", HELPER))
        } else {
            None
        };
        let mut python = installed(lasting, "sitecustomize.py", PYTHON)?;
        python.pop();
        let setup = Self {
            adds_lines,
            lasting: lasting.to_owned(),
            run: run.path().to_owned(),
            helper: helper.transpose()?,
            python,
            // A file's time comes from a coarser clock than this process has.
            started: run.path().metadata()?.modified()?,
            users_caches: users_caches(),
        };
        if adds_lines {
            fs::create_dir_all(setup.sources())?;
        }
        let text = serde_json::to_vec(&setup).map_err(Error::damaged)?;
        fs::write(setup.run.join(SETUP), text)?;
        Ok((setup, run))
    }

    pub(super) fn read(run: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(run.join(SETUP)).ok()?).ok()
    }

    pub(super) fn sources(&self) -> PathBuf {
        self.lasting.join(names::SOURCES)
    }

    /// It exists only if the run keeps code.
    pub(super) fn kept_code(&self) -> PathBuf {
        self.run.join(names::CODE)
    }

    pub(super) fn caches(&self) -> PathBuf {
        self.lasting.join(names::CACHES)
    }
}

fn users_caches() -> Vec<(String, OsString)> {
    let names = frameworks().iter().filter_map(|row| row.moved_by.clone());
    let with_value = |name: String| std::env::var_os(&name).map(|value| (name, value));
    names.filter_map(with_value).collect()
}

/// Sixteen hexadecimal digits that stand for `contents` in a file's name.
pub(super) fn digest(contents: &[u8]) -> String {
    let bytes = Sha256::digest(contents);
    let digits = bytes.iter().take(8).map(|byte| format!("{byte:02x}"));
    digits.collect()
}

/// Other runs may read or write the file at the same time. One with these contents keeps its time.
pub(super) fn write_shared(path: &Path, contents: &[u8]) -> Result<()> {
    if fs::read(path).is_ok_and(|found| found == contents) {
        return Ok(());
    }
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let draft = tempfile::NamedTempFile::new_in(folder)?;
    fs::write(&draft, contents)?;
    draft.persist(path).map_err(|failure| failure.error)?;
    Ok(())
}

/// Writes a file into a folder that is named after its contents, so that versions do not clash.
fn installed(lasting: &Path, name: &str, contents: &[u8]) -> Result<PathBuf> {
    let path = lasting.join("helpers").join(digest(contents)).join(name);
    write_shared(&path, contents)?;
    super::expiry::mark_used(&path);
    Ok(path)
}

/// Programs load code from the folder, so nobody else may be able to write to it.
#[cfg(unix)]
fn create_private(folder: &Path) -> Result<()> {
    use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
    fs::DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(folder)?;
    if folder.metadata()?.uid() != rustix::process::geteuid().as_raw() {
        return Err(Error::unreadable("it belongs to another user"));
    }
    Ok(fs::set_permissions(
        folder,
        fs::Permissions::from_mode(0o700),
    )?)
}

#[cfg(not(unix))]
fn create_private(folder: &Path) -> Result<()> {
    Ok(fs::create_dir_all(folder)?)
}

#[cfg(can_trace)]
fn may_hold_programs(folder: &Path) -> bool {
    use rustix::fs::{StatVfsMountFlags, statvfs};
    statvfs(folder).is_ok_and(|system| !system.f_flag.contains(StatVfsMountFlags::NOEXEC))
}

#[cfg(not(can_trace))]
fn may_hold_programs(_: &Path) -> bool {
    false
}
