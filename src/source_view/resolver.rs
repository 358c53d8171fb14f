//! Finds the functions that an address can be in. If the code that ran is at hand, only that code counts.

use super::answer::{AddressAnswer, Body, refusal};
use super::mentions::{AddressMention, Form};
use super::search::{Match, Search};
use super::unknown_name;
use crate::base::{Error, LISTED_PLACES, Result, file_name};
use crate::binaries::{
    self, Binary, CodeGraph, FunctionLines, Image, Name, SassOperations, demangle,
    without_addresses,
};
use crate::gpu::Capability;
use crate::gpu::libraries::is_toolkit_function;
use crate::load::Facts;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// What is known of the code that ran.
#[derive(Clone, Copy)]
pub(crate) enum CodeThatRan<'a> {
    Unknown,
    Build(&'a Facts),
    /// A core dump holds it, with the addresses that the driver filled in.
    Dumped,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum FunctionQuery {
    /// A tool prints the whole name, so a function in some namespace is another function.
    WholeName(String),
    EndOfName(String),
    /// The functions that have code from a file of this name.
    File(String),
}

struct ReadCubin {
    /// By the symbol index of each function.
    lines: FxHashMap<Option<u32>, Rc<FunctionLines>>,
    /// By section.
    operations: FxHashMap<usize, Rc<SassOperations>>,
    graph: Option<CodeGraph>,
}

pub(crate) struct Resolver<'a> {
    with_lines: &'a Facts,
    ran: CodeThatRan<'a>,
    gpus: &'a [Capability],
    cubins: FxHashMap<*const Image, ReadCubin>,
    /// `None` if no function fits.
    found: FxHashMap<FunctionQuery, Option<Result<Rc<[Body]>>>>,
    kept: usize,
}

impl<'a> Resolver<'a> {
    pub(crate) fn new(with_lines: &'a Facts, ran: CodeThatRan<'a>, gpus: &'a [Capability]) -> Self {
        Self {
            with_lines,
            ran,
            gpus,
            cubins: FxHashMap::default(),
            found: FxHashMap::default(),
            kept: 0,
        }
    }

    pub(super) fn unknown(&self, name: &str) -> Error {
        match self.ran {
            CodeThatRan::Build(ran) => unknown_name(ran, name),
            _ => unknown_name(self.with_lines, name),
        }
    }

    /// `None` if no device function has the name. `offset` replaces that of `mention`.
    pub(super) fn resolve(
        &mut self,
        mention: &AddressMention,
        offset: u64,
    ) -> Option<Result<AddressAnswer>> {
        let bodies = self.named(&mention.name, mention.form);
        let has_lines = matches!(&bodies, Some(Ok(all)) if all.iter().any(|body| !body.lines.stretches.is_empty()));
        let is_device_code = bodies.is_some() || mention.form.is_sanitizers();
        let name = demangle(&mention.name);
        if is_device_code && !has_lines && is_toolkit_function(&name, false) {
            return Some(Ok(AddressAnswer::Toolkit(name)));
        }
        Some(bodies?.and_then(|bodies| {
            let is_assumed = matches!(self.ran, CodeThatRan::Unknown) && mention.form.is_sanitizers();
            if is_assumed && bodies.iter().any(|body| body.is_debug) {
                return Err(refusal("the binary was built with `-G`, which changes the machine code; rebuild with `-lineinfo` instead, or pass the binary that ran with `--ran`"));
            }
            AddressAnswer::among(&bodies, offset, mention)
        }))
    }

    /// The callers of an address that has a line in the log.
    pub(super) fn callers(&mut self, offset: u64, file: &str, line: u64) -> Option<AddressAnswer> {
        let bodies = self.bodies(FunctionQuery::File(file.to_owned()))?.ok()?;
        AddressAnswer::callers_among(&bodies, offset, file, line)
    }

    fn named(&mut self, name: &str, form: Form) -> Option<Result<Rc<[Body]>>> {
        // The sanitizer's XML and its `--demangle simple` leave out the namespaces.
        let is_short = form.is_sanitizers() && !name.contains(['(', ':']);
        if is_short {
            return self.bodies(FunctionQuery::EndOfName(name.to_owned()));
        }
        let bodies = self.bodies(FunctionQuery::WholeName(name.to_owned()));
        if bodies.is_none() && matches!(form, Form::Alone | Form::InText) {
            return self.bodies(FunctionQuery::EndOfName(name.to_owned()));
        }
        bodies
    }

    pub(super) fn bodies(&mut self, query: FunctionQuery) -> Option<Result<Rc<[Body]>>> {
        if self.kept > LISTED_PLACES {
            *self = Self::new(self.with_lines, self.ran, self.gpus);
        }
        if let Some(known) = self.found.get(&query) {
            return known.clone();
        }
        let bodies = match self.ran {
            CodeThatRan::Build(ran) => self.twins(ran, &query),
            _ => self.search(self.with_lines, &query),
        };
        let bodies = bodies.map(|bodies| bodies.map(Rc::from));
        self.kept += 8 + query.text().len() / 8;
        self.found.insert(query, bodies.clone());
        bodies
    }

