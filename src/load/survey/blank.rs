//! Says why an input gave nothing to judge.

use super::projects::without_comments;
use super::{Survey, signs};
use crate::base::{ANY_BUILD, Error, Reason, Step, Unchecked, listed, step};
use crate::builds::rebuild::Fields;
use crate::load::{BuildTool, Goal, InputScope, Loader};
use crate::toolchain::{SYSTEMS, SignKind};
use regex::regex;
use std::path::{Path, PathBuf};

const ENABLE_CUDA: &str = "enable CUDA in the build, or check a verbose build log or the binaries";

/// `scripts` run a device compiler and were not read. `has_cuda_build` is set if a build file shows CUDA.
pub(super) fn explain(
    survey: &Survey,
    scripts: &[&Path],
    has_cuda_build: bool,
    loader: &Loader,
) -> Unchecked {
    let left_out = scripts.iter().find(|path| BuildTool::of(path).is_some());
    if let (InputScope::Only(_), Some(path)) = (&loader.settings.scope, left_out) {
        let name = names(survey, [*path].into_iter());
        return not_built(format!(
            "CUDA is compiled by `{name}`, but the settings of this build are for another build system"
        ))
        .with_step("leave out the preset, the build type or the arguments that do not apply to it");
    }
    if !scripts.is_empty() {
        let names = names(survey, scripts.iter().copied());
        return not_built(format!(
            "CUDA is compiled only by files that are not read in a folder ({names}); check such a file by its name, or check the log of a run"
        ))
        .settled_by(ANY_BUILD);
    }
    let found = signs::search(
        survey,
        &[SignKind::RunTime, SignKind::Offload, SignKind::Kernel],
    );
    let first = |kind| found.iter().find(|(_, sign)| sign.kind == kind);
    if let Some((path, sign)) = first(SignKind::RunTime) {
        let name = names(survey, [*path].into_iter());
        return not_built(format!(
            "`{name}` compiles kernels at run time, with {}, and no build file shows their flags",
            sign.name
        ))
        .with_step("run the program with `lineinfo-lint run -- PROGRAM`, which checks them");
    }
    if let Some(source) = survey.sources.first() {
        let names = names(survey, survey.sources.iter().map(PathBuf::as_path));
        let error = not_built(format!(
            "nothing that was read compiles the CUDA sources ({names})"
        ));
        if has_cuda_build || !survey.build_files.is_empty() || !survey.idle_makefiles.is_empty() {
            return error.with_step(ENABLE_CUDA).or_run(ANY_BUILD);
        }
        return error.with_step(by_hand(source, loader));
    }
    if has_cuda_build {
        return not_built(
            "a build file here can compile CUDA, but nothing that was read does".into(),
        )
        .with_step(ENABLE_CUDA)
        .or_run(ANY_BUILD);
    }
    if let Some((path, sign)) = first(SignKind::Offload) {
        let name = names(survey, [*path].into_iter());
        let error = not_built(format!(
            "`{name}` uses {}, but nothing that was read compiles it for a GPU",
            sign.name
        ));
        return settled_by_configuring(error, survey, loader);
    }
    if let Some((path, _)) = first(SignKind::Kernel) {
        let name = names(survey, [*path].into_iter());
        return not_built(format!(
            "`{name}` defines a kernel, but nothing that was read compiles it; check a verbose build log, the binaries or the kernel cache"
        ))
        .settled_by(ANY_BUILD);
    }
    if let Some(path) = survey
        .build_files
        .iter()
        .find(|path| may_use_other_project(path, loader))
    {
        let name = names(survey, [path.as_path()].into_iter());
        let error = not_built(format!(
            "`{name}` fetches or uses another project, which may compile CUDA"
        ));
        return settled_by_configuring(error, survey, loader);
    }
    if survey.has_unread_archive {
        return Error::unsupported(
            "only the archives here could contain CUDA; unpack them and check the contents",
        )
        .into();
    }
    let error = Error::new(
        Reason::NoCuda,
        "no CUDA found: this input has no CUDA compile command and no device code",
    );
    if survey
        .named
        .as_ref()
        .is_some_and(|path| is_named_like_log(path))
    {
        return error.with_step("if the build was up to date, check the log of a full rebuild");
    }
    error.into()
}

fn is_named_like_log(path: &Path) -> bool {
    path.extension()
        .is_some_and(|ending| ending == "log" || ending == "txt")
}

fn not_built(message: String) -> Error {
    Error::new(Reason::NotBuilt, message)
}

fn names<'p>(survey: &Survey, paths: impl Iterator<Item = &'p Path>) -> String {
    let relative = paths.map(|path| path.strip_prefix(&survey.folder).unwrap_or(path));
    listed(relative.map(Path::display), 3)
}

/// The command to type for a source that has no build file.
fn by_hand(source: &Path, loader: &Loader) -> Step {
    let flag = match loader.settings.goal {
        Goal::Profile => " -lineinfo",
        Goal::Debug => " -G",
        Goal::Release => "",
    };
    let has_main = loader
        .files
        .read(source)
        .is_ok_and(|file| regex!(r"\bmain\s*\(").is_match(&file.text));
    let stage = if has_main { "" } else { " -c" };
    let command = Fields::of_file(source, loader.base).fill(&format!("nvcc{flag}{stage} {{file}}"));
    step![
        "compile each one like this: `",
        command,
        "`, and then check the file that it makes"
    ]
}

fn settled_by_configuring(error: Error, survey: &Survey, loader: &Loader) -> Unchecked {
    if loader.settings.configure || !survey.folder.join("CMakeLists.txt").is_file() {
        return error.settled_by(ANY_BUILD);
    }
    let command = Fields::of_folder(&survey.folder, loader.base)
        .fill("lineinfo-lint check --configure {dir}");
    error.with_step(step![
        "run `",
        command,
        "`, with `--cmake-arg` for each option that you build with"
    ])
}

/// Whether a CMake file uses a library that compiles its users' code for a GPU, or fetches an unknown project.
fn may_use_other_project(path: &Path, loader: &Loader) -> bool {
    let Ok(source) = loader.files.read(path) else {
        return false;
    };
    let text = without_comments(&source.text);
    let download = regex!(
        r"(?i)\b(?:FetchContent_Declare|ExternalProject_Add|CPMAddPackage)\s*\(\s*(?:NAME\s+)?\W?(?:\w+:[\w.-]+/)?([\w-]+)"
    );
    regex!(r"(?i)find_package\s*\(\s*(Kokkos|RAJA|OpenACC|alpaka|AMReX)\b").is_match(&text)
        || download
            .captures_iter(&text)
            .any(|found| !SYSTEMS.is_without_cuda(&found[1]))
}
