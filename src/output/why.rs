//! Prints the answer of `why`: one checklist for each group of kernels that have the same verdict.

use super::{Paths, human, inert, verbosity};
use crate::base::{counted, listed, quoted};
use crate::binaries::{Dependency, short_names};
use crate::check::{Analysis, Kernel};
use crate::gpu::{Capability, CodeKind};
use crate::load::SourceStorage;
use crate::rules::verdict::{LineState, Loads, PtxView, SourceView, Verdict};
use crate::rules::{Requirement, Severity};
use indexmap::{IndexMap, IndexSet};
use std::cmp::Reverse;
use std::io::{self, Write};
use std::path::Path;

/// The parts of a verdict that the checklist shows. Kernels with equal summaries are listed together.
#[derive(PartialEq, Eq, Hash)]
struct Checklist {
    gpu: Option<Capability>,
    dependency: Option<Dependency>,
    loads: Loads,
    is_linked_by_driver: bool,
    sampling: Option<bool>,
    source: SourceView,
    lacks_file: bool,
    has_all_lines: bool,
    records_sizes: bool,
    /// Set for a report, or if only `--source-map` finds a file.
    storage: Option<SourceStorage>,
    lacks_counts: bool,
    optimized: Option<bool>,
    ptx: PtxView,
}

const STEPS: [(Requirement, &str); 6] = [
    (Requirement::Loads, "loads"),
    (Requirement::Sampling, "sampling"),
    (Requirement::Lines, "lines"),
    (Requirement::Optimized, "optimized"),
    (Requirement::Source, "source"),
    (Requirement::Ptx, "PTX"),
];

impl Checklist {
    fn of(verdict: &Verdict) -> Self {
        let Verdict {
            gpu,
            dependency,
            loads,
            sampling,
            optimized,
            ptx,
            ..
        } = *verdict;
        let is_linked_by_driver = loads == Loads::Jit
            && verdict.module.relocatable
            && verdict.image.code.kind == CodeKind::Cubin;
        Self {
            gpu,
            dependency,
            loads,
            is_linked_by_driver,
            sampling,
            source: verdict.source(),
            lacks_file: !verdict.missing_files.is_empty(),
            has_all_lines: matches!(verdict.lines, LineState::Whole),
            records_sizes: verdict.records_sizes,
            storage: match verdict.storage {
                _ if verdict.source() != SourceView::Shown => None,
                SourceStorage::Mapped => Some(SourceStorage::Mapped),
                storage => verdict.binary.profile.as_ref().and(Some(storage)),
            },
            lacks_counts: verdict.lacks_counts,
            optimized,
            ptx,
        }
    }

    /// Whether the step succeeds, if that is known, and a detail to show.
    fn answer(&self, step: Requirement) -> (Option<bool>, &'static str) {
        const NOT_RECORDED: (Option<bool>, &str) = (None, "this file does not record it");
        let yes = Some(true);
        let no = Some(false);
        match (step, self.source) {
            (Requirement::Loads | Requirement::Sampling, _) if self.gpu.is_none() => {
                (None, "name a GPU with --gpu")
            }
            (Requirement::Loads, _) => match self.loads {
                Loads::Native => (yes, "as machine code"),
                Loads::Jit if self.is_linked_by_driver => (yes, "linked by the driver"),
                Loads::Jit => (yes, "compiled from PTX by the driver"),
                Loads::No => (no, "no code for this GPU"),
                Loads::Unknown => (yes, "it ran"),
            },
            (Requirement::Sampling, _) if self.sampling == no => {
                (no, "the profiler cannot sample on this GPU")
            }
            (Requirement::Sampling, _) if self.lacks_counts => {
                (no, "the report has no numbers for single lines")
            }
            (Requirement::Sampling, _) => (self.sampling, ""),
            (Requirement::Lines, SourceView::None) => (no, "no line information"),
            (Requirement::Lines, SourceView::Partial) if !self.has_all_lines => {
                (no, "missing for a part of the code")
            }
            (Requirement::Lines, SourceView::Unknown) => NOT_RECORDED,
            (Requirement::Lines, _) => (yes, ""),
            (Requirement::Optimized, _) => self.optimized.map_or(NOT_RECORDED, |is| (Some(is), "")),
            (Requirement::Source, _) if let Some(storage) = self.storage => match storage {
                SourceStorage::InReport => (yes, "inside the report"),
                SourceStorage::AtRecordedPath => (yes, "only on this disk, not inside the report"),
                SourceStorage::Mapped => (yes, "found only through --source-map"),
            },
            (Requirement::Source, SourceView::Shown) if self.records_sizes => {
                (yes, "found, and of the same size")
            }
            (Requirement::Source, SourceView::Shown) => (
                yes,
                "found; the binary does not show whether it has changed",
            ),
            (Requirement::Source, SourceView::NotFound | SourceView::Partial)
                if self.lacks_file =>
            {
                (no, "a source file was not found")
            }
            (Requirement::Source, SourceView::Changed) => (no, "changed since it was compiled"),
            (Requirement::Source, _) => (None, "needs line information first"),
            (Requirement::Ptx, _) => match self.ptx {
                PtxView::Shown => (yes, ""),
                PtxView::PreLink => (no, "it is from before linking, and may not match the SASS"),
                PtxView::None => (no, "needs line information first"),
                PtxView::Unknown => NOT_RECORDED,
            },
        }
    }

