//! Watches the calls to NVRTC, and adds line information.
//!
//! The caller's own program is never changed. It gets a twin, whose source names a saved copy and
//! which is compiled with `-lineinfo`. If that succeeds, the caller reads the twin's results.
//! Otherwise its own program is compiled with its own options, as if nothing had happened.

use crate::entry::Entry;
use crate::foreign::{self, Buffer, Hook, List, Text};
use crate::text::{self, after, file_name, same};
use crate::{LASTING, RUN, names, vendors};
use core::ffi::c_int;
use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::{AtomicBool, AtomicUsize};

const LINE_OPTION: Text = Text::of(c"-lineinfo");

pub(crate) fn hook_of(function: &[u8]) -> Option<Hook> {
    let name = after(function, b"nvrtc")?;
    let is = |wanted: &[u8]| same(name, wanted);
    // Programs take the address of these to find the library's path.
    if is(b"Version") || is(b"GetErrorString") {
        None
    } else if is(b"CreateProgram") {
        Some(Hook::CreateProgram)
    } else if is(b"CompileProgram") {
        Some(Hook::CompileProgram)
    } else if is(b"DestroyProgram") {
        Some(Hook::DestroyProgram)
    } else if is(b"GetCUBINSize") {
        Some(Hook::MeasureCubin)
    } else if is(b"GetPTXSize") {
        Some(Hook::MeasurePtx)
    } else if is(b"GetCUBIN") {
        Some(Hook::ReadCubin)
    } else if is(b"GetPTX") {
        Some(Hook::ReadPtx)
    } else if after(name, b"Get").is_some() {
        Some(Hook::ReadProgram)
    } else {
        Some(Hook::PrepareProgram)
    }
}

/// A caller's program and its twin. The table has no lock, which `fork` could leave locked.
struct Pair {
    /// 0 if the pair is free.
    program: AtomicUsize,
    twin: AtomicUsize,
    twin_has_results: AtomicBool,
    /// The sizes that the caller was told since the last compile, or 0.
    cubin_size: AtomicUsize,
    ptx_size: AtomicUsize,
}

impl Pair {
    fn forget_results(&self) {
        self.twin_has_results.store(false, SeqCst);
        self.cubin_size.store(0, SeqCst);
        self.ptx_size.store(0, SeqCst);
    }
}

static PAIRS: [Pair; 1 << 16] = [const {
    Pair {
        program: AtomicUsize::new(0),
        twin: AtomicUsize::new(0),
        twin_has_results: AtomicBool::new(false),
        cubin_size: AtomicUsize::new(0),
        ptx_size: AtomicUsize::new(0),
    }
}; _];
/// No pair after these was ever used.
static USED_PAIRS: AtomicUsize = AtomicUsize::new(0);

fn pair_of(program: usize) -> Option<&'static Pair> {
    if program == 0 {
        return None;
    }
    let mut used = PAIRS.iter().take(USED_PAIRS.load(SeqCst));
    used.find(|pair| pair.program.load(SeqCst) == program)
}

fn remember(program: usize, twin: usize) -> Option<()> {
    let claim = |pair: &Pair| pair.program.compare_exchange(0, program, SeqCst, SeqCst);
    let index = PAIRS.iter().position(|pair| claim(pair).is_ok())?;
    let pair = PAIRS.get(index)?;
    pair.twin.store(twin, SeqCst);
    pair.forget_results();
    USED_PAIRS.fetch_max(index + 1, SeqCst);
    Some(())
}

/// Returns the twin, which must be destroyed.
pub(crate) fn forget(program: usize) -> Option<usize> {
    let pair = pair_of(program)?;
    let twin = pair.twin.load(SeqCst);
    pair.program.store(0, SeqCst);
    Some(twin)
}

pub(crate) fn twin_of(program: usize) -> Option<usize> {
    Some(pair_of(program)?.twin.load(SeqCst))
}

/// The program or its twin, whichever was compiled last.
pub(crate) fn with_results(program: usize) -> usize {
    match pair_of(program) {
        Some(pair) if pair.twin_has_results.load(SeqCst) => pair.twin.load(SeqCst),
        _ => program,
    }
}

/// The size of the kind of code that `hook` is about. `None` if the program has no twin.
pub(crate) fn code_size(program: usize, hook: Hook) -> Option<&'static AtomicUsize> {
    let pair = pair_of(program)?;
    Some(match hook {
        Hook::MeasureCubin | Hook::ReadCubin => &pair.cubin_size,
        _ => &pair.ptx_size,
    })
}

/// Saves a copy for `repair`. This fails in any other run, which has no folder for it.
pub(crate) fn keep_code(code: &[u8]) -> Option<()> {
    code.first()?;
    let mut path = Buffer::of(&[RUN.value()?, b"/", names::CODE.as_bytes(), b"/"]);
    path.push_hex(text::hash(code));
    // PTX ends with a NUL, which is not a part of the text.
    let is_elf = after(code, b"\x7fELF").is_some();
    foreign::save(&path, if is_elf { code } else { code.split_last()?.1 })
}

/// A program that `nvrtcCreateProgram` has made.
pub(crate) struct Program<'a> {
    pub handle: usize,
    pub source: Text<'a>,
    pub name: Text<'a>,
    pub headers: &'a [Text<'a>],
    pub header_names: &'a [Text<'a>],
}

impl Program<'_> {
    fn name(&self) -> &[u8] {
        match self.name.bytes() {
            [] => b"default_program",
            name => name,
        }
    }
}

