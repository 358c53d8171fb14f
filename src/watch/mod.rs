//! Runs a command for `run`, sees the compiles that it makes, and can add line information to them.

// Where nothing can be traced, most of what the journal can hold is never written.
#![cfg_attr(not(can_trace), allow(dead_code))]

mod account;
mod expiry;
mod folder;
mod frameworks;
mod journal;
#[cfg_attr(not(can_trace), path = "elsewhere.rs")]
mod linux;
#[path = "helper/names.rs"]
mod names;
mod reports;
mod secrets;
mod seen;
mod variables;
mod wheels;

pub(crate) use linux::serve;

use crate::base::{Coverage, Error, Files, Result, Step, Word};
use crate::builds::Build;
use crate::builds::rebuild::Rebuild;
use crate::toolchain::{Obstacle, Program, force, strip_launchers};
use folder::Setup;
use indexmap::IndexSet;
use reports::ExpectedReport;
use seen::Seen;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use tempfile::TempDir;
use variables::Method;

/// The name of the commands that a run saw, in place of a file's.
const PATH: &str = "<run>";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum WatchPurpose {
    Checking,
    AddingLines,
    /// Adds lines, and keeps the code that would be gone when the command ends.
    KeepingCode,
}

/// How the command ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ending {
    Exited(u8),
    Signaled(i32),
}

impl From<ExitStatus> for Ending {
    fn from(status: ExitStatus) -> Self {
        #[cfg(unix)]
        if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
            return Self::Signaled(signal);
        }
        let code = status.code().and_then(|code| code.try_into().ok());
        Self::Exited(code.unwrap_or(u8::MAX))
    }
}

impl Ending {
    pub(crate) fn is_success(self) -> bool {
        self == Self::Exited(0)
    }

    /// The status as a shell would give it.
    pub(crate) fn status(self) -> u8 {
        match self {
            Self::Exited(status) => status,
            Self::Signaled(signal) => 128 + signal as u8,
        }
    }

    /// Dies of the command's signal, if it had one. A shell leaves a loop on Ctrl-C only then.
    pub(crate) fn imitate(self) -> u8 {
        if let Self::Signaled(signal) = self {
            linux::die_of(signal);
        }
        self.status()
    }
}

pub(crate) struct Watched {
    pub ending: Ending,
    /// What was compiled, and in its coverage what was changed or could not be seen.
    pub build: Build,
    /// What must be assumed if the verdict rests on the compiles and the cached kernels.
    pub assumptions: Vec<String>,
    /// The error to give if the command failed.
    pub failure: Option<Error>,
    /// The error to give if there is nothing else to report.
    pub nothing_seen: Error,
    /// The reports that `ncu` wrote.
    pub reports: Vec<PathBuf>,
    /// Whether the command itself was `ncu`, so that a report is all that the user wants.
    pub is_profiler: bool,
    /// The files that the command opened and that may be cached kernels.
    pub opened: Vec<PathBuf>,
    /// The programs that used a GPU, and their libraries.
    pub loaded: Vec<PathBuf>,
    pub storage: Option<Storage>,
    seen: Seen,
}

impl Watched {
    /// The files that may have the code which the command compiled, or took from a cache.
    pub(crate) fn code_files(&self) -> Vec<PathBuf> {
        let mut files: IndexSet<PathBuf> = self
            .seen
            .outputs
            .iter()
            .chain(&self.opened)
            .cloned()
            .collect();
        if let Some(storage) = &self.storage {
            let kept = crate::base::disk::walk(&storage.setup.kept_code()).build();
            files.extend(kept.flatten().skip(1).map(|entry| entry.into_path()));
        }
        files.into_iter().collect()
    }

    /// The compiles as a compile database.
    pub(crate) fn record(&self) -> String {
        self.seen.database(&self.build)
    }
}

/// The folders of a run that is in progress.
pub(crate) struct Storage {
    setup: Setup,
    lease: expiry::Lease,
    used: Vec<PathBuf>,
    /// They are deleted with this value.
    _temporary: Vec<TempDir>,
}

impl Storage {
    fn in_folder(lasting: &Path, adds_lines: bool) -> Result<Self> {
        let (setup, run) = Setup::create(lasting, adds_lines)?;
        Ok(Self {
            lease: expiry::Lease::of(lasting),
            setup,
            used: Vec::new(),
            _temporary: vec![run],
        })
    }

    /// The folder with the caches that were set apart.
    pub(crate) fn caches(&self) -> PathBuf {
        self.setup.caches()
    }

    /// Notes that the run needed `sources`, and deletes what no run has needed for a long time.
    pub(crate) fn close<'a>(self, sources: impl Iterator<Item = &'a Path>) {
        let mut used = self.used;
        used.extend(sources.map(Path::to_owned));
        self.lease.end(used.iter().map(PathBuf::as_path));
    }
}

