//! Reports each sign of CUDA that no build covers. It reads no build, and withdraws no error.

use super::judged::{SourceEvidence, SourceIndex};
use super::projects::{UnreadProject, folder_of};
use super::{Holding, Inventory, blank, scripts, signs, systems};
use crate::base::{Coverage, Error, Reason, Skip, disk};
use crate::builds::Build;
use crate::builds::eval::declared::Declaration;
use crate::builds::rebuild::Fields;
use crate::load::{Facts, Input, InputScope, Loader, Unread};
use crate::toolchain::BuildSystem;
use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::{Path, PathBuf};

/// Returns what was not checked, and the device code that no build covers.
pub(super) fn report(
    loader: &Loader,
    inventory: Inventory,
    facts: &Facts,
) -> (Coverage, IndexSet<Unread>) {
    let mut accounting = Accounting {
        loader,
        facts,
        index: inventory.index,
        judged: inventory.judged,
        read: scripts::files_of(loader.earlier.iter().chain([facts]).flat_map(Facts::builds)),
        coverage: inventory.coverage,
        unread: IndexSet::new(),
    };
    for holding in &inventory.holdings {
        accounting.report_surveyed(holding);
    }
    for build in facts.builds() {
        accounting.report_outdated(build);
        accounting
            .unread
            .extend(build.fetched.iter().cloned().map(Unread::Project));
    }
    for (holding, input) in inventory.holdings.into_iter().zip(&facts.inputs) {
        accounting.account_for(holding, input);
    }
    (accounting.coverage, accounting.unread)
}

struct Accounting<'a> {
    loader: &'a Loader<'a>,
    facts: &'a Facts,
    index: SourceIndex<'a>,
    judged: FxHashMap<PathBuf, SourceEvidence>,
    /// The files that a build reads, includes or runs.
    read: FxHashSet<&'a PathBuf>,
    coverage: Coverage,
    unread: IndexSet<Unread>,
}

