//! Loads the builds that a project declares, such as a CMake project that is not configured.

use super::item::Item;
use super::{Loaded, Loader, makefiles};
use crate::base::{Result, disk};
use crate::builds::eval::declared;
use crate::builds::eval::reader::{Reader, Request};
use crate::builds::systems::cmake::text::CmakeReader;
use crate::builds::systems::notebook::is_notebook;
use crate::builds::systems::python::{PythonReader, may_build_extension};
use std::path::Path;

/// `checked` is the folder that the user named.
pub(super) fn request(
    loader: &Loader,
    reader: &'static dyn Reader,
    path: &Path,
    checked: &Path,
) -> Request {
    let mut request = Request::new(reader, path, disk::project_root(checked));
    let settings = loader.settings;
    request
        .build_type
        .clone_from(&settings.selection.build_type);
    request.is_chosen = request.build_type.is_some() || settings.name.is_some();
    request
}

/// Reads a Python script or a notebook.
pub(super) fn read_script(item: &Item, loaded: &mut Loaded) -> Result<()> {
    let loader = loaded.loader;
    let source = item.source(loader)?;
    loaded.survey.notice(item.path);
    if is_notebook(item.path) {
        makefiles::read_script(item, loaded)?;
    }
    if may_build_extension(&source.text) {
        let request = request(loader, &PythonReader, item.path, &loaded.survey.folder);
        loaded.add(declared::read(&request, loader.context())?)?;
    }
    Ok(())
}

/// For the CMake project that `path` starts.
pub(super) fn cmake_request(loader: &Loader, path: &Path, checked: &Path) -> Request {
    let mut request = request(loader, &CmakeReader, path, checked);
    request.settings = loader.settings.selection.cmake_settings();
    request.is_chosen |= !request.settings.is_empty();
    request
}
