//! The other builds of a committed build file, and the ways to keep a line flag out of some of them.

use super::{Declaration, read, read_without_search};
use crate::base::{Edit, Files};
use crate::builds::Build;
use crate::builds::eval::request::Request;
use crate::builds::model::{BuildModel, DebugBuilds, Effects, Selector, Variant};
use crate::builds::systems::cmake::text as cmake;
use crate::builds::systems::{msbuild, python};
use crate::toolchain::Reader;
use std::path::Path;

impl BuildModel for Declaration {
    fn root(&self) -> &Path {
        &self.request.root
    }

    fn effects(&self) -> Effects {
        self.effects.clone()
    }

    fn variants(&self) -> Vec<Variant> {
        self.variants.clone()
    }

    fn evaluate(&self, variant: Option<&Variant>, files: &Files) -> Option<(Build, Effects)> {
        let build = match variant {
            None => read(&self.request, files),
            Some(variant) => read_without_search(&self.request_for(variant)?, files),
        };
        let build = build.ok()?;
        let effects = build.declaration()?.effects();
        Some((build, effects))
    }

    fn narrowed(&self, edits: &[Edit], debug: &DebugBuilds) -> Vec<Vec<Edit>> {
        let build_type = self.request.build_type.as_deref();
        let narrow = |edit| match self.request.reader {
            Reader::Cmake => cmake::narrowed(edit, build_type, debug),
            Reader::Python => python::unless_debugging(edit),
            Reader::Msbuild => msbuild::narrowed(edit, build_type),
            Reader::Text => None,
        };
        let all: Option<Vec<Edit>> = edits.iter().map(narrow).collect();
        all.into_iter().collect()
    }
}

impl Declaration {
    fn request_for(&self, variant: &Variant) -> Option<Request> {
        let mut request = self.request.clone();
        request.settings.extend(self.cuda_switch.clone());
        match &variant.selector {
            Selector::BuildType(name) => {
                request
                    .settings
                    .retain(|setting| !setting.starts_with("-DCMAKE_BUILD_TYPE"));
                request.build_type = Some(name.clone());
            }
            // A preset stands for all the settings of a build.
            Selector::Setting(preset) if preset.starts_with("--preset") => {
                request.settings = vec![preset.clone()];
                request.build_type = None;
            }
            Selector::Setting(setting) => request.settings.push(setting.clone()),
            Selector::Goal(_) | Selector::Branch(_) => return None,
        }
        Some(request)
    }
}
