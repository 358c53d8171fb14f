//! Identifies programs by name, using `rules/data/programs.yaml`, and detects text that mentions
//! CUDA.

use super::compiler::Compiler;
use crate::base::{Word, file_name};
use aho_corasick::AhoCorasick;
use regex::Regex;
use rustc_hash::FxHashMap;
use serde::Deserialize;
use std::cell::OnceCell;
use std::sync::LazyLock;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Program {
    Nvcc,
    NvccWrapper,
    Nvhpc,
    Ptxas,
    Clang,
    Nvrtc,
    Generator,
    Ncu,
    Nvdisasm,
    Cuobjdump,
    Launcher,
    KokkosLauncher,
    Shell,
    Make,
    BuildTool,
    HostCompiler,
    Archiver,
    Copier,
    Utility,
}

/// Why `run` cannot simply watch and change what a program starts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Obstacle {
    /// It returns a stored object instead of starting the compiler that it is given.
    Cache,
    /// It builds in a server, which outlives the command and keeps the outputs.
    Server,
    /// It can run commands in a container or on another machine.
    Remote,
    /// It traces what it starts, and a process can have only one tracer.
    Tracer,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct ProgramRow {
    role: Option<Program>,
    obstacle: Option<Obstacle>,
    rebuild: Option<String>,
    #[serde(default)]
    forces: Vec<String>,
    adds_lines: Option<String>,
    #[serde(default)]
    ignores_variables: bool,
    #[serde(default)]
    names: Vec<String>,
    #[serde(default)]
    suffixes: Vec<String>,
    #[serde(default)]
    operands: usize,
}

static ROWS: LazyLock<Vec<ProgramRow>> =
    LazyLock::new(|| crate::base::yaml::embedded(include_str!("../../rules/data/programs.yaml")));

fn row(path: &str) -> Option<&'static ProgramRow> {
    static BY_NAME: LazyLock<FxHashMap<&str, &ProgramRow>> = LazyLock::new(|| {
        ROWS.iter()
            .flat_map(|row| row.names.iter().map(move |name| (name.as_str(), row)))
            .collect()
    });
    let full = program_name(path);
    let name = full.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '-');
    let has_suffix = |row: &&ProgramRow| {
        row.suffixes
            .iter()
            .any(|end| name.ends_with(end) || full.ends_with(end))
    };
    // A source file such as `main.cc` has the same suffix as a compiler name, so exclude it.
    BY_NAME.get(name).copied().or_else(|| {
        if !name.ends_with(".cc") && !name.ends_with(".cxx") {
            ROWS.iter().find(has_suffix)
        } else {
            None
        }
    })
}

impl Program {
    pub(crate) fn named(path: &str) -> Option<Self> {
        row(path)?.role
    }

    pub(crate) fn is(self, path: &str) -> bool {
        Self::named(path) == Some(self)
    }

    pub(crate) fn compiler(self) -> Option<Compiler> {
        Some(match self {
            Self::Nvcc => Compiler::Nvcc,
            Self::NvccWrapper => Compiler::NvccWrapper,
            Self::Nvhpc => Compiler::Nvhpc,
            Self::Ptxas => Compiler::Ptxas,
            Self::Clang => Compiler::Clang,
            Self::Nvrtc => Compiler::Nvrtc,
            Self::Generator => Compiler::Generator,
            _ => return None,
        })
    }

    pub(crate) fn is_profiling_tool(self) -> bool {
        matches!(self, Self::Ncu | Self::Nvdisasm | Self::Cuobjdump)
    }

    /// Whether the rules check this program's commands.
    pub(crate) fn is_checked(self) -> bool {
        self.compiler().is_some() || self.is_profiling_tool()
    }

    /// Whether this program only handles files. A compiler name in its arguments is then a file
    /// name and not a command.
    pub(crate) fn only_handles_files(self) -> bool {
        matches!(self, Self::Archiver | Self::Copier | Self::Utility)
    }
}