/// Fails only if the command cannot be started.
pub(crate) fn run(
    command: &[OsString],
    purpose: WatchPurpose,
    files: &Files,
) -> std::io::Result<Watched> {
    let adds_lines = purpose != WatchPurpose::Checking;
    let words: Vec<String> = command
        .iter()
        .map(|word| word.to_string_lossy().into())
        .collect();
    let mut coverage = Coverage::default();
    let mut storage = prepare(adds_lines, &mut coverage);
    let setup = storage.as_ref().map(|storage| &storage.setup);
    if let Some(setup) = setup
        && purpose == WatchPurpose::KeepingCode
    {
        std::fs::create_dir(setup.kept_code())?;
    }
    let supervisor = linux::Supervisor::start(setup);
    let method = supervisor.method;
    let profiler = profiler_in(&words);
    let mut expected = Vec::new();
    if method != Method::Tracing
        && let Some(profiler) = &profiler
    {
        let directory = std::env::current_dir()?;
        expected.extend(ExpectedReport::of(
            profiler,
            &directory,
            None,
            &own_variable,
        ));
    }
    let ending = supervisor.run(&mut with_variables(command, setup, method))?;

    let seen = Seen::of(read_journal(setup, &mut coverage), ending);
    let mut build = seen.build(files);
    let has_server = seen
        .tools
        .keys()
        .any(|name| Obstacle::of(name) == Some(Obstacle::Server));
    if !adds_lines && !has_server {
        describe_rebuild(&mut build, words, files);
    }
    let run = account::Run {
        seen: &seen,
        setup,
        method,
        ending,
    };
    coverage.absorb(run.account_for(&build));
    build.coverage.absorb(coverage);
    let assumptions = run.assumptions(&build);
    let failure = run.failure();
    let nothing_seen = run.nothing_seen();
    if let Some(storage) = &mut storage {
        storage
            .used
            .extend(seen.saved_sources.union(&seen.opened).cloned());
        for cache in &seen.wheel_caches {
            wheels::forget_built(cache, storage.setup.started);
        }
    }
    let reports = expected
        .iter()
        .chain(&seen.reports)
        .flat_map(ExpectedReport::written);
    Ok(Watched {
        ending,
        build,
        assumptions,
        failure,
        nothing_seen,
        reports: reports.collect::<IndexSet<_>>().into_iter().collect(),
        is_profiler: profiler.is_some(),
        opened: seen.opened.iter().cloned().collect(),
        loaded: seen.loaded.iter().cloned().collect(),
        storage,
        seen,
    })
}

fn own_variable(name: &str) -> Option<OsString> {
    std::env::var_os(name)
}

fn with_variables(words: &[OsString], setup: Option<&Setup>, method: Method) -> Command {
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    if let Some(setup) = setup {
        for variable in variables::for_command(setup, method, &own_variable) {
            command.env(variable.name, variable.value);
        }
    }
    command
}

/// The words of `ncu`, if that is the command, perhaps behind `env` or a launcher such as mpirun.
fn profiler_in(words: &[String]) -> Option<Vec<Word>> {
    let is_setting = |word: &&String| *word == "env" || word.contains('=');
    let mut words: Vec<Word> = words
        .iter()
        .skip_while(is_setting)
        .map(Word::plain)
        .collect();
    strip_launchers(&mut words);
    if !Program::Ncu.is(words.first()?) {
        return None;
    }
    Some(words)
}

fn read_journal(setup: Option<&Setup>, coverage: &mut Coverage) -> Vec<journal::Entry> {
    let Some(setup) = setup else {
        return Vec::new();
    };
    journal::read(&setup.run).unwrap_or_else(|error| {
        let message = format!("the list of the compiles that were seen cannot be read: {error}");
        coverage.cannot_check(Error::new(error.reason, message).in_file(PATH));
        Vec::new()
    })
}

/// Gives the build the command that compiles everything again.
fn describe_rebuild(build: &mut Build, mut words: Vec<String>, files: &Files) {
    // `make -B` would configure an automake project again and again.
    let mut preparation = None;
    if Program::Make.is(&words[0]) && has_automake_makefile(files) {
        preparation = Some("make clean".into());
    } else {
        force(&mut words);
    }
    build.rebuild = Some(Rebuild {
        preparation,
        ..Rebuild::by(Step::command(secrets::masked_words(&words)))
    });
}

fn has_automake_makefile(files: &Files) -> bool {
    let makefile = files.read("Makefile".as_ref());
    makefile.is_ok_and(|file| file.text.starts_with("# Makefile.in generated by automake"))
}

/// The command still runs if there is no folder to write to.
fn prepare(adds_lines: bool, coverage: &mut Coverage) -> Option<Storage> {
    let cause = match in_user_cache(adds_lines) {
        Ok(storage) => return Some(storage),
        Err(cause) => cause,
    };
    let advice =
        format!("the cache folder cannot be used ({cause}); set XDG_CACHE_HOME to another folder");
    let Ok(storage) = in_temporary_folder(adds_lines) else {
        let message = format!("the command was not watched, because {advice}");
        coverage.cannot_check(Error::unreadable(message).in_file(PATH));
        return None;
    };
    if adds_lines {
        let change =
            format!("the sources of kernels compiled at run time were not kept, because {advice}");
        coverage.changes.push(change);
    }
    Some(storage)
}

fn in_user_cache(adds_lines: bool) -> Result<Storage> {
    let cache = folder::user_cache()?;
    Storage::in_folder(&cache, adds_lines).map_err(|error| error.context(cache.display()))
}

fn in_temporary_folder(adds_lines: bool) -> Result<Storage> {
    let lasting = tempfile::tempdir()?;
    let mut storage = Storage::in_folder(lasting.path(), adds_lines)?;
    storage._temporary.push(lasting);
    Ok(storage)
}
