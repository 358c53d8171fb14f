//! Prints diagnostics, the summary and other results for a terminal.

use super::snippet::Snippets;
use super::verbosity::{at_most, is_quiet, is_verbose};
use super::wrapping::wrapped;
use super::{Paths, inert, step, with_position};
use crate::base::{Coverage, Edit, Error, Unchecked, counted, listed, shortened};
use crate::check::{Affected, AffectedKind, Analysis, Diagnostic};
use crate::fix::{Applied, Suggestion};
use crate::policy::baseline::EntryCounts;
use crate::rules::Severity;
use codespan_reporting::term::termcolor::Ansi;
use codespan_reporting::{diagnostic as codespan, term};
use indexmap::{IndexMap, IndexSet};
use std::io::{self, Write};
use std::path::Path;

/// A longer report shows only the first findings of each rule.
pub(super) const SCREEN_LINES: usize = 100;

pub(crate) fn check(out: &mut dyn Write, analysis: &Analysis, paths: &Paths) -> io::Result<()> {
    let mut end = Vec::new();
    super::packages::write(&mut end, analysis, paths)?;
    coverage(&mut end, &analysis.coverage, paths)?;
    summary(&mut end, analysis)?;
    let room = at_most(SCREEN_LINES).saturating_sub(line_count(&end));
    super::overview::write(out, &analysis.diagnostics, room, paths)?;
    out.write_all(&end)
}

pub(super) fn line_count(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
}

pub(crate) fn diagnostic(out: &mut dyn Write, found: &Diagnostic, paths: &Paths) -> io::Result<()> {
    let mut snippets = Snippets::default();
    let mut labels = Vec::new();
    let mut notes = Vec::new();
    match &found.place.span {
        Some(span) => {
            let (id, range) = snippets.add(span, paths);
            labels.push(codespan::Label::primary(id, range).with_message(inert(&found.label)));
        }
        None if found
            .affected
            .iter()
            .any(|item| item.kind == AffectedKind::Source) => {}
        None => notes.push(remark(&format!("in: {}", files(found, paths)))),
    }
    for (span, label) in &found.related {
        let (id, range) = snippets.add(span, paths);
        labels.push(codespan::Label::secondary(id, range).with_message(inert(label)));
    }
    const MARGIN: usize = 8;
    notes.extend(
        remarks(found, paths)
            .iter()
            .map(|line| wrapped(line, MARGIN)),
    );
    notes.extend(super::change::describe(found, paths));
    let severity = match found.severity {
        Severity::Error => codespan::Severity::Error,
        Severity::Warning => codespan::Severity::Warning,
        Severity::Note => codespan::Severity::Note,
    };
    let message = shortened(&inert(&headline(found)), at_most(200));
    let message = wrapped(&message, found.rule().id().len() + "warning[]: ".len());
    let drawn = codespan::Diagnostic::new(severity)
        .with_code(found.rule())
        .with_message(message)
        .with_labels(labels)
        .with_notes(notes);
    let mut text = Ansi::new(Vec::new());
    term::emit_to_write_style(&mut text, &term::Config::default(), &snippets, &drawn)
        .map_err(io::Error::other)?;
    out.write_all(text.get_ref())
}

/// The message, with the named build that it is about.
pub(crate) fn headline(found: &Diagnostic) -> String {
    match &found.build.name {
        Some(name) => format!("in the build `{name}`, {}", found.message),
        None => found.message.clone(),
    }
}

/// One line each for what is affected, the notes and the help.
pub(crate) fn remarks(found: &Diagnostic, paths: &Paths) -> Vec<String> {
    let mut lines = affected(&found.affected, paths);
    lines.extend(found.notes.iter().map(|note| format!("note: {note}")));
    lines.extend(
        found
            .help
            .iter()
            .map(|help| format!("help: {}", step::text_for(help, &found.build))),
    );
    lines.iter().map(|line| remark(line)).collect()
}

fn remark(text: &str) -> String {
    shortened(&inert(text), at_most(400))
}

fn files(found: &Diagnostic, paths: &Paths) -> String {
    let path = &found.place.path;
    let member = found.place.member.as_deref();
    let all = found
        .affected
        .iter()
        .map(|item| (item.path.as_os_str(), item.member.as_deref()));
    let others = IndexSet::<_>::from_iter(
        all.filter(|other| other.0 != path || other.1.is_some() && other.1 != member),
    );
    let others = others
        .into_iter()
        .map(|(path, member)| paths.show_member(path.as_ref(), member));
    listed(
        [paths.show_member(path, member)].into_iter().chain(others),
        at_most(3),
    )
}

