//! Adds edits and advice to the diagnostics of a CMake tree.
//!
//! Configuring the project again would run its code. So an edit is proved by evaluating the project's
//! text, with the tree's cache as the settings.

use super::changeable::Changeable;
use super::declared::Choice;
use super::edits::for_existing_words;
use super::proof::{Claim, Prover};
use super::refusal::Refusal;
use super::{Portion, add_edits};
use crate::base::{Edit, Files, quoted};
use crate::builds::eval::request::Request;
use crate::builds::systems::cmake::tree::sites::{Sites, TargetSite};
use crate::builds::systems::cmake::tree::{Owner, OwnerKind, Tree, is_generated_or_fetched};
use crate::builds::systems::declared;
use crate::builds::{Build, Command};
use crate::check::{Diagnostic, Fix, Safety, Share};
use crate::load::Settings;
use crate::rules::{Change, Finding};
use crate::toolchain::LINE_FLAGS;
use rustc_hash::FxHashSet;

const CONFIGURE_AGAIN: &str =
    "the flag is in the CMake file, but not yet in this tree; configure again";

struct Planner<'a> {
    tree: &'a Tree,
    help: Vec<String>,
    edits: Vec<Edit>,
    /// The project's own option for the flag.
    option: Option<&'a str>,
}

pub(crate) fn plan(
    build: &Build,
    tree: &Tree,
    settings: &Settings,
    files: &Files,
    diagnostics: &mut [Diagnostic],
    portions: &[Portion],
) {
    let known_sites = Sites::of(tree);
    let text = declared::read(&Request::of_tree(tree), files).ok();
    let text = text.as_ref().and_then(|text| {
        let project = text.declaration()?;
        let prover = Prover::new(text, project, settings, files);
        Some(super::declared::Planner { prover, project })
    });
    let inside = pathdiff::diff_paths(&tree.directory, &tree.source_directory)
        .filter(|path| !path.starts_with("..") && path.iter().next().is_some());
    let folder = inside.as_ref().unwrap_or(&tree.directory).to_string_lossy();
    let afterwards = if !tree.is_temporary {
        Some(format!(
            "configure again and rebuild: `cmake --build {}` does both",
            quoted(&folder)
        ))
    } else {
        None
    };
    for (index, range) in portions {
        let found = &mut diagnostics[*index];
        let shares = &found.shares[range.clone()];
        let finding = &shares[0].finding;
        let flag = shares[0].needed_flag();
        let mut planner = Planner {
            tree,
            help: found.help.clone(),
            edits: Vec::new(),
            option: None,
        };
        let mut is_whole = planner.change_culprit(finding);
        if !is_whole {
            let sites = sites_for(shares, build, tree, &known_sites);
            // Adding a flag is not the whole fix if another flag cancels it.
            let only_adds = finding.needs.is_none()
                || !finding
                    .changes
                    .iter()
                    .any(|change| matches!(change, Change::Remove(_)));
            is_whole = only_adds && sites.iter().all(Option::is_some);
            let adds_flag = |change: &Change| matches!(change, Change::Add(word) | Change::Replace(_, word) if word == flag);
            if finding.changes.iter().any(adds_flag)
                && (finding.needs.is_some() || !finding.alters_code)
            {
                is_whole &= planner.add_flag(
                    flag,
                    &sites.into_iter().flatten().collect::<Vec<_>>(),
                    &tree.owners[shares[0].index],
                );
            }
        }
        let planned = std::mem::take(&mut planner.edits);
        let Choice { edits, refusal } = match &text {
            _ if planned.is_empty() => Choice::default(),
            None => Choice::of(planned, Err(Refusal::TooLarge)),
            Some(text) if is_only_stale(shares, tree, text) => {
                planner.help = vec![CONFIGURE_AGAIN.into()];
                Choice::default()
            }
            Some(text) => proved(planned, shares, text),
        };
        let safety = if finding.alters_code || refusal.is_some() {
            Safety::Unsafe
        } else {
            Safety::Safe
        };
        found
            .notes
            .extend(refusal.map(|refusal| refusal.note().to_owned()));
        let Planner { help, option, .. } = planner;
        if range.start == 0 {
            found.help = help;
            let configure = build
                .preparation
                .clone()
                .unwrap_or_else(|| format!("cmake {}", quoted(&folder)));
            let with_option = option.zip(build.rebuild.as_ref());
            found.own_switch = with_option
                .map(|(option, rebuild)| format!("{configure} -D{option}=ON && {rebuild}"));
        }
        if !edits.is_empty() {
            add_edits(
                found,
                Fix {
                    safety,
                    edits,
                    command: None,
                    afterwards: afterwards.clone(),
                    is_whole,
                },
            );
        }
    }
}

