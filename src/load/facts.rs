//! The builds, binaries and source files that were read. The rules check these facts.

use crate::base::Coverage;
use crate::binaries::{Binary, Function, SourceFile};
use crate::builds::{Build, Command, Fetched};
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::PathBuf;

#[derive(Default)]
pub(crate) struct Facts {
    pub inputs: Vec<Input>,
    pub coverage: Coverage,
    /// The signs of device code that no build which was read covers.
    pub unread: IndexSet<Unread>,
    /// The files that start the projects which were read, or reported as unchecked.
    pub projects: FxHashSet<PathBuf>,
    /// The compile outputs that are at least as new as their inputs.
    pub up_to_date: FxHashSet<PathBuf>,
}

/// The facts from one path that the user named.
#[derive(Default)]
pub(crate) struct Input {
    pub builds: Vec<Build>,
    /// The Makefiles that compile no CUDA. A fix must not change them through a file that they share.
    pub bystanders: Vec<Build>,
    pub binaries: Vec<Binary>,
    /// The current state of the source files that the binaries' line tables name.
    pub sources: FxHashMap<String, SourceOnDisk>,
    /// For each missing source file, a mapping to a file with the same name and size.
    pub likely_mappings: FxHashMap<String, crate::load::SourceMapping>,
    /// Whether this input is used only to explain the kernels of other inputs.
    pub is_context: bool,
    /// What is known about the binaries that were found in a folder, and not named.
    pub standings: FxHashMap<PathBuf, Standing>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Unread {
    /// A `.cu` file that nothing compiles or includes.
    Source(PathBuf),
    /// Another file with device code, such as OpenACC, that no device compiler gets.
    Offloaded(PathBuf),
    /// A file that compiles kernels while the program runs.
    RunTimeCompiler(PathBuf),
    Project(Fetched),
}

impl Unread {
    pub(crate) fn path(&self) -> &std::path::Path {
        match self {
            Self::Source(path) | Self::Offloaded(path) | Self::RunTimeCompiler(path) => path,
            Self::Project(project) => &project.span.source.path,
        }
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Standing {
    /// It was made before the last change of this build file.
    OlderThan(PathBuf),
    /// No build that was read makes it, and Git does not ignore it.
    Committed,
}

#[derive(Debug, Clone)]
pub(crate) struct SourceOnDisk {
    pub path: PathBuf,
    pub size: u64,
    /// Its size with the other kind of line ending. Set only if the binary records another size.
    pub converted_size: Option<u64>,
    /// Counted only if the binary does not record the same size.
    pub lines: Option<u64>,
    pub storage: SourceStorage,
}

/// Where a source file was found, from the best place to the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub(crate) enum SourceStorage {
    #[default]
    InReport,
    AtRecordedPath,
    /// Where only `--source-map` finds it.
    Mapped,
}

impl SourceOnDisk {
    /// Other line endings change the size, and no line number.
    pub(crate) fn has_size_of(&self, file: &SourceFile) -> bool {
        file.size
            .is_none_or(|size| size == self.size || Some(size) == self.converted_size)
    }

    pub(crate) fn is_as_built(&self, file: &SourceFile) -> bool {
        let has_all_lines = self.lines.is_none_or(|lines| file.last_line <= lines);
        self.has_size_of(file) && has_all_lines
    }
}

impl Facts {
    pub(crate) fn builds(&self) -> impl Iterator<Item = &Build> {
        self.inputs.iter().flat_map(|input| &input.builds)
    }

    pub(crate) fn bystanders(&self) -> impl Iterator<Item = &Build> {
        self.inputs.iter().flat_map(|input| &input.bystanders)
    }

    pub(crate) fn functions(&self) -> impl Iterator<Item = &Function> {
        self.binaries().flat_map(Binary::functions)
    }

    /// The device compiles, or none if no binary was read that could be their output.
    pub(crate) fn compiles_with_outputs(&self) -> impl Iterator<Item = &Command> {
        let has_binaries = self.binaries().next().is_some();
        self.builds()
            .filter(move |_| has_binaries)
            .flat_map(Build::device_compiles)
    }

    pub(crate) fn binaries(&self) -> impl Iterator<Item = &Binary> {
        self.inputs.iter().flat_map(|input| &input.binaries)
    }
}
