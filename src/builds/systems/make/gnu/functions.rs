//! Implements the text functions of make. Each word of a result keeps its source location.

use crate::base::{EXPANSION_BYTES, Span, Traced, UNKNOWN, Word, ends_escaped};
use rustc_hash::FxHashSet;
use std::ops::RangeInclusive;

/// How many arguments a built-in function takes.
pub(crate) fn arity(name: &str) -> Option<RangeInclusive<usize>> {
    Some(match name {
        "strip" | "sort" | "words" | "firstword" | "lastword" | "dir" | "notdir" | "suffix"
        | "basename" | "wildcard" | "realpath" | "abspath" | "value" | "eval" | "origin"
        | "flavor" | "shell" | "error" | "warning" | "info" | "guile" => 1..=1,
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

/// Puts `mark` before each of the `special` characters.
pub(crate) fn escaped(text: &Word, special: &[char], mark: &str) -> Word {
    let mut out = Traced::default();
    let mut from = 0;
    for (at, _) in text.match_indices(special) {
        text.slice(from..at).append_to(&mut out);
        out.push_plain(mark);
        from = at;
    }
    text.slice(from..text.len()).append_to(&mut out);
    out.into()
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
        let mut before = None::<Word>;
        let mut from = 0;
        let mut finish = |last: Word, is_end: bool| match (&mut before, is_end) {
            (None, true) => last,
            (before, _) => {
                let before = before.get_or_insert_default();
                before.append("", &last);
                if is_end { before.clone() } else { last }
            }
        };
        for (at, _) in text.match_indices('%') {
            // Half of the backslashes before a `%` stay. An odd one makes it a plain character.
            let backslashes = at - text[..at].trim_end_matches('\\').len();
            let is_plain = ends_escaped(&text[..at], b'\\');
            let before = finish(text.slice(from..at - backslashes.div_ceil(2)), !is_plain);
            if !is_plain {
                return Self {
                    before,
                    after: Some(text.slice(at + 1..text.len())),
                };
            }
            from = at;
        }
        Self {
            before: finish(text.slice(from..text.len()), true),
            after: None,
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
        match &self.after {
            Some(after) => rest.strip_suffix(after.as_str()),
            None if rest.is_empty() => Some(rest),
            None => None,
        }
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
        // Two unknown texts look the same, but that is no match.
        let is_comparable = from.before.is_known() || !is_wholly_unknown(word);
        let mut stem = if is_comparable { from.stem(word) } else { None };
        if stem.is_none() && maps_files && word.ends_with(UNKNOWN) {
            stem = word.strip_prefix(from.before.as_str());
            if stem.is_none() && is_wholly_unknown(word) {
                stem = Some(word);
            }
        }
        match stem {
            Some(stem) => to.fill_into(&word.part(stem), out),
            None => word.append_to(out),
        }
    });
}

/// The patterns of `filter` or `filter-out`.
pub(crate) struct PatternList<'t> {
    wild: Vec<PercentPattern>,
    literal: FxHashSet<&'t str>,
}

impl<'t> PatternList<'t> {
    pub(crate) fn new(patterns: &'t Word) -> Self {
        let (wild, literal): (Vec<&str>, Vec<&str>) = patterns
            .split_ascii_whitespace()
            .partition(|pattern| pattern.contains('%'));
        Self {
            wild: wild
                .into_iter()
                .map(|pattern| PercentPattern::new(&patterns.part(pattern)))
                .collect(),
            literal: literal.into_iter().collect(),
        }
    }

    pub(crate) fn matches(&self, word: &str) -> bool {
        self.literal.contains(word) || self.wild.iter().any(|pattern| pattern.stem(word).is_some())
    }
}

/// Where the suffix of a file name starts.
fn suffix_start(name: &str) -> Option<usize> {
    name.rfind(['.', '/'])
        .filter(|&at| name[at..].starts_with('.'))
}

/// Applies a function whose result depends only on its already expanded arguments.
pub(crate) fn apply(
    name: &str,
    arguments: &[Word],
    call: &Word,
    out: &mut Traced,
) -> Result<(), String> {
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
        ("strip", [text]) => join_into(words(text), out, copy),
        ("sort", [text]) => {
            let mut sorted: Vec<Word> = words(text).collect();
            sorted.sort_by(|a, b| a.as_str().cmp(b));
            sorted
                .dedup_by(|a, b| a.as_str() == b.as_str() && unknown_spans(a) == unknown_spans(b));
            // Unknown text sorts last, but its value could also come first.
            let first = sorted
                .iter()
                .find(|word| !word.is_known() && !word.contains(char::is_alphabetic));
            let first = match first {
                Some(word) if sorted[0].is_known() => Some(word.clone()),
                _ => None,
            };
            join_into(first.into_iter().chain(sorted), out, copy);
        }
        ("findstring" | "word" | "wordlist" | "words", [.., text])
            if depends_on_unknown(name, arguments) =>
        {
            // What is known about the unknown text says nothing about the known words beside it.
            if name != "words" && text.contains(|c: char| c.is_ascii_alphabetic()) {
                out.push(&Traced::unknown(call.span()));
            } else {
                join_into(first_unknown(arguments), out, copy);
            }
        }
        ("word", [number, text]) => join_into(
            words(text).nth(
                numeric_argument(name, number)?
                    .checked_sub(1)
                    .ok_or("the first argument of function `word` must be greater than 0")?,
            ),
            out,
            copy,
        ),
        // As in make, the spaces between the words are kept.
        ("wordlist", [start, end, text]) => {
            let all = text.split_ascii_whitespace();
            let mut chosen = all
                .take(numeric_argument(name, end)?)
                .skip(numeric_argument(name, start)?.saturating_sub(1));
            if let Some(first) = chosen.next() {
                let last = chosen.last().unwrap_or(first);
                text.slice(text.offset_of(first)..text.offset_of(last) + last.len())
                    .append_to(out);
            }
        }
        ("words", [text]) => out.push_plain(&text.split_ascii_whitespace().count().to_string()),
        ("dir", [text]) => map_words(text, out, |word, out| match word.rfind('/') {
            Some(at) if word.ends_with(UNKNOWN) => {
                word.slice(0..at + 1).append_to(out);
                join_into(word.unknowns().last(), out, copy);
            }
            Some(at) => word.slice(0..at + 1).append_to(out),
            None if word.is_known() => out.push_plain("./"),
            None => join_into(word.unknowns().last(), out, copy),
        }),
        ("notdir", [text]) => map_words(text, out, |word, out| {
            word.slice(word.rfind('/').map_or(0, |at| at + 1)..word.len())
                .append_to(out)
        }),
        ("suffix", [text]) => map_words(text, out, |word, out| {
            let start = suffix_start(word).or(word.strip_suffix(UNKNOWN).map(str::len));
            word.slice(start.unwrap_or(word.len())..word.len())
                .append_to(out)
        }),
        ("basename", [text]) => map_words(text, out, |word, out| {
            word.slice(0..suffix_start(word).unwrap_or(word.len()))
                .append_to(out)
        }),
        ("addsuffix", [suffix, text]) => map_words(text, out, |word, out| {
            word.append_to(out);
            suffix.append_to(out);
        }),
        ("addprefix", [prefix, text]) => map_words(text, out, |word, out| {
            prefix.append_to(out);
            word.append_to(out);
        }),
        ("join", [left, right]) => {
            let mut left = words(left);
            let mut right = words(right);
            let pairs = std::iter::from_fn(|| {
                Some([left.next(), right.next()]).filter(|pair| pair.iter().any(Option::is_some))
            });
            join_into(pairs, out, |pair, out| {
                for word in pair.iter().flatten() {
                    word.append_to(out);
                }
            });
        }
        _ => {}
    }
    Ok(())
}

fn first_unknown(arguments: &[Word]) -> Option<Word> {
    arguments
        .iter()
        .find_map(|argument| argument.unknowns().next())
}

fn numeric_argument(name: &str, word: &Word) -> Result<usize, String> {
    word.trim()
        .parse::<usize>()
        .map_err(|_| format!("the argument `{word}` of function `{name}` is not a number"))
}

/// Words before the first unknown text keep their positions.
fn depends_on_unknown(name: &str, arguments: &[Word]) -> bool {
    match (name, arguments) {
        ("word" | "wordlist", [first, .., text]) if first.is_known() && !text.is_known() => {
            let known = words(text)
                .take_while(|word| !is_wholly_unknown(word))
                .count();
            numeric_argument(name, &arguments[arguments.len() - 2])
                .map_or(true, |last| last > known)
        }
        _ => first_unknown(arguments).is_some(),
    }
}

fn unknown_spans(word: &Word) -> Vec<Option<Span>> {
    word.unknowns().map(|unknown| unknown.span()).collect()
}
