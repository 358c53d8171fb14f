//! Decides what each program that starts is, records it, and says how its arguments must change.

use super::compile::{self, Edit};
use super::process::Process;
use crate::base::{Word, quoted};
use crate::builds::may_compile_unseen;
use crate::toolchain::{
    Compiler, Obstacle, Program, is_forced, program_name, rebuild_step, strip_launchers,
};
use crate::watch::folder::Setup;
use crate::watch::journal::{self, Addition, Entry, Hindrance, StartId};
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

/// What a process inherits from the programs above it.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(super) struct Lineage {
    /// The entry that a compile replaces. A wrapper and its compiler are one compile, and only the
    /// compiler has the final flags.
    replaced: Option<StartId>,
    /// Whether a compiler is above.
    is_compiling: bool,
    /// Whether a cache above was recorded. It stands for its compiler, which a hit never starts.
    is_recorded: bool,
    /// Whether a cache or a server above would keep a changed output for later plain builds.
    is_kept: bool,
    has_added_flag: bool,
}

impl Lineage {
    /// Whether a program may be one that compiles kernels as it runs, and may be changed for that.
    pub(super) fn admits_helper(self) -> bool {
        !self.is_compiling && !self.is_kept
    }
}

/// What a program turned out to be.
pub(super) enum Sighting {
    /// A compile, which was recorded.
    Compile(StartId),
    /// A program that must no longer be traced.
    Tracer(String),
    /// The server of a compiler cache. Its compiles were recorded at its clients.
    CacheServer,
    /// A shell, a build tool or a utility.
    Ordinary,
    Unknown,
}

pub(super) struct Observer<'a> {
    pub setup: &'a Setup,
    tools: FxHashSet<String>,
    has_seen_python: bool,
    pub has_lost_entry: bool,
}

