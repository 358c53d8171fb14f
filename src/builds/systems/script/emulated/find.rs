//! Emulates `find` with tests on name, path, type and depth, and the actions `-prune`, `-print`
//! and `-print0`.

use crate::base::{Budget, SEARCHED_FILES, SHELL_DEPTH};
use crate::shell::Outcome;
use glob::{MatchOptions, Pattern};
use regex::Regex;
use std::iter::Peekable;
use std::path::Path;

enum FindTest {
    Name(Pattern, bool),
    Path(Pattern),
    IsFolder(bool),
    Regex(Regex),
    Prune,
    Print,
    Not(Box<FindTest>),
    All(Vec<FindTest>),
    Any(Vec<FindTest>),
}

struct TestParser<'a> {
    words: Peekable<std::iter::Copied<std::slice::Iter<'a, &'a str>>>,
    depths: (usize, Option<usize>),
    /// What an explicit action prints after each name.
    ending: Option<char>,
}

/// What the actions of an expression did to one entry.
#[derive(Default)]
struct Actions {
    pruned: bool,
    printed: bool,
}

/// Returns `None` if the expression is not supported or the directory tree is too large.
pub(crate) fn find(directory: &Path, arguments: &[&str], budget: &mut Budget) -> Option<Outcome> {
    let follows_links = arguments.first() == Some(&"-L");
    let arguments = &arguments[usize::from(follows_links)..];
    let (roots, expression) = arguments.split_at(
        arguments
            .iter()
            .take_while(|word| !word.starts_with(['-', '!', '(']))
            .count(),
    );
    let mut parser = TestParser {
        words: expression.iter().copied().peekable(),
        depths: (0, None),
        ending: None,
    };
    let test = parser.any(0)?;
    if parser.words.next().is_some() {
        return None;
    }
    let mut found = String::new();
    let mut visited = 0;
    let mut has_roots = true;
    for root in if roots.is_empty() { &["."] } else { roots } {
        let start = directory.join(root);
        has_roots &= start.exists();
        let mut pruned = None;
        for entry in ignore::WalkBuilder::new(&start)
            .standard_filters(false)
            .follow_links(follows_links)
            .max_depth(parser.depths.1)
            .build()
            .flatten()
        {
            visited += 1;
            budget.spend(16);
            if visited > SEARCHED_FILES {
                return None;
            }
            if entry.depth() < parser.depths.0
                || pruned
                    .as_ref()
                    .is_some_and(|folder| entry.path().starts_with(folder))
            {
                continue;
            }
            let inside = entry.path().strip_prefix(&start).ok()?.to_string_lossy();
            let path = if inside.is_empty() {
                (*root).to_owned()
            } else {
                format!("{}/{inside}", root.trim_end_matches('/'))
            };
            let mut actions = Actions::default();
            let holds = test.holds(&path, entry.file_type()?, &mut actions);
            if actions.pruned {
                pruned = Some(entry.into_path());
            }
            if actions.printed || (holds && parser.ending.is_none()) {
                found += &path;
                found.push(parser.ending.unwrap_or('\n'));
            }
        }
    }
    Some(Outcome {
        status: Some(has_roots).into(),
        ..Outcome::printing(found)
    })
}

impl TestParser<'_> {
    fn any(&mut self, depth: usize) -> Option<FindTest> {
        let mut alternatives = vec![Vec::new()];
        while let Some(word) = self.words.next_if(|word| *word != ")") {
            match word {
                "-o" | "-or" => alternatives.push(Vec::new()),
                "-a" | "-and" => {}
                "-mindepth" => self.depths.0 = self.words.next()?.parse().ok()?,
                "-maxdepth" => self.depths.1 = Some(self.words.next()?.parse().ok()?),
                _ => alternatives.last_mut()?.push(self.test(word, depth)?),
            }
        }
        Some(FindTest::Any(
            alternatives.into_iter().map(FindTest::All).collect(),
        ))
    }

    fn test(&mut self, word: &str, depth: usize) -> Option<FindTest> {
        if depth == SHELL_DEPTH {
            return None;
        }
        match word {
            "-print" | "-print0" => {
                let ending = if word == "-print" { '\n' } else { '\0' };
                if *self.ending.get_or_insert(ending) != ending {
                    return None;
                }
                return Some(FindTest::Print);
            }
            "-prune" => return Some(FindTest::Prune),
            _ => {}
        }
        if word == "(" {
            let group = self.any(depth + 1)?;
            // Skip the closing parenthesis.
            self.words.next()?;
            return Some(group);
        }
        Some(match (word, self.words.next()?) {
            ("!" | "-not", next) => FindTest::Not(self.test(next, depth + 1)?.into()),
            ("-name" | "-iname", pattern) => {
                FindTest::Name(Pattern::new(pattern).ok()?, word == "-name")
            }
            ("-path" | "-wholename", pattern) => FindTest::Path(Pattern::new(pattern).ok()?),
            ("-regex", pattern) => FindTest::Regex(super::patterns::whole_path(pattern)?),
            ("-type", kind @ ("f" | "d")) => FindTest::IsFolder(kind == "d"),
            _ => return None,
        })
    }
}

impl FindTest {
    fn holds(&self, path: &str, kind: std::fs::FileType, actions: &mut Actions) -> bool {
        match self {
            Self::Name(pattern, case_sensitive) => pattern.matches_with(
                crate::base::file_name(path),
                MatchOptions {
                    case_sensitive: *case_sensitive,
                    ..MatchOptions::new()
                },
            ),
            Self::Path(pattern) => pattern.matches(path),
            Self::IsFolder(true) => kind.is_dir(),
            Self::IsFolder(false) => kind.is_file(),
            Self::Regex(pattern) => pattern.is_match(path),
            Self::Prune => {
                actions.pruned = true;
                true
            }
            Self::Print => {
                actions.printed = true;
                true
            }
            Self::Not(test) => !test.holds(path, kind, actions),
            Self::All(tests) => tests.iter().all(|test| test.holds(path, kind, actions)),
            Self::Any(tests) => tests.iter().any(|test| test.holds(path, kind, actions)),
        }
    }
}
