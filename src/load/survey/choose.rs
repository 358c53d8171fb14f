//! Chooses and reads the builds for the sources that no exact build covers: the declared builds, and
//! the Makefiles that compile CUDA only with a switch.

use super::judged::{SourceEvidence, SourceIndex};
use super::projects::{UnreadProject, folder_of};
use super::{Holding, Inventory, Survey, scripts, systems};
use crate::base::{Coverage, Files, Reason, Result, Skip, disk, in_parallel};
use crate::builds::eval::declared::read as read_declared;
use crate::builds::eval::reader::Request;
use crate::builds::rebuild::Fields;
use crate::builds::systems::notebook::is_notebook;
use crate::builds::systems::python::{may_build_extension, may_load_extension};
use crate::builds::systems::{cmake, reader_of};
use crate::builds::{Build, Command, Origin};
use crate::load::item::Item;
use crate::load::{
    Facts, Input, InputScope, Loaded, Loader, configure, declared, makefiles, presets,
};
use crate::toolchain::BuildSystem;
use indexmap::IndexSet;
use regex::regex;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Path, PathBuf};

pub(super) fn read_uncovered(loader: &Loader, inventory: &mut Inventory, facts: &mut Facts) {
    let chooser = Chooser {
        loader,
        index: &inventory.index,
        judged: &inventory.judged,
    };
    let mut has_read = false;
    for (at, holding) in inventory.holdings.iter_mut().enumerate() {
        let chosen = chooser.choose(holding, facts);
        let input = &mut facts.inputs[at];
        has_read |= chooser.read_projects(&chosen, holding, input);
        has_read |= chooser.switch_on_makefiles(holding, input);
        has_read |= read_scripts(holding, input, loader);
        let settled = holding
            .projects
            .iter()
            .filter(|project| !project.is_for_other_build);
        facts
            .projects
            .extend(settled.map(|project| project.path.to_owned()));
    }
    if has_read {
        inventory.update(loader, facts);
    }
}

fn has_cuda(build: &Build) -> bool {
    build.compiles_cuda() || !build.coverage.unchecked.is_empty()
}

struct Chooser<'a> {
    loader: &'a Loader<'a>,
    index: &'a SourceIndex<'a>,
    /// The sources that were covered before this stage.
    judged: &'a FxHashMap<PathBuf, SourceEvidence>,
}

/// The index of a project to read, and the sources that it may compile.
type Chosen = (usize, IndexSet<PathBuf>);

