//! The variables that a configure starts with: those of CMake itself, and those from arguments,
//! presets and `pyproject.toml`.

use super::CmakeEvaluator;
use super::value::joined;
use crate::base::{Error, Result, Word};
use crate::builds::Context;
use crate::toolchain::mentions_line_flag;
use indexmap::{IndexMap, IndexSet};
use serde_json::Value;
use std::path::Path;

const PRESET_FILES: [&str; 2] = ["CMakeUserPresets.json", "CMakePresets.json"];

/// The arguments that scikit-build-core gives the CMake project in `folder`. `None` if that backend
/// does not build it. The `pyproject.toml` can be in a folder above, up to `root`.
pub(crate) fn wheel_settings<'p>(
    folder: &'p Path,
    root: &Path,
    context: Context,
) -> Option<(&'p Path, Vec<String>)> {
    let mut homes = folder.ancestors().take_while(|home| home.starts_with(root));
    homes.find_map(|home| {
        let project: toml::Table = context
            .files
            .read(&home.join("pyproject.toml"))
            .ok()?
            .text
            .parse()
            .ok()?;
        let backend = project
            .get("build-system")?
            .get("build-backend")?
            .as_str()?;
        let own = project
            .get("tool")
            .and_then(|tool| tool.get("scikit-build")?.get("cmake"));
        let get = |key| own.and_then(|own| own.get(key));
        let text = |key| get(key).and_then(toml::Value::as_str);
        let source = crate::base::resolve(home, text("source-dir").unwrap_or("."));
        if !backend.starts_with("scikit_build_core") || source != folder {
            return None;
        }
        let build_type = text("build-type").unwrap_or("Release");
        let mut arguments = vec![
            "-DSKBUILD=2".to_owned(),
            format!("-DCMAKE_BUILD_TYPE={build_type}"),
        ];
        let defined = get("define")
            .and_then(toml::Value::as_table)
            .into_iter()
            .flatten();
        arguments.extend(defined.filter_map(|(name, value)| {
            Some(format!("-D{name}={}", defined_value(value, context)?))
        }));
        let listed = get("args")
            .and_then(toml::Value::as_array)
            .into_iter()
            .flatten();
        arguments.extend(listed.filter_map(|argument| Some(argument.as_str()?.to_owned())));
        Some((home, arguments))
    })
}

fn defined_value(value: &toml::Value, context: Context) -> Option<String> {
    match value {
        toml::Value::String(text) => Some(text.clone()),
        toml::Value::Boolean(is_on) => Some(is_on.to_string()),
        toml::Value::Array(items) => Some(
            items
                .iter()
                .filter_map(|item| defined_value(item, context))
                .collect::<Vec<_>>()
                .join(";"),
        ),
        _ => {
            let of_environment = value
                .get("env")
                .and_then(|name| context.environment.get(name.as_str()?));
            of_environment
                .map(Word::to_string)
                .or_else(|| defined_value(value.get("default")?, context))
        }
    }
}

