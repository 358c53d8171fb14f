//! Each command as a plain function. Data flows once: load, check, policy, then fixes.

mod init;
mod jobs;
mod repair;

pub(crate) use init::init;
pub(crate) use jobs::{Job, Wanted};
pub(crate) use repair::{RepairInputs, repair};

use crate::base::{Coverage, Error, Files, Reason, Result};
use crate::check::{Analysis, Safety, analyze};
use crate::fix::{self, Applied, Checker, Patch, Peer, Suggestion};
use crate::load::{Facts, Input, LoadPurpose, Loader, Settings, find_prebuilt};
use crate::policy::baseline::{Baseline, EntryCounts};
use crate::policy::config::Configuration;
use crate::policy::{self, FailOn, Policy, RunScope};
use crate::rules::{self, Severity};
use crate::watch::{Storage, Watched};
use std::cell::OnceCell;
use std::path::{Path, PathBuf};

/// The settings and the inputs of one run.
#[derive(Default)]
pub(crate) struct Session {
    /// The builds to check. Only `check` has more than one.
    pub jobs: Vec<Job>,
    /// The named builds that are not checked. A fix must not harm them.
    pub unselected: Vec<Job>,
    pub policy: Policy,
    /// The folder that relative paths start from.
    pub base: PathBuf,
    pub files: Files,
    /// One for each job. Set by the first command that loads the inputs. Results borrow from it.
    pub facts: OnceCell<Vec<Facts>>,
}

impl Session {
    pub(crate) fn new(configuration: Configuration, wanted: &Wanted, base: &Path) -> Result<Self> {
        let files = Files::default();
        let (jobs, unselected) = jobs::plan(&configuration, wanted, &files, base)?;
        let mut policy = configuration.policy;
        // An ignore that no checked build needs may be for one of the others.
        if wanted.checks_all && unselected.is_empty() {
            policy.scope = Some(RunScope {
                paths: jobs
                    .iter()
                    .flat_map(|job| job.absolute_inputs(base))
                    .collect(),
                goals: jobs.iter().map(|job| job.settings.goal).collect(),
                names_gpus: jobs.iter().any(|job| !job.settings.gpus.is_empty()),
            });
        }
        Ok(Self {
            jobs,
            unselected,
            policy,
            base: base.to_owned(),
            files,
            facts: OnceCell::new(),
        })
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.jobs[0].settings
    }

    pub(crate) fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.jobs.iter().flat_map(|job| &job.inputs)
    }

    fn loader(&self) -> Loader<'_> {
        self.jobs[0].loader(&self.files, &self.base)
    }

    /// Keeps `facts` for the rest of the run, unless they show that the user named something that does not exist.
    fn keep(&self, facts: Vec<Facts>) -> Result<&[Facts]> {
        usage_error(&facts)?;
        Ok(self.facts.get_or_init(|| facts))
    }

    /// Plans the fixes of each build, against all the other named builds.
    fn plan(
        &self,
        analysis: &mut Analysis,
        facts: &[Facts],
        exemptions: &policy::Exemptions,
        files: &Files,
    ) {
        let mut unselected = Vec::new();
        if analysis.diagnostics.iter().any(fix::needs_proof) {
            unselected.extend(
                self.unselected
                    .iter()
                    .map(|job| job.load(files, &self.base, &[])),
            );
        }
        let all: Vec<(&Job, &Facts)> = self
            .jobs
            .iter()
            .zip(facts)
            .chain(self.unselected.iter().zip(&unselected))
            .collect();
        for diagnostics in analysis
            .diagnostics
            .chunk_by_mut(|a, b| a.build.name == b.build.name)
        {
            let name = diagnostics[0].build.name.clone();
            let Some((job, own)) = all.iter().find(|(job, _)| job.settings.name == name) else {
                continue;
            };
            let others = all
                .iter()
                .filter(|(other, _)| other.settings.name.is_some() && other.settings.name != name);
            let peers: Vec<Peer> = others
                .flat_map(|(other, facts)| Peer::all_of(facts, &other.settings, files, &self.base))
                .collect();
            let context = job.settings.selection.context(files, &self.base);
            let failures = fix::plan(diagnostics, own, &job.settings, &peers, exemptions, context);
            analysis.coverage.absorb(failures);
        }
    }
}

