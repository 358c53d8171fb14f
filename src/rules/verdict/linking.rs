//! Matches the device-linked images of a binary to their relocatable inputs.
//!
//! With `-rdc`, a binary can contain a kernel twice: in its relocatable input, and in the output of
//! the device link. Only one copy runs. If the output supports the GPU, the output gets the
//! verdict, and the inputs show how each function was compiled. Otherwise the driver links the
//! inputs when the program loads, so the inputs get the verdict.

use crate::binaries::{Binary, Function, Image, Module};
use crate::gpu::{Arch, Capability, Code, CodeKind, best_for};
use rustc_hash::{FxHashMap, FxHashSet};

pub(crate) struct Linking<'a> {
    modules: &'a [Module],
    /// Where each function of the inputs is defined.
    definitions: FxHashMap<&'a str, Vec<Definition<'a>>>,
    /// For each module, whether it is the output of a device link.
    linked: Vec<bool>,
    /// The kernels that the linker kept.
    kept: FxHashSet<&'a str>,
    /// The target architectures of the device link. Empty if there was no device link.
    link_targets: Vec<Arch>,
    /// Whether an LTO-only input was compiled without `-lineinfo`. Its function names cannot be
    /// read, so any linked function may come from that input.
    pub has_opaque_input_without_lines: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Definition<'a> {
    pub module: &'a Module,
    pub image: &'a Image,
    pub function: &'a Function,
}

/// How a module is linked before it runs.
#[derive(Default)]
pub(crate) struct LinkRole<'l> {
    pub linked: bool,
    pub linked_by_driver: bool,
    pub unusable_link: Option<Arch>,
    /// If set, only these kernels count, because the device link removed the others.
    only: Option<&'l FxHashSet<&'l str>>,
}

impl LinkRole<'_> {
    pub(crate) fn keeps(&self, function: &Function) -> bool {
        let is_kept = |kept: &FxHashSet<&str>| kept.contains(&*function.mangled);
        !function.kernel || self.only.is_none_or(is_kept)
    }
}

pub(crate) fn lto_has_lines(image: &Image) -> bool {
    image.options.contains("-generate-line-info")
}

fn is_opaque(module: &Module) -> bool {
    module.relocatable && module.codes().all(|code| code.kind == CodeKind::Lto)
}

fn is_opaque_without_lines(module: &Module) -> bool {
    is_opaque(module) && !module.images.iter().all(lto_has_lines)
}

impl<'a> Linking<'a> {
    pub(crate) fn of(binary: &'a Binary) -> Self {
        let modules = binary.modules.as_slice();
        let mut definitions = FxHashMap::<_, Vec<_>>::default();
        for module in modules.iter().filter(|module| module.relocatable) {
            for image in &module.images {
                for function in image.functions() {
                    let known = definitions.entry(&*function.mangled).or_default();
                    known.push(Definition {
                        module,
                        image,
                        function,
                    });
                }
            }
        }
        let has_opaque = modules.iter().any(is_opaque);
        let has_inputs = has_opaque || !definitions.is_empty();
        // The identifier of a compiled image is its source file. The identifier of a linked image
        // is empty, `lto`, or a list that ends with a space.
        let could_be_linked = |module: &Module| {
            has_inputs && !module.relocatable && module.images.iter().all(is_link_output)
        };
        let from_inputs =
            |function: &Function| has_opaque || definitions.contains_key(&*function.mangled);
        let is_output = |module: &Module| {
            let mut kernels = module.functions().filter(|function| function.kernel);
            could_be_linked(module) && kernels.all(from_inputs)
        };
        let linked: Vec<bool> = modules.iter().map(is_output).collect();
        let outputs = modules
            .iter()
            .zip(&linked)
            .filter(|(_, is_linked)| **is_linked)
            .map(|(module, _)| module);
        let kept = outputs.clone().flat_map(Module::functions);
        let codes = outputs.flat_map(Module::codes);
        Self {
            kept: kept.map(|function| &*function.mangled).collect(),
            link_targets: codes.map(|code| code.arch).collect(),
            has_opaque_input_without_lines: modules.iter().any(is_opaque_without_lines),
            modules,
            definitions,
            linked,
        }
    }

    pub(crate) fn definitions(&self, name: &str) -> &[Definition<'a>] {
        self.definitions.get(name).map_or(&[], Vec::as_slice)
    }

    /// The functions that `caller` calls in the inputs of the link.
    pub(crate) fn callees(&self, caller: &Function) -> Vec<&'a Function> {
        let mut callees = Vec::new();
        for definition in self.definitions(&caller.mangled) {
            let defined = definition.function;
            let siblings = definition.image.functions();
            callees.extend(defined.callees.iter().map(|&callee| &siblings[callee]));
            let names = defined.external_callees.iter();
            let external = names.filter_map(|name| self.definitions(name).first());
            callees.extend(external.map(|definition| definition.function));
        }
        callees
    }

    /// The role of a module on `gpu`. Returns `None` if other modules get the verdict instead.
    pub(crate) fn role(&self, index: usize, gpu: Option<Capability>) -> Option<LinkRole<'_>> {
        let module = &self.modules[index];
        let targets = || self.link_targets.iter().copied();
        let link_loads = gpu
            .is_none_or(|gpu| targets().any(|arch| Code::new(CodeKind::Cubin, arch).serves(gpu)));
        if !module.relocatable || self.link_targets.is_empty() {
            let inputs_stand_in = self.linked[index] && !link_loads && !self.definitions.is_empty();
            if inputs_stand_in {
                return None;
            }
            return Some(LinkRole {
                linked: self.linked[index],
                ..LinkRole::default()
            });
        }
        let is_usable = |target: &Arch| best_for(target.capability, module.codes()).is_some();
        let unusable_link = targets().find(|target| !is_usable(target));
        let was_linked = self.link_targets.iter().any(is_usable);
        if was_linked && link_loads {
            // The linked output gets the verdict. An LTO-only input without `-lineinfo` is still
            // reported, because its functions cannot be identified in the output.
            if !is_opaque_without_lines(module) {
                return None;
            }
            return Some(LinkRole::default());
        }
        // No linked image provides this code for the GPU, so the driver links it at load time.
        Some(LinkRole {
            linked: false,
            linked_by_driver: true,
            unusable_link,
            only: if was_linked { Some(&self.kept) } else { None },
        })
    }
}

fn is_link_output(image: &Image) -> bool {
    image.code.kind == CodeKind::Cubin
        && (matches!(image.identifier.as_str(), "" | "lto") || image.identifier.ends_with(' '))
}
