//! Reads a cubin's functions, and finds out which of them have line information.
//!
//! A `.debug_line` section proves nothing by itself: it can be empty, and after a device link it
//! can cover only some functions. So each row is attributed to a code section through the
//! relocations of the line table, and a function gets the rows of its section. Kernels never share
//! a section. A device function that shares its caller's section is marked `embedded`.

mod layout;
mod loaded;

pub(super) use layout::{ElfSymbol, Relocation};
pub(crate) use loaded::without_addresses;

use super::line_table::{self, Table};
use super::{Contents, Function, NameBudget, bytes_at, c_text, damaged, ptx, u32_at};
use crate::base::{Result, decoded};
use crate::gpu::{Arch, Capability, Suffix, Version};
use layout::relocations_in;
use object::LittleEndian as LE;
use object::elf::{self, FileHeader64, SectionHeader64};
use object::read::elf::{FileHeader, SectionHeader, SectionTable, SymbolTable};
use rustc_hash::FxHashSet;
use std::ops::Range;

const MACHINE: u16 = 190;
const FIRST_NEW_ABI: u8 = 8;
const KERNEL: u8 = 0x10;
const ADDRESS_RELOCATION: u32 = 2;
const REGISTER_COUNT: u8 = 0x2f;
const SPECIFIC_ARCH: u8 = 9;
/// Only per-function sections have names longer than this.
const LONGEST_WHOLE_NAME: usize = 128;

type Header = FileHeader64<LE>;

pub(crate) fn is_cubin(bytes: &[u8]) -> bool {
    bytes.starts_with(&elf::ELFMAG) && bytes_at(bytes, 18) == Some(MACHINE.to_le_bytes())
}

pub(crate) struct Cubin<'a> {
    bytes: &'a [u8],
    header: &'a Header,
    sections: SectionTable<'a, Header>,
    symbols: SymbolTable<'a, Header>,
    section_names: &'a [u8],
    /// The sections that describe the whole cubin, with their names. Per-function sections are
    /// omitted.
    named: Vec<(&'a [u8], &'a SectionHeader64<LE>)>,
}

impl<'a> Cubin<'a> {
    pub(crate) fn parse(bytes: &'a [u8]) -> Result<Self> {
        if !is_cubin(bytes) {
            return Err(damaged("an embedded cubin has no CUDA ELF header"));
        }
        if super::is_core_dump(bytes) {
            return Err(crate::base::Error::unsupported(
                "this is a GPU core dump, which `lineinfo-lint resolve DUMP` reads",
            ));
        }
        if bytes[4] == 1 {
            return Err(crate::base::Error::unsupported(
                "this is a 32-bit cubin, which is not read and which today's profilers do not support; compile with `-m64`",
            ));
        }
        let header = Header::parse(bytes)?;
        header.program_headers(LE, bytes)?;
        let sections = header.sections(LE, bytes)?;
        let symbols = sections.symbols(LE, bytes, elf::SHT_SYMTAB)?;
        let names = sections
            .section(header.section_strings_index(LE, bytes)?)?
            .data(LE, bytes)?;
        let mut named = Vec::new();
        for section in sections.iter() {
            let name = names
                .get(section.sh_name(LE) as usize..)
                .ok_or_else(|| damaged("a section has no name"))?;
            if describes_whole(name) {
                let end = memchr::memchr(0, &name[..name.len().min(LONGEST_WHOLE_NAME)]);
                named.extend(end.map(|end| (&name[..end], section)));
            }
        }
        Ok(Self {
            bytes,
            header,
            sections,
            symbols,
            section_names: names,
            named,
        })
    }

