//! Plans fixes for the diagnostics that policy left, proves them, and applies them.

mod advice;
mod apply;
mod changeable;
mod command;
mod ignored;
mod patch;
mod peers;
mod planner;
mod proof;
mod reach;
mod refusal;
mod suggest;

pub(crate) use apply::{Applied, Checker, apply};
pub(crate) use patch::Patch;
pub(crate) use peers::Peer;
pub(crate) use suggest::{Suggestion, suggest};

use crate::base::{Coverage, Step, in_parallel};
use crate::builds::model::Advice;
use crate::builds::switch::{self, Feature};
use crate::builds::{Build, Context, Origin};
use crate::check::{Diagnostic, Fix, Safety, Share};
use crate::load::{Facts, Settings};
use crate::policy::Exemptions;
use crate::rules::Rule;
use crate::toolchain::Compiler;
use indexmap::{IndexMap, IndexSet};
use planner::{Planner, Remedy};
use reach::SharedFiles;
use refusal::Refusal;
use rustc_hash::FxHashMap;
use std::ops::Range;

/// The shares that one build has in one diagnostic.
struct Portion {
    diagnostic: usize,
    shares: Range<usize>,
}

/// All that needs further evaluations of one build.
#[derive(Default)]
struct Plan {
    /// By rule and command.
    remedies: FxHashMap<(Rule, usize), Remedy>,
    /// By diagnostic. If several builds share one, the first supplies its text.
    advice: FxHashMap<usize, Advice>,
    /// The commands that build with the project's own switch for line information.
    with_switch: Option<Step>,
}

/// Whether planning for `found` evaluates a project.
pub(crate) fn needs_proof(found: &Diagnostic) -> bool {
    has_fix(found) && found.shares.iter().any(|share| share.build.model.is_some())
}

/// Plans the fixes for the diagnostics of one build of the configuration. Returns what failed.
pub(crate) fn plan(
    diagnostics: &mut [Diagnostic],
    facts: &Facts,
    settings: &Settings,
    peers: &[Peer],
    exemptions: &Exemptions,
    context: Context,
) -> Coverage {
    let mut coverage = Coverage::default();
    for found in diagnostics.iter_mut() {
        show_corrected_command(found);
    }
    let builds = portions_by_build(diagnostics);
    let shared = SharedFiles::of(facts.builds().chain(facts.bystanders()), context);
    let plans = in_parallel(
        &builds,
        |(build, _)| &build.path,
        |(build, portions)| match Planner::new(build, settings, &shared, peers, exemptions) {
            Some(planner) => Plan::of(&planner, portions, diagnostics),
            None => Plan::default(),
        },
    );
    for ((build, portions), plan) in builds.into_iter().zip(plans) {
        let Some(mut plan) = coverage.attempt(&build.path, |_| plan) else {
            continue;
        };
        for portion in portions {
            let found = &mut diagnostics[portion.diagnostic];
            let is_mended = plan.attach(found, &portion, context);
            if portion.shares.start == 0 {
                let own = plan.advice.remove(&portion.diagnostic).unwrap_or_default();
                advice::advise(found, own, is_mended, settings, context);
                advice::offer_no_edit(found, plan.with_switch.as_ref(), settings);
            }
        }
    }
    coverage
}

fn has_fix(found: &Diagnostic) -> bool {
    !found.shares.is_empty() && found.rule().row().has_fix
}

fn show_corrected_command(found: &mut Diagnostic) {
    if !has_fix(found) {
        return;
    }
    let first = &found.shares[0];
    let command = first.command();
    // No user can edit the command that stands for a call to a library. The command of a declared
    // build has only some of the real one's flags.
    if matches!(
        command.invocation.compiler,
        Compiler::Nvrtc | Compiler::Generator
    ) || first.build.origin == Origin::Declared
    {
        return;
    }
    let rewrite = command::rewrite(command, &first.finding.changes);
    found.fix = rewrite.map(|rewrite| Fix::shown(command::for_its_shell(rewrite, command)));
}

fn portions_by_build<'a>(diagnostics: &[Diagnostic<'a>]) -> Vec<(&'a Build, Vec<Portion>)> {
    let mut by_build = IndexMap::<*const Build, (&Build, Vec<Portion>)>::new();
    for (diagnostic, found) in diagnostics.iter().enumerate() {
        if !has_fix(found) {
            continue;
        }
        let mut start = 0;
        for chunk in found.shares.chunk_by(|a, b| std::ptr::eq(a.build, b.build)) {
            let build = chunk[0].build;
            let shares = start..start + chunk.len();
            start = shares.end;
            let (_, portions) = by_build.entry(build).or_insert((build, Vec::new()));
            portions.push(Portion { diagnostic, shares });
        }
    }
    by_build.into_values().collect()
}

