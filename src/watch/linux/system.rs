//! The system calls of the tracer and of the signal relay that Rust has no safe form of. The safe
//! wrappers in other crates cannot pass on real-time signals, which glibc's threads use.

#![allow(unsafe_code)]

use libc::{c_int, c_long, c_void, pid_t};
use std::io;
use std::os::fd::{FromRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::Command;

fn checked(result: c_long) -> io::Result<c_long> {
    match result {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(result),
    }
}

/// # Safety
/// `data` must be what the request expects: a number, or a pointer to enough room.
unsafe fn ptrace(
    request: impl Into<c_long>,
    id: u32,
    address: usize,
    data: usize,
) -> io::Result<()> {
    // SAFETY: The caller vouches for `data`, and no request used here takes `address` as our pointer.
    checked(unsafe { libc::syscall(libc::SYS_ptrace, request.into(), id as pid_t, address, data) })
        .map(drop)
}

/// Traces a thread and everything that it starts, without stopping it. The threads are not killed if
/// the tracer dies.
pub(super) fn seize(id: u32) -> io::Result<()> {
    let options = libc::PTRACE_O_TRACEFORK
        | libc::PTRACE_O_TRACEVFORK
        | libc::PTRACE_O_TRACECLONE
        | libc::PTRACE_O_TRACEEXEC;
    // SAFETY: The data is a number.
    unsafe { ptrace(libc::PTRACE_SEIZE, id, 0, options as usize) }
}

#[derive(Clone, Copy)]
pub(super) enum Resume {
    /// Delivers this signal, unless it is 0.
    Continue(c_int),
    /// Leaves the thread stopped until it gets `SIGCONT`.
    StayStopped,
    Release,
}

/// A thread that was killed meanwhile cannot be resumed, and needs nothing.
pub(super) fn resume(id: u32, how: Resume) {
    let (request, signal) = match how {
        Resume::Continue(signal) => (libc::PTRACE_CONT, signal),
        Resume::StayStopped => (libc::PTRACE_LISTEN, 0),
        Resume::Release => (libc::PTRACE_DETACH, 0),
    };
    // SAFETY: The data is a number.
    let _ = unsafe { ptrace(request, id, 0, signal as usize) };
}

/// The id of the thread that was just created, or the former id of one that started a program.
pub(super) fn event_id(id: u32) -> Option<u32> {
    let mut message = 0u64;
    // SAFETY: The kernel writes one `unsigned long`.
    unsafe { ptrace(libc::PTRACE_GETEVENTMSG, id, 0, &raw mut message as usize) }.ok()?;
    Some(message as u32)
}

/// The process that sent a signal, or `None` if the kernel or the terminal did.
fn sender(signal: &libc::siginfo_t) -> Option<u32> {
    // SAFETY: These codes mean that the field is set.
    if !matches!(
        signal.si_code,
        libc::SI_USER | libc::SI_QUEUE | libc::SI_TKILL
    ) {
        return None;
    }
    Some(unsafe { signal.si_pid() } as u32)
}

/// A thread that has stopped or ended, with its status. It does not wait for one.
pub(super) fn next_event() -> Option<(u32, c_int)> {
    let mut status = 0;
    // SAFETY: The kernel writes one `int`.
    let id = unsafe { libc::waitpid(-1, &mut status, libc::__WALL | libc::WNOHANG) };
    if id <= 0 {
        return None;
    }
    Some((id as u32, status))
}

/// Ends this process as `signal` does by default, but with no core dump. It returns if the signal has
/// no effect, as in the first process of a container.
pub(crate) fn die_of(signal: c_int) {
    // A limit on the size would not stop a dump that goes to a program such as systemd-coredump.
    let _ = rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
    // SAFETY: The default action needs no handler, and the set is valid.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set_of(&[signal]), std::ptr::null_mut());
        libc::raise(signal);
    }
}

fn set_of(signals: &[c_int]) -> libc::sigset_t {
    // SAFETY: Zeros are an empty set.
    unsafe {
        let mut set = std::mem::zeroed();
        for &signal in signals {
            libc::sigaddset(&mut set, signal);
        }
        set
    }
}

pub(super) struct Registers(libc::user_regs_struct);

impl Registers {
    fn transfer(&mut self, request: impl Into<c_long>, id: u32) -> io::Result<()> {
        let mut buffer = libc::iovec {
            iov_base: (&raw mut self.0).cast::<c_void>(),
            iov_len: size_of::<Self>(),
        };
        // SAFETY: The kernel reads or writes at most `iov_len` bytes, and any bytes are valid registers.
        unsafe {
            ptrace(
                request,
                id,
                libc::NT_PRSTATUS as usize,
                &raw mut buffer as usize,
            )
        }?;
        // A 32-bit program has fewer bytes of registers.
        if buffer.iov_len != size_of::<Self>() {
            return Err(io::ErrorKind::Unsupported.into());
        }
        Ok(())
    }

    pub(super) fn of(id: u32) -> io::Result<Self> {
        // SAFETY: The structure has only integers.
        let mut registers = Self(unsafe { std::mem::zeroed() });
        registers.transfer(libc::PTRACE_GETREGSET, id)?;
        Ok(registers)
    }

