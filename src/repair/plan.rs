//! Decides which cubins and source files the repaired report has, and what that gives each kernel.

use super::donors::{Donor, DonorPool, Twin};
use super::sources::SourceReader;
use super::{
    ComparedCubin, ProfiledKernel, ProfiledKernels, Repair, RepairObstacle, RepairedKernel,
    ReportToRepair,
};
use crate::base::decoded;
use crate::binaries::report::{CubinLoad, ReportPart};
use crate::binaries::{CodeReach, Function, SourceFile};
use crate::gpu::libraries::{is_system_header, profiled_owner};
use crate::load::Loader;
use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxHashMap, FxHashSet};

/// A kernel with the twin that it gets, or the reason why it lacks lines. It has neither if it has its own.
struct KernelPlan<'a> {
    kernel: &'a ProfiledKernel<'a>,
    twin: Option<&'a Twin>,
    obstacle: Option<RepairObstacle>,
}

struct LoadPlanner<'a, 'r> {
    pool: &'a DonorPool<'a>,
    sources: SourceReader<'a>,
    repair: &'r mut Repair,
}

/// The parts of each load that changes.
pub(super) fn all(
    input: &ReportToRepair,
    kernels: &ProfiledKernels,
    pool: &DonorPool,
    loader: &Loader,
    repair: &mut Repair,
) -> IndexMap<usize, Vec<ReportPart>> {
    let choices: Vec<_> = kernels
        .values()
        .enumerate()
        .map(|(index, kernel)| {
            kernel.cubin.without_lines(&kernel.reach).next()?;
            Some(pool.choose(index, kernel))
        })
        .collect();
    let mut planner = LoadPlanner {
        pool,
        sources: SourceReader::new(loader, input.path.parent().unwrap_or(loader.base)),
        repair,
    };
    let ranges = input
        .report
        .results
        .iter()
        .filter(|result| result.kernel.is_none());
    let in_ranges: FxHashSet<usize> = ranges.filter_map(|result| result.load).collect();
    let mut plans = IndexMap::new();
    for (number, symbols) in input.measured() {
        let load = &input.report.loads[number];
        let mut assignments = Vec::new();
        for (index, _, kernel) in symbols
            .iter()
            .filter_map(|&symbol| kernels.get_full(&(load.cubin, symbol)))
        {
            let choice = choices[index].clone();
            assignments.push(KernelPlan {
                kernel,
                twin: choice.clone().and_then(Result::ok),
                obstacle: choice.and_then(Result::err),
            });
        }
        if in_ranges.contains(&number) {
            keep_together(&mut assignments);
        }
        let parts = planner.load(load, &input.cubins[load.cubin], assignments);
        if parts
            .iter()
            .any(|part| part.cubin.is_some() || !part.sources.is_empty())
        {
            plans.insert(number, parts);
        }
    }
    planner.repair.newer = planner.sources.newer;
    add_kernels_without_code(input, repair);
    plans
}

/// For a range or a graph, Nsight Compute shows every kernel of a cubin. So one donor must fit them all.
fn keep_together(assignments: &mut [KernelPlan]) {
    let donors: FxHashSet<Option<usize>> = assignments
        .iter()
        .map(|one| one.twin.map(|twin| twin.donor))
        .collect();
    if donors.len() < 2 {
        return;
    }
    for one in assignments {
        if one.twin.take().is_some() {
            one.obstacle = Some(RepairObstacle::Range);
        }
    }
}

fn add_kernels_without_code(input: &ReportToRepair, repair: &mut Repair) {
    for result in &input.report.results {
        let cubin = result
            .load
            .map(|load| &input.cubins[input.report.loads[load].cubin]);
        if let Some(mangled) = &result.kernel
            && cubin.is_none_or(|cubin| cubin.facts.kernels_of(result, &input.report).is_empty())
        {
            repair.kernels.push(RepairedKernel {
                mangled: mangled.clone(),
                library: profiled_owner([mangled.as_str()].into_iter()),
                stand_in: None,
                obstacle: Some(RepairObstacle::NoCode),
            });
        }
    }
}

fn symbols_in(reach: &CodeReach) -> impl Iterator<Item = u32> {
    reach.symbols.iter().map(|&(_, symbol)| symbol)
}

/// The library that the kernels of a cubin belong to.
fn library_of(cubin: &ComparedCubin) -> Option<&'static str> {
    let functions = cubin.facts.contents.functions.iter();
    if functions.clone().any(|function| function.rows > 0) {
        return None;
    }
    profiled_owner(
        functions
            .filter(|function| function.kernel)
            .map(|kernel| &*kernel.mangled),
    )
}

/// The symbol of `donor` that has the code or the value of `symbol`. One of the same name comes first.
fn counterpart(cubin: &ComparedCubin, symbol: u32, donor: &ComparedCubin) -> Option<u32> {
    let contents = cubin.graph.instructions(symbol);
    let digest = cubin.graph.reach(symbol)?.digest;
    let name_in =
        |cubin: &ComparedCubin, symbol| Some(cubin.facts.function(symbol)?.mangled.clone());
    let alike = donor
        .graph
        .symbols()
        .filter(|&other| donor.graph.instructions(other) == contents);
    let twins = alike.filter(|&other| {
        donor
            .graph
            .reach(other)
            .is_some_and(|reach| reach.digest == digest)
    });
    twins.min_by_key(|&other| name_in(donor, other) != name_in(cubin, symbol))
}

