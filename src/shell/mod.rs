//! Evaluates POSIX shell commands and scripts without starting a process. A value that depends on a
//! real program is tracked as unknown.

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

pub(crate) use host::{Call, Host, Outcome, Status};
pub(crate) use interpreter::Shell;
pub(crate) use quotes::double_quoted_words;
