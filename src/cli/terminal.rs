//! Prints to the terminal, as `--color`, `--quiet` and `--verbose` specify.

use crate::base::Result;
use crate::load::Facts;
use crate::output::verbosity::{self, Verbosity};
use crate::output::{Paths, inert};
use crate::session::Session;
use clap::{Args, ColorChoice, ValueEnum};
use indexmap::IndexSet;
use std::io::{self, BufWriter, Write};
use terminal_size::{Width, terminal_size_of};

#[derive(Args)]
#[command(next_help_heading = "Terminal options")]
pub(crate) struct Terminal {
    /// When to use color. `auto` means on a terminal, unless NO_COLOR is set
    #[arg(long, global = true, value_enum, value_name = "WHEN", default_value_t)]
    color: ColorChoice,
    /// Print only findings and what could not be checked
    #[arg(short, long, global = true, conflicts_with = "verbose")]
    quiet: bool,
    /// List every input that was read, and everything that is affected, assumed or skipped
    #[arg(short, long, global = true)]
    verbose: bool,
}

impl Terminal {
    pub(crate) fn adopt(&self) {
        let color = match self.color {
            ColorChoice::Auto => anstream::ColorChoice::Auto,
            ColorChoice::Always => anstream::ColorChoice::Always,
            ColorChoice::Never => anstream::ColorChoice::Never,
        };
        color.write_global();
        if let Some((Width(columns), _)) = terminal_size_of(io::stdout()) {
            verbosity::set_width(columns.into());
        }
        verbosity::choose(match (self.verbose, self.quiet) {
            (true, _) => Verbosity::Verbose,
            (_, true) => Verbosity::Quiet,
            _ => Verbosity::Normal,
        });
    }
}

/// `--color` for help and usage errors, which are printed before the arguments are parsed.
pub(crate) fn early_color() -> ColorChoice {
    let words: Vec<_> = std::env::args_os()
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    words
        .windows(2)
        .take_while(|pair| pair[1] != "--")
        .find_map(color_option)
        .unwrap_or_default()
}

fn color_option(pair: &[String]) -> Option<ColorChoice> {
    let name = if pair[0] == "--color" {
        &pair[1]
    } else {
        pair[1].strip_prefix("--color=")?
    };
    ColorChoice::from_str(name, false).ok()
}

/// Lists the inputs on standard error, so that this works with every format.
pub(crate) fn name_inputs(session: &Session, paths: &Paths) -> Result<()> {
    let Some(facts) = session.facts.get() else {
        return Ok(());
    };
    if !verbosity::is_verbose() {
        return Ok(());
    }
    let builds = facts
        .iter()
        .flat_map(Facts::builds)
        .map(|build| paths.show(&build.path));
    let binaries = facts
        .iter()
        .flat_map(Facts::binaries)
        .map(|binary| paths.show_member(&binary.path, binary.member.as_deref()));
    let names: IndexSet<_> = builds.chain(binaries).collect();
    print_errors(|out| {
        names
            .iter()
            .try_for_each(|name| writeln!(out, "read {}", inert(name)))
    })
}

/// A reader that stops early, as `head` does, is not an error.
pub(crate) fn print_to(
    out: impl Write,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<()> {
    // The spinner needs standard error to erase itself, so callers must not hold its lock.
    super::progress::finish();
    let mut out = BufWriter::new(out);
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => Ok(result?),
    }
}

pub(crate) fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    print_to(anstream::stdout().lock(), write)
}

pub(crate) fn print_errors(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    print_to(anstream::stderr(), write)
}
