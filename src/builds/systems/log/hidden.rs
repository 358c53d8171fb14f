//! Finds CUDA compiles whose commands a log does not show.
//!
//! A quiet build prints progress lines such as `Building CUDA object a.cu.o`. If no command in the
//! log has that file as its source or output, the compile is reported as "could not check". The
//! compiler's own warnings show such a compile too.

use super::packages::{LoggedPackages, Packager};
use super::paths::PathSet;
use crate::base::{
    ANNOUNCED_BYTES, Error, Files, LOG_PACKAGES, Reason, counted, extension, file_name, listed,
};
use crate::builds::collect::indirect::{self, Indirection};
use crate::builds::collect::locate::{self, Lead};
use crate::builds::collect::tokens::{bare, is_cuda_source, is_input, tokens};
use crate::builds::{Build, Command};
use crate::toolchain::{BuildSystem, is_cu_file, is_probe};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::cell::LazyCell;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Announcer {
    /// A row of the table of build tools.
    Tool(&'static str),
    /// CMake, while pip builds a wheel.
    WheelOfCmake,
    Wrapper,
    Offloading,
    /// A warning or an error in a source file.
    Diagnostic,
    /// Messages from nvcc or ptxas, which do not show which build tool ran them.
    Compiler,
}

impl Announcer {
    fn advice(self) -> &'static str {
        match self {
            Self::Tool(name) => verbose_advice(name),
            Self::WheelOfCmake => {
                "rebuild with `pip install -v`, and with `VERBOSE=1` in the environment"
            }
            Self::Offloading => {
                "this line offloads code to the GPU, which is checked only in its output file, so run lineinfo-lint on that file"
            }
            Self::Compiler | Self::Diagnostic => {
                "rebuild with verbose output, for example with `make V=1 VERBOSE=1` or `ninja -v`"
            }
            Self::Wrapper => {
                "the program on this line is not a known compiler, so run lineinfo-lint on its output file"
            }
        }
    }
}

fn verbose_advice(name: &str) -> &'static str {
    let advice = BuildSystem::named(name).and_then(|tool| tool.advice.as_ref());
    advice.map_or("", |advice| advice.verbose.as_str())
}

#[derive(Default)]
pub(crate) struct Announcements {
    /// The announced sources and objects, each with the first line that names it.
    files: IndexMap<String, (usize, Announcer), FxBuildHasher>,
    bytes: usize,
    overflow: Option<usize>,
    /// The first line from a tool, such as pip or Cargo, that does not name the files it compiles.
    silent_tool: Option<(usize, Announcer)>,
    /// The first warning that a compile has both `-G` and `-lineinfo`.
    debug_override: Option<usize>,
    /// The `.cu` files that are compiled as HIP.
    hip_sources: PathSet,
    pub(super) packages: LoggedPackages,
}

impl Announcements {
    /// Records what a line announces. The line contains no recognized command.
    pub(crate) fn note(&mut self, number: usize, text: &str) {
        self.packages.note(number, text);
        if text.contains("wheel for") {
            self.silent_tool
                .get_or_insert((number, Announcer::Tool("setuptools")));
        } else if text.contains("cargo:") {
            self.silent_tool
                .get_or_insert((number, Announcer::Tool("Cargo")));
        } else if is_compiler_message(text) {
            self.silent_tool
                .get_or_insert((number, Announcer::Compiler));
            if text.contains("--device-debug") && text.contains("--generate-line-info") {
                self.debug_override.get_or_insert(number);
            }
        }
        match progress(text).or_else(|| Some((diagnosed_source(text)?, Announcer::Diagnostic))) {
            Some((file, Announcer::Tool("CMake"))) if self.packages.is_in_wheel() => {
                self.add(number, text, file, Announcer::WheelOfCmake)
            }
            Some((file, announcer)) => self.add(number, text, file, announcer),
            None => self.note_compile(number, text),
        }
    }

