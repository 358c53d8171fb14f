//! The system calls of the helper library.

use super::memory::{Buffer, List, Text};
use core::arch::asm;

#[derive(Clone, Copy)]
#[repr(usize)]
pub(super) enum Call {
    Close = by_processor(3, 57),
    Connect = by_processor(42, 203),
    Execve = by_processor(59, 221),
    ExecveAt = by_processor(322, 281),
    ExitGroup = by_processor(231, 94),
    GetCwd = by_processor(79, 17),
    GetEuid = by_processor(107, 175),
    GetPid = by_processor(39, 172),
    GetTid = by_processor(186, 178),
    Mmap = by_processor(9, 222),
    Mprotect = by_processor(10, 226),
    Mremap = by_processor(25, 216),
    Munmap = by_processor(11, 215),
    OpenAt = by_processor(257, 56),
    Prctl = by_processor(157, 167),
    Read = by_processor(0, 63),
    ReadLinkAt = by_processor(267, 78),
    RenameAt = by_processor(264, 38),
    SendTo = by_processor(44, 206),
    Socket = by_processor(41, 198),
    Statx = by_processor(332, 291),
    Write = by_processor(1, 64),
}

pub(super) const fn by_processor(x86: usize, arm: usize) -> usize {
    if cfg!(target_arch = "x86_64") {
        x86
    } else {
        arm
    }
}

const AT_FDCWD: usize = -100isize as usize;
const CLOSE_ON_EXEC: usize = 0x8_0000;
const PATH_MAX: usize = 4096;

/// Repeats a call that a signal interrupts. It leaves `errno` alone.
///
/// # Safety
/// The arguments must be valid for the call.
pub(super) unsafe fn call<const N: usize>(call: Call, arguments: [usize; N]) -> Option<usize> {
    const INTERRUPTED: isize = -4;
    loop {
        // SAFETY: The caller vouches for the arguments.
        match unsafe { call_once(call, arguments) } {
            INTERRUPTED => {}
            -4095..0 => return None,
            result => return Some(result as usize),
        }
    }
}

/// # Safety
/// The arguments must be valid for the call.
unsafe fn call_once<const N: usize>(call: Call, arguments: [usize; N]) -> isize {
    let at = |index: usize| arguments.get(index).copied().unwrap_or(0);
    let result: usize;
    // SAFETY: This is the kernel's calling convention, and the caller vouches for the arguments.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("syscall", inlateout("rax") call as usize => result, in("rdi") at(0), in("rsi") at(1),
            in("rdx") at(2), in("r10") at(3), in("r8") at(4), in("r9") at(5),
            lateout("rcx") _, lateout("r11") _, options(nostack));
        #[cfg(target_arch = "aarch64")]
        asm!("svc 0", in("x8") call as usize, inlateout("x0") at(0) => result, in("x1") at(1),
            in("x2") at(2), in("x3") at(3), in("x4") at(4), in("x5") at(5), options(nostack));
    }
    result as isize
}

pub(crate) fn process_id() -> u64 {
    // SAFETY: The call has no arguments.
    unsafe { call(Call::GetPid, []) }.unwrap_or(0) as u64
}

pub(crate) fn thread_id() -> u64 {
    // SAFETY: The call has no arguments.
    unsafe { call(Call::GetTid, []) }.unwrap_or(0) as u64
}

pub(crate) fn user_id() -> u32 {
    // SAFETY: The call has no arguments.
    unsafe { call(Call::GetEuid, []) }.unwrap_or(0) as u32
}

/// Whether the system call with this number starts a program.
pub(crate) fn starts_program(number: usize) -> bool {
    number == Call::Execve as usize || number == Call::ExecveAt as usize
}

/// Lets one process trace this one, which the Yama security module otherwise forbids.
pub(crate) fn permit_tracer(process: u32) {
    const SET_PTRACER: usize = 0x5961_6d61;
    // SAFETY: The call takes numbers.
    unsafe { call(Call::Prctl, [SET_PTRACER, process as usize]) };
}

pub(crate) fn working_directory() -> Buffer {
    let mut path = Buffer::new();
    path.fill(PATH_MAX, |room| {
        // SAFETY: The kernel writes at most `PATH_MAX` bytes.
        let with_zero = unsafe { call(Call::GetCwd, [room, PATH_MAX]) }?;
        with_zero.checked_sub(1)
    });
    path
}

pub(crate) fn own_program() -> Option<Buffer> {
    let link = c"/proc/self/exe".as_ptr() as usize;
    let mut path = Buffer::new();
    // SAFETY: The link is a C string, and the kernel writes at most `PATH_MAX` bytes.
    path.fill(PATH_MAX, |room| unsafe {
        call(Call::ReadLinkAt, [AT_FDCWD, link, room, PATH_MAX])
    })?;
    Some(path)
}

