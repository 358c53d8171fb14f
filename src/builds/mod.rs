//! Reads build files and logs. Each reader produces commands in which every word keeps its source
//! location.

pub(crate) mod collect;
mod context;
pub(crate) mod edits;
pub(crate) mod eval;
pub(crate) mod lines;
pub(crate) mod model;
pub(crate) mod rebuild;
pub(crate) mod sites;
pub(crate) mod switch;
pub(crate) mod systems;
pub(crate) mod variant;

pub(crate) use collect::collector::Collector;
pub(crate) use collect::unknowns::{names_line_flag, yields_paths, yields_sources, yields_targets};
#[cfg(can_trace)]
pub(crate) use collect::unrecognized::may_compile_unseen;
pub(crate) use context::Context;

use crate::base::{
    ANY_BUILD, Coverage, Error, Reason, Span, Step, Unchecked, Watching, Word, resolve,
};
use crate::gpu::Version;
use crate::toolchain::{BuildSystem, Invocation, ProfilingCommand};
use indexmap::IndexMap;
use model::BuildModel;
use rebuild::Rebuild;
use rustc_hash::FxHashSet;
use std::any::Any;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// The CUDA commands of one log, database or project.
pub(crate) struct Build {
    pub path: PathBuf,
    pub origin: Origin,
    /// Set if the project's own text is at hand, so that a fix can edit it.
    pub model: Option<Box<dyn BuildModel>>,
    pub commands: Vec<Command>,
    /// If the build was evaluated once for each answer to its unknown conditions: the indices of
    /// the commands of each evaluation.
    pub evaluations: Vec<Vec<usize>>,
    /// Files created by `ar`, `cp` and similar tools. They connect a link command to its compiles.
    pub repackaged: Vec<Repackaging>,
    /// The distinct profiler and disassembler commands, keyed by directory and command text.
    pub profiling: IndexMap<(Arc<Path>, Vec<String>), ProfilingCommand>,
    pub toolkit: Option<Version>,
    pub coverage: Coverage,
    pub rebuild: Option<Rebuild>,
    /// How to learn a value that the text leaves unknown.
    pub settling_step: Step,
    /// The build tools that its text shows.
    pub tools: Vec<&'static BuildSystem>,
    /// The files that it makes besides the outputs of `commands`, such as linked programs.
    pub products: FxHashSet<PathBuf>,
    /// The other projects that it builds too, and whose text is not at hand.
    pub fetched: Vec<Fetched>,
    /// What its verdict rests on.
    pub assumptions: Vec<String>,
}

/// A project that a build downloads or expects, with the statement that names it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Fetched {
    pub name: String,
    pub span: Span,
    /// What checks that project too.
    pub step: Step,
}