    /// Records the CUDA source of a line that looks like a compile but gave no command.
    pub(crate) fn note_compile(&mut self, number: usize, text: &str) {
        if !text.contains(".cu") {
            return;
        }
        let Some(file) = locate::compiled_source(text) else {
            return;
        };
        if !indirect::is_hip(text) {
            self.add(number, text, file, Announcer::Wrapper);
        } else if !self.hip_sources.may_hold(file_name(file)) && self.has_room_for(number, file) {
            self.hip_sources.add(file_name(file));
        }
    }

    pub(crate) fn note_indirect(
        &mut self,
        number: usize,
        text: &str,
        file: &str,
        how: Indirection,
    ) {
        let announcer = match how {
            Indirection::Offloading => Announcer::Offloading,
            Indirection::Wrapper => Announcer::Wrapper,
        };
        self.add(number, text, file, announcer);
    }

    fn add(&mut self, number: usize, text: &str, file: &str, announcer: Announcer) {
        // A command that is shown but not recognized says more than the line that announced it.
        if let Some(known @ (_, Announcer::Tool(_) | Announcer::WheelOfCmake)) =
            self.files.get_mut(file)
            && announcer == Announcer::Wrapper
        {
            *known = (number, announcer);
        }
        if !self.files.contains_key(file) && !is_probe(text) && self.has_room_for(number, file) {
            self.files.insert(file.to_owned(), (number, announcer));
        }
    }

    fn has_room_for(&mut self, number: usize, file: &str) -> bool {
        self.bytes += file.len() + size_of::<(u64, String, usize, usize)>();
        if self.bytes > ANNOUNCED_BYTES {
            self.overflow.get_or_insert(number);
        }
        self.overflow.is_none()
    }

    pub(crate) fn unmatched(&self, build: &Build, files: &Files) -> Vec<Error> {
        let at = |line, reason, message: String| {
            Error::new(reason, message)
                .in_file(&build.path)
                .on_line(line)
        };
        let mut hidden = self.hidden_files(build, files);
        // A message from the compiler adds nothing to a gap that is already reported.
        if hidden.len() > 1 || !build.coverage.unchecked.is_empty() {
            hidden.shift_remove(&Announcer::Diagnostic);
        }
        let mut unchecked = Vec::new();
        for (announcer, (file, line, count)) in hidden {
            let others = if count > 1 {
                format!(" and {}", counted(count - 1, "other file"))
            } else {
                String::new()
            };
            let message = format!(
                "the log does not show the CUDA command for `{file}`{others}; {}",
                announcer.advice()
            );
            unchecked.push(at(line, Reason::HiddenCommands, message));
        }
        if let Some(line) = self.debug_override
            && !build.commands.iter().any(may_have_both_flags)
        {
            let message = format!(
                "this warning comes from a compile with `-G` that the log does not show; {}",
                Announcer::Compiler.advice()
            );
            unchecked.push(at(line, Reason::HiddenCommands, message));
        }
        if let Some((line, tool)) = self.silent_tool
            && unchecked.is_empty()
            && build.commands.is_empty()
        {
            let message = format!(
                "the log does not show which CUDA commands this build ran; {}",
                tool.advice()
            );
            unchecked.push(at(line, Reason::HiddenCommands, message));
        }
        if unchecked.is_empty() {
            unchecked.extend(self.hidden_packages(build));
        }
        if let Some(line) = self.packages.overflow {
            let message = format!("the log exceeds the limit of {LOG_PACKAGES} built packages");
            unchecked.push(at(line, Reason::Limit, message));
        }
        if let Some(line) = self.overflow {
            let message = format!(
                "the names of the compiled files exceed the limit of {ANNOUNCED_BYTES} bytes"
            );
            unchecked.push(at(line, Reason::Limit, message));
        }
        unchecked
    }

