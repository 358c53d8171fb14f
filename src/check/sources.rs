//! Groups the findings about device code that no build covers.

use super::{Affected, AffectedKind, Diagnostic, Place};
use crate::load::{Facts, Settings, Unread};
use crate::rules::{Finding, check_unread};
use indexmap::IndexMap;

pub(super) fn diagnose(facts: &Facts, settings: &Settings) -> Vec<Diagnostic<'static>> {
    let mut by_identity = IndexMap::<_, Vec<(&Unread, Finding)>>::new();
    for unread in &facts.unread {
        for finding in check_unread(unread, settings.goal) {
            let group = by_identity.entry(finding.identity.clone()).or_default();
            group.push((unread, finding));
        }
    }
    by_identity.values().map(|group| merged(group)).collect()
}

fn merged(group: &[(&Unread, Finding)]) -> Diagnostic<'static> {
    let (first, finding) = &group[0];
    let place = match first {
        Unread::Project(project) => Place::at(Some(project.span.clone()), first.path()),
        _ => Place::at(None, first.path()),
    };
    let mut found = Diagnostic::new(finding, group.iter().map(|(_, finding)| finding), place);
    for (unread, _) in group {
        if matches!(unread, Unread::Project(_)) {
            continue;
        }
        let path = unread.path();
        found.affected.push(Affected {
            member: None,
            kind: AffectedKind::Source,
            name: path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into(),
            path: path.to_owned(),
        });
    }
    found
}
