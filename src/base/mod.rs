//! Basic services for all other modules: traced text, file access, processes, limits and errors.

pub mod disk;
pub mod error;
pub mod limits;
pub mod process;
pub mod text;
pub mod unchecked;
pub mod yaml;
