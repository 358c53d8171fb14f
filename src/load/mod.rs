//! Turns paths into facts: it recognizes each input and calls its reader.

mod binaries;
mod cargo;
mod context;
pub mod facts;
mod frameworks;
mod item;
mod kinds;
mod libraries;
mod makefiles;
mod reopen;
pub mod settings;
mod sources;
mod trees;
mod walk;
mod wheel;

pub use item::files_seen;
pub use reopen::reopen;

use crate::base::disk::{self, Files};
use crate::base::error::{Error, Reason, Result, isolated};
use crate::base::unchecked::Coverage;
use crate::binaries::Module;
use crate::builds::Build;
use crate::gpu::CodeKind;
use facts::{Facts, Input};
use item::Item;
use settings::Settings;
use std::path::{Path, PathBuf};

pub const STANDARD_INPUT: &str = "<stdin>";

pub struct Loader<'a> {
    pub settings: &'a Settings,
    pub files: &'a Files,
    /// The folder that relative paths start from.
    pub base: &'a Path,
    /// Whether to also read a program's shared libraries and the build near the program.
    pub follows_libraries: bool,
}

/// What has been read so far from one named path.
#[derive(Default)]
struct Loaded {
    /// The repository that contains the named path, or its folder if there is none.
    root: PathBuf,
    input: Input,
    coverage: Coverage,
    cargo: cargo::Visited,
    /// The configured CMake trees that were found in the named folder.
    cmake_trees: Vec<PathBuf>,
}

impl Loader<'_> {
    pub fn load(&self, paths: &[PathBuf]) -> Facts {
        let mut facts = Facts::default();
        for path in paths {
            let is_stdin = path.as_os_str() == "-";
            let path = if is_stdin {
                STANDARD_INPUT.into()
            } else {
                path_clean::clean(self.base.join(path))
            };
            let folder = if path.is_dir() {
                &path
            } else {
                self.folder_of(&path)
            };
            let mut loaded = Loaded {
                root: disk::project_root(folder).to_owned(),
                ..Loaded::default()
            };
            loaded.attempt(&path, |loaded| self.named(&path, loaded));
            facts.inputs.push(loaded.input);
            facts.coverage.absorb(loaded.coverage);
        }
        if self.follows_libraries {
            context::attach(self, &mut facts);
        }
        facts.up_to_date = trees::up_to_date(&facts);
        facts
    }

    fn named(&self, path: &Path, loaded: &mut Loaded) -> Result<()> {
        if path.is_dir() {
            walk::directory(self, path, loaded);
        } else {
            let head = item::head(path)?;
            let unknown = "unknown format: not a build file, a log, a compile database or a binary that can contain CUDA";
            let kind = kinds::recognize(path, &head)
                .ok_or_else(|| Error::new(Reason::UnknownFormat, unknown))?;
            let item = Item {
                path,
                is_named: true,
                taken: &head,
            };
            loaded.attempt(path, |loaded| {
                (kinds::KINDS[kind].read)(self, &item, loaded)
            });
        }
        frameworks::drop_intermediates(&mut loaded.input.binaries);
        sources::find(self, &mut loaded.input);
        if loaded.coverage.unchecked.is_empty() && !loaded.has_cuda() {
            let hint = makefiles::cuda_switch(self, &loaded.input.builds);
            let hint = hint
                .as_deref()
                .unwrap_or("this input has no CUDA compile command and no device code");
            return Err(Error::new(Reason::NoCuda, hint).context("no CUDA found"));
        }
        Ok(())
    }

    fn folder_of<'p>(&'p self, path: &'p Path) -> &'p Path {
        path.parent()
            .filter(|_| path.is_absolute())
            .unwrap_or(self.base)
    }
}

impl Loaded {
    /// Never fails. It returns a `Result` so that a reader can end with it.
    fn add(&mut self, mut build: Build) -> Result<()> {
        self.coverage.absorb(std::mem::take(&mut build.coverage));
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
        let has_code = |module: &Module| {
            module.functions().next().is_some() || module.image_of(CodeKind::Lto).is_some()
        };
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
                .any(has_code)
    }
}
