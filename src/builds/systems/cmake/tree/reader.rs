//! Collects the commands of a CMake tree and records which target each command belongs to.

use super::configurations::Configurations;
use super::language::Language;
use super::{Cache, Owner, OwnerKind, find_cuda, is_generated_or_fetched, makefiles};
use crate::base::{Error, Result, Word, file_name, resolve};
use crate::builds::Context;
use crate::builds::collect::file_names::CACHE_NAME;
use crate::builds::collect::steps::Steps;
use crate::builds::systems::ninja;
use crate::builds::{Build, Collector, Command};
use crate::shell::{Call, Host, Outcome, Shell, Status};
use crate::toolchain::program_name;
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};

/// Collects commands, including those that CMake runs indirectly through scripts.
pub(crate) struct TreeReader<'a> {
    pub collector: Collector<'a>,
    pub context: Context<'a>,
    pub directory: &'a Path,
    source_directory: &'a Path,
    cache: &'a Cache,
    pub owners: Vec<Owner>,
    seen: FxHashSet<String>,
    /// The target of the build file that is being read, if that file has exactly one target.
    pub target: Option<String>,
    /// Whether the command comes from one of CMake's own Ninja rules for a compile.
    is_compile_rule: bool,
    in_script: bool,
    /// The number of `cmake -E` launchers around the current command.
    launchers: usize,
    pub steps: Steps<'a>,
}

impl<'a> TreeReader<'a> {
    pub(crate) fn new(
        build: Build,
        context: Context<'a>,
        directory: &'a Path,
        source_directory: &'a Path,
        cache: &'a Cache,
    ) -> Self {
        let mut steps = Steps::new(
            context.files,
            directory,
            [source_directory.join("CMakeLists.txt")],
        );
        steps.trees = Some(Vec::new());
        Self {
            collector: Collector::new(build, context),
            context,
            directory,
            source_directory,
            cache,
            owners: Vec::new(),
            seen: FxHashSet::default(),
            target: None,
            is_compile_rule: false,
            in_script: false,
            launchers: 0,
            steps,
        }
    }

    /// Reads the generated build files. Returns the files that CMake read at configure time.
    pub(crate) fn generated_files(
        &mut self,
        configurations: &Configurations,
    ) -> Result<Vec<PathBuf>> {
        let generator = self.cache.get("CMAKE_GENERATOR");
        let path = self.directory.join(CACHE_NAME);
        if configurations.wanted.is_empty() {
            return Ok(Vec::new());
        }
        if generator.contains("Makefiles") {
            return makefiles::read(self);
        }
        if !generator.contains("Ninja") {
            let message = format!(
                "the `{generator}` generator is not supported; check a verbose build log or the binaries, or configure with `-G Ninja`"
            );
            return Err(Error::hidden(message).in_file(path));
        }
        let mut inputs = Vec::new();
        for name in &configurations.wanted {
            let file = if configurations.is_multiple {
                format!("build-{name}.ninja")
            } else {
                "build.ninja".into()
            };
            let path = self.directory.join(file);
            let mut manifest = ninja::manifest(&path, self.context.files)?;
            // Detect truncation. CMake writes `clean` after all targets. With a single
            // configuration, it also writes the regeneration rule there.
            let cleans = |output: &Word| file_name(output).split(':').next() == Some("clean");
            let is_whole = manifest
                .edges
                .iter()
                .flat_map(|edge| &edge.outputs)
                .any(cleans)
                || !configurations.is_multiple && !manifest.generator_inputs.is_empty();
            if !is_whole && manifest.cut.is_empty() {
                manifest.cut.push(path);
            }
            self.collector
                .build
                .coverage
                .cannot_check_any(manifest.cut.into_iter().map(Error::truncated));
            inputs = manifest.generator_inputs;
            for edge in manifest.edges {
                edge.response
                    .into_iter()
                    .for_each(|(file, text)| self.collector.write(&file, text, false));
                self.target = edge
                    .outputs
                    .first()
                    .and_then(|output| target_in(output))
                    .map(|(_, target)| target)
                    .or_else(|| target_of_rule(&edge.rule))
                    .map(str::to_owned);
                self.is_compile_rule = target_of_rule(&edge.rule).is_some();
                self.line(self.directory, &edge.command);
            }
        }
        Ok(inputs)
    }

