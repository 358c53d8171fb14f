//! A log line without its terminal escape sequences. Each part of the text can be traced back to
//! its position in the log.

use crate::base::{Source, Traced, Word, decoded};
use std::ops::Range;
use std::path::Path;

/// One line of the log, or several that were joined.
#[derive(Default)]
pub(crate) struct LogLine {
    pub number: usize,
    /// The text without escape sequences.
    pub text: String,
    raw: String,
    /// The appended lines: (offset in `text`, the line, offset of its first used byte).
    tails: Vec<(usize, LogLine, usize)>,
}

impl LogLine {
    /// Replaces the contents. It reuses the allocations, because most lines are discarded at once.
    pub(crate) fn set(&mut self, number: usize, bytes: &[u8]) {
        self.number = number;
        self.tails.clear();
        self.text.clear();
        self.raw.clear();
        self.raw.push_str(&decoded(bytes));
        self.text
            .extend(visible(&self.raw).map(|range| &self.raw[range]));
    }

    /// Truncates the text at `end`, then appends `gap` and `next.text[start..]`.
    pub(crate) fn join(&mut self, end: usize, gap: &str, next: Self, start: usize) {
        self.text.truncate(end);
        self.text.push_str(gap);
        let at = self.text.len();
        self.text.push_str(&next.text[start..]);
        self.tails.push((at, next, start));
    }

    /// The text with its positions in the log. This is too slow to compute for every line.
    pub(crate) fn traced(&self, path: &Path) -> Word {
        let tails = self
            .tails
            .iter()
            .map(|(at, line, start)| (*at, line, *start));
        let mut parts = [(0, self, 0)].into_iter().chain(tails).peekable();
        let mut whole = Traced::default();
        while let Some((at, line, start)) = parts.next() {
            let source = Source::excerpt(path, &*line.raw, line.number);
            let mut own = Traced::default();
            for range in visible(&line.raw) {
                own.push_span(source.span(range));
            }
            let end = parts.peek().map_or(self.text.len(), |next| next.0);
            let shown = self.text.get(at..end).unwrap_or_default();
            let same = shown
                .chars()
                .zip(own[start..].chars())
                .take_while(|(a, b)| a == b);
            let kept: usize = same.map(|(c, _)| c.len_utf8()).sum();
            whole.push_range(&own, start..start + kept);
            whole.push_plain(&shown[kept..]);
        }
        whole.into()
    }
}

/// The ranges of text between escape sequences.
fn visible(raw: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = raw.as_bytes();
    let mut at = 0;
    let stretches = std::iter::from_fn(move || {
        let rest = bytes.get(at..).filter(|rest| !rest.is_empty())?;
        let stretch = at..at + memchr::memchr(0x1b, rest).unwrap_or(rest.len());
        at = stretch.end + escape_length(&bytes[stretch.end..]);
        Some(stretch)
    });
    stretches.filter(|stretch| !stretch.is_empty())
}

fn escape_length(escape: &[u8]) -> usize {
    match escape {
        [] => 0,
        [_, b'[', ..] => length_with_final_byte(escape, 2, 0x20..0x40),
        // A title, a link or a Buildkite timestamp. It ends at a BEL or at the next ESC.
        [_, b']' | b'_', rest @ ..] => match memchr::memchr2(0x07, 0x1b, rest) {
            Some(end) => 2 + end + usize::from(rest[end] == 0x07),
            None => 2,
        },
        _ => length_with_final_byte(escape, 1, 0x20..0x30),
    }
}

fn length_with_final_byte(escape: &[u8], start: usize, inner: Range<u8>) -> usize {
    let rest = escape[start..].iter();
    let end = start + rest.take_while(|byte| inner.contains(byte)).count();
    end + usize::from(escape.get(end).is_some_and(u8::is_ascii))
}
