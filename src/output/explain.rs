//! Prints a rule's page, or the list of rules.

use crate::rules::{Rule, Severity};
use schemars::JsonSchema;
use serde::Serialize;
use std::io::{self, Write};

pub(crate) fn human(out: &mut dyn Write, rule: Option<Rule>) -> io::Result<()> {
    match rule {
        Some(rule) => writeln!(
            out,
            "# {} ({})\n\n{}\n\n{}",
            rule.id(),
            rule.heading().level.name(),
            rule.heading().summary,
            rule.explanation()
        ),
        None => Rule::all().try_for_each(|rule| {
            writeln!(
                out,
                "{:<27} {:<8} {}",
                rule.id(),
                rule.heading().level.name(),
                rule.heading().summary
            )
        }),
    }
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Page {
    id: &'static str,
    level: Severity,
    summary: &'static str,
    explanation: &'static str,
}

pub(crate) fn pages(rule: Option<Rule>) -> Vec<Page> {
    let page = |rule: Rule| Page {
        id: rule.id(),
        level: rule.heading().level,
        summary: &rule.heading().summary,
        explanation: rule.explanation(),
    };
    Rule::all()
        .filter(|&listed| rule.is_none_or(|asked| asked == listed))
        .map(page)
        .collect()
}
