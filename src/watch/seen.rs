//! Turns the journal into the compiles of a run: as commands to check, and as a compile database.

use super::journal::{Addition, Entry, RecordedCompile, Release, StartId};
use super::reports::ExpectedReport;
use super::{Ending, PATH, secrets};
use crate::base::{Files, Skip, Source, Traced, Word, quoted, resolve};
use crate::builds::{Build, Collector, Context, Origin};
use crate::shell::{Call, Host};
use crate::toolchain::{FLAGS_VARIABLES, Program, generator_command, nvrtc_command};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Default)]
pub(super) struct Seen {
    /// In the order in which they started. Links are among them.
    pub compiles: Vec<RecordedCompile>,
    /// The compiles that failed in a command that did not, which were tests of the compiler.
    pub failed: Vec<RecordedCompile>,
    /// The outputs of the compiles.
    pub outputs: IndexSet<PathBuf>,
    pub probes: IndexSet<PathBuf>,
    /// What may have compiled out of sight.
    pub opaque: IndexSet<String>,
    /// Each tool, and whether it was told to compile everything again.
    pub tools: IndexMap<String, bool>,
    pub has_python: bool,
    pub released: IndexSet<(String, Release)>,
    pub unwatched: IndexSet<String>,
    pub libraries: IndexSet<String>,
    pub is_finished: bool,
    /// Whether a compiler cache returned an object without looking at nvcc's variables.
    pub has_ignored_variables: bool,
    /// The compiles that are not the user's.
    pub left_alone: IndexSet<(PathBuf, Skip)>,
    pub reports: Vec<ExpectedReport>,
    pub wheel_caches: IndexSet<PathBuf>,
    pub saved_sources: IndexSet<PathBuf>,
    /// The files that may be cached kernels.
    pub opened: IndexSet<PathBuf>,
    pub loaded: IndexSet<PathBuf>,
}

/// A program that NVRTC was given.
#[derive(Clone)]
struct NvrtcProgram {
    name: String,
    is_blank: bool,
    is_text: bool,
}

/// Reads the journal from its start.
#[derive(Default)]
struct JournalReader {
    seen: Seen,
    replaced: FxHashSet<StartId>,
    failed: FxHashSet<StartId>,
    programs: FxHashMap<String, NvrtcProgram>,
    nvvm_modules: FxHashSet<String>,
}

impl JournalReader {
    fn read(&mut self, entry: Entry) {
        let seen = &mut self.seen;
        match entry {
            Entry::Compile { id, .. } | Entry::Opaque { id, .. } | Entry::IgnoredVariables(id)
                if self.replaced.contains(&id) => {}
            Entry::Compile { id, compile, .. } if self.failed.contains(&id) => {
                seen.failed.push(compile)
            }
            Entry::Compile {
                compile,
                ptx,
                outputs,
                ..
            } => self.compiler(compile, &ptx, &outputs),
            Entry::NvrtcProgram {
                handle,
                name,
                is_blank,
                is_text,
            } => {
                self.programs.insert(
                    handle,
                    NvrtcProgram {
                        name,
                        is_blank,
                        is_text,
                    },
                );
            }
            Entry::NvrtcCompile {
                handle,
                directory,
                options,
                is_changed,
            } => {
                let addition = if is_changed {
                    Addition::Added
                } else {
                    Addition::NotNeeded
                };
                self.nvrtc(&handle, directory, options, addition);
            }
            Entry::NvrtcNotText { handle } => {
                let name = self.program(&handle).name;
                self.seen.left_alone.insert((name.into(), Skip::NotText));
            }
            Entry::NvvmKernel {
                handle,
                directory,
                has_lines,
            } => {
                if self.nvvm_modules.insert(handle) {
                    self.generated(directory, has_lines, "nvvm_module");
                }
            }
            Entry::NvvmBitcode {} => {
                let message = "the program gave NVVM a module as bitcode, which is not read; check a profiler report of the program";
                seen.opaque.insert(message.into());
            }
            Entry::VendorCompile { path } => {
                _ = seen.left_alone.insert((path, Skip::VendorCompile))
            }
            Entry::Opaque { message, .. } => _ = seen.opaque.insert(message),
            Entry::Probe(path) => _ = seen.probes.insert(path),
            Entry::Tool { name, is_forced } => _ = seen.tools.entry(name).or_insert(is_forced),
            Entry::Python => seen.has_python = true,
            Entry::IgnoredVariables(_) => seen.has_ignored_variables = true,
            Entry::Profiler(report) => seen.reports.push(report),
            Entry::WheelCache(folder) => _ = seen.wheel_caches.insert(folder),
            Entry::Saved { path } => _ = seen.saved_sources.insert(path),
            Entry::Opened { directory, path } => {
                seen.opened.insert(path_clean::clean(directory.join(path)));
            }
            Entry::Loaded { directory, path } => _ = seen.loaded.insert(directory.join(path)),
            Entry::Released { program, why } => _ = seen.released.insert((program, why)),
            Entry::Unwatched { program } => _ = seen.unwatched.insert(program),
            Entry::Library { name } => _ = seen.libraries.insert(name),
            Entry::Finished => seen.is_finished = true,
            Entry::Failed(_) => {}
        }
    }

    fn compiler(&mut self, compile: RecordedCompile, ptx: &[(String, bool)], outputs: &[String]) {
        let mut lacks_lines = false;
        // PTX that no compile wrote comes from a framework, or from the project itself.
        for (name, has_lines) in ptx {
            if !self
                .seen
                .outputs
                .contains(&resolve(&compile.directory, name))
            {
                self.generated(compile.directory.clone(), *has_lines, name);
                lacks_lines |= !has_lines;
            }
        }
        let outputs = outputs.iter().map(|name| resolve(&compile.directory, name));
        self.seen.outputs.extend(outputs);
        // ptxas has nothing to keep or discard then, and its flags would only mislead.
        if !(lacks_lines && Program::Ptxas.is(&compile.words[0])) {
            self.seen.compiles.push(compile);
        }
    }

