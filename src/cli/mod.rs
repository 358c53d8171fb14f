//! The command line: it parses the arguments, calls the session, and prints to the terminal.

mod arguments;
mod check;
mod commands;
mod help;
mod init;
mod progress;
mod repair;
mod resolve;
mod run;
mod settings;
mod terminal;

use crate::base::{Error, Result, STACK_BYTES, isolated};
use crate::output::json::Document;
use crate::output::{self, Paths};
use crate::policy::Exit;
use arguments::{Action, Arguments, Format};
use clap::{CommandFactory, FromArgMatches};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::process::ExitCode;

pub fn main() -> ExitCode {
    if let Some(status) = crate::watch::serve(std::env::args_os().skip(1)) {
        return status.into();
    }
    // Freeing the description of every option would take a twentieth of a small run.
    let mut program = ManuallyDrop::new(Arguments::command().color(terminal::early_color()));
    let matches = match program.try_get_matches_from_mut(std::env::args_os()) {
        Ok(matches) => matches,
        // Only the help needs to know which options each command uses.
        Err(_) => help::documented()
            .color(terminal::early_color())
            .get_matches(),
    };
    let arguments = Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    arguments.terminal.adopt();
    let mut paths = Paths {
        base: Default::default(),
    };
    let result = isolated(Path::new(""), || {
        paths.base = std::env::current_dir()?;
        stacker::grow(STACK_BYTES, || run(arguments, &paths))
    });
    progress::finish();
    let exit = result.unwrap_or_else(|error| {
        let _ = terminal::print_errors(|out| {
            writeln!(out, "error: {}", output::human::located(&error, &paths))
        });
        Exit::Unchecked as u8
    });
    exit.into()
}

fn run(
    Arguments {
        command, shared, ..
    }: Arguments,
    paths: &Paths,
) -> Result<u8> {
    let format = shared.format;
    let limit = match (format, &command) {
        (Format::Human, _) => None,
        (_, Action::Resolve(_)) => Some("`resolve` copies a log, and has no other format"),
        (_, Action::Repair(_)) => {
            Some("`repair` writes a profiler's report, and has no other format")
        }
        (Format::Html, Action::Inspect { detail, .. }) if detail.lines.is_some() => None,
        (Format::Html, _) => Some("`--format html` is only for `inspect --lines KERNEL`"),
        (Format::Json, _) | (_, Action::Check { .. } | Action::Run { .. } | Action::Why { .. }) => {
            None
        }
        _ => Some(
            "this format is only for `check`, `run` and `why`; use `--format human` or `--format json`",
        ),
    };
    limit.map_or(Ok(()), |limit| Err(Error::usage(limit)))?;
    // The process ends after this, and freeing a large build takes a tenth of the run.
    let session = &*ManuallyDrop::new(settings::session(&command, &shared, paths)?);
    progress::start(&session.inputs().cloned().collect::<Vec<_>>());
    let console = commands::Console {
        session,
        format,
        paths,
    };
    let exit = match command {
        Action::Run {
            watching,
            baselines,
            ..
        } => {
            return console.run(&watching, baselines.write_baseline.as_deref());
        }
        Action::Repair(repairing) => return console.repair(&repairing),
        Action::Check {
            fixing,
            baselines,
            outputs,
            ..
        } => console.check(&fixing, baselines.write_baseline.as_deref(), &outputs),
        Action::Init { stdout: true } => init::print_configuration(paths),
        Action::Init { stdout: false } => init::write_configuration(paths),
        Action::Why { .. } => console.why(),
        Action::Inspect { detail, .. } => console.inspect(&detail),
        Action::Resolve(resolving) => console.resolve(&resolving),
        Action::Suggest { command } => console.suggest(command),
        Action::Completions { shell } => help::completions(shell),
        Action::Man => help::man(),
        Action::Explain { rule } => {
            let pages = output::explain::pages(rule.as_deref()).map_err(Error::usage)?;
            terminal::print(|out| match (format, &rule) {
                (Format::Json, _) => Document::explain(pages).write(out),
                (_, Some(_)) => output::explain::whole(out, &pages[0]),
                (_, None) => output::explain::list(out, &pages),
            })?;
            Ok(Exit::Clean)
        }
    };
    Ok(exit? as u8)
}
