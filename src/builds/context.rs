//! What an evaluation can see besides its build file.

use super::collect::environment::Environment;
use crate::base::Files;
use std::path::Path;

#[derive(Clone, Copy)]
pub(crate) struct Context<'a> {
    pub files: &'a Files,
    /// The variables that the build tool is started with.
    pub environment: &'a Environment,
    /// The folder that the user runs commands in.
    pub base: &'a Path,
}

impl<'a> Context<'a> {
    /// A build that is started from the linter's own environment.
    pub(crate) fn new(files: &'a Files, base: &'a Path) -> Self {
        Self {
            files,
            environment: Environment::own(),
            base,
        }
    }
}