    pub(crate) fn line(&mut self, directory: &Path, command: &Word) {
        // Most lines of a generated Makefile only print progress.
        if command.contains(" -E cmake_echo_color ") && !command.contains("&&") {
            return;
        }
        if let Some(problem) = ninja::run(self, directory, command) {
            self.collector.build.cannot_check(problem);
        }
    }

    /// Reads a list of commands that CMake wrote to a file of its own.
    fn generated_script(&mut self, name: &str, call: &Call) -> Outcome {
        self.in_script = true;
        match self.context.files.read(&resolve(call.directory, name)) {
            Ok(source) if name.ends_with(".sh") => self.line(call.directory, &Word::whole(&source)),
            Ok(source) => {
                let text = Word::whole(&source);
                for line in text.lines() {
                    self.line(call.directory, &text.part(line));
                }
            }
            Err(error) if name.ends_with(".sh") => self.collector.build.cannot_check(error),
            Err(_) => {}
        }
        self.in_script = false;
        Outcome::silent(Status::Success)
    }

    /// Runs the command at the end of `cmake -E`, which starts at word `start`.
    fn launched(&mut self, call: &Call, start: usize, directory: &Path) -> Outcome {
        let settings = call.environment.iter().map(|(name, value)| {
            let mut setting = Word::plain(format!("{name}="));
            setting.append("", value);
            setting
        });
        let command = call.words[start..].iter().filter(|word| *word != "--");
        let words = std::iter::once(Word::plain("env"))
            .chain(settings)
            .chain(command.cloned());
        self.launchers += 1;
        Shell::new(self, directory.into()).run_words(words.collect());
        self.launchers -= 1;
        Outcome::UNKNOWN
    }

    /// Passes a call to the collector. If it is a CUDA command, records its owner.
    fn collect(&mut self, call: Call, is_find_cuda: bool) -> Outcome {
        self.steps.note(&call, &mut self.collector);
        let outcome = self.collector.run(call);
        let commands = &mut self.collector.build.commands;
        let Some(command) = commands.get(self.owners.len()) else {
            return outcome;
        };
        let spelling = command
            .words
            .iter()
            .fold(format!("{:?}", command.directory), |all, word| {
                all + "\0" + word
            });
        // CMake repeats a custom command in every target and configuration that needs it. Keep one
        // copy.
        if self.seen.insert(spelling) {
            self.owners.push(self.owner_of(
                &self.collector.build.commands[self.owners.len()],
                is_find_cuda,
            ));
        } else {
            commands.pop();
        }
        outcome
    }

    fn owner_of(&self, command: &Command, is_find_cuda: bool) -> Owner {
        let output = command
            .outputs()
            .pop()
            .unwrap_or_default()
            .to_string_lossy()
            .replace('\\', "/");
        let owner = target_in(&output);
        let has_short_folder = regex::regex!(r"(^|/)\.o/[0-9a-f]+/").is_match(&output);
        let is_compiled_by_cmake = (owner.is_some() || has_short_folder || self.is_compile_rule)
            && command.words.iter().any(|word| {
                matches!(
                    word.as_str(),
                    "-forward-unknown-to-host-compiler" | "-x" | "-MT"
                )
            });
        let kind = if is_find_cuda {
            OwnerKind::FindCuda
        } else if is_compiled_by_cmake {
            OwnerKind::Language
        } else {
            OwnerKind::Custom
        };
        let binary_folder =
            owner.map_or(command.directory.to_path_buf(), |(folder, _)| folder.into());
        Owner {
            kind,
            language: if kind == OwnerKind::Language {
                Language::of(command, self.cache)
            } else {
                Language::Cuda
            },
            target: owner
                .map(|(_, target)| target.to_owned())
                .or(self.target.clone()),
            source_folder: self.source_folder(&binary_folder),
        }
    }

