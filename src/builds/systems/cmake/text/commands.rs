//! CMake's commands for variables, options, files and packages.

use super::CmakeEvaluator;
use super::carriers::{flags_in, names_generator};
use super::expansion::CallArgument;
use super::value::{either, is_exact, items, joined, unknown, unknown_from, unmarked};
use crate::base::{Error, Traced, Word, resolve};
use crate::builds::eval::flags::mentions;
use crate::builds::eval::forking::{Flow, Forking, Jump, Slot, all};
use crate::builds::systems::cmake::listfile::ListfileCall;
use regex::regex;
use std::path::{Path, PathBuf};

impl CmakeEvaluator<'_> {
    pub(super) fn call(&mut self, call: &ListfileCall) -> Flow {
        let name = call.name.as_str();
        let has_no_effect = regex!(
            r"^(end\w+|else\w*|install|export|add_(test|dependencies|feature_info|compile_definitions|link_options)|target_(compile_(definitions|features)|include_directories|link_(options|directories)|precompile_headers)|include_directories|link_directories|mark_as_advanced|source_group|configure_\w+|cmake_print_variables|enable_testing|set_tests_properties|set_package_properties|write_\w+|fetchcontent_declare)$"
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
            ("message", [level, text @ ..]) if level == "FATAL_ERROR" => {
                self.note_stop(text, call);
                return Flow::Fails;
            }
            ("cmake_minimum_required" | "cmake_policy", _) => self.set_policies(&values),
            ("enable_language", _) => self.enable_languages(&values),
            ("include_guard", _) => return self.include_guard(&values, call),
            ("cmake_language", [action, name, rest @ ..])
                if action == "CALL"
                    && let Some(definition) =
                        self.definitions.get(&name.to_ascii_lowercase()).cloned() =>
            {
                return self.invoke(&definition, call, rest);
            }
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
            ("project", [project, rest @ ..]) => self.start_project(project, rest),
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

    fn note_stop(&mut self, text: &[Word], call: &ListfileCall) {
        if !self.branches.is_empty() || self.reading.stop.is_some() {
            return;
        }
        let text = joined(text.iter().cloned(), "").display().to_string();
        let reason = text.trim().lines().next().unwrap_or_default();
        let error = Error::hidden(format!("CMake would stop here: {reason}"));
        self.reading.stop = Some(error.at(Some(call.span.clone())));
    }

    fn assign(&mut self, name: &str, values: &[Word]) {
        match (values.iter().position(|word| word == "CACHE"), values) {
            _ if let Some(name) = name.strip_prefix("ENV{") => {
                self.set_environment(name.trim_end_matches('}'), values)
            }
            (Some(at), _) => self.set_cached(
                name,
                list_of(&values[..at]).unwrap_or_default(),
                &values[at..],
            ),
            (None, [values @ .., last]) if last == "PARENT_SCOPE" => {
                self.set_in_parent(name, list_of(values))
            }
            (None, _) => self.set_in(self.scope, name, list_of(values)),
        }
    }

    /// The build does not get such a variable, but the rest of the configure does.
    fn set_environment(&mut self, name: &str, values: &[Word]) {
        let mut value = values.first().cloned();
        if !self.branches.is_empty() {
            value = Some(either(
                &value.unwrap_or_default(),
                &self.environment_variable(name).unwrap_or_default(),
            ));
        }
        self.preset_environment.insert(name.to_owned(), value);
    }

    fn include_guard(&mut self, values: &[Word], call: &ListfileCall) -> Flow {
        let scope = match values.first().map(Word::as_str) {
            Some("GLOBAL") => self.cache,
            Some("DIRECTORY") => self.directory,
            _ => self.scope,
        };
        let slot = Slot::Guard(call.span.source.path.to_string_lossy().into());
        let earlier = self.variables.slot(scope, &slot).cloned().flatten();
        self.variables.set_slot(scope, slot, Some(Word::plain("1")));
        match earlier {
            None => Flow::Next,
            Some(mark) if is_exact(&mark) => Flow::Jumps(Jump::Return),
            Some(_) => Flow::MayJump(Jump::Return),
        }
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

    fn start_project(&mut self, name: &Word, rest: &[Word]) {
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
            self.include_toolchain();
        }
        self.has_project = true;
        self.enable_languages(rest);
        for name in [
            "CMAKE_PROJECT_INCLUDE".to_owned(),
            format!("CMAKE_PROJECT_{name}_INCLUDE"),
        ] {
            self.include_named_by(&name);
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
        } else if name.word == *"CTest" {
            self.option("BUILD_TESTING", Word::plain("ON"));
        } else if name.word == *"FindCUDA" {
            self.find_package(&Word::plain("CUDA"), call);
        } else if !is_optional && !regex!(r"^([A-Z]\w*|FindCUDA/\w+)$").is_match(&name.word) {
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
            if package == "CUDA" {
                self.declare("CUDA_NVCC_FLAGS", Word::default());
            }
        } else if matches!(package.as_str(), "Torch" | "Caffe2") {
            // PyTorch enables the language, and gives it the flags that FindCUDA has at this point.
            self.enable_languages(&[Word::plain("CUDA")]);
            let flags = [self.value("CMAKE_CUDA_FLAGS")]
                .into_iter()
                .chain(items(&self.value("CUDA_NVCC_FLAGS")));
            self.set("CMAKE_CUDA_FLAGS", joined(flags, " "));
        } else if let Some(path) = self.module(&format!("Find{package}")) {
            _ = self.run_included(&path);
        } else {
            self.has_cuda_language |=
                regex!("(?i)kokkos|amrex|alpaka|hpx|raja|blt|trilinos|deal|holoscan")
                    .is_match(package);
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
        if !values.iter().any(|word| names_generator(word)) {
            self.escaped
                .extend(values.iter().flat_map(mentions).take(4));
        }
    }

    fn unmodeled(&mut self, name: &str, values: &[Word], call: &ListfileCall) {
        self.escape(values);
        let is_lookup = regex!(r"^(find_|get_|check_|try_|cmake_|file$|math$|pkg_)").is_match(name);
        if !is_lookup && self.foreign_target(values, call).is_some() {
            return;
        }
        if name.starts_with("externalproject_") {
            return self.note_unknown_sources(call);
        }
        // A command of a package may enable the language, or change any variable that it is given.
        self.has_cuda_language |= !is_lookup && name.contains("cuda") && !name.starts_with("cuda_");
        let outputs = if is_lookup {
            outputs_of(name, values)
        } else {
            values.iter().collect()
        };
        for variable in outputs
            .into_iter()
            .filter(|word| regex!(r"^[A-Za-z_]\w*$").is_match(word))
        {
            let value = match self.variable(variable) {
                Some(old) if !is_lookup => either(&old, &unknown_from([])),
                _ if name == "file" => unknown_from(values),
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

/// The arguments of one of CMake's own commands that name the variables which it sets.
fn outputs_of<'w>(command: &str, values: &'w [Word]) -> Vec<&'w Word> {
    let positional = match (command, values.first().map(Word::as_str)) {
        ("check_language", _) => None,
        ("math", _) | ("file", Some("RELATIVE_PATH")) => values.get(1),
        ("file", Some(action))
            if regex!("_PATH$|^(SIZE|READ_SYMLINK|TIMESTAMP|MD5|SHA)").is_match(action) =>
        {
            values.get(2)
        }
        ("file", _) => None,
        _ if command.starts_with("check_") => values.iter().rfind(|word| !word.starts_with('-')),
        _ => values.first(),
    };
    let mut outputs: Vec<&Word> = positional.into_iter().collect();
    if command.starts_with("check_") || command == "try_run" {
        outputs.extend(
            values
                .iter()
                .skip(1)
                .take(2)
                .filter(|word| !word.starts_with("CMAKE_")),
        );
    }
    let named = values
        .windows(2)
        .filter(|pair| regex!("^(RESULT|STATUS|LOG|OUTPUT)$|_VAR(IABLE)?$").is_match(&pair[0]));
    outputs.extend(named.map(|pair| &pair[1]));
    outputs
}

fn list_of(values: &[Word]) -> Option<Word> {
    if values.is_empty() {
        return None;
    }
    Some(joined(values.iter().cloned(), ";"))
}
