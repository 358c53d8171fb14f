//! Tracks the files that a step removes, or changes in a way that is not emulated. After such a step,
//! the text on disk is not what the build reads.

use super::world::World;
use crate::base::{Error, Traced, Word, extension, resolve};
use crate::shell::{Call, Host};
use crate::toolchain::{Program, mentions_line_or_debug_flag, program_name};
use regex::regex;
use std::path::Path;

impl World<'_> {
    pub(crate) fn note_changed_files(&mut self, call: &Call) {
        let Some((program, arguments)) = call.words.split_first() else {
            return;
        };
        let name = program_name(program);
        let is_in_place = |word: &Word| regex!(r"^(-[Enprsw0]*i|--in-place)").is_match(word);
        let edits = name == "patch"
            || matches!(name, "sed" | "gsed" | "perl") && arguments.iter().any(is_in_place);
        if let ("install" | "rsync" | "cp" | "mv", [_, .., last]) = (name, arguments) {
            // The shell has already followed a plain copy of a small file.
            let path = resolve(call.directory, last);
            if path.is_file() && self.collector.written(&path).is_none() {
                self.change(&path, call);
            }
        }
        if name != "rm" && !edits && Program::named(program).is_some() {
            return;
        }
        for (before, word) in call.words.iter().zip(arguments) {
            let path = resolve(call.directory, word);
            // An unknown program usually reads the project's files, but may write those of the build.
            let is_changed = self.collector.written(&path).is_some()
                || (edits || name == "rm") && self.context.files.exists(&path);
            if is_changed {
                self.change(&path, call);
            }
            let is_code = matches!(before.as_str(), "-c" | "-e")
                && regex!(r#"write|['"][wa]b?['"]|>"#).is_match(word);
            if is_code {
                for quoted in word.split(['\'', '"']).skip(1) {
                    if !extension(quoted).is_empty() && !quoted.contains([' ', '(', ')']) {
                        self.change(&resolve(call.directory, quoted), call);
                    }
                }
            }
        }
    }

    fn change(&mut self, path: &Path, call: &Call) {
        let program = &call.words[0];
        let text = match program_name(program) {
            "rm" if !call.is_conditional => Word::default(),
            _ => Traced::unknown(program.span()).into(),
        };
        self.collector.write(path, text, false);
        self.changed_files.insert(path.to_owned(), program.clone());
    }

    /// Whether a step removed the file, and no later one is known to have written it.
    pub(super) fn is_removed(&self, path: &Path) -> bool {
        let by_rm = |program: &Word| program_name(program) == "rm";
        self.changed_files.get(path).is_some_and(by_rm)
            && self
                .collector
                .written(path)
                .is_some_and(|text| text.is_empty())
    }

    /// Accounts for a file that is read from disk, although an earlier step may have changed it.
    pub(super) fn account_for_change(&mut self, path: &Path, text: &str) {
        if self.is_aside() {
            return;
        }
        let Some(written) = self.collector.written(path).cloned() else {
            return;
        };
        let name = path.file_name().unwrap_or_default().display();
        // A file that the build generates is usually the same as the last time.
        let changer = self.changed_files.get(path).cloned();
        if changer.is_none() && !mentions_line_or_debug_flag(text) {
            return self.assume(format!(
                "the build generates `{name}` again with the same flags"
            ));
        }
        let message = format!(
            "an earlier step may change `{name}` before the build reads it; check the files that it builds, or a verbose build log"
        );
        self.cannot_read(
            &changer.or(written.unknowns().next()).unwrap_or_default(),
            Error::hidden(message),
        );
    }
}
