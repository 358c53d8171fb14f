//! The private folder under the user's cache, and the files that a run keeps in it.

use super::names;
use crate::base::{Error, Result};
use crate::toolchain::{FrameworkRow, frameworks};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use std::fs;
use std::path::{Path, PathBuf};
use tempfile::TempDir;

const HELPER: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/helper.so"));
const SETUP: &str = "setup.json";

/// What every process of ours knows about one run.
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
}

pub(super) fn user_cache() -> Result<PathBuf> {
    let folder = |name| {
        std::env::var_os(name)
            .map(PathBuf::from)
            .filter(|path| path.is_absolute())
    };
    let cache = folder("XDG_CACHE_HOME")
        .or_else(|| folder("LOCALAPPDATA"))
        .or_else(|| Some(std::env::home_dir()?.join(".cache")));
    let cache = cache.ok_or_else(|| Error::unreadable("there is no home folder"))?;
    Ok(cache.join("lineinfo-lint"))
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
        let switches = Vec::from_iter(frameworks().iter().filter_map(|row| row.python.as_ref()));
        let switches = serde_json::to_string(&switches).map_err(Error::damaged)?;
        let script =
            include_str!("sitecustomize.py").replace("= []  # SWITCHES", &format!("= {switches}"));
        let has_helper = !HELPER.is_empty() && may_hold_programs(lasting);
        let helper = has_helper.then(|| installed(lasting, "helper.so", HELPER));
        let mut python = installed(lasting, "sitecustomize.py", script.as_bytes())?;
        python.pop();
        let setup = Self {
            adds_lines,
            lasting: lasting.to_owned(),
            run: run.path().to_owned(),
            helper: helper.transpose()?,
            python,
        };
        if adds_lines {
            let mut folders = frameworks()
                .iter()
                .map(|row| setup.cache_of(row))
                .chain([setup.sources()]);
            folders.try_for_each(fs::create_dir_all)?;
        }
        let text = serde_json::to_vec(&setup).map_err(Error::damaged)?;
        fs::write(setup.run.join(SETUP), text)?;
        Ok((setup, run))
    }

    pub(super) fn read(run: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(run.join(SETUP)).ok()?).ok()
    }

    pub(super) fn sources(&self) -> PathBuf {
        self.lasting.join("sources")
    }

    pub(super) fn cache_of(&self, framework: &FrameworkRow) -> PathBuf {
        let name = framework
            .name
            .to_lowercase()
            .replace("'s", "")
            .replace(' ', "-");
        self.lasting.join("caches").join(name)
    }
}

/// Writes a file into a folder that is named after its contents, so that versions do not clash.
fn installed(lasting: &Path, name: &str, contents: &[u8]) -> Result<PathBuf> {
    let digest = Sha256::digest(contents);
    let version: String = digest
        .iter()
        .take(8)
        .map(|byte| format!("{byte:02x}"))
        .collect();
    let folder = lasting.join("helpers").join(version);
    let path = folder.join(name);
    if !fs::read(&path).is_ok_and(|found| found == contents) {
        fs::create_dir_all(&folder)?;
        let draft = tempfile::NamedTempFile::new_in(&folder)?;
        fs::write(&draft, contents)?;
        draft.persist(&path).map_err(|failure| failure.error)?;
    }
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
