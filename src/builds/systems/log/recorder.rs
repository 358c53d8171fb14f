//! Passes the commands of a log to the collector. Repeated commands and compiler probes are
//! dropped.

use super::state::LogState;
use crate::base::{REMEMBERED_LINES, Word};
use crate::builds::Collector;
use crate::builds::collect::tokens::{is_tool, names_options_file};
use crate::shell::{Call, Host, Outcome};
use crate::toolchain::{FLAGS_VARIABLES, Program, is_probe};
use rustc_hash::FxHashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

/// The hashes of the commands that were already read. The set is cleared when it reaches its limit.
#[derive(Default)]
pub(crate) struct SeenCommands(FxHashSet<u64>);

impl SeenCommands {
    pub(crate) fn is_new(&mut self, hasher: &DefaultHasher) -> bool {
        if self.0.len() == REMEMBERED_LINES {
            self.0.clear();
        }
        self.0.insert(hasher.finish())
    }
}

pub(crate) struct Recorder<'a> {
    pub collector: Collector<'a>,
    pub state: LogState,
    calls: SeenCommands,
    /// A hash of the files that the log's commands have written. A repeated command can have
    /// different flags if its options file has changed.
    written: DefaultHasher,
}

impl<'a> Recorder<'a> {
    pub(crate) fn new(collector: Collector<'a>, state: LogState) -> Self {
        Self {
            collector,
            state,
            calls: SeenCommands::default(),
            written: DefaultHasher::new(),
        }
    }

    /// Returns a hasher for detecting repeated commands.
    pub(crate) fn hasher(&self, reads_options: bool) -> DefaultHasher {
        if reads_options {
            self.written.clone()
        } else {
            DefaultHasher::new()
        }
    }
}

impl Host for Recorder<'_> {
    fn run(&mut self, mut call: Call) -> Outcome {
        let Some(first) = call.words.first() else {
            return Outcome::UNKNOWN;
        };
        // Any other program before a known tool is treated as a launcher, and is removed.
        if !Program::named(first).is_some_and(Program::only_handles_files) {
            let tool = call
                .words
                .iter()
                .position(|word| !word.starts_with('-') && !word.contains('=') && is_tool(word));
            call.words.drain(..tool.unwrap_or(0));
        }
        call.environment.splice(..0, self.state.environment());
        let mut hasher = self.hasher(call.words.iter().any(|word| names_options_file(word)));
        call.directory.hash(&mut hasher);
        for word in call.words.iter() {
            word.display().hash(&mut hasher);
        }
        for name in FLAGS_VARIABLES {
            let value = call
                .environment
                .iter()
                .rfind(|(variable, _)| variable == name);
            value.map(|(_, value)| value.as_str()).hash(&mut hasher);
        }
        let names_probe = |word: &Word| !word.starts_with('-') && is_probe(word);
        if call.words.iter().any(names_probe) || !self.calls.is_new(&hasher) {
            return Outcome::UNKNOWN;
        }
        self.collector.run(call)
    }

    fn variable(&mut self, name: &str) -> Option<Word> {
        let set = self.state.variables.get(name);
        set.map(|(value, _)| value.clone())
            .or_else(|| self.collector.variable(name))
    }

    fn write(&mut self, path: &Path, text: Word, append: bool) {
        (path, text.as_str()).hash(&mut self.written);
        self.collector.write(path, text, append);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_memory_starts_again() {
        let mut seen = SeenCommands((1..REMEMBERED_LINES as u64).collect());
        let first = DefaultHasher::new();
        let mut second = DefaultHasher::new();
        second.write_u8(0);
        assert!(seen.is_new(&first));
        assert!(seen.is_new(&second) && !seen.is_new(&second));
        assert_eq!(seen.0.len(), 1);
        assert!(seen.is_new(&first));
    }
}
