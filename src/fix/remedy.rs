//! Chooses the edits that fix one rule's findings in a Makefile or script.
//!
//! It picks the fewest places that reach all affected commands, and keeps only edits that are proved.

use super::edits;
use super::proof::{Changeable, Prover};
use super::reach::Reach;
use crate::base::{ADVICE_WORK, Edit, MAKE_WORK, PROOFS, Source, Span};
use crate::builds::make::sites::{self, Candidate};
use crate::check::Share;
use crate::rules::{Change, Finding, added_words};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;

const OTHER_COMPILER: &str = "another branch can pass this text to a different compiler, so `--fix` does not edit it; add the flag in the branch that chooses the CUDA compiler";
const OTHER_CONFIGURATION: &str = "the debug and release builds both use this text, so `--fix` does not edit it; make the change in the branch of this configuration";

/// The fix for one command.
#[derive(Default, Clone)]
pub(crate) struct Remedy {
    /// Empty when no edit could be proved.
    pub edits: Vec<Edit>,
    /// The assignment or command that the flag belongs in, with the variable's name.
    pub site: Option<(Span, Option<String>)>,
    /// Whether the flag would meet a `-G` from a branch that was not taken.
    pub may_meet_debug: bool,
    /// Why the file must not be edited.
    pub obstacle: Option<&'static str>,
}

/// Decides whether to take one step of a plan: a site for the new words, and the commands that it fixes.
type Accept<'a> = dyn FnMut(Option<&Candidate>, &[usize]) -> bool + 'a;

impl Prover<'_, '_> {
    /// The remedy of each command in `group`, whose findings are of one rule and add the same words.
    pub(crate) fn plan(&self, group: &[&Share]) -> FxHashMap<usize, Remedy> {
        let finding = &*group[0].finding;
        let mut remedies = self.plan_changes(
            group
                .iter()
                .map(|share| (share.index, share.finding.changes.as_slice()))
                .collect(),
            finding,
        );
        let unfixed = group
            .iter()
            .filter(|share| remedies[&share.index].edits.is_empty());
        let fallbacks = unfixed.filter_map(|share| {
            Some((
                share.index,
                std::slice::from_ref(share.finding.fallback.as_deref()?),
            ))
        });
        let retried = self.plan_changes(fallbacks.collect(), finding);
        remedies.extend(
            retried
                .into_iter()
                .filter(|(_, remedy)| !remedy.edits.is_empty()),
        );
        remedies
    }

    fn plan_changes(
        &self,
        wanted: Vec<(usize, &[Change])>,
        finding: &Finding,
    ) -> FxHashMap<usize, Remedy> {
        let (rule, protected) = (finding.rule(), self.protected_from(finding));
        let changeable = Changeable::of(wanted.iter().flat_map(|(_, changes)| *changes));
        let added: String = wanted
            .iter()
            .take(1)
            .flat_map(|(_, changes)| added_words(changes))
            .map(|word| format!(" {}", crate::base::quoted(word)))
            .collect();
        let mut obstacles = FxHashMap::default();
        let mut obstacle = |span: &Span| {
            let of_file = *obstacles
                .entry(span.source.path.clone())
                .or_insert_with(|| self.obstacle(&span.source));
            of_file.or(protected
                .filter(|other| other.uses(span))
                .map(|_| OTHER_CONFIGURATION))
        };
        let (mut remedies, mut own_edits) = (
            FxHashMap::<usize, Remedy>::default(),
            IndexMap::<usize, Vec<Edit>>::new(),
        );
        for (index, changes) in &wanted {
            let edits = edits::for_existing_words(changes)
                .filter(|edits| !edits.is_empty() || !added.is_empty());
            let blocked = edits.iter().flatten().find_map(|edit| obstacle(&edit.span));
            remedies.insert(
                *index,
                Remedy {
                    obstacle: blocked,
                    ..Remedy::default()
                },
            );
            own_edits.extend(
                edits
                    .filter(|_| blocked.is_none())
                    .map(|edits| (*index, edits)),
            );
        }
        let needing: Vec<usize> = own_edits
            .keys()
            .copied()
            .filter(|_| !added.is_empty())
            .collect();
        let all = sites::candidates(self.build, self.project, &needing);
        for (candidate, commands) in sites::cover(&all, |_, _| true) {
            let of_reach = || (!self.stays_with_compiler(candidate)).then_some(OTHER_COMPILER);
            let remedy = Remedy {
                obstacle: obstacle(&candidate.at).or_else(of_reach),
                ..self.remedy(candidate, Vec::new())
            };
            remedies.extend(commands.into_iter().map(|index| (index, remedy.clone())));
        }
        let editable: Vec<Candidate> = all
            .into_iter()
            .filter(|candidate| obstacle(&candidate.at).is_none())
            .collect();

        let edits_for = |candidate: Option<&Candidate>, commands: &[usize]| -> Vec<Edit> {
            let insertion =
                candidate.map(|candidate| candidate.at.clone().replaced_by(added.clone()));
            commands
                .iter()
                .flat_map(|index| own_edits[index].iter().cloned())
                .chain(insertion)
                .collect::<IndexSet<_>>()
                .into_iter()
                .collect()
        };
        let steps = |accept: &mut Accept| {
            let mut plan = Vec::new();
            if added.is_empty() {
                let mut by_edits = IndexMap::<&[Edit], Vec<usize>>::new();
                own_edits
                    .iter()
                    .for_each(|(index, edits)| by_edits.entry(edits).or_default().push(*index));
                let accepted = by_edits
                    .into_values()
                    .filter(|commands| accept(None, commands));
                plan.extend(accepted.map(|commands| (None, commands)));
            } else {
                let chosen = sites::cover(&editable, |site, commands| {
                    self.stays_with_compiler(site) && accept(Some(site), commands)
                });
                plan.extend(
                    chosen
                        .into_iter()
                        .map(|(site, commands)| (Some(site), commands)),
                );
            }
            plan
        };
        // One evaluation usually proves the whole plan. If it fails, each step is proved separately.
        let mut plan = steps(&mut |_, _| true);
        let edits: Vec<Edit> = plan
            .iter()
            .flat_map(|(candidate, commands)| edits_for(*candidate, commands))
            .collect();
        let commands: Vec<usize> = plan
            .iter()
            .flat_map(|(_, commands)| commands.iter().copied())
            .collect();
        if !plan.is_empty() && !self.proves(&edits, &changeable, rule, &commands) {
            let mut proofs = 0..PROOFS.min(2 * MAKE_WORK / self.project.work.max(1));
            plan = steps(&mut |candidate, commands| {
                proofs.next().is_some()
                    && self.proves(&edits_for(candidate, commands), &changeable, rule, commands)
            });
        }
        for (candidate, commands) in plan {
            for index in commands {
                let edits = edits_for(candidate, &[index]);
                remedies.insert(
                    index,
                    candidate.map_or_else(
                        || Remedy {
                            edits: edits.clone(),
                            ..Remedy::default()
                        },
                        |candidate| self.remedy(candidate, edits.clone()),
                    ),
                );
            }
        }
        remedies
    }

