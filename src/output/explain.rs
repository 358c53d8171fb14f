//! Prints a rule's page, or the list of rules.

use super::annotation::UNCHECKED;
use crate::rules::{Rule, Severity};
use schemars::JsonSchema;
use serde::Serialize;
use std::io::{self, Write};

pub(crate) fn list(out: &mut dyn Write, pages: &[Page]) -> io::Result<()> {
    for Page {
        id, level, summary, ..
    } in pages
    {
        writeln!(out, "{id:<27} {:<8} {summary}", level.name())?;
    }
    Ok(())
}

pub(crate) fn whole(out: &mut dyn Write, page: &Page) -> io::Result<()> {
    let Page {
        id,
        level,
        summary,
        explanation,
    } = page;
    writeln!(
        out,
        "# {id} ({})\n\n{summary}\n\n{explanation}",
        level.name()
    )
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Page {
    id: &'static str,
    level: Severity,
    summary: &'static str,
    explanation: &'static str,
}

/// The page with this id, or those of all rules.
pub(crate) fn pages(id: Option<&str>) -> Result<Vec<Page>, String> {
    Ok(match id {
        None => Rule::all().map(page).collect(),
        Some(UNCHECKED) => vec![Page {
            id: UNCHECKED,
            level: Severity::Warning,
            summary: "An input could not be checked",
            explanation: include_str!("../../rules/data/could-not-check.md").trim_end(),
        }],
        Some(id) => vec![page(Rule::named(id)?)],
    })
}

fn page(rule: Rule) -> Page {
    Page {
        id: rule.id(),
        level: rule.heading().level,
        summary: &rule.heading().summary,
        explanation: rule.explanation(),
    }
}
