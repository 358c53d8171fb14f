//! Records CMake targets with their sources, options and links.

use super::CmakeEvaluator;
use super::discards::Discard;
use super::properties::SourceProperties;
use super::value::{items, joined, options, possibly, unmarked};
use crate::base::{Edit, Span, UNKNOWN, Word};
use crate::builds::eval::forking::Slot;
use crate::builds::systems::cmake::insertion::{compiler_of, line_after, line_before};
use crate::builds::systems::cmake::listfile::ListfileCall;
use crate::toolchain::{Compiler, is_cu_file, is_line_flag};
use regex::regex;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::PathBuf;

pub(super) const GUARDED_FLAG: &str = "$<$<COMPILE_LANGUAGE:CUDA>:-lineinfo>";
pub(super) const FIND_CUDA_FLAG: &str = "list(APPEND CUDA_NVCC_FLAGS -lineinfo)";

#[derive(Default)]
pub(super) struct ProjectTargets {
    pub targets: Vec<CmakeTarget>,
    pub by_name: FxHashMap<String, Vec<usize>>,
    /// By a source, and the folder whose targets see the properties.
    pub sources: FxHashMap<(PathBuf, PathBuf), SourceProperties>,
    /// The sources that some folder compiles as CUDA, whatever their extension.
    pub with_language: FxHashSet<PathBuf>,
    /// The CMake files that stand for CUDA sources whose names are unknown.
    pub stand_ins: FxHashSet<PathBuf>,
    /// The first `find_package(CUDA)`.
    pub find_cuda: Option<Span>,
    /// Whether a command that is not modeled got CUDA sources.
    pub has_foreign_target: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Language,
    /// An interface or imported library, which compiles nothing.
    Interface,
    FindCuda,
    Custom,
}

/// A value, with the branches that must run for it to be set.
#[derive(Clone)]
pub(super) struct Conditional {
    pub value: Word,
    pub branches: Vec<usize>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct ListedSource {
    pub path: PathBuf,
    /// Otherwise the list that it is in may lack it.
    pub is_certain: bool,
}

/// What a target has for itself, or what it passes on to those that link it.
#[derive(Default)]
pub(super) struct Requirements {
    pub sources: Vec<ListedSource>,
    pub options: Vec<Conditional>,
    pub links: Vec<Conditional>,
}

pub(super) struct CmakeTarget {
    pub kind: Kind,
    /// The call that a user would recognize as its definition.
    pub span: Span,
    pub folder: PathBuf,
    /// The call that replaced its options, if they had the line flag.
    pub discard: Option<Discard>,
    /// The edit that gives only this target the flag.
    pub own_edit: Option<Edit>,
    pub branches: Vec<usize>,
    /// The flags of its directory. For CMake's CUDA language they are known only at its end.
    pub flags: Option<Word>,
    /// The values of `COMPILE_FLAGS`.
    pub compile_flags: Vec<Conditional>,
    pub own: Requirements,
    pub passed_on: Requirements,
}

impl Conditional {
    /// Drops the earlier values that this one is certain to replace, and makes the others possible.
    pub(super) fn replace(&self, earlier: &mut Vec<Self>) {
        earlier.retain(|old| !old.branches.starts_with(&self.branches));
        for old in earlier {
            old.value = possibly(&old.value);
        }
    }

    pub(super) fn for_target(&self, target: &CmakeTarget) -> Word {
        if target.branches.starts_with(&self.branches) {
            self.value.clone()
        } else {
            possibly(&self.value)
        }
    }
}

pub(super) fn after<'w>(keyword: &str, values: &'w [Word]) -> &'w [Word] {
    let at = values.iter().position(|word| word == keyword);
    at.map_or(&[], |at| &values[at + 1..])
}

pub(super) fn list(values: &[Word]) -> Word {
    joined(values.iter().cloned(), ";")
}

/// Splits the arguments of a `target_` command into those for the target and those for its users.
fn by_visibility(values: &[Word]) -> [Vec<Word>; 2] {
    let mut own = Vec::new();
    let mut passed_on = Vec::new();
    let mut visibility = "PUBLIC";
    for word in values {
        if regex!("^(LINK_)?(PUBLIC|PRIVATE|INTERFACE)(_LIBRARIES)?$").is_match(word) {
            visibility = word;
            continue;
        }
        if !visibility.contains("INTERFACE") {
            own.push(word.clone());
        }
        if !visibility.contains("PRIVATE") {
            passed_on.push(word.clone());
        }
    }
    [own, passed_on]
}

