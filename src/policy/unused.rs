//! The rule `unused-ignore`.

use super::suppression::Suppression;
use super::{Ignore, Level, Policy};
use crate::base::text::Span;
use crate::check::diagnostic::{Diagnostic, Place};
use crate::rules::Rule;

pub fn diagnose(excuses: &Suppression, policy: &Policy, saw_kernels: bool) -> Vec<Diagnostic> {
    let Some(scope) = &policy.scope else {
        return Vec::new();
    };
    let could_fire = |rule: Rule| {
        policy.levels.get(&rule) != Some(&Level::Off) && rule.can_fire(scope.goal, scope.names_gpus)
    };
    let was_in_view = |ignore: &&Ignore| {
        let file = &ignore.span.source.path;
        let root = ignore
            .path
            .as_ref()
            .map_or(file.parent().unwrap_or(file), |glob| &glob.root);
        scope.paths.iter().any(|checked| root.starts_with(checked))
            && (ignore.kernel.is_none() || saw_kernels)
            && (ignore.rules.is_empty() || ignore.rules.iter().any(|&rule| could_fire(rule)))
    };
    let comments = excuses.comments.all().filter_map(|comment| {
        let id = comment.id.text();
        let (message, help) = match Rule::named(id) {
            _ if !comment.names_rule => (
                "this ignore names no rule".into(),
                "write it as `# lineinfo-lint: ignore[RULE]`",
            ),
            Err(message) => (message, "`lineinfo-lint explain` lists the rules"),
            Ok(rule) if could_fire(rule) && rule != Rule::UnusedIgnore => (
                format!("there is no `{id}` finding here to ignore"),
                "remove it, or move it to the line of the finding",
            ),
            Ok(_) => return None,
        };
        Some((&comment.id, message, help))
    });
    let entries = excuses.ignores.iter().filter(was_in_view).map(|ignore| {
        (
            &ignore.span,
            format!("the ignore of `{}` matches no finding", ignore.span.text()),
            "remove it",
        )
    });
    let diagnostic = |(span, message, help): (&Span, String, &str)| Diagnostic {
        rule: Rule::UnusedIgnore,
        severity: Rule::UnusedIgnore.heading().level,
        message,
        place: Place::at(Some(span.clone()), &span.source.path),
        label: "ignores nothing".into(),
        related: Vec::new(),
        notes: Vec::new(),
        help: vec![help.into()],
        affected: Vec::new(),
        parts: Vec::new(),
        fix: None,
        anchor: None,
        line_cost: None,
    };
    comments
        .chain(entries)
        .filter(|(span, ..)| !excuses.used.contains(span))
        .map(diagnostic)
        .collect()
}
