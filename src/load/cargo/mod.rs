//! Loads Cargo packages. It reads the device code in each `OUT_DIR`, and traces that code back to
//! the build script.

pub(crate) mod messages;
mod out_dir;

use super::Loaded;
use super::item::Item;
use crate::base::{Result, Skip, disk};
use crate::builds::rebuild::Fields;
use crate::builds::systems::cargo::build_script::BuildScript;
use crate::builds::systems::cargo::workspace::{Package, Workspace};
use crate::toolchain::mentions_cuda;
use rustc_hash::FxHashSet;
use std::path::{Path, PathBuf};

/// The workspaces and packages that were already read, so that each is read only once.
#[derive(Default)]
pub(crate) struct Visited {
    workspaces: Vec<Workspace>,
    manifests: FxHashSet<PathBuf>,
}

/// Reads the packages of a manifest. If Cargo cannot read a manifest that the user did not name,
/// that is an error only if the manifest or its `build.rs` mentions CUDA.
pub(crate) fn manifest(item: &Item, loaded: &mut Loaded) -> Result<()> {
    let Item { path, is_named, .. } = *item;
    let text_of = |path: &Path| {
        loaded
            .loader
            .files
            .read(path)
            .map(|file| file.text.to_lowercase())
            .unwrap_or_default()
    };
    let manifest = text_of(path);
    let script = text_of(&path.with_file_name("build.rs"));
    let names_script = manifest
        .lines()
        .any(|line| line.split('=').next().map(str::trim) == Some("build"));
    if !is_named && script.is_empty() && !names_script {
        return Ok(());
    }
    let known = loaded
        .cargo
        .workspaces
        .iter()
        .find(|workspace| workspace.holds(path))
        .cloned();
    let workspace = match known {
        Some(workspace) => workspace,
        None => match Workspace::read(path, loaded.loader.base, loaded.loader.files) {
            Ok(workspace) => {
                loaded.cargo.workspaces.push(workspace.clone());
                workspace
            }
            Err(error)
                if is_named
                    || [manifest, script]
                        .iter()
                        .any(|text| text.contains("cuda") || mentions_cuda(text)) =>
            {
                return Err(error.context("`cargo metadata` failed"));
            }
            Err(_) => {
                loaded.coverage.skip(path, Skip::UnreadableCargo);
                return Ok(());
            }
        },
    };
    for member in workspace.packages_of(path) {
        if loaded.cargo.manifests.insert(member.manifest.clone()) {
            package(&workspace, member, loaded);
        }
    }
    Ok(())
}

fn package(workspace: &Workspace, package: &Package, loaded: &mut Loaded) {
    let Some(path) = &package.script else { return };
    let Some(script) = loaded.attempt(path, |_| {
        loaded.loader.files.read(path).map(BuildScript::read)
    }) else {
        return;
    };
    let mut out_dirs = out_dir::live(&workspace.build_folder, &package.name, &mut loaded.coverage);
    // Cargo runs a script again when it has changed, so the output of an earlier run says nothing.
    let edited = disk::modified(path);
    let old: Vec<PathBuf> = out_dirs
        .extract_if(.., |folder| out_dir::finished(folder) < edited)
        .collect();
    for folder in &old {
        loaded.coverage.skip(folder, Skip::StaleObject);
    }
    let before = loaded.input.binaries.len();
    out_dirs
        .iter()
        .for_each(|folder| out_dir::read(folder, Some(&script), None, loaded));
    if loaded.input.binaries.len() == before {
        let why = if !out_dirs.is_empty() {
            NOTHING_LEFT
        } else if old.is_empty() {
            NOT_BUILT
        } else {
            CHANGED
        };
        let fields = Fields::of_file(&package.manifest, loaded.loader.base);
        let cargo = if fields.folder == fields.base {
            "cargo build"
        } else {
            "cargo build --manifest-path {file}"
        };
        script.note_unseen(
            &fields.fill(&why.replace("cargo build", cargo)),
            fields.fill(cargo),
            &mut loaded.coverage,
        );
    }
}

const NOT_BUILT: &str = "the package is not built yet; run `cargo build --release` and check again, or pipe `cargo build --release --message-format=json` into `lineinfo-lint check -`";
const CHANGED: &str =
    "it changed after the last build; run `cargo build --release` and check again";
const NOTHING_LEFT: &str = "its OUT_DIR contains no device code; build with the feature that enables CUDA, or pass the paths of the script's output files";
