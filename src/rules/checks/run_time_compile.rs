//! Code that compiles kernels while the program runs.

use super::*;

pub(crate) fn source(unread: &Unread) -> Option<Finding> {
    let Unread::RunTimeCompiler(_) = unread else {
        return None;
    };
    let finding = Rule::RunTimeCompile
        .finding("this code compiles kernels at run time, with flags that no build file shows");
    Some(finding.help("`lineinfo-lint run -- PROGRAM` checks those kernels; give them `-lineinfo` in the code's own options"))
}
