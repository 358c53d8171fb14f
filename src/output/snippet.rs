//! Source lines cut to a window that fits a terminal, for codespan to draw.

use super::{Paths, inert};
use crate::base::{Position, Span};
use codespan_reporting::files::{Error, Files};
use std::ops::Range;

const CONTEXT: usize = 44;
const WIDTH: usize = 110;

struct Snippet {
    name: String,
    text: String,
    position: Position,
}

#[derive(Default)]
pub(crate) struct Snippets(Vec<Snippet>);

impl Snippets {
    /// Returns the snippet's id and the range to underline in it.
    pub(crate) fn add(&mut self, span: &Span, paths: &Paths) -> (usize, Range<usize>) {
        let source = &span.source.text;
        let line = span.source.line_range(span.start);
        let start = source.floor_char_boundary(span.start.clamp(line.start, line.end));
        let end = source.floor_char_boundary(span.end.clamp(start, line.end).min(start + WIDTH));
        let (from, to) = if line.len() <= WIDTH {
            (line.start, line.end)
        } else {
            (
                source.ceil_char_boundary(start.saturating_sub(CONTEXT).max(line.start)),
                source.floor_char_boundary((end + CONTEXT).min(line.end)),
            )
        };
        let ellipsis = |cut: bool| if cut { "…" } else { "" };
        let opening = ellipsis(from > line.start);
        let closing = ellipsis(to < line.end);
        let before = format!("{opening}{}", inert(&source[from..start]));
        let word = inert(&source[start..end]);
        let range = before.len()..before.len() + word.len();
        let text = format!("{before}{word}{}{closing}", inert(&source[end..to]));
        self.0.push(Snippet {
            name: inert(&paths.show(&span.source.path)).into(),
            text,
            position: span.position(),
        });
        (self.0.len() - 1, range)
    }
}

impl<'a> Files<'a> for Snippets {
    type FileId = usize;
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, id: usize) -> Result<&'a str, Error> {
        Ok(&self.0[id].name)
    }

    fn source(&'a self, id: usize) -> Result<&'a str, Error> {
        Ok(&self.0[id].text)
    }

    fn line_index(&'a self, _: usize, _: usize) -> Result<usize, Error> {
        Ok(0)
    }

    fn line_number(&'a self, id: usize, _: usize) -> Result<usize, Error> {
        Ok(self.0[id].position.line)
    }

    fn column_number(&'a self, id: usize, _: usize, _: usize) -> Result<usize, Error> {
        Ok(self.0[id].position.column)
    }

    fn line_range(&'a self, id: usize, _: usize) -> Result<Range<usize>, Error> {
        Ok(0..self.0[id].text.len())
    }
}
