//! Finds the steps of a build that could compile CUDA out of sight: a script or another build that
//! is not followed.

use super::file_names::CACHE_NAME;
use super::file_names::MAKEFILE_NAMES;
use super::file_names::path_in;
use crate::base::{Files, UNKNOWN, extension, file_name, resolve};
use crate::builds::Collector;
use crate::shell::Call;
use crate::toolchain::{Program, names_of, program_name};
use regex::Regex;
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

pub(crate) const SCRIPT_KINDS: [&str; 14] = [
    "sh", "bash", "csh", "py", "pl", "rb", "js", "lua", "jl", "tcl", "cmake", "bat", "cmd", "ps1",
];

pub(crate) struct Steps<'a> {
    files: &'a Files,
    /// The files that were searched, and those that describe the build that is being read.
    seen: FxHashSet<PathBuf>,
    /// If set, the configured CMake trees that steps build are listed here, and not reported.
    pub trees: Option<Vec<PathBuf>>,
    /// The cache of the tree that is being read.
    own_cache: PathBuf,
}

impl<'a> Steps<'a> {
    pub(crate) fn new(
        files: &'a Files,
        directory: &Path,
        own: impl IntoIterator<Item = PathBuf>,
    ) -> Self {
        Self {
            files,
            seen: own.into_iter().collect(),
            trees: None,
            own_cache: directory.join(CACHE_NAME),
        }
    }

    /// Marks a file whose commands are known not to matter.
    pub(crate) fn pass_over(&mut self, path: PathBuf) {
        self.seen.insert(path);
    }

    /// Reports the script or the build that `call` starts, if its text names a device compiler.
    pub(crate) fn note(&mut self, call: &Call, collector: &mut Collector) {
        let Some(program) = call.words.first() else {
            return;
        };
        let runs_cmake_script = call.words.iter().any(|word| word == "-P");
        let started = match Program::named(program) {
            Some(Program::Make | Program::BuildTool) if !runs_cmake_script => {
                self.build_files(call)
            }
            None | Some(Program::Shell | Program::BuildTool) => Self::scripts(call),
            // A project's own wrapper can have the name of a host compiler.
            Some(Program::HostCompiler) if program.contains('/') => {
                let path = path_in(call.directory, program);
                if self.seen.contains(&path) || !has_interpreter_line(&path) {
                    return self.pass_over(path);
                }
                vec![path]
            }
            Some(_) => return,
        };
        for path in started {
            let written = collector.written(&path).cloned();
            if !self.seen.insert(path.clone()) && written.is_none() {
                continue;
            }
            if let Some(trees) = self.trees.as_mut()
                && path.ends_with(CACHE_NAME)
            {
                trees.extend(path.parent().map(Path::to_owned));
                continue;
            }
            let hides_cuda = |text: &str| {
                (may_compile(text) || text.starts_with(UNKNOWN)) && collector.may_build(text)
            };
            let is_hiding = match written {
                Some(text) => hides_cuda(&text),
                None => self
                    .files
                    .read(&path)
                    .is_ok_and(|file| hides_cuda(&file.text)),
            };
            if is_hiding {
                let name = path.to_string_lossy();
                let what = format!(
                    "this step runs `{}`, which may compile CUDA with commands that are not shown here",
                    file_name(&name)
                );
                collector.report_hidden_file(program, &what, Some(path.clone()));
            }
        }
    }

    fn scripts(call: &Call) -> Vec<PathBuf> {
        let is_shell = Program::Shell.is(&call.words[0]);
        let paths = call.words.iter().enumerate().filter_map(|(at, word)| {
            let path = || path_in(call.directory, word);
            // An install script names the compiler wrappers that it copies.
            let is_script = SCRIPT_KINDS.contains(&extension(word))
                && file_name(word) != "cmake_install.cmake"
                || is_shell && at == 1
                || (at == 0 && word.contains('/') || at == 1 && extension(word).is_empty())
                    && has_interpreter_line(&path());
            if is_script { Some(path()) } else { None }
        });
        paths.collect()
    }

