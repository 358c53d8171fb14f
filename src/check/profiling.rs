//! Diagnostics for the profiling commands of one build. Their fixes are only ever shown.

use super::merged;
use crate::builds::Build;
use crate::check::diagnostic::{Diagnostic, Fix, Place, Safety};
use crate::rules;

pub fn diagnose(build: &Build) -> impl Iterator<Item = Diagnostic> {
    build.profiling.values().filter_map(|command| {
        let (hit, rewrite) = rules::check_profiling(command)?;
        let span = hit.finding.span_in(&command.words);
        let diagnostic = merged(
            &hit,
            [&hit].into_iter(),
            Place::at(span, &build.path),
            std::iter::empty(),
        );
        let fix = Fix {
            is_whole: false,
            safety: Safety::Shown,
            edits: Vec::new(),
            command: Some(rewrite),
            afterwards: None,
        };
        Some(Diagnostic {
            fix: Some(fix),
            ..diagnostic
        })
    })
}
