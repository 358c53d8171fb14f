//! The rule `unused-ignore`, which reports ignores that had no effect.

use super::suppression::Suppression;
use super::{Ignore, Level, Policy};
use crate::base::Span;
use crate::check::{Diagnostic, Place};
use crate::rules::{Finding, Rule};

pub(crate) fn diagnose(
    suppression: &Suppression,
    policy: &Policy,
    saw_kernels: bool,
) -> Vec<Diagnostic<'static>> {
    let Some(scope) = &policy.scope else {
        return Vec::new();
    };
    let could_fire =
        |rule: Rule| policy.levels.get(&rule) != Some(&Level::Off) && scope.could_report(rule);
    let was_in_view = |ignore: &&Ignore| {
        let file = &ignore.span.source.path;
        let root = ignore
            .path
            .as_ref()
            .map_or(file.parent().unwrap_or(file), |glob| &glob.root);
        scope.includes(root)
            && (ignore.kernel.is_none() || saw_kernels)
            && (ignore.rules.is_empty() || ignore.rules.iter().any(|&rule| could_fire(rule)))
    };
    let comments = suppression.comments.all().filter_map(|comment| {
        let id = comment.id.text();
        let finding = match Rule::named(id) {
            _ if !comment.names_rule => unused_ignore("this ignore comment names no rule".into())
                .help("write it as `# lineinfo-lint: ignore[RULE]`"),
            Err(message) => unused_ignore(message)
                .written(id)
                .help("`lineinfo-lint explain` lists the rules"),
            // A rule without checks is reported after this point.
            Ok(rule) if could_fire(rule) && !rule.row().checks.is_empty() => {
                unused_ignore(format!("there is no `{id}` finding here to ignore"))
                    .written(id)
                    .help("remove the comment, or move it to the line of the finding")
            }
            Ok(_) => return None,
        };
        Some((&comment.id, finding))
    });
    let entries = policy
        .ignores
        .iter()
        .filter(was_in_view)
        .map(|Ignore { span, .. }| {
            let finding = unused_ignore(format!(
                "the ignore entry for `{}` matches no finding",
                span.text()
            ));
            (span, finding.written(span.text()).help("remove it"))
        });
    comments
        .chain(entries)
        .filter(|(span, _)| !suppression.used.contains(span))
        .map(|(span, finding)| diagnostic_at(span, &finding))
        .collect()
}

fn unused_ignore(message: String) -> Finding {
    Rule::UnusedIgnore
        .finding(message)
        .label("this ignores nothing")
}

fn diagnostic_at(span: &Span, finding: &Finding) -> Diagnostic<'static> {
    Diagnostic::new(
        finding,
        std::iter::empty(),
        Place::at(Some(span.clone()), &span.source.path),
    )
}
