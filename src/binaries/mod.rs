//! Reads the device code in programs, libraries, archives and Nsight Compute reports. The readers
//! take bytes and return plain data: the modules, images and functions of each binary.

mod addresses;
mod archive;
mod budget;
mod code_graph;
mod container;
mod core_dump;
mod cubin;
mod cupy;
mod decode;
mod embedded;
mod fatbin;
mod line_cost;
mod line_table;
pub(crate) mod linked_libraries;
mod names;
mod operations;
pub(crate) mod package;
mod producer;
mod profile;
mod ptx;
pub(crate) mod report;
mod streaming;

pub(crate) use addresses::{CodeLocation, FunctionLines, Routine, Stretch, lines};
pub(crate) use code_graph::{CodeGraph, CodeReach};
pub(crate) use container::{constants, is_binary, is_pickle, may_hold_device_code};
pub(crate) use core_dump::{CoreDump, DumpedInstruction, DumpedWarp, GpuException, is_core_dump};
pub(crate) use cubin::{is_cubin, without_addresses};
pub(crate) use cupy::is_cupy_entry;
pub(crate) use decode::{FileContents, Reopened, read, reopen};
pub(crate) use line_cost::LineCost;
pub(crate) use names::{
    Name, demangle, is_library_template, is_named, near_names, plain_name, short_function,
    short_names,
};
pub(crate) use operations::{SassOperation, SassOperations};
pub(crate) use producer::*;
pub(crate) use profile::{Launch, Profile, ProfiledCubin, profiled_cubins};
pub(crate) use streaming::read_stream;

pub(crate) use report::{is_compressed, is_report};

use crate::base::{Error, decoded};
use crate::gpu::{Code, CodeKind, Version};
use crate::toolchain::Framework;
use budget::NameBudget;
use std::path::PathBuf;

/// The number of bytes at the start of a file that are enough to recognize its format.
pub(crate) const HEAD_BYTES: usize = 8 << 10;

/// The device code of one file, or of one member of an archive.
#[derive(Debug)]
pub(crate) struct Binary {
    pub path: PathBuf,
    pub member: Option<String>,
    pub packaged: Option<Packaged>,
    /// Whether a cache keeps a copy of its source beside it.
    pub has_saved_source: bool,
    pub modules: Vec<Module>,
    /// Set if the whole file belongs to a dependency and not to the user's project.
    pub dependency: Option<Dependency>,
    /// The NVIDIA static libraries that may be linked into this binary.
    pub static_libraries: Vec<&'static str>,
    pub producer: Option<Producer>,
    /// The profiled kernels, if the file is an Nsight Compute report.
    pub profile: Option<Profile>,
}

/// Where a package stores a binary.
#[derive(Debug)]
pub(crate) struct Packaged {
    /// The name of its file among all members. In an image it starts with the layer.
    pub entry: String,
    /// Its name in that file, if the file is a static library.
    pub object: Option<String>,
    pub is_streamed: bool,
}

/// One fatbin container, with all the images built from one source file or by one device link.
#[derive(Debug, Default)]
pub(crate) struct Module {
    /// For a module of a report, the name of the installed library or package that it was found in.
    pub prebuilt_in: Option<String>,
    pub relocatable: bool,
    /// Whether it is data in its file, and not in a section for device code.
    pub is_embedded: bool,
    /// In a report, the frameworks that may have made it.
    pub frameworks: Vec<Framework>,
    pub images: Vec<Image>,
}

#[derive(Debug)]
pub(crate) struct Image {
    pub code: Code,
    /// The name of the source file. nvcc records it only with `-lineinfo` or `-G`.
    pub identifier: String,
    /// The recorded options for compiling this image later, with ptxas or in an LTO link.
    pub options: String,
    pub marked_debug: bool,
    pub compressed: bool,
    pub stored_bytes: usize,
    /// `None` for LTO IR, which cannot be parsed, and for an image that no selected GPU loads.
    pub contents: Option<Contents>,
}

#[derive(Debug, Default)]
pub(crate) struct Contents {
    pub functions: Vec<Function>,
    pub files: Vec<SourceFile>,
    /// Whether the image contains the PTX text that the profiler's PTX view needs.
    pub has_ptx_text: bool,
    pub relocatable: bool,
    pub linked: bool,
    /// The ptxas options, if the cubin records exactly one ptxas run.
    pub ptxas_options: Option<String>,
    pub toolkit: Option<Version>,
    pub line_bytes: usize,
}

