//! Tracks the state that earlier lines of a log set for later commands: the current folder, the
//! variables and the toolkit version.

use crate::base::{LOG_DIRECTORIES, LOG_VARIABLES, LONGEST_PATH, Word, resolve};
use crate::builds::collect::indirect::{MPI_VARIABLES, is_nvcc};
use crate::builds::collect::tokens::tokens;
use crate::gpu::Version;
use crate::toolchain::FLAGS_VARIABLES;
use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

/// The commands that a variable applies to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum VariableReach {
    Exported,
    /// Set only for the command on this line, and for the commands that it starts.
    CommandOn(usize),
    Shell,
}

pub(crate) struct LogState {
    /// The current folder of the user's shell.
    home: Arc<Path>,
    /// The folders that make has entered and not left. A parallel build leaves them in any order.
    entered: Vec<Arc<Path>>,
    pub variables: BTreeMap<String, (Word, VariableReach)>,
    toolkits: Vec<Version>,
}

impl LogState {
    pub(crate) fn new(base: &Path) -> Self {
        Self {
            home: base.into(),
            entered: Vec::new(),
            variables: BTreeMap::new(),
            toolkits: Vec::new(),
        }
    }

    pub(crate) fn directory(&self) -> &Arc<Path> {
        self.entered.last().unwrap_or(&self.home)
    }

    /// Applies a `cd` that is the only command on its line.
    pub(crate) fn change_directory(&mut self, folder: &str) {
        let folder = resolve(self.directory(), folder);
        if folder.as_os_str().len() <= LONGEST_PATH {
            *self.entered.last_mut().unwrap_or(&mut self.home) = folder.into();
        }
    }

    /// Applies `Entering directory` or `Leaving directory`. Returns false for any other line.
    pub(crate) fn follow_make(&mut self, text: &str) -> bool {
        if !text.contains("ing directory ") {
            return false;
        }
        let (before, folder) = text.split_once(" directory ").unwrap_or_default();
        let folder = folder.trim().trim_matches(['\'', '`', '"', '‘', '’']);
        let folder = resolve(&self.home, folder);
        if before.ends_with("Entering") {
            // ninja never prints `Leaving directory`, so the list needs a limit.
            if self.entered.len() == LOG_DIRECTORIES {
                self.entered.remove(0);
            }
            self.entered.push(folder.into());
        } else if before.ends_with("Leaving") {
            let index = self
                .entered
                .iter()
                .rposition(|entered| entered.as_os_str() == folder.as_os_str());
            index.map(|index| self.entered.remove(index));
        } else {
            return false;
        }
        true
    }

    pub(crate) fn set(&mut self, name: String, value: Word, reach: VariableReach) {
        let old = self.variables.get(&name).map(|(_, reach)| *reach);
        if old.is_some()
            || self.variables.len() < LOG_VARIABLES
            || FLAGS_VARIABLES.contains(&name.as_str())
            || MPI_VARIABLES.contains(&name.as_str())
        {
            let reach = old
                .filter(|&old| old == VariableReach::Exported)
                .unwrap_or(reach);
            self.variables.insert(name, (value, reach));
        }
    }

    /// Removes the variables that were set only for an earlier command.
    /// `set -x` prints each variable on a separate line before the command. So a line that only
    /// assigns passes the variables of the previous line on to the next line.
    pub(crate) fn start_typed_command(&mut self, number: usize, only_assigns: bool) {
        for (_, reach) in self.variables.values_mut() {
            if only_assigns && *reach == VariableReach::CommandOn(number) {
                *reach = VariableReach::CommandOn(number + 1);
            }
        }
        self.variables.retain(
            |_, (_, reach)| !matches!(reach, VariableReach::CommandOn(line) if *line < number),
        );
    }

    /// Whether a flags variable is set only for the current command. If so, every line must be
    /// read, because the next prompt ends the variable and may contain no keyword.
    pub(crate) fn awaits_prompt(&self) -> bool {
        FLAGS_VARIABLES.iter().any(|name| {
            matches!(
                self.variables.get(*name),
                Some((_, VariableReach::CommandOn(_)))
            )
        })
    }

    /// Whether an MPI wrapper starts nvcc. If so, every line must be read, because the command of a
    /// wrapper may contain no keyword.
    pub(crate) fn mpi_runs_nvcc(&self) -> bool {
        let names_nvcc = |name: &&str| {
            self.variables
                .get(*name)
                .is_some_and(|(value, _)| is_nvcc(value))
        };
        !self.variables.is_empty() && MPI_VARIABLES.iter().any(names_nvcc)
    }

    pub(crate) fn environment(&self) -> impl Iterator<Item = (String, Word)> {
        let passed = self.variables.iter().filter(|(name, (_, reach))| {
            *reach != VariableReach::Shell && FLAGS_VARIABLES.contains(&name.as_str())
        });
        passed.map(|(name, (value, _))| (name.clone(), value.clone()))
    }

    /// Hashes all the state that can change the meaning of `command`.
    pub(crate) fn hash_for(&self, command: &str, hasher: &mut impl Hasher) {
        self.directory().as_os_str().hash(hasher);
        let expands = command.contains('$');
        for (name, (value, reach)) in &self.variables {
            if expands || FLAGS_VARIABLES.contains(&name.as_str()) {
                (name, value.as_str(), *reach == VariableReach::Shell).hash(hasher);
            }
        }
    }

    /// Records the toolkit version from the output of `nvcc --version` or of CMake.
    pub(crate) fn note_toolkit(&mut self, text: &str) {
        const MARKS: [&str; 2] = [
            "Cuda compilation tools, release",
            "CUDA compiler identification is NVIDIA",
        ];
        let Some(mark) = MARKS.iter().find(|mark| text.contains(**mark)) else {
            return;
        };
        let rest = text.split_once(mark).map_or("", |(_, rest)| rest);
        let versions = tokens(rest)
            .take(2)
            .filter_map(|(_, token)| token.trim_matches(['V', ',']).parse().ok());
        if let Some(version) = versions
            .last()
            .filter(|new| self.toolkits.len() < 2 && !self.toolkits.contains(new))
        {
            self.toolkits.push(version);
        }
    }

    /// The toolkit version. `None` if the log names several versions, because it does not show
    /// which version ran each command.
    pub(crate) fn toolkit(&self) -> Option<Version> {
        if self.toolkits.len() != 1 {
            return None;
        }
        Some(self.toolkits[0])
    }
}