impl<'a> Observer<'a> {
    pub(super) fn new(setup: &'a Setup) -> Self {
        Self {
            setup,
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
        process: &Process,
        lineage: &mut Lineage,
        change: impl FnMut(Edit) -> bool,
    ) -> Sighting {
        let mut words = command_of(process);
        let name = program_name(&words[0]).to_owned();
        let obstacle = Obstacle::of(&process.program).or(Obstacle::of(&name));
        let explains = rebuild_step(&name).is_some() || obstacle == Some(Obstacle::Remote);
        if explains && self.tools.insert(name.clone()) {
            let (name, is_forced) = (
                name.clone(),
                is_forced(&Vec::from_iter(words.iter().map(Word::as_str))),
            );
            self.record(Entry::Tool { name, is_forced });
        }
        if program_name(&process.program).starts_with("python")
            && !std::mem::replace(&mut self.has_seen_python, true)
        {
            self.record(Entry::Python);
        }
        match obstacle {
            Some(Obstacle::Tracer) => return Sighting::Tracer(name),
            Some(Obstacle::Server) if !lineage.is_kept => {
                self.server(process, &name, lineage);
                return Sighting::Ordinary;
            }
            Some(Obstacle::Cache) if words.len() == 1 => return Sighting::CacheServer,
            Some(Obstacle::Cache) => _ = strip_launchers(&mut words),
            _ => {}
        }
        let is_cache = obstacle == Some(Obstacle::Cache);
        let sighting = match Compiler::named(&words[0]) {
            Some(compiler) => self.compiler(compiler, process, words, is_cache, lineage, change),
            None => self.other(process, words, is_cache, lineage),
        };
        lineage.is_kept |= is_cache;
        sighting
    }

    fn opaque(&mut self, process: &Process, message: String, lineage: &mut Lineage) {
        let id = process.start_id();
        lineage.replaced = Some(id);
        self.record(Entry::Opaque { id, message });
    }

    fn server(&mut self, process: &Process, name: &str, lineage: &mut Lineage) {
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
        process: &Process,
        words: Vec<Word>,
        is_cache: bool,
        lineage: &mut Lineage,
    ) -> Sighting {
        let (name, role) = (
            program_name(&words[0]).to_owned(),
            Program::named(&words[0]),
        );
        let is_remote = Obstacle::of(&name) == Some(Obstacle::Remote);
        let is_compiler = role == Some(Program::HostCompiler);
        if lineage.is_compiling {
            return Sighting::Ordinary;
        } else if name == "cicc" {
            let message = "a program ran NVIDIA's device compiler `cicc`, but it was not recognized as nvcc; check the files that it built";
            self.opaque(process, message.into(), lineage);
        } else if (is_cache || is_remote || is_compiler) && lineage.replaced.is_none() {
            let command = Vec::from_iter(words.iter().map(|word| quoted(word))).join(" ");
            if may_compile_unseen(words) && (!is_remote || command.contains(".cu")) {
                let command = crate::base::shortened(&command, 120);
                let message = format!(
                    "`{command}` may compile device code, but no known compiler was seen to start; check the files that it built"
                );
                self.opaque(process, message, lineage);
            }
        }
        // Many programs have names that end as a compiler's does.
        match role {
            None | Some(Program::HostCompiler) => Sighting::Unknown,
            Some(_) => Sighting::Ordinary,
        }
    }

    fn compiler(
        &mut self,
        compiler: Compiler,
        process: &Process,
        words: Vec<Word>,
        is_cache: bool,
        lineage: &mut Lineage,
        mut change: impl FnMut(Edit) -> bool,
    ) -> Sighting {
        let is_step = compiler == Compiler::Ptxas || words.iter().any(|word| word == "-cc1");
        let was_compiling = std::mem::replace(&mut lineage.is_compiling, true);
        if was_compiling && is_step {
            return Sighting::Ordinary;
        }
        let mut reading = compile::Reading::new(compiler, process, words);
        // A wrapper has passed on our flag, perhaps with others that change whether it is wanted.
        let was_added = lineage.has_added_flag && reading.remove_line_flag();
        let Some(invocation) = reading.invocation() else {
            return Sighting::Ordinary;
        };
        if let Some(probe) = reading.probe(&invocation) {
            if !was_compiling {
                self.record(Entry::Probe(probe));
            }
            return Sighting::Ordinary;
        }
        let addition = match reading.wanted_addition(&invocation) {
            _ if !self.setup.adds_lines => Addition::NotNeeded,
            Addition::Added if was_added => Addition::Added,
            Addition::Added if lineage.is_kept => Addition::Withheld(Hindrance::Cache),
            Addition::Added if change(Edit::Add(compiler.line_flag())) => Addition::Added,
            Addition::Added => Addition::Withheld(Hindrance::Unchangeable),
            unwanted => {
                if was_added && invocation.compiles_device_code() {
                    change(Edit::Remove(compiler.line_flag()));
                }
                unwanted
            }
        };
        lineage.has_added_flag |= addition == Addition::Added;
        if lineage.is_recorded {
            return Sighting::Ordinary;
        }
        let id = process.start_id();
        self.record(Entry::Compile {
            id,
            replaces: lineage.replaced.replace(id),
            ptx: reading.ptx_lines(&invocation),
            outputs: invocation.outputs(),
            compile: reading.finish(addition),
        });
        lineage.is_recorded = is_cache;
        Sighting::Compile(id)
    }
}

/// The command as its caller gave it, under the name that says most about the program.
fn command_of(process: &Process) -> Vec<Word> {
    let mut words = Vec::from_iter(process.arguments.iter().map(Word::plain));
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
        let script = words.get(1 + options.count()).filter(|_| !is_inline);
        let is_known = |script: &&Word| {
            Compiler::named(script).is_some()
                || Obstacle::of(script).is_some()
                || rebuild_step(script).is_some()
        };
        if let Some(script) = script.filter(is_known).cloned() {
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
