//! All unsafe code of the helper library: system calls, C strings, and the functions that the loader
//! and the program call. See `rtld-audit(7)`.

use core::arch::asm;
use core::ffi::{CStr, c_int, c_uint};
use core::marker::PhantomData;
use core::sync::atomic::Ordering::{Acquire, Release};
use core::sync::atomic::{AtomicPtr, AtomicUsize};
use core::{ptr, slice};

#[derive(Clone, Copy)]
#[repr(usize)]
enum Call {
    GetCwd = by_processor(79, 17),
    Close = by_processor(3, 57),
    Execve = by_processor(59, 221),
    ExitGroup = by_processor(231, 94),
    GetPid = by_processor(39, 172),
    GetTid = by_processor(186, 178),
    Mmap = by_processor(9, 222),
    Mremap = by_processor(25, 216),
    Munmap = by_processor(11, 215),
    OpenAt = by_processor(257, 56),
    ReadLinkAt = by_processor(267, 78),
    RenameAt = by_processor(264, 38),
    Write = by_processor(1, 64),
}

const fn by_processor(x86: usize, arm: usize) -> usize {
    if cfg!(target_arch = "x86_64") {
        x86
    } else {
        arm
    }
}

const AT_FDCWD: usize = -100isize as usize;
const PATH_MAX: usize = 4096;

/// # Safety
/// The arguments must be valid for the call.
unsafe fn call<const N: usize>(call: Call, arguments: [usize; N]) -> Option<usize> {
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
    (result < -4095isize as usize).then_some(result)
}

/// A C string, or a null pointer, which reads as empty.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(crate) struct Text<'a>(*const u8, PhantomData<&'a u8>);

impl<'a> Text<'a> {
    const NULL: Self = Self(ptr::null(), PhantomData);

    pub(crate) const fn of(text: &'a CStr) -> Self {
        Self(text.as_ptr().cast(), PhantomData)
    }

    pub(crate) fn bytes(self) -> &'a [u8] {
        // SAFETY: A `Text` that is not null points to bytes that end with a zero and live for `'a`.
        unsafe { until(self.0, |&byte| byte == 0) }
    }
}

/// # Safety
/// `start` must be null, or point to items that live for `'a` and include one that `is_end`.
unsafe fn until<'a, T>(start: *const T, is_end: impl Fn(&T) -> bool) -> &'a [T] {
    // SAFETY: No item after the end is read.
    unsafe {
        let ends = |&index: &usize| start.is_null() || is_end(&*start.add(index));
        counted(start, (0..usize::MAX).find(ends).unwrap_or(0))
    }
}

/// # Safety
/// `start` must be null, or point to `count` items that live for `'a`.
unsafe fn counted<'a, T>(start: *const T, count: usize) -> &'a [T] {
    if start.is_null() {
        return &[];
    }
    // SAFETY: The caller vouches for the items.
    unsafe { slice::from_raw_parts(start, count) }
}

/// Growing memory from the kernel. It starts at a page, and a zero always follows its contents.
pub(crate) struct Buffer {
    start: *mut u8,
    length: usize,
    capacity: usize,
    has_failed: bool,
}

impl Buffer {
    pub(crate) fn new() -> Self {
        Self {
            start: ptr::null_mut(),
            length: 0,
            capacity: 0,
            has_failed: false,
        }
    }

    pub(crate) fn of(parts: &[&[u8]]) -> Self {
        let mut buffer = Self::new();
        parts.iter().for_each(|part| _ = buffer.push(part));
        buffer
    }

    fn reserve(&mut self, more: usize) -> Option<()> {
        const READ_WRITE: usize = 3;
        const PRIVATE_ANONYMOUS: usize = 0x22;
        const MAY_MOVE: usize = 1;
        if self.length + more < self.capacity {
            return Some(());
        }
        let size = 2 * (self.length + more) + PATH_MAX;
        // SAFETY: Only this buffer's own mapping moves, and `&mut self` shows that nothing borrows it.
        let start = unsafe {
            match self.capacity {
                0 => call(
                    Call::Mmap,
                    [0, size, READ_WRITE, PRIVATE_ANONYMOUS, usize::MAX],
                ),
                old => call(Call::Mremap, [self.start as usize, old, size, MAY_MOVE]),
            }
        };
        self.has_failed |= start.is_none();
        (self.start, self.capacity) = (start? as *mut u8, size);
        Some(())
    }

    pub(crate) fn push(&mut self, bytes: &[u8]) -> &mut Self {
        if self.reserve(bytes.len()).is_some() {
            for &byte in bytes {
                // SAFETY: The room was reserved.
                unsafe { self.start.add(self.length).write(byte) };
                self.length += 1;
            }
        }
        self
    }

