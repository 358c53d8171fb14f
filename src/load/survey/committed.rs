//! Reads the committed build files of the projects that no other build covers.

use super::judged::{SourceIndex, Witness};
use super::projects::{UnreadProject, folder_of};
use super::{Survey, systems};
use crate::base::{Coverage, Error, Files, Result, Skip, disk, in_parallel};
use crate::builds::eval::request::Request;
use crate::builds::systems::notebook::is_notebook;
use crate::builds::systems::python::may_build_extension;
use crate::builds::{Build, Command};
use crate::load::item::Item;
use crate::load::rebuild::step_in;
use crate::load::{Facts, Loaded, Loader, configure, declared};
use crate::toolchain::Reader;
use indexmap::IndexSet;
use regex::regex;
use rustc_hash::FxHashMap;
use std::path::{Path, PathBuf};

fn has_cuda(build: &Build) -> bool {
    build.device_compiles().next().is_some() || !build.coverage.unchecked.is_empty()
}

pub(super) struct CommittedReader<'a> {
    pub loader: &'a Loader<'a>,
    pub survey: &'a Survey,
    pub index: &'a SourceIndex<'a>,
    pub judged: &'a FxHashMap<PathBuf, Witness>,
}

impl CommittedReader<'_> {
    /// Adds the builds to the input at `at`. Returns whether there were any.
    pub(super) fn read_all(
        &self,
        projects: &mut [UnreadProject],
        at: usize,
        facts: &mut Facts,
        coverage: &mut Coverage,
    ) -> bool {
        let Self { loader, survey, .. } = *self;
        let wanted = projects.iter().enumerate().filter_map(|(index, project)| {
            let sources = project
                .system
                .reader
                .map(|_| project.sources(survey, self.index))?;
            let delegates = projects.iter().any(|other| project.delegates_to(other));
            if !delegates && self.is_needed(project, &sources, facts) {
                Some((index, project, sources))
            } else {
                None
            }
        });
        let wanted: Vec<_> = wanted.into_iter().collect();
        let results = in_parallel(
            &wanted,
            |(_, project, _)| project.path,
            |(_, project, sources)| read(project, sources, survey, loader),
        );
        let indices: Vec<_> = wanted.iter().map(|(index, ..)| *index).collect();
        let builds = &mut facts.inputs[at].builds;
        let mut added = Vec::new();
        for (index, result) in indices.into_iter().zip(results) {
            let project = &mut projects[index];
            let step = step_in(&project.system.step, folder_of(project.path), loader.base);
            let with_step = |error: Error| match loader.settings.configure {
                true => error,
                false => Error {
                    message: format!("{error}; {step}"),
                    ..error
                },
            };
            let own = coverage.attempt(project.path, |_| result.flatten().map_err(with_step));
            project.is_read = own.as_ref().is_none_or(|own| !own.is_empty());
            let is_replaced = |build: &mut Build| {
                own.as_ref().is_some_and(|own| !own.is_empty())
                    && project.has_generated(build)
                    && is_outdated(build, project.path, loader.files)
            };
            let replaced = builds.extract_if(.., is_replaced);
            coverage
                .skipped
                .extend(replaced.map(|build| (build.path, Skip::StaleObject)));
            added.extend(own.into_iter().flatten());
        }
        added
            .iter_mut()
            .for_each(|build| coverage.absorb(loader.finish(build)));
        if survey.is_blank && survey.named.is_none() && projects.is_empty() {
            added = read_scripts(survey, loader, coverage);
        }
        let has_any = !added.is_empty();
        builds.append(&mut added);
        has_any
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
            && (settings.configure && project.system.reader == Some(Reader::Cmake)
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
    let Some(reader) = project.system.reader else {
        return Ok(Vec::new());
    };
    let folder = folder_of(project.path);
    let is_related = |path: &&PathBuf| {
        let is_beside = folder_of(path) == folder;
        path.starts_with(folder)
            && (project.system.owns(path)
                || project.system.owns(&path.with_extension(""))
                || is_beside
                || reader == Reader::Text)
    };
    let related = survey
        .build_files
        .iter()
        .chain(&survey.scripts)
        .chain(&survey.templates)
        .filter(is_related);
    let base = declared::request(loader, reader, project.path, &survey.folder);
    let request = Request {
        related: related.cloned().collect(),
        sources: sources
            .iter()
            .filter(|path| path.is_file())
            .cloned()
            .collect(),
        settings: [&base.settings[..], project.cuda_switch.as_slice()].concat(),
        ..base
    };
    match reader {
        Reader::Cmake if loader.settings.configure => {
            Ok(vec![configure::read(project.path, loader)?])
        }
        Reader::Cmake => read_cmake(project, &request, loader),
        _ => Ok(Some(declared::read(loader, &request)?)
            .filter(has_cuda)
            .into_iter()
            .collect::<Vec<_>>()),
    }
}

/// A folder can be a part of a project above it, or hold several projects below it.
fn read_cmake(project: &UnreadProject, request: &Request, loader: &Loader) -> Result<Vec<Build>> {
    let above = request
        .folder()
        .ancestors()
        .take_while(|folder| folder.starts_with(&request.root));
    let top = above
        .map(|folder| folder.join("CMakeLists.txt"))
        .filter(|path| path.is_file())
        .last();
    let whole = top.filter(|top| *top != request.path).map(|path| Request {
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
        let build = declared::read(loader, request)?;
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
    let read = |path: &Path| {
        declared::read(
            loader,
            &Request {
                path: path.to_owned(),
                ..request.clone()
            },
        )
    };
    let builds = below.into_iter().map(read).collect::<Result<Vec<_>>>()?;
    Ok(if builds.iter().all(has_cuda) {
        builds
    } else {
        Vec::new()
    })
}

/// Whether the generated file of `build` is older than `project`, or a fix has changed the project.
fn is_outdated(build: &Build, project: &Path, files: &Files) -> bool {
    let is_edited = || {
        files.read(project).is_ok_and(|now| {
            Files::default()
                .read(project)
                .is_ok_and(|saved| saved.text != now.text)
        })
    };
    disk::modified(project) > disk::modified(&build.path) || is_edited()
}

/// Reads the notebooks and Python scripts of a folder that has no other build.
fn read_scripts(survey: &Survey, loader: &Loader, coverage: &mut Coverage) -> Vec<Build> {
    let mut loaded = Loaded::new(loader, disk::project_root(&survey.folder));
    loaded.survey.folder = survey.folder.clone();
    for path in survey
        .other_code
        .iter()
        .filter(|path| systems::not_own(path, &survey.folder).is_none())
    {
        let compiles = |text: &str| {
            may_build_extension(text) && regex!(r"(?i)cuda").is_match(text)
                || is_notebook(path) && regex!(r"nvcc\s|%%cu").is_match(text)
        };
        if Files::default()
            .read(path)
            .is_ok_and(|source| compiles(&source.text))
        {
            loaded.attempt(path, |loaded| {
                declared::read_script(&Item::found(path), loaded)
            });
        }
    }
    coverage.absorb(loaded.coverage);
    loaded
        .input
        .builds
        .retain(|build| !build.commands.is_empty() || !build.profiling.is_empty());
    loaded.input.builds
}
