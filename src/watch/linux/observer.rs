//! Decides what each program that starts is, records it, and says how its arguments must change.

use super::compile::{ArgumentEdit, CompilerCommand};
use super::process::WatchedProcess;
use super::scratch;
use crate::base::Word;
use crate::builds::may_compile_unseen;
use crate::toolchain::{
    Compiler, Invocation, Obstacle, Program, ignores_variables, is_forced, program_name,
    rebuild_step, strip_launchers,
};
use crate::watch::folder::Setup;
use crate::watch::journal::{self, Addition, Entry, StartId, WithholdReason};
use crate::watch::reports::ExpectedReport;
use crate::watch::{secrets, wheels};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

/// The step of nvcc that compiles device code.
const DEVICE_COMPILER: &str = "cicc";

/// What a process inherits from its ancestors.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Lineage {
    /// The entry that a compile replaces. A wrapper and its compiler are one compile, and only the
    /// compiler has the final flags.
    replaced: Option<StartId>,
    /// Whether an ancestor process is a compiler.
    is_compiling: bool,
    /// Whether a cache above was recorded. It stands for its compiler, which a hit never starts.
    is_recorded: bool,
    /// Whether a cache or a server above would keep a changed output for later plain builds.
    is_kept: bool,
    has_added_flag: bool,
}

impl Lineage {
    pub(super) fn is_compiling(self) -> bool {
        self.is_compiling
    }

    pub(super) fn may_change_kernels(self) -> bool {
        !self.is_kept
    }
}

/// What a program turned out to be.
pub(super) enum Started {
    /// A compile, which was recorded.
    Compile(StartId),
    /// A program that traces what it starts.
    Tracer(String),
    /// The server of a compiler cache. Its compiles were recorded at its clients.
    CacheServer,
    /// A shell, a launcher, a build tool or a compiler's step. It runs no kernels itself.
    Tool,
    Application,
}

pub(super) struct Observer<'a> {
    pub setup: &'a Setup,
    tools: FxHashSet<String>,
    has_seen_python: bool,
    pub has_lost_entry: bool,
    pub keeper: super::keeper::OutputKeeper,
}

impl<'a> Observer<'a> {
    pub(super) fn new(setup: &'a Setup) -> Self {
        Self {
            setup,
            keeper: super::keeper::OutputKeeper::new(setup),
            tools: FxHashSet::default(),
            has_seen_python: false,
            has_lost_entry: false,
        }
    }

    pub(super) fn record(&mut self, entry: Entry) {
        self.has_lost_entry |= !journal::append(&self.setup.run, &entry);
    }

    /// `change` edits the program's arguments, and returns whether it could.
    pub(super) fn started(
        &mut self,
        process: &WatchedProcess,
        lineage: &mut Lineage,
        change: impl FnMut(&[ArgumentEdit]) -> bool,
    ) -> Started {
        let mut words = command_of(process);
        let name = program_name(&words[0]).to_owned();
        let obstacle = Obstacle::of(&process.program).or(Obstacle::of(&name));
        let explains = rebuild_step(&name).is_some() || obstacle == Some(Obstacle::Remote);
        if explains && self.tools.insert(name.clone()) {
            let name = name.clone();
            let is_forced = is_forced(&words.iter().map(Word::as_str).collect::<Vec<_>>());
            self.record(Entry::Tool { name, is_forced });
        }
        if program_name(&process.program).starts_with("python")
            && !std::mem::replace(&mut self.has_seen_python, true)
        {
            self.record(Entry::Python);
        }
        if Program::Ncu.is(&name) {
            self.profiler(process, &words);
        }
        match obstacle {
            Some(Obstacle::Tracer) => return Started::Tracer(name),
            Some(Obstacle::Server) if !lineage.is_kept => {
                self.server(process, &name, lineage);
                return Started::Tool;
            }
            Some(Obstacle::Cache) if words.len() == 1 => return Started::CacheServer,
            Some(Obstacle::Cache) => _ = strip_launchers(&mut words),
            _ => {}
        }
        let is_cache = obstacle == Some(Obstacle::Cache);
        let started = match Compiler::named(&words[0]) {
            Some(compiler) => {
                let cache = if is_cache {
                    Some(CompilerCache::of(process, &name))
                } else {
                    None
                };
                self.compiler(compiler, process, words, cache, lineage, change)
            }
            None => self.other(process, words, is_cache, lineage),
        };
        lineage.is_kept |= is_cache;
        started
    }

    fn profiler(&mut self, process: &WatchedProcess, words: &[Word]) {
        let environment = process.environment();
        let directory = process.directory();
        let report = ExpectedReport::of(words, &directory, Some(process.id), &environment.lookup());
        if let Some(report) = report {
            self.record(Entry::Profiler(report));
        }
    }