    /// `None` if memory ran out, so that a part is missing.
    pub(crate) fn whole(&self) -> Option<&[u8]> {
        (!self.has_failed).then_some(self)
    }

    pub(crate) fn text(&self) -> Option<Text<'_>> {
        self.whole().map(|_| Text(self.start, PhantomData))
    }

    /// The contents as a series of C strings.
    pub(crate) fn texts(&self) -> impl Iterator<Item = Text<'_>> {
        let parts = self.split_inclusive(|&byte| byte == 0);
        parts.map(|part| Text(part.as_ptr(), PhantomData))
    }
}

impl core::ops::Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: The mapping has `length` bytes, and moves only through `&mut self`.
        unsafe { counted(self.start, self.length) }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.capacity > 0 {
            // SAFETY: The mapping is this buffer's own, and no borrow outlives the buffer.
            unsafe { call(Call::Munmap, [self.start as usize, self.capacity]) };
        }
    }
}

/// An array of C strings.
pub(crate) struct List<'a>(Buffer, PhantomData<Text<'a>>);

impl<'a> List<'a> {
    pub(crate) fn new() -> Self {
        Self(Buffer::new(), PhantomData)
    }

    pub(crate) fn push(&mut self, text: Text<'a>) -> &mut Self {
        self.0.push(&(text.0 as usize).to_ne_bytes());
        self
    }

