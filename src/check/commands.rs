//! Diagnostics for the commands of one build.

use super::outputs::Outputs;
use super::{cmake, make, merged};
use crate::base::disk::Files;
use crate::base::unchecked::Coverage;
use crate::builds::{Build, BuildKind, Command};
use crate::check::diagnostic::{Affected, AffectedKind, Diagnostic, Fix, Part, Place, Safety};
use crate::fix::{self, make::Prover};
use crate::load::settings::Settings;
use crate::rules::{self, Hit};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

/// Findings with one cause.
pub type Group<'a> = Vec<(&'a Command, &'a Hit)>;

pub fn diagnose(
    build: &Build,
    settings: &Settings,
    files: &Files,
    products: &Outputs,
    coverage: &mut Coverage,
) -> Vec<Diagnostic> {
    let mut hits = rules::check_build(build, settings, coverage);
    products.excuse(build, &mut hits);
    if let BuildKind::CMake(tree) = &build.kind {
        return cmake::diagnose(build, tree, &hits);
    }
    if let BuildKind::Project(project) = &build.kind {
        let settled = make::settled(build, hits.clone(), coverage);
        return make::diagnose(
            &Prover {
                build,
                project,
                hits: &hits,
                settings,
                files,
            },
            &settled,
        );
    }
    let mut groups = IndexMap::<_, Group, FxBuildHasher>::default();
    for (index, hit) in &hits {
        let key = (
            hit.rule,
            &*hit.finding.message,
            hit.finding.culprit.as_deref(),
        );
        groups
            .entry(key)
            .or_default()
            .push((&build.commands[*index], hit));
    }
    groups.values().map(|group| shown(build, group)).collect()
}

/// A finding at the first command that has it, with that command corrected.
pub fn shown(build: &Build, group: &Group) -> Diagnostic {
    let (command, hit) = group[0];
    let span = hit.finding.span_in(&command.words);
    let is_project = matches!(build.kind, BuildKind::Project(_));
    let part = |(command, hit): &(&Command, &Hit)| Part {
        affected: affected(command),
        site: hit.finding.span_in(&command.words),
        words: if is_project {
            command.words.clone()
        } else {
            Vec::new()
        },
        edits: Vec::new(),
    };
    let parts: Vec<Part> = group.iter().map(part).collect();
    let has_first_forms = group
        .iter()
        .any(|(command, _)| command.alternative_of.is_none());
    let counted = group
        .iter()
        .zip(&parts)
        .filter(|((command, _), _)| command.alternative_of.is_none() || !has_first_forms);
    let affected = counted.flat_map(|(_, part)| part.affected.iter().cloned());
    let mut diagnostic = merged(
        hit,
        group.iter().map(|(_, hit)| *hit),
        Place::at(span, &build.path),
        affected,
    );
    diagnostic.parts = parts;
    diagnostic.fix = fix::rewrite(command, &hit.finding.changes).map(|rewrite| Fix {
        safety: Safety::Shown,
        edits: Vec::new(),
        command: Some(rewrite),
        afterwards: None,
        is_whole: false,
    });
    diagnostic
}

fn affected(command: &Command) -> Vec<Affected> {
    let (kind, names) = match command.invocation.sources.as_slice() {
        [] => (AffectedKind::Link, command.invocation.outputs()),
        sources => (
            AffectedKind::Compile,
            sources.iter().map(|source| source.to_string()).collect(),
        ),
    };
    names
        .into_iter()
        .map(|name| Affected {
            kind,
            path: command.path_of(&name),
            name,
        })
        .collect()
}
