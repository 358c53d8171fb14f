//! Accounts for the signs of CUDA that no reader covers: `.cu` files, and the files of the build
//! systems that are read only as a last resort. It runs after all inputs are read, because a log or a build tree
//! can cover the sources of another input.

mod blank;
mod committed;
mod judged;
mod projects;
mod scripts;
mod systems;

use super::item::Item;
use super::rebuild::{step_in, step_with};
use super::{Facts, Input, Loaded, Loader, declared, kinds, makefiles, trees};
use crate::base::{Coverage, Error, Result, Skip, disk};
use crate::builds::Build;
use crate::toolchain::BuildSystem;
use crate::toolchain::is_cu_file;
use committed::CommittedReader;
use indexmap::IndexSet;
use judged::{SourceIndex, Witness};
use projects::{UnreadProject, folder_of};
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Path, PathBuf};

/// What was seen in or beside one named path, but not read.
#[derive(Default)]
pub(crate) struct Survey {
    pub folder: PathBuf,
    /// Set if the user named a file, and not the folder.
    pub named: Option<PathBuf>,
    pub sources: Vec<PathBuf>,
    pub headers: Vec<PathBuf>,
    /// Fortran and Python files, which can also define kernels.
    pub other_code: Vec<PathBuf>,
    pub build_files: Vec<PathBuf>,
    pub scripts: Vec<PathBuf>,
    /// Files such as `config.mk.in`, from which a build may generate its settings.
    pub templates: Vec<PathBuf>,
    /// Whether nothing in this input was judged or reported as unchecked.
    pub is_blank: bool,
    pub has_unread_archive: bool,
}

pub(crate) fn is_source(path: &Path) -> bool {
    is_cu_file(&path.to_string_lossy())
}

pub(crate) fn is_own(path: &Path, loaded: &Loaded) -> bool {
    systems::not_own(path, &loaded.survey.folder).is_none()
}

impl Survey {
    pub(crate) fn notice(&mut self, path: &Path) {
        const INCLUDED: [&str; 12] = [
            "h", "hh", "hpp", "hxx", "cuh", "inl", "inc", "ipp", "tpp", "c", "cc", "cpp",
        ];
        const OTHER_CODE: [&str; 6] = ["cuf", "CUF", "f90", "F90", "py", "ipynb"];
        let extension = path.extension().unwrap_or_default();
        if is_source(path) {
            self.sources.push(path.to_owned());
        } else if INCLUDED.iter().any(|known| extension == *known) {
            self.headers.push(path.to_owned());
        } else if OTHER_CODE.iter().any(|known| extension == *known) {
            self.other_code.push(path.to_owned());
        } else if extension == "in" {
            self.templates.push(path.to_owned());
        }
        if systems::is_script(path) {
            self.scripts.push(path.to_owned());
        }
    }
}

pub(crate) fn note_found(_: &Path, files: Vec<PathBuf>, loaded: &mut Loaded) {
    loaded.survey.build_files = files;
}

/// For a named build file, reads what was generated from it, and surveys the rest of its project.
pub(crate) fn read_named(item: &Item, loaded: &mut Loaded) -> Result<()> {
    let folder = loaded.loader.folder_of(item.path);
    let system = BuildSystem::of(item.path).into_iter();
    let systems: Vec<_> = system.flat_map(BuildSystem::with_backends).collect();
    let mut generated = Vec::new();
    let mut caches = Vec::new();
    for path in super::walk::files(folder, &mut Coverage::default()) {
        loaded.survey.notice(&path);
        let is_part = |system: &&BuildSystem| {
            let is_backend = !system.owns(item.path) && folder_of(&path) == folder;
            system.owns(&path) && (system.nests || is_backend || path == item.path)
        };
        let mut outputs = systems.iter().flat_map(|system| &system.generated);
        if systems.iter().any(is_part) {
            loaded.survey.build_files.push(path);
        } else if outputs.any(|file| file.project_folders(&path).any(|found| found == folder)) {
            match path.ends_with(crate::builds::collect::file_names::CACHE_NAME) {
                true if crate::builds::systems::cmake::tree::is_generated_or_fetched(&path) => {}
                true => caches.push(path),
                false => generated.push(path),
            }
        }
    }
    trees::read_found(folder, caches, loaded);
    for path in &generated {
        if let Some(kind) = kinds::recognize(path, &[]) {
            loaded.attempt(path, |loaded| {
                (kinds::KINDS[kind].read)(&Item::found(path), loaded)
            });
        }
    }
    Ok(())
}

