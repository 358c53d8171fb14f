//! Runs a command for `run`, sees the compiles that it makes, and can add line information to them.

// Where nothing can be traced, most of what the journal can hold is never written.
#![cfg_attr(not(can_trace), allow(dead_code))]

mod account;
mod folder;
mod journal;
#[cfg_attr(not(can_trace), path = "elsewhere.rs")]
mod linux;
#[path = "helper/names.rs"]
mod names;
mod seen;
mod variables;

pub(crate) use linux::serve;

use crate::base::{Coverage, Error, Files, Result, quoted};
use crate::builds::Build;
use crate::toolchain::{Obstacle, force};
use folder::Setup;
use std::ffi::OsString;
use std::path::PathBuf;
use std::process::Command;

/// The name of the commands that a run saw, in place of a file's.
const PATH: &str = "<run>";

pub(crate) struct Watched {
    /// The command's exit status, as a shell would give it.
    pub status: u8,
    /// What was compiled, and in its coverage what was changed or could not be seen.
    pub build: Build,
    /// The caches with kernels whose compiles cannot be seen.
    pub caches: Vec<PathBuf>,
    seen: seen::Seen,
}

impl Watched {
    /// The compiles as a compile database.
    pub(crate) fn record(&self) -> String {
        self.seen.database(&self.build)
    }
}

/// Fails only if the command cannot be started.
pub(crate) fn run(words: &[OsString], adds_lines: bool, files: &Files) -> std::io::Result<Watched> {
    let mut coverage = Coverage::default();
    let prepared = prepare(adds_lines, &mut coverage);
    let setup = prepared.as_ref().map(|(setup, _)| setup);
    let supervisor = linux::Supervisor::start(setup);
    let method = supervisor.method;
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]);
    for setting in setup
        .iter()
        .flat_map(|setup| variables::for_command(setup, method))
    {
        let old = std::env::var_os(setting.name());
        command.env(setting.name(), setting.value(old.as_deref()));
    }
    let status = supervisor.run(&mut command)?;

    let entries = setup.map_or(Ok(Vec::new()), |setup| journal::read(&setup.run));
    let entries = entries.unwrap_or_else(|error| {
        let message = format!("the list of the compiles that were seen cannot be read: {error}");
        coverage.cannot_check(Error::new(error.reason, message).in_file(PATH));
        Vec::new()
    });
    let seen = seen::Seen::of(entries, status == 0);
    let mut build = seen.build(files);
    if !adds_lines
        && seen
            .tools
            .keys()
            .all(|name| Obstacle::of(name) != Some(Obstacle::Server))
    {
        let mut words =
            Vec::from_iter(words.iter().map(|word| word.to_string_lossy().into_owned()));
        force(&mut words);
        build.rebuild = Some(Vec::from_iter(words.iter().map(|word| quoted(word))).join(" "));
    }
    build.coverage.absorb(coverage);
    let run = account::Run {
        seen: &seen,
        setup,
        method,
        status,
    };
    let caches = run.account_for(&mut build);
    Ok(Watched {
        status,
        build,
        caches,
        seen,
    })
}

/// The command still runs if there is no folder to write to.
fn prepare(adds_lines: bool, coverage: &mut Coverage) -> Option<(Setup, Vec<tempfile::TempDir>)> {
    let in_cache = || {
        let cache = folder::user_cache()?;
        let created = Setup::create(&cache, adds_lines);
        let (setup, run) = created.map_err(|error| error.context(cache.display()))?;
        Ok((setup, vec![run]))
    };
    let mut in_temporary_folder = |cause: Error| -> Result<_> {
        let lasting = tempfile::tempdir().map_err(|_| cause.clone())?;
        let (setup, run) = Setup::create(lasting.path(), adds_lines).map_err(|_| cause.clone())?;
        if adds_lines {
            coverage.changes.push(format!(
                "the sources of kernels compiled at run time were not kept, because the cache folder cannot be used ({cause}); set XDG_CACHE_HOME to another folder"
            ));
        }
        Ok((setup, vec![run, lasting]))
    };
    let prepared = in_cache().or_else(&mut in_temporary_folder);
    let unusable = |error: Error| {
        let message = format!(
            "the command was not watched, because the cache folder cannot be used ({error}); set XDG_CACHE_HOME to another folder"
        );
        coverage.cannot_check(Error::unreadable(message).in_file(PATH));
    };
    prepared.map_err(unusable).ok()
}
