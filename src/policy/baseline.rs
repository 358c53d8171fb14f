//! Reads, writes and applies a baseline: the findings that a team has accepted for now.

use super::RunScope;
use super::checkouts::Checkouts;
use crate::base::{Error, Result, Skip, disk};
use crate::builds::{Build, Command, Origin};
use crate::check::{Affected, Analysis, Diagnostic};
use crate::rules::{Rule, Severity};
use regex::{Regex, regex};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::io;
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
    /// The named build that has the error. An entry without one is for every build.
    #[serde(skip_serializing_if = "Option::is_none")]
    build: Option<String>,
}

impl Accepted {
    fn describe(&self) -> String {
        match &self.name {
            Some(name) if !name.is_empty() => format!("{} of {name} in {}", self.rule, self.path),
            _ => format!("{} in {}", self.rule, self.path),
        }
    }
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

/// Identifies the build that a diagnostic comes from. It is `None` for binaries.
fn origin(found: &Diagnostic) -> Option<*const Build> {
    found
        .shares
        .first()
        .map(|share| std::ptr::from_ref(share.build))
}

fn parse(text: &str) -> Result<BTreeSet<Accepted>> {
    let file: BaselineFile = serde_json::from_str(text).map_err(Error::damaged)?;
    if file.version != VERSION {
        return Err(Error::damaged(format!(
            "it has version {}, and this release reads version {VERSION}",
            file.version
        )));
    }
    let entries: Vec<Accepted> = serde_json::from_value(file.findings).map_err(Error::damaged)?;
    Ok(entries.into_iter().map(migrated).collect())
}

/// The numbers of entries in a baseline that was written.
pub(crate) struct EntryCounts {
    pub all: usize,
    /// The earlier entries that were kept although this run did not find them.
    pub kept: usize,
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
        let source = disk::Files::default().read(&baseline.path);
        let entries = source
            .and_then(|source| parse(&source.text))
            .map_err(|error| {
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
            if found.affected.is_empty() {
                baseline.entries.insert(baseline.entry(found, None));
            }
            for affected in &found.affected {
                baseline
                    .entries
                    .insert(baseline.entry(found, Some(affected)));
            }
        }
        baseline
    }

    /// Creates the file, or replaces an earlier baseline. A run that did not check everything has
    /// not shown that anything is fixed, so it keeps the earlier entries.
    pub(crate) fn write(&mut self, inputs: &[PathBuf], checked_all: bool) -> Result<EntryCounts> {
        let found = self.entries.len();
        self.save(inputs, checked_all).map_err(|error| {
            error
                .context("this baseline cannot be written")
                .in_file(&self.path)
        })?;
        let all = self.entries.len();
        Ok(EntryCounts {
            all,
            kept: all - found,
        })
    }

    fn save(&mut self, inputs: &[PathBuf], checked_all: bool) -> Result<()> {
        let target = real_path(&self.path);
        if inputs.iter().any(|input| real_path(input) == target) {
            return Err(Error::usage(
                "it is an input of this run; choose another name",
            ));
        }
        let Ok(metadata) = self.path.symlink_metadata() else {
            return disk::create(&self.path, self.text()?.as_bytes());
        };
        let old = disk::Files::default().read(&self.path)?;
        // `mktemp` leaves an empty file, which has nothing to lose.
        if !(metadata.is_file() && old.bytes().is_empty()) {
            let earlier = parse(&old.text).map_err(|cause| Error::usage(format!("the file exists and is not a baseline ({cause}); choose another name, or delete the file")))?;
            if !checked_all {
                self.entries.extend(earlier);
            }
        }
        disk::replace(&self.path, old.bytes(), self.text()?.as_bytes())
    }

    /// One entry per line, sorted, so that changes are easy to review.
    fn text(&self) -> io::Result<String> {
        let line = |entry| Ok(format!("\n    {}", serde_json::to_string(entry)?));
        let lines: Vec<_> = self.entries.iter().map(line).collect::<io::Result<_>>()?;
        Ok(format!(
            "{{\n  \"version\": {VERSION},\n  \"findings\": [{}\n  ]\n}}\n",
            lines.join(",")
        ))
    }

    fn spelled(&self, path: &Path) -> String {
        let path = path.strip_prefix(&self.root).unwrap_or(path);
        steady(&path.to_string_lossy().replace('\\', "/"))
    }

    fn entry(&self, found: &Diagnostic, affected: Option<&Affected>) -> Accepted {
        let path = affected.map_or(&found.place.path, |affected| &affected.path);
        let name = affected.map_or(Some(found.identity.key()), |affected| {
            if affected.is_function() {
                Some(affected.display_name())
            } else {
                None
            }
        });
        Accepted {
            rule: found.rule().to_string(),
            path: self.spelled(path),
            name: name.as_deref().map(steady),
            build: match found.severity {
                Severity::Error => found.build.name.clone(),
                Severity::Warning | Severity::Note => None,
            },
        }
    }

