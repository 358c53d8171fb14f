//! Finds the cubins with lines that have the code of the profiled kernels, and chooses one for each kernel.

use super::obstacle::{self, RepairObstacle};
use super::{ComparedCubin, ProfiledKernel, ProfiledKernels, assembling};
use crate::base::{Error, Result, file_name};
use crate::binaries::{
    self, CodeGraph, CodeReach, Function, Name, ProfiledCubin, SourceFile, demangle,
};
use crate::gpu::libraries::is_system_header;
use crate::gpu::{Capability, CodeKind};
use crate::load::{Facts, Input, Loader};
use crate::source_view::{Match, all_images};
use prost::bytes::Bytes;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cmp::Reverse;

pub(super) struct Donor<'f> {
    pub cubin: ComparedCubin,
    /// Where its source files were looked up.
    pub input: &'f Input,
    /// The files as the build recorded them. ptxas measures them again, and so misses an edit.
    pub built_from: Vec<&'f SourceFile>,
}

/// A kernel of a donor that has the code of a profiled one.
pub(super) struct Twin {
    pub donor: usize,
    pub symbol: u32,
    pub reach: CodeReach,
    pub has_same_name: bool,
}

/// What the builds have for one profiled kernel.
#[derive(Default)]
pub(super) struct Leads {
    twins: Vec<Twin>,
    /// Whether a kernel of its name has the same instructions, which refer to something else.
    pub has_other_references: bool,
    /// Whether ptxas ran on PTX that has a kernel of its name.
    pub assembly: Option<Result<()>>,
}

#[derive(Default)]
pub(super) struct DonorPool<'f> {
    pub donors: Vec<Donor<'f>>,
    /// `None` if no build was given.
    images: Option<Vec<Match<'f>>>,
    /// In the order of the profiled kernels.
    leads: Vec<Leads>,
    /// The kernels that lack lines, by their GPU and their instructions.
    wanted: FxHashMap<(Capability, u64), Vec<usize>>,
}

fn has_lines(found: &Match) -> bool {
    found.functions.iter().any(|function| function.rows > 0)
}

/// The images that have a function with the kernel's name, each with that function.
fn namesakes<'m, 'f>(
    images: &'m [Match<'f>],
    kernel: &ProfiledKernel,
) -> Vec<(&'m Match<'f>, &'f Function)> {
    let printed = demangle(&kernel.function.mangled);
    let name = Name::new(&printed);
    let mut all = Vec::new();
    for found in images {
        let mut functions = found.functions.iter();
        let function =
            functions.find(|function| function.kernel && name.is_all_of(&function.mangled));
        all.extend(function.map(|&function| (found, function)));
    }
    all
}

impl<'f> DonorPool<'f> {
    pub(super) fn search(
        builds: Option<&'f Facts>,
        kernels: &ProfiledKernels,
        loader: &Loader,
        faults: &mut Vec<Error>,
    ) -> Self {
        let mut pool = Self::default();
        for (index, kernel) in kernels.values().enumerate() {
            pool.leads.push(Leads::default());
            if kernel.cubin.without_lines(&kernel.reach).next().is_some()
                && let Some(instructions) = kernel.cubin.graph.instructions(kernel.symbol)
            {
                let key = (kernel.cubin.facts.arch.capability, instructions);
                pool.wanted.entry(key).or_default().push(index);
            }
        }
        let Some(builds) = builds else {
            return pool;
        };
        let gpus: FxHashSet<Capability> = pool.wanted.keys().map(|(gpu, _)| *gpu).collect();
        let mut cubins = all_images(builds);
        cubins.retain(|found| {
            let code = found.image.code;
            code.kind == CodeKind::Cubin && gpus.contains(&code.arch.capability) && has_lines(found)
        });
        Match::open(&cubins, |found, bytes| {
            let added = bytes.and_then(|bytes| pool.consider(bytes, found, kernels));
            faults.extend(added.err().map(|error| found.locate(error)));
        });
        let images = all_images(builds);
        pool.assemble_ptx(&images, kernels, loader);
        pool.images = Some(images);
        pool
    }

