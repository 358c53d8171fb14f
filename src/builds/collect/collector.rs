//! Collects the CUDA compiler, profiler and disassembler commands among the programs that a build
//! starts.

use super::image::image_at;
use super::indirect::{MPI_VARIABLES, is_mpi_wrapper};
use super::unrecognized::{self, Sign};
use crate::base::{
    BUILD_BYTES, Error, LINE_BYTES, Traced, UNKNOWN, Unchecked, Word, extension, resolve,
};
use crate::builds::Context;
use crate::builds::{Build, Command, Origin, Repackaging};
use crate::shell::{self, Call, Host, Outcome, Status};
use crate::toolchain::{
    self, Compiler, DisassemblerInput, FLAGS_VARIABLES, ProfilingCommand, Program, Stage,
    Surroundings, is_cu_file, program_name,
};
use regex::regex;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

pub(crate) struct Collector<'a> {
    pub build: Build,
    pub context: Context<'a>,
    /// Files that the build itself writes, such as options files.
    written: FxHashMap<PathBuf, Word>,
    written_names: FxHashSet<std::ffi::OsString>,
    options_files: FxHashMap<PathBuf, Result<Vec<Word>, String>>,
    images: FxHashMap<PathBuf, DisassemblerInput>,
    /// Whether `FLAGS_VARIABLES` from the linter's environment apply. They apply to a build file,
    /// but not to a log, because that build has already run.
    inherits_environment: bool,
    /// The approximate memory used by the build, shared with the collectors of its other parts.
    pub kept_bytes: Arc<AtomicUsize>,
    /// Set while the commands come from `$(shell)`, which is meant to ask and not to build.
    pub is_querying: bool,
    /// Whether a step that may compile CUDA was reported.
    pub has_hidden_step: bool,
}

impl<'a> Collector<'a> {
    pub(crate) fn new(build: Build, context: Context<'a>) -> Self {
        let inherits_environment = !matches!(build.origin, Origin::Log | Origin::Run);
        Self {
            build,
            context,
            written: FxHashMap::default(),
            written_names: FxHashSet::default(),
            options_files: FxHashMap::default(),
            images: FxHashMap::default(),
            inherits_environment,
            kept_bytes: Arc::default(),
            is_querying: false,
            has_hidden_step: false,
        }
    }

    /// Adds the memory for these words to the total. Returns whether the total is within the limit.
    fn has_room_for(&mut self, words: &[Word]) -> bool {
        // Each item of a list is later stored as a separate word.
        let bytes = 1024
            + words
                .iter()
                .map(|word| 32 + word.memory() + 96 * count_separators(word))
                .sum::<usize>();
        let fits = self.kept_bytes.fetch_add(bytes, Relaxed) + bytes <= BUILD_BYTES;
        if !fits {
            self.build.cannot_check(too_many_commands(&self.build.path));
        }
        fits
    }

    pub(crate) fn is_full(&self) -> bool {
        self.kept_bytes.load(Relaxed) > BUILD_BYTES
    }

    pub(crate) fn has_read_options_file(&self) -> bool {
        !self.options_files.is_empty()
    }

    /// Whether the build has written a file with this name in any folder.
    pub(crate) fn has_written_any(&self, name: &str) -> bool {
        self.written_names.contains(std::ffi::OsStr::new(name))
    }

    pub(crate) fn written(&self, path: &Path) -> Option<&Word> {
        self.written.get(path)
    }

    /// The value of one of `FLAGS_VARIABLES` in the linter's environment, if it applies to this
    /// build.
    fn inherited(&mut self, name: &str) -> Option<Word> {
        let value = self
            .context
            .environment
            .get(name)
            .filter(|value| self.inherits_environment && !value.is_empty())?;
        self.build.coverage.assume(format!(
            "the build runs with {name}={value}, as set in the current environment"
        ));
        Some(value.clone())
    }

    fn flags_variable(&mut self, name: &str, call: &Call) -> Option<Word> {
        let set_by_build = call
            .environment
            .iter()
            .rev()
            .find(|(variable, _)| variable == name);
        let value = set_by_build
            .map(|(_, value)| value.clone())
            .or_else(|| self.inherited(name));
        value.filter(|value| !value.is_empty() && self.has_room_for(std::slice::from_ref(value)))
    }

