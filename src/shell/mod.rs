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

pub use host::{Call, Host, Outcome, Status};
pub use interpreter::Shell;
pub use quotes::double_quoted_words;
