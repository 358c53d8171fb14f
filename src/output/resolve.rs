//! What `resolve` adds to a log, and its summary.

use super::verbosity::{at_most, is_quiet};
use super::{Paths, inert};
use crate::base::counted;
use crate::binaries::{CodeLocation, demangle, short_function};
use crate::source_view::{
    AddressAnswer, AddressCandidate, LogStyle, Mismatch, Resolution, ResolvedAddress, Verification,
};
use indexmap::IndexSet;
use quick_xml::escape::escape;
use std::io::{self, Write};

/// The text to insert, such as ` in a.cu:2 (put(float*)), inlined at a.cu:7`. For candidates, the reason to refuse.
pub(crate) fn position(answer: &AddressAnswer, style: LogStyle, paths: &Paths) -> String {
    let text = match (answer, style) {
        (AddressAnswer::Line(address), LogStyle::Xml) => elements(address, paths),
        (AddressAnswer::Line(address), LogStyle::Text) => {
            format!(" in {}", chain(address.places(), paths))
        }
        (AddressAnswer::Callers(address), _) => {
            format!(", inlined at {}", chain(address.places().skip(1), paths))
        }
        (AddressAnswer::Toolkit(name), LogStyle::Xml) => {
            format!("<note>{}</note>", escape(toolkit(name)))
        }
        (AddressAnswer::Toolkit(name), LogStyle::Text) => format!(" in {}", toolkit(name)),
        (AddressAnswer::Candidates(all), _) => candidates(all, paths),
    };
    inert(&text).into_owned()
}

fn toolkit(name: &str) -> String {
    let name = short_function(name, at_most(80));
    format!("{name}, which is the compiler's or the driver's own function and has no source")
}

fn chain<'a>(places: impl Iterator<Item = &'a CodeLocation>, paths: &Paths) -> String {
    let places: Vec<String> = places.map(|place| location(place, paths)).collect();
    places.join(", inlined at ")
}

fn location(place: &CodeLocation, paths: &Paths) -> String {
    let position = format!("{}:{}", paths.show(place.file.path.as_ref()), place.line);
    match &place.function {
        Some(name) => format!("{position} ({})", short_function(name, at_most(80))),
        None => position,
    }
}

/// The first two elements are those that the sanitizer writes for a build with lines.
fn elements(address: &ResolvedAddress, paths: &Paths) -> String {
    let element = |place: &CodeLocation| {
        let path = escape(paths.show(place.file.path.as_ref()));
        format!("<path>{path}</path><line>{}</line>", place.line)
    };
    let mut all = address.places().map(element);
    let own = all.next().unwrap_or_default();
    all.fold(own, |text, caller| {
        format!("{text}<inlinedAt>{caller}</inlinedAt>")
    })
}

fn candidates(all: &[AddressCandidate], paths: &Paths) -> String {
    let shown = |one: &AddressCandidate| {
        let (path, member) = &*one.binary;
        let binary = paths.show_member(path, member.as_deref());
        let line = match one.address.stretch() {
            Some(_) => chain(one.address.places(), paths),
            None => "no line".into(),
        };
        format!("{line} for {} in {binary}", one.arch)
    };
    let distinct: IndexSet<String> = all.iter().map(shown).collect();
    let mut lines: Vec<String> = distinct.iter().take(at_most(8)).cloned().collect();
    if lines.len() < distinct.len() {
        lines.push(format!("{} more", distinct.len() - lines.len()));
    }
    let step = if all.iter().any(|one| one.arch != all[0].arch) {
        "pass `--gpu` with the GPU that it ran on"
    } else {
        "give the function's full name, or only the file that ran"
    };
    format!("it is {}; {step}", lines.join("; or "))
}

pub(crate) fn verification(out: &mut dyn Write, verification: &Verification) -> io::Result<()> {
    let mut unresolvable = 0;
    for (mismatch, functions) in &verification.mismatches {
        let cause = match mismatch {
            Mismatch::OtherCode => {
                "the kept build has other machine code; build both from the same source, with the same compiler and flags"
            }
            Mismatch::OtherArchitecture => "the kept build lacks this architecture",
            Mismatch::Missing => "the kept build lacks the function",
            Mismatch::NoLines => {
                "the kept build has no line information; build it with `-lineinfo`"
            }
            Mismatch::OnlyPtx => {
                "it is shipped with no machine code, so the driver compiles it; build it for an `sm_` architecture"
            }
        };
        writeln!(
            out,
            "cannot resolve {}: {cause}",
            counted(functions.len(), "function")
        )?;
        for (mangled, arch) in functions.iter().take(at_most(10)) {
            writeln!(
                out,
                "  {} for {arch}",
                inert(&short_function(&demangle(mangled), at_most(100)))
            )?;
        }
        if functions.len() > at_most(10) {
            writeln!(out, "  and {} more; `-v` lists them", functions.len() - 10)?;
        }
        unresolvable += functions.len();
    }
    let compared = counted(verification.compared, "function");
    if unresolvable > 0 {
        writeln!(
            out,
            "compared {compared}: the kept build cannot resolve {unresolvable}"
        )?;
    } else if verification.compared > 0 && !is_quiet() {
        writeln!(
            out,
            "compared {compared}: the kept build has the same machine code, with line information"
        )?;
    }
    Ok(())
}

pub(crate) fn summary(
    out: &mut dyn Write,
    outcome: &Resolution,
    is_compared: bool,
) -> io::Result<()> {
    outcome
        .late
        .iter()
        .try_for_each(|frame| writeln!(out, "{}", inert(frame)))?;
    let mut unlisted = outcome.unresolved;
    for (why, (first, count)) in outcome.refusals.iter().take(at_most(10)) {
        let more = if *count > 1 {
            format!(" and {} more", count - 1)
        } else {
            String::new()
        };
        writeln!(
            out,
            "could not resolve {}{more}: {}",
            inert(first),
            inert(why)
        )?;
        unlisted -= count;
    }
    if unlisted > 0 {
        writeln!(out, "could not resolve {unlisted} more")?;
    }
    if is_quiet() {
        return Ok(());
    }
    if outcome.resolved > 0 && !is_compared {
        writeln!(
            out,
            "assumed: the binary has the same machine code as the one that ran; `--ran BINARY` checks that"
        )?;
    }
    if outcome.foreign > 0 {
        writeln!(
            out,
            "skipped (no device function of the binary has the name): {} of the addresses",
            outcome.foreign
        )?;
    } else if outcome.resolved + outcome.unresolved == 0 {
        writeln!(out, "note: the log has no device address that lacks a line")?;
    }
    Ok(())
}