/// How the commands of a build are known.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Log,
    /// `run` saw them.
    Run,
    /// A tool wrote them to a file, such as `build.ninja` or a compile database.
    Generated,
    /// The project spells them out, as a Makefile or a script does.
    Written,
    /// The project declares targets, as a `CMakeLists.txt` does. The commands have only the flags
    /// that the rules judge.
    Declared,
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

    /// For a compile that needs no fix: whether a line flag would still change it. That is so if
    /// its finding was ignored, or if it has `-G`.
    pub(crate) fn is_best_left_alone(&self) -> bool {
        let run = &self.invocation;
        self.alternative_of.is_none()
            && run.compiles_device_code()
            && (run.line_flags.is_empty() || !run.device_debug.is_empty())
    }

    /// The places at which inserted text would become one of the arguments.
    pub(crate) fn insertion_points(&self) -> impl Iterator<Item = Span> {
        let marks = self.marks.iter().cloned();
        marks.chain(edits::places_between(&self.words))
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
    pub(crate) fn new(path: impl Into<PathBuf>, origin: Origin) -> Self {
        Self {
            path: path.into(),
            origin,
            model: None,
            evaluations: Vec::new(),
            commands: Vec::new(),
            repackaged: Vec::new(),
            profiling: IndexMap::new(),
            toolkit: None,
            coverage: Coverage::default(),
            rebuild: None,
            settling_step: "check a log that shows the expanded command".into(),
            tools: Vec::new(),
            products: FxHashSet::default(),
            fetched: Vec::new(),
            assumptions: Vec::new(),
        }
    }

    pub(crate) fn model(&self) -> Option<&dyn BuildModel> {
        self.model.as_deref()
    }

    /// The model, if it is of one build system. Only that system and `load` may ask.
    pub(crate) fn model_as<M: BuildModel>(&self) -> Option<&M> {
        (self.model()? as &dyn Any).downcast_ref()
    }

    pub(crate) fn model_as_mut<M: BuildModel>(&mut self) -> Option<&mut M> {
        (self.model.as_deref_mut()? as &mut dyn Any).downcast_mut()
    }

    /// The tool whose settings made `command`. `None` for a command that is written by hand.
    pub(crate) fn tool_of(&self, command: &Command) -> Option<&'static BuildSystem> {
        if self.model.is_some() {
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

    /// An item about something that only running the build can show.
    pub(crate) fn unknown(&self, message: impl ToString) -> Unchecked {
        Error::unknown(message).with_step(&self.settling_step)
    }

    pub(crate) fn cannot_check(&mut self, item: impl Into<Unchecked>) {
        self.coverage.cannot_check(item.into().in_file(&self.path));
    }

    /// Names `run` for each item of `coverage` that watching this build would settle.
    pub(crate) fn offer_run(&self, coverage: &mut Coverage) {
        let command = match &self.rebuild {
            Some(rebuild) => rebuild.command.clone(),
            None => ANY_BUILD.into(),
        };
        for mut item in std::mem::take(&mut coverage.unchecked) {
            if item.watching == Watching::Undecided && self.run_would_settle(&item) {
                item.watching = Watching::Settles(command.clone());
            }
            coverage.cannot_check(item);
        }
    }

    fn run_would_settle(&self, item: &Unchecked) -> bool {
        // The step of a declared build already gives its exact commands.
        if self.origin == Origin::Run || self.origin == Origin::Declared && item.step.is_some() {
            return false;
        }
        match item.error.reason {
            Reason::HiddenCommands | Reason::UnknownValue | Reason::Limit => true,
            // The build may write the missing file before it reads it.
            Reason::Unreadable => item.error.line.is_some(),
            _ => false,
        }
    }

    /// The commands that compile a source which one of the `commands` of `other` compiles.
    pub(crate) fn counterparts(&self, other: &Self, commands: &[usize]) -> Vec<usize> {
        let sources: FxHashSet<PathBuf> = commands
            .iter()
            .flat_map(|&index| other.commands[index].sources())
            .collect();
        let mut found = Vec::new();
        for (index, command) in self.commands.iter().enumerate() {
            if command.sources().any(|source| sources.contains(&source)) {
                found.push(index);
            }
        }
        found
    }

    /// The commands, without their alternatives from other branches.
    pub(crate) fn distinct_commands(&self) -> impl Iterator<Item = &Command> {
        self.commands
            .iter()
            .filter(|command| command.alternative_of.is_none())
    }

    /// Every file that it is known to make.
    pub(crate) fn outputs(&self) -> impl Iterator<Item = PathBuf> {
        let written = match self.origin {
            Origin::Declared => &[],
            _ => self.commands.as_slice(),
        };
        written
            .iter()
            .flat_map(Command::outputs)
            .chain(self.products.iter().cloned())
    }

    pub(crate) fn compiles_cuda(&self) -> bool {
        self.device_compiles().next().is_some()
    }

    pub(crate) fn device_compiles(&self) -> impl Iterator<Item = &Command> {
        self.distinct_commands()
            .filter(|command| command.invocation.compiles_device_code())
    }
}
