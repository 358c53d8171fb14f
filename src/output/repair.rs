//! Tells the user what `repair` did, and how to get source for the other kernels.

use super::human::{located, paragraph};
use super::verbosity::{at_most, is_quiet};
use super::{Paths, inert};
use crate::base::{ANY_BUILD, counted, file_name, listed, quoted};
use crate::binaries::{demangle, is_library_template, short_names};
use crate::gpu::libraries::is_system_header;
use crate::repair::{Repair, RepairObstacle, RepairedKernel};
use indexmap::{IndexMap, IndexSet};
use std::io::{self, Write};
use std::path::Path;

/// The count and the first names, as in `2 kernels` and `(a, b)`.
fn named(kernels: &[&RepairedKernel]) -> (String, String) {
    let mut symbols: IndexSet<&str> = kernels
        .iter()
        .map(|kernel| kernel.mangled.as_str())
        .collect();
    symbols.sort_by_cached_key(|symbol| is_library_template(symbol));
    let first: Vec<&str> = symbols.iter().copied().take(at_most(3)).collect();
    let names: IndexSet<String> = short_names(&first, at_most(40)).into_iter().collect();
    let more = if symbols.len() > first.len() {
        ", …"
    } else {
        ""
    };
    let names: Vec<String> = names.into_iter().collect();
    (
        counted(symbols.len(), "kernel"),
        format!("({}{more})", names.join(", ")),
    )
}

/// `latest` is the report that a further repair should start from.
pub(crate) fn write(
    out: &mut dyn Write,
    repair: &Repair,
    latest: &Path,
    paths: &Paths,
) -> io::Result<()> {
    for fault in repair.faults.iter().take(at_most(10)) {
        paragraph(out, &format!("could not use {}", located(fault, paths)))?;
    }
    let mut groups = IndexMap::<Option<&RepairObstacle>, Vec<&RepairedKernel>>::new();
    let mut prebuilt = Vec::new();
    for kernel in &repair.kernels {
        match (&kernel.obstacle, kernel.library) {
            (
                Some(
                    RepairObstacle::NoBuild
                    | RepairObstacle::NotInBuild
                    | RepairObstacle::BuildWithoutLines,
                ),
                Some(_),
            ) => prebuilt.push(kernel),
            (obstacle, _) => groups.entry(obstacle.as_ref()).or_default().push(kernel),
        }
    }
    if let Some(repaired) = groups.shift_remove(&None)
        && !is_quiet()
    {
        write_repaired(out, &repaired)?;
    }
    let report = quoted(&paths.show(latest)).into_owned();
    for (obstacle, kernels) in &groups {
        let Some(obstacle) = obstacle else { continue };
        let (count, names) = named(kernels);
        let (cause, help) = explained(obstacle, &report);
        paragraph(out, &format!("no source for {count} {names}: {cause}"))?;
        paragraph(out, &format!("  help: {help}"))?;
    }
    if repair.has_unlisted_kernels {
        paragraph(
            out,
            "no source for a range or a graph: the report does not list its kernels",
        )?;
        paragraph(
            out,
            "  help: profile the kernels one by one, with ncu's `--replay-mode kernel --graph-profiling node`",
        )?;
    }
    if !prebuilt.is_empty() {
        let libraries: IndexSet<&str> = prebuilt
            .iter()
            .filter_map(|kernel| kernel.library)
            .collect();
        let (count, _) = named(&prebuilt);
        paragraph(
            out,
            &format!(
                "only SASS for {count} of {}, which no build with lines has",
                listed(libraries, 6)
            ),
        )?;
    }
    if !repair.is_written {
        return writeln!(out, "wrote nothing, because there was nothing to add");
    }
    if !repair.newer.is_empty() {
        let names = listed(repair.newer.iter().map(|path| file_name(path)), at_most(5));
        paragraph(
            out,
            &format!(
                "assumed: no edit in {names}; the size is the same, but the file was written after the compile"
            ),
        )?;
    }
    write!(out, "wrote {}", inert(&paths.show(latest)))?;
    write_stored(out, repair)
}

fn write_repaired(out: &mut dyn Write, kernels: &[&RepairedKernel]) -> io::Result<()> {
    let (count, names) = named(kernels);
    paragraph(out, &format!("source for {count} {names}"))?;
    let renamed: IndexSet<_> = kernels
        .iter()
        .filter_map(|kernel| Some((kernel.mangled.as_str(), kernel.stand_in.as_deref()?)))
        .collect();
    for (own, other) in renamed.into_iter().take(at_most(3)) {
        let names = short_names(&[own, other], 60);
        paragraph(
            out,
            &format!(
                "  note: `{}` has the lines of `{}`, which has the same machine code",
                names[0], names[1]
            ),
        )?;
    }
    Ok(())
}

