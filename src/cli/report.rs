//! Prints the result of `check` or `why` in the chosen format.

use super::arguments::Format;
use crate::check::Analysis;
use crate::output::json::Document;
use crate::output::{Paths, concise, github, gitlab, human, junit, sarif, why};
use std::io::{self, Write};

pub fn check(
    out: &mut dyn Write,
    analysis: &Analysis,
    format: Format,
    paths: &Paths,
) -> io::Result<()> {
    let top = &paths.in_repository();
    match format {
        Format::Human => human::check(out, analysis, paths),
        Format::Concise => concise::write(out, analysis, paths),
        Format::Json => Document::check(analysis, top).write(out),
        Format::Sarif => sarif::write(out, analysis, top),
        Format::Github => github::write(out, analysis, top),
        Format::Gitlab => gitlab::write(out, analysis, top),
        Format::Junit => junit::write(out, analysis, top),
    }
}

pub fn why(
    out: &mut dyn Write,
    analysis: &Analysis,
    format: Format,
    paths: &Paths,
) -> io::Result<()> {
    match format {
        Format::Human => why::write(out, analysis, paths),
        Format::Json => Document::why(analysis, &paths.in_repository()).write(out),
        _ => check(out, analysis, format, paths),
    }
}
