//! Parses the command line of make.

use super::lines;
use crate::base::Word;

#[derive(Debug, Clone, Default)]
pub(crate) struct MakeArguments {
    pub directories: Vec<Word>,
    pub makefiles: Vec<Word>,
    pub include_directories: Vec<Word>,
    /// `NAME=value` words.
    pub variables: Vec<Word>,
    pub goals: Vec<Word>,
    pub environment_overrides: bool,
    pub no_built_in_rules: bool,
}

impl MakeArguments {
    /// The arguments that make passes on to a recursive make.
    pub(crate) fn inherited(&self) -> Self {
        Self {
            directories: Vec::new(),
            makefiles: Vec::new(),
            goals: Vec::new(),
            ..self.clone()
        }
    }

    pub(crate) fn with(mut self, words: &[Word]) -> Self {
        let mut words = words.iter().peekable();
        while let Some(word) = words.next() {
            let (option, attached) = match (word.strip_prefix("--"), word.strip_prefix('-')) {
                (Some(long), _) => {
                    let (name, value) = long.split_once('=').unwrap_or((long, &long[long.len()..]));
                    (short_name(name), value)
                }
                (_, Some(cluster)) => {
                    let (switches, rest) = cluster.split_at(
                        cluster
                            .find(['C', 'f', 'I', 'j', 'l', 'o', 'W', 'O'])
                            .unwrap_or(cluster.len()),
                    );
                    switches.chars().for_each(|switch| self.switch(switch));
                    let mut rest = rest.chars();
                    (rest.next().unwrap_or(' '), rest.as_str())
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
                'f' => self.makefiles.extend(value()),
                'I' => self.include_directories.extend(value()),
                'o' | 'W' => drop(value()),
                'j' | 'l' => drop(words.next_if(|next| {
                    attached.is_empty() && (next.parse::<f64>().is_ok() || !next.is_known())
                })),
                switch => self.switch(switch),
            }
        }
        self
    }

    fn switch(&mut self, switch: char) {
        self.environment_overrides |= switch == 'e';
        self.no_built_in_rules |= matches!(switch, 'r' | 'R');
    }
}

fn short_name(long: &str) -> char {
    match long {
        "directory" => 'C',
        "file" | "makefile" => 'f',
        "include-dir" => 'I',
        "jobs" => 'j',
        "environment-overrides" => 'e',
        "no-builtin-rules" | "no-builtin-variables" => 'r',
        _ => ' ',
    }
}
