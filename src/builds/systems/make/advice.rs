//! Points at the text of a Makefile that explains a finding, besides the line to fix.

use super::trace::Trace;
use crate::base::{Files, Span, Word};
use crate::builds::Build;
use crate::builds::model::Advice;
use crate::toolchain::{DEBUG_FLAGS, LINE_FLAGS};
use rustc_hash::FxHashSet;

/// Names the variables that hold a flag for line information, and that nothing uses.
pub(super) fn about_unused_variables(build: &Build, trace: &Trace) -> Advice {
    const MOST_SEARCHED: usize = 8;
    const MOST_NAMED: usize = 2;
    let reached: FxHashSet<&Span> = build
        .commands
        .iter()
        .flat_map(|command| &command.marks)
        .collect();
    let holding = trace.sites.iter().filter(|(end, site)| {
        !reached.contains(end) && (site.holds(&LINE_FLAGS) || site.holds(&DEBUG_FLAGS))
    });
    let unused = holding
        .take(MOST_SEARCHED)
        .filter(|(_, site)| !is_used(&site.name, trace));
    let mut advice = Advice::default();
    for (_, site) in unused.take(MOST_NAMED) {
        let name = &site.name;
        advice
            .related
            .push((site.line.clone(), format!("`{name}` is never used")));
        let help = if site.holds(&LINE_FLAGS) {
            format!("`{name}` contains the flag, but is never used")
        } else {
            format!(
                "`{name}` contains `-G` and is never used; do not use it, because `-G` turns optimization off"
            )
        };
        advice.help.push(help.into());
    }
    advice
}

fn is_used(name: &str, trace: &Trace) -> bool {
    let spellings = [
        format!("$({name}"),
        format!("${{{name}"),
        format!("export {name}"),
    ];
    for source in trace.sources.values() {
        for spelling in &spellings {
            let mut rests = source.text.split(spelling).skip(1);
            if rests.any(|rest| !rest.starts_with(|c: char| c.is_alphanumeric() || c == '_')) {
                return true;
            }
        }
    }
    false
}

/// The line of the file that the Makefile of `span` is generated from.
pub(super) fn in_template(span: &Span, files: &Files) -> Option<Span> {
    // If there is a `Makefile.am`, then `Makefile.in` is generated too.
    let paths = ["am", "in"].map(|extension| span.source.path.with_added_extension(extension));
    let template = Word::whole(&paths.iter().find_map(|path| files.read(path).ok())?);
    let lines: Vec<&str> = template.lines().map(str::trim).collect();
    let line = span.line_text().trim();
    if let Some(same) = lines.iter().find(|other| **other == line) {
        return template.part(same).span();
    }
    let name = line
        .split_once('=')?
        .0
        .trim_end_matches([' ', '\t', '+', ':', '?']);
    let assignment = lines
        .iter()
        .find(|other| other.split([' ', '\t', '=', '+', ':', '?']).next() == Some(name))?;
    template.part(assignment).span()
}
