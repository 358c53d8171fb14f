//! Proves edits by evaluating the edited text, for any build system.
//!
//! In the build that was asked for, the finding must be gone. In that build and in each variant of the
//! project, nothing else may change. Commands before and after the edit are matched by a digest that
//! leaves out the words that the fix may change, so any other difference fails the proof.

use super::changeable::Changeable;
use super::ignored::IgnoredCompiles;
use super::patch::edited;
use super::peers::Peer;
use super::reach::SharedFiles;
use super::refusal::{self, Refusal};
use crate::base::{Coverage, Edit, Files, in_parallel};
use crate::builds::model::BuildModel;
use crate::builds::variant::{Distinction, Effects, Exclusions, Purpose, Role, Selector, Variant};
use crate::builds::{Build, Command, Context};
use crate::load::{Goal, Settings};
use crate::rules::{self, Finding, Rule, Severity, Superseded};
use crate::toolchain::{Change, LINE_FLAGS, Lines};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::OnceCell;

pub(super) struct Prover<'a> {
    build: &'a Build,
    model: &'a dyn BuildModel,
    settings: &'a Settings,
    shared: &'a SharedFiles<'a>,
    peers: &'a [Peer<'a>],
    /// `None` if the project's text cannot be evaluated.
    text: OnceCell<Option<TextProver<'a>>>,
}

/// Proves edits for a build that changes with its text.
struct TextProver<'a> {
    build: &'a Build,
    model: &'a dyn BuildModel,
    settings: &'a Settings,
    context: Context<'a>,
    /// The other builds of the check that may read the same files.
    shared: &'a SharedFiles<'a>,
    peers: &'a [Peer<'a>],
    /// The findings before any edit, including those that policy removed.
    findings: OnceCell<Vec<(usize, Box<Finding>)>>,
    /// Each variant before any edit.
    variants: OnceCell<Vec<(Variant, Build, Effects)>>,
}

/// What edits are meant to do.
pub(crate) struct Claim<'c> {
    pub rule: Rule,
    /// The commands in which the rule's finding must be gone.
    pub commands: &'c [usize],
    pub changeable: &'c Changeable,
    pub ignored: IgnoredCompiles<'c>,
}

pub(crate) struct Proof {
    pub edits: Vec<Edit>,
    /// Whether each variant gets the line flag too, unless it has `-G` or must not change.
    pub reaches_variants: bool,
}

/// What the commands with one digest ask for.
#[derive(Default, Clone, Copy, PartialEq)]
struct Flags {
    /// The number of those with a line flag and no `-G`.
    lines: usize,
    /// The number of those with `-G` and no line flag.
    debug: usize,
    both: usize,
    /// The number of device compiles that give no line information.
    neither: usize,
    /// The most flags that one of them gives to a tool that has no use for them.
    strays: usize,
}

/// The commands of one evaluation, by their digests.
struct Tally(FxHashMap<u64, Flags>);

impl Tally {
    fn of(build: &Build, changeable: &Changeable) -> Self {
        let mut tally = FxHashMap::<u64, Flags>::default();
        for command in &build.commands {
            let run = &command.invocation;
            let flags = tally.entry(changeable.rest_of(command)).or_default();
            match (!run.line_flags.is_empty(), !run.device_debug.is_empty()) {
                (true, true) => flags.both += 1,
                (true, false) => flags.lines += 1,
                (false, true) => flags.debug += 1,
                (false, false) => flags.neither += usize::from(run.compiles_device_code()),
            }
            flags.strays = flags.strays.max(run.strays.len());
        }
        Self(tally)
    }

    /// Whether `test` holds for the flags of some digest, before and after.
    fn any_change(&self, after: &Self, test: impl Fn(&Flags, &Flags) -> bool) -> bool {
        let mut digests = self.0.iter();
        digests.any(|(digest, old)| after.0.get(digest).is_some_and(|new| test(old, new)))
    }

    fn has_same_commands(&self, after: &Self) -> bool {
        self.0.len() == after.0.len()
            && self.0.keys().all(|digest| after.0.contains_key(digest))
            && !self.any_change(after, |old, new| new.strays > old.strays)
    }

    fn gains_both_flags(&self, after: &Self) -> bool {
        self.any_change(after, |old, new| new.both > old.both)
    }

    fn loses_flag_for(&self, purpose: Purpose, after: &Self) -> bool {
        self.any_change(after, |old, new| match purpose {
            Purpose::Debugging if new.debug + new.both < old.debug + old.both => true,
            _ => new.neither > old.neither,
        })
    }
}

fn is_unharmed(before: &Effects, after: &Effects) -> bool {
    after.other_programs == before.other_programs
        && after.stray_flags <= before.stray_flags
        && after.unchecked <= before.unchecked
}

