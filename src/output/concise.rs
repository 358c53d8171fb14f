//! A line for each finding, as compilers write them and editors read them.

use super::annotation::annotations;
use super::{Paths, human, inert};
use crate::check::Analysis;
use std::io::{self, Write};

pub(crate) fn write(out: &mut dyn Write, analysis: &Analysis, paths: &Paths) -> io::Result<()> {
    for entry in annotations(analysis, paths) {
        let (line, column) = (
            entry.line.unwrap_or(1),
            entry.region.map_or(1, |region| region.start.column),
        );
        let (path, level) = (inert(&entry.path), entry.severity.name());
        writeln!(
            out,
            "{path}:{line}:{column}: {level}: {} [{}]",
            entry.message, entry.rule
        )?;
    }
    human::summary(out, analysis)
}
