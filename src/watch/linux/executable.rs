//! What an executable file needs from a tracer.

use super::process::Process;
use crate::base::disk;
use crate::binaries::linked_libraries;
use object::{Object, ObjectSymbol};
use rustc_hash::FxHashMap;
use std::os::unix::fs::MetadataExt;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Executable {
    /// It gains a privilege when it starts, as sudo does, but not while it is traced.
    Privileged,
    /// It has LeakSanitizer, which traces the program's threads when the program ends.
    Sanitized,
    /// It uses libraries, so NVRTC could be among them.
    Extensible,
    Closed,
}

/// Remembers each file by its device, its number and its time.
#[derive(Default)]
pub(super) struct Executables(FxHashMap<(u64, u64, i64, i64), Executable>);

impl Executables {
    pub(super) fn of(&mut self, process: &Process) -> Executable {
        let path = process.entry("exe");
        let Ok(file) = path.metadata() else {
            return Executable::Closed;
        };
        let key = (file.dev(), file.ino(), file.ctime(), file.ctime_nsec());
        *self.0.entry(key).or_insert_with(|| {
            let has_capability =
                || rustix::fs::getxattr(&path, "security.capability", &mut [0u8; 64]).is_ok();
            let sets_id = file.mode() & (libc::S_ISUID | libc::S_ISGID) != 0;
            if !rustix::process::geteuid().is_root() && (sets_id || has_capability()) {
                return Executable::Privileged;
            }
            let kind = disk::map(&path, kind_of);
            kind.ok().flatten().unwrap_or(Executable::Closed)
        })
    }
}

pub(super) fn is_sanitizer(library: &str) -> bool {
    ["libasan.", "liblsan.", "clang_rt.asan", "clang_rt.lsan"]
        .iter()
        .any(|name| library.contains(name))
}

fn kind_of(bytes: &[u8]) -> Option<Executable> {
    let needed = linked_libraries::read(bytes)?.needed;
    let file = object::File::parse(bytes).ok()?;
    let has_symbol = |wanted: &str| {
        file.dynamic_symbols()
            .any(|symbol| symbol.name() == Ok(wanted))
    };
    let is_basic = |name: &String| {
        ["libc.", "libm.", "ld-linux"]
            .iter()
            .any(|start| name.starts_with(start))
    };
    Some(match () {
        () if needed.iter().any(|name| is_sanitizer(name)) => Executable::Sanitized,
        // clang links its sanitizers statically, and exports their functions.
        () if has_symbol("__lsan_do_leak_check") => Executable::Sanitized,
        () if !needed.iter().all(is_basic) || has_symbol("dlopen") => Executable::Extensible,
        () => Executable::Closed,
    })
}
