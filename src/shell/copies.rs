//! Follows the programs that put a file of settings in place, such as `cp release.mk config.mk`.

use super::interpreter::Shell;
use crate::base::{Traced, Word, file_name, resolve};
use crate::toolchain::{Compiler, program_name};

impl Shell<'_> {
    /// Records what a program writes to the files that its arguments name.
    pub(super) fn note_written_files(&mut self, words: &[Word]) {
        let name = program_name(&words[0]);
        if !matches!(name, "cp" | "mv" | "ln" | "tee") || !self.host.runs_scripts() {
            return;
        }
        let (options, operands): (Vec<&Word>, Vec<&Word>) =
            words[1..].iter().partition(|word| word.starts_with('-'));
        let has = |letters: &[char]| options.iter().any(|option| option.contains(letters));
        match (name, operands.as_slice()) {
            ("tee", files) => {
                let text = self
                    .input
                    .clone()
                    .unwrap_or_else(|| Traced::unknown(words[0].span()).into());
                for &file in files {
                    self.budget.spend(super::work::ITEM);
                    self.write_file(file.clone(), text.clone(), has(&['a']));
                }
            }
            // A compiler can be a script, but its text does not show what it compiles.
            (_, [from, to]) if !has(&['t']) && Compiler::named(from).is_none() => {
                let mut target = (*to).clone();
                let mut exists = |test, name: &str| {
                    self.host
                        .has_file(test, &resolve(&self.state.directory, name))
                        == Some(true)
                };
                if to.ends_with('/') || exists("-d", to) {
                    target.append("/", &from.part(file_name(from)));
                }
                if name != "ln" && has(&['n']) && exists("-e", &target) {
                    return;
                }
                // A symbolic link is relative to its own folder.
                let folder = if name == "ln" && has(&['s']) {
                    resolve(&self.state.directory, &target).join("..")
                } else {
                    self.state.directory.to_path_buf()
                };
                if let Some(text) = self.host.small_text(&resolve(&folder, from)) {
                    self.write_file(target, text, false);
                }
            }
            _ => {}
        }
    }
}
