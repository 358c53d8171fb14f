//! Keeps only the findings that do not depend on an unknown condition.
//!
//! A compile has several forms if an unknown condition changes it. A finding is certain if every
//! form of its compile has that fault, and if every evaluation that compiles CUDA has that fault
//! somewhere. A doubtful form, which needs other arguments or variables than this check has, cannot
//! make a finding certain or uncertain.

use super::Share;
use crate::base::{Coverage, Error};
use crate::builds::Build;
use crate::builds::systems::make::Project;
use crate::rules::Severity;
use rustc_hash::{FxHashMap, FxHashSet};

/// An uncertain error becomes "could not check", and an uncertain warning becomes an assumption.
/// An uncertain error that would stop the build is an assumption too, as a branch that ends in `$(error)` is.
pub(super) fn keep_certain(
    build: &Build,
    project: &Project,
    shares: &mut Vec<Share>,
    coverage: &mut Coverage,
) {
    let commands = &build.commands;
    if project.evaluations.len() < 2
        && commands
            .iter()
            .all(|command| command.alternative_of.is_none() && !command.is_doubtful)
    {
        return;
    }
    let mut forms = FxHashMap::<usize, Vec<usize>>::default();
    for (index, command) in commands
        .iter()
        .enumerate()
        .filter(|(_, command)| !command.is_doubtful)
    {
        forms
            .entry(command.alternative_of.unwrap_or(index))
            .or_default()
            .push(index);
    }
    let fault = |share: &Share| share.finding.rule().fault();
    let found: FxHashSet<_> = shares
        .iter()
        .map(|share| (share.index, fault(share)))
        .collect();
    let compiles = |indices: &&Vec<usize>| {
        indices
            .iter()
            .any(|&index| commands[index].invocation.builds_device_code())
    };
    let mut is_unavoidable = FxHashMap::default();
    shares.retain(|share| {
        let has_fault = |index: &usize| found.contains(&(*index, fault(share)));
        let own_forms = forms.get(&share.command().alternative_of.unwrap_or(share.index));
        let in_every_evaluation = || project.evaluations.iter().filter(compiles).all(|indices| indices.iter().any(has_fault));
        let is_certain = own_forms.is_some_and(|forms| forms.iter().all(has_fault))
            && *is_unavoidable.entry(fault(share)).or_insert_with(in_every_evaluation);
        let message = &share.finding.message;
        match share.finding.severity {
            Severity::Error if !is_certain && !share.finding.rule().row().stops_build => {
                let message = match share.command().is_doubtful {
                    true => format!("with other arguments or environment variables, {message}; check the log of a run that has them"),
                    false => format!("a condition is unknown without running a command, and in one of its branches {message}; {}", build.step_for_unknown_value()),
                };
                coverage.cannot_check(Error::unknown(message).at(share.site.clone()).in_file(&build.path));
            }
            Severity::Error | Severity::Warning if !is_certain => coverage.assume(format!("an unknown condition does not take the branch in which {message}")),
            _ => {}
        }
        is_certain
    });
}
