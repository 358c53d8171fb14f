//! Advice that several rules share, in the terms of the tool that sets the flags.

use super::Finding;
use crate::binaries::{Builder, Framework, Producer, ScriptRun, SourceFile};
use crate::gpu::libraries::is_system_header;

const PYTORCH_LINES: &str = "add `\"-lineinfo\"` to the `\"nvcc\"` list of `extra_compile_args` in `CUDAExtension(...)`, then delete `build/`; with `load()`, pass `extra_cuda_cflags=[\"-lineinfo\"]`";

/// For code without line information.
pub(crate) fn add_lines(finding: Finding, producer: Option<&Producer>) -> Finding {
    match producer {
        None => finding.help("compile the file that defines this code with `-lineinfo` (clang: `-gline-tables-only`), and link again"),
        Some(Producer::Cargo { call, run }) => {
            let finding = finding.label("this call does not pass `-lineinfo`").help(match call.builder {
                Builder::Cc => "add `.debug(false).flag(\"-lineinfo\")` to this builder; `flag_if_supported` and `CXXFLAGS` do not work for this",
                Builder::BindgenCuda | Builder::CudaForge => "add `.arg(\"-lineinfo\")` to this builder",
                Builder::Nvcc => "add `.arg(\"-lineinfo\")` to this command",
                Builder::Indirect => "pass `-lineinfo` to the nvcc that this script runs",
            });
            rebuilding(finding, call.builder, run)
        }
        Some(Producer::Python(Framework::PyTorch)) => finding.help(PYTORCH_LINES),
        Some(Producer::Python(Framework::Triton)) => {
            recompiling(finding.help("Triton generates line information unless it is turned off; set `TRITON_DISABLE_LINE_INFO=0`"))
        }
        Some(Producer::Python(Framework::CuPy)) => recompiling(finding.help(
            "pass `options=(\"-lineinfo\",)` to CuPy's `RawKernel` or `RawModule`, and set `CUPY_CACHE_SAVE_CUDA_SOURCE=1`",
        )),
        Some(Producer::Python(Framework::Numba)) => recompiling(finding.help("use Numba's `@cuda.jit(lineinfo=True)`")),
    }
}

/// For code compiled with `-G`. `plainly` is the advice if the tool has no setting for it.
pub(crate) fn drop_debug(
    finding: Finding,
    producer: Option<&Producer>,
    plainly: &'static str,
) -> Finding {
    match producer {
        Some(Producer::Cargo { call, run }) if call.builder == Builder::Cc => {
            let finding = finding
                .label("`cc` adds `-G` whenever the profile has debug information")
                .note("that includes a release profile with `debug = true` or `debug = \"line-tables-only\"`")
                .help("add `.debug(false).flag(\"-lineinfo\")` to this builder, and remove any `-G`; Rust code keeps its debug information");
            rebuilding(finding, call.builder, run)
        }
        Some(Producer::Cargo { call, run }) => {
            rebuilding(finding.label("nvcc gets `-G` from here").help(plainly), call.builder, run)
        }
        Some(Producer::Python(Framework::PyTorch)) => {
            finding.help(plainly).help("look in the extension's `extra_compile_args[\"nvcc\"]` or `extra_cuda_cflags`")
        }
        Some(Producer::Python(Framework::CuPy)) => recompiling(finding.help(
            "unset `CUPY_CUDA_COMPILE_WITH_DEBUG`, and pass `options=(\"-lineinfo\",)` with no `-G` to the kernel",
        )),
        Some(Producer::Python(Framework::Numba)) => {
            recompiling(finding.help("use Numba's `@cuda.jit(lineinfo=True)` instead of `debug=True`"))
        }
        Some(Producer::Python(Framework::Triton)) | None => finding.help(plainly),
    }
}

/// The command is a note, because one finding collects the notes of every profile.
fn rebuilding(finding: Finding, builder: Builder, run: &ScriptRun) -> Finding {
    let (package, profile) = (&run.package, &run.profile);
    let mut options = match profile.as_str() {
        "debug" => String::new(),
        "release" => " --release".into(),
        custom => format!(" --profile {custom}"),
    };
    options.extend(
        run.target
            .iter()
            .map(|target| format!(" --target {target}")),
    );
    let clean = match builder {
        // These may keep an output that is newer than its source, whatever the flags.
        Builder::BindgenCuda | Builder::Indirect => {
            format!("cargo clean -p {package}{options} && ")
        }
        Builder::Cc | Builder::CudaForge | Builder::Nvcc => String::new(),
    };
    finding.note(format!(
        "seen in the {profile} build; after the change, run `{clean}cargo build{options}`"
    ))
}

fn recompiling(finding: Finding) -> Finding {
    finding.help("then clear the kernel cache and run the program again")
}

/// The user's own files. `None` if all are system headers.
pub(crate) fn own_files<'a>(files: &[&'a SourceFile]) -> Option<impl Iterator<Item = &'a str>> {
    let paths = files.iter().map(|file| &*file.path);
    let mut own = paths.filter(|path| !is_system_header(path)).peekable();
    own.peek().is_some().then_some(own)
}

/// Adds a note for each of the user's own files. `None` if all are system headers.
pub(crate) fn listing_files(
    finding: Finding,
    files: &[&SourceFile],
    note: impl Fn(&str) -> String,
) -> Option<Finding> {
    Some(own_files(files)?.map(note).fold(finding, Finding::note))
}
