//! The programs around a compiler: their names, launchers, host compilers and the probes of build systems.

use crate::base::text::{Word, file_name};
use std::cell::OnceCell;

/// A program's name without its folder or `.exe`.
pub fn program_name(path: &str) -> &str {
    let name = file_name(path);
    name.strip_suffix(".exe")
        .or_else(|| name.strip_suffix(".EXE"))
        .unwrap_or(name)
}

/// A program's name without a version, as in `clang++-16`.
pub fn unversioned_name(path: &str) -> &str {
    program_name(path).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-')
}

/// Drops the programs that only start the compiler.
pub fn strip_launchers(words: &mut Vec<Word>) {
    let (mut start, depends_on_kokkos) = (0, OnceCell::new());
    while let [first, rest @ ..] = &words[start..] {
        start += match (program_name(first), rest) {
            ("ccache" | "sccache" | "buildcache" | "distcc" | "icecc" | "libtool", _) => {
                1 + rest
                    .iter()
                    .take_while(|word| word.starts_with('-') || word.contains('='))
                    .count()
            }
            ("sh" | "bash", [script, ..]) if file_name(script) == "libtool" => 1,
            // Its arguments: Kokkos's compiler, the project's C++ compiler, then the command.
            ("kokkos_launch_compiler", [_, cxx, program, ..]) => {
                let has_mark = || {
                    rest.iter()
                        .any(|word| word.as_str() == "-DKOKKOS_DEPENDENCE")
                };
                if **cxx == **program && *depends_on_kokkos.get_or_init(has_mark) {
                    words.swap(start + 1, start + 3);
                }
                3
            }
            _ => break,
        };
    }
    words.drain(..start);
}

pub fn is_host_compiler(program: &str) -> bool {
    let name = unversioned_name(program.trim_start_matches(['@', '-']));
    [
        "cc", "c++", "g++", "cxx", "clang", "clang++", "cl", "icpc", "icpx", "icx", "CC", "ld",
        "fortran", "f77", "f90",
    ]
    .iter()
    .any(|end| name.ends_with(end))
        && !name.ends_with("nvcc")
}

/// Whether the text belongs to a build system's test of the compiler.
pub fn is_probe(text: &str) -> bool {
    #[rustfmt::skip]
    const NAMES: [&str; 7] = [
        "CompilerIdCUDA", "CompilerIdC", "CompilerIdCXX", "CMakeTmp", "CMakeScratch", "meson-private", "flag_check",
    ];
    #[rustfmt::skip]
    const STARTS: [&str; 7] = [
        "CMakeCUDACompiler", "cmTC_", "flag_check.", "conftest.", "detect_cuda_", "tmpxft_", "sanitycheckcuda",
    ];
    text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '-' | '.'))
        .any(|name| NAMES.contains(&name) || STARTS.iter().any(|start| name.starts_with(start)))
}
