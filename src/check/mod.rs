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

use crate::base::{BuildTag, Coverage};
use crate::binaries::is_named;
use crate::builds::Context;
use crate::load::{Facts, Settings};
use crate::rules::verdict::Verdict;
use crate::rules::{Rule, Severity};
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
    /// The named builds that were checked.
    pub builds: Vec<String>,
    /// The number of the baseline's entries that accepted something.
    pub accepted: usize,
    /// The baseline's entries that are no longer needed.
    pub obsolete: Vec<String>,
}

pub(crate) struct Kernel<'a> {
    pub verdict: Verdict<'a>,
    /// The rules that fire on it.
    pub causes: Vec<Rule>,
}

pub(crate) fn analyze<'a>(facts: &'a Facts, settings: &Settings, context: Context) -> Analysis<'a> {
    let mut analysis = Analysis::default();
    let mut coverage = facts.coverage.clone();
    let mut outputs = outputs::Outputs::of(facts, context.files);
    for build in facts.builds() {
        analysis.profiling_commands += build.profiling.len();
        analysis.commands += build.device_compiles().count();
        let found = coverage.attempt(&build.path, |coverage| {
            let mut own = Coverage::default();
            let found = commands::diagnose(build, settings, &outputs, context, &mut own);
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
    /// Adds the results of one more build. What an earlier build could not check is listed once.
    pub(crate) fn absorb(&mut self, mut other: Self, tag: &BuildTag) {
        for found in &mut other.diagnostics {
            found.build = tag.clone();
        }
        let known: FxHashSet<_> = self
            .coverage
            .unchecked
            .iter()
            .map(|item| item.error.clone())
            .collect();
        for mut item in std::mem::take(&mut other.coverage.unchecked) {
            if !known.contains(&item.error) {
                item.build = tag.clone();
                self.coverage.cannot_check(item);
            }
        }
        self.coverage.absorb(other.coverage);
        self.diagnostics.append(&mut other.diagnostics);
        self.kernels.append(&mut other.kernels);
        self.commands += other.commands;
        self.profiling_commands += other.profiling_commands;
        self.builds.extend(tag.name.clone());
    }

    /// Keeps the first of the warnings and notes that several named builds have in one place.
    pub(crate) fn merge_repeats(&mut self) {
        if self.builds.is_empty() {
            return;
        }
        let mut kept = IndexMap::<_, (Diagnostic, Vec<String>)>::new();
        for (index, found) in std::mem::take(&mut self.diagnostics)
            .into_iter()
            .enumerate()
        {
            let place = (found.place.path.clone(), found.place.span.clone());
            let apart = if found.severity == Severity::Error {
                Some(index)
            } else {
                None
            };
            match kept.entry((found.identity.clone(), place, found.affected.clone(), apart)) {
                Entry::Vacant(entry) => _ = entry.insert((found, Vec::new())),
                Entry::Occupied(entry) => entry.into_mut().1.extend(found.build.name),
            }
        }
        for (mut found, others) in kept.into_values() {
            if !others.is_empty() {
                found
                    .notes
                    .push(format!("this is also in: {}", others.join(", ")));
            }
            self.diagnostics.push(found);
        }
    }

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
