//! Separately linked device code, for which the profiler has no PTX view.

use super::*;

fn finding() -> Finding {
    Rule::SeparateLinkingDropsPtx.finding("separately linked device code has no matching PTX")
        .note("the source view is not affected, but the PTX view will be missing or will show the PTX from before the link")
.note("adding PTX with `-gencode` or `-ptx` does not help")
        .help("if you need the PTX view and no device code is used across files, compile without `-rdc=true`, `-dc` or `-dlto` (in CMake, `CUDA_SEPARABLE_COMPILATION OFF`)")
}

pub(crate) fn command(subject: &Subject) -> Option<Finding> {
    let run = subject.invocation;
    let flag = run.relocatable.as_ref()?;
    if !run.compiles_device_code()
        || run.stage <= Stage::Ptx
        || !matches!(run.lines, Lines::Present)
    {
        return None;
    }
    Some(finding().at(flag, "this makes the device code relocatable"))
}

pub(crate) fn kernel(subject: &KernelSubject) -> Option<Finding> {
    if subject.verdict.ptx != PtxView::PreLink {
        return None;
    }
    Some(finding())
}