fn note_debug_flags(build: &Build, debug: &mut Exclusions) {
    let flags = build
        .commands
        .iter()
        .flat_map(|command| &command.invocation.device_debug);
    for span in flags.filter_map(|flag| flag.word.span()) {
        if !debug.flags.contains(&span) {
            debug.flags.push(span);
        }
    }
}

impl<'a> Prover<'a> {
    pub(super) fn new(
        build: &'a Build,
        model: &'a dyn BuildModel,
        settings: &'a Settings,
        shared: &'a SharedFiles<'a>,
        peers: &'a [Peer<'a>],
    ) -> Self {
        Self {
            build,
            model,
            settings,
            shared,
            peers,
            text: OnceCell::new(),
        }
    }

    pub(super) fn prove(&self, edits: Vec<Edit>, claim: &Claim) -> Result<Proof, Refusal> {
        if edits.is_empty() {
            return Ok(Proof {
                edits,
                reaches_variants: true,
            });
        }
        let text = self.text().ok_or(Refusal::TooLarge)?;
        if std::ptr::eq(text.build, self.build) {
            return text.prove(edits, claim);
        }
        let faulty = text.faulty_commands(claim);
        let mut commands = text.build.counterparts(self.build, claim.commands);
        commands.retain(|index| faulty.contains(index));
        text.prove(
            edits,
            &Claim {
                commands: &commands,
                ..*claim
            },
        )
    }

    /// Whether `switched` differs from the build that was asked for only in its line flags.
    pub(super) fn only_adds_line_flag(&self, switched: &Build) -> bool {
        let (Some(text), Some(other)) = (self.text(), switched.model()) else {
            return false;
        };
        let flags = LINE_FLAGS.map(|flag| Change::Add(flag.into()));
        let changeable = Changeable::of(flags.iter());
        Tally::of(text.build, &changeable).has_same_commands(&Tally::of(switched, &changeable))
            && text.model.effects().other_programs == other.effects().other_programs
    }

    fn text(&self) -> Option<&TextProver<'a>> {
        self.text.get_or_init(|| self.text_prover()).as_ref()
    }

    fn text_prover(&self) -> Option<TextProver<'a>> {
        let build = self.model.editable(self.build, self.shared.context)?;
        Some(TextProver {
            build,
            model: build.model()?,
            settings: self.settings,
            context: self.shared.context,
            shared: self.shared,
            peers: self.peers,
            findings: OnceCell::new(),
            variants: OnceCell::new(),
        })
    }
}

