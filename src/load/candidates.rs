//! Lists the builds that a project has: its presets, its build types and its own switches.

use super::{BuildTool, Selection};
use crate::builds::collect::environment::Environment;
use crate::builds::eval::declared::{Declaration, evaluate};
use crate::builds::eval::reader::Request;
use crate::builds::lines::{Information, Outline};
use crate::builds::switch::Feature;
use crate::builds::systems::cmake::presets::Presets;
use crate::builds::systems::cmake::text::{CmakeReader, wheel_settings};
use crate::builds::systems::make::Project;
use crate::builds::systems::msbuild;
use crate::builds::variant::is_debug_build;
use crate::builds::{Build, Context};
use crate::toolchain::mentions_line_flag;
use indexmap::IndexSet;
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

const MOST_PRESETS: usize = 32;
const BUILD_TYPES: [&str; 3] = ["RelWithDebInfo", "Release", "Debug"];

/// One build of a project.
pub(crate) struct Alternative {
    /// The project's own name for it, if it has one.
    pub name: Option<String>,
    pub selection: Selection,
    /// The file that starts it, if the selection alone does not choose it.
    pub file: Option<PathBuf>,
    /// What its compiles ask for.
    pub information: BTreeSet<Information>,
}

impl Alternative {
    fn of(build: &Build, selection: Selection) -> Self {
        Self {
            name: None,
            selection,
            file: None,
            information: Outline::of(build).all(),
        }
    }
}

/// The builds of the project that `default` was read from. Each compiles CUDA.
pub(crate) fn alternatives(default: &Build, context: Context) -> Vec<Alternative> {
    let mut all = of_presets(default, context);
    all.extend(of_configurations(default, context));
    if all.is_empty() {
        let own = own_settings(default);
        all.push(Alternative::of(default, selection_of(default, &own)));
        for other in of_switches(default, &own, context) {
            if all
                .iter()
                .all(|known| known.information != other.information)
            {
                all.push(other);
            }
        }
    }
    all.retain(|one| !one.information.is_empty());
    all
}

/// The switch for CUDA, if the linter turned one on.
fn own_settings(build: &Build) -> Vec<String> {
    match (build.model_as::<Project>(), build.model_as::<Declaration>()) {
        (Some(project), _) => project.options.make_arguments.clone(),
        (_, Some(declaration)) => declaration.request.settings.clone(),
        _ => Vec::new(),
    }
}

fn selection_of(build: &Build, settings: &[String]) -> Selection {
    let mut selection = Selection::default();
    let mut variables = Vec::new();
    for setting in settings {
        if build.model_as::<Project>().is_some() {
            selection.make_arguments.push(setting.clone());
        } else if let Some(name) = setting.strip_prefix("-DCMAKE_BUILD_TYPE=") {
            selection.build_type = Some(name.to_owned());
        } else if BuildTool::of(&build.path) == Some(BuildTool::Cmake) {
            selection.cmake_arguments.push(setting.clone());
        } else if let Some((name, value)) = setting.split_once('=') {
            variables.push((name.to_owned(), value.to_owned()));
        }
    }
    if !variables.is_empty() {
        selection.environment = Some(Arc::new(Environment::with(variables)));
    }
    selection
}

fn of_presets(default: &Build, context: Context) -> Vec<Alternative> {
    let mut all = Vec::new();
    if BuildTool::of(&default.path) != Some(BuildTool::Cmake) {
        return all;
    }
    let folder = default.path.parent().unwrap_or(&default.path);
    let root = crate::base::disk::project_root(folder);
    let plain = Request::new(&CmakeReader, &default.path, root);
    let presets = Presets::read(folder, context).unwrap_or_default();
    for preset in presets
        .usable(context)
        .filter(|preset| !preset.is_personal())
        .take(MOST_PRESETS)
    {
        let name = preset.name();
        let mut types = vec![None];
        if preset.has_several_configurations() {
            types = presets
                .configurations_of(name)
                .into_iter()
                .map(Some)
                .collect();
        }
        if types.is_empty() {
            types = BUILD_TYPES.map(Some).into();
        }
        for build_type in types {
            let mut request = plain.with(&format!("--preset={name}"));
            request.build_type = build_type.map(str::to_owned);
            let selection = Selection {
                preset: Some(name.to_owned()),
                build_type: request.build_type.clone(),
                ..Selection::default()
            };
            let Some(build) = evaluate(request, context) else {
                continue;
            };
            let suffix =
                build_type.map_or(String::new(), |name| format!("-{}", name.to_lowercase()));
            all.push(Alternative {
                name: Some(format!("{name}{suffix}")),
                ..Alternative::of(&build, selection)
            });
        }
    }
    all.retain(|one| !one.information.is_empty());
    if !all.is_empty()
        && let Some((home, _)) = wheel_settings(folder, root, context)
        && let Some(wheel) = evaluate(plain, context)
    {
        all.push(Alternative {
            name: Some("wheel".to_owned()),
            file: Some(home.join("pyproject.toml")),
            ..Alternative::of(&wheel, Selection::default())
        });
    }
    all
}

/// A Visual Studio project is read for all of its configurations at once, unless one is named.
fn of_configurations(default: &Build, context: Context) -> Vec<Alternative> {
    let mut all = Vec::new();
    let Some(Declaration { request, .. }) = default.model_as() else {
        return all;
    };
    if BuildTool::of(&default.path) != Some(BuildTool::VisualStudio) {
        return all;
    }
    for name in msbuild::configurations(&request.path, context) {
        let selection = Selection {
            build_type: Some(name.clone()),
            ..Selection::default()
        };
        let mut request = request.clone();
        request.build_type = Some(name.clone());
        all.extend(evaluate(request, context).map(|build| Alternative {
            name: Some(name.to_lowercase()),
            ..Alternative::of(&build, selection)
        }));
    }
    all
}

/// The builds that one more setting gives: those for line information first, then those for cuda-gdb.
fn of_switches(default: &Build, own: &[String], context: Context) -> Vec<Alternative> {
    let Some(model) = default.model() else {
        return Vec::new();
    };
    let mut all = Vec::new();
    let mut settings = model.switches(Feature::Lines, context);
    // A variable that takes any flags is no build of the project.
    settings.retain(|setting| !mentions_line_flag(setting) && !setting.starts_with("--preset"));
    settings.extend(model.purposeful_settings());
    settings.sort_by_key(|setting| is_debug_build(setting));
    for setting in IndexSet::<String>::from_iter(settings) {
        let Some(build) = model.with_setting(&setting, context) else {
            continue;
        };
        let selection = selection_of(default, &[own, std::slice::from_ref(&setting)].concat());
        all.push(Alternative::of(&build, selection));
    }
    all
}
