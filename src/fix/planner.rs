//! Chooses the edits that mend one fault, for any build system.
//!
//! It picks the fewest places that reach all affected commands, and keeps only edits that are proved.

use super::changeable::Changeable;
use super::ignored::IgnoredCompiles;
use super::peers::Peer;
use super::proof::{Claim, Proof, Prover};
use super::reach::{OtherConfiguration, Reach, SharedFiles};
use super::refusal::{self, Refusal};
use crate::base::Edit;
use crate::builds::model::{BuildModel, Fault};
use crate::builds::sites::{Blame, Site, cover};
use crate::builds::switch::Switch;
use crate::builds::{Build, Context};
use crate::check::Share;
use crate::load::{Goal, Settings};
use crate::policy::Exemptions;
use crate::rules::{Finding, Rule};
use crate::toolchain::{Change, mentions_line_flag};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashMap;
use std::cell::{OnceCell, RefCell};
use std::path::PathBuf;

/// The plans that are proved as a whole, each with other places than the ones before.
const MOST_ROUNDS: usize = 4;

/// The fix for one command.
#[derive(Default, Clone)]
pub(super) struct Remedy {
    /// `None` if no edit was proved. Empty if the text is right already.
    pub edits: Option<Vec<Edit>>,
    /// The statement that the flag belongs in.
    pub blame: Option<Blame>,
    /// Why there are no edits, or why they are unsafe.
    pub refusal: Option<Refusal>,
    /// As `Diagnostic::displacing_edits`.
    pub displacing_edits: Vec<Edit>,
}

type Remedies = FxHashMap<usize, Remedy>;

pub(super) struct Planner<'a> {
    pub build: &'a Build,
    pub model: &'a dyn BuildModel,
    pub context: Context<'a>,
    goal: Goal,
    has_peers: bool,
    exemptions: &'a Exemptions<'a>,
    prover: Prover<'a>,
    shared: &'a SharedFiles<'a>,
    other_configuration: OnceCell<OtherConfiguration>,
    /// For each file that was considered, why it must not be edited.
    protections: RefCell<FxHashMap<PathBuf, Option<Refusal>>>,
}

/// What some commands need: changes to their own words, and perhaps new words.
struct Task {
    rule: Rule,
    changeable: Changeable,
    adds_words: bool,
    /// For each command that can be mended, the edits of the words that it has.
    own_edits: IndexMap<usize, Vec<Edit>>,
}

/// A place for the new words, if there are any, and the commands that it mends.
#[derive(Clone)]
struct PlanPart<'s> {
    site: Option<&'s Site>,
    commands: Vec<usize>,
}

