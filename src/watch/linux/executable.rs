//! What an executable file can do, and so how it must be watched.

use super::observer::is_of_no_interest;
use super::process::WatchedProcess;
use crate::base::{disk, file_name};
use crate::binaries::linked_libraries;
use crate::watch::folder::Setup;
use crate::watch::names;
use object::read::elf::{ElfFile64, ProgramHeader};
use object::{Endianness, Object, ObjectSymbol};
use rustc_hash::FxHashMap;
use std::os::unix::fs::MetadataExt;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Executable {
    /// It gains a privilege when it starts, as sudo does, but not while it is traced.
    Privileged,
    /// It may start programs where the helper library cannot see it, so it must be traced.
    Sealed,
    /// It uses other libraries than the C library, so NVRTC could be among them.
    Extensible,
    /// It can start programs through the C library.
    Starter,
    /// It can neither start a program nor load NVRTC.
    Inert,
}

/// Remembers each file by its device, its number and its time.
#[derive(Default)]
pub(super) struct Executables(FxHashMap<(u64, u64, i64, i64), Executable>);

impl Executables {
    pub(super) fn of(&mut self, process: &WatchedProcess) -> Executable {
        let path = process.entry("exe");
        let Ok(file) = path.metadata() else {
            return Executable::Sealed;
        };
        let key = (file.dev(), file.ino(), file.ctime(), file.ctime_nsec());
        *self.0.entry(key).or_insert_with(|| {
            let sets_id = file.mode() & (libc::S_ISUID | libc::S_ISGID) != 0;
            let has_capability =
                rustix::fs::getxattr(&path, "security.capability", &mut [0u8; 64]).is_ok();
            if !sets_id && !has_capability {
                let kind = disk::map(&path, kind_of);
                return kind.ok().flatten().unwrap_or(Executable::Sealed);
            }
            if rustix::process::geteuid().is_root() {
                // The loader may ignore `LD_AUDIT` for it.
                return Executable::Sealed;
            }
            Executable::Privileged
        })
    }
}

/// Tells the helper library not to call the tracer for an inert program, unless its name means something.
pub(super) fn ignore_from_now_on(process: &WatchedProcess, setup: &Setup) -> Option<()> {
    let name = file_name(process.arguments.first()?);
    if !is_of_no_interest(name) || !is_of_no_interest(&process.program) {
        return None;
    }
    let file = process.entry("exe").metadata().ok()?;
    let changed = (file.ctime() as u64)
        .wrapping_mul(1_000_000_000)
        .wrapping_add(file.ctime_nsec() as u64);
    let mark = format!("{}{:016x}{changed:016x}{name}", names::IGNORED, file.ino());
    std::fs::File::create_new(setup.run.join(mark))
        .ok()
        .map(drop)
}

const OWN_PROCESSOR: object::Architecture = if cfg!(target_arch = "x86_64") {
    object::Architecture::X86_64
} else {
    object::Architecture::Aarch64
};

/// `None` if the file does not show what it can do.
fn kind_of(bytes: &[u8]) -> Option<Executable> {
    let file = ElfFile64::<Endianness>::parse(bytes).ok()?;
    // Go makes its own system calls.
    if file.architecture() != OWN_PROCESSOR || file.section_by_name(".go.buildinfo").is_some() {
        return None;
    }
    let mut segments = file.elf_program_headers().iter();
    let Some(loader) =
        segments.find_map(|segment| segment.interpreter(file.endian(), bytes).ok()?)
    else {
        return static_kind(&file);
    };
    let needed = linked_libraries::read(bytes)?.needed;
    // Only glibc's loader knows `LD_AUDIT`.
    if memchr::memmem::find(loader, b"ld-linux").is_none() || needed.is_empty() {
        return None;
    }
    let symbols = || {
        file.dynamic_symbols()
            .filter_map(|symbol| symbol.name().ok())
    };
    if !needed.iter().all(|name| is_basic_library(name))
        || symbols().any(|name| matches!(name, "dlopen" | "dlmopen"))
    {
        return Some(Executable::Extensible);
    }
    if symbols().any(|name| name == "syscall" || starts_programs(name)) {
        return Some(Executable::Starter);
    }
    Some(Executable::Inert)
}

fn is_basic_library(name: &str) -> bool {
    ["libc.", "libm.", "ld-linux"]
        .iter()
        .any(|start| name.starts_with(start))
}

/// A static program has only the parts of the C library that it calls.
fn static_kind(file: &ElfFile64<Endianness>) -> Option<Executable> {
    let symbols = || file.symbols().filter_map(|symbol| symbol.name().ok());
    let has_c_library = symbols().any(|name| name == "__libc_start_main");
    if !has_c_library || symbols().any(|name| starts_programs(name.trim_start_matches('_'))) {
        return None;
    }
    Some(Executable::Inert)
}

fn starts_programs(function: &str) -> bool {
    let starts = ["execl", "execv", "fexecve", "posix_spawn", "pidfd_spawn"];
    matches!(function, "system" | "popen") || starts.iter().any(|start| function.starts_with(start))
}
