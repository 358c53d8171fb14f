//! Implements the text functions of make. Each word of a result keeps its source location.

use crate::base::{EXPANSION_BYTES, Traced, UNKNOWN, Word};
use rustc_hash::FxHashSet;
use std::ops::RangeInclusive;

/// How many arguments a built-in function takes.
pub(crate) fn arity(name: &str) -> Option<RangeInclusive<usize>> {
    Some(match name {
        "strip" | "sort" | "words" | "firstword" | "lastword" | "dir" | "notdir" | "suffix"
        | "basename" | "wildcard" | "realpath" | "abspath" | "value" | "eval" | "origin"
        | "flavor" | "shell" | "error" | "warning" | "info" => 1..=1,
        "findstring" | "filter" | "filter-out" | "word" | "addsuffix" | "addprefix" | "join" => {
            2..=2
        }
        "subst" | "patsubst" | "wordlist" | "foreach" | "let" => 3..=3,
        "if" => 2..=3,
        "file" => 1..=2,
        "intcmp" => 2..=5,
        "or" | "and" | "call" => 1..=usize::MAX,
        _ => return None,
    })
}

pub(crate) fn words(text: &Word) -> impl DoubleEndedIterator<Item = Word> + '_ {
    text.split_ascii_whitespace().map(|word| text.part(word))
}

/// Writes the items separated by spaces. Items that produce no text are skipped.
pub(crate) fn join_into<T>(
    items: impl IntoIterator<Item = T>,
    out: &mut Traced,
    mut write: impl FnMut(T, &mut Traced),
) {
    let start = out.len();
    for item in items {
        let before = out.len();
        out.push_plain(if before > start { " " } else { "" });
        let gap_end = out.len();
        write(item, out);
        if out.len() == gap_end {
            out.truncate(before);
        }
        if out.weight() > EXPANSION_BYTES {
            return;
        }
    }
}

pub(crate) fn map_words(text: &Word, out: &mut Traced, mut write: impl FnMut(&Word, &mut Traced)) {
    join_into(words(text), out, |word, out| write(&word, out));
}

pub(crate) fn joined(words: impl IntoIterator<Item = Word>) -> Word {
    let mut text = Traced::default();
    join_into(words, &mut text, |word, out| word.append_to(out));
    text.into()
}

/// A make pattern: text with at most one `%`.
#[derive(Debug, Clone)]
pub(crate) struct PercentPattern {
    pub before: Word,
    /// `None` if there is no `%`.
    pub after: Option<Word>,
}

impl PercentPattern {
    pub(crate) fn new(text: &Word) -> Self {
        match text.split_once('%') {
            Some((before, after)) => Self {
                before: text.part(before),
                after: Some(text.part(after)),
            },
            None => Self {
                before: text.clone(),
                after: None,
            },
        }
    }

    pub(crate) fn suffix(text: &Word) -> Self {
        Self {
            before: text.slice(0..0),
            after: Some(text.clone()),
        }
    }

    /// The text that `%` matches, if `name` matches the pattern.
    pub(crate) fn stem<'n>(&self, name: &'n str) -> Option<&'n str> {
        let rest = name.strip_prefix(self.before.as_str())?;
        self.after
            .as_ref()
            .map_or(rest.is_empty().then_some(rest), |after| {
                rest.strip_suffix(after.as_str())
            })
    }

    pub(crate) fn fill_into(&self, stem: &Word, out: &mut Traced) {
        self.before.append_to(out);
        if let Some(after) = &self.after {
            stem.append_to(out);
            after.append_to(out);
        }
    }

    pub(crate) fn fill(&self, stem: &Word) -> Word {
        let mut text = Traced::default();
        self.fill_into(stem, &mut text);
        text.into()
    }
}

pub(crate) fn is_wholly_unknown(word: &str) -> bool {
    !word.is_empty() && word.chars().all(|c| c == UNKNOWN)
}

pub(crate) fn patsubst(from: &PercentPattern, to: &PercentPattern, text: &Word, out: &mut Traced) {
    if from.after.is_none() {
        // Without a `%`, make keeps the spaces as they are.
        for piece in text.split_inclusive(|c: char| c.is_ascii_whitespace()) {
            let (word, gap) = piece.split_at(piece.trim_ascii_end().len());
            if !word.is_empty() && word == from.before.as_str() {
                to.fill_into(&Word::plain("%"), out);
                text.part(gap).append_to(out);
            } else {
                text.part(piece).append_to(out);
            }
            if out.weight() > EXPANSION_BYTES {
                break;
            }
        }
        return;
    }
    // If an unknown list is mapped from one extension to another, assume that it contains such
    // files.
    let maps_files = from
        .after
        .as_ref()
        .is_some_and(|after| after.starts_with('.'));
    map_words(text, out, |word, out| {
        match from
            .stem(word)
            .or((maps_files && is_wholly_unknown(word)).then_some(word))
        {
            Some(stem) => to.fill_into(&word.part(stem), out),
            None => word.append_to(out),
        }
    });
}

