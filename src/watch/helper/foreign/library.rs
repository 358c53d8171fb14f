//! A library that the loader has mapped and not yet bound to anything.

use super::hooks::{self, Hook};
use super::memory::{Text, counted, until};
use super::system::{Call, call};
use crate::text::same;

/// The first fields of `struct link_map`.
#[repr(C)]
pub(crate) struct Library {
    base: usize,
    path: Text<'static>,
    dynamic: *const [usize; 2],
    next: Option<&'static Library>,
    previous: Option<&'static Library>,
}

/// `Elf64_Phdr`.
#[repr(C)]
struct Segment {
    kind: u32,
    flags: u32,
    offset: usize,
    address: usize,
    physical_address: usize,
    file_size: usize,
    size: usize,
    alignment: usize,
}

/// `Elf64_Sym`.
#[repr(C)]
struct Symbol {
    name: u32,
    info: u8,
    visibility: u8,
    section: u16,
    value: usize,
    size: usize,
}

impl Symbol {
    fn is_defined_function(&self) -> bool {
        const FUNCTION: u8 = 2;
        self.info & 15 == FUNCTION && self.section != 0
    }
}

/// A library's exported symbols, with their GNU hash table.
struct Exports {
    symbols: *mut Symbol,
    names: usize,
    buckets: &'static [u32],
    /// Each symbol's hash, in which the lowest bit marks the end of a bucket.
    hashes: *const u32,
}

impl Exports {
    /// The indices of the symbols in the bucket that starts at `first`.
    fn bucket(&self, first: u32) -> core::ops::Range<usize> {
        let first = first as usize;
        if first == 0 {
            return 0..0;
        }
        // SAFETY: A bucket ends with a marked hash.
        let others = unsafe { until(self.hashes.wrapping_add(first), |hash| hash & 1 == 1) };
        first..first + others.len() + 1
    }

    /// Several versions of a function can have one name.
    fn named<'a>(&'a self, name: &'a [u8]) -> impl Iterator<Item = usize> + 'a {
        let step = |hash: u32, &byte: &u8| hash.wrapping_mul(33).wrapping_add(byte.into());
        let hash = name.iter().fold(5381, step) as usize;
        let place = hash.checked_rem(self.buckets.len()).unwrap_or(0);
        let bucket = self.bucket(self.buckets.get(place).copied().unwrap_or(0));
        bucket.filter(|&index| self.function(index).is_some_and(|found| same(found, name)))
    }

    /// The name of a symbol, if it is a function of this library.
    fn function(&self, index: usize) -> Option<&'static [u8]> {
        // SAFETY: The index comes from the hash table, and a name is a C string in the mapped library.
        unsafe {
            let symbol = &*self.symbols.add(index);
            if !symbol.is_defined_function() {
                return None;
            }
            Some(Text::at(self.names + symbol.name as usize).bytes())
        }
    }
}

impl Library {
    /// Empty for the program itself.
    pub(crate) fn path(&self) -> &[u8] {
        self.path.bytes()
    }

    /// This library, and those that were loaded before it.
    pub(crate) fn and_earlier(&self) -> impl Iterator<Item = &Self> {
        core::iter::successors(Some(self), |library| library.previous)
    }

    fn dynamic_value(&self, tag: usize) -> Option<usize> {
        // SAFETY: The loader has mapped the dynamic section, which ends with a tag of zero.
        let entries = unsafe { until(self.dynamic, |entry| entry[0] == 0) };
        Some(entries.iter().find(|entry| entry[0] == tag)?[1])
    }

    /// The loader adds the base to such a value only if the dynamic section is writable.
    fn dynamic_address(&self, tag: usize) -> Option<usize> {
        let value = self.dynamic_value(tag)?;
        if value < self.base {
            return Some(self.base + value);
        }
        Some(value)
    }

    /// Empty for the program itself, and for a prelinked library, which has no base.
    fn segments(&self) -> &[Segment] {
        if self.base == 0 || self.path().is_empty() {
            return &[];
        }
        // SAFETY: A library's first segment starts with its ELF header and its program headers.
        unsafe {
            let offset = *((self.base + 32) as *const usize);
            let count = *((self.base + 56) as *const u16);
            counted((self.base + offset) as *const Segment, count.into())
        }
    }

