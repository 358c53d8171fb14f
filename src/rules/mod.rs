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
pub mod verdict;

pub use checking::{account_for_gaps, check_build, check_kernel, check_profiling};
pub use checks::Rule;
pub use finding::{Aspect, Change, Finding, Identity, added_words};
pub use rewrite::Rewrite;
pub use rule::{Step, Superseded};
pub use severity::Severity;
pub use subject::KernelSubject;
