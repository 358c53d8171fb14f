//! Interprets a compiler's arguments to find out how it builds device code. This module does not
//! access the disk.

mod arguments;
mod change;
mod clang;
#[cfg(can_trace)]
mod flattening;
mod invocation;
mod nvcc;
mod nvcc_options;
mod nvhpc;

mod ptxas;
mod run_time;
mod spelling;
mod targets;

pub(crate) use arguments::{FLAGS_VARIABLES, Surroundings};
pub(crate) use change::{Change, added_words};
#[cfg(can_trace)]
pub(crate) use flattening::without_options_files;
pub(crate) use invocation::{
    Debugging, Flag, Gap, Invocation, Lines, Recipient, Slowdown, Stage, Stray, StrayKind,
};
pub(crate) use nvcc_options::takes_value;

pub(crate) use ptxas::recorded_slowdown;
pub(crate) use run_time::{generator_command, nvrtc_command};
pub(crate) use spelling::{
    DEBUG_FLAGS, LINE_FLAGS, is_debug_flag, is_line_flag, mentions_line_flag,
    mentions_line_or_debug_flag, resembles_line_flag,
};
pub(crate) use targets::{TargetSet, Targets};

use crate::base::Word;
use arguments::ArgumentStream;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub(crate) enum Compiler {
    #[default]
    Nvcc,
    /// The Kokkos `nvcc_wrapper` script. It compiles C++ files as CUDA and passes unknown flags to
    /// the host compiler.
    NvccWrapper,
    Clang,
    /// `nvc++`, `nvc` and `nvfortran`.
    Nvhpc,
    Ptxas,
    /// A call to the NVRTC library.
    Nvrtc,
    /// A program that writes PTX or NVVM IR itself, such as Triton or Numba.
    Generator,
}

impl Compiler {
    pub(crate) fn named(program: &str) -> Option<Self> {
        super::programs::Program::named(program)?.compiler()
    }

    /// Returns this compiler's flag for device line information.
    pub(crate) fn line_flag(self) -> &'static str {
        match self {
            Self::Nvhpc => "-gpu=lineinfo",
            Self::Clang => "-gline-tables-only",
            _ => "-lineinfo",
        }
    }

    pub(crate) fn is_nvcc(self) -> bool {
        matches!(self, Self::Nvcc | Self::NvccWrapper)
    }
}

/// Returns `None` if the command does not involve CUDA.
pub(crate) fn analyze(
    compiler: Compiler,
    arguments: &[Word],
    surroundings: Surroundings,
) -> Option<Invocation> {
    let program = surroundings.program;
    let mut arguments = ArgumentStream::new(compiler, arguments, surroundings);
    let mut invocation = match compiler {
        Compiler::Nvcc | Compiler::NvccWrapper => nvcc::analyze(compiler, &mut arguments),
        Compiler::Clang => clang::analyze(&mut arguments, program)?,
        Compiler::Nvhpc => nvhpc::analyze(&mut arguments)?,
        Compiler::Ptxas => ptxas::analyze(&mut arguments),
        Compiler::Nvrtc | Compiler::Generator => run_time::analyze(compiler, &mut arguments)?,
    };
    invocation.gaps.append(&mut arguments.gaps);
    Some(invocation)
}
