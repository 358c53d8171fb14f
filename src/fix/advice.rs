//! Adds the advice in the terms of the user's build tool: where the setting lives, and the way with
//! no edit.

use crate::base::{Files, Span};
use crate::builds::{Build, BuildKind};
use crate::check::{Diagnostic, Share};
use crate::toolchain::{Lines, Reader};

pub(super) fn advise(found: &mut Diagnostic, files: &Files) {
    let Some(first) = found.shares.first() else {
        return;
    };
    if !found.rule().row().has_fix {
        return;
    }
    let build = first.build;
    let run = &first.command().invocation;
    let flag = run.compiler.line_flag();
    let adds_flag = |share: &Share| {
        let run = &share.command().invocation;
        matches!(run.lines, Lines::Absent)
            && share.finding.added_words() == [run.compiler.line_flag()]
    };
    let lacks_flag = found.shares.iter().all(adds_flag);
    // A proved edit of a Makefile or script is more exact than the tool's usual place.
    let is_proved =
        build.project().is_some() && found.fix.as_ref().is_some_and(|fix| !fix.edits.is_empty());
    let tool = build
        .tool_of(first.command())
        .filter(|_| !is_proved && !matches!(build.kind, BuildKind::CMake(_)));
    let of_place = build
        .declaration()
        .and_then(|project| project.places[first.index].help);
    let blames_debug = first.finding.alters_code
        && run
            .device_debug
            .iter()
            .any(|debug| Some(debug.word.as_str()) == first.finding.culprit.as_deref());
    let setting = match tool.and_then(|tool| tool.advice.as_ref()) {
        _ if lacks_flag && of_place.is_some() => of_place.map(str::to_owned),
        Some(advice) if lacks_flag => Some(advice.lines.replace("-lineinfo", flag)),
        Some(advice) if blames_debug && advice.debug.is_some() => advice.debug.clone(),
        Some(advice)
            if build
                .declaration()
                .is_none_or(|project| project.request.reader == Reader::Msbuild) =>
        {
            Some(format!("these flags are set in {}", advice.flags))
        }
        _ => None,
    };
    if lacks_flag && setting.is_some() && build.declaration().is_some() {
        // The setting says the same as the rule's own help.
        found.help.clear();
    }
    found.help.extend(setting);
    let template = found
        .place
        .span
        .as_ref()
        .filter(|_| build.project().is_some());
    found
        .related
        .extend(template.and_then(|span| in_template(span, files)));
    if lacks_flag {
        let own = found.own_switch.take().or_else(|| own_switch(build));
        let own = own
            .map(|command| format!("or, with no edit, use the project's own switch: `{command}`"));
        found
            .help
            .extend(own.or_else(|| Some(format!("or, with no edit: `{}`", without_edit(build)?))));
    }
}

fn after_preparation(build: &Build, command: &str) -> String {
    let steps = build
        .preparation
        .iter()
        .map(String::as_str)
        .chain([command]);
    steps.into_iter().collect::<Vec<_>>().join(" && ")
}

/// The command that compiles everything again.
pub(super) fn rebuilding(build: &Build) -> Option<String> {
    Some(after_preparation(build, build.rebuild.as_ref()?))
}

fn without_edit(build: &Build) -> Option<String> {
    let is_log = matches!(build.kind, BuildKind::Log | BuildKind::Database);
    let command = build
        .rebuild
        .as_deref()
        .or(is_log.then_some(crate::base::ANY_BUILD));
    let watched = command.map(|command| {
        after_preparation(
            build,
            &format!("lineinfo-lint run --add-lineinfo -- {command}"),
        )
    });
    build.without_edit.clone().or(watched)
}

fn own_switch(build: &Build) -> Option<String> {
    let project = build.declaration()?;
    let switch = crate::base::quoted(project.line_switch.as_ref()?);
    let command = build.rebuild.as_ref()?;
    Some(match (project.request.reader, &build.preparation) {
        (Reader::Python, _) => after_preparation(
            build,
            &format!("env {switch} {}", command.trim_start_matches("env ")),
        ),
        (_, Some(configure)) => format!("{configure} {switch} && {command}"),
        (_, None) => format!("{command} -Ccmake.args={switch}"),
    })
}

/// The line of the file that the Makefile of `span` is generated from.
fn in_template(span: &Span, files: &Files) -> Option<(Span, String)> {
    let line = span.line_text().trim();
    let name = line
        .split_once('=')
        .map(|(name, _)| name.trim_end_matches([' ', '\t', '+', ':', '?']));
    // If there is a `Makefile.am`, then `Makefile.in` is generated too.
    let template = ["am", "in"].iter().find_map(|extension| {
        files
            .read(&span.source.path.with_added_extension(extension))
            .ok()
    })?;
    let lines = || template.text.lines().map(str::trim);
    let sets_it = |other: &&str| other.split([' ', '\t', '=', '+', ':', '?']).next() == name;
    let own = lines()
        .find(|other| *other == line)
        .or_else(|| lines().find(sets_it))?;
    let start = own.as_ptr() as usize - template.text.as_ptr() as usize;
    Some((
        template.span(start..start + own.len()),
        "it is generated from this line, so make the change here".into(),
    ))
}
