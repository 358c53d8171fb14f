//! The programs around a compiler: their names, launchers, host compilers and the probes of build systems.

use crate::text::{Word, file_name};

/// A program's name without its folder or `.exe`.
pub fn program_name(path: &str) -> &str {
    let name = file_name(path);
    name.strip_suffix(".exe").or_else(|| name.strip_suffix(".EXE")).unwrap_or(name)
}

/// A program's name without a version, as in `clang++-16`.
pub fn unversioned_name(path: &str) -> &str {
    program_name(path).trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-')
}

/// Drops the programs that only start the compiler.
pub fn strip_launchers(words: &mut Vec<Word>) {
    while let Some(first) = words.first() {
        let options =
            || words[1..].iter().take_while(|word| word.starts_with('-') || word.contains('=')).count();
        match program_name(first) {
            "ccache" | "sccache" | "buildcache" | "distcc" | "icecc" | "libtool" => {
                drop(words.drain(..=options()))
            }
            "sh" | "bash" if words.get(1).is_some_and(|script| file_name(script) == "libtool") => {
                drop(words.remove(0))
            }
            // Its arguments: Kokkos's compiler, the project's C++ compiler, then the command.
            "kokkos_launch_compiler" if words.len() > 3 => {
                let redirected =
                    *words[2] == *words[3] && words.iter().any(|word| word.as_str() == "-DKOKKOS_DEPENDENCE");
                drop(if redirected { words.drain(2..4) } else { words.drain(1..3) });
                words.remove(0);
            }
            _ => return,
        }
    }
}

pub fn is_host_compiler(program: &str) -> bool {
    let name = unversioned_name(program.trim_start_matches(['@', '-']));
    [
        "cc", "c++", "g++", "cxx", "clang", "clang++", "cl", "icpc", "icpx", "icx", "CC", "ld", "fortran",
        "f77", "f90",
    ]
    .iter()
    .any(|end| name.ends_with(end))
        && !name.ends_with("nvcc")
}

/// Whether the text belongs to a build system's test of the compiler.
pub fn is_probe(text: &str) -> bool {
    #[rustfmt::skip]
    const MARKS: [&str; 11] = [
        "CMakeCUDACompiler", "CompilerId", "cmTC_", "CMakeTmp", "CMakeScratch", "meson-private", "flag_check",
        "conftest.", "detect_cuda_", "tmpxft_", "sanitycheckcuda",
    ];
    MARKS.iter().any(|mark| text.contains(mark))
}
