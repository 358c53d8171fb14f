//! Compares functions of two cubins by their machine code, and by all that this code refers to.
//!
//! Equal instructions are not enough. They can call another function, or read a table or a text with
//! other contents. So each section of code and each variable is a node, and each reference is an edge.
//! Nothing in a node depends on the build's folder, on line information, or on a function's name.

use super::cubin::{Cubin, ElfSymbol, Relocation};
use super::operations::is_decoded;
use super::{Function, damaged, plain_name};
use crate::base::{Result, decoded, file_name};
use crate::gpu::Capability;
use indexmap::IndexSet;
use regex::regex;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

/// The constant bank with the `__constant__` variables.
const USER_BANK: u64 = 3;
/// The constant bank with the addresses of a cubin's variables and external functions.
const ADDRESS_BANK: u64 = 4;

#[derive(Default)]
struct CodeNode {
    /// A hash of its bytes alone.
    contents: u64,
    /// A hash of how it uses the nodes in `edges`.
    uses: DefaultHasher,
    edges: Vec<usize>,
    /// The symbols in it, each with its offset.
    symbols: Vec<(u64, u32)>,
}

pub(crate) struct CodeGraph {
    nodes: Vec<CodeNode>,
    /// The node of each symbol, and the symbol's offset in it.
    places: FxHashMap<u32, (usize, u64)>,
}

/// A function or a variable, with everything that it reaches.
pub(crate) struct CodeReach {
    /// Equal for the same code in any cubin.
    pub digest: u64,
    /// Each symbol with its position, which is the same for its counterpart in a reach with this digest.
    pub symbols: Vec<((usize, u64), u32)>,
}

impl CodeGraph {
    pub(crate) fn of(bytes: &[u8]) -> Result<Self> {
        let cubin = Cubin::parse(bytes)?;
        let mut builder = GraphBuilder {
            graph: Self {
                nodes: Vec::new(),
                places: FxHashMap::default(),
            },
            symbols: cubin.all_symbols()?,
            relocations: cubin.relocations()?,
            code: FxHashMap::default(),
            capability: super::cubin::arch(bytes)?.capability,
            work_left: 16 * bytes.len(),
            cubin,
        };
        builder.add_nodes()?;
        builder.add_edges()?;
        Ok(builder.graph)
    }

    /// A hash of the instructions alone.
    pub(crate) fn instructions(&self, symbol: u32) -> Option<u64> {
        Some(self.nodes[self.places.get(&symbol)?.0].contents)
    }

    pub(crate) fn symbols(&self) -> impl Iterator<Item = u32> {
        self.nodes
            .iter()
            .flat_map(|node| &node.symbols)
            .map(|&(_, symbol)| symbol)
    }

    /// Equal for the same code in any cubin. `function` is one of this cubin's.
    pub(crate) fn digest(&self, function: &Function) -> Option<u64> {
        Some(self.reach(function.symbol_index?)?.digest)
    }

    pub(crate) fn reach(&self, symbol: u32) -> Option<CodeReach> {
        let &(root, offset) = self.places.get(&symbol)?;
        let mut hasher = DefaultHasher::new();
        offset.hash(&mut hasher);
        let mut order = IndexSet::<usize, FxBuildHasher>::from_iter([root]);
        let mut symbols = Vec::new();
        let mut position = 0;
        while let Some(&index) = order.get_index(position) {
            let node = &self.nodes[index];
            (node.contents, node.uses.finish()).hash(&mut hasher);
            for &edge in &node.edges {
                order.insert_full(edge).0.hash(&mut hasher);
            }
            symbols.extend(
                node.symbols
                    .iter()
                    .map(|&(offset, symbol)| ((position, offset), symbol)),
            );
            position += 1;
        }
        Some(CodeReach {
            digest: hasher.finish(),
            symbols,
        })
    }
}

fn hash_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

