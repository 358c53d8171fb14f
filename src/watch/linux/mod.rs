//! Runs a command on Linux, and sees the programs that it starts.

mod compile;
mod executable;
mod observer;
mod process;
mod relay;
mod stack;
mod system;
mod tracer;

use super::folder::Setup;
use super::names;
use super::variables::Method;
use rustix::process::{PTracer, Pid, Signal};
use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use system::HeldSignals;

const TRACE: &str = "__trace";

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
            let setup = Setup::read(arguments.next()?.as_ref())?;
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
        let relays = |setup: &Setup| {
            let link = |own| std::os::unix::fs::symlink(own, setup.run.join(names::LINTER));
            setup.helper.is_some() && std::env::current_exe().and_then(link).is_ok()
        };
        let (can_relay, tracer) = (setup.is_some_and(relays), setup.and_then(start_tracer));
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

    /// Returns the status as a shell would give it.
    pub(super) fn run(self, command: &mut Command) -> io::Result<u8> {
        self.signals.spare(command);
        let status = command.spawn().and_then(|child| self.wait(child));
        if let Some(mut tracer) = self.tracer {
            if status.is_err() {
                let _ = tracer.kill();
            }
            // It ends with the command, or has already ended if it released the command.
            let _ = tracer.wait();
        }
        status
    }

    fn wait(&self, mut child: Child) -> io::Result<u8> {
        // The terminal's signals reach the command directly, but not those from before it existed.
        let mut existed = false;
        loop {
            match self.signals.next(existed) {
                Some((libc::SIGCHLD, _)) => {}
                // A terminal that closes signals only the leader of its session.
                Some((signal, sender))
                    if sender.is_some() || !existed || signal == libc::SIGHUP =>
                {
                    let is_own = sender == Some(child.id());
                    if let Some(signal) = Signal::from_named_raw(signal).filter(|_| !is_own) {
                        let _ = rustix::process::kill_process(Pid::from_child(&child), signal);
                    }
                }
                Some(_) => {}
                None => existed = true,
            }
            if let Some(status) = child.try_wait()? {
                let signaled = status.signal().map(|signal| 128 + signal);
                return Ok(status.code().or(signaled).unwrap_or(1) as u8);
            }
        }
    }
}

fn start_tracer(setup: &Setup) -> Option<Child> {
    let mut tracer = Command::new(std::env::current_exe().ok()?)
        .arg(TRACE)
        .arg(&setup.run)
        .current_dir("/")
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .ok()?;
    // Yama lets a process trace only its descendants, unless the other process allows it.
    let _ = rustix::process::set_ptracer(PTracer::ProcessID(Pid::from_child(&tracer)));
    let mut is_tracing = || {
        tracer.stdin.take()?.write_all(b"\n").ok()?;
        tracer.stdout.take()?.read_exact(&mut [0]).ok()
    };
    if is_tracing().is_none() {
        let _ = tracer.wait();
        return None;
    }
    Some(tracer)
}