impl LoadPlanner<'_, '_> {
    fn load(
        &mut self,
        load: &CubinLoad,
        cubin: &ComparedCubin,
        mut assignments: Vec<KernelPlan>,
    ) -> Vec<ReportPart> {
        let reached: FxHashSet<u32> = assignments
            .iter()
            .flat_map(|one| symbols_in(&one.kernel.reach))
            .collect();
        let mut parts = IndexMap::<Option<usize>, ReportPart>::new();
        for one in &mut assignments {
            let Some(twin) = one
                .twin
                .filter(|twin| !parts.contains_key(&Some(twin.donor)))
            else {
                continue;
            };
            match part_for(&self.pool.donors[twin.donor], load, cubin, &reached) {
                Some(part) => _ = parts.insert(Some(twin.donor), part),
                None => (one.twin, one.obstacle) = (None, Some(RepairObstacle::References)),
            }
        }
        let library = library_of(cubin);
        for one in &assignments {
            let part = parts.entry(one.twin.map(|twin| twin.donor)).or_default();
            let placed = load
                .functions
                .iter()
                .find(|placed| placed.symbol == Some(one.kernel.symbol));
            let name = placed.map_or((*one.kernel.function.mangled).into(), |placed| {
                decoded(&placed.name)
            });
            part.kernels.insert(name.into_owned());
            let donor = one.twin.map(|twin| &self.pool.donors[twin.donor]);
            let reach = one.twin.map_or(&one.kernel.reach, |twin| &twin.reach);
            let by_position: FxHashMap<_, _> = reach.symbols.iter().rev().copied().collect();
            for (position, old) in &one.kernel.reach.symbols {
                part.symbols.extend(
                    by_position
                        .get(position)
                        .map(|&new| (*old, if donor.is_some() { new } else { *old })),
                );
            }
            let holder = donor.map_or(cubin, |donor| &donor.cubin);
            let lacking = holder.without_lines(reach).next();
            let lacking =
                lacking.map(|function| RepairObstacle::Callee(function.mangled.to_string()));
            let without_text = self.store_sources(part, load, files_in(holder, reach), donor);
            let renamed = one.twin.filter(|twin| !twin.has_same_name);
            self.repair.kernels.push(RepairedKernel {
                mangled: one.kernel.function.mangled.to_string(),
                library,
                stand_in: renamed
                    .and_then(|twin| Some(holder.facts.function(twin.symbol)?.mangled.to_string())),
                obstacle: one.obstacle.clone().or(lacking).or(without_text),
            });
        }
        if let Some(own) = parts.get_mut(&None) {
            let others = cubin
                .graph
                .symbols()
                .filter(|symbol| !reached.contains(symbol));
            own.symbols.extend(others.map(|symbol| (symbol, symbol)));
        }
        // The profiled cubin keeps its reference.
        parts.sort_keys();
        parts.into_values().collect()
    }

    /// Returns why one of the user's files is not stored. A library's header counts only if there is no other file.
    fn store_sources(
        &mut self,
        part: &mut ReportPart,
        load: &CubinLoad,
        files: IndexSet<&SourceFile>,
        donor: Option<&Donor>,
    ) -> Option<RepairObstacle> {
        let has_own = files.iter().any(|file| !is_system_header(&file.path));
        let mut obstacle = None;
        for file in files {
            let imported = load.imported.get(&file.path);
            if imported.is_some_and(|&size| file.size.is_none_or(|recorded| recorded == size)) {
                continue;
            }
            match self.sources.text(file, donor) {
                Ok(text) => {
                    self.repair.stored.insert(file.path.clone());
                    part.sources.insert(file.path.clone(), Some(text));
                }
                Err(cause) => {
                    if imported.is_some() && donor.is_some() {
                        part.sources.insert(file.path.clone(), None);
                    }
                    if !has_own || !is_system_header(&file.path) {
                        obstacle.get_or_insert(cause);
                    }
                }
            }
        }
        obstacle
    }
}

fn files_in<'c>(cubin: &'c ComparedCubin, reach: &'c CodeReach) -> IndexSet<&'c SourceFile> {
    let indices = cubin
        .functions_in(reach)
        .flat_map(|function| &function.files);
    indices
        .map(|&index| &cubin.facts.contents.files[index])
        .collect()
}

/// A part with the placed symbols that no measured kernel refers to. `None` if the donor lacks a function
/// that could have been called through a pointer. It may lack other kernels, and what lies inside them.
fn part_for(
    donor: &Donor,
    load: &CubinLoad,
    cubin: &ComparedCubin,
    reached: &FxHashSet<u32>,
) -> Option<ReportPart> {
    let mut part = ReportPart {
        cubin: Some(donor.cubin.bytes.clone()),
        ..ReportPart::default()
    };
    let is_callable = |function: &Function| !function.kernel && !function.embedded;
    let placed = load
        .functions
        .iter()
        .chain(&load.objects)
        .filter_map(|placed| placed.symbol);
    for symbol in placed.filter(|symbol| !reached.contains(symbol)) {
        match counterpart(cubin, symbol, &donor.cubin) {
            Some(new) => _ = part.symbols.insert(symbol, new),
            None if cubin.facts.function(symbol).is_some_and(is_callable) => return None,
            None => {}
        }
    }
    Some(part)
}
