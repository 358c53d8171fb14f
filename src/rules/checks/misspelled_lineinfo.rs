//! A flag that resembles `-lineinfo`, or that belongs to another compiler.

use super::line_flag::{MissingFlagCause, cause};
use super::*;

pub(crate) fn command(subject: &Subject) -> Option<Finding> {
    let MissingFlagCause::Misspelled(Stray { flag, kind }) = cause(subject)? else {
        return None;
    };
    let word = &flag.word;
    let right = subject.invocation.compiler.line_flag();
    let compiler = if subject.invocation.compiler.is_nvcc() {
        "nvcc"
    } else {
        "clang"
    };
    let label = match kind {
        StrayKind::TakenForLibrary => {
            format!(
                "{compiler} reads this as `-l` with a library named `{}`",
                &word[2..]
            )
        }
        _ => format!("{compiler} does not know this option"),
    };
    let finding = Rule::MisspelledLineinfo
        .finding(format!(
            "`{word}` is not {compiler}'s option for line information"
        ))
        .blaming(word, label)
        .note(ONLY_SASS);
    let finding = finding
        .help(format!("replace it with `{right}`"))
        .change([Change::Replace(flag.clone(), right.into())]);
    Some(Finding {
        fallback: Some(Change::Add(right.into()).into()),
        ..finding
    })
}
