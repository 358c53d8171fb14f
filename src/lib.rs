//! The library behind the `lineinfo-lint` command. It has no stable API: use the command and its JSON.

mod base;
mod binaries;
mod builds;
mod check;
mod cli;
mod fix;
#[cfg(any(fuzzing, test))]
pub mod fuzzing;
mod gpu;
mod load;
mod output;
mod policy;
mod repair;
mod rules;
mod session;
mod shell;
mod source_view;
mod toolchain;
mod watch;

#[doc(hidden)]
pub use cli::main;
