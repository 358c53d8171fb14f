//! Maps instruction addresses to source lines, for `inspect --lines` and `resolve`.

mod answer;
mod crashes;
mod listing;
mod mentions;
mod nvdisasm;
mod resolver;
mod search;
mod sources;
mod transcriber;
mod verifying;

pub(crate) use answer::{AddressAnswer, AddressCandidate, ResolvedAddress};
pub(crate) use crashes::{Crash, CrashFrame, FrameRole, crashes_in};
pub(crate) use listing::{HotLine, Lister, Listing};
pub(crate) use nvdisasm::{Disassembler, Instruction};
pub(crate) use resolver::{CodeThatRan, Resolver};
pub(crate) use search::{Match, all_images, unknown_name};
pub(crate) use sources::{SourceText, State};
pub(crate) use transcriber::{LogStyle, Resolution, Transcriber};
pub(crate) use verifying::{Mismatch, Verification, verify};
