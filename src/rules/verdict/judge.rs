//! Checks the images that each GPU would load, and keeps one verdict for each kernel and GPU.

use super::image::ImageView;
use super::linking::{LinkRole, Linking};
use super::{LineState, Loads, PtxView, Verdict, ownership};
use crate::binaries::{
    Binary, Dependency, Function, Image, Launch, Module, Producer, SourceFile, is_library_template,
    is_named,
};
use crate::gpu::{Capability, CodeKind, best_for, libraries};
use crate::load::{Input, Settings};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

/// A placeholder for the functions of an LTO input, whose names cannot be read.
static OPAQUE: LazyLock<Function> = LazyLock::new(|| Function::new("(LTO input)", false));

struct Judge<'a, 's> {
    binary: &'a Binary,
    input: &'a Input,
    settings: &'s Settings,
    /// The static library that each module came from.
    owners: Vec<Option<&'static str>>,
    /// The launches that a report recorded, by module, kernel and GPU.
    launches: FxHashMap<(usize, &'a str, Option<Capability>), &'a Launch>,
    verdicts: &'s mut Vec<Verdict<'a>>,
    /// The index in `verdicts` for each GPU and kernel.
    places: FxHashMap<(Option<Capability>, &'a str), usize>,
}

/// Returns one verdict for each kernel and GPU. If no GPU is named, each kernel gets one verdict,
/// for its worst image.
pub(crate) fn judge<'a>(input: &'a Input, settings: &Settings) -> Vec<Verdict<'a>> {
    let mut verdicts = Vec::new();
    for binary in &input.binaries {
        judge_binary(binary, input, settings, &mut verdicts);
    }
    // A list shows only its first names, and those should be the user's own.
    verdicts.sort_by_cached_key(|verdict| is_library_template(&verdict.function.mangled));
    verdicts
}

fn judge_binary<'a>(
    binary: &'a Binary,
    input: &'a Input,
    settings: &Settings,
    verdicts: &mut Vec<Verdict<'a>>,
) {
    let launches = || binary.profile.iter().flat_map(|profile| &profile.launches);
    let gpus: IndexSet<_> = match settings.gpus.as_slice() {
        _ if binary.profile.is_some() => launches().map(|launch| Some(launch.gpu)).collect(),
        [] => [None].into(),
        // A cache's entry for another GPU is never loaded on this one, which is no fault.
        named if matches!(binary.producer, Some(Producer::Python(row)) if row.per_gpu) => {
            let serves = |gpu: &Capability| binary.images().any(|image| image.code.serves(*gpu));
            let served: IndexSet<_> = named.iter().copied().filter(serves).map(Some).collect();
            if served.is_empty() {
                [None].into()
            } else {
                served
            }
        }
        named => named.iter().copied().map(Some).collect(),
    };
    let mut judge = Judge {
        binary,
        input,
        settings,
        owners: ownership::static_owners(binary),
        launches: launches()
            .map(|launch| ((launch.module, &*launch.mangled, Some(launch.gpu)), launch))
            .collect(),
        verdicts,
        places: FxHashMap::default(),
    };
    let linking = Linking::of(binary);
    for gpu in gpus {
        for index in 0..binary.modules.len() {
            if let Some(role) = linking.role(index, gpu) {
                let inputs = if role.linked { Some(&linking) } else { None };
                judge.module(index, gpu, &role, inputs);
            }
        }
    }
}