    /// The other checkouts of each input, by the key that `origin` gives.
    fn checkouts(&self, diagnostics: &[Diagnostic]) -> FxHashMap<Option<*const Build>, Checkouts> {
        let mut inputs = FxHashMap::<_, (Option<&Build>, BTreeSet<String>)>::default();
        for found in diagnostics {
            let build = found.shares.first().map(|share| share.build);
            let (_, paths) = inputs.entry(origin(found)).or_insert_with(|| {
                let sources = build
                    .iter()
                    .flat_map(|build| &build.commands)
                    .flat_map(Command::sources);
                (build, sources.map(|path| self.spelled(&path)).collect())
            });
            let affected = found.affected.iter().map(|affected| &affected.path);
            let place = if found.affected.is_empty() {
                Some(&found.place.path)
            } else {
                None
            };
            let distinct: FxHashSet<_> = affected.chain(place).collect();
            paths.extend(distinct.into_iter().map(|path| self.spelled(path)));
        }
        let accepted: FxHashSet<&str> = self.entries.iter().map(|entry| &*entry.path).collect();
        let is_known = |path: &str| accepted.contains(path) || self.root.join(path).is_file();
        let of_input = |build: Option<&Build>, paths| {
            // A Makefile of this repository is evaluated here, so what it names outside is outside.
            if build.is_some_and(|build| {
                build.origin == Origin::Written && build.path.starts_with(&self.root)
            }) {
                return Checkouts::default();
            }
            Checkouts::of(&paths, is_known, |folder| {
                build.is_none_or(|build| ran_in(build, folder))
            })
        };
        inputs
            .into_iter()
            .map(|(key, (build, paths))| (key, of_input(build, paths)))
            .collect()
    }

    /// The entry that accepts `wanted`.
    fn find(&self, wanted: &Accepted, checkouts: &Checkouts) -> Option<&Accepted> {
        for path in [Some(wanted.path.as_str()), checkouts.relative(&wanted.path)]
            .into_iter()
            .flatten()
        {
            for build in [wanted.build.clone(), None] {
                let entry = Accepted {
                    path: path.to_owned(),
                    build,
                    ..wanted.clone()
                };
                if let Some(found) = self.entries.get(&entry) {
                    return Some(found);
                }
            }
        }
        None
    }

    /// Whether a run of `scope` would have reported the finding of `entry`, if it were still there.
    fn is_in_view(&self, entry: &Accepted, scope: &RunScope) -> bool {
        let path = self.root.join(&entry.path);
        // A binary that is not built says nothing about its kernels.
        scope.includes(&path)
            && (entry.name.is_none() || path.exists())
            && Rule::named(&entry.rule).is_ok_and(|rule| scope.could_report(rule))
    }

    /// Whether the baseline lists any kernel of the file that `entry` is about.
    fn lists_code_of(&self, entry: &Accepted) -> bool {
        let first = Accepted {
            name: Some(String::new()),
            build: None,
            ..entry.clone()
        };
        self.entries
            .range(first..)
            .next()
            .is_some_and(|next| (&next.rule, &next.path) == (&entry.rule, &entry.path))
    }

    /// Narrows each diagnostic to what is new, and removes those with nothing new.
    pub(crate) fn apply(&self, analysis: &mut Analysis, scope: Option<&RunScope>) {
        let checkouts = self.checkouts(&analysis.diagnostics);
        let mut used = BTreeSet::new();
        let count = analysis.diagnostics.len();
        analysis
            .diagnostics
            .retain_mut(|found| self.narrow(found, &checkouts[&origin(found)], &mut used));
        if !used.is_empty() || analysis.diagnostics.len() < count {
            analysis.coverage.skip(&self.path, Skip::Baseline);
        }
        analysis.accepted = used.len();
        if let Some(scope) = scope
            && analysis.coverage.unchecked.is_empty()
        {
            let unused = self.entries.iter().filter(|entry| !used.contains(entry));
            let obsolete = unused.filter(|entry| self.is_in_view(entry, scope));
            analysis.obsolete = obsolete.map(Accepted::describe).collect();
        }
    }

    /// Returns whether anything is left. It adds the entries that accept something to `used`.
    fn narrow<'b>(
        &'b self,
        found: &mut Diagnostic,
        checkouts: &Checkouts,
        used: &mut BTreeSet<&'b Accepted>,
    ) -> bool {
        if found.affected.is_empty() {
            let wanted = self.entry(found, None);
            let entry = self.find(&wanted, checkouts);
            used.extend(entry);
            // For a compiler command, the rule and the file are enough.
            return entry.is_none() && (found.shares.is_empty() || !self.lists_code_of(&wanted));
        }
        let all = std::mem::take(&mut found.affected);
        let count = all.len();
        let has_compiles = !all.iter().all(Affected::is_function);
        for affected in all {
            let wanted = self.entry(found, Some(&affected));
            let entry = self.find(&wanted, checkouts);
            used.extend(entry);
            // A baseline written before the build cannot list the kernels of the compiles that it accepts.
            let is_implied = has_compiles && affected.is_function() && !self.lists_code_of(&wanted);
            if entry.is_none() && !is_implied {
                found.affected.push(affected);
            }
        }
        let known = count - found.affected.len();
        if known > 0 {
            found
                .notes
                .push(format!("{known} more are in the baseline"));
            found.narrow_shares(|_| true);
        }
        known < count
    }
}

fn real_path(path: &Path) -> PathBuf {
    path.canonicalize()
        .unwrap_or_else(|_| path_clean::clean(path))
}

fn ran_in(build: &Build, folder: &str) -> bool {
    build
        .commands
        .iter()
        .any(|command| command.directory.starts_with(folder))
}
