//! Finds a project's own setting that turns on CUDA or line information, by trying each likely one.

use super::model::BuildModel;
use super::{Build, Command, Context};
use rustc_hash::FxHashSet;
use std::path::Path;

/// What a switch should turn on.
#[derive(Clone, Copy)]
pub(crate) enum Feature {
    Cuda,
    Lines,
}

pub(crate) struct Switch {
    /// As the build tool takes it, such as `GPU=1` or `-DUSE_CUDA=ON`.
    pub setting: String,
    /// The build with that setting.
    pub build: Build,
}

impl Feature {
    pub(crate) fn is_in(self, build: &Build) -> bool {
        let has_cuda = build.device_compiles().next().is_some();
        match self {
            Self::Cuda => has_cuda,
            Self::Lines => has_cuda && may_give_lines(build),
        }
    }
}

/// Whether each compile has a form with line information and optimized code.
fn may_give_lines(build: &Build) -> bool {
    let is_right = |command: &Command| {
        !command.invocation.line_flags.is_empty() && command.invocation.device_debug.is_empty()
    };
    let mut right = FxHashSet::default();
    for (index, command) in build.commands.iter().enumerate() {
        if is_right(command) {
            right.insert(command.alternative_of.unwrap_or(index));
        }
    }
    build.commands.iter().enumerate().all(|(index, command)| {
        let first_form = command.alternative_of.unwrap_or(index);
        !command.invocation.compiles_device_code() || right.contains(&first_form)
    })
}

pub(crate) fn find(model: &dyn BuildModel, feature: Feature, context: Context) -> Option<Switch> {
    for setting in model.switches(feature, context) {
        if let Some(build) = model.with_setting(&setting, context)
            && feature.is_in(&build)
        {
            return Some(Switch { setting, build });
        }
    }
    None
}

/// Tells the user that the build file at `path` is checked with a switch for CUDA.
pub(crate) fn assumption(path: &Path, setting: &str, context: Context) -> String {
    let name = path.strip_prefix(context.base).unwrap_or(path).display();
    format!("`{name}` is built with `{setting}`, because it compiles no CUDA by default")
}
