//! Detects which Python framework built a binary.

use crate::binaries::{self, Binary, Framework, Producer, linked_libraries};
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};

/// Detects the framework from the file's location, CuPy's checksum, or the linked libraries.
pub(crate) fn of_file(path: &Path, bytes: &[u8]) -> Option<Framework> {
    let lies_in = |folder: &str| path.components().any(|part| part.as_os_str() == folder);
    let links_torch = || {
        let needed = linked_libraries::read(bytes)
            .map(|dynamic| dynamic.needed)
            .unwrap_or_default();
        needed
            .iter()
            .any(|name| name.starts_with("libtorch_python") || name.starts_with("libc10"))
            && memchr::memmem::find(bytes, b"PyInit_").is_some()
    };
    match () {
        () if binaries::without_checksum(bytes).len() < bytes.len() || lies_in(".cupy") => {
            Some(Framework::CuPy)
        }
        () if lies_in(".triton") || path.with_extension("ttir").is_file() => {
            Some(Framework::Triton)
        }
        () if lies_in("torch_extensions") || links_torch() => Some(Framework::PyTorch),
        () => None,
    }
}

/// Detects Numba, whose array types appear in the mangled name of a kernel.
pub(crate) fn of_kernels(binary: &Binary) -> Option<Framework> {
    let is_numba = |name: &str| name.starts_with("_ZN6cudapy") || name.contains("7mutable7aligned");
    let first = binary
        .modules
        .first()?
        .functions()
        .find(|function| function.kernel)?;
    is_numba(&first.mangled).then_some(Framework::Numba)
}

/// Removes the PTX files that Triton stores next to its cubins. Only the cubins are loaded.
pub(crate) fn drop_intermediates(binaries: &mut Vec<Binary>) {
    let is_triton = |binary: &Binary, extension: &str| {
        binary.producer.as_ref().and_then(Producer::framework) == Some(Framework::Triton)
            && binary
                .path
                .extension()
                .is_some_and(|found| found == extension)
    };
    let cubins = binaries.iter().filter(|binary| is_triton(binary, "cubin"));
    let assembled: FxHashSet<PathBuf> = cubins
        .map(|cubin| cubin.path.with_extension("ptx"))
        .collect();
    binaries.retain(|binary| !assembled.contains(&binary.path));
}
