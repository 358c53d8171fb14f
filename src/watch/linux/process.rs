//! A program that is about to start, as `/proc` shows it.

use crate::base::decoded;
use crate::watch::journal::StartId;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub(super) struct WatchedProcess {
    pub id: u32,
    /// The executable, after following links.
    pub program: String,
    pub arguments: Vec<String>,
}

/// Settings of the form `NAME=value`, each followed by a zero.
pub(super) struct EnvironmentBlock(Vec<u8>);

fn strings(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    let strings = bytes.split_inclusive(|&byte| byte == 0);
    strings.map(|text| text.strip_suffix(b"\0").unwrap_or(text))
}

impl EnvironmentBlock {
    /// The index and the value of a variable.
    pub(super) fn find(&self, name: &str) -> Option<(usize, &OsStr)> {
        strings(&self.0).enumerate().find_map(|(index, setting)| {
            let value = setting.strip_prefix(name.as_bytes())?.strip_prefix(b"=")?;
            Some((index, OsStr::from_bytes(value)))
        })
    }

    pub(super) fn value(&self, name: &str) -> Option<&OsStr> {
        Some(self.find(name)?.1)
    }

    pub(super) fn lookup(&self) -> impl Fn(&str) -> Option<OsString> {
        |name| self.value(name).map(OsStr::to_owned)
    }
}

/// A number from `/proc/ID/status`, such as `PPid`. Of a list, it is the last one.
pub(super) fn status_number(id: u32, name: &str) -> Option<u32> {
    let status = fs::read(format!("/proc/{id}/status")).ok()?;
    let status = decoded(&status);
    let mut fields = status.lines().filter_map(|line| line.split_once(':'));
    let (_, numbers) = fields.find(|field| field.0 == name)?;
    numbers.split_whitespace().last()?.parse().ok()
}

impl WatchedProcess {
    /// The program is empty if the system does not let us look at the process.
    pub(super) fn traced(id: u32) -> Self {
        let program = fs::read_link(format!("/proc/{id}/exe")).unwrap_or_default();
        let arguments = fs::read(format!("/proc/{id}/cmdline")).unwrap_or_default();
        Self {
            id,
            program: program.to_string_lossy().into(),
            arguments: strings(&arguments)
                .map(|word| decoded(word).into())
                .collect(),
        }
    }

    /// The parent, its parent, and so on.
    pub(super) fn ancestors(&self) -> impl Iterator<Item = Self> {
        let parent = |&id: &u32| status_number(id, "PPid").filter(|&parent| parent > 0);
        // A reused process id could make the chain of parents a cycle.
        let ids = std::iter::successors(parent(&self.id), parent).take(64);
        ids.map(Self::traced)
    }

    pub(super) fn entry(&self, name: &str) -> PathBuf {
        format!("/proc/{}/{name}", self.id).into()
    }

    pub(super) fn start_id(&self) -> StartId {
        let time = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        StartId(self.id, time.as_nanos() as u64)
    }

    pub(super) fn environment(&self) -> EnvironmentBlock {
        EnvironmentBlock(fs::read(self.entry("environ")).unwrap_or_default())
    }

    pub(super) fn directory(&self) -> PathBuf {
        fs::read_link(self.entry("cwd")).unwrap_or_default()
    }

    /// A file as the process sees it, which may be from another root or mount namespace.
    pub(super) fn file(&self, path: impl AsRef<Path>) -> PathBuf {
        match path.as_ref().strip_prefix("/") {
            Ok(rest) => self.entry("root").join(rest),
            Err(_) => self.entry("cwd").join(path),
        }
    }

    pub(super) fn has_beside(&self, name: &str) -> bool {
        self.file(Path::new(&self.program).with_file_name(name))
            .exists()
    }
}
