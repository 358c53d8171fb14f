//! The reasons why `--fix` does not make a change.

use crate::base::{Files, Source, disk};
use std::path::Path;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Refusal {
    GeneratedFile,
    OutsideProject,
    Submodule,
    Utf16,
    OtherCompiler,
    /// The text could not be evaluated again within the limits.
    TooLarge,
    HasNoEffect,
    CausesFinding,
    ChangesOtherCommand,
    ChangesOtherBuild,
    /// The edit works, but it changes the flags of a named build that has another goal.
    ChangesNamedBuild,
    /// The edit works, but a build with `-G` would get the line flag too.
    MeetsDebugFlag,
    /// The edit works, but it also changes a compile whose fault the user ignores.
    ChangesIgnoredCompile,
    /// The edit works, but the project has a switch whose only job is that flag.
    OverridesSwitch,
}

impl Refusal {
    /// Whether the edit is still offered, as an unsafe fix.
    pub(crate) fn allows_unsafe_fix(self) -> bool {
        matches!(
            self,
            Self::MeetsDebugFlag | Self::ChangesIgnoredCompile | Self::OverridesSwitch
        )
    }

    pub(crate) fn note(self) -> &'static str {
        match self {
            Self::GeneratedFile => {
                "this file is generated, so `--fix` does not edit it; change the file that it is generated from"
            }
            Self::OutsideProject => "this file is outside the project, so `--fix` does not edit it",
            Self::Submodule => {
                "this file is in a submodule or another repository, so `--fix` does not edit it"
            }
            Self::Utf16 => "this file is saved as UTF-16, so `--fix` does not edit it",
            Self::OtherCompiler => {
                "another branch can pass this text to a different compiler, so `--fix` does not edit it; add the flag in the branch that chooses the CUDA compiler"
            }
            Self::TooLarge => {
                "the edited project could not be evaluated, so `--fix` cannot prove an edit and makes none"
            }
            Self::HasNoEffect => {
                "`--fix` found no edit that is certain to reach the compiler; the flags may be replaced later"
            }
            Self::CausesFinding => {
                "the edit would cause another finding, so `--fix` does not make it"
            }
            Self::ChangesOtherCommand => {
                "the edit would also change another command, such as a host compiler's, so `--fix` does not make it"
            }
            Self::ChangesOtherBuild => {
                "another build of the project uses this text too, so `--fix` does not edit it; make the change only for this build"
            }
            Self::ChangesNamedBuild => {
                "a named build with another goal uses this text too; `--fix` changes it only if it can keep that build right"
            }
            Self::ChangesIgnoredCompile => {
                "an ignored compile uses this text too, and the edit would also change it"
            }
            Self::OverridesSwitch => {
                "the project has a switch for this flag alone, and with this edit the switch could not turn it off"
            }
            Self::MeetsDebugFlag => {
                "another build has `-G` and would get this flag too; nvcc warns about the two flags together, and fails with `-Werror all-warnings`"
            }
        }
    }
}

/// Why a file must not be edited, if there is a reason. `root` is the folder of the project.
pub(super) fn of_file(source: &Source, root: &Path, files: &Files) -> Option<Refusal> {
    if is_generated(source, files) {
        Some(Refusal::GeneratedFile)
    } else if !disk::lies_within(&source.path, root) {
        Some(Refusal::OutsideProject)
    } else if is_in_other_repository(&source.path, root) {
        Some(Refusal::Submodule)
    } else if source.file_offset(0).is_none() {
        Some(Refusal::Utf16)
    } else {
        None
    }
}

fn is_generated(source: &Source, files: &Files) -> bool {
    const HEAD_LINES: usize = 6;
    let mark = regex::regex!(
        r"(?i)^#.*(generated (by|from|file|automatically)|auto-?generated|automatically generated|do not edit)"
    );
    let has_template = |extension| files.exists(&source.path.with_added_extension(extension));
    // A `CMakeLists.txt.in` is usually the template of another project, such as one that downloads a dependency.
    let may_have_template = !source.path.ends_with("CMakeLists.txt");
    source
        .text
        .lines()
        .take(HEAD_LINES)
        .any(|line| mark.is_match(line))
        || may_have_template && (has_template("am") || has_template("in"))
}

/// A commit of the project would not hold an edit there.
fn is_in_other_repository(path: &Path, root: &Path) -> bool {
    let (Ok(path), Ok(root)) = (path.canonicalize(), root.canonicalize()) else {
        return false;
    };
    root.join(".git").exists() && disk::project_root(&path) != root
}
