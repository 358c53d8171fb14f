//! CMake's commands for variables, options, files and packages.

use super::CmakeEvaluator;
use super::carriers::flags_in;
use super::expansion::CallArgument;
use super::value::{constant, either, is_exact, items, joined, unknown, unknown_from, unmarked};
use crate::base::{Traced, Word, resolve};
use crate::builds::eval::flags::mentions;
use crate::builds::eval::forking::{Flow, Forking, Jump, all};
use crate::builds::systems::cmake::listfile::ListfileCall;
use regex::regex;
use std::path::{Path, PathBuf};

impl CmakeEvaluator<'_> {
    pub(super) fn call(&mut self, call: &ListfileCall) -> Flow {
        let name = call.name.as_str();
        let has_no_effect = regex!(
            r"^(end\w+|else\w*|install|export|add_(test|dependencies|feature_info|compile_definitions|link_options)|target_(compile_(definitions|features)|include_directories|link_(options|directories)|precompile_headers)|include_(directories|guard)|link_directories|mark_as_advanced|source_group|configure_\w+|cmake_(policy|minimum_required|print_variables)|enable_\w+|set_tests_properties|set_package_properties|write_\w+|fetchcontent_declare)$"
        );
        if name != "message" && has_no_effect.is_match(name) {
            return Flow::Next;
        }
        if flags_in(call).next().is_some() {
            self.ran.insert(call.span.clone());
        }
        let values = self.values(call);
        self.current = Some(call.span.clone());
        // A project's own copy of CPM calls FetchContent, with names that are hard to follow.
        if !call.span.source.path.ends_with("CPM.cmake") {
            self.note_download(name, &values, call);
        }
        if let Some(definition) = self.definitions.get(name).cloned() {
            return self.invoke(&definition, call, &values);
        }
        // CMake keeps a command that a project redefines under a name with an underscore.
        let name = name.trim_start_matches('_');
        match (name, values.as_slice()) {
            ("message", [level, ..]) if level == "FATAL_ERROR" => return Flow::Fails,
            ("message", _) => {}
            ("return", _) => {
                self.propagate(call);
                return Flow::Jumps(Jump::Return);
            }
            ("break", _) => return Flow::Jumps(Jump::Break),
            ("continue", _) => return Flow::Jumps(Jump::Continue),
            ("set", [variable, rest @ ..]) => self.assign(variable, rest),
            ("unset", [variable]) => self.set_in(self.scope, variable, None),
            ("unset", [variable, place]) if place == "CACHE" => {
                self.set_in(self.cache, variable, None)
            }
            ("unset", [variable, _]) => self.set_in_parent(variable, None),
            ("option", [variable, rest @ ..]) => {
                self.option(variable, rest.get(1).cloned().unwrap_or(Word::plain("OFF")))
            }
            ("cmake_dependent_option", [variable, _, default, needs, forced]) => {
                self.dependent_option(variable, default, needs, forced);
            }
            ("project", [project, ..]) => self.start_project(project),
            ("include", [file, rest @ ..]) => {
                self.include(file, rest.iter().any(|word| word == "OPTIONAL"), call)
            }
            ("add_subdirectory", [folder, ..]) => self.subdirectory(folder, call),
            ("find_package", [package, ..]) => self.find_package(package, call),
            ("find_program", [variable, rest @ ..]) if rest.iter().any(|word| word == "nvcc") => {
                self.set_text(variable, "nvcc")
            }
            ("execute_process" | "exec_program", _) | ("file", _)
                if name != "file" || matches!(call.first(), "READ" | "STRINGS") =>
            {
                self.read_outside(&values, call);
            }
            _ if self.text_command(name, &values).is_some() => {}
            _ if self.target_command(name, &values, call).is_some() => {}
            _ => self.unmodeled(name, &values, call),
        }
        Flow::Next
    }

    fn assign(&mut self, name: &str, values: &[Word]) {
        match (values.iter().position(|word| word == "CACHE"), values) {
            _ if name.starts_with("ENV{") => self.escape(values),
            (Some(at), _) => {
                let is_forced = values[at..]
                    .iter()
                    .any(|word| word == "FORCE" || word == "INTERNAL");
                let value = list_of(&values[..at]).unwrap_or_default();
                if constant(&value) == Some(false) {
                    self.switches.insert(format!("-D{name}=ON"));
                }
                if is_forced || !matches!(self.variables.get(self.cache, name), Some(Some(_))) {
                    self.set_in(self.cache, name, Some(value));
                }
            }
            (None, [values @ .., last]) if last == "PARENT_SCOPE" => {
                self.set_in_parent(name, list_of(values))
            }
            (None, _) => self.set_in(self.scope, name, list_of(values)),
        }
    }

    fn option(&mut self, name: &str, default: Word) {
        if !matches!(self.variables.get(self.cache, name), Some(Some(_))) {
            self.set_in(self.cache, name, Some(default));
        }
        let is_on = constant(&self.value(name)) == Some(true);
        self.switches
            .insert(format!("-D{name}={}", if is_on { "OFF" } else { "ON" }));
    }

    fn dependent_option(&mut self, name: &str, default: &Word, needs: &Word, forced: &Word) {
        self.option(name, default.clone());
        let holds = |need: Word| {
            let words = need.pieces(char::is_whitespace);
            self.condition(
                &words
                    .map(|value| CallArgument {
                        value,
                        is_quoted: false,
                    })
                    .collect::<Vec<_>>(),
            )
        };
        match all(items(needs).into_iter().map(holds)) {
            Some(true) => {}
            Some(false) => self.set(name, forced.clone()),
            None => self.set(name, either(&self.value(name), forced)),
        }
    }

    fn start_project(&mut self, name: &Word) {
        let folder = self.value("CMAKE_CURRENT_SOURCE_DIR");
        let is_top = *folder == *self.value("CMAKE_SOURCE_DIR");
        self.set("PROJECT_NAME", name.clone());
        self.set("PROJECT_SOURCE_DIR", folder.clone());
        self.set_in(self.cache, &format!("{name}_SOURCE_DIR"), Some(folder));
        for prefix in ["PROJECT", name] {
            self.set_text(
                &format!("{prefix}_IS_TOP_LEVEL"),
                if is_top { "ON" } else { "OFF" },
            );
        }
        if is_top {
            self.set("CMAKE_PROJECT_NAME", name.clone());
            self.start_languages();
        }
    }

    /// A path that is relative to the current source folder. `None` if it is unknown.
    pub(super) fn path(&self, name: &str) -> Option<PathBuf> {
        let folder = self.value("CMAKE_CURRENT_SOURCE_DIR");
        if !is_exact(name) {
            return None;
        }
        Some(resolve(Path::new(folder.as_str()), name))
    }

    fn module(&self, name: &str) -> Option<PathBuf> {
        let folders = items(&self.value("CMAKE_MODULE_PATH"));
        let path =
            |folder: &Word| self.path(&format!("{}/{name}.cmake", unmarked(folder).word.as_str()));
        folders.iter().filter_map(path).find(|path| path.is_file())
    }

    pub(super) fn run_included(&mut self, path: &Path) -> bool {
        let script = self.script(path);
        script.map(|script| self.run_file(&script)).is_ok()
    }

    fn include(&mut self, name: &Word, is_optional: bool, call: &ListfileCall) {
        let name = unmarked(name);
        let Some(path) = self.module(&name.word).or_else(|| self.path(&name.word)) else {
            self.has_unknown_include = true;
            return self.assume_harmless(call);
        };
        if path.is_file() {
            self.run_or_fork(name.is_certain, &mut |this| {
                this.run_included(&path);
                Flow::Next
            });
        } else if !is_optional && !regex!(r"^[A-Z]\w*$").is_match(&name.word) {
            // CMake's own modules have such names. Any other file may set any flag.
            self.escaped
                .push(Traced::unknown(Some(call.span.clone())).into());
        }
    }

    fn assume_harmless(&mut self, call: &ListfileCall) {
        let what = match call.name.as_str() {
            "include" => "the CMake files that are generated or downloaded",
            _ => "the CMake packages that the project uses",
        };
        let assumption = format!("{what} set no flag that affects line information");
        self.reading.coverage.assume(assumption);
    }

    fn subdirectory(&mut self, folder: &Word, call: &ListfileCall) {
        let folder = unmarked(folder);
        let path = self
            .path(&folder.word)
            .map(|path| path.join("CMakeLists.txt"));
        let Some(script) = path.and_then(|path| self.script(&path).ok()) else {
            self.has_unknown_include |= !folder.word.is_known();
            if folder.word.is_known() {
                self.note_fetched(&folder.word, call);
            }
            return self.note_unknown_sources(call);
        };
        self.run_or_fork(folder.is_certain, &mut |this| {
            this.in_new_scope(|this| this.run_directory(&script));
            Flow::Next
        });
    }

    fn find_package(&mut self, package: &Word, call: &ListfileCall) {
        if matches!(package.as_str(), "CUDA" | "CUDAToolkit") {
            self.set_text(&format!("{package}_FOUND"), "TRUE");
            self.set_text(&format!("{}_FOUND", package.to_ascii_uppercase()), "TRUE");
            self.note_find_cuda(package, call);
        } else if let Some(path) = self.module(&format!("Find{package}")) {
            _ = self.run_included(&path);
        } else {
            self.assume_harmless(call);
        }
        self.packages
            .insert(format!("{}_", package.to_ascii_uppercase()));
    }

    /// The output of a program or the text of a file can hold any flag.
    fn read_outside(&mut self, values: &[Word], call: &ListfileCall) {
        let outputs = values
            .windows(2)
            .filter(|pair| pair[0].ends_with("_VARIABLE"));
        let outputs = outputs.map(|pair| &pair[1]);
        let file_output = if call.name == "file" {
            values.get(2)
        } else {
            None
        };
        for name in outputs.chain(file_output) {
            self.set(name, Traced::unknown(Some(call.span.clone())).into());
        }
    }

    /// Records the flags among `values` as going somewhere that is not followed.
    pub(super) fn escape(&mut self, values: &[Word]) {
        let names_generator = |word: &Word| regex!("Ninja|Makefiles|Visual Studio").is_match(word);
        if !values.iter().any(names_generator) {
            self.escaped
                .extend(values.iter().flat_map(mentions).take(4));
        }
    }

    /// Any name among the arguments may be a variable that the command sets.
    fn unmodeled(&mut self, name: &str, values: &[Word], call: &ListfileCall) {
        self.escape(values);
        let is_lookup = regex!(r"^(find_|get_|check_|try_|cmake_|file$|math$|pkg_)").is_match(name);
        if !is_lookup && self.foreign_target(values, call).is_some() {
            return;
        }
        if name.starts_with("externalproject_") {
            return self.note_unknown_sources(call);
        }
        let sets_first = regex!(r"^(find_|get_|pkg_)").is_match(name);
        let names = values.iter().take(if sets_first { 1 } else { usize::MAX });
        for variable in names.filter(|word| regex!(r"^[A-Za-z_]\w*$").is_match(word)) {
            let value = match self.variable(variable) {
                Some(old) if !is_lookup => either(&old, &unknown_from([])),
                _ => unknown(),
            };
            self.set(variable, value);
        }
        if name.starts_with("pkg_") {
            self.packages
                .extend(values.first().map(|prefix| format!("{prefix}_")));
        }
    }
}

fn list_of(values: &[Word]) -> Option<Word> {
    if values.is_empty() {
        return None;
    }
    Some(joined(values.iter().cloned(), ";"))
}
