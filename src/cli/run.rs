//! The `run` command. Standard output belongs to the user's command, so nothing is printed there.

use super::arguments::{Format, RunOptions};
use super::commands::Console;
use super::terminal::{print_errors, print_to};
use crate::base::{Error, Result};
use crate::check::Analysis;
use crate::output::json::Document;
use crate::output::{human, inert, profiled};
use crate::policy::{self, Exit};
use crate::session;
use crate::watch::{self, WatchPurpose};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

impl Console<'_> {
    pub(crate) fn run(&self, watching: &RunOptions, new_baseline: Option<&Path>) -> Result<u8> {
        let Self { session, paths, .. } = *self;
        let record = watching.record.as_deref();
        let output = watching.output.as_deref();
        [record, output, new_baseline]
            .into_iter()
            .flatten()
            .try_for_each(is_writable)?;
        let purpose = if watching.add_lineinfo {
            WatchPurpose::AddingLines
        } else {
            WatchPurpose::Checking
        };
        let watched = match watch::run(&watching.command, purpose, &session.files) {
            Ok(watched) => watched,
            Err(error) => return not_started(&watching.command[0].to_string_lossy(), error.into()),
        };
        let ending = watched.ending;
        let mut failures = Vec::new();
        if let Some(path) = record {
            let written = fs::write(path, watched.record());
            failures.extend(written.err().map(|error| Error::from(error).in_file(path)));
        }
        let mut analysis = session::check_watched(session, watched);
        if let Some(path) = new_baseline {
            let entries = session::write_baseline(session, &mut analysis, path);
            let told = entries.and_then(|entries| {
                print_errors(|out| human::wrote_baseline(out, &entries, path, paths))
            });
            failures.extend(told.err());
        }
        let write_report = |path: &Path| {
            let file = anstream::AutoStream::auto(File::create(path)?);
            print_to(file, |out| self.run_report(out, &analysis))
        };
        let written = output.map(|path| write_report(path).map_err(|error| error.in_file(path)));
        // The command may have run for hours, so a report that cannot be saved is printed.
        let _ = print_errors(|out| {
            match &written {
                Some(Ok(())) => human::summary(out, &analysis)?,
                _ => self.run_report(out, &analysis)?,
            }
            let mut all = failures
                .iter()
                .chain(written.iter().filter_map(|result| result.as_ref().err()));
            all.try_for_each(|error| writeln!(out, "error: {}", human::located(error, paths)))
        });
        let is_one_of_several_ranks = watching.add_lineinfo && is_in_parallel_job();
        if !ending.is_success() || is_one_of_several_ranks || session.policy.never_fails() {
            return Ok(ending.imitate());
        }
        if !failures.is_empty() || written.is_some_and(|result| result.is_err()) {
            return Ok(Exit::Unchecked as u8);
        }
        Ok(policy::exit(&analysis, &session.policy) as u8)
    }

    fn run_report(&self, out: &mut dyn Write, analysis: &Analysis) -> io::Result<()> {
        match self.format {
            _ if !profiled::has_report(analysis) => self.report(out, analysis),
            Format::Human => profiled::write(out, analysis, self.paths),
            Format::Json => Document::why(analysis, &self.paths.in_repository()).write(out),
            _ => self.report(out, analysis),
        }
    }
}

/// MPI and Slurm end a whole job when one rank fails, and most ranks have nothing to compile.
fn is_in_parallel_job() -> bool {
    const SIZES: [&str; 6] = [
        "OMPI_COMM_WORLD_SIZE",
        "PMI_SIZE",
        "MV2_COMM_WORLD_SIZE",
        "SLURM_NTASKS",
        "SLURM_STEP_NUM_TASKS",
        "WORLD_SIZE",
    ];
    // Some launchers tell a rank its number, but not the size of the job.
    const RANKS: [&str; 4] = ["PMIX_RANK", "PMI_RANK", "SLURM_PROCID", "PALS_RANKID"];
    let number = |name: &str| std::env::var(name).ok()?.parse::<u64>().ok();
    SIZES.iter().any(|name| number(name) > Some(1))
        || RANKS.iter().any(|name| number(name) > Some(0))
}

/// A wrong path is reported before the command runs, and not after it.
pub(super) fn is_writable(path: &Path) -> Result<()> {
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty());
    let cause = if path.is_dir() {
        "it is a folder"
    } else if folder.is_some_and(|folder| !folder.is_dir()) {
        "its folder does not exist"
    } else {
        return Ok(());
    };
    Err(Error::usage(format!("this file cannot be written: {cause}")).in_file(path))
}

/// The statuses are a shell's.
pub(super) fn not_started(program: &str, error: Error) -> Result<u8> {
    let hint = if program.contains(' ') && error.is_not_found() {
        "; give the command as separate words, or use `sh -c '...'`"
    } else {
        ""
    };
    print_errors(|out| {
        writeln!(
            out,
            "error: `{}` cannot be started: {error}{hint}",
            inert(program)
        )
    })?;
    Ok(if error.is_not_found() { 127 } else { 126 })
}
