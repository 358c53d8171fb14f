//! Watches the modules that Numba and similar tools give to NVVM.

use crate::entry::Entry;
use crate::foreign::{Buffer, Hook};
use crate::text::{self, contains, same};
use crate::{LASTING, vendors};

pub(crate) fn hook_of(function: &[u8]) -> Option<Hook> {
    if same(function, b"nvvmAddModuleToProgram") {
        Some(Hook::AddModule)
    } else {
        None
    }
}

/// Records a module. Returns a module of the same length if NVVM must get that one instead.
pub(crate) fn add_module(module: &[u8], caller: usize) -> Option<Buffer> {
    if vendors::skips_compile_by(caller) {
        return None;
    }
    let is_bitcode = matches!(
        module,
        [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..]
    );
    if is_bitcode {
        Entry::new("NvvmBitcode").write();
        return None;
    }
    if contains(module, b"!\"kernel\"") || contains(module, b"ptx_kernel") {
        Entry::new("NvvmKernel")
            .directory()
            .handle(text::hash(module) as usize)
            .flag("has_lines", contains(module, b"!DICompileUnit"))
            .write();
    }
    LASTING.value()?;
    linkable_with_nvrtc(module)
}

/// A module with lines states the version of their format, and what a link does if versions differ.
/// Numba asks for a warning (2) and NVRTC for an error (1), and LTO refuses to join the two.
fn linkable_with_nvrtc(module: &[u8]) -> Option<Buffer> {
    let at = text::find(module, b"2, !\"Debug Info Version\"")?;
    let changed = Buffer::of(&[module.get(..at)?, b"1", module.get(at + 1..)?]);
    changed.whole()?;
    Some(changed)
}
