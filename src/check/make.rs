//! Places the findings of a Makefile or script at the text that causes them.

use super::commands::grouped;
use super::{Diagnostic, Share};
use crate::base::{Coverage, Error, Span};
use crate::builds::Build;
use crate::builds::make::{Project, sites};
use crate::rules::Severity;
use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) fn diagnose<'a>(
    build: &Build,
    project: &Project,
    mut shares: Vec<Share<'a>>,
    coverage: &mut Coverage,
) -> Vec<Diagnostic<'a>> {
    keep_certain(build, &mut shares, coverage);
    // A missing flag has no text of its own, so it is placed where the flag is best added.
    let mut needing = IndexMap::<_, Vec<usize>>::new();
    for Share { finding, index, .. } in shares
        .iter()
        .filter(|share| share.finding.culprit.is_none())
    {
        let added = finding.added_words();
        if !added.is_empty() {
            needing
                .entry((finding.rule(), added))
                .or_default()
                .push(*index);
        }
    }
    let mut statements = FxHashMap::default();
    for ((rule, _), commands) in needing {
        for (candidate, commands) in
            sites::cover(&sites::candidates(build, project, &commands), |_, _| true)
        {
            let statement = candidate.statement();
            statements.extend(
                commands
                    .into_iter()
                    .map(|index| ((rule, index), statement.clone())),
            );
        }
    }
    let statement = |share: &Share| statements.get(&(share.finding.rule(), share.index));
    let cause = |share: &Share| match &share.finding.culprit {
        Some(word) => word.span(),
        None => statement(share).map(|(span, _)| span.clone()),
    };
    let mut diagnostics: Vec<_> = grouped(shares, cause).into_values().collect();
    for found in &mut diagnostics {
        statement(&found.shares[0])
            .into_iter()
            .for_each(|statement| found.move_to_statement(statement));
    }
    diagnostics
}

impl Diagnostic<'_> {
    /// Points at an assignment, given with the name of its variable, or at a command.
    pub(crate) fn move_to_statement(&mut self, (span, variable): &(Span, Option<String>)) {
        self.move_to(Some(span.clone()));
        let place = variable
            .as_ref()
            .map_or("in this command".into(), |name| format!("in `{name}`"));
        self.label = self.shares[0].finding.label_in(&place);
    }
}

/// A compile has several forms if it depends on an unknown condition. A finding is certain only if
/// every form has it. An uncertain error becomes "could not check", and an uncertain warning an assumption.
fn keep_certain(build: &Build, shares: &mut Vec<Share>, coverage: &mut Coverage) {
    let mut forms = FxHashMap::<usize, Vec<usize>>::default();
    for (index, command) in build.commands.iter().enumerate() {
        if let Some(first) = command.alternative_of {
            forms
                .entry(first)
                .or_insert_with(|| vec![first])
                .push(index);
        }
    }
    if forms.is_empty() {
        return;
    }
    // If every form has some error, the build fails the check either way.
    let kind =
        |share: &Share| (share.finding.severity != Severity::Error).then_some(share.finding.rule());
    let found: FxHashSet<_> = shares
        .iter()
        .map(|share| (share.index, kind(share)))
        .collect();
    shares.retain(|share| {
        let mut all = forms.get(&share.command().alternative_of.unwrap_or(share.index)).into_iter().flatten();
        let is_certain = all.all(|form| found.contains(&(*form, kind(share))));
        let message = &share.finding.message;
        match share.finding.severity {
            Severity::Error if !is_certain => {
                let message = format!("a condition is unknown without running a command, and in one of its branches {message}; for a Makefile that you trust, pass `--run-shell`");
                coverage.cannot_check(Error::unknown(message).at(share.site.clone()).in_file(&build.path));
            }
            Severity::Warning if !is_certain => coverage.assume(format!("an unknown condition does not take the branch in which {message}")),
            _ => {}
        }
        is_certain
    });
}
