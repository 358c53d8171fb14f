//! Gives a profiler's report the lines of another build of the same code, and the text of its sources.
//!
//! Line information does not change machine code, so a cubin that has lines can stand in for the one
//! that was profiled. Such a cubin is called a donor.

mod assembling;
mod donors;
mod obstacle;
mod plan;
mod sources;

pub(crate) use obstacle::RepairObstacle;

use crate::base::{Error, Result, disk};
use crate::binaries::report::{self, Report};
use crate::binaries::{CodeGraph, CodeReach, Function, ProfiledCubin, profiled_cubins};
use crate::gpu::libraries::is_toolkit_function;
use crate::load::{Facts, Loader};
use indexmap::{IndexMap, IndexSet};
use prost::bytes::Bytes;
use std::io::Write;
use std::path::{Path, PathBuf};

/// What became of one profiled kernel.
pub(crate) struct RepairedKernel {
    pub mangled: String,
    /// The library that it belongs to. `None` if it is the user's own.
    pub library: Option<&'static str>,
    /// The kernel whose lines it got, if that has another name.
    pub stand_in: Option<String>,
    /// `None` if it now has all of its source.
    pub obstacle: Option<RepairObstacle>,
}

#[derive(Default)]
pub(crate) struct Repair {
    pub kernels: Vec<RepairedKernel>,
    /// The paths of the source files that the new report has.
    pub stored: IndexSet<String>,
    /// Those of them that have their old size, and were written after their compile.
    pub newer: IndexSet<String>,
    pub is_written: bool,
    /// Whether a range or a graph does not say which kernels it ran, so that they got nothing.
    pub has_unlisted_kernels: bool,
    /// What could not be read of the builds.
    pub faults: Vec<Error>,
}

impl Repair {
    pub(crate) fn is_complete(&self) -> bool {
        let kernels = || self.kernels.iter();
        !self.has_unlisted_kernels
            && kernels().any(|kernel| kernel.obstacle.is_none())
            && kernels().all(|kernel| kernel.obstacle.is_none() || kernel.library.is_some())
    }
}

/// A cubin with all that a comparison needs.
struct ComparedCubin {
    bytes: Bytes,
    facts: ProfiledCubin,
    graph: CodeGraph,
}

impl ComparedCubin {
    fn functions_in<'s>(&'s self, reach: &'s CodeReach) -> impl Iterator<Item = &'s Function> {
        reach
            .symbols
            .iter()
            .filter_map(|&(_, symbol)| self.facts.function(symbol))
    }

    /// The functions that a compile with line information would give lines.
    fn without_lines<'s>(&'s self, reach: &'s CodeReach) -> impl Iterator<Item = &'s Function> {
        self.functions_in(reach).filter(|function| {
            !function.unit_has_lines
                && !function.embedded
                && !is_toolkit_function(&function.mangled, function.kernel)
        })
    }
}

/// A kernel of a cubin of the report, however often it was loaded.
struct ProfiledKernel<'a> {
    cubin: &'a ComparedCubin,
    function: &'a Function,
    symbol: u32,
    reach: CodeReach,
    /// Whether the report finds it by its symbol's index. An old one finds it by its name.
    is_placed: bool,
}

/// A report that was read.
pub(crate) struct ReportToRepair<'a> {
    path: &'a Path,
    file: &'a [u8],
    report: Report,
    cubins: Vec<ComparedCubin>,
}

/// By the index of a cubin and a symbol in it.
type ProfiledKernels<'a> = IndexMap<(usize, u32), ProfiledKernel<'a>>;

impl<'a> ReportToRepair<'a> {
    pub(crate) fn read(path: &'a Path, file: &'a [u8]) -> Result<Self> {
        if !report::starts_report(file) {
            return Err(Error::usage(
                "this is not an Nsight Compute report; name the report first, and then the builds",
            ));
        }
        let report = report::read(file)?;
        if report.results.is_empty() {
            return Err(Error::unsupported(
                "the report has no machine code of a kernel, so no source can be added",
            ));
        }
        let mut cubins = Vec::new();
        for (facts, bytes) in profiled_cubins(file, &report)?
            .into_iter()
            .zip(&report.cubins)
        {
            cubins.push(ComparedCubin {
                graph: CodeGraph::of(bytes)?,
                bytes: bytes.clone(),
                facts,
            });
        }
        Ok(Self {
            path,
            file,
            report,
            cubins,
        })
    }

