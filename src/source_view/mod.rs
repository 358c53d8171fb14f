//! Maps instruction addresses to source lines, for `inspect --lines` and `resolve`.

mod listing;
mod mentions;
mod nvdisasm;
mod resolver;
mod search;
mod sources;
mod transcriber;

pub(crate) use listing::{HotLine, Lister, Listing};
pub(crate) use nvdisasm::{Disassembler, Instruction};
pub(crate) use resolver::{ResolvedAddress, Resolver};
pub(crate) use search::{Match, all_images, unknown_name};
pub(crate) use sources::{SourceText, State};
pub(crate) use transcriber::{Resolution, Transcriber};