    fn compile(&mut self, compiler: Compiler, call: Call) {
        let surroundings = Surroundings {
            program: &call.words[0],
            variables: FLAGS_VARIABLES.map(|name| self.flags_variable(name, &call)),
            options_file: &mut |name| {
                let words = self.options_file(resolve(call.directory, name))?;
                Ok(if self.has_room_for(&words) {
                    words
                } else {
                    Vec::new()
                })
            },
        };
        let Some(run) = toolchain::analyze(compiler, &call.words[1..], surroundings) else {
            return;
        };
        let has_work = !run.sources.is_empty() || !run.inputs.is_empty() || !run.gaps.is_empty();
        if (has_work || run.stage == Stage::Nothing) && self.has_room_for(&call.words) {
            self.build.commands.push(Command {
                directory: call.directory.clone(),
                words: call.words,
                invocation: run,
                marks: Vec::new(),
                is_conditional: call.is_conditional,
                is_doubtful: call.is_doubtful,
                alternative_of: None,
            });
        }
    }

    fn options_file(&mut self, path: PathBuf) -> Result<Vec<Word>, String> {
        if let Some(text) = self.written.get(&path).cloned() {
            self.options_files.entry(path).or_insert(Ok(Vec::new()));
            let fits = self.has_room_for(std::slice::from_ref(&text));
            return Ok(if fits {
                shell::double_quoted_words(&text)
            } else {
                Vec::new()
            });
        }
        let read = |path: &PathBuf| match self.context.files.read(path) {
            Ok(source) => Ok(shell::double_quoted_words(&Word::whole(&source))),
            Err(error) => Err(error.message),
        };
        self.options_files
            .entry(path)
            .or_insert_with_key(read)
            .clone()
    }

    fn note_profiling(&mut self, call: &Call) {
        let mut image = |name: &Word| {
            self.images
                .entry(resolve(call.directory, name))
                .or_insert_with_key(|path| image_at(path))
                .clone()
        };
        let text_of = |name: &str| {
            Some(Word::whole(
                &self
                    .context
                    .files
                    .read(&resolve(call.directory, name))
                    .ok()?,
            ))
        };
        if let Some(command) = ProfilingCommand::read(&call.words, &mut image, &text_of)
            && self.has_room_for(&command.words)
        {
            let text = command.words.iter().map(Word::to_string).collect();
            self.build
                .profiling
                .entry((call.directory.clone(), text))
                .or_insert(command);
        }
    }

    /// Logs are excluded, because the log reader accounts for the lines that it does not understand.
    fn account_for(&mut self, call: &Call) {
        if self.build.origin == Origin::Log {
            return;
        }
        let program = &call.words[0];
        match unrecognized::sign_of(call) {
            Some(Sign::Compiles(why)) => self.report_hidden(program, &why),
            Some(Sign::NamesSource) => self.build.coverage.assume(format!(
                "`{}` does not compile the CUDA sources that it is given",
                program.part(program_name(program))
            )),
            None => {}
        }
    }

    /// Reports a step that may compile CUDA with commands that cannot be seen.
    pub(crate) fn report_hidden(&mut self, program: &Word, why: &str) {
        self.report_hidden_file(program, why, None);
    }

    pub(crate) fn report_hidden_file(&mut self, program: &Word, why: &str, file: Option<PathBuf>) {
        let error = Error::hidden(why).at(program.span());
        self.build.cannot_check(Unchecked {
            hidden_file: file,
            ..error.with_step("check the files that it builds, or a verbose build log")
        });
        self.has_hidden_step = true;
    }

    /// Whether text that names a compiler counts as a build. A query often asks for the compiler's
    /// version or path, so its text must also name a source.
    pub(crate) fn may_build(&self, text: &str) -> bool {
        !self.is_querying || regex!(r"(?-u)\.cu\b").is_match(text)
    }

    /// A query often compiles a small test program. It builds a part of the project only if it
    /// compiles one of the project's kernels.
    fn is_compiler_test(&self, call: &Call) -> bool {
        let has_kernel = |word: &Word| {
            let path = resolve(call.directory, word);
            is_cu_file(word)
                && !toolchain::is_probe(word)
                && self.written(&path).is_none()
                && self
                    .context
                    .files
                    .read(&path)
                    .is_ok_and(|source| source.text.contains("__global__"))
        };
        self.is_querying
            && (call.words.iter().any(|word| word == "/dev/null")
                || !call.words.iter().any(has_kernel))
    }

