//! Builds the listing for `inspect --lines`: finds functions by name, and maps their instruction
//! addresses to source lines.

mod nvdisasm;
mod sources;

pub(crate) use nvdisasm::{Disassembler, Instruction};
pub(crate) use sources::{SourceText, State};

use crate::base::{Coverage, Error, Files, Reason, Result, listed};
use crate::binaries::{self, Binary, Function, FunctionLines, Image, Module, Reopened, demangle};
use crate::gpu::{Capability, CodeKind, best_for};
use crate::load::{self, Facts, Input};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// One function in one cubin.
pub(crate) struct Listing<'a> {
    pub binary: &'a Binary,
    pub image: &'a Image,
    pub function: &'a Function,
    pub lines: FunctionLines,
    pub text: SourceText,
    pub instructions: Option<Vec<Instruction>>,
}

pub(crate) struct Lister<'a> {
    pub name: &'a str,
    pub gpus: &'a [Capability],
    pub files: &'a Files,
    pub disassembler: Option<Disassembler>,
    pub coverage: &'a mut Coverage,
}

/// An image and its functions that match the requested name.
struct Match<'a> {
    module: &'a Module,
    image: &'a Image,
    slot: (usize, usize),
    functions: Vec<&'a Function>,
}

impl Lister<'_> {
    /// Lists the matching functions. Anything that cannot be listed is recorded in `coverage`.
    pub(crate) fn list<'f>(&mut self, facts: &'f Facts) -> Vec<Listing<'f>> {
        let (mut listings, mut is_known) = (Vec::new(), false);
        for input in &facts.inputs {
            let mut seen = FxHashMap::<_, usize>::default();
            for binary in &input.binaries {
                let count = seen.entry((&binary.path, &binary.member)).or_default();
                // An archive can have several members with the same name. Any other repeated binary
                // is the same file, found twice.
                let namesakes = if binary.member.is_some() { *count } else { 0 };
                *count += 1;
                let matches = matches(binary, self.name);
                is_known |= !matches.is_empty();
                let cubins = self.cubins(binary, matches);
                if cubins.is_empty() {
                    continue;
                }
                let read = |reopened: &mut Reopened| {
                    for found in &cubins {
                        match self.image(input, binary, found, reopened) {
                            Ok(listed) => listings.extend(listed),
                            Err(error) => self.give_up(binary, error.reason, error),
                        }
                    }
                };
                if let Err(error) = load::reopen(binary, namesakes, read) {
                    self.give_up(binary, error.reason, error);
                }
            }
        }
        if !is_known {
            let first = facts.binaries().next();
            let path = first.map_or(".".into(), |binary| binary.path.clone());
            let error = Error::new(Reason::NotListed, unknown(facts, self.name));
            self.coverage.cannot_check(error.in_file(path));
        }
        listings
    }

    /// Keeps the cubins that the selected GPUs load, or all cubins if no GPU is selected.
    fn cubins<'f>(&mut self, binary: &Binary, matches: Vec<Match<'f>>) -> Vec<Match<'f>> {
        let is_cubin = |found: &Match| found.image.code.kind == CodeKind::Cubin;
        let is_picked = |found: &Match, gpu| {
            let codes = found.module.codes();
            best_for(gpu, codes.filter(|code| code.kind != CodeKind::Lto)) == Some(found.image.code)
        };
        let name = self.name;
        if self.gpus.is_empty() && !matches.is_empty() && !matches.iter().any(is_cubin) {
            self.give_up(
                binary,
                Reason::NotListed,
                format!("`{name}` is only in PTX, which has no instruction addresses; build it for an `sm_` architecture"),
            );
        }
        for &gpu in self.gpus.iter().filter(|_| !matches.is_empty()) {
            let picked = || matches.iter().filter(|found| is_picked(found, gpu));
            if picked().any(is_cubin) {
                continue;
            }
            let codes: BTreeSet<_> = matches.iter().map(|found| found.image.code).collect();
            let message = if picked().next().is_none() {
                let codes = listed(codes, 8);
                format!("`{name}` has no code that loads on {gpu}; it is built for {codes}")
            } else {
                format!(
                    "{gpu} compiles `{name}` from PTX, which has no instruction addresses; build it for {gpu}"
                )
            };
            self.give_up(binary, Reason::NotListed, message);
        }
        let is_wanted = |found: &Match| {
            self.gpus.is_empty() || self.gpus.iter().any(|&gpu| is_picked(found, gpu))
        };
        // A report without cubins has only the kernel names. Its reader has already reported that.
        let has_code = |found: &Match| found.image.stored_bytes > 0;
        matches
            .into_iter()
            .filter(|found| is_cubin(found) && has_code(found) && is_wanted(found))
            .collect()
    }

    fn image<'f>(
        &mut self,
        input: &Input,
        binary: &'f Binary,
        found: &Match<'f>,
        reopened: &mut Reopened,
    ) -> Result<Vec<Listing<'f>>> {
        let cubin = reopened.image(found.slot.0, found.slot.1)?;
        let mut listings = Vec::new();
        let all_lines = binaries::lines(cubin, &found.functions)?;
        for (&function, lines) in found.functions.iter().zip(all_lines) {
            let disassembly = self.disassembler.as_ref().zip(function.symbol_index);
            let instructions = disassembly
                .map(|(disassembler, symbol)| disassembler.function(cubin, symbol, &lines.extent))
                .transpose()
                .unwrap_or_else(|error| {
                    let (name, code) = (demangle(&function.mangled), found.image.code);
                    let message = format!("could not disassemble `{name}` for {code}: {}", error);
                    self.give_up(binary, Reason::NotListed, message);
                    None
                });
            let text = SourceText::of(&lines, binary, input, self.files);
            listings.push(Listing {
                binary,
                image: found.image,
                function,
                lines,
                text,
                instructions,
            });
        }
        Ok(listings)
    }

    fn give_up(&mut self, binary: &Binary, reason: Reason, why: impl std::fmt::Display) {
        let error = Error::new(reason, why).in_member(binary.member.as_deref());
        self.coverage.cannot_check(error.in_file(&binary.path));
    }
}

