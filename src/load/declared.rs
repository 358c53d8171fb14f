//! Loads the build files that people commit, and says what would settle a verdict that they leave open.

use super::item::Item;
use super::rebuild::{as_arguments, for_user, step_in};
use super::{Loaded, Loader, makefiles};
use crate::base::{Result, disk};
use crate::builds::eval::request::Request;
use crate::builds::systems::cmake::text::wheel_settings;
use crate::builds::systems::declared::{self, Declaration};
use crate::builds::systems::notebook::is_notebook;
use crate::builds::systems::python::may_build_extension;
use crate::builds::{Build, BuildKind};
use crate::load::Goal;
use crate::toolchain::{BuildSystem, Reader};
use std::path::Path;

pub(super) fn request(loader: &Loader, reader: Reader, path: &Path, checked: &Path) -> Request {
    let arguments = &loader.settings.cmake_arguments;
    Request {
        reader,
        path: path.to_owned(),
        root: disk::project_root(checked).to_owned(),
        only_under: None,
        settings: if reader == Reader::Cmake {
            arguments.clone()
        } else {
            Vec::new()
        },
        build_type: loader.settings.build_type.clone(),
        related: Vec::new(),
        sources: Vec::new(),
    }
}

pub(super) fn read(loader: &Loader, request: &Request) -> Result<Build> {
    let mut build = declared::read(request, loader.files)?;
    let is_wheel = || {
        wheel_settings(request.folder(), &request.root, loader.files)
            .is_some_and(|(home, _)| home == request.folder())
    };
    build.tools.extend(match request.reader {
        Reader::Cmake if is_wheel() => BuildSystem::named("scikit-build"),
        _ => BuildSystem::of(&request.path).or(BuildSystem::named("PyTorch")),
    });
    super::rebuild::describe(&mut build, loader);
    if let BuildKind::Declared(project) = &mut build.kind {
        project.doubt = doubt(project, build.rebuild.as_deref(), loader);
        if let Some(switch) = &project.cuda_switch {
            let name = request
                .path
                .strip_prefix(loader.base)
                .unwrap_or(&request.path)
                .display();
            build.coverage.assume(format!(
                "`{name}` is built with `{switch}`, because it compiles no CUDA by default"
            ));
        }
    }
    Ok(build)
}

/// The command that checks `project` exactly.
pub(super) fn settling_step(
    project: &Declaration,
    rebuild: Option<&str>,
    loader: &Loader,
) -> String {
    let request = &project.request;
    match (request.reader, rebuild) {
        (Reader::Cmake, _) => {
            let switches = project.cuda_switch.iter().chain(&project.line_switch);
            let arguments = request
                .settings
                .iter()
                .chain(switches)
                .map(|word| format!("--cmake-arg={word}"));
            let build_type = request
                .build_type
                .iter()
                .map(|name| format!("--build-type={name}"));
            let file = request
                .path
                .strip_prefix(loader.base)
                .unwrap_or(&request.path);
            let arguments = as_arguments(&arguments.chain(build_type).collect::<Vec<_>>());
            format!(
                "run `lineinfo-lint check --configure{arguments} {}`",
                for_user(&file.to_string_lossy())
            )
        }
        (Reader::Python, Some(command)) => format!("run `lineinfo-lint run -- {command}`"),
        _ => step_in(
            BuildSystem::of(&request.path).map_or("", |tool| &tool.step),
            request.folder(),
            loader.base,
        ),
    }
}

fn doubt(project: &Declaration, rebuild: Option<&str>, loader: &Loader) -> String {
    let step = settling_step(project, rebuild, loader);
    match &project.line_switch {
        Some(switch) if project.lacks_lines && loader.settings.goal == Goal::Profile => format!(
            "this project has no line information by default, but its own switch `{switch}` adds it; to check a build with that switch, {step}"
        ),
        _ => format!(
            "the verdict depends on whether the compiles get a flag from here, which the text does not settle; {step}"
        ),
    }
}

/// Reads a Python script or a notebook.
pub(super) fn read_script(item: &Item, loaded: &mut Loaded) -> Result<()> {
    let (loader, source) = (loaded.loader, item.source(loaded.loader)?);
    loaded.survey.notice(item.path);
    if is_notebook(item.path) {
        makefiles::read_named(item, true, loaded)?;
    }
    if may_build_extension(&source.text) {
        let request = request(loader, Reader::Python, item.path, &loaded.survey.folder);
        loaded.add(read(loader, &request)?)?;
    }
    Ok(())
}
