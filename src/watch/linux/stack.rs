//! Changes the arguments and the environment of a traced program before its first instruction.
//!
//! At that point the stack holds the number of arguments, the pointers to the arguments, the pointers
//! to the variables, and the auxiliary vector. A changed copy of this table is written below the
//! original, and the stack pointer is moved to it. If any step fails, the program is unchanged.

use super::compile::ArgumentEdit;
use super::process::{EnvironmentBlock, WatchedProcess};
use super::system::Registers;
use crate::watch::variables::EnvironmentVariable;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;

pub(super) struct Stack<'a> {
    process: &'a WatchedProcess,
    memory: File,
    registers: Registers,
    arguments: Vec<u64>,
    variables: Vec<u64>,
    auxiliary: Vec<[u64; 2]>,
    /// The new strings, which end at the old stack pointer.
    strings: Vec<u8>,
}

impl<'a> Stack<'a> {
    pub(super) fn of(process: &'a WatchedProcess) -> io::Result<Self> {
        let mut registers = Registers::of(process.id)?;
        let memory = File::options()
            .read(true)
            .write(true)
            .open(process.entry("mem"))?;
        let mut reader = BufReader::new(&memory);
        reader.seek(SeekFrom::Start(*registers.stack_pointer() + 8))?;
        let mut word = || {
            let mut bytes = [0; 8];
            reader
                .read_exact(&mut bytes)
                .map(|()| u64::from_ne_bytes(bytes))
        };
        let mut arguments = Vec::new();
        let mut variables = Vec::new();
        let mut auxiliary = Vec::new();
        for pointers in [&mut arguments, &mut variables] {
            while let pointer @ 1.. = word()? {
                pointers.push(pointer);
            }
        }
        while let kind @ 1.. = word()? {
            auxiliary.push([kind, word()?]);
        }
        Ok(Self {
            process,
            memory,
            registers,
            arguments,
            variables,
            auxiliary,
            strings: Vec::new(),
        })
    }

    fn store(&mut self, text: &[u8]) -> u64 {
        self.strings.splice(..0, text.iter().copied().chain([0]));
        *self.registers.stack_pointer() - self.strings.len() as u64
    }

    pub(super) fn edit_arguments(mut self, edits: &[ArgumentEdit]) -> io::Result<()> {
        let mut arguments = std::mem::take(&mut self.arguments);
        if arguments.len() != self.process.arguments.len() {
            return Err(io::ErrorKind::InvalidData.into());
        }
        ArgumentEdit::apply_all(edits, &self.process.arguments, &mut arguments, |word| {
            self.store(word.as_bytes())
        });
        self.arguments = arguments;
        self.write()
    }

    /// Sets the `visible` variables. The `hidden` ones go after all others, even if their names repeat.
    pub(super) fn set_variables(
        mut self,
        old: &EnvironmentBlock,
        visible: &[EnvironmentVariable],
        hidden: &[EnvironmentVariable],
    ) -> io::Result<()> {
        for variable in visible {
            let pointer = self.store_variable(variable);
            let index = old.find(&variable.name).map(|(index, _)| index);
            match index.and_then(|index| self.variables.get_mut(index)) {
                Some(known) => *known = pointer,
                None => self.variables.push(pointer),
            }
        }
        for variable in hidden {
            let pointer = self.store_variable(variable);
            self.variables.push(pointer);
        }
        self.write()
    }

    fn store_variable(&mut self, EnvironmentVariable { name, value }: &EnvironmentVariable) -> u64 {
        self.store(&[name.as_bytes(), b"=", value.as_bytes()].concat())
    }

    fn write(mut self) -> io::Result<()> {
        let count = [self.arguments.len() as u64];
        let parts = [
            &count,
            &self.arguments[..],
            &[0],
            &self.variables,
            &[0],
            self.auxiliary.as_flattened(),
            &[0, 0],
        ];
        let mut bytes: Vec<_> = parts
            .concat()
            .into_iter()
            .flat_map(u64::to_ne_bytes)
            .collect();
        let end = *self.registers.stack_pointer();
        let start = (end - (bytes.len() + self.strings.len()) as u64) & !15;
        bytes.resize((end - start) as usize - self.strings.len(), 0);
        bytes.append(&mut self.strings);
        self.memory.write_all_at(&bytes, start)?;
        *self.registers.stack_pointer() = start;
        self.registers.store(self.process.id)
    }

    /// Makes the process start the same program again as its first act. If it is released before
    /// that, it gains the privilege that tracing withheld.
    pub(super) fn restart(mut self) -> io::Result<()> {
        let path = self.store(self.process.program.as_bytes());
        self.memory.write_all_at(&self.strings, path)?;
        let arguments = *self.registers.stack_pointer() + 8;
        let variables = arguments + 8 * (self.arguments.len() as u64 + 1);
        let (address, code) = self.registers.prepare_execve([path, arguments, variables]);
        self.registers.store(self.process.id)?;
        self.memory.write_all_at(code, address)
    }
}
