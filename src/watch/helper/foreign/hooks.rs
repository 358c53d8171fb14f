//! The stubs that stand in for the functions of other libraries.
//!
//! A stub saves the registers that hold arguments, calls `intercept`, restores them, and jumps to the
//! address that it returned. So it works for any function, also one with variable arguments or one
//! that never returns.

use super::memory::{Text, counted};
use super::system::by_processor;
use crate::{nvrtc, nvvm, starts};
use core::arch::naked_asm;
use core::ffi::c_int;
use core::sync::atomic::Ordering::{Acquire, Release};
use core::sync::atomic::{AtomicU8, AtomicUsize};

/// What happens before a function is called.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Hook {
    /// It starts a program in this process, or makes the process unable to reach the tracer.
    Replace,
    /// `execve`, whose arguments show which program it starts.
    Execve,
    /// It starts a program in a new process.
    Spawn,
    /// It makes the process that of the user in its first argument.
    SetUser,
    /// `syscall`.
    SystemCall,
    /// It opens the path in its first argument.
    Open,
    /// It opens the path in its second argument.
    OpenAt,
    CreateProgram,
    CompileProgram,
    DestroyProgram,
    /// These write the size of a program's code, and then that code, to their second argument.
    MeasureCubin,
    MeasurePtx,
    ReadCubin,
    ReadPtx,
    /// Another function of NVRTC, which reads a result of the program in its first argument.
    ReadProgram,
    /// Another function of NVRTC, which prepares the program in its first argument.
    PrepareProgram,
    AddModule,
}

const STUB_COUNT: usize = 256;
const STUB_BYTES: usize = 16;

struct Slot {
    function: AtomicUsize,
    hook: AtomicU8,
}

static SLOTS: [Slot; STUB_COUNT] = [const {
    Slot {
        function: AtomicUsize::new(0),
        hook: AtomicU8::new(0),
    }
}; _];

/// The address of the stub for a function. The loader's lock keeps other threads out.
///
/// # Safety
/// `function` must be the address of a function with the arguments that `hook` expects.
pub(super) unsafe fn stub(function: usize, hook: Hook) -> Option<usize> {
    let is_usable = |slot: &Slot| match slot.function.load(Acquire) {
        0 => true,
        known => known == function && slot.hook.load(Acquire) == hook as u8,
    };
    let index = SLOTS.iter().position(is_usable)?;
    let slot = SLOTS.get(index)?;
    slot.hook.store(hook as u8, Release);
    slot.function.store(function, Release);
    let first = (stubs as *const () as usize).next_multiple_of(STUB_BYTES);
    Some(first + index * STUB_BYTES)
}

/// The registers that a stub saved.
#[repr(C)]
struct Frame {
    arguments: [usize; 6],
    other_registers: [usize; by_processor(1, 3)],
    return_address: usize,
}

#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
extern "C" fn stubs() {
    naked_asm!(
        ".set stub_index, 0",
        ".rept {count}",
        ".balign {bytes}",
        "endbr64; mov r11d, offset stub_index; jmp 2f",
        ".set stub_index, stub_index + 1",
        ".endr",
        "2: push rax; push r9; push r8; push rcx; push rdx; push rsi; push rdi",
        "mov rdi, r11; mov rsi, rsp; call {intercept}; mov r11, rax",
        "pop rdi; pop rsi; pop rdx; pop rcx; pop r8; pop r9; pop rax",
        "jmp r11",
        count = const STUB_COUNT,
        bytes = const STUB_BYTES,
        intercept = sym intercept,
    )
}

#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
extern "C" fn stubs() {
    naked_asm!(
        ".set stub_index, 0",
        ".rept {count}",
        ".balign {bytes}",
        "bti c; mov x17, stub_index; b 2f",
        ".set stub_index, stub_index + 1",
        ".endr",
        "2: stp x0, x1, [sp, -80]!; stp x2, x3, [sp, 16]; stp x4, x5, [sp, 32]",
        "stp x6, x7, [sp, 48]; stp x8, x30, [sp, 64]",
        "mov x0, x17; mov x1, sp; bl {intercept}; mov x16, x0",
        "ldp x8, x30, [sp, 64]; ldp x6, x7, [sp, 48]",
        "ldp x4, x5, [sp, 32]; ldp x2, x3, [sp, 16]; ldp x0, x1, [sp], 80",
        "br x16",
        count = const STUB_COUNT,
        bytes = const STUB_BYTES,
        intercept = sym intercept,
    )
}

/// A function of NVRTC or NVVM. Each takes at most six numbers or pointers, and returns a status.
#[derive(Clone, Copy)]
struct Function(unsafe extern "C" fn(usize, usize, usize, usize, usize, usize) -> c_int);

impl Function {
    /// # Safety
    /// The function must accept the arguments.
    unsafe fn call(self, [a, b, c, d, e, f]: [usize; 6]) -> c_int {
        // SAFETY: The caller vouches for the arguments, and a function ignores further registers.
        unsafe { self.0(a, b, c, d, e, f) }
    }
}

/// The stub jumps here if the hook has made the call itself.
extern "C" fn first_argument(status: usize) -> usize {
    status
}

