//! Checks the images that each GPU would load, and keeps one verdict for each kernel and GPU.

use super::image::ImageView;
use super::linking::{Linking, Role};
use super::{LineState, Loads, PtxView, Verdict, ownership};
use crate::binaries::{Binary, Dependency, Function, Image, Launch, Module, SourceFile, is_named};
use crate::gpu::{Capability, CodeKind, best_for, libraries};
use crate::load::{Input, Settings};
use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

/// A placeholder for the functions of an LTO input, whose names cannot be read.
static OPAQUE: LazyLock<Function> = LazyLock::new(|| Function {
    mangled: "(LTO input)".into(),
    ..Function::default()
});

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
    input
        .binaries
        .iter()
        .for_each(|binary| judge_binary(binary, input, settings, &mut verdicts));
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
                judge.module(index, gpu, &role, role.linked.then_some(&linking));
            }
        }
    }
}

impl<'a> Judge<'a, '_> {
    fn module(
        &mut self,
        index: usize,
        gpu: Option<Capability>,
        role: &Role,
        inputs: Option<&Linking<'a>>,
    ) {
        let (binary, settings, module) = (self.binary, self.settings, &self.binary.modules[index]);
        let is_wanted = |function: &&Function| {
            role.keeps(function)
                && (settings.kernels.is_empty()
                    || settings
                        .kernels
                        .iter()
                        .any(|name| is_named(&function.mangled, name)))
        };
        for (image, loads) in images_for(module, gpu) {
            let view = ImageView::new(module, image, inputs);
            let opaque = image.contents.is_none().then_some(&*OPAQUE);
            for function in view.subjects(settings.goal).chain(opaque).filter(is_wanted) {
                let launch = binary
                    .profile
                    .as_ref()
                    .map(|_| self.launches.get(&(index, &*function.mangled, gpu)));
                if matches!(launch, Some(None)) {
                    continue;
                }
                let launch = launch.flatten();
                let ((lines, files), (slow, optimized)) =
                    (view.lines_of(function), view.speed_of(function));
                let by_driver =
                    role.linked_by_driver || launch.is_some_and(|launch| launch.is_jit_compiled);
                let library =
                    || self.owners[index].or_else(|| ownership::kernel_owner(binary, function));
                let owner = binary
                    .dependency
                    .or_else(|| library().map(Dependency::Named));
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
                    likely_mapping: None,
                    dependency: owner.filter(|_| settings.kernels.is_empty()),
                    unusable_link: role.unusable_link,
                };
                verdict.compare_sources(files, self.input);
                if launch.is_some_and(|launch| !launch.has_code) {
                    (verdict.lines, verdict.ptx, verdict.loads) =
                        (LineState::Unknown, PtxView::Unknown, Loads::Unknown);
                }
                self.keep(verdict);
            }
        }
    }

    fn keep(&mut self, verdict: Verdict<'a>) {
        let place = *self
            .places
            .entry((verdict.gpu, &verdict.function.mangled))
            .or_insert(self.verdicts.len());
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
    let readable = module
        .images
        .iter()
        .filter(|image| is_opaque || image.contents.is_some());
    let Some(gpu) = gpu else {
        return readable.map(|image| (image, Loads::Unknown)).collect();
    };
    match best_for(gpu, readable.clone().map(|image| image.code)) {
        Some(code) => {
            let loads = if code.kind == CodeKind::Cubin {
                Loads::Native
            } else {
                Loads::Jit
            };
            readable
                .filter(|image| image.code == code)
                .map(|image| (image, loads))
                .collect()
        }
        None => readable.take(1).map(|image| (image, Loads::No)).collect(),
    }
}

impl<'a> Verdict<'a> {
    fn compare_sources(&mut self, mut files: Vec<&'a SourceFile>, input: &'a Input) {
        let is_as_built = |file: &SourceFile| {
            input
                .sources
                .get(&file.path)
                .map(|found| file.size.is_none_or(|size| size == found.size))
        };
        if files.iter().all(|file| is_as_built(file) == Some(true)) {
            return;
        }
        // System and toolkit headers count only if the kernel has no other source file.
        if files
            .iter()
            .any(|file| !libraries::is_system_header(&file.path))
        {
            files.retain(|file| !libraries::is_system_header(&file.path));
        }
        self.missing_files = files
            .iter()
            .copied()
            .filter(|file| is_as_built(file).is_none())
            .collect();
        self.likely_mapping = self
            .missing_files
            .iter()
            .find_map(|file| input.likely_mappings.get(&file.path));
        self.changed_files = files
            .iter()
            .copied()
            .filter(|file| is_as_built(file) == Some(false))
            .collect();
    }
}
