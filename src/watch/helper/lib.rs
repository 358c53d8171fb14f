//! The library that `run` names in `LD_AUDIT`. It watches the calls to NVRTC and NVVM. Where tracing
//! is refused, it also hands each compiler that starts to lineinfo-lint.
//!
//! `build.rs` compiles it as a crate of its own. It uses no C library, because the loader would load
//! a second copy of that into each process. If anything here fails, the call goes through unchanged.

#![no_std]
#![no_builtins]

mod foreign;
mod names;
mod text;

use core::ffi::c_int;
use foreign::{Buffer, List, Setting, Text};
use text::{Entry, contains, file_name, same};

static RUN: Setting = Setting::new(names::RUN);
static SOURCES: Setting = Setting::new(names::SOURCES);
static LIBRARIES: Setting = Setting::new(names::LIBRARIES);

fn start(arguments: &[Text], environment: &[Text]) -> Option<()> {
    for setting in [&RUN, &SOURCES, &LIBRARIES] {
        setting.keep(environment);
    }
    let name = file_name(arguments.first()?.bytes());
    let mut relayed = text::value_of(names::RELAYED, environment)?.split(|&byte| byte == b':');
    let mut own_id = Buffer::new();
    own_id.push_hex(foreign::process_id());
    // lineinfo-lint has just started this program again.
    let is_seen = text::value_of(names::SEEN, environment).is_some_and(|id| same(id, &own_id));
    if is_seen || !relayed.any(|part| contains(name, part)) {
        return None;
    }
    let linter = in_run_folder(names::LINTER)?;
    let (program, relay) = (
        foreign::own_program()?,
        Buffer::of(&[names::RELAY.as_bytes()]),
    );
    let (linter, mut words) = (linter.text()?, List::new());
    words.push(linter).push(relay.text()?).push(program.text()?);
    words.extend(arguments);
    foreign::replace_process(linter, words, environment);
    None
}

/// With an audit library, glibc takes the thread-local memory of a program's libraries from a small
/// reserve, and fails if they need more, as jemalloc can. No code of the program has run yet, so it
/// is started again without this library.
fn step_aside(arguments: &[Text], environment: &[Text]) -> Option<()> {
    let program = foreign::own_program()?;
    Entry::new("Unwatched")
        .text("program", file_name(&program))
        .write();
    let mut libraries = text::value_of("LD_AUDIT", environment)?.splitn(2, |&byte| byte == b':');
    let others = Buffer::of(&[b"LD_AUDIT=", libraries.nth(1).unwrap_or_default()]);
    let mut seen = Buffer::of(&[names::UNFIT.as_bytes(), b"="]);
    seen.push_hex(foreign::process_id());
    let (mut words, mut variables) = (List::new(), List::new());
    for &setting in environment {
        let sets = |name| text::value_of(name, &[setting]).is_some();
        if !sets("LD_AUDIT") && !sets(names::UNFIT) {
            variables.push(setting);
        }
    }
    words.extend(arguments);
    variables.push(others.text()?).push(seen.text()?);
    foreign::replace_process(program.text()?, words, variables.items()?);
    None
}

fn in_run_folder(name: &str) -> Option<Buffer> {
    Some(Buffer::of(&[RUN.value()?, b"/", name.as_bytes()]))
}

fn loaded(path: &[u8]) -> Option<()> {
    let mut wanted = LIBRARIES.value()?.split(|&byte| byte == b':');
    let name = wanted.find(|name| same(name, file_name(path)))?;
    Entry::new("Library").text("name", name).write()
}

/// Saves `source`, and returns it with a `#line` that names the saved file. The program keeps its own
/// name, so includes are found as before. Without `SAVED_OPTION`, the `#line` changes nothing.
fn with_saved_name(source: &[u8], name: &[u8]) -> Option<Buffer> {
    let mut saved = Buffer::of(&[SOURCES.value()?, b"/"]);
    saved.push_hex(text::hash(source)).push(b"-");
    let stem = file_name(name).split(|&byte| byte == b'.').next()?;
    for &byte in stem.iter().take(64) {
        saved.push(&[if byte.is_ascii_alphanumeric() {
            byte
        } else {
            b'_'
        }]);
    }
    saved.push(b".cu");
    foreign::save(&saved, source)?;
    let source = match source {
        [0xef, 0xbb, 0xbf, rest @ ..] => rest,
        all => all,
    };
    Some(Buffer::of(&[
        b"#undef LINEINFO_LINT_FILE\n#ifdef LINEINFO_LINT_SAVED\n#define LINEINFO_LINT_FILE \"",
        &saved,
        b"\"\n#else\n#define LINEINFO_LINT_FILE\n#endif\n#line 1 LINEINFO_LINT_FILE\n",
        source,
    ]))
}

