//! SARIF 2.1.0, for code scanning services and editors.

use super::annotation::{Annotation, Region, UNCHECKED, annotations};
use super::{Paths, inert, write_json};
use crate::check::{Analysis, Diagnostic, Fix, Safety};
use crate::rules::{Rule, Severity};
use indexmap::IndexMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use std::io::{self, Write};
use std::path::Path;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

pub(crate) fn write(out: &mut dyn Write, analysis: &Analysis, paths: &Paths) -> io::Result<()> {
    let results: Vec<_> = annotations(analysis, paths)
        .iter()
        .map(|entry| result(entry, paths))
        .collect();
    let assumed = analysis.coverage.assumed.iter();
    let notifications: Vec<_> = assumed
        .map(|what| json!({ "level": "note", "message": message(&format!("assumed: {}", inert(what))) }))
        .collect();
    let run = json!({
        "tool": { "driver": { "name": "lineinfo-lint", "version": env!("CARGO_PKG_VERSION"), "rules": rules() } },
        "columnKind": "unicodeCodePoints",
        "invocations": [{ "executionSuccessful": true, "toolExecutionNotifications": notifications }],
        "results": results,
    });
    let log = json!({ "$schema": SCHEMA, "version": "2.1.0", "runs": [run] });
    write_json(out, &log)
}

fn rules() -> Vec<Value> {
    let unchecked = rule_descriptor(
        UNCHECKED,
        Severity::Warning,
        "An input, or a part of one, could not be checked",
        "Nothing is known about this part of the build, so it may have no line information. The message gives the cause.",
    );
    let known = Rule::all().map(|one| {
        let heading = one.heading();
        rule_descriptor(one.id(), heading.level, &heading.summary, one.explanation())
    });
    known.chain([unchecked]).collect()
}

fn rule_descriptor(id: &str, level: Severity, summary: &str, help: &str) -> Value {
    json!({
        "id": id,
        "shortDescription": { "text": summary },
        "fullDescription": { "text": summary },
        "help": { "text": help, "markdown": help },
        "defaultConfiguration": { "level": level },
    })
}

fn result(entry: &Annotation, paths: &Paths) -> Value {
    let region = entry
        .region
        .map_or_else(|| json!({ "startLine": entry.line.unwrap_or(1) }), region);
    let mut result = json!({
        "ruleId": entry.rule,
        "ruleIndex": Rule::all().position(|rule| rule.id() == entry.rule).unwrap_or(Rule::ALL.len()),
        "level": entry.severity,
        "message": message(&entry.full_text()),
        "locations": [{ "physicalLocation": { "artifactLocation": artifact(&entry.path), "region": region } }],
        "partialFingerprints": { "lineinfoLint/v1": entry.fingerprint },
    });
    if let Some(found) = entry.finding {
        result["relatedLocations"] = related(found, paths).into();
        if let Some(edited) = found.fix.as_ref().filter(|fix| !fix.edits.is_empty()) {
            result["fixes"] = json!([fix(edited, paths)]);
        }
    }
    result
}

fn related(found: &Diagnostic, paths: &Paths) -> Vec<Value> {
    let file = |path| artifact(&paths.show(path));
    let spans = found.related.iter().map(|(span, label)| {
        (json!({ "artifactLocation": file(&span.source.path), "region": region(Region::of(span)) }), &**label)
    });
    let binary = found.anchor.as_ref().map(|_| {
        let place = json!({ "artifactLocation": file(&found.place.path) });
        (place, "found here")
    });
    let location = |(index, (place, label)): (usize, (Value, &str))| json!({ "id": index + 1, "physicalLocation": place, "message": message(&inert(label)) });
    spans.chain(binary).enumerate().map(location).collect()
}

fn fix(fix: &Fix, paths: &Paths) -> Value {
    let mut by_file = IndexMap::<&Path, Vec<Value>>::new();
    for edit in &fix.edits {
        let replacement = json!({ "deletedRegion": region(Region::of(&edit.span)), "insertedContent": { "text": edit.text } });
        by_file
            .entry(&edit.span.source.path)
            .or_default()
            .push(replacement);
    }
    let changes: Vec<_> = by_file
        .into_iter()
        .map(|(path, all)| json!({ "artifactLocation": artifact(&paths.show(path)), "replacements": all }))
        .collect();
    let description = match fix.safety {
        Safety::Safe => "The change that `--fix` makes",
        Safety::Unsafe => {
            "The change that `--fix --unsafe-fixes` makes; it alters the generated code"
        }
        Safety::Shown => "A change to review and make by hand",
    };
    json!({ "description": { "text": description }, "artifactChanges": changes, "properties": { "safety": fix.safety } })
}

fn region(Region { start, end }: Region) -> Value {
    json!({ "startLine": start.line, "startColumn": start.column, "endLine": end.line, "endColumn": end.column })
}

fn artifact(path: &str) -> Value {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
        .remove(b'/')
        .remove(b'.')
        .remove(b'-')
        .remove(b'_');
    let uri =
        utf8_percent_encode(&path.replace(std::path::MAIN_SEPARATOR, "/"), RESERVED).to_string();
    if Path::new(path).has_root() {
        json!({ "uri": format!("file:///{}", uri.trim_start_matches('/')) })
    } else {
        json!({ "uri": uri, "uriBaseId": "%SRCROOT%" })
    }
}

/// Even in plain text, SARIF reads `{0}` as a placeholder and `[text](target)` as a link.
fn message(text: &str) -> Value {
    let mut text = text.replace('{', "{{").replace('}', "}}");
    if text.contains("](") {
        text = text
            .replace('\\', r"\\")
            .replace('[', r"\[")
            .replace(']', r"\]");
    }
    json!({ "text": text })
}
