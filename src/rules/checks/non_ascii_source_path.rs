//! A source path that nvcc records with escapes, which the profiler does not decode.

use super::*;
use crate::builds::Origin;

fn finding() -> Finding {
    Rule::NonAsciiSourcePath
        .finding("the path of a source file has characters that are not ASCII")
        .note(
            "nvcc records them as escapes, so Nsight Compute can neither open nor import the file",
        )
        .help("rename the folder or the file, or build in a copy whose path is plain ASCII")
}

pub(crate) fn command(subject: &Subject) -> Option<Finding> {
    let run = subject.invocation;
    let build = subject.build();
    // A log that names no folder is taken to have run in its own, which says nothing about the build.
    let is_guessed = build.origin == Origin::Log
        && build
            .path
            .parent()
            .is_none_or(|folder| *subject.command.directory == *folder);
    let is_affected = |source: &&Word| {
        if is_guessed {
            !source.is_ascii()
        } else {
            !subject.command.path_of(source).as_os_str().is_ascii()
        }
    };
    let has_lines =
        run.compiler.is_nvcc() && run.compiles_device_code() && matches!(run.lines, Lines::Present);
    let mut known = run
        .sources
        .iter()
        .filter(|source| has_lines && source.is_known());
    known.find(is_affected).map(|_| finding())
}

pub(crate) fn kernel(subject: &KernelSubject) -> Option<Finding> {
    let mut files = subject.verdict.missing_files.iter();
    let file = files.find(|file| regex::regex!(r"(\\[23][0-7]{2}){2}").is_match(&file.path))?;
    Some(finding().note(format!("it is recorded as {}", file.path)))
}