    /// The thread-local memory that the library must get from glibc's reserve.
    pub(super) fn reserved_bytes(&self) -> Option<usize> {
        const DT_FLAGS: usize = 30;
        const DF_STATIC_TLS: usize = 0x10;
        const PT_TLS: u32 = 7;
        if self.dynamic_value(DT_FLAGS)? & DF_STATIC_TLS == 0 {
            return None;
        }
        let mut segments = self.segments().iter();
        Some(segments.find(|segment| segment.kind == PT_TLS)?.size)
    }

    fn exports(&self) -> Option<Exports> {
        const DT_STRTAB: usize = 5;
        const DT_SYMTAB: usize = 6;
        const DT_GNU_HASH: usize = 0x6fff_fef5;
        let table = self.dynamic_address(DT_GNU_HASH)? as *const u32;
        // SAFETY: The table has four numbers, a filter of 64-bit words, the buckets and the hashes.
        unsafe {
            let [bucket_count, first_hashed, filter_words, _] = *table.cast::<[u32; 4]>();
            let buckets = table.add(4 + 2 * filter_words as usize);
            let hashes = buckets.add(bucket_count as usize);
            Some(Exports {
                symbols: self.dynamic_address(DT_SYMTAB)? as *mut Symbol,
                names: self.dynamic_address(DT_STRTAB)?,
                buckets: counted(buckets, bucket_count as usize),
                hashes: hashes.wrapping_sub(first_hashed as usize),
            })
        }
    }

    pub(crate) fn defines(&self, name: &[u8]) -> bool {
        self.exports()
            .is_some_and(|exports| exports.named(name).next().is_some())
    }

    /// Sends the calls of the named functions through their hooks.
    pub(crate) fn redirect<'a>(
        &self,
        hooks: impl Iterator<Item = (&'a [u8], Hook)> + Clone,
    ) -> Option<()> {
        let exports = &self.exports()?;
        self.rewrite(exports, || {
            let with_versions = |(name, hook)| exports.named(name).map(move |index| (index, hook));
            hooks.clone().flat_map(with_versions)
        })
    }

    /// Sends the calls of each function through the hook that `choose` gives for its name.
    pub(crate) fn redirect_each(&self, choose: fn(&[u8]) -> Option<Hook>) -> Option<()> {
        let exports = &self.exports()?;
        self.rewrite(exports, || {
            let buckets = exports.buckets.iter();
            let indices = buckets.flat_map(|&first| exports.bucket(first));
            indices.filter_map(|index| Some((index, choose(exports.function(index)?)?)))
        })
    }

    /// Changes the addresses in the symbol table, all or none. The loader's own `la_symbind` would miss
    /// each caller that takes a function's address or is built with `-fno-plt`, as conda's Python and
    /// Rust programs are.
    fn rewrite<I: Iterator<Item = (usize, Hook)>>(
        &self,
        exports: &Exports,
        chosen: impl Fn() -> I,
    ) -> Option<()> {
        const PT_LOAD: u32 = 1;
        const WRITE: usize = 2;
        let table = exports.symbols as usize - self.base;
        let holds_table = |segment: &&Segment| {
            segment.kind == PT_LOAD && table.wrapping_sub(segment.address) < segment.size
        };
        let segment = self.segments().iter().find(holds_table)?;
        // SAFETY: The index comes from the hash table.
        let value_of = |index: usize| unsafe { &raw mut (*exports.symbols.add(index)).value };
        // SAFETY: The symbol is a function, and the table of hooks chose a hook of its type.
        let stub_of = |(index, hook)| unsafe { hooks::stub(self.base + *value_of(index), hook) };
        if !chosen().all(|function| stub_of(function).is_some()) {
            return None;
        }
        self.protect(segment, WRITE)?;
        for (index, hook) in chosen() {
            if let Some(stub) = stub_of((index, hook)) {
                // SAFETY: The segment is a writable private copy, and nothing is bound to it yet.
                unsafe { value_of(index).write(stub.wrapping_sub(self.base)) };
            }
        }
        self.protect(segment, 0);
        Some(())
    }

    /// Gives a segment its own permissions and `more`.
    fn protect(&self, segment: &Segment, more: usize) -> Option<usize> {
        // ELF and the kernel order the three bits differently.
        let own = (segment.flags.reverse_bits() >> 29) as usize;
        let start = self.base + segment.address;
        // Only the machine's own page size, or a multiple of it, is accepted.
        [0x1000, 0x4000, 0x1_0000].iter().find_map(|page: &usize| {
            let slack = start & (page - 1);
            // SAFETY: The pages are the segment's, and they lose no permission that it needs.
            unsafe {
                call(
                    Call::Mprotect,
                    [start - slack, segment.size + slack, own | more],
                )
            }
        })
    }
}
