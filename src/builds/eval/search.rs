//! Finds the files that a pattern in a build file names.

use crate::base::{Budget, Files};
use std::path::{Path, PathBuf};

/// `**` stands for any folders. Links to folders are not followed there. Each name that is looked
/// at is charged to `budget`.
pub(crate) fn matching_files(pattern: &Path, files: &Files, budget: &mut Budget) -> Vec<PathBuf> {
    let mut found = vec![PathBuf::new()];
    for part in pattern {
        let text = part.to_string_lossy();
        let wildcard = if text.contains(['*', '?']) {
            glob::Pattern::new(&text).ok()
        } else {
            None
        };
        let Some(wildcard) = wildcard else {
            budget.spend(found.len());
            for path in &mut found {
                path.push(part);
            }
            continue;
        };
        let mut pending = std::mem::take(&mut found);
        while let Some(folder) = pending.pop()
            && !budget.is_exhausted()
        {
            let names = files.list(&folder);
            budget.spend(1 + names.len());
            let paths = names
                .iter()
                .filter(|name| text == "**" || wildcard.matches(name));
            let paths = paths.map(|name| folder.join(name));
            if text == "**" {
                let is_folder =
                    |path: &PathBuf| path.symlink_metadata().is_ok_and(|file| file.is_dir());
                pending.extend(paths.filter(|path| !path.ends_with(".git") && is_folder(path)));
                found.push(folder);
            } else {
                found.extend(paths);
            }
        }
    }
    found.retain(|path| files.exists(path));
    found.sort();
    found
}
