//! Shows a spinner on a terminal when a run takes more than half a second, until the first output.

use crate::output::verbosity;
use indicatif::{ProgressBar, ProgressStyle};
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

const DELAY: Duration = Duration::from_millis(500);
const TICK: Duration = Duration::from_millis(100);

/// Dropping the sender ends the thread.
static RUNNING: Mutex<Option<(Sender<()>, JoinHandle<()>)>> = Mutex::new(None);

pub(crate) fn start(inputs: &[PathBuf]) {
    // The program that feeds standard input may be writing to the same terminal.
    let is_fed = inputs.iter().any(|input| input.as_os_str() == "-");
    if is_fed || inputs.is_empty() || verbosity::is_quiet() || !io::stderr().is_terminal() {
        return;
    }
    let (sender, receiver) = mpsc::channel();
    if let Ok(mut running) = RUNNING.lock() {
        *running = thread::Builder::new()
            .spawn(move || spin(&receiver))
            .ok()
            .map(|thread| (sender, thread));
    }
}

/// Returns once the line is erased.
pub(crate) fn finish() {
    if let Some((sender, thread)) = RUNNING.lock().ok().and_then(|mut running| running.take()) {
        drop(sender);
        let _ = thread.join();
    }
}

fn spin(finished: &Receiver<()>) {
    let outlasts = |time| finished.recv_timeout(time) == Err(RecvTimeoutError::Timeout);
    if !outlasts(DELAY) {
        return;
    }
    let style = ProgressStyle::with_template("{spinner} checking for {elapsed}, files seen: {msg}")
        .unwrap_or_else(|_| ProgressStyle::default_spinner());
    let spinner = ProgressBar::new_spinner()
        .with_style(style)
        .with_elapsed(DELAY);
    while outlasts(TICK) {
        spinner.set_message(crate::load::files_seen().to_string());
        spinner.tick();
    }
    spinner.finish_and_clear();
}
