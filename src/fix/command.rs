//! Applies changes to the words of a command.

use crate::base::{Word, quoted};
use crate::builds::Command;
use crate::builds::collect::windows;
use crate::rules::Rewrite;
use crate::toolchain::{Change, Flag};
use std::ops::Range;

/// `None` when there is nothing to change. A flag from an options file or the environment is shown at the end.
pub(crate) fn rewrite(command: &Command, changes: &[Change]) -> Option<Rewrite> {
    let mut words = command.words.clone();
    let mut cuts: Vec<Vec<(Range<usize>, &str)>> = vec![Vec::new(); words.len()];
    let mut added: Vec<String> = Vec::new();
    for change in changes {
        let (flag, text): (&Flag, &str) = match change {
            Change::Add(word) => {
                if word == "-gencode" || !added.iter().any(|known| known == word) {
                    added.push(word.to_string());
                }
                continue;
            }
            Change::Remove(flag) | Change::Tidy(flag) => (flag, ""),
            Change::Replace(flag, text) => (flag, text),
        };
        for (index, part) in flag.extent.iter().enumerate() {
            let found = words
                .iter()
                .enumerate()
                .find_map(|(at, word)| Some((at, word.locate(part)?)));
            let (at, range) = found.unwrap_or_else(|| {
                words.push(part.clone());
                cuts.push(Vec::new());
                (words.len() - 1, 0..part.len())
            });
            cuts[at].push((range, if index == 0 { text } else { "" }));
        }
    }
    let mut after: Vec<String> = words
        .iter()
        .zip(cuts)
        .filter_map(|(word, cuts)| edited(word, cuts))
        .collect();
    added.retain(|word| {
        word == "-gencode"
            || !changes
                .iter()
                .any(|change| matches!(change, Change::Replace(_, text) if text == word))
    });
    // Directly after the compiler's name, no option can consume the new flag as its value.
    after.splice(1..1, added.iter().map(|word| quoted(word).into_owned()));
    let before: Vec<String> = words.iter().map(Word::for_shell).collect();
    if before == after {
        return None;
    }
    Some(Rewrite {
        before,
        after,
        then: None,
    })
}

/// `None` for a word that the cuts leave empty.
fn edited(word: &Word, mut cuts: Vec<(Range<usize>, &str)>) -> Option<String> {
    let untouched = cuts.is_empty();
    cuts.sort_by_key(|(range, _)| range.start);
    let mut text = Word::default();
    let mut from = 0;
    for (range, replacement) in cuts {
        if range.start >= from {
            text.append("", &word.slice(from..range.start));
            text.append("", &Word::plain(replacement));
        }
        from = from.max(range.end);
    }
    text.append("", &word.slice(from..word.len()));
    if !untouched && text.is_empty() {
        return None;
    }
    Some(text.for_shell())
}

/// Changes the quotes of a command that runs on Windows.
pub(super) fn for_its_shell(mut rewrite: Rewrite, command: &Command) -> Rewrite {
    let program = &command.words[0];
    if windows::has_drive(program) || program.to_ascii_lowercase().ends_with(".exe") {
        for word in rewrite.before.iter_mut().chain(&mut rewrite.after) {
            if let Ok([plain]) = shell_words::split(word).as_deref() {
                *word = windows::quoted(plain);
            }
        }
    }
    rewrite
}