    fn first_failure(&self) -> Option<Requirement> {
        STEPS
            .into_iter()
            .map(|(step, _)| step)
            .find(|&step| self.answer(step).0 == Some(false))
    }
}

fn outcome(verdict: &Verdict) -> &'static str {
    match verdict.source() {
        _ if verdict.loads == Loads::No => "will not launch",
        SourceView::Shown if verdict.sampling == Some(false) => {
            "will have line information, but no samples"
        }
        SourceView::Shown if verdict.lacks_counts => "will show source, but no numbers beside it",
        SourceView::Shown => "will show source beside SASS",
        SourceView::Partial => "will show only part of the source",
        SourceView::None => "will show only SASS",
        SourceView::NotFound => "will show SASS beside an empty source pane",
        SourceView::Changed => "will show the wrong source",
        SourceView::Unknown => "may or may not show source",
    }
}

pub(crate) fn write(out: &mut dyn Write, analysis: &Analysis, paths: &Paths) -> io::Result<()> {
    /// Further groups get only a heading, so that the answer fits a screen.
    const MOST_CHECKLISTS: usize = 3;
    if verbosity::is_quiet() {
        return human::check(out, analysis, paths);
    }
    let mut groups = IndexMap::<_, Vec<&Kernel>>::new();
    for kernel in &analysis.kernels {
        let checklist = Checklist::of(&kernel.verdict);
        groups.entry(checklist).or_default().push(kernel);
    }
    groups.sort_by_cached_key(|checklist, _| {
        let failure = checklist.first_failure();
        let rank = failure.map_or(STEPS.len(), |step| step as usize);
        (checklist.dependency.is_some(), rank)
    });
    for (index, (checklist, kernels)) in groups.iter().enumerate() {
        write_heading(out, checklist, kernels)?;
        let is_detailed =
            index < verbosity::at_most(MOST_CHECKLISTS) && checklist.dependency.is_none();
        if is_detailed {
            write_steps(out, checklist, kernels)?;
        }
        writeln!(out)?;
    }
    write_filter_advice(out, analysis)?;
    write_all_clear(out, analysis, paths)?;
    human::check(out, analysis, paths)
}

fn write_heading(
    out: &mut dyn Write,
    checklist: &Checklist,
    kernels: &[&Kernel],
) -> io::Result<()> {
    let gpu = checklist.gpu;
    let dependency = checklist.dependency;
    let symbols: IndexSet<&str> = kernels
        .iter()
        .map(|kernel| &*kernel.verdict.function.mangled)
        .collect();
    let names = short_names(&symbols.iter().copied().take(3).collect::<Vec<_>>(), 40);
    let more = if symbols.len() > 3 { ", …" } else { "" };
    let owner = dependency.map_or(String::new(), |owner| format!(" of {owner}"));
    let gpu = gpu.map_or(String::new(), |gpu| format!(" on {gpu}"));
    let count = counted(symbols.len(), "kernel");
    let outcome = outcome(&kernels[0].verdict);
    let shown = listed(names.iter().collect::<IndexSet<_>>(), 3);
    writeln!(
        out,
        "{count}{owner}{gpu} {outcome} ({}{more})",
        inert(&shown)
    )?;
    Ok(())
}