impl Plan {
    fn of(planner: &Planner, portions: &[Portion], diagnostics: &[Diagnostic]) -> Self {
        let Planner {
            build,
            model,
            context,
            ..
        } = *planner;
        let mut plan = Self::default();
        let mut all = Vec::new();
        let mut wants_switch = false;
        for portion in portions {
            let found = &diagnostics[portion.diagnostic];
            let shares = &found.shares[portion.shares.clone()];
            all.extend(shares);
            if portion.shares.start == 0 {
                let commands: Vec<usize> = shares.iter().map(|share| share.index).collect();
                let fault = shares[0].finding.fault_in(&commands);
                plan.advice
                    .insert(portion.diagnostic, model.advice(build, &fault, context));
                wants_switch |= advice::only_lacks_flag(found);
            }
        }
        for group in Share::by_fault(all) {
            let rule = group[0].finding.rule();
            for (index, remedy) in planner.remedies(&group) {
                plan.remedies.insert((rule, index), remedy);
            }
        }
        if wants_switch && let Some(switch) = switch::find(model, Feature::Lines, context) {
            let rebuild = model.rebuild(build, Some(&switch.setting), context);
            plan.with_switch = rebuild.map(|rebuild| rebuild.whole());
            if planner.would_override(&switch) {
                plan.protect_switch();
            }
        }
        plan
    }

    /// Makes each edit that only adds the missing flag unsafe.
    fn protect_switch(&mut self) {
        for ((rule, _), remedy) in &mut self.remedies {
            if rule.row().reports_absent_flag
                && remedy.edits.as_ref().is_some_and(|edits| !edits.is_empty())
            {
                remedy.refusal.get_or_insert(Refusal::OverridesSwitch);
            }
        }
    }

    /// Adds the edits for one portion to its diagnostic. Returns whether they mend each of its commands.
    fn attach(&self, found: &mut Diagnostic, portion: &Portion, context: Context) -> bool {
        let shares = &found.shares[portion.shares.clone()];
        let build = shares[0].build;
        let Some(model) = build.model() else {
            return false;
        };
        let remedies: Vec<&Remedy> = shares
            .iter()
            .filter_map(|share| self.remedies.get(&(found.rule(), share.index)))
            .collect();
        let is_mended = remedies.iter().all(|remedy| remedy.edits.is_some());
        let may_harm = remedies
            .iter()
            .any(|remedy| remedy.refusal.is_some_and(Refusal::allows_unsafe_fix));
        let is_unsafe = shares[0].finding.alters_code || may_harm;
        if !shares[0].finding.alters_code {
            let displacing = remedies.iter().flat_map(|remedy| &remedy.displacing_edits);
            found.displacing_edits.extend(displacing.cloned());
        }
        let edits = remedies.iter().flat_map(|remedy| &remedy.edits).flatten();
        let edits: IndexSet<_> = edits.collect();
        let afterwards = model.after_edit(build, context);
        if !edits.is_empty() {
            let fix = Fix {
                safety: if is_unsafe {
                    Safety::Unsafe
                } else {
                    Safety::Safe
                },
                edits: edits.into_iter().cloned().collect(),
                command: None,
                afterwards: afterwards.clone(),
                is_whole: is_mended && build.origin == Origin::Generated,
            };
            add_edits(found, fix);
        }
        if portion.shares.start == 0 {
            if let Some(fix) = &mut found.fix {
                fix.afterwards = afterwards;
            }
            explain(found, &remedies);
        }
        is_mended
    }
}

/// Adds one build's edits to those that other builds need for the same diagnostic.
fn add_edits(found: &mut Diagnostic, mut fix: Fix) {
    if let Some(known) = found.fix.take() {
        fix.command = known.command;
        if !known.edits.is_empty() {
            fix.safety = fix.safety.max(known.safety);
            fix.afterwards = known.afterwards;
            let edits: IndexSet<_> = known.edits.into_iter().chain(fix.edits).collect();
            fix.edits = edits.into_iter().collect();
        }
    }
    found.fix = Some(fix);
}

/// Points at the places that the plan chose, since the proof may have rejected the first choice, and
/// says why an edit is missing or unsafe.
fn explain(found: &mut Diagnostic, remedies: &[&Remedy]) {
    const MOST_RELATED: usize = 3;
    let blames: IndexSet<_> = remedies
        .iter()
        .filter_map(|remedy| remedy.blame.as_ref())
        .collect();
    if found.shares[0].finding.culprit.is_some() {
        let spans = blames.iter().filter_map(|blame| blame.span.clone());
        for span in spans.take(MOST_RELATED) {
            found.related.push((span, "add the flag here".into()));
        }
    } else if let Some(blame) = blames.first() {
        found.move_to_blame(blame);
    }
    if let Some(refusal) = remedies.iter().find_map(|remedy| remedy.refusal) {
        found.notes.push(refusal.note().to_owned());
    }
}
