//! Evaluates POSIX shell commands and scripts without starting a process. A value that depends on a
//! real program is tracked as unknown.

mod arithmetic;
mod batches;
mod braces;
mod branches;
mod builtins;
mod commands;
mod conditions;
mod copies;
mod expand;
mod host;
mod interpreter;
mod lexer;
mod loops;
mod parameters;
mod parser;
mod pattern;
mod printing;
mod quotes;
mod reading;
mod redirections;
mod state;
mod variables;
mod work;

pub(crate) use host::{Call, Host, Outcome, Status};
pub(crate) use interpreter::Shell;
pub(crate) use quotes::double_quoted_words;
