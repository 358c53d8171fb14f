//! A slice of traced text. It shares the text, so it is cheap to clone and to slice.

use super::{Span, Traced, UNKNOWN};
use std::borrow::Cow;
use std::fmt;
use std::ops::{Deref, Range};
use std::sync::Arc;

#[derive(Clone, Default)]
pub(crate) struct Word {
    whole: Arc<Traced>,
    range: Range<usize>,
}

impl Word {
    pub(crate) fn plain(text: impl Into<String>) -> Self {
        Traced::plain(text).into()
    }

    /// All of a file's text.
    pub(crate) fn whole(source: &Arc<super::Source>) -> Self {
        source.span(0..source.text.len()).into()
    }

    /// Text that was computed from `cause`.
    pub(crate) fn derived(text: &str, cause: &Self) -> Self {
        let mut traced = Traced::default();
        traced.push_derived(text, cause.span());
        traced.into()
    }

    /// Appends `gap` and `tail`. The text is copied first only if it is shared or sliced.
    pub(crate) fn append(&mut self, gap: &str, tail: &Self) {
        if self.range != (0..self.whole.len()) {
            let mut own = Traced::default();
            self.append_to(&mut own);
            *self = own.into();
        }
        let whole = Arc::make_mut(&mut self.whole);
        whole.push_plain(gap);
        tail.append_to(whole);
        self.range.end = whole.len();
    }

    /// The offset of `part`, which must be a slice of this word's text.
    pub(crate) fn offset_of(&self, part: &str) -> usize {
        self.whole.range_of(part).start - self.range.start
    }