    fn generated(&mut self, directory: PathBuf, has_lines: bool, name: &str) {
        self.seen.compiles.push(RecordedCompile {
            directory,
            words: generator_command(has_lines, name),
            ..RecordedCompile::default()
        });
    }

    fn program(&self, handle: &str) -> NvrtcProgram {
        self.programs.get(handle).cloned().unwrap_or(NvrtcProgram {
            name: "default_program".into(),
            is_blank: false,
            is_text: true,
        })
    }

    fn nvrtc(
        &mut self,
        handle: &str,
        directory: PathBuf,
        options: Vec<String>,
        addition: Addition,
    ) {
        let program = self.program(handle);
        // CuPy compiles an empty program to identify the compiler.
        if program.is_blank {
            return;
        }
        if !program.is_text {
            self.seen
                .left_alone
                .insert((program.name.into(), Skip::NotText));
            return;
        }
        self.seen.compiles.push(RecordedCompile {
            directory,
            words: nvrtc_command(options, program.name),
            variables: Vec::new(),
            addition,
        });
    }
}

impl RecordedCompile {
    fn without_secrets(&self) -> Self {
        let mut compile = self.clone();
        let values = compile.variables.iter_mut().map(|(_, value)| value);
        for text in compile.words.iter_mut().chain(values) {
            *text = secrets::masked_argument(text);
        }
        compile
    }
}

impl Seen {
    pub(super) fn of(entries: Vec<Entry>, ending: Ending) -> Self {
        let mut reader = JournalReader::default();
        for entry in &entries {
            match entry {
                Entry::Compile { replaces, .. } => reader.replaced.extend(replaces),
                Entry::Failed(id) if ending.is_success() => _ = reader.failed.insert(*id),
                _ => {}
            }
        }
        entries.into_iter().for_each(|entry| reader.read(entry));
        reader.seen
    }

    /// Each compile becomes one line of a text, so that a finding can point at its words.
    pub(super) fn build(&self, files: &Files) -> Build {
        let mut collector = Collector::new(
            Build::new(PATH, Origin::Run),
            Context::new(files, ".".as_ref()),
        );
        for (index, compile) in self.compiles.iter().enumerate() {
            let compile = &compile.without_secrets();
            let mut line = String::new();
            let mut append = |name: &str, text: &str| {
                line += name;
                let start = line.len();
                // A line of the text must stay one line.
                line += &quoted(text).replace(['\n', '\r'], " ");
                line.push(' ');
                start..line.len() - 1
            };
            let variables = compile.variables.iter();
            let values: Vec<_> = variables
                .map(|(name, value)| append(&format!("{name}="), value))
                .collect();
            let words: Vec<_> = compile.words.iter().map(|word| append("", word)).collect();
            let source = Source::excerpt(PATH, line.trim_end(), index + 1);
            let words = compile
                .words
                .iter()
                .zip(words)
                .map(|(text, range)| traced_word(&source, text, range));
            let variables = compile.variables.iter().zip(values);
            let variables = variables
                .map(|((name, text), range)| (name.clone(), traced_word(&source, text, range)));
            let directory = compile.directory.as_path().into();
            collector.run(Call::certain(
                words.collect(),
                &directory,
                variables.collect(),
            ));
        }
        collector.build
    }

    /// Each command of `build` with the compile that it was made from.
    pub(super) fn with_commands<'a>(
        &'a self,
        build: &'a Build,
    ) -> impl Iterator<Item = (&'a RecordedCompile, &'a crate::builds::Command)> {
        build.commands.iter().filter_map(|command| {
            let line = command.words[0].span()?.position().line;
            Some((self.compiles.get(line - 1)?, command))
        })
    }

    /// Other tools reject unknown keys, so the variables become arguments, or settings for `env`.
    pub(super) fn database(&self, build: &Build) -> String {
        let compiles = self
            .with_commands(build)
            .filter(|(_, command)| command.invocation.builds_device_code());
        let entries = compiles.map(|(compile, command)| {
            let mut variables: IndexMap<&str, &str> = compile.variables.iter().map(|(name, value)| (&**name, &**value)).collect();
            let [before, after] = [FLAGS_VARIABLES[0], FLAGS_VARIABLES[1]]
                .map(|name| variables.shift_remove(name).unwrap_or_default().split_whitespace());
            let settings = variables.iter().map(|(name, value)| format!("{name}={value}"));
            let mut arguments = Vec::new();
            if !variables.is_empty() {
                arguments.push("env".to_owned());
            }
            arguments.extend(settings.chain([compile.words[0].clone()]).chain(before.map(Into::into)));
            arguments.extend(compile.words[1..].iter().cloned().chain(after.map(Into::into)));
            let run = &command.invocation;
            let file = run.sources.iter().chain(run.assembled()).next().map(Word::as_str);
            let mut entry = serde_json::json!({ "directory": compile.directory, "file": file, "arguments": arguments });
            if let [output] = run.outputs().as_slice() && run.compiler != crate::toolchain::Compiler::Nvrtc {
                entry["output"] = output.as_str().into();
            }
            format!("\n  {entry}")
        });
        format!("[{}\n]\n", entries.collect::<Vec<_>>().join(","))
    }
}

fn traced_word(source: &Arc<Source>, text: &str, range: Range<usize>) -> Word {
    let mut word = Traced::default();
    match source.span(range) {
        span if span.text() == text => word.push_span(span),
        span => word.push_derived(text, Some(span)),
    }
    Word::from(word)
}