    /// The first line of each `cmake_install.cmake` names the matching source directory.
    fn source_folder(&self, binary_folder: &Path) -> PathBuf {
        let script = if binary_folder.starts_with(self.directory) {
            self.context
                .files
                .read(&binary_folder.join("cmake_install.cmake"))
                .ok()
        } else {
            None
        };
        let named = script.and_then(|script| {
            Some(PathBuf::from(
                script.text.lines().next()?.split_once("directory: ")?.1,
            ))
        });
        let mirrored = || {
            self.source_directory.join(
                binary_folder
                    .strip_prefix(self.directory)
                    .unwrap_or(Path::new("")),
            )
        };
        named
            .filter(|folder| {
                folder.starts_with(self.source_directory) || is_generated_or_fetched(folder)
            })
            .unwrap_or_else(mirrored)
    }

    fn script(&mut self, name: &str, call: &Call) -> Option<Word> {
        let path = resolve(call.directory, name);
        match self.context.files.read(&path) {
            Ok(source) => Some(Word::whole(&source)),
            Err(error) if name.contains("_generated_") => {
                self.collector.build.cannot_check(error);
                None
            }
            Err(_) => None,
        }
    }
}

/// Extracts the directory and the target from `folder/CMakeFiles/target.dir/...`.
fn target_in(path: &str) -> Option<(&str, &str)> {
    let (folder, rest) = path.rsplit_once("CMakeFiles/")?;
    Some((folder, rest.split_once(".dir/")?.0))
}

/// Extracts the target from a rule such as `CUDA_COMPILER__ops_unscanned_Release`. With short object
/// folders, no path has it.
fn target_of_rule(rule: &str) -> Option<&str> {
    let found = regex::regex!(r"^\w+_COMPILER__(.+?)(_(un)?scanned)?_[^_]*$").captures(rule)?;
    Some(found.get(1)?.as_str())
}

impl Host for TreeReader<'_> {
    fn run(&mut self, call: Call) -> Outcome {
        let arguments: Vec<&str> = call.words[1..].iter().map(Word::as_str).collect();
        const MOST_LAUNCHERS: usize = 4;
        let may_launch = self.launchers < MOST_LAUNCHERS;
        match (program_name(&call.words[0]), arguments.as_slice()) {
            ("cmake", ["-E", "cmake_link_script", name, ..]) if !self.in_script => {
                self.generated_script(name, &call)
            }
            // Under Ninja, CMake moves a long custom command to a script.
            ("sh", [name, _])
                if !self.in_script && name.contains("CMakeFiles/") && name.ends_with(".sh") =>
            {
                self.generated_script(name, &call)
            }
            ("cmake", ["-E", "env" | "time", _, ..]) if may_launch => {
                self.launched(&call, 3, call.directory)
            }
            ("cmake", ["-E", "chdir", folder, _, ..]) if may_launch => {
                self.launched(&call, 4, &resolve(call.directory, folder))
            }
            ("cmake", ["-E", "__run_co_compile", ..])
                if may_launch
                    && let Some(end) = arguments.iter().position(|word| *word == "--") =>
            {
                self.launched(&call, end + 2, call.directory)
            }
            ("cmake", [.., "-P", name]) => {
                match self
                    .script(name, &call)
                    .and_then(|script| find_cuda::command(&script, &arguments))
                {
                    Some(words) => self.collect(Call { words, ..call }, true),
                    None => self.collect(call, false),
                }
            }
            _ => self.collect(call, false),
        }
    }

    fn variable(&mut self, name: &str) -> Option<Word> {
        self.collector.variable(name)
    }

    fn write(&mut self, path: &Path, text: Word, append: bool) {
        self.collector.write(path, text, append);
    }

    fn cannot_follow(&mut self, error: Error) {
        self.collector.cannot_follow(error);
    }
}