/// The commands of the project's text that compile the sources of `shares`.
fn counterparts(shares: &[Share], text: &Build) -> Vec<usize> {
    let sources: FxHashSet<_> = shares
        .iter()
        .flat_map(|share| share.command().sources())
        .collect();
    let compiles_one = |&index: &usize| {
        text.commands[index]
            .sources()
            .any(|source| sources.contains(&source))
    };
    (0..text.commands.len()).filter(compiles_one).collect()
}

/// Whether the text was edited after the tree was configured, and now gives these compiles the flag.
fn is_only_stale(shares: &[Share], tree: &Tree, text: &super::declared::Planner) -> bool {
    let build = text.prover.build;
    let commands = counterparts(shares, build);
    let has_flag = |&index: &usize| !build.commands[index].invocation.line_flags.is_empty();
    shares[0].finding.added_words() == [LINE_FLAGS[0]]
        && commands.len() >= shares.len()
        && commands.iter().all(has_flag)
        && tree.edited_since(&shares[0].command().words[0]).is_some()
}

/// Keeps the edits if the text proves them. Otherwise a missing flag goes where the text would have it.
fn proved(edits: Vec<Edit>, shares: &[Share], text: &super::declared::Planner) -> Choice {
    let finding = &shares[0].finding;
    let mut commands = counterparts(shares, text.prover.build);
    let changeable = &Changeable::of(shares.iter().flat_map(|share| &share.finding.changes));
    let rule = finding.rule();
    let faulty = text.prover.faulty_commands(&Claim {
        rule,
        commands: &[],
        changeable,
    });
    commands.retain(|index| faulty.contains(index));
    let claim = Claim {
        rule,
        commands: &commands,
        changeable,
    };
    let choice = Choice::of(edits.clone(), text.prover.prove(edits, &claim));
    if choice.refusal.is_none() || finding.added_words() != [LINE_FLAGS[0]] {
        return choice;
    }
    let other = text.added_flag(&claim);
    if other.edits.is_empty() {
        return choice;
    }
    other
}

/// One line for the whole project, unless lines for the targets are as few or safer.
fn sites_for(
    shares: &[Share],
    build: &Build,
    tree: &Tree,
    known: &Sites,
) -> Vec<Option<TargetSite>> {
    let of_targets: Vec<_> = Share::target_sites(shares, tree, known)
        .into_values()
        .collect();
    let first = &tree.owners[shares[0].index];
    let flag = shares[0].needed_flag();
    let is_alike = |share: &Share| tree.owners[share.index].language == first.language;
    let Some(whole) = known.project_site(first, flag) else {
        return of_targets;
    };
    if !shares.iter().all(is_alike) {
        return of_targets;
    }
    let is_certain = |site: &Option<TargetSite>| {
        site.as_ref()
            .is_some_and(|site| site.has_flag || !site.edits.is_empty())
    };
    let needing = FxHashSet::from_iter(shares.iter().map(|share| share.index));
    // Such a compile was ignored, or has `-G`.
    let disturbs = |(index, command): (usize, &Command)| {
        let run = &command.invocation;
        tree.owners[index].kind == OwnerKind::Language
            && run.compiles_device_code()
            && !needing.contains(&index)
            && (run.line_flags.is_empty() || !run.device_debug.is_empty())
    };
    let is_fresh = !tree.is_temporary && tree.edited_since(&shares[0].command().words[0]).is_none();
    let prefers_targets = match whole.has_flag {
        // The line is there and has no effect, so these targets replace their options.
        true => {
            is_fresh
                && Files::default()
                    .read(&whole.span.source.path)
                    .is_ok_and(|saved| saved.text == whole.span.source.text)
        }
        false => {
            of_targets.iter().all(is_certain)
                && (of_targets.len() == 1
                    || build.commands.iter().enumerate().any(disturbs)
                    || of_targets.iter().flatten().all(|site| site.has_flag))
        }
    };
    if prefers_targets {
        of_targets
    } else {
        vec![Some(whole)]
    }
}

