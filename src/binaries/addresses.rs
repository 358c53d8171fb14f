//! Maps the instruction addresses of a cubin's functions to source lines and inlined calls.
//!
//! A row of the line table covers the addresses from its own up to the next row's. A row of inlined
//! code also records the number of the row that is its call site. That row may be inlined too, so
//! following these numbers gives the whole chain of calls.

use super::cubin::Cubin;
use super::line_table::{Inlining, Row};
use super::{Function, NameBudget, SourceFile, c_text, damaged, demangle};
use crate::base::{Error, LISTED_PLACES, NAME_BYTES, Result};
use crate::gpu::libraries::{is_library_source, is_toolkit_function};
use rustc_hash::FxHashMap;
use std::ops::Range;
use std::rc::Rc;

pub(crate) struct FunctionLines {
    /// Offsets from the start of the function's section, which is how nvdisasm prints addresses.
    pub extent: Range<u64>,
    pub stretches: Vec<Stretch>,
    pub section: usize,
    pub routines: Vec<Routine>,
}

/// A function of the compiler's own, such as a division, that lies at the end of a kernel. It has no
/// source, although the line table runs on over it.
#[derive(Clone)]
pub(crate) struct Routine {
    pub addresses: Range<u64>,
    pub name: Rc<str>,
}

impl FunctionLines {
    pub(crate) fn routine_at(&self, address: u64) -> Option<&Routine> {
        self.routines
            .iter()
            .find(|routine| routine.addresses.contains(&address))
    }

    pub(crate) fn at(&self, address: u64) -> Option<&Stretch> {
        let next = self
            .stretches
            .partition_point(|stretch| stretch.addresses.end <= address);
        self.stretches
            .get(next)
            .filter(|stretch| stretch.addresses.contains(&address))
    }
}

/// Consecutive instructions that have the same source line and the same inlined calls.
pub(crate) struct Stretch {
    pub addresses: Range<u64>,
    pub place: CodeLocation,
    /// The call sites through which this code was inlined, innermost first.
    pub inlined_at: Vec<CodeLocation>,
}

impl Stretch {
    /// Its own line, and then those of its callers.
    pub(crate) fn places(&self) -> impl Iterator<Item = &CodeLocation> {
        [&self.place].into_iter().chain(&self.inlined_at)
    }

    /// The innermost line that is not in a library's header.
    pub(crate) fn users_place(&self) -> &CodeLocation {
        let own = self
            .places()
            .find(|place| !is_library_source(&place.file.path));
        own.or(self.places().last()).unwrap_or(&self.place)
    }
}

#[derive(PartialEq)]
pub(crate) struct CodeLocation {
    pub file: Rc<SourceFile>,
    pub line: u64,
    /// The inlined function that the line belongs to.
    pub function: Option<Rc<str>>,
}

/// Returns the line information of each of `functions`, which must come from the cubin in `bytes`.
pub(crate) fn lines(bytes: &[u8], functions: &[&Function]) -> Result<Vec<FunctionLines>> {
    let cubin = Cubin::parse(bytes)?;
    let extents = functions
        .iter()
        .map(|function| cubin.extent(function))
        .collect::<Result<Vec<_>, _>>()?;
    let mut sections: FxHashMap<usize, Vec<Row>> = extents
        .iter()
        .map(|(section, _)| (*section, Vec::new()))
        .collect();
    let mut kept = 0;
    let files = cubin
        .line_table()?
        .walk(&NameBudget::for_file(bytes), |row| {
            if kept <= LISTED_PLACES
                && let Some(rows) = sections.get_mut(&row.section)
            {
                kept += 1;
                rows.push(row);
            }
        })?;
    let mut reader = AddressReader {
        files: files.into_iter().map(Rc::new).collect(),
        strings: cubin.section(".debug_str")?,
        names: FxHashMap::default(),
        spent: 0,
    };
    reader.spend(kept)?;
    let mut lines = Vec::with_capacity(extents.len());
    let all_routines = routines_in(&cubin, bytes)?;
    for (section, extent) in extents {
        let mut routines = all_routines.get(&section).cloned().unwrap_or_default();
        reader.spend(routines.len())?;
        routines.retain(|routine| extent.contains(&routine.addresses.start));
        let mut stretches = Vec::new();
        let mut start = extent.start;
        let gaps = routines.iter().map(|routine| routine.addresses.clone());
        for gap in gaps.chain(std::iter::once(extent.end..extent.end)) {
            if start < gap.start {
                reader.spend(sections[&section].len() / 64)?;
                stretches.extend(reader.stretches(&sections[&section], &(start..gap.start))?);
            }
            start = start.max(gap.end);
        }
        lines.push(FunctionLines {
            routines,
            extent,
            stretches,
            section,
        });
    }
    Ok(lines)
}