    fn opaque(&mut self, process: &WatchedProcess, message: String, lineage: &mut Lineage) {
        let id = process.start_id();
        lineage.replaced = Some(id);
        self.record(Entry::Opaque { id, message });
    }

    fn server(&mut self, process: &WatchedProcess, name: &str, lineage: &mut Lineage) {
        lineage.is_kept = true;
        let builds = |word: &String| matches!(word.as_str(), "build" | "run" | "test" | "coverage");
        if process.arguments.iter().any(builds) {
            self.record(Entry::Tool {
                name: name.to_owned(),
                is_forced: false,
            });
            let message = format!(
                "`{name}` builds in a server, where no compile was seen; check its outputs, or stop the server, clean, and run again"
            );
            self.opaque(process, message, lineage);
        }
    }

    fn other(
        &mut self,
        process: &WatchedProcess,
        words: Vec<Word>,
        is_cache: bool,
        lineage: &mut Lineage,
    ) -> Started {
        let name = program_name(&words[0]).to_owned();
        let role = Program::named(&words[0]);
        let is_remote = Obstacle::of(&name) == Some(Obstacle::Remote);
        let is_compiler = role == Some(Program::HostCompiler);
        if lineage.is_compiling {
            return Started::Tool;
        } else if name == DEVICE_COMPILER {
            let message = "a program ran NVIDIA's device compiler `cicc`, but it was not recognized as nvcc; check the files that it built";
            self.opaque(process, message.into(), lineage);
        } else if (is_cache || is_remote || is_compiler) && lineage.replaced.is_none() {
            let texts: Vec<&str> = words.iter().map(Word::as_str).collect();
            let command = secrets::masked_words(&texts).join(" ");
            let names_source = words.iter().any(|word| word.contains(".cu"));
            if may_compile_unseen(words) && (!is_remote || names_source) {
                let command = crate::base::shortened(&command, 120);
                let message = format!(
                    "`{command}` may compile device code, but no known compiler was seen to start; check the files that it built"
                );
                self.opaque(process, message, lineage);
            }
        }
        match role {
            _ if is_remote => Started::Tool,
            // A user's own program may be named `test`, or have a name that ends like a compiler's.
            None | Some(Program::HostCompiler | Program::Utility) => Started::Application,
            Some(_) => Started::Tool,
        }
    }

    fn compiler(
        &mut self,
        compiler: Compiler,
        process: &WatchedProcess,
        words: Vec<Word>,
        cache: Option<CompilerCache>,
        lineage: &mut Lineage,
        change: impl FnMut(&[ArgumentEdit]) -> bool,
    ) -> Started {
        let is_step = compiler == Compiler::Ptxas || words.iter().any(|word| word == "-cc1");
        let was_compiling = std::mem::replace(&mut lineage.is_compiling, true);
        if was_compiling && is_step {
            return Started::Tool;
        }
        let mut reading = CompilerCommand::new(compiler, process, words);
        // A wrapper has passed on our flag, perhaps with others that change whether it is wanted.
        let was_added = lineage.has_added_flag && reading.remove_line_flag();
        let Some(mut invocation) = reading.invocation() else {
            return Started::Tool;
        };
        if let Some(probe) = reading.probe(&invocation) {
            if !was_compiling {
                self.record(Entry::Probe(probe));
            }
            return Started::Tool;
        }
        let mut wanted = reading.wanted_addition(&invocation);
        let id = process.start_id();
        let ignores_variables =
            cache == Some(CompilerCache::IgnoringVariables) && reading.drop_variables();
        if ignores_variables && let Some(hashed) = reading.invocation() {
            self.record(Entry::IgnoredVariables(id));
            // After a miss the variables do count, so they can still forbid the flag.
            if !matches!(wanted, Addition::Withheld(_)) {
                wanted = reading.wanted_addition(&hashed);
            }
            invocation = hashed;
        }
        let mut addition = Addition::NotNeeded;
        if self.setup.adds_lines {
            let compile = Pending {
                process,
                invocation: &invocation,
                wanted,
                was_added,
                is_kept: lineage.is_kept,
            };
            addition = self.add_lines(&compile, &mut reading, change);
        }
        lineage.has_added_flag |= addition == Addition::Added;
        if lineage.is_recorded {
            return Started::Tool;
        }
        let ptx = reading.ptx_lines(&invocation);
        let outputs = invocation.outputs();
        let compile = reading.finish(addition);
        self.keeper.expect(id, &compile.directory, &outputs);
        let replaces = lineage.replaced.replace(id);
        self.record(Entry::Compile {
            id,
            replaces,
            ptx,
            outputs,
            compile,
        });
        // After a miss, the compiler's own entry shows what the variables did.
        lineage.is_recorded = cache.is_some() && !ignores_variables;
        Started::Compile(id)
    }

