//! Places the findings of a committed build file at the calls or settings that declare the compiles.

use super::commands::grouped;
use super::{Diagnostic, Share};
use crate::builds::systems::declared::Declaration;
use indexmap::{IndexMap, IndexSet};

pub(crate) fn diagnose<'a>(
    project: &Declaration,
    mut shares: Vec<Share<'a>>,
) -> Vec<Diagnostic<'a>> {
    const MOST_RELATED: usize = 2;
    let written = |share: &Share| share.finding.culprit.as_ref().and_then(|word| word.span());
    for share in &mut shares {
        share.site = written(share).or_else(|| Some(project.places[share.index].span.clone()));
    }
    let cause = |share: &Share| (written(share), project.places[share.index].help);
    let place = |mut found: Diagnostic<'a>| {
        let finding = &found.shares[0].finding;
        let places = found
            .shares
            .iter()
            .map(|share| &project.places[share.index]);
        let places = IndexMap::<_, _>::from_iter(places.map(|place| (&place.span, &place.label)));
        let mut labels = places
            .into_iter()
            .map(|(span, label)| (span.clone(), finding.label_in(label)));
        if finding.culprit.is_none() {
            found.label = labels.next().map(|(_, label)| label).unwrap_or_default();
            found.related.extend(labels.take(MOST_RELATED));
        }
        // A source has one compile in each configuration.
        found.affected = IndexSet::<_>::from_iter(found.affected.drain(..))
            .into_iter()
            .collect::<Vec<_>>();
        found
    };
    grouped(shares, cause).into_values().map(place).collect()
}
