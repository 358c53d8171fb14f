//! Combines a compiler's arguments from the command line, environment variables and options files.

use super::{Compiler, Gap};
use crate::base::{OPTIONS_FILES, Word};

/// The environment variables that add flags to nvcc, in this order: flags before the command line,
/// flags after it, two variables for ptxas, and one for cicc.
pub(crate) const FLAGS_VARIABLES: [&str; 5] = [
    "NVCC_PREPEND_FLAGS",
    "NVCC_APPEND_FLAGS",
    "OCG_FLAGS",
    "PTXAS_FLAGS",
    "NVVM_FLAGS",
];

/// What a compiler reads besides its arguments.
pub(crate) struct Surroundings<'a> {
    /// The compiler's path, which can show its version.
    pub program: &'a str,
    /// The values of `FLAGS_VARIABLES`.
    pub variables: [Option<Word>; FLAGS_VARIABLES.len()],
    /// Returns the words of an options file, or the reason that it cannot be read.
    pub options_file: &'a mut dyn FnMut(&str) -> Result<Vec<Word>, String>,
}

/// A stream of arguments in which each options file is replaced by its contents.
pub(crate) struct ArgumentStream<'a> {
    pending: Vec<Word>,
    files: &'a mut dyn FnMut(&str) -> Result<Vec<Word>, String>,
    files_read: usize,
    /// The flags from the environment for ptxas and cicc. They follow the command line's flags.
    pub ptxas: Vec<Word>,
    pub cicc: Vec<Word>,
    pub gaps: Vec<Gap>,
}

impl<'a> ArgumentStream<'a> {
    pub(crate) fn new(compiler: Compiler, words: &[Word], surroundings: Surroundings<'a>) -> Self {
        let [prepended, appended, ocg, ptxas, cicc] = if compiler.is_nvcc() {
            surroundings.variables
        } else {
            Default::default()
        };
        let [before, after] = [&prepended, &appended].map(|flags| {
            flags
                .iter()
                .flat_map(|flags| flags.pieces(char::is_whitespace))
        });
        let mut pending: Vec<Word> = before.chain(words.iter().cloned()).chain(after).collect();
        pending.reverse();
        let mut gaps = Vec::new();
        // nvcc runs its tools through a shell, which removes the quotes.
        let separates = |c: char| c.is_whitespace() || matches!(c, '"' | '\'');
        let [ptxas, cicc] = [&[ocg, ptxas][..], &[cicc]].map(|variables| {
            let values = variables.iter().flatten();
            let mut words: Vec<Word> = values.flat_map(|flags| flags.pieces(separates)).collect();
            let opaque = words.extract_if(.., |word| is_opaque(word));
            gaps.extend(opaque.map(Gap::Unknown));
            words
        });
        Self {
            pending,
            files: surroundings.options_file,
            files_read: 0,
            ptxas,
            cicc,
            gaps,
        }
    }

    /// Returns the next word without interpreting it, for use as an option's value.
    pub(crate) fn value(&mut self) -> Option<Word> {
        self.pending.pop()
    }

    /// Returns the next option or input file. Expands `@file`, and records unknown words in `gaps`.
    pub(crate) fn next(&mut self) -> Option<Word> {
        loop {
            let word = self.pending.pop()?;
            if let Some(name) = word.strip_prefix('@') {
                self.splice(vec![word.part(name)]);
            } else if is_opaque(&word) {
                self.gaps.push(Gap::Unknown(word));
            } else {
                return Some(word);
            }
        }
    }

    pub(crate) fn splice(&mut self, names: Vec<Word>) {
        for name in names.into_iter().rev() {
            self.files_read += 1;
            if self.files_read > OPTIONS_FILES {
                self.gaps.push(Gap::TooManyFiles(name));
                self.pending.clear();
                return;
            }
            match (self.files)(&name) {
                Ok(words) => self.pending.extend(words.into_iter().rev()),
                Err(cause) => self.gaps.push(Gap::OptionsFile(name, cause)),
            }
        }
    }
}

/// Whether the word's value is unknown and could be an option. A word that looks like a path is
/// assumed to be a path.
fn is_opaque(word: &Word) -> bool {
    word.starts_with(crate::base::UNKNOWN) && !word.contains(['/', '.'])
}