fn write_steps(out: &mut dyn Write, checklist: &Checklist, kernels: &[&Kernel]) -> io::Result<()> {
    for &(step, name) in STEPS.iter() {
        let (holds, detail) = checklist.answer(step);
        let causes = kernels.iter().flat_map(|kernel| &kernel.causes);
        let rules: IndexSet<_> = causes
            .filter(|rule| rule.row().step == Some(step))
            .collect();
        let detail = rules
            .iter()
            .fold(detail.to_owned(), |text, rule| format!("{text} [{rule}]"));
        let mark = holds.map_or("?", |holds| if holds { "yes" } else { "NO" });
        let row = format!("  {name:<10} {mark:<4} {}", detail.trim());
        writeln!(out, "{}", row.trim_end())?;
    }
    Ok(())
}

/// A report may have only the kernels that a framework ran before the user's own.
pub(super) fn write_filter_advice(out: &mut dyn Write, analysis: &Analysis) -> io::Result<()> {
    let is_profiled_library = |kernel: &Kernel| {
        kernel.verdict.binary.profile.is_some() && kernel.verdict.dependency.is_some()
    };
    if analysis.kernels.is_empty() || !analysis.kernels.iter().all(is_profiled_library) {
        return Ok(());
    }
    human::paragraph(
        out,
        "None of the kernels in this report is your own. Profile again with `ncu --kernel-name regex:NAME`, to select yours.",
    )?;
    writeln!(out)
}

/// Says how to see the source, if nothing is missing.
fn write_all_clear(out: &mut dyn Write, analysis: &Analysis, paths: &Paths) -> io::Result<()> {
    let verdicts = || analysis.kernels.iter().map(|kernel| &kernel.verdict);
    let own = || verdicts().filter(|verdict| verdict.dependency.is_none());
    let Some(worst) = own().min_by_key(|verdict| Reverse(verdict.storage)) else {
        return Ok(());
    };
    let has_fault = analysis
        .diagnostics
        .iter()
        .any(|found| found.severity > Severity::Note);
    if has_fault || !own().all(shows_source) || !analysis.coverage.unchecked.is_empty() {
        return Ok(());
    }
    let path = paths.show(&worst.binary.path);
    let is_report = worst.binary.profile.is_some();
    let repair = format!("lineinfo-lint repair {}", quoted(&path));
    let advice = match worst.storage {
        SourceStorage::Mapped if is_report => format!(
            "Nsight Compute does not use `--source-map`. Click Resolve on its Source page, or store the source in the report with `{repair}` and the same `--source-map`."
        ),
        SourceStorage::Mapped => "Nsight Compute does not use `--source-map`. Click Resolve on its Source page, and select the source file.".into(),
        SourceStorage::InReport if is_report => "Nothing is missing.".into(),
        _ if is_report => format!("Nothing is missing on this machine. To open the report on another one, run `{repair}` first."),
        _ => {
            let extension = worst.binary.path.extension();
            let is_program = extension.is_none_or(|kind| kind == "exe" || kind == "out");
            let program = if is_program { Path::new(".").join(path) } else { "PROGRAM".into() };
            let program = quoted(&program.to_string_lossy()).into_owned();
            format!("Nothing is missing. Profile with `ncu --set full --import-source yes -o report {program}`.")
        }
    };
    human::paragraph(out, &advice)?;
    writeln!(
        out,
        "In Nsight Compute, open the Source page and set View to \"Source and SASS\".\n"
    )
}

fn shows_source(verdict: &Verdict) -> bool {
    verdict.source() == SourceView::Shown
        && matches!(
            Checklist::of(verdict).first_failure(),
            None | Some(Requirement::Ptx)
        )
}