impl Checker for Session {
    fn load(&self, files: &Files) -> Vec<Facts> {
        let mut all = Vec::new();
        for job in &self.jobs {
            let facts = job.load(files, &self.base, &all);
            all.push(facts);
        }
        all
    }

    fn diagnose<'a>(&self, facts: &'a [Facts], files: &Files) -> Analysis<'a> {
        let mut analysis = Analysis::default();
        for (job, facts) in self.jobs.iter().zip(facts) {
            if job.is_optional && !jobs::has_results(facts) {
                continue;
            }
            let context = job.settings.selection.context(files, &self.base);
            analysis.absorb(analyze(facts, &job.settings, context), &job.tag);
        }
        let exemptions = policy::apply(&mut analysis, facts, &self.policy);
        analysis.merge_repeats();
        self.plan(&mut analysis, facts, &exemptions, files);
        analysis.sort();
        analysis
    }
}

fn usage_error(facts: &[Facts]) -> Result<()> {
    let mut items = facts.iter().flat_map(|facts| &facts.coverage.unchecked);
    match items.find(|item| item.error.reason == Reason::Usage) {
        Some(item) => Err(item.error.clone()),
        None => Ok(()),
    }
}

pub(crate) fn check(session: &Session) -> Result<Analysis<'_>> {
    let facts = match session.facts.get() {
        Some(facts) => facts,
        None => session.keep(session.load(&session.files))?,
    };
    Ok(session.diagnose(facts, &session.files))
}

/// Checks what `run` saw: the compiles, the cached kernels and the profiler's reports.
pub(crate) fn check_watched(session: &Session, watched: Watched) -> Analysis<'_> {
    let Watched {
        mut build, storage, ..
    } = watched;
    let loader = session.loader();
    let mut facts = loader.load(&watched.reports);
    facts.unread.clear();
    find_prebuilt(&mut facts, &watched.loaded);
    let own_caches = storage.as_ref().map(Storage::caches).unwrap_or_default();
    let cached = loader.load_cached(&watched.opened, &own_caches);
    if let Some(storage) = storage {
        let sources = facts
            .inputs
            .iter()
            .chain([&cached])
            .flat_map(|input| input.sources.keys());
        storage.close(sources.map(Path::new));
    }
    let mut coverage = std::mem::take(&mut build.coverage);
    let compile_count = build.device_compiles().count();
    let is_report_enough = watched.is_profiler && !watched.reports.is_empty();
    if is_report_enough {
        // The report shows each kernel that ran, so nothing rests on what the run could see.
        facts.coverage.changes = coverage.changes;
    } else {
        let has_cached = cached
            .binaries
            .iter()
            .any(|binary| binary.functions().next().is_some());
        let has_evidence = compile_count > 0 || has_cached || !watched.reports.is_empty();
        if watched.failure.is_none() && has_evidence {
            coverage.assumed.extend(watched.assumptions);
        } else if watched.failure.is_none() && coverage.unchecked.is_empty() {
            coverage.cannot_check(watched.nothing_seen);
        }
        facts.coverage.absorb(coverage);
        facts.inputs.push(cached);
        facts.inputs.push(Input {
            builds: vec![build],
            ..Input::default()
        });
    }
    facts.coverage.cannot_check_any(watched.failure);
    let mut analysis = session.diagnose(session.facts.get_or_init(|| vec![facts]), &session.files);
    analysis.commands = compile_count;
    // A note says the same in each run of a profiling loop. `why` shows them.
    if is_report_enough && session.policy.fail_on != FailOn::Note {
        analysis
            .diagnostics
            .retain(|found| found.severity != Severity::Note);
    }
    analysis
}

/// Like `check`, but it also reads a program's libraries and the build beside it.
pub(crate) fn why(session: &Session) -> Result<Analysis<'_>> {
    let loader = Loader {
        purpose: LoadPurpose::Explaining,
        ..session.loader()
    };
    let facts = session.keep(vec![session.jobs[0].load_with(&loader)])?;
    Ok(session.diagnose(facts, &session.files))
}

