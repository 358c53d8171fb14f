//! Recognizes the kernels that NVIDIA's static libraries add to a program.
//!
//! A kernel name alone is weak evidence, because a user's kernel can have a similar name. So a
//! module belongs to a library only if the program also contains the library's marker string, and
//! the module is packaged the way NVIDIA packages its code.

use crate::binaries::{Binary, Function, Module};
use crate::gpu::CodeKind;
use crate::gpu::libraries::{self, StaticLibrary};

fn candidates(binary: &Binary) -> impl Iterator<Item = &'static StaticLibrary> + Clone {
    let table = if binary.static_libraries.is_empty() {
        &[]
    } else {
        libraries::static_libraries()
    };
    table
        .iter()
        .filter(|library| binary.static_libraries.contains(&library.name.as_str()))
}

/// Whether the module is packaged like NVIDIA's libraries: it has no source file name, and its
/// cubins are all compressed or cover many architectures.
fn looks_shipped(module: &Module) -> bool {
    const MANY: usize = 6;
    let images = || module.images.iter();
    let cubins = || images().filter(|image| image.code.kind == CodeKind::Cubin);
    images().all(|image| image.identifier.is_empty())
        && (module.is_embedded
            || cubins().all(|cubin| cubin.compressed)
            || cubins().count() >= MANY)
}

fn kernels(module: &Module) -> impl Iterator<Item = &str> + Clone {
    module
        .functions()
        .filter(|function| function.kernel)
        .map(|kernel| &*kernel.mangled)
}

/// The library that each module came from, if any.
pub(crate) fn static_owners(binary: &Binary) -> Vec<Option<&'static str>> {
    let mut owners: Vec<_> = binary
        .modules
        .iter()
        .map(|module| module_owner(binary, module))
        .collect();
    if binary.profile.is_some() {
        return owners;
    }

    // Users also instantiate CUB and CUTLASS kernels. The linker places the modules of a library
    // together, so such a module belongs to a library only if it is between two of its modules.
    let is_specific = |module: &Module| kernels(module).next().is_some() && !is_generic(module);
    let distinct: Vec<usize> = (0..owners.len())
        .filter(|&index| owners[index].is_some() || is_specific(&binary.modules[index]))
        .collect();
    for pair in distinct.windows(2) {
        let owner = owners[pair[0]];
        if owner == owners[pair[1]] {
            owners[pair[0]..pair[1]].fill(owner);
        }
    }
    owners
}

/// A report contains only the cubins, without their packaging. So for a report, the evidence is
/// the kernel names and the absence of line information.
fn is_shipped(binary: &Binary, module: &Module) -> bool {
    if binary.profile.is_some() {
        module.functions().all(|function| function.rows == 0)
    } else {
        looks_shipped(module)
    }
}

fn profiled_owner(binary: &Binary, module: &Module) -> Option<&'static str> {
    if binary.profile.is_none() || !is_shipped(binary, module) {
        return None;
    }
    libraries::profiled_owner(kernels(module))
}

fn module_owner(binary: &Binary, module: &Module) -> Option<&'static str> {
    let mut marked =
        candidates(binary).filter(|library| library.marker.is_some() && is_shipped(binary, module));
    marked
        .find(|library| kernels(module).any(|kernel| library.kernels.is_in(kernel)))
        .map(|library| library.name.as_str())
        .or_else(|| profiled_owner(binary, module))
}

fn is_generic(module: &Module) -> bool {
    looks_shipped(module)
        && kernels(module)
            .all(|name| name.starts_with("_ZN3cub") || name.starts_with("_ZN7cutlass"))
}

/// The library that a single function came from. This is for libraries whose relocatable code is
/// linked into the user's own image, where the module does not identify the owner.
pub(crate) fn kernel_owner(binary: &Binary, function: &Function) -> Option<&'static str> {
    let mut unmarked =
        candidates(binary).filter(|library| library.marker.is_none() && function.rows == 0);
    unmarked
        .find(|library| library.kernels.is_in(&function.mangled))
        .map(|library| library.name.as_str())
}