    /// Runs ptxas for the kernels that no cubin has, as the driver did.
    fn assemble_ptx(&mut self, images: &[Match<'f>], kernels: &ProfiledKernels, loader: &Loader) {
        let mut lacking: Vec<usize> = self.wanted.values().flatten().copied().collect();
        lacking.sort();
        let mut assembled = FxHashMap::default();
        for index in lacking {
            let kernel = &kernels[index];
            let arch = kernel.cubin.facts.arch;
            if self.leads[index]
                .twins
                .iter()
                .any(|twin| twin.has_same_name)
            {
                continue;
            }
            for (found, function) in namesakes(images, kernel) {
                let code = found.image.code;
                if code.kind != CodeKind::Ptx
                    || !code.serves(arch.capability)
                    || function.rows == 0
                    || found.module.relocatable
                {
                    continue;
                }
                let result = assembled
                    .entry((std::ptr::from_ref(found), arch))
                    .or_insert_with(|| {
                        let cubin = assembling::assemble(found, arch, loader.base)?;
                        self.consider(&cubin, found, kernels)
                    });
                self.leads[index].assembly = Some(result.clone());
            }
        }
    }

    /// Keeps the cubin in `bytes` if it has more lines for the code of some kernel.
    fn consider(
        &mut self,
        bytes: &[u8],
        found: &Match<'f>,
        kernels: &ProfiledKernels,
    ) -> Result<()> {
        if self.donors.iter().any(|donor| donor.cubin.bytes == bytes) {
            return Ok(());
        }
        let cubin = ComparedCubin {
            facts: ProfiledCubin::read(bytes)?,
            graph: CodeGraph::of(bytes)?,
            bytes: Bytes::copy_from_slice(bytes),
        };
        let mut is_useful = false;
        for function in cubin
            .facts
            .contents
            .functions
            .iter()
            .filter(|function| function.kernel)
        {
            is_useful |= self.compare(&cubin, function, kernels).unwrap_or(false);
        }
        if is_useful {
            let contents = found
                .module
                .images
                .iter()
                .filter_map(|image| image.contents.as_ref());
            self.donors.push(Donor {
                cubin,
                input: found.input,
                built_from: contents.flat_map(|contents| &contents.files).collect(),
            });
        }
        Ok(())
    }

    /// Returns whether `function` is the twin of some kernel. `cubin` would be the next donor.
    fn compare(
        &mut self,
        cubin: &ComparedCubin,
        function: &Function,
        kernels: &ProfiledKernels,
    ) -> Option<bool> {
        let symbol = function.symbol_index?;
        let key = (
            cubin.facts.arch.capability,
            cubin.graph.instructions(symbol)?,
        );
        let mut is_twin = false;
        for &index in self.wanted.get(&key)? {
            let kernel = &kernels[index];
            let reach = cubin.graph.reach(symbol)?;
            let has_same_name =
                Name::new(&demangle(&kernel.function.mangled)).is_all_of(&function.mangled);
            if reach.digest != kernel.reach.digest {
                self.leads[index].has_other_references |= has_same_name;
            } else if cubin.facts.contents.relocatable == kernel.cubin.facts.contents.relocatable
                && (kernel.is_placed || function.mangled == kernel.function.mangled)
                && cubin.without_lines(&reach).count()
                    < kernel.cubin.without_lines(&kernel.reach).count()
            {
                is_twin = true;
                let donor = self.donors.len();
                self.leads[index].twins.push(Twin {
                    donor,
                    symbol,
                    reach,
                    has_same_name,
                });
            }
        }
        Some(is_twin)
    }

    /// The twin whose lines the kernel at `index` should get.
    pub(super) fn choose(
        &self,
        index: usize,
        kernel: &ProfiledKernel,
    ) -> Result<&Twin, RepairObstacle> {
        let images = self.images.as_deref().ok_or(RepairObstacle::NoBuild)?;
        let leads = &self.leads[index];
        let mut twins: Vec<&Twin> = leads
            .twins
            .iter()
            .filter(|twin| twin.has_same_name)
            .collect();
        if twins.is_empty() {
            // If the kernel itself was edited, another one that has its old code is not its source.
            let namesakes = namesakes(images, kernel);
            if leads.twins.is_empty() || !namesakes.is_empty() {
                return Err(obstacle::difference(kernel, leads, &namesakes));
            }
            twins.extend(&leads.twins);
        }
        let best = twins.iter().map(|twin| self.rank(twin, kernel)).max();
        twins.retain(|twin| Some(self.rank(twin, kernel)) == best);
        if let [first, others @ ..] = twins.as_slice()
            && !others.is_empty()
        {
            let lines = self.lines_of(first);
            if others.iter().any(|other| self.lines_of(other) != lines) {
                return Err(RepairObstacle::Ambiguous);
            }
        }
        Ok(twins[0])
    }

    /// Higher is better.
    fn rank(&self, twin: &Twin, kernel: &ProfiledKernel) -> impl Ord + use<> {
        let Donor { cubin, input, .. } = &self.donors[twin.donor];
        let contents = &cubin.facts.contents;
        let is_as_built = |file: &SourceFile| {
            input
                .sources
                .get(&file.path)
                .is_some_and(|found| found.is_as_built(file))
        };
        let files = cubin
            .functions_in(&twin.reach)
            .flat_map(|function| &function.files);
        let has_sources = files
            .map(|&file| &contents.files[file])
            .all(|file| is_as_built(file) || is_system_header(&file.path));
        let has_same_symbol = cubin
            .facts
            .function(twin.symbol)
            .is_some_and(|function| function.mangled == kernel.function.mangled);
        // Two files can each have a static kernel with one name and one code. Its neighbors tell them apart.
        let names: FxHashSet<&str> = contents
            .functions
            .iter()
            .map(|function| &*function.mangled)
            .collect();
        let neighbors = kernel.cubin.facts.contents.functions.iter();
        let shared = neighbors
            .filter(|function| names.contains(&*function.mangled))
            .count();
        (
            Reverse(cubin.without_lines(&twin.reach).count()),
            has_sources,
            has_same_symbol,
            shared,
        )
    }

    /// The address, the file's name and the line of each stretch of a twin.
    fn lines_of(&self, twin: &Twin) -> Option<Vec<(u64, String, u64)>> {
        let cubin = &self.donors[twin.donor].cubin;
        let lines = binaries::lines(&cubin.bytes, &[cubin.facts.function(twin.symbol)?]).ok()?;
        let mut all = Vec::new();
        for stretch in &lines[0].stretches {
            for place in stretch.places() {
                all.push((
                    stretch.addresses.start,
                    file_name(&place.file.path).to_owned(),
                    place.line,
                ));
            }
        }
        Some(all)
    }
}