/// A line for each kind of thing affected, naming the first few.
fn affected(all: &[Affected], paths: &Paths) -> Vec<String> {
    let named = at_most(3);
    let mut by_kind = IndexMap::<AffectedKind, Vec<&Affected>>::new();
    all.iter()
        .for_each(|affected| by_kind.entry(affected.kind).or_default().push(affected));
    by_kind
        .into_iter()
        .map(|(kind, all)| affected_line(kind, all, named, paths))
        .collect()
}

fn affected_line(
    kind: AffectedKind,
    mut all: Vec<&Affected>,
    named: usize,
    paths: &Paths,
) -> String {
    let (noun, is_file) = match kind {
        AffectedKind::Compile => ("compile", true),
        AffectedKind::Source => ("source file", true),
        AffectedKind::Link => ("link", true),
        AffectedKind::Kernel => ("kernel", false),
        AffectedKind::Function => ("device function", false),
    };
    // A kernel in an object and in the program linked from it is one kernel.
    let mut seen = rustc_hash::FxHashSet::default();
    all.retain(|&affected| is_file || seen.insert(&affected.name));
    let shown = all.iter().take(named);
    let names = if is_file {
        shown
            .map(|item| shortened(&paths.show(&item.path), at_most(48)))
            .collect::<Vec<_>>()
    } else if is_verbose() {
        shown.map(|item| item.display_name()).collect::<Vec<_>>()
    } else {
        crate::binaries::short_names(&shown.map(|item| &*item.name).collect::<Vec<_>>(), 48)
    };
    let more = if all.len() > named {
        format!(" and {} more", all.len() - named)
    } else {
        String::new()
    };
    let names = listed(names, named);
    format!("affects {}: {names}{more}", counted(all.len(), noun))
}

/// Writes one paragraph, which has the user's text in it.
pub(super) fn paragraph(out: &mut dyn Write, text: &str) -> io::Result<()> {
    writeln!(out, "{}", wrapped(&inert(text), 0))
}

pub(crate) fn coverage(out: &mut dyn Write, coverage: &Coverage, paths: &Paths) -> io::Result<()> {
    unchecked(out, coverage, paths)?;
    if is_quiet() {
        return Ok(());
    }
    assumed_and_skipped(out, coverage, paths)
}

pub(super) fn unchecked(out: &mut dyn Write, coverage: &Coverage, paths: &Paths) -> io::Result<()> {
    let most = at_most(10);
    // Lines that would differ only in their place are printed once.
    let mut lines = IndexMap::<_, Vec<&Error>>::new();
    for (index, entry) in coverage.unchecked.iter().enumerate() {
        let own_line = if is_verbose() { Some(index) } else { None };
        let line = (step::explanation(entry), own_line);
        lines.entry(line).or_default().push(&entry.error);
    }
    for ((message, _), entries) in lines.iter().take(most) {
        let place = |entry: &&Error| with_position(paths.show(&entry.path), entry.line, None);
        let places = listed(entries.iter().map(place).collect::<IndexSet<_>>(), 3);
        let message = shortened(&inert(message), at_most(500));
        paragraph(out, &format!("could not check {places}: {message}"))?;
    }
    if lines.len() > most {
        let more: usize = lines.values().skip(most).map(Vec::len).sum();
        writeln!(out, "could not check {more} more; `--verbose` lists all")?;
    }
    let advice: IndexSet<_> = coverage
        .unchecked
        .iter()
        .filter_map(step::run_advice)
        .collect();
    for advice in advice.iter().take(at_most(3)) {
        paragraph(out, &format!("help: {advice}"))?;
    }
    Ok(())
}

pub(super) fn assumed_and_skipped(
    out: &mut dyn Write,
    coverage: &Coverage,
    paths: &Paths,
) -> io::Result<()> {
    let most = at_most(10);
    for assumed in coverage.assumed.iter().take(most) {
        paragraph(
            out,
            &format!("assumed: {}", shortened(assumed, at_most(300))),
        )?;
    }
    if let Some(more @ 1..) = coverage.assumed.len().checked_sub(most) {
        writeln!(out, "assumed {more} more; `--verbose` lists all")?;
    }
    let mut skipped = IndexMap::<_, Vec<String>>::new();
    for (path, why) in &coverage.skipped {
        let same_reason = skipped.entry(why.message()).or_default();
        same_reason.push(paths.show(path));
    }
    for (why, paths) in skipped {
        let paths = listed(paths, at_most(3));
        paragraph(out, &format!("skipped ({why}): {paths}"))?;
    }
    let mut changes = coverage.changes.iter();
    changes.try_for_each(|change| writeln!(out, "{}", inert(change)))
}

pub(crate) fn summary(out: &mut dyn Write, analysis: &Analysis) -> io::Result<()> {
    if is_quiet() {
        return Ok(());
    }
    paragraph(out, &summary_text(analysis))
}

