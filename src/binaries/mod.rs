//! Readers of binaries. They borrow their input and yield plain facts.

mod addresses;
pub mod archive;
mod budget;
mod container;
mod cubin;
mod decode;
mod fatbin;
mod line_cost;
mod line_table;
pub mod linked_libraries;
mod names;
pub mod producer;
mod profile;
mod ptx;
mod report;

pub use addresses::{CodeLocation, FunctionLines, Stretch, lines};
pub use container::{is_binary, may_hold_device_code, without_checksum};
pub use cubin::is_cubin;
pub use decode::{Reopened, read, reopen};
pub use line_cost::LineCost;
pub use names::{demangle, is_named, plain_name};
pub use profile::{Launch, Profile};

pub use report::{is_compressed, is_report};

use crate::base::error::Error;
use crate::base::text::decoded;
use crate::binaries::producer::{Dependency, Producer};
use crate::gpu::{Code, CodeKind, Version};
use budget::Budget;
use std::path::PathBuf;

/// The first bytes of a file, which are enough to recognize its format.
pub const HEAD_BYTES: usize = 8 << 10;

/// The device code of one file, or of one member of an archive.
#[derive(Debug)]
pub struct Binary {
    pub path: PathBuf,
    pub member: Option<String>,
    pub modules: Vec<Module>,
    /// Set if the whole file is not the user's own.
    pub dependency: Option<Dependency>,
    /// The static libraries of NVIDIA's that may be linked into it.
    pub static_libraries: Vec<&'static str>,
    pub producer: Option<Producer>,
    /// What ran, if the file is an Nsight Compute report.
    pub profile: Option<Profile>,
}

/// One fatbin container: the forms of one source file, or of one device link.
#[derive(Debug, Default)]
pub struct Module {
    pub relocatable: bool,
    pub images: Vec<Image>,
}

#[derive(Debug)]
pub struct Image {
    pub code: Code,
    /// The source's name, which nvcc records only with `-lineinfo` or `-G`.
    pub identifier: String,
    /// The options that ptxas, or the LTO link, is to use.
    pub options: String,
    pub marked_debug: bool,
    pub compressed: bool,
    pub stored_bytes: usize,
    /// `None` for LTO input, which is opaque, and for an image that no named GPU would load.
    pub contents: Option<Contents>,
}

#[derive(Debug, Default)]
pub struct Contents {
    pub functions: Vec<Function>,
    pub files: Vec<SourceFile>,
    /// Whether the PTX is there for the profiler's PTX view.
    pub has_ptx_text: bool,
    pub relocatable: bool,
    pub linked: bool,
    /// The options of the one ptxas run that made a cubin, where the cubin records them.
    pub ptxas_options: Option<String>,
    pub toolkit: Option<Version>,
    pub line_bytes: usize,
}

#[derive(Debug, Default)]
pub struct Function {
    pub mangled: Box<str>,
    pub kernel: bool,
    /// Rows of the line table, or `.loc` directives.
    pub rows: u32,
    /// Whether the source file that defines it was compiled with lines.
    pub unit_has_lines: bool,
    /// Whether it lies inside its caller, whose rows cover it.
    pub embedded: bool,
    pub debug: bool,
    /// Indices into `Contents::files`.
    pub files: Vec<usize>,
    /// Indices into `Contents::functions`.
    pub callees: Vec<usize>,
    /// Functions of other source files that its PTX calls.
    pub external_callees: Vec<Box<str>>,
    pub symbol_index: Option<u32>,
    pub registers: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct SourceFile {
    pub path: String,
    /// `None` when the compiler did not record it.
    pub size: Option<u64>,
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
    damaged("it changed after it was read")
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

/// The text up to the first NUL.
fn c_text(bytes: &[u8]) -> std::borrow::Cow<'_, str> {
    decoded(&bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())])
}

impl Image {
    /// An image that lies in no fatbin, so that nothing is recorded beside it.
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

    pub fn functions(&self) -> &[Function] {
        self.contents
            .as_ref()
            .map_or(&[], |contents| &contents.functions)
    }

    /// Whether the profiler will get lines for `function`, which this image holds.
    pub fn has_lines(&self, function: &Function) -> bool {
        function.rows > 0
            && !(self.code.kind == CodeKind::Ptx && self.options.contains("suppress-debug-info"))
    }
}

impl Module {
    pub fn codes(&self) -> impl Iterator<Item = Code> + Clone + '_ {
        self.images.iter().map(|image| image.code)
    }

    pub fn functions(&self) -> impl Iterator<Item = &Function> + Clone {
        self.images.iter().flat_map(Image::functions)
    }

    pub fn image_of(&self, kind: CodeKind) -> Option<&Image> {
        self.images.iter().find(|image| image.code.kind == kind)
    }
}