/// Turns the keywords `debug`, `optimized` and `general` in a list of libraries into generator expressions.
fn by_build_type(values: &[Word]) -> Vec<Word> {
    let mut kept = Vec::new();
    let mut keyword = "";
    for word in values {
        match std::mem::take(&mut keyword) {
            _ if matches!(word.as_str(), "debug" | "optimized" | "general") => keyword = word,
            "debug" => kept.push(Word::plain(format!("$<$<CONFIG:Debug>:{}>", word.as_str()))),
            "optimized" => kept.push(Word::plain(format!(
                "$<$<NOT:$<CONFIG:Debug>>:{}>",
                word.as_str()
            ))),
            _ => kept.push(word.clone()),
        }
    }
    kept
}

impl CmakeEvaluator<'_> {
    /// `None` if this is not a command for targets.
    pub(super) fn target_command(
        &mut self,
        name: &str,
        values: &[Word],
        call: &ListfileCall,
    ) -> Option<()> {
        match (name, values) {
            ("add_library" | "add_executable", [alias, keyword, real]) if keyword == "ALIAS" => {
                let known = self.project.by_name.get(real.as_str()).cloned();
                self.project
                    .by_name
                    .insert(alias.as_str().to_owned(), known.unwrap_or_default());
            }
            ("add_library" | "add_executable", [target, rest @ ..]) => {
                let compiles_nothing = rest
                    .iter()
                    .take(2)
                    .any(|word| word == "INTERFACE" || word == "IMPORTED");
                let kind = if compiles_nothing {
                    Kind::Interface
                } else {
                    Kind::Language
                };
                self.add_target(kind, Some(target), rest, call);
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
            ) => self.find_cuda_target(target, rest, call),
            ("add_custom_command" | "add_custom_target", _) => self.custom_commands(values, call),
            ("add_compile_options", _) => {
                self.append_to_directory(Slot::DirectoryOptions, list(values))
            }
            ("add_definitions", _) => {
                self.append_to_directory(Slot::DirectoryDefinitions, list(values))
            }
            ("remove_definitions", _) => {
                let mut kept = items(&self.of_directory(&Slot::DirectoryDefinitions));
                kept.retain(|flag| {
                    !values
                        .iter()
                        .any(|removed| removed.as_str() == flag.as_str())
                });
                self.set_for_directory(Slot::DirectoryDefinitions, list(&kept));
            }
            ("link_libraries", _) => {
                let links = by_build_type(values);
                self.append_to_directory(Slot::DirectoryLinks, list(&links));
            }
            ("target_sources", [target, rest @ ..]) => {
                // The files of a set are headers or modules.
                let listed = rest
                    .split(|word| word == "FILE_SET")
                    .next()
                    .unwrap_or_default();
                let [own, passed_on] =
                    by_visibility(listed).map(|names| self.sources(&names, call));
                self.change(target, &mut |target| {
                    target.own.sources.extend_from_slice(&own);
                    target.passed_on.sources.extend_from_slice(&passed_on);
                });
            }
            ("target_compile_options", [target, rest @ ..]) => {
                self.add_requirements(target, rest, |all| &mut all.options)
            }
            ("target_link_libraries", [target, rest @ ..]) => {
                let links = by_build_type(rest);
                self.add_requirements(target, &links, |all| &mut all.links);
            }
            _ => return self.property_command(name, values, call),
        }
        Some(())
    }

    fn find_cuda_target(&mut self, name: &Word, rest: &[Word], call: &ListfileCall) {
        let own = after("OPTIONS", rest);
        let index = self.add_target(
            Kind::FindCuda,
            Some(name),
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

    /// A command of a package that gets CUDA sources is taken to define a target for them.
    pub(super) fn foreign_target(&mut self, values: &[Word], call: &ListfileCall) -> Option<()> {
        values.iter().find(|word| is_cu_file(word))?;
        self.project.has_foreign_target = true;
        let name = after("NAME", values).first().or(values.first());
        self.add_target(Kind::Language, name, values, call);
        let assumption = format!(
            "`{}` defines a target, and adds no flag that affects line information",
            call.name
        );
        self.reading.coverage.assume(assumption);
        Some(())
    }

    pub(super) fn conditional(&mut self, value: Word) -> Conditional {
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

    pub(super) fn change(&mut self, name: &Word, change: &mut dyn FnMut(&mut CmakeTarget)) -> bool {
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
        let mut own = Requirements {
            sources: self.sources(sources, call),
            ..Requirements::default()
        };
        if kind == Kind::Language {
            for (list, slot) in [
                (&mut own.options, Slot::DirectoryOptions),
                (&mut own.links, Slot::DirectoryLinks),
            ] {
                let inherited = self.of_directory(&slot);
                if !inherited.is_empty() {
                    list.push(self.conditional(inherited));
                }
            }
        }
        let passed_on = Requirements {
            links: own.links.clone(),
            ..Requirements::default()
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
            own_edit: self.own_edit(kind, call),
            branches: self.branches.clone(),
            flags: None,
            compile_flags: Vec::new(),
            own,
            passed_on,
        });
        index
    }

    fn own_edit(&self, kind: Kind, call: &ListfileCall) -> Option<Edit> {
        match kind {
            Kind::Language
                if self.caller.is_none() && !call.repeats && call.name.starts_with("add_") =>
            {
                Some(options_after(call, call.first()))
            }
            Kind::Language | Kind::Interface => None,
            Kind::FindCuda => Some(line_before(&call.span, FIND_CUDA_FLAG)),
            Kind::Custom => {
                let compiler = compiler_of(call)?;
                let end = compiler.end
                    + usize::from(compiler.source.text[compiler.end..].starts_with('"'));
                Some(compiler.source.span(end..end).replaced_by(" -lineinfo"))
            }
        }
    }

    /// The files that `names` lists. A CUDA source whose name is unknown stands as the file of `call`.
    pub(super) fn sources(&mut self, names: &[Word], call: &ListfileCall) -> Vec<ListedSource> {
        let mut found = Vec::new();
        for item in items(&self.generate(&list(names), "CUDA")) {
            let name = unmarked(&item);
            let path = match self.path(&name.word) {
                Some(path) if name.word.contains('.') => path,
                None if is_cu_file(&name.word) => {
                    self.project.stand_ins.insert(call.span.source.path.clone());
                    call.span.source.path.clone()
                }
                None if name.word.ends_with(UNKNOWN) => {
                    self.note_unknown_sources(call);
                    continue;
                }
                _ => continue,
            };
            found.push(ListedSource {
                path,
                is_certain: name.is_certain,
            });
        }
        self.budget.spend(2 * found.len());
        found
    }

    /// Notes a call that may compile sources which are not known, unless they all get the flag.
    pub(super) fn note_unknown_sources(&mut self, call: &ListfileCall) {
        if self.reading.unknown_sources.is_some() {
            return;
        }
        let all = list(&[
            self.flags("CMAKE_CUDA_FLAGS"),
            self.of_directory(&Slot::DirectoryOptions),
        ]);
        let all = self.generate(&all, "CUDA");
        if !options(&all).any(|flag| flag.is_certain && is_line_flag(&flag.word)) {
            self.reading.unknown_sources = Some(call.span.clone());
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

    pub(super) fn of_directory(&self, slot: &Slot) -> Word {
        let value = self.variables.slot(self.directory, slot).cloned();
        value.flatten().unwrap_or_default()
    }

    pub(super) fn set_for_directory(&mut self, slot: Slot, value: Word) {
        self.budget.spend(1 + value.memory() / 64);
        self.variables.set_slot(self.directory, slot, Some(value));
    }

    pub(super) fn append_to_directory(&mut self, slot: Slot, added: Word) {
        let old = self.of_directory(&slot);
        self.set_for_directory(
            slot,
            if old.is_empty() {
                added
            } else {
                list(&[old, added])
            },
        );
    }

    fn add_requirements(
        &mut self,
        name: &Word,
        values: &[Word],
        part: fn(&mut Requirements) -> &mut Vec<Conditional>,
    ) {
        let [own, passed_on] = by_visibility(values).map(|words| self.conditional(list(&words)));
        let is_known = self.change(name, &mut |target| {
            for (all, value) in [(&mut target.own, &own), (&mut target.passed_on, &passed_on)] {
                if !value.value.is_empty() {
                    part(all).push(value.clone());
                }
            }
        });
        if !is_known {
            self.escape(values);
        }
    }

    /// The value of a flags variable, with that of the build type.
    pub(super) fn flags(&self, variable: &str) -> Word {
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
        let flags = list(&[
            self.flags("CMAKE_CUDA_FLAGS"),
            self.of_directory(&Slot::DirectoryDefinitions),
        ]);
        self.follow_directory(&flags);
        self.budget.spend(self.project.targets.len() - first_target);
        for target in &mut self.project.targets[first_target..] {
            target.flags.get_or_insert_with(|| flags.clone());
        }
    }
}

/// The edit that gives the target `name` the line flag, on the line after `call`.
pub(super) fn options_after(call: &ListfileCall, name: &str) -> Edit {
    line_after(
        &call.span,
        &format!("target_compile_options({name} PRIVATE {GUARDED_FLAG})"),
    )
}

fn is_configuration(word: &Word) -> bool {
    regex!("^(DEBUG|RELEASE|MINSIZEREL|RELWITHDEBINFO)$").is_match(word)
}

fn is_custom_command_keyword(word: &Word) -> bool {
    regex!("^(COMMAND|DEPENDS|MAIN_DEPENDENCY|IMPLICIT_DEPENDS|OUTPUT|COMMENT|SOURCES|WORKING_DIRECTORY|BYPRODUCTS|VERBATIM)$").is_match(word)
}
