//! Reads a Makefile or shell script. Evaluates it several times, with different answers to its
//! unknown conditions, and merges the results.

mod choices;
pub(super) mod gnu;
mod merged;
pub(crate) mod sites;
pub(crate) mod trace;
pub(super) mod world;

pub(crate) use gnu::{DEFAULT_NAMES, find_makefile};

use super::script::{self, Script};
use super::{Build, BuildKind, Collector};
use crate::base::{Error, Files, LARGE_BUILD, MAKE_WORK, Reason, Result, WORLDS, Word};
use crate::toolchain::mentions_cuda;
use choices::{Choices, Explorer};
use gnu::MakeArguments;
use merged::Merged;
use std::path::{Path, PathBuf};
use trace::Trace;
use world::World;

#[derive(Debug, Clone)]
pub(crate) struct Options {
    pub path: PathBuf,
    pub is_script: bool,
    /// The repository that contains the checked path, or else its directory. Fixes never edit files
    /// outside it.
    pub root: PathBuf,
    pub make_arguments: Vec<String>,
    pub run_shell: bool,
    /// CMake trees that are checked separately. Runs of make inside them are not followed.
    pub checked_trees: Vec<PathBuf>,
}

pub(crate) struct Project {
    pub options: Options,
    pub trace: Trace,
    pub work: usize,
    /// Whether an evaluation exceeded the work limit. If so, evaluating again cannot verify a fix.
    pub is_cut_short: bool,
    /// The number of items that could not be checked. A fix must not increase it.
    pub unchecked: usize,
}

pub(crate) fn read(options: &Options, files: &Files) -> Build {
    let (mut trace, mut explorer, mut work) = (Trace::default(), Explorer::new(), 0);
    let mut merged = Merged::new(&options.path);
    let (mut next, mut first_refusal, mut survivors) = (Some(Choices::default()), None, 0);
    let mut is_cut_short = false;
    while let Some(choices) = next.take() {
        trace.begin_evaluation();
        let mut world = World {
            collector: Collector::new(Build::new(&options.path, BuildKind::Database), files),
            files,
            options,
            choices,
            trace: &mut trace,
            work: 0,
            make_level: 0,
            prerequisite_depth: 0,
            script_depth: 0,
            make_runs: Default::default(),
            lacks_text: false,
            has_refused: false,
        };
        let result = evaluate(&mut world);
        // Skip combinations of conditions in a large build. The size is the number of non-CUDA
        // commands, which a fix cannot change.
        let combines = world.trace.other_programs.len() < LARGE_BUILD;
        let World {
            collector,
            choices,
            lacks_text,
            has_refused,
            work: spent,
            ..
        } = world;
        work += spent;
        is_cut_short |= spent > MAKE_WORK;
        next = explorer
            .next(choices, combines)
            .filter(|_| work < 4 * MAKE_WORK);
        match result {
            Err(stop) if has_refused => drop(first_refusal.get_or_insert((stop, collector.build))),
            result => {
                survivors += 1;
                next = next.filter(|_| {
                    !result
                        .as_ref()
                        .is_err_and(|stop| stop.reason == Reason::Limit)
                });
                merged.add(collector.build, result.err(), lacks_text);
            }
        }
    }
    if let Some((stop, build)) = first_refusal.filter(|_| survivors == 0) {
        merged.add(build, Some(stop), false);
    }
    let mut build = merged.build;
    if let Some(condition) = explorer.half_explored().filter(|_| {
        !build
            .coverage
            .unchecked
            .iter()
            .any(|entry| entry.reason == Reason::Limit)
    }) {
        let message = format!(
            "exploring the unknown conditions exceeds the limit of {WORLDS} evaluations; use `--run-shell` to get their values"
        );
        build.cannot_check(
            Error::new(Reason::Limit, message)
                .at(condition.calls.first().cloned())
                .in_file(&options.path),
        );
    } else if explorer.left_out_combinations {
        build.coverage.assume(
            "unknown conditions do not interact: both branches of each were checked, but not every combination",
        );
    }
    Build {
        kind: BuildKind::Project(Box::new(Project {
            options: options.clone(),
            trace,
            work,
            is_cut_short,
            unchecked: build.coverage.unchecked.len(),
        })),
        ..build
    }
}

fn evaluate(world: &mut World) -> Result<()> {
    let options = world.options;
    let folder = options.path.parent().unwrap_or(Path::new("."));
    let name = Word::plain(
        options
            .path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy(),
    );
    if options.is_script {
        let text = world.read(&options.path).unwrap_or_default();
        let script = Script {
            words: vec![Word::plain(options.path.to_string_lossy())],
            environment: Vec::new(),
        };
        return script::run(world, folder.into(), &text, Some(script));
    }
    let words: Vec<Word> = options.make_arguments.iter().map(Word::plain).collect();
    gnu::run(
        world,
        folder,
        MakeArguments {
            makefiles: vec![name.clone()],
            ..MakeArguments::default()
        }
        .with(&words),
        &[],
        &name,
    )
}

impl Project {
    /// Whether any file that was read mentions CUDA.
    pub(crate) fn mentions_cuda(&self) -> bool {
        self.trace
            .sources
            .values()
            .any(|source| mentions_cuda(&source.text))
    }

    /// Evaluates the build again with one more make argument. This never runs the project's code,
    /// even under `--run-shell`.
    pub(crate) fn with_argument(&self, argument: &str, files: &Files) -> Build {
        let mut options = Options {
            run_shell: false,
            ..self.options.clone()
        };
        options.make_arguments.push(argument.to_owned());
        read(&options, files)
    }

    /// For a build without CUDA compiles, finds a variable setting or goal that enables them.
    pub(crate) fn cuda_switch(&self, files: &Files) -> Option<String> {
        const MOST_TRIES: usize = 48;
        let sounds_right = |name: &&String| {
            ["GPU", "CU", "NV"]
                .iter()
                .any(|part| name.to_ascii_uppercase().contains(part))
        };
        let mut goals: Vec<&String> = self.trace.goals.iter().collect();
        goals.sort_by_key(|goal| (goal.as_str() != "all", goal.contains('.'), *goal));
        let (likely, others): (Vec<_>, Vec<_>) = self
            .trace
            .switches
            .iter()
            .chain(goals)
            .partition(sounds_right);
        let tries = likely
            .into_iter()
            .chain(others)
            .take(MOST_TRIES.min(4 * MAKE_WORK / self.work.max(1)));
        tries
            .into_iter()
            .find(|argument| {
                self.with_argument(argument, files)
                    .device_compiles()
                    .next()
                    .is_some()
            })
            .cloned()
    }
}
