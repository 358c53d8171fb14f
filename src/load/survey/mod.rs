//! Keeps track of the signs of CUDA that are not read at once: `.cu` files, and the files of the
//! build systems that are read only if nothing else covers their sources. Those are settled after all
//! inputs are read, because a log or a build tree can cover the sources of another input.

mod account;
mod blank;
mod choose;
mod judged;
mod projects;
mod scripts;
mod signs;
mod systems;

use super::item::Item;
use super::{Facts, Loaded, Loader, Standing, kinds, outputs, trees};
use crate::base::{Coverage, Result, Unchecked};
use crate::builds::collect::file_names::CACHE_NAME;
use crate::builds::systems::cmake::tree::is_generated_or_fetched;
use crate::toolchain::{BuildSystem, is_cu_file};
use judged::{SourceEvidence, SourceIndex};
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
    /// Fortran, Python and Rust files, which can also define kernels.
    pub other_code: Vec<PathBuf>,
    pub build_files: Vec<PathBuf>,
    pub scripts: Vec<PathBuf>,
    /// Files such as `config.mk.in`, from which a build may generate its settings.
    pub templates: Vec<PathBuf>,
    /// The Makefiles whose default goal compiles no CUDA.
    pub idle_makefiles: Vec<PathBuf>,
    /// The sources in a build tree.
    pub generated_sources: Vec<PathBuf>,
    /// The trees that other builds made. Their files are not read.
    pub other_trees: Vec<PathBuf>,
    /// The trees that are older than their project, whose text was read instead.
    pub old_trees: Vec<(PathBuf, Standing)>,
    /// The steps that run another build file. They hide nothing if that file is read too.
    pub hidden_steps: Vec<Unchecked>,
    /// Whether nothing in this input was judged or reported as unchecked.
    pub is_blank: bool,
    pub has_unread_archive: bool,
}

pub(crate) fn is_source(path: &Path) -> bool {
    is_cu_file(&path.to_string_lossy())
}

/// Whether the name is that of a source, a script or a build file.
pub(crate) fn is_project_file(path: &Path) -> bool {
    let mut survey = Survey::default();
    survey.notice(path);
    let lists = [
        survey.sources,
        survey.headers,
        survey.other_code,
        survey.scripts,
        survey.templates,
    ];
    lists.iter().any(|list| !list.is_empty())
        || BuildSystem::of(path).is_some()
        || path.ends_with("CMakePresets.json")
}

pub(crate) fn is_own(path: &Path, loaded: &Loaded) -> bool {
    systems::not_own(path, &loaded.survey.folder).is_none()
}

impl Survey {
    pub(crate) fn is_in_other_tree(&self, path: &Path) -> bool {
        self.other_trees.iter().any(|tree| path.starts_with(tree))
    }

    pub(crate) fn old_tree_of(&self, path: &Path) -> Option<&Standing> {
        let (_, standing) = self
            .old_trees
            .iter()
            .find(|(tree, _)| path.starts_with(tree))?;
        Some(standing)
    }

    pub(crate) fn notice(&mut self, path: &Path) {
        const INCLUDED: [&str; 13] = [
            "cxx", "h", "hh", "hpp", "hxx", "cuh", "inl", "inc", "ipp", "tpp", "c", "cc", "cpp",
        ];
        const OTHER_CODE: [&str; 13] = [
            "cuf", "CUF", "f", "F", "f90", "F90", "f95", "F95", "f03", "F03", "py", "ipynb", "rs",
        ];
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
            if !path.ends_with(CACHE_NAME) {
                generated.push(path);
            } else if !is_generated_or_fetched(&path) {
                caches.push(path);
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

/// Reads the builds for the sources that are left, and then accounts for the rest. `surveys` has one
/// entry for each input of `facts`.
pub(crate) fn complete(loader: &Loader, mut surveys: Vec<Survey>, facts: &mut Facts) {
    drop_generated(&mut surveys, facts);
    let mut inventory = Inventory::take(loader, &surveys, facts);
    choose::read_uncovered(loader, &mut inventory, facts);
    let (coverage, unread) = account::report(loader, inventory, facts);
    facts.coverage.absorb(coverage);
    facts.unread = unread;
    if loader.purpose != super::LoadPurpose::Explaining {
        for (input, survey) in facts.inputs.iter_mut().zip(&surveys) {
            outputs::classify(input, survey, loader);
        }
    }
}

/// The files in a build tree are not the project's own.
fn drop_generated(surveys: &mut [Survey], facts: &mut Facts) {
    let mut outside = FxHashSet::default();
    for tree in facts.inputs.iter().flat_map(trees::trees) {
        if !tree.source_directory.starts_with(&tree.directory) {
            outside.insert(tree.directory.clone());
        }
    }
    for survey in surveys.iter() {
        let old = survey.old_trees.iter().map(|(tree, _)| tree);
        let apart = old.filter(|tree| !tree.join("CMakeLists.txt").is_file());
        outside.extend(apart.chain(&survey.other_trees).cloned());
    }
    let is_generated = |path: &Path| {
        path.ancestors()
            .any(|folder| outside.contains(folder) || folder.ends_with("CMakeFiles"))
    };
    for survey in surveys {
        survey.other_code.retain(|path| !is_generated(path));
        survey.build_files.retain(|path| !is_generated(path));
        survey.headers.retain(|path| !is_generated(path));
        survey.scripts.retain(|path| !is_generated(path));
        let generated = survey.sources.extract_if(.., |path| is_generated(path));
        survey.generated_sources = generated.collect();
    }
}

/// The projects of the surveys, and the sources that the builds so far cover.
struct Inventory<'a> {
    index: SourceIndex<'a>,
    /// One for each input.
    holdings: Vec<Holding<'a>>,
    judged: FxHashMap<PathBuf, SourceEvidence>,
    coverage: Coverage,
}

/// The projects in one input.
struct Holding<'a> {
    survey: &'a Survey,
    projects: Vec<UnreadProject<'a>>,
    /// The sources that an item of `coverage` already accounts for.
    reported: FxHashSet<PathBuf>,
    coverage: Coverage,
}

impl<'a> Inventory<'a> {
    fn take(loader: &Loader, surveys: &'a [Survey], facts: &Facts) -> Self {
        let mut holdings = Vec::new();
        for survey in surveys {
            let mut coverage = Coverage::default();
            let projects = projects::find(survey, loader, &mut coverage);
            holdings.push(Holding {
                survey,
                projects,
                reported: FxHashSet::default(),
                coverage,
            });
        }
        let mut inventory = Self {
            index: SourceIndex::of(surveys),
            holdings,
            judged: FxHashMap::default(),
            coverage: Coverage::default(),
        };
        inventory.update(loader, facts);
        inventory
    }

    /// Finds the sources that `facts` cover.
    fn update(&mut self, loader: &Loader, facts: &Facts) {
        let mut surveys = self.holdings.iter().map(|holding| holding.survey);
        if surveys.any(|survey| {
            !survey.sources.is_empty()
                || !survey.build_files.is_empty()
                || !survey.headers.is_empty()
                || !survey.other_code.is_empty()
        }) {
            let all: Vec<&Facts> = loader.earlier.iter().chain([facts]).collect();
            self.judged = judged::judged(&all, &self.index, &mut self.coverage);
        }
    }
}
