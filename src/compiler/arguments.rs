//! All that a compiler takes as arguments: its command line, the environment and options files.

use super::{Compiler, Gap};
use crate::limits::OPTIONS_FILES;
use crate::text::Word;

/// The variables that give nvcc flags: before its own, after them, for ptxas and for cicc.
pub const FLAGS_VARIABLES: [&str; 4] =
    ["NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "PTXAS_FLAGS", "NVVM_FLAGS"];

/// What a compiler reads besides its arguments.
pub struct Surroundings<'a> {
    /// The values of `FLAGS_VARIABLES`.
    pub variables: [Option<Word>; FLAGS_VARIABLES.len()],
    /// The words of an options file, or why it cannot be read.
    pub options_file: &'a mut dyn FnMut(&str) -> Result<Vec<Word>, String>,
}

/// A stream of arguments into which options files are spliced.
pub struct Arguments<'a> {
    pending: Vec<Word>,
    files: &'a mut dyn FnMut(&str) -> Result<Vec<Word>, String>,
    files_read: usize,
    /// What the environment gives these tools, after what the command passes on.
    pub ptxas: Vec<Word>,
    pub cicc: Vec<Word>,
    pub gaps: Vec<Gap>,
}

impl<'a> Arguments<'a> {
    pub fn new(compiler: Compiler, words: &[Word], surroundings: Surroundings<'a>) -> Self {
        let [mut pending, appended, ptxas, cicc] = surroundings.variables.map(|flags| match flags {
            Some(flags) if compiler.is_nvcc() => flags.pieces(char::is_whitespace).collect(),
            _ => Vec::new(),
        });
        pending.extend_from_slice(words);
        pending.extend(appended);
        pending.reverse();
        let mut gaps = Vec::new();
        let [ptxas, cicc] = [ptxas, cicc].map(|mut words| {
            gaps.extend(words.extract_if(.., |word| is_opaque(word)).map(Gap::Unknown));
            words
        });
        Self { pending, files: surroundings.options_file, files_read: 0, ptxas, cicc, gaps }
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
    word.starts_with(crate::text::UNKNOWN) && !word.contains(['/', '.'])
}
