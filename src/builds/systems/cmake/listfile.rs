//! Parses a CMake file into commands and records how they are nested. Nothing is evaluated.

use crate::base::{Source, Span, Word};
use std::sync::Arc;

pub(crate) struct Listfile {
    pub source: Arc<Source>,
    pub calls: Vec<ListfileCall>,
}

pub(crate) struct ListfileCall {
    /// In lower case.
    pub name: String,
    /// Without their quotes or brackets.
    pub arguments: Vec<Word>,
    /// One for each argument.
    pub quoting: Vec<Quoting>,
    /// From the command name to the closing parenthesis.
    pub span: Span,
    /// The innermost enclosing block (`if`, `else`, `foreach`, `function`, ...), as an index into
    /// the file's calls.
    pub block: Option<usize>,
    /// Whether the call is inside a function, macro or loop, and so may run for several targets.
    pub repeats: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Quoting {
    None,
    Quotes,
    Bracket,
}

impl ListfileCall {
    pub(crate) fn first(&self) -> &str {
        self.arguments.first().map_or("", Word::as_str)
    }
}

/// The length and the contents of a bracket argument `[==[ ... ]==]` at the start of `text`.
fn bracketed(text: &str) -> Option<(usize, &str)> {
    let equals = text
        .strip_prefix('[')?
        .bytes()
        .take_while(|&byte| byte == b'=')
        .count();
    let rest = text[1 + equals..].strip_prefix('[')?;
    let inner = rest.split(&format!("]{}]", "=".repeat(equals))).next()?;
    Some((text.len().min(inner.len() + 2 * (equals + 2)), inner))
}

/// Skips whitespace and comments.
fn skip(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        let Some(comment) = text.strip_prefix('#') else {
            return text;
        };
        text = &comment[bracketed(comment).map_or_else(
            || comment.find('\n').unwrap_or(comment.len()),
            |(length, _)| length,
        )..];
    }
}

/// The length of `text` up to the first unescaped character that `ends` accepts.
fn length_until(text: &str, mut ends: impl FnMut(char) -> bool) -> usize {
    let mut escaped = false;
    let is_end = |c: char| {
        let was_escaped = std::mem::replace(&mut escaped, false);
        escaped = !was_escaped && c == '\\';
        !was_escaped && ends(c)
    };
    text.find(is_end).unwrap_or(text.len())
}

/// Parses the arguments after `(`. Also returns the text after the matching `)`.
fn arguments<'t>(text: &'t Word, mut rest: &'t str) -> (Vec<(Word, Quoting)>, &'t str) {
    let mut arguments = Vec::new();
    let mut depth = 0usize;
    loop {
        rest = skip(rest);
        let (length, argument) = match (rest.as_bytes().first(), bracketed(rest)) {
            (None, _) => return (arguments, rest),
            (Some(b')'), _) if depth == 0 => return (arguments, &rest[1..]),
            (Some(&bracket @ (b'(' | b')')), _) => {
                depth = if bracket == b'(' {
                    depth + 1
                } else {
                    depth - 1
                };
                (1, &rest[..1])
            }
            (_, Some(found)) => found,
            (Some(b'"'), _) => {
                let length = length_until(&rest[1..], |c| c == '"');
                (rest.len().min(length + 2), &rest[1..=length])
            }
            _ => {
                let mut quoted = false;
                let length = length_until(rest, |c| {
                    quoted ^= c == '"';
                    !quoted && (c.is_whitespace() || matches!(c, '(' | ')' | '#'))
                });
                (length, &rest[..length])
            }
        };
        let quoting = match rest.as_bytes()[0] {
            _ if argument.len() == length => Quoting::None,
            b'"' => Quoting::Quotes,
            _ => Quoting::Bracket,
        };
        arguments.push((text.part(argument), quoting));
        rest = &rest[length..];
    }
}

impl Listfile {
    pub(crate) fn parse(source: &Arc<Source>) -> Self {
        let text = Word::whole(source);
        let mut calls = Vec::<ListfileCall>::new();
        let mut open = Vec::<usize>::new();
        let mut rest = skip(&text);
        while !rest.is_empty() {
            let (name, after) = rest.split_at(
                rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')
                    .unwrap_or(rest.len()),
            );
            let Some(inside) = after.trim_start_matches([' ', '\t']).strip_prefix('(') else {
                rest = skip(
                    rest.split_once('\n')
                        .map_or(&rest[rest.len()..], |(_, next)| next),
                );
                continue;
            };
            let (arguments, after) = arguments(&text, inside);
            let (arguments, quoting) = arguments.into_iter().unzip();
            let span = source.span(text.offset_of(name)..text.offset_of(after));
            let name = name.to_ascii_lowercase();
            if matches!(
                name.as_str(),
                "else"
                    | "elseif"
                    | "endif"
                    | "endforeach"
                    | "endwhile"
                    | "endfunction"
                    | "endmacro"
            ) {
                open.pop();
            }
            let block = open.last().copied();
            let is_loop = |name: &str| matches!(name, "foreach" | "while" | "function" | "macro");
            let repeats =
                block.is_some_and(|block| calls[block].repeats || is_loop(&calls[block].name));
            if is_loop(&name) || matches!(name.as_str(), "if" | "elseif" | "else") {
                open.push(calls.len());
            }
            calls.push(ListfileCall {
                name,
                arguments,
                quoting,
                span,
                block,
                repeats,
            });
            rest = skip(after);
        }
        Self {
            source: source.clone(),
            calls,
        }
    }
}
