//! Adds the advice in the terms of the user's build tool: where the setting lives, and the way with
//! no edit.

use crate::base::{ANY_BUILD, Step, step};
use crate::builds::model::Advice;
use crate::builds::rebuild::Rebuild;
use crate::builds::{Build, Context, Origin};
use crate::check::Diagnostic;
use crate::load::Settings;
use crate::toolchain::Lines;

/// `own` is the advice of the build's model. `is_mended` says whether edits reach every command.
pub(super) fn advise(
    found: &mut Diagnostic,
    own: Advice,
    is_mended: bool,
    settings: &Settings,
    context: Context,
) {
    let build = found.shares[0].build;
    if own.replaces_rule_help {
        found.help.clear();
    }
    found.help.extend(own.help);
    if !is_mended {
        found.help.extend(own.by_hand);
    }
    found.notes.extend(own.notes.into_iter().map(str::to_owned));
    found.related.extend(own.related);
    // The tool's usual setting would reach the other named builds too.
    if !own.replaces_tool_help
        && (settings.rivals.is_empty() || !is_mended)
        && let Some(help) = tool_help(found)
    {
        if build.origin == Origin::Declared && only_lacks_flag(found) {
            // The tool's setting says the same as the rule's own help.
            found.help.clear();
        }
        found.help.push(help.into());
    }
    if let Some(model) = build.model()
        && let Some(span) = &found.place.span
        && let Some(line) = model.template_line(span, context)
    {
        let label = "it is generated from this line, so make the change here";
        found.related.push((line, label.into()));
    }
}

/// Names the commands that give the build line information as it is. `with_switch` uses the project's own switch.
pub(super) fn offer_no_edit(
    found: &mut Diagnostic,
    with_switch: Option<&Step>,
    settings: &Settings,
) {
    if !only_lacks_flag(found) {
        return;
    }
    if let Some(command) = with_switch {
        found.help.push(step![
            "or, with no edit, use the project's own switch: `",
            command,
            "`"
        ]);
        if settings.name.is_none() {
            let init = settings.init_command();
            found.help.push(
                format!("if only that build needs line information, run `{init}` to state it")
                    .into(),
            );
        }
    } else if let Some(command) = with_lines(found.shares[0].build) {
        found.help.push(step!["or, with no edit: `", command, "`"]);
    }
}

/// Whether each command needs the line flag, and nothing else.
pub(super) fn only_lacks_flag(found: &Diagnostic) -> bool {
    found.shares.iter().all(|share| {
        let run = &share.command().invocation;
        matches!(run.lines, Lines::Absent)
            && share.finding.added_words() == [run.compiler.line_flag()]
    })
}

/// Where the tool behind the build has the setting.
fn tool_help(found: &Diagnostic) -> Option<String> {
    let first = &found.shares[0];
    let run = &first.command().invocation;
    let advice = first.build.tool_of(first.command())?.advice.as_ref()?;
    let has_edits = found.fix.as_ref().is_some_and(|fix| !fix.edits.is_empty());
    // A proved edit of a Makefile or script is more exact than the tool's usual place.
    if has_edits && first.build.origin == Origin::Written {
        return None;
    }
    if only_lacks_flag(found) {
        return Some(advice.lines.replace("-lineinfo", run.compiler.line_flag()));
    }
    let culprit = first.finding.culprit.as_ref();
    let blames_debug_flag = run
        .device_debug
        .iter()
        .any(|flag| Some(&flag.word) == culprit);
    if first.finding.alters_code && blames_debug_flag && advice.debug.is_some() {
        return advice.debug.clone();
    }
    if has_edits {
        return None;
    }
    Some(format!("these flags are set in {}", advice.flags))
}

fn with_lines(build: &Build) -> Option<Step> {
    match &build.rebuild {
        Some(rebuild) => Some(rebuild.with_lines()),
        None if build.model.is_none() && build.origin != Origin::Run => {
            Some(Rebuild::by(ANY_BUILD.into()).with_lines())
        }
        None => None,
    }
}
