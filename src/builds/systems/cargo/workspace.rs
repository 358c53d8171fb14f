//! Asks Cargo for the layout of a workspace, without running project code or writing project files.

use crate::base::{CARGO_WAIT, Error, Files, Result, process};
use cargo_metadata::{Metadata, MetadataCommand};
use std::path::{Path, PathBuf};

const BUILD_VARIABLE: &str = "CARGO_BUILD_BUILD_DIR";
const TARGET_VARIABLE: &str = "CARGO_TARGET_DIR";
const ROOT_TEMPLATE: &str = "{workspace-root}";

#[derive(Clone)]
pub(crate) struct Workspace {
    manifest: PathBuf,
    packages: Vec<Package>,
    /// Contains one directory for each profile and each target.
    pub build_folder: PathBuf,
}

#[derive(Clone)]
pub(crate) struct Package {
    pub name: String,
    pub manifest: PathBuf,
    pub script: Option<PathBuf>,
}

impl Workspace {
    pub(crate) fn read(manifest: &Path, base: &Path, files: &Files) -> Result<Self> {
        let setting = |variables: &[&str], key: &str| {
            let from_environment = variables
                .iter()
                .find_map(std::env::var_os)
                .map(|path| anchored(base, path.as_ref()));
            from_environment.or_else(|| configured(files, manifest, key))
        };
        let build = setting(&[BUILD_VARIABLE], "build-dir");
        let target = setting(&[TARGET_VARIABLE, "CARGO_BUILD_TARGET_DIR"], "target-dir");
        let metadata = metadata(
            manifest,
            [(BUILD_VARIABLE, &build), (TARGET_VARIABLE, &target)],
        )?;
        let root = metadata.workspace_root.as_std_path();
        // Cargo before 1.91 has no build folder, but the project may use a newer Cargo.
        let build_folder = (metadata.build_directory.as_ref().map(PathBuf::from))
            .or(build.map(|path| {
                path.strip_prefix(ROOT_TEMPLATE)
                    .map_or(path.clone(), |rest| root.join(rest))
            }))
            .unwrap_or_else(|| metadata.target_directory.clone().into());
        let packages = metadata.packages.iter().map(|package| Package {
            name: package.name.to_string(),
            manifest: package.manifest_path.clone().into(),
            script: (package
                .targets
                .iter()
                .find(|target| target.is_custom_build()))
            .map(|target| path_clean::clean(&target.src_path)),
        });
        Ok(Self {
            manifest: root.join("Cargo.toml"),
            packages: packages.collect(),
            build_folder: path_clean::clean(build_folder),
        })
    }

    pub(crate) fn holds(&self, manifest: &Path) -> bool {
        self.packages_of(manifest).next().is_some()
    }

    /// The root manifest selects all members. A member's manifest selects only that member.
    pub(crate) fn packages_of(&self, manifest: &Path) -> impl Iterator<Item = &Package> {
        self.packages
            .iter()
            .filter(move |package| self.manifest == manifest || package.manifest == manifest)
    }
}

/// Runs `cargo metadata` in the root of the file system. Cargo reads compiler wrappers and
/// toolchain overrides from its working directory, so running it in the project could execute
/// project code. It gets the project's folder settings as variables, and fills in their templates.
fn metadata(manifest: &Path, folders: [(&str, &Option<PathBuf>); 2]) -> Result<Metadata> {
    let mut cargo = MetadataCommand::new()
        .manifest_path(manifest)
        .no_deps()
        .other_options(["--offline".to_owned(), "--color=never".to_owned()])
        .current_dir(manifest.ancestors().last().unwrap_or(manifest))
        .env("RUSTUP_AUTO_INSTALL", "0")
        .cargo_command();
    cargo.envs(
        folders
            .iter()
            .filter_map(|(name, path)| Some((name, path.as_ref()?))),
    );
    let cargo = process::run(&mut cargo, CARGO_WAIT)
        .map_err(|error| error.context("could not run `cargo metadata`"))?;
    if !cargo.status.success() {
        let first = cargo
            .errors
            .lines()
            .find_map(|line| line.strip_prefix("error: "));
        return Err(Error::unreadable(first.unwrap_or(cargo.errors.trim())));
    }
    MetadataCommand::parse(cargo.output).map_err(Error::damaged)
}

/// Reads a directory setting from the project's `.cargo/config.toml`. Cargo does not see this file,
/// because `metadata` runs it outside the project.
fn configured(files: &Files, manifest: &Path, key: &str) -> Option<PathBuf> {
    manifest.ancestors().skip(1).find_map(|folder| {
        let names = [".cargo/config", ".cargo/config.toml"];
        let file = names
            .iter()
            .find_map(|name| files.read(&folder.join(name)).ok())?;
        let settings: toml::Table = file.text.parse().ok()?;
        let path = settings.get("build")?.get(key)?.as_str()?;
        Some(anchored(folder, path.as_ref()))
    })
}

/// Makes a folder setting absolute, unless it starts with a template for an absolute path.
fn anchored(base: &Path, setting: &Path) -> PathBuf {
    let text = setting.to_string_lossy();
    if text.starts_with(ROOT_TEMPLATE) || text.starts_with("{cargo-cache-home}") {
        setting.to_owned()
    } else {
        path_clean::clean(base.join(setting))
    }
}
