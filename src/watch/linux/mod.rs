//! Runs a command on Linux, and sees the programs that it starts.

mod calls;
mod compile;
mod executable;
mod keeper;
mod observer;
mod process;
mod relay;
mod scratch;
mod stack;
mod system;
mod tracer;

pub(super) use system::die_of;

use super::Ending;
use super::folder::Setup;
use super::names;
use super::variables::Method;
use rustix::process::{PTracer, Pid, Signal};
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use system::{HeldSignals, Received};

const TRACE: &str = "__trace";
/// The tracer has another name, so that `pkill lineinfo-lint` does not look like a signal to the job.
const TRACER_NAME: &str = "compile-tracer";
/// A batch system signals the processes of a job one after another, well within this time.
const SIGNAL_SPREAD: Duration = Duration::from_millis(50);

/// The signals that would end this process. They go to the command instead.
const FORWARDED: [libc::c_int; 7] = [
    libc::SIGHUP,
    libc::SIGINT,
    libc::SIGQUIT,
    libc::SIGTERM,
    libc::SIGALRM,
    libc::SIGUSR1,
    libc::SIGUSR2,
];

/// Acts as the tracer or the relay if the arguments ask for that, and returns the exit status.
pub(crate) fn serve(mut arguments: impl Iterator<Item = OsString>) -> Option<u8> {
    match arguments.next()?.to_str()? {
        TRACE => {
            let setup = Setup::read(".".as_ref())?;
            let parent = std::os::unix::process::parent_id();
            Some(tracer::main(&setup, parent).is_err().into())
        }
        names::RELAY => {
            let error = relay::main(arguments.next()?, arguments.collect());
            eprintln!("lineinfo-lint: the compiler cannot be started: {error}");
            Some(126)
        }
        _ => None,
    }
}

pub(super) struct Supervisor {
    tracer: Option<Child>,
    signals: HeldSignals,
    pub method: Method,
}

impl Supervisor {
    /// The next process that this thread creates is traced, if the system allows it.
    pub(super) fn start(setup: Option<&Setup>) -> Self {
        let signals = HeldSignals::hold(&FORWARDED);
        let can_relay = setup.is_some_and(link_relay);
        let tracer = setup.and_then(start_tracer);
        let method = match (&tracer, can_relay) {
            (Some(_), _) => Method::Tracing,
            (None, true) => Method::Relaying,
            (None, false) => Method::Blind,
        };
        Self {
            tracer,
            signals,
            method,
        }
    }

    pub(super) fn run(mut self, command: &mut Command) -> io::Result<Ending> {
        self.signals.spare(command);
        let ending = command.spawn().and_then(|child| self.wait(child));
        if let Some(mut tracer) = self.tracer {
            // This closes its input, which ends it.
            let _ = tracer.wait();
        }
        ending
    }

    fn wait(&mut self, mut child: Child) -> io::Result<Ending> {
        // A signal that came before the command started has not reached it.
        while let Some(Received { signal, .. }) = self.signals.pending() {
            if signal != libc::SIGCHLD {
                self.tracer_got(signal);
                send(&child, signal);
            }
        }
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(status.into());
            }
            if let Some(received) = self.signals.next()
                && received.signal != libc::SIGCHLD
                && self.is_news_to(&child, &received)
            {
                send(&child, received.signal);
            }
        }
    }

    /// A signal to the whole job has reached the command already, and must not reach it twice.
    fn is_news_to(&mut self, child: &Child, received: &Received) -> bool {
        std::thread::sleep(SIGNAL_SPREAD);
        // `timeout` signals its child and then the group.
        self.signals.take(received.signal);
        // A terminal signals the whole job, but one that closes signals only the leader of its session.
        let is_from_keyboard = received.sender.is_none() && received.signal != libc::SIGHUP;
        let is_to_job = self.tracer_got(received.signal).unwrap_or(is_from_keyboard);
        let group = rustix::process::getpgid(Some(Pid::from_child(child)));
        let is_in_job = group == Ok(rustix::process::getpgrp());
        received.sender != Some(child.id()) && !(is_to_job && is_in_job)
    }

    /// The tracer is in this process group, so it gets what is sent to the job. `None` if it is gone.
    fn tracer_got(&mut self, signal: libc::c_int) -> Option<bool> {
        ask(self.tracer.as_mut()?, signal as u8)
    }
}

fn link_relay(setup: &Setup) -> bool {
    let link = |own| std::os::unix::fs::symlink(own, setup.run.join(names::LINTER));
    setup.helper.is_some() && std::env::current_exe().and_then(link).is_ok()
}

fn send(child: &Child, signal: libc::c_int) {
    if let Some(signal) = Signal::from_named_raw(signal) {
        let _ = rustix::process::kill_process(Pid::from_child(child), signal);
    }
}

fn ask(tracer: &mut Child, question: u8) -> Option<bool> {
    let mut answer = [0];
    tracer.stdin.as_mut()?.write_all(&[question]).ok()?;
    tracer.stdout.as_mut()?.read_exact(&mut answer).ok()?;
    Some(answer != [0])
}

fn start_tracer(setup: &Setup) -> Option<Child> {
    let mut tracer = Command::new(std::env::current_exe().ok()?)
        .arg0(TRACER_NAME)
        .arg(TRACE)
        .current_dir(&setup.run)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .ok()?;
    // Yama lets a process trace only its descendants, unless the other process allows it.
    let _ = rustix::process::set_ptracer(PTracer::ProcessID(Pid::from_child(&tracer)));
    if ask(&mut tracer, 0).is_none() {
        let _ = tracer.wait();
        return None;
    }
    Some(tracer)
}
