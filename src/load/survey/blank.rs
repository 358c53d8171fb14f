//! Says why an input gave nothing to judge.

use super::Survey;
use crate::base::{ANY_BUILD, Error, INCLUDE_WORK, Reason, Unchecked, disk, listed};
use std::path::{Path, PathBuf};

/// `scripts` run a device compiler and were not read. `has_cuda_build` is set if a build file shows CUDA.
pub(super) fn explain(survey: &Survey, scripts: &[&Path], has_cuda_build: bool) -> Unchecked {
    let names = |paths: &mut dyn Iterator<Item = &Path>| {
        let relative = paths.map(|path| path.strip_prefix(&survey.folder).unwrap_or(path));
        listed(relative.map(Path::display).collect::<Vec<_>>(), 3)
    };
    let step = "enable CUDA in the build, or check a verbose build log or the binaries";
    let message = if !scripts.is_empty() {
        format!(
            "CUDA is compiled only by files that are not read in a folder ({}); check such a file by its name, or check the log of a run",
            names(&mut scripts.iter().copied())
        )
    } else if !survey.sources.is_empty() {
        format!(
            "nothing that was read compiles the CUDA sources ({}); {step}",
            names(&mut survey.sources.iter().map(PathBuf::as_path))
        )
    } else if has_cuda_build {
        format!("a build file here can compile CUDA, but nothing that was read does; {step}")
    } else if let Some(path) = first_with_kernel(survey) {
        format!(
            "`{}` defines a kernel, but nothing that was read compiles it; check a verbose build log, the binaries or the kernel cache",
            names(&mut [path].into_iter())
        )
    } else if survey.has_unread_archive {
        return Error::unsupported(
            "only the archives here could contain CUDA; unpack them and check the contents",
        )
        .into();
    } else {
        return Error::new(
            Reason::NoCuda,
            "no CUDA found: this input has no CUDA compile command and no device code",
        )
        .into();
    };
    Error::new(Reason::NotBuilt, message).settled_by(ANY_BUILD)
}

/// Kernels are also written in headers, and in C++, Fortran and Python files.
fn first_with_kernel(survey: &Survey) -> Option<&Path> {
    let kernel = regex::bytes::regex!(
        r"(?-u)__global__\s+\w|@(cuda|triton)\.jit|(?i:attributes\s*\(\s*global\s*\))"
    );
    let mut budget = INCLUDE_WORK as u64;
    let defines_kernel = |path: &&PathBuf| {
        let read = |file| disk::read_whole(std::io::Read::take(file, budget), 0);
        let bytes = disk::open_regular(path).and_then(read).unwrap_or_default();
        budget -= bytes.len() as u64;
        kernel.is_match(&bytes) && memchr::memmem::find(&bytes, b"<hip/").is_none()
    };
    let mut candidates = survey.headers.iter().chain(&survey.other_code);
    candidates.find(defines_kernel).map(PathBuf::as_path)
}
