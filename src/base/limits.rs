//! Limits that prevent any input from exhausting time or memory. `docs/limits.md` lists them.

use std::time::Duration;
/// One decompressed image. The largest real cubin seen is 134 MB.
pub(crate) const IMAGE_BYTES: u64 = 1 << 30;
/// The total size of the decompressed images of one file.
pub(crate) const FILE_IMAGE_BYTES: u64 = 128 << 30;
/// The functions and source paths that are kept from one binary.
pub(crate) const FACT_BYTES: usize = 2 << 30;
/// Like `FACT_BYTES`, per byte of the binary. Compressed templates with long names need the most.
pub(crate) const FACT_BYTES_PER_BYTE: usize = 1024;
/// The cubins and imported source that are kept from one report.
pub(crate) const REPORT_KEPT_BYTES: u64 = 2 << 30;
/// A build file, options file or compile database, which is read into memory in full.
pub(crate) const TEXT_FILE_BYTES: u64 = 2 << 30;
/// One line of a log, with its continuations.
pub(crate) const LINE_BYTES: usize = 4 << 20;
/// The file names that are kept from the progress lines of one log.
pub(crate) const ANNOUNCED_BYTES: usize = 16 << 20;
/// The packages that pip and Cargo build in one log.
pub(crate) const LOG_PACKAGES: usize = 16_384;
/// The distinct commands of a log that are remembered in order to detect repeats.
pub(crate) const REMEMBERED_LINES: usize = 800_000;
/// Damaged commands that are listed for one log.
pub(crate) const DAMAGED_LINES: usize = 100;
/// The bytes of `ar`, `cp` and `echo` commands that are followed in one log.
pub(crate) const LOG_SIDE_EFFECTS: usize = 4 << 20;
/// Folders that a log has entered and not left.
pub(crate) const LOG_DIRECTORIES: usize = 256;
/// Variables that a log sets.
pub(crate) const LOG_VARIABLES: usize = 256;
/// The nesting depth of archives.
pub(crate) const ARCHIVE_DEPTH: usize = 4;
/// A zip file inside a package, or a member that is listed. Both are held in memory in full.
pub(crate) const HELD_MEMBER_BYTES: u64 = 2 << 30;
/// A larger binary in a package is searched as a stream, in pieces of this size.
pub(crate) const STREAM_PIECE_BYTES: usize = 24 << 20;
/// The bytes that a package may decompress to for each of its own, beyond the first 256 MiB.
pub(crate) const PACKAGE_RATIO: u64 = 200;
/// The names of the members of one package, and the header of one member.
pub(crate) const PACKAGE_NAME_BYTES: usize = 64 << 20;
/// The memory of an xz decoder, and the window of a zstd decoder. `xz -9` needs 65 MiB.
pub(crate) const XZ_BYTES: u64 = 256 << 20;
/// A larger zip or tar file is read only if it is named, because it is usually a data set.
pub(crate) const FOUND_ARCHIVE_BYTES: u64 = 256 << 20;
/// The timeout for `cargo metadata`.
pub(crate) const CARGO_WAIT: Duration = Duration::from_secs(20);
/// The timeout for one `$(shell ...)` command with `--run-shell`.
pub(crate) const SHELL_WAIT: Duration = Duration::from_secs(60);
/// The output of one process. Standard output and standard error are counted separately.
pub(crate) const PROCESS_OUTPUT_BYTES: u64 = 256 << 20;
/// The timeout for one run of nvdisasm.
pub(crate) const NVDISASM_WAIT: Duration = Duration::from_secs(120);
/// The timeout for nvidia-smi, which never returns when the driver is stuck.
pub(crate) const NVIDIA_SMI_WAIT: Duration = Duration::from_secs(20);
/// The nesting depth of brackets in a configuration file. Parsing time is quadratic in the depth.
pub(crate) const YAML_DEPTH: usize = 256;
/// The line table rows and inlined calls that `inspect --lines` keeps for one image.
pub(crate) const LISTED_PLACES: usize = 8_000_000;
/// Options files that one command reads, nested ones included.
pub(crate) const OPTIONS_FILES: usize = 64;
/// Nested shell constructs, substitutions and function calls.
pub(crate) const SHELL_DEPTH: usize = 64;
/// The work for one script or recipe, in the units of `MAKE_WORK`: about a million commands run.
pub(crate) const SHELL_WORK: usize = 64_000_000;
/// Like `SHELL_WORK`, per byte of a command in a log, a compile database or a generated file.
pub(crate) const SHELL_WORK_PER_BYTE: usize = 1024;
/// The commands that are kept from one build, at about 3 KiB each.
pub(crate) const BUILD_BYTES: usize = 2 << 30;
/// The files that are visited to match the links of a build to its compiles.
pub(crate) const LINKED_FILES: usize = 4_000_000;
/// Iterations of one `while` loop.
pub(crate) const LOOP_ROUNDS: usize = 4096;
/// The result of one expansion, in make or the shell.
pub(crate) const EXPANSION_BYTES: usize = 16 << 20;
/// One demangled name. A longer name is shown mangled.
pub(crate) const NAME_BYTES: usize = 64 << 10;
/// Nested references, `call`s and `eval`s in make.
pub(crate) const MAKE_EXPANSION_DEPTH: usize = 2000;
/// Nested `include`s, and nested runs of make.
pub(crate) const MAKE_NESTING: usize = 48;
/// The length of a chain of prerequisites.
pub(crate) const PREREQUISITE_DEPTH: usize = 5000;
/// The length of a chain of pattern rules. Real chains have two or three rules.
pub(crate) const PATTERN_CHAIN: usize = 64;
/// The work of one evaluation: about one unit for each reference, word, or 16 bytes copied.
pub(crate) const MAKE_WORK: usize = 60_000_000;
/// The work of the further evaluations that only improve a fix or its advice.
pub(crate) const ADVICE_WORK: usize = 4_000_000;
/// Evaluations of a Makefile that try combinations of unknown conditions.
pub(crate) const COMBINED_WORLDS: usize = 32;
/// A build whose evaluation takes more work than this has its unknown conditions tried in groups.
pub(crate) const LARGE_BUILD: usize = 200_000;
/// Evaluations of a Makefile that try to reach both branches of every unknown condition.
pub(crate) const WORLDS: usize = 256;
/// The variables, targets or files that one partly unknown name is tried as.
pub(crate) const ALTERNATIVE_NAMES: usize = 64;
/// Evaluations that verify the fixes of one rule individually.
pub(crate) const PROOFS: usize = 48;
/// The work of one evaluation of a CMake project, a Python build or a Visual Studio project.
pub(crate) const DECLARED_WORK: usize = 12_000_000;
/// Nested blocks, calls, expressions and elements in such a project.
pub(crate) const DECLARED_DEPTH: usize = 512;
/// The code of one Python file or notebook. The parser needs memory for each level of nesting.
pub(crate) const PYTHON_BYTES: usize = 2 << 20;
/// The distinct stacks that `resolve` lists for a GPU core dump.
pub(crate) const DUMPED_STACKS: usize = 100;
/// The callers in each of those stacks.
pub(crate) const DUMPED_STACK_DEPTH: usize = 256;
/// The timeout for ptxas in `repair`.
pub(crate) const PTXAS_WAIT: Duration = Duration::from_secs(900);
/// The timeout for CMake with `--configure`.
pub(crate) const CONFIGURE_WAIT: Duration = Duration::from_secs(900);
/// Files that one `find` or wildcard visits.
pub(crate) const SEARCHED_FILES: usize = 500_000;
/// The bytes of sources and headers that are searched for an `#include` of a `.cu` file.
pub(crate) const INCLUDE_WORK: usize = 256 << 20;
/// The stack size that the depth limits assume.
pub(crate) const STACK_BYTES: usize = 256 << 20;
/// The size of a decompressed Nsight Compute report.
pub(crate) const REPORT_BYTES: u64 = 16 << 30;
