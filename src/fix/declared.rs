//! Chooses the edits for the diagnostics of a committed build file.

use super::changeable::Changeable;
use super::edits::for_existing_words;
use super::proof::{Claim, Proof, Prover};
use super::refusal::Refusal;
use super::{Portion, add_edits};
use crate::base::{Edit, Span};
use crate::builds::Command;
use crate::builds::systems::declared::Declaration;
use crate::check::{Diagnostic, Fix, Safety, Share};
use crate::rules::Change;
use crate::toolchain::{DEBUG_FLAGS, Gap, LINE_FLAGS, Reader};
use indexmap::{IndexMap, IndexSet};
use regex::regex;
use std::cmp::Reverse;

/// The edits for a diagnostic, and why they are unsafe or missing.
#[derive(Default)]
pub(super) struct Choice {
    pub edits: Vec<Edit>,
    pub refusal: Option<Refusal>,
}

impl Choice {
    /// `edits` are those that `result` is about.
    pub(super) fn of(edits: Vec<Edit>, result: Result<Proof, Refusal>) -> Self {
        match result {
            Ok(proof) => Self {
                edits: proof.edits,
                refusal: None,
            },
            Err(Refusal::MeetsDebugFlag) => Self {
                edits,
                refusal: Some(Refusal::MeetsDebugFlag),
            },
            Err(refusal) => Self {
                edits: Vec::new(),
                refusal: Some(refusal),
            },
        }
    }
}

pub(super) struct Planner<'a> {
    pub prover: Prover<'a>,
    pub project: &'a Declaration,
}

impl Planner<'_> {
    pub(super) fn plan(&self, diagnostics: &mut [Diagnostic], portions: &[Portion]) {
        for (index, range) in portions {
            let found = &mut diagnostics[*index];
            let shares = &found.shares[range.clone()];
            let finding = &shares[0].finding;
            let commands: Vec<usize> = shares.iter().map(|share| share.index).collect();
            let claim = Claim {
                rule: finding.rule(),
                commands: &commands,
                changeable: &Changeable::of(shares.iter().flat_map(|share| &share.finding.changes)),
            };
            let choice = match finding.culprit {
                Some(_) => self.changed_words(&finding.changes, &claim),
                None if finding.added_words() == [LINE_FLAGS[0]] => self.added_flag(&claim),
                None => continue,
            };
            let is_unsafe = finding.alters_code
                || choice.refusal.is_some()
                || shares
                    .iter()
                    .map(Share::command)
                    .any(may_fail_with_debug_flag);
            found
                .notes
                .extend(choice.refusal.map(|refusal| refusal.note().to_owned()));
            if !choice.edits.is_empty() {
                let fix = Fix {
                    safety: if is_unsafe {
                        Safety::Unsafe
                    } else {
                        Safety::Safe
                    },
                    edits: choice.edits,
                    command: None,
                    afterwards: None,
                    is_whole: false,
                };
                add_edits(found, fix);
            }
        }
    }

    /// Corrects or removes the flags where they are written.
    fn changed_words(&self, changes: &[Change], claim: &Claim) -> Choice {
        let edits = match self.project.request.reader {
            Reader::Python => changes
                .iter()
                .map(in_python)
                .collect::<Option<Vec<_>>>()
                .map(|all| all.concat()),
            _ => for_existing_words(changes),
        };
        match edits {
            Some(edits) if !edits.is_empty() => {
                Choice::of(edits.clone(), self.prover.prove(edits, claim))
            }
            _ => Choice::default(),
        }
    }

    /// Each place for the flag with the commands that it reaches, best first.
    fn places(&self, needing: &IndexSet<usize>) -> IndexMap<&Edit, Vec<usize>> {
        let mut places = IndexMap::<&Edit, Vec<usize>>::new();
        for (index, place) in self.project.places.iter().enumerate() {
            for edit in &place.openings {
                places.entry(edit).or_default().push(index);
            }
        }
        // A compile that was ignored, or that has `-G`, is better left as it is.
        let disturbs = |index: &usize| {
            let run = &self.prover.build.commands[*index].invocation;
            !needing.contains(index) && (run.line_flags.is_empty() || !run.device_debug.is_empty())
        };
        places.sort_by_cached_key(|_, reached| {
            let gain = reached
                .iter()
                .filter(|index| needing.contains(*index))
                .count();
            (reached.iter().any(disturbs), Reverse(gain), reached.len())
        });
        places
    }

    /// Covers the compiles with the best places, in rounds. A round whose edits are proved and reach every
    /// variant ends the search. Otherwise its places are left out of the next round. The first safe round
    /// is kept, or else the first that has edits.
    pub(super) fn added_flag(&self, claim: &Claim) -> Choice {
        const MOST_ROUNDS: usize = 4;
        let needing: IndexSet<usize> = claim.commands.iter().copied().collect();
        let mut places = self.places(&needing);
        let mut best = Choice::default();
        places.retain(|edit, _| {
            let protection = self.prover.protection(&edit.span.source);
            best.refusal = best.refusal.or(protection);
            protection.is_none()
        });
        let mut most_reached = 0;
        for _ in 0..MOST_ROUNDS {
            let (edits, commands) = cover(&places, &needing);
            if commands.is_empty() || commands.len() < most_reached {
                break;
            }
            let result = self.prover.prove(
                edits.clone(),
                &Claim {
                    commands: &commands,
                    ..*claim
                },
            );
            places.retain(|edit, _| !edits.contains(edit));
            let is_final = result.as_ref().is_ok_and(|proof| proof.reaches_variants);
            let choice = Choice::of(edits, result);
            let is_safer = choice.refusal.is_none() && best.refusal.is_some();
            if is_final || is_safer || best.edits.is_empty() {
                most_reached = if choice.edits.is_empty() {
                    0
                } else {
                    commands.len()
                };
                best = choice;
            }
            if is_final {
                break;
            }
        }
        best
    }
}

