//! Builds the diagnostics for the commands of one build.

use super::outputs::Outputs;
use super::{Anchor, Diagnostic, Place, Share, cmake, declared, make};
use crate::base::Coverage;
use crate::builds::systems::notebook;
use crate::builds::{Build, BuildKind};
use crate::load::Settings;
use crate::rules;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use std::hash::Hash;

pub(crate) fn diagnose<'a>(
    build: &'a Build,
    settings: &Settings,
    outputs: &Outputs,
    coverage: &mut Coverage,
) -> Vec<Diagnostic<'a>> {
    let findings = rules::check_build(build, settings, coverage).into_iter();
    let share = |(index, finding): (usize, Box<rules::Finding>)| Share {
        build,
        index,
        site: finding.span_in(&build.commands[index].words),
        finding,
    };
    let mut shares: Vec<Share> = findings.map(share).collect();
    outputs.downgrade_outside_flags(&mut shares);
    let profiling = build.profiling.values().filter_map(|command| {
        let finding = rules::check_profiling(command, settings.goal)?;
        let place = Place::at(finding.span_in(&command.words), &build.path);
        Some(Diagnostic::new(&finding, [&finding].into_iter(), place))
    });
    let compiles = match &build.kind {
        BuildKind::CMake(tree) => cmake::diagnose(tree, shares),
        BuildKind::Project(project) => make::diagnose(build, project, shares, coverage),
        BuildKind::Declared(project) => declared::diagnose(project, shares),
        BuildKind::Run => grouped(shares, culprit_text)
            .into_values()
            .map(of_run)
            .collect(),
        _ => grouped(shares, culprit_text).into_values().collect(),
    };
    profiling.chain(compiles).map(with_cell).collect()
}

fn with_cell(mut found: Diagnostic) -> Diagnostic {
    // A notebook can be one long line, so its findings point at a word and not at a line.
    let word = found.shares.first().and_then(|share| share.site.clone());
    let word = word.or(found.place.span.clone());
    let cell = word.as_ref().and_then(notebook::cell_of);
    if cell.is_some() {
        found.move_to(word);
    }
    found
        .notes
        .extend(cell.map(|cell| format!("this is in cell {cell} of the notebook")));
    found
}

/// The commands of a run are in no file, so a CI service shows the finding on the first source.
fn of_run<'a>(mut found: Diagnostic<'a>) -> Diagnostic<'a> {
    let source = found.affected.iter().find(|item| item.path.is_file());
    found.anchor = source.map(|source| Anchor {
        path: source.path.clone(),
        line: 1,
    });
    found
}

pub(crate) fn culprit_text(share: &Share) -> Option<String> {
    share.finding.culprit.as_deref().map(str::to_owned)
}

/// Makes one diagnostic for each identity and cause, placed at the first command that has it.
pub(crate) fn grouped<'a, K: Hash + Eq>(
    shares: Vec<Share<'a>>,
    cause: impl Fn(&Share) -> K,
) -> IndexMap<(rules::Identity, K), Diagnostic<'a>> {
    let mut groups = IndexMap::<_, Vec<Share>, FxBuildHasher>::default();
    for share in shares {
        groups
            .entry((share.finding.identity.clone(), cause(&share)))
            .or_default()
            .push(share);
    }
    let diagnostic = |shares: Vec<Share<'a>>| {
        let first = &shares[0];
        let findings = shares.iter().map(|share| &*share.finding);
        let found = Diagnostic::new(
            &first.finding,
            findings,
            Place::at(first.site.clone(), &first.build.path),
        );
        // The forms of one compile under unknown conditions count as one compile.
        let is_first_form = |share: &Share| share.command().alternative_of.is_none();
        let has_first_forms = shares.iter().any(is_first_form);
        let counted = shares
            .iter()
            .filter(|share| is_first_form(share) || !has_first_forms);
        Diagnostic {
            affected: counted.flat_map(Share::affected).collect(),
            shares,
            ..found
        }
    };
    groups
        .into_iter()
        .map(|(key, shares)| (key, diagnostic(shares)))
        .collect()
}
