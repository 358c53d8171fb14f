//! What the rest of the program needs to know about a CMake project that is not configured.

use super::settings::wheel_of;
use super::{preset_in, variants};
use crate::base::{Edit, Result, Source, Step, step};
use crate::builds::Context;
use crate::builds::eval::reader::{Reader, Request};
use crate::builds::eval::reading::Reading;
use crate::builds::rebuild::Rebuild;
use crate::builds::systems::cmake::NAME;
use crate::builds::systems::cmake::listfile::Listfile;
use crate::builds::systems::cmake::presets::Presets;
use crate::builds::variant::{Exclusions, Selector};
use crate::toolchain::{BuildSystem, ToolAdvice};
use std::ops::Range;
use std::sync::Arc;

pub(crate) struct CmakeReader;

impl Reader for CmakeReader {
    fn read(&self, request: &Request, context: Context) -> Result<Reading> {
        super::read(request, context)
    }

    fn long_statements(&self, source: &Arc<Source>) -> Vec<Range<usize>> {
        let calls = Listfile::parse(source).calls;
        calls
            .iter()
            .map(|call| call.span.start..call.span.end)
            .collect()
    }

    fn narrowed(&self, edit: &Edit, request: &Request, debug: &Exclusions) -> Option<Edit> {
        variants::narrowed(edit, request.build_type.as_deref(), debug)
    }

    fn for_variant(&self, request: &Request, selector: &Selector) -> Option<Request> {
        if let Selector::Together(parts) = selector {
            let mut request = request.clone();
            for part in parts {
                request = self.for_variant(&request, part)?;
            }
            return Some(request);
        }
        let mut request = request.for_variant(selector)?;
        match selector {
            Selector::BuildType(_) => {
                let settings = &mut request.settings;
                settings.retain(|setting| !setting.starts_with("-DCMAKE_BUILD_TYPE"));
            }
            // A preset stands for all the settings of a build.
            Selector::Setting(preset) if preset.starts_with("--preset") => {
                request.settings = vec![preset.clone()];
                request.cache.clear();
                request.build_type = None;
            }
            _ => {}
        }
        Some(request)
    }

    /// A preset stands for all the settings of a build, so an edit of one changes only presets. With a
    /// generator that has several configurations, it changes each of those.
    fn can_reach(&self, edit: &Edit, reading: &Reading, selector: &Selector) -> bool {
        if edit
            .span
            .source
            .path
            .extension()
            .is_none_or(|kind| kind != "json")
        {
            return true;
        }
        match selector {
            Selector::Setting(setting) => setting.starts_with("--preset"),
            Selector::BuildType(_) => reading.has_several_configurations,
            _ => false,
        }
    }

    fn as_setting(&self, selector: &Selector) -> Option<String> {
        match selector {
            Selector::BuildType(name) => Some(format!("-DCMAKE_BUILD_TYPE={name}")),
            Selector::Setting(setting) if setting.starts_with("-D") => Some(setting.clone()),
            _ => None,
        }
    }

    fn tool(&self, request: &Request, context: Context) -> Option<&'static BuildSystem> {
        if is_wheel(request, context) {
            return BuildSystem::named("scikit-build");
        }
        BuildSystem::named(NAME)
    }

    fn rebuild(&self, request: &Request, advice: &ToolAdvice, context: Context) -> Rebuild {
        let mut fields = request.fields(context);
        if is_wheel(request, context) {
            for setting in &mut fields.settings {
                setting.insert_str(0, "-Ccmake.args=");
            }
        } else if let Some(name) = &request.build_type {
            // It comes first, because a switch may name another type.
            fields
                .settings
                .insert(0, format!("-DCMAKE_BUILD_TYPE={name}"));
        }
        let presets = Presets::read(request.folder(), context).unwrap_or_default();
        let preset = preset_in(&request.settings).and_then(|name| presets.get(name, context).ok());
        let Some((preset, tree)) =
            preset.and_then(|preset| preset.tree().map(|tree| (preset, tree)))
        else {
            return Rebuild::configuring(advice, &fields);
        };
        fields.build = tree;
        let mut build = "cmake --build {build} --clean-first".to_owned();
        if preset.has_several_configurations() && request.build_type.is_some() {
            fields.settings.clone_from(&request.settings);
            build += " --config {configuration}";
        }
        let source = if fields.folder == fields.base {
            ""
        } else {
            " -S {dir}"
        };
        Rebuild {
            preparation: Some(fields.fill(&format!("cmake{source}{{settings}}"))),
            ..Rebuild::by(fields.fill(&build))
        }
    }

    fn after_edit(&self, request: &Request, context: Context) -> Option<Step> {
        preset_in(&request.settings)?;
        let advice = self.tool(request, context)?.advice.as_ref()?;
        let command = self.rebuild(request, advice, context).whole();
        Some(step!["configure again and rebuild: `", command, "`"])
    }

    fn settling_step(&self, request: &Request, context: Context) -> Step {
        let mut arguments = Vec::new();
        for setting in &request.settings {
            arguments.push(format!("--cmake-arg={setting}"));
        }
        if let Some(name) = &request.build_type {
            arguments.push(format!("--build-type={name}"));
        }
        let fields = request.fields(context).with_settings(arguments);
        step![
            "run `",
            fields.fill("lineinfo-lint check --configure{settings} {file}"),
            "`"
        ]
    }
}

/// Whether the `pyproject.toml` beside the project builds it.
fn is_wheel(request: &Request, context: Context) -> bool {
    let wheel = wheel_of(request, context);
    wheel.is_some_and(|(home, _)| home == request.folder())
}
