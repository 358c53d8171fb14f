//! Picks the flags that the rules judge out of a build's options, and finds them in its text.

use crate::base::{UNKNOWN, Word};
use crate::builds::{names_line_flag, yields_paths, yields_targets};
use crate::toolchain::{DEBUG_FLAGS, Gap, LINE_FLAGS, resembles_line_flag, takes_value};
use regex::regex;

#[derive(Clone)]
pub(crate) struct Flag {
    pub word: Word,
    /// Otherwise it depends on a condition that is unknown.
    pub is_certain: bool,
}

pub(crate) fn is_line_flag(word: &str) -> bool {
    LINE_FLAGS.contains(&word)
}

pub(crate) fn is_debug_flag(word: &str) -> bool {
    DEBUG_FLAGS.contains(&word)
}

/// The flags in `text` that give line information, or that can hold such a flag.
pub(crate) fn mentions(text: &Word) -> impl Iterator<Item = Word> {
    let pieces = regex!(r"[\w-]+").find_iter(text);
    let is_flag = |piece: &&str| {
        is_line_flag(piece) || is_debug_flag(piece) || matches!(*piece, "-optf" | "--options-file")
    };
    let flags = pieces.map(|piece| piece.as_str()).filter(is_flag);
    flags.map(|piece| text.part(piece))
}

/// Whether `text` has a flag that asks for line information alone.
pub(crate) fn has_mention(text: &str) -> bool {
    LINE_FLAGS.iter().any(|flag| text.contains(flag))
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
pub(crate) fn relevant(all: impl IntoIterator<Item = Flag>) -> Vec<Flag> {
    let mut kept = Vec::new();
    let mut previous = None::<Flag>;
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
                    kept.extend(flag.is_certain.then_some(option).into_iter().chain([flag]));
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

/// Unknown text without a place comes from the build tool itself, which adds no line flag.
fn may_be_any_flag(word: &Word) -> bool {
    let first = word.unknowns().next().filter(|_| word.starts_with(UNKNOWN));
    first.is_some_and(|first| {
        let is_harmless = yields_paths(&first) || yields_targets(&first);
        first.span().is_some() && (!is_harmless || names_line_flag(&first))
    })
}

/// One gap for each different flag that may be passed.
pub(crate) fn gaps<'w>(possible: impl Iterator<Item = (&'w Word, bool)>) -> Vec<Gap> {
    let mut seen = rustc_hash::FxHashSet::default();
    let decides = |word: &Word| !word.is_known() || mentions(word).next().is_some();
    let different =
        possible.filter(|&(word, is_off)| decides(word) && seen.insert((word.as_str(), is_off)));
    let gap = |(word, is_off): (&Word, bool)| Gap::Possible {
        word: word.clone(),
        is_off,
    };
    different.map(gap).collect()
}