    /// The build files in the folders that a build tool is given, or else in its current folder.
    fn build_files(&self, call: &Call) -> Vec<PathBuf> {
        let mut folders = Vec::<PathBuf>::new();
        let mut found = Vec::new();
        let mut previous = "";
        let is_cmake = program_name(&call.words[0]) == "cmake";
        for word in &call.words[1..] {
            let value = ["-C", "-S", "-B", "--directory=", "--manifest-path="]
                .iter()
                .find_map(|option| word.strip_prefix(option))
                .unwrap_or(word);
            let base: &Path = match folders.last() {
                Some(last) if !is_cmake => last,
                _ => call.directory,
            };
            let path = resolve(base, value);
            let option = std::mem::replace(&mut previous, word);
            let is_folder =
                is_cmake || option == "-C" || value != word.as_str() || value.contains('/');
            match option {
                // These commands of CMake build nothing, or are the tree's own.
                _ if is_cmake && matches!(word.as_str(), "-E" | "--regenerate-during-build") => {
                    return Vec::new();
                }
                _ if value.is_empty() || value.starts_with('-') => {}
                "-f" | "--file" => found.push(path),
                _ if path.ends_with("Cargo.toml") => found.push(path.with_file_name("build.rs")),
                _ if is_folder && path.is_dir() => folders.push(path),
                _ => {}
            }
        }
        if !found.is_empty() {
            found.retain(|path| !path.iter().any(|part| part == "CMakeFiles"));
            return found;
        }
        let here = call.directory.to_path_buf();
        let nested = folders
            .iter()
            .chain([&here])
            .map(|folder| folder.join(CACHE_NAME))
            .find(|cache| *cache != self.own_cache && self.files.exists(cache));
        if let Some(cache) = nested {
            return vec![cache];
        }
        if folders.is_empty() {
            folders.push(here);
        }
        let names: &[&str] = match program_name(&call.words[0]) {
            "cmake" => &["CMakeLists.txt"],
            "ninja" => &["build.ninja"],
            "meson" => &["meson.build"],
            "cargo" => &["build.rs"],
            "scons" => &["SConstruct"],
            "bazel" => &["BUILD", "BUILD.bazel"],
            "xmake" => &["xmake.lua"],
            "just" => &["justfile"],
            _ => &MAKEFILE_NAMES,
        };
        folders
            .iter()
            // The files that CMake generated are read as a tree.
            .filter(|folder| {
                !["CMakeFiles", CACHE_NAME]
                    .iter()
                    .any(|name| self.files.exists(&folder.join(name)))
            })
            .flat_map(|folder| names.iter().map(|name| folder.join(name)))
            .collect()
    }
}

pub(crate) fn has_interpreter_line(path: &Path) -> bool {
    let mut start = [0; 5];
    crate::base::disk::open_regular(path)
        .is_ok_and(|mut file| std::io::Read::read_exact(&mut file, &mut start).is_ok())
        && matches!(start, [b'#', b'!', ..] | [0xef, 0xbb, 0xbf, b'#', b'!'])
}

/// Whether a line that is no comment names a device compiler, or turns on a build tool's CUDA
/// support. The name of a `.cu` file is not enough, because many scripts only generate sources.
pub(crate) fn may_compile(text: &str) -> bool {
    static SEARCH: LazyLock<Regex> = LazyLock::new(|| {
        let names = names_of(|program| program.compiler().is_some() && program != Program::Clang);
        let names = names.map(regex::escape).collect::<Vec<_>>().join("|");
        let pattern = format!(
            r#"(?im)(?:^|[^a-z0-9])(?:{names})(?:\.exe)?(?:$|[^a-z0-9/\\.-])|cuda_compiler|cudacxx|cuda-gpu-arch|offload-arch=sm_|-x ?cuda\b|[\s'"]-c[\s'"].*\.cu\b|(?:project|enable_language|add_languages|languages)\b.*[\s('"]cuda[\s)'"]|cuda_add_|cudaextension|\.cuda\(true|bindgen_cuda|cudaforge"#
        );
        Regex::new(&pattern).expect("valid")
    });
    let is_code = |line: &&str| !line.trim_start().starts_with('#') && !line.contains("--version");
    SEARCH.is_match(text)
        && text
            .lines()
            .filter(is_code)
            .any(|line| SEARCH.is_match(line))
}
