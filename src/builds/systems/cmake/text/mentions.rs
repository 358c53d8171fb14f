//! Accounts for each flag in a project's text that reached no compile, and lists the options that
//! may pass it.

use super::CmakeEvaluator;
use crate::base::{DECLARED_DEPTH, Span, Word};
use crate::builds::eval::flags::mentions;
use crate::builds::eval::reading::{CUDA_HINTS, LINE_HINTS, likeliest};
use crate::builds::systems::cmake::listfile::{Listfile, ListfileCall};
use crate::toolchain::{is_debug_flag, is_line_flag, mentions_line_flag};
use indexmap::IndexSet;
use regex::regex;
use rustc_hash::FxHashSet;
use std::path::Path;

/// The flags that a call may pass on to a compile.
pub(super) fn flags_in(call: &ListfileCall) -> impl Iterator<Item = Word> {
    let text = call.span.text();
    let may_have_one = (text.contains("-G")
        || text.contains("-line")
        || text.contains("-dev")
        || text.contains("-opt"))
        && !regex!("^(message|option|if|elseif|execute_process|add_test|cmake_dependent_option)$")
            .is_match(&call.name);
    let names_generator = move || regex!("GENERATOR|Ninja|Makefiles|Visual Studio").is_match(text);
    // The last argument of a cached variable is its description.
    let is_description = |at: usize| at >= 2 && call.arguments[at - 2] == *"CACHE";
    let arguments = call.arguments.iter().enumerate();
    let arguments = arguments.filter(move |(at, _)| may_have_one && !is_description(*at));
    let flags = arguments.flat_map(|(_, argument)| mentions(argument));
    flags.filter(move |flag| flag != "-G" || !names_generator())
}

/// A call, and the calls that open the blocks around it.
fn blocks_around<'f>(
    file: &'f Listfile,
    call: &'f ListfileCall,
) -> impl Iterator<Item = &'f ListfileCall> {
    std::iter::successors(Some(call), |call| file.calls.get(call.block?)).take(DECLARED_DEPTH)
}

/// The words of a call and of the conditions around it.
fn words_around<'f>(file: &'f Listfile, call: &'f ListfileCall) -> impl Iterator<Item = String> {
    let words = blocks_around(file, call)
        .take(16)
        .flat_map(|call| regex!(r"\w+").find_iter(call.span.text()));
    words.map(|word| word.as_str().to_owned())
}

/// The flags in the files that were read which reached no compile.
#[derive(Default)]
struct Unused {
    has_line_flag: bool,
    has_debug_flag: bool,
    /// The words in and around the calls with a line flag. An option among them may pass the flag.
    near_line_flag: FxHashSet<String>,
    near_debug_flag: FxHashSet<String>,
}

impl Unused {
    fn add(&mut self, flag: &Word, surroundings: impl Iterator<Item = String>) {
        self.has_line_flag |= is_line_flag(flag);
        self.has_debug_flag |= is_debug_flag(flag);
        if is_line_flag(flag) {
            self.near_line_flag.extend(surroundings);
        } else {
            self.near_debug_flag.extend(surroundings);
        }
    }
}

impl CmakeEvaluator<'_> {
    pub(super) fn add_mentions(&mut self) {
        let mut unused = self.account_for_reached_files();
        unused.has_line_flag |= self.account_for_related_files();
        let (presets, is_in_preset) = self.preset_switches();
        unused.has_line_flag |= is_in_preset;
        if unused.has_line_flag {
            self.reading.line_switches = self.line_switches(&unused, &presets);
        }
        // A preset can pass the flag itself, or turn on the option that does.
        if !self.request.is_chosen && !presets.is_empty() && unused.has_line_flag {
            let flag = Word::plain("-lineinfo");
            self.reading.outside_flag.get_or_insert(flag);
        }
        self.reading.cuda_switches = likeliest(self.switches.iter().chain(&presets), CUDA_HINTS);
        let debug_switches = self.switches_named_in(&unused.near_debug_flag);
        let may_debug = unused.has_debug_flag || !presets.is_empty();
        let names_type =
            regex!(r"(?i)build_type|^config|_(debug|release|relwithdebinfo|minsizerel)$");
        let depends_on_type = unused
            .near_debug_flag
            .iter()
            .any(|word| names_type.is_match(word));
        self.add_variants(may_debug, depends_on_type, debug_switches, presets);
    }

    fn account_for_reached_files(&mut self) -> Unused {
        const MOST_SEARCHED: usize = 64;
        let flags = self
            .reading
            .compiles
            .iter()
            .flat_map(|compile| &compile.flags);
        let passed: FxHashSet<Span> = flags
            .flat_map(|flag| mentions(&flag.word))
            .filter_map(|word| word.span())
            .collect();
        let mut unused = Unused::default();
        let mut loose = std::mem::take(&mut self.escaped);
        for flag in &loose {
            unused.add(flag, std::iter::empty());
        }
        let mut count = 0;
        for script in self.reached.values() {
            let file = &script.file;
            for call in &file.calls {
                for flag in flags_in(call) {
                    if flag.span().is_some_and(|span| passed.contains(&span)) {
                        continue;
                    }
                    count += 1;
                    let surroundings =
                        words_around(file, call).take_while(|_| count <= MOST_SEARCHED);
                    unused.add(&flag, surroundings);
                    if !self.is_turned_off(&flag, file, call) {
                        loose.push(flag);
                    }
                }
            }
            self.reading.files.push(file.source.clone());
        }
        self.reading.loose = loose;
        unused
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
        for path in &self.request.related {
            if self.reached.contains_key(path) {
                continue;
            }
            let Ok(source) = self.context.files.read(path) else {
                continue;
            };
            let Some(flag) = first_line_flag(&Word::whole(&source)) else {
                continue;
            };
            has_line_flag = true;
            if is_cmake_file(path) {
                if self.has_unknown_include {
                    self.reading.loose.push(flag);
                }
            } else if !self.request.is_chosen && may_pass_flags_to_cmake(&source.text) {
                self.reading.outside_flag.get_or_insert(flag);
            }
        }
        has_line_flag
    }

    fn switches_named_in(&self, words: &FxHashSet<String>) -> Vec<String> {
        let mut switches = Vec::new();
        for switch in &self.switches {
            let name = switch["-D".len()..].split('=').next().unwrap_or_default();
            if words.contains(name) {
                switches.push(switch.clone());
            }
        }
        switches
    }

    fn line_switches(&self, unused: &Unused, presets: &[String]) -> Vec<String> {
        let (of_cmake, of_project): (Vec<_>, Vec<_>) = self
            .switches_named_in(&unused.near_line_flag)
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

fn first_line_flag(text: &Word) -> Option<Word> {
    if !mentions_line_flag(text) {
        return None;
    }
    let mut code = text
        .lines()
        .filter(|line| !line.trim_start().starts_with('#'));
    code.find_map(|line| mentions(&text.part(line)).find(|word| is_line_flag(word)))
}

fn may_pass_flags_to_cmake(script: &str) -> bool {
    regex!(r"CMAKE_CUDA_FLAGS|CUDA_NVCC_FLAGS|CUDAFLAGS|NVCC_\w+PEND_FLAGS").is_match(script)
}

fn is_cmake_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("CMakeLists.txt") || name.contains(".cmake")
}