    /// Whether a flag at this place reaches only compilers that accept it.
    fn stays_with_compiler(&self, candidate: &Candidate) -> bool {
        let command = &self.build.commands[candidate.reaches[0]];
        match self.readers.reach(&candidate.at, command) {
            Reach::SameCompiler => true,
            Reach::Uncertain => candidate.is_for_cuda(command, &self.project.trace),
            Reach::OtherCompiler => false,
        }
    }

    fn remedy(&self, candidate: &Candidate, edits: Vec<Edit>) -> Remedy {
        Remedy {
            edits,
            site: Some(candidate.statement()),
            may_meet_debug: !candidate.avoids_debug_arm
                && !self.project.trace.debug_conditionals.is_empty(),
            obstacle: None,
        }
    }

    fn obstacle(&self, source: &Source) -> Option<&'static str> {
        const HEAD_LINES: usize = 6;
        let comments = source
            .text
            .lines()
            .take(HEAD_LINES)
            .filter(|line| line.starts_with('#'))
            .map(str::to_ascii_lowercase);
        const MARKS: &str = "generated by|generated from|generated file|auto-generated|autogenerated|automatically generated|generated automatically|do not edit";
        let says_generated = |line: &String| MARKS.split('|').any(|mark| line.contains(mark));
        let has_template = || {
            ["am", "in"].iter().any(|extension| {
                self.files
                    .exists(&source.path.with_added_extension(extension))
            })
        };
        match () {
            () if comments.into_iter().any(|line| says_generated(&line)) || has_template() => Some(
                "this file is generated, so `--fix` does not edit it; change the file that it is generated from",
            ),
            () if !crate::base::disk::lies_within(&source.path, &self.project.options.root) => {
                Some("this file is outside the project, so `--fix` does not edit it")
            }
            () if source.file_offset(0).is_none() => {
                Some("this file is saved as UTF-16, so `--fix` does not edit it")
            }
            () => None,
        }
    }

    /// A make argument that the project offers, and that turns on line information for every compile.
    pub(crate) fn line_switch(&self) -> Option<&String> {
        const MOST_TRIES: usize = 6;
        self.project
            .trace
            .line_switches
            .iter()
            .take(MOST_TRIES.min(ADVICE_WORK / self.project.work.max(1)))
            .find(|switch| {
                let build = self.project.with_argument(switch, self.files);
                let is_right = |command: &crate::builds::Command| {
                    !command.invocation.line_flags.is_empty()
                        && command.invocation.device_debug.is_empty()
                };
                build.device_compiles().next().is_some() && build.device_compiles().all(is_right)
            })
    }
}
