//! `-lineinfo` on a link, and not on the compiles that it links.

use super::line_flag::{Cause, adding_flag, cause};
use super::*;

pub(crate) fn command(subject: &Subject) -> Option<Finding> {
    let Cause::Late(flag, compiler) = cause(subject)? else {
        return None;
    };
    let finding = Rule::LinkOnlyLineinfo
        .finding(format!(
            "`{}` is passed to the link, but not to the compile commands",
            flag.word
        ))
        .blaming(
            &flag.word,
            "this has no effect: line information is generated when each file is compiled",
        )
        .help(format!(
            "add `{}` to the compile commands",
            subject.invocation.compiler.line_flag()
        ));
    (compiler != Compiler::Ptxas).then(|| adding_flag(finding, subject))
}
