//! The socket on which untraced programs call the tracer, just before they start another program.

use super::observer::Lineage;
use crate::watch::names;
use serde::Deserialize;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::{UnixListener, UnixStream};

/// What the helper library sends.
#[derive(Deserialize)]
pub(super) enum HelperRequest {
    /// Trace the thread until it starts a program.
    Replace(CallingProcess),
    /// Trace the thread until it creates a process, and then that process until it starts a
    /// program.
    Spawn(CallingProcess),
}

/// The ids are those that the caller sees, which differ from ours in another namespace.
#[derive(Deserialize)]
pub(super) struct CallingProcess {
    pub process: u32,
    pub thread: u32,
    /// Whether it has told Yama to let the tracer attach.
    pub is_permitted: bool,
    pub lineage: Lineage,
}

/// A caller waits until its call is answered or dropped.
pub(super) struct HelperCall {
    stream: UnixStream,
    pub process: u32,
    pub request: HelperRequest,
}

impl HelperCall {
    pub(super) fn finish(self) {
        self.answer(0);
    }

    /// Makes the caller permit this process to trace it, and call again.
    pub(super) fn ask_for_permission(self) {
        self.answer(std::process::id());
    }

    fn answer(mut self, number: u32) {
        let _ = self.stream.write_all(&number.to_le_bytes());
    }
}

pub(super) struct Calls {
    listener: UnixListener,
    /// The callers that have not yet sent their request. One of them may be stopped.
    waiting: Vec<UnixStream>,
}

impl Calls {
    /// The current folder must be that of the run.
    pub(super) fn listen() -> io::Result<Self> {
        let listener = UnixListener::bind(names::SOCKET)?;
        listener.set_nonblocking(true)?;
        Ok(Self {
            listener,
            waiting: Vec::new(),
        })
    }

    /// One of these is readable when `take` has work.
    pub(super) fn descriptors(&self) -> impl Iterator<Item = BorrowedFd<'_>> {
        self.waiting
            .iter()
            .map(AsFd::as_fd)
            .chain([self.listener.as_fd()])
    }

    /// Returns the pending calls without blocking.
    pub(super) fn take(&mut self) -> Vec<HelperCall> {
        if let Ok((stream, _)) = self.listener.accept()
            && stream.set_nonblocking(true).is_ok()
        {
            self.waiting.push(stream);
        }
        let mut calls = Vec::new();
        for mut stream in std::mem::take(&mut self.waiting) {
            let mut line = [0; 1024];
            match stream.read(&mut line) {
                Ok(length) => calls.extend(call_of(stream, &line[..length])),
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => {
                    self.waiting.push(stream)
                }
                Err(_) => {}
            }
        }
        calls
    }
}

fn call_of(stream: UnixStream, line: &[u8]) -> Option<HelperCall> {
    let peer = rustix::net::sockopt::socket_peercred(&stream).ok()?;
    Some(HelperCall {
        process: peer.pid.as_raw_pid() as u32,
        request: serde_json::from_slice(line).ok()?,
        stream,
    })
}
