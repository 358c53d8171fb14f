//! Finds on disk the source files that line tables name.

use super::Loader;
use crate::base::{Source, file_name};
use crate::binaries::{Binary, SourceFile};
use crate::gpu::libraries::is_system_header;
use crate::load::{Input, SourceMapping, SourceOnDisk, SourceStorage};
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Path, PathBuf};

fn named_files(binary: &Binary) -> impl Iterator<Item = &SourceFile> {
    let images = binary.images();
    images
        .filter_map(|image| image.contents.as_ref())
        .flat_map(|contents| &contents.files)
}

/// Tries the copy imported into a report first, and then the disk.
pub(crate) fn find(loader: &Loader, input: &mut Input) {
    let mut tried = FxHashSet::default();
    let mut missing = Vec::new();
    for binary in &input.binaries {
        let folder = loader.folder_of(&binary.path);
        for file in named_files(binary).filter(|file| tried.insert(&file.path)) {
            match imported(loader, binary, file).or_else(|| loader.find_source(file, folder)) {
                Some(found) => _ = input.sources.insert(file.path.clone(), found),
                None => missing.push(file),
            }
        }
    }
    missing.retain(|file| file.size.is_some() && !is_system_header(&file.path));
    input.likely_mappings = lookalikes(&missing, loader.base);
}

fn imported(loader: &Loader, binary: &Binary, file: &SourceFile) -> Option<SourceOnDisk> {
    let content = binary.profile.as_ref()?.imported.get(&file.path)?;
    let path = binary.path.join(file.path.trim_start_matches('/'));
    loader
        .files
        .substitute(Source::decode(&path, content.as_slice()));
    Some(loader.measured(file, path, content.len() as u64, SourceStorage::InReport))
}

impl Loader<'_> {
    /// Tries `--source-map`, and then the recorded path. A relative one is tried in `folder`, then in the base folder.
    pub(crate) fn find_source(&self, file: &SourceFile, folder: &Path) -> Option<SourceOnDisk> {
        let mappings = self.settings.source_map.iter();
        let mapped =
            mappings.filter_map(|mapping| Some(self.base.join(mapping.apply(&file.path)?)));
        let recorded = [folder, self.base].map(|folder| folder.join(&file.path));
        let path = mapped.chain(recorded.clone()).find(|path| path.is_file())?;
        let storage = if recorded.contains(&path) {
            SourceStorage::AtRecordedPath
        } else {
            SourceStorage::Mapped
        };
        let size = path.metadata().ok()?.len();
        Some(self.measured(file, path, size, storage))
    }

    fn measured(
        &self,
        file: &SourceFile,
        path: PathBuf,
        size: u64,
        storage: SourceStorage,
    ) -> SourceOnDisk {
        let mut found = SourceOnDisk {
            path,
            size,
            converted_size: None,
            lines: None,
            storage,
        };
        let may_fit =
            |recorded: u64| recorded != size && recorded.abs_diff(size) <= size.min(recorded);
        if file.size.is_none_or(may_fit)
            && let Ok(source) = self.files.read(&found.path)
        {
            let text = &source.text;
            found.lines = Some(text.lines().count() as u64);
            found.converted_size = match text.matches("\r\n").count() as u64 {
                0 => Some(size + text.matches('\n').count() as u64),
                returns => size.checked_sub(returns),
            };
        }
        found
    }
}

/// Suggests a `--source-map` for each missing file, if a file under `base` has the same name and
/// size.
pub(crate) fn lookalikes(missing: &[&SourceFile], base: &Path) -> FxHashMap<String, SourceMapping> {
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
