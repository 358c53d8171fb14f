//! Runs the rules over the facts and groups what they find by cause.

mod anchor;
mod binaries;
mod cmake;
mod commands;
pub mod diagnostic;
mod line_cost;
mod make;
mod outputs;
mod profiling;

use crate::base::disk::Files;
use crate::base::unchecked::Coverage;
use crate::binaries::is_named;
use crate::check::diagnostic::{Affected, AffectedKind, Diagnostic, Place};
use crate::load::facts::Facts;
use crate::load::settings::Settings;
use crate::rules::verdict::Verdict;
use crate::rules::{Hit, Rule};
use indexmap::IndexSet;
use std::cmp::Reverse;

pub struct Analysis<'a> {
    pub diagnostics: Vec<Diagnostic>,
    pub kernels: Vec<Kernel<'a>>,
    pub commands: usize,
    pub profiling_commands: usize,
    pub coverage: Coverage,
}

pub struct Kernel<'a> {
    pub verdict: Verdict<'a>,
    /// The rules that fire on it.
    pub causes: Vec<Rule>,
}

pub fn analyze<'a>(facts: &'a Facts, settings: &Settings, files: &'a Files) -> Analysis<'a> {
    let mut analysis = Analysis {
        diagnostics: Vec::new(),
        kernels: Vec::new(),
        commands: 0,
        profiling_commands: 0,
        coverage: facts.coverage.clone(),
    };
    let mut products = outputs::Outputs::of(facts, files);
    let mut diagnostics = Vec::new();
    for build in facts.builds() {
        analysis.profiling_commands += build.profiling.len();
        diagnostics.extend(profiling::diagnose(build));
        analysis.commands += build.device_compiles().count();
        diagnostics.extend(commands::diagnose(
            build,
            settings,
            files,
            &products,
            &mut analysis.coverage,
        ));
    }
    analysis.diagnostics = joined(diagnostics);
    products.record(&analysis.diagnostics);
    let of_commands = analysis.diagnostics.len();
    for input in facts.inputs.iter().filter(|input| !input.is_context) {
        binaries::diagnose(input, settings, &products, &mut analysis);
    }
    if facts.inputs.iter().any(|input| input.is_context) {
        // A build that is only context has a say only where it explains a kernel.
        let explains = |found: &Diagnostic| {
            found
                .affected
                .iter()
                .any(|affected| affected.kind == AffectedKind::Kernel)
        };
        analysis
            .diagnostics
            .extract_if(..of_commands, |found| !explains(found))
            .for_each(drop);
        (analysis.commands, analysis.coverage) = (0, facts.coverage.clone());
    }
    let is_found = |name: &&String| {
        analysis
            .kernels
            .iter()
            .any(|kernel| is_named(&kernel.verdict.function.mangled, name))
    };
    let unknown = settings.kernels.iter().filter(|name| !is_found(name));
    analysis
        .coverage
        .unchecked
        .extend(unknown.filter_map(|name| binaries::unknown_kernel(facts, name)));
    analysis.sort();
    analysis
}

impl Analysis<'_> {
    /// The gravest first, then by place.
    pub fn sort(&mut self) {
        self.diagnostics.sort_by_cached_key(|diagnostic| {
            let Place { path, span, .. } = &diagnostic.place;
            (
                Reverse(diagnostic.severity),
                path.clone(),
                span.as_ref().map(|span| span.position()),
                diagnostic.rule.id(),
            )
        });
    }

    /// Distinct kernels, however many GPUs and files each is listed for.
    pub fn kernel_count(&self) -> usize {
        self.kernels
            .iter()
            .map(|kernel| &kernel.verdict.function.mangled)
            .collect::<rustc_hash::FxHashSet<_>>()
            .len()
    }
}

/// One diagnostic for hits that share a cause. The first speaks for all; the others add what it lacks.
fn merged<'h>(
    first: &Hit,
    hits: impl Iterator<Item = &'h Hit>,
    place: Place,
    affected: impl Iterator<Item = Affected>,
) -> Diagnostic {
    const MOST_NOTES: usize = 8;
    let notes: IndexSet<&str, rustc_hash::FxBuildHasher> = hits
        .flat_map(|hit| &hit.finding.notes)
        .map(|note| &**note)
        .collect();
    let mut shown: Vec<String> = notes
        .iter()
        .take(MOST_NOTES)
        .map(|&note| note.to_owned())
        .collect();
    shown.extend(
        (notes.len() > MOST_NOTES)
            .then(|| format!("and {} more like these", notes.len() - MOST_NOTES)),
    );
    Diagnostic {
        rule: first.rule,
        severity: first.severity(),
        message: first.finding.message.to_string(),
        place,
        anchor: None,
        label: first.finding.label.to_string(),
        related: Vec::new(),
        notes: shown,
        help: first
            .finding
            .help
            .iter()
            .map(|help| help.to_string())
            .collect(),
        affected: affected.collect(),
        parts: Vec::new(),
        fix: None,
        line_cost: None,
    }
}

/// Builds that share a file share its findings.
fn joined(diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let mut by_cause = indexmap::IndexMap::<_, Diagnostic>::new();
    for (index, found) in diagnostics.into_iter().enumerate() {
        let key = (
            found.rule,
            found.message.clone(),
            found.place.span.clone().ok_or(index),
        );
        let Some(known) = by_cause.get_mut(&key) else {
            by_cause.insert(key, found);
            continue;
        };
        known.affected = known
            .affected
            .drain(..)
            .chain(found.affected)
            .collect::<IndexSet<_>>()
            .into_iter()
            .collect();
        known.parts.extend(found.parts);
        if let (Some(known), Some(fix)) = (&mut known.fix, found.fix) {
            known.safety = known.safety.max(fix.safety);
            known.edits = known
                .edits
                .drain(..)
                .chain(fix.edits)
                .collect::<IndexSet<_>>()
                .into_iter()
                .collect();
        }
    }
    by_cause.into_values().collect()
}
