//! Turns changes to a command's words into edits of the text that they came from.

use crate::base::{Edit, Span, Word};
use crate::rules::Change;
use crate::toolchain::Flag;

const BLANK: [char; 2] = [' ', '\t'];

/// The edits for what a finding removes or replaces. `None` if a word is put together from several places.
pub(crate) fn for_existing_words(changes: &[Change]) -> Option<Vec<Edit>> {
    let mut edits = Vec::new();
    for change in changes {
        let (Flag { extent, .. }, text) = match change {
            Change::Add(_) | Change::Tidy(_) => continue,
            Change::Remove(flag) => (flag, ""),
            Change::Replace(flag, text) => (flag, &**text),
        };
        let mut spans: Vec<Span> = extent.iter().map(written).collect::<Option<_>>()?;
        spans.dedup_by(|next, span| {
            let adjacent = span.same_source(next)
                && span
                    .source
                    .text
                    .get(span.end..next.start)
                    .is_some_and(|gap| gap.trim().is_empty());
            span.end = if adjacent { next.end } else { span.end };
            adjacent
        });
        for (index, span) in spans.into_iter().enumerate() {
            edits.push(if index == 0 && !text.is_empty() {
                span.replaced_by(text)
            } else {
                deletion(span)
            });
        }
    }
    Some(edits)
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