/// Accepts the findings of `analysis` by writing them to `path`.
pub(crate) fn write_baseline(
    session: &Session,
    analysis: &mut Analysis,
    path: &Path,
) -> Result<EntryCounts> {
    let mut baseline = Baseline::of(&analysis.diagnostics, path, &session.base);
    let inputs: Vec<_> = session
        .inputs()
        .map(|input| session.base.join(input))
        .collect();
    let entries = baseline.write(
        &inputs,
        analysis.coverage.unchecked.is_empty() && session.unselected.is_empty(),
    )?;
    baseline.apply(analysis, None);
    Ok(entries)
}

/// The changes that `fix` would make. Nothing is written.
pub(crate) fn diff(session: &Session, most: Safety) -> Result<Patch> {
    Ok(apply(session, &session.files.with(Vec::new()), most)?.0)
}

pub(crate) struct Fixed<'a> {
    pub applied: Vec<Applied>,
    /// An error for each file that could not be written.
    pub failures: Vec<Error>,
    /// The findings that remain.
    pub analysis: Analysis<'a>,
}

/// Edits the build files with the fixes that are at most as risky as `most`.
pub(crate) fn fix(session: &Session, most: Safety) -> Result<Fixed<'_>> {
    let (patch, mut applied, facts) = apply(session, &session.files, most)?;
    let mut failures = Vec::new();
    for (original, error) in patch.write() {
        applied.retain(|one| {
            one.fix
                .edits
                .iter()
                .all(|edit| edit.span.source.path != original.path)
        });
        failures.push(error.in_file(&original.path));
        session.files.substitute(original);
    }
    if failures.is_empty() {
        session.facts.get_or_init(|| facts);
    }
    let mut analysis = check(session)?;
    analysis
        .diagnostics
        .retain(|found| !applied.iter().any(|one| one.covers(found)));
    Ok(Fixed {
        applied,
        failures,
        analysis,
    })
}

fn apply(
    session: &Session,
    files: &Files,
    most: Safety,
) -> Result<(Patch, Vec<Applied>, Vec<Facts>)> {
    if session.inputs().any(|input| {
        input.as_os_str() == "-"
            || session
                .base
                .join(input)
                .metadata()
                .is_ok_and(|file| !file.is_file() && !file.is_dir())
    }) {
        return Err(Error::usage(
            "standard input or a pipe cannot be fixed; name the file",
        ));
    }
    let facts = session.load(files);
    usage_error(&facts)?;
    Ok(fix::apply(session, files, facts, most))
}

pub(crate) fn suggest(session: &Session, mut words: Vec<String>) -> Result<Suggestion> {
    if let [line] = words.as_slice() {
        words = shell_words::split(line)
            .map_err(|error| Error::usage(error).context("the command cannot be read"))?;
    }
    fix::suggest(words, session.settings(), &session.base)
}

/// Loads `inputs` with every image opened, whatever GPUs are selected.
pub(crate) fn unjudged(session: &Session, inputs: &[PathBuf], purpose: LoadPurpose) -> Facts {
    let settings = &Settings {
        gpus: Vec::new(),
        ..session.settings().clone()
    };
    Loader {
        settings,
        purpose,
        ..session.loader()
    }
    .load(inputs)
}

/// The facts, with no rule run on them.
pub(crate) fn inspect(session: &Session, purpose: LoadPurpose) -> Result<(&Facts, Coverage)> {
    let facts = match session.facts.get() {
        Some(facts) => &facts[0],
        None => &session.keep(vec![unjudged(session, &session.jobs[0].inputs, purpose)])?[0],
    };
    let settings = Settings {
        gpus: Vec::new(),
        ..session.settings().clone()
    };
    let mut coverage = facts.coverage.clone();
    facts
        .builds()
        .for_each(|build| rules::account_for_gaps(build, &settings, &mut coverage));
    Ok((facts, coverage))
}
