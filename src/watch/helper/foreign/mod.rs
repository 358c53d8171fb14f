//! All unsafe code of the helper library.

mod hooks;
mod library;
mod loader;
mod memory;
mod system;

pub(crate) use hooks::Hook;
pub(crate) use library::Library;
pub(crate) use memory::{Buffer, List, Setting, Text};
pub(crate) use system::*;
