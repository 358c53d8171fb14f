//! Builds the listings of `inspect --lines`.

use super::search::{Match, Search};
use super::{Disassembler, Instruction, SourceText, unknown_name};
use crate::base::{Coverage, Error, Files, Reason, Result};
use crate::binaries::report::{Counts, SectionCounts};
use crate::binaries::{
    self, Binary, CodeLocation, Function, FunctionLines, Image, Name, Reopened, demangle,
};
use crate::gpu::Capability;
use crate::load::Facts;
use indexmap::IndexMap;
use std::cmp::Reverse;
use std::ops::Range;

/// One function in one cubin.
pub(crate) struct Listing<'a> {
    pub binary: &'a Binary,
    pub image: &'a Image,
    pub function: &'a Function,
    pub lines: FunctionLines,
    pub text: SourceText,
    pub instructions: Option<Vec<Instruction>>,
    /// Set if it is in a report that has numbers for its instructions.
    pub counts: Option<SectionCounts>,
}

/// A line of the user's own, with the numbers of its instructions and of the library code inlined at it.
pub(crate) struct HotLine<'a> {
    pub place: &'a CodeLocation,
    pub counts: Counts,
}

impl Listing<'_> {
    pub(crate) fn counts_in(&self, addresses: &Range<u64>) -> Counts {
        self.counts
            .as_ref()
            .map(|counts| counts.within(addresses))
            .unwrap_or_default()
    }

    /// Each line that has a number above zero, by its samples and then by its instructions.
    pub(crate) fn hottest_lines(&self) -> Vec<HotLine<'_>> {
        let mut lines = IndexMap::new();
        for stretch in &self.lines.stretches {
            let place = stretch.users_place();
            let line = lines
                .entry((&place.file.path, place.line))
                .or_insert(HotLine {
                    place,
                    counts: Counts::default(),
                });
            line.counts.add(self.counts_in(&stretch.addresses));
        }
        let mut lines: Vec<HotLine> = lines.into_values().collect();
        lines.retain(|line| line.counts.samples.max(line.counts.executed) > Some(0));
        lines.sort_by_key(|line| Reverse(line.counts));
        lines
    }
}

pub(crate) struct Lister<'a> {
    pub name: &'a str,
    pub gpus: &'a [Capability],
    pub files: &'a Files,
    pub disassembler: Option<Disassembler>,
    pub coverage: &'a mut Coverage,
}

impl Lister<'_> {
    /// Lists the matching functions. Anything that cannot be listed is recorded in `coverage`.
    pub(crate) fn list<'f>(&mut self, facts: &'f Facts) -> Vec<Listing<'f>> {
        let name = Name::new(self.name);
        let search = Search::of(facts, self.name, self.gpus, |symbol| name.is_end_of(symbol));
        for error in search.faults {
            self.coverage.cannot_check(error);
        }
        if !search.is_known {
            self.coverage.cannot_check(unknown_name(facts, self.name));
        }
        let mut listings = Vec::new();
        Match::reopen(&search.cubins, |found, binary| {
            match binary.and_then(|binary| self.image(found, binary)) {
                Ok(listed) => listings.extend(listed),
                Err(error) => self.coverage.cannot_check(found.locate(error)),
            }
        });
        listings
    }

    fn image<'f>(
        &mut self,
        found: &Match<'f>,
        reopened: &mut Reopened,
    ) -> Result<Vec<Listing<'f>>> {
        let counts = reopened.counts(found.slot.0)?;
        let cubin = reopened.image(found.slot.0, found.slot.1)?;
        let mut listings = Vec::new();
        let binary = found.binary;
        let image = found.image;
        for (&function, lines) in found
            .functions
            .iter()
            .zip(binaries::lines(cubin, &found.functions)?)
        {
            let disassembly = self.disassembler.as_ref().zip(function.symbol_index);
            let instructions = disassembly
                .map(|(disassembler, symbol)| disassembler.function(cubin, symbol, &lines.extent))
                .transpose()
                .unwrap_or_else(|error| {
                    let name = demangle(&function.mangled);
                    let code = image.code;
                    let message = format!("could not disassemble `{name}` for {code}: {error}");
                    self.coverage
                        .cannot_check(found.locate(Error::new(Reason::NotListed, message)));
                    None
                });
            let text = SourceText::of(&lines, binary, found.input, self.files);
            listings.push(Listing {
                binary,
                image,
                function,
                counts: counts.get(&lines.section).cloned(),
                lines,
                text,
                instructions,
            });
        }
        Ok(listings)
    }
}