struct GraphBuilder<'a> {
    graph: CodeGraph,
    cubin: Cubin<'a>,
    capability: Capability,
    symbols: Vec<ElfSymbol<'a>>,
    /// By the section that they change, sorted by offset.
    relocations: FxHashMap<usize, Vec<Relocation>>,
    /// The node of each section of code.
    code: FxHashMap<usize, usize>,
    /// Symbols and sections can overlap, so a small file could otherwise take very long.
    work_left: usize,
}

impl GraphBuilder<'_> {
    fn spend(&mut self, work: usize) -> Result<()> {
        let left = self.work_left.checked_sub(work);
        self.work_left = left.ok_or_else(|| damaged("sections overlap"))?;
        Ok(())
    }

    fn add_node(&mut self, contents: u64) -> usize {
        self.graph.nodes.push(CodeNode {
            contents,
            ..CodeNode::default()
        });
        self.graph.nodes.len() - 1
    }

    fn add_nodes(&mut self) -> Result<()> {
        for index in 0..self.symbols.len() {
            let symbol = self.symbols[index];
            self.spend(symbol.name.len())?;
            let (node, offset) = match symbol.section {
                Some(section) if symbol.is_function => (self.code_node(section)?, symbol.offset),
                _ => {
                    let bytes = self.cubin.initial_value(&symbol);
                    self.spend(bytes.len())?;
                    (self.add_node(variable_digest(&symbol, bytes)), 0)
                }
            };
            self.graph.nodes[node].symbols.push((offset, index as u32));
            self.graph.places.insert(index as u32, (node, offset));
        }
        Ok(())
    }

    fn code_node(&mut self, section: usize) -> Result<usize> {
        if let Some(&node) = self.code.get(&section) {
            return Ok(node);
        }
        let code = self.cubin.section_at(section)?;
        self.spend(code.len())?;
        let node = self.add_node(hash_of(code));
        self.code.insert(section, node);
        Ok(node)
    }

    fn add_edges(&mut self) -> Result<()> {
        let user_bank = self.cubin.section_index(b".nv.constant3");
        let mut constants: Vec<u32> = (0..self.symbols.len() as u32).collect();
        constants.retain(|&index| {
            let symbol = &self.symbols[index as usize];
            symbol.section.is_some() && symbol.section == user_bank && symbol.size > 0
        });
        constants.sort_by_key(|&index| self.symbols[index as usize].offset);
        let address_bank = self.cubin.section_index(b".nv.constant4");
        let addresses = address_bank
            .and_then(|bank| self.relocations.remove(&bank))
            .unwrap_or_default();
        for (section, node) in self.code.clone() {
            self.link_relocations(node, section, 0..u64::MAX)?;
            let reads = BankReads::of(self.cubin.section_at(section)?, self.capability);
            self.link_banks(node, &reads, &constants, &addresses)?;
        }
        for own in self.cubin.sections_of_functions() {
            if let Some(&node) = self.code.get(&own.code) {
                self.spend(own.bytes.len())?;
                let digest = hash_of((own.bytes, own.size));
                let part = self.add_node(digest);
                self.link_relocations(part, own.index, 0..u64::MAX)?;
                self.graph.nodes[node].edges.push(part);
            }
        }
        for index in 0..self.symbols.len() {
            let symbol = self.symbols[index];
            if let Some(section) = symbol.section
                && !symbol.is_function
            {
                let (node, _) = self.graph.places[&(index as u32)];
                self.link_relocations(
                    node,
                    section,
                    symbol.offset..symbol.offset.saturating_add(symbol.size),
                )?;
            }
        }
        Ok(())
    }

    fn link(&mut self, node: usize, symbol: u32, how: impl Hash) {
        if let Some(&(target, offset)) = self.graph.places.get(&symbol) {
            let node = &mut self.graph.nodes[node];
            (how, offset).hash(&mut node.uses);
            node.edges.push(target);
        }
    }

    fn link_relocations(
        &mut self,
        node: usize,
        section: usize,
        offsets: std::ops::Range<u64>,
    ) -> Result<()> {
        let all = self
            .relocations
            .get(&section)
            .map_or(&[][..], Vec::as_slice);
        let before = |offset| all.partition_point(|one| one.offset < offset);
        let inside = all[before(offsets.start)..before(offsets.end)].to_vec();
        self.spend(inside.len())?;
        for one in inside {
            self.link(
                node,
                one.symbol,
                (one.offset - offsets.start, one.kind, one.addend),
            );
        }
        Ok(())
    }

    fn link_banks(
        &mut self,
        node: usize,
        reads: &BankReads,
        constants: &[u32],
        addresses: &[Relocation],
    ) -> Result<()> {
        // An index in a register can reach any of them.
        if reads.has_constants {
            self.spend(constants.len())?;
            for &symbol in constants {
                self.link(node, symbol, self.symbols[symbol as usize].offset);
            }
        }
        let mut used: Vec<&Relocation> = Vec::new();
        if reads.is_unknown || reads.has_indexed_address {
            self.spend(addresses.len())?;
            // The compiler uses an index only for the address of a function that it calls.
            let is_function = |one: &&Relocation| {
                self.symbols
                    .get(one.symbol as usize)
                    .is_some_and(|symbol| symbol.is_function)
            };
            used.extend(
                addresses
                    .iter()
                    .filter(|one| reads.is_unknown || is_function(one)),
            );
        }
        for slot in &reads.address_slots {
            let found = addresses.binary_search_by_key(slot, |one| one.offset);
            used.extend(found.map(|at| &addresses[at]));
        }
        for one in used {
            self.link(node, one.symbol, (one.offset, one.addend));
        }
        Ok(())
    }
}

