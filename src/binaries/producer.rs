//! Describes which tool built a binary and who owns its code. This decides which fix is suggested.

use crate::base::Span;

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

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Framework {
    PyTorch,
    Triton,
    CuPy,
    Numba,
}

/// Binaries with the same key are all fixed by the same change.
#[derive(PartialEq, Eq, Hash)]
pub(crate) enum ProducerKey<'a> {
    Call(&'a BuilderCall),
    Framework(Framework),
}

impl Producer {
    pub(crate) fn cause(&self) -> ProducerKey<'_> {
        match self {
            Self::Cargo { call, .. } => ProducerKey::Call(call),
            Self::Python(framework) => ProducerKey::Framework(*framework),
        }
    }

    pub(crate) fn span(&self) -> Option<&Span> {
        match self {
            Self::Cargo { call, .. } => Some(&call.span),
            Self::Python(_) => None,
        }
    }

    pub(crate) fn framework(&self) -> Option<Framework> {
        match self {
            Self::Cargo { .. } => None,
            Self::Python(framework) => Some(*framework),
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
            Self::Vendor => "an NVIDIA or PyTorch library",
            Self::Installed => "an installed library",
            Self::Crate => "a crate that the project depends on",
            Self::Named(name) => name,
        })
    }
}
