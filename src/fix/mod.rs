//! Plans fixes for the diagnostics that policy left, proves them, and applies them.

mod advice;
mod apply;
mod changeable;
mod cmake;
mod command;
mod declared;
mod edits;
mod make;
mod patch;
mod proof;
mod reach;
mod refusal;
mod remedy;
mod suggest;

pub(crate) use apply::{Applied, apply};
pub(crate) use patch::Patch;
pub(crate) use suggest::{Suggestion, suggest};

use crate::base::{Files, in_parallel};
use crate::builds::systems::make::Project;
use crate::builds::{Build, BuildKind};
use crate::check::{Analysis, Diagnostic, Fix};
use crate::load::{Facts, Settings};
use crate::toolchain::Compiler;
use indexmap::{IndexMap, IndexSet};
use proof::Prover;
use std::ops::Range;

/// The shares that one build has in one diagnostic: the diagnostic's index, and their range.
type Portion = (usize, Range<usize>);

pub(crate) fn plan(analysis: &mut Analysis, facts: &Facts, settings: &Settings, files: &Files) {
    let mut by_build = IndexMap::<*const Build, (&Build, Vec<Portion>)>::new();
    for (index, found) in analysis.diagnostics.iter_mut().enumerate() {
        let Some(first) = found.shares.first() else {
            continue;
        };
        if !found.rule().row().has_fix {
            continue;
        }
        let invocation = &first.command().invocation;
        // No user can edit the command that stands for a call to a library.
        if matches!(invocation.compiler, Compiler::Nvrtc | Compiler::Generator) {
            continue;
        }
        let rewrite = command::rewrite(first.command(), &first.finding.changes);
        // The command of a committed build file has only some of the real one's flags.
        let rewrite = rewrite.filter(|_| first.build.declaration().is_none());
        found.fix =
            rewrite.map(|rewrite| Fix::shown(command::for_its_shell(rewrite, first.command())));
        let mut end = 0;
        for shares in found.shares.chunk_by(|a, b| std::ptr::eq(a.build, b.build)) {
            let build = shares[0].build;
            let start = end;
            end += shares.len();
            by_build
                .entry(build)
                .or_insert((build, Vec::new()))
                .1
                .push((index, start..end));
        }
    }
    let readers = reach::Readers::of(facts.builds().chain(facts.bystanders()), files);
    let builds: Vec<_> = by_build.into_values().collect();
    let plan_for = |(build, portions): &(&Build, Vec<Portion>)| {
        let plan = |project: &Project| {
            make::plan(
                &remedy::Placer::new(
                    Prover::new(build, project, settings, files),
                    project,
                    &readers,
                ),
                &analysis.diagnostics,
                portions,
            )
        };
        build.project().map(plan)
    };
    let plans = in_parallel(&builds, |(build, _)| &build.path, plan_for);
    for ((build, portions), plan) in builds.into_iter().zip(plans) {
        let diagnostics = &mut analysis.diagnostics;
        analysis.coverage.attempt(&build.path, |_| {
            match (&build.kind, plan?) {
                (BuildKind::CMake(tree), _) => {
                    cmake::plan(build, tree, settings, files, diagnostics, &portions)
                }
                (BuildKind::Declared(project), _) => {
                    let prover = Prover::new(build, &**project, settings, files);
                    declared::Planner { prover, project }.plan(diagnostics, &portions);
                }
                (_, Some(plan)) => make::attach(plan, build, diagnostics, &portions),
                _ => {}
            }
            Ok(())
        });
    }
    analysis
        .diagnostics
        .iter_mut()
        .for_each(|found| advice::advise(found, files));
}

/// Adds one build's edits to those that other builds need for the same diagnostic.
fn add_edits(found: &mut Diagnostic, mut fix: Fix) {
    if let Some(known) = found.fix.take() {
        fix.command = known.command;
        if !known.edits.is_empty() {
            (fix.safety, fix.afterwards) = (fix.safety.max(known.safety), known.afterwards);
            fix.edits.splice(..0, known.edits);
        }
    }
    fix.edits = IndexSet::<_>::from_iter(fix.edits)
        .into_iter()
        .collect::<Vec<_>>();
    found.fix = Some(fix);
}
