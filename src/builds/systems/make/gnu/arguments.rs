//! Parses the command line of make.

use super::lines;
use crate::base::Word;
use std::collections::BTreeSet;

#[derive(Debug, Clone, Default)]
pub(crate) struct MakeArguments {
    pub directories: Vec<Word>,
    pub makefiles: Vec<Word>,
    pub include_directories: Vec<Word>,
    /// The values of `--eval`.
    pub statements: Vec<Word>,
    /// The values of `--old-file`, which are never remade.
    pub old_files: Vec<Word>,
    /// `NAME=value` words.
    pub variables: Vec<Word>,
    /// Also holds unknown words, which may be options.
    pub goals: Vec<Word>,
    /// The options without a value, by their letters.
    pub switches: BTreeSet<char>,
    /// Options that change no command, but that a Makefile can look for in `MAKEFLAGS`.
    pub other_options: BTreeSet<String>,
}

/// The switches with which make runs only the recipe lines that start another make.
pub(super) const DRY_RUN: [char; 3] = ['n', 'q', 't'];

#[rustfmt::skip]
const LONG_OPTIONS: [(&str, char); 35] = [
    ("always-make", 'B'), ("assume-new", 'W'), ("assume-old", 'o'), ("check-symlink-times", 'L'),
    ("directory", 'C'), ("dry-run", 'n'), ("environment-overrides", 'e'), ("eval", 'E'),
    ("file", 'f'), ("help", 'h'), ("ignore-errors", 'i'), ("include-dir", 'I'), ("jobs", 'j'),
    ("jobserver-style", 'W'), ("just-print", 'n'), ("keep-going", 'k'), ("load-average", 'l'),
    ("makefile", 'f'), ("max-load", 'l'), ("new-file", 'W'), ("no-builtin-rules", 'r'),
    ("no-builtin-variables", 'R'), ("no-keep-going", 'S'), ("old-file", 'o'), ("output-sync", 'O'),
    ("print-data-base", 'p'), ("print-directory", 'w'), ("question", 'q'), ("quiet", 's'),
    ("recon", 'n'), ("silent", 's'), ("stop", 'S'), ("touch", 't'), ("version", 'v'),
    ("what-if", 'W'),
];

impl MakeArguments {
    /// Whether this runs Linux's own Makefile on a module, as in `make -C $(KDIR) M=$(PWD)`.
    pub(super) fn builds_kernel_module(&self) -> bool {
        let names_module = |word: &Word| word.starts_with("M=") || word.starts_with("SUBDIRS=");
        let is_kernel = |folder: &Word| {
            !folder.is_known()
                || folder.contains("/lib/modules/")
                || folder.starts_with("/usr/src/")
        };
        self.variables.iter().any(names_module) && self.directories.iter().any(is_kernel)
    }

    pub(crate) fn with(mut self, words: &[Word]) -> Self {
        let mut words = words.iter().peekable();
        while let Some(word) = words.next() {
            let (option, attached) = match (word.strip_prefix("--"), word.strip_prefix('-')) {
                (Some(""), _) => continue,
                (Some(long), _) => {
                    let (name, value) = long.split_once('=').unwrap_or((long, &long[long.len()..]));
                    let Some(letter) = short_name(name) else {
                        self.other(word, name);
                        continue;
                    };
                    (letter, value)
                }
                (_, Some(cluster)) => {
                    let (switches, rest) = cluster.split_at(
                        cluster
                            .find(['C', 'E', 'f', 'I', 'j', 'l', 'o', 'W', 'O'])
                            .unwrap_or(cluster.len()),
                    );
                    self.goals.extend(word.part(switches).unknowns());
                    self.switches
                        .extend(switches.chars().filter(char::is_ascii_alphabetic));
                    let mut rest = rest.chars();
                    let Some(letter) = rest.next() else {
                        continue;
                    };
                    (letter, rest.as_str())
                }
                _ => {
                    if lines::assignment(word).is_some() {
                        &mut self.variables
                    } else {
                        &mut self.goals
                    }
                    .push(word.clone());
                    continue;
                }
            };
            let mut value = || {
                if attached.is_empty() {
                    words.next().cloned()
                } else {
                    Some(word.part(attached))
                }
            };
            match option {
                'C' => self.directories.extend(value()),
                'E' => self.statements.extend(value()),
                'f' => self.makefiles.extend(value()),
                'I' => self.include_directories.extend(value()),
                'o' => self.old_files.extend(value()),
                'W' => drop(value()),
                'O' => {}
                'j' | 'l' => {
                    words.next_if(|next| {
                        attached.is_empty()
                            && (next.parse::<f64>().is_ok()
                                || super::functions::is_wholly_unknown(next))
                    });
                    self.other_options.insert(format!("-{option}"));
                }
                switch => _ = self.switches.insert(switch),
            }
        }
        self
    }

    fn other(&mut self, word: &Word, name: &str) {
        self.goals.extend(word.part(name).unknowns());
        if word.is_known() && !word.contains(['=', ' ', '$']) {
            self.other_options.insert(word.as_str().to_owned());
        }
    }

    pub(super) fn has(&self, switches: &[char]) -> bool {
        switches.iter().any(|switch| self.switches.contains(switch))
    }

    /// Whether make builds nothing. Its exit status is then the answer to a question.
    pub(crate) fn is_dry_run(&self) -> bool {
        self.has(&DRY_RUN)
    }
}

/// make accepts the start of a long name too.
fn short_name(long: &str) -> Option<char> {
    let found = LONG_OPTIONS.iter().find(|(name, _)| name.starts_with(long));
    found.map(|(_, letter)| *letter)
}