    pub(super) fn store(&mut self, id: u32) -> io::Result<()> {
        self.transfer(libc::PTRACE_SETREGSET, id)
    }
}

#[cfg(target_arch = "x86_64")]
impl Registers {
    pub(super) fn stack_pointer(&mut self) -> &mut u64 {
        &mut self.0.rsp
    }

    /// Returns the address of the next instruction, and the code to put there.
    pub(super) fn prepare_execve(&mut self, arguments: [u64; 3]) -> (u64, &'static [u8]) {
        [self.0.rdi, self.0.rsi, self.0.rdx] = arguments;
        // mov eax, 59; syscall; ud2
        (self.0.rip, &[0xb8, 59, 0, 0, 0, 0x0f, 0x05, 0x0f, 0x0b])
    }
}

#[cfg(target_arch = "aarch64")]
impl Registers {
    pub(super) fn stack_pointer(&mut self) -> &mut u64 {
        &mut self.0.sp
    }

    /// Returns the address of the next instruction, and the code to put there.
    pub(super) fn prepare_execve(&mut self, arguments: [u64; 3]) -> (u64, &'static [u8]) {
        // The kernel still has to put the result of the first call in x0.
        self.0.regs[1..4].copy_from_slice(&[arguments[1], arguments[2], arguments[0]]);
        // mov x0, x3; mov x8, 221; svc 0; udf 0
        (
            self.0.pc,
            &[
                0xe0, 0x03, 0x03, 0xaa, 0xa8, 0x1b, 0x80, 0xd2, 0x01, 0, 0, 0xd4, 0, 0, 0, 0,
            ],
        )
    }
}

/// Signals that this thread takes one at a time, in place of their usual actions.
pub(super) struct HeldSignals {
    held: libc::sigset_t,
    earlier_mask: libc::sigset_t,
    earlier_child_action: libc::sighandler_t,
}

impl HeldSignals {
    /// `SIGCHLD` is always held.
    pub(super) fn hold(signals: &[c_int]) -> Self {
        // SAFETY: Zeros are an empty set, and the default action needs no handler.
        unsafe {
            let held = set_of(&[signals, &[libc::SIGCHLD]].concat());
            let mut earlier_mask = std::mem::zeroed();
            libc::pthread_sigmask(libc::SIG_BLOCK, &held, &mut earlier_mask);
            // A process that ignores this signal never gets the status of a child.
            let earlier_child_action = libc::signal(libc::SIGCHLD, libc::SIG_DFL);
            Self {
                held,
                earlier_mask,
                earlier_child_action,
            }
        }
    }

    /// Makes the command start with the signal settings that this process had.
    pub(super) fn spare(&self, command: &mut Command) {
        let mask = self.earlier_mask;
        let action = self.earlier_child_action;
        // SAFETY: Both calls are safe after `fork`, and a new program's action is never a handler.
        unsafe {
            command.pre_exec(move || {
                libc::signal(libc::SIGCHLD, action);
                libc::pthread_sigmask(libc::SIG_SETMASK, &mask, std::ptr::null_mut());
                Ok(())
            })
        };
    }

    /// Waits for a signal.
    pub(super) fn next(&self) -> Option<Received> {
        receive(&self.held, None)
    }

    /// Takes any signal that is pending.
    pub(super) fn pending(&self) -> Option<Received> {
        receive(&self.held, Some(&AT_ONCE))
    }

    /// Takes this signal if it is pending.
    pub(super) fn take(&self, signal: c_int) -> bool {
        receive(&set_of(&[signal]), Some(&AT_ONCE)).is_some()
    }

    /// A descriptor that is readable while `SIGCHLD` is pending.
    pub(super) fn child_events(&self) -> io::Result<OwnedFd> {
        // SAFETY: The set is valid, and nothing else owns the new descriptor.
        unsafe {
            let descriptor = libc::signalfd(-1, &set_of(&[libc::SIGCHLD]), libc::SFD_CLOEXEC);
            checked(descriptor.into())?;
            Ok(OwnedFd::from_raw_fd(descriptor))
        }
    }
}

pub(super) struct Received {
    pub signal: c_int,
    /// `None` if the kernel or the terminal sent it.
    pub sender: Option<u32>,
}

// SAFETY: The structure has only integers.
const AT_ONCE: libc::timespec = unsafe { std::mem::zeroed() };

fn receive(signals: &libc::sigset_t, limit: Option<&libc::timespec>) -> Option<Received> {
    // SAFETY: Zeros are valid for the structure, and the kernel writes one of it.
    unsafe {
        let mut details: libc::siginfo_t = std::mem::zeroed();
        let limit = limit.map_or(std::ptr::null(), std::ptr::from_ref);
        let signal = libc::sigtimedwait(signals, &mut details, limit);
        if signal > 0 {
            Some(Received {
                signal,
                sender: sender(&details),
            })
        } else {
            None
        }
    }
}

impl Drop for HeldSignals {
    fn drop(&mut self) {
        // What is still pending was meant for the command.
        while self.pending().is_some() {}
        // SAFETY: The set is valid.
        unsafe {
            libc::pthread_sigmask(libc::SIG_SETMASK, &self.earlier_mask, std::ptr::null_mut())
        };
    }
}
