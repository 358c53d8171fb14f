//! What the rest of the program needs to know about a CMake project that is not configured.

use super::{variants, wheel_settings};
use crate::base::{Edit, Result, Source, Step, step};
use crate::builds::Context;
use crate::builds::eval::reader::{Reader, Request};
use crate::builds::eval::reading::Reading;
use crate::builds::rebuild::Rebuild;
use crate::builds::systems::cmake::NAME;
use crate::builds::systems::cmake::listfile::Listfile;
use crate::builds::variant::{DebugBuilds, Selector};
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

    fn narrowed(&self, edit: &Edit, request: &Request, debug: &DebugBuilds) -> Option<Edit> {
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
                request.build_type = None;
            }
            _ => {}
        }
        Some(request)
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
        Rebuild::configuring(advice, &fields)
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
    let wheel = wheel_settings(request.folder(), &request.root, context);
    wheel.is_some_and(|(home, _)| home == request.folder())
}
