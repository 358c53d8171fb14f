//! The user's settings for a check: the goal, the GPUs, the profiler and the build options.

use crate::base::Files;
use crate::builds::Context;
use crate::builds::collect::environment::Environment;
use crate::builds::lines::Information;
use crate::gpu::{Capability, Profiler, Version};
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Debug, Clone, Default)]
pub(crate) struct Settings {
    pub goal: Goal,
    pub gpus: Vec<Capability>,
    pub profiler: Profiler,
    /// Overrides the CUDA version that is detected from an input.
    pub cuda: Option<Version>,
    pub selection: Selection,
    /// The build's name in the configuration.
    pub name: Option<String>,
    /// What the configuration's other builds select.
    pub rivals: Vec<Selection>,
    pub scope: InputScope,
    /// Whether another pass accounts for the files that this build does not read.
    pub leaves_rest: bool,
    /// The configuration file.
    pub configuration: Option<PathBuf>,
    pub run_shell: bool,
    /// Whether to run CMake on the projects that are not configured.
    pub configure: bool,
    /// The frameworks' cache folders, which are read after the inputs.
    pub caches: Vec<PathBuf>,
    /// Whether fixes will be applied.
    pub is_fixing: bool,
    /// Whether the kernels come from a command under `run --add-lineinfo`.
    pub adds_lines: bool,
    pub source_map: Vec<SourceMapping>,
    /// The kernels that `why` explains. An empty list means all kernels.
    pub kernels: Vec<String>,
}

/// The settings that choose one of a project's builds.
#[derive(Debug, Clone, Default)]
pub(crate) struct Selection {
    pub preset: Option<String>,
    /// The arguments that CMake projects are configured with.
    pub cmake_arguments: Vec<String>,
    /// The one CMake or Visual Studio configuration to check and fix.
    pub build_type: Option<String>,
    /// The goals and `NAME=value` arguments for make.
    pub make_arguments: Vec<String>,
    /// `None` if the build has the linter's own variables.
    pub environment: Option<Arc<Environment>>,
}

/// Which of the files in a folder are read.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) enum InputScope {
    #[default]
    Everything,
    /// The build files of these tools, and what they made.
    Only(Vec<BuildTool>),
    /// All that the named builds did not read.
    Rest,
    /// The build files that people write, and nothing that a build made.
    Written,
}

/// A tool that a selection has settings for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum BuildTool {
    Make,
    Cmake,
    VisualStudio,
}

impl Selection {
    /// The preset and the other arguments for CMake.
    pub(crate) fn cmake_settings(&self) -> Vec<String> {
        let preset = self.preset.iter().map(|name| format!("--preset={name}"));
        preset.chain(self.cmake_arguments.clone()).collect()
    }

    /// The tools that it has settings for.
    pub(crate) fn tools(&self) -> Vec<BuildTool> {
        let mut tools = Vec::new();
        if !self.make_arguments.is_empty() {
            tools.push(BuildTool::Make);
        }
        if !self.cmake_settings().is_empty() {
            tools.push(BuildTool::Cmake);
        } else if self.build_type.is_some() {
            tools.extend([BuildTool::Cmake, BuildTool::VisualStudio]);
        }
        tools
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.tools().is_empty() && self.environment.is_none()
    }

    /// Each setting that this selection lacks is taken from `defaults`.
    pub(crate) fn or(self, defaults: &Self) -> Self {
        Self {
            preset: self.preset.or_else(|| defaults.preset.clone()),
            cmake_arguments: given_or(self.cmake_arguments, &defaults.cmake_arguments),
            build_type: self.build_type.or_else(|| defaults.build_type.clone()),
            make_arguments: given_or(self.make_arguments, &defaults.make_arguments),
            environment: self.environment.or_else(|| defaults.environment.clone()),
        }
    }

    pub(crate) fn context<'a>(&'a self, files: &'a Files, base: &'a Path) -> Context<'a> {
        let mut context = Context::new(files, base);
        if let Some(environment) = &self.environment {
            context.environment = environment;
        }
        context
    }
}

