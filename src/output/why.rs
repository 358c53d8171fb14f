//! Prints the answer of `why`: one checklist for each group of kernels that have the same verdict.

use super::{Paths, human, inert, verbosity};
use crate::base::{counted, listed, quoted};
use crate::binaries::{Dependency, short_names};
use crate::check::{Analysis, Kernel};
use crate::gpu::{Capability, CodeKind};
use crate::rules::Requirement;
use crate::rules::verdict::{LineState, Loads, PtxView, SourceView, Verdict};
use indexmap::{IndexMap, IndexSet};
use std::io::{self, Write};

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
            (Requirement::Sampling, _) => (self.sampling, ""),
            (Requirement::Lines, SourceView::None) => (no, "no line information"),
            (Requirement::Lines, SourceView::Partial) if !self.has_all_lines => {
                (no, "missing for a part of the code")
            }
            (Requirement::Lines, SourceView::Unknown) => NOT_RECORDED,
            (Requirement::Lines, _) => (yes, ""),
            (Requirement::Optimized, _) => self.optimized.map_or(NOT_RECORDED, |is| (Some(is), "")),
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
    let shown = listed(names.iter().take(3), 3);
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

/// Says how to profile, if nothing is missing.
fn write_all_clear(out: &mut dyn Write, analysis: &Analysis, paths: &Paths) -> io::Result<()> {
    let verdicts = || analysis.kernels.iter().map(|kernel| &kernel.verdict);
    let own = || verdicts().filter(|verdict| verdict.dependency.is_none());
    if let Some(first) = own().next()
        && own().all(shows_source)
        && analysis.coverage.unchecked.is_empty()
    {
        write!(out, "Nothing is missing. ")?;
        if first.binary.profile.is_none() {
            let extension = first.binary.path.extension();
            let is_program = extension.is_none_or(|kind| kind == "exe" || kind == "out");
            let program = if is_program {
                let path = std::path::Path::new(".").join(paths.show(&first.binary.path));
                path.display().to_string()
            } else {
                "PROGRAM".into()
            };
            writeln!(
                out,
                "Profile with `ncu --set full --import-source yes -o report {}`.",
                inert(&quoted(&program))
            )?;
        }
        writeln!(
            out,
            "In Nsight Compute, open the Source page and set View to \"Source and SASS\".\n"
        )?;
    }
    Ok(())
}

fn shows_source(verdict: &Verdict) -> bool {
    verdict.source() == SourceView::Shown
        && matches!(
            Checklist::of(verdict).first_failure(),
            None | Some(Requirement::Ptx)
        )
}
