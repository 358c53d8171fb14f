//! Works out which builds a run checks, from the configuration and the command line.

use crate::base::{BuildTag, Error, Files, Reason, Result};
use crate::builds::Build;
use crate::gpu::Capability;
use crate::load::{
    BuildTool, Facts, Goal, InputScope, Loader, Selection, Settings, given_or, owns_tree,
};
use crate::policy::config::{Configuration, NamedBuild};
use crate::toolchain::BuildSystem;
use indexmap::IndexSet;
use std::path::{Path, PathBuf};

/// One build to check.
#[derive(Default, Clone)]
pub(crate) struct Job {
    pub settings: Settings,
    pub inputs: Vec<PathBuf>,
    pub tag: BuildTag,
    /// Whether its inputs are the user's, and may have nothing of this build.
    pub is_optional: bool,
}

/// What the command line asks for.
#[derive(Default)]
pub(crate) struct Wanted {
    pub paths: Vec<PathBuf>,
    pub build: Option<String>,
    pub goal: Option<Goal>,
    pub gpus: Vec<Capability>,
    pub selection: Selection,
    /// The options that choose the configuration file.
    pub configuration_options: Vec<String>,
    /// Whether the command checks every named build, and the project if no path is named.
    pub checks_all: bool,
}

impl Job {
    pub(super) fn loader<'a>(&'a self, files: &'a Files, base: &'a Path) -> Loader<'a> {
        Loader {
            settings: &self.settings,
            files,
            base,
            purpose: crate::load::LoadPurpose::Checking,
            earlier: &[],
        }
    }

    pub(super) fn absolute_inputs(&self, base: &Path) -> impl Iterator<Item = PathBuf> {
        self.inputs
            .iter()
            .map(move |input| path_clean::clean(base.join(input)))
    }

    /// `earlier` has the facts of the jobs before this one.
    pub(super) fn load(&self, files: &Files, base: &Path, earlier: &[Facts]) -> Facts {
        let mut loader = self.loader(files, base);
        if self.settings.scope == InputScope::Rest {
            loader.earlier = earlier;
        }
        self.load_with(&loader)
    }

    /// A preset or a build type that one project lacks is a usage error only if no project has it.
    pub(super) fn load_with(&self, loader: &Loader) -> Facts {
        let mut facts = loader.load(&self.inputs);
        if !self.is_optional && !facts.builds().any(Build::compiles_cuda) {
            return facts;
        }
        let is_limited = matches!(self.settings.scope, InputScope::Only(_));
        for mut item in std::mem::take(&mut facts.coverage.unchecked) {
            let reason = &mut item.error.reason;
            if self.is_optional && reason.is_blank_input() || is_limited && *reason == Reason::Usage
            {
                continue;
            }
            if *reason == Reason::Usage {
                *reason = Reason::HiddenCommands;
            }
            facts.coverage.cannot_check(item);
        }
        facts
    }
}

pub(super) fn has_results(facts: &Facts) -> bool {
    facts.builds().next().is_some()
        || facts.binaries().next().is_some()
        || !facts.coverage.unchecked.is_empty()
}

struct Scheduler<'a> {
    configuration: &'a Configuration,
    wanted: &'a Wanted,
    files: &'a Files,
    base: &'a Path,
}

/// Returns the jobs to check, and the named builds that are left out.
pub(super) fn plan(
    configuration: &Configuration,
    wanted: &Wanted,
    files: &Files,
    base: &Path,
) -> Result<(Vec<Job>, Vec<Job>)> {
    let scheduler = Scheduler {
        configuration,
        wanted,
        files,
        base,
    };
    let builds = &configuration.builds;
    let jobs = match &wanted.build {
        Some(name) => {
            let names = builds.iter().map(|build| build.name.as_str());
            let build = builds.iter().find(|build| build.name == *name);
            let build = build.ok_or_else(|| Error::no_such("named build", name, names))?;
            let mut job = scheduler.overridden(scheduler.named(build));
            job.inputs = given_or(wanted.paths.clone(), &job.inputs);
            vec![job]
        }
        None if wanted.checks_all => scheduler.all(),
        None => vec![scheduler.unnamed()],
    };
    let is_left_out = |build: &&NamedBuild| {
        jobs.iter()
            .all(|job| job.settings.name.as_ref() != Some(&build.name))
    };
    let unselected = builds
        .iter()
        .filter(is_left_out)
        .map(|build| scheduler.named(build))
        .collect();
    Ok((jobs, unselected))
}

