//! Finds the `.cu` files of the checked folders that a judged command or binary covers.

use super::{Survey, is_source, systems};
use crate::base::{Coverage, INCLUDE_WORK, Source, disk, file_name, resolve};
use crate::binaries::Producer;
use crate::builds::Origin;
use crate::load::Facts;
use regex::regex;
use rustc_hash::{FxHashMap, FxHashSet};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// What shows that a source is compiled, weakest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum SourceEvidence {
    /// A binary, with the time when it was written.
    Binary(Option<SystemTime>),
    /// A file that a build tool wrote, such as a tree, with the time when it was written.
    Generated(Option<SystemTime>),
    /// A declared build.
    Declaration,
    /// A Makefile or a script.
    BuildFile,
    Log,
}

/// The sources and headers of the checked folders.
#[derive(Default)]
pub(super) struct SourceIndex<'a> {
    by_name: FxHashMap<&'a OsStr, Vec<&'a Path>>,
    pub sources: Vec<&'a Path>,
    /// The other names of each real file that a link leads to.
    aliases: FxHashMap<PathBuf, Vec<&'a Path>>,
}

impl<'a> SourceIndex<'a> {
    pub(super) fn of(surveys: &'a [Survey]) -> Self {
        let mut index = Self::default();
        for survey in surveys {
            let is_own = |path: &&PathBuf| systems::not_own(path, &survey.folder).is_none();
            // Other projects' headers do not include the user's sources, and can be many.
            let needs_headers = survey.sources.iter().any(|path| is_own(&path));
            let headers = if needs_headers {
                &survey.headers[..]
            } else {
                &[]
            };
            for path in survey.sources.iter().chain(headers.iter().filter(is_own)) {
                let name = path.file_name().unwrap_or_default();
                index.by_name.entry(name).or_default().push(path);
            }
            for path in &survey.sources {
                index.sources.push(path);
                if let Ok(real) = path.canonicalize() {
                    index.aliases.entry(real).or_default().push(path);
                }
            }
        }
        index
    }

    /// The files whose paths have the longest end in common with `written`, whose start is unknown.
    pub(super) fn ending_like(&self, written: &str, work: &mut usize) -> Vec<&'a Path> {
        let candidates = self.by_name.get(OsStr::new(file_name(written)));
        let candidates = if *work < INCLUDE_WORK {
            candidates
        } else {
            None
        };
        let candidates = candidates.map_or(&[][..], Vec::as_slice);
        *work += candidates.len() * 64;
        let shared = |path: &&Path| {
            let pairs = path.iter().rev().zip(written.rsplit(['/', '\\']));
            pairs.take_while(|(ours, theirs)| ours == theirs).count()
        };
        let longest = candidates.iter().map(shared).max();
        let best = candidates
            .iter()
            .filter(|path| Some(shared(path)) == longest);
        best.copied().collect()
    }
}