impl Planner<'_> {
    /// Changes the wrong flag where it is written. Returns whether that is the whole fix.
    fn change_culprit(&mut self, finding: &Finding) -> bool {
        let (Some(culprit), tree) = (&finding.culprit, self.tree) else {
            return false;
        };
        let replacement = match finding.changes.as_slice() {
            [Change::Replace(flag, text)] if flag.extent.len() == 1 => Some(&**text),
            [Change::Remove(flag)] if flag.extent.len() == 1 && *flag.extent[0] == **culprit => {
                Some("")
            }
            _ => None,
        };
        if let Some((name, value, word)) = tree.cached(culprit) {
            let range = value.locate(&word).unwrap_or_default();
            let setting = replacement.map_or(format!("-D{name}=..."), |text| {
                let flags = format!("{}{text}{}", &value[..range.start], &value[range.end..]);
                quoted(&format!("-D{name}={}", flags.trim())).into_owned()
            });
            self.help.push(format!(
                "the flag comes from the CMake cache; configure again with `{setting}`"
            ));
            return replacement.is_some();
        }
        match (tree.occurrences(culprit).as_slice(), replacement) {
            ([], Some(text))
                if !text.is_empty()
                    && tree.edited_since(culprit).is_some()
                    && !tree.occurrences(text).is_empty() =>
            {
                self.help = vec![format!(
                    "`{culprit}` was removed from the CMake files, but this tree still has it; configure again"
                )];
                return true;
            }
            ([(word, true)], Some(text)) => {
                let change = match text {
                    "" => Change::Remove(word.clone().into()),
                    _ => Change::Replace(word.clone().into(), text.to_owned().into()),
                };
                self.edits = for_existing_words(&[change]).unwrap_or_default();
            }
            _ => {}
        }
        !self.edits.is_empty()
    }

    /// Adds `flag` to the targets. Returns false if the user must add it to some of them by hand.
    fn add_flag(&mut self, flag: &str, sites: &[TargetSite], owner: &Owner) -> bool {
        let tree = self.tree;
        let help = &mut self.help;
        let variable = tree.flags_variable(flag, owner);
        let separator = if owner.kind == OwnerKind::FindCuda {
            ";"
        } else {
            " "
        };
        let flags = format!("{}{separator}{flag}", tree.cache.get(&variable));
        let setting = quoted(&format!(
            "-D{variable}={}",
            flags.trim_start_matches(separator)
        ))
        .into_owned();
        self.edits = sites.iter().flat_map(|site| &site.edits).cloned().collect();
        let needs_user = sites.is_empty()
            || sites
                .iter()
                .any(|site| site.edits.is_empty() && !site.has_flag);
        if needs_user && is_generated_or_fetched(&owner.source_folder) {
            help.push(format!("this code is downloaded into `_deps`, so do not edit it; configure with `{setting}`"));
        } else if needs_user {
            help.push(match owner.kind {
                OwnerKind::Language => {
                    let target = owner.target.as_deref().unwrap_or("TARGET");
let option = tree.guarded(flag, owner);
                    format!("add `target_compile_options({target} PRIVATE {option})`, or configure with `{setting}`")
                }
                OwnerKind::FindCuda => format!("add `list(APPEND {variable} {flag})` before the target; FindCUDA ignores CMAKE_CUDA_FLAGS"),
                OwnerKind::Custom => "add it to the custom command, and configure again".into(),
            });
        } else if sites.iter().all(|site| site.has_flag) {
            *help = vec![CONFIGURE_AGAIN.into()];
        }
        self.option = tree
            .option_adding(flag)
            .filter(|_| owner.kind != OwnerKind::Custom);
        !needs_user
    }
}