    /// The places where a fix could add text to an assignment that is part of this word.
    pub(crate) fn marks(&self) -> impl Iterator<Item = Span> + '_ {
        self.whole.marks(self.range.clone())
    }

    /// The empty span just before the space or tab that follows this word, in the file that
    /// contains that space or tab.
    pub(crate) fn following(&self) -> Option<Span> {
        let end = self.range.end;
        if !self.whole[end..].starts_with([' ', '\t']) {
            return None;
        }
        let blank = self
            .whole
            .span(end..end + 1)
            .filter(|span| matches!(span.text(), " " | "\t"))?;
        Some(blank.source.span(blank.start..blank.start))
    }

    /// The empty span after this word's last character.
    pub(crate) fn end(&self) -> Option<Span> {
        self.spans()
            .filter(|span| span.start < span.end)
            .last()
            .map(|span| span.source.span(span.end..span.end))
    }

    #[inline]
    pub(crate) fn as_str(&self) -> &str {
        &self.whole[self.range.clone()]
    }

    #[inline]
    pub(crate) fn slice(&self, range: Range<usize>) -> Self {
        let base = self.range.start;
        Self {
            whole: self.whole.clone(),
            range: base + range.start..base + range.end,
        }
    }

    /// The word for `part`, which must be a slice of this word's text.
    #[inline]
    pub(crate) fn part(&self, part: &str) -> Self {
        Self {
            whole: self.whole.clone(),
            range: self.whole.range_of(part),
        }
    }

    /// The non-empty pieces between separators.
    pub(crate) fn pieces(&self, separator: impl Fn(char) -> bool) -> impl Iterator<Item = Self> {
        self.split(separator)
            .filter(|piece| !piece.is_empty())
            .map(|piece| self.part(piece))
    }

    /// Joins each line that ends with `mark` to the next line. `lines` must be slices of this word.
    pub(crate) fn continued<'t>(
        &'t self,
        mut lines: impl Iterator<Item = &'t str>,
        mark: u8,
    ) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let mut last = lines.next()?;
            let start = self.offset_of(last);
            while super::ends_escaped(last, mark)
                && let Some(next) = lines.next()
            {
                last = next;
            }
            Some(
                self.slice(
                    start..self.offset_of(last) + last.strip_suffix('\r').unwrap_or(last).len(),
                ),
            )
        })
    }

    pub(crate) fn memory(&self) -> usize {
        self.whole.memory(self.range.clone())
    }

    pub(crate) fn append_to(&self, text: &mut Traced) {
        text.push_range(&self.whole, self.range.clone());
    }

    pub(crate) fn span(&self) -> Option<Span> {
        self.whole.span(self.range.clone())
    }

    pub(crate) fn spans(&self) -> impl Iterator<Item = Span> + '_ {
        self.whole.spans(self.range.clone())
    }

    /// The range of `inner` in this word, if `inner` is a slice of this word.
    pub(crate) fn locate(&self, inner: &Self) -> Option<Range<usize>> {
        let inside = Arc::ptr_eq(&self.whole, &inner.whole)
            && self.range.start <= inner.range.start
            && inner.range.end <= self.range.end;
        if !inside {
            return None;
        }
        Some(inner.range.start - self.range.start..inner.range.end - self.range.start)
    }

    #[inline]
    pub(crate) fn is_known(&self) -> bool {
        self.is_ascii() || !self.contains(UNKNOWN)
    }

    /// The pieces of this word that are unknown.
    pub(crate) fn unknowns(&self) -> impl Iterator<Item = Self> + '_ {
        self.matches(UNKNOWN).map(|unknown| self.part(unknown))
    }

    /// Equal for two words only if they have the same value, whatever the unknown pieces are.
    pub(crate) fn identity(&self) -> Cow<'_, str> {
        if self.is_known() {
            return self.as_str().into();
        }
        let variants: Vec<u32> = self.whole.variants(self.range.clone()).collect();
        format!("{}{variants:?}", self.as_str()).into()
    }

    /// The word as shell text. Each unknown piece is spelled as it was written, so that it still expands.
    pub(crate) fn for_shell(&self) -> String {
        if self.is_known() {
            return super::quoted(self).into_owned();
        }
        let mut text = String::new();
        let mut calls = self.unknowns().map(|unknown| unknown.span());
        for (index, known) in self.split(UNKNOWN).enumerate() {
            if index > 0 {
                let Some(call) = calls.next().flatten() else {
                    return super::quoted(&self.display()).into_owned();
                };
                let before =
                    &call.source.text[call.source.line_range(call.start).start..call.start];
                // Quotes also keep the next letters out of a variable's name.
                let needs_quotes = before.matches('"').count() % 2 == 1
                    || known.starts_with(|c: char| c.is_alphanumeric() || c == '_')
                        && !call.text().ends_with([')', '}']);
                let quote = if needs_quotes { "\"" } else { "" };
                text.extend([quote, call.text(), quote]);
            }
            if !known.is_empty() {
                text.push_str(&super::quoted(known));
            }
        }
        text
    }

    /// The text, with each unknown piece shown as the source code that produces it.
    pub(crate) fn display(&self) -> Cow<'_, str> {
        if self.is_known() {
            return self.as_str().into();
        }
        let mut calls = self.unknowns().map(|unknown| unknown.span());
        let mut text = String::new();
        for c in self.chars() {
            match c {
                UNKNOWN => text += calls.next().flatten().as_ref().map_or("?", Span::text),
                known => text.push(known),
            }
        }
        text.into()
    }
}

impl From<Traced> for Word {
    fn from(text: Traced) -> Self {
        Self {
            range: 0..text.len(),
            whole: Arc::new(text),
        }
    }
}

impl From<Span> for Word {
    fn from(span: Span) -> Self {
        Traced::of(span).into()
    }
}

impl Deref for Word {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.display())
    }
}

impl fmt::Debug for Word {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.as_str().fmt(f)
    }
}

/// Words are equal if their texts are, wherever they were written.
impl PartialEq for Word {
    fn eq(&self, other: &Self) -> bool {
        self.as_str() == other.as_str()
    }
}

impl PartialEq<str> for Word {
    fn eq(&self, text: &str) -> bool {
        self.as_str() == text
    }
}
