//! Configures a CMake project in a temporary folder, for `--configure`.

use super::Loader;
use crate::base::{CONFIGURE_WAIT, Error, Result, process, shortened};
use crate::builds::systems::cmake::text::{is_exact, preset_in, wheel_settings};
use crate::builds::systems::cmake::tree as cmake;
use crate::builds::{Build, Context};
use crate::toolchain::BuildSystem;
use std::hash::BuildHasher;
use std::path::Path;
use std::process::Command;

pub(super) fn read(project: &Path, loader: &Loader) -> Result<Build> {
    let selection = &loader.settings.selection;
    let arguments = selection.cmake_settings();
    let source = loader.folder_of(project);
    // `--fix` configures again, and must find the generated sources under the same names.
    let name = rustc_hash::FxBuildHasher.hash_one((std::process::id(), project));
    let tree = tempfile::Builder::new()
        .prefix(&format!("lineinfo-lint-{name:x}"))
        .rand_bytes(0)
        .tempdir()?;
    let mut command = Command::new("cmake");
    command
        .current_dir(loader.base)
        .arg("-S")
        .arg(source)
        .arg("-B")
        .arg(tree.path());
    let chooses_generator = |word: &String| word.starts_with("-G") || word.starts_with("--preset");
    // The default there is Visual Studio, whose trees are not read.
    if cfg!(windows) && !arguments.iter().any(chooses_generator) {
        command.arg("-GNinja");
    }
    let root = crate::base::disk::project_root(source);
    if preset_in(&arguments).is_none()
        && let Some((_, of_wheel)) = wheel_settings(source, root, loader.context())
    {
        command.args(of_wheel.iter().filter(|argument| is_exact(argument)));
    }
    command.envs(loader.context().environment.given.iter().cloned());
    command.args(
        selection
            .build_type
            .iter()
            .map(|name| format!("-DCMAKE_BUILD_TYPE={name}")),
    );
    let finished = process::run(command.args(&arguments), CONFIGURE_WAIT);
    let finished = finished.map_err(|error| error.context("`--configure` cannot run `cmake`"))?;
    if !finished.status.success() {
        let errors = &finished.errors[finished.errors.find("CMake Error").unwrap_or(0)..];
        let cause = errors
            .split("Call Stack")
            .take(1)
            .flat_map(str::split_whitespace)
            .collect::<Vec<_>>()
            .join(" ");
        let message = format!(
            "CMake failed; pass what it needs with `--cmake-arg`: {}",
            shortened(&cause, 400)
        );
        return Err(Error::hidden(message));
    }
    let mut build = cmake::read(
        tree.path(),
        selection.build_type.as_deref(),
        Context {
            files: &loader.files.with(Vec::new()),
            ..loader.context()
        },
    );
    if let Some(tree) = build.model_as_mut::<cmake::Tree>() {
        tree.temporary_with = Some(arguments);
    }
    build.path = project.to_owned();
    build.tools.extend(BuildSystem::of(project));
    Ok(build)
}