impl Obstacle {
    pub(crate) fn of(path: &str) -> Option<Self> {
        row(path)?.obstacle
    }

    pub(crate) fn programs(self) -> impl Iterator<Item = &'static str> {
        let rows = ROWS.iter().filter(move |row| row.obstacle == Some(self));
        rows.flat_map(|row| &row.names).map(String::as_str)
    }
}

/// The step that makes a build tool compile everything again.
pub(crate) fn rebuild_step(path: &str) -> Option<&'static str> {
    row(path)?.rebuild.as_deref()
}

/// Whether a build tool's arguments already make it compile everything again.
pub(crate) fn is_forced(words: &[impl AsRef<str>]) -> bool {
    let flags = words.first().and_then(|first| row(first.as_ref()));
    let has = |flag: &String| words.iter().any(|word| gives_flag(word.as_ref(), flag));
    flags.is_some_and(|row| row.forces.iter().any(has))
}

/// Whether `word` is `flag`, or joins it with other short options, as in `-sB`.
fn gives_flag(word: &str, flag: &str) -> bool {
    if word == flag {
        return true;
    }
    let Some(letters) = word.strip_prefix('-') else {
        return false;
    };
    if flag.len() != 2 || !letters.chars().all(char::is_alphanumeric) {
        return false;
    }
    // The text after `C` is a folder.
    let options = letters.split('C').next().unwrap_or_default();
    options.contains(&flag[1..])
}

/// Adds the option that makes a build tool compile everything again, if the tool has one.
pub(crate) fn force(words: &mut Vec<String>) {
    let flag = words.first().and_then(|first| row(first)?.forces.first());
    if let Some(flag) = flag
        && !is_forced(words)
    {
        let end = words.iter().position(|word| word == "--");
        words.insert(end.unwrap_or(words.len()), flag.clone());
    }
}

/// A build tool's own option for line information.
pub(crate) fn line_option_of(path: &str) -> Option<&'static str> {
    row(path)?.adds_lines.as_deref()
}

/// Whether a compiler cache leaves variables such as `NVCC_APPEND_FLAGS` out of its hash.
pub(crate) fn ignores_variables(cache: &str) -> bool {
    row(cache).is_some_and(|row| row.ignores_variables)
}

/// Returns a program's name without its directory or `.exe`.
pub(crate) fn program_name(path: &str) -> &str {
    let name = file_name(path);
    name.strip_suffix(".exe")
        .or_else(|| name.strip_suffix(".EXE"))
        .unwrap_or(name)
}

/// Whether `path` is a host compiler. Ignores the `@` or `-` that may start a make recipe.
pub(crate) fn is_host_compiler(path: &str) -> bool {
    let program = Program::named(path.trim_start_matches(['@', '-']));
    matches!(program, Some(Program::HostCompiler | Program::Clang))
}

pub(crate) fn names_of(wanted: impl Fn(Program) -> bool) -> impl Iterator<Item = &'static str> {
    ROWS.iter()
        .filter(move |row| row.role.is_some_and(&wanted))
        .flat_map(|row| row.names.iter().chain(&row.suffixes))
        .map(String::as_str)
}

/// Returns the checked programs that only CUDA builds run. This excludes clang, and the names that
/// only the record of `run` has.
pub(crate) fn cuda_programs() -> impl Iterator<Item = &'static str> {
    names_of(|program| {
        program.is_checked()
            && !matches!(
                program,
                Program::Clang | Program::Nvrtc | Program::Generator
            )
    })
}

/// A fast filter: if this is false, `text` runs no checked program.
pub(crate) fn may_name_checked_program(text: &str) -> bool {
    static SEARCH: LazyLock<AhoCorasick> =
        LazyLock::new(|| AhoCorasick::new(names_of(Program::is_checked)).expect("a small set"));
    SEARCH.is_match(text)
}

