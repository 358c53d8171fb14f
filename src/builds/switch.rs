//! Finds a project's own setting that turns on CUDA or line information, by trying each likely one.

use super::model::BuildModel;
use super::variant::{Purpose, is_debug_build};
use super::{Build, Command, Context};
use crate::base::Coverage;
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
        let has_cuda = build.compiles_cuda();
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

/// The build with each setting that may turn `feature` on, evaluated as they are needed.
pub(crate) fn tries(
    model: &dyn BuildModel,
    feature: Feature,
    context: Context,
) -> impl Iterator<Item = Switch> {
    let mut settings = model.switches(feature, context);
    match feature {
        // A debug or profiling build would not show the flags of the plain one.
        Feature::Cuda => settings.sort_by_key(|setting| Purpose::named_by(setting).is_some()),
        Feature::Lines => settings.sort_by_key(|setting| is_debug_build(setting)),
    }
    settings.into_iter().filter_map(move |setting| {
        let build = model.with_setting(&setting, context)?;
        Some(Switch { setting, build })
    })
}

pub(crate) fn find(model: &dyn BuildModel, feature: Feature, context: Context) -> Option<Switch> {
    let found = tries(model, feature, context).find(|switch| feature.is_in(&switch.build))?;
    // A debug build turns optimization off somewhere, so nobody should profile it.
    if matches!(feature, Feature::Lines) && is_debug_build(&found.setting) {
        return None;
    }
    Some(found)
}

/// Tells the user that the build file at `path` is checked with a switch for CUDA.
pub(crate) fn announce(path: &Path, setting: &str, context: Context, coverage: &mut Coverage) {
    let name = path.strip_prefix(context.base).unwrap_or(path).display();
    coverage.assume(format!(
        "`{name}` is built with `{setting}`, because it compiles no CUDA by default"
    ));
    coverage.switches.insert(setting.to_owned());
}