const SAVED_OPTION: Text = Text::of(c"-DLINEINFO_LINT_SAVED");
const LINE_OPTION: Text = Text::of(c"-lineinfo");

/// The arguments of `nvrtcCreateProgram` that are text.
struct Program<'a> {
    source: Text<'a>,
    name: Text<'a>,
    headers: &'a [Text<'a>],
    header_names: &'a [Text<'a>],
}

/// `real` creates the program from a source and its headers, and returns the status and the handle.
fn create(program: Program, real: impl Fn(Text, &[Text]) -> (c_int, usize)) -> c_int {
    let name = match program.name.bytes() {
        [] => b"default_program",
        name => name,
    };
    let is_blank = program.source.bytes().iter().all(u8::is_ascii_whitespace);
    let create_changed = || {
        let source = program.source.bytes();
        let source = with_saved_name(source, name)?;
        let mut texts = Buffer::new();
        for (header, name) in program.headers.iter().zip(program.header_names) {
            let header = with_saved_name(header.bytes(), name.bytes())?;
            texts.push(header.whole()?).push(b"\0");
        }
        let mut headers = List::new();
        for header in texts.texts() {
            headers.push(header);
        }
        let headers = headers
            .items()
            .filter(|all| all.len() == program.headers.len())?;
        Some(real(source.text()?, headers))
    };
    let changed = if is_blank { None } else { create_changed() };
    let (status, handle) = changed.unwrap_or_else(|| real(program.source, program.headers));
    if status == 0 {
        let mut entry = Entry::new("NvrtcProgram");
        entry.handle(handle).text("name", name);
        entry.flag("is_blank", is_blank).write();
    }
    status
}

fn compile(handle: usize, options: &[Text], real: impl Fn(&[Text]) -> c_int) -> c_int {
    let has = |names: [&[u8]; 2]| {
        let mut words = options
            .iter()
            .flat_map(|option| option.bytes().split(u8::is_ascii_whitespace));
        words.any(|word| names.iter().any(|name| same(word, name)))
    };
    let mut changed = List::new();
    changed.extend(options).push(SAVED_OPTION);
    let lacks_lines = !has([b"-lineinfo", b"--generate-line-info"]);
    if lacks_lines {
        changed.push(LINE_OPTION);
    }
    let may_change = SOURCES.value().is_some() && !has([b"-G", b"--device-debug"]);
    let is_changed = may_change && changed.items().is_some_and(|options| real(options) == 0);
    // After a failure, the caller gets the status and the log of its own options.
    let status = if is_changed { 0 } else { real(options) };
    if status == 0 {
        let mut entry = Entry::new("NvrtcCompile");
        let added = (is_changed && lacks_lines).then_some(LINE_OPTION);
        entry.handle(handle).directory();
        entry.texts("options", options.iter().copied().chain(added));
        entry.flag("is_changed", is_changed).write();
    }
    status
}

/// Numba passes each kernel to NVVM as text, which shows whether it has lines.
fn add_module(module: &[u8]) -> Option<()> {
    let is_bitcode = matches!(
        module,
        [b'B', b'C', 0xc0, 0xde, ..] | [0xde, 0xc0, 0x17, 0x0b, ..]
    );
    if is_bitcode {
        return Entry::new("NvvmBitcode").directory().write();
    }
    let has_kernel = contains(module, b"!\"kernel\"") || contains(module, b"ptx_kernel");
    let has_lines = contains(module, b"!DICompileUnit");
    has_kernel.then(|| {
        Entry::new("NvvmKernel")
            .directory()
            .handle(text::hash(module) as usize)
            .flag("has_lines", has_lines)
            .write()
    })?
}
