//! Resolves paths as make's own process does. After a symbolic link, `..` is the parent of the
//! link's target.

use crate::builds::collect::environment::Environment;
use std::path::{Component, Path, PathBuf};

/// `root` keeps its spelling, because reports and fixes compare paths with it.
fn followed(path: &Path, root: &Path) -> Option<PathBuf> {
    let real = path.canonicalize().ok()?;
    Some(match real.strip_prefix(root.canonicalize().ok()?) {
        Ok(inside) => root.iter().chain(inside).collect(),
        Err(_) => real,
    })
}

pub(super) fn file(directory: &Path, name: &str, root: &Path) -> PathBuf {
    if let Some((rest, home)) = name.strip_prefix("~/").zip(Environment::own().get("HOME")) {
        return crate::base::resolve(Path::new(home.as_str()), rest);
    }
    if !name.contains("..") {
        return crate::base::resolve(directory, name);
    }
    let mut path = directory.to_owned();
    for component in Path::new(name).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if path.is_symlink() => {
                let parent = path.join("..");
                path = followed(&parent, root).unwrap_or(parent);
            }
            Component::ParentDir => _ = path.pop(),
            other => path.push(other),
        }
    }
    path
}

/// The folder that make works in after `-C` options.
pub(super) fn folder<'n>(
    start: &Path,
    names: impl Iterator<Item = &'n str>,
    root: &Path,
) -> PathBuf {
    let path = names.fold(start.to_owned(), |at, next| file(&at, next, root));
    if !path.starts_with(root) {
        return path;
    }
    followed(&path, root).unwrap_or(path)
}