fn filter(patterns: &Word, text: &Word, keep: bool, out: &mut Traced) {
    let (wild, literal): (Vec<Word>, Vec<Word>) =
        words(patterns).partition(|pattern| pattern.contains('%'));
    let (wild, literal): (Vec<PercentPattern>, FxHashSet<&str>) = (
        wild.iter().map(PercentPattern::new).collect(),
        literal.iter().map(Word::as_str).collect(),
    );
    let matches = |word: &Word| {
        literal.contains(word.as_str()) || wild.iter().any(|pattern| pattern.stem(word).is_some())
    };
    let may_match_more = patterns
        .unknowns()
        .take(usize::from(keep && !text.trim().is_empty()));
    let kept = words(text).filter(|word| is_wholly_unknown(word) || matches(word) == keep);
    join_into(kept.chain(may_match_more), out, |word, out| {
        word.append_to(out)
    });
}

/// Where the suffix of a file name starts.
fn suffix_start(name: &str) -> Option<usize> {
    name.rfind(['.', '/'])
        .filter(|&at| name[at..].starts_with('.'))
}

/// Applies a function whose result depends only on its already expanded arguments.
pub(crate) fn apply(name: &str, arguments: &[Word], out: &mut Traced) -> Result<(), String> {
    let first_unknown = || {
        arguments
            .iter()
            .find_map(|argument| argument.unknowns().next())
    };
    let index = |word: &Word| {
        word.trim()
            .parse::<usize>()
            .map_err(|_| format!("the argument `{word}` of function `{name}` is not a number"))
    };
    let copy = |word: Word, out: &mut Traced| word.append_to(out);
    match (name, arguments) {
        ("subst", [from, to, text]) => {
            let pieces: Vec<&str> = if from.is_empty() {
                vec![text, &text[text.len()..]]
            } else {
                text.split(from.as_str()).collect()
            };
            for (index, piece) in pieces.into_iter().enumerate() {
                if index > 0 && out.weight() <= EXPANSION_BYTES {
                    to.append_to(out);
                }
                text.part(piece).append_to(out);
            }
        }
        ("patsubst", [from, to, text]) => patsubst(
            &PercentPattern::new(from),
            &PercentPattern::new(to),
            text,
            out,
        ),
        ("strip", [text]) => join_into(words(text), out, copy),
        ("findstring", [needle, text]) if needle.is_known() && text.contains(needle.as_str()) => {
            needle.append_to(out)
        }
        ("filter" | "filter-out", [patterns, text]) => {
            filter(patterns, text, name == "filter", out)
        }
        ("sort", [text]) => {
            let mut sorted: Vec<Word> = words(text).collect();
            sorted.sort_by(|a, b| a.as_str().cmp(b));
            sorted.dedup_by(|a, b| a.as_str() == b.as_str());
            join_into(sorted, out, copy);
        }
        ("firstword", [text]) => join_into(words(text).next(), out, copy),
        ("lastword", [text]) => join_into(words(text).next_back(), out, copy),
        ("findstring" | "word" | "wordlist" | "words", _) if first_unknown().is_some() => {
            join_into(first_unknown(), out, copy)
        }
        ("word", [number, text]) => join_into(
            words(text).nth(
                index(number)?
                    .checked_sub(1)
                    .ok_or("the first argument of function `word` must be greater than 0")?,
            ),
            out,
            copy,
        ),
        ("wordlist", [start, end, text]) => join_into(
            words(text)
                .take(index(end)?)
                .skip(index(start)?.saturating_sub(1)),
            out,
            copy,
        ),
        ("words", [text]) => out.push_plain(&text.split_ascii_whitespace().count().to_string()),
        ("dir", [text]) => map_words(text, out, |word, out| match word.rfind('/') {
            _ if word.ends_with(UNKNOWN) => word.append_to(out),
            Some(at) => word.slice(0..at + 1).append_to(out),
            None => out.push_plain("./"),
        }),
        ("notdir", [text]) => map_words(text, out, |word, out| {
            word.slice(word.rfind('/').map_or(0, |at| at + 1)..word.len())
                .append_to(out)
        }),
        ("suffix", [text]) => map_words(text, out, |word, out| {
            word.slice(suffix_start(word).unwrap_or(word.len())..word.len())
                .append_to(out)
        }),
        ("basename", [text]) => map_words(text, out, |word, out| {
            word.slice(0..suffix_start(word).unwrap_or(word.len()))
                .append_to(out)
        }),
        ("addsuffix", [suffix, text]) => map_words(text, out, |word, out| {
            [word, suffix].iter().for_each(|part| part.append_to(out))
        }),
        ("addprefix", [prefix, text]) => map_words(text, out, |word, out| {
            [prefix, word].iter().for_each(|part| part.append_to(out))
        }),
        ("join", [left, right]) => {
            let (mut left, mut right) = (words(left), words(right));
            let pairs = std::iter::from_fn(|| {
                Some([left.next(), right.next()]).filter(|pair| pair.iter().any(Option::is_some))
            });
            join_into(pairs, out, |pair, out| {
                pair.iter().flatten().for_each(|word| word.append_to(out))
            });
        }
        _ => {}
    }
    Ok(())
}