fn matches<'f>(binary: &'f Binary, name: &str) -> Vec<Match<'f>> {
    let mut matches = Vec::new();
    for (module_index, module) in binary.modules.iter().enumerate() {
        for (index, image) in module.images.iter().enumerate() {
            let is_named = |function: &&Function| binaries::is_named(&function.mangled, name);
            let functions = image.functions().iter().filter(is_named).collect();
            matches.push(Match {
                module,
                image,
                slot: (module_index, index),
                functions,
            });
        }
    }
    // A device-linked program also contains its relocatable inputs. The copies of a function in
    // those inputs never run, so they are not listed.
    let linked: FxHashSet<&str> = matches
        .iter()
        .filter(|found| !found.module.relocatable)
        .flat_map(|found| found.functions.iter().map(|&function| &*function.mangled))
        .collect();
    for found in matches.iter_mut().filter(|found| found.module.relocatable) {
        found
            .functions
            .retain(|function| !linked.contains(&*function.mangled));
    }
    matches.retain(|found| !found.functions.is_empty());
    matches
}

fn unknown(facts: &Facts, name: &str) -> String {
    let symbols: FxHashSet<&str> = facts
        .functions()
        .map(|function| &*function.mangled)
        .collect();
    let names: BTreeSet<String> = symbols.into_iter().map(binaries::plain_name).collect();
    let likeness = |known: &str| {
        let unqualified = known.rsplit("::").next().unwrap_or(known);
        strsim::jaro_winkler(name, known).max(strsim::jaro_winkler(name, unqualified))
    };
    let mut nearest: Vec<_> = names.iter().map(|known| (likeness(known), known)).collect();
    nearest.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut message = format!("no kernel or device function is named `{name}`");
    for (rank, (_, known)) in nearest.iter().take(3).enumerate() {
        let separator = if rank == 0 { "; similar names: " } else { ", " };
        message += &format!("{separator}`{known}`");
    }
    message
}
