//! Separately linked device code, for which the profiler has no PTX view.

use super::*;

fn finding() -> Finding {
    Rule::SeparateLinkingDropsPtx.finding("separately linked device code has no matching PTX")
        .note("the source view is not affected, but the PTX view will be missing or will show the PTX from before the link")
.note("building only SASS does not cause this, and a separate `.ptx` file does not fix it")
        .help("for a PTX view, compile without `-rdc=true`, `-dc` or `-dlto` (in CMake, `CUDA_SEPARABLE_COMPILATION OFF`)")
}

pub(crate) fn command(subject: &Subject) -> Option<Finding> {
    let run = subject.invocation;
    let flag = run.relocatable.as_ref().filter(|_| {
        run.compiles_device_code() && run.stage > Stage::Ptx && matches!(run.lines, Lines::Present)
    })?;
    Some(finding().at(flag, "this makes the device code relocatable"))
}

pub(crate) fn kernel(subject: &KernelSubject) -> Option<Finding> {
    (subject.verdict.ptx == PtxView::PreLink).then(finding)
}