impl<'a> Planner<'a> {
    /// `None` if the build has no text to edit.
    pub(super) fn new(
        build: &'a Build,
        settings: &'a Settings,
        shared: &'a SharedFiles<'a>,
        peers: &'a [Peer<'a>],
        exemptions: &'a Exemptions<'a>,
    ) -> Option<Self> {
        let model = build.model()?;
        Some(Self {
            build,
            model,
            context: shared.context,
            goal: settings.goal,
            has_peers: !peers.is_empty(),
            exemptions,
            prover: Prover::new(build, model, settings, shared, peers),
            shared,
            other_configuration: OnceCell::new(),
            protections: RefCell::default(),
        })
    }

    /// The remedy of each command in `group`, whose shares have one fault.
    pub(super) fn remedies(&self, group: &[&Share]) -> Remedies {
        let finding = &*group[0].finding;
        let wanted = group
            .iter()
            .map(|share| (share.index, share.finding.changes.as_slice()));
        let mut remedies = self.plan(&wanted.collect::<Vec<_>>(), finding);
        let mut fallbacks = Vec::new();
        for share in group {
            if remedies[&share.index].edits.is_none()
                && let Some(change) = share.finding.fallback.as_deref()
            {
                fallbacks.push((share.index, std::slice::from_ref(change)));
            }
        }
        if !fallbacks.is_empty() {
            let retried = self.plan(&fallbacks, finding);
            remedies.extend(
                retried
                    .into_iter()
                    .filter(|(_, remedy)| remedy.edits.is_some()),
            );
        }
        remedies
    }

    /// Whether a fix would defeat `switch`. A variable that takes any flags is no switch for this one.
    pub(super) fn would_override(&self, switch: &Switch) -> bool {
        !mentions_line_flag(&switch.setting) && self.prover.only_adds_line_flag(&switch.build)
    }

    /// `wanted` has the changes for each command.
    fn plan(&self, wanted: &[(usize, &[Change])], finding: &Finding) -> Remedies {
        let mut fault = finding.fault_in(&[]);
        fault.changes = wanted[0].1;
        let mut task = Task {
            rule: finding.rule(),
            changeable: Changeable::of(wanted.iter().flat_map(|(_, changes)| *changes)),
            adds_words: !fault.added_words().is_empty(),
            own_edits: IndexMap::new(),
        };
        let mut remedies = Remedies::default();
        for &(index, changes) in wanted {
            let remedy = remedies.entry(index).or_default();
            let Some(edits) = self.replacements(changes) else {
                continue;
            };
            remedy.refusal = self.obstacle(&edits, finding);
            if remedy.refusal.is_none() && (task.adds_words || !edits.is_empty()) {
                task.own_edits.insert(index, edits);
            }
        }
        if task.own_edits.is_empty() {
            return remedies;
        }
        let commands: &[usize] = &task.own_edits.keys().copied().collect::<Vec<_>>();
        let ignored: &[usize] = &self.ignored_commands(&task);
        let mut sites = Vec::new();
        if task.adds_words {
            let fault = Fault {
                commands,
                ignored,
                ..fault
            };
            sites = self.model.sites(self.build, &fault, self.context);
        }
        let mut sites: Vec<&Site> = sites.iter().collect();
        self.point_at_best_sites(&sites, finding, &mut remedies);
        sites.retain(|site| self.obstacle(&site.edits, finding).is_none());
        if !self.try_whole_plans(&task, &mut sites, &mut remedies) {
            self.try_each_part(&task, &sites, &mut remedies);
        }
        remedies
    }

    fn ignored(&self, task: &Task) -> IgnoredCompiles<'a> {
        IgnoredCompiles {
            exemptions: self.exemptions,
            rule: task.rule,
        }
    }

    fn ignored_commands(&self, task: &Task) -> Vec<usize> {
        (0..self.build.commands.len())
            .filter(|index| !task.own_edits.contains_key(index))
            .filter(|&index| self.ignored(task).may_include(&self.build.commands[index]))
            .collect()
    }

    /// The edits for the words that `changes` remove or replace. `None` if one cannot be edited.
    fn replacements(&self, changes: &[Change]) -> Option<Vec<Edit>> {
        let mut edits = Vec::new();
        for (flag, text) in changes.iter().filter_map(Change::replacement) {
            edits.extend(self.model.replacement(flag, text)?);
        }
        Some(edits)
    }

    /// A command that gets no edit still points at the best place, and says what is wrong with it.
    fn point_at_best_sites(&self, sites: &[&Site], finding: &Finding, remedies: &mut Remedies) {
        for (site, commands) in cover(sites, |_| true) {
            let mut refusal = self.obstacle(&site.edits, finding);
            if refusal.is_none() && !self.stays_with_compiler(site) {
                refusal = Some(Refusal::OtherCompiler);
            }
            for index in commands {
                let blame = site.blame.clone();
                remedies.insert(
                    index,
                    Remedy {
                        blame,
                        refusal,
                        ..Remedy::default()
                    },
                );
            }
        }
    }

    /// One evaluation usually proves the whole plan. If that plan is unsafe or misses another build
    /// of the project, the next best places are tried. Returns whether a plan was adopted, and
    /// removes the places that need no other try from `sites`.
    fn try_whole_plans(
        &self,
        task: &Task,
        sites: &mut Vec<&Site>,
        remedies: &mut Remedies,
    ) -> bool {
        let mut mended = 0;
        let mut is_safe = false;
        for _ in 0..MOST_ROUNDS {
            let parts = self.parts(task, sites, |_| true);
            let commands = commands_of(&parts);
            if commands.is_empty() || commands.len() < mended {
                break;
            }
            match self.prove(task, &parts) {
                Ok(proof) if proof.reaches_variants || !task.changeable.adds_line_flag => {
                    task.adopt(&parts, &proof, remedies);
                    return true;
                }
                Ok(proof) if !is_safe => {
                    task.adopt(&parts, &proof, remedies);
                    mended = commands.len();
                    is_safe = true;
                }
                Err(refusal) if refusal.allows_unsafe_fix() && mended == 0 => {
                    task.record(&parts, Some(refusal), remedies);
                    mended = commands.len();
                    if parts
                        .iter()
                        .filter_map(|part| part.site)
                        .any(|site| !site.can_be_guarded)
                    {
                        sites.retain(|site| site.can_be_guarded);
                        continue;
                    }
                }
                Err(refusal) if mended == 0 => {
                    for index in commands {
                        let remedy = remedies.entry(index).or_default();
                        remedy.refusal.get_or_insert(refusal);
                        if refusal == Refusal::ChangesNamedBuild && !task.adds_words {
                            remedy.displacing_edits = task.edits_for(None, index);
                        }
                    }
                    // Only some of the parts may be at fault.
                    if parts.len() > 1 {
                        return false;
                    }
                }
                Ok(_) | Err(_) => {}
            }
            if !task.adds_words {
                return true;
            }
            let used: IndexSet<*const Site> = parts
                .iter()
                .filter_map(|part| Some(part.site? as *const Site))
                .collect();
            sites.retain(|site| !used.contains(&std::ptr::from_ref(*site)));
        }
        mended > 0
    }

    fn try_each_part(&self, task: &Task, sites: &[&Site], remedies: &mut Remedies) {
        let mut proofs = 0..self.model.most_proofs();
        self.parts(task, sites, |part| {
            if proofs.next().is_none() {
                return false;
            }
            let parts = std::slice::from_ref(part);
            match self.prove(task, parts) {
                Ok(proof) => task.adopt(parts, &proof, remedies),
                Err(refusal) if refusal.allows_unsafe_fix() => {
                    task.record(parts, Some(refusal), remedies)
                }
                Err(_) => return false,
            }
            true
        });
    }

    /// The fewest parts that `accept` allows, and that mend as many commands as possible.
    fn parts<'s>(
        &self,
        task: &Task,
        sites: &[&'s Site],
        mut accept: impl FnMut(&PlanPart<'s>) -> bool,
    ) -> Vec<PlanPart<'s>> {
        let mut parts = Vec::new();
        if task.adds_words {
            cover(sites, |(site, commands)| {
                let part = PlanPart {
                    site: Some(*site),
                    commands: commands.clone(),
                };
                let is_accepted = self.stays_with_compiler(site) && accept(&part);
                if is_accepted {
                    parts.push(part);
                }
                is_accepted
            });
            return parts;
        }
        let mut by_edits = IndexMap::<&[Edit], Vec<usize>>::new();
        for (index, edits) in &task.own_edits {
            by_edits.entry(edits).or_default().push(*index);
        }
        for commands in by_edits.into_values() {
            parts.push(PlanPart {
                site: None,
                commands,
            });
        }
        parts.retain(accept);
        parts
    }

    fn prove(&self, task: &Task, parts: &[PlanPart]) -> Result<Proof, Refusal> {
        let claim = Claim {
            rule: task.rule,
            commands: &commands_of(parts),
            changeable: &task.changeable,
            ignored: self.ignored(task),
        };
        self.prover.prove(task.edits_of(parts), &claim)
    }

    /// Why `edits` must not be made, whatever a proof would say.
    fn obstacle(&self, edits: &[Edit], finding: &Finding) -> Option<Refusal> {
        for Edit { span, .. } in edits {
            let mut protections = self.protections.borrow_mut();
            let protection = protections
                .entry(span.source.path.clone())
                .or_insert_with(|| {
                    refusal::of_file(&span.source, self.model.root(), self.context.files)
                });
            if protection.is_some() {
                return *protection;
            }
            if self
                .protected_from(finding)
                .is_some_and(|other| other.uses(span))
            {
                return Some(Refusal::ChangesOtherBuild);
            }
        }
        None
    }

    /// The configuration that the fix of `finding` must leave alone. Line information for a profile
    /// is harmless in any configuration that lacks `-G`.
    fn protected_from(&self, finding: &Finding) -> Option<&OtherConfiguration> {
        // Where the configuration names the builds, the proof holds the edit against those.
        if !finding.alters_code && (self.goal == Goal::Profile || self.has_peers) {
            return None;
        }
        let other = self
            .other_configuration
            .get_or_init(|| OtherConfiguration::of(&self.model.other_configuration(self.context)));
        Some(other)
    }

    /// Whether a flag at this place reaches only compilers that accept it.
    fn stays_with_compiler(&self, site: &Site) -> bool {
        let command = &self.build.commands[site.reaches[0]];
        site.edits
            .iter()
            .all(|edit| match self.shared.reach(&edit.span, command) {
                Reach::SameCompiler => true,
                Reach::Uncertain => site.is_for_cuda,
                Reach::OtherCompiler => false,
            })
    }
}

