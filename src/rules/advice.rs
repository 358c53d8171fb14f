//! Says how to change device flags in the words of the tool that sets them.

use super::Finding;
use crate::binaries::producer::{Builder, Framework, Producer, ScriptRun};

pub const PYTORCH_LINES: &str = "give the extension itself, not `setup()`, `extra_compile_args={\"nvcc\": [\"-lineinfo\"]}` and delete `build/`; for `load()`, pass `extra_cuda_cflags=[\"-lineinfo\"]`";

/// For code without lines.
pub fn add_lines(finding: Finding, producer: Option<&Producer>) -> Finding {
    match producer {
        None => finding.help("compile its source with `-lineinfo` (clang: `-gline-tables-only`) and link again"),
        Some(Producer::Cargo { call, run }) => {
            let finding = finding.label("no `-lineinfo` here").help(match call.builder {
                Builder::Cc => "add `.debug(false).flag(\"-lineinfo\")` to this builder; `flag_if_supported` and `CXXFLAGS` give no lines",
                Builder::BindgenCuda | Builder::CudaForge => "add `.arg(\"-lineinfo\")` to this builder",
                Builder::Nvcc => "add `.arg(\"-lineinfo\")` to this command",
                Builder::Indirect => "pass `-lineinfo` to the nvcc that this script runs",
            });
            rebuilding(finding, call.builder, run)
        }
        Some(Producer::Python(Framework::PyTorch)) => finding.help(PYTORCH_LINES),
        Some(Producer::Python(Framework::Triton)) => {
            recompiling(finding.help("Triton gives lines unless told not to: set `TRITON_DISABLE_LINE_INFO=0`"))
        }
        Some(Producer::Python(Framework::CuPy)) => recompiling(finding.help(
            "pass `options=(\"-lineinfo\",)` to CuPy's `RawKernel` or `RawModule`, and set `CUPY_CACHE_SAVE_CUDA_SOURCE=1`",
        )),
        Some(Producer::Python(Framework::Numba)) => recompiling(finding.help("use Numba's `@cuda.jit(lineinfo=True)`")),
    }
}

/// For code compiled with `-G`. `plainly` is the advice when the tool has no switch of its own.
pub fn drop_debug(finding: Finding, producer: Option<&Producer>, plainly: &'static str) -> Finding {
    match producer {
        Some(Producer::Cargo { call, run }) if call.builder == Builder::Cc => {
            let finding = finding
                .label("`cc` adds `-G` whenever the profile has debug information")
                .note("that includes a release profile with `debug = true` or `debug = \"line-tables-only\"`")
                .help("give this builder `.debug(false).flag(\"-lineinfo\")`, and no `-G` of your own; Rust code keeps its debug information");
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
            recompiling(finding.help("use Numba's `@cuda.jit(lineinfo=True)` in place of `debug=True`"))
        }
        Some(Producer::Python(Framework::Triton)) | None => finding.help(plainly),
    }
}

/// The command is a note, because one finding gathers the notes of every profile.
fn rebuilding(finding: Finding, builder: Builder, run: &ScriptRun) -> Finding {
    let ScriptRun {
        package,
        profile,
        target,
    } = run;
    let mut options = match profile.as_str() {
        "debug" => String::new(),
        "release" => " --release".into(),
        custom => format!(" --profile {custom}"),
    };
    options.extend(target.iter().map(|target| format!(" --target {target}")));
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
    finding.help("then empty the cache, which keeps old kernels, and run the program again")
}
