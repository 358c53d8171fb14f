//! Splits a line into approximate words, to classify it before the shell parser reads it.

use crate::base::extension;
use crate::toolchain::{self, Program};

/// The whitespace-separated tokens, with their offsets.
pub(crate) fn tokens(text: &str) -> impl DoubleEndedIterator<Item = (usize, &str)> {
    text.split_ascii_whitespace()
        .map(move |token| (token.as_ptr() as usize - text.as_ptr() as usize, token))
}

/// The arguments of one command. Quoted text stays together. An operator or a comment ends them.
pub(crate) fn arguments(text: &str) -> impl Iterator<Item = &str> {
    let mut quote = None;
    let mut is_escaped = false;
    let separates = move |c: char| {
        match quote {
            _ if is_escaped => {}
            Some(open) if open == c => quote = None,
            None if matches!(c, '"' | '\'') => quote = Some(c),
            _ => {}
        }
        is_escaped = c == '\\' && !is_escaped;
        quote.is_none() && c.is_ascii_whitespace()
    };
    let mut has_ended = false;
    text.split(separates)
        .filter(|word| !word.is_empty())
        .take_while(move |word| {
            let ends = matches!(*word, "&&" | "||" | "|" | ";" | "#");
            !std::mem::replace(&mut has_ended, word.ends_with(';')) && !ends
        })
}

pub(crate) fn bare(token: &str) -> &str {
    token.trim_matches(['"', '\'', '`', '(', ')', '[', ']', ',', ';'])
}

pub(crate) fn is_option(token: &str) -> bool {
    let name = bare(token)
        .strip_prefix('-')
        .map(|name| name.strip_prefix('-').unwrap_or(name));
    name.is_some_and(|name| name.starts_with(|c: char| c.is_ascii_alphabetic()))
}

pub(crate) fn is_cuda_source(token: &str) -> bool {
    let name = bare(token);
    !name.starts_with('-')
        && [".cu", ".cu.cc", ".cu.cpp"]
            .iter()
            .any(|end| name.ends_with(end))
}

/// Whether the token names an input file of a compiler.
pub(crate) fn is_input(token: &str) -> bool {
    const KINDS: [&str; 12] = [
        "cu", "c", "cc", "cpp", "cxx", "o", "obj", "a", "lib", "so", "ptx", "cubin",
    ];
    !token.starts_with('-') && KINDS.contains(&extension(bare(token)))
}

/// Whether the option must be followed by a value. A few nvcc options are excluded, because host
/// tools in the same log use the same names without a value.
pub(crate) fn needs_value(token: &str) -> bool {
    !matches!(token, "-O" | "-m" | "-t" | "-dp" | "-time" | "-Werror")
        && toolchain::takes_value(token)
}

/// The name in `NAME=value`. It must be uppercase, because logs print their own `key=value` fields.
pub(crate) fn assigned_name(token: &str) -> Option<&str> {
    let length = token.find(|c: char| !matches!(c, 'A'..='Z' | '0'..='9' | '_'))?;
    if length == 0 || !token[length..].starts_with('=') {
        return None;
    }
    Some(&token[..length])
}

/// Whether the linter checks the commands of this program.
pub(crate) fn is_tool(program: &str) -> bool {
    Program::named(program).is_some_and(Program::is_checked)
}

pub(crate) fn names_options_file(text: &str) -> bool {
    text.contains('@') || text.contains("-optf") || text.contains("--options-file")
}