    /// One error for each tool, at the first package that may hide a compile.
    fn hidden_packages(&self, build: &Build) -> Vec<Error> {
        let mut by_tool = IndexMap::<Packager, (usize, Vec<String>)>::new();
        for (packager, name, package) in self.packages.without_compiles() {
            if self.packages.may_hide_cuda(package) {
                let (_, names) = by_tool
                    .entry(packager)
                    .or_insert((package.line, Vec::new()));
                names.push(format!("`{name}`"));
            }
        }
        let mut errors = Vec::new();
        for (packager, (line, names)) in by_tool {
            let advice = match packager {
                Packager::Pip => Announcer::WheelOfCmake.advice(),
                Packager::Cargo => verbose_advice("Cargo"),
            };
            let message = format!(
                "the log does not show which CUDA commands the build of {} ran; {advice}",
                listed(&names, 3)
            );
            errors.push(Error::hidden(message).in_file(&build.path).on_line(line));
        }
        errors
    }

    pub(crate) fn assumptions(&self) -> impl Iterator<Item = String> {
        let packages = self.packages.without_compiles();
        let plain = packages.filter(|(_, _, package)| !self.packages.may_hide_cuda(*package));
        plain.map(|(_, name, _)| {
            format!("the package `{name}` compiles no CUDA, because its build shows no sign of it")
        })
    }

    /// For each announcer of files that no command explains: the first file, its line, and the count.
    fn hidden_files(
        &self,
        build: &Build,
        files: &Files,
    ) -> IndexMap<Announcer, (&str, usize, usize)> {
        let mut shown = PathSet::default();
        let commands: &[_] = if self.files.is_empty() {
            &[]
        } else {
            &build.commands
        };
        for command in commands {
            let run = &command.invocation;
            if run.stage != crate::toolchain::Stage::Nothing {
                let files = run.sources.iter().chain(&run.inputs);
                let files = files.filter(|file| !is_object(file));
                for file in files.map(ToString::to_string).chain(run.outputs()) {
                    shown.add(&file);
                }
            }
        }
        let mut hidden: IndexMap<Announcer, (&str, usize, usize)> = IndexMap::new();
        let sources = LazyCell::new(|| source_names(build, files));
        for (file, &(line, announcer)) in &self.files {
            let is_explained = match announcer {
                Announcer::Offloading => false,
                Announcer::Diagnostic => {
                    shown.may_hold(file)
                        || self.hip_sources.may_hold(file)
                        || sources.may_hold(file)
                }
                _ => shown.may_hold(file),
            };
            if !is_explained {
                hidden.entry(announcer).or_insert((file, line, 0)).2 += 1;
            }
        }
        hidden
    }
}

fn may_have_both_flags(command: &Command) -> bool {
    !command.invocation.device_debug.is_empty() && !command.invocation.line_flags.is_empty()
        || !command.invocation.gaps.is_empty()
}

/// Matches messages such as `nvcc fatal   : ...`.
fn is_compiler_message(text: &str) -> bool {
    [
        "nvcc fatal",
        "nvcc error",
        "nvcc warning",
        "ptxas fatal",
        "ptxas error",
        "ptxas warning",
        "ptxas info",
    ]
    .iter()
    .filter_map(|start| text.split_once(start))
    .any(|(_, rest)| rest.starts_with(' ') && rest.trim_start().starts_with(':'))
}

/// The file name in a diagnostic such as `a.cu(3): warning` or `a.cu:3:7: warning`.
fn diagnosed_source(text: &str) -> Option<&str> {
    let (at, _) = text
        .match_indices(".cu")
        .find(|(at, _)| text[at + 3..].starts_with(['(', ':']))?;
    let (path, rest) = text.split_at(at + 3);
    let message = rest.trim_start_matches(|c: char| c.is_ascii_digit() || "(),: ".contains(c));
    // Test frameworks report a failed test as `error:`, at its place in the source.
    let is_diagnostic = ["warning", "remark", "error #"]
        .iter()
        .any(|kind| message.starts_with(kind));
    let name = last_word(path);
    if !is_diagnostic || !rest[1..].starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    Some(name)
}

