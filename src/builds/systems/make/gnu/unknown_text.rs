//! Decides what unknown text can match: a pattern, the name of a variable, a target or a file. If
//! the answer is open, it becomes a condition, and each answer gets its own evaluation.

use super::Make;
use super::functions::{self, PatternList, PercentPattern, is_wholly_unknown, join_into, words};
use crate::base::{ALTERNATIVE_NAMES, Error, Result, Traced, UNKNOWN, Word};
use crate::builds::yields_paths;
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;

/// Whether some value of the unknown pieces would make `partial` equal `known`.
pub(super) fn could_be(partial: &str, known: &str) -> bool {
    let mut pieces = partial.split(UNKNOWN).map(str::trim);
    let inner = pieces
        .next()
        .and_then(|first| known.trim().strip_prefix(first))
        .and_then(|rest| rest.strip_suffix(pieces.next_back()?));
    inner.is_some_and(|inner| pieces.all(|piece| inner.contains(piece)))
}

/// Whether text with unknown pieces could be empty. A word such as `-I` with an unknown ending may
/// come from `addprefix` or `foreach` over an empty list.
pub(super) fn may_be_empty(text: &Word) -> bool {
    !text.is_known() && words(text).all(|word| !word.is_known())
}

/// Whether unknown text in `pattern` or in `word` could make them match.
fn could_match(pattern: &Word, word: &Word) -> bool {
    if pattern.is_known() && word.is_known() {
        return false;
    }
    let pattern = pattern.replacen('%', UNKNOWN.encode_utf8(&mut [0; 4]), 1);
    match (known_ends(&pattern), known_ends(word)) {
        (Some((a, y)), Some((b, z))) => {
            (a.starts_with(b) || b.starts_with(a)) && (y.ends_with(z) || z.ends_with(y))
        }
        (Some(_), None) => could_be(&pattern, word),
        (None, _) => could_be(word, &pattern),
    }
}

fn known_ends(text: &str) -> Option<(&str, &str)> {
    Some((text.split_once(UNKNOWN)?.0, text.rsplit_once(UNKNOWN)?.1))
}

/// A path or a version is not the name of an option.
fn spares(pattern: &Word, word: &Word) -> bool {
    word.starts_with('-') && word.is_known() && yields_paths(pattern)
}

/// Gives the unknown text that `function` wrote after `start` an identity of its own. Otherwise two
/// different tests of one command's output would always get the same answer.
pub(super) fn distinguish(out: &mut Traced, start: usize, function: &str, arguments: &[Word]) {
    if out[start..].contains(UNKNOWN) {
        let arguments: Vec<_> = arguments.iter().map(Word::identity).collect();
        out.vary_unknowns(start, FxBuildHasher.hash_one((function, arguments)) as u32);
    }
}

impl Make<'_, '_> {
    /// `firstword` or `lastword`. An unknown word may be empty, and the next one then takes its place.
    pub(super) fn outer_word(&mut self, words: impl Iterator<Item = Word>) -> Option<Word> {
        let mut words = words.peekable();
        while let Some(word) = words.next() {
            if words.peek().is_none() || !self.is_empty(&word) {
                return Some(word);
            }
        }
        None
    }

    /// `findstring`, for a known `needle`.
    pub(super) fn contains(&mut self, text: &Word, needle: &Word) -> bool {
        let mut unknowns = text.unknowns();
        text.contains(needle.as_str())
            || unknowns.any(|unknown| self.may_equal(&unknown, &Word::plain(format!("%{needle}%"))))
    }

    /// An unknown condition. The first evaluation answers no.
    pub(super) fn may_equal(&mut self, left: &Word, right: &Word) -> bool {
        !self.speculating && self.world.are_equal(left, right)
    }

    /// Chooses the name that `partial` stands for, or none of them.
    pub(super) fn one_of(&mut self, partial: &Word, mut names: Vec<String>) -> Option<Word> {
        if names.len() > ALTERNATIVE_NAMES && !self.speculating {
            let what = format!("the number of names that `{partial}` could stand for");
            self.world
                .cannot_check(partial, Error::limit(what, ALTERNATIVE_NAMES));
            return None;
        }
        names.sort_unstable();
        let mut names = names.iter().map(|name| Word::derived(name, partial));
        names.find(|name| self.may_equal(partial, name))
    }

    /// Reports text that can define any variable or rule.
    pub(super) fn cannot_read(&mut self, at: &Word, error: Error) {
        if !self.speculating {
            self.world.cannot_read(at, error);
        }
    }

    /// The variable that `name` refers to, or `None` if that is unknown. Either `name` or the name
    /// in an earlier assignment can be partly unknown.
    pub(super) fn variable_named(&mut self, name: &Word) -> Result<Option<Word>> {
        if name.is_known() {
            for index in (0..self.variables.unknown_names.len()).rev() {
                let assigned = self.variables.unknown_names[index].clone();
                self.spend(1, name)?;
                if could_be(&assigned, name) && self.may_equal(&assigned, name) {
                    return Ok(Some(assigned));
                }
            }
            return Ok(Some(name.clone()));
        }
        if self.variables.find(name).is_some() {
            return Ok(Some(name.clone()));
        }
        if is_wholly_unknown(name) {
            return Ok(None);
        }
        self.spend(self.variables.global.len(), name)?;
        let names = self.variables.names(|known| could_be(name, known));
        Ok(if names.is_empty() {
            Some(name.clone())
        } else {
            self.one_of(name, names)
        })
    }