/// A file's inode number, and its time of change in nanoseconds.
pub(crate) fn identity_of(path: Text) -> Option<(u64, u64)> {
    const INODE_AND_CHANGE_TIME: usize = 0x180;
    let mut status = core::mem::MaybeUninit::<[u64; 32]>::uninit();
    let room = status.as_mut_ptr() as usize;
    // SAFETY: The path is a C string, and the kernel fills the whole `struct statx`.
    let status = unsafe {
        call(
            Call::Statx,
            [AT_FDCWD, path.address(), 0, INODE_AND_CHANGE_TIME, room],
        )?;
        status.assume_init_ref()
    };
    let nanoseconds = u64::from(status[13] as u32);
    Some((
        status[4],
        status[12]
            .wrapping_mul(1_000_000_000)
            .wrapping_add(nanoseconds),
    ))
}

/// An open file or socket.
pub(crate) struct Descriptor(usize);

impl Descriptor {
    const READ: usize = 0;

    fn open(path: Text, flags: usize) -> Option<Self> {
        let arguments = [AT_FDCWD, path.address(), flags | CLOSE_ON_EXEC, 0o600];
        // SAFETY: The path is a C string.
        unsafe { call(Call::OpenAt, arguments) }.map(Self)
    }

    /// Connects to the socket `name` in `folder`. The path of a socket holds only 108 bytes, so it is
    /// reached through a descriptor of the folder.
    pub(crate) fn connect(folder: Text, name: &str) -> Option<Self> {
        const UNIX: u16 = 1;
        const STREAM: usize = 1;
        let folder = Self::open(folder, Self::READ)?;
        let mut address = Buffer::of(&[&UNIX.to_ne_bytes(), b"/proc/thread-self/fd/"]);
        address.push_decimal(folder.0).push(b"/");
        let address = address.push(name.as_bytes()).whole()?;
        // SAFETY: The kernel only reads the address.
        unsafe {
            let socket = Self(call(Call::Socket, [UNIX.into(), STREAM | CLOSE_ON_EXEC])?);
            let arguments = [socket.0, address.as_ptr() as usize, address.len()];
            call(Call::Connect, arguments)?;
            Some(socket)
        }
    }

    /// Uses one call, so that the lines of several processes do not mix.
    fn write(&self, bytes: &[u8]) -> Option<()> {
        // SAFETY: The kernel only reads the bytes.
        let written = unsafe { call(Call::Write, [self.0, bytes.as_ptr() as usize, bytes.len()]) }?;
        if written == bytes.len() {
            Some(())
        } else {
            None
        }
    }

    pub(crate) fn send(&self, bytes: &[u8]) -> Option<()> {
        const NO_SIGNAL: usize = 0x4000;
        let arguments = [self.0, bytes.as_ptr() as usize, bytes.len(), NO_SIGNAL];
        // SAFETY: The kernel only reads the bytes.
        unsafe { call(Call::SendTo, arguments) }.map(drop)
    }

    /// Appends at most `most` bytes to `buffer`, and returns their number.
    pub(crate) fn read(&self, buffer: &mut Buffer, most: usize) -> Option<usize> {
        // SAFETY: The kernel writes at most `most` bytes.
        buffer.fill(most, |room| unsafe {
            call(Call::Read, [self.0, room, most])
        })
    }
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        // SAFETY: The descriptor is not shared. It is closed even if a signal interrupts the call.
        unsafe { call_once(Call::Close, [self.0]) };
    }
}

pub(crate) fn read_file(path: Text) -> Option<Buffer> {
    let file = Descriptor::open(path, Descriptor::READ)?;
    let mut contents = Buffer::new();
    while file.read(&mut contents, PATH_MAX)? > 0 {}
    Some(contents)
}

pub(crate) fn append(path: Text, bytes: &[u8]) -> Option<()> {
    const WRITE_APPEND: usize = 0x401;
    Descriptor::open(path, WRITE_APPEND)?.write(bytes)
}

/// Creates a file atomically. One that exists is left alone, because the profiler checks its time.
pub(crate) fn save(path: &Buffer, bytes: &[u8]) -> Option<()> {
    const WRITE_CREATE_TRUNCATE: usize = 0x241;
    if Descriptor::open(path.text()?, Descriptor::READ).is_some() {
        return Some(());
    }
    let mut draft = Buffer::of(&[path, b"."]);
    let draft = draft.push_hex(thread_id()).text()?;
    Descriptor::open(draft, WRITE_CREATE_TRUNCATE)?.write(bytes)?;
    let arguments = [AT_FDCWD, draft.address(), AT_FDCWD, path.text()?.address()];
    // SAFETY: Both paths are C strings.
    unsafe { call(Call::RenameAt, arguments) }.map(drop)
}

/// Returns only if it fails.
pub(crate) fn replace_process(program: Text, mut words: List, environment: &[Text]) {
    let mut variables = List::new();
    variables.extend(environment).push(Text::NULL);
    if let (Some(words), Some(variables)) = (words.push(Text::NULL).items(), variables.items()) {
        let words = words.as_ptr() as usize;
        let variables = variables.as_ptr() as usize;
        // SAFETY: The program is a C string, and both arrays end with a null pointer.
        unsafe { call(Call::Execve, [program.address(), words, variables]) };
    }
}

#[panic_handler]
fn unreachable(_: &core::panic::PanicInfo) -> ! {
    loop {
        // SAFETY: The call takes a number.
        unsafe { call(Call::ExitGroup, [101]) };
    }
}