impl Chooser<'_> {
    fn choose(&self, holding: &Holding, facts: &Facts) -> Vec<Chosen> {
        let mut chosen = Vec::new();
        for (at, project) in holding.projects.iter().enumerate() {
            if reader_of(project.system).is_none()
                || holding
                    .projects
                    .iter()
                    .any(|other| project.delegates_to(other))
            {
                continue;
            }
            let sources = project.sources(holding.survey, self.index);
            if self.is_needed(project, &sources, facts) {
                chosen.push((at, sources));
            }
        }
        chosen
    }

    /// Adds the builds to `input`. Returns whether there were any.
    fn read_projects(&self, chosen: &[Chosen], holding: &mut Holding, input: &mut Input) -> bool {
        let loader = self.loader;
        let Holding {
            survey,
            projects,
            reported,
            coverage,
        } = holding;
        let results = in_parallel(
            chosen,
            |(at, _)| projects[*at].path,
            |(at, sources)| read(&projects[*at], sources, survey, loader),
        );
        let mut added = Vec::new();
        for ((at, sources), result) in chosen.iter().zip(results) {
            let project = &mut projects[*at];
            match result.flatten() {
                Ok(builds) if builds.is_empty() => {
                    project.is_silent = true;
                    continue;
                }
                Err(error) if error.reason == Reason::Usage => {
                    project.is_for_other_build = true;
                    coverage.cannot_check(error.in_file(project.path));
                }
                Ok(builds) => {
                    drop_outdated(project, input, loader.files, coverage);
                    if !builds.iter().any(Build::compiles_cuda) {
                        reported.extend(sources.iter().cloned());
                    }
                    added.extend(builds);
                }
                Err(error) if loader.settings.configure => {
                    coverage.cannot_check(error.in_file(project.path))
                }
                Err(error) => {
                    let step =
                        Fields::of_file(project.path, loader.base).fill(&project.system.step);
                    coverage.cannot_check(error.in_file(project.path).with_step(step));
                }
            }
            project.is_read = true;
        }
        for build in &mut added {
            coverage.absorb(loader.finish(build));
        }
        let has_any = !added.is_empty();
        input.builds.append(&mut added);
        has_any
    }

    fn switch_on_makefiles(&self, holding: &mut Holding, input: &mut Input) -> bool {
        let Holding {
            survey,
            projects,
            reported,
            coverage,
        } = holding;
        let has_cuda = input.builds.iter().any(Build::compiles_cuda);
        let is_covered = survey
            .sources
            .iter()
            .any(|path| self.judged.contains_key(path));
        if survey.is_blank && projects.is_empty() && !has_cuda && !is_covered {
            return makefiles::switch_on_cuda(self.loader, input, None, reported, coverage);
        }
        if survey.named.is_some() {
            return false;
        }
        let mut idle: FxHashSet<&Path> = survey.sources.iter().map(PathBuf::as_path).collect();
        idle.retain(|path| {
            !self.judged.contains_key(*path) && systems::not_own(path, &survey.folder).is_none()
        });
        makefiles::switch_on_cuda(self.loader, input, Some(&idle), reported, coverage)
    }

    fn is_needed(
        &self,
        project: &UnreadProject,
        sources: &IndexSet<PathBuf>,
        facts: &Facts,
    ) -> bool {
        let settings = self.loader.settings;
        let files = self.loader.files;
        // The generated file cannot be fixed, and the next build replaces an old one.
        let is_not_enough = |build: &Build| {
            let lacks_lines = |command: &Command| command.invocation.line_flags.is_empty();
            project.has_generated(build)
                && (is_outdated(build, project.path, files)
                    || settings.is_fixing && build.device_compiles().any(lacks_lines))
        };
        !facts.builds().any(|build| project.is_described_by(build))
            && (settings.configure && project.system.name == cmake::NAME
                || facts.builds().any(is_not_enough)
                || !project.is_second_build(sources, facts, self.judged))
    }
}

/// Empty if the project's text does not show which CUDA it compiles.
fn read(
    project: &UnreadProject,
    sources: &IndexSet<PathBuf>,
    survey: &Survey,
    loader: &Loader,
) -> Result<Vec<Build>> {
    let Some(reader) = reader_of(project.system) else {
        return Ok(Vec::new());
    };
    let folder = folder_of(project.path);
    let is_related = |path: &&PathBuf| {
        let is_beside = folder_of(path) == folder;
        path.starts_with(folder)
            && (project.system.owns(path)
                || project.system.owns(&path.with_extension(""))
                || is_beside
                || reader.searches_whole_project())
    };
    let related = survey
        .build_files
        .iter()
        .chain(&survey.scripts)
        .chain(&survey.templates)
        .filter(is_related);
    let mut request = declared::request(loader, reader, project.path, &survey.folder);
    request.related = related.cloned().collect();
    request.sources = sources
        .iter()
        .filter(|path| path.is_file())
        .cloned()
        .collect();
    request.settings.extend(project.cuda_switch.clone());
    if project.system.name != cmake::NAME {
        let mut builds = vec![read_declared(&request, loader.context())?];
        builds.retain(has_cuda);
        return Ok(builds);
    }
    if loader.settings.configure {
        return Ok(vec![configure::read(project.path, loader)?]);
    }
    let request = Request {
        related: request.related,
        sources: request.sources,
        ..declared::cmake_request(loader, project.path, &survey.folder)
    };
    read_cmake(project, &request, &survey.folder, loader)
}

