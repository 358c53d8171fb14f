//! Finds on disk the source files that line tables name.

use super::Loader;
use crate::base::{Source, file_name};
use crate::binaries::{Binary, SourceFile};
use crate::gpu::libraries::is_system_header;
use crate::load::{Input, SourceMapping, SourceOnDisk};
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Path, PathBuf};

fn named_files(binary: &Binary) -> impl Iterator<Item = &SourceFile> {
    let images = binary.images();
    images
        .filter_map(|image| image.contents.as_ref())
        .flat_map(|contents| &contents.files)
}

/// Tries the copy imported into a report first, then `--source-map`, then the recorded path. A
/// relative path is tried in the binary's folder, then in the base folder.
pub(crate) fn find(loader: &Loader, input: &mut Input) {
    let mut tried = FxHashSet::default();
    let mut missing = Vec::new();
    for binary in &input.binaries {
        for file in named_files(binary).filter(|file| tried.insert(&file.path)) {
            let imported = binary
                .profile
                .as_ref()
                .and_then(|profile| profile.imported.get(&file.path))
                .map(|content| {
                    let path = binary.path.join(file.path.trim_start_matches('/'));
                    loader
                        .files
                        .substitute(Source::decode(&path, content.as_slice()));
                    SourceOnDisk {
                        path,
                        size: content.len() as u64,
                        lines: None,
                    }
                });
            let mapped = loader
                .settings
                .source_map
                .iter()
                .filter_map(|mapping| Some(loader.base.join(mapping.apply(&file.path)?)));
            let mut places = mapped.chain(
                [loader.folder_of(&binary.path), loader.base].map(|folder| folder.join(&file.path)),
            );
            match imported.or_else(|| places.find_map(on_disk)) {
                Some(mut found) => {
                    let text = if file.size.is_none() {
                        loader.files.read(&found.path).ok()
                    } else {
                        None
                    };
                    found.lines = text.map(|source| source.text.lines().count() as u64);
                    input.sources.insert(file.path.clone(), found);
                }
                None => missing.push(file),
            }
        }
    }
    missing.retain(|file| file.size.is_some() && !is_system_header(&file.path));
    input.likely_mappings = lookalikes(&missing, loader.base);
}

fn on_disk(path: PathBuf) -> Option<SourceOnDisk> {
    let size = path
        .metadata()
        .ok()
        .filter(|metadata| metadata.is_file())?
        .len();
    Some(SourceOnDisk {
        path,
        size,
        lines: None,
    })
}

/// Suggests a `--source-map` for each missing file, if a file under `base` has the same name and
/// size.
fn lookalikes(missing: &[&SourceFile], base: &Path) -> FxHashMap<String, SourceMapping> {
    const MOST_ENTRIES: usize = 50_000;
    if missing.is_empty() {
        return FxHashMap::default();
    }
    let mut by_name = FxHashMap::<&str, Vec<&SourceFile>>::default();
    missing
        .iter()
        .for_each(|file| by_name.entry(file_name(&file.path)).or_default().push(file));
    let mut found = FxHashMap::default();
    let walk = crate::base::disk::walk(base)
        .hidden(true)
        .same_file_system(true)
        .build();
    for entry in walk.take(MOST_ENTRIES).flatten() {
        let candidates = entry
            .file_name()
            .to_str()
            .and_then(|name| by_name.get(name))
            .into_iter()
            .flatten();
        for file in candidates.filter(|file| {
            entry
                .metadata()
                .is_ok_and(|metadata| Some(metadata.len()) == file.size)
        }) {
            let here = Path::new(".").join(entry.path().strip_prefix(base).unwrap_or(entry.path()));
            found
                .entry(file.path.clone())
                .or_insert_with(|| SourceMapping::between(&file.path, &here.to_string_lossy()));
        }
        if found.len() == missing.len() {
            break;
        }
    }
    found
}
