//! CMake's commands that compute lists, strings and file names.

use super::CmakeEvaluator;
use super::value::{is_exact, items, joined, possibly, unknown, unknown_from, unmarked};
use crate::base::{Word, file_name};
use crate::builds::eval::search::matching_files;
use indexmap::IndexMap;
use regex::regex;

fn is_edit(action: &str) -> bool {
    matches!(
        action,
        "REMOVE_ITEM" | "REMOVE_DUPLICATES" | "FILTER" | "SORT" | "REVERSE"
    )
}

impl CmakeEvaluator<'_> {
    /// `None` if this is not such a command.
    pub(super) fn text_command(&mut self, name: &str, values: &[Word]) -> Option<()> {
        let (variable, value) = match (name, values) {
            // These leave a list that is not defined as it is.
            ("list", [action, list, ..]) if is_edit(action) && self.variable(list).is_none() => {
                return Some(());
            }
            ("list", [action, list, rest @ ..]) => self.list(action, list, rest),
            ("string", [action, rest @ ..]) => self.string(action, rest)?,
            ("file", [action, variable, patterns @ ..]) if action.starts_with("GLOB") => {
                (variable, self.glob(patterns, action != "GLOB"))
            }
            ("aux_source_directory", [folder, variable]) => {
                let pattern = Word::plain(format!("{}/*", folder.as_str()));
                let mut found = items(&self.glob(&[pattern], false));
                found.retain(|path| {
                    !path.is_known() || regex!(r"\.(c|C|cc|cpp|cxx|c\+\+|cu|m|mm)$").is_match(path)
                });
                (variable, joined_list(&[&[self.value(variable)], &found]))
            }
            ("cmake_path", [action, path, rest @ ..]) => self.path_command(action, path, rest)?,
            ("get_filename_component", [variable, path, part, ..]) => {
                (variable, self.component(path, part))
            }
            ("separate_arguments", [variable, rest @ ..]) => {
                let text = rest.get(1).cloned().unwrap_or_else(|| self.value(variable));
                (variable, joined(text.pieces(char::is_whitespace), ";"))
            }
            ("cmake_parse_arguments", [first, _, keywords @ ..]) if first == "PARSE_ARGV" => {
                let skipped = values[1].parse().unwrap_or(0);
                let given = items(&self.value("ARGV"));
                return self.parse_arguments(keywords, given.get(skipped..).unwrap_or_default());
            }
            ("cmake_parse_arguments", _) => return self.parse_arguments(values, values.get(4..)?),
            _ => return None,
        };
        self.set(variable, value);
        Some(())
    }

    fn list<'w>(&mut self, action: &str, name: &'w Word, rest: &'w [Word]) -> (&'w Word, Word) {
        let old = self.value(name);
        let whole = std::slice::from_ref(&old);
        let is_known = is_exact(&old) && rest.iter().all(|word| is_exact(word));
        self.budget.spend(old.len() / 16);
        match (action, rest) {
            ("APPEND", _) => (name, joined_list(&[whole, rest])),
            ("PREPEND", _) => (name, joined_list(&[rest, whole])),
            ("INSERT", [_, added @ ..]) => (name, joined_list(&[added, whole])),
            ("REMOVE_DUPLICATES" | "SORT" | "REVERSE", _) => (name, old),
            ("REMOVE_ITEM", _) if rest.iter().all(|word| word.is_known()) => {
                let removed: IndexMap<_, _> = rest
                    .iter()
                    .map(unmarked)
                    .map(|item| (item.word.to_string(), item.is_certain))
                    .collect();
                let kept = items(&old).into_iter().filter_map(|item| {
                    match removed.get(unmarked(&item).word.as_str()) {
                        Some(true) => None,
                        Some(false) => Some(possibly(&item)),
                        None => Some(item),
                    }
                });
                (name, joined(kept, ";"))
            }
            ("FILTER", [mode, _, pattern])
                if let Some(kept) = self.filtered(&old, mode, pattern) =>
            {
                (name, kept)
            }
            ("TRANSFORM", [how, text])
                if is_exact(text) && (how == "PREPEND" || how == "APPEND") =>
            {
                let changed = items(&old).into_iter().map(|item| {
                    let parts = if how == "APPEND" {
                        [item, text.clone()]
                    } else {
                        [text.clone(), item]
                    };
                    joined(parts, "")
                });
                self.budget.spend(old.len() * text.len() / 256);
                (
                    name,
                    joined(changed.take_while(|_| !self.budget.is_exhausted()), ";"),
                )
            }
            ("FIND", [wanted, out]) if is_known => {
                let found = items(&old)
                    .iter()
                    .position(|item| item.as_str() == wanted.as_str());
                (
                    out,
                    Word::plain(found.map_or("-1".to_owned(), |at| at.to_string())),
                )
            }
            ("REMOVE_ITEM" | "REMOVE_AT" | "FILTER", _) => (name, possibly(&old)),
            ("JOIN", [glue, out]) => (
                out,
                joined(items(&old), glue.get(..glue.len().min(16)).unwrap_or(" ")),
            ),
            ("LENGTH", [out]) if is_known => (out, Word::plain(items(&old).len().to_string())),
            ("GET", [index, out]) if is_known && let Ok(index) = index.parse::<usize>() => {
                (out, items(&old).get(index).cloned().unwrap_or_default())
            }
            ("LENGTH" | "FIND", [.., out]) => (out, unknown()),
            ("GET" | "SUBLIST", [.., out]) => (out, unknown_from([&old])),
            ("TRANSFORM", [.., keyword, out]) if keyword == "OUTPUT_VARIABLE" => {
                (out, unknown_from(rest.iter().chain([&old])))
            }
            ("POP_FRONT" | "POP_BACK", _) => {
                for out in rest {
                    self.set(out, unknown_from([&old]));
                }
                (name, possibly(&old))
            }
            _ => (name, unknown_from(rest.iter().chain([&old]))),
        }
    }

    fn string<'w>(&mut self, action: &str, rest: &'w [Word]) -> Option<(&'w Word, Word)> {
        let all = |parts: &[Word]| joined(parts.iter().cloned(), "");
        Some(match (action, rest) {
            ("APPEND", [name, added @ ..]) => (name, all(&[self.value(name), all(added)])),
            ("PREPEND", [name, added @ ..]) => (name, all(&[all(added), self.value(name)])),
            ("CONCAT", [name, parts @ ..]) => (name, all(parts)),
            ("JOIN", [glue, name, parts @ ..]) if glue.len() < 16 => {
                (name, joined(parts.iter().cloned(), glue))
            }
            ("TOUPPER", [text, name]) => (name, Word::plain(text.to_ascii_uppercase())),
            ("TOLOWER", [text, name]) => (name, Word::plain(text.to_ascii_lowercase())),
            ("STRIP", [text, name]) => (name, text.part(text.trim())),
            ("REPLACE", [old, new, name, parts @ ..])
                if is_exact(old) && !old.is_empty() && new.len() < 256 =>
            {
                let text = all(parts);
                self.budget.spend(text.len() * (1 + new.len()) / 64);
                let pieces = text.split(old.as_str()).map(|piece| text.part(piece));
                (
                    name,
                    joined(pieces.take_while(|_| !self.budget.is_exhausted()), new),
                )
            }
            ("REGEX", [mode, pattern, new, name, parts @ ..]) if mode == "REPLACE" => {
                let replaced = self.replace_matches(pattern, new, &all(parts));
                (
                    name,
                    replaced.unwrap_or_else(|| unknown_from(parts.iter().chain([new]))),
                )
            }
            ("REGEX", [mode, pattern, name, parts @ ..])
                if mode == "MATCH"
                    && let Some(found) = self.find_match(pattern, &all(parts)) =>
            {
                (name, found.unwrap_or_default())
            }
            ("FIND", [text, wanted, name]) if is_exact(text) && is_exact(wanted) => {
                let found = text.find(wanted.as_str());
                (
                    name,
                    Word::plain(found.map_or("-1".to_owned(), |at| at.to_string())),
                )
            }
            ("COMPARE", [test, one, other, name])
                if test.ends_with("EQUAL")
                    && !test.contains('_')
                    && is_exact(one)
                    && is_exact(other) =>
            {
                let holds = (one.as_str() == other.as_str()) == (test == "EQUAL");
                (name, Word::plain(if holds { "1" } else { "0" }))
            }
            ("REGEX", [_, _, name, parts @ ..]) | ("REPLACE", [_, _, name, parts @ ..]) => {
                (name, unknown_from(parts))
            }
            ("FIND", [_, _, name, ..]) | ("TIMESTAMP" | "JSON" | "UUID", [name, ..]) => {
                (name, unknown())
            }
            (_, [parts @ .., name]) => (name, unknown_from(parts)),
            _ => return None,
        })
    }

    fn glob(&mut self, arguments: &[Word], is_recursive: bool) -> Word {
        let mut found = Vec::new();
        let mut base = None;
        let mut words = arguments.iter();
        while let Some(word) = words.next() {
            match (word.as_str(), self.path(&unmarked(word).word)) {
                ("RELATIVE", _) => base = words.next().and_then(|folder| self.path(folder)),
                ("LIST_DIRECTORIES", _) => _ = words.next(),
                ("CONFIGURE_DEPENDS" | "FOLLOW_SYMLINKS", _) => {}
                (_, Some(mut pattern)) if pattern.starts_with(&self.request.root) => {
                    if is_recursive {
                        pattern.set_file_name(format!("**/{}", file_name(word)));
                    }
                    for path in matching_files(&pattern, self.context.files, &mut self.budget) {
                        let shown = base
                            .as_ref()
                            .and_then(|base| pathdiff::diff_paths(&path, base));
                        found.push(Word::plain(shown.unwrap_or(path).to_string_lossy()));
                    }
                }
                _ => found.push(unknown_from([word])),
            }
        }
        joined(found, ";")
    }

    /// For `cmake_path`. `name` is the variable that has the path.
    fn path_command<'w>(
        &self,
        action: &str,
        name: &'w Word,
        rest: &'w [Word],
    ) -> Option<(&'w Word, Word)> {
        let path = self.value(name);
        let part = match (action, rest.first().map(Word::as_str)) {
            ("GET", Some("STEM")) if rest.len() == 2 => "NAME_WE",
            ("GET", Some("STEM")) => "NAME_WLE",
            ("GET", Some("EXTENSION")) if rest.len() == 2 => "EXT",
            ("GET", Some("EXTENSION")) => "LAST_EXT",
            ("GET", Some("FILENAME")) => "NAME",
            ("GET", Some("PARENT_PATH")) => "DIRECTORY",
            ("SET", _) => return Some((name, rest.last()?.clone())),
            _ => "",
        };
        let has_output = rest.iter().any(|word| word == "OUTPUT_VARIABLE");
        if !has_output
            && regex!("^(APPEND|REMOVE_|REPLACE_|NORMAL_|RELATIVE_|ABSOLUTE_)").is_match(action)
        {
            return Some((name, unknown_from(rest.iter().chain([&path]))));
        }
        Some((rest.last()?, self.component(&path, part)))
    }

    fn component(&self, path: &Word, part: &str) -> Word {
        let name = file_name(path);
        let full = self
            .path(path)
            .map(|path| path.to_string_lossy().into_owned());
        let text = match part {
            "ABSOLUTE" | "REALPATH" => full.as_deref(),
            _ if !is_exact(path) => None,
            "DIRECTORY" | "PATH" => Some(path.rsplit_once('/').map_or("", |(folder, _)| folder)),
            "NAME" => Some(name),
            "NAME_WE" => name.split('.').next(),
            "NAME_WLE" => Some(name.rsplit_once('.').map_or(name, |(stem, _)| stem)),
            "EXT" => Some(name.find('.').map_or("", |at| &name[at..])),
            "LAST_EXT" => Some(name.rfind('.').map_or("", |at| &name[at..])),
            _ => None,
        };
        text.map_or_else(|| unknown_from([path]), Word::plain)
    }

    fn parse_arguments(&mut self, keywords: &[Word], given: &[Word]) -> Option<()> {
        const UNPARSED: &str = "UNPARSED_ARGUMENTS";
        let [prefix, options, singles, lists, ..] = keywords else {
            return None;
        };
        let [options, singles, lists] = [options, singles, lists].map(items);
        let all = options
            .iter()
            .chain(&singles)
            .chain(&lists)
            .map(Word::as_str);
        let mut values: IndexMap<&str, Vec<Word>> =
            all.chain([UNPARSED]).map(|key| (key, Vec::new())).collect();
        let option_keys = 0..options.len();
        let single_keys = options.len()..options.len() + singles.len();
        let mut current = values.get_index_of(UNPARSED)?;
        let unparsed = current;
        for word in given.iter().flat_map(items) {
            let keyword = unmarked(&word);
            match values.get_index_of(keyword.word.as_str()) {
                Some(key) if option_keys.contains(&key) => {
                    values[key] = vec![if keyword.is_certain {
                        Word::plain("TRUE")
                    } else {
                        unknown()
                    }];
                    current = unparsed;
                }
                Some(key) => current = key,
                None => {
                    values[current].push(word);
                    current = if single_keys.contains(&current) {
                        unparsed
                    } else {
                        current
                    };
                }
            }
        }
        for (index, (key, words)) in values.into_iter().enumerate() {
            let value = if !words.is_empty() {
                Some(joined(words, ";"))
            } else if option_keys.contains(&index) {
                Some(Word::plain("FALSE"))
            } else {
                None
            };
            self.set_in(self.scope, &format!("{prefix}_{key}"), value);
        }
        Some(())
    }
}

fn joined_list(parts: &[&[Word]]) -> Word {
    joined(
        parts.concat().into_iter().filter(|part| !part.is_empty()),
        ";",
    )
}
