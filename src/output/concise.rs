//! A line for each finding, as compilers write them and editors read them.

use super::annotation::annotations;
use super::{Paths, human, inert};
use crate::check::Analysis;
use std::io::{self, Write};

pub(crate) fn write(out: &mut dyn Write, analysis: &Analysis, paths: &Paths) -> io::Result<()> {
    for entry in annotations(analysis, paths) {
        let line = entry.line.unwrap_or(1);
        let column = entry.region.map_or(1, |region| region.start.column);
        let path = inert(&entry.path);
        let level = entry.severity.name();
        let message = &entry.message;
        let rule = entry.rule;
        writeln!(out, "{path}:{line}:{column}: {level}: {message} [{rule}]")?;
    }
    human::summary(out, analysis)
}