#[derive(Debug, Default)]
pub(crate) struct Function {
    pub mangled: Box<str>,
    pub kernel: bool,
    /// The number of line table rows in a cubin, or of `.loc` directives in PTX.
    pub rows: u32,
    /// Whether the function's source file was compiled with line information.
    pub unit_has_lines: bool,
    /// Whether the function is in its caller's section, so that the caller's rows cover it.
    pub embedded: bool,
    pub debug: bool,
    /// Indices into `Contents::files`.
    pub files: Vec<usize>,
    /// Indices into `Contents::functions`.
    pub callees: Vec<usize>,
    /// The functions in other source files that this function calls. Set only for PTX.
    pub external_callees: Vec<Box<str>>,
    pub symbol_index: Option<u32>,
    pub registers: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct SourceFile {
    pub path: String,
    /// `None` when the compiler did not record it.
    pub size: Option<u64>,
    /// When it was last changed, in Unix seconds. `None` when the compiler did not record it.
    pub modified: Option<u64>,
    /// The highest line that the image names in it, or 0 if that is not known.
    pub last_line: u64,
}

impl SourceFile {
    /// XLA writes a table in which a whole kernel is line 1 of this file.
    fn is_placeholder(&self) -> bool {
        crate::base::file_name(&self.path) == "<unknown>"
    }
}

impl From<object::Error> for Error {
    fn from(error: object::Error) -> Self {
        damaged(error)
    }
}

fn damaged(what: impl ToString) -> Error {
    Error::damaged(what).context("truncated or damaged")
}

fn changed() -> Error {
    damaged("the file changed after it was read; run the command again")
}

/// Reads `N` bytes at `offset`, for `from_le_bytes`.
fn bytes_at<const N: usize>(bytes: &[u8], offset: usize) -> Option<[u8; N]> {
    bytes.get(offset..)?.first_chunk().copied()
}

fn u32_at(bytes: &[u8], offset: usize) -> Option<u32> {
    bytes_at(bytes, offset).map(u32::from_le_bytes)
}

fn u64_at(bytes: &[u8], offset: usize) -> Option<u64> {
    bytes_at(bytes, offset).map(u64::from_le_bytes)
}

/// Returns the text before the first NUL.
fn c_text(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    decoded(&bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())])
}

impl Image {
    /// Creates an image that is not in a fatbin, and so has no recorded source name or options.
    fn loose(code: Code, stored_bytes: usize) -> Self {
        Self {
            code,
            identifier: String::new(),
            options: String::new(),
            marked_debug: false,
            compressed: false,
            stored_bytes,
            contents: None,
        }
    }

    pub(crate) fn functions(&self) -> &[Function] {
        self.contents
            .as_ref()
            .map_or(&[], |contents| &contents.functions)
    }

    pub(crate) fn is_linked(&self) -> bool {
        matches!(&self.contents, Some(contents) if contents.linked)
    }

    pub(crate) fn ptxas_options(&self) -> Option<&str> {
        self.contents.as_ref()?.ptxas_options.as_deref()
    }

    /// Whether the profiler will get line information for `function`, which is in this image.
    pub(crate) fn has_lines(&self, function: &Function) -> bool {
        function.rows > 0
            && !(self.code.kind == CodeKind::Ptx && self.options.contains("suppress-debug-info"))
    }
}

impl Function {
    pub(crate) fn new(mangled: impl Into<Box<str>>, kernel: bool) -> Self {
        Self {
            mangled: mangled.into(),
            kernel,
            ..Self::default()
        }
    }
}

impl Binary {
    pub(crate) fn images(&self) -> impl Iterator<Item = &Image> {
        self.modules.iter().flat_map(|module| &module.images)
    }

    pub(crate) fn functions(&self) -> impl Iterator<Item = &Function> {
        self.images().flat_map(Image::functions)
    }
}

impl Module {
    pub(crate) fn codes(&self) -> impl Iterator<Item = Code> + Clone + '_ {
        self.images.iter().map(|image| image.code)
    }

    pub(crate) fn functions(&self) -> impl Iterator<Item = &Function> + Clone {
        self.images.iter().flat_map(Image::functions)
    }

    pub(crate) fn image_of(&self, kind: CodeKind) -> Option<&Image> {
        self.images.iter().find(|image| image.code.kind == kind)
    }
}
