//! From paths to facts. This is the step that reads the disk.

mod binaries;
mod cargo;
mod context;
pub mod facts;
mod frameworks;
mod libraries;
mod makefiles;
mod recognize;
mod reopen;
pub mod settings;
mod sources;
mod trees;
mod walk;
mod wheel;

pub use recognize::files_seen;
pub use reopen::reopen;

use crate::base::disk::{self, Files};
use crate::base::limits::TEXT_FILE_BYTES;
use crate::base::text::Source;
use crate::base::unchecked::{Coverage, Reason, Unchecked};
use crate::binaries::Module;
use crate::builds::{self, Build};
use crate::load::facts::{Facts, Input};
use crate::load::settings::Settings;
use recognize::Kind;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub const STANDARD_INPUT: &str = "<stdin>";

pub struct Loader<'a> {
    pub settings: &'a Settings,
    pub files: &'a Files,
    /// The folder that relative paths count from.
    pub base: &'a Path,
    /// Whether a program's shared libraries, and the build beside it, are read with it.
    pub follows_libraries: bool,
}

/// What one named path has yielded so far.
#[derive(Default)]
struct Loaded {
    /// The repository that holds the named path, else its folder.
    root: PathBuf,
    input: Input,
    coverage: Coverage,
    cargo: cargo::Visited,
}

impl Loader<'_> {
    pub fn load(&self, paths: &[PathBuf]) -> Facts {
        let mut facts = Facts::default();
        for path in paths {
            let mut loaded = Loaded::default();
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
            loaded.root = disk::project_root(folder).to_owned();
            let result = match () {
                () if is_stdin => self.stream(&path, io::stdin().lock(), &mut loaded),
                () if path.is_dir() => walk::directory(self, &path, &mut loaded),
                () => self.named_file(&path, &mut loaded),
            };
            loaded.note_failure(&path, result);
            frameworks::drop_intermediates(&mut loaded.input.binaries);
            sources::find(self, &mut loaded.input);
            if loaded.coverage.unchecked.is_empty() && !loaded.has_cuda() {
                let hint = makefiles::cuda_switch(self, &loaded.input.builds)
                    .unwrap_or_else(|| "no device compile and no device code".into());
                loaded.coverage.cannot_check(Unchecked::new(
                    &path,
                    Reason::NoCuda,
                    format!("no CUDA found: {hint}"),
                ));
            }
            facts.inputs.push(loaded.input);
            facts.coverage.absorb(loaded.coverage);
        }
        if self.follows_libraries {
            context::attach(self, &mut facts);
        }
        facts.up_to_date = trees::up_to_date(&facts);
        facts
    }

    fn named_file(&self, path: &Path, loaded: &mut Loaded) -> io::Result<()> {
        if trees::describes_tree(path) {
            trees::named(self, path, loaded);
            return Ok(());
        }
        match recognize::file(path)? {
            Kind::Binary | Kind::Report => {
                binaries::file(self, path, None, loaded)?;
                if self.follows_libraries {
                    libraries::follow(self, path, loaded);
                }
            }
            Kind::Database => loaded.add(builds::compile_db::read(
                &self.files.read(path)?,
                self.folder_of(path),
                self.files,
            )),
            Kind::Log => loaded.add(builds::log::read(
                path,
                disk::open_regular(path)?,
                self.folder_of(path),
                self.files,
            )),
            Kind::CargoManifest => cargo::manifest(self, path, true, loaded),
            Kind::CargoMessages => {
                cargo::messages::read(self, path, disk::open_regular(path)?, loaded)?
            }
            Kind::Wheel => wheel::file(self, path, true, loaded)?,
            kind @ (Kind::Makefile | Kind::Script) => {
                loaded.add(makefiles::read(self, path, kind, &loaded.root, true))
            }
            Kind::Unknown => loaded.unknown(path),
        }
        Ok(())
    }

    fn folder_of<'p>(&'p self, path: &'p Path) -> &'p Path {
        path.parent()
            .filter(|_| path.is_absolute())
            .unwrap_or(self.base)
    }

    fn stream(&self, path: &Path, mut stream: impl Read, loaded: &mut Loaded) -> io::Result<()> {
        let mut bytes = recognize::head(&mut stream)?;
        let kind = recognize::content(&bytes);
        if !matches!(kind, Kind::Log | Kind::CargoMessages) {
            stream
                .by_ref()
                .take(TEXT_FILE_BYTES + 1 - bytes.len() as u64)
                .read_to_end(&mut bytes)?;
            if bytes.len() as u64 > TEXT_FILE_BYTES {
                return Err(disk::too_large());
            }
        }
        match kind {
            Kind::Binary | Kind::Report => binaries::bytes(self, path, &bytes, None, loaded),
            Kind::Database => loaded.add(builds::compile_db::read(
                &Source::decode(path, bytes),
                self.base,
                self.files,
            )),
            Kind::Log => loaded.add(builds::log::read(
                path,
                bytes.chain(stream),
                self.base,
                self.files,
            )),
            Kind::Makefile | Kind::Script => {
                let path = self.base.join(path);
                self.files.substitute(Source::decode(&path, bytes));
                loaded.add(makefiles::read(self, &path, kind, self.base, true));
            }
            Kind::CargoMessages => cargo::messages::read(self, path, bytes.chain(stream), loaded)?,
            Kind::Wheel => wheel::read(self, path, io::Cursor::new(bytes), true, loaded),
            Kind::Unknown | Kind::CargoManifest => loaded.unknown(path),
        }
        Ok(())
    }
}

impl Loaded {
    fn add(&mut self, mut build: Build) {
        self.coverage.absorb(std::mem::take(&mut build.coverage));
        self.input.builds.push(build);
    }

    fn unknown(&mut self, path: &Path) {
        let message = "unknown format: not a build file, a log, a compile database or a binary that can hold CUDA";
        self.coverage
            .cannot_check(Unchecked::new(path, Reason::UnknownFormat, message));
    }

    fn note_failure(&mut self, path: &Path, result: io::Result<()>) {
        if let Err(error) = result {
            self.coverage
                .cannot_check(Unchecked::unreadable(path, &error));
        }
    }

    fn has_cuda(&self) -> bool {
        let mut commands = self.input.builds.iter().flat_map(|build| &build.commands);
        let has_code = |module: &Module| {
            module.functions().next().is_some()
                || module.image_of(crate::gpu::CodeKind::Lto).is_some()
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
