//! The text of input files, byte ranges in that text, and their line and column numbers.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

/// A text file, or one excerpt of a log that is too large to keep.
pub(crate) struct Source {
    pub path: PathBuf,
    pub text: String,
    first_line: usize,
    /// The original bytes of the file, if decoding changed them.
    encoded: Option<Vec<u8>>,
    index: OnceLock<Index>,
}

/// Converts a byte offset to a line and a column without scanning the text.
///
/// The line comes from a binary search. The column is the difference between two character counts.
/// Each count is a stored total plus a scan of less than one block, so it is fast even in a compile
/// database that is one very long line.
struct Index {
    /// The start offset of every line except the first.
    line_starts: Vec<usize>,
    /// The number of characters before each block of `BLOCK_BYTES`.
    characters: Vec<usize>,
}

const BLOCK_BYTES: usize = 4096;

/// Every UTF-8 character has exactly one byte that is not a continuation byte.
fn characters_in(utf8: &[u8]) -> usize {
    utf8.iter().filter(|&&byte| byte & 0xc0 != 0x80).count()
}

/// A line and a column. Both start at 1, and the column counts characters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Position {
    pub line: usize,
    pub column: usize,
}

impl Source {
    pub(crate) fn excerpt(
        path: impl Into<PathBuf>,
        text: impl Into<String>,
        line: usize,
    ) -> Arc<Self> {
        Arc::new(Self {
            path: path.into(),
            text: text.into(),
            first_line: line,
            encoded: None,
            index: OnceLock::new(),
        })
    }

    pub(crate) fn decode(path: impl Into<PathBuf>, bytes: impl Into<Vec<u8>>) -> Arc<Self> {
        let bytes = bytes.into();
        let decoded = encoding_rs::UTF_8.decode(&bytes).0;
        // A large compile database is nearly always plain UTF-8, and is not copied.
        let (text, encoded) = match decoded {
            std::borrow::Cow::Borrowed(same) if same.len() == bytes.len() => {
                (String::from_utf8(bytes).unwrap_or_default(), None)
            }
            changed => (changed.into_owned(), Some(bytes)),
        };
        Arc::new(Self {
            path: path.into(),
            text,
            encoded,
            first_line: 1,
            index: OnceLock::new(),
        })
    }

    /// The file as it was read.
    pub(crate) fn bytes(&self) -> &[u8] {
        self.encoded.as_deref().unwrap_or(self.text.as_bytes())
    }

    /// Converts an offset in the text to an offset in the file. Returns `None` for UTF-16, which is
    /// never edited.
    pub(crate) fn file_offset(&self, offset: usize) -> Option<usize> {
        let Some(bytes) = &self.encoded else {
            return Some(offset);
        };
        let mut in_file = match encoding_rs::Encoding::for_bom(bytes) {
            Some((encoding, _)) if encoding != encoding_rs::UTF_8 => return None,
            mark => mark.map_or(0, |(_, length)| length),
        };
        let mut left = offset;
        for chunk in bytes[in_file..].utf8_chunks() {
            if left <= chunk.valid().len() {
                break;
            }
            left =
                left.checked_sub(chunk.valid().len() + char::REPLACEMENT_CHARACTER.len_utf8())?;
            in_file += chunk.valid().len() + chunk.invalid().len();
        }
        Some(in_file + left)
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| {
            let blocks = self
                .text
                .as_bytes()
                .chunks_exact(BLOCK_BYTES)
                .scan(0, |count, block| {
                    *count += characters_in(block);
                    Some(*count)
                });
            Index {
                line_starts: memchr::memchr_iter(b'\n', self.text.as_bytes())
                    .map(|at| at + 1)
                    .collect(),
                characters: std::iter::once(0).chain(blocks).collect(),
            }
        })
    }

    /// The zero-based index and the start offset of the line that contains `offset`.
    fn line_of(&self, offset: usize) -> (usize, usize) {
        let starts = &self.index().line_starts;
        let line = starts.partition_point(|&start| start <= offset);
        (
            line,
            line.checked_sub(1).map_or(0, |previous| starts[previous]),
        )
    }

    pub(crate) fn position(&self, offset: usize) -> Position {
        let offset = offset.min(self.text.len());
        let (line, start) = self.line_of(offset);
        Position {
            line: self.first_line + line,
            column: self.characters_before(offset) - self.characters_before(start) + 1,
        }
    }

    fn characters_before(&self, at: usize) -> usize {
        self.index().characters[at / BLOCK_BYTES]
            + characters_in(&self.text.as_bytes()[at - at % BLOCK_BYTES..at])
    }

    /// The range of the line that contains `offset`, without its line ending.
    pub(crate) fn line_range(&self, offset: usize) -> Range<usize> {
        let (line, start) = self.line_of(offset);
        let end = self
            .index()
            .line_starts
            .get(line)
            .map_or(self.text.len(), |next| next - 1);
        start..end - usize::from(self.text[start..end].ends_with('\r'))
    }

    pub(crate) fn span(self: &Arc<Self>, range: Range<usize>) -> Span {
        Span {
            source: self.clone(),
            start: range.start,
            end: range.end,
        }
    }
}

/// A byte range of a source.
#[derive(Clone)]
pub(crate) struct Span {
    pub source: Arc<Source>,
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub(crate) fn text(&self) -> &str {
        self.source
            .text
            .get(self.start..self.end)
            .unwrap_or_default()
    }

    pub(crate) fn replaced_by(self, text: impl Into<String>) -> Edit {
        Edit {
            span: self,
            text: text.into(),
        }
    }

    pub(crate) fn line_text(&self) -> &str {
        &self.source.text[self.source.line_range(self.start)]
    }

    pub(crate) fn position(&self) -> Position {
        self.source.position(self.start)
    }

    pub(crate) fn same_source(&self, other: &Self) -> bool {
        let ours = &self.source;
        let theirs = &other.source;
        Arc::ptr_eq(ours, theirs)
            || (ours.first_line, &ours.path) == (theirs.first_line, &theirs.path)
    }

    pub(crate) fn contains(&self, other: &Self) -> bool {
        self.start <= other.start && other.end <= self.end && self.same_source(other)
    }
}

impl PartialEq for Span {
    fn eq(&self, other: &Self) -> bool {
        (self.start, self.end) == (other.start, other.end) && self.same_source(other)
    }
}

impl Eq for Span {}

impl Hash for Span {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.source.first_line, self.start, self.end).hash(state);
    }
}

impl fmt::Debug for Span {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(
            f,
            "{}:{}..{}",
            self.source.path.display(),
            self.start,
            self.end
        )
    }
}

/// Replaces the text of a span.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) struct Edit {
    pub span: Span,
    pub text: String,
}
