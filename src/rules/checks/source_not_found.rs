//! A source file that the line information names, but that is not on disk.

use super::*;
use crate::binaries::{Framework, Producer};
use regex::regex;

/// A JIT compiler writes and deletes many such files, so they get one note and no list.
fn temporary(subject: &KernelSubject) -> Option<Finding> {
    let name_pattern =
        regex!(r"(^|[/\\])(default_program$|tmp[a-z0-9_]{8}[/\\.]|torchinductor_|ipykernel_|<)");
    let binary = subject.verdict.binary;
    let framework = binary.producer.as_ref().and_then(Producer::framework);
    let extension = binary.path.extension();
    let is_loose = extension.is_some_and(|kind| kind == "cubin" || kind == "ptx");
    let mut files = advice::own_files(&subject.verdict.missing_files)?;
    let help = match framework {
        Some(Framework::CuPy) => {
            "set `CUPY_CACHE_SAVE_CUDA_SOURCE=1`, empty the cache and run the program again"
        }
        _ if is_loose && files.all(|path| name_pattern.is_match(path)) => {
            "save the source in a permanent file, and pass that file name to the compiler"
        }
        _ => return None,
    };
    let finding = Rule::SourceNotFound
        .finding("the line information refers to temporary source files that no longer exist")
        .case("temporary")
        .level(Severity::Note)
        .note("the profiler will show an empty source pane");
    Some(finding.help(help))
}

pub(crate) fn kernel(subject: &KernelSubject) -> Option<Finding> {
    subject.verdict.missing_files.first()?;
    if let Some(finding) = temporary(subject) {
        return Some(finding);
    }
    let finding = Rule::SourceNotFound.finding("the line information refers to a source file that was not found")
        .note("the profiler will show an empty source pane")
        .help("on Nsight Compute's Source page, click Resolve and select your copy of the file")
.help("or profile again on the machine that has the source, with `ncu --import-source yes -o REPORT PROGRAM`");
    let finding = match subject.verdict.likely_mapping {
        Some(mapping) => finding.help(format!(
            "a file with the same name and size is under the current folder; to make lineinfo-lint use it, add `--source-map {}`",
            quoted(&mapping.to_string())
        )),
        None => finding,
    };
    advice::listing_files(finding, &subject.verdict.missing_files, |path| {
        format!("not found: {path}")
    })
}
