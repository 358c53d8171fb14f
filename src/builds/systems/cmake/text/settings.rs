//! The variables that a configure starts with: those of CMake itself, and those from arguments,
//! presets and `pyproject.toml`.

use super::CmakeEvaluator;
use super::value::is_exact;
use super::wheel::wheel_settings;
use crate::base::{Error, Result, Source, Word, file_name};
use crate::builds::Context;
use crate::builds::eval::flags::mentions;
use crate::builds::eval::reader::Request;
use crate::builds::sites::{Blame, Cause};
use crate::builds::systems::cmake::presets::Presets;
use crate::builds::systems::cmake::{host_system, is_multi_config};
use crate::builds::variant::{Selector, plain_setting};
use crate::toolchain::LINE_FLAGS;
use std::path::Path;
use std::sync::Arc;

impl CmakeEvaluator<'_> {
    fn define(&mut self, name: &str, value: impl Into<String>) {
        self.set_in(self.cache, name, Some(Word::plain(value)));
    }

    pub(super) fn apply_settings(&mut self) -> Result<()> {
        let request = self.request;
        self.define_built_ins();
        let mut all = request.cache.clone();
        self.define_all(&all);
        if let Some((home, of_wheel)) = wheel_of(request, self.context) {
            let file = self.context.files.read(&home.join("pyproject.toml"))?;
            for (name, value) in definitions_in(&of_wheel) {
                self.define_given(name, located_in(&file, value));
            }
            self.reading.files.push(file);
            all.extend(of_wheel);
        }
        if let Some(name) = preset_in(&request.settings) {
            self.apply_preset(name)?;
        }
        if let Some(name) = &request.build_type {
            self.define("CMAKE_BUILD_TYPE", name);
        }
        self.define_all(&request.settings);
        all.extend_from_slice(&request.settings);
        for name in option_values(&all, "-G") {
            self.define("CMAKE_GENERATOR", name);
        }
        for path in option_values(&all, "--toolchain") {
            self.define("CMAKE_TOOLCHAIN_FILE", path);
        }
        for path in option_values(&all, "-C") {
            self.run_included(&request.folder().join(path));
        }
        Ok(())
    }

    fn define_all(&mut self, arguments: &[String]) {
        for (name, value) in definitions_in(arguments) {
            self.define_given(name, Word::plain(value));
        }
    }

    /// Defines a variable that the user, a preset or a build backend gives.
    fn define_given(&mut self, name: &str, value: Word) {
        let setting = format!("{name}={}", value.as_str());
        if !name.starts_with("CMAKE_") && plain_setting(&setting).is_some() {
            self.given.insert(name.to_owned(), setting);
        }
        self.set_in(self.cache, name, Some(value));
    }

    /// The build type and the given variables, which tell this build from another.
    pub(super) fn selectors(&self) -> Vec<Selector> {
        let mut selectors = Vec::new();
        let build_type = self.value("CMAKE_BUILD_TYPE");
        if !build_type.is_empty() && build_type.chars().all(char::is_alphanumeric) {
            selectors.push(Selector::BuildType(build_type.to_string()));
        }
        selectors.extend(
            self.given
                .values()
                .map(|setting| Selector::Setting(format!("-D{setting}"))),
        );
        selectors
    }

    /// CMake takes any build type, so a name is wrong only if the project lists its types.
    pub(super) fn check_build_type(&self) -> Result<()> {
        const STANDARD: [&str; 4] = ["Debug", "Release", "RelWithDebInfo", "MinSizeRel"];
        let Some(asked) = &self.request.build_type else {
            return Ok(());
        };
        let configurations = self.value("CMAKE_CONFIGURATION_TYPES");
        let mut listed: Vec<&str> = self.listed_types.iter().map(String::as_str).collect();
        listed.extend(configurations.split(';').filter(|name| !name.is_empty()));
        let mut valid = listed.iter().chain(&STANDARD);
        if listed.is_empty()
            || !listed.iter().all(|name| is_exact(name))
            || valid.any(|name| name.eq_ignore_ascii_case(asked))
        {
            return Ok(());
        }
        Err(Error::no_such("build type", asked, listed))
    }

    pub(super) fn environment_variable(&self, name: &str) -> Option<Word> {
        match self.preset_environment.get(name) {
            Some(value) => value.clone(),
            None => self.context.environment.get(name).cloned(),
        }
    }

    fn define_built_ins(&mut self) {
        let request = self.request;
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
            (
                &["CMAKE_SYSTEM_NAME", "CMAKE_HOST_SYSTEM_NAME"],
                host_system(),
            ),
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

    /// `None` on Windows if no generator is named, because the default depends on what is installed.
    pub(super) fn has_several_configurations(&self) -> Option<bool> {
        if self.reading.has_several_configurations {
            return Some(true);
        }
        let named = self
            .variable("CMAKE_GENERATOR")
            .filter(|name| is_exact(name))
            .or_else(|| self.environment_variable("CMAKE_GENERATOR"));
        match named {
            Some(name) => Some(is_multi_config(&name)),
            None if cfg!(windows) => None,
            None => Some(false),
        }
    }

    pub(super) fn include_toolchain(&mut self) {
        self.include_named_by("CMAKE_TOOLCHAIN_FILE");
    }

    pub(super) fn include_named_by(&mut self, variable: &str) {
        if let Some(path) = self.variable(variable).and_then(|name| self.path(&name)) {
            self.run_included(&path);
        }
    }

    /// clang has other flags, and CMake gives it some of them itself. A tree shows its commands.
    pub(super) fn check_compiler(&self) -> Result<()> {
        let mut compiler = self.value("CMAKE_CUDA_COMPILER");
        if compiler == *"nvcc" {
            compiler = self.environment_variable("CUDACXX").unwrap_or(compiler);
        }
        if self.request.tree.is_none()
            && is_exact(&compiler)
            && file_name(&compiler).contains("clang")
        {
            return Err(Error::unknown(
                "this build compiles CUDA with clang, whose flags are known only after a configure",
            ));
        }
        Ok(())
    }

    /// The presets as arguments.
    pub(super) fn preset_switches(&self) -> Vec<String> {
        let presets = Presets::read(self.request.folder(), self.context).unwrap_or_default();
        let usable = presets.usable(self.context);
        usable
            .map(|preset| format!("--preset={}", preset.name()))
            .collect()
    }

    fn apply_preset(&mut self, name: &str) -> Result<()> {
        let presets = Presets::read(self.request.folder(), self.context)?;
        let preset = presets.get(name, self.context)?;
        for (name, value) in preset.cache_variables() {
            for flag in mentions(&value).filter_map(|flag| flag.span()) {
                self.reading
                    .causes
                    .extend(preset.cause_of(&flag, &presets).map(|cause| (flag, cause)));
            }
            self.define_given(name, value);
        }
        self.reading.has_several_configurations = preset.has_several_configurations();
        self.preset_environment = preset.environment();
        self.reading.is_one_of_several = presets.usable(self.context).count() > 1;
        self.reading.files.extend(presets.files.iter().cloned());
        // A toolchain file that is not at hand may set flags, which an entry in the cache would hide.
        let toolchain = self.variable("CMAKE_TOOLCHAIN_FILE");
        let has_toolchain =
            toolchain.is_none_or(|name| self.path(&name).is_some_and(|path| path.is_file()));
        // An entry stays in the cache for the next preset that uses the same tree.
        let mut others = presets
            .usable(self.context)
            .filter(|other| other.name() != name);
        if has_toolchain
            && preset.tree().is_some()
            && others.all(|other| other.tree() != preset.tree())
        {
            self.preset_opening = preset.opening(LINE_FLAGS[0]);
        }
        if let Some(edit) = &self.preset_opening {
            let blame = Blame {
                span: preset.flags_span(),
                label: format!("in the preset `{name}`"),
                cause: Cause::Kind("preset"),
            };
            self.reading.blames.insert(edit.clone(), blame);
        }
        Ok(())
    }
}