/// `surveys` has one entry for each input of `facts`.
pub(crate) fn account(loader: &Loader, mut surveys: Vec<Survey>, facts: &mut Facts) {
    let trees: Vec<_> = facts.inputs.iter().flat_map(trees::trees).collect();
    let outside = trees
        .iter()
        .filter(|tree| !tree.source_directory.starts_with(&tree.directory));
    let outside: FxHashSet<&Path> = outside.map(|tree| tree.directory.as_path()).collect();
    let mut coverage = Coverage::default();
    for survey in &mut surveys {
        let is_generated = |path: &mut PathBuf| {
            path.ancestors()
                .any(|folder| outside.contains(folder) || folder.ends_with("CMakeFiles"))
        };
        survey.build_files.retain_mut(|path| !is_generated(path));
        survey.headers.retain_mut(|path| !is_generated(path));
        survey.scripts.retain_mut(|path| !is_generated(path));
        let generated = survey.sources.extract_if(.., is_generated);
        coverage
            .skipped
            .extend(generated.map(|path| (path, Skip::InBuildTree)));
    }
    let index = SourceIndex::of(&surveys.iter().collect::<Vec<_>>());
    let needs_sources = |survey: &Survey| survey.sources.len() + survey.build_files.len() > 0;
    let judge = |facts: &Facts, coverage: &mut Coverage| match surveys.iter().any(needs_sources) {
        true => judged::judged(facts, &index, coverage),
        false => FxHashMap::default(),
    };
    let mut found: Vec<_> = surveys
        .iter()
        .map(|survey| {
            let mut own = Coverage::default();
            (projects::find(survey, loader, &mut own), own)
        })
        .collect();
    let mut judged = judge(facts, &mut coverage);
    let mut has_read = false;
    for (at, (survey, (projects, coverage))) in surveys.iter().zip(&mut found).enumerate() {
        let reader = CommittedReader {
            loader,
            survey,
            index: &index,
            judged: &judged,
        };
        has_read |= reader.read_all(projects, at, facts, coverage);
    }
    let built = judged.keys().cloned().collect();
    if has_read {
        judged = judge(facts, &mut coverage);
        // A step that runs such a project hides nothing now.
        let read = FxHashSet::from_iter(
            facts
                .inputs
                .iter()
                .flat_map(|input| &input.builds)
                .map(|build| &build.path),
        );
        facts.coverage.unchecked.retain(|error| {
            error
                .hidden_file
                .as_ref()
                .is_none_or(|path| !read.contains(&**path))
        });
    }
    coverage
        .skipped
        .retain(|(path, _)| !judged.contains_key(path));
    let mut ledger = Accounting {
        loader,
        facts,
        index,
        judged,
        built,
        read: scripts::already_read(facts),
        coverage,
        unseen: IndexSet::new(),
    };
    facts
        .builds()
        .for_each(|build| ledger.report_outdated(build));
    for ((survey, input), (projects, coverage)) in surveys.iter().zip(&facts.inputs).zip(found) {
        ledger.account_for(survey, input, &projects, coverage);
    }
    let Accounting {
        coverage, unseen, ..
    } = ledger;
    facts.coverage.absorb(coverage);
    facts.unseen_sources = unseen;
}

struct Accounting<'a> {
    loader: &'a Loader<'a>,
    facts: &'a Facts,
    index: SourceIndex<'a>,
    judged: FxHashMap<PathBuf, Witness>,
    /// The sources that were judged without reading the committed build files.
    built: FxHashSet<PathBuf>,
    read: FxHashSet<&'a PathBuf>,
    coverage: Coverage,
    unseen: IndexSet<PathBuf>,
}

