//! Groups the build files into projects, and finds the sources that they name.

use super::Survey;
use super::judged::{SourceEvidence, SourceIndex};
use super::systems;
use crate::base::{Coverage, INCLUDE_WORK, disk, file_name, resolve};
use crate::builds::eval::declared::Declaration;
use crate::builds::systems::cmake::{self, tree::Tree};
use crate::builds::systems::reader_of;
use crate::builds::{Build, Origin};
use crate::load::{Facts, Loader};
use crate::toolchain::BuildSystem;
use indexmap::{IndexMap, IndexSet};
use regex::regex;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// A project that builds CUDA with a system of the table.
pub(super) struct UnreadProject<'a> {
    pub system: &'static BuildSystem,
    /// The file that starts it.
    pub path: &'a Path,
    /// Its files that show CUDA, with their text outside comments.
    pub files: Vec<(&'a Path, String)>,
    /// Its own option that turns on CUDA, for a system that has no reader to find one.
    pub cuda_switch: Option<String>,
    /// Whether no project above it adds it.
    pub is_standalone: bool,
    /// Whether its own files gave a verdict or an error.
    pub is_read: bool,
    /// Whether its text was read, and does not show which CUDA it compiles.
    pub is_silent: bool,
    /// Whether it lacks the preset or the build type that was asked for.
    pub is_for_other_build: bool,
}

pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

pub(super) fn without_comments(text: &str) -> String {
    let comment = regex!(r"(?m)^[ \t]*(#|--[ \t]|dnl ).*$|[ \t]#[ \t].*$");
    comment.replace_all(text, "").into_owned() + "\n"
}

/// The projects of `survey` that build CUDA. Those that are not the user's own are skipped.
pub(super) fn find<'a>(
    survey: &'a Survey,
    loader: &Loader,
    coverage: &mut Coverage,
) -> Vec<UnreadProject<'a>> {
    let mut projects = IndexMap::<&Path, UnreadProject>::new();
    for system in BuildSystem::all() {
        let own = || survey.build_files.iter().filter(|path| system.owns(path));
        let mut starts = FxHashMap::default();
        for path in own().filter(|path| system.starts_project(path)) {
            starts.entry(folder_of(path)).or_insert(path);
        }
        let mut standalone = FxHashSet::default();
        if system.name == cmake::NAME && starts.len() > 1 {
            standalone = standalone_projects(&own().collect::<Vec<_>>(), loader);
        }
        for path in own() {
            let mut start = None;
            for above in path.ancestors().filter_map(|folder| starts.get(folder)) {
                if !system.nests {
                    break;
                }
                start = Some(*above);
                if standalone.contains(above) {
                    break;
                }
            }
            let stands_alone = system.starts_project(path) || survey.named.as_ref() == Some(path);
            if start.is_none() && !stands_alone {
                continue;
            }
            let start = start.unwrap_or(path);
            let Some(source) = coverage.attempt(path, |_| loader.files.read(path)) else {
                continue;
            };
            // A project can build CUDA with no sign of it, as with `nvcc_wrapper` for its C++ compiler.
            let is_wanted = loader.settings.configure
                && system.name == cmake::NAME
                && path == start
                && folder_of(path) == survey.folder;
            if !is_wanted && !system.builds_cuda(&format!("{}\n", source.text)) {
                continue;
            }
            let text = without_comments(&source.text);
            match systems::not_own(path, &survey.folder) {
                _ if !is_wanted && !system.builds_cuda(&text) => {}
                Some(why) => coverage.skip(path, why),
                None => {
                    let new = || UnreadProject {
                        system,
                        path: start,
                        files: Vec::new(),
                        is_standalone: standalone.contains(start),
                        is_read: false,
                        is_silent: false,
                        is_for_other_build: false,
                        cuda_switch: own()
                            .filter(|path| path.starts_with(folder_of(start)))
                            .find_map(|path| {
                                system.cuda_switch(&loader.files.read(path).ok()?.text)
                            }),
                    };
                    projects
                        .entry(start)
                        .or_insert_with(new)
                        .files
                        .push((path, text));
                }
            }
        }
    }
    for facts in loader.earlier {
        projects.retain(|path, _| !facts.projects.contains(*path));
    }
    projects.into_values().collect()
}

