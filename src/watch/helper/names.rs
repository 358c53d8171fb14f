//! The names that lineinfo-lint and its helper library agree on. Both crates include this file.

/// The variable with the folder of this run.
pub(crate) const RUN: &str = "LINEINFO_LINT_RUN";
/// The variable with the folder for saved sources. It is set only with `--add-lineinfo`.
pub(crate) const SOURCES: &str = "LINEINFO_LINT_SOURCES";
/// The variable that lists the libraries whose loading is reported, separated by colons.
pub(crate) const LIBRARIES: &str = "LINEINFO_LINT_LIBRARIES";
/// The variable that lists parts of the names of the programs to relay, separated by colons.
pub(crate) const RELAYED: &str = "LINEINFO_LINT_RELAYED";
/// The variable with the id of the process that was last relayed, as 16 hexadecimal digits.
pub(crate) const SEEN: &str = "LINEINFO_LINT_SEEN";
/// The variable with the id of a process that cannot start with the library, in the same form.
pub(crate) const UNFIT: &str = "LINEINFO_LINT_UNFIT";
/// The bytes of thread-local memory that glibc is asked to reserve for libraries.
pub(crate) const THREAD_LOCAL_RESERVE: usize = 8192;

/// The file in the run's folder that lists what was seen.
pub(crate) const JOURNAL: &str = "journal";
/// The link to lineinfo-lint in the run's folder.
pub(crate) const LINTER: &str = "lineinfo-lint";
/// The first argument of lineinfo-lint when a program is relayed to it.
pub(crate) const RELAY: &str = "__relay";
