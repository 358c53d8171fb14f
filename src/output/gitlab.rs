//! A GitLab Code Quality report.

use super::annotation::{Annotation, annotations};
use super::{Paths, write_json};
use crate::check::Analysis;
use crate::rules::Severity;
use serde_json::{Value, json};
use std::io::{self, Write};

pub(crate) fn write(out: &mut dyn Write, analysis: &Analysis, paths: &Paths) -> io::Result<()> {
    let issues: Vec<_> = annotations(analysis, paths).iter().map(issue).collect();
    write_json(out, &issues)
}

fn issue(entry: &Annotation) -> Value {
    let severity = match entry.severity {
        Severity::Error => "major",
        Severity::Warning => "minor",
        Severity::Note => "info",
    };
    json!({
        "check_name": entry.rule,
        "description": entry.message,
        "fingerprint": entry.fingerprint,
        "severity": severity,
        "location": { "path": entry.path, "lines": { "begin": entry.line.unwrap_or(1) } },
    })
}
