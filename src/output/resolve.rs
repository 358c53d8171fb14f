//! What `resolve` adds to a log, and its summary.

use super::verbosity::{at_most, is_quiet};
use super::{Paths, inert};
use crate::base::shortened;
use crate::binaries::CodeLocation;
use crate::source_view::{Resolution, ResolvedAddress};
use std::io::{self, Write};

/// For example, `in a.cu:2 (put(float*)), inlined at a.cu:7`.
pub(crate) fn position(site: &ResolvedAddress, paths: &Paths) -> String {
    let places = site
        .stretch()
        .into_iter()
        .flat_map(|stretch| [&stretch.place].into_iter().chain(&stretch.inlined_at));
    format!(
        "in {}",
        inert(
            &places
                .map(|place| location(place, paths))
                .collect::<Vec<_>>()
                .join(", inlined at ")
        )
    )
}

fn location(place: &CodeLocation, paths: &Paths) -> String {
    let function = place
        .function
        .as_ref()
        .map(|name| format!(" ({})", shortened(name, at_most(80))));
    format!(
        "{}:{}{}",
        paths.show(place.file.path.as_ref()),
        place.line,
        function.unwrap_or_default()
    )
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
