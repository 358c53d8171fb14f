//! The library behind the `lineinfo-lint` command. It has no stable API: use the command and its JSON.

mod analysis;
mod binary;
mod build;
mod cli;
mod compiler;
mod config;
mod coverage;
mod cuda;
mod data;
mod diagnostic;
mod disk;
mod facts;
mod fix;
#[cfg(any(fuzzing, test))]
pub mod fuzzing;
mod gpu_choice;
mod limits;
mod listing;
mod load;
mod origin;
mod output;
mod policy;
mod process;
mod profiling;
mod rules;
mod settings;
mod shell;
mod text;
mod verdict;

#[doc(hidden)]
pub use cli::main;
