//! Tells what a file is from its first bytes.

use crate::base::text::extension;
use crate::binaries;
use regex::Regex;
use std::io::{self, Read};
use std::path::Path;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

static FILES_SEEN: AtomicUsize = AtomicUsize::new(0);

/// How many files have been looked at, as a measure of progress.
pub fn files_seen() -> usize {
    FILES_SEEN.load(Ordering::Relaxed)
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Binary,
    /// An Nsight Compute report, or at least something compressed as one is. It is read only when named.
    Report,
    Database,
    Makefile,
    Script,
    Log,
    CargoManifest,
    CargoMessages,
    Wheel,
    Unknown,
}

pub fn head(stream: impl Read) -> io::Result<Vec<u8>> {
    const HEAD_BYTES: usize = 8 << 10;
    let mut head = Vec::with_capacity(HEAD_BYTES);
    stream.take(HEAD_BYTES as u64).read_to_end(&mut head)?;
    Ok(head)
}

pub fn file(path: &Path) -> io::Result<Kind> {
    FILES_SEEN.fetch_add(1, Ordering::Relaxed);
    let kind = content(&head(crate::base::disk::open_regular(path)?)?);
    let name = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .to_ascii_lowercase();
    // The name settles what the first bytes leave open.
    Ok(match (kind, extension(&name)) {
        _ if path.ends_with("Cargo.toml") => Kind::CargoManifest,
        (_, "whl") => Kind::Wheel,
        (Kind::Wheel, _) if !super::wheel::is_wheel(path) => Kind::Unknown,
        (Kind::Wheel | Kind::CargoMessages, _) => kind,
        (Kind::Binary | Kind::Report | Kind::Database | Kind::Unknown | Kind::Script, _) => kind,
        (_, "log") => Kind::Log,
        _ if name == "compile_commands.json" => Kind::Database,
        (_, "mk" | "mak" | "make") => Kind::Makefile,
        (_, "sh" | "bash") => Kind::Script,
        _ if name.starts_with("makefile") || name.ends_with("makefile") => Kind::Makefile,
        _ => kind,
    })
}

/// Comments, assignments and directives, then a rule with its recipe.
fn reads_as_makefile(text: &str) -> bool {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        let preamble = r"(?:[ \t]*(?:#.*|(?:\w+ +)?[\w.]+[ \t]*[:+?]?=.*|(?:-?include|ifn?eq|ifn?def|else|endif|\.[A-Z]+ *:|\$\().*|all *:.*)?(?:\\\r?\n.*)*\r?\n)*";
        Regex::new(&format!(
            r"^{preamble}[\w$%./][^\s:]*(?: [^\s:]+)* *:.*\n\t"
        ))
        .expect("valid")
    });
    text.contains("\n\t") && START.is_match(text)
}

pub fn content(head: &[u8]) -> Kind {
    if head.starts_with(b"PK\x03\x04") {
        return Kind::Wheel;
    }
    if binaries::is_report(head) || binaries::is_compressed(head) {
        return Kind::Report;
    }
    let head = binaries::without_checksum(head);
    if binaries::is_binary(head) || binaries::is_ptx(head) {
        return Kind::Binary;
    }
    let text = encoding_rs::UTF_8.decode(head).0;
    let opens_list = text.trim_start().strip_prefix('[').map(str::trim_start);
    match opens_list {
        _ if text.contains('\0') => Kind::Unknown,
        _ if super::cargo::messages::are_in(&text) => Kind::CargoMessages,
        Some(rest) if rest.is_empty() || rest.starts_with(['{', ']']) => Kind::Database,
        _ if crate::builds::script::is_shell_script("", &text) => Kind::Script,
        _ if reads_as_makefile(&text) => Kind::Makefile,
        _ => Kind::Log,
    }
}
