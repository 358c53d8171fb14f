//! Evaluates GNU Makefiles without running their recipes. Every target is treated as out of date,
//! so the result contains all commands of a clean build.

mod arguments;
mod conditionals;
mod control;
mod database;
mod expand;
mod flags;
mod functions;
mod generated;
mod implicit;
mod influences;
pub(super) mod lines;
mod paths;
mod pure_calls;
mod reader;
mod recipe;
mod rule_lines;
mod unknown_text;
mod update;
mod variables;

pub(crate) use arguments::MakeArguments;
pub(crate) use generated::Generators;

use super::world::World;
use crate::base::UNKNOWN;
use crate::base::{Error, MAKE_NESTING, MAKE_WORK, Result, Unchecked, Word};
use crate::builds::collect::file_names::MAKEFILE_NAMES;
use crate::toolchain::FLAGS_VARIABLES;
use database::Database;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use variables::{MakeVariables, VariableOrigin};

/// One run of make.
struct Make<'w, 'a> {
    world: &'w mut World<'a>,
    directory: Arc<Path>,
    arguments: MakeArguments,
    variables: MakeVariables,
    database: Database,
    /// The included files that were not found, each with whether it is optional (`-include`).
    missing_includes: Vec<(Word, bool)>,
    read_includes: Vec<Word>,
    depth: usize,
    include_depth: usize,
    /// Set while expanding text that make would not expand. Side effects are disabled.
    speculating: bool,
    /// Set while searching for a rule as if every CUDA source existed.
    assumes_sources: bool,
    /// Set while making a target that another one may stand for.
    is_in_alias: bool,
    is_in_pure_call: bool,
}

