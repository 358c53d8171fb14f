//! How much detail the terminal output has. Like the color choice, it is set once for the process.

use std::sync::OnceLock;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verbosity {
    /// Findings and what could not be checked.
    Quiet,
    Normal,
    /// No list is shortened.
    Verbose,
}

static CHOSEN: OnceLock<Verbosity> = OnceLock::new();
static WIDTH: OnceLock<usize> = OnceLock::new();

pub(crate) fn choose(verbosity: Verbosity) {
    CHOSEN.get_or_init(|| verbosity);
}

/// Says that the output goes to a terminal with this many columns.
pub(crate) fn set_width(columns: usize) {
    WIDTH.get_or_init(|| columns);
}

pub(super) fn width() -> Option<usize> {
    WIDTH.get().copied()
}

pub(crate) fn is_quiet() -> bool {
    CHOSEN.get() == Some(&Verbosity::Quiet)
}

pub(crate) fn is_verbose() -> bool {
    CHOSEN.get() == Some(&Verbosity::Verbose)
}

/// A limit on items or characters, which `--verbose` removes.
pub(crate) fn at_most(usual: usize) -> usize {
    if is_verbose() { usize::MAX } else { usual }
}
