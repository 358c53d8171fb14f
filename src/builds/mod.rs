//! Readers of build descriptions. Each yields commands whose words know their origin.

pub mod cargo;
pub mod cmake;
mod collector;
pub mod compile_db;
mod image;
pub mod log;
pub mod make;
pub mod ninja;
pub mod script;
mod unknowns;

pub use collector::Collector;
pub use unknowns::{yields_paths, yields_targets};

use crate::base::error::Error;
use crate::base::text::{Span, Word, resolve};
use crate::base::unchecked::Coverage;
use crate::gpu::Version;
use crate::toolchain::compiler::Invocation;
use crate::toolchain::profiling::ProfilingCommand;
use indexmap::IndexMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The CUDA commands of one log, database or project.
pub struct Build {
    pub path: PathBuf,
    pub kind: BuildKind,
    pub commands: Vec<Command>,
    /// Files made from others by `ar`, `cp` and the like, through which a link reaches its compiles.
    pub repackaged: Vec<Repackaging>,
    /// Runs of profilers and disassemblers, each once, by its folder and text.
    pub profiling: IndexMap<(Arc<Path>, Vec<String>), ProfilingCommand>,
    pub toolkit: Option<Version>,
    pub coverage: Coverage,
}

pub enum BuildKind {
    Log,
    Database,
    CMake(Box<cmake::Tree>),
    /// A Makefile or script, which can be evaluated again with edits.
    Project(Box<make::Project>),
}

#[derive(Debug, Clone)]
pub struct Command {
    pub directory: Arc<Path>,
    /// From the compiler's name on, as passed.
    pub words: Vec<Word>,
    pub invocation: Invocation,
    /// The ends of the assignments that went into it.
    pub marks: Vec<Span>,
    pub is_conditional: bool,
    /// The first form of the same compile, when this is its form under another unknown condition.
    pub alternative_of: Option<usize>,
}

#[derive(Debug, Clone)]
pub struct Repackaging {
    pub output: PathBuf,
    pub inputs: Vec<PathBuf>,
}

impl Command {
    pub fn path_of(&self, name: &str) -> PathBuf {
        resolve(&self.directory, name)
    }

    pub fn outputs(&self) -> Vec<PathBuf> {
        self.invocation
            .outputs()
            .iter()
            .map(|name| self.path_of(name))
            .collect()
    }
}

impl Build {
    pub fn new(path: impl Into<PathBuf>, kind: BuildKind) -> Self {
        Self {
            path: path.into(),
            kind,
            commands: Vec::new(),
            repackaged: Vec::new(),
            profiling: IndexMap::new(),
            toolkit: None,
            coverage: Coverage::default(),
        }
    }

    pub fn project(&self) -> Option<&make::Project> {
        if let BuildKind::Project(project) = &self.kind {
            Some(project)
        } else {
            None
        }
    }

    pub fn cannot_check(&mut self, error: Error) {
        self.coverage.cannot_check(error.in_file(&self.path));
    }

    /// Each command in its first form.
    pub fn distinct_commands(&self) -> impl Iterator<Item = &Command> {
        self.commands
            .iter()
            .filter(|command| command.alternative_of.is_none())
    }

    pub fn device_compiles(&self) -> impl Iterator<Item = &Command> {
        self.distinct_commands()
            .filter(|command| command.invocation.compiles_device_code())
    }
}
