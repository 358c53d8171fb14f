//! Reads the build files that people commit, without running them: CMake projects that are not
//! configured, Python builds and Visual Studio projects.
//!
//! Each reader works out only the flags that the rules judge. It states a flag as certain or as
//! possible, and a possible flag that could change the verdict makes the compile unchecked.

mod text;
mod variants;

use super::cmake::text as cmake;
use super::cmake::tree::Tree;
use super::{msbuild, python};
use crate::base::{Files, Result, Source, Span, Word};
use crate::builds::eval::flags;
use crate::builds::eval::reading::{Compile, Mention, Placement, Reading};
use crate::builds::eval::request::Request;
use crate::builds::model::{Effects, Variant};
use crate::builds::{Build, BuildKind, Collector};
use crate::shell::{Call, Host};
use crate::toolchain::{Gap, Reader, is_cu_file};
use rustc_hash::FxBuildHasher;
use std::hash::BuildHasher;
use std::path::Path;
use std::sync::Arc;

/// The evaluations that look for one switch.
const MOST_TRIES: usize = 12;

pub(crate) struct Declaration {
    pub request: Request,
    /// One for each command of the build.
    pub places: Vec<Arc<Placement>>,
    /// The project's own setting that turns on CUDA, if it is off by default.
    pub cuda_switch: Option<String>,
    /// The project's own setting that gives every compile line information.
    pub line_switch: Option<String>,
    /// Whether the settings that were read give no compile a flag for line information.
    pub lacks_lines: bool,
    /// What to say about a flag that is only possible.
    pub doubt: String,
    /// A place that may compile more sources than the commands show, and has no line flag.
    pub unknown_sources: Option<Span>,
    effects: Effects,
    variants: Vec<Variant>,
    pub files: Vec<Arc<Source>>,
}

impl Request {
    /// The project of a configured tree, with the tree's cache as the settings.
    pub(crate) fn of_tree(tree: &Tree) -> Self {
        let mut settings = tree.cache.as_arguments();
        settings.extend(
            tree.only_configuration()
                .map(|name| format!("-DCMAKE_BUILD_TYPE={name}")),
        );
        Self {
            reader: Reader::Cmake,
            path: tree.source_directory.join("CMakeLists.txt"),
            root: tree.source_directory.clone(),
            only_under: None,
            settings,
            build_type: tree.requested_configuration().map(str::to_owned),
            related: Vec::new(),
            sources: Vec::new(),
        }
    }
}

fn evaluate(request: &Request, files: &Files, listfiles: &mut cmake::Listfiles) -> Result<Reading> {
    match request.reader {
        Reader::Cmake => cmake::read(request, files, listfiles),
        Reader::Python => python::read(request, files),
        Reader::Msbuild => msbuild::read(request, files),
        Reader::Text => text::read(request, files),
    }
}

/// Reads exactly the build of `request`, and does not look for switches.
fn read_without_search(request: &Request, files: &Files) -> Result<Build> {
    let mut reading = evaluate(request, files, &mut cmake::Listfiles::default())?;
    let declaration = Declaration::of(request, &mut reading);
    Ok(commands(reading, declaration, files))
}

pub(crate) fn read(request: &Request, files: &Files) -> Result<Build> {
    let mut listfiles = cmake::Listfiles::default();
    let mut evaluate = |request: &Request| evaluate(request, files, &mut listfiles);
    let mut reading = evaluate(request)?;
    let mut first_that = |request: &Request, switches: &[String], test: fn(&Reading) -> bool| {
        switches.iter().take(MOST_TRIES).find_map(|switch| {
            let reading = evaluate(&request.with(switch)).ok().filter(test)?;
            Some((switch.clone(), reading))
        })
    };
    let mut switched = request.clone();
    let mut cuda_switch = None;
    let mut line_switch = None;
    let has_cuda = |reading: &Reading| !reading.compiles.is_empty();
    if !has_cuda(&reading)
        && let Some((switch, with_cuda)) = first_that(request, &reading.cuda_switches, has_cuda)
    {
        (switched, reading) = (request.with(&switch), with_cuda);
        cuda_switch = Some(switch);
    }
    if has_cuda(&reading)
        && !reading.may_give_lines()
        && let Some((switch, with_lines)) =
            first_that(&switched, &reading.line_switches, Reading::may_give_lines)
    {
        reading.account_for_switch(&with_lines);
        line_switch = Some(switch);
    }
    // The environment of a Python build is the linter's own. Arguments for CMake are known only if
    // the user gives them.
    let is_stated = request.reader != Reader::Cmake
        || !request.settings.is_empty()
        || request.build_type.is_some();
    reading.loose.retain(|flag| !(flag.is_off && is_stated));
    let declaration = Declaration {
        cuda_switch,
        line_switch,
        ..Declaration::of(request, &mut reading)
    };
    Ok(commands(reading, declaration, files))
}

impl Declaration {
    fn of(request: &Request, reading: &mut Reading) -> Self {
        let others = reading.other_arguments.iter();
        Self {
            request: request.clone(),
            places: Vec::new(),
            cuda_switch: None,
            line_switch: None,
            lacks_lines: !reading.compiles.iter().any(Compile::may_have_lines),
            doubt: String::new(),
            unknown_sources: reading.unknown_sources.take(),
            effects: Effects {
                stray_flags: reading.stray_flags,
                unchecked: reading.coverage.unchecked.len(),
                other_programs: others.map(|entry| FxBuildHasher.hash_one(entry)).collect(),
            },
            variants: std::mem::take(&mut reading.variants),
            files: std::mem::take(&mut reading.files),
        }
    }
}

fn commands(reading: Reading, mut declaration: Declaration, files: &Files) -> Build {
    let request = &declaration.request;
    let mut collector = Collector::new(Build::new(&request.path, BuildKind::Database), files);
    let directory: Arc<Path> = request.folder().into();
    for compile in &reading.compiles {
        let (certain, possible): (Vec<_>, Vec<_>) =
            compile.flags.iter().partition(|flag| flag.is_certain);
        let possible = possible.iter().map(|flag| (&flag.word, false));
        let loose = reading.loose.iter();
        let loose = loose.map(|Mention { word, is_off }| (word, *is_off));
        let gaps = flags::gaps(possible.chain(loose));
        for source in &compile.sources {
            let name = source.strip_prefix(&directory).unwrap_or(source);
            let mut words = vec![Word::plain("nvcc")];
            words.extend(certain.iter().map(|flag| flag.word.clone()));
            let is_cuda = is_cu_file(&name.to_string_lossy());
            let options: &[&str] = if is_cuda {
                &["-c"]
            } else {
                &["-x", "cu", "-c"]
            };
            words.extend(options.iter().copied().map(Word::plain));
            words.push(Word::plain(name.to_string_lossy()));
            collector.run(Call::certain(words, &directory, Vec::new()));
            if let Some(command) = collector.build.commands.get_mut(declaration.places.len()) {
                let own = &mut command.invocation.gaps;
                own.extend(gaps.iter().cloned());
                if !compile.has_targets {
                    own.push(Gap::AbsentTargets);
                }
                declaration.places.push(compile.place.clone());
            }
        }
    }
    let mut build = collector.build;
    build.coverage.absorb(reading.coverage);
    build.toolkit = reading.toolkit;
    build.kind = BuildKind::Declared(Box::new(declaration));
    build
}
