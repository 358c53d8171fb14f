//! Decides whether a configured CMake tree is evidence for the build that is checked. It is not if
//! another build made it, or if its project has changed since.

use super::{BuildTool, InputScope, Loaded, Loader, Standing, declared, presets, trees};
use crate::base::{Error, Result, Skip, step};
use crate::builds::Build;
use crate::builds::collect::file_names::CACHE_NAME;
use crate::builds::eval::declared::{evaluate, read as read_declared};
use crate::builds::lines::Outline;
use crate::builds::rebuild::Fields;
use crate::builds::systems::cmake::presets::Presets;
use crate::builds::systems::cmake::text::{constant, definitions_in, preset_in};
use crate::builds::systems::cmake::tree::Tree;
use std::path::{Path, PathBuf};

/// Whether `path` is in a tree that the build of `loader` made.
pub(crate) fn owns_tree(loader: &Loader, path: &Path) -> Option<bool> {
    let directory = path
        .ancestors()
        .find(|folder| folder.join(CACHE_NAME).is_file())?;
    let build = trees::read_build(directory, loader);
    let tree = build.model_as::<Tree>()?;
    if tree.directory == tree.source_directory {
        return None;
    }
    Some(reads_cmake(loader) && is_own(&build, tree, loader))
}

fn reads_cmake(loader: &Loader) -> bool {
    match &loader.settings.scope {
        InputScope::Only(tools) => tools.contains(&BuildTool::Cmake),
        InputScope::Everything | InputScope::Rest => true,
        InputScope::Written => false,
    }
}

/// A named tree is judged as it is. It must have the build type, and not pass for text that would fail.
pub(super) fn report_named(build: &Build, loaded: &mut Loaded) -> Result<()> {
    let loader = loaded.loader;
    let Some(tree) = build.model_as::<Tree>() else {
        return Ok(());
    };
    if let Some(asked) = &loader.settings.selection.build_type
        && !tree.has_configuration()
    {
        let names = tree.other_configurations.iter().map(String::as_str);
        return Err(Error::no_such(
            "build type",
            asked,
            names.filter(|name| !name.is_empty()),
        ));
    }
    let Some(changed) = changed_file(build, tree, loader) else {
        return Ok(());
    };
    let text = tree.text(loader.context());
    let is_still_right = text.is_some_and(|text| {
        let new = Outline::of(text).new_since(&Outline::of(build));
        new.into_iter()
            .all(|information| loader.settings.goal.accepts(information))
    });
    if !is_still_right {
        let command = Fields::of_folder(&tree.directory, loader.base).fill("cmake {dir}");
        let error = Error::hidden(
            "this file changed after the tree was configured, and the flags may differ now",
        );
        let item = error
            .in_file(changed)
            .with_step(step!["run `", command, "`, and check again"]);
        loaded.coverage.cannot_check(item);
    }
    Ok(())
}

/// Reads a tree that was found in a folder, or leaves it out.
pub(super) fn read_found(directory: &Path, loaded: &mut Loaded) -> Result<()> {
    let loader = loaded.loader;
    let is_named =
        loaded.survey.folder.starts_with(directory) && !directory.join("CMakeLists.txt").is_file();
    if !is_named && (loader.settings.configure || !reads_cmake(loader)) {
        leave_out(directory, loaded);
        return Ok(());
    }
    let mut build = trees::read_build(directory, loader);
    let settings = loader.settings.selection.cmake_settings();
    if let Some(tree) = build.model_as_mut::<Tree>()
        && preset_in(&settings).is_some()
    {
        tree.preset_arguments = Some(settings);
    }
    let Some(tree) = build.model_as::<Tree>() else {
        return trees::add(build, loaded);
    };
    if is_named {
        report_named(&build, loaded)?;
        return trees::add(build, loaded);
    }
    let is_for_wheel = loaded
        .survey
        .named
        .as_ref()
        .is_some_and(|file| file.ends_with("pyproject.toml"));
    if is_for_wheel && !tree.cache.has("SKBUILD")
        || !is_own(&build, tree, loader)
        || is_for_unnamed_preset(tree, loaded)
    {
        leave_out(directory, loaded);
        return Ok(());
    }
    let changed = changed_file(&build, tree, loader);
    if changed.is_none() && tree.preset_arguments.is_none() {
        return trees::add(build, loaded);
    }
    let text = read_declared(&tree.request(), loader.context());
    let Some(text) = text.ok().filter(Build::compiles_cuda) else {
        report_named(&build, loaded)?;
        return trees::add(build, loaded);
    };
    let [now, configured] = [&text, &build].map(Outline::of);
    if let Some(changed) = changed
        && !now.new_since(&configured).is_empty()
    {
        loaded.coverage.skip(directory, Skip::OldTree);
        loaded
            .survey
            .old_trees
            .push((directory.to_owned(), Standing::OlderThan(changed)));
        return loaded.add(text);
    }
    // The cache keeps a flag that was taken out of the preset, and a fresh configure would not have it.
    if now.contradicts(&configured) {
        loaded.add(text)?;
    }
    trees::add(build, loaded)
}