    pub(crate) fn extend(&mut self, texts: &[Text<'a>]) -> &mut Self {
        texts.iter().fold(self, |list, &text| list.push(text))
    }

    pub(crate) fn items(&self) -> Option<&[Text<'a>]> {
        let count = self.0.whole()?.len() / size_of::<Text>();
        // SAFETY: The buffer is aligned to a page, and holds only the pointers from `push`.
        Some(unsafe { counted(self.0.start.cast(), count) })
    }
}

/// A copy of an environment variable. Programs that set their title overwrite the original.
pub(crate) struct Setting(&'static str, AtomicPtr<u8>);

impl Setting {
    pub(crate) const fn new(name: &'static str) -> Self {
        Self(name, AtomicPtr::new(ptr::null_mut()))
    }

    pub(crate) fn keep(&self, environment: &[Text]) {
        if let Some(value) = crate::text::value_of(self.0, environment) {
            let copy = core::mem::ManuallyDrop::new(Buffer::of(&[value]));
            self.1.store(copy.start, Release);
        }
    }

    pub(crate) fn value(&self) -> Option<&'static [u8]> {
        Some(Text(self.1.load(Acquire), PhantomData).bytes()).filter(|value| !value.is_empty())
    }
}

pub(crate) fn process_id() -> u64 {
    // SAFETY: The call has no arguments.
    unsafe { call(Call::GetPid, []) }.unwrap_or(0) as u64
}

pub(crate) fn working_directory() -> Buffer {
    let mut path = Buffer::new();
    if path.reserve(PATH_MAX).is_some() {
        // SAFETY: The kernel writes at most the reserved bytes, and counts the closing zero.
        let length = unsafe { call(Call::GetCwd, [path.start as usize, PATH_MAX]) };
        path.length = length.unwrap_or(0).saturating_sub(1);
    }
    path
}

pub(crate) fn own_program() -> Option<Buffer> {
    let (mut path, link) = (Buffer::new(), c"/proc/self/exe".as_ptr() as usize);
    path.reserve(PATH_MAX)?;
    // SAFETY: The link is a C string, and the kernel writes at most the reserved bytes.
    path.length = unsafe {
        call(
            Call::ReadLinkAt,
            [AT_FDCWD, link, path.start as usize, PATH_MAX],
        )
    }?;
    Some(path)
}

/// Opens a file and writes `bytes` with one call, so that the lines of several processes do not mix.
fn write(path: Text, flags: usize, bytes: &[u8]) -> Option<()> {
    const CLOSE_ON_EXEC: usize = 0x8_0000;
    // SAFETY: The path is a C string, `bytes` is only read, and the descriptor is not shared.
    unsafe {
        let file = call(
            Call::OpenAt,
            [AT_FDCWD, path.0 as usize, flags | CLOSE_ON_EXEC, 0o600],
        )?;
        let written = match bytes {
            [] => Some(0),
            _ => call(Call::Write, [file, bytes.as_ptr() as usize, bytes.len()]),
        };
        call(Call::Close, [file]);
        (written? == bytes.len()).then_some(())
    }
}

pub(crate) fn append(path: Text, bytes: &[u8]) -> Option<()> {
    const WRITE_APPEND: usize = 0x401;
    write(path, WRITE_APPEND, bytes)
}

/// Creates a file atomically. One that exists is left alone, because the profiler checks its time.
pub(crate) fn save(path: &Buffer, bytes: &[u8]) -> Option<()> {
    const READ: usize = 0;
    const WRITE_CREATE_TRUNCATE: usize = 0x241;
    if write(path.text()?, READ, &[]).is_some() {
        return Some(());
    }
    let mut draft = Buffer::of(&[path, b"."]);
    // SAFETY: The call has no arguments.
    draft.push_hex(unsafe { call(Call::GetTid, []) }? as u64);
    write(draft.text()?, WRITE_CREATE_TRUNCATE, bytes)?;
    let (from, to) = (draft.start as usize, path.start as usize);
    // SAFETY: Both paths are C strings.
    unsafe { call(Call::RenameAt, [AT_FDCWD, from, AT_FDCWD, to]) }.map(drop)
}

/// Returns only if it fails.
pub(crate) fn replace_process(program: Text, mut words: List, environment: &[Text]) {
    let mut variables = List::new();
    variables.extend(environment).push(Text::NULL);
    if let (Some(words), Some(variables)) = (words.push(Text::NULL).items(), variables.items()) {
        let (words, variables) = (words.as_ptr() as usize, variables.as_ptr() as usize);
        // SAFETY: The program is a C string, and both arrays end with a null pointer.
        unsafe { call(Call::Execve, [program.0 as usize, words, variables]) };
    }
}

#[panic_handler]
fn unreachable(_: &core::panic::PanicInfo) -> ! {
    loop {
        // SAFETY: The call takes a number.
        unsafe { call(Call::ExitGroup, [101]) };
    }
}

type Texts<'a> = *const Text<'a>;

#[used]
// SAFETY: glibc calls each function in this section with the arguments of `main`.
#[unsafe(link_section = ".init_array")]
static START: unsafe extern "C" fn(c_int, Texts, Texts) = start;

unsafe extern "C" fn start(_: c_int, arguments: Texts, environment: Texts) {
    ARGUMENTS.store(arguments.cast_mut().cast(), Release);
    ENVIRONMENT.store(environment.cast_mut().cast(), Release);
    while_starting(crate::start);
}

/// Both are null once the program's own libraries are loaded.
static ARGUMENTS: AtomicPtr<Text> = AtomicPtr::new(ptr::null_mut());
static ENVIRONMENT: AtomicPtr<Text> = AtomicPtr::new(ptr::null_mut());
static THREAD_LOCAL_ROOM: AtomicUsize = AtomicUsize::new(0);

fn while_starting(action: fn(&[Text], &[Text]) -> Option<()>) {
    let is_end = |text: &Text| text.0.is_null();
    // SAFETY: Both arrays end with a null pointer, and no code of the program has run yet.
    let [arguments, environment] =
        [&ARGUMENTS, &ENVIRONMENT].map(|array| unsafe { until(array.load(Acquire), is_end) });
    action(arguments, environment);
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

/// The first fields of `struct link_map`.
#[repr(C)]
struct LinkMap<'a> {
    address: usize,
    name: Text<'a>,
    dynamic: *const [u64; 2],
}

impl LinkMap<'_> {
    /// The thread-local memory that a library must get from glibc's reserve.
    fn reserved_bytes(&self) -> Option<usize> {
        const DT_FLAGS: u64 = 30;
        const DF_STATIC_TLS: u64 = 0x10;
        const PT_TLS: u32 = 7;
        // SAFETY: The loader has mapped the dynamic section, which ends with a tag of zero.
        let mut entries = unsafe { until(self.dynamic, |entry| entry[0] == 0) }.iter();
        entries.find(|&&[tag, value]| tag == DT_FLAGS && value & DF_STATIC_TLS != 0)?;
        // The program itself has no name, and a prelinked library has no address.
        let base = Some(self.address).filter(|&base| base != 0 && !self.name.bytes().is_empty())?;
        // SAFETY: A library's first segment starts with its ELF header and its program headers.
        let segments = unsafe {
            let (offset, count) = (*((base + 32) as *const usize), *((base + 56) as *const u16));
            counted((base + offset) as *const [u64; 7], count.into())
        };
        let segment = segments
            .iter()
            .find(|segment| segment[0] as u32 == PT_TLS)?;
        Some(segment[5] as usize)
    }
}

