//! The rules: pure functions from facts to findings, and the table that lists them.

mod advice;
mod architecture;
mod checking;
mod debugging;
mod finding;
mod gaps;
mod line_table;
mod lines;
mod linking;
mod links;
mod optimization;
mod profiling;
mod rejection;
mod release;
mod rewrite;
mod rule;
mod sampling;
mod severity;
mod sources;
mod stale;
mod subject;
mod table;
mod toolkit;
pub mod verdict;

pub use checking::{account_for_gaps, check_build, check_kernel, check_profiling};
pub use finding::{Change, Finding, Hit};
pub use rewrite::Rewrite;
pub use severity::Severity;
pub use subject::KernelSubject;
pub use table::Rule;
