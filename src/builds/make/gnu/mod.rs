//! Evaluates GNU Makefiles without running their recipes. Every target is treated as out of date,
//! so the result contains all commands of a clean build.

mod arguments;
mod conditionals;
mod control;
mod database;
mod expand;
mod functions;
mod implicit;
mod influences;
mod lines;
mod reader;
mod recipe;
mod rule_lines;
mod update;
mod variables;

pub(crate) use arguments::MakeArguments;

use super::world::World;
use crate::base::{Error, MAKE_NESTING, MAKE_WORK, Result, Word};
use crate::toolchain::FLAGS_VARIABLES;
use database::Database;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use variables::{Origin, Variables};

pub(crate) const DEFAULT_NAMES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];

/// One run of make.
struct Make<'w, 'a> {
    world: &'w mut World<'a>,
    directory: Arc<Path>,
    arguments: MakeArguments,
    variables: Variables,
    database: Database,
    /// The included files that were not found, each with whether it is optional (`-include`).
    missing_includes: Vec<(Word, bool)>,
    depth: usize,
    include_depth: usize,
    /// Set while expanding text that make would not expand. Side effects are disabled.
    speculating: bool,
}

pub(crate) fn find_makefile(directory: &Path) -> Option<PathBuf> {
    DEFAULT_NAMES
        .iter()
        .map(|name| directory.join(name))
        .find(|path| path.is_file())
}

/// Evaluates one run of make. `cause` is the word that starts it, and `environment` is added to the
/// linter's environment.
pub(crate) fn run(
    world: &mut World,
    directory: &Path,
    arguments: MakeArguments,
    environment: &[(String, Word)],
    cause: &Word,
) -> Result<()> {
    let directory: Arc<Path> = arguments
        .directories
        .iter()
        .fold(directory.to_owned(), |at, next| {
            crate::base::resolve(&at, next)
        })
        .into();
    if only_builds_checked_tree(world, &directory, &arguments, environment) {
        return Ok(());
    }
    let mut makefiles = arguments.makefiles.clone();
    if makefiles.is_empty() {
        let found = find_makefile(&directory)
            .and_then(|path| Some(Word::plain(path.file_name()?.to_string_lossy())));
        let Some(name) = found else {
            world.cannot_check(
                cause,
                Error::hidden(format!(
                    "make runs in {}, which has no Makefile; generate the Makefile first",
                    directory.display()
                )),
            );
            return Ok(());
        };
        makefiles.push(name);
    }
    if world.make_level == MAKE_NESTING {
        return Err(
            Error::limit("the depth of recursive make calls", MAKE_NESTING).at(cause.span()),
        );
    }
    // A second identical run would find everything up to date.
    if !world
        .make_runs
        .insert(format!("{directory:?} {arguments:?} {environment:?}"))
    {
        return Ok(());
    }
    world.make_level += 1;
    let result = read_and_update(world, directory, arguments, environment, &makefiles);
    world.make_level -= 1;
    result
}

/// Whether this run only builds a CMake tree that is checked separately, and changes none of its
/// flags.
fn only_builds_checked_tree(
    world: &World,
    directory: &Path,
    arguments: &MakeArguments,
    environment: &[(String, Word)],
) -> bool {
    let is_set_here = |(name, value): &(String, Word)| {
        FLAGS_VARIABLES.contains(&name.as_str())
            && !crate::builds::environment::is_inherited(name, value)
    };
    let sets_flags = |definition: &Word| {
        ["CUDA_FLAGS", "NVCC_"]
            .iter()
            .chain(&FLAGS_VARIABLES)
            .any(|name| definition.contains(name))
    };
    world
        .options
        .checked_trees
        .iter()
        .any(|tree| directory.starts_with(tree))
        && !directory.iter().any(|part| part == "_deps")
        && world.files.exists(&directory.join("CMakeFiles"))
        && arguments.makefiles.is_empty()
        && !arguments.variables.iter().any(sets_flags)
        && !environment.iter().any(is_set_here)
}

fn read_and_update(
    world: &mut World,
    directory: Arc<Path>,
    arguments: MakeArguments,
    environment: &[(String, Word)],
    makefiles: &[Word],
) -> Result<()> {
    for is_restart in [false, true] {
        let mut make = Make {
            world,
            directory: directory.clone(),
            arguments: arguments.clone(),
            variables: Variables::default(),
            database: Database::default(),
            missing_includes: Vec::new(),
            depth: 0,
            include_depth: 0,
            speculating: false,
        };
        make.start(environment)?;
        for name in makefiles {
            make.include(name, false)?;
        }
        make.finish_reading()?;
        if is_restart || !make.remake_includes()? {
            make.report_missing_includes();
            return make.update_goals();
        }
    }
    Ok(())
}

impl Make<'_, '_> {
    fn start(&mut self, environment: &[(String, Word)]) -> Result<()> {
        // The built-in rules have no source locations, so that no finding points at them.
        self.read_text(&Word::plain(include_str!("built-in.mk")), Origin::Default)?;
        self.database
            .mark_built_in(self.arguments.no_built_in_rules);
        self.variables
            .define_plain(".DEFAULT_GOAL", "", Origin::File);
        let origin = if self.arguments.environment_overrides {
            Origin::EnvironmentOverride
        } else {
            Origin::Environment
        };
        for (name, value) in crate::builds::environment::environment()
            .iter()
            .chain(environment)
        {
            self.variables.inherit(name, value, origin);
        }
        let goals: Vec<&str> = self.arguments.goals.iter().map(Word::as_str).collect();
        self.variables
            .define_plain("MAKECMDGOALS", &goals.join(" "), Origin::Default);
        self.variables
            .define_plain("CURDIR", &self.directory.to_string_lossy(), Origin::File);
        self.variables.define_plain(
            "PWD",
            &self.directory.to_string_lossy(),
            Origin::Environment,
        );
        self.variables.define_plain(
            "MAKELEVEL",
            &(self.world.make_level - 1).to_string(),
            Origin::Environment,
        );
        for definition in self.arguments.variables.clone() {
            if let Some(assignment) = lines::assignment(&definition) {
                self.assign(&assignment, Origin::CommandLine, Default::default())?;
            }
        }
        Ok(())
    }

    /// Counts work against a limit, so that every evaluation ends. Unlike a timeout, the count
    /// gives the same result on every machine.
    fn spend(&mut self, units: usize, at: &Word) -> Result<()> {
        self.world.work += units;
        if self.world.work > MAKE_WORK {
            Err(Error::limit("the work of evaluating this Makefile", MAKE_WORK).at(at.span()))
        } else {
            Ok(())
        }
    }
}
