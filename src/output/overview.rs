//! Fits the findings of a large report on a screen: the first ones of each rule in full, then counts.

use super::human::{diagnostic, line_count};
use super::{Paths, inert, with_position};
use crate::base::{counted, listed};
use crate::check::{Diagnostic, Safety};
use crate::rules::Severity;
use indexmap::IndexMap;
use std::io::{self, Write};

const MOST_OF_ONE_RULE: usize = 3;

/// Writes all of `diagnostics` if they fit in `room` lines.
pub(super) fn write(
    out: &mut dyn Write,
    diagnostics: &[Diagnostic],
    room: usize,
    paths: &Paths,
) -> io::Result<()> {
    let mut all = Vec::new();
    let mut lines = 0;
    for found in diagnostics {
        let text = drawn(found, paths)?;
        lines += line_count(&text);
        all.extend(text);
        if lines > room {
            break;
        }
    }
    if lines <= room {
        return out.write_all(&all);
    }
    let mut by_rule = IndexMap::<_, Vec<&Diagnostic>>::new();
    for found in diagnostics {
        by_rule
            .entry((found.severity.name(), found.rule()))
            .or_default()
            .push(found);
    }
    let groups: Vec<&[&Diagnostic]> = by_rule.values().map(Vec::as_slice).collect();
    let shown = drawn_within(room, &groups, paths)?;
    out.write_all(&shown.concat().concat())?;
    for (((level, rule), group), texts) in by_rule
        .iter()
        .zip(&shown)
        .filter(|((_, group), texts)| group.len() > texts.len())
    {
        let rest = &group[texts.len()..];
        let places =
            inert(&listed(rest.iter().map(|found| place_of(found, paths)), 2)).into_owned();
        writeln!(
            out,
            "not shown: {} of {rule}, at {places}",
            counted(rest.len(), level)
        )?;
    }
    writeln!(
        out,
        "help: `--verbose` shows all findings, and `--format concise` shows each on one line"
    )
}

/// The text of those findings of each group that fit in `room` lines.
fn drawn_within(
    room: usize,
    groups: &[&[&Diagnostic]],
    paths: &Paths,
) -> io::Result<Vec<Vec<Vec<u8>>>> {
    let mut shown = vec![Vec::new(); groups.len()];
    let mut lines = groups.len() + 1;
    // Errors take their room first. Within a level, each rule gets its first finding before any gets its second.
    let errors = groups
        .iter()
        .take_while(|group| group[0].severity == Severity::Error)
        .count();
    for range in [0..errors, errors..groups.len()] {
        for round in 0..MOST_OF_ONE_RULE {
            for at in range.clone() {
                if shown[at].len() != round || round >= groups[at].len() {
                    continue;
                }
                let text = drawn(groups[at][round], paths)?;
                if lines + line_count(&text) <= room || at + round == 0 {
                    lines += line_count(&text);
                    shown[at].push(text);
                }
            }
        }
    }
    Ok(shown)
}

fn drawn(found: &Diagnostic, paths: &Paths) -> io::Result<Vec<u8>> {
    let mut text = Vec::new();
    diagnostic(&mut text, found, paths)?;
    Ok(text)
}

pub(super) fn place_of(found: &Diagnostic, paths: &Paths) -> String {
    let line = found.place.span.as_ref().map(|span| span.position().line);
    with_position(paths.show(&found.place.path), line, None)
}

pub(super) fn has_safe_fix(found: &Diagnostic) -> bool {
    found
        .fix
        .as_ref()
        .is_some_and(|fix| fix.safety == Safety::Safe)
}
