//! Reads the CUDA commands of a Ninja build.

mod manifest;

pub(crate) use manifest::manifest;

use super::{Build, BuildKind, Collector};
use crate::base::{Error, Files, Word};
use crate::shell::{Host, Shell};
use std::path::Path;

/// Reads a manifest that CMake did not generate, such as one from Meson or a PyTorch extension.
pub(crate) fn read(path: &Path, files: &Files) -> Build {
    let mut collector = Collector::new(Build::new(path, BuildKind::Database), files);
    match manifest(path, files) {
        Ok(manifest) => {
            collector
                .build
                .coverage
                .unchecked
                .extend(manifest.cut.into_iter().map(Error::truncated));
            for edge in manifest.edges {
                edge.response
                    .into_iter()
                    .for_each(|(file, text)| collector.write(&file, text, false));
                let result = run(&mut collector, path.parent().unwrap_or(path), &edge.command);
                result
                    .into_iter()
                    .for_each(|problem| collector.build.cannot_check(problem));
            }
        }
        Err(unchecked) => collector.build.cannot_check(unchecked),
    }
    collector.build
}

/// Evaluates a generated command line. A Windows command is split by Windows quoting rules.
pub(crate) fn run(host: &mut dyn Host, directory: &Path, command: &Word) -> Option<Error> {
    let mut shell = Shell::new(host, directory.into());
    let first = command
        .split_ascii_whitespace()
        .next()
        .unwrap_or_default()
        .trim_start_matches('"');
    if first.as_bytes().get(1) != Some(&b':') && !first.ends_with("cmd.exe") {
        return shell.run(command).err();
    }
    let inner = command
        .split_once(" /C \"")
        .map_or(command.clone(), |(_, rest)| {
            command.part(rest.trim_end().trim_end_matches('"'))
        });
    for part in inner.split(" && ") {
        shell.run_words(crate::shell::double_quoted_words(&inner.part(part)));
    }
    None
}