impl CmakeEvaluator<'_> {
    fn define(&mut self, name: &str, value: impl Into<String>) {
        self.set_in(self.cache, name, Some(Word::plain(value)));
    }

    pub(super) fn apply_settings(&mut self) -> Result<()> {
        let request = self.request;
        self.define_built_ins();
        let wheel = wheel_settings(request.folder(), &request.root, self.context);
        let of_wheel = wheel.map(|(_, arguments)| arguments).unwrap_or_default();
        let build_type = request
            .build_type
            .iter()
            .map(|name| format!("-DCMAKE_BUILD_TYPE={name}"));
        let all: Vec<_> = of_wheel
            .into_iter()
            .chain(build_type)
            .chain(request.settings.clone())
            .collect();
        for name in option_values(&all, "--preset") {
            self.apply_preset(name)?;
        }
        for (name, value) in option_values(&all, "-D")
            .into_iter()
            .filter_map(|setting| setting.split_once('='))
        {
            self.define(name.split(':').next().unwrap_or(name), value);
        }
        for path in option_values(&all, "--toolchain") {
            self.define("CMAKE_TOOLCHAIN_FILE", path);
        }
        for path in option_values(&all, "-C") {
            self.run_included(&request.folder().join(path));
        }
        Ok(())
    }

    fn define_built_ins(&mut self) {
        let request = self.request;
        let system = match std::env::consts::OS {
            "windows" => "Windows",
            "macos" => "Darwin",
            _ => "Linux",
        };
        for (names, value) in [
            (
                &[
                    "CMAKE_SOURCE_DIR",
                    "CMAKE_HOME_DIRECTORY",
                    "CMAKE_CURRENT_SOURCE_DIR",
                ][..],
                &*request.folder().to_string_lossy(),
            ),
            (
                &[
                    "CMAKE_CUDA_COMPILER",
                    "CUDA_NVCC_EXECUTABLE",
                    "CUDAToolkit_NVCC_EXECUTABLE",
                ],
                "nvcc",
            ),
            (&["CMAKE_CUDA_COMPILER_ID"], "NVIDIA"),
            (&["CMAKE_SYSTEM_NAME", "CMAKE_HOST_SYSTEM_NAME"], system),
            (
                if cfg!(windows) {
                    &["WIN32", "MSVC"]
                } else {
                    &["UNIX"]
                },
                "1",
            ),
        ] {
            for name in names {
                self.define(name, value);
            }
        }
    }

    /// What the first `project()` does.
    pub(super) fn start_languages(&mut self) {
        for name in ["CMAKE_TOOLCHAIN_FILE", "CMAKE_PROJECT_INCLUDE"] {
            if let Some(path) = self.variable(name).and_then(|name| self.path(&name)) {
                self.run_included(&path);
            }
        }
        if self.variables.get(self.cache, "CMAKE_CUDA_FLAGS").is_none() {
            let of_preset = self.preset_flags.clone();
            let given = of_preset.or_else(|| self.context.environment.get("CUDAFLAGS").cloned());
            let flags = joined(
                given
                    .into_iter()
                    .chain(self.variable("CMAKE_CUDA_FLAGS_INIT")),
                " ",
            );
            self.set_in(self.cache, "CMAKE_CUDA_FLAGS", Some(flags));
        }
    }

    /// The configure presets by name, from both files and those that they include.
    fn presets(&self) -> Result<IndexMap<String, Value>> {
        let folder = self.request.folder();
        let mut paths = IndexSet::from(PRESET_FILES.map(|name| folder.join(name)));
        let mut presets = IndexMap::new();
        let mut next = 0;
        while let Some(path) = paths.get_index(next).cloned() {
            next += 1;
            let Ok(source) = self.context.files.read(&path) else {
                continue;
            };
            let file: Value = serde_json::from_str(&source.text)
                .map_err(|error| Error::damaged(error).in_file(&path))?;
            let list = |key: &str| file[key].as_array().into_iter().flatten();
            let included = list("include").filter_map(Value::as_str);
            paths.extend(included.filter_map(|name| path.with_file_name(name).canonicalize().ok()));
            presets.extend(
                list("configurePresets").filter_map(|preset| {
                    Some((preset["name"].as_str()?.to_owned(), preset.clone()))
                }),
            );
        }
        Ok(presets)
    }

    /// The presets as arguments, first those that set a line flag. Also returns whether any does.
    pub(super) fn preset_switches(&self) -> (Vec<String>, bool) {
        let mut presets = self.presets().unwrap_or_default();
        let has_flag = |preset: &Value| mentions_line_flag(&preset.to_string());
        let is_in_any = presets.values().any(has_flag);
        presets.retain(|_, preset| preset["hidden"] != true);
        presets.sort_by_cached_key(|_, preset| !has_flag(preset));
        (
            presets
                .keys()
                .map(|name| format!("--preset={name}"))
                .collect::<Vec<_>>(),
            is_in_any,
        )
    }

    fn apply_preset(&mut self, name: &str) -> Result<()> {
        let presets = self.presets()?;
        if !presets.contains_key(name) {
            return Err(Error::unknown(format!(
                "this project has no configure preset `{name}`"
            )));
        }
        // An earlier parent wins over a later one, so they are applied in reverse.
        let mut chain = IndexMap::new();
        let mut pending = vec![name];
        while let Some(name) = pending.pop() {
            if let Some(preset) = presets
                .get(name)
                .filter(|preset| chain.insert(name, *preset).is_none())
            {
                let parents = preset["inherits"].as_array().into_iter().flatten().rev();
                pending.extend(
                    parents
                        .chain([&preset["inherits"]])
                        .filter_map(Value::as_str),
                );
            }
        }
        let folder = self.request.folder().to_string_lossy().into_owned();
        for preset in chain.into_values().rev() {
            let cached = preset["cacheVariables"].as_object().into_iter().flatten();
            let others = [("CMAKE_TOOLCHAIN_FILE", &preset["toolchainFile"])];
            if let Some(flags) = preset["environment"]["CUDAFLAGS"].as_str() {
                self.preset_flags = Some(Word::plain(flags.replace("${sourceDir}", &folder)));
            }
            for (name, value) in cached
                .map(|(name, value)| (name.as_str(), value))
                .chain(others)
            {
                match value.get("value").unwrap_or(value) {
                    Value::String(text) => self.define(name, text.replace("${sourceDir}", &folder)),
                    Value::Bool(is_on) => self.define(name, is_on.to_string()),
                    _ => {}
                }
            }
        }
        Ok(())
    }
}

/// The values of an option, each attached to it or in the next argument.
fn option_values<'a>(arguments: &'a [String], option: &str) -> Vec<&'a str> {
    let mut values = Vec::new();
    let mut previous = "";
    for word in arguments {
        if previous == option {
            values.push(word.as_str());
        } else if let Some(rest) = word.strip_prefix(option)
            && !rest.is_empty()
        {
            values.push(rest.trim_start_matches('='));
        }
        previous = word;
    }
    values
}
