//! Deletes from the lasting folder what no run has used for a long time.

use super::names::{CACHES, SOURCES};
use std::fs::{self, File, FileTimes, Metadata, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const KEPT_FOR: Duration = Duration::from_secs(90 * 24 * 60 * 60);

/// Keeps other runs from deleting anything, because a run marks what it used only at its end.
pub(super) struct Lease {
    folder: PathBuf,
    lock: Option<File>,
}

impl Lease {
    pub(super) fn of(folder: &Path) -> Self {
        let lock = File::open(folder).ok();
        if let Some(lock) = &lock {
            // Some network file systems have no locks.
            let _ = lock.lock_shared();
        }
        Self {
            folder: folder.to_owned(),
            lock,
        }
    }

    /// Marks those of `used` that are in the folder, and deletes what has expired.
    pub(super) fn end<'a>(self, used: impl Iterator<Item = &'a Path>) {
        for path in used {
            if path.starts_with(&self.folder) {
                mark_used(path);
            }
        }
        if let Some(lock) = &self.lock {
            let _ = lock.unlock();
            if matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
                return;
            }
        }
        let Some(limit) = SystemTime::now().checked_sub(KEPT_FOR) else {
            return;
        };
        for (path, details) in entries(&self.folder) {
            if path.ends_with(CACHES) && details.is_dir() {
                for (cache, _) in entries(&path).iter().filter(|(_, cache)| cache.is_dir()) {
                    expire_entries(cache, limit);
                    // This fails unless the folder is empty.
                    let _ = fs::remove_dir(cache);
                }
            } else if path.ends_with(SOURCES) && details.is_dir() {
                expire_entries(&path, limit);
            } else {
                expire(&path, &details, limit);
            }
        }
    }
}

/// Sets only the time of access, because the profiler compares a source's time of change.
pub(super) fn mark_used(path: &Path) {
    let now = FileTimes::new().set_accessed(SystemTime::now());
    let _ = File::open(path).and_then(|file| file.set_times(now));
}

/// Links are not followed.
fn entries(folder: &Path) -> Vec<(PathBuf, Metadata)> {
    let found = fs::read_dir(folder).into_iter().flatten().flatten();
    found
        .filter_map(|entry| Some((entry.path(), entry.metadata().ok()?)))
        .collect()
}

fn expire_entries(folder: &Path, limit: SystemTime) {
    for (path, details) in entries(folder) {
        expire(&path, &details, limit);
    }
}

/// The files of one folder, such as a kernel and its description, are deleted only together.
fn expire(path: &Path, details: &Metadata, limit: SystemTime) {
    if !is_used_since(path, details, limit) {
        let _ = if details.is_dir() {
            fs::remove_dir_all(path)
        } else {
            fs::remove_file(path)
        };
    } else if details.is_dir() && entries(path).iter().all(|(_, inner)| inner.is_dir()) {
        expire_entries(path, limit);
    }
}

fn is_used_since(path: &Path, details: &Metadata, limit: SystemTime) -> bool {
    let is_recent = |time: std::io::Result<SystemTime>| time.is_ok_and(|time| time >= limit);
    if !details.is_dir() {
        return is_recent(details.modified()) || is_recent(details.accessed());
    }
    // Listing a folder sets its time of access, so only its files count.
    let inner = entries(path);
    if inner.is_empty() {
        return is_recent(details.modified());
    }
    inner
        .iter()
        .any(|(path, details)| is_used_since(path, details, limit))
}