pub(super) fn judged(
    all_facts: &[&Facts],
    index: &SourceIndex,
    coverage: &mut Coverage,
) -> FxHashMap<PathBuf, SourceEvidence> {
    let mut pending = Vec::new();
    let mut work = 0;
    // A log or a binary from another machine names the sources under another folder.
    let mut add = |path: PathBuf, evidence, may_have_moved: bool| {
        if may_have_moved && !path.is_file() {
            let here = index.ending_like(&path.to_string_lossy(), &mut work);
            pending.extend(here.into_iter().map(|path| (evidence, path.to_owned())));
        }
        pending.push((evidence, path));
    };
    for build in all_facts.iter().flat_map(|facts| facts.builds()) {
        let evidence = match build.origin {
            Origin::Log | Origin::Run => SourceEvidence::Log,
            Origin::Generated => SourceEvidence::Generated(disk::modified(&build.path)),
            Origin::Declared => SourceEvidence::Declaration,
            Origin::Written => SourceEvidence::BuildFile,
        };
        let commands = build.commands.iter();
        for command in commands.filter(|command| command.invocation.compiles_device_code()) {
            for source in command.sources() {
                add(source, evidence, build.origin != Origin::Written);
            }
        }
    }
    for binary in all_facts.iter().flat_map(|facts| facts.binaries()) {
        if index.sources.is_empty() {
            break;
        }
        let evidence = SourceEvidence::Binary(disk::modified(&binary.path));
        let mut names = FxHashSet::default();
        for image in binary.images() {
            let table = image.contents.iter().flat_map(|contents| &contents.files);
            names.extend(table.map(|file| file.path.as_str()));
            names.insert(&image.identifier);
        }
        names.retain(|name| is_source(Path::new(name)));
        if let Some(Producer::Cargo { call, .. }) = &binary.producer {
            for source in named_by_script(&call.span.source, index) {
                add(source.to_owned(), evidence, false);
            }
        }
        // Without line information, only the name of an object file shows its source.
        let own = binary.path.to_string_lossy();
        let own = file_name(binary.member.as_deref().unwrap_or(&own));
        let guess = format!("{}.cu", own.split('.').next().unwrap_or(own));
        if names.is_empty() && binary.functions().next().is_some() {
            names.insert(&guess);
        }
        for name in names {
            let folder = binary.path.parent().unwrap_or(&binary.path);
            add(resolve(folder, name), evidence, true);
        }
    }
    pending.sort();
    let mut judged: FxHashMap<_, _> = pending
        .iter()
        .map(|(by, path)| (path.clone(), *by))
        .collect();
    let mut missing: FxHashSet<&Path> = index.sources.iter().copied().collect();
    missing.retain(|path| !judged.contains_key(*path));
    while let Some((evidence, path)) = pending.pop()
        && !missing.is_empty()
    {
        if work >= INCLUDE_WORK {
            coverage.assume(format!(
                "the sources beyond the limit of {INCLUDE_WORK} searched bytes include no `.cu` file"
            ));
            break;
        }
        let real = path.canonicalize().ok();
        let aliases = real.and_then(|real| index.aliases.get(&real));
        let mut reached = included(&path, index, &mut work);
        reached.extend(aliases.into_iter().flatten());
        for next in reached {
            missing.remove(next);
            if !judged.contains_key(next) {
                judged.insert(next.to_owned(), evidence);
                pending.push((evidence, next.to_owned()));
            }
        }
    }
    judged
}

/// The sources of a Cargo package that its build script names, or all of them if it names none.
fn named_by_script<'a>(script: &Source, index: &SourceIndex<'a>) -> Vec<&'a Path> {
    let package = script.path.parent().unwrap_or(&script.path);
    let mut own = index.sources.clone();
    own.retain(|path| path.starts_with(package));
    let is_named = |path: &&Path| script.text.contains(file_name(&path.to_string_lossy()));
    if own.iter().any(is_named) {
        own.retain(is_named);
    }
    own
}

/// Include paths are not followed. A name that is not beside the file is matched by its end.
fn included<'a>(path: &Path, index: &SourceIndex<'a>, work: &mut usize) -> Vec<&'a Path> {
    let read = |file| disk::read_whole(std::io::Read::take(file, INCLUDE_WORK as u64), 0);
    let Ok(bytes) = disk::open_regular(path).and_then(read) else {
        return Vec::new();
    };
    *work += bytes.len();
    let source = Source::decode(path, bytes);
    let mut found = Vec::new();
    let directive = regex!(r#"^#[ \t]*include[ \t]*["<]([^">\n]+)"#);
    let lines = source.text.lines().map(str::trim_start);
    for line in lines.filter(|line| line.starts_with('#')) {
        if let Some((_, [name])) = directive.captures(line).map(|found| found.extract()) {
            let beside = resolve(path.parent().unwrap_or(path), name);
            let mut candidates = index.ending_like(&beside.to_string_lossy(), work);
            if !candidates.contains(&beside.as_path()) {
                let tail = name.trim_start_matches(['.', '/']);
                candidates = index.ending_like(name, work);
                candidates.retain(|candidate| candidate.ends_with(tail));
            }
            found.extend(candidates);
        }
    }
    found
}