pub(super) fn summary_text(analysis: &Analysis) -> String {
    let of = |severity: Severity| {
        let all = analysis.diagnostics.iter();
        let count = all.filter(|found| found.severity == severity).count();
        (count, severity.name())
    };
    let checked = nonzero_counts(&[
        (analysis.commands, "device compile"),
        (analysis.kernel_count(), "kernel"),
        (analysis.profiling_commands, "profiling command"),
    ]);
    let mut results = nonzero_counts(&[Severity::Error, Severity::Warning, Severity::Note].map(of));
    match analysis.coverage.unchecked.len() {
        0 if results.is_empty() => results.push("no findings".into()),
        0 => {}
        count => results.push(format!("{} could not be checked", counted(count, "item"))),
    }
    let ignored = analysis.coverage.ignored;
    if ignored > 0 {
        results.push(format!("{ignored} ignored"));
    }
    if analysis.accepted > 0 {
        results.push(format!("{} in the baseline", analysis.accepted));
    }
    let mut checked = checked.join(" and ");
    if checked.is_empty() {
        checked = "nothing".into();
    }
    match analysis.builds.as_slice() {
        [] => {}
        [only] => checked += &format!(" in the build `{only}`"),
        all => checked += &format!(" in {} builds ({})", all.len(), listed(all, at_most(5))),
    }
    let switches = &analysis.coverage.switches;
    if !switches.is_empty() {
        checked += &format!(
            ", with {}",
            listed(
                switches.iter().map(|switch| format!("`{switch}`")),
                at_most(3)
            )
        );
    }
    let mut text = format!("checked {checked}: {}", results.join(", "));
    if !analysis.obsolete.is_empty() {
        let entries = listed(&analysis.obsolete, at_most(3));
        text += &format!("; the baseline no longer needs {entries}");
    }
    text
}

fn nonzero_counts(counts: &[(usize, &str)]) -> Vec<String> {
    counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, noun)| counted(*count, noun))
        .collect()
}

/// Says what `--fix` changed, and how to make the build use the change.
pub(crate) fn fixed(
    out: &mut dyn Write,
    applied: &[Applied],
    failures: &[Error],
    paths: &Paths,
) -> io::Result<()> {
    failures
        .iter()
        .try_for_each(|error| writeln!(out, "could not fix {}", located(error, paths)))?;
    if is_quiet() {
        return Ok(());
    }
    for Applied { rule, fix, .. } in applied {
        let place = |edit: &Edit| {
            let path = paths.show(&edit.span.source.path);
            format!("{path}:{}", edit.span.position().line)
        };
        let places: IndexSet<_> = fix.edits.iter().map(place).collect();
        writeln!(out, "fixed {rule} at {}", inert(&listed(places, 4)))?;
    }
    let steps: IndexSet<_> = applied
        .iter()
        .filter_map(|one| one.fix.afterwards.as_ref())
        .collect();
    steps
        .into_iter()
        .try_for_each(|afterwards| writeln!(out, "now {}", inert(&step::text(afterwards))))
}

pub(crate) fn wrote_baseline(
    out: &mut dyn Write,
    entries: &EntryCounts,
    path: &Path,
    paths: &Paths,
) -> io::Result<()> {
    let count = counted(entries.all, "finding");
    writeln!(out, "wrote {count} to {}", inert(&paths.show(path)))?;
    if entries.kept > 0 {
        let kept = counted(entries.kept, "earlier finding");
        writeln!(out, "kept {kept}, because not everything was checked")?;
    }
    Ok(())
}

/// Says what `suggest` fixed and what remains.
pub(crate) fn suggestion(
    out: &mut dyn Write,
    suggestion: &Suggestion,
    paths: &Paths,
) -> io::Result<()> {
    let fixed = if is_quiet() {
        &[]
    } else {
        &suggestion.fixed[..]
    };
    let fixed = fixed.iter().map(|finding| (finding, "fixed"));
    let remaining = suggestion.remaining.iter();
    let remaining = remaining.map(|finding| (finding, finding.severity.name()));
    for (finding, prefix) in fixed.chain(remaining) {
        let help = finding
            .help
            .first()
            .map_or(String::new(), |help| format!("; {}", step::text(help)));
        let rule = finding.rule();
        let message = inert(&finding.message);
        writeln!(out, "{prefix}[{rule}]: {message}{}", inert(&help))?;
    }
    coverage(out, &suggestion.coverage, paths)
}

/// An error with as much of `file:line:column` as is known.
pub(crate) fn located(error: &Error, paths: &Paths) -> String {
    with_place(error, &error.message, paths)
}

pub(crate) fn located_item(item: &Unchecked, paths: &Paths) -> String {
    with_place(&item.error, &step::explanation(item), paths)
}

fn with_place(error: &Error, message: &str, paths: &Paths) -> String {
    let place = with_position(paths.show(&error.path), error.line, error.column);
    if place.is_empty() {
        return inert(message).into();
    }
    inert(&format!("{place}: {message}")).into()
}
