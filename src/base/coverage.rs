//! Records what a run could not check, what it assumed, and what it skipped.

use super::{Result, Unchecked, isolated};
use indexmap::IndexSet;
use std::path::{Path, PathBuf};

#[derive(Debug, Clone, Default)]
pub(crate) struct Coverage {
    pub unchecked: IndexSet<Unchecked>,
    pub assumed: IndexSet<String>,
    pub skipped: IndexSet<(PathBuf, Skip)>,
    /// The project's switches for CUDA that the linter turned on.
    pub switches: IndexSet<String>,
    /// What `run --add-lineinfo` changed, and what it did not.
    pub changes: Vec<String>,
    /// The number of findings that were ignored, or whose rule is off.
    pub ignored: usize,
}

/// Why a file or folder was not checked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Skip {
    CompilerProbes,
    FailedCompile,
    VendorCompile,
    NotText,
    VirtualEnvironment,
    Toolkit,
    CargoTarget,
    VendorLibrary,
    PyTorchLibrary,
    NoCudaGoal,
    NeedsArguments,
    SameCompiles,
    SecondBuild,
    Delegates,
    Script,
    OtherConfiguration,
    OtherBuild,
    SharedOutput,
    OldTree,
    UnreadableCargo,
    StaleObject,
    Vendored,
    Twin,
    InBuildTree,
    Archive,
    Bitcode,
    JudgedIr,
    LinkedFolder,
    BrokenLink,
    Baseline,
    Ignored,
}

impl Skip {
    pub(crate) fn message(self) -> &'static str {
        match self {
            Self::CompilerProbes => "compiler probes",
            Self::FailedCompile => "a compile that failed, in a command that did not",
            Self::VendorCompile => "what an NVIDIA library compiles for itself",
            Self::NotText => "a call to NVRTC whose source or options are not text",
            Self::VirtualEnvironment => "a virtual environment",
            Self::Toolkit => "a CUDA toolkit",
            Self::CargoTarget => "Cargo's build folder, which is read through Cargo.toml",
            Self::VendorLibrary => "an NVIDIA library",
            Self::PyTorchLibrary => "a library of PyTorch",
            Self::NoCudaGoal => "its default goal compiles no CUDA",
            Self::NeedsArguments => "it stops with `$(error)` unless it gets arguments",
            Self::SameCompiles => "a build file has the same compile commands",
            Self::SecondBuild => "a second build of sources that were checked",
            Self::Delegates => "it runs another build file in its folder",
            Self::Script => "it runs nvcc; name it, or the log of a run, to check it",
            Self::OtherConfiguration => "a configuration that was not built or not selected",
            Self::OtherBuild => "not made by the build that was checked; name it to check it",
            Self::SharedOutput => {
                "builds with different flags write this file; name it to check it"
            }
            Self::OldTree => "its project changed later, so the project's text was read instead",
            Self::UnreadableCargo => "Cargo cannot read it, and it does not mention CUDA",
            Self::StaleObject => "left by an earlier run of the build script",
            Self::Vendored => "the code of another project; name its folder to check it",
            Self::Twin => "a port for other GPUs, such as HIP or SYCL",
            Self::InBuildTree => "a source in a build tree that the build does not compile",
            Self::Archive => "an archive; name it or unpack it to check it",
            Self::Bitcode => "LLVM bitcode that does not name a GPU target",
            Self::JudgedIr => "device IR whose compile or final code was checked",
            Self::LinkedFolder => "a link to a folder elsewhere; name it to check it",
            Self::BrokenLink => "a broken link",
            Self::Baseline => "findings that the baseline accepts",
            Self::Ignored => "could not be checked, and is ignored by the configuration",
        }
    }
}

impl Coverage {
    pub(crate) fn cannot_check(&mut self, item: impl Into<Unchecked>) {
        self.unchecked.insert(item.into());
    }

    pub(crate) fn cannot_check_any(
        &mut self,
        items: impl IntoIterator<Item = impl Into<Unchecked>>,
    ) {
        self.unchecked.extend(items.into_iter().map(Into::into));
    }

    /// Runs `work` on the input at `path`. An error or a panic makes that input unchecked.
    pub(crate) fn attempt<T>(
        &mut self,
        path: &Path,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Option<T> {
        isolated(path, || work(self))
            .map_err(|error| self.cannot_check(error))
            .ok()
    }

    pub(crate) fn assume(&mut self, what: impl Into<String>) {
        self.assumed.insert(what.into());
    }

    pub(crate) fn skip(&mut self, path: impl Into<PathBuf>, why: Skip) {
        self.skipped.insert((path.into(), why));
    }

    pub(crate) fn absorb(&mut self, other: Self) {
        self.unchecked.extend(other.unchecked);
        self.assumed.extend(other.assumed);
        self.skipped.extend(other.skipped);
        self.switches.extend(other.switches);
        self.changes.extend(other.changes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Reason;

    #[test]
    fn a_panic_makes_one_input_unchecked() {
        let mut coverage = Coverage::default();
        let first: Option<()> = coverage.attempt(Path::new("a.log"), |_| panic!("a bug"));
        assert_eq!(
            (first, coverage.attempt(Path::new("b.log"), |_| Ok(2))),
            (None, Some(2))
        );
        let unchecked: Vec<_> = coverage
            .unchecked
            .iter()
            .map(|item| (&*item.error.path, item.error.reason))
            .collect();
        assert_eq!(unchecked, [(Path::new("a.log"), Reason::Internal)]);
    }
}
