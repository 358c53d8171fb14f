//! Turns the targets of a CMake project into compiles.

use super::CmakeEvaluator;
use super::discards::Discard;
use super::flow::IndexedListfile;
use super::targets::{
    CmakeTarget, FIND_CUDA_FLAG, GUARDED_FLAG, Kind, ListedSource, ProjectTargets, list,
};
use super::usage::Inherited;
use super::value::options;
use crate::base::{Edit, Word};
use crate::builds::eval::flags::{DeclaredFlag, relevant, unjudged};
use crate::builds::eval::reading::{Compile, Placement};
use crate::builds::systems::cmake::insertion::{line_after, project_edit};
use crate::toolchain::{is_cu_file, is_line_flag};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::hash::BuildHasher;
use std::path::Path;
use std::sync::Arc;

impl ProjectTargets {
    pub(super) fn may_be_cuda(&self, path: &Path) -> bool {
        is_cu_file(&path.to_string_lossy())
            || self.stand_ins.contains(path)
            || self.with_language.contains(path)
    }

    fn is_compiled(&self, path: &Path, target: &CmakeTarget) -> bool {
        if !self.may_be_cuda(path) {
            return false;
        }
        let by_name = is_cu_file(&path.to_string_lossy()) || self.stand_ins.contains(path);
        match self.sources.get(&(path.to_owned(), target.folder.clone())) {
            Some(properties) if target.kind != Kind::Custom => {
                !properties.is_header && properties.is_cuda.unwrap_or(by_name)
            }
            _ => by_name,
        }
    }
}