impl Accounting<'_> {
    /// Reports what the survey set aside, and no build has explained.
    fn report_surveyed(&mut self, holding: &Holding) {
        for item in &holding.survey.hidden_steps {
            if !item
                .hidden_file
                .as_ref()
                .is_some_and(|file| self.is_read(file))
            {
                self.coverage.cannot_check(item.clone());
            }
        }
        for path in &holding.survey.idle_makefiles {
            let mut builds = self.facts.builds();
            if !builds.any(|build| build.path == *path && build.compiles_cuda()) {
                self.coverage.skip(path, Skip::NoCudaGoal);
            }
        }
        for path in &holding.survey.generated_sources {
            if !self.judged.contains_key(path) {
                self.coverage.skip(path, Skip::InBuildTree);
            }
        }
    }

    fn is_read(&self, file: &PathBuf) -> bool {
        let mut earlier = self.loader.earlier.iter();
        self.facts.builds().any(|build| build.path == *file)
            || earlier.any(|facts| facts.projects.contains(file))
    }

    fn account_for(&mut self, mut holding: Holding, input: &Input) {
        let survey = holding.survey;
        let has_cuda_build = !holding.projects.is_empty() || !holding.coverage.skipped.is_empty();
        let scripts =
            scripts::skip_unread(survey, &self.read, self.loader.files, &mut holding.coverage);
        let mut left: IndexSet<&Path> = survey.sources.iter().map(PathBuf::as_path).collect();
        left.retain(|path| !self.judged.contains_key(*path));
        let mut is_covered = left.len() < survey.sources.len();
        is_covered |= input.builds.iter().any(Build::compiles_cuda);
        let mut coverage = std::mem::take(&mut holding.coverage);
        if survey.named.is_none() {
            for path in left.clone() {
                if let Some(why) = systems::not_own(path, &survey.folder) {
                    coverage.skip(path, why);
                }
            }
            left.retain(|path| systems::not_own(path, &survey.folder).is_none());
        }
        is_covered |= self.account_for_projects(&holding, &mut left, &mut coverage);
        for build in &input.builds {
            report_unknown_sources(build, &mut left, &mut coverage);
        }
        let settings = self.loader.settings;
        // The files outside the named builds are accounted for once, after all of those.
        let is_partial = matches!(settings.scope, InputScope::Only(_)) || settings.leaves_rest;
        let is_blank = survey.is_blank
            && coverage.unchecked.is_empty()
            && !is_covered
            && !self.has_earlier_results();
        if is_blank {
            let item = blank::explain(survey, &scripts, has_cuda_build, self.loader);
            coverage.cannot_check(item.in_file(survey.named.as_ref().unwrap_or(&survey.folder)));
        } else if survey.named.is_none() && !is_partial {
            self.unread
                .extend(left.into_iter().map(|path| Unread::Source(path.to_owned())));
            self.unread.extend(signs::unread_in(survey, &self.judged));
        }
        if is_partial {
            coverage.skipped.retain(|(_, why)| *why != Skip::Script);
        }
        self.coverage.absorb(coverage);
    }

    /// Whether a named build has found CUDA, or something that it could not check.
    fn has_earlier_results(&self) -> bool {
        self.loader.earlier.iter().any(|facts| {
            let mut unchecked = facts.coverage.unchecked.iter();
            facts.builds().any(Build::compiles_cuda)
                || facts.functions().next().is_some()
                || unchecked.any(|item| {
                    !item.error.reason.is_blank_input() && item.error.reason != Reason::Usage
                })
        })
    }

    /// Reports the projects that were not read, and removes their sources from `left`. Returns
    /// whether another build covers one of the projects.
    fn account_for_projects(
        &self,
        holding: &Holding,
        left: &mut IndexSet<&Path>,
        coverage: &mut Coverage,
    ) -> bool {
        let mut is_covered = false;
        let mut unread = Vec::new();
        let mut reported = holding.reported.clone();
        for project in holding.projects.iter().filter(|project| !project.is_read) {
            if let Some(build) = self
                .facts
                .builds()
                .find(|build| project.is_described_by(build))
            {
                is_covered |= build.compiles_cuda();
                continue;
            }
            if holding
                .projects
                .iter()
                .any(|other| project.delegates_to(other))
            {
                coverage.skip(project.path, Skip::Delegates);
                continue;
            }
            let sources = project.sources(holding.survey, &self.index);
            if project.is_second_build(&sources, self.facts, &self.judged) {
                coverage.skip(project.path, Skip::SecondBuild);
                is_covered = true;
            } else {
                reported.extend(sources);
                unread.push(project);
            }
        }
        left.retain(|path| !reported.contains(*path));
        report_unread(&unread, self.loader.base, coverage);
        is_covered
    }

    /// Reports a generated file that its build system will replace before the next compile.
    fn report_outdated(&mut self, build: &Build) {
        if build.commands.is_empty() {
            return;
        }
        for system in BuildSystem::all() {
            let Some(generated) = &system.generated else {
                continue;
            };
            let Some(refresh) = &generated.refresh else {
                continue;
            };
            let folders = generated.project_folders(&build.path);
            for file in folders.flat_map(|folder| system.files_in(folder)) {
                if disk::modified(&file) > disk::modified(&build.path) {
                    let step = Fields::of_file(&file, self.loader.base).fill(refresh);
                    let message = format!(
                        "this file changed after `{}` was generated from it",
                        generated.file
                    );
                    self.coverage
                        .cannot_check(Error::hidden(message).in_file(&file).with_step(step));
                }
            }
        }
    }
}

/// A build that may compile more sources than it shows does not pass while some are left.
fn report_unknown_sources(build: &Build, left: &mut IndexSet<&Path>, coverage: &mut Coverage) {
    let Some(Declaration {
        request, reading, ..
    }) = build.model_as()
    else {
        return;
    };
    let has_lines = reading
        .compiles
        .iter()
        .any(|compile| compile.may_have_lines());
    if reading.unknown_sources.is_none() || !has_lines {
        return;
    }
    let count = left.len();
    left.retain(|path| !path.starts_with(request.folder()));
    if left.len() < count {
        let item = build
            .unknown("the sources that this compiles are unknown, and it may not get the flag");
        coverage.cannot_check(item.at(reading.unknown_sources.clone()));
    }
}

fn report_unread(projects: &[&UnreadProject], base: &Path, coverage: &mut Coverage) {
    let any_folder = base.join("FOLDER");
    // The projects of one system get the same words, so that they are shown as one message.
    let mut folders = FxHashMap::default();
    for project in projects {
        let own = folder_of(project.path);
        let shared = folders.entry(&project.system.name).or_insert(own);
        if *shared != own {
            *shared = &any_folder;
        }
    }
    for project in projects {
        let system = project.system;
        let settings = project.cuda_switch.iter().cloned().collect();
        let fields = Fields::of_folder(folders[&system.name], base).with_settings(settings);
        let error = Error::hidden(format!("this {} project {}", system.name, system.state));
        coverage.cannot_check(
            error
                .in_file(project.path)
                .with_step(fields.fill(&system.step)),
        );
    }
}
