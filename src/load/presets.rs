//! Finds out whether a project's presets give one verdict, so that none needs to be named.

use super::{Goal, Loader};
use crate::base::{Error, Unchecked, in_parallel};
use crate::builds::Build;
use crate::builds::eval::declared::{evaluate, read};
use crate::builds::eval::reader::Request;
use crate::builds::lines::{Information, Outline};
use crate::builds::systems::cmake::presets::Presets;
use std::path::{Path, PathBuf};

const MOST_PRESETS: usize = 32;

/// The item to report instead of a verdict, if no build is named and the presets differ from each
/// other or from a plain configure.
pub(super) fn disagreement(request: &Request, loader: &Loader) -> Option<Unchecked> {
    if request.is_chosen {
        return None;
    }
    let goal = loader.settings.goal;
    let context = loader.context();
    let presets = Presets::read(request.folder(), context).ok()?;
    let names: Vec<&str> = presets
        .usable(context)
        .map(|preset| preset.name())
        .take(MOST_PRESETS)
        .collect();
    let file = &presets.files.last()?.path;
    let plain = read(request, context).ok()?;
    let builds = in_parallel(
        &names,
        |_| file,
        |name| evaluate(request.with(&format!("--preset={name}")), context),
    );
    let mut verdicts = Vec::new();
    for (name, build) in names.iter().zip(builds) {
        let Ok(Some(build)) = build else {
            continue;
        };
        // A preset for cuda-gdb is meant for no other goal.
        let is_for_debugging = Outline::of(&build).all().contains(&Information::Debug);
        if goal == Goal::Debug || !is_for_debugging {
            verdicts
                .extend(meets(&build, goal).map(|meets| (meets, format!("the preset `{name}`"))));
        }
    }
    verdicts.extend(meets(&plain, goal).map(|meets| (meets, "a plain configure".to_owned())));
    let (_, passing) = verdicts.iter().find(|(meets, _)| *meets)?;
    let (_, failing) = verdicts.iter().find(|(meets, _)| !*meets)?;
    let message = format!(
        "{passing} meets the goal `{}`, but {failing} does not",
        goal.name()
    );
    let step = format!(
        "run `{}` to give each build its goal, or name one with `--preset`",
        loader.settings.init_command()
    );
    Some(Error::unknown(message).in_file(file).with_step(step))
}

/// The tree of the chosen preset, for the project in `folder`.
pub(super) fn tree_of_chosen(folder: &Path, loader: &Loader) -> Option<PathBuf> {
    let name = loader.settings.selection.preset.as_ref()?;
    let presets = Presets::read(folder, loader.context()).ok()?;
    presets.get(name, loader.context()).ok()?.tree()
}

/// `None` if the build compiles no CUDA.
fn meets(build: &Build, goal: Goal) -> Option<bool> {
    let all = Outline::of(build).all();
    all.first()?;
    Some(all.into_iter().all(|information| goal.accepts(information)))
}
