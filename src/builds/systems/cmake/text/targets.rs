//! Records CMake targets with their sources and options, and turns them into compiles.

use super::CmakeEvaluator;
use super::discards::Discard;
use super::flow::IndexedListfile;
use super::value::{items, joined, options, possibly, unmarked};
use crate::base::{Edit, Span, UNKNOWN, Word};
use crate::builds::eval::flags::{DeclaredFlag, mentions, relevant, unjudged};
use crate::builds::eval::forking::Slot;
use crate::builds::eval::reading::{Compile, Placement};
use crate::builds::systems::cmake::insertion::{
    compiler_of, line_after, line_before, project_edit,
};
use crate::builds::systems::cmake::listfile::ListfileCall;
use crate::toolchain::is_cu_file;
use crate::toolchain::{Compiler, is_line_flag, mentions_line_flag};
use indexmap::{IndexMap, IndexSet};
use regex::regex;
use rustc_hash::FxBuildHasher;
use rustc_hash::{FxHashMap, FxHashSet};
use std::hash::BuildHasher;
use std::path::PathBuf;
use std::sync::Arc;

pub(super) const GUARDED_FLAG: &str = "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>";
pub(super) const FIND_CUDA_FLAG: &str = "list(APPEND CUDA_NVCC_FLAGS -lineinfo)";

#[derive(Default)]
pub(super) struct ProjectTargets {
    pub targets: Vec<CmakeTarget>,
    by_name: FxHashMap<String, Vec<usize>>,
    /// The files that are compiled as CUDA whatever their extension.
    as_cuda: FxHashSet<PathBuf>,
    /// The values of each source's properties that hold flags.
    source_options: FxHashMap<PathBuf, IndexMap<String, Vec<Conditional>>>,
    /// The first `find_package(CUDA)`.
    find_cuda: Option<Span>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Language,
    FindCuda,
    Custom,
}

/// A value, with the branches that must run for it to be set.
#[derive(Clone)]
struct Conditional {
    value: Word,
    branches: Vec<usize>,
}

pub(super) struct CmakeTarget {
    kind: Kind,
    /// The call that a user would recognize as its definition.
    span: Span,
    folder: PathBuf,
    /// The call that replaced its options, if they had the line flag.
    discard: Option<Discard>,
    /// The edit that gives only this target the flag.
    own_edit: Option<Edit>,
    branches: Vec<usize>,
    sources: Vec<PathBuf>,
    /// The flags of its directory. For CMake's CUDA language they are known only at its end.
    flags: Option<Word>,
    options: Vec<Conditional>,
    interface: Vec<Conditional>,
    links: Vec<Conditional>,
    interface_links: Vec<Conditional>,
}

impl Conditional {
    /// Drops the earlier values that this one is certain to replace, and makes the others possible.
    fn replace(&self, earlier: &mut Vec<Self>) {
        earlier.retain(|old| !old.branches.starts_with(&self.branches));
        for old in earlier {
            old.value = possibly(&old.value);
        }
    }

    fn for_target(&self, target: &CmakeTarget) -> Word {
        if target.branches.starts_with(&self.branches) {
            self.value.clone()
        } else {
            possibly(&self.value)
        }
    }
}

fn after<'w>(keyword: &str, values: &'w [Word]) -> &'w [Word] {
    let at = values.iter().position(|word| word == keyword);
    at.map_or(&[], |at| &values[at + 1..])
}

