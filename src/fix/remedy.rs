//! Chooses the edits that fix one rule's findings in a Makefile or script.
//!
//! It picks the fewest places that reach all affected commands, and keeps only edits that are proved.

use super::changeable::Changeable;
use super::edits;
use super::proof::{Claim, Prover};
use super::reach::{OtherConfiguration, Reach, Readers};
use super::refusal::Refusal;
use crate::base::{ADVICE_WORK, Edit, MAKE_WORK, PROOFS, Span, quoted};
use crate::builds::Command;
use crate::builds::systems::make::Project;
use crate::builds::systems::make::sites::{self, Candidate};
use crate::check::Share;
use crate::load::Goal;
use crate::rules::{Change, Finding, Rule, added_words};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;
use std::cell::OnceCell;

/// The fix for one command.
#[derive(Default, Clone)]
pub(crate) struct Remedy {
    /// Empty when no edit could be proved.
    pub edits: Vec<Edit>,
    /// The assignment or command that the flag belongs in, with the variable's name.
    pub site: Option<(Span, Option<String>)>,
    /// Why there are no edits, or why they are unsafe.
    pub refusal: Option<Refusal>,
}

pub(crate) struct Placer<'a, 'r> {
    pub prover: Prover<'a>,
    pub project: &'a Project,
    readers: &'a Readers<'r>,
    other_configuration: OnceCell<OtherConfiguration>,
}

/// What some commands need: changes to their own words, and perhaps new words.
struct Need {
    rule: Rule,
    changeable: Changeable,
    /// The new words, each after a space.
    added: String,
    /// For each command that can be fixed, the edits of the words that it has.
    own_edits: IndexMap<usize, Vec<Edit>>,
}

/// A place for the new words, if there are any, and the commands that it fixes.
type Step<'c, 'a> = (Option<&'c Candidate<'a>>, Vec<usize>);

impl Need {
    fn edits_for(&self, candidate: Option<&Candidate>, commands: &[usize]) -> Vec<Edit> {
        let own = commands
            .iter()
            .flat_map(|index| &self.own_edits[index])
            .cloned();
        let insertion =
            candidate.map(|candidate| candidate.at.clone().replaced_by(self.added.clone()));
        own.chain(insertion)
            .collect::<IndexSet<_>>()
            .into_iter()
            .collect()
    }

    fn edits_of(&self, steps: &[Step]) -> Vec<Edit> {
        let all = steps
            .iter()
            .flat_map(|(candidate, commands)| self.edits_for(*candidate, commands));
        all.collect::<IndexSet<_>>().into_iter().collect()
    }
}

