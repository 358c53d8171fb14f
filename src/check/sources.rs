//! Groups the findings about source files that no command compiles.

use super::{Affected, AffectedKind, Diagnostic, Place};
use crate::load::{Facts, Settings};
use crate::rules::check_unseen_source;
use indexmap::IndexMap;

pub(super) fn diagnose(facts: &Facts, settings: &Settings) -> Vec<Diagnostic<'static>> {
    let mut by_identity = IndexMap::new();
    for path in &facts.unseen_sources {
        for finding in check_unseen_source(path, settings.goal) {
            let new = || Diagnostic::new(&finding, [&finding].into_iter(), Place::at(None, path));
            let found = by_identity
                .entry(finding.identity.clone())
                .or_insert_with(new);
            found.affected.push(Affected {
                member: None,
                kind: AffectedKind::Source,
                name: path
                    .file_name()
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into(),
                path: path.clone(),
            });
        }
    }
    by_identity.into_values().collect()
}
