//! The `init` command.

use super::terminal::{print, print_errors};
use crate::base::{Error, Result, disk};
use crate::output::{self, Paths};
use crate::policy::{Exit, config};
use crate::session;

pub(super) fn write_configuration(paths: &Paths) -> Result<Exit> {
    let files = config::NAMES.map(|name| paths.base.join(name));
    if let Some(path) = files.iter().find(|path| path.symlink_metadata().is_ok()) {
        let message =
            "this file exists; `lineinfo-lint init --stdout` prints a new one to compare it with";
        return Err(Error::usage(message).in_file(path));
    }
    let (draft, outlook) = session::init(&paths.base)?;
    disk::create(&files[0], draft.text().as_bytes()).map_err(|error| error.in_file(&files[0]))?;
    print(|out| {
        writeln!(out, "wrote {}", config::NAMES[0])?;
        output::init::write(out, &draft, &outlook, paths)
    })?;
    Ok(Exit::Clean)
}

pub(super) fn print_configuration(paths: &Paths) -> Result<Exit> {
    let (draft, _) = session::init(&paths.base)?;
    print(|out| out.write_all(draft.text().as_bytes()))?;
    print_errors(|out| writeln!(out, "copy what you need of this into {}", config::NAMES[0]))?;
    Ok(Exit::Clean)
}