/// The end of a file's name. A message does not show where a name with spaces starts.
fn last_word(path: &str) -> &str {
    file_name(path)
        .rsplit([' ', '\t', '>', '=', '"', ']'])
        .next()
        .unwrap_or(path)
}

/// The names of the compiled sources, and of the `.cu` files that those on disk include.
fn source_names(build: &Build, files: &Files) -> PathSet {
    let mut names = PathSet::default();
    let sources: FxHashSet<_> = build.commands.iter().flat_map(Command::sources).collect();
    for path in &sources {
        names.add(last_word(&path.to_string_lossy()));
    }
    for source in sources.iter().filter_map(|path| files.read(path).ok()) {
        let includes = source.text.lines().filter(|line| line.contains("include"));
        for name in includes
            .flat_map(|line| line.split(['"', '<', '>']))
            .filter(|name| is_cu_file(name))
        {
            names.add(last_word(name));
        }
    }
    names
}

fn is_object(file: &str) -> bool {
    matches!(
        extension(file),
        "o" | "obj" | "lo" | "ptx" | "cubin" | "fatbin"
    )
}

/// The file that a progress line says is being compiled as CUDA.
fn progress(text: &str) -> Option<(&str, Announcer)> {
    const PHRASES: [(&str, Announcer); 5] = [
        ("Building CUDA object ", Announcer::Tool("CMake")),
        ("Building NVCC (Device) object ", Announcer::Tool("CMake")),
        ("Building NVCC ptx file ", Announcer::Tool("CMake")),
        ("Compiling Cuda object ", Announcer::Tool("Meson")),
        (
            "Compiling CUDA source file ",
            Announcer::Tool("Visual Studio"),
        ),
    ];
    fn name(token: &str) -> &str {
        bare(token.trim_end_matches(['.', ':']))
    }
    if let Some((before, _)) = text.split_once(" was not created") {
        let object = name(tokens(before).next_back()?.1);
        if !is_object(object) || !file_name(object).contains(".cu.") {
            return None;
        }
        return Some((object, Announcer::Tool("Bazel")));
    }
    if !["ilding ", "ompil", "NVCC", "nvcc", "CU"]
        .iter()
        .any(|mark| text.contains(mark))
    {
        return None;
    }
    if let Some(found) = PHRASES
        .iter()
        .find_map(|(phrase, by)| Some((name(text.split_once(phrase)?.1.trim()), *by)))
    {
        return Some(found);
    }
    // Progress lines are short. This limit bounds the work on a very long line.
    const MOST_TOKENS: usize = 64;
    tokens(text).take(MOST_TOKENS).find_map(|(at, token)| {
        let rest = &text[at + token.len()..];
        let files = || tokens(rest).take(4).map(|(_, token)| name(token));
        let file = match bare(token.trim_end_matches(':')) {
            "NVCC" | "CU" | "CUDA" => files()
                .next()
                .filter(|file| is_cuda_source(file) || is_object(file)),
            "nvcc" if token != "nvcc" => files().next().filter(|file| is_input(file)),
            "Compiling" | "compiling" | "Building" | "compiling.release" | "compiling.debug" => {
                files().find(|file| is_cuda_source(file) || file.ends_with(".cu.o"))
            }
            _ => None,
        }?;
        let is_bazel = text.contains(" / ")
            || text.contains("INFO: From")
            || text.contains("SUBCOMMAND")
            || rest.contains("; ");
        let is_talk = Lead::of(&text[..at]) == Lead::Talk && !is_bazel || text.contains("echo ");
        let announcer = if is_bazel && text.contains("SUBCOMMAND") {
            // The log is verbose already, so the command that follows is not recognized.
            Announcer::Wrapper
        } else if is_bazel {
            Announcer::Tool("Bazel")
        } else if token.starts_with("compiling.") {
            Announcer::Tool("xmake")
        } else {
            Announcer::Tool("make")
        };
        if !is_talk {
            Some((file, announcer))
        } else {
            None
        }
    })
}