impl Scheduler<'_> {
    /// The paths of a build that lists none.
    fn default_paths(&self) -> Vec<PathBuf> {
        let configuration = self.configuration;
        let folder = configuration
            .settings
            .configuration
            .as_deref()
            .and_then(Path::parent);
        match folder {
            _ if !configuration.paths.is_empty() => configuration.paths.clone(),
            Some(folder) if !configuration.builds.is_empty() => vec![folder.to_owned()],
            _ => vec![".".into()],
        }
    }

    /// The build that the top-level keys and the command line describe.
    fn unnamed(&self) -> Job {
        let mut job = Job {
            settings: self.configuration.settings.clone(),
            inputs: self.wanted.paths.clone(),
            ..Job::default()
        };
        if self.wanted.checks_all && job.settings.caches.is_empty() {
            job.inputs = given_or(job.inputs, &self.default_paths());
        }
        job = self.overridden(job);
        if job.settings.selection.preset.is_some() {
            job.settings.scope = InputScope::Only(vec![BuildTool::Cmake]);
        }
        job
    }

    /// A named build as the configuration has it.
    fn named(&self, build: &NamedBuild) -> Job {
        let defaults = &self.configuration.settings;
        let others = self
            .configuration
            .builds
            .iter()
            .filter(|other| other.name != build.name);
        let settings = Settings {
            name: Some(build.name.clone()),
            goal: build.goal.unwrap_or(defaults.goal),
            gpus: given_or(build.gpus.clone(), &defaults.gpus),
            selection: build.selection.clone().or(&defaults.selection),
            rivals: others
                .map(|other| other.selection.clone().or(&defaults.selection))
                .collect(),
            scope: self.scope_of(build),
            caches: Vec::new(),
            ..defaults.clone()
        };
        Job {
            settings,
            inputs: given_or(build.paths.clone(), &self.default_paths()),
            ..Job::default()
        }
    }

    /// A build is about the tools that it has settings for. One with no settings and no paths is the
    /// plain build of the projects that the others have settings for.
    fn scope_of(&self, build: &NamedBuild) -> InputScope {
        let mut tools: IndexSet<BuildTool> = build.selection.tools().into_iter().collect();
        if build.selection.is_empty() && build.paths.is_empty() {
            let siblings = self
                .configuration
                .builds
                .iter()
                .filter(|other| other.paths.is_empty());
            tools.extend(siblings.flat_map(|other| other.selection.tools()));
        }
        if tools.is_empty() && self.configuration.settings.selection.preset.is_some() {
            tools.insert(BuildTool::Cmake);
        }
        if tools.is_empty() {
            return InputScope::Everything;
        }
        InputScope::Only(tools.into_iter().collect())
    }

    /// Applies the command line, and records the options that a next step must repeat.
    fn overridden(&self, mut job: Job) -> Job {
        let wanted = self.wanted;
        let settings = &mut job.settings;
        let mut options = wanted.configuration_options.clone();
        options.extend(settings.name.iter().map(|name| format!("--build={name}")));
        if let Some(goal) = wanted.goal.filter(|goal| *goal != settings.goal) {
            settings.goal = goal;
            options.push(format!("--goal={}", goal.name()));
        }
        options.extend(wanted.gpus.iter().map(|gpu| format!("--gpu={gpu}")));
        settings.gpus = given_or(wanted.gpus.clone(), &settings.gpus);
        settings.selection = wanted.selection.clone().or(&settings.selection);
        job.tag = BuildTag {
            name: settings.name.clone(),
            options,
        };
        job
    }

    /// Each named build that the command line leaves, and then all that those do not read.
    fn all(&self) -> Vec<Job> {
        let wanted = self.wanted;
        let configuration = self.configuration;
        if !configuration.settings.caches.is_empty() && wanted.paths.is_empty() {
            return vec![self.unnamed()];
        }
        let mut jobs = Vec::new();
        for build in &configuration.builds {
            jobs.extend(self.job_for(build));
        }
        let has_default_preset = configuration.settings.selection.preset.is_some();
        if jobs.is_empty() && !(has_default_preset && wanted.paths.is_empty()) {
            return vec![self.unnamed()];
        }
        if jobs.is_empty() {
            jobs.push(self.unnamed());
        }
        if wanted.goal.is_none() && wanted.selection.is_empty() {
            self.add_rest(&mut jobs);
        } else {
            // No other job reports an input that has nothing to check.
            jobs[0].is_optional = false;
        }
        jobs
    }

    /// `None` if the command line is about other builds.
    fn job_for(&self, build: &NamedBuild) -> Option<Job> {
        let wanted = self.wanted;
        let named = self.named(build);
        let is_described = describes(&wanted.selection, &named.settings.selection);
        let has_other_type = named.settings.selection.build_type.is_some()
            && wanted.selection.build_type.is_some()
            && !is_described;
        if has_other_type || wanted.goal.is_some_and(|goal| goal != named.settings.goal) {
            return None;
        }
        let mut job = self.overridden(named);
        if wanted.paths.is_empty() {
            if build.paths.is_empty() {
                let mut own = job.inputs.clone();
                own.retain(|path| {
                    job.settings.scope == InputScope::Everything || self.may_be_part(&job, path)
                });
                job.inputs = given_or(own, &job.inputs);
            }
            return if is_described { Some(job) } else { None };
        }
        let own_paths = std::mem::take(&mut job.inputs);
        for path in wanted
            .paths
            .iter()
            .map(|path| path_clean::clean(self.base.join(path)))
        {
            if let Some(is_own) = owns_tree(&job.loader(self.files, self.base), &path)
                && build.paths.iter().all(|own| !path.starts_with(own))
            {
                if is_own {
                    job.inputs.push(path);
                }
            } else if !is_described {
                continue;
            } else if own_paths.contains(&path) && !build.paths.is_empty() {
                job.inputs.push(path);
            } else if own_paths.iter().any(|own| path.starts_with(own)) {
                if !build.paths.is_empty() || self.may_be_part(&job, &path) {
                    job.is_optional = path.is_dir() && !own_paths.contains(&path);
                    job.inputs.push(path);
                }
            } else {
                job.inputs.extend(
                    own_paths
                        .iter()
                        .filter(|own| own.starts_with(&path))
                        .cloned(),
                );
            }
        }
        job.inputs.first()?;
        Some(job)
    }

    /// Whether `path` can be a part of a build that lists no paths. A log or a binary shows no settings.
    fn may_be_part(&self, job: &Job, path: &Path) -> bool {
        let tool = BuildTool::of(path);
        match &job.settings.scope {
            _ if path.is_dir() => {
                owns_tree(&job.loader(self.files, self.base), path) != Some(false)
            }
            InputScope::Only(tools) => tool.is_some_and(|tool| tools.contains(&tool)),
            _ => tool.is_some() || BuildSystem::of(path).is_some(),
        }
    }

    fn add_rest(&self, jobs: &mut Vec<Job>) {
        let configuration = self.configuration;
        let builds = &configuration.builds;
        let lists_all = !builds.is_empty() && builds.iter().all(|build| !build.paths.is_empty());
        if lists_all && configuration.paths.is_empty() && self.wanted.paths.is_empty() {
            return;
        }
        let mut rest = self.unnamed();
        let taken: Vec<PathBuf> = jobs
            .iter()
            .flat_map(|job| job.absolute_inputs(self.base))
            .collect();
        rest.inputs.retain(|input| {
            let path = path_clean::clean(self.base.join(input));
            let is_searched =
                path.is_dir() && owns_tree(&jobs[0].loader(self.files, self.base), &path).is_none();
            is_searched || !taken.contains(&path)
        });
        if rest.inputs.is_empty() && rest.settings.caches.is_empty() {
            return;
        }
        let searched: Vec<PathBuf> = rest.absolute_inputs(self.base).collect();
        for job in jobs.iter_mut() {
            let is_covered = job
                .absolute_inputs(self.base)
                .all(|input| searched.iter().any(|folder| input.starts_with(folder)));
            job.settings.leaves_rest = is_covered;
        }
        rest.settings.scope = InputScope::Rest;
        rest.settings.selection.preset = None;
        rest.settings.rivals = jobs
            .iter()
            .map(|job| job.settings.selection.clone())
            .collect();
        jobs.push(rest);
    }
}

/// Whether each setting on the command line is one that a named build has.
fn describes(given: &Selection, own: &Selection) -> bool {
    let lowercase = |name: &Option<String>| name.as_ref().map(|name| name.to_lowercase());
    (given.preset.is_none() || given.preset == own.preset)
        && (given.build_type.is_none()
            || lowercase(&given.build_type) == lowercase(&own.build_type))
        && (given.make_arguments.is_empty() || given.make_arguments == own.make_arguments)
        && (given.cmake_arguments.is_empty() || given.cmake_arguments == own.cmake_arguments)
}
