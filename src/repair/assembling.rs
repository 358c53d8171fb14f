//! Runs ptxas, to get the machine code that the driver made from PTX.

use crate::base::{Error, PTXAS_WAIT, Result, disk, process};
use crate::gpu::Arch;
use crate::source_view::Match;
use std::path::Path;
use std::process::Command;

/// ptxas looks for relative source paths in `base`.
pub(super) fn assemble(ptx: &Match, arch: Arch, base: &Path) -> Result<Vec<u8>> {
    let folder = tempfile::tempdir()?;
    let input = folder.path().join("image.ptx");
    let output = folder.path().join("image.cubin");
    let mut written = Ok(());
    Match::open(std::slice::from_ref(ptx), |_, bytes| {
        written = bytes.and_then(|bytes| {
            let text = bytes.split(|&byte| byte == 0).next().unwrap_or_default();
            Ok(std::fs::write(&input, text)?)
        });
    });
    written?;
    let mut command = Command::new("ptxas");
    command
        .current_dir(base)
        .args([&format!("-arch={arch}"), "-lineinfo"]);
    command.args(code_options(&ptx.image.options));
    command.arg(&input).arg("-o").arg(&output);
    let run = process::run(&mut command, PTXAS_WAIT)?;
    if !run.status.success() {
        let message = run.errors.lines().next().unwrap_or("it failed");
        return Err(Error::unreadable(
            message.replace(&*input.to_string_lossy(), "the PTX"),
        ));
    }
    disk::map(&output, <[u8]>::to_vec)
}

/// The recorded options that change the code. Others are left out, because a binary could name any file with them.
fn code_options(recorded: &str) -> impl Iterator<Item = &str> {
    let option = regex::regex!(
        r"(?:^|\s)(-O\s?\d|--?(?:opt-level|maxrregcount|maxnreg|fmad|dlcm|dscm|def-load-cache|def-store-cache|register-usage-level)[= ]\w+)"
    );
    let found = option
        .captures_iter(recorded)
        .filter_map(|found| found.get(1));
    found.flat_map(|found| found.as_str().split(' '))
}
