//! Says what to do about a finding of a configured tree, besides or instead of an edit.

use super::{Owner, OwnerKind, Tree, is_generated_or_fetched};
use crate::base::{Step, Word, step};
use crate::builds::model::{Advice, Fault};
use crate::builds::rebuild::Fields;
use crate::builds::{Build, Context};
use crate::toolchain::{Change, StrayKind};
use regex::regex;

pub(super) fn about(tree: &Tree, build: &Build, fault: &Fault, context: Context) -> Advice {
    let mut advice = Advice {
        replaces_tool_help: true,
        ..Advice::default()
    };
    if fault.lacks_line_flag && has_host_debug_flag(build, fault) {
        advice.notes.push(
            "no CMake build type adds line information to device code; Debug and RelWithDebInfo add only `-g`",
        );
    }
    if let Some(help) = architecture_help(tree, fault, context) {
        advice.help.push(help);
    } else if let Some(help) = fault.culprit.and_then(|word| cache_help(tree, word, fault)) {
        advice.help.push(help);
    } else if let Some(help) = stale_help(tree, build, fault, context) {
        advice.help.push(help);
        advice.replaces_rule_help = true;
    } else if let Some(flag) = fault.added_flag() {
        advice.by_hand = Some(manual_help(tree, flag, &tree.owners[fault.commands[0]]));
    }
    advice
}

/// CMake makes the options for architectures from a setting, so that is what the user changes.
fn architecture_help(tree: &Tree, fault: &Fault, context: Context) -> Option<Step> {
    let replacements = fault
        .changes
        .iter()
        .filter_map(Change::replacement)
        .map(|(_, text)| text);
    let texts: Vec<&str> = fault
        .added_words()
        .into_iter()
        .chain(replacements)
        .collect();
    let wanted = texts
        .iter()
        .filter_map(|text| regex!(r"sm_(\d+[af]?)").captures(text)?.get(1));
    let wanted: Vec<&str> = wanted.map(|number| number.as_str()).collect();
    let is_generated = fault
        .culprit
        .is_none_or(|word| tree.occurrences(word).is_empty() && tree.cached(word).is_none());
    if wanted.is_empty()
        || !is_generated
        || tree.owners[fault.commands[0]].kind != OwnerKind::Language
    {
        return None;
    }
    let mut calls = tree.calls().map(|(_, call)| call);
    let sets_its_own = calls.any(|call| {
        call.block.is_none()
            && call.name.starts_with("set")
            && !call.span.text().contains("CACHE")
            && call
                .arguments
                .iter()
                .any(|word| word.ends_with("CUDA_ARCHITECTURES"))
    });
    if sets_its_own {
        return Some(
            format!(
                "add `{}` where the project sets `CUDA_ARCHITECTURES`, and configure again",
                wanted.join(";")
            )
            .into(),
        );
    }
    let mut all = Vec::new();
    if fault
        .changes
        .iter()
        .all(|change| change.replacement().is_none())
    {
        all.extend(
            tree.cache
                .get("CMAKE_CUDA_ARCHITECTURES")
                .split(';')
                .filter(|name| name.starts_with(char::is_numeric)),
        );
    }
    all.extend(wanted);
    let setting = format!("-DCMAKE_CUDA_ARCHITECTURES={}", all.join(";"));
    let command = Fields::of_folder(&tree.directory, context.base)
        .with_settings(vec![setting])
        .fill("cmake {dir}{settings}");
    Some(step!["configure again: `", command, "`"])
}

fn has_host_debug_flag(build: &Build, fault: &Fault) -> bool {
    let commands = fault.commands.iter().map(|&index| &build.commands[index]);
    let mut strays = commands.flat_map(|command| &command.invocation.strays);
    strays.any(|stray| matches!(stray.kind, StrayKind::HostDebug))
}

/// The new text of the wrong word, if that is the whole correction.
fn new_text<'f>(fault: &Fault<'f>, culprit: &Word) -> Option<&'f str> {
    match fault.changes {
        [Change::Replace(flag, text)] if flag.extent.len() == 1 => Some(text),
        [Change::Remove(flag)] if flag.extent == [culprit.clone()] => Some(""),
        _ => None,
    }
}

fn cache_help(tree: &Tree, culprit: &Word, fault: &Fault) -> Option<Step> {
    let (name, value, word) = tree.cached(culprit)?;
    let setting = match new_text(fault, culprit) {
        Some(text) => {
            let range = value.locate(&word).unwrap_or_default();
            let flags = format!("{}{text}{}", &value[..range.start], &value[range.end..]);
            Step::argument(format!("-D{name}={}", flags.trim()))
        }
        None => format!("-D{name}=...").into(),
    };
    Some(step![
        "the flag comes from the CMake cache; configure again with `",
        setting,
        "`"
    ])
}

/// For a fault that the project's text no longer has.
fn stale_help(tree: &Tree, build: &Build, fault: &Fault, context: Context) -> Option<Step> {
    if let Some(culprit) = fault.culprit
        && let Some(text) = new_text(fault, culprit).filter(|text| !text.is_empty())
        && tree.was_replaced(build, culprit, text)
    {
        let help = format!(
            "`{culprit}` was removed from the CMake files, but this tree still has it; configure again"
        );
        return Some(help.into());
    }
    let placed = tree.placed(build, fault, fault.added_flag()?);
    let is_written = placed
        .iter()
        .all(|(site, _)| site.as_ref().is_some_and(|site| site.has_flag));
    if !is_written && !tree.is_only_stale(build, fault, context) {
        return None;
    }
    Some("the flag is in the CMake file, but not yet in this tree; configure again".into())
}

fn manual_help(tree: &Tree, flag: &str, owner: &Owner) -> Step {
    let variable = tree.flags_variable(flag, owner);
    let separator = match owner.kind {
        OwnerKind::FindCuda => ";",
        OwnerKind::Language | OwnerKind::Custom => " ",
    };
    let flags = format!("{}{separator}{flag}", tree.cache.get(&variable));
    let setting = Step::argument(format!(
        "-D{variable}={}",
        flags.trim_start_matches(separator)
    ));
    if is_generated_or_fetched(&owner.source_folder) {
        return step![
            "this code is downloaded into `_deps`, so do not edit it; configure with `",
            setting,
            "`"
        ];
    }
    match owner.kind {
        OwnerKind::Language => {
            let target = owner.target.as_deref().unwrap_or("TARGET");
            let call = format!(
                "target_compile_options({target} PRIVATE {})",
                tree.guarded(flag, owner)
            );
            step![format!("add `{call}`, or configure with `"), setting, "`"]
        }
        OwnerKind::FindCuda => {
            let call = format!("list(APPEND {variable} {flag})");
            format!("add `{call}` before the target; FindCUDA ignores CMAKE_CUDA_FLAGS").into()
        }
        OwnerKind::Custom => "add it to the custom command, and configure again".into(),
    }
}
