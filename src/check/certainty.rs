//! The one verdict: decides whether a fault that a rule found is an error, or could not be checked.
//!
//! A compile has several forms if something unknown changes it. Every build system reports that in
//! the same way, as commands that are alternatives of each other.

use super::Share;
use crate::base::{Coverage, Error, Word, shortened};
use crate::builds::{Build, Command, Origin};
use crate::rules::{Rule, Severity};
use rustc_hash::{FxHashMap, FxHashSet};

/// Whether the build that was asked for has a fault.
enum Presence<'a> {
    /// Every form of the compile has it, and so does some compile of every evaluation.
    Certain,
    /// It depends on something unknown. The word is the flag that only some forms have.
    Possible(Option<&'a Word>),
    /// The command runs only with other arguments or variables than this check has.
    SwitchedOff,
}

/// Keeps the shares whose fault is certain, and accounts for the others in `coverage`.
pub(super) fn keep_certain(build: &Build, shares: &mut Vec<Share>, coverage: &mut Coverage) {
    let is_plain = |command: &Command| command.alternative_of.is_none() && !command.is_doubtful;
    if build.evaluations.len() < 2 && build.commands.iter().all(is_plain) {
        return;
    }
    let forms = Forms::of(build, shares);
    shares.retain(|share| match forms.presence(share) {
        // A declared compile's other forms only add a flag, so its first form shows the cause.
        Presence::Certain => {
            build.origin != Origin::Declared || share.command().alternative_of.is_none()
        }
        presence => {
            account_for(share, &presence, coverage);
            false
        }
    });
}

/// An uncertain error becomes "could not check", and an uncertain warning becomes an assumption.
/// An uncertain error that would stop the build is an assumption too, as a branch that ends in `$(error)` is.
fn account_for(share: &Share, presence: &Presence, coverage: &mut Coverage) {
    let finding = &share.finding;
    let message = &finding.message;
    if finding.severity == Severity::Note {
        return;
    }
    if finding.severity == Severity::Warning || finding.rule().row().stops_build {
        coverage.assume(format!(
            "an unknown condition does not take the branch in which {message}"
        ));
        return;
    }
    let build = share.build;
    let item = match presence {
        Presence::Certain => return,
        Presence::Possible(Some(flag)) => {
            let condition = flag
                .span()
                .and_then(|span| build.model()?.condition_around(&span));
            let message = match condition {
                Some(condition) => {
                    let text = condition
                        .text()
                        .split_whitespace()
                        .collect::<Vec<_>>()
                        .join(" ");
                    format!(
                        "`{flag}` depends on `{}`, which is unknown without running the build",
                        shortened(&text, 80)
                    )
                }
                None => format!(
                    "without running the build, it is unknown whether the compiles get `{flag}`"
                ),
            };
            build.unknown(message).at(flag.span())
        }
        Presence::Possible(None) => {
            let message = format!(
                "a condition is unknown without running a command, and in one of its branches {message}"
            );
            build.unknown(message).at(share.site.clone())
        }
        Presence::SwitchedOff => {
            let error = Error::unknown(format!(
                "with other arguments or environment variables, {message}"
            ));
            error
                .with_step("check the log of a run that has them")
                .at(share.site.clone())
        }
    };
    coverage.cannot_check(item.in_file(&build.path));
}

/// The forms of each compile, and their faults.
struct Forms<'a> {
    build: &'a Build,
    /// By the index of a compile's first form. A form that is switched off is left out.
    by_compile: FxHashMap<usize, Vec<usize>>,
    found: FxHashSet<(usize, Rule)>,
    /// The faults that every evaluation with CUDA has somewhere.
    unavoidable: FxHashSet<Rule>,
}

impl<'a> Forms<'a> {
    fn of(build: &'a Build, shares: &[Share]) -> Self {
        let mut by_compile = FxHashMap::<usize, Vec<usize>>::default();
        for (index, command) in build.commands.iter().enumerate() {
            if !command.is_doubtful {
                let first = command.alternative_of.unwrap_or(index);
                by_compile.entry(first).or_default().push(index);
            }
        }
        let found: FxHashSet<_> = shares
            .iter()
            .map(|share| (share.index, share.finding.rule().fault()))
            .collect();
        let mut unavoidable: FxHashSet<Rule> = found.iter().map(|(_, fault)| *fault).collect();
        for indices in &build.evaluations {
            let mut commands = indices.iter().map(|&index| &build.commands[index]);
            if commands.any(|command| command.invocation.builds_device_code()) {
                unavoidable
                    .retain(|&fault| indices.iter().any(|&index| found.contains(&(index, fault))));
            }
        }
        Self {
            build,
            by_compile,
            found,
            unavoidable,
        }
    }

    fn presence(&self, share: &Share) -> Presence<'a> {
        let command = &self.build.commands[share.index];
        let fault = share.finding.rule().fault();
        let forms = self
            .by_compile
            .get(&command.alternative_of.unwrap_or(share.index));
        let forms = forms.map_or(&[][..], Vec::as_slice);
        let without_fault = forms
            .iter()
            .find(|&&index| !self.found.contains(&(index, fault)));
        if !forms.is_empty() && without_fault.is_none() && self.unavoidable.contains(&fault) {
            return Presence::Certain;
        }
        if command.is_doubtful {
            return Presence::SwitchedOff;
        }
        let Some(&other) = without_fault else {
            return Presence::Possible(None);
        };
        let other = &self.build.commands[other];
        Presence::Possible(extra_flag(other, command).or(extra_flag(command, other)))
    }
}

/// A flag for line or debug information that `command` has, and `other` lacks.
fn extra_flag<'a>(command: &'a Command, other: &Command) -> Option<&'a Word> {
    let run = &command.invocation;
    let flags = run.line_flags.iter().chain(&run.device_debug);
    flags
        .map(|flag| &flag.word)
        .find(|word| !other.words.contains(word))
}
