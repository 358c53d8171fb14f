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

use crate::base::text::Span;
use crate::base::unchecked::Reason;

/// Why some text could not be read as shell.
#[derive(Debug, Clone)]
pub struct Problem {
    pub reason: Reason,
    pub message: String,
    pub span: Option<Span>,
}
