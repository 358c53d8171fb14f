//! Remembers the results of recursive macros that only compute text from their arguments.
//!
//! make has no loops, so a task such as changing case is written as a recursive macro. A shared
//! include can call one hundreds of times, with the same arguments in every Makefile and evaluation.

use super::Make;
use crate::base::{Result, Span, Traced, Word};
use regex::regex;
use rustc_hash::FxHashMap;
use std::cell::RefCell;

const MOST_ENTRIES: usize = 4096;
/// Only a small call is cached. It is charged the same fraction of its work on a hit and on a miss,
/// so that the count does not depend on what the thread has read before.
const MOST_WORK: usize = 1 << 15;
const DISCOUNT: usize = 8;
/// The size of one key, and of one result.
const MOST_BYTES: usize = 1 << 15;

/// The text and the origin of the macro and of each argument.
type Key = Vec<(String, Vec<Span>)>;

thread_local! {
    static RESULTS: RefCell<FxHashMap<Key, (Word, usize)>> = RefCell::default();
}

/// Whether `body` calls itself, and otherwise uses only its arguments and text functions.
fn is_pure_recursion(name: &str, body: &str) -> bool {
    let harmless = regex!(
        r"^(\$|[1-9]|\([1-9]\)|\((if|subst|patsubst|strip|findstring|filter|filter-out|word|words|wordlist|firstword|lastword) )"
    );
    let mut rest = body;
    let mut is_recursive = false;
    while let Some((_, after)) = rest.split_once('$') {
        let called = after
            .strip_prefix("(call ")
            .and_then(|call| call.strip_prefix(name));
        if called.is_some_and(|arguments| arguments.starts_with(',')) {
            is_recursive = true;
        } else if !harmless.is_match(after) {
            return false;
        }
        rest = &after[1..];
    }
    is_recursive
}

impl Make<'_, '_> {
    /// Runs `call`, which expands the macro `name`, unless its result is already known.
    pub(super) fn remembering(
        &mut self,
        name: &str,
        arguments: &[Word],
        out: &mut Traced,
        call: impl FnOnce(&mut Self, &mut Traced) -> Result<()>,
    ) -> Result<()> {
        let Some(key) = self.key_of(name, arguments) else {
            return call(self, out);
        };
        if let Some((text, work)) = RESULTS.with_borrow(|results| results.get(&key).cloned()) {
            self.world.trace.influence.use_variable(name, true);
            text.append_to(out);
            return self.spend(work / DISCOUNT, &text);
        }
        let mut text = Traced::default();
        let before = self.world.budget.spent();
        self.is_in_pure_call = true;
        let result = call(self, &mut text);
        self.is_in_pure_call = false;
        result?;
        // Text with references is code for `$(eval)`, which is much faster without an origin for each piece.
        let text = if text.contains('$') {
            Word::derived(&text, &arguments[0])
        } else {
            text.into()
        };
        text.append_to(out);
        let work = self.world.budget.spent() - before;
        if work <= MOST_WORK && text.memory() < MOST_BYTES {
            self.world.budget.refund(work - work / DISCOUNT);
            RESULTS.with_borrow_mut(|results| {
                if results.len() == MOST_ENTRIES {
                    results.clear();
                }
                results.insert(key, (text, work));
            });
        }
        Ok(())
    }

    fn key_of(&self, name: &str, arguments: &[Word]) -> Option<Key> {
        let is_plain =
            !self.is_in_pure_call && !self.speculating && self.variables.unknown_names.is_empty();
        if !is_plain {
            return None;
        }
        let variable = self.variables.find(name)?;
        let words = || arguments.iter().chain([&variable.value]);
        let is_pure = variable.recursive
            && !variable.appends
            && words().all(Word::is_known)
            && words().map(Word::memory).sum::<usize>() < MOST_BYTES
            && is_pure_recursion(name, &variable.value);
        if !is_pure {
            return None;
        }
        Some(
            words()
                .map(|word| (word.as_str().to_owned(), word.spans().collect()))
                .collect(),
        )
    }
}
