//! The functions that the loader calls. See `rtld-audit(7)`.

use super::library::Library;
use super::memory::{Text, until};
use core::ffi::{c_int, c_uint};
use core::ptr;
use core::sync::atomic::Ordering::{Acquire, Release};
use core::sync::atomic::{AtomicPtr, AtomicUsize};

type Texts = *mut Text<'static>;

/// Both are null once the program's own libraries are loaded.
static ARGUMENTS: AtomicPtr<Text> = AtomicPtr::new(ptr::null_mut());
static ENVIRONMENT: AtomicPtr<Text> = AtomicPtr::new(ptr::null_mut());
static THREAD_LOCAL_ROOM: AtomicUsize = AtomicUsize::new(0);

#[used]
// SAFETY: glibc calls each function in this section with the arguments of `main`.
#[unsafe(link_section = ".init_array")]
static START: unsafe extern "C" fn(c_int, Texts, Texts) = start;

unsafe extern "C" fn start(_: c_int, arguments: Texts, environment: Texts) {
    ARGUMENTS.store(arguments, Release);
    ENVIRONMENT.store(environment, Release);
    let count = texts(&ENVIRONMENT).len();
    let own_count = crate::start(texts(&ARGUMENTS), texts(&ENVIRONMENT));
    // SAFETY: The array has `count` items and a null pointer, and no code of the program has run.
    unsafe { shorten(environment.cast(), count, own_count) };
}

/// Ends the environment after `kept` of its `count` variables.
///
/// Some runtimes, such as Go's, expect the auxiliary vector right after the environment. So the freed
/// words become entries of that vector that mean nothing, and their number must be even.
///
/// # Safety
/// `environment` must have `count` items and a null pointer.
unsafe fn shorten(environment: *mut usize, count: usize, kept: usize) {
    const AT_IGNORE: usize = 1;
    if kept >= count || !(count - kept).is_multiple_of(2) {
        return;
    }
    // SAFETY: No index is above `count`.
    unsafe {
        environment.add(kept).write(0);
        for index in kept..count {
            environment.add(index + 1).write(AT_IGNORE);
        }
    }
}

fn texts(array: &AtomicPtr<Text<'static>>) -> &'static [Text<'static>] {
    // SAFETY: The array ends with a null pointer, and is set only until the program's code runs.
    unsafe { until(array.load(Acquire), |text| text.address() == 0) }
}

// SAFETY: Only the loader looks for the `la_` names, and it looks only in this library.
#[unsafe(no_mangle)]
extern "C" fn la_version(version: c_uint) -> c_uint {
    // Version 2 came with glibc 2.35. An older glibc may ignore the request for a larger reserve.
    let room = if version < 2 {
        1024
    } else {
        crate::names::THREAD_LOCAL_RESERVE - 2048
    };
    THREAD_LOCAL_ROOM.store(room, Release);
    version.min(2)
}

// SAFETY: As for `la_version`.
#[unsafe(no_mangle)]
extern "C" fn la_activity(_: usize, activity: c_uint) {
    const CONSISTENT: c_uint = 0;
    if activity == CONSISTENT {
        ARGUMENTS.store(ptr::null_mut(), Release);
        ENVIRONMENT.store(ptr::null_mut(), Release);
    }
}

// SAFETY: As for `la_version`.
#[unsafe(no_mangle)]
extern "C" fn la_objopen(library: &Library, _: isize, _: usize) -> c_uint {
    const AUDIT_NO_BINDINGS: c_uint = 0;
    if !ARGUMENTS.load(Acquire).is_null() {
        let needed = library.reserved_bytes().unwrap_or(0);
        match THREAD_LOCAL_ROOM.load(Acquire).checked_sub(needed) {
            Some(room) => THREAD_LOCAL_ROOM.store(room, Release),
            None => _ = crate::step_aside(texts(&ARGUMENTS), texts(&ENVIRONMENT)),
        }
    }
    crate::loaded(library);
    AUDIT_NO_BINDINGS
}