impl Task {
    fn edits_for(&self, site: Option<&Site>, index: usize) -> Vec<Edit> {
        let added = site.iter().flat_map(|site| &site.edits);
        self.own_edits[&index]
            .iter()
            .chain(added)
            .cloned()
            .collect()
    }

    fn edits_of(&self, parts: &[PlanPart]) -> Vec<Edit> {
        let mut edits = IndexSet::new();
        for part in parts {
            edits.extend(
                part.commands
                    .iter()
                    .flat_map(|index| &self.own_edits[index]),
            );
            edits.extend(part.site.iter().flat_map(|site| &site.edits));
        }
        edits.into_iter().cloned().collect()
    }

    /// Makes the parts the remedies of their commands.
    fn record(&self, parts: &[PlanPart], refusal: Option<Refusal>, remedies: &mut Remedies) {
        for part in parts {
            for &index in &part.commands {
                let remedy = Remedy {
                    edits: Some(self.edits_for(part.site, index)),
                    blame: part.site.and_then(|site| site.blame.clone()),
                    refusal,
                    ..Remedy::default()
                };
                remedies.insert(index, remedy);
            }
        }
    }

    fn adopt(&self, parts: &[PlanPart], proof: &Proof, remedies: &mut Remedies) {
        self.record(parts, None, remedies);
        // The prover may have narrowed the edits, and they are proved only together.
        if proof.edits != self.edits_of(parts) {
            for index in commands_of(parts) {
                remedies.entry(index).or_default().edits = Some(proof.edits.clone());
            }
        }
    }
}

fn commands_of(parts: &[PlanPart]) -> Vec<usize> {
    parts
        .iter()
        .flat_map(|part| &part.commands)
        .copied()
        .collect()
}