/// Takes each place that reaches a command which no earlier one does. Returns them and those commands.
fn cover(
    places: &IndexMap<&Edit, Vec<usize>>,
    needing: &IndexSet<usize>,
) -> (Vec<Edit>, Vec<usize>) {
    let mut edits = Vec::new();
    let mut covered = IndexSet::new();
    for (edit, reached) in places {
        let count = covered.len();
        covered.extend(
            reached
                .iter()
                .copied()
                .filter(|index| needing.contains(index)),
        );
        if covered.len() > count {
            edits.push((*edit).clone());
        }
    }
    (edits, covered.into_iter().collect())
}

/// A `-G` that depends on an unknown condition is in no variant, and this makes nvcc's warning fatal.
fn may_fail_with_debug_flag(command: &Command) -> bool {
    let is_debug = |gap: &Gap| matches!(gap, Gap::Possible { word, is_off: false } if DEBUG_FLAGS.contains(&word.as_str()));
    command.invocation.warnings_are_errors && command.invocation.gaps.iter().any(is_debug)
}

/// A flag in Python is a string, which is removed together with its quotes and its comma.
fn in_python(change: &Change) -> Option<Vec<Edit>> {
    let (flag, text) = match change {
        Change::Remove(flag) => (flag, ""),
        Change::Replace(flag, text) => (flag, &**text),
        Change::Add(_) | Change::Tidy(_) => return Some(Vec::new()),
    };
    let edit = |(at, word): (usize, &crate::base::Word)| {
        let span = word.span().filter(|span| span.text() == word.as_str())?;
        Some(if at == 0 && !text.is_empty() {
            span.replaced_by(text)
        } else {
            whole_string(span).replaced_by("")
        })
    };
    flag.extent.iter().enumerate().map(edit).collect()
}

fn whole_string(span: Span) -> Span {
    let text = &span.source.text;
    let before = &text[..span.start];
    let after = &text[span.end..];
    let line = span.source.line_range(span.start);
    let Some(end) = regex!(r#"^["'](, *|\s*\])"#).find(after) else {
        return span;
    };
    if !before.ends_with(['"', '\'']) {
        return span;
    }
    let start = span.start - 1;
    span.source.span(match &text[line.start..start] {
        _ if end.as_str().ends_with(']') => {
            before[..start].strip_suffix(", ").map_or(start, str::len)..span.end + 1
        }
        indentation if indentation.trim().is_empty() && span.end + end.len() == line.end => {
            text[..line.start].trim_end_matches(['\r', '\n']).len()..line.end
        }
        _ => start..span.end + end.len(),
    })
}
