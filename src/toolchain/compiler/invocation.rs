//! What one run of a compiler does to device code.

use super::{Compiler, Targets};
use crate::base::text::{Word, extension, file_name};
use crate::gpu::Version;

#[derive(Debug, Clone, Default)]
pub struct Invocation {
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
    /// The compiler's own line flags, wherever they stand.
    pub line_flags: Vec<Flag>,
    /// Flags that look as if they asked for lines and do not.
    pub strays: Vec<Stray>,
    /// `-G`, or its equal, when it is in force.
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
    /// Options with the newest toolkit that is known to refuse each.
    pub recent_options: Vec<(Flag, Version)>,
    pub gaps: Vec<Gap>,
}

/// Where a run stops, earliest first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub enum Stage {
    /// Preprocessing, dependencies or a query: no device code comes out.
    Nothing,
    /// PTX or another form that ptxas has yet to see.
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
pub enum Lines {
    #[default]
    Absent,
    Present,
    /// ptxas, or an NVHPC compiler, is told to drop them.
    Suppressed(Flag),
}

/// What stands between a run and code whose variables a debugger can show.
#[derive(Debug, Clone, Default)]
pub struct Debugging {
    pub lacks: Vec<&'static str>,
    /// Flags that undo those, or must give way to them.
    pub obstacles: Vec<Flag>,
    /// Whether another flag may stand in for those that it lacks, for all that the compiler's documents say.
    pub is_undocumented: bool,
}

/// An option as it was written.
#[derive(Debug, Clone)]
pub struct Flag {
    /// The word to point at.
    pub word: Word,
    /// The words, or parts of words, to delete to be rid of it.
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
pub struct Stray {
    pub flag: Flag,
    pub kind: StrayKind,
}

#[derive(Debug, Clone)]
pub enum StrayKind {
    /// A near miss that the compiler reads as `-l<library>`.
    TakenForLibrary,
    /// A near miss, or another compiler's spelling.
    UnknownOption,
    PassedTo(Recipient),
    ValueOf(Word),
    HostDebug,
    SourceInPtx,
}

/// A way in which device optimisation is turned off.
#[derive(Debug, Clone)]
pub enum Slowdown {
    DeviceDebug,
    Flag(Flag),
    /// clang, whose default is `-O0`.
    NoOptimizationLevel,
}

#[derive(Debug, Clone)]
pub struct Rejection {
    pub flag: Flag,
    pub reason: String,
    /// Whether dropping the flag is the cure.
    pub droppable: bool,
}

/// A part of the command that could not be seen.
#[derive(Debug, Clone)]
pub enum Gap {
    Unknown(Word),
    OptionsFile(Word, String),
    TooManyFiles(Word),
    /// The build description itself is incomplete, which is reported where it is.
    AbsentText,
    /// The compiler's documents do not say whether this source gets lines.
    UndocumentedDefault(Word),
}

impl Invocation {
    pub fn compiles_device_code(&self) -> bool {
        self.stage != Stage::Nothing && !self.sources.is_empty()
    }

    /// From source or from PTX.
    pub fn builds_device_code(&self) -> bool {
        self.compiles_device_code() || self.assembled().next().is_some()
    }

    /// The PTX files that this run turns into machine code.
    pub fn assembled(&self) -> impl Iterator<Item = &Word> {
        self.inputs
            .iter()
            .filter(|input| self.stage > Stage::Ptx && extension(input) == "ptx")
    }

    /// The files that this run writes, relative to its folder.
    pub fn outputs(&self) -> Vec<String> {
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
        self.strays.push(Stray {
            flag: flag.into(),
            kind,
        });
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
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Recipient {
    Ptxas,
    Cicc,
    Nvlink,
    HostCompiler,
    HostLinker,
    Other,
}

impl Recipient {
    pub fn name(self) -> &'static str {
        match self {
            Self::Ptxas => "ptxas",
            Self::Cicc => "cicc, which spells it differently",
            Self::Nvlink => "nvlink",
            Self::HostCompiler => "the host compiler",
            Self::HostLinker => "the host linker",
            Self::Other => "a tool that does not generate line information",
        }
    }
}
