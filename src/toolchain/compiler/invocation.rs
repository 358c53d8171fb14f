//! Describes how one compiler command builds device code, in the same form for all compilers.

use super::{Compiler, Targets};
use crate::base::{Word, extension, file_name};
use crate::gpu::Version;

#[derive(Debug, Clone, Default)]
pub(crate) struct Invocation {
    pub compiler: Compiler,
    pub stage: Stage,
    /// The files that are compiled for the device.
    pub sources: Vec<Word>,
    /// Objects, libraries, PTX and host sources.
    pub inputs: Vec<Word>,
    /// The names given to `-l`.
    pub libraries: Vec<Word>,
    pub output: Option<Word>,
    pub output_directory: Option<Word>,
    pub lines: Lines,
    /// The architectures that have lines even if the others do not.
    pub lines_only_for: Vec<crate::gpu::Arch>,
    /// Each occurrence of `-lineinfo`, or of this compiler's equivalent.
    pub line_flags: Vec<Flag>,
    /// Flags that seem to request line information but do not generate it.
    pub strays: Vec<Stray>,
    /// `-G` or this compiler's equivalent, if it is in effect.
    pub device_debug: Vec<Flag>,
    pub slowdowns: Vec<Slowdown>,
    pub debugging: Debugging,
    pub targets: Targets,
    /// The flag that makes the device code relocatable.
    pub relocatable: Option<Word>,
    pub link_time_optimized: bool,
    pub links_device_code: bool,
    pub warnings_are_errors: bool,
    pub rejections: Vec<Rejection>,
    /// Recently added options, each with the newest toolkit that is known to reject it.
    pub recent_options: Vec<(Flag, Version)>,
    pub gaps: Vec<Gap>,
}

/// The last phase that a command runs, ordered from earliest to latest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub(crate) enum Stage {
    /// Preprocessing, dependency generation or a query. No device code is generated.
    Nothing,
    /// PTX or another intermediate form. ptxas does not run.
    Ptx,
    Cubin,
    Fatbin,
    Object,
    DeviceLink,
    Library,
    #[default]
    Link,
}

#[derive(Debug, Clone, Default)]
pub(crate) enum Lines {
    #[default]
    Absent,
    Present,
    /// This flag tells ptxas or an NVHPC compiler to omit line information.
    Suppressed(Flag),
}

/// What must change in a command before a debugger can show the variables of its device code.
#[derive(Debug, Clone, Default)]
pub(crate) struct Debugging {
    /// The required flags that are missing.
    pub lacks: Vec<&'static str>,
    /// The flags that cancel the required flags or conflict with them.
    pub obstacles: Vec<Flag>,
    /// Whether another flag might replace the missing flags. The compiler's documentation does not
    /// say.
    pub is_undocumented: bool,
}

/// An option as it was written.
#[derive(Debug, Clone)]
pub(crate) struct Flag {
    /// The word that a diagnostic points to.
    pub word: Word,
    /// The words, or parts of words, that a fix must delete to remove the option.
    pub extent: Vec<Word>,
}

impl From<Word> for Flag {
    fn from(word: Word) -> Self {
        Self {
            extent: vec![word.clone()],
            word,
        }
    }
}

impl std::fmt::Display for Flag {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.extent.as_slice() {
            [option, value] => write!(f, "{option} {value}"),
            [only] if only.len() > self.word.len() + 1 => only.fmt(f),
            _ => self.word.fmt(f),
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Stray {
    pub flag: Flag,
    pub kind: StrayKind,
}

#[derive(Debug, Clone)]
pub(crate) enum StrayKind {
    /// A misspelling that the compiler reads as `-l<library>`.
    TakenForLibrary,
    /// A misspelling, or a flag of another compiler.
    UnknownOption,
    PassedTo(Recipient),
    ValueOf(Word),
    HostDebug,
    SourceInPtx,
}

/// A reason that device code is not optimized.
#[derive(Debug, Clone)]
pub(crate) enum Slowdown {
    DeviceDebug,
    Flag(Flag),
    /// No `-O` option is given to clang, whose default is `-O0`.
    NoOptimizationLevel,
}

#[derive(Debug, Clone)]
pub(crate) struct Rejection {
    pub flag: Flag,
    pub reason: String,
    /// Whether removing the flag fixes the command.
    pub droppable: bool,
}

/// A part of the command whose value or effect is unknown.
#[derive(Debug, Clone)]
pub(crate) enum Gap {
    Unknown(Word),
    /// Unknown text that a declared build may add to the options. Its reader has ruled out that it is harmless.
    UnknownOptions(Word),
    OptionsFile(Word, String),
    TooManyFiles(Word),
    /// The build description is incomplete. That problem is reported separately.
    AbsentText,
    /// The build tool adds architectures that are not known.
    AbsentTargets,
    /// The compiler's documentation does not say whether this source gets line information.
    UndocumentedDefault(Word),
    /// The tool that recorded the command of this compiler leaves out `-lineinfo`.
    DroppedLineFlag(Word),
}

impl Invocation {
    pub(crate) fn compiles_device_code(&self) -> bool {
        self.stage != Stage::Nothing && !self.sources.is_empty()
    }

    /// Whether the command builds device code from either source files or PTX.
    pub(crate) fn builds_device_code(&self) -> bool {
        self.compiles_device_code() || self.assembled().next().is_some()
    }

    /// Whether the output has no lines, whatever the input has. Outputs other than a cubin may embed PTX.
    pub(crate) fn strips_lines(&self) -> bool {
        matches!(self.lines, Lines::Suppressed(_)) && self.stage == Stage::Cubin
    }

    /// Returns the PTX files that this command compiles to SASS.
    pub(crate) fn assembled(&self) -> impl Iterator<Item = &Word> {
        self.inputs
            .iter()
            .filter(|input| self.stage > Stage::Ptx && extension(input) == "ptx")
    }

    /// Returns the files that this command writes, relative to its working directory.
    pub(crate) fn outputs(&self) -> Vec<String> {
        if let Some(output) = &self.output {
            return vec![output.to_string()];
        }
        let suffix = match self.stage {
            Stage::Ptx => "ptx",
            Stage::Cubin => "cubin",
            Stage::Fatbin => "fatbin",
            Stage::Object => "o",
            Stage::DeviceLink => return vec!["a_dlink.o".into()],
            Stage::Library => return vec!["a.a".into()],
            Stage::Link => return vec!["a.out".into()],
            Stage::Nothing => return Vec::new(),
        };
        let folder = self.output_directory.as_deref().unwrap_or(".");
        let name = |source: &Word| std::path::Path::new(file_name(source)).with_extension(suffix);
        self.sources
            .iter()
            .map(|source| format!("{folder}/{}", name(source).display()))
            .collect()
    }

    pub(super) fn stray(&mut self, flag: impl Into<Flag>, kind: StrayKind) {
        let flag = flag.into();
        self.strays.push(Stray { flag, kind });
    }

    pub(super) fn reject(&mut self, flag: Flag, reason: impl Into<String>, droppable: bool) {
        self.rejections.push(Rejection {
            flag,
            reason: reason.into(),
            droppable,
        });
    }
}

/// A tool that the compiler passes an option to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Recipient {
    Ptxas,
    Cicc,
    Nvlink,
    HostCompiler,
    HostLinker,
    Other,
}

impl Recipient {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Ptxas => "ptxas",
            Self::Cicc => "cicc, which expects `-generate-line-info`",
            Self::Nvlink => "nvlink",
            Self::HostCompiler => "the host compiler",
            Self::HostLinker => "the host linker",
            Self::Other => "a tool that does not generate line information",
        }
    }
}