/// Returns the address that the stub jumps to.
unsafe extern "C" fn intercept(slot: usize, frame: &mut Frame) -> usize {
    // SAFETY: A stub is handed out only after its slot is set.
    let (address, hook) = unsafe {
        let slot = SLOTS.get_unchecked(slot);
        let hook = core::mem::transmute::<u8, Hook>(slot.hook.load(Acquire));
        (slot.function.load(Acquire), hook)
    };
    // SAFETY: `stub` was given a function of this hook's type, and the frame has its arguments.
    match unsafe {
        run_hook(
            hook,
            core::mem::transmute::<usize, Function>(address),
            frame,
        )
    } {
        None => address,
        Some(status) => {
            frame.arguments[0] = status as usize;
            first_argument as *const () as usize
        }
    }
}

/// Returns the function's status, or `None` if it must still be called with the frame's arguments.
///
/// # Safety
/// The frame must hold the arguments of a call of `real`, which must be of the type of `hook`.
unsafe fn run_hook(hook: Hook, real: Function, frame: &mut Frame) -> Option<c_int> {
    let [first, second, third, ..] = frame.arguments;
    let caller = frame.return_address;
    // SAFETY: The types are those in the headers of glibc, NVRTC and NVVM.
    unsafe {
        match hook {
            Hook::Replace => starts::before_replacing(),
            Hook::Execve => {
                let name = (second as *const Text).as_ref().unwrap_or(&Text::NULL);
                starts::before_execve(Text::at(first), *name);
            }
            Hook::Spawn => starts::before_spawning(),
            Hook::SystemCall if super::starts_program(first) => starts::before_replacing(),
            Hook::SetUser if first as u32 != super::user_id() => starts::before_replacing(),
            Hook::SystemCall | Hook::SetUser => {}
            Hook::Open => crate::opened(Text::at(first).bytes()),
            Hook::OpenAt => crate::opened(Text::at(second).bytes()),
            Hook::CreateProgram => return create(real, frame.arguments, caller),
            Hook::CompileProgram => {
                let options = counted(third as *const Text, (second as c_int).max(0) as usize);
                return nvrtc::compile(first, options, caller, |program, options| {
                    real.call([program, options.len(), options.as_ptr() as usize, 0, 0, 0])
                });
            }
            Hook::DestroyProgram => {
                let program = (first as *const usize).as_ref()?;
                let mut twin = nvrtc::forget(*program)?;
                real.call([&raw mut twin as usize, 0, 0, 0, 0, 0]);
            }
            Hook::MeasureCubin | Hook::MeasurePtx | Hook::ReadCubin | Hook::ReadPtx => {
                return read_code(hook, real, first, second);
            }
            Hook::ReadProgram => frame.arguments[0] = nvrtc::with_results(first),
            Hook::PrepareProgram => {
                let mut arguments = frame.arguments;
                arguments[0] = nvrtc::twin_of(first)?;
                let status = real.call(arguments);
                // NVRTC refuses to prepare a program that it has compiled.
                if nvrtc::with_results(first) != first {
                    return Some(status);
                }
            }
            Hook::AddModule => {
                let changed = nvvm::add_module(counted(second as *const u8, third), caller)?;
                frame.arguments[1] = changed.as_ptr() as usize;
                return Some(real.call(frame.arguments));
            }
        }
    }
    None
}

/// # Safety
/// These must be a function of the type of `hook`, and its arguments.
unsafe fn read_code(hook: Hook, real: Function, program: usize, result: usize) -> Option<c_int> {
    let size = nvrtc::code_size(program, hook)?;
    // SAFETY: If NVRTC returns 0, it has written a size, or as many bytes as it said for this compile.
    unsafe {
        let status = real.call([nvrtc::with_results(program), result, 0, 0, 0, 0]);
        match hook {
            _ if status != 0 || result == 0 => {}
            Hook::MeasureCubin | Hook::MeasurePtx => size.store(*(result as *const usize), Release),
            _ => _ = nvrtc::keep_code(counted(result as *const u8, size.load(Acquire))),
        }
        Some(status)
    }
}

/// # Safety
/// These must be `nvrtcCreateProgram` and its arguments.
unsafe fn create(real: Function, arguments: [usize; 6], caller: usize) -> Option<c_int> {
    let [handle, source, name, count, headers, header_names] = arguments;
    let header_count = (count as c_int).max(0) as usize;
    // SAFETY: Both arrays have `count` items, NVRTC copies the texts, and it has set the handle if it
    // returns 0.
    unsafe {
        let status = real.call(arguments);
        if status != 0 {
            return Some(status);
        }
        let program = nvrtc::Program {
            handle: *(handle as *const usize),
            source: Text::at(source),
            name: Text::at(name),
            headers: counted(headers as *const Text, header_count),
            header_names: counted(header_names as *const Text, header_count),
        };
        nvrtc::created(&program, caller, |source, headers| {
            let mut twin = 0;
            let status = real.call([
                &raw mut twin as usize,
                source.address(),
                name,
                count,
                headers.as_ptr() as usize,
                header_names,
            ]);
            if status == 0 { Some(twin) } else { None }
        });
    }
    Some(0)
}
