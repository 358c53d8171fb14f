//! Each command as a plain function. Data flows once: load, check, policy, then fixes.

use crate::base::{Coverage, Error, Files, Result};
use crate::builds::Context;
use crate::check::{Analysis, Safety, analyze};
use crate::fix::{self, Applied, Patch, Suggestion};
use crate::load::{Facts, Input, Loader, Settings, find_prebuilt};
use crate::policy::baseline::{Baseline, EntryCounts};
use crate::policy::{self, FailOn, Policy};
use crate::rules::{self, Severity};
use crate::watch::{Storage, Watched};
use std::cell::OnceCell;
use std::path::{Path, PathBuf};

/// The settings and the inputs of one run.
#[derive(Default)]
pub(crate) struct Session {
    pub settings: Settings,
    pub policy: Policy,
    /// The folder that relative paths start from.
    pub base: PathBuf,
    pub inputs: Vec<PathBuf>,
    pub files: Files,
    /// Set by the first command that loads the inputs. Results borrow from it.
    pub facts: OnceCell<Facts>,
}

impl Session {
    fn loader(&self) -> Loader<'_> {
        Loader {
            settings: &self.settings,
            files: &self.files,
            base: &self.base,
            follows_libraries: false,
        }
    }

    fn facts(&self) -> &Facts {
        self.facts.get_or_init(|| self.loader().load(&self.inputs))
    }

    fn diagnose<'a>(&self, facts: &'a Facts, files: &Files) -> Analysis<'a> {
        let mut analysis = analyze(facts, &self.settings, files);
        policy::apply(&mut analysis, facts, &self.policy);
        let context = Context::new(files, &self.base);
        fix::plan(&mut analysis, facts, &self.settings, context);
        analysis.sort();
        analysis
    }
}

pub(crate) fn check(session: &Session) -> Analysis<'_> {
    session.diagnose(session.facts(), &session.files)
}

/// Checks what `run` saw: the compiles, the cached kernels and the profiler's reports.
pub(crate) fn check_watched(session: &Session, watched: Watched) -> Analysis<'_> {
    let Watched {
        mut build, storage, ..
    } = watched;
    let loader = session.loader();
    let mut facts = loader.load(&watched.reports);
    facts.unseen_sources.clear();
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
    let mut analysis = session.diagnose(session.facts.get_or_init(|| facts), &session.files);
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
pub(crate) fn why(session: &Session) -> Analysis<'_> {
    let loader = Loader {
        follows_libraries: true,
        ..session.loader()
    };
    session.diagnose(
        session.facts.get_or_init(|| loader.load(&session.inputs)),
        &session.files,
    )
}

/// Accepts the findings of `analysis` by writing them to `path`.
pub(crate) fn write_baseline(
    session: &Session,
    analysis: &mut Analysis,
    path: &Path,
) -> Result<EntryCounts> {
    let mut baseline = Baseline::of(&analysis.diagnostics, path, &session.base);
    let inputs: Vec<_> = session
        .inputs
        .iter()
        .map(|input| session.base.join(input))
        .collect();
    let entries = baseline.write(&inputs, analysis.coverage.unchecked.is_empty())?;
    baseline.apply(analysis);
    Ok(entries)
}

/// The changes that `fix` would make. Nothing is written.
pub(crate) fn diff(session: &Session, most: Safety) -> Result<Patch> {
    let loader = Loader {
        files: &session.files.with(Vec::new()),
        ..session.loader()
    };
    Ok(apply(session, &loader, most)?.0)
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
    let (patch, mut applied, facts) = apply(session, &session.loader(), most)?;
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
    let mut analysis = check(session);
    analysis
        .diagnostics
        .retain(|found| !applied.iter().any(|one| one.covers(found)));
    Ok(Fixed {
        applied,
        failures,
        analysis,
    })
}

fn apply(session: &Session, loader: &Loader, most: Safety) -> Result<(Patch, Vec<Applied>, Facts)> {
    if session.inputs.iter().any(|input| {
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
    Ok(fix::apply(loader, &session.inputs, most, |facts| {
        session.diagnose(facts, loader.files)
    }))
}

pub(crate) fn suggest(session: &Session, mut words: Vec<String>) -> Result<Suggestion> {
    if let [line] = words.as_slice() {
        words = shell_words::split(line)
            .map_err(|error| Error::usage(error).context("the command cannot be read"))?;
    }
    fix::suggest(words, &session.settings, &session.base)
}

/// Loads `inputs` with every image opened, whatever GPUs are selected.
pub(crate) fn unjudged(session: &Session, inputs: &[PathBuf]) -> Facts {
    let settings = &Settings {
        gpus: Vec::new(),
        ..session.settings.clone()
    };
    Loader {
        settings,
        ..session.loader()
    }
    .load(inputs)
}

/// The facts, with no rule run on them.
pub(crate) fn inspect(session: &Session) -> (&Facts, Coverage) {
    let facts = session
        .facts
        .get_or_init(|| unjudged(session, &session.inputs));
    let settings = Settings {
        gpus: Vec::new(),
        ..session.settings.clone()
    };
    let mut coverage = facts.coverage.clone();
    facts
        .builds()
        .for_each(|build| rules::account_for_gaps(build, &settings, &mut coverage));
    (facts, coverage)
}
