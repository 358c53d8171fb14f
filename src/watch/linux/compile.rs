//! Reads the command of a compiler that is about to start, while its options files still exist.

use super::process::WatchedProcess;
use crate::base::{Files, Word, disk, resolve};
use crate::shell::double_quoted_words;
use crate::toolchain::{
    self, Compiler, FLAGS_VARIABLES, Gap, Invocation, Lines, Slowdown, Stage, Surroundings,
    is_probe,
};
use crate::watch::journal::{Addition, RecordedCompile, WithholdReason};
use std::ops::Range;
use std::path::PathBuf;

/// A change to a compiler's arguments.
#[derive(Clone)]
pub(super) enum ArgumentEdit {
    Add(&'static str),
    Remove(&'static str),
    Replace { old: String, new: String },
}

impl ArgumentEdit {
    /// `items` has one item for each of `words`, and `item_of` makes one for a new word.
    pub(super) fn apply_all<T>(
        edits: &[Self],
        words: &[impl AsRef<str>],
        items: &mut Vec<T>,
        mut item_of: impl FnMut(&str) -> T,
    ) {
        let mut words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
        for edit in edits {
            if let Some((range, new)) = edit.splice_in(&words) {
                items.splice(range.clone(), new.map(&mut item_of));
                words.splice(range, new);
            }
        }
    }

    /// The words to take out, and the word to put there.
    fn splice_in(&self, words: &[&str]) -> Option<(Range<usize>, Option<&str>)> {
        let last = |wanted: &str| words.iter().rposition(|word| *word == wanted);
        match self {
            // The last flag of a kind wins. For clang, only files follow `--`.
            Self::Add(flag) => {
                let end = match last("--") {
                    Some(at) if *flag == Compiler::Clang.line_flag() => at,
                    _ => words.len(),
                };
                Some((end..end, Some(flag)))
            }
            Self::Remove(flag) => last(flag).map(|at| (at..at + 1, None)),
            Self::Replace { old, new } => last(old).map(|at| (at..at + 1, Some(new.as_str()))),
        }
    }
}

pub(super) struct CompilerCommand<'a> {
    compiler: Compiler,
    process: &'a WatchedProcess,
    directory: PathBuf,
    words: Vec<Word>,
    variables: [Option<Word>; FLAGS_VARIABLES.len()],
    files: Files,
}

impl<'a> CompilerCommand<'a> {
    pub(super) fn new(compiler: Compiler, process: &'a WatchedProcess, words: Vec<Word>) -> Self {
        let environment = process.environment();
        let variable = |name| {
            let value = environment
                .value(name)
                .filter(|value| compiler.is_nvcc() && !value.is_empty());
            value.map(|value| Word::plain(value.to_string_lossy()))
        };
        Self {
            compiler,
            process,
            directory: process.directory(),
            words,
            variables: FLAGS_VARIABLES.map(variable),
            files: Files::default(),
        }
    }

    fn options_file(&self, name: &str) -> Result<Vec<Word>, String> {
        let source = self.files.read(&self.process.file(name));
        Ok(double_quoted_words(&Word::whole(
            &source.map_err(|error| error.message)?,
        )))
    }

    fn edited(&self, edit: ArgumentEdit) -> Vec<Word> {
        let mut words = self.words.clone();
        let texts: Vec<&str> = self.words.iter().map(Word::as_str).collect();
        ArgumentEdit::apply_all(&[edit], &texts, &mut words, |word| Word::plain(word));
        words
    }

    pub(super) fn apply(&mut self, edit: ArgumentEdit) {
        self.words = self.edited(edit);
    }

    /// Leaves out nvcc's variables, and returns whether any was set.
    pub(super) fn drop_variables(&mut self) -> bool {
        let variables = std::mem::take(&mut self.variables);
        variables.iter().any(Option::is_some)
    }

    /// Whether a file that the compiler writes lists the source, as `-MD` does for make.
    pub(super) fn lists_dependencies(&self) -> bool {
        let words = self.flattened(self.variables.clone()).unwrap_or_default();
        let asks = |word: &Word| word.starts_with("-M") || word.contains("dependenc");
        words.iter().any(asks)
    }

    /// Returns whether the flag was there.
    pub(super) fn remove_line_flag(&mut self) -> bool {
        let count = self.words.len();
        self.apply(ArgumentEdit::Remove(self.compiler.line_flag()));
        self.words.len() < count
    }

    fn analyzed(&self, words: &[Word]) -> Option<Invocation> {
        let surroundings = Surroundings {
            program: "",
            variables: self.variables.clone(),
            options_file: &mut |name| self.options_file(name),
        };
        toolchain::analyze(self.compiler, &words[1..], surroundings)
    }