impl Accounting<'_> {
    fn account_for(
        &mut self,
        survey: &Survey,
        input: &Input,
        found: &[UnreadProject],
        mut coverage: Coverage,
    ) {
        let has_cuda_build = found.len() + coverage.skipped.len() > 0;
        let scripts = scripts::skip_unread(survey, &self.read, self.loader.files, &mut coverage);
        let mut left: IndexSet<&Path> = survey.sources.iter().map(PathBuf::as_path).collect();
        left.retain(|path| !self.judged.contains_key(*path));
        let mut is_covered = left.len() < survey.sources.len();
        let mut unread = Vec::new();
        let mut reported = FxHashSet::default();
        is_covered |= input
            .builds
            .iter()
            .any(|build| build.device_compiles().next().is_some());
        for project in found.iter().filter(|project| !project.is_read) {
            if let Some(build) = self
                .facts
                .builds()
                .find(|build| project.is_described_by(build))
            {
                is_covered |= build.device_compiles().next().is_some();
                continue;
            }
            if found.iter().any(|other| project.delegates_to(other)) {
                coverage.skip(project.path, Skip::Delegates);
                continue;
            }
            let sources = project.sources(survey, &self.index);
            if project.is_second_build(&sources, self.facts, &self.judged) {
                coverage.skip(project.path, Skip::SecondBuild);
                is_covered = true;
            } else {
                reported.extend(sources);
                unread.push(project);
            }
        }
        report_unread(&unread, self.loader.base, &mut coverage);
        if survey.named.is_none() {
            left.retain(|path| {
                let why = systems::not_own(path, &survey.folder);
                why.map(|why| coverage.skip(path, why)).is_none()
            });
            if !survey.is_blank || is_covered || !coverage.unchecked.is_empty() {
                let mut idle: IndexSet<&Path> =
                    survey.sources.iter().map(PathBuf::as_path).collect();
                idle.retain(|path| {
                    left.contains(path)
                        || self.judged.contains_key(*path) && !self.built.contains(*path)
                });
                makefiles::report_switched_off(self.loader, input, &mut idle, &mut coverage);
                left.retain(|path| idle.contains(path));
            }
        }
        left.retain(|path| !reported.contains(*path));
        input
            .builds
            .iter()
            .for_each(|build| self.report_unknown_sources(build, &mut left, &mut coverage));
        if survey.is_blank && coverage.unchecked.is_empty() && !is_covered {
            let error = blank::explain(self.loader, survey, input, &scripts, has_cuda_build);
            coverage.cannot_check(error.in_file(survey.named.as_ref().unwrap_or(&survey.folder)));
        } else if survey.named.is_none() {
            self.unseen.extend(left.into_iter().map(Path::to_owned));
        }
        self.coverage.absorb(coverage);
    }

    /// A build that may compile more sources than it shows does not pass while some are left.
    fn report_unknown_sources(
        &self,
        build: &Build,
        left: &mut IndexSet<&Path>,
        coverage: &mut Coverage,
    ) {
        let Some(project) = build.declaration() else {
            return;
        };
        let count = left.len();
        let has_lines = !project.lacks_lines;
        if let Some(place) = project.unknown_sources.clone()
            && has_lines
        {
            left.retain(|path| !path.starts_with(project.request.folder()));
            if left.len() < count {
                let step = declared::settling_step(project, build.rebuild.as_deref(), self.loader);
                let message = format!(
                    "the sources that this compiles are unknown, and it may not get the flag; {step}"
                );
                coverage.cannot_check(Error::unknown(message).at(Some(place)));
            }
        }
    }

    /// Reports a generated file that its build system will replace before the next compile.
    fn report_outdated(&mut self, build: &Build) {
        for system in BuildSystem::all()
            .iter()
            .filter(|_| !build.commands.is_empty())
        {
            let Some(generated) = &system.generated else {
                continue;
            };
            let Some(refresh) = &generated.refresh else {
                continue;
            };
            let folders = generated.project_folders(&build.path);
            for file in folders.flat_map(|folder| system.files_in(folder)) {
                if disk::modified(&file) > disk::modified(&build.path) {
                    let step = step_in(refresh, folder_of(&file), self.loader.base);
                    let name = &generated.file;
                    let message =
                        format!("this file changed after `{name}` was generated from it; {step}");
                    self.coverage
                        .cannot_check(Error::hidden(message).in_file(file));
                }
            }
        }
    }
}

fn report_unread(projects: &[&UnreadProject], base: &Path, coverage: &mut Coverage) {
    // The projects of one system get the same words, so that they are shown as one message.
    let mut folders = FxHashMap::default();
    for project in projects {
        let own = folder_of(project.path);
        let shared = folders.entry(&project.system.name).or_insert(Some(own));
        *shared = shared.filter(|folder| *folder == own);
    }
    for UnreadProject {
        system,
        path,
        cuda_switch,
        ..
    } in projects
    {
        let folder = folders[&system.name].map_or_else(|| base.join("FOLDER"), Path::to_owned);
        let step = step_with(&system.step, cuda_switch.as_ref(), &folder, base);
        let message = format!("this {} project {}; {step}", system.name, system.state);
        coverage.cannot_check(Error::hidden(message).in_file(path));
    }
}
