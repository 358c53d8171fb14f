//! The process that looks at each program as it starts.
//!
//! Tracing changes how a program behaves, so only compilers and sealed programs stay traced. Any other
//! is released before its first instruction. If it could start further programs, it gets the helper
//! library, which calls the tracer back for each of them.
//!
//! The tracer is separate from the process that the user started, so the command runs on and keeps its
//! parent if the tracer dies. It ends when that process closes its input. The kernel then releases
//! any daemons.

use super::calls::{CallingProcess, Calls, HelperCall, HelperRequest};
use super::compile::ArgumentEdit;
use super::executable::{self, Executable, Executables};
use super::observer::{Lineage, Observer, Started};
use super::process::{WatchedProcess, status_number};
use super::stack::Stack;
use super::system::{self, HeldSignals, Resume};
use crate::base::isolated;
use crate::toolchain::program_name;
use crate::watch::folder::Setup;
use crate::watch::journal::{Entry, Release, StartId};
use crate::watch::variables::{self, Method};
use crate::watch::{frameworks, names};
use libc::c_int;
use rustc_hash::{FxHashMap, FxHashSet};
use rustix::event::{PollFd, PollFlags, poll};
use std::io::{self, Read, Write};
use std::path::Path;

#[derive(Clone, Copy, Default)]
struct Thread {
    lineage: Lineage,
    /// The id of its process, if it is traced only until it has created a child.
    spawning_process: Option<u32>,
}

struct Tracer<'a> {
    observer: Observer<'a>,
    threads: FxHashMap<u32, Thread>,
    /// The threads that reported before their creator did.
    early: FxHashSet<u32>,
    compiles: FxHashMap<u32, StartId>,
    executables: Executables,
}

/// Waits for a byte that says that it may trace `parent`, and answers with a byte if it does. Each
/// later byte is a signal's number, and the answer is whether the tracer got that signal too.
pub(super) fn main(setup: &Setup, parent: u32) -> io::Result<()> {
    // It shares the job's process group, and must work on while the job is stopped.
    let stops = [libc::SIGTSTP, libc::SIGTTIN, libc::SIGTTOU];
    let signals = HeldSignals::hold(&[&super::FORWARDED[..], &stops].concat());
    let _ = std::fs::write("/proc/self/comm", super::TRACER_NAME);
    let child_events = signals.child_events()?;
    let mut calls = Calls::listen()?;
    let mut input = io::stdin().lock();
    input.read_exact(&mut [0])?;
    // The ids under `/proc` can be those of another namespace.
    if std::fs::read_link("/proc/self")? != Path::new(&std::process::id().to_string()) {
        return Ok(());
    }
    system::seize(parent)?;
    answer(true)?;
    let mut tracer = Tracer::of(setup, parent);
    loop {
        let mut sources = vec![
            PollFd::new(&input, PollFlags::IN),
            PollFd::new(&child_events, PollFlags::IN),
        ];
        sources.extend(
            calls
                .descriptors()
                .map(|one| PollFd::from_borrowed_fd(one, PollFlags::IN)),
        );
        rustix::io::retry_on_intr(|| poll(&mut sources, None))?;
        let is_ready = |source: &PollFd| !source.revents().is_empty();
        let has_question = is_ready(&sources[0]);
        let has_calls = sources[2..].iter().any(is_ready);
        signals.take(libc::SIGCHLD);
        while let Some((id, status)) = system::next_event() {
            tracer.reported(id, status);
        }
        if has_calls {
            for call in calls.take() {
                tracer.called(call);
            }
        }
        if has_question {
            let mut signal = [0];
            if input.read(&mut signal)? == 0 {
                break;
            }
            answer(signals.take(signal[0].into()))?;
        }
    }
    if !tracer.observer.has_lost_entry {
        tracer.observer.record(Entry::Finished);
    }
    Ok(())
}

fn answer(is_so: bool) -> io::Result<()> {
    io::stdout().write_all(&[is_so.into()])?;
    io::stdout().flush()
}

