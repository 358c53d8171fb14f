//! CMake's regular expressions, for the patterns that mean the same to the `regex` crate.

use super::CmakeEvaluator;
use super::value::{is_exact, items, joined, possibly, unmarked};
use crate::base::{Traced, Word};
use regex::{Regex, RegexBuilder, regex};

/// CMake has no classes such as `\d`, no counts in braces, and no escapes between brackets.
fn compiled(pattern: &str) -> Option<Regex> {
    if !is_exact(pattern)
        || regex!(r"\\[\w<>]|[{}]|\[[^\]]*[\\\[]|\(\?|&&|--[^\[]*\]").is_match(pattern)
    {
        return None;
    }
    RegexBuilder::new(pattern)
        .dot_matches_new_line(true)
        .size_limit(1 << 18)
        .build()
        .ok()
}

impl CmakeEvaluator<'_> {
    fn pattern(&mut self, text: &str) -> Option<Regex> {
        if let Some(known) = self.patterns.get(text) {
            self.budget.spend(8);
            return known.clone();
        }
        // Compiling a pattern costs as much as many other steps.
        self.budget.spend(1024);
        let pattern = compiled(text);
        self.patterns.insert(text.to_owned(), pattern.clone());
        pattern
    }

    /// The first match, which also sets `CMAKE_MATCH_1` and so on. `None` if it is unknown.
    pub(super) fn find_match(&mut self, pattern: &str, text: &Word) -> Option<Option<Word>> {
        const GROUPS: usize = 4;
        let pattern = if is_exact(text) {
            self.pattern(pattern)
        } else {
            None
        };
        let found = pattern.as_ref().map(|pattern| pattern.captures(text));
        self.budget.spend(text.len() / 16);
        for index in 0..GROUPS {
            let group = found.as_ref().map(|found| {
                let group = found.as_ref().and_then(|found| found.get(index));
                group
                    .map(|group| text.slice(group.range()))
                    .unwrap_or_default()
            });
            self.set_in(self.scope, &format!("CMAKE_MATCH_{index}"), group);
        }
        Some(found?.map(|found| text.slice(found.get_match().range())))
    }

    /// For `string(REGEX REPLACE)`. What is kept of `text` keeps its place.
    pub(super) fn replace_matches(
        &mut self,
        pattern: &str,
        replacement: &Word,
        text: &Word,
    ) -> Option<Word> {
        let compiled = self.pattern(pattern)?;
        // CMake searches the rest again as if it were the start, and fails on an empty match.
        if !is_exact(text) || !is_exact(replacement) || compiled.is_match("") {
            return None;
        }
        let mut result = Traced::default();
        let mut rest = text.clone();
        while let Some(found) = compiled.captures(&rest) {
            let range = found.get_match().range();
            self.budget
                .spend(4 + (replacement.len() * (1 + range.len()) + range.end) / 16);
            if range.is_empty() || self.budget.is_exhausted() {
                return None;
            }
            rest.slice(0..range.start).append_to(&mut result);
            let mut from = 0;
            for reference in regex!(r"\\[0-9]").find_iter(replacement) {
                replacement
                    .slice(from..reference.start())
                    .append_to(&mut result);
                let group = found.get(reference.as_str()[1..].parse().ok()?)?;
                rest.slice(group.range()).append_to(&mut result);
                from = reference.end();
            }
            replacement
                .slice(from..replacement.len())
                .append_to(&mut result);
            rest = rest.slice(range.end..rest.len());
        }
        rest.append_to(&mut result);
        Some(result.into())
    }

    /// For `list(FILTER)`. `mode` is `INCLUDE` or `EXCLUDE`.
    pub(super) fn filtered(&mut self, list: &Word, mode: &str, pattern: &str) -> Option<Word> {
        let pattern = self.pattern(pattern)?;
        let mut kept = Vec::new();
        for item in items(list) {
            let text = unmarked(&item).word;
            if !text.is_known() {
                kept.push(possibly(&item));
            } else if pattern.is_match(&text) == (mode == "INCLUDE") {
                kept.push(item);
            }
        }
        Some(joined(kept, ";"))
    }
}