impl<'a, 'r> Placer<'a, 'r> {
    pub(crate) fn new(prover: Prover<'a>, project: &'a Project, readers: &'a Readers<'r>) -> Self {
        Self {
            prover,
            project,
            readers,
            other_configuration: OnceCell::new(),
        }
    }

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
        let words = wanted
            .iter()
            .take(1)
            .flat_map(|(_, changes)| added_words(changes));
        let mut need = Need {
            rule: finding.rule(),
            changeable: Changeable::of(wanted.iter().flat_map(|(_, changes)| *changes)),
            added: words.map(|word| format!(" {}", quoted(word))).collect(),
            own_edits: IndexMap::new(),
        };
        let protected = self.protected_from(finding);
        let mut files = FxHashMap::default();
        let mut obstacle = |span: &Span| {
            let of_file = files.entry(span.source.path.clone());
            let of_file = *of_file.or_insert_with(|| self.prover.protection(&span.source));
            let is_shared = protected.is_some_and(|other| other.uses(span));
            of_file.or(is_shared.then_some(Refusal::ChangesOtherBuild))
        };
        let mut remedies = FxHashMap::<usize, Remedy>::default();
        for (index, changes) in &wanted {
            let remedy = remedies.entry(*index).or_default();
            let Some(edits) = edits::for_existing_words(changes) else {
                continue;
            };
            remedy.refusal = edits.iter().find_map(|edit| obstacle(&edit.span));
            if remedy.refusal.is_none() && !(edits.is_empty() && need.added.is_empty()) {
                need.own_edits.insert(*index, edits);
            }
        }
        let mut candidates = Vec::new();
        if !need.added.is_empty() {
            let needing: Vec<usize> = need.own_edits.keys().copied().collect();
            candidates = sites::candidates(self.prover.build, self.project, &needing);
        }
        // A command that gets no edit still points at the best place.
        for (candidate, commands) in sites::cover(&candidates, |_, _| true) {
            let of_reach =
                || (!self.stays_with_compiler(candidate)).then_some(Refusal::OtherCompiler);
            let remedy = Remedy {
                edits: Vec::new(),
                site: Some(candidate.statement()),
                refusal: obstacle(&candidate.at).or_else(of_reach),
            };
            remedies.extend(commands.into_iter().map(|index| (index, remedy.clone())));
        }
        candidates.retain(|candidate| obstacle(&candidate.at).is_none());
        self.add_proved_edits(&need, &candidates, &mut remedies);
        remedies
    }

    /// One evaluation usually proves the whole plan. If it fails, each step is proved separately.
    fn add_proved_edits(
        &self,
        need: &Need,
        candidates: &[Candidate],
        remedies: &mut FxHashMap<usize, Remedy>,
    ) {
        let plan = self.steps(need, candidates, |_, _| true);
        if plan.is_empty() {
            return;
        }
        let Err(refusal) = self.adopt(need, &plan, remedies) else {
            return;
        };
        if refusal == Refusal::MeetsDebugFlag {
            // A recipe can test its flags for `-G`, and an assignment cannot.
            let in_recipes = self.steps(need, candidates, |candidate, _| {
                candidate.is_some_and(|at| at.site.is_none())
            });
            if commands_of(&in_recipes).len() < commands_of(&plan).len()
                || self.adopt(need, &in_recipes, remedies).is_err()
            {
                record(need, &plan, Some(refusal), remedies);
            }
            return;
        }
        for index in commands_of(&plan) {
            remedies
                .entry(index)
                .or_default()
                .refusal
                .get_or_insert(refusal);
        }
        let mut proofs = 0..PROOFS.min(2 * MAKE_WORK / self.project.work.max(1));
        self.steps(need, candidates, |candidate, commands| {
            if proofs.next().is_none() {
                return false;
            }
            let step = [(candidate, commands.to_vec())];
            match self.adopt(need, &step, remedies) {
                Ok(()) => {}
                Err(Refusal::MeetsDebugFlag) => {
                    record(need, &step, Some(Refusal::MeetsDebugFlag), remedies)
                }
                Err(_) => return false,
            }
            true
        });
    }

    /// The fewest steps that `accept` allows, and that fix as many commands as possible.
    fn steps<'c, 'p>(
        &self,
        need: &Need,
        candidates: &'c [Candidate<'p>],
        mut accept: impl FnMut(Option<&Candidate>, &[usize]) -> bool,
    ) -> Vec<Step<'c, 'p>> {
        if !need.added.is_empty() {
            let chosen = sites::cover(candidates, |site, commands| {
                self.stays_with_compiler(site) && accept(Some(site), commands)
            });
            return chosen
                .into_iter()
                .map(|(site, commands)| (Some(site), commands))
                .collect();
        }
        let mut by_edits = IndexMap::<&[Edit], Vec<usize>>::new();
        for (index, edits) in &need.own_edits {
            by_edits.entry(edits).or_default().push(*index);
        }
        let accepted = by_edits
            .into_values()
            .filter(|commands| accept(None, commands));
        accepted.map(|commands| (None, commands)).collect()
    }

    /// Proves the steps, and makes them the remedies of their commands.
    fn adopt(
        &self,
        need: &Need,
        steps: &[Step],
        remedies: &mut FxHashMap<usize, Remedy>,
    ) -> Result<(), Refusal> {
        let commands = commands_of(steps);
        let claim = Claim {
            rule: need.rule,
            commands: &commands,
            changeable: &need.changeable,
        };
        let edits = need.edits_of(steps);
        let proof = self.prover.prove(edits.clone(), &claim)?;
        record(need, steps, None, remedies);
        if proof.edits != edits {
            for index in commands {
                remedies
                    .entry(index)
                    .or_default()
                    .edits
                    .clone_from(&proof.edits);
            }
        }
        Ok(())
    }

    /// The configuration that the fix of `finding` must leave alone. Line information for a profile
    /// is harmless in any configuration that lacks `-G`.
    fn protected_from(&self, finding: &Finding) -> Option<&OtherConfiguration> {
        if !finding.alters_code && self.prover.settings.goal == Goal::Profile {
            return None;
        }
        let of_project = || OtherConfiguration::of(self.project, self.prover.files);
        Some(self.other_configuration.get_or_init(of_project))
    }

    /// Whether a flag at this place reaches only compilers that accept it.
    fn stays_with_compiler(&self, candidate: &Candidate) -> bool {
        let command = &self.prover.build.commands[candidate.reaches[0]];
        match self.readers.reach(&candidate.at, command) {
            Reach::SameCompiler => true,
            Reach::Uncertain => candidate.is_for_cuda(command, &self.project.trace),
            Reach::OtherCompiler => false,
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
                let build = self.project.with_argument(switch, self.prover.files);
                let is_right = |command: &Command| {
                    !command.invocation.line_flags.is_empty()
                        && command.invocation.device_debug.is_empty()
                };
                build.device_compiles().next().is_some() && build.device_compiles().all(is_right)
            })
    }
}

fn commands_of(steps: &[Step]) -> Vec<usize> {
    steps
        .iter()
        .flat_map(|(_, commands)| commands)
        .copied()
        .collect()
}

fn record(
    need: &Need,
    steps: &[Step],
    refusal: Option<Refusal>,
    remedies: &mut FxHashMap<usize, Remedy>,
) {
    for (candidate, commands) in steps {
        for &index in commands {
            let remedy = Remedy {
                edits: need.edits_for(*candidate, &[index]),
                site: candidate.map(Candidate::statement),
                refusal,
            };
            remedies.insert(index, remedy);
        }
    }
}
