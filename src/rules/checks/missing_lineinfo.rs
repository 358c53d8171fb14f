//! A device compile that does not ask for line information.

use super::line_flag::{MissingFlagCause, adding_flag, cause};
use super::*;

pub(crate) fn command(subject: &Subject) -> Option<Finding> {
    let MissingFlagCause::Missing = cause(subject)? else {
        return None;
    };
    let flag = subject.invocation.compiler.line_flag();
    let finding = Rule::MissingLineinfo.finding("device code is compiled without line information");
    if subject.invocation.compiler == Compiler::Generator {
        let finding = finding.case("generated").note(ONLY_SASS);
        return Some(finding.label("the generated code has no lines").help(
            "turn on line information in the program that generates this code: `TRITON_DISABLE_LINE_INFO=0` for Triton, or `@cuda.jit(lineinfo=True)` for Numba; XLA (JAX) has no switch that works",
        ));
    }
    let mut finding = finding.lacking(format_args!("`{flag}`"));
    if subject.invocation.compiler == Compiler::Nvrtc {
        finding = finding.case("nvrtc");
    }
    let mut finding = adding_flag(finding, subject).help(match subject.invocation.compiler {
        Compiler::Clang => "add `-gline-tables-only`",
        Compiler::Nvhpc => "add `-gpu=lineinfo`",
        Compiler::Nvrtc => "the program compiles these kernels with NVRTC as it runs; add `-lineinfo` to their options (CuPy: `options=(\"-lineinfo\",)`; cuda.core: `ProgramOptions(lineinfo=True)`)",
        _ => "add `-lineinfo`; it does not change optimization",
    });
    for stray in &subject.invocation.strays {
        let note = match stray.kind {
            StrayKind::HostDebug => "`-g` is present, but it applies only to host code",
            StrayKind::SourceInPtx => {
                "`-src-in-ptx` is present, but it has no effect without `-lineinfo`"
            }
            _ => continue,
        };
        finding = finding.note(note);
    }
    Some(finding)
}
