//! Carries out one call: load, analyze, print, and choose the exit status.

mod arguments;
mod check;
pub mod fixing;
mod help;
mod inspect;
mod progress;
mod report;
mod settings;
mod suggest;
mod terminal;

use crate::base::disk::Files;
use crate::base::error::{Error, Result, isolated};
use crate::base::limits::STACK_BYTES;
use crate::check::analyze;
use crate::load::Loader;
use crate::output::json::Document;
use crate::output::{self, Paths};
use crate::policy::{self, Exit};
use crate::rules::Rule;
use arguments::{Action, Arguments, Format};
use clap::{CommandFactory, FromArgMatches};
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::process::ExitCode;

pub fn main() -> ExitCode {
    // Freeing the description of every option would be a twentieth of a small run.
    let mut program =
        std::mem::ManuallyDrop::new(Arguments::command().color(terminal::early_color()));
    let matches = program.get_matches_mut();
    let arguments = Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    arguments.terminal.adopt();
    if let Action::Check { paths, .. } | Action::Why { paths, .. } | Action::Inspect { paths, .. } =
        &arguments.command
    {
        progress::start(paths);
    }
    let result = isolated(Path::new(""), || {
        stacker::grow(STACK_BYTES, || run(arguments))
    });
    progress::finish();
    let exit = result.unwrap_or_else(|error| {
        let paths = Paths {
            base: std::env::current_dir().unwrap_or_default(),
        };
        let _ = writeln!(
            io::stderr(),
            "error: {}",
            output::human::fatal(&error, &paths)
        );
        Exit::Unchecked
    });
    ExitCode::from(exit as u8)
}

/// A reader that has gone away, as `head` does, is no error.
fn print_to(out: impl Write, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    // The spinner needs standard error to erase itself, so callers must not hold its lock.
    progress::finish();
    let mut out = BufWriter::new(out);
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => Ok(result?),
    }
}

fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    print_to(anstream::stdout().lock(), write)
}

fn run(arguments: Arguments) -> Result<Exit> {
    let Arguments {
        command, shared, ..
    } = arguments;
    let is_json = shared.format == Format::Json;
    if !is_json
        && shared.format != Format::Human
        && !matches!(command, Action::Check { .. } | Action::Why { .. })
    {
        return Err(Error::usage(
            "this format is for `check` and `why`; use `--format human` or `--format json`",
        ));
    }
    let paths = Paths {
        base: std::env::current_dir()?,
    };
    let (mut settings, policy) = settings::of(&command, &shared, &paths)?;
    let gpus = settings.gpus.clone();
    if matches!(command, Action::Inspect { .. }) {
        settings.gpus.clear();
    }
    let follows_libraries = matches!(command, Action::Why { .. });
    let loader = Loader {
        settings: &settings,
        files: &Files::default(),
        base: &paths.base,
        follows_libraries,
    };
    match command {
        Action::Check {
            paths: inputs,
            fixing,
            baselines,
            ..
        } => check::run(
            &loader,
            &policy,
            &inputs,
            &fixing,
            baselines.write_baseline.as_deref(),
            shared.format,
            &paths,
        ),
        Action::Why { paths: inputs, .. } => {
            let facts = loader.load(&inputs);
            terminal::name_inputs(&facts, &paths)?;
            let mut analysis = analyze(&facts, &settings, loader.files);
            policy::apply(&mut analysis, &facts, &policy);
            print(|out| report::why(out, &analysis, shared.format, &paths))?;
            Ok(policy::exit(&analysis, &policy))
        }
        Action::Inspect {
            paths: inputs,
            detail,
        } => inspect::run(&loader, &inputs, &detail, &gpus, is_json, &paths),
        Action::Suggest { command } => suggest::run(command, &settings, &paths, is_json),
        Action::Completions { shell } => help::completions(shell),
        Action::Man => help::man(),
        Action::Explain { rule } => {
            let rule = rule
                .as_deref()
                .map(Rule::named)
                .transpose()
                .map_err(Error::usage)?;
            print(|out| {
                if is_json {
                    Document::explain(rule).write(out)
                } else {
                    output::explain::human(out, rule)
                }
            })?;
            Ok(Exit::Clean)
        }
    }
}
