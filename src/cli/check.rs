//! The `check` command.

use super::arguments::{Fixing, Format, ReportFile};
use super::commands::Console;
use super::run::is_writable;
use super::terminal::{name_inputs, print, print_errors, print_to};
use crate::base::{Error, Result, Step, step};
use crate::check::{Analysis, Safety};
use crate::load::is_project_file;
use crate::output::gate::{self, NextSteps};
use crate::output::human;
use crate::policy::{self, Exit};
use crate::session;
use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

impl Console<'_> {
    pub(crate) fn check(
        &self,
        fixing: &Fixing,
        new_baseline: Option<&Path>,
        outputs: &[ReportFile],
    ) -> Result<Exit> {
        let Self { session, paths, .. } = *self;
        for output in outputs {
            self.accept_output(output)?;
        }
        let most = if fixing.unsafe_fixes {
            Safety::Unsafe
        } else {
            Safety::Safe
        };
        let mut patch = None;
        if fixing.diff {
            patch = Some(session::diff(session, most)?);
        }
        let mut analysis = if fixing.fix && !fixing.diff {
            let fixed = session::fix(session, most)?;
            print_errors(|out| human::fixed(out, &fixed.applied, &fixed.failures, paths))?;
            fixed.analysis
        } else {
            session::check(session)?
        };
        name_inputs(session, paths)?;
        if let Some(path) = new_baseline {
            let entries = session::write_baseline(session, &mut analysis, path)?;
            print_errors(|out| human::wrote_baseline(out, &entries, path, paths))?;
        }
        let next = NextSteps {
            settings: session.settings(),
            fix_command: &fix_command(),
            fails_on_unchecked: !session.policy.allow_unchecked,
        };
        if let Some(patch) = patch {
            // `git apply` expects paths from the top of the repository.
            let top = paths.in_repository();
            // The color filter would change the bytes of the patch.
            print_to(io::stdout().lock(), |out| patch.diff(out, &top.base))?;
            print_errors(|out| gate::write_coverage(out, &analysis, &next, paths))?;
            print_errors(|out| gate::summary(out, &analysis))?;
        } else if outputs.iter().all(|output| output.format.is_some()) {
            print(|out| self.check_report(out, self.format, &analysis, &next))?;
        } else if self.format == Format::Human {
            print_errors(|out| gate::summary(out, &analysis))?;
        } else {
            // Nobody reads the file in a CI log.
            print_errors(|out| gate::write(out, &analysis, &next, paths))?;
        }
        for ReportFile { format, path } in outputs {
            let file = File::create(path).map_err(|error| Error::from(error).in_file(path))?;
            let format = format.unwrap_or(self.format);
            let written = print_to(anstream::AutoStream::auto(file), |out| {
                self.check_report(out, format, &analysis, &next)
            });
            written.map_err(|error| error.in_file(path))?;
        }
        let exit = policy::exit(&analysis, &session.policy);
        // The process ends next, and freeing a large result takes a tenth of the run.
        std::mem::forget(analysis);
        Ok(exit)
    }

    fn accept_output(&self, output: &ReportFile) -> Result<()> {
        let session = self.session;
        let path = &output.path;
        is_writable(path)?;
        if output.format == Some(Format::Html) {
            return Err(Error::usage("`html` is only for `inspect --lines KERNEL`"));
        }
        let mut inputs = session.inputs().chain(&session.settings().configuration);
        if let Ok(real) = path.canonicalize()
            && (is_project_file(&real)
                || inputs.any(|input| input.canonicalize().is_ok_and(|input| input == real)))
        {
            return Err(Error::usage(
                "this file is an input or a part of the project; choose another name",
            )
            .in_file(path));
        }
        Ok(())
    }

    fn check_report(
        &self,
        out: &mut dyn Write,
        format: Format,
        analysis: &Analysis,
        next: &NextSteps,
    ) -> io::Result<()> {
        match format {
            Format::Human => gate::write(out, analysis, next, self.paths),
            _ => Console { format, ..*self }.report(out, analysis),
        }
    }
}

/// The command that the user typed, with `--fix`.
fn fix_command() -> Step {
    let mut words: Vec<String> = std::env::args_os()
        .skip(1)
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    words.retain(|word| word != "--fix");
    let end = words
        .iter()
        .position(|word| word == "--")
        .unwrap_or(words.len());
    words.insert(end, "--fix".into());
    step![env!("CARGO_PKG_NAME"), Step::arguments(words)]
}