impl<'a> Tracer<'a> {
    fn of(setup: &'a Setup, parent: u32) -> Self {
        let thread = Thread {
            spawning_process: Some(parent),
            ..Thread::default()
        };
        Self {
            observer: Observer::new(setup),
            threads: FxHashMap::from_iter([(parent, thread)]),
            early: FxHashSet::default(),
            compiles: FxHashMap::default(),
            executables: Executables::default(),
        }
    }

    fn called(&mut self, call: HelperCall) {
        let (caller, spawning_process) = match &call.request {
            HelperRequest::Replace(caller) => (caller, None),
            HelperRequest::Spawn(caller) => (caller, Some(call.process)),
        };
        let thread = Thread {
            lineage: caller.lineage,
            spawning_process,
        };
        let id = thread_id(caller, call.process);
        if id.is_some_and(|id| self.attach(id, thread)) {
            return call.finish();
        }
        if !caller.is_permitted && caller.process == call.process {
            return call.ask_for_permission();
        }
        let name = std::fs::read_to_string(format!("/proc/{}/comm", call.process));
        self.release(name.unwrap_or_default().trim(), Release::Refused);
        call.finish();
    }

    /// Returns whether the thread is traced now.
    fn attach(&mut self, id: u32, thread: Thread) -> bool {
        if system::seize(id).is_ok() {
            self.threads.insert(id, thread);
            return true;
        }
        status_number(id, "TracerPid") == Some(std::process::id())
    }

    fn reported(&mut self, id: u32, status: c_int) {
        if libc::WIFSTOPPED(status) {
            let how = self.stopped(id, status);
            if matches!(how, Resume::Release) {
                self.threads.remove(&id);
            }
            return system::resume(id, how);
        }
        self.threads.remove(&id);
        match self.compiles.remove(&id) {
            Some(compile) if status == 0 => self.observer.keeper.keep(compile),
            Some(compile) => self.observer.record(Entry::Failed(compile)),
            None => {}
        }
    }

    fn stopped(&mut self, id: u32, status: c_int) -> Resume {
        let event = status >> 16;
        if event == libc::PTRACE_EVENT_EXEC {
            // A thread that starts a program takes the id of its process.
            let former = system::event_id(id).unwrap_or(id);
            let lineage = self.threads.remove(&former).unwrap_or_default().lineage;
            let result = isolated(Path::new(""), || Ok(self.started(id, lineage)));
            self.observer.has_lost_entry |= result.is_err();
            return result.unwrap_or(Resume::Continue(0));
        }
        if !self.threads.contains_key(&id) {
            self.adopt(id);
        }
        match (event, libc::WSTOPSIG(status)) {
            (0, signal) => Resume::Continue(signal),
            (libc::PTRACE_EVENT_STOP, libc::SIGTRAP) => Resume::Continue(0),
            (libc::PTRACE_EVENT_STOP, _) => Resume::StayStopped,
            _ => self.created(id, event),
        }
    }

    fn created(&mut self, creator: u32, event: c_int) -> Resume {
        let Thread {
            lineage,
            spawning_process,
        } = self.threads[&creator];
        if let Some(id) = system::event_id(creator)
            && !self.early.remove(&id)
        {
            self.follow(id, lineage);
        }
        if spawning_process.is_some() && event != libc::PTRACE_EVENT_CLONE {
            return Resume::Release;
        }
        Resume::Continue(0)
    }

    fn follow(&mut self, id: u32, lineage: Lineage) -> Resume {
        let thread = Thread {
            lineage,
            spawning_process: None,
        };
        self.threads.insert(id, thread);
        Resume::Continue(0)
    }

    /// A new thread can report first. Its creator is then still stopped, so `/proc` names it.
    fn adopt(&mut self, id: u32) {
        let creator = match status_number(id, "Tgid") {
            Some(process) if process != id => Some(process),
            _ => status_number(id, "PPid"),
        };
        let is_creator = |&(&known, thread): &(&u32, &Thread)| {
            Some(thread.spawning_process.unwrap_or(known)) == creator
        };
        let inherited = self
            .threads
            .iter()
            .find(is_creator)
            .map(|(_, thread)| thread.lineage);
        self.follow(id, inherited.unwrap_or_default());
        self.early.insert(id);
    }

