//! `-lineinfo` on a link, and not on the compiles that it links.

use super::line_flag::{MissingFlagCause, adding_flag, cause};
use super::*;

pub(crate) fn command(subject: &Subject) -> Option<Finding> {
    let MissingFlagCause::Late(flag, compiler) = cause(subject)? else {
        return None;
    };
    let word = &flag.word;
    let right = subject.invocation.compiler.line_flag();
    let message = format!("`{word}` is passed to the link, but not to the compile commands");
    let label = "this has no effect: line information is generated when each file is compiled";
    let finding = Rule::LinkOnlyLineinfo
        .finding(message)
        .blaming(word, label)
        .help(format!("add `{right}` to the compile commands"));
    if compiler == Compiler::Ptxas {
        return None;
    }
    Some(adding_flag(finding, subject))
}
