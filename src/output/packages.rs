//! The table that sums up a package: a row for each library.

use super::verbosity::{at_most, is_quiet};
use super::{Paths, inert};
use crate::base::listed;
use crate::check::Analysis;
use crate::gpu::Code;
use crate::rules::verdict::LineState;
use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::io::{self, Write};

#[derive(Default)]
struct LibraryRow<'a> {
    /// Whether each kernel has lines for every GPU.
    kernels: FxHashMap<&'a str, bool>,
    codes: BTreeSet<(bool, Code)>,
}

pub(super) fn write(out: &mut dyn Write, analysis: &Analysis, paths: &Paths) -> io::Result<()> {
    if is_quiet() {
        return Ok(());
    }
    let mut packages = IndexMap::<_, IndexMap<&str, LibraryRow>>::new();
    for verdict in analysis.kernels.iter().map(|kernel| &kernel.verdict) {
        let binary = verdict.binary;
        let (Some(packaged), Some(member)) = (&binary.packaged, &binary.member) else {
            continue;
        };
        let object = packaged.object.as_deref().unwrap_or_default();
        let library = member
            .strip_suffix(object)
            .unwrap_or(member)
            .trim_end_matches('/');
        let row = packages
            .entry(binary.path.as_os_str())
            .or_default()
            .entry(library)
            .or_default();
        *row.kernels.entry(&verdict.function.mangled).or_insert(true) &=
            matches!(verdict.lines, LineState::Whole);
        row.codes.extend(
            verdict
                .module
                .codes()
                .map(|code| (code.kind != crate::gpu::CodeKind::Cubin, code)),
        );
    }
    for (path, mut rows) in packages {
        rows.sort_by_cached_key(|_, row| std::cmp::Reverse(row.kernels.len()));
        let title = inert(&paths.show(path.as_ref())).into_owned();
        let most = at_most(20);
        let width = rows
            .keys()
            .take(most)
            .map(|name| name.chars().count())
            .max()
            .unwrap_or(0)
            .clamp(7, 200);
        writeln!(
            out,
            "{title}:\n  {:width$}  kernels  with lines  architectures",
            "library"
        )?;
        for (name, row) in rows.iter().take(most) {
            let count = row.kernels.len();
            let with_lines = row.kernels.values().filter(|has| **has).count();
            let codes = listed(row.codes.iter().map(|(_, code)| code), at_most(10));
            writeln!(
                out,
                "  {:width$}  {count:7}  {with_lines:10}  {codes}",
                inert(name)
            )?;
        }
        if rows.len() > most {
            writeln!(
                out,
                "  and {} more; `--verbose` lists all",
                rows.len() - most
            )?;
        }
        writeln!(out)?;
    }
    Ok(())
}
