//! Reads a Makefile or shell script. Evaluates it several times, with different answers to its
//! unknown conditions, and merges the results.

mod advice;
mod alternatives;
mod changed_files;
mod choices;
pub(super) mod gnu;
mod influence;
mod merged;
mod model;
pub(crate) mod sites;
pub(crate) mod trace;
mod variants;
pub(super) mod world;

pub(crate) use gnu::find_makefile;

use super::notebook;
use super::script::{self, Script};
use crate::base::{Error, MAKE_WORK, Reason, Result, WORLDS, Word};
use crate::builds::Build;
use crate::builds::Context;
use crate::toolchain::mentions_cuda;
use choices::{Choices, EvaluationEnd, Explorer};
use gnu::MakeArguments;
use merged::{Evaluation, Merged};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::mem::discriminant;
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
    /// Whether the configuration names other builds too.
    pub is_one_of_several: bool,
    pub run_shell: bool,
    /// CMake trees that are checked separately. Runs of make inside them are not followed.
    pub checked_trees: Vec<PathBuf>,
    /// The files that describe the other builds that are checked, such as Ninja files.
    pub checked_files: Vec<PathBuf>,
}

impl Options {
    pub(crate) fn with_argument(&self, argument: &str) -> Self {
        let mut options = self.clone();
        options.make_arguments.push(argument.to_owned());
        options
    }
}

pub(crate) struct Project {
    pub options: Options,
    pub trace: Trace,
    pub work: usize,
    /// Whether an evaluation exceeded the work limit. If so, evaluating again cannot verify a fix.
    pub is_cut_short: bool,
    /// Whether every evaluation ended in `$(error)`.
    pub is_refused: bool,
    /// The number of items that could not be checked. A fix must not increase it.
    pub unchecked: usize,
}

pub(crate) fn read(options: &Options, context: Context) -> Build {
    let mut trace = Trace::default();
    let mut explorer = Explorer::default();
    let mut work = 0;
    let mut merged = Merged::new(&options.path);
    let mut next = Some(Choices::default());
    let mut is_cut_short = false;
    let mut refusal = None;
    let mut refusal_work = 0;
    while let Some(choices) = next.take() {
        let mut world = World::new(options, context, choices, &mut trace);
        let stop = evaluate(&mut world).err();
        work += world.budget.spent();
        is_cut_short |= world.budget.is_exhausted();
        let was_refused = world.has_refused;
        let has_hit_limit = stop
            .as_ref()
            .is_some_and(|stop| stop.reason == Reason::Limit);
        let ending = if was_refused {
            EvaluationEnd::Refused
        } else {
            EvaluationEnd::Finished {
                line_flags: line_flags_digest(&world.collector.build),
            }
        };
        explorer.record(world.choices, ending, world.budget.spent());
        world.trace.influence.is_incomplete |= world.collector.has_read_options_file();
        world
            .trace
            .influence
            .finish(Default::default(), || influence::InfluenceNode::Structure);
        world.trace.has_hidden_step |= world.collector.has_hidden_step;
        let evaluation = Evaluation {
            build: world.collector.build,
            stop,
            lacks_text: world.lacks_text,
            has_departed: world.has_departed,
        };
        if was_refused {
            // The evaluation that got furthest has the reason that other answers cannot avoid.
            if world.budget.spent() > refusal_work {
                (refusal, refusal_work) = (Some(evaluation), world.budget.spent());
            }
        } else {
            merged.add(evaluation);
        }
        if !has_hit_limit {
            next = explorer.next(&trace.influence, work < 4 * MAKE_WORK);
        }
    }
    let is_refused = merged.is_empty();
    if let Some(mut refusal) = refusal
        && is_refused
    {
        let stop = refusal.stop.take();
        merged.add(refusal);
        if let Some(stop) = stop {
            let step = "give it what it asks for with `--make-arg NAME=VALUE`";
            merged.build.cannot_check(stop.settled_only_by(step));
        }
    }
    let mut build = merged.build;
    if let Some(condition) = explorer.half_explored {
        let message = format!(
            "exploring the unknown conditions exceeds the limit of {WORLDS} evaluations; use `--run-shell` to get their values"
        );
        build.cannot_check(Error::new(Reason::Limit, message).at(condition.calls.first().cloned()));
    } else if explorer.left_out_combinations {
        build.coverage.assume("unknown conditions do not interact: both branches of each were checked, but not every combination");
    }
    if explorer.left_out_identity {
        build.coverage.assume(
            "the host name, user name, date and Git revision do not change the CUDA compiles",
        );
    }
    let options = options.clone();
    let unchecked = build.coverage.unchecked.len();
    if !options.is_script {
        build.settling_step = "for a Makefile that you trust, pass `--run-shell`".into();
    }
    build.model = Some(Box::new(Project {
        options,
        trace,
        work,
        is_cut_short,
        is_refused,
        unchecked,
    }));
    build
}

fn line_flags_digest(build: &Build) -> Option<u64> {
    let digests = build.device_compiles().map(|command| {
        let run = &command.invocation;
        let flags = run.line_flags.iter().chain(&run.device_debug);
        let places: Vec<_> = flags.map(|flag| flag.word.span()).collect();
        FxBuildHasher.hash_one((
            command.sources().collect::<Vec<_>>(),
            places,
            discriminant(&run.lines),
        ))
    });
    digests.reduce(u64::wrapping_add)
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
        let mut text = world.read(&options.path).unwrap_or_default();
        if let Some(file) = text.span()
            && notebook::is_notebook(&options.path)
        {
            text = notebook::shell_text(&file.source)?;
        }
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
        self.trace.has_hidden_step
            || self
                .trace
                .sources
                .values()
                .any(|source| mentions_cuda(&source.text))
    }
}