impl CmakeEvaluator<'_> {
    /// `None` if this is not a command for targets.
    pub(super) fn target_command(
        &mut self,
        name: &str,
        values: &[Word],
        call: &ListfileCall,
    ) -> Option<()> {
        let list = |values: &[Word]| joined(values.iter().cloned(), ";");
        match (name, values) {
            ("add_library" | "add_executable", [alias, keyword, real]) if keyword == "ALIAS" => {
                let known = self.project.by_name.get(real.as_str()).cloned();
                self.project
                    .by_name
                    .insert(alias.as_str().to_owned(), known.unwrap_or_default());
            }
            ("add_library" | "add_executable", [target, sources @ ..]) => {
                self.add_target(Kind::Language, Some(target), sources, call);
            }
            (
                "cuda_add_library"
                | "cuda_add_executable"
                | "cuda_wrap_srcs"
                | "cuda_compile"
                | "cuda_compile_ptx"
                | "cuda_compile_fatbin"
                | "cuda_compile_cubin",
                [target, rest @ ..],
            ) => {
                let own = after("OPTIONS", rest);
                let index = self.add_target(
                    Kind::FindCuda,
                    Some(target),
                    &rest[..rest.len() - own.len()],
                    call,
                );
                let (always, by_configuration) =
                    own.split_at(own.iter().position(is_configuration).unwrap_or(own.len()));
                let flags = [
                    self.flags("CUDA_NVCC_FLAGS"),
                    list(always),
                    possibly(&list(by_configuration)),
                ];
                self.project.targets[index].flags = Some(list(&flags));
            }
            ("get_directory_property" | "get_property" | "get_target_property", _) => {
                self.note_read_options(name, values);
                return None;
            }
            ("add_custom_command" | "add_custom_target", _) => self.custom_commands(values, call),
            ("add_compile_options" | "add_definitions", _) => {
                self.add_directory_options(list(values), true)
            }
            ("target_sources", [target, sources @ ..]) => {
                let sources = self.sources(sources, call);
                self.change(target, &mut |target| {
                    target.sources.extend_from_slice(&sources)
                });
            }
            ("target_compile_options" | "target_link_libraries", [target, rest @ ..]) => {
                self.add_requirements(target, rest, name == "target_link_libraries");
            }
            (
                "set_target_properties"
                | "set_source_files_properties"
                | "set_directory_properties",
                _,
            ) => {
                let pairs = after("PROPERTIES", values);
                let owners = &values[..(values.len() - pairs.len()).saturating_sub(1)];
                let kind = name
                    .split('_')
                    .nth(1)
                    .unwrap_or_default()
                    .to_ascii_uppercase();
                for pair in pairs.chunks_exact(2) {
                    self.property(&kind, owners, &pair[0], pair[1].clone(), false);
                    self.note_replaced_options(&pair[0], owners, call);
                }
            }
            ("set_property", [kind, rest @ ..])
                if let [property, given @ ..] = after("PROPERTY", rest) =>
            {
                let owners = &rest[..rest.len() - given.len() - 2];
                let appends = owners.iter().any(|word| word.starts_with("APPEND"));
                self.property(kind, owners, property, list(given), appends);
                if !appends {
                    self.note_replaced_options(property, owners, call);
                }
            }
            _ => return None,
        }
        Some(())
    }

    /// A command of a package that gets CUDA sources is taken to define a target for them.
    pub(super) fn foreign_target(&mut self, values: &[Word], call: &ListfileCall) -> Option<()> {
        values.iter().find(|word| is_cu_file(word))?;
        let name = after("NAME", values).first().or(values.first());
        self.add_target(Kind::Language, name, values, call);
        let assumption = format!(
            "`{}` defines a target, and adds no flag that affects line information",
            call.name
        );
        self.reading.coverage.assume(assumption);
        Some(())
    }

    /// Options that a project reads back usually go to a command that cannot take a CUDA flag.
    fn note_read_options(&mut self, command: &str, values: &[Word]) {
        if !values.iter().any(|word| word == "COMPILE_OPTIONS") {
            return;
        }
        let mut lists = Vec::new();
        if command == "get_directory_property" || values.iter().any(|word| word == "DIRECTORY") {
            lists.extend(self.directory_options());
        }
        for name in values {
            self.change(name, &mut |target| {
                lists.extend(target.options.iter().map(|one| one.value.clone()))
            });
        }
        self.reading.stray_flags += lists.iter().filter(|list| mentions_line_flag(list)).count();
    }

    /// A flag that a target got before this call is lost, so its own edit must come after the call.
    fn note_replaced_options(&mut self, property: &str, targets: &[Word], call: &ListfileCall) {
        if property != "COMPILE_OPTIONS" || self.caller.is_some() || call.repeats {
            return;
        }
        for name in targets {
            let edit = line_after(
                &call.span,
                &format!(
                    "target_compile_options({} PRIVATE {GUARDED_FLAG})",
                    name.as_str()
                ),
            );
            self.change(name, &mut |target| {
                if target.kind == Kind::Language {
                    target.own_edit = Some(edit.clone());
                }
            });
        }
    }

    fn conditional(&mut self, value: Word) -> Conditional {
        self.budget.spend(1 + self.branches.len() / 8);
        Conditional {
            value,
            branches: self.branches.clone(),
        }
    }

    pub(super) fn has_target(&self, name: &str) -> Option<bool> {
        let mut targets = self.project.by_name.get(name)?.iter();
        if !targets.any(|&at| {
            self.branches
                .starts_with(&self.project.targets[at].branches)
        }) {
            return None;
        }
        Some(true)
    }

    fn change(&mut self, name: &Word, change: &mut dyn FnMut(&mut CmakeTarget)) -> bool {
        let found = self.project.by_name.get(unmarked(name).word.as_str());
        // Targets whose names are unknown cannot be told apart, and the last one is the likeliest.
        let found = found.map_or(&[][..], |all| {
            &all[if name.is_known() {
                0
            } else {
                all.len().saturating_sub(1)
            }..]
        });
        self.budget.spend(8 * found.len());
        for &at in found {
            change(&mut self.project.targets[at]);
        }
        !found.is_empty()
    }

    fn add_target(
        &mut self,
        kind: Kind,
        name: Option<&Word>,
        sources: &[Word],
        call: &ListfileCall,
    ) -> usize {
        let sources = self.sources(sources, call);
        let is_direct = self.caller.is_none() && !call.repeats;
        let own_edit = match kind {
            Kind::Language => {
                if is_direct && call.name.starts_with("add_") {
                    Some(line_after(
                        &call.span,
                        &format!(
                            "target_compile_options({} PRIVATE {GUARDED_FLAG})",
                            call.first()
                        ),
                    ))
                } else {
                    None
                }
            }
            Kind::FindCuda => Some(line_before(&call.span, FIND_CUDA_FLAG)),
            Kind::Custom => compiler_of(call).map(|compiler| {
                let end = compiler.end
                    + usize::from(compiler.source.text[compiler.end..].starts_with('"'));
                compiler.source.span(end..end).replaced_by(" -lineinfo")
            }),
        };
        let inherited = self.directory_options();
        let options = match inherited {
            Some(value) if kind == Kind::Language => vec![self.conditional(value)],
            _ => Vec::new(),
        };
        let index = self.project.targets.len();
        if let Some(name) = name {
            let name = unmarked(name).word.as_str().to_owned();
            self.project.by_name.entry(name).or_default().push(index);
        }
        self.budget.spend(16);
        self.project.targets.push(CmakeTarget {
            kind,
            span: self.caller.clone().unwrap_or_else(|| call.span.clone()),
            folder: self.path(".").unwrap_or_default(),
            discard: None,
            own_edit,
            branches: self.branches.clone(),
            sources,
            flags: None,
            options,
            interface: Vec::new(),
            links: Vec::new(),
            interface_links: Vec::new(),
        });
        index
    }

    /// The files that `names` lists. A CUDA source whose name is unknown stands as the file of `call`.
    fn sources(&mut self, names: &[Word], call: &ListfileCall) -> Vec<PathBuf> {
        let list = self.generate(&joined(names.iter().cloned(), ";"), "CUDA");
        let mut found = Vec::new();
        for name in items(&list).iter().map(|item| unmarked(item).word) {
            match self.path(&name) {
                Some(path) if name.contains('.') => found.push(path),
                None if is_cu_file(&name) => {
                    found.push(call.span.source.path.clone());
                    self.project.as_cuda.insert(call.span.source.path.clone());
                }
                None if name.ends_with(UNKNOWN) => self.note_unknown_sources(call),
                _ => {}
            }
        }
        self.budget.spend(2 * found.len());
        found
    }

    /// Notes a call that may compile sources which are not known, unless they all get the flag.
    pub(super) fn note_unknown_sources(&mut self, call: &ListfileCall) {
        let of_directory = self.directory_options();
        let all = joined(
            [
                self.flags("CMAKE_CUDA_FLAGS"),
                of_directory.unwrap_or_default(),
            ],
            ";",
        );
        let all = self.generate(&all, "CUDA");
        if !options(&all).any(|flag| flag.is_certain && is_line_flag(&flag.word)) {
            self.reading
                .unknown_sources
                .get_or_insert_with(|| call.span.clone());
        }
    }

    pub(super) fn note_find_cuda(&mut self, package: &str, call: &ListfileCall) {
        if package == "CUDA" && self.caller.is_none() {
            self.project
                .find_cuda
                .get_or_insert_with(|| call.span.clone());
        }
    }

    fn custom_commands(&mut self, values: &[Word], call: &ListfileCall) {
        for command in values.split(|word| word == "COMMAND").skip(1) {
            let command = command
                .split(is_custom_command_keyword)
                .next()
                .unwrap_or_default();
            let is_nvcc =
                |word: &Word| Compiler::named(&unmarked(word).word) == Some(Compiler::Nvcc);
            let Some(at) = command.iter().position(is_nvcc) else {
                self.escape(command);
                continue;
            };
            let sources = command[at + 1..]
                .iter()
                .filter(|word| is_cu_file(word) || word.ends_with(UNKNOWN));
            let index = self.add_target(
                Kind::Custom,
                None,
                &sources.cloned().collect::<Vec<_>>(),
                call,
            );
            self.project.targets[index].flags =
                Some(joined(command[at + 1..].iter().cloned(), ";"));
        }
    }

    fn add_directory_options(&mut self, added: Word, appends: bool) {
        let old = self.directory_options();
        let all = match old {
            Some(old) if appends => joined([old, added], ";"),
            _ => joined([added], ";"),
        };
        self.budget.spend(1 + all.memory() / 64);
        self.variables
            .set_slot(self.directory, Slot::DirectoryOptions, Some(all));
    }

    fn directory_options(&self) -> Option<Word> {
        self.variables
            .slot(self.directory, &Slot::DirectoryOptions)?
            .clone()
    }

    fn add_requirements(&mut self, name: &Word, values: &[Word], are_links: bool) {
        let mut own = Vec::new();
        let mut passed_on = Vec::new();
        let mut visibility = "PUBLIC";
        for word in values {
            if matches!(word.as_str(), "PUBLIC" | "PRIVATE" | "INTERFACE") {
                visibility = word;
                continue;
            }
            if visibility != "INTERFACE" {
                own.push(word.clone());
            }
            if visibility != "PRIVATE" {
                passed_on.push(word.clone());
            }
        }
        let [own, passed_on] = [own, passed_on].map(|words| self.conditional(joined(words, ";")));
        let is_known = self.change(name, &mut |target| {
            let lists = if are_links {
                [&mut target.links, &mut target.interface_links]
            } else {
                [&mut target.options, &mut target.interface]
            };
            for (list, value) in lists.into_iter().zip([&own, &passed_on]) {
                if !value.value.is_empty() {
                    list.push(value.clone());
                }
            }
        });
        if !is_known {
            self.escape(values);
        }
    }

    fn property(&mut self, kind: &str, owners: &[Word], name: &str, value: Word, appends: bool) {
        let given = self.conditional(value.clone());
        self.budget.spend(owners.len());
        match (kind, name) {
            ("SOURCE", "LANGUAGE") if value == *"CUDA" => {
                self.project.as_cuda.extend(self.source_paths(owners))
            }
            ("SOURCE", "CUDA_SOURCE_PROPERTY_FORMAT") => {
                self.project.as_cuda.extend(self.source_paths(owners))
            }
            ("SOURCE", "COMPILE_FLAGS" | "COMPILE_OPTIONS") => {
                for path in self.source_paths(owners) {
                    let properties = self.project.source_options.entry(path).or_default();
                    let values = properties.entry(name.to_owned()).or_default();
                    self.budget.spend(values.len());
                    if !appends {
                        given.replace(values);
                    }
                    values.push(given.clone());
                }
            }
            ("CACHE", "STRINGS") if owners.iter().any(|owner| owner == "CMAKE_BUILD_TYPE") => {
                self.listed_types
                    .extend(items(&value).iter().map(|name| name.as_str().to_owned()));
            }
            ("DIRECTORY", "COMPILE_OPTIONS") => self.add_directory_options(value, appends),
            ("TARGET", "COMPILE_FLAGS" | "COMPILE_OPTIONS" | "INTERFACE_COMPILE_OPTIONS") => {
                for owner in owners {
                    if !appends && name == "COMPILE_OPTIONS" && !mentions_line_flag(&value) {
                        self.note_discarded_options(owner);
                    }
                    self.change(owner, &mut |target| {
                        let is_certain = target.branches.starts_with(&given.branches);
                        let list = if name.starts_with('I') {
                            &mut target.interface
                        } else {
                            &mut target.options
                        };
                        if !appends && name != "COMPILE_FLAGS" {
                            if is_certain {
                                list.clear();
                            }
                            for old in list.iter_mut() {
                                old.value = possibly(&old.value);
                            }
                        }
                        list.push(given.clone());
                    });
                }
            }
            _ => self.escape(&[value]),
        }
    }

    fn note_discarded_options(&mut self, name: &Word) {
        let mut old = Vec::new();
        self.change(name, &mut |target| {
            old.extend(target.options.iter().map(|one| one.value.clone()))
        });
        if let Some(discard) = self.discard_of(&joined(old, ";"), "COMPILE_OPTIONS") {
            self.change(name, &mut |target| target.discard = Some(discard.clone()));
            self.record_discard(discard);
        }
    }

    fn source_paths(&self, owners: &[Word]) -> Vec<PathBuf> {
        owners
            .iter()
            .flat_map(items)
            .filter_map(|name| self.path(&unmarked(&name).word))
            .collect()
    }

    /// The value of a flags variable, with that of the build type.
    fn flags(&self, variable: &str) -> Word {
        let build_type = Word::plain(self.value("CMAKE_BUILD_TYPE").to_ascii_uppercase());
        let of_type = options(&build_type).map(|name| {
            let flags = self.value(&format!("{variable}_{}", name.word.as_str()));
            if name.is_certain {
                flags
            } else {
                possibly(&flags)
            }
        });
        joined([self.value(variable)].into_iter().chain(of_type), ";")
    }

    /// CMake reads `CMAKE_CUDA_FLAGS` at the end of a directory, for all of its targets.
    pub(super) fn end_directory(&mut self, first_target: usize) {
        let flags = self.flags("CMAKE_CUDA_FLAGS");
        // They reach this directory's targets and no others, even if it has none with CUDA.
        self.followed
            .extend(mentions(&flags).filter_map(|flag| flag.span()));
        self.budget.spend(self.project.targets.len() - first_target);
        for target in &mut self.project.targets[first_target..] {
            target.flags.get_or_insert_with(|| flags.clone());
        }
    }

    /// The options of a target, with those that the libraries it links pass on.
    fn all_options(&mut self, project: &ProjectTargets, target: &CmakeTarget) -> Word {
        let mut all: Vec<_> = target
            .options
            .iter()
            .map(|one| one.for_target(target))
            .collect();
        let mut pending: Vec<_> = target
            .links
            .iter()
            .map(|one| one.for_target(target))
            .collect();
        let mut seen = FxHashSet::default();
        while let Some(names) = pending.pop()
            && !self.budget.is_exhausted()
        {
            for name in options(&self.generate(&names, "CUDA")) {
                self.budget.spend(1);
                let libraries = project
                    .by_name
                    .get(name.word.as_str())
                    .into_iter()
                    .flatten();
                for &at in libraries.filter(|&&at| seen.insert((at, name.is_certain))) {
                    let library = &project.targets[at];
                    let passed = |one: &Conditional| {
                        if name.is_certain {
                            one.for_target(target)
                        } else {
                            possibly(&one.value)
                        }
                    };
                    self.budget
                        .spend(library.interface.len() + library.interface_links.len());
                    all.extend(library.interface.iter().map(passed));
                    pending.extend(library.interface_links.iter().map(passed));
                }
            }
        }
        self.budget.spend(
            all.iter()
                .map(|options| options.memory() / 64)
                .sum::<usize>(),
        );
        joined(
            all.into_iter().take_while(|_| !self.budget.is_exhausted()),
            ";",
        )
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
            Kind::Language => {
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

    pub(super) fn add_compiles(&mut self, top: &IndexedListfile) {
        let project = std::mem::take(&mut self.project);
        let for_all = project_edit(&top.file, GUARDED_FLAG);
        for target in &project.targets {
            let is_cuda = |path: &&PathBuf| {
                is_cu_file(&path.to_string_lossy()) || project.as_cuda.contains(*path)
            };
            let is_wanted = |path: &&PathBuf| {
                self.request
                    .only_under
                    .iter()
                    .all(|folder| path.starts_with(folder))
            };
            let sources: IndexSet<_> = target
                .sources
                .iter()
                .filter(is_cuda)
                .filter(is_wanted)
                .cloned()
                .collect();
            if sources.is_empty() || self.budget.is_exhausted() {
                continue;
            }
            let mut list = target.flags.clone().unwrap_or_default();
            if target.kind == Kind::Language {
                list.append(";", &self.all_options(&project, target));
            }
            let place = Arc::new(self.placement(&project, target, &for_all));
            let all = self.cuda_options(&list);
            // CMake adds flags of its own for each build type.
            let build_type = self.value("CMAKE_BUILD_TYPE");
            let others = FxBuildHasher.hash_one((unjudged(&all), build_type.as_str()));
            let flags = relevant(all);
            for source in sources {
                let own = if target.kind == Kind::Language {
                    project.source_options.get(&source)
                } else {
                    None
                };
                let own = joined(
                    own.into_iter()
                        .flat_map(IndexMap::values)
                        .flatten()
                        .map(|one| one.for_target(target)),
                    ";",
                );
                self.budget.spend(32 + 4 * flags.len());
                if self.budget.is_exhausted() {
                    return;
                }
                let flags = [flags.clone(), relevant(self.cuda_options(&own))].concat();
                self.reading
                    .other_arguments
                    .insert(self.reading.compiles.len(), others);
                self.reading.compiles.push(Compile {
                    sources: vec![source],
                    flags,
                    has_targets: false,
                    place: place.clone(),
                });
            }
        }
    }
}

fn is_configuration(word: &Word) -> bool {
    regex!("^(DEBUG|RELEASE|MINSIZEREL|RELWITHDEBINFO)$").is_match(word)
}

fn is_custom_command_keyword(word: &Word) -> bool {
    regex!("^(COMMAND|DEPENDS|MAIN_DEPENDENCY|IMPLICIT_DEPENDS|OUTPUT|COMMENT|SOURCES|WORKING_DIRECTORY|BYPRODUCTS|VERBATIM)$").is_match(word)
}
