//! What the profiler will show for each kernel of a binary.

mod image;
mod judge;
mod linking;
mod ownership;

pub use judge::judge;

use crate::binaries::producer::Dependency;
use crate::binaries::{Binary, Function, Image, Module, SourceFile};
use crate::gpu::{Arch, Capability, Profiler, Version};
use crate::load::settings::Goal;
use serde::Serialize;

/// One kernel on one GPU, or a device function that has lost its lines.
pub struct Verdict<'a> {
    pub binary: &'a Binary,
    pub module: &'a Module,
    pub image: &'a Image,
    pub function: &'a Function,
    pub gpu: Option<Capability>,
    pub loads: Loads,
    pub profiler: Profiler,
    /// Whether the profiler can sample on the GPU. `None` with no GPU, or if only older versions can.
    pub sampling: Option<bool>,
    pub toolkit: Option<Version>,
    pub lines: LineState<'a>,
    pub slow: Option<Slow>,
    pub optimized: Option<bool>,
    pub ptx: PtxView,
    pub missing_files: Vec<&'a SourceFile>,
    pub changed_files: Vec<&'a SourceFile>,
    /// A mapping that would find a missing file.
    pub likely_mapping: Option<&'a crate::load::settings::SourceMapping>,
    /// Whose it is, if not the user's.
    pub dependency: Option<Dependency>,
    /// The target of a device link that could not use this code.
    pub unusable_link: Option<Arch>,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, schemars::JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Loads {
    No,
    Unknown,
    Jit,
    Native,
}

#[derive(Debug, Clone, Copy)]
pub enum LineState<'a> {
    Whole,
    /// It has lines, and this function that it calls has none.
    CalleeLost(&'a Function),
    /// It has none, and something that it calls has some.
    OnlyCallees(Loss),
    Lost(Loss),
    Unknown,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Loss {
    NoFlag,
    PtxasOnly,
    Suppressed,
    LtoInput,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Slow {
    Debug { with_line_flag: bool },
    PtxasOption(String),
}

/// Best first.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, schemars::JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum SourceView {
    Shown,
    Unknown,
    Changed,
    NotFound,
    Partial,
    None,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum PtxView {
    Shown,
    PreLink,
    None,
    Unknown,
}

impl Verdict<'_> {
    pub fn source(&self) -> SourceView {
        match self.lines {
            LineState::Lost(_) => SourceView::None,
            LineState::CalleeLost(_) | LineState::OnlyCallees(_) => SourceView::Partial,
            LineState::Unknown => SourceView::Unknown,
            LineState::Whole if self.loads == Loads::Jit && self.profiler.tool.is_legacy() => {
                SourceView::Unknown
            }
            LineState::Whole if !self.missing_files.is_empty() => SourceView::NotFound,
            LineState::Whole if !self.changed_files.is_empty() => SourceView::Changed,
            LineState::Whole => SourceView::Shown,
        }
    }

    /// Whether a debugger can show its variables, and those of what it calls.
    pub fn is_debuggable(&self) -> bool {
        matches!(
            (&self.slow, self.lines),
            (Some(Slow::Debug { .. }), LineState::Whole)
        )
    }

    /// Whether some form of it carries line or debug information, be that of use to a profiler or not.
    pub fn ships_lines(&self) -> bool {
        // A link mixes files with and without, so there only the function's own rows tell.
        let is_own = |image: &Image| match &image.contents {
            Some(contents) if contents.linked => {
                self.function.rows > 0 || matches!(self.lines, LineState::OnlyCallees(_))
            }
            _ => true,
        };
        self.module
            .images
            .iter()
            .any(|image| image.line_cost().bytes > 0 && is_own(image))
    }

    /// Of two definitions of one kernel, the one that loads counts, and then the worse.
    fn outranks(&self, other: &Self, goal: Goal) -> bool {
        let misses_goal = |v: &Self| match goal {
            Goal::Profile => false,
            Goal::Debug => !v.is_debuggable(),
            Goal::Release => v.ships_lines(),
        };
        let rank = |v: &Self| {
            (
                v.loads != Loads::No,
                misses_goal(v),
                v.source(),
                v.slow.is_some(),
                v.image.code.kind,
            )
        };
        rank(self) > rank(other)
    }
}
