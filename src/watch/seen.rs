//! Turns the journal into the compiles of a run: as commands to check, and as a compile database.

use super::PATH;
use super::journal::{Addition, Compile, Entry, Release, StartId};
use crate::base::{Files, Source, Traced, Word, quoted, resolve};
use crate::builds::{Build, BuildKind, Collector};
use crate::shell::{Call, Host};
use crate::toolchain::{FLAGS_VARIABLES, generator_command, nvrtc_command};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ops::Range;
use std::path::PathBuf;

#[derive(Default)]
pub(super) struct Seen {
    /// In the order in which they started. Links are among them.
    pub compiles: Vec<Compile>,
    /// The compiles that failed in a command that did not, which were tests of the compiler.
    pub failed: Vec<Compile>,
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
}

impl Seen {
    pub(super) fn of(entries: Vec<Entry>, has_succeeded: bool) -> Self {
        let (mut replaced, mut failed) = (FxHashSet::<StartId>::default(), FxHashSet::default());
        for entry in &entries {
            match entry {
                Entry::Compile { replaces, .. } => replaced.extend(replaces),
                Entry::Failed(id) if has_succeeded => _ = failed.insert(*id),
                _ => {}
            }
        }
        let (mut seen, mut programs) = (Self::default(), FxHashMap::default());
        let (mut written, mut modules) = (FxHashSet::default(), FxHashSet::default());
        let made = |directory, words, addition| Compile {
            directory,
            words,
            variables: Vec::new(),
            addition,
        };
        for entry in entries {
            match entry {
                Entry::Compile { id, .. } | Entry::Opaque { id, .. } if replaced.contains(&id) => {}
                Entry::Compile { id, compile, .. } if failed.contains(&id) => {
                    seen.failed.push(compile)
                }
                Entry::Compile {
                    compile,
                    ptx,
                    outputs,
                    ..
                } => {
                    let mut lacks_lines = false;
                    // PTX that no compile wrote comes from a framework, or from the project itself.
                    for (name, has_lines) in ptx {
                        if !written.contains(&resolve(&compile.directory, &name)) {
                            let words = generator_command(has_lines, &name);
                            seen.compiles.push(made(
                                compile.directory.clone(),
                                words,
                                Addition::NotNeeded,
                            ));
                            lacks_lines |= !has_lines;
                        }
                    }
                    written.extend(outputs.iter().map(|name| resolve(&compile.directory, name)));
                    // ptxas has nothing to keep or discard then, and its flags would only mislead.
                    if !(lacks_lines && crate::toolchain::Program::Ptxas.is(&compile.words[0])) {
                        seen.compiles.push(compile);
                    }
                }
                Entry::NvrtcProgram {
                    handle,
                    name,
                    is_blank,
                } => _ = programs.insert(handle, (name, is_blank)),
                Entry::NvrtcCompile {
                    handle,
                    directory,
                    options,
                    is_changed,
                } => {
                    let unnamed = ("default_program".to_owned(), false);
                    // CuPy compiles an empty program to identify the compiler.
                    if let (name, false) = programs.get(&handle).cloned().unwrap_or(unnamed) {
                        let addition = if is_changed {
                            Addition::Added
                        } else {
                            Addition::NotNeeded
                        };
                        seen.compiles
                            .push(made(directory, nvrtc_command(options, name), addition));
                    }
                }
                Entry::NvvmKernel { ref handle, .. } if !modules.insert(handle.clone()) => {}
                Entry::NvvmKernel {
                    directory,
                    has_lines,
                    ..
                } => {
                    let words = generator_command(has_lines, "nvvm_module");
                    seen.compiles
                        .push(made(directory, words, Addition::NotNeeded));
                }
                Entry::NvvmBitcode {} => {
                    let message = "the program gave NVVM a module as bitcode, which is not read; check a profiler report of the program";
                    seen.opaque.insert(message.into());
                }
                Entry::Opaque { message, .. } => _ = seen.opaque.insert(message),
                Entry::Probe(path) => _ = seen.probes.insert(path),
                Entry::Tool { name, is_forced } => _ = seen.tools.entry(name).or_insert(is_forced),
                Entry::Python => seen.has_python = true,
                Entry::Released { program, why } => _ = seen.released.insert((program, why)),
                Entry::Unwatched { program } => _ = seen.unwatched.insert(program),
                Entry::Library { name } => _ = seen.libraries.insert(name),
                Entry::Finished => seen.is_finished = true,
                Entry::Failed(_) => {}
            }
        }
        seen
    }

    /// Each compile becomes one line of a text, so that a finding can point at its words.
    pub(super) fn build(&self, files: &Files) -> Build {
        let mut collector = Collector::new(Build::new(PATH, BuildKind::Run), files);
        for (index, compile) in self.compiles.iter().enumerate() {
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
            let values =
                Vec::from_iter(variables.map(|(name, value)| append(&format!("{name}="), value)));
            let words = Vec::from_iter(compile.words.iter().map(|word| append("", word)));
            let source = Source::excerpt(PATH, line.trim_end(), index + 1);
            let word = |text: &str, range: Range<usize>| {
                let mut word = Traced::default();
                match source.span(range) {
                    span if span.text() == text => word.push_span(span),
                    span => word.push_derived(text, Some(span)),
                }
                Word::from(word)
            };
            let words = compile
                .words
                .iter()
                .zip(words)
                .map(|(text, range)| word(text, range));
            let variables = compile.variables.iter().zip(values);
            let variables =
                variables.map(|((name, text), range)| (name.clone(), word(text, range)));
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
    ) -> impl Iterator<Item = (&'a Compile, &'a crate::builds::Command)> {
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
            let mut arguments = Vec::from_iter((!variables.is_empty()).then(|| "env".to_owned()));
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
        format!("[{}\n]\n", Vec::from_iter(entries).join(","))
    }
}
