//! The source files that a line table names.

use super::subject::KernelSubject;
use super::{Finding, Severity};
use crate::binaries::SourceFile;
use crate::binaries::producer::{Framework, Producer};
use crate::gpu::libraries::is_system_header;
use regex::Regex;
use std::sync::LazyLock;

fn for_users_files(
    finding: Finding,
    files: &[&SourceFile],
    note: impl Fn(&str) -> String,
) -> Option<Finding> {
    let mut files = files
        .iter()
        .filter(|file| !is_system_header(&file.path))
        .peekable();
    files.peek()?;
    Some(files.fold(finding, |finding, file| finding.note(note(&file.path))))
}

/// One note, with no list of names, for source that a JIT compiler wrote and removed.
fn temporary(subject: &KernelSubject) -> Option<Finding> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(^|[/\\])(default_program$|tmp[a-z0-9_]{8}[/\\.]|torchinductor_|ipykernel_|<)")
            .expect("valid")
    });
    let binary = subject.verdict.binary;
    let framework = binary.producer.as_ref().and_then(Producer::framework);
    let is_loose = binary
        .path
        .extension()
        .is_some_and(|kind| kind == "cubin" || kind == "ptx");
    let mut files = subject
        .verdict
        .missing_files
        .iter()
        .filter(|file| !is_system_header(&file.path))
        .peekable();
    files.peek()?;
    let help = match framework {
        Some(Framework::CuPy) => {
            "set `CUPY_CACHE_SAVE_CUDA_SOURCE=1`, empty the cache and run the program again"
        }
        _ if is_loose && files.all(|file| NAME.is_match(&file.path)) => {
            "keep the source in a file that outlives the compile, and give the compiler that name"
        }
        _ => return None,
    };
    let finding =
        Finding::new("the lines name temporary source files, which are gone").level(Severity::Note);
    Some(
        finding
            .note("the profiler will show an empty source pane")
            .help(help),
    )
}

pub fn not_found(subject: &KernelSubject) -> Option<Finding> {
    subject.verdict.missing_files.first()?;
    if let Some(finding) = temporary(subject) {
        return Some(finding);
    }
    let finding = Finding::new("the lines are there, but their source file is not")
        .note("the profiler will show an empty source pane")
        .help("profile with `ncu --import-source yes` where the source is, point Resolve at your copy, or put it at the same path");
    let finding = match subject.verdict.likely_mapping {
        Some(mapping) => finding.help(format!(
            "a file of the same name and size is here: pass `--source-map {}`",
            crate::base::text::quoted(&mapping.to_string())
        )),
        None => finding,
    };
    for_users_files(finding, &subject.verdict.missing_files, |path| {
        format!("not found: {path}")
    })
}

pub fn changed(subject: &KernelSubject) -> Option<Finding> {
    subject.verdict.changed_files.first()?;
    let finding = Finding::new("the source has changed since it was compiled")
        .note("the profiler will say \"File Mismatch\", or show the wrong lines")
        .help("rebuild, and profile with `ncu --import-source yes` so that old reports stay right");
    for_users_files(finding, &subject.verdict.changed_files, |path| {
        format!("changed size: {path}")
    })
}
