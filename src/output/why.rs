//! The answer of `why`: a checklist in the order that things fail, with kernels of one verdict grouped.

use super::{Paths, human, inert, verbosity};
use crate::base::text::{counted, listed, quoted, shortened};
use crate::binaries::plain_name;
use crate::check::{Analysis, Kernel};
use crate::gpu::CodeKind;
use crate::rules::verdict::{Loads, PtxView, SourceView, Verdict};
use indexmap::{IndexMap, IndexSet};
use std::io::{self, Write};

/// Whether one step holds, if that is known, and what was found.
type Step = (Option<bool>, &'static str);

const NO_GPU: Step = (None, "name a GPU with --gpu");
const STEPS: [&str; 6] = ["loads", "sampling", "lines", "optimised", "source", "PTX"];

fn checklist(verdict: &Verdict) -> [Step; 6] {
    let source = verdict.source();
    let loads = match verdict.loads {
        Loads::Native => (Some(true), "as machine code"),
        Loads::Jit if verdict.module.relocatable && verdict.image.code.kind == CodeKind::Cubin => {
            (Some(true), "linked by the driver")
        }
        Loads::Jit => (Some(true), "compiled from PTX by the driver"),
        Loads::No => (Some(false), "no code for this GPU"),
        Loads::Unknown if verdict.gpu.is_some() => (Some(true), "it ran"),
        Loads::Unknown => NO_GPU,
    };
    let sampling = match verdict.sampling {
        None if verdict.gpu.is_none() => NO_GPU,
        Some(false) => (Some(false), "the profiler cannot sample on this GPU"),
        other => (other, ""),
    };
    let lines = match source {
        SourceView::None => (Some(false), "no line table"),
        SourceView::Partial => (Some(false), "only for part of the code"),
        SourceView::Unknown => (None, "cannot be told from this file"),
        _ => (Some(true), ""),
    };
    let optimised = (
        verdict.optimized,
        if verdict.optimized.is_none() {
            "not recorded"
        } else {
            ""
        },
    );
    let files = match source {
        SourceView::Shown => (Some(true), "found and unchanged"),
        SourceView::NotFound => (Some(false), "the file is not here"),
        SourceView::Changed => (Some(false), "changed since it was compiled"),
        _ => (None, "needs the lines first"),
    };
    let ptx = match verdict.ptx {
        PtxView::Shown => (Some(true), ""),
        PtxView::PreLink => (Some(false), "only from before the device link"),
        PtxView::None => (Some(false), "comes with the lines"),
        PtxView::Unknown => (None, "cannot be told from this file"),
    };
    [loads, sampling, lines, optimised, files, ptx]
}

fn outcome(verdict: &Verdict) -> &'static str {
    match verdict.source() {
        _ if verdict.loads == Loads::No => "will not launch",
        SourceView::Shown if verdict.sampling == Some(false) => "will have lines, but no samples",
        SourceView::Shown => "will show source beside SASS",
        SourceView::Partial => "will show only part of the source",
        SourceView::None => "will show only SASS",
        SourceView::NotFound => "will show SASS beside an empty source pane",
        SourceView::Changed => "will show the wrong source",
        SourceView::Unknown => "may or may not show source",
    }
}

pub fn write(out: &mut dyn Write, analysis: &Analysis, paths: &Paths) -> io::Result<()> {
    /// Further groups get their heading alone, so that the answer fits a screen.
    const MOST_CHECKLISTS: usize = 3;
    if verbosity::is_quiet() {
        return human::check(out, analysis, paths);
    }
    let mut groups = IndexMap::<_, Vec<&Kernel>>::new();
    for kernel in &analysis.kernels {
        let verdict = &kernel.verdict;
        groups
            .entry((verdict.gpu, verdict.dependency, checklist(verdict)))
            .or_default()
            .push(kernel);
    }
    groups.sort_by_cached_key(|(_, dependency, steps), _| {
        (
            dependency.is_some(),
            steps
                .iter()
                .position(|(holds, _)| *holds == Some(false))
                .unwrap_or(STEPS.len()),
        )
    });
    for (index, ((gpu, dependency, steps), kernels)) in groups.iter().enumerate() {
        let symbols: IndexSet<&str> = kernels
            .iter()
            .map(|kernel| &*kernel.verdict.function.mangled)
            .collect();
        let names: IndexSet<String> = symbols
            .iter()
            .take(16)
            .map(|symbol| shortened(&plain_name(symbol), 40))
            .collect();
        let more = if names.len() > 3 || symbols.len() > 16 {
            ", …"
        } else {
            ""
        };
        let owner = dependency.map_or(String::new(), |owner| format!(" of {owner}"));
        let gpu = gpu.map_or(String::new(), |gpu| format!(" on {gpu}"));
        let (count, shown) = (
            counted(symbols.len(), "kernel"),
            listed(names.iter().take(3), 3),
        );
        writeln!(
            out,
            "{count}{owner}{gpu} {}: {}{more}",
            outcome(&kernels[0].verdict),
            inert(&shown)
        )?;
        for (name, (holds, detail)) in STEPS
            .iter()
            .zip(steps)
            .filter(|_| index < verbosity::at_most(MOST_CHECKLISTS) && dependency.is_none())
        {
            let mark = holds.map_or("?", |holds| if holds { "yes" } else { "NO" });
            writeln!(
                out,
                "{}",
                format!("  {name:<10} {mark:<4} {detail}").trim_end()
            )?;
        }
        writeln!(out)?;
    }
    let own = || {
        analysis
            .kernels
            .iter()
            .map(|kernel| &kernel.verdict)
            .filter(|verdict| verdict.dependency.is_none())
    };
    let is_well = |verdict: &Verdict| {
        verdict.source() == SourceView::Shown
            && checklist(verdict)[..5]
                .iter()
                .all(|(holds, _)| *holds != Some(false))
    };
    if let Some(first) = own()
        .next()
        .filter(|_| own().all(is_well) && analysis.coverage.unchecked.is_empty())
    {
        write!(out, "All is well. ")?;
        if first.binary.profile.is_none() {
            let is_program = first
                .binary
                .path
                .extension()
                .is_none_or(|kind| kind == "exe" || kind == "out");
            let program = if is_program {
                std::path::Path::new(".")
                    .join(paths.show(&first.binary.path))
                    .display()
                    .to_string()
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
    human::check(out, analysis, paths)
}