impl CmakeEvaluator<'_> {
    pub(super) fn add_compiles(&mut self, top: &IndexedListfile) {
        let project = std::mem::take(&mut self.project);
        let for_all = project_edit(&top.file, GUARDED_FLAG);
        let inherited = self.inherited(&project);
        let passed_on = project
            .targets
            .iter()
            .flat_map(|target| &target.passed_on.options);
        let passed_on = list(&passed_on.map(|one| one.value.clone()).collect::<Vec<_>>());
        // CMake adds flags of its own for each build type.
        let shared = FxBuildHasher.hash_one((
            unjudged(&self.cuda_options(&passed_on)),
            self.value("CMAKE_BUILD_TYPE").as_str(),
        ));
        let has_language = self.may_have_cuda_language(&project);
        let mut doubtful = Vec::new();
        for (target, inherited) in project.targets.iter().zip(&inherited) {
            self.follow_target(target);
            let is_compiled = match target.kind {
                Kind::Language => has_language,
                Kind::FindCuda | Kind::Custom => true,
                Kind::Interface => false,
            };
            let sources = self.cuda_sources(&project, target, inherited);
            if !is_compiled || sources.is_empty() || self.budget.is_exhausted() {
                continue;
            }
            let place = Arc::new(self.placement(&project, target, &for_all));
            let all = self.cuda_options(&all_options(target, inherited));
            let others = FxBuildHasher.hash_one((unjudged(&all), shared));
            let flags = relevant(all);
            for (path, is_certain) in sources {
                self.budget.spend(32 + 4 * flags.len());
                if self.budget.is_exhausted() {
                    return;
                }
                let index = self.reading.compiles.len();
                if !is_certain {
                    doubtful.push(index);
                }
                let own = relevant(self.cuda_options(&source_options(&project, target, path)));
                self.reading.other_arguments.insert(index, others);
                self.reading.compiles.push(Compile {
                    sources: vec![path.to_owned()],
                    flags: [flags.clone(), own].concat(),
                    has_targets: false,
                    place: place.clone(),
                });
            }
        }
        self.has_foreign_target = project.has_foreign_target;
        self.doubt_second_compiles(&doubtful);
    }

    /// Each source, and whether the target is certain to list it.
    fn cuda_sources<'t>(
        &self,
        project: &ProjectTargets,
        target: &'t CmakeTarget,
        inherited: &'t Inherited,
    ) -> IndexMap<&'t Path, bool> {
        let mut sources = IndexMap::new();
        let from_links = if target.kind == Kind::Language {
            &inherited.sources[..]
        } else {
            &[]
        };
        for ListedSource { path, is_certain } in target.own.sources.iter().chain(from_links) {
            let is_wanted = self
                .request
                .only_under
                .iter()
                .all(|folder| path.starts_with(folder));
            if is_wanted && project.is_compiled(path, target) {
                *sources.entry(path.as_path()).or_default() |= *is_certain;
            }
        }
        sources
    }

    /// Without the language, CMake lists a `.cu` file and does not compile it. Code that was not read may enable it.
    fn may_have_cuda_language(&self, project: &ProjectTargets) -> bool {
        let has_unread_code = self.has_unknown_include
            || project.has_foreign_target
            || !self.reading.fetched.is_empty();
        let uses_find_cuda = project
            .targets
            .iter()
            .any(|target| target.kind == Kind::FindCuda);
        self.has_cuda_language || !self.has_project || has_unread_code && !uses_find_cuda
    }

    /// A source that may have been moved from one list to another may be compiled only where it has the flag.
    fn doubt_second_compiles(&mut self, doubtful: &[usize]) {
        let compiles = &mut self.reading.compiles;
        let mut flags = FxHashMap::default();
        for compile in compiles.iter() {
            let flag = compile.flags.iter().find(|flag| is_line_flag(&flag.word));
            flags.extend(flag.map(|flag| (compile.sources[0].clone(), flag.word.clone())));
        }
        for &index in doubtful {
            let compile = &mut compiles[index];
            if !compile.may_have_lines()
                && let Some(word) = flags.get(&compile.sources[0])
            {
                compile.flags.push(DeclaredFlag {
                    word: word.clone(),
                    is_certain: false,
                });
            }
        }
    }

    fn cuda_options(&mut self, list: &Word) -> Vec<DeclaredFlag> {
        let list = self.generate(list, "CUDA");
        options(&list).collect()
    }

    /// `for_all` is the edit that gives the flag to every target of CMake's CUDA language.
    fn placement(
        &self,
        project: &ProjectTargets,
        target: &CmakeTarget,
        for_all: &Edit,
    ) -> Placement {
        let mut place = Placement {
            span: target.span.clone(),
            discards_flag: false,
            label: "for this target".into(),
            openings: Vec::new(),
            help: None,
        };
        let mut discard = target.discard.as_ref();
        match target.kind {
            Kind::Language | Kind::Interface => {
                discard =
                    discard.or_else(|| self.discard_above(&target.folder, "CMAKE_CUDA_FLAGS"));
                place.openings.extend(discard.and_then(Discard::opening));
                // With one preset, the project's text is the better place, because it serves every build.
                if self.reading.is_one_of_several && self.preset_opening.is_some() {
                    place.openings.extend(self.preset_opening.clone());
                    place.help = Some(
                        "add `-lineinfo` to `CMAKE_CUDA_FLAGS` in the preset's `cacheVariables`",
                    );
                }
                place.openings.push(for_all.clone());
            }
            Kind::FindCuda => {
                discard = self.discard_above(&target.folder, "CUDA_NVCC_FLAGS");
                let after_package = project.find_cuda.as_ref();
                place
                    .openings
                    .extend(after_package.map(|call| line_after(call, FIND_CUDA_FLAG)));
                place.help = Some(
                    "add `list(APPEND CUDA_NVCC_FLAGS -lineinfo)` before the target; FindCUDA ignores CMAKE_CUDA_FLAGS",
                );
            }
            Kind::Custom => {
                place.label = "in this custom command".into();
                place.help = Some(
                    "add `-lineinfo` to the custom command, which does not get CMake's CUDA flags",
                );
            }
        }
        place.openings.extend(target.own_edit.clone());
        if let Some(discard) = discard {
            place.span = discard.call.clone();
            place.discards_flag = true;
            place.label = format!(
                "after this call, which replaces the value of `{}`",
                discard.holder
            );
            place.help = Some(
                "keep the earlier value, which has `-lineinfo`: append to it instead of replacing it",
            );
        }
        place
    }
}

fn all_options(target: &CmakeTarget, inherited: &Inherited) -> Word {
    let mut all = vec![target.flags.clone().unwrap_or_default()];
    if target.kind == Kind::Language {
        let given = target
            .compile_flags
            .iter()
            .chain(&target.own.options)
            .chain(&inherited.options);
        all.extend(given.map(|one| one.for_target(target)));
    }
    list(&all)
}

fn source_options(project: &ProjectTargets, target: &CmakeTarget, path: &Path) -> Word {
    let properties = project
        .sources
        .get(&(path.to_owned(), target.folder.clone()));
    let Some(properties) =
        properties.filter(|own| !own.options.is_empty() && target.kind == Kind::Language)
    else {
        return Word::default();
    };
    let given = properties.options.values().flatten();
    list(&given.map(|one| one.for_target(target)).collect::<Vec<_>>())
}
