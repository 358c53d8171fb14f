//! Accounts for each flag in a project's text that reached no compile, and lists the options that
//! may pass it.

use super::CmakeEvaluator;
use crate::base::{Span, Word};
use crate::builds::eval::flags::{has_mention, is_debug_flag, is_line_flag, mentions};
use crate::builds::eval::reading::{CUDA_HINTS, LINE_HINTS, Mention, likeliest};
use crate::builds::systems::cmake::listfile::{Listfile, ListfileCall};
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

/// The text of a call and of the conditions around it.
fn context<'f>(file: &'f Listfile, call: &'f ListfileCall) -> impl Iterator<Item = &'f str> {
    let calls = std::iter::successors(Some(call), |call| file.calls.get(call.block?));
    calls.take(16).map(|call| call.span.text())
}

impl CmakeEvaluator<'_> {
    pub(super) fn add_mentions(&mut self) {
        let passed = self
            .reading
            .compiles
            .iter()
            .flat_map(|compile| &compile.flags);
        let passed: FxHashSet<Span> = passed
            .flat_map(|flag| mentions(&flag.word))
            .filter_map(|word| word.span())
            .collect();
        let loose = |word| Mention {
            word,
            is_off: false,
        };
        let mut found: Vec<_> = self.escaped.drain(..).map(loose).collect();
        let mut nearby = FxHashSet::default();
        let mut near_debug_flag = FxHashSet::default();
        for script in self.reached.values() {
            let file = &script.file;
            for call in &file.calls {
                for word in flags_in(call)
                    .filter(|word| word.span().is_none_or(|span| !passed.contains(&span)))
                {
                    let is_for_a_setting =
                        regex!(r"(?i)debug|relwithdebinfo|release|config:|\$<bool:")
                            .is_match(call.span.text());
                    let is_off = !self.ran.contains(&call.span) || is_for_a_setting;
                    if found.len() < 64 {
                        let names =
                            context(file, call).flat_map(|text| regex!(r"\w+").find_iter(text));
                        let known = if is_line_flag(&word) {
                            &mut nearby
                        } else {
                            &mut near_debug_flag
                        };
                        known.extend(names.map(|name| name.as_str()));
                    }
                    found.push(Mention { word, is_off });
                }
            }
            self.reading.files.push(file.source.clone());
        }
        let mut has_line_flag = found.iter().any(|mention| is_line_flag(&mention.word));
        for path in self
            .request
            .related
            .iter()
            .filter(|path| !self.reached.contains_key(*path))
        {
            let Some(source) = self
                .files
                .read(path)
                .ok()
                .filter(|file| has_mention(&file.text))
            else {
                continue;
            };
            let text = Word::whole(&source);
            let mut code = text
                .lines()
                .filter(|line| !line.trim_start().starts_with('#'));
            let Some(word) =
                code.find_map(|line| mentions(&text.part(line)).find(|word| is_line_flag(word)))
            else {
                continue;
            };
            has_line_flag = true;
            let is_cmake = is_cmake_file(path);
            // A script that runs CMake can pass the flag as an argument.
            let starts_cmake = !is_cmake
                && regex!(r"CMAKE_CUDA_FLAGS|CUDA_NVCC_FLAGS|CUDAFLAGS|NVCC_\w+PEND_FLAGS")
                    .is_match(&text);
            if starts_cmake || is_cmake && self.has_unknown_include {
                found.push(Mention {
                    word,
                    is_off: starts_cmake,
                });
            }
        }
        let (presets, is_in_preset) = self.preset_switches();
        has_line_flag |= is_in_preset;
        let name =
            |switch: &'_ String| switch[2..].split('=').next().unwrap_or_default().to_owned();
        let tested = self
            .switches
            .iter()
            .filter(|switch| nearby.contains(name(switch).as_str()));
        let build_types =
            ["RelWithDebInfo", "Debug"].map(|name| format!("-DCMAKE_BUILD_TYPE={name}"));
        let (of_type, of_project): (Vec<_>, Vec<_>) = tested
            .cloned()
            .partition(|switch| switch.starts_with("-DCMAKE_"));
        let all = of_project
            .into_iter()
            .chain(build_types)
            .chain(of_type)
            .chain(likeliest(&presets, LINE_HINTS));
        let all = all
            .chain(likeliest(&self.switches, LINE_HINTS))
            .chain(presets.iter().cloned());
        self.reading.line_switches = IndexSet::<_>::from_iter(all.filter(|_| has_line_flag))
            .into_iter()
            .collect::<Vec<_>>();
        // If the search for a switch misses such a preset, its flag still forbids an error.
        if is_in_preset {
            found.push(Mention {
                word: Word::plain("-lineinfo"),
                is_off: true,
            });
        }
        self.reading.cuda_switches = likeliest(self.switches.iter().chain(&presets), CUDA_HINTS);
        let has_debug_flag = found.iter().any(|mention| is_debug_flag(&mention.word));
        self.reading.loose = found;
        let is_for_debugging = |switch: &&String| near_debug_flag.contains(name(switch).as_str());
        let debug_switches = self
            .switches
            .iter()
            .filter(is_for_debugging)
            .cloned()
            .collect();
        self.add_variants(
            has_debug_flag || !presets.is_empty(),
            debug_switches,
            presets,
        );
    }
}

fn is_cmake_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("CMakeLists.txt") || name.contains(".cmake")
}
