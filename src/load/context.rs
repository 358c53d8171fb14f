//! Loads the build that is near a program, so that `why` can show which line to change.

use super::item::Item;
use super::{Loaded, Loader, binaries, makefiles, trees};
use crate::builds::Build;
use crate::builds::collect::file_names::CACHE_NAME;
use crate::builds::systems::make::find_makefile;
use crate::load::Facts;
use indexmap::IndexSet;
use std::path::{Path, PathBuf};

/// Marks the named builds as context for the named binaries. If the user named no build, it
/// searches for a build near each binary.
pub(crate) fn attach(loader: &Loader, facts: &mut Facts) {
    let asked_about = facts.inputs.iter().filter(|input| input.builds.is_empty());
    let folders: IndexSet<PathBuf> = asked_about
        .filter_map(|input| Some(loader.folder_of(&input.binaries.first()?.path).to_owned()))
        .collect();
    if folders.is_empty() {
        return;
    }
    if facts.builds().next().is_none() {
        // The user did not name this build, so its "could not check" errors are discarded.
        let mut loaded = Loaded::new(loader, loader.base);
        folders
            .iter()
            .filter_map(|folder| nearest_build(folder))
            .collect::<IndexSet<_>>()
            .into_iter()
            .for_each(|path| read(&path, &mut loaded));
        facts.inputs.push(loaded.input);
    }
    let known: IndexSet<PathBuf> = facts.binaries().map(|binary| binary.path.clone()).collect();
    for input in facts
        .inputs
        .iter_mut()
        .filter(|input| !input.builds.is_empty())
    {
        let mut loaded = Loaded::new(loader, loader.base);
        let outputs: IndexSet<PathBuf> = input
            .builds
            .iter()
            .flat_map(Build::device_compiles)
            .flat_map(|command| command.outputs())
            .collect();
        outputs
            .difference(&known)
            .for_each(|output| binaries::file(output, None, &mut loaded));
        input.binaries.append(&mut loaded.input.binaries);
        input.is_context = true;
    }
}

/// The CMake tree that contains `folder`, or else a Makefile in `folder` or up to two levels above.
fn nearest_build(folder: &Path) -> Option<PathBuf> {
    let tree = folder
        .ancestors()
        .map(|folder| folder.join(CACHE_NAME))
        .find(|cache| cache.is_file());
    tree.or_else(|| folder.ancestors().take(3).find_map(find_makefile))
}

fn read(path: &Path, loaded: &mut Loaded) {
    let folder = loaded.loader.folder_of(path);
    loaded.root = crate::base::disk::project_root(folder).to_owned();
    if path.ends_with(CACHE_NAME) {
        loaded.attempt(path, |loaded| trees::read(folder, loaded));
    } else {
        loaded.attempt(path, |loaded| {
            makefiles::read_makefile(&Item::found(path), loaded)
        });
    }
}
