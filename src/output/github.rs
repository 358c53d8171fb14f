//! Workflow commands, which GitHub Actions turns into annotations.

use super::annotation::annotations;
use super::{Paths, human, inert};
use crate::check::Analysis;
use crate::rules::Severity;
use std::io::{self, Write};

pub(crate) fn write(out: &mut dyn Write, analysis: &Analysis, paths: &Paths) -> io::Result<()> {
    for entry in annotations(analysis, paths) {
        let level = match entry.severity {
            Severity::Note => "notice",
            other => other.name(),
        };
        let file = property(&entry.path);
        let line = entry.line.unwrap_or(1);
        write!(out, "::{level} file={file},line={line}")?;
        match entry.region {
            // Columns are allowed only within one line, and the last is included.
            Some(region) if region.start.line == region.end.line => {
                let last = (region.end.column - 1).max(region.start.column);
                write!(out, ",col={},endColumn={last}", region.start.column)?;
            }
            Some(region) => write!(out, ",endLine={}", region.end.line)?,
            None => {}
        }
        // The job's log shows the message alone, so that names the place too.
        let text = data(&format!("{}: {}", entry.location(), entry.full_text()));
        writeln!(out, ",title=lineinfo-lint ({})::{text}", entry.rule)?;
    }
    human::summary(out, analysis)
}

fn data(text: &str) -> String {
    text.replace('%', "%25")
        .replace('\r', "%0D")
        .replace('\n', "%0A")
}

fn property(text: &str) -> String {
    inert(&data(text).replace(':', "%3A").replace(',', "%2C")).into_owned()
}