impl TextProver<'_> {
    /// Proves `edits`, or else a narrower form of them that leaves the other builds alone.
    fn prove(&self, edits: Vec<Edit>, claim: &Claim) -> Result<Proof, Refusal> {
        let mut excluded = Exclusions::default();
        let refusal = match self.prove_as_written(&edits, claim, &mut excluded) {
            Ok(reaches_variants) => {
                return Ok(Proof {
                    edits,
                    reaches_variants,
                });
            }
            Err(refusal) => refusal,
        };
        if matches!(
            refusal,
            Refusal::MeetsDebugFlag
                | Refusal::ChangesIgnoredCompile
                | Refusal::ChangesOtherBuild
                | Refusal::ChangesNamedBuild
        ) {
            for edits in self.model.narrowed(&edits, &excluded) {
                if let Ok(reaches_variants) =
                    self.prove_as_written(&edits, claim, &mut Exclusions::default())
                {
                    return Ok(Proof {
                        edits,
                        reaches_variants,
                    });
                }
            }
        }
        Err(refusal)
    }

    /// Returns whether the variants get the flag too. A refusal that allows an unsafe fix means that all else is well.
    fn prove_as_written(
        &self,
        edits: &[Edit],
        claim: &Claim,
        excluded: &mut Exclusions,
    ) -> Result<bool, Refusal> {
        for edit in edits {
            if let Some(refusal) =
                refusal::of_file(&edit.span.source, self.model.root(), self.context.files)
            {
                return Err(refusal);
            }
        }
        let files = &self.context.files.with(edited(edits));
        let context = Context {
            files,
            ..self.context
        };
        let (after, effects) = self
            .model
            .evaluate(None, context)
            .ok_or(Refusal::TooLarge)?;
        let old = Tally::of(self.build, claim.changeable);
        let new = Tally::of(&after, claim.changeable);
        if !old.has_same_commands(&new) || !is_unharmed(&self.model.effects(), &effects) {
            return Err(Refusal::ChangesOtherCommand);
        }
        self.check_findings(&after, claim)?;
        excluded
            .sources
            .extend(claim.ignored.changed(self.build, &after));
        // A fix that adds `-G` may put it beside the line flag of the build that asked for it.
        let mut meets_debug_flag = claim.changeable.adds_line_flag && old.gains_both_flags(&new);
        if meets_debug_flag {
            note_debug_flags(self.build, excluded);
        }
        let mut changes_other_build = false;
        let mut reaches_variants = true;
        let mut reached: Vec<_> = self.variants().iter().collect();
        reached.retain(|(variant, ..)| self.model.can_reach(edits, variant));
        let variants: Vec<&Variant> = reached.iter().map(|(variant, ..)| variant).collect();
        let results = self.evaluate_each(&variants, context);
        for ((variant, before, old_effects), result) in reached.into_iter().zip(results) {
            let (after, effects) = result.ok_or(Refusal::TooLarge)?;
            let old = Tally::of(before, claim.changeable);
            let new = Tally::of(&after, claim.changeable);
            if !old.has_same_commands(&new) || !is_unharmed(old_effects, &effects) {
                return Err(Refusal::ChangesOtherCommand);
            }
            excluded
                .sources
                .extend(claim.ignored.changed(before, &after));
            if old.gains_both_flags(&new) {
                meets_debug_flag = true;
                excluded.variants.push(variant.clone());
                note_debug_flags(before, excluded);
            }
            changes_other_build |= variant.role == Role::OffLimits
                && !self.is_same_build(before)
                && old.any_change(&new, |old, new| old != new);
            changes_other_build |= variant
                .purpose
                .is_some_and(|purpose| old.loses_flag_for(purpose, &new));
            reaches_variants &=
                variant.role != Role::Included || !old.any_change(&new, |_, new| new.neither > 0);
        }
        self.check_peers(edits, claim, files, excluded)?;
        if changes_other_build {
            return Err(Refusal::ChangesOtherBuild);
        }
        self.note_ignored_neighbors(edits, claim, context, excluded)?;
        if !excluded.sources.is_empty() {
            return Err(Refusal::ChangesIgnoredCompile);
        }
        if meets_debug_flag {
            return Err(Refusal::MeetsDebugFlag);
        }
        // The configuration says which builds need the flag.
        Ok(reaches_variants || !self.peers.is_empty())
    }

    /// A project can override the setting that chooses a variant, as when it forces its build type.
    fn is_same_build(&self, variant: &Build) -> bool {
        let own = self.model.selectors(self.context);
        let other = variant.model().map(|model| model.selectors(self.context));
        own.iter()
            .any(|selector| matches!(selector, Selector::BuildType(_)))
            && other == Some(own)
    }

    /// A named build with another goal must not change at all. `files` has the edits.
    fn check_peers(
        &self,
        edits: &[Edit],
        claim: &Claim,
        files: &Files,
        excluded: &mut Exclusions,
    ) -> Result<(), Refusal> {
        let mut result = Ok(());
        for peer in self.peers {
            let Some((before, model)) = peer.text_under(edits) else {
                continue;
            };
            let context = peer.context_with(files);
            let (after, effects) = model.evaluate(None, context).ok_or(Refusal::TooLarge)?;
            let old = Tally::of(before, claim.changeable);
            let new = Tally::of(&after, claim.changeable);
            if !old.has_same_commands(&new) || !is_unharmed(&model.effects(), &effects) {
                return Err(Refusal::ChangesOtherCommand);
            }
            excluded
                .sources
                .extend(claim.ignored.changed(before, &after));
            let has_other_goal = peer.goal != self.settings.goal;
            if old.gains_both_flags(&new)
                || has_other_goal && old.any_change(&new, |old, new| old != new)
            {
                result = Err(Refusal::ChangesNamedBuild);
                let own = self.model.selectors(self.context);
                let other = model.selectors(context);
                let mut distinction = Distinction::between(&own, &other);
                if peer.goal == Goal::Debug {
                    distinction = Distinction::against(&own, &other).or(distinction);
                }
                excluded
                    .distinctions
                    .extend(distinction.filter(|new| !excluded.distinctions.contains(new)));
            }
        }
        result
    }

    /// Another project can include an edited file, and have ignored compiles. `context` has the edits.
    fn note_ignored_neighbors(
        &self,
        edits: &[Edit],
        claim: &Claim,
        context: Context,
        excluded: &mut Exclusions,
    ) -> Result<(), Refusal> {
        for neighbor in self.shared.readers(edits) {
            if std::ptr::eq(neighbor, self.build) || !claim.ignored.are_in(neighbor) {
                continue;
            }
            let before = neighbor
                .model()
                .and_then(|model| model.editable(neighbor, self.context))
                .ok_or(Refusal::TooLarge)?;
            let (after, _) = before
                .model()
                .and_then(|model| model.evaluate(None, context))
                .ok_or(Refusal::TooLarge)?;
            excluded
                .sources
                .extend(claim.ignored.changed(before, &after));
        }
        Ok(())
    }

    fn variants(&self) -> &[(Variant, Build, Effects)] {
        self.variants.get_or_init(|| {
            let variants = self.model.variants();
            let results = self.evaluate_each(&variants.iter().collect::<Vec<_>>(), self.context);
            let pairs = variants.into_iter().zip(results);
            pairs
                .filter_map(|(variant, result)| {
                    result.map(|(build, effects)| (variant, build, effects))
                })
                .collect()
        })
    }

    fn evaluate_each(
        &self,
        variants: &[&Variant],
        context: Context,
    ) -> Vec<Option<(Build, Effects)>> {
        let model = self.model;
        let results = in_parallel(
            variants,
            |_| model.root(),
            |variant| model.evaluate(Some(variant), context),
        );
        results
            .into_iter()
            .map(|result| result.ok().flatten())
            .collect()
    }

    fn findings_of(&self, build: &Build) -> Vec<(usize, Box<Finding>)> {
        rules::check_build(build, self.settings, &mut Coverage::default())
    }

    /// The commands that have the fault of a claim.
    fn faulty_commands(&self, claim: &Claim) -> FxHashSet<usize> {
        let findings = self.findings.get_or_init(|| self.findings_of(self.build));
        faulty(self.build, findings, claim)
    }

    /// The claim's finding must be gone from its commands, and no warning or error may be new.
    fn check_findings(&self, after: &Build, claim: &Claim) -> Result<(), Refusal> {
        let old_digest = |index: usize| claim.changeable.rest_of(&self.build.commands[index]);
        let new_digest = |index: usize| claim.changeable.rest_of(&after.commands[index]);
        let findings = self.findings_of(after);
        let remaining = faulty(after, &findings, claim);
        if !remaining.is_empty() {
            // Two commands can have one digest, and only one of them may be meant.
            let meant: FxHashSet<usize> = claim.commands.iter().copied().collect();
            let mut allowed: FxHashMap<u64, usize> =
                meant.iter().map(|&index| (old_digest(index), 0)).collect();
            for &index in self.faulty_commands(claim).difference(&meant) {
                allowed
                    .entry(old_digest(index))
                    .and_modify(|count| *count += 1);
            }
            for index in remaining {
                if let Some(count) = allowed.get_mut(&new_digest(index)) {
                    *count = count.checked_sub(1).ok_or(Refusal::HasNoEffect)?;
                }
            }
        }
        let hid_others = claim
            .rule
            .row()
            .supersedes
            .contains(&Superseded::WarningsAndNotes);
        let mut serious = findings
            .iter()
            .filter(|(_, finding)| finding.severity != Severity::Note)
            .peekable();
        if hid_others || serious.peek().is_none() {
            return Ok(());
        }
        let before = self.findings.get_or_init(|| self.findings_of(self.build));
        let known: FxHashSet<_> = before
            .iter()
            .map(|(index, finding)| (old_digest(*index), family(finding.rule())))
            .collect();
        if serious
            .any(|(index, finding)| !known.contains(&(new_digest(*index), family(finding.rule()))))
        {
            return Err(Refusal::CausesFinding);
        }
        Ok(())
    }
}

fn is_error(rule: Rule) -> bool {
    rule.heading().level == Severity::Error
}

/// Adding or removing `-lineinfo` turns one warning about `-G` into the other, which is not a new finding.
fn family(rule: Rule) -> Rule {
    if is_error(rule) { rule } else { rule.fault() }
}

fn faulty(build: &Build, findings: &[(usize, Box<Finding>)], claim: &Claim) -> FxHashSet<usize> {
    let is_same_fault = |found: Rule| {
        found == claim.rule || is_error(claim.rule) && found.fault() == claim.rule.fault()
    };
    let same = findings
        .iter()
        .filter(|(_, finding)| is_same_fault(finding.rule()));
    let mut commands: FxHashSet<usize> = same.map(|(index, _)| *index).collect();
    // A flag that is only possible hides the finding, and proves nothing.
    if claim.changeable.adds_line_flag && claim.rule.row().reports_absent_flag {
        let lacks_lines = |command: &Command| {
            let run = &command.invocation;
            run.compiles_device_code() && matches!(run.lines, Lines::Absent)
        };
        commands
            .extend((0..build.commands.len()).filter(|&index| lacks_lines(&build.commands[index])));
    }
    commands
}
