//! Turns the programs that a build starts into commands, for every build system.

pub(crate) mod collector;
pub(crate) mod environment;
pub(crate) mod file_names;
pub(crate) mod image;
pub(crate) mod indirect;
pub(crate) mod locate;
pub(crate) mod steps;
pub(crate) mod tokens;
pub(crate) mod unknowns;
pub(crate) mod unrecognized;
pub(crate) mod windows;
