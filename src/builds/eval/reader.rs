//! What a system of declared builds implements. `declared` makes a `BuildModel` of it.

use super::reading::Reading;
use crate::base::{Edit, Result, Source, Span, Step};
use crate::builds::rebuild::{Fields, Rebuild};
use crate::builds::variant::{Exclusions, Selector};
use crate::builds::{Context, edits};
use crate::toolchain::{BuildSystem, Flag, ToolAdvice};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Only `read` is required. The other methods take what they need from `rules/data/build-systems.yaml`.
pub(crate) trait Reader: Sync {
    fn read(&self, request: &Request, context: Context) -> Result<Reading>;

    /// Whether `Request::related` must have the scripts in subfolders too.
    fn searches_whole_project(&self) -> bool {
        false
    }

    /// As `BuildModel::long_statements`.
    fn long_statements(&self, _: &Arc<Source>) -> Vec<Range<usize>> {
        Vec::new()
    }

    /// As `BuildModel::part_of_file`.
    fn part_of_file(&self, _: &Span) -> Option<String> {
        None
    }

    /// As `BuildModel::replacement`.
    fn replacement(&self, flag: &Flag, text: &str) -> Option<Vec<Edit>> {
        edits::replace_words(flag, text)
    }

    /// A form of `edit` that adds the line flag only for the request's build type, and not to the excluded builds.
    fn narrowed(&self, _edit: &Edit, _: &Request, _: &Exclusions) -> Option<Edit> {
        None
    }

    fn for_variant(&self, request: &Request, selector: &Selector) -> Option<Request> {
        request.for_variant(selector)
    }

    /// As `BuildModel::can_reach`.
    fn can_reach(&self, _edit: &Edit, _: &Reading, _: &Selector) -> bool {
        true
    }

    /// The one setting that chooses a variant, if there is one.
    fn as_setting(&self, selector: &Selector) -> Option<String> {
        match selector {
            Selector::Setting(setting) => Some(setting.clone()),
            _ => None,
        }
    }

    /// The tool that the user runs to build the project.
    fn tool(&self, request: &Request, _: Context) -> Option<&'static BuildSystem> {
        BuildSystem::of(&request.path)
    }

    fn rebuild(&self, request: &Request, advice: &ToolAdvice, context: Context) -> Rebuild {
        Rebuild::configuring(advice, &request.fields(context))
    }

    /// As `BuildModel::after_edit`.
    fn after_edit(&self, _: &Request, _: Context) -> Option<Step> {
        None
    }

    /// How to get the exact commands.
    fn settling_step(&self, request: &Request, context: Context) -> Step {
        let template = BuildSystem::of(&request.path).map_or("", |tool| &tool.step);
        request.fields(context).fill(template)
    }
}

/// Which declared build to evaluate, and with which settings.
#[derive(Clone)]
pub(crate) struct Request {
    pub reader: &'static dyn Reader,
    pub path: PathBuf,
    /// Fixes never edit files outside this folder.
    pub root: PathBuf,
    /// If set, only the sources in this folder are checked.
    pub only_under: Option<PathBuf>,
    /// Arguments for CMake, or `NAME=value` variables for Python.
    pub settings: Vec<String>,
    /// The entries of a configured tree, as arguments. `settings` override them.
    pub cache: Vec<String>,
    /// The folder of that tree.
    pub tree: Option<PathBuf>,
    pub build_type: Option<String>,
    /// Whether the user chose the build. If not, a script may be what the project uses.
    pub is_chosen: bool,
    /// The project's other build files and scripts, which may hold flags.
    pub related: Vec<PathBuf>,
    /// The sources that the project may compile, for a reader that cannot tell.
    pub sources: Vec<PathBuf>,
}

impl Request {
    pub(crate) fn new(reader: &'static dyn Reader, path: &Path, root: &Path) -> Self {
        Self {
            reader,
            path: path.to_owned(),
            root: root.to_owned(),
            only_under: None,
            settings: Vec::new(),
            cache: Vec::new(),
            tree: None,
            build_type: None,
            is_chosen: false,
            related: Vec::new(),
            sources: Vec::new(),
        }
    }

    pub(crate) fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub(crate) fn with(&self, setting: &str) -> Self {
        let mut request = self.clone();
        request
            .settings
            .retain(|own| name_of(own) != name_of(setting));
        request.settings.push(setting.to_owned());
        request
    }

    /// Whether one of the settings gives a value to what `setting` sets.
    pub(crate) fn decides(&self, setting: &str) -> bool {
        self.settings
            .iter()
            .chain(&self.cache)
            .any(|own| name_of(own) == name_of(setting))
    }

    pub(crate) fn for_variant(&self, selector: &Selector) -> Option<Self> {
        match selector {
            Selector::Default => Some(Self {
                settings: Vec::new(),
                cache: Vec::new(),
                ..self.clone()
            }),
            Selector::BuildType(name) => Some(Self {
                build_type: Some(name.clone()),
                ..self.clone()
            }),
            Selector::Setting(setting) => Some(self.with(setting)),
            Selector::Environment(_)
            | Selector::Goal(_)
            | Selector::Branch(_)
            | Selector::Together(_) => None,
        }
    }

    pub(crate) fn fields<'a>(&'a self, context: Context<'a>) -> Fields<'a> {
        let mut fields = Fields::of_file(&self.path, context.base);
        if let Some(name) = &self.build_type {
            fields.configuration = name;
        }
        if let Some(tree) = &self.tree {
            fields.build.clone_from(tree);
        }
        fields.with_settings(self.settings.clone())
    }
}

/// A setting without its type and its value.
fn name_of(setting: &str) -> &str {
    setting.split([':', '=']).next().unwrap_or(setting)
}
