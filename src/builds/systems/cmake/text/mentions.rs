//! Accounts for each flag in a project's text that reached no compile, and lists the options that
//! may pass it.

use super::CmakeEvaluator;
use super::carriers::{blocks_around, flags_in, names_generator, words_near};
use crate::base::{Source, Span, Word};
use crate::builds::eval::flags::mentions;
use crate::builds::eval::reading::{CUDA_HINTS, LINE_HINTS, likeliest};
use crate::builds::systems::cmake::listfile::{Listfile, ListfileCall};
use crate::toolchain::{is_debug_flag, is_line_flag, mentions_line_flag};
use indexmap::IndexSet;
use regex::regex;
use rustc_hash::FxHashSet;
use std::path::Path;
use std::sync::Arc;

impl CmakeEvaluator<'_> {
    pub(super) fn add_mentions(&mut self) {
        self.drop_internal_switches();
        let mut has_line_flag = self.account_for_reached_files();
        has_line_flag |= self.account_for_related_files();
        let presets = self.preset_switches();
        if has_line_flag {
            self.reading.line_switches = self.line_switches(&presets);
        }
        self.reading.cuda_switches = likeliest(self.switches.iter().chain(&presets), CUDA_HINTS);
        for preset in &presets {
            if !self.reading.cuda_switches.contains(preset) {
                self.reading.cuda_switches.push(preset.clone());
            }
        }
        let near_debug_flag = self.words_near(is_debug_flag);
        let debug_switches = self.switches_named_in(&near_debug_flag);
        let may_debug = !near_debug_flag.is_empty() || !presets.is_empty();
        let names_type =
            regex!(r"(?i)build_type|^config|_(debug|release|relwithdebinfo|minsizerel)$");
        let depends_on_type = near_debug_flag.iter().any(|word| names_type.is_match(word));
        self.add_variants(may_debug, depends_on_type, debug_switches, presets);
    }

    /// A variable that the project sets itself, and does not declare in the cache, is not the user's to set.
    fn drop_internal_switches(&mut self) {
        let reached = self
            .reached
            .values()
            .map(|script| script.file.source.clone());
        let unreached = self
            .unreached_files()
            .filter(|file| is_cmake_file(&file.path));
        let mut internal = FxHashSet::default();
        for source in reached.chain(unreached) {
            let names = self.context.files.parse(&source.path, AssignedNames::of);
            internal.extend(names.iter().flat_map(|names| names.0.iter().cloned()));
        }
        self.switches.retain(|switch| {
            let name = switch["-D".len()..].split('=').next().unwrap_or_default();
            self.declared.contains(name) || name.starts_with("CMAKE_") || !internal.contains(name)
        });
    }

    fn words_near(&self, is_flag: fn(&str) -> bool) -> FxHashSet<&str> {
        let files: Vec<&Listfile> = self.reached.values().map(|script| &script.file).collect();
        let mut carriers = FxHashSet::default();
        // An option may lead to a file that this evaluation did not reach.
        if self
            .unreached_files()
            .any(|file| is_cmake_file(&file.path) && first_flag(&file, is_flag).is_some())
        {
            carriers.extend(["add_subdirectory", "include"]);
        }
        words_near(&files, is_flag, carriers)
    }

    fn unreached_files(&self) -> impl Iterator<Item = Arc<Source>> {
        let paths = self
            .request
            .related
            .iter()
            .filter(|path| !self.reached.contains_key(*path));
        paths.filter_map(|path| self.context.files.read(path).ok())
    }

    /// Lists the flags that reached no compile and may be on. Returns whether any line flag is unused.
    fn account_for_reached_files(&mut self) -> bool {
        let flags = self
            .reading
            .compiles
            .iter()
            .flat_map(|compile| &compile.flags);
        let passed: FxHashSet<Span> = flags
            .flat_map(|flag| mentions(&flag.word))
            .filter_map(|word| word.span())
            .collect();
        let mut dead = Vec::new();
        let mut loose = std::mem::take(&mut self.escaped);
        let mut has_line_flag = loose.iter().any(|flag| is_line_flag(flag));
        for script in self.reached.values() {
            let file = &script.file;
            for call in &file.calls {
                for flag in flags_in(call) {
                    let Some(span) = flag.span().filter(|span| !passed.contains(span)) else {
                        continue;
                    };
                    has_line_flag |= is_line_flag(&flag);
                    let known = self.followed.get(&span).map(|why| why.to_string());
                    match known.or_else(|| self.why_unread(&span, call)) {
                        // A generator expression may turn it off for this build only.
                        Some(why)
                            if is_line_flag(&flag)
                                && !regex!(r"CONFIG|\$<BOOL|STREQUAL")
                                    .is_match(call.span.text()) =>
                        {
                            dead.push((span, why))
                        }
                        Some(_) => {}
                        None if self.is_turned_off(&flag, file, call) => {}
                        None => loose.push(flag),
                    }
                }
            }
            self.reading.files.push(file.source.clone());
        }
        self.reading.loose = loose;
        self.reading.dead_flags = dead;
        has_line_flag
    }

    /// Whether it is plain why a flag of `call` reaches no compile. Any other line flag counts as off
    /// only if some setting is seen to pass it, because the cause may be a gap in this model.
    fn is_turned_off(&self, flag: &Word, file: &Listfile, call: &ListfileCall) -> bool {
        let has_run = self.ran.contains(&call.span);
        if is_debug_flag(flag) {
            let names_setting = regex!(r"(?i)debug|relwithdebinfo|release|config:|\$<bool:");
            return !has_run || names_setting.is_match(call.span.text());
        }
        // A file that was not read may set the option, and there are many ways to call a function.
        !has_run
            && !self.has_unknown_include
            && call.block.is_some()
            && blocks_around(file, call).all(|block| !matches!(&*block.name, "function" | "macro"))
    }

    /// Searches the project's files that the evaluation did not reach. Returns whether one has a line flag.
    fn account_for_related_files(&mut self) -> bool {
        let mut has_line_flag = false;
        for source in self.unreached_files().collect::<Vec<_>>() {
            let Some(flag) = first_flag(&source, is_line_flag) else {
                continue;
            };
            has_line_flag = true;
            if is_cmake_file(&source.path) {
                if self.has_unknown_include {
                    self.reading.loose.push(flag);
                }
            } else if !self.request.is_chosen && may_pass_flags_to_cmake(&source.text) {
                self.reading.outside_flag.get_or_insert(flag);
            }
        }
        has_line_flag
    }

    fn switches_named_in(&self, words: &FxHashSet<&str>) -> Vec<String> {
        let mut switches = Vec::new();
        for switch in &self.switches {
            let name = switch["-D".len()..].split('=').next().unwrap_or_default();
            if words.contains(name) {
                switches.push(switch.clone());
            }
        }
        switches
    }

    fn line_switches(&self, presets: &[String]) -> Vec<String> {
        let (of_cmake, of_project): (Vec<_>, Vec<_>) = self
            .switches_named_in(&self.words_near(is_line_flag))
            .into_iter()
            .partition(|switch| switch.starts_with("-DCMAKE_"));
        let mut all: IndexSet<String> = of_project.into_iter().collect();
        all.extend(
            ["RelWithDebInfo", "Release", "Debug"].map(|name| format!("-DCMAKE_BUILD_TYPE={name}")),
        );
        all.extend(of_cmake);
        all.extend(likeliest(presets, LINE_HINTS));
        all.extend(likeliest(&self.switches, LINE_HINTS));
        all.extend(presets.iter().cloned());
        all.into_iter().collect()
    }
}