impl<'a> Judge<'a, '_> {
    fn module(
        &mut self,
        index: usize,
        gpu: Option<Capability>,
        role: &LinkRole,
        inputs: Option<&Linking<'a>>,
    ) {
        let binary = self.binary;
        let settings = self.settings;
        let module = &binary.modules[index];
        let is_wanted = |function: &&Function| {
            let names_it = |name: &String| is_named(&function.mangled, name);
            role.keeps(function)
                && (settings.kernels.is_empty() || settings.kernels.iter().any(names_it))
        };
        for (image, loads) in images_for(module, gpu) {
            let view = ImageView::new(module, image, inputs);
            let opaque = if image.contents.is_none() {
                Some(&*OPAQUE)
            } else {
                None
            };
            for function in view.subjects(settings.goal).chain(opaque).filter(is_wanted) {
                let launch = self.launches.get(&(index, &*function.mangled, gpu));
                if binary.profile.is_some() && launch.is_none() {
                    continue;
                }
                let (lines, files) = view.lines_of(function);
                let (slow, optimized) = view.speed_of(function);
                let by_driver =
                    role.linked_by_driver || launch.is_some_and(|launch| launch.is_jit_compiled);
                let library =
                    || self.owners[index].or_else(|| ownership::kernel_owner(binary, function));
                let owner = binary
                    .dependency
                    .or_else(|| library().map(Dependency::Named))
                    .or(module.prebuilt_in.as_ref().and(Some(Dependency::Installed)));
                let mut verdict = Verdict {
                    binary,
                    module,
                    image,
                    function,
                    gpu,
                    loads: if by_driver {
                        loads.min(Loads::Jit)
                    } else {
                        loads
                    },
                    profiler: settings.profiler,
                    sampling: gpu.and_then(|gpu| settings.profiler.samples_on(gpu)),
                    toolkit: settings.cuda.or_else(|| image.contents.as_ref()?.toolkit),
                    ptx: view.ptx_of(lines),
                    lines,
                    slow,
                    optimized,
                    missing_files: Vec::new(),
                    changed_files: Vec::new(),
                    has_found_file: false,
                    records_sizes: true,
                    storage: Default::default(),
                    lacks_counts: launch
                        .is_some_and(|launch| launch.has_code && !launch.has_counts),
                    likely_mapping: None,
                    dependency: if settings.kernels.is_empty() {
                        owner
                    } else {
                        None
                    },
                    unusable_link: role.unusable_link,
                    ran_with_added_lines: settings.adds_lines,
                };
                verdict.compare_sources(files, self.input);
                if launch.is_some_and(|launch| !launch.has_code) {
                    verdict.lines = LineState::Unknown;
                    verdict.ptx = PtxView::Unknown;
                    verdict.loads = Loads::Unknown;
                }
                self.keep(verdict);
            }
        }
    }

    fn keep(&mut self, verdict: Verdict<'a>) {
        let key = (verdict.gpu, &*verdict.function.mangled);
        let place = *self.places.entry(key).or_insert(self.verdicts.len());
        match self.verdicts.get_mut(place) {
            Some(known) if verdict.outranks(known, self.settings.goal) => *known = verdict,
            Some(_) => {}
            None => self.verdicts.push(verdict),
        }
    }
}

/// The image that `gpu` loads. If the GPU can load no image, returns one image anyway, so that the
/// kernels can be listed. If no GPU is named, returns every image.
fn images_for(module: &Module, gpu: Option<Capability>) -> Vec<(&Image, Loads)> {
    let is_opaque = module.codes().all(|code| code.kind == CodeKind::Lto);
    let is_readable = |image: &&Image| is_opaque || image.contents.is_some();
    let readable = module.images.iter().filter(is_readable);
    let Some(gpu) = gpu else {
        return readable.map(|image| (image, Loads::Unknown)).collect();
    };
    match best_for(gpu, readable.clone().map(|image| image.code)) {
        Some(code) => {
            let loads = match code.kind {
                CodeKind::Cubin => Loads::Native,
                CodeKind::Ptx | CodeKind::Lto => Loads::Jit,
            };
            let loaded = readable.filter(|image| image.code == code);
            loaded.map(|image| (image, loads)).collect()
        }
        None => readable.take(1).map(|image| (image, Loads::No)).collect(),
    }
}

impl<'a> Verdict<'a> {
    fn compare_sources(&mut self, mut files: Vec<&'a SourceFile>, input: &'a Input) {
        self.records_sizes = files.iter().all(|file| file.size.is_some());
        let elsewhere = files
            .iter()
            .filter_map(|file| Some((file, input.sources.get(&file.path)?.storage)));
        for (file, storage) in elsewhere {
            if storage > self.storage && !libraries::is_system_header(&file.path) {
                self.storage = storage;
            }
        }
        if files
            .iter()
            .all(|file| is_as_built(file, input) == Some(true))
        {
            return;
        }
        // System and toolkit headers count only if the kernel has no other source file.
        let is_own = |file: &&SourceFile| !libraries::is_system_header(&file.path);
        if files.iter().any(is_own) {
            files.retain(is_own);
        }
        let count = files.len();
        for file in files {
            match is_as_built(file, input) {
                None => self.missing_files.push(file),
                Some(false) => self.changed_files.push(file),
                Some(true) => {}
            }
        }
        self.has_found_file = self.missing_files.len() < count;
        let mut missing = self.missing_files.iter();
        self.likely_mapping = missing.find_map(|file| input.likely_mappings.get(&file.path));
    }
}

fn is_as_built(file: &SourceFile, input: &Input) -> Option<bool> {
    Some(input.sources.get(&file.path)?.is_as_built(file))
}