    /// The device compiler that the environment tells an MPI wrapper to start.
    fn behind_mpi_wrapper(&mut self, call: &Call) -> Option<Compiler> {
        let wrapper = Some(program_name(&call.words[0])).filter(|name| is_mpi_wrapper(name))?;
        let language = match wrapper {
            _ if wrapper.contains("xx") || wrapper.contains("++") || wrapper.contains("CC") => {
                "_CXX"
            }
            _ if wrapper.contains("cc") => "_CC",
            _ => "_FC",
        };
        let mut names = MPI_VARIABLES.iter().filter(|name| name.ends_with(language));
        names.find_map(|name| {
            let (_, value) = call.environment.iter().rfind(|(set, _)| set == name)?;
            let compiler = value
                .split_whitespace()
                .find_map(Compiler::named)
                .filter(|found| *found != Compiler::Clang)?;
            self.build.coverage.assume(format!(
                "`{wrapper}` passes its arguments to `{}`",
                program_name(value)
            ));
            Some(compiler)
        })
    }

    fn repackage(&mut self, directory: &Path, output: &Word, inputs: &[&Word]) {
        let inputs = inputs
            .iter()
            .map(|input| resolve(directory, input))
            .collect();
        self.build.repackaged.push(Repackaging {
            output: resolve(directory, output),
            inputs,
        });
    }
}

fn count_separators(word: &Word) -> usize {
    let count = |a, b| memchr::memchr2_iter(a, b, word.as_bytes()).count();
    count(b',', b' ') + count(b'\t', b'\n')
}

pub(crate) fn too_many_commands(path: &Path) -> Error {
    Error::too_large("the size of the build's commands", BUILD_BYTES).in_file(path)
}

impl Host for Collector<'_> {
    fn run(&mut self, call: Call) -> Outcome {
        let Some(program) = call.words.first() else {
            return Outcome::UNKNOWN;
        };
        if self.is_full() {
            return Outcome::UNKNOWN;
        }
        if self.is_compiler_test(&call) {
            return Outcome::UNKNOWN;
        }
        let mut assumed = None;
        if program.ends_with(UNKNOWN) && call.words[1..].iter().any(|word| is_cu_file(word)) {
            self.build.coverage.assume(format!("`{program}` is nvcc"));
            assumed = Some(Compiler::Nvcc);
        }
        if let Some(compiler) = Compiler::named(program)
            .or(assumed)
            .or_else(|| self.behind_mpi_wrapper(&call))
        {
            self.compile(compiler, call);
            return Outcome {
                status: Status::Success,
                output: None,
            };
        }
        self.note_profiling(&call);
        self.account_for(&call);
        let is_output = |word: &&Word| matches!(extension(word), "o" | "obj" | "a" | "lib" | "ptx");
        let outputs: Vec<&Word> = call.words[1..].iter().filter(is_output).collect();
        match (Program::named(program), outputs.as_slice()) {
            (Some(Program::Copier), [from, to]) if self.has_room_for(&call.words) => {
                self.repackage(call.directory, to, &[from])
            }
            (Some(Program::Archiver), [archive, members @ ..])
                if self.has_room_for(&call.words) =>
            {
                self.repackage(call.directory, archive, members)
            }
            _ => {}
        }
        Outcome::UNKNOWN
    }

    fn cannot_follow(&mut self, error: Error) {
        // A log shows the commands that such a construct ran.
        if self.build.origin != Origin::Log {
            self.build.cannot_check(error);
        }
    }

    fn variable(&mut self, name: &str) -> Option<Word> {
        if !FLAGS_VARIABLES.contains(&name) {
            return None;
        }
        Some(self.inherited(name).unwrap_or_default())
    }

    fn write(&mut self, path: &Path, text: Word, append: bool) {
        if !self.has_room_for(std::slice::from_ref(&text)) {
            return;
        }
        let mut earlier = self.written.remove(path);
        if earlier.is_none() && append {
            earlier = small_file_text(path, self.context);
        }
        let whole = match earlier {
            Some(mut start) if append => {
                start.append("", &text);
                start
            }
            _ => text.clone(),
        };
        // If the text is too long to store, mark the contents as unknown. The old contents would be
        // wrong.
        let kept = if whole.len() > LINE_BYTES {
            Traced::unknown(text.span()).into()
        } else {
            whole
        };
        self.written_names
            .extend(path.file_name().map(ToOwned::to_owned));
        self.written.insert(path.to_owned(), kept);
    }
}

fn small_file_text(path: &Path, context: Context) -> Option<Word> {
    let file = path.metadata().ok()?;
    if !file.is_file() || file.len() > LINE_BYTES as u64 {
        return None;
    }
    Some(Word::whole(&context.files.read(path).ok()?))
}