    /// Writes `output`, unless it would be a copy that still lacks source. `builds` is `None` if none was given.
    pub(crate) fn repair(
        &self,
        builds: Option<&Facts>,
        loader: &Loader,
        output: &Path,
    ) -> Result<Repair> {
        let mut repair = Repair {
            has_unlisted_kernels: self.report.has_unlisted_kernels,
            ..Repair::default()
        };
        let kernels = self.kernels();
        let pool = donors::DonorPool::search(builds, &kernels, loader, &mut repair.faults);
        let plans = plan::all(self, &kernels, &pool, loader, &mut repair);
        if plans.is_empty() && !repair.is_complete() {
            return Ok(repair);
        }
        let copy = |out: &mut dyn Write| report::rewrite(self.file, &self.report, &plans, out);
        disk::write_whole(output, self.path, |out| {
            if output.extension().is_none_or(|ending| ending != "ncu-repz") {
                return copy(out);
            }
            let mut encoder = zstd::Encoder::new(out, 1)?;
            copy(&mut encoder)?;
            encoder.finish()?;
            Ok(())
        })?;
        repair.is_written = true;
        repair.stored.extend(self.report.imported.keys().cloned());
        Ok(repair)
    }

    /// The symbols of the kernels that were measured, for each load.
    fn measured(&self) -> IndexMap<usize, IndexSet<u32>> {
        let mut measured = IndexMap::<usize, IndexSet<u32>>::new();
        for result in &self.report.results {
            let Some(load) = result.load else {
                continue;
            };
            let cubin = &self.cubins[self.report.loads[load].cubin];
            let kernels = cubin.facts.kernels_of(result, &self.report).into_iter();
            measured
                .entry(load)
                .or_default()
                .extend(kernels.filter_map(|kernel| kernel.symbol_index));
        }
        measured
    }

    fn kernels(&self) -> ProfiledKernels<'_> {
        let mut kernels = ProfiledKernels::new();
        for (load, symbols) in self.measured() {
            let load = &self.report.loads[load];
            let cubin = &self.cubins[load.cubin];
            for symbol in symbols {
                let is_placed = load
                    .functions
                    .iter()
                    .any(|placed| placed.symbol == Some(symbol));
                if let Some(known) = kernels.get_mut(&(load.cubin, symbol)) {
                    known.is_placed &= is_placed;
                } else if let Some((function, reach)) =
                    cubin.facts.function(symbol).zip(cubin.graph.reach(symbol))
                {
                    let kernel = ProfiledKernel {
                        cubin,
                        function,
                        symbol,
                        reach,
                        is_placed,
                    };
                    kernels.insert((load.cubin, symbol), kernel);
                }
            }
        }
        kernels
    }
}

/// `NAME.repaired.ncu-rep`, beside the report.
pub(crate) fn default_output(report: &Path) -> PathBuf {
    match report.extension().and_then(|ending| ending.to_str()) {
        Some("ncu-rep" | "ncu-repz") => report.with_extension("repaired.ncu-rep"),
        _ => report.with_added_extension("repaired.ncu-rep"),
    }
}

/// The output may replace only a report that is not one of the inputs.
pub(crate) fn check_output<'p>(
    output: &Path,
    mut inputs: impl Iterator<Item = &'p PathBuf>,
) -> Result<()> {
    if output.symlink_metadata().is_err() {
        return Ok(());
    }
    let real = output.canonicalize().ok();
    let cause = if inputs.any(|input| real.is_some() && input.canonicalize().ok() == real) {
        "it is an input, which is never changed"
    } else if !disk::map(output, report::starts_report).unwrap_or(false) {
        "it exists and is not a report"
    } else {
        return Ok(());
    };
    Err(Error::usage(format!(
        "this file is not replaced, because {cause}; name another one with `--output`"
    ))
    .in_file(output))
}
