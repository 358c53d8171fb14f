//! Places the findings of a configured CMake tree in the project's own CMake files.

use super::commands::{culprit_text, grouped};
use super::{Diagnostic, Share};
use crate::base::file_name;
use crate::builds::systems::cmake::tree::sites::{Sites, TargetSite};
use crate::builds::systems::cmake::tree::{Owner, OwnerKind, Tree, is_generated_or_fetched};
use crate::toolchain::StrayKind;
use indexmap::{IndexMap, IndexSet};

pub(crate) fn diagnose<'a>(tree: &Tree, shares: Vec<Share<'a>>) -> Vec<Diagnostic<'a>> {
    let cause = |share: &Share| {
        let owner = &tree.owners[share.index];
        (
            culprit_text(share),
            owner.kind,
            is_generated_or_fetched(&owner.source_folder),
        )
    };
    let groups = grouped(shares, cause);
    let sites = Sites::of(tree);
    groups
        .into_iter()
        .map(|((_, (_, kind, is_fetched)), found)| placed(found, tree, &sites, kind, is_fetched))
        .collect()
}

impl Share<'_> {
    /// The flag that a CMake target needs for this finding.
    pub(crate) fn needed_flag(&self) -> &'static str {
        self.finding
            .needs
            .unwrap_or(self.command().invocation.compiler.line_flag())
    }

    /// The site of each target behind `shares`. It is `None` for fetched code, and if none is found.
    pub(crate) fn target_sites<'t>(
        shares: &[Self],
        tree: &'t Tree,
        sites: &Sites,
    ) -> IndexMap<&'t Owner, Option<TargetSite>> {
        let mut found = IndexMap::new();
        for share in shares {
            let owner = &tree.owners[share.index];
            found.entry(owner).or_insert_with(|| {
                let source = share
                    .command()
                    .invocation
                    .sources
                    .first()
                    .map_or("", |source| file_name(source));
                if !is_generated_or_fetched(&owner.source_folder) {
                    sites.site(owner, source, shares[0].needed_flag())
                } else {
                    None
                }
            });
        }
        found
    }
}

/// Points at the wrong flag if the project writes it, and otherwise at the targets.
fn placed<'a>(
    mut found: Diagnostic<'a>,
    tree: &Tree,
    sites: &Sites,
    kind: OwnerKind,
    is_fetched: bool,
) -> Diagnostic<'a> {
    const MOST_RELATED: usize = 3;
    let sites = Share::target_sites(&found.shares, tree, sites);
    for share in &mut found.shares {
        share.site = sites[&tree.owners[share.index]]
            .as_ref()
            .map(|site| site.span.clone())
            .or(share.site.take());
    }
    let mut strays = found
        .shares
        .iter()
        .flat_map(|share| &share.command().invocation.strays);
    if found.rule().row().reports_absent_flag
        && strays.any(|stray| matches!(stray.kind, StrayKind::HostDebug))
    {
        found.notes.push("no CMake build type adds line information to device code; Debug and RelWithDebInfo add only `-g`".into());
    }
    let finding = found.shares[0].finding.clone();
    let written =
        finding
            .culprit
            .as_ref()
            .map_or(Vec::new(), |culprit| match tree.cached(culprit) {
                Some((.., word)) => vec![word],
                None => tree
                    .occurrences(culprit)
                    .into_iter()
                    .map(|(word, _)| word)
                    .collect(),
            });
    if let Some((first, others)) = written.split_first() {
        found.move_to(first.span());
        found.related.extend(
            others
                .iter()
                .take(2)
                .filter_map(|word| Some((word.span()?, "or it comes from here".into()))),
        );
        return found;
    }
    let spans: IndexSet<_> = sites.values().flatten().map(|site| &site.span).collect();
    let mut calls = tree.listfiles.iter().flat_map(|file| &file.calls);
    let fetch = calls.find(|call| is_fetched && call.name.starts_with("fetchcontent_"));
    if let Some(span) = spans.first().copied().or(fetch.map(|call| &call.span)) {
        found.move_to(Some(span.clone()));
        found.label = match (&finding.culprit, kind) {
            (Some(word), _) => format!("compiled with `{word}`"),
            (None, OwnerKind::Custom) => "a custom command does not get CMake's CUDA flags".into(),
            (None, _) if is_fetched => finding.label_in("for the code that is fetched here"),
            (None, _) => finding.label_in("for this target"),
        };
        found.related.extend(
            spans
                .iter()
                .skip(1)
                .take(MOST_RELATED)
                .map(|&span| (span.clone(), "also here".into())),
        );
    }
    found
}