fn write_stored(out: &mut dyn Write, repair: &Repair) -> io::Result<()> {
    if repair.stored.is_empty() {
        return writeln!(out);
    }
    let mut files: Vec<&str> = repair.stored.iter().map(String::as_str).collect();
    files.sort_by_key(|path| is_system_header(path));
    let count = counted(files.len(), "source file");
    let names = listed(files.into_iter().map(file_name), at_most(5));
    writeln!(
        out,
        ", which now contains the text of {count} ({})",
        inert(&names)
    )
}

/// The cause and the next step.
fn explained(obstacle: &RepairObstacle, report: &str) -> (String, String) {
    let rebuild = format!(
        "`lineinfo-lint repair {report} -- {ANY_BUILD}`, with a command that compiles everything again"
    );
    let same_source =
        "rebuild the revision that was profiled, with the same flags and `-lineinfo`".to_owned();
    match obstacle {
        RepairObstacle::NoCode => ("the report lacks the machine code".into(), "profile again without `--import-sass no`".into()),
        RepairObstacle::NoBuild => ("the report has no line information".into(), format!("name a build that has it, or run {rebuild}")),
        RepairObstacle::NotInBuild => ("no kernel of the build has this name or this code".into(), format!("name the build that has it, or run {rebuild}")),
        RepairObstacle::BuildWithoutLines => ("the build has no line information either".into(), format!("run {rebuild}")),
        RepairObstacle::Architecture { profiled, built } => (
            format!("the architecture differs: the report has {profiled}, and the build has {}", listed(built, 8)),
            format!("rebuild with `-arch={profiled}`"),
        ),
        RepairObstacle::DebugBuild => ("the flags differ: the build has `-G`, which changes the machine code".into(), "rebuild with `-lineinfo` instead of `-G`".into()),
        RepairObstacle::Toolkit { profiled, built } => (
            format!("the compiler's version differs: the report's code is from CUDA {profiled}, and the build's from {built}"),
            format!("rebuild with CUDA {profiled}"),
        ),
        RepairObstacle::Options { profiled, built } => (
            format!("the flags differ: ptxas had `{profiled}` for the report, and `{built}` for the build"),
            "rebuild with the flags that were profiled, and add only `-lineinfo`".into(),
        ),
        RepairObstacle::References => ("the source differs: the instructions are the same, but a function, a variable or a text that they use is not".into(), same_source),
        RepairObstacle::Instructions => ("the machine code differs, so the source or the flags have changed".into(), same_source),
        RepairObstacle::NoPtxas => ("the driver compiled it from PTX, and ptxas was not found".into(), "add the CUDA toolkit's `bin` folder to PATH".into()),
        RepairObstacle::PtxasFailed(message) => (
            format!("the driver compiled it from PTX, and ptxas could not: {message}"),
            "put the ptxas of the driver's CUDA version first on PATH".into(),
        ),
        RepairObstacle::Driver(version) => {
            let version = version.map_or("the version that `nvidia-smi` shows".into(), |version| format!("CUDA {version}"));
            ("the driver compiled it from PTX, and ptxas makes other code from the build's PTX".into(), format!("put the ptxas of {version} first on PATH, and {same_source}"))
        }
        RepairObstacle::Ambiguous => ("several kernels have its machine code, and their lines differ".into(), "name only the file that has the right one".into()),
        RepairObstacle::Range => ("a range or a graph measured it together with other kernels of its file, which do not match".into(), same_source),
        RepairObstacle::Callee(symbol) => (
            format!("`{}`, which it calls, has no line information", crate::base::shortened(&demangle(symbol), 80)),
            "compile the file that defines that function with `-lineinfo` too".into(),
        ),
        RepairObstacle::SourceNotFound { path, mapping } => {
            let mapping = mapping.as_deref().map_or("FROM=TO".into(), quoted);
            (format!("{path} was not found"), format!("say where it is: `lineinfo-lint repair {report} --source-map {mapping}`"))
        }
        RepairObstacle::SourceChanged(path) => (
            format!("{path} has changed since it was compiled, so it was not stored"),
            format!("check out the revision that was compiled, and pass its folder: `lineinfo-lint repair {report} --source-map FROM=TO`"),
        ),
        RepairObstacle::NotSource(path) => (
            format!("{path} does not look like source code, so it was not stored"),
            "if it is, profile again with `ncu --import-source yes`".into(),
        ),
    }
}