/// The folder and the settings of the wheel, unless the build of `request` is made another way.
pub(super) fn wheel_of<'r>(
    request: &'r Request,
    context: Context,
) -> Option<(&'r Path, Vec<String>)> {
    if preset_in(&request.settings).is_some() || request.tree.is_some() {
        return None;
    }
    wheel_settings(request.folder(), &request.root, context)
}

/// `value` with its place in `file`, if it has flags and is written there as it is.
fn located_in(file: &Arc<Source>, value: &str) -> Word {
    let text = Word::whole(file);
    let code = text
        .lines()
        .filter(|line| !line.trim_start().starts_with('#') && value.starts_with('-'));
    let mut places = code.filter_map(|line| line.matches(value).next());
    places
        .next()
        .map_or_else(|| Word::plain(value), |place| text.part(place))
}

pub(crate) fn preset_in(arguments: &[String]) -> Option<&str> {
    option_values(arguments, "--preset").pop()
}

/// The name and the value of each `-D` argument.
pub(crate) fn definitions_in(arguments: &[String]) -> Vec<(&str, &str)> {
    let mut definitions = Vec::new();
    for setting in option_values(arguments, "-D") {
        if let Some((name, value)) = setting.split_once('=') {
            definitions.push((name.split(':').next().unwrap_or(name), value));
        }
    }
    definitions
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