    /// Changes the compiler's arguments, and `reading` with them.
    fn add_lines(
        &mut self,
        compile: &Pending,
        reading: &mut CompilerCommand,
        mut change: impl FnMut(&[ArgumentEdit]) -> bool,
    ) -> Addition {
        let flag = compile.invocation.compiler.line_flag();
        let mut edits = Vec::new();
        match compile.wanted {
            Addition::Added if compile.was_added => reading.apply(ArgumentEdit::Add(flag)),
            Addition::Added if compile.is_kept => return Addition::Withheld(WithholdReason::Cache),
            Addition::Added => edits.push(ArgumentEdit::Add(flag)),
            _ if compile.was_added && compile.invocation.compiles_device_code() => {
                change(&[ArgumentEdit::Remove(flag)]);
                return compile.wanted;
            }
            Addition::Withheld(_) => return compile.wanted,
            Addition::NotNeeded => {}
        }
        if !compile.is_kept
            && !reading.lists_dependencies()
            && let Some((source, copy)) =
                scratch::save(self.setup, compile.process, compile.invocation)
        {
            let new = copy.to_string_lossy().into_owned();
            edits.push(ArgumentEdit::Replace { old: source, new });
            self.record(Entry::Saved { path: copy });
        }
        if edits.is_empty() {
            return compile.wanted;
        }
        if !change(&edits) {
            return Addition::Withheld(WithholdReason::Unchangeable);
        }
        for edit in edits {
            reading.apply(edit);
        }
        let mut ancestors = compile.process.ancestors();
        if let Some(cache) = ancestors.find_map(|above| wheels::cache_of_build(&above.arguments)) {
            self.record(Entry::WheelCache(cache));
        }
        compile.wanted
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum CompilerCache {
    HashingVariables,
    IgnoringVariables,
}

impl CompilerCache {
    /// A cache can be a link with the compiler's name, or a script with its own.
    fn of(process: &WatchedProcess, name: &str) -> Self {
        if ignores_variables(&process.program) || ignores_variables(name) {
            return Self::IgnoringVariables;
        }
        Self::HashingVariables
    }
}

/// A compile that is about to start.
struct Pending<'a> {
    process: &'a WatchedProcess,
    invocation: &'a Invocation,
    wanted: Addition,
    /// Whether its arguments already have the flag that a wrapper got from us.
    was_added: bool,
    is_kept: bool,
}

/// Whether a program with this name is never recorded, whatever its arguments are.
pub(super) fn is_of_no_interest(path: &str) -> bool {
    let name = program_name(path);
    Program::named(name).is_none_or(Program::only_handles_files)
        && Obstacle::of(name).is_none()
        && rebuild_step(name).is_none()
        && name != DEVICE_COMPILER
        && !name.starts_with("nvcc")
}

/// The command as its caller gave it, under the name that says most about the program.
fn command_of(process: &WatchedProcess) -> Vec<Word> {
    let mut words: Vec<_> = process.arguments.iter().map(Word::plain).collect();
    if words.is_empty() {
        words.push(Word::plain(&process.program));
    }
    let name = program_name(&process.program);
    // The kernel starts a script as its interpreter, the interpreter's options and the script.
    if Program::Shell.is(name) || name.starts_with("python") {
        let options = words[1..].iter().take_while(|word| word.starts_with('-'));
        let is_inline = options
            .clone()
            .any(|option| !option.starts_with("--") && option.contains('c'));
        let script = if is_inline {
            None
        } else {
            words.get(1 + options.count())
        };
        if let Some(script) = script.filter(|script| is_known_script(script)).cloned() {
            let skipped = words[1..]
                .iter()
                .take_while(|word| **word != *script)
                .count();
            words.drain(..=skipped);
        }
    } else if Program::Nvcc.is(name) {
        // Its real folder shows the version.
        words[0] = Word::plain(&process.program);
    } else if Compiler::named(&words[0]).is_none() && Compiler::named(name).is_some() {
        words[0] = Word::plain(&process.program);
    } else if name.starts_with("nvcc") && process.has_beside("nvcc.profile") {
        // People rename nvcc to put a script in its place.
        words[0] = Word::plain("nvcc");
    }
    words
}

fn is_known_script(script: &Word) -> bool {
    Program::named(script).is_some_and(Program::is_checked)
        || Obstacle::of(script).is_some()
        || rebuild_step(script).is_some()
}
