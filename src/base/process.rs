//! Starts another program, with limits on its time and its output. Every process starts here.

use super::{Error, PROCESS_OUTPUT_BYTES, Result, decoded};
use std::io::Read;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};
use wait_timeout::ChildExt;

pub(crate) struct Finished {
    pub status: ExitStatus,
    pub output: String,
    pub errors: String,
}

pub(crate) fn run(command: &mut Command, limit: Duration) -> Result<Finished> {
    #[cfg(unix)]
    let group = Group::around(command)?;
    let mut child = command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    wait(&mut child, limit).inspect_err(|_| {
        #[cfg(unix)]
        group.kill();
        // There is no second wait, because a stuck driver keeps even a killed nvidia-smi alive.
        let _ = child.kill();
    })
}

/// A process group, in which a program can be stopped together with its children.
///
/// Ctrl-C does not reach that group. So its leader is a shell that stops the group if this process
/// dies, which it learns from the end of its input.
#[cfg(unix)]
struct Group {
    leader: Child,
}

#[cfg(unix)]
impl Group {
    fn around(command: &mut Command) -> Result<Self> {
        use std::os::unix::process::CommandExt;
        const SCRIPT: &str = "trap '' HUP TERM; read -r _; kill -TERM 0; sleep 1; kill -KILL 0";
        let leader = Command::new("/bin/sh")
            .args(["-c", SCRIPT])
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        command.process_group(leader.id() as i32);
        Ok(Self { leader })
    }

    fn kill(&self) {
        use rustix::process::{Pid, Signal, kill_process_group};
        let _ = kill_process_group(Pid::from_child(&self.leader), Signal::KILL);
    }
}

#[cfg(unix)]
impl Drop for Group {
    fn drop(&mut self) {
        let _ = self.leader.kill();
        let _ = self.leader.wait();
    }
}

fn wait(child: &mut Child, limit: Duration) -> Result<Finished> {
    let started = Instant::now();
    let time_left = || limit.saturating_sub(started.elapsed());
    let too_slow = || Error::limit("its run time", format!("{} seconds", limit.as_secs()));
    let text = |reader: Receiver<Result<String>>| {
        reader.recv_timeout(time_left()).map_err(|_| too_slow())?
    };
    let readers = (reader(child.stdout.take()), reader(child.stderr.take()));
    let output = text(readers.0)?;
    let errors = text(readers.1)?;
    let status = child.wait_timeout(time_left())?.ok_or_else(too_slow)?;
    Ok(Finished {
        status,
        output,
        errors,
    })
}

/// Each pipe gets a thread, because a full pipe would block the program.
fn reader(pipe: Option<impl Read + Send + 'static>) -> Receiver<Result<String>> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(read_text(pipe?)).ok());
    receiver
}

fn read_text(mut pipe: impl Read) -> Result<String> {
    let mut bytes = Vec::new();
    // One more byte in the same buffer would double its size.
    pipe.by_ref()
        .take(PROCESS_OUTPUT_BYTES)
        .read_to_end(&mut bytes)?;
    match pipe.read(&mut [0])? {
        0 => Ok(decoded(&bytes).into_owned()),
        _ => Err(Error::too_large("its output", PROCESS_OUTPUT_BYTES)),
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn the_time_limit_also_stops_the_children() {
        let folder = tempfile::tempdir().unwrap();
        let mut shell = Command::new("sh");
        shell
            .args(["-c", "(sleep 2; touch survived) & wait"])
            .current_dir(&folder);
        let error = run(&mut shell, Duration::from_secs(1)).err().unwrap();
        assert_eq!(error.message, "its run time exceeds the limit of 1 seconds");
        std::thread::sleep(Duration::from_secs(2));
        assert!(!folder.path().join("survived").exists());
    }
}
