//! Runs a command on a system where the programs that it starts cannot be seen.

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

    /// Returns the status as a shell would give it.
    pub(super) fn run(self, command: &mut Command) -> std::io::Result<u8> {
        let status = command.status()?;
        #[cfg(unix)]
        if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
            return Ok(128 + signal as u8);
        }
        Ok(status
            .code()
            .and_then(|code| code.try_into().ok())
            .unwrap_or(u8::MAX))
    }
}
