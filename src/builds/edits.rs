//! Turns changes to a command's words into edits of the text that they came from.

use crate::base::{Edit, Span, Word};
use crate::toolchain::Flag;

const BLANK: [char; 2] = [' ', '\t'];

/// The edits that put `text` in the place of `flag`. Empty text removes it. `None` if a word is put
/// together from several places.
pub(crate) fn replace_words(flag: &Flag, text: &str) -> Option<Vec<Edit>> {
    let mut spans: Vec<Span> = Vec::new();
    for word in &flag.extent {
        let span = written(word)?;
        match spans.last_mut() {
            Some(last) if is_followed_by(last, &span) => last.end = span.end,
            _ => spans.push(span),
        }
    }
    let mut edits = Vec::new();
    for span in spans {
        if edits.is_empty() && !text.is_empty() {
            edits.push(span.replaced_by(text));
        } else {
            edits.push(deletion(span));
        }
    }
    Some(edits)
}

/// The places at which inserted text would become one more of these words.
pub(crate) fn places_between(words: &[Word]) -> impl Iterator<Item = Span> {
    words
        .iter()
        .flat_map(|word| [word.following(), word.end()])
        .flatten()
}

/// Whether only white space is between the two.
fn is_followed_by(span: &Span, next: &Span) -> bool {
    let gap = span.source.text.get(span.end..next.start);
    span.same_source(next) && gap.is_some_and(|gap| gap.trim().is_empty())
}

/// The span that contains exactly `word`, with its quotes.
fn written(word: &Word) -> Option<Span> {
    let mut span = word.span().filter(|span| span.text() == word.as_str())?;
    let text = span.source.text.as_bytes();
    let around = (
        span.start.checked_sub(1).map(|before| text[before]),
        text.get(span.end).copied(),
    );
    if matches!(
        around,
        (Some(b'"'), Some(b'"')) | (Some(b'\''), Some(b'\''))
    ) && !text[..span.start - 1].ends_with(b"=")
    {
        (span.start, span.end) = (span.start - 1, span.end + 1);
    }
    Some(span)
}

/// Also deletes the blanks on one side, or the whole line if only an empty `+=` would be left.
fn deletion(span: Span) -> Edit {
    let text = &span.source.text;
    let line = span.source.line_range(span.start);
    let before = &text[line.start..span.start];
    let after = &text[span.end..line.end.max(span.end)];
    let stands_alone = !text[..line.start]
        .trim_end_matches(['\r', '\n'])
        .ends_with('\\');
    let range = match before.trim_end_matches(BLANK) {
        kept if kept.ends_with("+=") && after.trim().is_empty() && stands_alone => {
            line.start
                ..text[line.end..]
                    .find('\n')
                    .map_or(line.end, |at| line.end + at + 1)
        }
        kept if !kept.is_empty()
            && kept.len() < before.len()
            && !(kept.ends_with('=') && after.starts_with(BLANK)) =>
        {
            line.start + kept.len()..span.end
        }
        _ if span.text().starts_with([',', ' ']) => span.start..span.end,
        _ => span.start..span.end + after.len() - after.trim_start_matches(BLANK).len(),
    };
    span.source.span(range).replaced_by(String::new())
}
