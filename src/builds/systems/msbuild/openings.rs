//! Finds where a configuration of a Visual Studio project gets `GenerateLineInfo`.

use super::evaluation::{MsbuildEvaluation, SourceItem};
use crate::base::{self, Edit, Span};
use crate::builds::eval::reading::Placement;
use std::sync::Arc;

const SETTING: &str = "<GenerateLineInfo>true</GenerateLineInfo>";

/// For all sources of a configuration, or for one that has its own setting.
pub(super) fn placement(
    evaluation: &MsbuildEvaluation,
    source: Option<&SourceItem>,
    project: &Arc<base::Source>,
) -> Placement {
    let settings = source.map_or(&evaluation.definitions, |source| &source.settings);
    let setting = settings
        .get("generatelineinfo")
        .map(|setting| &setting.element);
    let turned_on = setting.and_then(|element| {
        let value = regex::regex!(r#"(?i)[>"]\s*(false)\s*[<"]"#)
            .captures(element.text())?
            .get(1)?
            .range();
        Some(
            element
                .source
                .span(element.start + value.start..element.start + value.end)
                .replaced_by("true"),
        )
    });
    let element = || wrapped("<CudaCompile>", "</CudaCompile>", vec![SETTING.into()]);
    let (site, added) = match (&evaluation.own_group, &evaluation.item_group) {
        (Some((_, Some(known))), _) if !known.text().ends_with("/>") => {
            (Some(known), last_in(known, vec![SETTING.into()]))
        }
        (Some((group, _)), _) if !group.text().ends_with("/>") => {
            (Some(group), last_in(group, element()))
        }
        (_, Some(items)) => {
            let open = format!(
                "<ItemDefinitionGroup Condition=\"'$(Configuration)|$(Platform)'=='{}'\">",
                evaluation.name
            );
            let lines = wrapped(&open, "</ItemDefinitionGroup>", element());
            (Some(items), Some(before(items, items.start, lines, "")))
        }
        _ => (None, None),
    };
    let span = setting
        .or(site)
        .map_or_else(|| project.span(0..0), first_line);
    let mut openings: Vec<_> = turned_on.into_iter().collect();
    if source.is_none() {
        openings.extend(added);
    }
    Placement {
        discards_flag: false,
        span,
        label: format!("for {}", evaluation.name),
        openings,
        help: None,
    }
}

fn wrapped(open: &str, close: &str, inner: Vec<String>) -> Vec<String> {
    let inner = inner.into_iter().map(|line| format!("  {line}"));
    [open.to_owned()]
        .into_iter()
        .chain(inner)
        .chain([close.to_owned()])
        .collect()
}

/// Limits an edit to the configuration that was named, or else keeps it out of Debug.
pub(crate) fn narrowed(edit: &Edit, configuration: Option<&str>) -> Option<Edit> {
    let test = match configuration {
        Some(name) if regex::regex!(r"^[\w .-]+$").is_match(name) => format!("=='{name}'"),
        Some(_) => return None,
        None => "!='Debug'".to_owned(),
    };
    let conditional =
        SETTING.replacen('>', &format!(" Condition=\"'$(Configuration)'{test}\">"), 1);
    if edit.text.contains(SETTING) {
        return Some(
            edit.span
                .clone()
                .replaced_by(edit.text.replace(SETTING, &conditional)),
        );
    }
    // The `false` stays for the other configurations, and the later element wins.
    let source = &edit.span.source;
    let closing =
        regex::regex!(r"(?i)^\s*</GenerateLineInfo>").find(&source.text[edit.span.end..])?;
    let end = edit.span.end + closing.end();
    Some(source.span(end..end).replaced_by(conditional))
}

fn first_line(element: &Span) -> Span {
    let end = element.source.line_range(element.start).end;
    element.source.span(element.start..element.end.min(end))
}

/// Adds `lines` as the last children of `element`.
fn last_in(element: &Span, lines: Vec<String>) -> Option<Edit> {
    Some(before(
        element,
        element.start + element.text().rfind("</")?,
        lines,
        "  ",
    ))
}

/// Inserts `lines` before the tag at `at`, which is a tag of `element`.
fn before(element: &Span, at: usize, lines: Vec<String>, deeper: &str) -> Edit {
    let source = &element.source;
    let start = source.line_range(at).start;
    let indentation = &source.text[start..at];
    if !indentation.trim().is_empty() {
        let text: String = lines.iter().map(|line| line.trim()).collect();
        return source.span(at..at).replaced_by(text);
    }
    let line_end = if source.text[..start].ends_with("\r\n") {
        "\r\n"
    } else {
        "\n"
    };
    let step = if indentation.contains('\t') {
        "\t"
    } else {
        "  "
    };
    let mut text = String::new();
    for line in &lines {
        let line = format!("{deeper}{line}").replace("  ", step);
        text.push_str(&format!("{indentation}{line}{line_end}"));
    }
    source.span(start..start).replaced_by(text)
}
