//! Predicts what the profiler will show for each kernel of a binary.

mod image;
mod judge;
mod linking;
mod ownership;

pub(crate) use judge::judge;

use crate::binaries::{Binary, Dependency, Function, Image, Module, Producer, SourceFile};
use crate::gpu::{Arch, Capability, Profiler, Version};
use crate::load::{Goal, SourceStorage};
use crate::toolchain::Framework;
use serde::Serialize;

/// The result for one kernel on one GPU, or for a device function that must be reported separately.
pub(crate) struct Verdict<'a> {
    pub binary: &'a Binary,
    pub module: &'a Module,
    pub image: &'a Image,
    pub function: &'a Function,
    pub gpu: Option<Capability>,
    pub loads: Loads,
    pub profiler: Profiler,
    /// Whether the profiler supports PC sampling on the GPU. `None` if no GPU is named, or if only
    /// older profiler versions support it.
    pub sampling: Option<bool>,
    pub toolkit: Option<Version>,
    pub lines: LineState<'a>,
    pub slow: Option<Slow>,
    pub optimized: Option<bool>,
    pub ptx: PtxView,
    pub missing_files: Vec<&'a SourceFile>,
    pub changed_files: Vec<&'a SourceFile>,
    /// Whether any source file was found.
    pub has_found_file: bool,
    /// Whether the binary records the size of each file that was found.
    pub records_sizes: bool,
    /// Where the file that is hardest to find is. Libraries' headers do not count.
    pub storage: SourceStorage,
    /// Whether it is in a report that has no numbers for its instructions.
    pub lacks_counts: bool,
    /// A `--source-map` value that would find a missing file.
    pub likely_mapping: Option<&'a crate::load::SourceMapping>,
    /// The owner of the code. `None` if the code is the user's own.
    pub dependency: Option<Dependency>,
    /// The target of a device link that could not use this code.
    pub unusable_link: Option<Arch>,
    /// Whether the code ran under `run --add-lineinfo`, so that advice to use that is of no help.
    pub ran_with_added_lines: bool,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, schemars::JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Loads {
    No,
    Unknown,
    Jit,
    Native,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum LineState<'a> {
    Whole,
    /// The function has line information, but it calls this function, which has none.
    CalleeLost(&'a Function),
    /// The function has no line information, but a function that it calls does.
    OnlyCallees(Loss),
    Lost(Loss),
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Loss {
    NoFlag,
    PtxasOnly,
    Suppressed,
    LtoInput,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Slow {
    Debug {
        with_line_flag: bool,
    },
    /// The function is optimized, but it calls one that was compiled with `-G`.
    DebugCallee,
    PtxasOption(String),
}

/// What the profiler's source view shows, ordered from best to worst.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, schemars::JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum SourceView {
    Shown,
    Unknown,
    Changed,
    NotFound,
    Partial,
    None,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum PtxView {
    Shown,
    PreLink,
    None,
    Unknown,
}

impl Verdict<'_> {
    /// The framework that made this code, or those that may have.
    pub(crate) fn frameworks(&self) -> &[Framework] {
        match &self.binary.producer {
            Some(Producer::Python(known)) => std::slice::from_ref(known),
            _ => &self.module.frameworks,
        }
    }

    pub(crate) fn source(&self) -> SourceView {
        match self.lines {
            LineState::Lost(_) => SourceView::None,
            LineState::CalleeLost(_) | LineState::OnlyCallees(_) => SourceView::Partial,
            LineState::Unknown => SourceView::Unknown,
            LineState::Whole if self.loads == Loads::Jit && self.profiler.tool.is_legacy() => {
                SourceView::Unknown
            }
            LineState::Whole if !self.missing_files.is_empty() => {
                if self.has_found_file {
                    SourceView::Partial
                } else {
                    SourceView::NotFound
                }
            }
            LineState::Whole if !self.changed_files.is_empty() => SourceView::Changed,
            LineState::Whole => SourceView::Shown,
        }
    }

    /// Whether a debugger can show the variables of this function and of its callees.
    pub(crate) fn is_debuggable(&self) -> bool {
        matches!(
            (&self.slow, self.lines),
            (Some(Slow::Debug { .. }), LineState::Whole)
        )
    }

    /// Whether any image of the function contains line or debug information, even if a profiler
    /// cannot use that information.
    pub(crate) fn ships_lines(&self) -> bool {
        // A linked image can mix files with and without line information, so only the function's
        // own line table rows count there.
        let has_rows = self.function.rows > 0 || matches!(self.lines, LineState::OnlyCallees(_));
        let mut images = self.module.images.iter();
        images.any(|image| image.line_cost().bytes > 0 && (has_rows || !image.is_linked()))
    }

    /// Chooses between two definitions of one kernel. A definition that loads wins. After that, the
    /// definition with the worse result wins.
    fn outranks(&self, other: &Self, goal: Goal) -> bool {
        let rank = |v: &Self| {
            (
                v.loads != Loads::No,
                v.misses_goal(goal),
                v.source(),
                v.slow.is_some(),
                v.image.code.kind,
            )
        };
        rank(self) > rank(other)
    }

    fn misses_goal(&self, goal: Goal) -> bool {
        match goal {
            Goal::Profile => false,
            Goal::Debug => !self.is_debuggable(),
            Goal::Release => self.ships_lines(),
        }
    }
}
