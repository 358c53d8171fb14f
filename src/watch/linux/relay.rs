//! Handles a compiler that the helper library has handed over, where nothing traces it. The compiler
//! is recorded and then started again in the same process.

use super::compile::ArgumentEdit;
use super::observer::{Lineage, Observer};
use super::process::WatchedProcess;
use crate::base::isolated;
use crate::watch::folder::Setup;
use crate::watch::names;
use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

/// Returns only if the program cannot be started.
pub(super) fn main(program: OsString, mut arguments: Vec<OsString>) -> std::io::Error {
    let process = WatchedProcess {
        id: std::process::id(),
        program: program.to_string_lossy().into(),
        arguments: arguments
            .iter()
            .map(|word| word.to_string_lossy().into())
            .collect(),
    };
    let inherited = std::env::var(names::LINEAGE).ok();
    let mut lineage: Lineage = inherited
        .and_then(|text| serde_json::from_str(&text).ok())
        .unwrap_or_default();
    if let Some(setup) = std::env::var_os(names::RUN).and_then(|run| Setup::read(run.as_ref())) {
        let _ = isolated(Path::new(""), || {
            Ok(
                Observer::new(&setup).started(&process, &mut lineage, |edits| {
                    ArgumentEdit::apply_all(edits, &process.arguments, &mut arguments, |word| {
                        word.into()
                    });
                    true
                }),
            )
        });
    }
    let mut words = arguments.into_iter();
    Command::new(program)
        .arg0(words.next().unwrap_or_default())
        .args(words)
        .env(names::SEEN, format!("{:016x}", process.id))
        .envs(serde_json::to_string(&lineage).map(|text| (names::LINEAGE, text)))
        .exec()
}
