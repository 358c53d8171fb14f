//! Parses the syntax of Makefile lines before expansion: continuations, comments and assignments.

use crate::base::{Traced, Word, ends_escaped};

pub(crate) const BLANK: [char; 2] = [' ', '\t'];

/// Splits text into logical lines. The backslash-newline pairs stay in the text.
pub(crate) fn logical(text: &Word) -> impl Iterator<Item = Word> + '_ {
    text.continued(text.split('\n'), b'\\')
}

/// Replaces each continuation and the whitespace around it with one space.
pub(crate) fn collapsed(line: &Word) -> Word {
    if !line.contains('\n') {
        return line.clone();
    }
    let mut text = Traced::default();
    for (index, piece) in line.split_inclusive('\n').enumerate() {
        let piece = if index > 0 {
            piece.trim_start_matches(BLANK)
        } else {
            piece
        };
        match piece.trim_end_matches(['\r', '\n']).strip_suffix('\\') {
            Some(kept) if piece.ends_with('\n') => {
                line.part(kept.trim_end_matches(BLANK)).append_to(&mut text);
                text.push_plain(if text.ends_with(' ') { "" } else { " " });
            }
            _ => line.part(piece).append_to(&mut text),
        }
    }
    text.into()
}

/// Prepares a recipe line. Continuations stay for the shell, but the tab after each one is removed.
/// Continuations inside a variable reference are collapsed.
pub(crate) fn recipe(line: &Word) -> Word {
    if !line.contains('\n') {
        return line.clone();
    }
    let mut text = Traced::default();
    let mut from = 0;
    let mut at = 0;
    while let Some(found) = line[at..].find(['$', '\n']) {
        at += found;
        let end = if line[at..].starts_with('$') {
            reference_end(line, at).unwrap_or(line.len())
        } else {
            at + 1
        };
        line.slice(from..at).append_to(&mut text);
        if line[at..].starts_with('$') {
            collapsed(&line.slice(at..end))
        } else {
            line.slice(at..end)
        }
        .append_to(&mut text);
        from = end + usize::from(line[at..].starts_with("\n\t"));
        at = from;
    }
    line.slice(from..line.len()).append_to(&mut text);
    text.into()
}

pub(crate) fn opens_conditional(directive: &str) -> bool {
    matches!(directive, "ifeq" | "ifneq" | "ifdef" | "ifndef")
}

/// The end of the reference whose `$` is at `start`. `None` if it is never closed.
pub(crate) fn reference_end(text: &str, start: usize) -> Option<usize> {
    let (open, close) = match text[start + 1..].chars().next() {
        Some('(') => (b'(', b')'),
        Some('{') => (b'{', b'}'),
        other => return Some(start + 1 + other.map_or(0, char::len_utf8)),
    };
    let mut depth = 0usize;
    let length = memchr::memchr2_iter(open, close, &text.as_bytes()[start..]).find(|&at| {
        depth = if text.as_bytes()[start + at] == open {
            depth + 1
        } else {
            depth - 1
        };
        depth == 0
    })?;
    Some(start + length + 1)
}

/// Finds the first byte in `wanted` that is not escaped and not inside a variable reference.
pub(crate) fn find(text: &str, wanted: &[u8]) -> Option<usize> {
    let mut at = 0;
    loop {
        at += text.as_bytes()[at..]
            .iter()
            .position(|byte| *byte == b'$' || wanted.contains(byte))?;
        match text.as_bytes()[at] {
            b'$' => at = reference_end(text, at)?,
            _ if ends_escaped(&text[..at], b'\\') => at += 1,
            _ => return Some(at),
        }
    }
}

pub(crate) fn without_comment(line: &Word) -> Word {
    if !line.contains('#') {
        return line.clone();
    }
    let line = line.slice(0..find(line, b"#").unwrap_or(line.len()));
    let mut text = Traced::default();
    let mut from = 0;
    for (at, _) in line.match_indices("\\#") {
        line.slice(from..at).append_to(&mut text);
        from = at + 1;
    }
    line.slice(from..line.len()).append_to(&mut text);
    text.into()
}

/// The first word of a line and the remaining text, both without leading whitespace.
pub(crate) fn split_word(line: &Word) -> (&str, Word) {
    let text = line.trim_start();
    let (first, rest) = text.split_at(text.find(char::is_whitespace).unwrap_or(text.len()));
    (first, line.part(rest.trim_start()))
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum AssignmentKind {
    Recursive,
    Simple,
    /// Expanded at once, and recursive afterward.
    Escaped,
    Append,
    Conditional,
    Shell,
}

#[derive(Debug, Clone)]
pub(crate) struct Assignment {
    pub name: Word,
    pub operator: AssignmentKind,
    pub value: Word,
    /// From the name to the end of the value. `None` for a `define`.
    pub line: Option<Word>,
}

pub(crate) fn assignment(line: &Word) -> Option<Assignment> {
    const OPERATORS: [(&str, AssignmentKind); 7] = [
        ("=", AssignmentKind::Recursive),
        (":=", AssignmentKind::Simple),
        ("::=", AssignmentKind::Simple),
        (":::=", AssignmentKind::Escaped),
        ("+=", AssignmentKind::Append),
        ("?=", AssignmentKind::Conditional),
        ("!=", AssignmentKind::Shell),
    ];
    let text = line.trim_start();
    let stop = find(text, b"=: \t")?;
    let name = if text[stop..].starts_with('=') {
        text[..stop]
            .strip_suffix(['+', '?', '!'])
            .unwrap_or(&text[..stop])
    } else {
        &text[..stop]
    };
    let rest = text[name.len()..].trim_start_matches(BLANK);
    let (value, operator) = OPERATORS
        .iter()
        .find_map(|(spelling, operator)| Some((rest.strip_prefix(spelling)?, *operator)))?;
    Some(Assignment {
        name: line.part(name),
        operator,
        value: line.part(value.trim_start_matches(BLANK)),
        line: Some(line.part(text.trim_end())),
    })
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Modifiers {
    pub export: Option<bool>,
    pub overrides: bool,
    pub private: bool,
}

/// Removes leading `export`, `unexport`, `override` and `private` keywords, unless the keyword is
/// the name of the assigned variable.
pub(crate) fn modifiers(line: &Word) -> (Modifiers, Word) {
    let mut modifiers = Modifiers::default();
    let mut rest = line.clone();
    loop {
        let (first, after) = split_word(&rest);
        match first {
            "export" | "unexport" | "override" | "private" if assignment(&rest).is_some() => {
                return (modifiers, rest);
            }
            "export" | "unexport" => modifiers.export = Some(first == "export"),
            "override" => modifiers.overrides = true,
            "private" => modifiers.private = true,
            _ => return (modifiers, rest),
        }
        rest = after;
    }
}
