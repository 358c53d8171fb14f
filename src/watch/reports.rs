//! Finds the reports that `ncu` wrote during a run.

use super::variables::Lookup;
use crate::base::{Word, disk};
use crate::toolchain::Ncu;
use glob::Pattern;
use serde::{Deserialize, Serialize};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// ncu adds one of these to a name that has neither.
const EXTENSIONS: [&str; 2] = [".ncu-rep", ".ncu-repz"];

/// Where an `ncu` that is about to start will write.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct ExpectedReport {
    /// A glob for the path, without its extension.
    stem: String,
    /// The files that matched before, with their times.
    earlier: Vec<(PathBuf, SystemTime)>,
}

impl ExpectedReport {
    /// `None` unless the command of ncu in `words` writes a report.
    pub(super) fn of(
        words: &[Word],
        directory: &Path,
        id: Option<u32>,
        variable: Lookup,
    ) -> Option<Self> {
        let ncu = Ncu::read(words, &|_| None)?;
        let name = ncu.report_name()?;
        let mut stems = EXTENSIONS
            .iter()
            .filter_map(|ending| name.strip_suffix(ending));
        let name = as_glob(stems.next().unwrap_or(name), id, variable);
        let directory = Pattern::escape(&directory.to_string_lossy());
        let mut expected = Self {
            stem: Path::new(&directory).join(name).to_string_lossy().into(),
            earlier: Vec::new(),
        };
        expected.earlier = expected.matches().collect();
        Some(expected)
    }

    fn matches(&self) -> impl Iterator<Item = (PathBuf, SystemTime)> {
        let globs = EXTENSIONS.map(|ending| glob::glob(&format!("{}{ending}", self.stem)));
        let paths = globs.into_iter().flatten().flatten().flatten();
        paths.filter_map(|path| disk::modified(&path).map(|time| (path, time)))
    }

    pub(super) fn written(&self) -> impl Iterator<Item = PathBuf> {
        let new = self.matches().filter(|found| !self.earlier.contains(found));
        new.map(|(path, _)| path_clean::clean(path))
    }
}

/// Expands ncu's macros. Other ranks write beside this one, so only an unknown value is a wildcard.
fn as_glob(name: &str, id: Option<u32>, variable: Lookup) -> String {
    let pieces = regex::regex!(r"%q\{(\w+)\}|%[hpi%]|[^%]+|%");
    let glob = pieces.replace_all(name, |piece: &regex::Captures| {
        let value = match (&piece[0], piece.get(1)) {
            (_, Some(name)) => variable(name.as_str()).map(|value| value.to_string_lossy().into()),
            ("%h", _) => std::fs::read_to_string("/proc/sys/kernel/hostname").ok(),
            ("%p", _) => id.map(|id| id.to_string()),
            ("%i", _) => None,
            ("%%", _) => Some("%".into()),
            (text, _) => Some(text.into()),
        };
        value.map_or("?*".into(), |text| {
            Pattern::escape(text.trim_end_matches('\n'))
        })
    });
    glob.into()
}
