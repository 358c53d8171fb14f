//! Shows each subject to the rules that apply.

use super::subject::{KernelSubject, Scope, Subject};
use super::table::Check;
use super::{Finding, Hit, Rewrite, Rule, Severity, gaps};
use crate::base::limits::LINKED_FILES;
use crate::base::unchecked::Coverage;
use crate::builds::Build;
use crate::load::settings::{Goal, Settings};
use crate::toolchain::profiling::ProfilingCommand;
use rayon::prelude::*;

/// The findings of each command, by its index.
pub fn check_build(
    build: &Build,
    settings: &Settings,
    coverage: &mut Coverage,
) -> Vec<(usize, Hit)> {
    const COMMANDS_PER_TASK: usize = 512;
    let (scope, indices) = (Scope::of(build), 0..build.commands.len());
    note_gaps(&scope, settings, coverage);
    let hits = |index| {
        check_command(&scope.subject(index, settings))
            .into_iter()
            .map(move |hit| (index, hit))
    };
    indices
        .into_par_iter()
        .with_min_len(COMMANDS_PER_TASK)
        .flat_map_iter(hits)
        .collect()
}

/// Records what the commands hide, as `check_build` does, and runs no rule.
pub fn account_for_gaps(build: &Build, settings: &Settings, coverage: &mut Coverage) {
    note_gaps(&Scope::of(build), settings, coverage);
}

fn note_gaps(scope: &Scope, settings: &Settings, coverage: &mut Coverage) {
    (0..scope.build.commands.len())
        .for_each(|index| gaps::account_for(&scope.subject(index, settings), coverage));
    if scope.links.is_partial {
        coverage.assume(format!(
            "the links past the limit of {LINKED_FILES} linked files agree with their compiles"
        ));
    }
}

fn check_command(subject: &Subject) -> Vec<Hit> {
    let mut hits = hits_under(subject.settings.goal, |_, check| match check {
        Check::Command(check) => check(subject),
        _ => None,
    });
    // What a refused command would have built is beside the point.
    if hits.iter().any(|hit| hit.rule == Rule::RejectedFlags) {
        hits.retain(|hit| hit.severity() == Severity::Error && hit.rule != Rule::NoCodeForGpu);
    }
    hits
}

pub fn check_kernel(subject: &KernelSubject) -> Vec<Hit> {
    let applies = |rule| match rule {
        Rule::MissingLineTable => subject.stale_compile.is_none(),
        _ => subject.verdict.dependency.is_none(),
    };
    hits_under(subject.goal, |rule, check| match check {
        Check::Kernel(check) if applies(rule) => check(subject),
        _ => None,
    })
}

/// At most one rule fires, and its command mends everything.
pub fn check_profiling(command: &ProfilingCommand) -> Option<(Hit, Rewrite)> {
    checks().find_map(|(rule, check)| {
        let Check::Profiling(check) = check else {
            return None;
        };
        check(command).map(|(finding, rewrite)| (Hit { rule, finding }, rewrite))
    })
}

fn checks() -> impl Iterator<Item = (Rule, &'static Check)> {
    Rule::all().flat_map(|rule| rule.row().checks.iter().map(move |check| (rule, check)))
}

fn hits_under(goal: Goal, run: impl Fn(Rule, &Check) -> Option<Finding>) -> Vec<Hit> {
    let mut hits = Vec::new();
    for (rule, check) in checks().filter(|(rule, _)| rule.applies_under(goal)) {
        if let Some(finding) = run(rule, check) {
            // Nearly every subject has one finding at most, and a library has a hundred thousand subjects.
            hits.reserve_exact(1);
            hits.push(Hit { rule, finding });
        }
    }
    let replaced: Vec<Rule> = hits
        .iter()
        .flat_map(|hit| &hit.finding.replaces)
        .copied()
        .collect();
    hits.retain(|hit| !replaced.contains(&hit.rule));
    hits
}
