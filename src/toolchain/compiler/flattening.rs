//! Puts the contents of options files into a command, so that it can be read after they are deleted.

use super::nvcc_options;
use super::{ArgumentStream, Compiler, Gap, Surroundings};
use crate::base::Word;

/// Returns the arguments as the compiler reads them, with the flags from its variables. Returns `None`
/// if a file cannot be read.
pub(crate) fn without_options_files(
    compiler: Compiler,
    arguments: &[Word],
    surroundings: Surroundings,
) -> Option<Vec<Word>> {
    let mut stream = ArgumentStream::new(compiler, arguments, surroundings);
    let mut words = Vec::new();
    let has_nvidia_options = compiler.is_nvcc() || compiler == Compiler::Ptxas;
    while let Some(word) = stream.next() {
        if !has_nvidia_options {
            words.push(word);
            continue;
        }
        match nvcc_options::parse(word, &mut stream) {
            Ok(option) if option.spec.name == "options-file" => {
                stream.splice(option.value.pieces(|c| c == ',').collect())
            }
            Ok(option) => words.extend(option.flag().extent),
            Err(word) => words.push(word),
        }
    }
    let is_unread = |gap: &Gap| matches!(gap, Gap::OptionsFile(..) | Gap::TooManyFiles(_));
    if stream.gaps.iter().any(is_unread) {
        return None;
    }
    Some(words)
}
