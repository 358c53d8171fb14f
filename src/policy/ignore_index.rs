//! Finds the few ignores that can match a file or kernel, without trying all of them.
//!
//! An ignore can match only where each of its clues is present. It is filed under the clue that the
//! fewest other ignores have.

use super::Ignore;
use crate::binaries::{demangle, plain_name};
use aho_corasick::AhoCorasick;
use rustc_hash::FxHashMap;
use std::path::Path;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Clue<'a> {
    /// The file, or a folder above it.
    Root(&'a Path),
    /// Text in the path or in the kernel's name.
    Text(&'a str),
}

pub(crate) struct IgnoreIndex<'a> {
    pub all: &'a [Ignore],
    filed: FxHashMap<Clue<'a>, Vec<&'a Ignore>>,
    /// The ignores that are tried on everything.
    unfiled: Vec<&'a Ignore>,
    texts: Vec<&'a str>,
    searcher: Option<AhoCorasick>,
}

/// The words that every match of a glob or a kernel name contains.
fn required_words(pattern: &str) -> impl Iterator<Item = &str> {
    let before = pattern.split('[').next();
    let after = pattern.rsplit_once(']').map(|(_, after)| after);
    before
        .into_iter()
        .chain(after)
        .flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '_'))
        .filter(|word| !word.is_empty())
}

fn clues(ignore: &Ignore) -> impl Iterator<Item = Clue<'_>> {
    let globs = ignore.path.iter().filter_map(|glob| glob.wildcard_part());
    let words = globs
        .chain(ignore.kernel.as_deref())
        .flat_map(required_words);
    let root = ignore.path.iter().map(|glob| Clue::Root(&glob.root));
    root.chain(words.map(Clue::Text))
}

impl<'a> IgnoreIndex<'a> {
    pub(crate) fn of(ignores: &'a [Ignore]) -> Self {
        // Trying this many costs less than demangling each name for the search.
        const FEW: usize = 8;
        let mut counts = FxHashMap::<Clue, usize>::default();
        for clue in ignores.iter().flat_map(clues) {
            *counts.entry(clue).or_default() += 1;
        }
        let mut filed = FxHashMap::<_, Vec<_>>::default();
        let mut unfiled = Vec::new();
        for ignore in ignores {
            match clues(ignore).min_by_key(|clue| counts[clue]) {
                Some(clue) if ignores.len() > FEW => filed.entry(clue).or_default().push(ignore),
                _ => unfiled.push(ignore),
            }
        }
        let text = |clue: &Clue<'a>| match *clue {
            Clue::Text(text) => Some(text),
            Clue::Root(_) => None,
        };
        let texts: Vec<&str> = filed.keys().filter_map(text).collect();
        let searcher = AhoCorasick::new(&texts).ok();
        if searcher.is_none() {
            unfiled = ignores.iter().collect();
        }
        Self {
            all: ignores,
            filed,
            unfiled,
            searcher: if texts.is_empty() { None } else { searcher },
            texts,
        }
    }

    /// Includes every ignore that matches the file, or the function `symbol` in it.
    pub(crate) fn candidates<'s>(
        &'s self,
        path: &'s Path,
        symbol: Option<&str>,
    ) -> Vec<&'s Ignore> {
        let mut found = self.unfiled.clone();
        if self.filed.is_empty() {
            return found;
        }
        let mut texts = Vec::new();
        if let Some(searcher) = &self.searcher {
            let names = symbol.map_or(String::new(), |symbol| {
                format!("{symbol}/{}/{}", demangle(symbol), plain_name(symbol)).replace(' ', "")
            });
            let all = format!("{}/{names}", path.display());
            texts.extend(searcher.find_overlapping_iter(&all).map(|at| at.pattern()));
            texts.sort_unstable();
            texts.dedup();
        }
        let texts = texts.into_iter().map(|id| Clue::Text(self.texts[id]));
        for clue in path.ancestors().map(Clue::Root).chain(texts) {
            found.extend(self.filed.get(&clue).into_iter().flatten());
        }
        found
    }
}
