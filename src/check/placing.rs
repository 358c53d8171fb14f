//! Groups the findings of a build by their cause, and places each group at the text that causes it.

use super::{Diagnostic, Place, Share};
use crate::base::Span;
use crate::builds::model::BuildModel;
use crate::builds::sites::Blame;
use crate::builds::{Context, Origin};
use crate::rules::Rule;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

const MOST_RELATED: usize = 2;

/// What the project's text says about one share.
#[derive(Default)]
struct Trail {
    /// Where the wrong word may be written, the likeliest first.
    origins: Vec<Span>,
    /// The statement that is responsible, if the word has no origin.
    blame: Option<Blame>,
}

/// Makes one diagnostic for each identity and cause.
pub(super) fn diagnostics<'a>(
    shares: Vec<Share<'a>>,
    model: Option<&dyn BuildModel>,
    context: Context,
) -> Vec<Diagnostic<'a>> {
    let mut trails = model
        .map(|model| trails(&shares, model, context))
        .unwrap_or_default();
    let mut groups = IndexMap::<_, (Vec<Share>, Vec<Trail>), FxBuildHasher>::default();
    for mut share in shares {
        let trail = trails
            .remove(&(share.finding.rule(), share.index))
            .unwrap_or_default();
        let blame = trail.blame.as_ref();
        if let Some(span) = blame.and_then(|blame| blame.span.as_ref()) {
            share.site = Some(span.clone());
        }
        let origin = trail.origins.first().cloned();
        let mut cause = None;
        if origin.is_none() {
            cause = blame.map(|blame| blame.cause.clone());
        }
        let key = (
            share.finding.identity.clone(),
            share.culprit_text(),
            origin,
            cause,
        );
        let (shares, trails) = groups.entry(key).or_default();
        shares.push(share);
        trails.push(trail);
    }
    let mut diagnostics = Vec::new();
    for (shares, trails) in groups.into_values() {
        let mut found = merged(shares);
        follow(&mut found, &trails);
        diagnostics.push(found);
    }
    diagnostics
}

fn trails(
    shares: &[Share],
    model: &dyn BuildModel,
    context: Context,
) -> FxHashMap<(Rule, usize), Trail> {
    let mut trails = FxHashMap::<_, Trail>::default();
    for group in Share::by_fault(shares) {
        let first = group[0];
        let rule = first.finding.rule();
        let commands: Vec<usize> = group.iter().map(|share| share.index).collect();
        for (index, blame) in model.blame(first.build, &first.finding.fault_in(&commands), context)
        {
            trails.entry((rule, index)).or_default().blame = Some(blame);
        }
        let Some(culprit) = &first.finding.culprit else {
            continue;
        };
        let written = model.origins(culprit, context);
        for share in group {
            let own = share.finding.culprit.iter().filter_map(|word| word.span());
            let origins = written.clone().unwrap_or_else(|| own.collect());
            trails.entry((rule, share.index)).or_default().origins = origins;
        }
    }
    trails
}

/// One diagnostic, at the first share.
fn merged(shares: Vec<Share>) -> Diagnostic {
    let first = &shares[0];
    let findings = shares.iter().map(|share| &*share.finding);
    let place = Place::at(first.site.clone(), &first.build.path);
    let mut found = Diagnostic::new(&first.finding, findings, place);
    // The forms of one compile count as one compile.
    let is_first_form = |share: &Share| share.command().alternative_of.is_none();
    let has_first_forms = shares.iter().any(is_first_form);
    for share in &shares {
        if is_first_form(share) || !has_first_forms {
            found.affected.extend(share.affected());
        }
    }
    // A declared source has one compile in each configuration.
    if first.build.origin == Origin::Declared {
        let distinct: IndexSet<_> = found.affected.drain(..).collect();
        found.affected.extend(distinct);
    }
    found.shares = shares;
    found
}

/// Points at the wrong word if the project writes it, and otherwise at the responsible statements.
fn follow(found: &mut Diagnostic, trails: &[Trail]) {
    if let Some((first, others)) = trails[0].origins.split_first() {
        found.move_to(Some(first.clone()));
        for span in others.iter().take(MOST_RELATED) {
            found
                .related
                .push((span.clone(), "or it comes from here".into()));
        }
        return;
    }
    let mut blames = IndexMap::new();
    for blame in trails.iter().filter_map(|trail| trail.blame.as_ref()) {
        if let Some(span) = &blame.span {
            blames.entry(span).or_insert(blame);
        }
    }
    if let Some((_, first)) = blames.first() {
        found.move_to_blame(first);
    }
    for (span, _) in blames.into_iter().skip(1).take(MOST_RELATED) {
        found.related.push((span.clone(), "also here".into()));
    }
}
