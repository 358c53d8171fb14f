//! The names that lineinfo-lint and its helper library agree on. Both crates include this file.

/// The variable with the folder of this run.
pub(crate) const RUN: &str = "LINEINFO_LINT_RUN";
/// The variable with the folder that outlasts the run. It is set only if compiles may be changed.
pub(crate) const LASTING: &str = "LINEINFO_LINT_LASTING";
/// The variable that lists the libraries whose loading is reported, separated by colons.
pub(crate) const LIBRARIES: &str = "LINEINFO_LINT_LIBRARIES";
/// The variable that lists the names of NVIDIA's libraries, separated by colons.
pub(crate) const VENDORS: &str = "LINEINFO_LINT_VENDORS";
/// The variable with what a program inherits from the programs above it.
pub(crate) const LINEAGE: &str = "LINEINFO_LINT_LINEAGE";
/// The first of the variables that the tracer appends, and that the library hides from the program.
pub(crate) const HIDDEN: &str = "LINEINFO_LINT_HIDDEN";
/// The variable that lists parts of the names of the programs to relay, separated by colons.
pub(crate) const RELAYED: &str = "LINEINFO_LINT_RELAYED";
/// The variable with the id of the process that was last relayed, as 16 hexadecimal digits.
pub(crate) const SEEN: &str = "LINEINFO_LINT_SEEN";
/// The bytes of thread-local memory that glibc is asked to reserve for libraries.
pub(crate) const THREAD_LOCAL_RESERVE: usize = 8192;

/// The file in the run's folder that lists what was seen.
pub(crate) const JOURNAL: &str = "journal";
/// The folder in the run's folder with copies of compiled code. Nothing is copied unless it exists.
pub(crate) const CODE: &str = "code";
/// The tracer's socket in the run's folder.
pub(crate) const SOCKET: &str = "tracer";
/// The start of the names of the files in the run's folder that mark a program as of no interest. The
/// program's inode number and time of change follow, as 16 hexadecimal digits each, and then its name.
pub(crate) const IGNORED: &str = "ignored-";
/// The link to lineinfo-lint in the run's folder.
pub(crate) const LINTER: &str = "lineinfo-lint";
/// The first argument of lineinfo-lint when a program is relayed to it.
pub(crate) const RELAY: &str = "__relay";

/// The folder in the lasting one with the saved sources.
pub(crate) const SOURCES: &str = "sources";
/// The folder in the lasting one with the caches that were set apart.
pub(crate) const CACHES: &str = "caches";
