//! CMake's commands that set and get the properties of targets, sources and directories.

use super::CmakeEvaluator;
use super::targets::{Conditional, Kind, after, list, options_after};
use super::value::{is_exact, items, truth, unmarked};
use crate::base::Word;
use crate::builds::eval::forking::Slot;
use crate::builds::systems::cmake::listfile::ListfileCall;
use crate::toolchain::mentions_line_flag;
use indexmap::IndexMap;
use std::path::PathBuf;

#[derive(Default)]
pub(super) struct SourceProperties {
    /// Set if a property says whether it is compiled as CUDA, whatever its extension.
    pub is_cuda: Option<bool>,
    pub is_header: bool,
    /// The values of each property that holds flags.
    pub options: IndexMap<String, Vec<Conditional>>,
}

/// One property that a call sets.
struct PropertyChange<'c> {
    name: &'c str,
    value: Word,
    appends: bool,
    call: &'c ListfileCall,
}

impl PropertyChange<'_> {
    fn apply(&self, given: &Conditional, values: &mut Vec<Conditional>) {
        if !self.appends {
            given.replace(values);
        }
        values.push(given.clone());
    }
}

impl CmakeEvaluator<'_> {
    /// `None` if this is no such command, or if its result is unknown.
    pub(super) fn property_command(
        &mut self,
        name: &str,
        values: &[Word],
        call: &ListfileCall,
    ) -> Option<()> {
        match (name, values) {
            ("get_target_property", [out, target, property]) => {
                return self.get_options(out, target, property);
            }
            ("get_property", [out, _, _, property]) if property == "GENERATOR_IS_MULTI_CONFIG" => {
                let has_several = self.has_several_configurations()?;
                self.set_text(out, if has_several { "1" } else { "0" });
            }
            ("get_property", [out, kind, _, name]) if kind == "GLOBAL" => {
                self.set(out, self.global_property(name)?);
            }
            ("get_directory_property" | "get_property", _) => {
                self.note_read_options(name, values);
                if let [out, kind, target, _, property] = values
                    && kind == "TARGET"
                {
                    return self.get_options(out, target, property);
                }
                return None;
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
                    let change = PropertyChange {
                        name: &pair[0],
                        value: pair[1].clone(),
                        appends: false,
                        call,
                    };
                    self.set_property(&kind, owners, &change);
                }
            }
            ("set_property", [kind, rest @ ..])
                if let [name, given @ ..] = after("PROPERTY", rest) =>
            {
                let mut owners = rest[..rest.len() - given.len() - 2].to_vec();
                let appends = owners
                    .extract_if(.., |word| word.starts_with("APPEND"))
                    .count()
                    > 0;
                let change = PropertyChange {
                    name,
                    value: list(given),
                    appends,
                    call,
                };
                self.set_property(kind, &owners, &change);
            }
            _ => return None,
        }
        Some(())
    }

    /// `None` if the project has not set it. CMake or a package may have.
    fn global_property(&self, name: &str) -> Option<Word> {
        let slot = Slot::Property(name.into());
        self.variables.slot(self.cache, &slot).cloned().flatten()
    }

    fn get_options(&mut self, out: &str, target: &Word, property: &str) -> Option<()> {
        if !property.ends_with("COMPILE_OPTIONS") {
            return None;
        }
        let mut values = Vec::new();
        let is_known = self.change(target, &mut |target| {
            let all = if property.starts_with("INTERFACE") {
                &target.passed_on
            } else {
                &target.own
            };
            values.extend(all.options.iter().map(|one| one.for_target(target)));
        });
        if !is_known {
            return None;
        }
        // Options that a project reads back usually go to a command that cannot take a CUDA flag.
        self.reading.stray_flags += values
            .iter()
            .filter(|list| mentions_line_flag(list))
            .count();
        if values.is_empty() {
            values.push(Word::plain(format!("{out}-NOTFOUND")));
        }
        self.set(out, list(&values));
        Some(())
    }

    fn note_read_options(&mut self, command: &str, values: &[Word]) {
        let is_of_directory =
            command == "get_directory_property" || values.iter().any(|word| word == "DIRECTORY");
        if is_of_directory && values.iter().any(|word| word == "COMPILE_OPTIONS") {
            let options = self.of_directory(&Slot::DirectoryOptions);
            self.reading.stray_flags += usize::from(mentions_line_flag(&options));
            self.escape(&[options]);
        }
    }

    fn set_property(&mut self, kind: &str, owners: &[Word], change: &PropertyChange) {
        self.budget.spend(owners.len());
        let value = change.value.clone();
        match (kind, change.name) {
            (
                "SOURCE",
                "LANGUAGE"
                | "CUDA_SOURCE_PROPERTY_FORMAT"
                | "HEADER_FILE_ONLY"
                | "COMPILE_FLAGS"
                | "COMPILE_OPTIONS",
            ) => self.set_for_sources(owners, change),
            ("TARGET", _) => {
                for owner in owners {
                    self.set_for_target(owner, change);
                }
            }
            ("DIRECTORY", "COMPILE_OPTIONS")
                if owners
                    .iter()
                    .all(|folder| self.path(folder) == self.path(".")) =>
            {
                if change.appends {
                    self.append_to_directory(Slot::DirectoryOptions, value);
                } else {
                    self.set_for_directory(Slot::DirectoryOptions, value);
                }
            }
            ("GLOBAL", name) if is_exact(name) => {
                let value = match self.global_property(name) {
                    Some(old) if change.appends && !old.is_empty() => list(&[old, value]),
                    _ => value,
                };
                self.budget.spend(1 + value.memory() / 64);
                let slot = Slot::Property(name.into());
                self.variables.set_slot(self.cache, slot, Some(value));
            }
            ("CACHE", "STRINGS") => {
                for owner in owners {
                    self.add_choices(owner, &value);
                }
            }
            ("CACHE", "VALUE") => {
                for owner in owners {
                    self.set_in(self.cache, owner, Some(value.clone()));
                }
            }
            _ => self.escape(&[value]),
        }
    }

    /// Records the values that a user can choose for a cache entry.
    fn add_choices(&mut self, name: &Word, choices: &Word) {
        for choice in items(choices) {
            if name == "CMAKE_BUILD_TYPE" {
                self.listed_types.push(choice.as_str().to_owned());
            } else if choice.is_known() && choice.as_str() != self.value(name).as_str() {
                self.switches.insert(format!("-D{name}={choice}"));
            }
        }
    }

    fn set_for_sources(&mut self, owners: &[Word], change: &PropertyChange) {
        let given = self.conditional(change.value.clone());
        let names = owners
            .split(|word| word.ends_with("DIRECTORY"))
            .next()
            .unwrap_or_default();
        let paths: Vec<PathBuf> = names
            .iter()
            .flat_map(items)
            .filter_map(|name| self.path(&unmarked(&name).word))
            .collect();
        if names.len() == owners.len() && names.iter().all(|name| is_exact(name)) {
            self.follow(
                &change.value,
                "these sources get this flag only in this folder's targets, and only until the property is set again",
            );
        }
        for folder in self.folders_in(&owners[names.len()..]) {
            for path in &paths {
                let properties = self
                    .project
                    .sources
                    .entry((path.clone(), folder.clone()))
                    .or_default();
                // Under an unknown condition, the source may still be compiled.
                let is_certain = given.branches.is_empty();
                match change.name {
                    "CUDA_SOURCE_PROPERTY_FORMAT" => properties.is_cuda = Some(true),
                    "LANGUAGE" if change.value.contains("CUDA") => properties.is_cuda = Some(true),
                    "LANGUAGE" if is_certain && change.value.is_known() => {
                        properties.is_cuda = Some(false)
                    }
                    "HEADER_FILE_ONLY" => properties.is_header = truth(&change.value) == Some(true),
                    "LANGUAGE" => {}
                    name => {
                        let values = properties.options.entry(name.to_owned()).or_default();
                        self.budget.spend(values.len());
                        change.apply(&given, values);
                    }
                }
                if properties.is_cuda == Some(true) {
                    self.project.with_language.insert(path.clone());
                }
            }
        }
    }

    /// The folders that `DIRECTORY` and `TARGET_DIRECTORY` name, or else the current one.
    fn folders_in(&mut self, arguments: &[Word]) -> Vec<PathBuf> {
        let mut folders = Vec::new();
        let mut keyword = "";
        for word in arguments {
            match keyword {
                _ if word.ends_with("DIRECTORY") => keyword = word,
                "DIRECTORY" => folders.extend(self.path(word)),
                _ => _ = self.change(word, &mut |target| folders.push(target.folder.clone())),
            }
        }
        if arguments.is_empty() {
            folders.extend(self.path("."));
        }
        folders
    }

    fn set_for_target(&mut self, name: &Word, change: &PropertyChange) {
        let given = self.conditional(change.value.clone());
        let mut sources = Vec::new();
        match change.name {
            "SOURCES" | "INTERFACE_SOURCES" => {
                sources = self.sources(std::slice::from_ref(&change.value), change.call)
            }
            "COMPILE_OPTIONS" if !change.appends => self.note_replaced_options(name, change),
            "COMPILE_FLAGS"
            | "COMPILE_OPTIONS"
            | "INTERFACE_COMPILE_OPTIONS"
            | "LINK_LIBRARIES"
            | "INTERFACE_LINK_LIBRARIES" => {}
            _ => return self.escape(std::slice::from_ref(&change.value)),
        }
        let is_known = self.change(name, &mut |target| {
            // A value that a target is certain to get replaces all that it had.
            let mut given = given.clone();
            if target.branches.starts_with(&given.branches) {
                given.branches.clear();
            }
            let (all, property) = match change.name.strip_prefix("INTERFACE_") {
                Some(property) => (&mut target.passed_on, property),
                None => (&mut target.own, change.name),
            };
            match property {
                "COMPILE_FLAGS" => change.apply(&given, &mut target.compile_flags),
                "COMPILE_OPTIONS" => change.apply(&given, &mut all.options),
                "LINK_LIBRARIES" => change.apply(&given, &mut all.links),
                _ if change.appends || !given.branches.is_empty() => {
                    all.sources.extend_from_slice(&sources)
                }
                _ => all.sources.clone_from(&sources),
            }
        });
        if !is_known {
            self.escape(std::slice::from_ref(&change.value));
        }
    }

    /// A flag that a target got before this call is lost, so its own edit must come after the call.
    fn note_replaced_options(&mut self, name: &Word, change: &PropertyChange) {
        let mut old = Vec::new();
        let is_direct = self.caller.is_none() && !change.call.repeats;
        self.change(name, &mut |target| {
            old.extend(target.own.options.iter().map(|one| one.value.clone()));
            if is_direct && target.kind == Kind::Language {
                target.own_edit = Some(options_after(change.call, name));
            }
        });
        if !mentions_line_flag(&change.value)
            && let Some(discard) = self.discard_of(&list(&old), change.name)
        {
            self.change(name, &mut |target| target.discard = Some(discard.clone()));
            self.record_discard(discard);
        }
    }
}