pub(crate) fn find_makefile(directory: &Path) -> Option<PathBuf> {
    MAKEFILE_NAMES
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
    let mut arguments = arguments.after_environment(environment, world.context.environment);
    if world.make_level == 0 && !world.options.is_script {
        // The user wants to know what the build would run.
        arguments
            .switches
            .retain(|switch| !arguments::DRY_RUN.contains(switch));
    }
    if arguments.has(&['h', 'v']) {
        return Ok(());
    }
    if arguments.builds_kernel_module() {
        return Ok(());
    }
    let unknown_folder = arguments
        .directories
        .iter()
        .find(|folder| !folder.is_known());
    if unknown_folder.is_some() || directory.to_string_lossy().contains(UNKNOWN) {
        let message = "the folder in which make runs is unknown without running a command; use `--run-shell` to run it, or check that folder's Makefile";
        world.cannot_check(unknown_folder.unwrap_or(cause), Error::unknown(message));
        return Ok(());
    }
    // make does not update `PWD` for `-C`.
    let environment = &[
        environment,
        &[("PWD".to_owned(), Word::plain(directory.to_string_lossy()))],
    ]
    .concat();
    let folders = arguments.directories.iter().map(Word::as_str);
    let directory: Arc<Path> = paths::folder(directory, folders, &world.options.root).into();
    if only_builds_checked_tree(world, &directory, &arguments, environment) {
        return Ok(());
    }
    let mut makefiles = arguments.makefiles.clone();
    if makefiles.is_empty() {
        let found = find_makefile(&directory)
            .and_then(|path| Some(Word::plain(path.file_name()?.to_string_lossy())));
        let is_written = |name: &&str| {
            world
                .collector
                .written(&directory.join(name))
                .is_some_and(|text| text.is_known())
        };
        let found = found.or_else(|| MAKEFILE_NAMES.into_iter().find(is_written).map(Word::plain));
        let Some(name) = found else {
            world.cannot_check(
                cause,
                Unchecked {
                    // CMake usually generates it, from the project in the folder above.
                    hidden_file: Some(directory.with_file_name("CMakeLists.txt")),
                    ..Error::hidden(format!(
                        "make runs in {}, which has no Makefile; generate the Makefile first",
                        directory.display()
                    ))
                    .into()
                },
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
        FLAGS_VARIABLES.contains(&name.as_str()) && !world.context.environment.has(name, value)
    };
    world
        .options
        .checked_trees
        .iter()
        .any(|tree| directory.starts_with(tree))
        && !directory.iter().any(|part| part == "_deps")
        && world.context.files.exists(&directory.join("CMakeFiles"))
        && arguments.makefiles.is_empty()
        && !arguments.variables.iter().any(sets_flags)
        && !environment.iter().any(is_set_here)
}

fn sets_flags(definition: &Word) -> bool {
    ["CUDA_FLAGS", "NVCC_"]
        .iter()
        .chain(&FLAGS_VARIABLES)
        .any(|name| definition.contains(name))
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
            variables: MakeVariables::default(),
            database: Database::default(),
            missing_includes: Vec::new(),
            read_includes: Vec::new(),
            depth: 0,
            include_depth: 0,
            speculating: false,
            assumes_sources: false,
            is_in_alias: false,
            is_in_pure_call: false,
        };
        make.start(environment)?;
        if is_restart {
            make.variables
                .define_plain("MAKE_RESTARTS", "1", VariableOrigin::Environment);
        }
        make.read_preamble()?;
        let result = makefiles
            .iter()
            .try_for_each(|name| make.include(name, false));
        if result.is_err() && make.world.has_refused {
            // A missing file may be the cause of the `$(error)`.
            make.report_missing_includes();
        }
        result?;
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
        self.read_text(
            &Word::plain(include_str!("built-in.mk")),
            VariableOrigin::Default,
        )?;
        self.database.mark_built_in();
        self.drop_built_in_variables();
        let host = format!("{}-pc-{}-gnu", std::env::consts::ARCH, std::env::consts::OS);
        self.variables.define_plain(
            "MAKE_HOST",
            &host.replace("pc-macos-gnu", "apple-darwin"),
            VariableOrigin::Default,
        );
        self.variables
            .define_plain(".DEFAULT_GOAL", "", VariableOrigin::File);
        let origin = if self.arguments.has(&['e']) {
            VariableOrigin::EnvironmentOverride
        } else {
            VariableOrigin::Environment
        };
        for (name, value) in self
            .world
            .context
            .environment
            .variables()
            .iter()
            .chain(environment)
        {
            // make never takes its shell from the environment.
            if name != "SHELL" {
                self.variables.inherit(name, value, origin);
            }
        }
        let goals: Vec<&str> = self.arguments.goals.iter().map(Word::as_str).collect();
        self.variables
            .define_plain("MAKECMDGOALS", &goals.join(" "), VariableOrigin::Default);
        self.variables.define_plain(
            "CURDIR",
            &self.directory.to_string_lossy(),
            VariableOrigin::File,
        );

        self.variables.define_plain(
            "MAKELEVEL",
            &(self.world.make_level - 1).to_string(),
            VariableOrigin::Environment,
        );
        self.define_arguments()
    }

    /// Reads what comes before the first Makefile: `--eval` and the files in `MAKEFILES`.
    fn read_preamble(&mut self) -> Result<()> {
        for statement in self.arguments.statements.clone() {
            self.read_text(&statement, VariableOrigin::File)?;
        }
        let goal = self.value_of(".DEFAULT_GOAL")?;
        for name in functions::words(&self.value_of("MAKEFILES")?) {
            self.include(&name, true)?;
        }
        let goal = variables::MakeVariable::simple(goal, VariableOrigin::File);
        self.variables
            .global
            .insert(".DEFAULT_GOAL".to_owned(), goal);
        Ok(())
    }

    /// Counts work, and fails at `at` once the budget is exhausted.
    fn spend(&mut self, units: usize, at: &Word) -> Result<()> {
        self.world.budget.spend(units);
        if self.world.budget.is_exhausted() {
            Err(Error::limit("the work of evaluating this Makefile", MAKE_WORK).at(at.span()))
        } else {
            Ok(())
        }
    }
}
