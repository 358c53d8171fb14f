//! The exceptions and stacks of a GPU core dump.

use super::resolve::position;
use super::verbosity::at_most;
use super::{Paths, inert};
use crate::base::counted;
use crate::binaries::short_function;
use crate::source_view::{AddressAnswer, Crash, CrashFrame, FrameRole, LogStyle};
use indexmap::IndexSet;
use std::io::{self, Write};

/// `unlisted` counts the warps that have other stacks.
pub(crate) fn write(
    out: &mut dyn Write,
    crashes: &[Crash],
    unlisted: usize,
    paths: &Paths,
) -> io::Result<()> {
    let (shown, rest) = crashes.split_at(crashes.len().min(at_most(5)));
    for crash in shown {
        writeln!(out, "{}", inert(&heading(crash)))?;
        for frame in &crash.frames {
            writeln!(out, "  {}", line(frame, paths))?;
        }
    }
    let unlisted = unlisted + rest.iter().map(|crash| crash.warp.count).sum::<usize>();
    if unlisted > 0 {
        writeln!(
            out,
            "{} with other stacks; `-v` lists more",
            counted(unlisted, "warp")
        )?;
    }
    Ok(())
}

fn heading(crash: &Crash) -> String {
    let mut text = format!("{} on {}", crash.exception.name(), crash.warp.gpu);
    if let Some(indices) = crash.warp.thread {
        let [block, thread] = indices.map(|[x, y, z]| format!("({x},{y},{z})"));
        text += &format!(", in block {block}, thread {thread}");
    }
    if crash.warp.count > 1 {
        text += &format!(", and in {}", counted(crash.warp.count - 1, "other warp"));
    }
    text
}

fn line(frame: &CrashFrame, paths: &Paths) -> String {
    let role = match frame.role {
        FrameRole::Failed => "failed at  ",
        FrameRole::Stopped => "stopped at ",
        FrameRole::Caller => "called from",
    };
    let function = frame
        .function
        .as_ref()
        .map(|name| short_function(name, at_most(100)) + "+");
    let place = match &frame.answer {
        Ok(AddressAnswer::Candidates(_)) | Err(_) => String::new(),
        Ok(answer) => position(answer, LogStyle::Text, paths),
    };
    format!(
        "{role} {}{:#x}{place}",
        inert(&function.unwrap_or_default()),
        frame.offset
    )
}

/// Each distinct reason why a frame has no line.
pub(crate) fn refusals(crashes: &[Crash], paths: &Paths) -> IndexSet<String> {
    let frames = crashes.iter().flat_map(|crash| &crash.frames);
    let reason = |frame: &CrashFrame| match &frame.answer {
        Ok(several @ AddressAnswer::Candidates(_)) => {
            Some(position(several, LogStyle::Text, paths))
        }
        Ok(_) => None,
        Err(error) => Some(inert(&error.to_string()).into_owned()),
    };
    let mut reasons: IndexSet<String> = frames.filter_map(reason).collect();
    for crash in crashes.iter().filter(|crash| crash.frames.is_empty()) {
        reasons.insert(format!(
            "the dump has no address for `{}`; run the program under compute-sanitizer, and resolve its log",
            crash.exception.name()
        ));
    }
    reasons
}