    fn started(&mut self, id: u32, mut lineage: Lineage) -> Resume {
        let process = WatchedProcess::traced(id);
        let edit = |edits: &[ArgumentEdit]| {
            let stack = Stack::of(&process);
            stack.and_then(|stack| stack.edit_arguments(edits)).is_ok()
        };
        let started = self.observer.started(&process, &mut lineage, edit);
        let executable = self.executables.of(&process);
        let may_run_kernels = match (started, executable) {
            (Started::Compile(compile), _) => {
                self.compiles.insert(id, compile);
                return self.follow(id, lineage);
            }
            (Started::CacheServer, _) => return Resume::Release,
            (_, Executable::Privileged) => {
                let _ = Stack::of(&process).and_then(Stack::restart);
                return self.release(program_name(&process.program), Release::Privileged);
            }
            (Started::Tracer(name), _) => return self.hand_over(&process, &name),
            _ if lineage.is_compiling() => return self.follow(id, lineage),
            (_, Executable::Sealed) => return self.follow(id, lineage),
            (_, Executable::Inert) => {
                executable::ignore_from_now_on(&process, self.observer.setup);
                return Resume::Release;
            }
            (Started::Application, Executable::Extensible) => true,
            _ => false,
        };
        let may_change =
            may_run_kernels && self.observer.setup.adds_lines && lineage.may_change_kernels();
        if self.reaches_helper(&process) && self.give_helper(&process, lineage, may_change).is_ok()
        {
            return Resume::Release;
        }
        self.follow(id, lineage)
    }

    fn give_helper(
        &self,
        process: &WatchedProcess,
        lineage: Lineage,
        may_change: bool,
    ) -> io::Result<()> {
        let setup = self.observer.setup;
        let old = process.environment();
        // A second `run` inside this one has given the program its own helper.
        if old.value(names::RUN).is_some() {
            return Err(io::ErrorKind::AlreadyExists.into());
        }
        let mut visible = Vec::new();
        if may_change {
            visible = frameworks::for_application(setup, &old.lookup());
        }
        let hidden = variables::hidden(
            setup,
            may_change,
            serde_json::to_string(&lineage)?,
            &old.lookup(),
        );
        Stack::of(process)?.set_variables(&old, &visible, &hidden)
    }

    /// The loader prints an error if it cannot open the library, as in a container or for another user.
    fn reaches_helper(&self, process: &WatchedProcess) -> bool {
        use std::os::unix::fs::MetadataExt;
        let owner = |path: &Path| path.metadata().ok().map(|file| file.uid());
        let Some(helper) = &self.observer.setup.helper else {
            return false;
        };
        let user = owner(&process.file(helper));
        // The library reaches the tracer's socket through `/proc`, and must see the same run folder.
        let sees = |path: &Path| process.file(path).exists();
        user.is_some()
            && user == owner(&process.entry(""))
            && sees(Path::new("/proc/sys"))
            && sees(&self.observer.setup.run.join(names::SOCKET))
    }

    /// Leaves a program that needs a tracer of its own to the helper library.
    fn hand_over(&mut self, process: &WatchedProcess, name: &str) -> Resume {
        if self.reaches_helper(process) {
            let old = process.environment();
            let visible =
                variables::for_command(self.observer.setup, Method::Relaying, &old.lookup());
            let _ = Stack::of(process).and_then(|stack| stack.set_variables(&old, &visible, &[]));
        }
        self.release(name, Release::NeedsTracer)
    }

    fn release(&mut self, program: &str, why: Release) -> Resume {
        let program = program.to_owned();
        self.observer.record(Entry::Released { program, why });
        Resume::Release
    }
}

/// The id that the calling thread has here. `process` is the id that its process has here.
fn thread_id(caller: &CallingProcess, process: u32) -> Option<u32> {
    if caller.thread == caller.process {
        return Some(process);
    }
    let is_caller = |id: &u32| status_number(*id, "NSpid").unwrap_or(*id) == caller.thread;
    let threads = std::fs::read_dir(format!("/proc/{process}/task")).ok()?;
    let mut ids = threads
        .flatten()
        .filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    if caller.process == process {
        return ids.find(|&id| id == caller.thread);
    }
    ids.find(is_caller)
}
