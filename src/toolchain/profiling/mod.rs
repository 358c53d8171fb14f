//! Interprets the command lines of profilers and disassemblers to find out what they will show.
//! This module does not access the disk.

mod disassemblers;
mod ncu;

pub(crate) use disassemblers::{Cuobjdump, Nvdisasm, is_symbol_index};
pub(crate) use ncu::{Collection, Ncu, SourceImport};

use crate::base::Word;
use crate::toolchain::Program;
use std::ops::Range;
use std::sync::Arc;

#[derive(Debug, Clone)]
pub(crate) struct ProfilingCommand {
    /// The words of the command, starting with the tool's name.
    pub words: Vec<Word>,
    pub tool: ToolCall,
}

#[derive(Debug, Clone)]
pub(crate) enum ToolCall {
    Ncu(Ncu),
    Nvdisasm(Nvdisasm),
    Cuobjdump(Cuobjdump),
}

/// The kind of file that is passed to a disassembler.
#[derive(Debug, Clone)]
pub(crate) enum DisassemblerInput {
    Absent,
    Cubin(Arc<[Symbol]>),
    /// A program, object or fatbin, whose cubins must be extracted.
    Container,
    Other,
}

#[derive(Debug, Clone)]
pub(crate) struct Symbol {
    pub mangled: Box<str>,
    pub index: u32,
    pub has_lines: bool,
}

/// An option of a command.
#[derive(Debug, Clone)]
pub(crate) struct Argument {
    pub name: Word,
    pub value: Option<Word>,
    /// The positions of the option's words in the command.
    pub extent: Range<usize>,
}

impl Argument {
    /// Reads the option that starts at `words[at]`.
    fn read(words: &[Word], at: usize, takes_value: impl Fn(&str) -> bool) -> Self {
        let word = &words[at];
        if let Some((name, value)) = word.split_once('=') {
            return Self {
                name: word.part(name),
                value: Some(word.part(value)),
                extent: at..at + 1,
            };
        }
        let value = match words.get(at + 1) {
            Some(next) if takes_value(word) => Some(next.clone()),
            _ => None,
        };
        Self {
            name: word.clone(),
            extent: at..at + 1 + usize::from(value.is_some()),
            value,
        }
    }

    pub(crate) fn is(&self, names: &[&str]) -> bool {
        names.contains(&self.name.as_str())
    }
}

impl ProfilingCommand {
    /// Returns `None` for other programs, for queries such as `--version`, and for text that only
    /// mentions a tool.
    pub(crate) fn read(
        words: &[Word],
        image: &mut dyn FnMut(&Word) -> DisassemblerInput,
        text_of: &dyn Fn(&str) -> Option<Word>,
    ) -> Option<Self> {
        let tool = match Program::named(words.first()?)? {
            Program::Nvdisasm => ToolCall::Nvdisasm(Nvdisasm::read(words, image)?),
            Program::Cuobjdump => ToolCall::Cuobjdump(Cuobjdump::read(words, image)?),
            Program::Ncu => ToolCall::Ncu(Ncu::read(words, text_of)?),
            _ => return None,
        };
        Some(Self {
            words: words.to_vec(),
            tool,
        })
    }
}
