//! Runs the rules that apply on each command and kernel.

use super::rule::{Check, RuleRow, Superseded};
use super::subject::{BuildScope, KernelSubject, Subject};
use super::{Aspect, Finding, Rule, Severity, gaps};
use crate::base::{Coverage, LINKED_FILES};
use crate::builds::Build;
use crate::load::{Goal, Settings, Unread};
use crate::toolchain::{Change, ProfilingCommand};
use rayon::prelude::*;

/// The findings of each command, by its index. They are boxed, because a large build moves them often.
pub(crate) fn check_build(
    build: &Build,
    settings: &Settings,
    coverage: &mut Coverage,
) -> Vec<(usize, Box<Finding>)> {
    const COMMANDS_PER_TASK: usize = 512;
    let scope = BuildScope::of(build);
    let indices = 0..build.commands.len();
    note_gaps(&scope, settings, coverage);
    let of_command = |index| {
        check_command(&scope.subject(index, settings))
            .into_iter()
            .map(move |finding| (index, Box::new(finding)))
    };
    indices
        .into_par_iter()
        .with_min_len(COMMANDS_PER_TASK)
        .flat_map_iter(of_command)
        .collect()
}

/// Records the unknown parts of the commands, as `check_build` does, but runs no rule.
pub(crate) fn account_for_gaps(build: &Build, settings: &Settings, coverage: &mut Coverage) {
    note_gaps(&BuildScope::of(build), settings, coverage);
}

fn note_gaps(scope: &BuildScope, settings: &Settings, coverage: &mut Coverage) {
    for index in 0..scope.build.commands.len() {
        gaps::account_for(&scope.subject(index, settings), coverage);
    }
    if scope.links.is_partial {
        coverage.assume(format!(
            "the links beyond the limit of {LINKED_FILES} linked files use the same flags as their compiles"
        ));
    }
}

fn check_command(subject: &Subject) -> Vec<Finding> {
    findings(subject.settings.goal, |_, check| match check {
        Check::Command(check) => check(subject),
        _ => None,
    })
}

pub(crate) fn check_kernel(subject: &KernelSubject) -> Vec<Finding> {
    let is_own = subject.verdict.dependency.is_none();
    findings(subject.goal, |row, check| match check {
        Check::Kernel(check) if is_own || row.applies_to_dependencies => check(subject),
        _ => None,
    })
}

/// At most one rule fires, so that there is one corrected command.
pub(crate) fn check_profiling(command: &ProfilingCommand, goal: Goal) -> Option<Finding> {
    let found = findings(goal, |_, check| match check {
        Check::Profiling(check) => check(command),
        _ => None,
    });
    found.into_iter().next()
}

pub(crate) fn check_unread(unread: &Unread, goal: Goal) -> Vec<Finding> {
    findings(goal, |_, check| match check {
        Check::NotRead(check) => check(unread),
        _ => None,
    })
}

fn findings(goal: Goal, run: impl Fn(&RuleRow, &Check) -> Option<Finding>) -> Vec<Finding> {
    let mut found = Vec::new();
    let rows = Rule::all().map(Rule::row);
    for row in rows.filter(|row| row.goals.contains(&goal)) {
        for finding in row.checks.iter().filter_map(|check| run(row, check)) {
            // Most subjects have at most one finding, and a library has a hundred thousand subjects.
            found.reserve_exact(1);
            found.push(finding);
        }
    }
    while let Some(at) = found
        .iter()
        .find_map(|one| found.iter().position(|other| supersedes(one, other)))
    {
        found.remove(at);
    }
    found
}

fn supersedes(finding: &Finding, other: &Finding) -> bool {
    let changes_its_flag = |change: &Change| matches!(change, Change::Remove(flag) | Change::Replace(flag, _) if other.identity.aspects.contains(&Aspect::Written(flag.word.to_string())));
    let row = finding.rule().row();
    row.supersedes.iter().any(|superseded| match *superseded {
        Superseded::Always(rule) => other.rule() == rule,
        Superseded::ForSameFlag(rule) => {
            other.rule() == rule && finding.changes.iter().any(changes_its_flag)
        }
        Superseded::WarningsAndNotes => other.severity < Severity::Error,
    })
}
