//! `-lineinfo` that never reaches the device compiler.

use super::line_flag::{MissingFlagCause, adding_flag, cause};
use super::*;

pub(crate) fn command(subject: &Subject) -> Option<Finding> {
    let right = subject.invocation.compiler.line_flag();
    let (flag, aspect, message, label) = match cause(subject)? {
        MissingFlagCause::Misrouted(Stray {
            flag,
            kind: StrayKind::ValueOf(option),
        }) => (
            flag,
            Aspect::Written(option.to_string()),
            format!("`{}` is read as the value of `{option}`", flag.word),
            format!("`{option}` needs a value, so it consumes this word"),
        ),
        MissingFlagCause::Misrouted(Stray {
            flag,
            kind: StrayKind::PassedTo(tool),
        }) => (
            flag,
            Aspect::Tool(*tool),
            format!("`{}` is passed only to {}", flag.word, tool.name()),
            "that tool cannot generate line information".into(),
        ),
        MissingFlagCause::Late(flag, Compiler::Ptxas) => (
            flag,
            Aspect::Tool(Recipient::Ptxas),
            format!("`{}` is passed only to ptxas", flag.word),
            "ptxas cannot add line information that the PTX does not have".into(),
        ),
        _ => return None,
    };
    let mut finding = Rule::MisroutedLineinfo
        .finding(message)
        .about([aspect])
        .blaming(&flag.word, label)
        .help(format!("pass `{right}` as an option of its own, and not through another option such as `-Xptxas`"));
    if let Some(MissingFlagCause::Misrouted(Stray {
        kind: StrayKind::PassedTo(tool),
        ..
    })) = cause(subject)
    {
        // A host compiler that links reads the flag as a library name, and fails.
        let breaks_link = subject.invocation.stage == Stage::Link
            && matches!(tool, Recipient::HostCompiler | Recipient::HostLinker);
        finding = match flag.word.as_str() {
            "-g" => finding,
            _ if breaks_link => finding.change([Change::Remove(flag.clone())]),
            _ => finding.change([Change::Tidy(flag.clone())]),
        };
    }
    Some(adding_flag(finding, subject))
}
