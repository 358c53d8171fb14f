//! Picks the flags that the rules judge out of a build's options, and finds them in its text.

use crate::base::{UNKNOWN, Word};
use crate::builds::{names_line_flag, yields_paths, yields_targets};
use crate::toolchain::{is_debug_flag, is_line_flag, resembles_line_flag, takes_value};
use regex::regex;

#[derive(Clone)]
pub(crate) struct DeclaredFlag {
    pub word: Word,
    /// Otherwise it depends on a condition that is unknown.
    pub is_certain: bool,
}

/// The flags in `text` that give line information, or that can hold such a flag.
pub(crate) fn mentions(text: &Word) -> impl Iterator<Item = Word> {
    let pieces = regex!(r"[\w-]+").find_iter(text);
    let flags = pieces
        .map(|piece| piece.as_str())
        .filter(|piece| may_affect_lines(piece));
    flags.map(|piece| text.part(piece))
}

fn may_affect_lines(piece: &str) -> bool {
    is_line_flag(piece) || is_debug_flag(piece) || matches!(piece, "-optf" | "--options-file")
}

/// Whether the option passes its value to another tool.
fn forwards(word: &str) -> bool {
    regex!(r"^(-X[a-z]+|--[a-z]+-options|-Werror|--Werror|-dopt|--dopt)$").is_match(word)
}

pub(crate) fn is_relevant(word: &Word) -> bool {
    let value = word.rsplit(['=', ',']).next().unwrap_or(word);
    word.starts_with(['-', '–', '—'])
        && (mentions(word).next().is_some()
            || value.starts_with(['-', '–', '—']) && resembles_line_flag(value)
            || regex!(r"suppress-debug-info|^--?dopt|all-warnings|ptxas.*-O0|-Ofc|Ofast-compile")
                .is_match(word))
}

/// Keeps the relevant flags. The other options are often partly unknown, and the compiler model
/// would misread what is left of them.
pub(crate) fn relevant(all: impl IntoIterator<Item = DeclaredFlag>) -> Vec<DeclaredFlag> {
    let mut kept = Vec::new();
    let mut previous = None::<DeclaredFlag>;
    for mut flag in all {
        let word = &flag.word;
        let option = previous.take().filter(|last| takes_value(&last.word));
        match option {
            Some(mut option) if forwards(&option.word) => {
                let mut joined = Word::plain(format!("{}=", option.word));
                joined.append("", word);
                if is_relevant(&joined) {
                    flag.is_certain &= option.is_certain && word.is_known();
                    option.is_certain = flag.is_certain;
                    if flag.is_certain {
                        kept.push(option);
                    }
                    kept.push(flag);
                }
            }
            Some(_) if !word.starts_with('-') => {}
            _ if may_be_any_flag(word)
                || word.contains("-optf")
                || word.contains("-options-file") =>
            {
                flag.is_certain = false;
                kept.push(flag);
            }
            _ if is_relevant(word) && !takes_value(word) => {
                flag.is_certain &= word.is_known();
                kept.push(flag);
            }
            _ => previous = Some(flag),
        }
    }
    kept
}

/// The known words that no rule judges, and whether each is certain. They show whether a fix or a switch changes anything else.
pub(crate) fn unjudged(flags: &[DeclaredFlag]) -> Vec<(&str, bool)> {
    let mut others = Vec::new();
    for DeclaredFlag { word, is_certain } in flags {
        if word.is_known() && !is_relevant(word) && !takes_value(word) {
            others.push((word.as_str(), *is_certain));
        }
    }
    others
}

/// Unknown text without a place comes from the build tool itself, which adds no line flag.
fn may_be_any_flag(word: &Word) -> bool {
    word.starts_with(UNKNOWN)
        && word.unknowns().next().is_some_and(|first| {
            let is_harmless = yields_paths(&first) || yields_targets(&first);
            first.span().is_some() && (!is_harmless || names_line_flag(&first))
        })
}
