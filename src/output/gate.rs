//! The report of `check` for a terminal. It leaves out all that changes no verdict.

use super::human::{self, SCREEN_LINES, line_count, paragraph};
use super::verbosity::{at_most, is_quiet, is_verbose};
use super::{Paths, overview, packages, step};
use crate::base::{Step, counted};
use crate::check::{Analysis, Diagnostic};
use crate::load::Settings;
use crate::rules::Severity;
use std::io::{self, Write};

/// The lines that a small terminal or the end of a CI log shows.
const LAST_SCREEN: usize = 24;

/// What the next steps depend on.
pub(crate) struct NextSteps<'a> {
    pub settings: &'a Settings,
    /// The user's command with `--fix`.
    pub fix_command: &'a Step,
    /// Whether something that could not be checked fails the run.
    pub fails_on_unchecked: bool,
}

pub(crate) fn write(
    out: &mut dyn Write,
    analysis: &Analysis,
    next: &NextSteps,
    paths: &Paths,
) -> io::Result<()> {
    let mut middle = Vec::new();
    if !analysis.diagnostics.is_empty() || is_verbose() {
        packages::write(&mut middle, analysis, paths)?;
    }
    write_coverage(&mut middle, analysis, next, paths)?;
    let mut end = Vec::new();
    write_fix_command(&mut end, analysis, next)?;
    summary(&mut end, analysis)?;
    let errors = analysis
        .diagnostics
        .iter()
        .filter(|found| found.severity == Severity::Error);
    let recap = recap(errors.collect(), paths)?;
    let others = line_count(&middle) + line_count(&end);
    let mut findings = Vec::new();
    let room = at_most(SCREEN_LINES).saturating_sub(others + line_count(&recap));
    overview::write(&mut findings, &analysis.diagnostics, room, paths)?;
    out.write_all(&findings)?;
    out.write_all(&middle)?;
    if line_count(&findings) + others > LAST_SCREEN && !is_quiet() {
        out.write_all(&recap)?;
    }
    out.write_all(&end)
}

pub(crate) fn write_coverage(
    out: &mut dyn Write,
    analysis: &Analysis,
    next: &NextSteps,
    paths: &Paths,
) -> io::Result<()> {
    let coverage = &analysis.coverage;
    human::unchecked(out, coverage, paths)?;
    let mut ignorable = coverage
        .unchecked
        .iter()
        .filter(|item| !item.error.reason.is_blank_input());
    // An ignore leaves nothing to pass if nothing else was checked.
    if let Some(item) = ignorable.next()
        && next.fails_on_unchecked
        && analysis.commands + analysis.kernels.len() > 0
        && !is_quiet()
    {
        let way = next.settings.how_to_ignore(&item.error.path);
        paragraph(
            out,
            &format!("help: to pass without what could not be checked, {way}"),
        )?;
    }
    if is_verbose() {
        human::assumed_and_skipped(out, coverage, paths)?;
    }
    Ok(())
}

/// The errors again, one on each line, for the end of a report that is longer than a screen.
fn recap(errors: Vec<&Diagnostic>, paths: &Paths) -> io::Result<Vec<u8>> {
    const MOST_ERRORS: usize = 5;
    let mut text = Vec::new();
    for found in errors.iter().take(MOST_ERRORS) {
        let place = overview::place_of(found, paths);
        paragraph(
            &mut text,
            &format!(
                "error at {place}: {} [{}]",
                human::headline(found),
                found.rule()
            ),
        )?;
    }
    if errors.len() > MOST_ERRORS {
        writeln!(
            text,
            "and {}",
            counted(errors.len() - MOST_ERRORS, "more error")
        )?;
    }
    Ok(text)
}

fn write_fix_command(out: &mut dyn Write, analysis: &Analysis, next: &NextSteps) -> io::Result<()> {
    let count = analysis
        .diagnostics
        .iter()
        .filter(|found| overview::has_safe_fix(found))
        .count();
    if count == 0 || is_quiet() {
        return Ok(());
    }
    let command = step::text(next.fix_command);
    paragraph(
        out,
        &format!("help: `{command}` fixes {}", counted(count, "finding")),
    )
}

/// The summary, with the number of assumptions and skipped items.
pub(crate) fn summary(out: &mut dyn Write, analysis: &Analysis) -> io::Result<()> {
    if is_quiet() {
        return Ok(());
    }
    let coverage = &analysis.coverage;
    let mut counts = Vec::new();
    for (count, verb) in [
        (coverage.assumed.len(), "assumed"),
        (coverage.skipped.len(), "skipped"),
    ] {
        if count > 0 {
            counts.push(format!("{count} {verb}"));
        }
    }
    let mut text = human::summary_text(analysis);
    if !counts.is_empty() && !is_verbose() {
        text += &format!(" ({}; see `-v`)", counts.join(", "));
    }
    paragraph(out, &text)
}
