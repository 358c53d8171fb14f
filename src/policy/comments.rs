//! Reads `# lineinfo-lint: ignore[rule, rule]` comments in Makefiles, CMake files and scripts.

use crate::base::{Source, Span};
use crate::builds::Build;
use crate::load::Facts;
use indexmap::IndexMap;
use regex::regex;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

/// One rule of one comment.
pub(crate) struct Comment {
    /// The rule's id, or the whole comment if it names none.
    pub id: Span,
    pub names_rule: bool,
    /// The byte range of the statement that it applies to.
    reach: Range<usize>,
}

/// By file, in the order of their statements.
pub(crate) struct Comments<'a>(IndexMap<&'a Path, Vec<Comment>>);

impl<'a> Comments<'a> {
    pub(crate) fn of(facts: &'a [Facts]) -> Self {
        let mut files = IndexMap::new();
        for model in facts
            .iter()
            .flat_map(Facts::builds)
            .filter_map(Build::model)
        {
            for source in model.files() {
                if source.text.contains("lineinfo-lint:") {
                    files
                        .entry(source.path.as_path())
                        .or_insert_with(|| read(source, &model.long_statements(source)));
                }
            }
        }
        Self(files)
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Comment> {
        self.0.values().flatten()
    }

    pub(crate) fn about(&self, span: &Span) -> &[Comment] {
        let comments = self
            .0
            .get(span.source.path.as_path())
            .map_or(&[][..], Vec::as_slice);
        let rest = &comments[comments.partition_point(|comment| comment.reach.end <= span.start)..];
        &rest[..rest.partition_point(|comment| comment.reach.start <= span.start)]
    }
}

/// A comment applies to the statement that it ends or precedes. A statement continues after a
/// backslash, and to the end of one of `calls`, which need none.
fn read(source: &Arc<Source>, calls: &[Range<usize>]) -> Vec<Comment> {
    let mut comments = Vec::new();
    let mut placed = 0;
    let mut start = None;
    let mut end = 0;
    for line in source.text.split_inclusive('\n') {
        let range = end..end + line.len();
        end = range.end;
        comments.extend(on_line(source, range.clone()));
        let is_comment = line.trim_start().trim_start_matches('@').starts_with('#');
        if is_comment && start.is_none() {
            continue;
        }
        let first = *start.get_or_insert(range.start);
        let call = calls.get(calls.partition_point(|call| call.end <= end));
        let continues =
            line.trim_end().ends_with('\\') || call.is_some_and(|call| call.start < end);
        if !continues || end == source.text.len() {
            comments[placed..]
                .iter_mut()
                .for_each(|comment: &mut Comment| {
                    comment.reach = first..end + usize::from(!line.ends_with('\n'))
                });
            (placed, start) = (comments.len(), None);
        }
    }
    comments
}

fn on_line(source: &Arc<Source>, line: Range<usize>) -> Vec<Comment> {
    let directive_pattern =
        regex!(r"#[ \t]*lineinfo-lint:[ \t]*(?:ignore[ \t]*\[([^\]]*)\]|(?:ignore|disable)\S*)");
    let text = &source.text[line.clone()];
    let comment = |part: &str, names_rule| {
        let start = line.start + (part.as_ptr().addr() - text.as_ptr().addr());
        Comment {
            id: source.span(start..start + part.len()),
            names_rule,
            reach: usize::MAX..usize::MAX,
        }
    };
    let Some(found) = directive_pattern.captures(text) else {
        return Vec::new();
    };
    let ids = found
        .get(1)
        .map_or("", |ids| ids.as_str())
        .split([',', ' ', '\t'])
        .filter(|id| !id.is_empty());
    let comments: Vec<_> = ids.map(|id| comment(id, true)).collect();
    if comments.is_empty() {
        vec![comment(&found[0], false)]
    } else {
        comments
    }
}