    /// The bodies with lines whose code is the code that ran.
    fn twins(&mut self, ran: &Facts, query: &FunctionQuery) -> Option<Result<Vec<Body>>> {
        Some(self.search(ran, query)?.and_then(|ran| {
            let missing = || Err(refusal("the binary with lines does not have this function"));
            let mut rebuilt = self
                .search(self.with_lines, query)
                .unwrap_or_else(missing)?;
            let identity = |body: &Body| (body.arch, body.code, body.lines.extent.clone());
            let available: FxHashSet<_> = rebuilt.iter().map(identity).collect();
            if let Some(lone) = ran.iter().find(|body| !available.contains(&identity(body))) {
                return Err(other_code(lone.arch));
            }
            let wanted: FxHashSet<_> = ran.iter().map(identity).collect();
            rebuilt.retain(|body| wanted.contains(&identity(body)));
            Ok(rebuilt)
        }))
    }

    fn search(&mut self, facts: &Facts, query: &FunctionQuery) -> Option<Result<Vec<Body>>> {
        // A mangled name can have a hash of the build's folder. `$KERNEL$FUNCTION` is one kernel's copy.
        let owner_of = |symbol: &str| Some(demangle(symbol.strip_prefix('$')?.split_once('$')?.0));
        let printed = demangle(query.text());
        let owner = owner_of(query.text());
        let name = Name::new(&printed);
        let of_file = match query {
            FunctionQuery::File(file) => symbols_with_file(self.with_lines, file),
            _ => FxHashSet::default(),
        };
        let is_wanted = |symbol: &str| {
            let fits = match query {
                FunctionQuery::WholeName(_) => name.is_all_of(symbol),
                FunctionQuery::EndOfName(_) => name.is_end_of(symbol),
                FunctionQuery::File(_) => of_file.contains(symbol),
            };
            fits && (owner.is_none() || owner_of(symbol) == owner)
        };
        let mut search = Search::of(facts, &printed, self.gpus, is_wanted);
        if !search.is_known {
            return None;
        }
        Some(
            search
                .faults
                .pop()
                .map_or_else(|| self.read(&search.cubins), Err),
        )
    }

    fn read(&mut self, matches: &[Match]) -> Result<Vec<Body>> {
        let mut bodies = Vec::new();
        for found in matches {
            let mut result = Ok(());
            if !self.cubins.contains_key(&(found.image as _)) {
                Match::open(std::slice::from_ref(found), |_, cubin| {
                    result = cubin.and_then(|cubin| self.keep(found.image, cubin));
                });
            }
            result.map_err(|error| found.locate(error))?;
            let cubin = &self.cubins[&(found.image as _)];
            let binary = Rc::new((found.binary.path.clone(), found.binary.member.clone()));
            self.kept += found.functions.len();
            for function in &found.functions {
                let lines = cubin.lines[&function.symbol_index].clone();
                bodies.push(Body {
                    binary: binary.clone(),
                    arch: found.image.code,
                    is_debug: function.debug,
                    operations: cubin.operations[&lines.section].clone(),
                    lines,
                    code: cubin
                        .graph
                        .as_ref()
                        .and_then(|graph| graph.digest(function)),
                });
            }
        }
        Ok(bodies)
    }

    /// A log usually names more functions of the same cubin, so all are read at once.
    fn keep(&mut self, image: &Image, cubin: &[u8]) -> Result<()> {
        let all: Vec<_> = image.functions().iter().collect();
        let lines = binaries::lines(cubin, &all)?;
        self.kept += lines
            .iter()
            .map(|lines| lines.stretches.len())
            .sum::<usize>()
            / 2
            + cubin.len() / 1024;
        let mut sections: Vec<usize> = lines.iter().map(|lines| lines.section).collect();
        sections.sort();
        sections.dedup();
        let operations = SassOperations::of(cubin, &sections)?
            .into_iter()
            .map(Rc::new);
        let symbols = all.iter().map(|function| function.symbol_index);
        let read = ReadCubin {
            lines: symbols.zip(lines.into_iter().map(Rc::new)).collect(),
            operations: sections.into_iter().zip(operations).collect(),
            graph: match self.ran {
                CodeThatRan::Unknown => None,
                CodeThatRan::Build(_) => Some(CodeGraph::of(cubin)?),
                CodeThatRan::Dumped => Some(CodeGraph::of(&without_addresses(cubin)?)?),
            },
        };
        self.cubins.insert(image, read);
        Ok(())
    }
}

impl FunctionQuery {
    fn text(&self) -> &str {
        let (Self::WholeName(text) | Self::EndOfName(text) | Self::File(text)) = self;
        text
    }
}

pub(super) fn other_code(arch: impl std::fmt::Display) -> Error {
    refusal(format!(
        "the binary with lines does not have the machine code that ran on {arch}; rebuild it for {arch} from the same source, with the same compiler and flags, and add only `-lineinfo`"
    ))
}

fn symbols_with_file<'f>(facts: &'f Facts, name: &str) -> FxHashSet<&'f str> {
    let images = facts.binaries().flat_map(Binary::images);
    let mut symbols = FxHashSet::default();
    for contents in images.filter_map(|image| image.contents.as_ref()) {
        let is_named = |&file: &usize| file_name(&contents.files[file].path) == name;
        let functions = contents
            .functions
            .iter()
            .filter(|function| function.files.iter().any(is_named));
        symbols.extend(functions.map(|function| &*function.mangled));
    }
    symbols
}
