//! Removes what is ignored from diagnostics, and records which ignores were used.

use super::Ignore;
use super::comments::Comments;
use super::exemptions::Commented;
use super::ignore_index::IgnoreIndex;
use crate::base::{Error, Reason, Skip, Span};
use crate::check::{Affected, Analysis, Diagnostic};
use crate::rules::Rule;
use rustc_hash::FxHashSet;
use std::path::Path;
use std::ptr::from_ref;

pub(crate) struct Suppression<'a> {
    pub comments: &'a Comments<'a>,
    pub ignores: &'a IgnoreIndex<'a>,
    /// The comments and configuration entries that ignored something.
    pub used: FxHashSet<Span>,
    pub commented: &'a mut Commented,
}

impl Suppression<'_> {
    /// Narrows a diagnostic to what is not ignored, and returns whether anything is left.
    pub(crate) fn narrow(&mut self, found: &mut Diagnostic) -> bool {
        let rule = found.rule();
        // A comment at one of several CMake targets must not ignore the other targets.
        let is_shared = found
            .shares
            .iter()
            .all(|share| share.site != found.place.span);
        let span = if is_shared {
            found.place.span.clone()
        } else {
            None
        };
        let is_commented = self.is_commented(rule, span);
        if found.affected.is_empty() {
            let path = &found.place.path;
            return !(self.is_listed(path, None, |ignore| {
                ignore.covers_rule(rule) && ignore.covers_file(path)
            }) | is_commented);
        }
        let mut commented = FxHashSet::default();
        let mut uncommented = FxHashSet::default();
        let mut gone = FxHashSet::default();
        let has_comments = self.comments.all().next().is_some();
        if has_comments {
            let mut counts = Commented::default();
            for share in found.shares.iter() {
                if self.is_commented(rule, share.written_at()) || is_commented {
                    for source in share.command().sources() {
                        *counts.entry((rule.fault(), source)).or_default() += 1;
                    }
                    gone.insert((from_ref(share.build), share.index));
                    commented.extend(share.affected());
                } else {
                    uncommented.extend(share.affected());
                }
            }
            // Each named build has its own diagnostic for the same compiles.
            self.commented.extend(counts);
        }
        let has_commands = |found: &Diagnostic| !found.affected.iter().all(Affected::is_function);
        let had_commands = has_commands(found);
        found.affected.retain(|item| {
            let symbol = if item.is_function() {
                Some(item.name.as_str())
            } else {
                None
            };
            let covers = |ignore: &Ignore| ignore.covers_rule(rule) && ignore.covers(item);
            let is_listed = match item.member {
                // The index files an ignore under its folder, and a member has none.
                Some(_) => Self::mark(
                    &mut self.used,
                    self.ignores
                        .all
                        .iter()
                        .filter(|ignore| covers(ignore))
                        .map(|ignore| &ignore.span),
                ),
                None => self.is_listed(&item.path, symbol, covers),
            };
            !is_listed && (!commented.contains(item) || uncommented.contains(item))
        });
        // If all commands are ignored, so are the kernels that they built.
        if is_commented || found.affected.is_empty() || had_commands != has_commands(found) {
            return false;
        }
        if let Some(first) = found
            .affected
            .first()
            .filter(|first| first.member.is_some() && found.place.span.is_none())
        {
            found.place.path = first.path.clone();
            found.place.member = first.member.clone();
        }
        found.narrow_shares(|share| !gone.contains(&(from_ref(share.build), share.index)));
        true
    }

    /// An ignore of a whole path also covers what could not be checked there.
    pub(crate) fn skip_unchecked(&mut self, analysis: &mut Analysis) {
        let coverage = &mut analysis.coverage;
        let mut last = None;
        for entry in std::mem::take(&mut coverage.unchecked) {
            let Error { path, reason, .. } = &entry.error;
            let covers = |ignore: &Ignore| ignore.rules.is_empty() && ignore.covers_file(path);
            if !reason.is_blank_input() && self.is_listed(path, None, covers) {
                coverage.skip(path, Skip::Ignored);
                last = Some(entry.error.path);
            } else {
                coverage.cannot_check(entry);
            }
        }
        let saw_nothing =
            analysis.commands + analysis.kernels.len() + analysis.profiling_commands == 0;
        if let Some(path) = last
            && saw_nothing
            && coverage.unchecked.is_empty()
        {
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
        Self::mark(
            &mut self.used,
            about
                .map(|comment| &comment.id)
                .filter(|id| id.text() == rule.id()),
        )
    }

    fn is_listed(
        &mut self,
        path: &Path,
        symbol: Option<&str>,
        covers: impl Fn(&Ignore) -> bool,
    ) -> bool {
        let candidates = self.ignores.candidates(path, symbol).into_iter();
        let ignores = candidates.filter(|ignore| covers(ignore));
        Self::mark(&mut self.used, ignores.map(|ignore| &ignore.span))
    }

    fn mark<'s>(used: &mut FxHashSet<Span>, spans: impl Iterator<Item = &'s Span>) -> bool {
        let spans: Vec<_> = spans.collect();
        used.extend(spans.iter().copied().cloned());
        !spans.is_empty()
    }
}
