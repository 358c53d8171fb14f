//! Adds edits to the diagnostics of a committed build file. Each is proved by reading the edited text.

use super::edits::for_existing_words;
use super::patch::edited;
use super::{Portion, add_edits};
use crate::base::disk::lies_within;
use crate::base::{Coverage, Edit, Files, Span};
use crate::builds::declared::{self, Declaration};
use crate::builds::{Build, Command};
use crate::check::{Diagnostic, Fix, Safety, Share};
use crate::load::Settings;
use crate::rules::{self, Change, Rule};
use crate::toolchain::{LINE_FLAGS, Reader};
use indexmap::{IndexMap, IndexSet};
use regex::regex;
use std::cmp::Reverse;

pub(super) struct Planner<'a> {
    pub build: &'a Build,
    pub project: &'a Declaration,
    pub settings: &'a Settings,
    pub files: &'a Files,
}

impl Planner<'_> {
    pub(super) fn plan(&self, diagnostics: &mut [Diagnostic], portions: &[Portion]) {
        for (index, range) in portions {
            let found = &mut diagnostics[*index];
            let shares = &found.shares[range.clone()];
            let finding = &shares[0].finding;
            let edits = match finding.culprit {
                Some(_) => self.changed_words(shares),
                None if finding.added_words() == [LINE_FLAGS[0]] => self.added_flag(shares),
                None => None,
            };
            // nvcc warns about `-G` with `-lineinfo`, and `-Werror all-warnings` makes that warning fatal.
            let may_fail = |command: &Command| {
                command.invocation.warnings_are_errors && command.invocation.gaps.len() > 1
            };
            let is_unsafe = finding.alters_code || shares.iter().map(Share::command).any(may_fail);
            if let Some(edits) = edits {
                let fix = Fix {
                    safety: if is_unsafe {
                        Safety::Unsafe
                    } else {
                        Safety::Safe
                    },
                    edits,
                    command: None,
                    afterwards: None,
                    is_whole: false,
                };
                add_edits(found, fix);
            }
        }
    }

    fn is_editable(&self, edit: &Edit) -> bool {
        let source = &edit.span.source;
        source.file_offset(0).is_some() && lies_within(&source.path, &self.project.request.root)
    }

    /// Corrects or removes the flags where they are written.
    fn changed_words(&self, shares: &[Share]) -> Option<Vec<Edit>> {
        let changes = &shares[0].finding.changes;
        let edits = match self.project.request.reader {
            Reader::Python => changes
                .iter()
                .map(in_python)
                .collect::<Option<Vec<_>>>()?
                .concat(),
            _ => for_existing_words(changes)?,
        };
        let is_proved = edits.iter().all(|edit| self.is_editable(edit))
            && self.unfixed(&edits, shares)?.is_empty();
        Some(edits).filter(|edits| is_proved && !edits.is_empty())
    }

    /// Picks the fewest places that reach all the compiles. A place that fails its proof is left
    /// out of the next round.
    fn added_flag(&self, shares: &[Share]) -> Option<Vec<Edit>> {
        const MOST_ROUNDS: usize = 4;
        let needing = IndexSet::<_>::from_iter(shares.iter().map(|share| share.index));
        let mut reach = IndexMap::<&Edit, Vec<usize>>::new();
        for (index, place) in self.project.places.iter().enumerate() {
            place
                .openings
                .iter()
                .for_each(|edit| reach.entry(edit).or_default().push(index));
        }
        // A compile that was ignored, or that has `-G`, is better left as it is.
        let disturbs = |index: &usize| {
            let run = &self.build.commands[*index].invocation;
            !needing.contains(index) && (run.line_flags.is_empty() || !run.device_debug.is_empty())
        };
        reach.sort_by_cached_key(|_, reached| {
            let gain = reached
                .iter()
                .filter(|index| needing.contains(*index))
                .count();
            (reached.iter().any(disturbs), Reverse(gain), reached.len())
        });
        reach.retain(|edit, _| self.is_editable(edit));
        for _ in 0..MOST_ROUNDS {
            let mut left = needing.clone();
            let mut helps = |reached: &[usize]| {
                reached
                    .iter()
                    .filter(|index| left.swap_remove(*index))
                    .count()
                    > 0
            };
            let chosen = Vec::from_iter(
                reach
                    .iter()
                    .filter(|(_, reached)| helps(reached))
                    .map(|(edit, _)| (*edit).clone()),
            );
            if chosen.is_empty() {
                break;
            }
            let mut unfixed = self
                .unfixed(&chosen, shares)
                .unwrap_or_else(|| needing.clone());
            unfixed.retain(|index| !left.contains(index));
            if unfixed.is_empty() {
                return Some(chosen);
            }
            let chosen = IndexSet::<_>::from_iter(&chosen);
            reach.retain(|edit, reached| {
                !chosen.contains(edit) || !reached.iter().any(|index| unfixed.contains(index))
            });
        }
        None
    }

    /// The compiles that still have the fault after `edits`. `None` if the edits change anything else.
    fn unfixed(&self, edits: &[Edit], shares: &[Share]) -> Option<IndexSet<usize>> {
        let after = declared::read(&self.project.request, &self.files.with(edited(edits))).ok()?;
        let sources =
            |build: &Build| Vec::from_iter(build.commands.iter().flat_map(Command::sources));
        let is_same = sources(&after) == sources(self.build)
            && after.declaration()?.host_flags <= self.project.host_flags;
        let findings = rules::check_build(&after, self.settings, &mut Coverage::default());
        let fault: Rule = shares[0].finding.rule().fault();
        let faulty = findings
            .iter()
            .filter(|(_, finding)| finding.rule().fault() == fault);
        let faulty = IndexSet::<_>::from_iter(faulty.map(|(index, _)| *index));
        // A flag that is only possible hides the finding, and proves nothing.
        let lacks_flag = |index: usize| {
            shares[0].finding.rule().row().reports_absent_flag
                && after.commands[index].invocation.line_flags.is_empty()
        };
        let indices = shares.iter().map(|share| share.index);
        is_same.then(|| {
            indices
                .filter(|index| faulty.contains(index) || lacks_flag(*index))
                .collect()
        })
    }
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
    let (before, after) = (&text[..span.start], &text[span.end..]);
    let line = span.source.line_range(span.start);
    let Some(end) = regex!(r#"^["'](, *|\s*\])"#)
        .find(after)
        .filter(|_| before.ends_with(['"', '\'']))
    else {
        return span;
    };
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
