//! Recognizes a compile for an NVIDIA GPU whose command names no device compiler: offloading by a
//! host compiler, or a wrapper such as `mpicxx` that starts the device compiler.

use super::locate::{Lead, is_prose};
use super::tokens::{bare, is_option, tokens};
use crate::base::extension;
use crate::toolchain::{Compiler, Program};

/// The variables that tell an MPI wrapper which compiler to start.
pub(crate) const MPI_VARIABLES: [&str; 9] = [
    "OMPI_CC",
    "OMPI_CXX",
    "OMPI_FC",
    "MPICH_CC",
    "MPICH_CXX",
    "MPICH_FC",
    "I_MPI_CC",
    "I_MPI_CXX",
    "I_MPI_FC",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Indirection {
    Offloading,
    Wrapper,
}

/// Whether a program compiles every source for the device.
pub(crate) fn is_nvcc(program: &str) -> bool {
    Compiler::named(bare(program)).is_some_and(Compiler::is_nvcc)
}

/// Whether the command compiles HIP, which may be in a `.cu` file.
pub(crate) fn is_hip(text: &str) -> bool {
    let mut previous = "";
    text.contains("hip")
        && tokens(text).any(|(_, token)| {
            let word = bare(token);
            (std::mem::replace(&mut previous, word), word) == ("-x", "hip") || word == "-xhip"
        })
        || text.contains("--offload-arch=gfx")
}

/// The source that this line compiles indirectly. `mpi_runs_nvcc` tells whether an earlier line set
/// one of `MPI_VARIABLES` to nvcc.
pub(crate) fn compile(text: &str, mpi_runs_nvcc: bool) -> Option<(&str, Indirection)> {
    const SOURCES: [&str; 12] = [
        "c", "cc", "cpp", "cxx", "c++", "cuf", "f", "for", "f77", "f90", "f95", "f03",
    ];
    let mut source = None;
    let mut how = None;
    let mut program = None;
    let mut previous = (0, "");
    let excludes_nvidia = text.contains("-foffload=")
        && !text.contains("nvptx")
        && !text.contains("-foffload=default");
    for (at, token) in tokens(text) {
        let word = bare(token);
        let (name, value) = word.split_once('=').unwrap_or((word, ""));
        let is_source = !word.starts_with('-')
            && value.is_empty()
            && previous.1 != "-o"
            && SOURCES
                .iter()
                .any(|kind| extension(word).eq_ignore_ascii_case(kind));
        if is_source || is_option(word) {
            program = program.or(Some(previous));
        }
        if is_source && source.is_none() {
            source = Some(word);
        }
        let found = match name {
            "-E" | "-M" | "-MM" | "-fsyntax-only" => return None,
            "--offload-arch" if value.contains("sm_") || value == "native" => {
                Some(Indirection::Offloading)
            }
            "-fopenmp-targets" | "-foffload" | "-foffload-options" | "-fsycl-targets"
            | "--offload-targets" | "--target"
                if value.contains("nvptx") =>
            {
                Some(Indirection::Offloading)
            }
            "-fopenacc" if !excludes_nvidia => Some(Indirection::Offloading),
            "-gencode" | "--generate-code" | "-gpu" => Some(Indirection::Wrapper),
            "-arch" | "--gpu-architecture" | "--cuda-gpu-arch" if value.starts_with("sm_") => {
                Some(Indirection::Wrapper)
            }
            _ if previous.1 == "-arch" && word.starts_with("sm_") => Some(Indirection::Wrapper),
            "-acc" | "-cuda" | "-stdpar" if value.is_empty() => Some(Indirection::Wrapper),
            "-acc" | "-mp" | "-stdpar" if value.starts_with("gpu") => Some(Indirection::Wrapper),
            "cu" | "cuda" if previous.1 == "-x" => Some(Indirection::Wrapper),
            "-cc" | "-cxx" if is_nvcc(value) => Some(Indirection::Wrapper),
            _ if MPI_VARIABLES.contains(&name) && is_nvcc(value) => Some(Indirection::Wrapper),
            _ if is_source
                && extension(word).eq_ignore_ascii_case("cuf")
                && how.is_none()
                && text.contains(" -c ") =>
            {
                Some(Indirection::Wrapper)
            }
            _ => {
                if mpi_runs_nvcc && is_mpi_wrapper(word) {
                    Some(Indirection::Wrapper)
                } else {
                    None
                }
            }
        };
        how = how.or(found);
        previous = (at, word);
    }
    let source = source?;
    let how = how?;
    let (at, program) = program?;
    let is_command = !Program::named(program).is_some_and(Program::only_handles_files)
        && !program.ends_with(':')
        && Lead::of(&text[..at]) != Lead::Talk
        && !is_prose(&text[at..]);
    if !is_command {
        return None;
    }
    Some((source, how))
}

pub(crate) fn is_mpi_wrapper(word: &str) -> bool {
    crate::toolchain::program_name(word).starts_with("mpi") && Program::HostCompiler.is(word)
}
