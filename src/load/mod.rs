//! Turns paths into facts, in stages. It discovers the files of each input and reads those that
//! describe a build exactly. Then it chooses and reads the builds for the sources that are left.
//! Last, it accounts for what no build covers.

mod binaries;
mod candidates;
mod cargo;
mod configure;
mod context;
mod declared;
mod facts;
mod frameworks;
mod item;
mod kinds;
mod libraries;
mod makefiles;
mod opaque;
mod outputs;
mod packages;
mod prebuilt;
mod presets;
mod rebuild;
mod reopen;
mod scope;
mod settings;
mod sources;
mod survey;
mod tool_logs;
mod tree_choice;
mod trees;
mod walk;

pub(crate) use {
    candidates::{Alternative, alternatives},
    facts::*,
    frameworks::cache_folders,
    item::files_seen,
    prebuilt::find_prebuilt,
    reopen::reopen,
    settings::*,
    sources::lookalikes,
    survey::is_project_file,
    tree_choice::owns_tree,
};

use crate::base::{Coverage, Error, Files, Reason, Result, disk, isolated};
use crate::binaries::Module;
use crate::builds::{Build, Context};
use crate::gpu::CodeKind;
use item::Item;
use rustc_hash::FxHashMap;
use std::fs::File;
use std::path::{Path, PathBuf};

pub(crate) const STANDARD_INPUT: &str = "<stdin>";

pub(crate) struct Loader<'a> {
    pub settings: &'a Settings,
    pub files: &'a Files,
    /// The folder that relative paths start from.
    pub base: &'a Path,
    pub purpose: LoadPurpose,
    /// What the named builds have read, for `InputScope::Rest`.
    pub earlier: &'a [Facts],
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LoadPurpose {
    Checking,
    /// A program's shared libraries are read too, and the build near it.
    Explaining,
    /// A program's own shared libraries are read too, as far as they are found.
    FindingFunctions,
    /// A program's own shared libraries are read too, and each must be found.
    ListingAllFunctions,
}

/// What has been read so far from one named path.
struct Loaded<'a> {
    loader: &'a Loader<'a>,
    /// The repository that contains the named path, or its folder if there is none.
    root: PathBuf,
    input: Input,
    coverage: Coverage,
    survey: survey::Survey,
    cargo: cargo::Visited,
    /// The configured CMake trees that were found in the named folder.
    cmake_trees: Vec<PathBuf>,
    /// By a project's folder, whether its presets disagree.
    disagreements: FxHashMap<PathBuf, bool>,
}

