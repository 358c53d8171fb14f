//! Reads build files and logs. Each reader produces commands in which every word keeps its source
//! location.

pub(crate) mod collect;
pub(crate) mod eval;
pub(crate) mod model;
pub(crate) mod systems;

pub(crate) use collect::collector::Collector;
pub(crate) use collect::unknowns::{names_line_flag, yields_paths, yields_sources, yields_targets};
#[cfg(can_trace)]
pub(crate) use collect::unrecognized::may_compile_unseen;

use crate::base::{ANY_BUILD, Coverage, Error, Reason, Span, Word, resolve};
use crate::gpu::Version;
use crate::toolchain::{BuildSystem, Invocation, ProfilingCommand};
use indexmap::IndexMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use systems::{cmake, declared, make};

/// The CUDA commands of one log, database or project.
pub(crate) struct Build {
    pub path: PathBuf,
    pub kind: BuildKind,
    pub commands: Vec<Command>,
    /// Files created by `ar`, `cp` and similar tools. They connect a link command to its compiles.
    pub repackaged: Vec<Repackaging>,
    /// The distinct profiler and disassembler commands, keyed by directory and command text.
    pub profiling: IndexMap<(Arc<Path>, Vec<String>), ProfilingCommand>,
    pub toolkit: Option<Version>,
    pub coverage: Coverage,
    /// The user's command that compiles everything again, quoted for a shell, if it is known.
    pub rebuild: Option<String>,
    /// The command that must run before that one.
    pub preparation: Option<String>,
    /// The build tool's own command that adds line information, if `run` cannot.
    pub without_edit: Option<String>,
    /// The build tools that its text shows.
    pub tools: Vec<&'static BuildSystem>,
}

pub(crate) enum BuildKind {
    Log,
    Database,
    /// The compiles that `run` saw.
    Run,
    CMake(Box<cmake::tree::Tree>),
    /// A Makefile or script, which can be evaluated again with edits.
    Project(Box<make::Project>),
    /// A committed build file, whose commands have only the flags that the rules judge.
    Declared(Box<declared::Declaration>),
}

#[derive(Debug, Clone)]
pub(crate) struct Command {
    pub directory: Arc<Path>,
    /// The compiler name and its arguments, as passed.
    pub words: Vec<Word>,
    pub invocation: Invocation,
    /// The end positions of the make assignments that contributed to this command.
    pub marks: Vec<Span>,
    pub is_conditional: bool,
    /// Whether it runs only if a script gets other arguments or variables than this check has.
    pub is_doubtful: bool,
    /// Set if this is the same compile as an earlier command, but in another branch of an unknown
    /// condition. The value is the index of that command.
    pub alternative_of: Option<usize>,
}

#[derive(Debug, Clone)]
pub(crate) struct Repackaging {
    pub output: PathBuf,
    pub inputs: Vec<PathBuf>,
}

impl Command {
    pub(crate) fn path_of(&self, name: &str) -> PathBuf {
        resolve(&self.directory, name)
    }

    pub(crate) fn sources(&self) -> impl Iterator<Item = PathBuf> {
        self.invocation
            .sources
            .iter()
            .map(|source| self.path_of(source))
    }

    pub(crate) fn outputs(&self) -> Vec<PathBuf> {
        self.invocation
            .outputs()
            .iter()
            .map(|name| self.path_of(name))
            .collect()
    }
}

impl Build {
    pub(crate) fn new(path: impl Into<PathBuf>, kind: BuildKind) -> Self {
        Self {
            path: path.into(),
            kind,
            commands: Vec::new(),
            repackaged: Vec::new(),
            profiling: IndexMap::new(),
            toolkit: None,
            coverage: Coverage::default(),
            rebuild: None,
            preparation: None,
            without_edit: None,
            tools: Vec::new(),
        }
    }

    pub(crate) fn project(&self) -> Option<&make::Project> {
        if let BuildKind::Project(project) = &self.kind {
            Some(project)
        } else {
            None
        }
    }

    pub(crate) fn declaration(&self) -> Option<&declared::Declaration> {
        match &self.kind {
            BuildKind::Declared(declaration) => Some(declaration),
            _ => None,
        }
    }

    /// The tool whose settings made `command`. `None` for a command that is written by hand.
    pub(crate) fn tool_of(&self, command: &Command) -> Option<&'static BuildSystem> {
        if !matches!(
            self.kind,
            BuildKind::Log | BuildKind::Database | BuildKind::Run
        ) {
            return self.tools.first().copied();
        }
        let words = command.words.iter().map(Word::as_str);
        let text = format!(
            "{}/ {} ",
            command.directory.display(),
            words.collect::<Vec<_>>().join(" ")
        );
        BuildSystem::behind_command(&text, &self.tools)
    }

    /// The step that settles a value which only a command can give.
    pub(crate) fn step_for_unknown_value(&self) -> &'static str {
        if self
            .project()
            .is_some_and(|project| !project.options.is_script)
        {
            return "for a Makefile that you trust, pass `--run-shell`";
        }
        "check a log that shows the expanded command"
    }

    pub(crate) fn cannot_check(&mut self, error: Error) {
        self.coverage.cannot_check(error.in_file(&self.path));
    }

    /// Names `run` for each item of `coverage` that watching this build would settle.
    pub(crate) fn offer_run(&self, coverage: &mut Coverage) {
        let command = self.rebuild.as_deref().unwrap_or(ANY_BUILD);
        let offer = |error: Error| match (error.reason, &self.kind) {
            (_, BuildKind::Run) => error,
            (Reason::HiddenCommands | Reason::UnknownValue | Reason::Limit, _) => {
                error.settled_by(command)
            }
            // Such a build may write the missing file before it reads it.
            (Reason::Unreadable, _) if error.line.is_some() => error.settled_by(command),
            _ => error,
        };
        coverage.unchecked = coverage.unchecked.drain(..).map(offer).collect();
    }

    /// The commands, without their alternatives from other branches.
    pub(crate) fn distinct_commands(&self) -> impl Iterator<Item = &Command> {
        self.commands
            .iter()
            .filter(|command| command.alternative_of.is_none())
    }

    pub(crate) fn device_compiles(&self) -> impl Iterator<Item = &Command> {
        self.distinct_commands()
            .filter(|command| command.invocation.compiles_device_code())
    }
}
