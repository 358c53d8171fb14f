//! Tells loads and stores from other instructions, to notice a log that is from other code.

use super::cubin::{self, Cubin};
use crate::base::Result;
use crate::gpu::Capability;

const INSTRUCTION_BYTES: usize = 16;

/// Whether the architecture has the encoding that is known here.
pub(super) fn is_decoded(capability: Capability) -> bool {
    (70..130).contains(&capability.0)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SassOperation {
    Load,
    Store,
    /// It uses no memory.
    Computation,
    /// An atomic operation, a copy, a call, or one that is not known.
    Other,
}

impl SassOperation {
    /// Seen with cuobjdump for sm_75 to sm_120. The upper bits of an opcode give only the kinds of its operands.
    fn of(instruction: &[u8; INSTRUCTION_BYTES]) -> Self {
        match u16::from_le_bytes([instruction[0], instruction[1]]) & 0x1ff {
            0x180 | 0x181 | 0x183 | 0x184 => Self::Load,
            0x185..=0x188 => Self::Store,
            0x002..=0x036 | 0x045 | 0x082..=0x099 | 0x104..=0x109 | 0x118 | 0x119 | 0x11d => {
                Self::Computation
            }
            0x141 | 0x145 | 0x147 | 0x14d | 0x150 => Self::Computation,
            _ => Self::Other,
        }
    }
}

/// The operations of one section of code. It has none if its architecture is not decoded.
pub(crate) struct SassOperations(Vec<SassOperation>);

impl SassOperations {
    /// One for each of `sections`.
    pub(crate) fn of(bytes: &[u8], sections: &[usize]) -> Result<Vec<Self>> {
        let cubin = Cubin::parse(bytes)?;
        let is_decoded = is_decoded(cubin::arch(bytes)?.capability);
        let mut unread = if is_decoded { bytes.len() } else { 0 };
        let mut all = Vec::new();
        for &section in sections {
            let code = cubin.section_at(section)?;
            let code = &code[..code.len().min(unread)];
            unread -= code.len();
            all.push(Self(
                code.as_chunks().0.iter().map(SassOperation::of).collect(),
            ));
        }
        Ok(all)
    }

    pub(crate) fn at(&self, offset: u64) -> SassOperation {
        let found = self.0.get(offset as usize / INSTRUCTION_BYTES);
        found.copied().unwrap_or(SassOperation::Other)
    }
}