/// The first such flag outside a comment.
fn first_flag(source: &Arc<Source>, is_flag: fn(&str) -> bool) -> Option<Word> {
    if !mentions_line_flag(&source.text)
        && !source.text.contains("-G")
        && !source.text.contains("--device-debug")
    {
        return None;
    }
    let text = Word::whole(source);
    let mut code = text
        .lines()
        .filter(|line| line.contains('-') && !line.trim_start().starts_with('#'));
    code.find_map(|line| {
        mentions(&text.part(line))
            .find(|word| is_flag(word) && (word != "-G" || !names_generator(line)))
    })
}

fn may_pass_flags_to_cmake(script: &str) -> bool {
    regex!(r"CMAKE_CUDA_FLAGS|CUDA_NVCC_FLAGS|CUDAFLAGS|NVCC_\w+PEND_FLAGS").is_match(script)
}

fn is_cmake_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("CMakeLists.txt") || name.contains(".cmake")
}

/// The variables that a file turns on with `set()`, outside the cache.
struct AssignedNames(Vec<String>);

impl AssignedNames {
    fn of(source: &Arc<Source>) -> Self {
        let call =
            regex!(r#"(?i-u)\bset\s*\(\s*(\w+)\s+"?(?:on|true|yes|1)"?\s*(?:parent_scope\s*)?\)"#);
        Self(
            call.captures_iter(&source.text)
                .map(|found| found[1].to_owned())
                .collect(),
        )
    }
}