/// The CMake projects whose folders no `add_subdirectory` can name.
fn standalone_projects<'a>(files: &[&'a PathBuf], loader: &Loader) -> FxHashSet<&'a PathBuf> {
    let call = regex!(r#"(?i)(?:add_subdirectory\s*\(|\bSOURCE_DIR\s)\s*"?([^\s)"]+)"#);
    let mut added = FxHashSet::default();
    let mut projects = FxHashSet::default();
    for &path in files {
        let Ok(source) = loader.files.read(path) else {
            continue;
        };
        for found in call.captures_iter(&source.text) {
            let name = file_name(found[1].trim_end_matches('/'));
            if name.contains('$') {
                return FxHashSet::default();
            }
            added.insert(OsString::from(name));
        }
        if path.ends_with("CMakeLists.txt")
            && regex!(r"(?im)^\s*project\s*\(").is_match(&source.text)
        {
            projects.insert(path);
        }
    }
    projects.retain(|path| {
        folder_of(path)
            .file_name()
            .is_some_and(|name| !added.contains(name))
    });
    projects
}

impl UnreadProject<'_> {
    /// Whether `build` was generated from this project, and describes all of it.
    pub(super) fn is_described_by(&self, build: &Build) -> bool {
        let Some(generated) = &self.system.generated else {
            return false;
        };
        match build.model_as::<Tree>() {
            Some(tree) => {
                let mut shown = self.files.iter();
                build.path.ends_with(&generated.file)
                    && (!self.is_standalone || tree.source_directory == folder_of(self.path))
                    && shown.all(|(path, _)| path.starts_with(&tree.source_directory))
            }
            None if let Some(declaration) = build.model_as::<Declaration>() => {
                declaration.request.path == self.path
            }
            None => {
                let mut folders = generated.project_folders(&build.path);
                !generated.is_partial && folders.any(|folder| folder == folder_of(self.path))
            }
        }
    }

    /// Whether `build` was generated from this project, and may describe only a part of it.
    pub(super) fn has_generated(&self, build: &Build) -> bool {
        let generated = self.system.generated.iter().filter(|file| file.is_partial);
        let mut folders = generated.flat_map(|file| file.project_folders(&build.path));
        folders.any(|folder| folder == folder_of(self.path))
    }

    /// Whether this project names no source, and runs the build of `other` in the same folder.
    pub(super) fn delegates_to(&self, other: &Self) -> bool {
        let only_runs_it = |(_, text): &(&Path, String)| {
            let name = other.system.name.to_ascii_lowercase();
            !regex!(r"\.cu\b").is_match(text) && text.to_ascii_lowercase().contains(&name)
        };
        self.system.backends.contains(&other.system.name)
            && folder_of(self.path) == folder_of(other.path)
            && self.files.iter().all(only_runs_it)
    }

    /// The `.cu` files that the project may compile. A name that is computed stands for all the
    /// files below the build file.
    pub(super) fn sources(&self, survey: &Survey, index: &SourceIndex) -> IndexSet<PathBuf> {
        let mut found = IndexSet::new();
        let mut scopes = IndexSet::new();
        let mut work = 0;
        let word = regex!(r#"[^\s"'`(<>,;=:\[]*\.cu[^.0-9A-Za-z_]"#);
        for (path, text) in &self.files {
            for name in word.find_iter(text) {
                let name = name.as_str().rsplit_once(".cu").unwrap_or_default().0;
                let name = format!("{}.cu", name.replace('\\', "/"));
                let (folder, last) = name.rsplit_once('/').unwrap_or(("", &name));
                let is_computed =
                    |text: &str| text.contains(['*', '?', '$', '%', '{', '}', ')', ']', '@']);
                if last == ".cu" || is_computed(last) {
                    let known = folder.split('/').take_while(|part| !is_computed(part));
                    let scope = resolve(folder_of(path), &known.collect::<Vec<_>>().join("/"));
                    scopes.insert(if scope.is_dir() {
                        scope
                    } else {
                        folder_of(self.path).into()
                    });
                    continue;
                }
                let exact = resolve(folder_of(path), &name);
                let mut alike = Vec::new();
                if !exact.is_file() {
                    alike = index.ending_like(&name, &mut work);
                }
                if alike.is_empty() {
                    found.insert(exact);
                }
                found.extend(alike.into_iter().map(Path::to_owned));
            }
        }
        if found.is_empty() && scopes.is_empty() || work >= INCLUDE_WORK {
            scopes.insert(folder_of(self.path).into());
        }
        let in_scope = |path: &&PathBuf| path.ancestors().any(|folder| scopes.contains(folder));
        found.extend(survey.sources.iter().filter(in_scope).cloned());
        let own = found
            .iter()
            .filter(|path| systems::not_own(path, &survey.folder).is_none());
        let own: IndexSet<PathBuf> = own.cloned().collect();
        // A project that compiles only the code of others still chooses the flags for it.
        if own.is_empty() { found } else { own }
    }

    /// Whether what was read covers the sources of this project.
    pub(super) fn is_second_build(
        &self,
        sources: &IndexSet<PathBuf>,
        facts: &Facts,
        judged: &FxHashMap<PathBuf, SourceEvidence>,
    ) -> bool {
        let folder = folder_of(self.path);
        if sources.is_empty() {
            // Its CUDA is in files with other extensions, so only the location can be compared.
            return facts.builds().any(|build| {
                let mut compiled = build
                    .device_compiles()
                    .flat_map(|command| command.sources());
                (build.origin != Origin::Written || folder.starts_with(folder_of(&build.path)))
                    && compiled.any(|source| source.starts_with(folder))
            });
        }
        let edited = self.last_edit();
        let mut all_evidence = sources.iter().map(|source| judged.get(source));
        // A log shows a real run, so the sources that it lacks are optional.
        all_evidence
            .clone()
            .any(|evidence| evidence == Some(&SourceEvidence::Log))
            || all_evidence.all(|evidence| match evidence {
                Some(SourceEvidence::Binary(written)) => {
                    self.may_have_made_binaries() && *written >= edited
                }
                Some(SourceEvidence::Generated(written)) => {
                    self.may_have_generated(facts) && *written >= edited
                }
                Some(SourceEvidence::Declaration | SourceEvidence::BuildFile) => {
                    reader_of(self.system).is_none() || self.is_silent
                }
                Some(SourceEvidence::Log) => true,
                None => false,
            })
    }

    /// Binaries are the only trace of a system that writes no file which can be read. A project that
    /// has a reader is read first.
    fn may_have_made_binaries(&self) -> bool {
        let leaves_trace = self
            .system
            .generated
            .as_ref()
            .is_some_and(|file| !file.is_partial);
        !leaves_trace && (reader_of(self.system).is_none() || self.is_silent)
    }

    /// Whether a generated build, such as a compile database, shows this system or no system at all.
    fn may_have_generated(&self, facts: &Facts) -> bool {
        let mut generated = facts
            .builds()
            .filter(|build| build.origin == Origin::Generated);
        generated.any(|build| {
            if build.model_as::<Tree>().is_some() {
                return self.is_silent
                    || self.system.name == cmake::NAME
                    || reader_of(self.system).is_none();
            }
            let tool = build
                .device_compiles()
                .next()
                .and_then(|command| build.tool_of(command));
            self.has_generated(build)
                || tool
                    .is_none_or(|tool| self.system.with_backends().any(|own| own.name == tool.name))
        })
    }

    fn last_edit(&self) -> Option<std::time::SystemTime> {
        self.files
            .iter()
            .filter_map(|(path, _)| disk::modified(path))
            .max()
    }
}
