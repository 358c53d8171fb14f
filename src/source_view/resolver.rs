//! Finds the source position of an offset in a function, and refuses if the code may be other code.

use super::mentions::Form;
use super::search::{Match, Search};
use super::unknown_name;
use crate::base::{Error, LISTED_PLACES, Reason, Result, listed};
use crate::binaries::{self, CodeGraph, FunctionLines, Image, Name, Stretch, demangle};
use crate::gpu::{Capability, Code};
use crate::load::Facts;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::rc::Rc;

const REBUILD: &str = "rebuild the same source with `lineinfo-lint run --add-lineinfo -- BUILD_COMMAND`, or add `-lineinfo` and change no other flag; then run `lineinfo-lint resolve NEW_BINARY LOG --ran OLD_BINARY`";

/// The code of one function for one architecture.
struct Body {
    arch: Code,
    is_debug: bool,
    lines: Rc<FunctionLines>,
    /// The digest of its code. Set only if two builds are compared.
    code: Option<u64>,
}

struct ReadCubin {
    /// By the symbol index of each function.
    lines: FxHashMap<Option<u32>, Rc<FunctionLines>>,
    graph: Option<CodeGraph>,
}

/// An instruction that has a line.
pub(crate) struct ResolvedAddress(Rc<FunctionLines>, u64);

impl ResolvedAddress {
    pub(crate) fn stretch(&self) -> Option<&Stretch> {
        self.0.at(self.1)
    }
}

pub(crate) struct Resolver<'a> {
    with_lines: &'a Facts,
    ran: Option<&'a Facts>,
    gpus: &'a [Capability],
    cubins: FxHashMap<*const Image, ReadCubin>,
    /// The bodies of each name, where `None` is an unknown one. A name can be searched in full or by its end.
    names: FxHashMap<(String, bool), Option<Result<Vec<Body>>>>,
    kept: usize,
}

fn refusal(why: impl std::fmt::Display) -> Error {
    Error::new(Reason::NotListed, why)
}

impl<'a> Resolver<'a> {
    pub(crate) fn new(
        with_lines: &'a Facts,
        ran: Option<&'a Facts>,
        gpus: &'a [Capability],
    ) -> Self {
        Self {
            with_lines,
            ran,
            gpus,
            cubins: FxHashMap::default(),
            names: FxHashMap::default(),
            kept: 0,
        }
    }

    pub(super) fn unknown(&self, name: &str) -> Error {
        unknown_name(self.ran.unwrap_or(self.with_lines), name)
    }

    /// `None` if no device function has this name.
    pub(super) fn resolve(
        &mut self,
        name: &str,
        offset: u64,
        form: Form,
    ) -> Option<Result<ResolvedAddress>> {
        if self.kept > LISTED_PLACES {
            *self = Self::new(self.with_lines, self.ran, self.gpus);
        }
        // A tool prints the whole name, so a function in some namespace is another function.
        let key = (name.to_owned(), !matches!(form, Form::Alone | Form::InText));
        if !self.names.contains_key(&key) {
            let mut bodies = self.bodies(name, true);
            if bodies.is_none() && !key.1 {
                bodies = self.bodies(name, false);
            }
            self.kept += 8 + name.len() / 8;
            self.names.insert(key.clone(), bodies);
        }
        let bodies = self.names[&key].as_ref()?.as_ref().map_err(Error::clone);
        Some(bodies.and_then(|bodies| {
            if self.ran.is_none()
                && form == Form::Sanitizer
                && bodies.iter().any(|body| body.is_debug)
            {
                return Err(refusal(format!(
                    "the binary was built with `-G`, which changes the machine code; {REBUILD}"
                )));
            }
            agreed_site(bodies, offset, form)
        }))
    }