    /// The words that do not match as they are written, but could match.
    fn doubtful_words(&mut self, patterns: &Word, text: &Word) -> Result<Vec<Word>> {
        if patterns.is_known() && text.is_known() {
            return Ok(Vec::new());
        }
        let list = PatternList::new(patterns);
        let mut doubtful = Vec::new();
        for word in words(text).filter(|word| !(word.is_known() && patterns.is_known())) {
            self.spend(1 + patterns.len() / 2, &word)?;
            if !is_wholly_unknown(&word)
                && !list.matches(&word)
                && words(patterns)
                    .any(|pattern| could_match(&pattern, &word) && !spares(&pattern, &word))
            {
                doubtful.push(word);
            }
        }
        Ok(doubtful)
    }

    /// `filter` if `keep` is set, and otherwise `filter-out`.
    pub(super) fn filter(
        &mut self,
        patterns: &Word,
        text: &Word,
        keep: bool,
        out: &mut Traced,
    ) -> Result<()> {
        let list = PatternList::new(patterns);
        let doubtful = self.doubtful_words(patterns, text)?;
        let mut removed = rustc_hash::FxHashSet::default();
        let mut more = None;
        match doubtful.first() {
            Some(word) if keep => more = word.unknowns().chain(patterns.unknowns()).next(),
            Some(word) if self.may_equal(patterns, word) => {
                removed.extend(doubtful.iter().map(Word::as_str))
            }
            _ => {}
        }
        let kept = words(text).filter(|word| {
            is_wholly_unknown(word)
                || (list.matches(word) == keep && !removed.contains(word.as_str()))
        });
        join_into(kept.chain(more), out, |word, out| word.append_to(out));
        Ok(())
    }

    /// `patsubst`, or a substitution reference.
    pub(super) fn replace_words(
        &mut self,
        [from, to]: [PercentPattern; 2],
        text: &Word,
        call: &Word,
        out: &mut Traced,
    ) -> Result<()> {
        let pattern = from.fill(&Word::plain("%"));
        if !pattern.is_known()
            && let Some(word) = self.doubtful_words(&pattern, text)?.first()
            && self.may_equal(&pattern, word)
        {
            out.push(&Traced::unknown(call.span()));
        } else {
            functions::patsubst(&from, &to, text, out);
        }
        Ok(())
    }

    /// Whether `subst` replaces text that does not contain the unknown `from` as it is written.
    pub(super) fn may_occur(&mut self, from: &Word, text: &Word) -> bool {
        !from.is_known()
            && !text.contains(from.as_str())
            && from.split(UNKNOWN).all(|piece| text.contains(piece))
            && !words(text).all(|word| spares(from, &word))
            && self.may_equal(from, text)
    }

    /// The other targets that make may build when it builds `name`. A known name may be in an
    /// unknown list of targets, and an unknown list of files may hold some that a pattern singles out.
    pub(super) fn aliases(&mut self, name: &Word) -> Result<Vec<Word>> {
        let mut aliases = Vec::new();
        if name.is_known() {
            self.spend(self.database.unknown_compiles.len(), name)?;
            let rules = self.database.targets.get(name.as_str());
            if rules.is_none_or(|target| target.rules.iter().all(|rule| rule.recipe.is_none())) {
                let targets = self.database.unknown_compiles.iter();
                aliases.extend(targets.filter(|target| could_be(target, name)).cloned());
            }
        } else if let Some((before, after)) = name.rsplit_once(UNKNOWN)
            && after.starts_with('.')
            && !after.contains('/')
            && !self.is_in_alias
        {
            let unknown = name.slice(before.len()..name.len() - after.len());
            let rules = self.database.patterns.iter().flat_map(|rule| &rule.targets);
            let variables = self.database.pattern_variables.iter().map(|entry| &entry.0);
            for pattern in rules.chain(variables) {
                let start = pattern.before.strip_prefix(before);
                if pattern.stem(name).is_none()
                    && (start.is_some() || before.starts_with(&*pattern.before))
                {
                    let start = start.map_or(name.part(before), |_| pattern.before.clone());
                    let end = match &pattern.after {
                        Some(end) if end.ends_with(after) => end.clone(),
                        Some(end) if after.ends_with(end.as_str()) => name.part(after),
                        _ => continue,
                    };
                    let alias = PercentPattern {
                        before: start,
                        after: Some(end),
                    };
                    aliases.push(alias.fill(&unknown));
                }
            }
        }
        aliases.retain(|alias| {
            !self.database.updated.contains_key(&*alias.identity())
                && self.may_equal(alias, &Word::plain("%"))
        });
        Ok(aliases)
    }

    /// The explicit target that a partly unknown name stands for.
    pub(super) fn target_named(&mut self, name: &Word) -> Result<Option<Word>> {
        if name.is_known() || is_wholly_unknown(name) {
            return Ok(None);
        }
        self.spend(self.database.targets.len(), name)?;
        let targets = self.database.targets.iter();
        let names = targets.filter(|(known, target)| !target.built_in && could_be(name, known));
        Ok(self.one_of(name, names.map(|(known, _)| known.clone()).collect()))
    }
}