fn leave_out(directory: &Path, loaded: &mut Loaded) {
    if loaded.loader.settings.name.is_none() && loaded.loader.earlier.is_empty() {
        loaded.coverage.skip(directory, Skip::OtherBuild);
    }
    // A tree in the source folder also holds the project's own files.
    if !directory.join("CMakeLists.txt").is_file() {
        loaded.survey.other_trees.push(directory.to_owned());
    }
}

/// Whether the settings of `loader` could have made the tree.
fn is_own(build: &Build, tree: &Tree, loader: &Loader) -> bool {
    let settings = loader.settings;
    let project = tree.source_directory.join("CMakeLists.txt");
    if loader
        .earlier
        .iter()
        .any(|facts| facts.projects.contains(&project))
    {
        return false;
    }
    if !settings.chooses_build() {
        return true;
    }
    let request = declared::cmake_request(loader, &project, &tree.source_directory);
    let mut given = definitions_in(&request.settings).into_iter();
    if !tree.has_configuration()
        || !given.all(|(name, value)| is_same_value(tree.cache.get(name), name, value))
    {
        return false;
    }
    let context = loader.context();
    let presets = Presets::read(&tree.source_directory, context).unwrap_or_default();
    let here = presets
        .usable(context)
        .filter(|preset| preset.tree().as_ref() == Some(&tree.directory));
    let here = here.filter(|preset| {
        let mut variables = preset.cache_variables().into_iter();
        variables.all(|(name, value)| {
            name != "CMAKE_BUILD_TYPE" || is_same_value(tree.cache.get(name), name, &value)
        })
    });
    let names: Vec<&str> = here.map(|preset| preset.name()).collect();
    if let Some(name) = preset_in(&request.settings) {
        let has_folder = presets
            .get(name, context)
            .is_ok_and(|preset| preset.tree().is_some());
        if has_folder && !names.contains(&name) {
            return false;
        }
        if names == [name] {
            return true;
        }
    } else if settings.name.is_some()
        && settings
            .rivals
            .iter()
            .any(|rival| names.contains(&rival.preset.as_deref().unwrap_or_default()))
    {
        return false;
    }
    let texts = [request, tree.request_for_cache()].map(|request| evaluate(request, context));
    let [Some(asked), Some(cached)] = texts else {
        return true;
    };
    let has_cuda = build.compiles_cuda() || !asked.compiles_cuda();
    has_cuda && !Outline::of(&asked).contradicts(&Outline::of(&cached))
}

/// Paths and flags are not compared, because CMake and the project rewrite them.
fn is_same_value(cached: &str, name: &str, given: &str) -> bool {
    match constant(given) {
        Some(is_on) => constant(cached).is_none_or(|cached| cached == is_on),
        None => name != "CMAKE_BUILD_TYPE" || cached.eq_ignore_ascii_case(given),
    }
}

/// Where presets disagree and none is named, the goal of a preset's tree is unknown.
fn is_for_unnamed_preset(tree: &Tree, loaded: &mut Loaded) -> bool {
    let loader = loaded.loader;
    let context = loader.context();
    let folder = &tree.source_directory;
    let all = Presets::read(folder, context).unwrap_or_default();
    if !all
        .usable(context)
        .any(|preset| preset.tree().as_ref() == Some(&tree.directory))
    {
        return false;
    }
    let request = declared::cmake_request(loader, &folder.join("CMakeLists.txt"), folder);
    let known = loaded.disagreements.entry(folder.clone());
    *known.or_insert_with(|| presets::disagreement(&request, loader).is_some())
}

/// A file of the project that changed after the tree was configured, on the disk or by a fix.
fn changed_file(build: &Build, tree: &Tree, loader: &Loader) -> Option<PathBuf> {
    let configured = tree.configured_at(build)?;
    let mut files: Vec<PathBuf> = tree
        .listfiles
        .iter()
        .map(|file| file.source.path.clone())
        .collect();
    if tree.preset_arguments.is_some() {
        let presets = Presets::read(&tree.source_directory, loader.context()).unwrap_or_default();
        files.extend(presets.files.iter().map(|file| file.path.clone()));
    }
    files
        .into_iter()
        .find(|path| loader.files.modified(path) > Some(configured))
}