    /// The bodies with lines. With `--ran`, these are the ones whose code is the code that ran.
    fn bodies(&mut self, name: &str, is_whole: bool) -> Option<Result<Vec<Body>>> {
        let Some(ran) = self.ran else {
            return self.search(self.with_lines, name, is_whole);
        };
        Some(self.search(ran, name, is_whole)?.and_then(|ran| {
            let missing = || Err(refusal("the binary with lines does not have this function"));
            let mut rebuilt = self.search(self.with_lines, name, is_whole).unwrap_or_else(missing)?;
            let is_twin = |a: &Body, b: &Body| (a.arch, a.code, &a.lines.extent) == (b.arch, b.code, &b.lines.extent);
            if let Some(lone) = ran.iter().find(|body| !rebuilt.iter().any(|other| is_twin(body, other))) {
                let advice = "rebuild it from the same source, with the same compiler and flags, and add only `-lineinfo`";
                return Err(refusal(format!("the binary with lines does not have the machine code that ran on {}; {advice}", lone.arch)));
            }
            rebuilt.retain(|body| ran.iter().any(|other| is_twin(body, other)));
            Ok(rebuilt)
        }))
    }

    fn search(&mut self, facts: &Facts, name: &str, is_whole: bool) -> Option<Result<Vec<Body>>> {
        // A mangled name can have a hash of the build's folder. `$KERNEL$FUNCTION` is one kernel's copy.
        let owner_of = |symbol: &str| Some(demangle(symbol.strip_prefix('$')?.split_once('$')?.0));
        let printed = demangle(name);
        let owner = owner_of(name);
        let wanted = Name::new(&printed);
        let is_wanted = |symbol: &str| {
            let is_named = if is_whole {
                wanted.is_all_of(symbol)
            } else {
                wanted.is_end_of(symbol)
            };
            is_named && (owner.is_none() || owner_of(symbol) == owner)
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
            self.kept += found.functions.len();
            bodies.extend(found.functions.iter().map(|function| {
                Body {
                    arch: found.image.code,
                    is_debug: function.debug,
                    lines: cubin.lines[&function.symbol_index].clone(),
                    code: cubin
                        .graph
                        .as_ref()
                        .and_then(|graph| Some(graph.reach(function.symbol_index?)?.digest)),
                }
            }));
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
            / 2;
        let symbols = all.iter().map(|function| function.symbol_index);
        let read = ReadCubin {
            lines: symbols.zip(lines.into_iter().map(Rc::new)).collect(),
            graph: self.ran.map(|_| CodeGraph::of(cubin)).transpose()?,
        };
        self.cubins.insert(image, read);
        Ok(())
    }
}

/// The site of `offset`, if it is the same in all `bodies`.
fn agreed_site(bodies: &[Body], offset: u64, form: Form) -> Result<ResolvedAddress> {
    let address = |body: &Body| address_in(body, offset, form);
    let position = |body: &Body| {
        let stretch = body.lines.at(address(body))?;
        Some(
            stretch
                .places()
                .map(|place| (place.file.path.clone(), place.line, place.function.clone()))
                .collect::<Vec<_>>(),
        )
    };
    let first = bodies
        .first()
        .ok_or_else(|| refusal("the report has no machine code"))?;
    if bodies.iter().all(|body| body.lines.stretches.is_empty()) {
        return Err(refusal(format!(
            "the function has no line information; {REBUILD}"
        )));
    }
    if bodies
        .iter()
        .any(|body| body.arch == first.arch && position(body) != position(first))
    {
        return Err(refusal(
            "several functions have this name, and their lines differ; give the full name, or a binary that has only one",
        ));
    }
    if bodies.iter().any(|body| position(body) != position(first)) {
        let archs: BTreeSet<_> = bodies.iter().map(|body| body.arch).collect();
        let archs = listed(archs, 8);
        return Err(refusal(format!(
            "the line differs between {archs}; pass `--gpu` with the GPU that it ran on"
        )));
    }
    match position(first) {
        Some(_) => Ok(ResolvedAddress(first.lines.clone(), address(first))),
        None if first.lines.extent.contains(&address(first)) => {
            Err(refusal("the compiler gave this instruction no line"))
        }
        None => Err(refusal(
            "the offset is outside the function, so other code ran; check the build and `--gpu`",
        )),
    }
}

fn address_in(body: &Body, offset: u64, form: Form) -> u64 {
    if form == Form::Sanitizer {
        return offset;
    }
    offset.saturating_add(body.lines.extent.start)
}