/// A folder can be a part of a project above it, or hold several projects below it.
fn read_cmake(
    project: &UnreadProject,
    request: &Request,
    checked: &Path,
    loader: &Loader,
) -> Result<Vec<Build>> {
    let above = request
        .folder()
        .ancestors()
        .take_while(|folder| folder.starts_with(&request.root));
    let top = above
        .map(|folder| folder.join("CMakeLists.txt"))
        .filter(|path| path.is_file())
        .last();
    let whole = top
        .filter(|top| {
            *top != request.path && (!project.is_standalone || folder_of(project.path) == checked)
        })
        .map(|path| Request {
            path,
            only_under: Some(request.folder().to_owned()),
            ..request.clone()
        });
    let is_project = |path: &Path| {
        let source = loader.files.read(path);
        path.ends_with("CMakeLists.txt")
            && source.is_ok_and(|file| regex!(r"(?im)^\s*project\s*\(").is_match(&file.text))
    };
    for request in whole
        .iter()
        .chain([request])
        .filter(|request| is_project(&request.path))
    {
        if let Some(item) = presets::disagreement(request, loader) {
            // It has no commands, because none of them is known to be the one that was meant.
            let mut build = Build::new(&request.path, Origin::Declared);
            build.cannot_check(item);
            return Ok(vec![build]);
        }
        let build = read_declared(request, loader.context())?;
        if has_cuda(&build) {
            return Ok(vec![build]);
        }
    }
    let below = project.files.iter().map(|(path, _)| *path);
    let mut below: Vec<_> = below
        .filter(|path| *path != request.path && is_project(path))
        .collect();
    below.sort_by_key(|path| folder_of(path));
    below.dedup_by(|inner, outer| inner.starts_with(folder_of(outer)));
    let mut builds = Vec::new();
    for path in below {
        let request = Request {
            path: path.to_owned(),
            ..request.clone()
        };
        builds.push(read_declared(&request, loader.context())?);
    }
    if !builds.iter().all(has_cuda) {
        builds.clear();
    }
    Ok(builds)
}

/// Removes the builds that an earlier state of `project` generated.
fn drop_outdated(
    project: &UnreadProject,
    input: &mut Input,
    files: &Files,
    coverage: &mut Coverage,
) {
    let outdated = input.builds.extract_if(.., |build| {
        project.has_generated(build) && is_outdated(build, project.path, files)
    });
    for build in outdated {
        coverage.skip(build.path, Skip::StaleObject);
    }
}

/// Whether the generated file of `build` is older than `project`, or a fix has changed the project.
fn is_outdated(build: &Build, project: &Path, files: &Files) -> bool {
    files.modified(project) > disk::modified(&build.path)
}

/// Reads the Python scripts and notebooks that compile an extension as they run. In a folder with
/// no other build, it reads any of them that compiles CUDA. Returns whether there were any.
fn read_scripts(holding: &mut Holding, input: &mut Input, loader: &Loader) -> bool {
    let survey = holding.survey;
    if survey.named.is_some() || matches!(loader.settings.scope, InputScope::Only(_)) {
        return false;
    }
    let is_alone = survey.is_blank && holding.projects.is_empty() && loader.earlier.is_empty();
    let earlier = loader.earlier.iter().flat_map(Facts::builds);
    let known = scripts::files_of(input.builds.iter().chain(earlier));
    let mut loaded = Loaded::new(loader, disk::project_root(&survey.folder));
    loaded.survey.folder = survey.folder.clone();
    for path in &survey.other_code {
        let is_python = is_notebook(path) || path.extension().is_some_and(|kind| kind == "py");
        if !is_python
            || known.contains(path)
            || BuildSystem::of(path).is_some()
            || systems::not_own(path, &survey.folder).is_some()
        {
            continue;
        }
        let Ok(source) = Files::default().read(path) else {
            continue;
        };
        let text = source.text.as_str();
        let runs_nvcc = is_notebook(path) && regex!(r"nvcc\s|%%cu").is_match(text);
        if may_load_extension(text) || is_alone && (runs_nvcc || may_build_extension(text)) {
            loaded.attempt(path, |loaded| {
                declared::read_script(&Item::found(path), loaded)
            });
        }
    }
    holding.coverage.absorb(loaded.coverage);
    let mut builds = loaded.input.builds;
    builds.retain(|build| !build.commands.is_empty() || !build.profiling.is_empty());
    let has_any = !builds.is_empty();
    input.builds.append(&mut builds);
    has_any
}
