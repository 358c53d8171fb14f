//! The rules: pure functions from a command or a kernel to a finding, and the table that lists them.

mod advice;
mod checking;
mod checks;
mod finding;
mod gaps;
mod links;
mod rewrite;
mod rule;
mod severity;
mod subject;
pub(crate) mod verdict;

pub(crate) use checking::{
    account_for_gaps, check_build, check_kernel, check_profiling, check_unread,
};
pub(crate) use checks::Rule;
pub(crate) use finding::{Aspect, Finding, Identity};
pub(crate) use rewrite::Rewrite;
pub(crate) use rule::{Requirement, Superseded};
pub(crate) use severity::Severity;
pub(crate) use subject::KernelSubject;