/// By their sections. Each list is sorted.
fn routines_in(cubin: &Cubin, bytes: &[u8]) -> Result<FxHashMap<usize, Vec<Routine>>> {
    let mut all = FxHashMap::<usize, Vec<Routine>>::default();
    for (_, function) in cubin.functions(&NameBudget::for_file(bytes))? {
        if !function.embedded {
            continue;
        }
        let name = demangle(&function.mangled);
        if is_toolkit_function(&name, false) {
            let (section, addresses) = cubin.extent(&function)?;
            all.entry(section).or_default().push(Routine {
                addresses,
                name: name.into(),
            });
        }
    }
    for routines in all.values_mut() {
        routines.sort_by_key(|routine| routine.addresses.start);
    }
    Ok(all)
}

struct AddressReader<'a> {
    files: Vec<Rc<SourceFile>>,
    strings: &'a [u8],
    names: FxHashMap<usize, Rc<str>>,
    spent: usize,
}

impl AddressReader<'_> {
    fn spend(&mut self, places: usize) -> Result<()> {
        self.spent += places;
        if self.spent > LISTED_PLACES {
            let limit = format!("{LISTED_PLACES} source locations");
            return Err(Error::limit("the listing", limit));
        }
        Ok(())
    }

    fn stretches(&mut self, rows: &[Row], extent: &Range<u64>) -> Result<Vec<Stretch>> {
        let mut stretches = Vec::<Stretch>::new();
        for (index, row) in rows.iter().enumerate() {
            // A row with the same address as the next row covers no instruction. Such rows record
            // the call sites of inlined code.
            let end = rows
                .get(index + 1)
                .map_or(extent.end, |next| next.offset.min(extent.end));
            let addresses = row.offset.max(extent.start)..end;
            if addresses.is_empty() {
                continue;
            }
            let Some(place) = self.place(row)? else {
                continue;
            };
            let inlined_at = self.calls(rows, index)?;
            match stretches.last_mut() {
                Some(last)
                    if last.addresses.end == addresses.start
                        && last.place == place
                        && last.inlined_at == inlined_at =>
                {
                    last.addresses.end = end
                }
                _ => stretches.push(Stretch {
                    addresses,
                    place,
                    inlined_at,
                }),
            }
        }
        Ok(stretches)
    }

    /// Returns the call sites of the row at `index`, innermost first.
    ///
    /// Row numbers restart in each sequence, so a call site is found by its distance from the
    /// current row. The distance must be positive, so the loop ends even on a damaged table.
    fn calls(&mut self, rows: &[Row], mut index: usize) -> Result<Vec<CodeLocation>> {
        let mut calls = Vec::new();
        while let Some(Inlining { call_site, .. }) = rows[index].inlining {
            let back = rows[index].number.saturating_sub(call_site);
            if back == 0 || back > index {
                let message = "an inlined row of the line table has an invalid call site";
                return Err(damaged(message));
            }
            index -= back;
            calls.extend(self.place(&rows[index])?);
        }
        Ok(calls)
    }

    fn place(&mut self, row: &Row) -> Result<Option<CodeLocation>> {
        self.spend(1)?;
        let Some(file) = row.file else {
            return Ok(None);
        };
        if row.line == 0 {
            return Ok(None);
        }
        let name = row.inlining.map(|inlining| self.name(inlining.name));
        let function = name.transpose()?.filter(|name| !name.is_empty());
        Ok(Some(CodeLocation {
            file: self.files[file].clone(),
            line: row.line,
            function,
        }))
    }

    fn name(&mut self, offset: usize) -> Result<Rc<str>> {
        if let Some(name) = self.names.get(&offset) {
            return Ok(name.clone());
        }
        let rest = self.strings.get(offset..).unwrap_or_default();
        let name = demangle(&c_text(&rest[..rest.len().min(NAME_BYTES)]));
        // nvcc puts the functions that are local to a file in a namespace of its own.
        let name: Rc<str> = regex::regex!(r"\b_INTERNAL_\w+::")
            .replace_all(&name, "")
            .into();
        self.spend(name.len() / size_of::<CodeLocation>())?;
        self.names.insert(offset, name.clone());
        Ok(name)
    }
}
