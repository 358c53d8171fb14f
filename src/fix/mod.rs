//! From a finding's changes to a corrected command, or to proved edits of a build file.

mod apply;

mod command;
mod edits;
pub mod make;
mod proof;

pub use apply::{Patch, edited};
pub use command::rewrite;
pub use edits::for_existing_words;