// SAFETY: As for `la_version`.
#[unsafe(no_mangle)]
extern "C" fn la_objopen(library: &LinkMap, _: isize, _: usize) -> c_uint {
    const BIND_TO_AND_FROM: c_uint = 3;
    crate::loaded(library.name.bytes());
    if !ARGUMENTS.load(Acquire).is_null() {
        let needed = library.reserved_bytes().unwrap_or(0);
        match THREAD_LOCAL_ROOM.load(Acquire).checked_sub(needed) {
            Some(room) => THREAD_LOCAL_ROOM.store(room, Release),
            None => while_starting(crate::step_aside),
        }
    }
    BIND_TO_AND_FROM
}

/// The first fields of `Elf64_Sym`.
#[repr(C)]
struct Symbol {
    description: u64,
    address: usize,
}

/// The real functions. A process can load several versions of a library, and each needs its own hook.
type Reals = [AtomicUsize; 4];
static CREATE: Reals = [const { AtomicUsize::new(0) }; _];
static COMPILE: Reals = [const { AtomicUsize::new(0) }; _];
static ADD_MODULE: Reals = [const { AtomicUsize::new(0) }; _];

macro_rules! hooks {
    ($hook:ident) => {
        &[
            $hook::<0> as *const (),
            $hook::<1> as _,
            $hook::<2> as _,
            $hook::<3> as _,
        ]
    };
}

// SAFETY: As for `la_version`.
#[unsafe(no_mangle)]
extern "C" fn la_symbind64(
    symbol: &Symbol,
    _: c_uint,
    _: usize,
    _: usize,
    _: usize,
    name: Text,
) -> usize {
    let is = |wanted: &[u8]| crate::text::same(name.bytes(), wanted);
    let (reals, hooks) = match () {
        () if is(b"nvrtcCreateProgram") => (&CREATE, hooks!(create)),
        () if is(b"nvrtcCompileProgram") => (&COMPILE, hooks!(compile)),
        () if is(b"nvvmAddModuleToProgram") => (&ADD_MODULE, hooks!(add_module)),
        () => return symbol.address,
    };
    for (real, &hook) in reals.iter().zip(hooks) {
        if real.load(Acquire) == 0 {
            real.store(symbol.address, Release);
        }
        // `dlsym` can pass an address that is already a hook.
        if real.load(Acquire) == symbol.address || hook as usize == symbol.address {
            return hook as usize;
        }
    }
    symbol.address
}

/// # Safety
/// `F` must be the type of the function in `real`.
unsafe fn function<F: Copy>(real: &AtomicUsize) -> F {
    // SAFETY: A hook is handed out only after its real function is stored.
    unsafe { core::mem::transmute_copy(&real.load(Acquire)) }
}

unsafe extern "C" fn create<const SLOT: usize>(
    handle: *mut usize,
    source: Text,
    name: Text,
    count: c_int,
    headers: Texts,
    header_names: Texts,
) -> c_int {
    type Real = unsafe extern "C" fn(*mut usize, Text, Text, c_int, Texts, Texts) -> c_int;
    // SAFETY: These are the types in nvrtc.h. Both arrays have `count` items, NVRTC copies the texts,
    // and it has set the handle if it returns 0.
    unsafe {
        let (real, length) = (function::<Real>(&CREATE[SLOT]), count.max(0) as usize);
        let program = crate::Program {
            source,
            name,
            headers: counted(headers, length),
            header_names: counted(header_names, length),
        };
        crate::create(program, |source, changed| {
            let headers = if changed.is_empty() {
                headers
            } else {
                changed.as_ptr()
            };
            let status = real(handle, source, name, count, headers, header_names);
            (status, if status == 0 { *handle } else { 0 })
        })
    }
}

unsafe extern "C" fn compile<const SLOT: usize>(
    handle: usize,
    count: c_int,
    options: Texts,
) -> c_int {
    type Real = unsafe extern "C" fn(usize, c_int, Texts) -> c_int;
    // SAFETY: These are the types in nvrtc.h, and the array has `count` items.
    unsafe {
        let real = function::<Real>(&COMPILE[SLOT]);
        crate::compile(handle, counted(options, count.max(0) as usize), |options| {
            real(handle, options.len() as c_int, options.as_ptr())
        })
    }
}

unsafe extern "C" fn add_module<const SLOT: usize>(
    handle: usize,
    module: *const u8,
    size: usize,
    name: Text,
) -> c_int {
    type Real = unsafe extern "C" fn(usize, *const u8, usize, Text) -> c_int;
    // SAFETY: These are the types in nvvm.h, and the module has `size` bytes.
    unsafe {
        crate::add_module(counted(module, size));
        function::<Real>(&ADD_MODULE[SLOT])(handle, module, size, name)
    }
}
