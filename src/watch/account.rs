//! Says what a run changed, and what it could not see.

use super::folder::Setup;
use super::journal::{Addition, Release, WithholdReason};
use super::seen::Seen;
use super::variables::Method;
use super::{Ending, PATH};
use crate::base::{Coverage, Error, Reason, Skip, counted, file_name, listed, resolve};
use crate::builds::{Build, Command};
use crate::toolchain::{Compiler, Obstacle, frameworks, is_cu_file, line_option_of, rebuild_step};
use indexmap::{IndexMap, IndexSet};

const RELAYING_MISSES: &str =
    "a compiler that is linked statically, or that starts with an emptied environment, is not seen";

pub(super) struct Run<'a> {
    pub seen: &'a Seen,
    pub setup: Option<&'a Setup>,
    pub method: Method,
    pub ending: Ending,
}

impl Run<'_> {
    fn adds_lines(&self) -> bool {
        self.setup.is_some_and(|setup| setup.adds_lines)
    }

    /// What was changed, what was skipped, and what could not be seen.
    pub(super) fn account_for(&self, build: &Build) -> Coverage {
        let mut coverage = Coverage::default();
        self.limits_of_method(&mut coverage);
        self.left_out(&mut coverage);
        self.unseen_frameworks(&mut coverage);
        if self.adds_lines() {
            self.changes(build, &mut coverage);
        }
        if self.seen.has_ignored_variables {
            coverage.changes.push("note: ccache returned stored objects, and it ignores `NVCC_APPEND_FLAGS` and nvcc's other variables; put such flags on the command line".into());
        }
        coverage
    }

    /// What a command that made compiles may have left out.
    pub(super) fn assumptions(&self, build: &Build) -> Vec<String> {
        let mut assumed = Vec::new();
        for name in self.tools(Obstacle::Remote) {
            assumed.push(format!(
                "`{name}` compiled no CUDA in a container or on another machine"
            ));
        }
        if let Some(step) = self.rebuild_step() {
            assumed.push(format!(
                "only what was compiled again was seen; to compile everything, {step}"
            ));
        }
        if !self.adds_lines() && build.commands.iter().any(is_jit) {
            assumed.push("the kernels that came from a framework's cache were compiled like those that were seen".into());
        }
        assumed
    }

    /// The error for a command that failed.
    pub(super) fn failure(&self) -> Option<Error> {
        if self.ending.is_success() {
            return None;
        }
        let message = format!(
            "the command failed with status {}, so it may not have made all its compiles",
            self.ending.status()
        );
        Some(Error::new(Reason::NotBuilt, message).in_file(PATH))
    }

    /// The error for a run that showed no compile and no kernel.
    pub(super) fn nothing_seen(&self) -> Error {
        let message = format!("no CUDA compile was seen: {}", self.likely_cause());
        Error::new(Reason::NotBuilt, message).in_file(PATH)
    }

    fn tools(&self, obstacle: Obstacle) -> impl Iterator<Item = &String> {
        self.seen
            .tools
            .keys()
            .filter(move |name| Obstacle::of(name) == Some(obstacle))
    }

    /// The first build tool is the one that the user ran.
    fn rebuild_step(&self) -> Option<&'static str> {
        // Python's step is about the frameworks' caches, whose kernels `--add-lineinfo` checks itself.
        let applies = |name: &str| !(self.adds_lines() && name.starts_with("python"));
        let mut tools = self.seen.tools.iter().filter(|(name, _)| applies(name));
        let (step, is_forced) =
            tools.find_map(|(name, is_forced)| Some((rebuild_step(name)?, is_forced)))?;
        if *is_forced { None } else { Some(step) }
    }

    fn likely_cause(&self) -> String {
        let has_only_probes = self.seen.probes.len() + self.seen.failed.len() > 0;
        match (self.tools(Obstacle::Remote).next(), self.rebuild_step()) {
            (Some(name), _) => format!("`{name}` may have built it in a server, in a container or on another machine; run lineinfo-lint there, around the build itself"),
            _ if has_only_probes => "the command only tested the compiler; run the build itself under `run`".into(),
            _ if self.seen.tools.first().is_some_and(|(_, is_forced)| *is_forced) => "everything was compiled again, so this build has no CUDA with these goals and settings".into(),
            (_, Some(step)) => format!("the build was probably up to date or cached; {step}"),
            _ if self.adds_lines() => "the build was up to date, or the program uses only prebuilt kernels; put `run --add-lineinfo` around a clean build of them".into(),
            _ => "the build was up to date, the kernels were cached or prebuilt, or they were built in a server or a container; clean the build or the kernel cache, and run again".into(),
        }
    }

    fn limits_of_method(&self, coverage: &mut Coverage) {
        let mut cannot_check =
            |message: &str| coverage.cannot_check(Error::hidden(message).in_file(PATH));
        match (self.method, self.setup) {
            (_, None) => {}
            (Method::Blind, _) => cannot_check(
                "this system does not let lineinfo-lint trace the command, so no compile can be seen; check the files that it built, or a verbose build log",
            ),
            (Method::Tracing, _) if !self.seen.is_finished => cannot_check(
                "tracing stopped before the command ended, so some compiles may be missing; run it again",
            ),
            (Method::Tracing, Some(Setup { helper: None, .. })) => coverage.assume(
                "no kernel is compiled at run time; the helper library that watches NVRTC was not built, or the cache folder is mounted with `noexec`",
            ),
            (Method::Tracing, _) => {}
            (Method::Relaying, _) => coverage.assume(format!(
                "no compile was missed; tracing is refused here, or the command is already traced, so {RELAYING_MISSES}"
            )),
        }
        for (program, why) in &self.seen.released {
            match why {
                Release::NeedsTracer => coverage.assume(format!(
                    "no compile under `{program}` was missed; it needs a tracer of its own, so there {RELAYING_MISSES}"
                )),
                Release::Refused => coverage.assume(format!(
                    "`{program}` starts no CUDA compile; it is already traced or forbids tracing, so what it starts was not seen"
                )),
                Release::Privileged => coverage.assume(format!(
                    "`{program}` compiles no CUDA; it would lose its privileges if it were traced, so put `lineinfo-lint run` after it to see what it starts"
                )),
            }
        }
        for program in &self.seen.unwatched {
            coverage.assume(format!(
                "`{program}` makes and starts no CUDA compile; it cannot be watched, as when its libraries need much thread-local memory"
            ));
        }
    }

    fn left_out(&self, coverage: &mut Coverage) {
        for probe in &self.seen.probes {
            coverage.skip(probe, Skip::CompilerProbes);
        }
        for compile in &self.seen.failed {
            let source = compile.words.iter().find(|word| is_cu_file(word));
            let path = source.map_or(PATH.into(), |source| resolve(&compile.directory, source));
            coverage.skip(path, Skip::FailedCompile);
        }
        coverage
            .skipped
            .extend(self.seen.left_alone.iter().cloned());
        for message in &self.seen.opaque {
            coverage.cannot_check(Error::hidden(message).in_file(PATH));
        }
    }

    fn unseen_frameworks(&self, coverage: &mut Coverage) {
        for row in frameworks() {
            let Some(compiler) = &row.built_in else {
                continue;
            };
            // The kernels that it takes from its cache are checked instead.
            let is_covered = self.adds_lines() && row.moved_by.is_some();
            if self.seen.libraries.contains(&compiler.library) && !is_covered {
                let message = format!(
                    "{} has a compiler of its own, whose compiles cannot be seen; {}",
                    row.name, compiler.step
                );
                coverage.cannot_check(Error::hidden(message).in_file(PATH));
            }
        }
    }

    fn changes(&self, build: &Build, coverage: &mut Coverage) {
        let mut groups = IndexMap::<_, Vec<&Command>>::new();
        for (compile, command) in self.seen.with_commands(build) {
            let is_nvrtc = command.invocation.compiler == Compiler::Nvrtc;
            groups
                .entry((compile.addition, is_nvrtc))
                .or_default()
                .push(command);
        }
        let changes = &mut coverage.changes;
        for (&(addition, is_nvrtc), commands) in &groups {
            let compiles = describe_compiles(commands);
            match (addition, self.setup) {
                (Addition::Added, Some(setup)) if is_nvrtc => changes.push(format!(
                    "changed: added line information to {compiles} in NVRTC, and saved the source in {}",
                    setup.sources().display()
                )),
                (Addition::Added, _) => {
                    changes.push(format!("changed: added line information to {compiles}; the outputs keep it until they are built again"));
                    let is_gone =
                        |command: &&Command| command.sources().any(|source| !source.exists());
                    let gone : Vec<_> = commands.iter().copied().filter(is_gone).collect();
                    if !gone.is_empty() {
                        changes.push(format!(
                            "note: the command deleted the source of {}, so the profiler cannot show it; build from a folder that stays (pip: `--no-clean`)",
                            describe_compiles(&gone)
                        ));
                    }
                }
                (Addition::Withheld(why), _) => {
                    changes.push(format!("not changed: {compiles}, because {}", reason(why)))
                }
                (Addition::NotNeeded, _) => {}
            }
        }
        if self.method == Method::Blind {
            changes.push("changed: asked for line information in NVCC_APPEND_FLAGS; this misses clang, NVRTC and builds that set or clear that variable".into());
        }
        for name in self.tools(Obstacle::Server) {
            let option = line_option_of(name).map(|option| format!("; pass `{option}` to it"));
            changes.push(format!(
                "not changed: what `{name}` builds, because it would keep the outputs for later plain builds{}",
                option.unwrap_or_default()
            ));
        }
        let may_have_python = self.seen.has_python || self.method != Method::Tracing;
        if let Some(setup) = self.setup
            && may_have_python
        {
            changes.push(format!(
                "changed: set the switches of Python frameworks, and gave those without lines a cache in {}",
                setup.caches().display()
            ));
        }
        changes.push("not changed: objects that were up to date, and prebuilt libraries".into());
    }
}

fn is_jit(command: &Command) -> bool {
    matches!(
        command.invocation.compiler,
        Compiler::Nvrtc | Compiler::Generator
    )
}

fn describe_compiles(commands: &[&Command]) -> String {
    let sources = commands
        .iter()
        .flat_map(|command| &command.invocation.sources);
    let names: IndexSet<&str> = sources.map(|source| file_name(source)).collect();
    let names = listed(names, 3);
    format!("{} ({names})", counted(commands.len(), "compile"))
}

fn reason(withheld: WithholdReason) -> &'static str {
    match withheld {
        WithholdReason::Debugging => "a debug build already has lines",
        WithholdReason::Conflict => "another option cancels the flag, or would make it an error",
        WithholdReason::UnreadOptions => {
            "an options file that cannot be read may conflict with the flag"
        }
        WithholdReason::Cache => {
            "a cache or a server above the compiler would keep the output for later plain builds; run without the cache"
        }
        WithholdReason::Unchangeable => {
            "the system did not allow a change to the compiler's arguments"
        }
    }
}
