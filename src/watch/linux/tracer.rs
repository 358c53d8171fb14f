//! The process that traces the command.
//!
//! It is separate from the process that the user started, and outside its process group. So it keeps
//! working while the job is stopped, and if it dies, the command runs on and keeps its parent. It
//! traces that parent only until the command is created, and ends when the command ends. The kernel
//! then releases any daemons.

use super::executable::{Executable, Executables, is_sanitizer};
use super::observer::{Lineage, Observer, Sighting};
use super::process::{Environment, Process};
use super::stack::Stack;
use super::system::{self, Resume};
use crate::base::isolated;
use crate::toolchain::program_name;
use crate::watch::folder::Setup;
use crate::watch::journal::{Entry, Release, StartId};
use crate::watch::names;
use crate::watch::variables::{self, Method};
use libc::c_int;
use rustc_hash::{FxHashMap, FxHashSet};
use std::io::{Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

/// A signal to our whole process group reaches the command directly, and again from its parent. The
/// second copy is dropped if it comes within this time.
const ECHO: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Default)]
struct Thread {
    lineage: Lineage,
    /// Whether its environment may name the helper library.
    has_helper: bool,
}

struct Tracer<'a> {
    observer: Observer<'a>,
    parent: u32,
    command: Option<u32>,
    threads: FxHashMap<u32, Thread>,
    /// The threads that reported before their creator did.
    early: FxHashSet<u32>,
    compiles: FxHashMap<u32, StartId>,
    executables: Executables,
    direct_signals: FxHashMap<c_int, Instant>,
}

/// Waits for a byte that says that it may trace `parent`, and answers with a byte if it does.
pub(super) fn main(setup: &Setup, parent: u32) -> std::io::Result<()> {
    std::io::stdin().read_exact(&mut [0])?;
    // The ids under `/proc` can be those of another namespace.
    if std::fs::read_link("/proc/self")? != Path::new(&std::process::id().to_string()) {
        return Ok(());
    }
    system::seize(parent)?;
    std::io::stdout().write_all(b"\n")?;
    let mut tracer = Tracer {
        observer: Observer::new(setup),
        parent,
        command: None,
        threads: FxHashMap::from_iter([(parent, Thread::default())]),
        early: FxHashSet::default(),
        compiles: FxHashMap::default(),
        executables: Executables::default(),
        direct_signals: FxHashMap::default(),
    };
    while let Some((id, status)) = system::next_event(true) {
        if libc::WIFSTOPPED(status) {
            system::resume(id, tracer.stopped(id, status));
        } else {
            tracer.ended(id, status);
        }
        if tracer.command == Some(id) && !tracer.threads.contains_key(&id) {
            break;
        }
    }
    if !tracer.observer.has_lost_entry {
        tracer.observer.record(Entry::Finished);
    }
    Ok(())
}

