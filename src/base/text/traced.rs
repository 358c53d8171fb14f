//! A string that records the source span of each of its pieces. This lets a flag in an expanded
//! command be traced back to the line that set it.
//!
//! Each recorded piece is a run. Text is added and removed only at the end, so the runs stay sorted
//! and do not overlap, and a binary search finds the runs of any range. A run of length zero is a
//! mark: a place in the source where a fix could insert text, even if the value there is empty.

use super::Span;
use std::ops::{Deref, Range};

/// A placeholder for text that is unknown without running a command. Its span is that command.
pub(crate) const UNKNOWN: char = '\u{F8FF}';

#[derive(Debug, Clone, Default)]
pub(crate) struct Traced {
    text: String,
    runs: Vec<TracedRange>,
}

/// The `len` bytes at offset `at` came from `span`. If both have the same length, they match byte
/// for byte, and a slice of the run gets a slice of the span. Otherwise the text was computed, and
/// every slice gets the whole span.
#[derive(Debug, Clone)]
struct TracedRange {
    at: usize,
    len: usize,
    span: Span,
    /// Tells apart the unknown values that one span produces.
    variant: u32,
}

impl Traced {
    /// Text that does not come from a file.
    pub(crate) fn plain(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            runs: Vec::new(),
        }
    }

    pub(crate) fn of(span: Span) -> Self {
        let mut traced = Self::default();
        traced.push_span(span);
        traced
    }

    pub(crate) fn unknown(cause: Option<Span>) -> Self {
        let mut traced = Self::default();
        traced.push_derived(UNKNOWN.encode_utf8(&mut [0; 4]), cause);
        traced
    }

    pub(crate) fn push_plain(&mut self, text: &str) {
        self.text.push_str(text);
    }

    /// Appends the text of `span`. An empty span becomes a mark.
    pub(crate) fn push_span(&mut self, span: Span) {
        let at = self.text.len();
        self.text.push_str(span.text());
        self.runs.push(TracedRange {
            at,
            len: self.text.len() - at,
            span,
            variant: 0,
        });
    }

    /// Appends text that was computed from `cause`.
    pub(crate) fn push_derived(&mut self, text: &str, cause: Option<Span>) {
        self.runs.extend(cause.map(|span| TracedRange {
            at: self.text.len(),
            len: text.len(),
            span,
            variant: 0,
        }));
        self.text.push_str(text);
    }

    /// Records that the unknown pieces after `start` were computed in the way that `how` identifies.
    pub(crate) fn vary_unknowns(&mut self, start: usize, how: u32) {
        let first = self.runs.partition_point(|run| run.at < start);
        for run in &mut self.runs[first..] {
            run.variant = run.variant.rotate_left(5).wrapping_add(how);
        }
    }

    pub(super) fn variants(&self, range: Range<usize>) -> impl Iterator<Item = u32> + '_ {
        let is_unknown = |run: &TracedRange| self.text[run.at..run.at + run.len].contains(UNKNOWN);
        self.clipped(range)
            .filter(is_unknown)
            .map(|run| run.variant)
    }

    pub(crate) fn push(&mut self, other: &Self) {
        self.push_range(other, 0..other.len());
    }

    pub(crate) fn push_range(&mut self, other: &Self, range: Range<usize>) {
        let base = self.text.len();
        let moved = |run: TracedRange| TracedRange {
            at: base + run.at - range.start,
            ..run
        };
        self.runs.extend(other.clipped(range.clone()).map(moved));
        self.text.push_str(&other.text[range]);
    }

    pub(crate) fn truncate(&mut self, length: usize) {
        self.text.truncate(length);
        self.runs
            .truncate(self.runs.partition_point(|run| run.at + run.len <= length));
    }

    /// The number of bytes that a copy of `range` uses, including its runs.
    pub(crate) fn memory(&self, range: Range<usize>) -> usize {
        let before = |at| self.runs.partition_point(|run| run.at < at);
        range.len() + size_of::<TracedRange>() * (before(range.end) - before(range.start))
    }

    /// The length plus a small cost for each run, so that limits also apply to many empty pieces.
    pub(crate) fn weight(&self) -> usize {
        self.text.len() + 4 * self.runs.len()
    }

    /// The marks from `range.start` to `range.end`, both included.
    pub(crate) fn marks(&self, range: Range<usize>) -> impl Iterator<Item = Span> + '_ {
        let runs = &self.runs[self.runs.partition_point(|run| run.at < range.start)..];
        runs.iter()
            .take_while(move |run| run.at <= range.end)
            .filter(|run| run.len == 0)
            .map(|run| run.span.clone())
    }

    /// The range of `part`, which must be a slice of this text.
    #[inline]
    pub(crate) fn range_of(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr() as usize - self.text.as_ptr() as usize;
        start..start + part.len()
    }

    /// The spans that produced `range`, in order, including the marks.
    pub(crate) fn spans(&self, range: Range<usize>) -> impl Iterator<Item = Span> + '_ {
        self.clipped(range).map(|run| run.span)
    }

    /// The first span of `range`, extended over later spans that are nearby on the same line.
    pub(crate) fn span(&self, range: Range<usize>) -> Option<Span> {
        let mut spans = self.spans(range).filter(|span| span.start < span.end);
        let mut first = spans.next()?;
        for next in spans {
            if !next.same_source(&first) {
                continue;
            }
            let gap = first.source.text.get(first.end..next.start);
            if gap.is_some_and(|gap| gap.len() < 200 && !gap.contains('\n')) {
                first.end = next.end;
            }
        }
        Some(first)
    }

    /// The runs that overlap `range`, trimmed to that range.
    fn clipped(&self, range: Range<usize>) -> impl Iterator<Item = TracedRange> + '_ {
        let Range { start, end } = range;
        let first = self.runs.partition_point(|run| run.at + run.len < start);
        self.runs[first..]
            .iter()
            .take_while(move |run| run.at <= end)
            .filter_map(move |run| {
                let from = run.at.max(start);
                let to = (run.at + run.len).min(end);
                // A mark belongs to the text before it, so adjacent slices do not share a mark.
                let is_mark = run.len == 0 && (run.at > start || start == 0);
                if from >= to && !is_mark {
                    return None;
                }
                let mut span = run.span.clone();
                if run.len == span.end - span.start {
                    span.start += from - run.at;
                    span.end = span.start + (to - from);
                }
                Some(TracedRange {
                    at: from,
                    len: to - from,
                    span,
                    variant: run.variant,
                })
            })
    }
}

impl Deref for Traced {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        &self.text
    }
}