/// `create` makes another program from a source and its headers, and returns its handle.
pub(crate) fn created(
    program: &Program,
    caller: usize,
    create: impl FnOnce(Text, &[Text]) -> Option<usize>,
) {
    if vendors::library_at(caller).is_some() {
        return;
    }
    let source = program.source.bytes();
    let is_blank = source.iter().all(u8::is_ascii_whitespace);
    let is_text = is_source_text(source);
    Entry::new("NvrtcProgram")
        .handle(program.handle)
        .text("name", program.name())
        .flag("is_blank", is_blank)
        .flag("is_text", is_text)
        .write();
    if is_text && !is_blank {
        create_twin(program, create);
    }
}

fn create_twin(
    program: &Program,
    create: impl FnOnce(Text, &[Text]) -> Option<usize>,
) -> Option<()> {
    let source = naming_saved_copy(program.source.bytes(), program.name())?;
    let mut texts = Buffer::new();
    for (header, name) in program.headers.iter().zip(program.header_names) {
        let header = naming_saved_copy(header.bytes(), name.bytes())?;
        texts.push(header.whole()?).push(b"\0");
    }
    let mut headers = List::new();
    for header in texts.texts() {
        headers.push(header);
    }
    let headers = headers.items()?;
    if headers.len() != program.headers.len() {
        return None;
    }
    remember(program.handle, create(source.text()?, headers)?)
}

/// Saves `source`, and returns it after a `#line` that names the saved file. The program keeps its own
/// name, so includes are found as before.
fn naming_saved_copy(source: &[u8], name: &[u8]) -> Option<Buffer> {
    let mut saved = Buffer::of(&[LASTING.value()?, b"/", names::SOURCES.as_bytes(), b"/"]);
    saved.push_hex(text::hash(source)).push(b"-");
    let stem = file_name(name).split(|&byte| byte == b'.').next()?;
    for &byte in stem.iter().take(64) {
        let is_plain = byte.is_ascii_alphanumeric();
        saved.push(&[if is_plain { byte } else { b'_' }]);
    }
    saved.push(b".cu");
    foreign::save(&saved, source)?;
    Entry::new("Saved").text("path", &saved).write();
    let without_mark = after(source, b"\xef\xbb\xbf").unwrap_or(source);
    Some(Buffer::of(&[b"#line 1 \"", &saved, b"\"\n", without_mark]))
}

fn is_control(byte: u8) -> bool {
    byte.is_ascii_control() && !matches!(byte, b'\t'..=b'\r')
}

/// A comment in a legacy encoding is still text. The last two bytes are in no such comment in practice.
fn is_source_text(source: &[u8]) -> bool {
    !source.iter().any(|&byte| is_control(byte) || byte >= 0xfe)
}

fn is_option_text(option: &Text) -> bool {
    let bytes = option.bytes();
    text::is_utf8(bytes) && !bytes.iter().any(|&byte| is_control(byte))
}

/// Whether `option` is one of `names`, which have no dashes in front. It may have a value.
fn is_among(option: &Text, names: &[&[u8]]) -> bool {
    let mut words = option
        .bytes()
        .split(|&byte| byte.is_ascii_whitespace() || byte == b'=');
    words.any(|word| {
        let name = after(word, b"--").or(after(word, b"-"));
        name.is_some_and(|name| names.iter().any(|wanted| same(name, wanted)))
    })
}

/// Returns the status, or `None` if the call must go through untouched.
pub(crate) fn compile(
    program: usize,
    options: &[Text],
    caller: usize,
    real: impl Fn(usize, &[Text]) -> c_int,
) -> Option<c_int> {
    let pair = pair_of(program);
    if let Some(pair) = pair {
        pair.forget_results();
    }
    if vendors::skips_compile_by(caller) {
        return None;
    }
    if !options.iter().all(is_option_text) {
        Entry::new("NvrtcNotText").handle(program).write();
        return None;
    }
    let has = |names: &[&[u8]]| options.iter().any(|option| is_among(option, names));
    let lacks_lines = !has(&[b"lineinfo", b"generate-line-info"]);
    // A named precompiled header must keep the options of the compiles that share it.
    let must_stay = has(&[b"G", b"device-debug", b"create-pch", b"use-pch"]);
    let mut is_changed = false;
    if let Some(pair) = pair
        && !must_stay
        && let Some(changed) = twin_options(options, lacks_lines).items()
    {
        is_changed = real(pair.twin.load(SeqCst), changed) == 0;
        pair.twin_has_results.store(is_changed, SeqCst);
    }
    let status = if is_changed {
        0
    } else {
        real(program, options)
    };
    if status == 0 {
        let added = if is_changed && lacks_lines {
            Some(LINE_OPTION)
        } else {
            None
        };
        Entry::new("NvrtcCompile")
            .handle(program)
            .directory()
            .texts("options", options.iter().copied().chain(added))
            .flag("is_changed", is_changed)
            .write();
    }
    Some(status)
}

fn twin_options<'a>(options: &[Text<'a>], lacks_lines: bool) -> List<'a> {
    let mut changed = List::new();
    for option in options {
        // After a `#line`, NVRTC only warns that it cannot use automatic precompiled headers.
        if !same(option.bytes(), b"-pch") && !same(option.bytes(), b"--pch") {
            changed.push(*option);
        }
    }
    if lacks_lines {
        changed.push(LINE_OPTION);
    }
    changed
}
