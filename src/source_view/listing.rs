//! Builds the listings of `inspect --lines`.

use super::search::{Match, Search};
use super::{Disassembler, Instruction, SourceText, unknown_name};
use crate::base::{Coverage, Error, Files, Reason, Result};
use crate::binaries::{self, Binary, Function, FunctionLines, Image, Name, demangle};
use crate::gpu::Capability;
use crate::load::Facts;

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
        Match::open(&search.cubins, |found, cubin| {
            match cubin.and_then(|cubin| self.image(found, cubin)) {
                Ok(listed) => listings.extend(listed),
                Err(error) => self.coverage.cannot_check(found.locate(error)),
            }
        });
        listings
    }

    fn image<'f>(&mut self, found: &Match<'f>, cubin: &[u8]) -> Result<Vec<Listing<'f>>> {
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
                lines,
                text,
                instructions,
            });
        }
        Ok(listings)
    }
}
