//! Builds the diagnostics for the commands of one build.

use super::outputs::Outputs;
use super::{Anchor, Diagnostic, Place, Share, certainty, placing};
use crate::base::Coverage;
use crate::builds::model::BuildModel;
use crate::builds::{Build, Context, Origin};
use crate::load::Settings;
use crate::rules;

pub(crate) fn diagnose<'a>(
    build: &'a Build,
    settings: &Settings,
    outputs: &Outputs,
    context: Context,
    coverage: &mut Coverage,
) -> Vec<Diagnostic<'a>> {
    let findings = rules::check_build(build, settings, coverage).into_iter();
    let share = |(index, finding): (usize, Box<rules::Finding>)| Share {
        build,
        index,
        site: finding.span_in(&build.commands[index].words),
        finding,
    };
    let mut shares: Vec<Share> = findings.map(share).collect();
    outputs.compare(&mut shares);
    let profiling = build.profiling.values().filter_map(|command| {
        let finding = rules::check_profiling(command, settings.goal)?;
        let place = Place::at(finding.span_in(&command.words), &build.path);
        Some(Diagnostic::new(&finding, [&finding].into_iter(), place))
    });
    certainty::keep_certain(build, &mut shares, coverage);
    let mut compiles = placing::diagnostics(shares, build.model(), context);
    state_assumptions(build, &mut compiles, coverage);
    if build.origin == Origin::Run {
        compiles.iter_mut().for_each(anchor_on_source);
    }
    let mut all: Vec<_> = profiling.chain(compiles).collect();
    if let Some(model) = build.model() {
        for found in &mut all {
            name_part(found, model);
        }
    }
    all
}

/// A flag that is reported as absent may be in something that the verdict assumed to add none.
fn state_assumptions(build: &Build, diagnostics: &mut [Diagnostic], coverage: &Coverage) {
    const MOST_STATED: usize = 3;
    let Some(found) = diagnostics
        .iter_mut()
        .find(|found| found.rule().row().reports_absent_flag)
    else {
        return;
    };
    for assumed in build
        .assumptions
        .iter()
        .chain(&coverage.assumed)
        .take(MOST_STATED)
    {
        found.notes.push(format!("it is assumed that {assumed}"));
    }
}

/// A file with parts, such as a notebook, can be one long line. So its findings point at a word.
fn name_part(found: &mut Diagnostic, model: &dyn BuildModel) {
    let culprit = found
        .shares
        .first()
        .and_then(|share| share.finding.span_in(&share.command().words));
    for span in [culprit, found.place.span.clone()].into_iter().flatten() {
        if let Some(part) = model.part_of_file(&span) {
            found.move_to(Some(span));
            found.notes.push(format!("this is in {part}"));
            return;
        }
    }
}

/// The commands of a run are in no file, so a CI service shows the finding on the first source.
fn anchor_on_source(found: &mut Diagnostic) {
    let source = found.affected.iter().find(|item| item.path.is_file());
    found.anchor = source.map(|source| Anchor {
        path: source.path.clone(),
        line: 1,
    });
}
