//! Runs a command on a system where the programs that it starts cannot be seen.

use super::Ending;
use super::folder::Setup;
use super::variables::Method;
use std::ffi::OsString;
use std::process::Command;

pub(crate) fn serve(_: impl Iterator<Item = OsString>) -> Option<u8> {
    None
}

pub(super) struct Supervisor {
    pub method: Method,
}

impl Supervisor {
    pub(super) fn start(_: Option<&Setup>) -> Self {
        Self {
            method: Method::Blind,
        }
    }

    pub(super) fn run(self, command: &mut Command) -> std::io::Result<Ending> {
        command.status().map(Ending::from)
    }
}

/// Returns if this process ignores or handles the signal.
#[cfg(unix)]
pub(super) fn die_of(signal: i32) {
    use rustix::process::{Resource, Rlimit, Signal, getpid, kill_process, setrlimit};
    let no_dump = Rlimit {
        current: Some(0),
        maximum: Some(0),
    };
    if let Some(signal) = Signal::from_named_raw(signal)
        && setrlimit(Resource::Core, no_dump).is_ok()
    {
        let _ = kill_process(getpid(), signal);
    }
}

#[cfg(not(unix))]
pub(super) fn die_of(_: i32) {}