fn variable_digest(symbol: &ElfSymbol, bytes: &[u8]) -> u64 {
    let name = decoded(symbol.name);
    if !regex!(r"\$str|__unnamed_\d").is_match(&name) {
        let plain = plain_name(&name);
        let has_own_name = !plain.starts_with('.');
        let last = plain.rsplit("::").next();
        return hash_of((if has_own_name { last } else { None }, symbol.size, bytes));
    }
    // The compiler numbers texts. That of an `assert` has the source's path, which depends on the build's folder.
    let text = decoded(bytes);
    if regex!(r"^[^%\n]*\.(cuh?|[ch](c|h|pp|xx)?|inl)\x00$").is_match(&text) {
        return hash_of(file_name(&text));
    }
    hash_of(regex!(r"_GLOBAL__N_\w+|_INTERNAL_\w+").replace_all(&text, ""))
}

/// What a function reads from the constant banks that a whole cubin shares.
#[derive(Default)]
struct BankReads {
    /// Whether this architecture's instructions are not decoded.
    is_unknown: bool,
    has_constants: bool,
    has_indexed_address: bool,
    address_slots: BTreeSet<u64>,
}

impl BankReads {
    /// Seen with cuobjdump for sm_75 to sm_120. An instruction that is mistaken for such a read only
    /// makes the comparison stricter.
    fn of(code: &[u8], capability: Capability) -> Self {
        const LDC: u64 = 0xb82;
        const LDCU: u64 = 0x7ac;
        const NO_REGISTER: u64 = 0xff;
        let is_unknown = !is_decoded(capability);
        let mut reads = Self {
            is_unknown,
            has_constants: is_unknown,
            ..Self::default()
        };
        let (words, _) = code.as_chunks::<8>();
        for word in words
            .iter()
            .step_by(2)
            .map(|word| u64::from_le_bytes(*word))
        {
            let opcode = word & 0xfff;
            let has_constant_operand = matches!(opcode >> 9, 3 | 5);
            if !has_constant_operand {
                continue;
            }
            match word >> 54 & 31 {
                USER_BANK => reads.has_constants = true,
                ADDRESS_BANK if opcode == LDC && word >> 24 & 0xff != NO_REGISTER => {
                    reads.has_indexed_address = true
                }
                ADDRESS_BANK => {
                    let offset = if opcode == LDCU {
                        word >> 37 & 0x1_ffff
                    } else {
                        word >> 38 & 0xffff
                    };
                    reads.address_slots.insert(offset & !7);
                }
                _ => {}
            }
        }
        reads
    }
}
