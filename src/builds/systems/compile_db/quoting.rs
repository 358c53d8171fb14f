//! Splits the `command` of a compile database into words.
//!
//! By the format's specification, only the double quote and the backslash are special. Real
//! generators also write single quotes, and some copy a whole shell command.

use crate::base::{Traced, Word};

/// Returns `None` if the text needs a shell, or has a double quote that is not closed.
pub(crate) fn words(text: &Word) -> Option<Vec<Word>> {
    let mut words = Vec::new();
    let mut rest = text.trim_ascii_start();
    while !rest.is_empty() {
        let (word, length) = first_word(text, rest)?;
        let written = &rest[..length];
        if needs_shell(written) || words.is_empty() && written.contains('=') {
            return None;
        }
        words.push(word);
        rest = rest[length..].trim_ascii_start();
    }
    Some(words)
}

/// Whether a word is an operator or an expansion. The value of a macro can hold any character.
fn needs_shell(written: &str) -> bool {
    let is_macro = written.trim_start_matches(['"', '\'']).starts_with("-D");
    // `$ORIGIN` is for the loader.
    let expands = |(at, mark): (usize, &str)| mark != "$" || !written[at..].starts_with("$ORIGIN");
    let operator = written.trim_start_matches(['1', '2']);
    operator.starts_with(['&', '|', '<', '>', '(', '#'])
        || !is_macro
            && (written.ends_with(';')
                || written.match_indices(['$', '`', '*']).any(expands)
                || written.contains("&&"))
}

/// The word at the start of `rest`, and its length as written.
fn first_word(text: &Word, rest: &str) -> Option<(Word, usize)> {
    let bytes = rest.as_bytes();
    let mut word = Traced::default();
    let mut from = 0;
    let mut at = 0;
    let mut is_quoted = false;
    let mut keep = |from: usize, to: usize| text.part(&rest[from..to]).append_to(&mut word);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'\\'
                if !is_quoted || matches!(bytes.get(at + 1), Some(b'"' | b'\\' | b'$' | b'`')) =>
            {
                keep(from, at);
                from = at + 1;
                at += 1;
            }
            b'"' => {
                keep(from, at);
                from = at + 1;
                is_quoted = !is_quoted;
            }
            _ if is_quoted => {}
            // A quote after a letter is an apostrophe, except after an option such as `-D`.
            b'\'' if at <= 2 || !bytes[at - 1].is_ascii_alphanumeric() => {
                if let Some(length) = rest[at + 1..].find('\'') {
                    keep(from, at);
                    keep(at + 1, at + 1 + length);
                    at += 1 + length;
                    from = at + 1;
                }
            }
            b'\n' => return None,
            _ if byte.is_ascii_whitespace() => break,
            _ => {}
        }
        at += 1;
    }
    let end = at.min(rest.len());
    if from == 0 {
        return Some((text.part(&rest[..end]), end));
    }
    keep(from, end);
    if is_quoted {
        return None;
    }
    Some((word.into(), end))
}
