//! POSIX command lines and scripts, evaluated without starting a process.

mod arithmetic;
mod batches;
mod builtins;
mod expand;
mod host;
mod interpreter;
mod lexer;
mod parser;
mod quotes;
mod state;
mod work;

pub use host::{Call, Host, Outcome, Status};
pub use interpreter::Shell;
pub use quotes::double_quoted_words;
