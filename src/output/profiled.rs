//! Tells the user of `run` which kernels of the profiler's report have source.

use super::verbosity::{at_most, is_quiet, is_verbose};
use super::{Paths, human, inert};
use crate::base::{counted, listed};
use crate::binaries::{Dependency, short_names};
use crate::check::Analysis;
use crate::rules::verdict::{SourceView, Verdict};
use indexmap::IndexSet;
use std::io::{self, Write};

fn profiled<'a>(analysis: &'a Analysis) -> impl Iterator<Item = &'a Verdict<'a>> {
    let verdicts = analysis.kernels.iter().map(|kernel| &kernel.verdict);
    verdicts.filter(|verdict| verdict.binary.profile.is_some())
}

pub(crate) fn has_report(analysis: &Analysis) -> bool {
    profiled(analysis).next().is_some()
}

/// The mangled names of a report's kernels, by what the profiler shows for them.
#[derive(Default)]
struct Outcomes<'a> {
    with_source: IndexSet<&'a str>,
    without_source: IndexSet<&'a str>,
    unknown: IndexSet<&'a str>,
    prebuilt: IndexSet<&'a str>,
    libraries: IndexSet<String>,
}

impl<'a> Outcomes<'a> {
    fn of(analysis: &'a Analysis) -> Self {
        let mut outcomes = Self::default();
        for verdict in profiled(analysis) {
            let group = match (verdict.source(), verdict.dependency) {
                (SourceView::Shown, _) => &mut outcomes.with_source,
                (_, Some(library)) => {
                    let name = match (library, &verdict.module.prebuilt_in) {
                        (Dependency::Installed, Some(name)) => name.clone(),
                        _ => library.to_string(),
                    };
                    outcomes.libraries.insert(name);
                    &mut outcomes.prebuilt
                }
                (SourceView::Unknown, None) => &mut outcomes.unknown,
                (_, None) => &mut outcomes.without_source,
            };
            group.insert(&verdict.function.mangled);
        }
        outcomes
    }

    fn lines(&self) -> Vec<String> {
        let groups = [
            (&self.with_source, "with source"),
            (&self.without_source, "of yours with missing source"),
            (&self.unknown, "that may or may not have source"),
        ];
        let mut lines = Vec::new();
        for (kernels, outcome) in groups {
            if !kernels.is_empty() {
                let kernels: Vec<&str> = kernels.iter().copied().collect();
                let names = listed(short_names(&kernels, at_most(40)), at_most(3));
                lines.push(format!(
                    "{} {outcome} ({names})",
                    counted(kernels.len(), "kernel")
                ));
            }
        }
        if !self.prebuilt.is_empty() {
            let count = counted(self.prebuilt.len(), "prebuilt kernel");
            lines.push(format!(
                "{count} with only SASS (from {})",
                listed(&self.libraries, 6)
            ));
        }
        lines
    }
}

pub(crate) fn write(out: &mut dyn Write, analysis: &Analysis, paths: &Paths) -> io::Result<()> {
    let outcomes = Outcomes::of(analysis);
    let coverage = &analysis.coverage;
    let is_all_well = analysis.diagnostics.is_empty()
        && coverage.unchecked.is_empty()
        && coverage.assumed.is_empty();
    if !is_quiet() {
        let reports: IndexSet<_> = profiled(analysis)
            .map(|verdict| paths.show(&verdict.binary.path))
            .collect();
        let reports = listed(reports, at_most(3));
        for line in outcomes.lines() {
            writeln!(out, "{}", inert(&format!("{reports}: {line}")))?;
        }
        super::why::write_filter_advice(out, analysis)?;
    }
    if is_all_well && !is_verbose() {
        return human::summary(out, analysis);
    }
    if !is_quiet() {
        writeln!(out)?;
    }
    human::check(out, analysis, paths)
}
