//! Device code that is slower than the code that would be shipped.

use super::*;

pub(crate) fn command(subject: &Subject) -> Option<Finding> {
    let run = subject.invocation;
    if let Some((debug, repeats)) = run.device_debug.split_first()
        && subject.has_full_debug()
    {
        if !run.line_flags.is_empty() {
            return None;
        }
        let finding = Rule::UnoptimizedDeviceCode.finding(format!("`{debug}` turns device optimization off"))
            .blaming(&debug.word, "this is meant for debugging")
            .note(MISLEADS)
            .help("replace it with `-lineinfo`, which shows the same source and keeps optimization on")
            .altering([Change::Replace(debug.clone(), "-lineinfo".into())])
            .change(repeats.iter().cloned().map(Change::Remove));
        return Some(finding);
    }
    let slowdown = run.slowdowns.first()?;
    if !subject.runs_ptxas() {
        return None;
    }
    let finding = match slowdown {
        Slowdown::DeviceDebug => return None,
        Slowdown::NoOptimizationLevel => Rule::UnoptimizedDeviceCode
            .finding("clang does not optimize device code without `-O`")
            .lacking("`-O2`")
            .help("add `-O2`")
            .altering([Change::Add("-O2".into())]),
        Slowdown::Flag(flag) => {
            let finding = Rule::UnoptimizedDeviceCode
                .finding(format!("`{flag}` turns device optimization off"))
                .blaming(&flag.word, "this makes the generated code slower");
            if run.compiler == Compiler::Clang && flag.to_string() == "-O0" {
                finding
                    .help("use `-O2`")
                    .altering([Change::Replace(flag.clone(), "-O2".into())])
            } else {
                let gave_line_information = flag.extent[0].contains("cicc")
                    && flag.word.as_str() == "-g"
                    && run.line_flags.is_empty();
                let finding = finding
                    .help(format!("remove `{flag}`"))
                    .altering([Change::Remove(flag.clone())]);
                if gave_line_information {
                    finding.change([Change::Add("-lineinfo".into())])
                } else {
                    finding
                }
            }
        }
    };
    Some(finding.note(MISLEADS))
}

pub(crate) fn kernel(subject: &KernelSubject) -> Option<Finding> {
    let finding = match subject.verdict.slow.as_ref()? {
        Slow::Debug {
            with_line_flag: true,
        } => return None,
        Slow::Debug { .. } => advice::drop_debug(
            Rule::UnoptimizedDeviceCode
                .finding("kernels were compiled for debugging (`-G`)")
                .written("-G"),
            subject.verdict,
            "compile with `-lineinfo` instead of `-G`",
        ),
        Slow::DebugCallee => advice::drop_debug(
            Rule::UnoptimizedDeviceCode
                .finding("kernels call functions that were compiled for debugging (`-G`)")
                .written("-G"),
            subject.verdict,
            "compile the files that define those functions with `-lineinfo` instead of `-G`",
        ),
        Slow::PtxasOption(option) => Rule::UnoptimizedDeviceCode
            .finding(format!("ptxas compiled kernels with `{option}`"))
            .written(option)
            .help(format!("remove the option that passes `{option}` to ptxas")),
    };
    Some(finding.note(MISLEADS))
}