/// Whether a build file or script mentions a CUDA program, source file or option. Variable names
/// such as `NVCC_FLAGS` also match.
pub(crate) fn mentions_cuda(text: &str) -> bool {
    static SEARCH: LazyLock<Regex> = LazyLock::new(|| {
        let names = cuda_programs()
            .map(program_pattern)
            .collect::<Vec<_>>()
            .join("|");
        let any = format!(r"(?i-u){names}|\.cu\b|cuda-gpu-arch|-x ?cuda\b|cuda_compiler");
        Regex::new(&any).expect("valid")
    });
    SEARCH.is_match(text)
}

/// A three-letter name can occur inside ordinary words, so match it only as a whole word.
fn program_pattern(name: &str) -> String {
    match name.len() {
        ..=3 => format!(r"\b{name}\b"),
        _ => regex::escape(name),
    }
}

/// Removes launchers such as `ccache` from the start of a command, and returns the removed words.
pub(crate) fn strip_launchers(words: &mut Vec<Word>) -> Vec<Word> {
    let mut start = 0;
    let depends_on_kokkos = OnceCell::new();
    while let [first, rest @ ..] = &words[start..]
        && let Some(row) = row(first)
        && let Some(role) = row.role
    {
        start += match (role, rest) {
            (Program::Launcher, _) if let Some(own) = own_arguments(first, rest, row.operands) => {
                1 + own
            }
            // automake runs libtool through a shell.
            (Program::Shell, [script, ..]) if Program::Launcher.is(script) => 1,
            // The arguments are the Kokkos compiler, the project's C++ compiler, and the command. A
            // C++ command with `-DKOKKOS_DEPENDENCE` runs the Kokkos compiler.
            (Program::KokkosLauncher, [_, cxx, program, ..]) => {
                let has_mark = || rest.iter().any(|word| word == "-DKOKKOS_DEPENDENCE");
                if **cxx == **program && *depends_on_kokkos.get_or_init(has_mark) {
                    words.swap(start + 1, start + 3);
                }
                3
            }
            _ => break,
        };
    }
    words.drain(..start).collect()
}

/// Returns the number of arguments that belong to a launcher, or `None` if it runs no command.
///
/// The table does not list each launcher's options. A word after an option is treated as the
/// option's value if it is not a known program and a known program follows it.
fn own_arguments(launcher: &str, arguments: &[Word], mut operands: usize) -> Option<usize> {
    if launcher == "command" && arguments.first()?.starts_with('-') {
        return None;
    }
    let first_program = arguments.iter().position(is_program);
    (0..arguments.len()).find(|&at| {
        let word = &arguments[at];
        let follows_option =
            at > 0 && arguments[at - 1].starts_with('-') && !arguments[at - 1].contains('=');
        let is_own = word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
            || word.contains('=')
            || follows_option && Some(at) < first_program;
        let is_operand = !is_own && operands > 0;
        operands -= usize::from(is_operand);
        !is_own && !is_operand
    })
}

fn is_program(word: &Word) -> bool {
    !word.starts_with('-') && !word.contains('=') && Program::named(word).is_some()
}

/// Whether a file name is that of a CUDA source, which nvcc compiles for the device with no `-x cu`.
pub(crate) fn is_cu_file(name: &str) -> bool {
    name.ends_with(".cu")
}

/// Whether the text comes from a build system's compiler test, such as CMake's `try_compile`.
pub(crate) fn is_probe(text: &str) -> bool {
    const NAMES: [&str; 7] = [
        "CompilerIdCUDA",
        "CompilerIdC",
        "CompilerIdCXX",
        "CMakeTmp",
        "CMakeScratch",
        "meson-private",
        "flag_check",
    ];
    const STARTS: [&str; 7] = [
        "CMakeCUDACompiler",
        "cmTC_",
        "flag_check.",
        "conftest.",
        "detect_cuda_",
        "tmpxft_",
        "sanitycheckcuda",
    ];
    text.split(|c: char| !c.is_alphanumeric() && !matches!(c, '_' | '-' | '.'))
        .any(|name| NAMES.contains(&name) || STARTS.iter().any(|start| name.starts_with(start)))
}
