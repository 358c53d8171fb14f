//! Reads and sets CMake variables, and expands the arguments of a call.

use super::CmakeEvaluator;
use super::value::{is_exact, items, unknown};
use crate::base::{EXPANSION_BYTES, Traced, Word};
use crate::builds::systems::cmake::listfile::{ListfileCall, Quoting};
use regex::regex;

pub(super) struct CallArgument {
    pub value: Word,
    pub is_quoted: bool,
}

/// Keeps the source position only for the flags that the rules judge, because positions make a
/// value several times larger.
fn push_literal(text: &mut Traced, word: &Word, range: std::ops::Range<usize>) {
    let literal = &word[range.clone()];
    let has_flag = |text| regex!(r"-(G|[lL]in|gen[e-]|dev|d?opt|O0|Of|supp)").is_match(text);
    if literal.contains('-') && has_flag(literal) {
        word.slice(range).append_to(text)
    } else {
        text.push_plain(literal)
    }
}

impl CmakeEvaluator<'_> {
    /// `None` if the variable is not defined.
    pub(super) fn variable(&self, name: &str) -> Option<Word> {
        let set = |scope| self.variables.get(scope, name).cloned().flatten();
        let value = set(self.scope).or_else(|| set(self.cache));
        if value.is_none() && self.is_provided(name) {
            return Some(unknown());
        }
        value
    }

    pub(super) fn value(&self, name: &str) -> Word {
        self.variable(name).unwrap_or_default()
    }

    pub(super) fn set(&mut self, name: &str, value: Word) {
        self.set_in(self.scope, name, Some(value));
    }

    pub(super) fn set_text(&mut self, name: &str, text: impl Into<String>) {
        self.set(name, Word::plain(text));
    }

    pub(super) fn set_in(&mut self, scope: super::Scope, name: &str, value: Option<Word>) {
        self.budget
            .spend(1 + value.as_ref().map_or(0, |value| value.memory() / 64));
        if is_exact(name) {
            self.note_discard(scope, name, value.as_ref());
            self.variables.set(scope, name, value)
        } else {
            self.escape(value.as_slice())
        }
    }

    /// Whether CMake or a package may define this variable.
    fn is_provided(&self, name: &str) -> bool {
        let by_user = regex!(
            r"^CMAKE_(BUILD_TYPE|CONFIGURATION_TYPES|\w+_FLAGS\w*|MODULE_PATH|TOOLCHAIN_FILE|PROJECT_\w*INCLUDE\w*|CROSSCOMPILING)$|^CUDA_NVCC_FLAGS"
        );
        let by_cmake = regex!(
            r"^(LINUX|BSD)$|(?i)^_?(CMAKE|PROJECT)_|_(FOUND|POPULATED|SOURCE_DIR|BINARY_DIR|VERSION\w*)$"
        );
        let of_package = |package: &String| {
            let start = name.get(..package.len());
            start.is_some_and(|start| start.eq_ignore_ascii_case(package))
        };
        !is_exact(name)
            || (by_cmake.is_match(name) || self.packages.iter().any(of_package))
                && !by_user.is_match(name)
    }

    pub(super) fn arguments(&mut self, call: &ListfileCall) -> Vec<CallArgument> {
        let mut all = Vec::new();
        for (word, quoting) in call.arguments.iter().zip(&call.quoting) {
            let value = match quoting {
                Quoting::Bracket => word.clone(),
                _ => self.expand(word),
            };
            let is_quoted = *quoting != Quoting::None;
            let values = if is_quoted {
                vec![value]
            } else {
                items(&value)
            };
            self.budget.spend(values.len());
            all.extend(
                values
                    .into_iter()
                    .map(|value| CallArgument { value, is_quoted }),
            );
        }
        all
    }

    fn expand(&mut self, word: &Word) -> Word {
        // Each open reference has its kind and the text of its name so far.
        let mut open = Vec::<(&str, Traced)>::new();
        let mut text = Traced::default();
        let mut from = 0;
        for found in regex!(r"(?s)\\.|\$(ENV|CACHE)?\{|\}").find_iter(word) {
            push_literal(&mut text, word, from..found.start());
            from = found.end();
            match found.as_str() {
                "}" if let Some((kind, outer)) = open.pop() => {
                    let name = std::mem::replace(&mut text, outer);
                    let value = self.reference(kind, &name);
                    self.budget.spend(1 + value.memory() / 64);
                    if text.len() > EXPANSION_BYTES || self.budget.is_exhausted() {
                        self.budget.exhaust();
                        return Word::default();
                    }
                    value.append_to(&mut text);
                }
                "\\\n" => {}
                "\\n" | "\\t" | "\\r" => text.push_plain(" "),
                kind if kind.starts_with('$') => open.push((kind, std::mem::take(&mut text))),
                other => text.push_plain(other.strip_prefix('\\').unwrap_or(other)),
            }
        }
        push_literal(&mut text, word, from..word.len());
        text.into()
    }

    fn reference(&self, kind: &str, name: &str) -> Word {
        let of_macro = self.macro_arguments.last().and_then(|all| all.get(name));
        match kind {
            "$ENV{" => self.environment_variable(name).unwrap_or_default(),
            _ => of_macro.cloned().unwrap_or_else(|| self.value(name)),
        }
    }
}
