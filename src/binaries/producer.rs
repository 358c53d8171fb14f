//! Describes which tool built a binary and who owns its code. This decides which fix is suggested.

use super::Module;
use crate::base::Span;
use crate::toolchain::{Framework, frameworks};

#[derive(Debug, Clone)]
pub(crate) enum Producer {
    Cargo { call: BuilderCall, run: ScriptRun },
    Python(Framework),
}

/// The place in a build script that compiles CUDA.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct BuilderCall {
    pub builder: Builder,
    pub span: Span,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Builder {
    Cc,
    BindgenCuda,
    CudaForge,
    Nvcc,
    /// The script compiles CUDA through a module, a helper crate or another build tool.
    Indirect,
}

/// One run of a package's build script.
#[derive(Debug, Clone)]
pub(crate) struct ScriptRun {
    pub package: String,
    pub profile: String,
    pub target: Option<String>,
}

/// The framework that a module's kernels, source files or ptxas options show.
pub(crate) fn framework_of(module: &Module) -> Option<Framework> {
    let kernel = module.functions().find(|function| function.kernel)?;
    let contents = module
        .images
        .iter()
        .find_map(|image| image.contents.as_ref())?;
    let shows = |row: &Framework| {
        row.kernels.is_in(&kernel.mangled)
            || contents
                .files
                .iter()
                .take(4)
                .any(|file| row.sources.is_in(&file.path))
            || contents
                .ptxas_options
                .as_ref()
                .is_some_and(|options| row.options.is_in(options))
    };
    frameworks().iter().find(shows)
}

impl Producer {
    pub(crate) fn call(&self) -> Option<&BuilderCall> {
        match self {
            Self::Cargo { call, .. } => Some(call),
            Self::Python(_) => None,
        }
    }
}

/// The owner of code that the user cannot rebuild.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Dependency {
    Vendor,
    Installed,
    Crate,
    /// The name of a library in `rules/data/libraries.yaml`.
    Named(&'static str),
}

impl std::fmt::Display for Dependency {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(match self {
            Self::Vendor => "an NVIDIA library",
            Self::Installed => "an installed library",
            Self::Crate => "a crate that the project depends on",
            Self::Named(name) => name,
        })
    }
}
