//! Runs another program, for no longer than a limit.

use crate::base::text::decoded;
use std::fs::File;
use std::io::{self, Read, Seek};
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;
use wait_timeout::ChildExt;

pub struct Finished {
    pub status: ExitStatus,
    pub output: String,
    pub errors: String,
}

pub fn run(command: &mut Command, limit: Duration) -> io::Result<Finished> {
    // Files, since a full pipe would stall it.
    let (output, errors) = (tempfile::tempfile()?, tempfile::tempfile()?);
    let mut child = command
        .stdin(Stdio::null())
        .stdout(output.try_clone()?)
        .stderr(errors.try_clone()?)
        .spawn()?;
    let Some(status) = child.wait_timeout(limit)? else {
        // It is not waited for: a stuck driver keeps nvidia-smi alive even now.
        child.kill()?;
        let message = format!("no answer within the limit of {} seconds", limit.as_secs());
        return Err(io::Error::new(io::ErrorKind::TimedOut, message));
    };
    Ok(Finished {
        status,
        output: text_of(output)?,
        errors: text_of(errors)?,
    })
}

fn text_of(mut file: File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(decoded(&bytes).into_owned())
}