impl Tracer<'_> {
    fn ended(&mut self, id: u32, status: c_int) {
        self.threads.remove(&id);
        if let Some(compile) = self.compiles.remove(&id).filter(|_| status != 0) {
            self.observer.record(Entry::Failed(compile));
        }
    }

    fn stopped(&mut self, id: u32, status: c_int) -> Resume {
        if !self.threads.contains_key(&id) {
            self.adopt(id);
        }
        match (status >> 16, libc::WSTOPSIG(status)) {
            (0, signal) if self.is_echo(id, signal) => Resume::Continue(0),
            (0, signal) => Resume::Continue(signal),
            (libc::PTRACE_EVENT_STOP, libc::SIGTRAP) => Resume::Continue(0),
            (libc::PTRACE_EVENT_STOP, _) => Resume::StayStopped,
            (libc::PTRACE_EVENT_EXEC, _) => {
                let result = isolated(Path::new(""), || Ok(self.started(id)));
                self.observer.has_lost_entry |= result.is_err();
                result.unwrap_or(Resume::Continue(0))
            }
            (event, _) => self.created(id, event),
        }
    }

    fn created(&mut self, creator: u32, event: c_int) -> Resume {
        let Some(id) = system::event_id(creator) else {
            return Resume::Continue(0);
        };
        if !self.early.remove(&id) {
            self.threads.insert(id, self.threads[&creator]);
        }
        if creator != self.parent || event == libc::PTRACE_EVENT_CLONE {
            return Resume::Continue(0);
        }
        self.command = Some(id);
        Resume::Release
    }

    /// A new thread can report first. Its creator is then still stopped, so `/proc` names it.
    fn adopt(&mut self, id: u32) {
        let status = std::fs::read_to_string(format!("/proc/{id}/status")).unwrap_or_default();
        let number = |name: &str| {
            let value = status.lines().find_map(|line| line.strip_prefix(name))?;
            value.trim().parse::<u32>().ok()
        };
        let creator = number("Tgid:")
            .filter(|&group| group != id)
            .or(number("PPid:"));
        let inherited = creator.and_then(|creator| self.threads.get(&creator));
        self.threads
            .insert(id, inherited.copied().unwrap_or_default());
        self.early.insert(id);
        if creator == Some(self.parent) {
            self.command.get_or_insert(id);
        }
    }

    fn is_echo(&mut self, id: u32, signal: c_int) -> bool {
        if self.command != Some(id) || !super::FORWARDED.contains(&signal) {
            return false;
        }
        if system::sender_of_pending_signal(id) != Some(self.parent) {
            self.direct_signals.insert(signal, Instant::now());
            return false;
        }
        let direct = self.direct_signals.remove(&signal);
        direct.is_some_and(|time| time.elapsed() < ECHO)
    }

    fn started(&mut self, id: u32) -> Resume {
        let (process, mut thread) = (Process::traced(id), self.threads[&id]);
        let edit = |edit| {
            Stack::of(&process)
                .and_then(|stack| stack.edit(edit))
                .is_ok()
        };
        let sighting = self.observer.started(&process, &mut thread.lineage, edit);
        let executable = self.executables.of(&process);
        let name = || program_name(&process.program).to_owned();
        let wants_helper = match (sighting, executable) {
            (Sighting::Compile(compile), _) => {
                self.compiles.insert(id, compile);
                false
            }
            (Sighting::CacheServer, _) => return self.release(&process, None),
            (_, Executable::Privileged) => {
                let _ = Stack::of(&process).and_then(Stack::restart);
                return self.release(&process, Some((name(), Release::Privileged)));
            }
            (Sighting::Tracer(name), _) => return self.hand_over(&process, name),
            (_, Executable::Sanitized) => return self.hand_over(&process, name()),
            (Sighting::Unknown, Executable::Extensible) => thread.lineage.admits_helper(),
            _ => false,
        };
        if wants_helper || thread.has_helper {
            let old = process.environment();
            if is_sanitizer(
                &old.value("LD_PRELOAD")
                    .unwrap_or_default()
                    .to_string_lossy(),
            ) {
                return self.hand_over(&process, name());
            }
            thread.has_helper = self.set_helper(&process, &old, wants_helper);
        }
        self.threads.insert(id, thread);
        Resume::Continue(0)
    }

    /// Gives a program the helper library, or takes away the one that it inherited. Returns whether
    /// the program has it.
    fn set_helper(&self, process: &Process, old: &Environment, is_wanted: bool) -> bool {
        let setup = self.observer.setup;
        // The variables can be those of a second `run` inside this one.
        if old.value(names::RUN).is_some_and(|run| run != setup.run) {
            return false;
        }
        let is_unfit = old.value(names::UNFIT) == Some(format!("{:016x}", process.id).as_ref());
        let mut settings = variables::for_helper(setup, Method::Tracing);
        if is_wanted && !is_unfit && self.reaches_helper(process) {
            settings.extend(variables::for_frameworks(setup));
            return Stack::apply(process, old, &settings).is_ok();
        }
        Stack::withdraw(process, old, &settings).is_err()
    }

    /// The loader prints an error if it cannot open the library, as in a container.
    fn reaches_helper(&self, process: &Process) -> bool {
        use std::os::unix::fs::MetadataExt;
        let owner = |path: &Path| path.metadata().ok().map(|file| file.uid());
        let helper = self.observer.setup.helper.as_ref();
        helper.is_some_and(|helper| {
            owner(&process.file(helper)).is_some_and(|user| Some(user) == owner(&process.entry("")))
        })
    }

    /// Leaves a program that needs a tracer of its own to the helper library.
    fn hand_over(&mut self, process: &Process, name: String) -> Resume {
        let settings = variables::for_command(self.observer.setup, Method::Relaying);
        if self.reaches_helper(process) {
            let _ = Stack::apply(process, &process.environment(), &settings);
        }
        self.release(process, Some((name, Release::NeedsTracer)))
    }

    fn release(&mut self, process: &Process, note: Option<(String, Release)>) -> Resume {
        if let Some((program, why)) = note {
            self.observer.record(Entry::Released { program, why });
        }
        self.threads.remove(&process.id);
        Resume::Release
    }
}
