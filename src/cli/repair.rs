//! The `repair` command.

use super::arguments::Repairing;
use super::commands::Console;
use super::run::{is_writable, not_started};
use super::terminal::{print, print_errors};
use crate::base::{Result, disk};
use crate::output;
use crate::policy::Exit;
use crate::repair::{self, ReportToRepair};
use crate::session::{self, RepairInputs};
use crate::watch::{self, WatchPurpose};
use std::path::Path;

impl Console<'_> {
    pub(crate) fn repair(&self, repairing: &Repairing) -> Result<u8> {
        let absolute = |path: &Path| self.session.base.join(path);
        let report = absolute(&repairing.report);
        let output = match &repairing.output {
            Some(path) => absolute(path),
            None => repair::default_output(&report),
        };
        // Every mistake is found before the command runs, which can take long.
        is_writable(&output)?;
        repair::check_output(&output, repairing.builds.iter().chain([&report]))?;
        disk::map(&report, |file| {
            let input =
                ReportToRepair::read(&report, file).map_err(|error| error.in_file(&report))?;
            self.rebuild_and_repair(&input, repairing, &report, &output)
        })?
    }

    fn rebuild_and_repair(
        &self,
        input: &ReportToRepair,
        repairing: &Repairing,
        report: &Path,
        output: &Path,
    ) -> Result<u8> {
        let mut watched = None;
        if let Some(program) = repairing.command.first() {
            match watch::run(
                &repairing.command,
                WatchPurpose::KeepingCode,
                &self.session.files,
            ) {
                Ok(run) if matches!(run.ending, watch::Ending::Signaled(_)) => {
                    return Ok(run.ending.imitate());
                }
                Ok(run) => watched = Some(run),
                Err(error) => return not_started(&program.to_string_lossy(), error.into()),
            }
            repair::check_output(output, [].iter())?;
        }
        let builds = RepairInputs {
            paths: &repairing.builds,
            watched,
        };
        let repair = session::repair(self.session, input, builds, output)?;
        let latest = if repair.is_written { output } else { report };
        let write =
            |out: &mut dyn std::io::Write| output::repair::write(out, &repair, latest, self.paths);
        // Standard output belongs to the user's command, if there is one.
        if repairing.command.is_empty() {
            print(write)?
        } else {
            print_errors(write)?
        }
        Ok(if repair.is_complete() {
            Exit::Clean
        } else {
            Exit::Unchecked
        } as u8)
    }
}
