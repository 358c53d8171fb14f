//! The listings of `inspect --lines`, for a terminal and as JSON.

use super::json::Document;
use super::verbosity::at_most;
use super::{Paths, inert};
use crate::base::file_name;
use crate::binaries::report::Counts;
use crate::binaries::{CodeLocation, Routine, Stretch, demangle, short_function};
use crate::source_view::{HotLine, Instruction, Listing, State};
use schemars::JsonSchema;
use serde::Serialize;
use std::io::{self, Write};
use std::ops::Range;

pub(crate) fn human(out: &mut dyn Write, listings: &[Listing], paths: &Paths) -> io::Result<()> {
    for (index, listing) in listings.iter().enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        heading(out, listing, paths)?;
        hottest(out, listing)?;
        match &listing.instructions {
            Some(instructions) => interleaved(out, listing, instructions)?,
            None => ranges(out, listing)?,
        }
    }
    Ok(())
}

fn ranges(out: &mut dyn Write, listing: &Listing) -> io::Result<()> {
    if listing.lines.stretches.is_empty() {
        return Ok(());
    }
    if listing.counts.is_some() {
        writeln!(out, "  {:11}{COLUMNS}", "")?;
    }
    let margin = |addresses: &Range<u64>| {
        format!(
            "{:04x}-{:04x}  {}",
            addresses.start,
            addresses.end,
            columns(listing, addresses)
        )
    };
    for stretch in &listing.lines.stretches {
        source(out, listing, stretch, &margin(&stretch.addresses))?;
    }
    for routine in &listing.lines.routines {
        writeln!(
            out,
            "  {}{}",
            margin(&routine.addresses),
            routine_line(routine)
        )?;
    }
    Ok(())
}

fn routine_line(routine: &Routine) -> String {
    format!("(the compiler's own {})", inert(&routine.name))
}

const COLUMNS: &str = " samples      executed";

fn numbers(counts: Counts) -> String {
    let [samples, executed] = [counts.samples, counts.executed]
        .map(|count| count.map_or("-".into(), |count| count.to_string()));
    format!("{samples:>8}  {executed:>12}  ")
}

/// Empty unless the listing is from a report with numbers.
fn columns(listing: &Listing, addresses: &Range<u64>) -> String {
    match listing.counts {
        Some(_) => numbers(listing.counts_in(addresses)),
        None => String::new(),
    }
}

fn hottest(out: &mut dyn Write, listing: &Listing) -> io::Result<()> {
    let lines = listing.hottest_lines();
    let Some(counts) = &listing.counts else {
        if listing.binary.profile.is_some() {
            writeln!(
                out,
                "  no numbers for its lines; profile it with `ncu --set full`"
            )?;
        }
        return Ok(());
    };
    if lines.is_empty() {
        return Ok(());
    }
    let total = listing.counts_in(&listing.lines.extent);
    let has_samples = total.samples > Some(0);
    let weight = |counts: Counts| {
        if has_samples {
            counts.samples
        } else {
            counts.executed
        }
        .unwrap_or(0) as f64
    };
    let measure = if has_samples {
        "stall samples"
    } else {
        "instructions executed"
    };
    let launches = if counts.launches == 1 {
        "1 launch".into()
    } else {
        format!("{} launches", counts.launches)
    };
    writeln!(out, "\n  hottest lines, by {measure} in {launches}")?;
    writeln!(out, "  share      {COLUMNS}")?;
    let mut rows: Vec<(Counts, String)> = lines
        .iter()
        .map(|line| (line.counts, source_line(listing, line.place)))
        .collect();
    let routines = listing.lines.routines.iter();
    rows.extend(
        routines.map(|routine| (listing.counts_in(&routine.addresses), routine_line(routine))),
    );
    rows.retain(|(counts, _)| counts.samples.max(counts.executed) > Some(0));
    rows.sort_by_key(|&(counts, _)| std::cmp::Reverse(counts));
    for (counts, text) in rows.into_iter().take(at_most(5)) {
        let share = 100.0 * weight(counts) / weight(total).max(1.0);
        writeln!(out, "  {share:>4.0}%      {}{text}", numbers(counts))?;
    }
    writeln!(out)
}

