//! Splits command lines in which only double quotes group words, as in Windows commands and options
//! files.

use crate::base::{Traced, Word};

/// Splits by the rules of the Microsoft C runtime: a backslash is special only before a quote.
pub(crate) fn double_quoted_words(text: &Word) -> Vec<Word> {
    let bytes = text.as_bytes();
    let mut words = Vec::new();
    let mut at = 0;
    loop {
        at += bytes[at..]
            .iter()
            .take_while(|byte| byte.is_ascii_whitespace())
            .count();
        if at == bytes.len() {
            return words;
        }
        let mut word = Traced::default();
        let mut from = at;
        let mut quoted = false;
        let start = at;
        while let Some(&byte) = bytes
            .get(at)
            .filter(|byte| quoted || !byte.is_ascii_whitespace())
        {
            if byte == b'"' {
                let backslashes = bytes[from..at]
                    .iter()
                    .rev()
                    .take_while(|&&byte| byte == b'\\')
                    .count();
                text.slice(from..at - backslashes.div_ceil(2))
                    .append_to(&mut word);
                let literal = backslashes % 2 == 1;
                quoted ^= !literal;
                from = at + usize::from(!literal);
            }
            at += 1;
        }
        if from == start {
            words.push(text.slice(start..at));
        } else {
            text.slice(from..at).append_to(&mut word);
            words.push(word.into());
        }
    }
}
