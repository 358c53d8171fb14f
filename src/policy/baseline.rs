//! Reads, writes and applies a baseline: the findings that a team has accepted for now.

use crate::base::{Error, Result, Skip, disk};
use crate::check::{Affected, Analysis, Diagnostic};
use regex::{Regex, regex};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

const VERSION: u32 = 1;

/// It has no line number and no absolute path, so it stays valid after edits and in another checkout.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Accepted {
    rule: String,
    path: String,
    /// The kernel or function, or the identity's key for a finding that affects no file or kernel.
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
pub(crate) struct Baseline {
    path: PathBuf,
    /// The repository, which the entries' paths are relative to.
    root: PathBuf,
    entries: BTreeSet<Accepted>,
}

/// Removes what changes from build to build: cargo's and caches' hashes, a wheel's version, nvcc's file ids.
fn steady(text: &str) -> String {
    let unsteady_pattern = regex!(r"(?-u)_INTERNAL_\w+|\b[0-9a-f]{16,}\b|-[0-9][\w.+!-]*\.whl$");
    unsteady_pattern.replace_all(text, "*").into_owned()
}

/// Early baselines named a finding by its message if it affected no file or kernel. This replaces
/// such a message with the key of the finding's identity, which is a word from the message.
fn migrated(entry: Accepted) -> Accepted {
    static MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
        let messages = [
            "the report is exported without its source()",
            "this ignore names no rule()",
            r"`nvdisasm (\S+)` is given a (?:cubin|name)",
            "(nvdisasm) shows no source lines without `-g`",
            "`(cuobjdump) -sass` never shows source lines",
            "there is no rule `(.*?)`(?:; did you mean .*)?",
            "there is no `(.*)` finding here to ignore",
            "the ignore of `(.*)` matches no finding",
        ];
        Regex::new(&format!("^(?:{})$", messages.join("|"))).expect("valid")
    });
    let key = entry
        .name
        .as_deref()
        .and_then(|name| Some(MESSAGE.captures(name)?.extract::<1>().1[0].to_owned()));
    Accepted {
        name: key.or(entry.name),
        ..entry
    }
}

impl Baseline {
    fn empty(path: &Path, base: &Path) -> Self {
        Self {
            path: base.join(path),
            root: disk::project_root(base).to_owned(),
            entries: BTreeSet::new(),
        }
    }

    pub(crate) fn read(path: &Path, base: &Path) -> Result<Self> {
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
            let entries: Vec<Accepted> =
                serde_json::from_value(file.findings).map_err(Error::damaged)?;
            Ok(entries.into_iter().map(migrated).collect())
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
    pub(crate) fn of(diagnostics: &[Diagnostic], path: &Path, base: &Path) -> Self {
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

    /// Writes one entry per line, sorted, so that changes are easy to review.
    pub(crate) fn write(&self) -> Result<usize> {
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
        let name = affected.map_or(Some(found.identity.key()), |affected| {
            affected.is_function().then(|| affected.display_name())
        });
        Accepted {
            rule: found.rule().to_string(),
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

    /// A log or a moved tree names files under another checkout, so such a path matches by its end.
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

    /// Narrows each diagnostic to what is new, and removes those with nothing new.
    pub(crate) fn apply(&self, analysis: &mut Analysis) {
        let mut has_accepted = false;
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
                // For a compiler command, the rule and the file are enough.
                let entry = self.entry(found, None);
                !self.holds(&entry) && (found.shares.is_empty() || !self.lists_code_of(&entry))
            } else {
                known < count
            };
            found
                .notes
                .extend((known > 0).then(|| format!("{known} more are in the baseline")));
            if known > 0 {
                found.narrow_shares(|_| true);
            }
            has_accepted |= known > 0 || !is_new;
            is_new
        });
        if has_accepted {
            analysis.coverage.skip(&self.path, Skip::Baseline);
        }
    }
}