fn heading(out: &mut dyn Write, listing: &Listing, paths: &Paths) -> io::Result<()> {
    let binary = listing.binary;
    let function = listing.function;
    let code = listing.image.code;
    writeln!(out, "{}", inert(&demangle(&function.mangled)))?;
    let path = paths.show_member(&binary.path, binary.member.as_deref());
    let symbol = function
        .symbol_index
        .map_or(String::new(), |index| format!(", symbol {index}"));
    let registers = function
        .registers
        .map_or(String::new(), |count| format!(", {count} registers"));
    writeln!(out, "  in {}, {code}{symbol}{registers}", inert(&path))?;
    for (path, state) in listing.text.files() {
        let state = match state {
            State::Shown => "",
            State::NotFound => " (not found)",
            State::Changed => " (changed since the build, so its text is left out)",
        };
        writeln!(out, "  from {}{state}", inert(&paths.show(path.as_ref())))?;
    }
    if listing
        .lines
        .routine_at(listing.lines.extent.start)
        .is_some()
    {
        writeln!(
            out,
            "  this is the compiler's own function, which has no source"
        )?;
    } else if listing.lines.stretches.is_empty() {
        writeln!(
            out,
            "  no line information; `lineinfo-lint why` gives the cause"
        )?;
    }
    Ok(())
}

fn source(
    out: &mut dyn Write,
    listing: &Listing,
    stretch: &Stretch,
    margin: &str,
) -> io::Result<()> {
    writeln!(out, "  {margin}{}", source_line(listing, &stretch.place))?;
    for (callee, call) in stretch.places().zip(&stretch.inlined_at) {
        let name = short_function(callee.function.as_deref().unwrap_or("code"), at_most(80));
        let indent = " ".repeat(margin.len());
        let name = inert(&name);
        writeln!(
            out,
            "  {indent}  {name} inlined at {}",
            source_line(listing, call)
        )?;
    }
    Ok(())
}

fn source_line(listing: &Listing, place: &CodeLocation) -> String {
    let text = listing.text.at(place).unwrap_or_default().trim_start();
    inert(format!("{}:{}  {text}", file_name(&place.file.path), place.line).trim_end()).into_owned()
}

fn interleaved(
    out: &mut dyn Write,
    listing: &Listing,
    instructions: &[Instruction],
) -> io::Result<()> {
    let counts = |instruction: &Instruction| instruction.live.clone().unwrap_or_default();
    let classes = instructions.first().map(counts).unwrap_or_default();
    if classes.is_empty() {
        writeln!(
            out,
            "  no live registers: this nvdisasm does not count them for this cubin"
        )?;
    } else {
        let column = |class: &String| format!("{:>6}", inert(class));
        let names: String = classes.keys().map(column).collect();
        writeln!(out, "    live{names}")?;
    }
    let mut shown = None;
    for instruction in instructions {
        let address = instruction.address;
        let stretch = listing.lines.at(address);
        let routine = listing.lines.routine_at(address);
        let holder = stretch
            .map(|stretch| stretch.addresses.start)
            .or(routine.map(|routine| routine.addresses.start));
        match (stretch, routine) {
            _ if holder == shown => {}
            (None, Some(routine)) => writeln!(
                out,
                "  {}{}",
                columns(listing, &routine.addresses),
                routine_line(routine)
            )?,
            (Some(stretch), _) => {
                source(out, listing, stretch, &columns(listing, &stretch.addresses))?
            }
            (None, None) => writeln!(out, "  (no line)")?,
        }
        shown = holder;
        if let Some(label) = &instruction.label {
            writeln!(out, "    {}:", inert(label))?;
        }
        let live: String = counts(instruction)
            .values()
            .map(|count| format!("{count:>6}"))
            .collect();
        writeln!(out, "    {address:04x}{live}  {}", inert(&instruction.text))?;
    }
    Ok(())
}

/// Part of the JSON contract, like the types of `json`.
#[derive(Serialize, JsonSchema)]
pub(crate) struct Listed<'a> {
    #[serde(flatten)]
    document: Document,
    listings: Vec<JsonListing<'a>>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Listing")]
