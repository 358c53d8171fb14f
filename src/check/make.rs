//! Places the findings of a Makefile or script at the text that causes them.

use super::certainty::keep_certain;
use super::commands::grouped;
use super::{Diagnostic, Share};
use crate::base::{Coverage, Span};
use crate::builds::Build;
use crate::builds::systems::make::{Project, sites};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

pub(crate) fn diagnose<'a>(
    build: &Build,
    project: &Project,
    mut shares: Vec<Share<'a>>,
    coverage: &mut Coverage,
) -> Vec<Diagnostic<'a>> {
    keep_certain(build, project, &mut shares, coverage);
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