/// A list replaces its default, and is not merged with it.
pub(crate) fn given_or<T: Clone>(given: Vec<T>, default: &[T]) -> Vec<T> {
    if given.is_empty() {
        default.to_vec()
    } else {
        given
    }
}

/// Maps a source folder on the build machine to a folder on this machine.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct SourceMapping {
    from: String,
    to: String,
}

const SEPARATORS: [char; 2] = ['/', '\\'];

impl SourceMapping {
    /// The shortest mapping that turns one path into the other.
    pub(crate) fn between(mut from: &str, mut to: &str) -> Self {
        while let (Some(old), Some(new)) =
            (from.rsplit_once(SEPARATORS), to.rsplit_once(SEPARATORS))
            && old.1 == new.1
        {
            (from, to) = (old.0, new.0);
        }
        Self {
            from: if from.is_empty() { "/" } else { from }.to_owned(),
            to: to.to_owned(),
        }
    }

    /// Resolves a relative `to` path against `folder`.
    pub(crate) fn under(self, folder: &Path) -> Self {
        Self {
            to: path_clean::clean(folder.join(self.to))
                .to_string_lossy()
                .into_owned(),
            from: self.from,
        }
    }

    pub(crate) fn apply(&self, path: &str) -> Option<String> {
        let rest = path
            .strip_prefix(self.from.trim_end_matches(SEPARATORS))
            .filter(|rest| rest.is_empty() || rest.starts_with(SEPARATORS))?;
        Some(format!("{}{}", self.to, rest.replace('\\', "/")))
    }
}

impl std::str::FromStr for SourceMapping {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let pair = text
            .split_once('=')
            .filter(|(from, to)| !from.is_empty() && !to.is_empty());
        pair.map(|(from, to)| Self {
            from: from.to_owned(),
            to: to.to_owned(),
        })
        .ok_or_else(|| format!("`{text}` is not of the form FROM=TO"))
    }
}

impl std::fmt::Display for SourceMapping {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}={}", self.from, self.to)
    }
}

/// What the build is for.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    Default,
    clap::ValueEnum,
    serde::Deserialize,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Goal {
    /// Profiling with source: line information and optimized code
    #[default]
    Profile,
    /// Debugging in cuda-gdb: device debug information (-G)
    Debug,
    /// Release builds: no line information and no -G
    Release,
}

impl Goal {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Profile => "profile",
            Self::Debug => "debug",
            Self::Release => "release",
        }
    }

    /// Whether a compile that asks for this is free of errors.
    pub(crate) fn accepts(self, information: Information) -> bool {
        match self {
            Self::Profile => information != Information::Nothing,
            Self::Debug => information == Information::Debug,
            Self::Release => information == Information::Nothing,
        }
    }
}

impl Settings {
    /// Whether the user has said which of the project's builds this is.
    pub(crate) fn chooses_build(&self) -> bool {
        !self.selection.is_empty() || !self.rivals.is_empty()
    }

    /// Completes a sentence with the way to leave `path` out.
    pub(crate) fn how_to_ignore(&self, path: &Path) -> String {
        let Some(file) = &self.configuration else {
            return "run `lineinfo-lint init`, which lists it under `ignore`".to_owned();
        };
        let folder = file.parent().unwrap_or(file);
        let relative = pathdiff::diff_paths(path, folder).unwrap_or_else(|| path.to_owned());
        let name = file.file_name().unwrap_or_default().display();
        let path = serde_json::Value::from(relative.to_string_lossy());
        format!("add `{{path: {path}, reason: ...}}` under `ignore` in {name}")
    }

    /// The command that writes named builds for this project.
    pub(crate) fn init_command(&self) -> &'static str {
        match self.configuration {
            Some(_) => "lineinfo-lint init --stdout",
            None => "lineinfo-lint init",
        }
    }

    /// The GPUs whose images must be read. An empty list means all images. A release build ships
    /// every image, so all of them are read.
    pub(crate) fn deciding_gpus(&self) -> &[Capability] {
        if self.goal == Goal::Release {
            &[]
        } else {
            &self.gpus
        }
    }
}
