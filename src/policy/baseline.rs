//! The findings that a team has accepted for now, each by its rule and what it affects.

use crate::base::disk;
use crate::base::error::{Error, Result};
use crate::base::unchecked::Skip;
use crate::check::Analysis;
use crate::check::diagnostic::{Affected, Diagnostic};
use regex::Regex;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

const VERSION: u32 = 1;

/// It holds no line number and no absolute path, so that neither an edit nor another checkout changes it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Accepted {
    rule: String,
    path: String,
    /// The kernel or function, or the message of a finding that affects nothing by name.
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<String>,
}

#[derive(Deserialize)]
struct BaselineFile {
    version: u32,
    #[serde(default)]
    findings: serde_json::Value,
}

#[derive(Debug, Clone)]
pub struct Baseline {
    path: PathBuf,
    /// The repository, which the entries' paths count from.
    root: PathBuf,
    entries: BTreeSet<Accepted>,
}

/// Takes out what changes from build to build: cargo's and caches' hashes, a wheel's version, nvcc's file ids.
fn steady(text: &str) -> String {
    static UNSTEADY: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?-u)_INTERNAL_\w+|\b[0-9a-f]{16,}\b|-[0-9][\w.+!-]*\.whl$").expect("valid")
    });
    UNSTEADY.replace_all(text, "*").into_owned()
}

impl Baseline {
    fn empty(path: &Path, base: &Path) -> Self {
        Self {
            path: base.join(path),
            root: disk::project_root(base).to_owned(),
            entries: BTreeSet::new(),
        }
    }

    pub fn read(path: &Path, base: &Path) -> Result<Self> {
        let baseline = Self::empty(path, base);
        let entries = || {
            let file: BaselineFile =
                serde_json::from_str(&disk::Files::default().read(&baseline.path)?.text)
                    .map_err(Error::damaged)?;
            if file.version != VERSION {
                return Err(Error::damaged(format!(
                    "it has version {}, and this release reads version {VERSION}",
                    file.version
                )));
            }
            serde_json::from_value(file.findings).map_err(Error::damaged)
        };
        let entries = entries().map_err(|error| {
            error
                .context("this baseline cannot be used")
                .in_file(&baseline.path)
        })?;
        Ok(Self {
            entries,
            ..baseline
        })
    }

    /// The baseline that accepts all of `diagnostics`.
    pub fn of(diagnostics: &[Diagnostic], path: &Path, base: &Path) -> Self {
        let mut baseline = Self::empty(path, base);
        for found in diagnostics {
            let entries: Vec<Accepted> = found
                .affected
                .iter()
                .map(|affected| baseline.entry(found, Some(affected)))
                .collect();
            baseline.entries.extend(
                entries
                    .is_empty()
                    .then(|| baseline.entry(found, None))
                    .into_iter()
                    .chain(entries),
            );
        }
        baseline
    }

    /// One entry a line, sorted, so that a change to it reads well in a review.
    pub fn write(&self) -> Result<usize> {
        let lines = self
            .entries
            .iter()
            .map(|entry| Ok(format!("\n    {}", serde_json::to_string(entry)?)))
            .collect::<io::Result<Vec<_>>>()?;
        let save = || {
            let mut builder = tempfile::Builder::new();
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
            let mut file = builder.tempfile_in(self.path.parent().unwrap_or(&self.root))?;
            writeln!(
                file,
                "{{\n  \"version\": {VERSION},\n  \"findings\": [{}\n  ]\n}}",
                lines.join(",")
            )?;
            file.persist(&self.path).map_err(|error| error.error)
        };
        let failure = |error| {
            Error::from(error)
                .context("this baseline cannot be written")
                .in_file(&self.path)
        };
        save().map(|_| lines.len()).map_err(failure)
    }

    fn entry(&self, found: &Diagnostic, affected: Option<&Affected>) -> Accepted {
        let path = affected.map_or(&found.place.path, |affected| &affected.path);
        let name = affected.map_or(Some(found.message.clone()), |affected| {
            affected.is_function().then(|| affected.display_name())
        });
        Accepted {
            rule: found.rule.to_string(),
            path: steady(
                &path
                    .strip_prefix(&self.root)
                    .unwrap_or(path)
                    .to_string_lossy()
                    .replace('\\', "/"),
            ),
            name: name.as_deref().map(steady),
        }
    }

    /// A log or a moved tree names files under another checkout, so a path from outside may end in a known one.
    fn holds(&self, entry: &Accepted) -> bool {
        let is_outside = entry.path.starts_with('/') || entry.path.contains(":/");
        let mut tails = entry
            .path
            .match_indices('/')
            .filter(|_| is_outside)
            .map(|(at, _)| entry.path[at + 1..].to_owned());
        self.entries.contains(entry)
            || tails.any(|path| {
                self.entries.contains(&Accepted {
                    path,
                    ..entry.clone()
                })
            })
    }

    /// Whether the baseline lists any kernel of the file that `entry` is about.
    fn lists_code_of(&self, entry: &Accepted) -> bool {
        let first = Accepted {
            name: Some(String::new()),
            ..entry.clone()
        };
        self.entries
            .range(first..)
            .next()
            .is_some_and(|next| (&next.rule, &next.path) == (&entry.rule, &entry.path))
    }

    /// Leaves each finding with only what is new, and drops those with nothing new.
    pub fn apply(&self, analysis: &mut Analysis) {
        let mut excused = false;
        analysis.diagnostics.retain_mut(|found| {
            let all = std::mem::take(&mut found.affected);
            let (count, has_compiles) = (all.len(), !all.iter().all(Affected::is_function));
            let is_known = |affected: &Affected| {
                let entry = self.entry(found, Some(affected));
                // A baseline written before the build cannot list the kernels of the compiles that it accepts.
                self.holds(&entry)
                    || (has_compiles && affected.is_function() && !self.lists_code_of(&entry))
            };
            found.affected = all
                .into_iter()
                .filter(|affected| !is_known(affected))
                .collect();
            let known = count - found.affected.len();
            let is_new = if count == 0 {
                !self.holds(&self.entry(found, None))
            } else {
                known < count
            };
            found
                .notes
                .extend((known > 0).then(|| format!("{known} more are in the baseline")));
            excused |= known > 0 || !is_new;
            is_new
        });
        if excused {
            analysis.coverage.skip(&self.path, Skip::Baseline);
        }
    }
}
