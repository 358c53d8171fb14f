//! All that a compiler takes as arguments: its command line, the environment and options files.

use super::{Compiler, Gap};
use crate::base::limits::OPTIONS_FILES;
use crate::base::text::Word;

/// The variables that give nvcc flags: before its own, after them, two for ptxas and one for cicc.
pub const FLAGS_VARIABLES: [&str; 5] = [
    "NVCC_PREPEND_FLAGS",
    "NVCC_APPEND_FLAGS",
    "OCG_FLAGS",
    "PTXAS_FLAGS",
    "NVVM_FLAGS",
];

/// What a compiler reads besides its arguments.
pub struct Surroundings<'a> {
    /// The values of `FLAGS_VARIABLES`.
    pub variables: [Option<Word>; FLAGS_VARIABLES.len()],
    /// The words of an options file, or why it cannot be read.
    pub options_file: &'a mut dyn FnMut(&str) -> Result<Vec<Word>, String>,
}

/// A stream of arguments into which options files are spliced.
pub struct ArgumentStream<'a> {
    pending: Vec<Word>,
    files: &'a mut dyn FnMut(&str) -> Result<Vec<Word>, String>,
    files_read: usize,
    /// What the environment gives these tools, after what the command passes on.
    pub ptxas: Vec<Word>,
    pub cicc: Vec<Word>,
    pub gaps: Vec<Gap>,
}

impl<'a> ArgumentStream<'a> {
    pub fn new(compiler: Compiler, words: &[Word], surroundings: Surroundings<'a>) -> Self {
        let [prepended, appended, ocg, ptxas, cicc] = surroundings
            .variables
            .map(|flags| flags.filter(|_| compiler.is_nvcc()));
        let mut pending: Vec<Word> = prepended
            .iter()
            .flat_map(|flags| flags.pieces(char::is_whitespace))
            .collect();
        pending.extend_from_slice(words);
        pending.extend(
            appended
                .iter()
                .flat_map(|flags| flags.pieces(char::is_whitespace)),
        );
        pending.reverse();
        let mut gaps = Vec::new();
        // nvcc starts its tools through a shell, which takes quotes off.
        let separates = |c: char| c.is_whitespace() || matches!(c, '"' | '\'');
        let [ptxas, cicc] = [&[ocg, ptxas][..], &[cicc]].map(|variables| {
            let mut words: Vec<Word> = variables
                .iter()
                .flatten()
                .flat_map(|flags| flags.pieces(separates))
                .collect();
            gaps.extend(
                words
                    .extract_if(.., |word| is_opaque(word))
                    .map(Gap::Unknown),
            );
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

    /// The next word as it stands, for an option's value.
    pub fn value(&mut self) -> Option<Word> {
        self.pending.pop()
    }

    /// The next option or input, after `@file` and words that cannot be known.
    pub fn next(&mut self) -> Option<Word> {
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

    pub fn splice(&mut self, names: Vec<Word>) {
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

/// Whether an unknown word may be an option, and not just a path.
fn is_opaque(word: &Word) -> bool {
    word.starts_with(crate::base::text::UNKNOWN) && !word.contains(['/', '.'])
}
