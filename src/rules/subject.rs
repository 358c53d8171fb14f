//! The command or kernel that a rule checks, with its context.

use super::gaps;
use super::links::Links;
use crate::builds::{Build, Command};
use crate::gpu::{Capability, Code, Toolkit, Version, best_for};
use crate::load::{Goal, Settings};
use crate::rules::verdict::Verdict;
use crate::toolchain::{Invocation, Slowdown, Stage};
use rustc_hash::FxHashSet;
use std::path::PathBuf;

/// One command in its build.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub command: &'a Command,
    pub invocation: &'a Invocation,
    pub settings: &'a Settings,
    index: usize,
    scope: &'a BuildScope<'a>,
}

/// The data that all subjects of one build share.
pub(crate) struct BuildScope<'a> {
    pub build: &'a Build,
    pub links: Links,
    /// The links that get an object which was compiled with line information.
    links_with_lines: FxHashSet<usize>,
    /// Each pair of a source and a named GPU for which some compile generates code.
    served: std::sync::OnceLock<FxHashSet<(PathBuf, Capability)>>,
}

pub(crate) struct KernelSubject<'a> {
    pub verdict: &'a Verdict<'a>,
    pub goal: Goal,
    /// Whether other kernels of the same input load on this GPU.
    pub others_load: bool,
    /// Set if the compile of this kernel has `-lineinfo`, but its output has no line table.
    pub stale_compile: Option<&'a Command>,
}

impl<'a> Subject<'a> {
    pub(crate) fn build(&self) -> &'a Build {
        self.scope.build
    }

    fn other(&self, index: usize) -> Self {
        self.scope.subject(index, self.settings)
    }

    fn others(&self, indices: Option<&'a Vec<usize>>) -> impl Iterator<Item = Self> {
        indices.into_iter().flatten().map(|&at| self.other(at))
    }

    /// The commands that use this one's output.
    pub(crate) fn consumers(&self) -> impl Iterator<Item = Self> {
        self.others(self.scope.links.consumers.get(&self.index))
    }

    /// Whether this command's output is linked with one that was compiled with line information.
    pub(crate) fn is_linked_with_lines(&self) -> bool {
        self.consumers()
            .any(|link| self.scope.links_with_lines.contains(&link.index))
    }

    pub(crate) fn producers(&self) -> impl Iterator<Item = Self> {
        self.others(self.scope.links.producers.get(&self.index))
    }

    /// Whether this command's options reach the ptxas run that generates the final code. With LTO, the link runs it.
    pub(crate) fn runs_ptxas(&self) -> bool {
        let run = self.invocation;
        let is_lto_link =
            |link: &Self| link.invocation.links_device_code && link.invocation.link_time_optimized;
        let left_to_link =
            run.link_time_optimized && self.consumers().any(|link| is_lto_link(&link));
        is_lto_link(self)
            || (run.stage != Stage::Nothing && run.builds_device_code() && !left_to_link)
    }

    /// Whether `-G` turns optimization off.
    pub(crate) fn has_full_debug(&self) -> bool {
        let is_debug = |slowdown: &Slowdown| matches!(slowdown, Slowdown::DeviceDebug);
        self.invocation.builds_device_code() && self.invocation.slowdowns.iter().any(is_debug)
    }

    pub(crate) fn toolkit(&self) -> Option<Version> {
        let in_path = || Version::in_path(&self.command.words[0]);
        let of_nvcc = self.settings.cuda.or_else(in_path).or(self.build().toolkit);
        if self.invocation.compiler == crate::toolchain::Compiler::Clang {
            return None;
        }
        of_nvcc
    }

    /// The generated code for each toolkit that may be in use. `None` if it is unknown.
    pub(crate) fn possible_codes(&self) -> Option<Vec<Vec<Code>>> {
        let toolkits = Toolkit::candidates(self.toolkit());
        let targets = &self.invocation.targets;
        let depends_on_toolkit =
            targets.is_default() || targets.set != crate::toolchain::TargetSet::Listed;
        let toolkits = if depends_on_toolkit {
            toolkits
        } else {
            &toolkits[..1]
        };
        let is_known = !gaps::may_hide_targets(self.invocation);
        let codes = |toolkit| {
            if is_known {
                targets.codes(toolkit)
            } else {
                None
            }
        };
        toolkits.iter().map(codes).collect()
    }

    /// Whether this command generates code that loads on `gpu`. `None` if that is unknown.
    pub(crate) fn serves(&self, gpu: Capability) -> Option<bool> {
        if best_for(gpu, self.invocation.targets.listed.iter().copied()).is_some() {
            return Some(true);
        }
        let possible = self.possible_codes()?;
        Some(possible.iter().flatten().any(|code| code.serves(gpu)))
    }

    pub(crate) fn served_sources(&self) -> &'a FxHashSet<(PathBuf, Capability)> {
        self.scope.served.get_or_init(|| {
            let mut served = FxHashSet::default();
            for compile in (0..self.build().commands.len()).map(|index| self.other(index)) {
                let run = compile.invocation;
                for &gpu in &self.settings.gpus {
                    if run.compiles_device_code() && compile.serves(gpu) == Some(true) {
                        let sources = run.sources.iter();
                        served.extend(sources.map(|source| (compile.command.path_of(source), gpu)));
                    }
                }
            }
            served
        })
    }
}

impl<'a> BuildScope<'a> {
    pub(crate) fn of(build: &'a Build) -> Self {
        let links = Links::of(build);
        let mut links_with_lines = FxHashSet::default();
        for (&producer, consumers) in &links.consumers {
            let run = &build.commands[producer].invocation;
            if run.compiles_device_code() && !run.line_flags.is_empty() {
                links_with_lines.extend(consumers);
            }
        }
        Self {
            build,
            links,
            links_with_lines,
            served: std::sync::OnceLock::new(),
        }
    }

    pub(crate) fn subject(&'a self, index: usize, settings: &'a Settings) -> Subject<'a> {
        let command = &self.build.commands[index];
        Subject {
            command,
            invocation: &command.invocation,
            settings,
            index,
            scope: self,
        }
    }
}