    /// Returns the section's contents, or an empty slice if there is no such section.
    pub(crate) fn section(&self, name: &str) -> Result<&'a [u8]> {
        let mut sections = self.named.iter();
        let found = sections.find(|(candidate, _)| *candidate == name.as_bytes());
        Ok(found.map_or(Ok(&[][..]), |(_, section)| section.data(LE, self.bytes))?)
    }

    pub(crate) fn section_at(&self, index: usize) -> Result<&'a [u8]> {
        Ok(self
            .sections
            .section(object::SectionIndex(index))?
            .data(LE, self.bytes)?)
    }

    fn has_new_abi(&self) -> bool {
        self.header.e_ident.abi_version >= FIRST_NEW_ABI
    }

    /// Returns the name, release and options of each tool that helped to build the cubin.
    fn tools(&self) -> Result<Vec<[String; 3]>> {
        let mut notes = self.section(".note.nv.tkinfo")?;
        let mut tools = Vec::new();
        while let (Some(name), Some(size)) = (u32_at(notes, 0), u32_at(notes, 4)) {
            let start = 12 + (name as usize).next_multiple_of(4);
            let Some(note) = notes.get(start..start + size as usize) else {
                break;
            };
            let text = |field| Some(c_text(note.get(24 + u32_at(note, field)? as usize..)?));
            tools.push([8, 12, 20].map(|field| text(field).unwrap_or_default().into_owned()));
            let end = start + (size as usize).next_multiple_of(4);
            notes = notes.get(end..).unwrap_or_default();
        }
        Ok(tools)
    }

    /// Returns the line table with its relocations applied.
    ///
    /// Each sequence of rows starts at address 0, and only a relocation on that address says which
    /// function the sequence describes. This method writes the index of the function's section into
    /// the upper 32 bits of the address. Later rows only add small offsets, so every decoded row
    /// carries its section index. A function that nvlink removed has no relocation, so its rows get
    /// section 0.
    pub(crate) fn line_table(&self) -> Result<Table> {
        let mut program = self.section(".debug_line")?.to_vec();
        // One cubin can have both sections.
        for (name, record_size) in [(".rel.debug_line", 16), (".rela.debug_line", 24)] {
            for record in relocations_in(self.section(name)?, record_size) {
                if record.kind != ADDRESS_RELOCATION {
                    continue;
                }
                let index = object::SymbolIndex(record.symbol as usize);
                let symbol = self.symbols.symbol(index)?;
                let section = self.symbols.symbol_section(LE, symbol, index)?;
                let section = section.map_or(0, |section| section.0);
                let offset = symbol.st_value.get(LE).wrapping_add(record.addend);
                let operand = program
                    .get_mut(record.offset as usize..)
                    .and_then(|rest| rest.first_chunk_mut());
                *operand.ok_or_else(|| damaged("a relocation points outside the line table"))? =
                    line_table::address(section, offset).to_le_bytes();
            }
        }
        Ok(Table { program })
    }

    /// Returns the defined functions in symbol order, each with the index of its section.
    pub(crate) fn functions(&self, budget: &NameBudget) -> Result<Vec<(usize, Function)>> {
        let mut functions = Vec::new();
        let symbols = self.symbols.enumerate();
        for (index, symbol) in symbols.filter(|(_, symbol)| symbol.st_type() == elf::STT_FUNC) {
            let Some(section) = self.symbols.symbol_section(LE, symbol, index)? else {
                continue;
            };
            // Before sm_90, the top byte of a code section's `sh_info` is the register count.
            let registers = self.sections.section(section)?.sh_info(LE) >> 24;
            let mangled: Box<str> = decoded(self.symbols.symbol_name(LE, symbol)?).into();
            budget.spend(size_of::<Function>() + mangled.len())?;
            let function = Function {
                embedded: mangled.starts_with('$'),
                registers: Some(registers).filter(|&count| count > 0 && !mangled.starts_with('$')),
                symbol_index: Some(index.0 as u32),
                ..Function::new(mangled, symbol.st_other.0 & KERNEL != 0)
            };
            functions.push((section.0, function));
        }
        Ok(functions)
    }

    /// Returns the section index and the address range of a function returned by `functions`.
    pub(crate) fn extent(&self, function: &Function) -> Result<(usize, Range<u64>)> {
        let index = object::SymbolIndex(function.symbol_index.unwrap_or(0) as usize);
        let symbol = self.symbols.symbol(index)?;
        if decoded(self.symbols.symbol_name(LE, symbol)?) != *function.mangled {
            return Err(super::changed());
        }
        let section = self.symbols.symbol_section(LE, symbol, index)?;
        let section = section.ok_or_else(super::changed)?;
        let start = symbol.st_value.get(LE);
        let size = symbol.st_size.get(LE);
        let end = if size == 0 {
            self.sections.section(section)?.sh_size(LE)
        } else {
            start.saturating_add(size)
        };
        Ok((section.0, start..end))
    }

    /// Returns the sections of embedded PTX, each with the suffix of its name.
    fn ptx_texts(&self) -> impl Iterator<Item = (&[u8], &SectionHeader64<LE>)> {
        self.named.iter().filter_map(|&(name, section)| {
            Some((name.strip_prefix(b".nv_debug_ptx_txt")?, section))
        })
    }

    /// Returns the names of all functions whose source file was compiled with line information.
    ///
    /// Some compiler-generated functions have no rows even in a correct build. The cubin embeds the
    /// PTX of each file that has line information, so if one function in that PTX has rows, the
    /// other functions in it were compiled with the same flags.
    fn compiled_with_lines(
        &self,
        functions: &[Function],
        budget: &NameBudget,
    ) -> Result<FxHashSet<Box<str>>> {
        let covered = functions.iter().filter(|function| function.rows > 0);
        let with_rows: FxHashSet<&str> = covered.map(|function| &*function.mangled).collect();
        let mut names = FxHashSet::default();
        let mut unread = self.bytes.len();
        for (_, section) in self.ptx_texts() {
            let text = section.data(LE, self.bytes)?;
            unread = unread
                .checked_sub(text.len())
                .ok_or_else(|| damaged("sections overlap"))?;
            let defined = ptx::scan(text, budget)?.functions;
            let has_rows = |function: &Function| with_rows.contains(&*function.mangled);
            if defined.iter().any(has_rows) {
                names.extend(defined.into_iter().map(|function| function.mangled));
            }
        }
        Ok(names)
    }

    /// Returns the names of the functions compiled with `-G`. Each record of the section is a
    /// NUL-terminated name, a 32-bit count, and that many bytes.
    fn compiled_for_debugging(&self) -> Result<FxHashSet<&'a [u8]>> {
        let mut records = self.section(".nv_debug_info_reg_type")?;
        let mut names = FxHashSet::default();
        while let Some(end) = memchr::memchr(0, records) {
            names.insert(&records[..end]);
            records = u32_at(records, end + 1)
                .and_then(|count| records.get(end + 5 + count as usize..))
                .unwrap_or_default();
        }
        Ok(names)
    }
}

