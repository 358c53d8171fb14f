//! Finds sources and included files that do not exist yet, and that an earlier step of the build may
//! write.

use super::Make;
use crate::base::{Error, Result, Word, extension, file_name, resolve};
use crate::builds::systems::make::world::World;
use crate::toolchain::{Program, is_cu_file, is_host_compiler, mentions_cuda};
use indexmap::IndexMap;
use std::path::{Path, PathBuf};

/// A larger file is a program and not a script.
const LARGEST_SCRIPT: u64 = 1 << 20;

/// The commands so far whose effect on files is not emulated.
#[derive(Default)]
pub(crate) struct Generators {
    /// The latest program that named a CUDA source which did not exist.
    names_source: Option<Word>,
    /// The project's own programs and scripts, each with the words of its latest command.
    own: IndexMap<PathBuf, Vec<Word>>,
    /// Whether a step so far may have made a folder.
    pub may_have_made_folder: bool,
}

impl World<'_> {
    pub(crate) fn note_step(&mut self, directory: &Path, words: &[Word]) {
        let Some(program) = words.first().filter(|program| !is_host_compiler(program)) else {
            return;
        };
        let makes_nothing = matches!(
            file_name(program),
            "nvcc" | "rm" | "echo" | "which" | "uname" | "grep"
        );
        self.generators.may_have_made_folder |= !makes_nothing;
        let is_new_source = |word: &Word| {
            let mut names = word.split(['\'', '"', ' ', '(', ')']);
            names.any(|name| {
                is_cu_file(name)
                    && !name.contains('*')
                    && !self.context.files.exists(&resolve(directory, name))
            })
        };
        let writes_source = match Program::named(program) {
            None => words.iter().any(is_new_source),
            Some(Program::Copier) => words.iter().any(|word| is_cu_file(word)),
            Some(Program::Shell) => false,
            Some(_) => return,
        };
        if writes_source {
            self.generators.names_source = Some(program.clone());
        }
        let mut paths = words
            .iter()
            .take(2)
            .enumerate()
            // The first word is searched for in `PATH`, unless it has a slash.
            .filter(|(index, word)| *index > 0 || word.contains('/'))
            .map(|(_, word)| resolve(directory, word));
        if let Some(path) = paths.find(|path| {
            path.starts_with(&self.options.root)
                && self.context.files.exists(path)
                && is_program(path)
        }) {
            self.generators.own.insert(path, words.to_vec());
        }
    }

    /// Accounts for the sources that `find` would see in the real build.
    pub(crate) fn note_search(&mut self, words: &[Word]) {
        let pattern = words
            .iter()
            .find(|word| is_cu_file(word) && word.contains('*'));
        if let (Some(pattern), Some(program)) = (pattern, self.generators.names_source.clone()) {
            let message = format!(
                "`{program}` runs earlier and may generate a file that matches `{pattern}`; build once, or check a build log"
            );
            self.cannot_check(pattern, Error::hidden(message));
        }
    }

    /// The program of an earlier step whose arguments or script contain `text`.
    pub(super) fn step_naming(&mut self, text: &str) -> Option<Word> {
        let found = self.generators.own.iter().find(|(path, words)| {
            let is_small = path
                .metadata()
                .is_ok_and(|file| file.len() <= LARGEST_SCRIPT);
            let script = if is_small {
                self.context.files.read(path).ok()
            } else {
                None
            };
            self.budget
                .spend(64 + script.as_ref().map_or(0, |script| script.text.len() / 256));
            let names = |within: &str| {
                let mut rests = within.split(text).skip(1);
                rests.any(|rest| !rest.starts_with(char::is_alphanumeric))
            };
            words.iter().any(|word| names(word)) || script.is_some_and(|script| names(&script.text))
        });
        found.map(|(path, _)| Word::plain(file_name(&path.to_string_lossy())))
    }
}

/// Whether a file that a command names first is code to run, and not data.
fn is_program(path: &Path) -> bool {
    let name = path.to_string_lossy();
    matches!(
        extension(&name),
        "" | "sh" | "bash" | "py" | "pl" | "rb" | "js" | "lua" | "jl" | "tcl" | "exe"
    ) && path.is_file()
}

impl Make<'_, '_> {
    /// Accounts for sources that `$(wildcard)` would find in the real build.
    pub(super) fn note_unseen_sources(&mut self, pattern: &Word, found: &[Word]) {
        if self.speculating || !is_cu_file(pattern) || !pattern.contains(['*', '?', '[']) {
            return;
        }
        let naming = self
            .world
            .generators
            .names_source
            .clone()
            .or_else(|| self.world.step_naming(".cu"));
        let names_source = naming.is_some();
        let Some(program) = naming.or_else(|| Some(self.world.generators.own.last()?.1[0].clone()))
        else {
            return;
        };
        // Shared rules often look for `*.cu` in folders that have no CUDA.
        let folder = pattern
            .strip_suffix("*.cu")
            .filter(|folder| file_name(folder).is_empty());
        let is_routine = folder.is_some_and(|folder| self.directory.join(folder).is_dir());
        if found.is_empty() && (names_source || !is_routine) {
            let message = format!(
                "no file matches `{pattern}`, but `{program}` runs earlier and may generate one; build once, or check a build log"
            );
            self.world.cannot_check(pattern, Error::hidden(message));
        } else {
            self.world.assume(format!(
                "`{program}` generates no new file that matches `{pattern}`"
            ));
        }
    }

    /// Whether a pattern rule would compile CUDA for `name`, if its source existed. A rule for any
    /// file (`%: %.cu`) does not count for a target such as `all`, which has a rule of its own.
    pub(super) fn lacks_cuda_source(&mut self, name: &Word, has_rule: bool) -> Result<bool> {
        let candidates = self.candidates(name, &[]);
        let mut specific = candidates
            .iter()
            .filter(|found| !found.matches_anything)
            .peekable();
        if candidates.is_empty() || !name.is_known() || (has_rule && specific.peek().is_none()) {
            return Ok(false);
        }
        let mut recipes = specific.filter_map(|found| found.rule.rule.recipe.as_ref());
        if recipes.any(|recipe| recipe.lines.iter().any(|line| mentions_cuda(line))) {
            return Ok(true);
        }
        self.assumes_sources = true;
        let plan = self.implicit_plan(name, &[], &mut Vec::new());
        self.assumes_sources = false;
        Ok(plan?.is_some())
    }
}
