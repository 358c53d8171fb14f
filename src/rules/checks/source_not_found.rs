//! A source file that the line information names, but that is not on disk.

use super::*;
use crate::base::{Step, step};
use crate::toolchain::Framework;
use regex::regex;

/// A JIT compiler writes and deletes many such files, so they get one note and no list.
fn temporary(subject: &KernelSubject) -> Option<Finding> {
    let name_pattern =
        regex!(r"(^|[/\\])(default_program$|tmp[a-z0-9_]{8}[/\\.]|torchinductor_|ipykernel_|<)");
    let verdict = subject.verdict;
    let binary = verdict.binary;
    let is_loose = binary
        .path
        .extension()
        .is_some_and(|kind| kind == "cubin" || kind == "ptx");
    let is_temporary =
        advice::own_files(&verdict.missing_files)?.all(|path| name_pattern.is_match(path));
    let generates_source = |row: &Framework| row.advice.contains_key(&Wish::Source);
    let is_generated = verdict.frameworks().iter().any(generates_source);
    if !(is_generated && (is_temporary || verdict.frameworks().len() == 1)
        || is_temporary && is_loose)
    {
        return None;
    }
    let finding = Rule::SourceNotFound
        .finding("the line information refers to temporary source files that no longer exist")
        .note(effect(subject));
    // The kernels in a report were profiled. Those in a cache may never be.
    let finding = match binary.profile {
        Some(_) => finding,
        None => finding.case("temporary").level(Severity::Note),
    };
    let folder = if binary.has_saved_source {
        binary.path.parent()
    } else {
        None
    };
    Some(match folder {
        Some(folder) => finding.help(step![
            "the cache has a copy of the source; profile with `ncu --import-source yes --source-folders ",
            Step::argument(folder.to_string_lossy()),
            "`",
        ]),
        None => advice::in_its_terms(finding, verdict, Wish::Source, "save the source in a permanent file, and pass that file name to the compiler"),
    })
}

fn effect(subject: &KernelSubject) -> &'static str {
    if subject.verdict.has_found_file {
        "the profiler will show the other source files, and no text for these"
    } else {
        "the profiler will show an empty source pane"
    }
}

pub(crate) fn kernel(subject: &KernelSubject) -> Option<Finding> {
    subject.verdict.missing_files.first()?;
    if let Some(finding) = temporary(subject) {
        return Some(finding);
    }
    let finding = Rule::SourceNotFound
        .finding("the line information refers to a source file that was not found")
        .note(effect(subject))
        .help("on Nsight Compute's Source page, click Resolve and select your copy of the file");
    let mapping = subject
        .verdict
        .likely_mapping
        .map(|mapping| Step::argument(mapping.to_string()));
    let finding = match (&subject.verdict.binary.profile, mapping) {
        (Some(profile), Some(mapping)) => finding.help(step![
            "or store the file of the same name and size that is here: `",
            advice::repair_command(profile),
            " --source-map ",
            mapping,
            "`",
        ]),
        (Some(profile), None) => finding.help(step![
            "or store the source in the report, on a machine that has it: `",
            advice::repair_command(profile),
            "`",
        ]),
        (None, Some(mapping)) => finding.help(step![
            "a file with the same name and size is under the current folder; to make lineinfo-lint use it, add `--source-map ",
            mapping,
            "`",
        ]),
        (None, None) => finding.help("or profile on the machine that has the source, with `ncu --import-source yes -o REPORT PROGRAM`"),
    };
    advice::listing_files(finding, &subject.verdict.missing_files, |path| {
        format!("not found: {path}")
    })
}