/// Whether a section describes the whole cubin and not one function. `name` continues to the end of
/// the string table. A library can have half a million sections, so most are rejected by their
/// first bytes, without a search for the NUL.
fn describes_whole(name: &[u8]) -> bool {
    match name {
        [b'.', b'n', b'v', b'.', b'i', ..] => name.starts_with(b".nv.info\0"),
        [b'.', b'n', b'v', b'.', b'c', ..] => !name.starts_with(b".nv.constant"),
        [b'.', b'n', b'v', b'.', ..] => name.starts_with(b".nv.merc."),
        [b'.', b'n', ..] => name.starts_with(b".nv_debug_") || name.starts_with(b".note."),
        [b'.', b'r', ..] => [
            &b".rel.debug_"[..],
            b".rela.debug_",
            b".rel.nv_debug_",
            b".rela.nv_debug_",
        ]
        .iter()
        .any(|start| name.starts_with(start)),
        _ => name.starts_with(b".debug_"),
    }
}

/// Parses the records of `.nv.info` or `.nv.compat` into pairs of an attribute and its value.
fn attributes(mut bytes: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    const SIZED: u8 = 4;
    std::iter::from_fn(move || {
        let (&[format, attribute, low, high], rest) = bytes.split_first_chunk()?;
        let value;
        (value, bytes) = match format {
            SIZED => rest.split_at_checked(u16::from_le_bytes([low, high]).into())?,
            _ => (&bytes[2..4], rest),
        };
        Some((attribute, value))
    })
}

/// Whether the cubin was assembled from PTX for an older GPU, or `None` if it does not say.
/// The note has a version and then the PTX's target.
pub(crate) fn is_from_older_ptx(bytes: &[u8]) -> Result<Option<bool>> {
    const TARGET: usize = 12 + "NVIDIA Corp\0".len() + 2;
    let note = Cubin::parse(bytes)?.section(".note.nv.cuinfo")?;
    let own = arch(bytes)?;
    let target = bytes_at(note, TARGET).map(u16::from_le_bytes);
    Ok(target.map(|target| u32::from(target) < own.capability.0))
}

