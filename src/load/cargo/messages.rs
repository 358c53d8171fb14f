//! Reads the output of `cargo build --message-format=json`, which names each `OUT_DIR` in use.

use super::{NOTHING_LEFT, out_dir};
use crate::base::{Error, LINE_BYTES, Result};
use crate::binaries::Dependency;
use crate::builds::systems::cargo::build_script::BuildScript;
use crate::load::Loaded;
use crate::load::item::Item;
use cargo_metadata::Message;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use std::io::{BufRead, BufReader, Read};

/// Whether `text` contains Cargo's JSON messages. Progress lines may come before them.
pub(crate) fn are_in(text: &str) -> bool {
    let mut reasons = text
        .lines()
        .filter_map(|line| line.strip_prefix(r#"{"reason":""#));
    reasons.any(|reason| reason.starts_with("compiler-") || reason.starts_with("build-"))
}

pub(crate) fn read(item: &Item, loaded: &mut Loaded) -> Result<()> {
    let path = item.path;
    let stream = item.stream()?;
    let mut stream = BufReader::new(stream);
    let mut line = Vec::new();
    let mut scripts = FxHashMap::default();
    let mut out_dirs = IndexMap::new();
    let mut succeeded = false;
    while stream
        .by_ref()
        .take(LINE_BYTES as u64)
        .read_until(b'\n', &mut line)?
        > 0
    {
        match serde_json::from_slice(&line) {
            Ok(Message::CompilerArtifact(artifact)) if artifact.target.is_custom_build() => {
                scripts.insert(artifact.package_id, artifact.target.src_path);
            }
            Ok(Message::BuildScriptExecuted(run)) => {
                drop(out_dirs.insert(run.out_dir, run.package_id))
            }
            Ok(Message::BuildFinished(finished)) => succeeded = finished.success,
            Err(error) if line.starts_with(br#"{"reason":"build-script-executed""#) => {
                let message = format!("Cargo's message about a build script is invalid: {error}");
                loaded
                    .coverage
                    .cannot_check(Error::damaged(message).in_file(path));
            }
            _ => {}
        }
        line.clear();
    }
    if !succeeded {
        let message = "the build failed or its output is truncated, so some build scripts may be missing; check the output of a complete build";
        loaded
            .coverage
            .cannot_check(Error::hidden(message).in_file(path));
    }
    for (out_dir, package) in out_dirs {
        let is_local = package.repr.contains("path+file:");
        let source = match scripts.get(&package) {
            Some(path) if is_local => loaded.loader.files.read(path.as_ref()).ok(),
            _ => None,
        };
        let script = source.map(BuildScript::read);
        let before = loaded.input.binaries.len();
        let dependency = if !is_local {
            Some(Dependency::Crate)
        } else {
            None
        };
        out_dir::read(out_dir.as_ref(), script.as_ref(), dependency, loaded);
        if let Some(script) = script
            && loaded.input.binaries.len() == before
        {
            script.note_unseen(
                &NOTHING_LEFT.into(),
                "cargo build".into(),
                &mut loaded.coverage,
            );
        }
    }
    Ok(())
}
