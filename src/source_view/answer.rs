//! Decides what an offset in a function is, and refuses if the evidence points to other code.

use super::mentions::{AddressMention, Form, LoggedAccess};
use crate::base::{ANY_BUILD, Error, Reason, Result, file_name, listed};
use crate::binaries::{CodeLocation, FunctionLines, SassOperation, SassOperations, Stretch};
use crate::gpu::{Arch, Code};
use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;

/// The code of one function for one architecture.
#[derive(Clone)]
pub(super) struct Body {
    pub binary: Rc<(PathBuf, Option<String>)>,
    pub arch: Code,
    pub is_debug: bool,
    pub lines: Rc<FunctionLines>,
    pub operations: Rc<SassOperations>,
    /// The digest of its code. Set only if two builds are compared.
    pub code: Option<u64>,
}

/// An instruction of a function.
pub(crate) struct ResolvedAddress(pub(super) Rc<FunctionLines>, pub(super) u64);

impl ResolvedAddress {
    pub(crate) fn stretch(&self) -> Option<&Stretch> {
        self.0.at(self.1)
    }

    /// Its line, and then the calls that it was inlined at.
    pub(crate) fn places(&self) -> impl Iterator<Item = &CodeLocation> {
        self.stretch().into_iter().flat_map(Stretch::places)
    }

    /// What must be equal for two addresses to mean the same to the user.
    fn meaning(&self) -> impl PartialEq {
        let places: Vec<_> = self
            .places()
            .map(|place| (&place.file.path, place.line, &place.function))
            .collect();
        (
            places,
            self.0.routine_at(self.1).map(|routine| &routine.name),
        )
    }
}

pub(crate) enum AddressAnswer {
    Line(ResolvedAddress),
    /// The log has the line, and lacks its callers.
    Callers(ResolvedAddress),
    /// It is in this function of the compiler or the driver, which has no source in any build.
    Toolkit(String),
    /// Several functions or architectures fit, and their lines differ.
    Candidates(Vec<AddressCandidate>),
}

pub(crate) struct AddressCandidate {
    pub binary: Rc<(PathBuf, Option<String>)>,
    pub arch: Code,
    pub address: ResolvedAddress,
}

pub(super) fn refusal(why: impl std::fmt::Display) -> Error {
    Error::new(Reason::NotListed, why)
}

/// How to get a build that has the lines of code for these architectures.
pub(super) fn rebuild_advice(archs: impl IntoIterator<Item = Arch>) -> String {
    let archs = listed(archs.into_iter().collect::<BTreeSet<_>>(), 8);
    format!(
        "keep the binary that ran, and rebuild the same source for {archs}, with the same arguments: `lineinfo-lint run --add-lineinfo -- {ANY_BUILD}`; then resolve with the new binary"
    )
}

impl AddressAnswer {
    pub(super) fn at(address: ResolvedAddress) -> Result<Self> {
        if let Some(routine) = address.0.routine_at(address.1) {
            return Ok(Self::Toolkit(routine.name.to_string()));
        }
        match address.stretch() {
            Some(_) => Ok(Self::Line(address)),
            None => Err(refusal("the compiler gave this instruction no line")),
        }
    }

    /// `offset` counts from the start of the function, or of its section in a sanitizer's log.
    pub(super) fn among(bodies: &[Body], offset: u64, mention: &AddressMention) -> Result<Self> {
        const SHORTEST_INSTRUCTION: u64 = 8;
        const OTHER_CODE: &str = "so other code ran; check the build and `--gpu`";
        let address_in = |body: &Body| match mention.form.is_sanitizers() {
            true => offset,
            false => offset.saturating_add(body.lines.extent.start),
        };
        if bodies.is_empty() {
            return Err(refusal("the report has no machine code"));
        }
        if bodies.iter().all(|body| body.lines.stretches.is_empty()) {
            let advice = rebuild_advice(bodies.iter().map(|body| body.arch.arch));
            return Err(refusal(format!(
                "the function has no line information; {advice}"
            )));
        }
        let mut fitting: Vec<&Body> = bodies.iter().collect();
        fitting.retain(|body| body.lines.extent.contains(&address_in(body)));
        if fitting.is_empty() {
            return Err(refusal(format!(
                "the offset is outside the function, {OTHER_CODE}"
            )));
        }
        let is_return_address = matches!(mention.form, Form::Frame { .. });
        if !is_return_address && !offset.is_multiple_of(SHORTEST_INSTRUCTION) {
            return Err(refusal(
                "no instruction starts at this offset; a hexadecimal one needs `0x`",
            ));
        }
        fitting.retain(|body| may_perform(body.operations.at(address_in(body)), mention.access));
        let candidates: Vec<AddressCandidate> = fitting
            .iter()
            .map(|body| candidate(body, address_in(body)))
            .collect();
        if candidates.is_empty() {
            return Err(refusal(format!(
                "the instruction at this offset cannot make the access that the log reports, {OTHER_CODE}"
            )));
        }
        Self::agreed(candidates)
    }

    /// The callers of a line that the log has, if they are in another file and all functions that fit agree.
    pub(super) fn callers_among(
        bodies: &[Body],
        offset: u64,
        file: &str,
        line: u64,
    ) -> Option<Self> {
        let is_logged = |stretch: &Stretch| {
            stretch.place.line == line && file_name(&stretch.place.file.path) == file
        };
        let fitting = bodies
            .iter()
            .filter(|body| body.lines.at(offset).is_some_and(is_logged));
        let Ok(Self::Line(address)) =
            Self::agreed(fitting.map(|body| candidate(body, offset)).collect())
        else {
            return None;
        };
        let stretch = address.stretch()?;
        if stretch
            .inlined_at
            .iter()
            .all(|call| call.file == stretch.place.file)
        {
            return None;
        }
        Some(Self::Callers(address))
    }

    pub(super) fn agreed(mut candidates: Vec<AddressCandidate>) -> Result<Self> {
        if candidates
            .windows(2)
            .any(|pair| pair[0].address.meaning() != pair[1].address.meaning())
        {
            return Ok(Self::Candidates(candidates));
        }
        let only = candidates
            .pop()
            .ok_or_else(|| refusal("no function fits"))?;
        Self::at(only.address)
    }
}

pub(super) fn candidate(body: &Body, address: u64) -> AddressCandidate {
    AddressCandidate {
        binary: body.binary.clone(),
        arch: body.arch,
        address: ResolvedAddress(body.lines.clone(), address),
    }
}

fn may_perform(operation: SassOperation, access: Option<LoggedAccess>) -> bool {
    match (operation, access) {
        (_, None) | (SassOperation::Other, _) => true,
        (SassOperation::Load, Some(access)) => access == LoggedAccess::Read,
        (SassOperation::Store, Some(access)) => access == LoggedAccess::Write,
        (SassOperation::Computation, Some(_)) => false,
    }
}
