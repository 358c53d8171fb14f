//! Prints a rule's page, or the list of rules.

use crate::rules::{Rule, Severity};
use schemars::JsonSchema;
use serde::Serialize;
use std::io::{self, Write};

pub(crate) fn human(out: &mut dyn Write, rule: Option<Rule>) -> io::Result<()> {
    for page in pages(rule) {
        let id = page.id;
        let level = page.level.name();
        let summary = page.summary;
        match rule {
            Some(_) => writeln!(out, "# {id} ({level})\n\n{summary}\n\n{}", page.explanation)?,
            None => writeln!(out, "{id:<27} {level:<8} {summary}")?,
        }
    }
    Ok(())
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Page {
    id: &'static str,
    level: Severity,
    summary: &'static str,
    explanation: &'static str,
}

pub(crate) fn pages(rule: Option<Rule>) -> Vec<Page> {
    Rule::all()
        .filter(|&listed| rule.is_none_or(|asked| asked == listed))
        .map(page)
        .collect()
}

fn page(rule: Rule) -> Page {
    Page {
        id: rule.id(),
        level: rule.heading().level,
        summary: &rule.heading().summary,
        explanation: rule.explanation(),
    }
}
