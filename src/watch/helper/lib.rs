//! The library that `run` names in `LD_AUDIT`. It lets a program run untraced: it calls the tracer
//! back before the program starts another one, and it watches the calls to NVRTC and NVVM.
//!
//! `build.rs` compiles it as a crate of its own. It uses no C library, because the loader would load
//! a second copy of that into each process. If anything here fails, the call goes through unchanged.

#![no_std]
#![no_builtins]

mod entry;
mod foreign;
mod names;
mod nvrtc;
mod nvvm;
mod starts;
mod text;
mod vendors;

use core::sync::atomic::AtomicBool;
use core::sync::atomic::Ordering::Relaxed;
use entry::Entry;
use foreign::{Buffer, Hook, Library, List, Setting, Text};
use text::{after, ends_with, file_name, same, value_of};

static RUN: Setting = Setting::new(names::RUN);
static LASTING: Setting = Setting::new(names::LASTING);
static LIBRARIES: Setting = Setting::new(names::LIBRARIES);
static VENDORS: Setting = Setting::new(names::VENDORS);
static LINEAGE: Setting = Setting::new(names::LINEAGE);
/// Whether a tracer gave this library to the program. Otherwise it comes with the environment.
static HAS_TRACER: AtomicBool = AtomicBool::new(false);
/// Whether the program has loaded the CUDA driver.
static USES_GPU: AtomicBool = AtomicBool::new(false);

/// Returns how many of the variables are the program's own.
fn start(arguments: &[Text], environment: &[Text]) -> usize {
    let is_marker = |setting: &Text| value_of(names::HIDDEN, &[*setting]).is_some();
    let marker = environment.iter().position(is_marker);
    let ours = environment.get(marker.unwrap_or(0)..).unwrap_or_default();
    for setting in [&RUN, &LASTING, &LIBRARIES, &VENDORS, &LINEAGE] {
        setting.keep(ours);
    }
    HAS_TRACER.store(marker.is_some(), Relaxed);
    if marker.is_none() {
        starts::relay(arguments, environment);
    }
    marker.unwrap_or(environment.len())
}

/// With an audit library, glibc takes the thread-local memory of a program's libraries from a small
/// reserve, and fails if they need more, as jemalloc can. No code of the program has run yet, so it
/// is started again without this library.
fn step_aside(arguments: &[Text], environment: &[Text]) -> Option<()> {
    let program = foreign::own_program()?;
    Entry::new("Unwatched")
        .text("program", file_name(&program))
        .write();
    let mut words = List::new();
    words.extend(arguments);
    if HAS_TRACER.load(Relaxed) {
        foreign::replace_process(program.text()?, words, environment);
        return None;
    }
    let mut libraries = value_of("LD_AUDIT", environment)?.splitn(2, |&byte| byte == b':');
    let others = Buffer::of(&[b"LD_AUDIT=", libraries.nth(1).unwrap_or_default()]);
    let mut variables = List::new();
    for &setting in environment {
        if value_of("LD_AUDIT", &[setting]).is_none() {
            variables.push(setting);
        }
    }
    variables.push(others.text()?);
    foreign::replace_process(program.text()?, words, variables.items()?);
    None
}

fn in_run_folder(name: &str) -> Option<Buffer> {
    Some(Buffer::of(&[RUN.value()?, b"/", name.as_bytes()]))
}

fn loaded(library: &Library) {
    let name = file_name(library.path());
    if after(name, b"libc.so").is_some() {
        watch_c_library(library);
    }
    if library.defines(b"nvrtcCompileProgram") {
        redirect_compiler(library, nvrtc::hook_of);
    }
    if library.defines(b"nvvmAddModuleToProgram") {
        redirect_compiler(library, nvvm::hook_of);
    }
    let mut reported = text::items(LIBRARIES.value().unwrap_or_default());
    if !name.is_empty() && reported.any(|wanted| same(wanted, name)) {
        Entry::new("Library").text("name", name).write();
    }
    opened(library.path());
    if USES_GPU.load(Relaxed) {
        report_code(library);
    } else if after(name, b"libcuda.so").is_some() {
        USES_GPU.store(true, Relaxed);
        for library in library.and_earlier() {
            report_code(library);
        }
    }
}

/// Reports a file that a profiled kernel may have come from.
fn report_code(library: &Library) {
    let program = foreign::own_program();
    let path = match (library.path(), &program) {
        ([], Some(program)) => program,
        (path, _) => path,
    };
    Entry::new("Loaded").directory().text("path", path).write();
}

fn redirect_compiler(library: &Library, hook_of: fn(&[u8]) -> Option<Hook>) {
    if library.redirect_each(hook_of).is_none() {
        Entry::new("Unwatched")
            .text("program", file_name(library.path()))
            .write();
    }
}

fn watch_c_library(library: &Library) {
    const OPENERS: &[(&[u8], Hook)] = &[
        (b"open", Hook::Open),
        (b"open64", Hook::Open),
        (b"__open_2", Hook::Open),
        (b"__open64_2", Hook::Open),
        (b"fopen", Hook::Open),
        (b"fopen64", Hook::Open),
        (b"openat", Hook::OpenAt),
        (b"openat64", Hook::OpenAt),
    ];
    if HAS_TRACER.load(Relaxed) && library.redirect(starts::HOOKS.iter().copied()).is_none() {
        // Nothing would report what the program starts, so it is traced from now on.
        starts::before_replacing();
    }
    if LASTING.value().is_some() {
        library.redirect(OPENERS.iter().copied());
    }
}

/// Reports a file that may be a cached kernel. No compile shows whether such a kernel has lines.
fn opened(path: &[u8]) {
    let Some(lasting) = LASTING.value() else {
        return;
    };
    let is_in_our_caches = after(path, lasting)
        .and_then(|rest| after(rest, b"/"))
        .is_some_and(|rest| after(rest, names::CACHES.as_bytes()).is_some());
    // `sitecustomize.py` gives the last of these to the entries of cuda.core's cache.
    let endings: [&[u8]; 3] = [b".cubin", b".ptx", b".lineinfo"];
    if is_in_our_caches || endings.iter().any(|ending| ends_with(path, ending)) {
        Entry::new("Opened").directory().text("path", path).write();
    }
}