pub(super) struct JsonListing<'a> {
    name: String,
    mangled: &'a str,
    kernel: bool,
    path: String,
    member: Option<&'a str>,
    arch: String,
    symbol_index: Option<u32>,
    registers: Option<u32>,
    start: u64,
    end: u64,
    files: Vec<JsonFile<'a>>,
    lines: Vec<Line<'a>>,
    /// The compiler's own functions inside this one, which have no source.
    routines: Vec<JsonRoutine<'a>>,
    /// The user's lines that have a number, the hottest first. Inlined library code counts toward its caller.
    hottest: Vec<JsonHotLine<'a>>,
    instructions: Option<&'a [Instruction]>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "File")]
struct JsonFile<'a> {
    file: &'a str,
    source: State,
}

#[derive(Serialize, JsonSchema)]
struct Line<'a> {
    start: u64,
    end: u64,
    #[serde(flatten)]
    place: Location<'a>,
    inlined_at: Vec<Location<'a>>,
    #[serde(flatten)]
    counts: JsonCounts,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Routine")]
struct JsonRoutine<'a> {
    start: u64,
    end: u64,
    name: &'a str,
    #[serde(flatten)]
    counts: JsonCounts,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "HotLine")]
struct JsonHotLine<'a> {
    #[serde(flatten)]
    place: Location<'a>,
    #[serde(flatten)]
    counts: JsonCounts,
}

#[derive(Serialize, JsonSchema)]
struct JsonCounts {
    /// The instructions that warps executed, in all launches. Null unless a report measured them.
    executed: Option<u64>,
    /// The warp stall samples, in all launches. Null unless a report measured them.
    samples: Option<u64>,
}

impl From<Counts> for JsonCounts {
    fn from(Counts { executed, samples }: Counts) -> Self {
        Self { executed, samples }
    }
}

#[derive(Serialize, JsonSchema)]
struct Location<'a> {
    file: &'a str,
    line: u64,
    text: Option<&'a str>,
    function: Option<&'a str>,
}

pub(crate) fn json(
    out: &mut dyn Write,
    document: Document,
    listings: &[Listing],
    paths: &Paths,
) -> io::Result<()> {
    let listings = listings
        .iter()
        .map(|listing| function(listing, paths))
        .collect();
    super::write_json(out, &Listed { document, listings })
}

pub(super) fn function<'a>(listing: &'a Listing, paths: &Paths) -> JsonListing<'a> {
    let Listing {
        binary,
        image,
        function,
        lines,
        text,
        instructions,
        ..
    } = listing;
    let location = |place: &'a CodeLocation| Location {
        file: &place.file.path,
        line: place.line,
        text: text.at(place),
        function: place.function.as_deref(),
    };
    let line = |stretch: &'a Stretch| Line {
        start: stretch.addresses.start,
        end: stretch.addresses.end,
        place: location(&stretch.place),
        inlined_at: stretch.inlined_at.iter().map(location).collect(),
        counts: listing.counts_in(&stretch.addresses).into(),
    };
    let routine = |routine: &'a Routine| JsonRoutine {
        start: routine.addresses.start,
        end: routine.addresses.end,
        name: &routine.name,
        counts: listing.counts_in(&routine.addresses).into(),
    };
    let hot_line = |line: HotLine<'a>| JsonHotLine {
        place: location(line.place),
        counts: line.counts.into(),
    };
    JsonListing {
        name: demangle(&function.mangled),
        mangled: &function.mangled,
        kernel: function.kernel,
        path: paths.show(&binary.path),
        member: binary.member.as_deref(),
        arch: image.code.arch.to_string(),
        symbol_index: function.symbol_index,
        registers: function.registers,
        start: lines.extent.start,
        end: lines.extent.end,
        files: text
            .files()
            .map(|(file, source)| JsonFile { file, source })
            .collect(),
        lines: lines.stretches.iter().map(line).collect(),
        routines: lines.routines.iter().map(routine).collect(),
        hottest: listing.hottest_lines().into_iter().map(hot_line).collect(),
        instructions: instructions.as_deref(),
    }
}
