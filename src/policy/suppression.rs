//! Takes what is ignored out of findings, and remembers which ignores did so.

use super::Ignore;
use super::comments::Comments;
use crate::base::error::{Error, Reason};
use crate::base::text::Span;
use crate::base::unchecked::Skip;
use crate::check::Analysis;
use crate::check::diagnostic::{Affected, Diagnostic, Part, Place};
use crate::rules::Rule;
use rustc_hash::FxHashSet;

pub struct Suppression<'a> {
    pub comments: &'a Comments<'a>,
    pub ignores: &'a [Ignore],
    /// Where the comments and entries that excused something are written.
    pub used: FxHashSet<Span>,
}

impl Suppression<'_> {
    /// Narrows a finding to what is not ignored, and returns whether any of it is left.
    pub fn narrow(&mut self, found: &mut Diagnostic) -> bool {
        let rule = found.rule;
        // A finding that stands at one of several targets is not ignored for the others by a comment there.
        let is_shared = found.parts.iter().all(|part| part.site != found.place.span);
        let is_commented = self.is_commented(rule, found.place.span.clone().filter(|_| is_shared));
        if found.affected.is_empty() {
            let path = &found.place.path;
            return !(self
                .is_listed(|ignore| ignore.covers_rule(rule) && ignore.covers_file(path))
                | is_commented);
        }
        let (mut gone, kept): (Vec<Part>, Vec<Part>) = std::mem::take(&mut found.parts)
            .into_iter()
            .partition(|part| self.is_commented(rule, part.written_at()));
        let items = |parts: &[Part]| {
            parts
                .iter()
                .flat_map(|part| part.affected.clone())
                .collect()
        };
        let (commented, uncommented): (FxHashSet<_>, FxHashSet<_>) = (items(&gone), items(&kept));
        let has_commands = |found: &Diagnostic| !found.affected.iter().all(Affected::is_function);
        let had_commands = has_commands(found);
        found.affected.retain(|item| {
            !self.is_listed(|ignore| ignore.covers_rule(rule) && ignore.covers(item))
                && (!commented.contains(item) || uncommented.contains(item))
        });
        // Kernels that only show a command's fault go with the command.
        if is_commented || found.affected.is_empty() || had_commands != has_commands(found) {
            return false;
        }
        let left: FxHashSet<_> = found.affected.iter().collect();
        let (kept, listed): (Vec<Part>, Vec<Part>) = kept.into_iter().partition(|part| {
            part.affected.is_empty() || part.affected.iter().any(|item| left.contains(item))
        });
        gone.extend(listed);
        found.parts = kept;
        leave_alone(found, &gone);
        true
    }

    /// An ignore of a whole path also covers what could not be checked there.
    pub fn skip_unchecked(&mut self, analysis: &mut Analysis) {
        let coverage = &mut analysis.coverage;
        let mut last = None;
        for entry in std::mem::take(&mut coverage.unchecked) {
            let covers =
                |ignore: &Ignore| ignore.rules.is_empty() && ignore.covers_file(&entry.path);
            if entry.reason != Reason::NoCuda && self.is_listed(covers) {
                coverage.skip(&entry.path, Skip::Ignored);
                last = Some(entry.path);
            } else {
                coverage.cannot_check(entry);
            }
        }
        let saw_nothing =
            analysis.commands + analysis.kernels.len() + analysis.profiling_commands == 0;
        if let Some(path) = last.filter(|_| saw_nothing && coverage.unchecked.is_empty()) {
            coverage.cannot_check(
                Error::new(Reason::NoCuda, "no CUDA found outside what is ignored").in_file(path),
            );
        }
    }

    fn is_commented(&mut self, rule: Rule, spans: impl IntoIterator<Item = Span>) -> bool {
        let comments = self.comments;
        if comments.all().next().is_none() {
            return false;
        }
        let about = spans.into_iter().flat_map(|span| comments.about(&span));
        self.mark(
            about
                .map(|comment| &comment.id)
                .filter(|id| id.text() == rule.id()),
        )
    }

    fn is_listed(&mut self, covers: impl Fn(&Ignore) -> bool) -> bool {
        let ignores = self.ignores.iter().filter(|ignore| covers(ignore));
        self.mark(ignores.map(|ignore| &ignore.span))
    }

    fn mark<'s>(&mut self, spans: impl Iterator<Item = &'s Span>) -> bool {
        let spans: Vec<_> = spans.collect();
        self.used.extend(spans.iter().copied().cloned());
        !spans.is_empty()
    }
}

/// Stops a finding from pointing at, or editing, what only the ignored commands need.
fn leave_alone(found: &mut Diagnostic, gone: &[Part]) {
    let Some(first) = found.parts.first().filter(|_| !gone.is_empty()) else {
        return;
    };
    let mut sites: FxHashSet<_> = gone.iter().flat_map(|part| &part.site).collect();
    let mut edits: FxHashSet<_> = gone.iter().flat_map(|part| &part.edits).collect();
    for part in &found.parts {
        part.site.iter().for_each(|site| _ = sites.remove(site));
        part.edits.iter().for_each(|edit| _ = edits.remove(edit));
    }
    if found
        .place
        .span
        .as_ref()
        .is_some_and(|span| sites.contains(span))
    {
        found.place = Place::at(first.site.clone(), &found.place.path);
    }
    found
        .related
        .retain(|(span, _)| !sites.contains(span) && Some(span) != found.place.span.as_ref());
    if let Some(fix) = &mut found.fix {
        fix.edits.retain(|edit| !edits.contains(edit));
        let is_ignored = |before: &[String]| {
            gone.iter()
                .flat_map(|part| &part.affected)
                .any(|item| before.contains(&item.name))
        };
        fix.command.take_if(|rewrite| is_ignored(&rewrite.before));
    }
    found
        .fix
        .take_if(|fix| fix.edits.is_empty() && fix.command.is_none());
}