pub(crate) fn arch(bytes: &[u8]) -> Result<Arch> {
    let cubin = Cubin::parse(bytes)?;
    let flags = cubin.header.e_flags.get(LE).0;
    let (number, specific) = if cubin.has_new_abi() {
        (flags >> 8, flags & 0x8)
    } else {
        (flags, flags & 0x800)
    };
    let capability = Capability(number & 0xff);
    let marked = attributes(cubin.section(".nv.compat")?)
        .any(|(attribute, value)| attribute == SPECIFIC_ARCH && value.first() == Some(&1));
    let family = format!("{capability}f");
    let names_family = |[_, _, options]: &[String; 3]| options.contains(&family);
    let suffix = if specific != 0 || marked {
        Suffix::Specific
    } else if cubin.tools()?.iter().any(names_family) {
        Suffix::Family
    } else {
        Suffix::None
    };
    Ok(Arch { capability, suffix })
}

pub(crate) fn contents(bytes: &[u8], budget: &NameBudget) -> Result<Contents> {
    let cubin = Cubin::parse(bytes)?;
    let (sections, mut functions): (Vec<usize>, Vec<Function>) =
        cubin.functions(budget)?.into_iter().unzip();
    let (files, coverage) = cubin.line_table()?.coverage(budget)?;
    let debugged = cubin.compiled_for_debugging()?;
    for (section, function) in sections.iter().zip(&mut functions) {
        if let Some(covered) = coverage.get(section) {
            budget.spend(size_of::<usize>() * covered.files.len())?;
            function.rows = covered.rows;
            function.files = covered.files.iter().copied().collect();
        }
        function.unit_has_lines = function.rows > 0;
        function.debug = !debugged.is_empty() && debugged.contains(function.mangled.as_bytes());
    }
    if !coverage.is_empty() && functions.iter().any(|function| function.rows == 0) {
        let with_lines = cubin.compiled_with_lines(&functions, budget)?;
        for function in &mut functions {
            function.unit_has_lines |= with_lines.contains(&function.mangled);
        }
    }

    let symbols: Vec<Option<u32>> = functions
        .iter()
        .map(|function| function.symbol_index)
        .collect();
    let function_at =
        |record: &[u8], offset| symbols.binary_search(&Some(u32_at(record, offset)?)).ok();
    for (_, record) in
        attributes(cubin.section(".nv.info")?).filter(|(attribute, _)| *attribute == REGISTER_COUNT)
    {
        // Use this record only for kernels, as cuobjdump does.
        if let Some(function) = function_at(record, 0).filter(|&at| functions[at].kernel) {
            functions[function].registers = u32_at(record, 4);
        }
    }
    // The direct calls come first, between two marker records whose caller is 0.
    let pairs = cubin.section(".nv.callgraph")?.chunks_exact(8);
    for pair in pairs.skip(1).take_while(|pair| u32_at(pair, 0) != Some(0)) {
        if let (Some(caller), Some(callee)) = (function_at(pair, 0), function_at(pair, 4)) {
            functions[caller].callees.push(callee);
        }
    }

    let tools = cubin.tools()?;

    let relocatable = cubin.header.e_type(LE) == elf::ET_REL;
    let linked = !relocatable
        && (tools.iter().any(|[tool, ..]| tool == "nvlink")
            || cubin.ptx_texts().any(|(suffix, _)| !suffix.is_empty()));
    let mut ptxas_runs = tools.iter().filter(|[tool, ..]| tool == "ptxas");
    let release = cubin.header.e_version.get(LE);
    Ok(Contents {
        functions,
        files,
        has_ptx_text: cubin.ptx_texts().count() > 0,
        relocatable,
        linked,
        toolkit: match tools.first() {
            Some([_, release, _]) => release
                .rsplit_once(", V")
                .and_then(|(_, version)| version.parse().ok()),
            None if release >= 50 => Some(Version::new(release / 10, release % 10)),
            None => None,
        },
        ptxas_options: match (ptxas_runs.next(), ptxas_runs.next()) {
            (Some([_, _, options]), None) => Some(options.clone()),
            _ => None,
        },
        line_bytes: super::line_cost::of_sections(&cubin.named).min(bytes.len()),
    })
}