    /// `None` unless the command compiles or links device code.
    pub(super) fn invocation(&self) -> Option<Invocation> {
        self.analyzed(&self.words).filter(|run| {
            run.stage != Stage::Nothing && run.sources.len() + run.inputs.len() + run.gaps.len() > 0
        })
    }

    /// The source, if a build system compiles it only to test the compiler.
    pub(super) fn probe(&self, run: &Invocation) -> Option<PathBuf> {
        let first = run.sources.iter().chain(&run.inputs).next()?;
        let mut files = run.sources.iter().chain(&run.output);
        let in_probe_folder = self
            .directory
            .iter()
            .rev()
            .take(2)
            .any(|name| is_probe(&name.to_string_lossy()));
        // The temporary files of NVIDIA's tools have names like those of compiler tests.
        let names_probe =
            |file: &Word| file == "/dev/null" || self.compiler != Compiler::Ptxas && is_probe(file);
        if !(in_probe_folder || files.any(names_probe)) {
            return None;
        }
        Some(resolve(&self.directory, first))
    }

    /// The flag is added only where the model shows that it gives lines and causes no failure.
    pub(super) fn wanted_addition(&self, run: &Invocation) -> Addition {
        let is_unread = |gap: &Gap| matches!(gap, Gap::OptionsFile(..) | Gap::TooManyFiles(_));
        let helps = |changed: Invocation| {
            matches!(changed.lines, Lines::Present)
                && changed.rejections.len() <= run.rejections.len()
        };
        // ptxas warns about `-g` together with the flag.
        let is_debug = |slowdown: &Slowdown| matches!(slowdown, Slowdown::Flag(flag) if flag.word == *"-g" || flag.word == *"--device-debug");
        let with_flag =
            || self.analyzed(&self.edited(ArgumentEdit::Add(self.compiler.line_flag())));
        if !run.compiles_device_code() {
            Addition::NotNeeded
        } else if !run.device_debug.is_empty() {
            Addition::Withheld(WithholdReason::Debugging)
        } else if matches!(run.lines, Lines::Present) {
            Addition::NotNeeded
        } else if run.gaps.iter().any(is_unread) {
            Addition::Withheld(WithholdReason::UnreadOptions)
        } else if run.slowdowns.iter().any(is_debug) && self.stops_at_warnings() {
            Addition::Withheld(WithholdReason::Conflict)
        } else if with_flag().is_some_and(helps) {
            Addition::Added
        } else {
            Addition::Withheld(WithholdReason::Conflict)
        }
    }

    fn stops_at_warnings(&self) -> bool {
        let words = self.flattened(self.variables.clone()).unwrap_or_default();
        let mut words = words.iter().chain(self.variables.iter().flatten());
        words.any(|word| word.contains("Werror") || word.contains("warning-as-error"))
    }

    pub(super) fn ptx_lines(&self, run: &Invocation) -> Vec<(String, bool)> {
        let files = run.assembled();
        files
            .filter_map(|name| Some((name.to_string(), self.ptx_has_lines(name)?)))
            .collect::<Vec<_>>()
    }

    fn ptx_has_lines(&self, name: &Word) -> Option<bool> {
        let search = regex::bytes::regex!(r"(?m-u)^\s*\.loc\s");
        disk::map(&self.process.file(name.as_str()), |text| {
            search.is_match(text)
        })
        .ok()
    }

    fn flattened(&self, variables: [Option<Word>; FLAGS_VARIABLES.len()]) -> Option<Vec<Word>> {
        let options_file = &mut |name: &str| self.options_file(name);
        let surroundings = Surroundings {
            program: "",
            variables,
            options_file,
        };
        toolchain::without_options_files(self.compiler, &self.words[1..], surroundings)
    }

    pub(super) fn finish(mut self, addition: Addition) -> RecordedCompile {
        // A flag stays in its variable, so that a finding shows where it came from.
        let [prepended, appended, ..] = &mut self.variables;
        let [prepended, appended] =
            [prepended, appended].map(|flags| flags.take_if(|flags| names_options_file(flags)));
        let merged = [prepended.clone(), appended.clone(), None, None, None];
        let arguments = self.flattened(merged).unwrap_or_else(|| {
            self.variables[0] = self.variables[0].take().or(prepended);
            self.variables[1] = self.variables[1].take().or(appended);
            self.words[1..].to_vec()
        });
        let variables = FLAGS_VARIABLES.iter().zip(&self.variables);
        RecordedCompile {
            words: self.words[..1]
                .iter()
                .chain(&arguments)
                .map(|word| word.as_str().to_owned())
                .collect(),
            variables: variables
                .filter_map(|(name, value)| {
                    Some((name.to_string(), value.as_ref()?.as_str().to_owned()))
                })
                .collect(),
            directory: self.directory.to_string_lossy().as_ref().into(),
            addition,
        }
    }
}

fn names_options_file(value: &Word) -> bool {
    value.contains('@') || value.contains("-optf") || value.contains("options-file")
}
