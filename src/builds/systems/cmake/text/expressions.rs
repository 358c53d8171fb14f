//! Evaluates generator expressions for a compile of one language.

use super::CmakeEvaluator;
use super::value::{constant, either, is_exact, joined, possibly, unknown, unknown_from};
use crate::base::{Traced, Word};
use crate::builds::eval::forking::{all, any};
use regex::regex;

/// An expression that is still open: its name and parameters so far.
type Open = Vec<Traced>;

/// Whether one of `words` is `wanted`, ignoring case. `None` if that is unknown.
fn includes(words: &[Word], wanted: &str) -> Option<bool> {
    if !is_exact(wanted) {
        return None;
    }
    any(words.iter().map(|word| {
        if !is_exact(word) {
            return None;
        }
        Some(word.eq_ignore_ascii_case(wanted))
    }))
}

impl CmakeEvaluator<'_> {
    pub(super) fn generate(&mut self, text: &Word, language: &str) -> Word {
        let mut open = Vec::<Open>::new();
        let mut current = vec![Traced::default()];
        let mut from = 0;
        self.budget.spend(text.len() / 16);
        for found in regex!(r"\$<|[>:,]").find_iter(text) {
            let splits = match found.as_str() {
                "$<" => true,
                ":" => current.len() == 1 && !open.is_empty(),
                "," => current.len() > 1,
                _ => !open.is_empty(),
            };
            let Some(last) = current.last_mut() else {
                continue;
            };
            if !splits || self.budget.is_exhausted() {
                continue;
            }
            text.slice(from..found.start()).append_to(last);
            from = found.end();
            match found.as_str() {
                "$<" => open.push(std::mem::replace(&mut current, vec![Traced::default()])),
                ">" => {
                    let outer = open.pop().unwrap_or_default();
                    let parts: Vec<Word> = std::mem::replace(&mut current, outer)
                        .into_iter()
                        .map(Word::from)
                        .collect();
                    let value = self.expression(&parts, language);
                    self.budget.spend(1 + value.memory() / 64);
                    if let Some(last) = current.last_mut() {
                        value.append_to(last);
                    }
                }
                _ => current.push(Traced::default()),
            }
        }
        let rest = text.slice(from..text.len());
        let is_closed = open.is_empty();
        let parts = open.into_iter().flatten().chain(current).map(Word::from);
        let whole = joined(parts.chain([rest]), if is_closed { "" } else { ";" });
        if is_closed { whole } else { possibly(&whole) }
    }

    fn expression(&self, parts: &[Word], language: &str) -> Word {
        let Some((name, parameters)) = parts.split_first() else {
            return Word::default();
        };
        let text = || joined(parameters.iter().cloned(), ",");
        let truth = |word: &Word| if is_exact(word) { constant(word) } else { None };
        let has = |wanted: &str| includes(parameters, wanted);
        let holds = match (name.as_str(), parameters) {
            ("0" | "INSTALL_INTERFACE" | "LINK_ONLY", _) => return Word::default(),
            ("1" | "BUILD_INTERFACE" | "BUILD_LOCAL_INTERFACE", _) => return text(),
            ("JOIN" | "REMOVE_DUPLICATES", [list, ..]) => return list.clone(),
            ("IF", [test, one, other]) => {
                return match truth(test) {
                    Some(holds) => if holds { one } else { other }.clone(),
                    None => either(one, other),
                };
            }
            _ if !is_exact(name) => return possibly(&text()),
            ("COMPILE_LANGUAGE", [_, ..]) => has(language),
            ("COMPILE_LANG_AND_ID", _) if language == "CUDA" => all([has(language), has("NVIDIA")]),
            ("COMPILE_LANG_AND_ID", _) => all([has(language), None]),
            ("CUDA_COMPILER_ID", [_, ..]) => has("NVIDIA"),
            ("CONFIG", [_, ..]) => has(&self.value("CMAKE_BUILD_TYPE")),
            ("CONFIG" | "CONFIGURATION", []) => return self.value("CMAKE_BUILD_TYPE"),
            ("BOOL", [value]) => super::value::truth(value),
            ("NOT", [value]) => truth(value).map(|holds| !holds),
            ("AND", _) => all(parameters.iter().map(truth)),
            ("OR", _) => any(parameters.iter().map(truth)),
            ("STREQUAL", [one, other]) if is_exact(one) && is_exact(other) => {
                Some(**one == **other)
            }
            ("STREQUAL", [_, _]) => None,
            // The options of another target may hold any flag.
            ("TARGET_PROPERTY", [.., property]) if property.ends_with("COMPILE_OPTIONS") => {
                return Traced::unknown(self.current.clone()).into();
            }
            _ => return unknown_from(parameters),
        };
        holds.map_or_else(unknown, |holds| Word::plain(if holds { "1" } else { "0" }))
    }
}
