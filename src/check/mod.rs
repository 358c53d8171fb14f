//! Runs the rules on the facts, groups the findings by cause, and places each group in a file.

mod anchor;
mod binaries;
mod certainty;
mod commands;
mod diagnostic;
mod line_cost;
mod outputs;
mod placing;
mod sources;

pub(crate) use diagnostic::*;

use crate::base::{Coverage, Files};
use crate::binaries::is_named;
use crate::load::{Facts, Settings};
use crate::rules::Rule;
use crate::rules::verdict::Verdict;
use indexmap::map::Entry;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;
use std::cmp::Reverse;

#[derive(Default)]
pub(crate) struct Analysis<'a> {
    pub diagnostics: Vec<Diagnostic<'a>>,
    pub kernels: Vec<Kernel<'a>>,
    pub commands: usize,
    pub profiling_commands: usize,
    pub coverage: Coverage,
}

pub(crate) struct Kernel<'a> {
    pub verdict: Verdict<'a>,
    /// The rules that fire on it.
    pub causes: Vec<Rule>,
}

pub(crate) fn analyze<'a>(facts: &'a Facts, settings: &Settings, files: &Files) -> Analysis<'a> {
    let mut analysis = Analysis::default();
    let mut coverage = facts.coverage.clone();
    let mut outputs = outputs::Outputs::of(facts, files);
    for build in facts.builds() {
        analysis.profiling_commands += build.profiling.len();
        analysis.commands += build.device_compiles().count();
        let found = coverage.attempt(&build.path, |coverage| {
            let mut own = Coverage::default();
            let found = commands::diagnose(build, settings, &outputs, &mut own);
            build.offer_run(&mut own);
            coverage.absorb(own);
            Ok(found)
        });
        analysis.diagnostics.extend(found.into_iter().flatten());
    }
    analysis.diagnostics = joined(analysis.diagnostics);
    outputs.record(&analysis.diagnostics);
    let of_commands = analysis.diagnostics.len();
    let has_context = facts.inputs.iter().any(|input| input.is_context);
    if has_context {
        (analysis.commands, coverage) = (0, facts.coverage.clone());
    }
    for input in facts.inputs.iter().filter(|input| !input.is_context) {
        let Some(first) = input.binaries.first() else {
            continue;
        };
        coverage.attempt(&first.path, |_| {
            binaries::diagnose(input, settings, &outputs, &mut analysis);
            Ok(())
        });
    }
    // A build that was read only as context is reported only where it explains a kernel.
    analysis
        .diagnostics
        .extract_if(..of_commands, |found| has_context && !affects_kernel(found))
        .for_each(drop);
    let is_found = |name: &&String| {
        analysis
            .kernels
            .iter()
            .any(|kernel| is_named(&kernel.verdict.function.mangled, name))
    };
    let unknown = settings.kernels.iter().filter(|name| !is_found(name));
    coverage.cannot_check_any(unknown.filter_map(|name| binaries::unknown_kernel(facts, name)));
    analysis
        .diagnostics
        .iter_mut()
        .for_each(line_cost::describe);
    analysis
        .diagnostics
        .extend(sources::diagnose(facts, settings));
    analysis.coverage = coverage;
    analysis
}

fn affects_kernel(found: &Diagnostic) -> bool {
    found
        .affected
        .iter()
        .any(|affected| affected.kind == AffectedKind::Kernel)
}

impl Analysis<'_> {
    /// Sorts the diagnostics by severity, and then by place.
    pub(crate) fn sort(&mut self) {
        self.diagnostics.sort_by_cached_key(|found| {
            let Place { path, span, .. } = &found.place;
            (
                Reverse(found.severity),
                path.clone(),
                span.as_ref().map(|span| span.position()),
                found.rule().id(),
            )
        });
    }

    /// Counts each kernel once, even if it is listed for several GPUs or files.
    pub(crate) fn kernel_count(&self) -> usize {
        FxHashSet::from_iter(
            self.kernels
                .iter()
                .map(|kernel| &kernel.verdict.function.mangled),
        )
        .len()
    }
}

/// Merges the diagnostics that several builds have at the same place in a shared file.
fn joined(diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut by_cause = IndexMap::<_, Diagnostic>::new();
    for (index, found) in diagnostics.into_iter().enumerate() {
        match by_cause.entry((
            found.identity.clone(),
            found.place.span.clone().ok_or(index),
        )) {
            Entry::Vacant(entry) => _ = entry.insert(found),
            Entry::Occupied(entry) => {
                let known = entry.into_mut();
                known.affected = known
                    .affected
                    .drain(..)
                    .chain(found.affected)
                    .collect::<IndexSet<_>>()
                    .into_iter()
                    .collect::<Vec<_>>();
                known.shares.extend(found.shares);
            }
        }
    }
    by_cause.into_values().collect()
}
