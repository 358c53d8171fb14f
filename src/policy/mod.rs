//! Decides which findings count, from levels, ignores and the baseline. It then chooses the exit status.

pub(crate) mod baseline;
mod causes;
mod checkouts;
mod comments;
pub(crate) mod config;
mod exemptions;
mod ignore;
mod ignore_index;
mod suppression;
mod unused;

pub(crate) use exemptions::Exemptions;
pub(crate) use ignore::{Ignore, PathGlob};

use crate::base::Reason;
use crate::check::{Analysis, Diagnostic};
use crate::load::{Facts, Goal};
use crate::rules::{Rule, Severity};
use exemptions::Commented;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::Deserialize;
use std::path::PathBuf;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Exit {
    Clean = 0,
    Findings = 1,
    /// Something could not be checked, or the arguments were wrong.
    Unchecked = 2,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default, clap::ValueEnum, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum FailOn {
    #[default]
    Error,
    Warning,
    Note,
    Never,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Level {
    Error,
    Warning,
    Note,
    Off,
}

/// The user's choices about which findings count.
#[derive(Debug, Clone, Default)]
pub(crate) struct Policy {
    pub baseline: Option<baseline::Baseline>,
    pub fail_on: FailOn,
    pub allow_unchecked: bool,
    pub levels: FxHashMap<Rule, Level>,
    pub ignores: Vec<Ignore>,
    /// `None` if unused ignores are not reported.
    pub scope: Option<RunScope>,
    /// Whether to drop the findings that only `why` and `--verbose` show.
    pub hides_details: bool,
}

/// What one run checks. An ignore for anything else is not unused, because another run may need it.
#[derive(Debug, Clone)]
pub(crate) struct RunScope {
    pub paths: Vec<PathBuf>,
    pub goals: Vec<Goal>,
    pub names_gpus: bool,
}

impl RunScope {
    fn could_report(&self, rule: Rule) -> bool {
        self.goals
            .iter()
            .any(|&goal| rule.can_fire(goal, self.names_gpus))
    }

    fn includes(&self, path: &std::path::Path) -> bool {
        self.paths.iter().any(|checked| path.starts_with(checked))
    }
}

impl Policy {
    /// Whether the user has said that neither a finding nor an unchecked input is a failure.
    pub(crate) fn never_fails(&self) -> bool {
        self.allow_unchecked && self.fail_on == FailOn::Never
    }

    /// Gives a finding its configured level, and returns whether its rule is on.
    fn grade(&self, found: &mut Diagnostic) -> bool {
        found.severity = match self.levels.get(&found.rule()) {
            None => found.severity,
            Some(Level::Error) => Severity::Error,
            Some(Level::Warning) => Severity::Warning,
            Some(Level::Note) => Severity::Note,
            Some(Level::Off) => return false,
        };
        true
    }
}

/// Removes the findings that the user has ignored or accepted.
pub(crate) fn apply<'p>(
    analysis: &mut Analysis,
    facts: &[Facts],
    policy: &'p Policy,
) -> Exemptions<'p> {
    let exemptions = suppress(analysis, facts, policy);
    if let Some(baseline) = &policy.baseline {
        baseline.apply(analysis, policy.scope.as_ref());
    }
    if policy.hides_details && policy.fail_on != FailOn::Note {
        analysis.diagnostics.retain(|found| {
            !found.rule().row().is_detail || policy.levels.contains_key(&found.rule())
        });
    }
    exemptions
}

fn suppress<'p>(analysis: &mut Analysis, facts: &[Facts], policy: &'p Policy) -> Exemptions<'p> {
    let mut exemptions = Exemptions {
        listed: ignore_index::IgnoreIndex::of(&policy.ignores),
        commented: Commented::default(),
    };
    let comments = comments::Comments::of(facts);
    if policy.levels.is_empty() && policy.ignores.is_empty() && comments.all().next().is_none() {
        return exemptions;
    }
    let mut suppression = suppression::Suppression {
        comments: &comments,
        ignores: &exemptions.listed,
        used: Default::default(),
        commented: &mut exemptions.commented,
    };
    let listed = causes::ListedRules::of(analysis);
    let found = analysis.diagnostics.len();
    analysis
        .diagnostics
        .retain_mut(|found| suppression.narrow(found) && policy.grade(found));
    analysis.coverage.ignored = found - analysis.diagnostics.len();
    listed.drop_ignored(analysis);
    for kernel in &mut analysis.kernels {
        kernel
            .causes
            .retain(|cause| policy.levels.get(cause) != Some(&Level::Off));
    }
    suppression.skip_unchecked(analysis);
    let mut unused = unused::diagnose(&suppression, policy, !analysis.kernels.is_empty());
    unused.retain_mut(|found| suppression.narrow(found) && policy.grade(found));
    analysis.diagnostics.extend(unused);
    exemptions
}

pub(crate) fn exit(analysis: &Analysis, policy: &Policy) -> Exit {
    let Policy {
        fail_on,
        allow_unchecked,
        ..
    } = *policy;
    let reasons = || {
        analysis
            .coverage
            .unchecked
            .iter()
            .map(|entry| entry.error.reason)
    };
    let saw_cuda = analysis.commands + analysis.kernels.len() > 0
        || reasons().any(|reason| matches!(reason, Reason::HiddenCommands | Reason::UnknownValue));
    if analysis
        .diagnostics
        .iter()
        .filter(|found| {
            !found.rule().row().is_advisory || policy.levels.contains_key(&found.rule())
        })
        .any(|found| fails(fail_on, found.severity))
    {
        Exit::Findings
    } else if reasons().any(|reason| !allow_unchecked || !saw_cuda || reason.is_blank_input()) {
        Exit::Unchecked
    } else {
        Exit::Clean
    }
}

fn fails(fail_on: FailOn, severity: Severity) -> bool {
    match fail_on {
        FailOn::Error => severity >= Severity::Error,
        FailOn::Warning => severity >= Severity::Warning,
        FailOn::Note => true,
        FailOn::Never => false,
    }
}