impl Loader<'_> {
    pub(crate) fn load(&self, paths: &[PathBuf]) -> Facts {
        let mut facts = Facts::default();
        let mut surveys = Vec::new();
        let mut has_cached = self.settings.caches.is_empty();
        for path in paths.iter().chain(&self.settings.caches) {
            let mut loaded = self.discover(path);
            if self
                .settings
                .caches
                .contains(&path_clean::clean(self.base.join(path)))
            {
                // A cache can be empty, and its sources are generated.
                has_cached |= !loaded.survey.is_blank;
                loaded.survey = Default::default();
            }
            surveys.push(loaded.survey);
            facts.inputs.push(loaded.input);
            facts.coverage.absorb(loaded.coverage);
        }
        if let Some(first) = self.settings.caches.first()
            && !has_cached
        {
            let message = "no CUDA found: no framework's cache has a kernel; run the program first";
            facts
                .coverage
                .cannot_check(Error::new(Reason::NoCuda, message).in_file(first));
        }
        let accounted = isolated(self.base, || {
            survey::complete(self, surveys, &mut facts);
            Ok(())
        });
        facts.coverage.cannot_check_any(accounted.err());
        if self.purpose == LoadPurpose::Explaining {
            // `why` explains kernels, and a source that nothing compiles has none.
            facts.unread.clear();
            context::attach(self, &mut facts);
        }
        crate::builds::systems::make::sites::count_builds(
            facts.inputs.iter_mut().flat_map(|input| &mut input.builds),
        );
        facts.up_to_date = trees::up_to_date(&facts);
        facts
    }

    /// Reads what the table of input kinds can read at once, and surveys the other files.
    fn discover(&self, named: &Path) -> Loaded<'_> {
        let mut path = path_clean::clean(self.base.join(named));
        let mut pipe = None;
        if named.as_os_str() == "-" {
            path = STANDARD_INPUT.into();
        } else if let Some(opened) = disk::open_pipe(&self.base.join(named)) {
            let name = named.to_string_lossy().replace('/', " ");
            path = format!("<{}>", name.trim_start()).into();
            pipe = Some(opened);
        }
        let folder = if path.is_dir() {
            &path
        } else {
            self.folder_of(&path)
        };
        let mut loaded = Loaded::new(self, disk::project_root(folder));
        loaded.survey.folder = folder.to_owned();
        if folder != path {
            loaded.survey.named = Some(path.clone());
        }
        loaded.attempt(&path, |loaded| self.named(&path, pipe.as_ref(), loaded));
        let unchecked = &mut loaded.coverage.unchecked;
        let hidden = unchecked.extract_if(.., |item| item.hidden_file.is_some());
        loaded.survey.hidden_steps = hidden.collect();
        loaded.survey.is_blank =
            loaded.survey.hidden_steps.is_empty() && unchecked.is_empty() && !loaded.has_cuda();
        loaded
    }

    pub(crate) fn context(&self) -> Context<'_> {
        self.settings.selection.context(self.files, self.base)
    }

    fn named(&self, path: &Path, pipe: Option<&File>, loaded: &mut Loaded) -> Result<()> {
        if path.is_dir() {
            walk::directory(path, loaded);
        } else {
            let head = Item {
                pipe,
                ..Item::found(path)
            }
            .head()?;
            let unknown = "unknown format: not a build file, a log, a compile database or a binary that can contain CUDA";
            let kind = kinds::recognize(path, &head).ok_or_else(|| Error::unsupported(unknown))?;
            let item = Item {
                path,
                is_named: true,
                pipe,
                taken: &head,
            };
            loaded.attempt(path, |loaded| (kinds::KINDS[kind].read)(&item, loaded));
        }
        if self.settings.name.is_some() || self.settings.selection.preset.is_some() {
            outputs::read_own(loaded);
        }
        frameworks::drop_intermediates(&mut loaded.input.binaries);
        sources::find(self, &mut loaded.input);
        Ok(())
    }

    /// Adds the commands that compile `build` again, and takes what it could not check.
    fn finish(&self, build: &mut Build) -> Coverage {
        rebuild::describe(build, self.context());
        let mut coverage = std::mem::take(&mut build.coverage);
        build.assumptions = coverage.assumed.iter().cloned().collect();
        build.offer_run(&mut coverage);
        coverage
    }

    fn folder_of<'p>(&'p self, path: &'p Path) -> &'p Path {
        disk::folder_or_base(path, self.base)
    }
}

impl<'a> Loaded<'a> {
    fn new(loader: &'a Loader, root: &Path) -> Self {
        Self {
            loader,
            root: root.to_owned(),
            input: Input::default(),
            coverage: Coverage::default(),
            survey: Default::default(),
            cargo: Default::default(),
            cmake_trees: Vec::new(),
            disagreements: FxHashMap::default(),
        }
    }

    /// Never fails. It returns a `Result` so that a reader can end with it.
    fn add(&mut self, mut build: Build) -> Result<()> {
        self.coverage.absorb(self.loader.finish(&mut build));
        self.input.builds.push(build);
        Ok(())
    }

    /// Reads the input at `path`. An error or a panic makes that input unchecked.
    fn attempt<T>(&mut self, path: &Path, read: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        let result = isolated(path, || read(self));
        result
            .map_err(|error| self.coverage.cannot_check(error))
            .ok()
    }

    fn has_cuda(&self) -> bool {
        let mut commands = self.input.builds.iter().flat_map(|build| &build.commands);
        commands.any(|command| {
            command.invocation.builds_device_code() || !command.invocation.gaps.is_empty()
        }) || self
            .input
            .builds
            .iter()
            .any(|build| !build.profiling.is_empty())
            || self
                .input
                .binaries
                .iter()
                .flat_map(|binary| &binary.modules)
                .any(has_device_code)
    }
}

fn has_device_code(module: &Module) -> bool {
    module.functions().next().is_some() || module.image_of(CodeKind::Lto).is_some()
}
