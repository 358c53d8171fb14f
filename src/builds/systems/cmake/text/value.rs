//! The values of CMake variables. They are text, in which a private character marks each piece
//! that is present in only some branches.

use crate::base::{Traced, UNKNOWN, Word};
use crate::builds::eval::flags::{DeclaredFlag, is_relevant};
use crate::toolchain::is_cu_file;
use rustc_hash::FxHashSet;

const POSSIBLE: char = '\u{F8FE}';

pub(super) fn unknown() -> Word {
    Word::plain(UNKNOWN)
}

pub(crate) fn is_exact(text: &str) -> bool {
    text.is_ascii() || !text.contains([POSSIBLE, UNKNOWN])
}

fn is_separator(c: char) -> bool {
    c == ';' || c.is_ascii_whitespace()
}

/// Removes the marks from a piece, and says whether it had none.
pub(super) fn unmarked(piece: &Word) -> DeclaredFlag {
    let is_certain = !piece.contains(POSSIBLE);
    let word = if is_certain {
        piece.clone()
    } else {
        joined(piece.pieces(|c| c == POSSIBLE), "")
    };
    DeclaredFlag { word, is_certain }
}

pub(super) fn joined(pieces: impl IntoIterator<Item = Word>, separator: &str) -> Word {
    let mut text = Traced::default();
    for (index, piece) in pieces.into_iter().enumerate() {
        text.push_plain(if index == 0 { "" } else { separator });
        piece.append_to(&mut text);
    }
    text.into()
}

pub(super) fn items(list: &Word) -> Vec<Word> {
    list.pieces(|c| c == ';').collect()
}

/// The words that a list of options gives a compiler.
pub(super) fn options(list: &Word) -> impl Iterator<Item = DeclaredFlag> {
    list.pieces(is_separator).filter_map(|piece| {
        let DeclaredFlag { word, is_certain } = unmarked(&piece);
        let bare = word.trim_matches('"').trim_start_matches("SHELL:");
        let word = word.part(bare);
        if word.is_empty() {
            return None;
        }
        Some(DeclaredFlag { word, is_certain })
    })
}

/// Appends the pieces of `text` that `keeps` accepts, and marks those for which it returns `false`.
fn push_pieces(out: &mut Traced, text: &Word, mut keeps: impl FnMut(&Word) -> Option<bool>) {
    for piece in text.pieces(is_separator) {
        let Some(is_certain) = keeps(&piece) else {
            continue;
        };
        let follows_blank = text[..text.offset_of(&piece)].ends_with(char::is_whitespace);
        if !out.is_empty() {
            out.push_plain(if follows_blank { " " } else { ";" });
        }
        if !is_certain && !piece.starts_with(POSSIBLE) {
            out.push_plain(POSSIBLE.encode_utf8(&mut [0; 4]));
        }
        piece.append_to(out);
    }
}

pub(super) fn possibly(text: &Word) -> Word {
    either(text, &Word::default())
}

/// Merges the values of two branches. A piece that only one of them has is marked as possible.
pub(super) fn either(one: &Word, other: &Word) -> Word {
    if one.as_str() == other.as_str() {
        return one.clone();
    }
    // A branch usually appends to a long list, so only the ends are compared piece by piece.
    let shared = shared_start(one, other);
    let start = &one[..shared];
    let one_rest = one.slice(shared..one.len());
    let other_rest = other.slice(shared..other.len());
    let mut in_one: FxHashSet<&str> = one_rest.split(is_separator).collect();
    let mut in_other: FxHashSet<&str> = other_rest.split(is_separator).collect();
    let repeated = pieces_also_in(start, in_one.union(&in_other));
    in_one.extend(&repeated);
    in_other.extend(&repeated);
    let mut merged = Traced::default();
    one.slice(0..shared).append_to(&mut merged);
    push_pieces(&mut merged, &one_rest, |piece| {
        Some(in_other.contains(piece.as_str()))
    });
    push_pieces(&mut merged, &other_rest, |piece| {
        let marked = format!("{POSSIBLE}{}", piece.as_str());
        let bare = piece.trim_start_matches(POSSIBLE);
        let forms = [piece, bare, &marked];
        if forms.iter().any(|form| in_one.contains(form)) {
            return None;
        }
        Some(false)
    });
    if is_exact(&merged) {
        merged.push_plain(&format!(";{POSSIBLE}"));
    }
    merged.into()
}

/// The length of the whole pieces with which both texts start.
fn shared_start(one: &str, other: &str) -> usize {
    let ends_piece = |text: &str, at: usize| {
        let next = text.as_bytes().get(at);
        next.is_none_or(|&byte| is_separator(byte.into()))
    };
    let shorter = one.len().min(other.len());
    let mut length = if one.as_bytes()[..shorter] == other.as_bytes()[..shorter] {
        shorter
    } else {
        one.bytes()
            .zip(other.bytes())
            .take_while(|(a, b)| a == b)
            .count()
    };
    while length > 0 && !(ends_piece(one, length) && ends_piece(other, length)) {
        length -= 1;
    }
    length
}

/// The pieces of `text` that may equal one of `pieces`, apart from their marks.
fn pieces_also_in<'t, 'p>(
    text: &'t str,
    pieces: impl Iterator<Item = &'p &'p str>,
) -> Vec<&'t str> {
    const MOST_SEARCHES: usize = 32;
    let bare = pieces.map(|piece| piece.trim_start_matches(POSSIBLE));
    let mut may_repeat = bare.filter(|piece| !piece.is_empty()).enumerate();
    if may_repeat.any(|(count, piece)| count > MOST_SEARCHES || text.contains(piece)) {
        return text.split(is_separator).collect();
    }
    Vec::new()
}

/// The result of a command that is not modeled. It may hold any flag or source of its inputs.
pub(super) fn unknown_from<'w>(inputs: impl IntoIterator<Item = &'w Word>) -> Word {
    let mut text = Traced::plain(UNKNOWN);
    for input in inputs {
        push_pieces(&mut text, input, |piece| {
            let word = unmarked(piece).word;
            let has_origin = word.unknowns().any(|unknown| unknown.span().is_some());
            if is_relevant(&word) || is_cu_file(&word) || has_origin {
                Some(false)
            } else {
                None
            }
        });
    }
    text.into()
}

/// Whether `if` takes this constant as true. `None` if it is not a constant.
pub(crate) fn constant(text: &str) -> Option<bool> {
    match text.to_ascii_uppercase().as_str() {
        "ON" | "YES" | "TRUE" | "Y" => Some(true),
        "" | "OFF" | "NO" | "FALSE" | "N" | "IGNORE" | "NOTFOUND" => Some(false),
        name if name.ends_with("-NOTFOUND") => Some(false),
        name if name.starts_with(char::is_alphabetic) => None,
        number => number.parse::<f64>().ok().map(|number| number != 0.0),
    }
}

/// Whether `if` takes a variable with this value as true.
pub(super) fn truth(value: &Word) -> Option<bool> {
    if !is_exact(value) {
        return None;
    }
    Some(constant(value) != Some(false))
}
