//! Finds out whether a build with lines can resolve every function of the build that is shipped.

use super::search::{Match, all_images};
use crate::base::{Coverage, Error, Reason, Result};
use crate::binaries::{CodeGraph, Function, Module, Name, demangle};
use crate::gpu::libraries::is_toolkit_function;
use crate::gpu::{Code, CodeKind};
use crate::load::Facts;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Mismatch {
    OtherCode,
    OtherArchitecture,
    Missing,
    NoLines,
    /// The driver compiles it, so its machine code is in neither build.
    OnlyPtx,
}

#[derive(Default)]
pub(crate) struct Verification<'a> {
    /// Each architecture of a function counts.
    pub compared: usize,
    /// The mangled names of the shipped functions, each with its architecture.
    pub mismatches: BTreeMap<Mismatch, BTreeSet<(&'a str, Code)>>,
}

struct ComparedFunction<'a> {
    function: &'a Function,
    arch: Code,
    /// `None` for PTX.
    digest: Option<u64>,
}

pub(crate) fn verify<'a>(
    kept: &Facts,
    shipped: &'a Facts,
    coverage: &mut Coverage,
) -> Verification<'a> {
    let kept = functions_of(kept, coverage);
    let mut by_code = FxHashMap::<_, Vec<&Function>>::default();
    let mut archs = FxHashMap::<String, FxHashSet<Code>>::default();
    for one in &kept {
        by_code
            .entry((one.arch, one.digest))
            .or_default()
            .push(one.function);
        archs
            .entry(demangle(&one.function.mangled))
            .or_default()
            .insert(one.arch);
    }
    account_for_unlinked(shipped, coverage);
    let mut verification = Verification::default();
    for one in functions_of(shipped, coverage) {
        verification.compared += 1;
        let printed = demangle(&one.function.mangled);
        let name = Name::new(&printed);
        let alike = by_code.get(&(one.arch, one.digest)).into_iter().flatten();
        let has_lines = alike
            .filter(|twin| name.is_all_of(&twin.mangled))
            .map(|twin| twin.unit_has_lines)
            .max();
        let mismatch = match (has_lines, archs.get(&printed)) {
            _ if one.digest.is_none() => Mismatch::OnlyPtx,
            (Some(true), _) => continue,
            (Some(false), _) => Mismatch::NoLines,
            (None, Some(archs)) if archs.contains(&one.arch) => Mismatch::OtherCode,
            (None, Some(_)) => Mismatch::OtherArchitecture,
            (None, None) => Mismatch::Missing,
        };
        verification
            .mismatches
            .entry(mismatch)
            .or_default()
            .insert((&one.function.mangled, one.arch));
    }
    verification
}

/// Relocatable code and LTO IR get their final machine code only in a device link.
fn account_for_unlinked(shipped: &Facts, coverage: &mut Coverage) {
    for binary in shipped
        .binaries()
        .filter(|binary| binary.dependency.is_none())
    {
        // A linked program keeps its relocatable inputs. LTO IR in its data is linked when it runs.
        let mut modules = binary.modules.iter();
        let is_relocatable =
            !binary.modules.is_empty() && modules.clone().all(|module| module.relocatable);
        let has_only_ir = |module: &Module| module.codes().all(|code| code.kind == CodeKind::Lto);
        if is_relocatable || modules.any(|module| module.is_embedded && has_only_ir(module)) {
            let error = Error::new(
                Reason::NotListed,
                "its device code is not linked yet, so it was not compared; verify the program or library that links it",
            );
            coverage.cannot_check(
                error
                    .in_member(binary.member.as_deref())
                    .in_file(&binary.path),
            );
        }
    }
}

/// The user's own functions in each cubin, and in PTX that has no cubin beside it.
fn functions_of<'a>(facts: &'a Facts, coverage: &mut Coverage) -> Vec<ComparedFunction<'a>> {
    let mut images = all_images(facts);
    images.retain(|found| found.binary.dependency.is_none() && !found.module.relocatable);
    for found in &mut images {
        found.functions.retain(|function| {
            !function.embedded && !is_toolkit_function(&function.mangled, function.kernel)
        });
    }
    let (cubins, mut others): (Vec<Match>, Vec<Match>) = images
        .into_iter()
        .partition(|found| found.image.code.kind == CodeKind::Cubin);
    others.retain(|found| {
        found
            .module
            .codes()
            .all(|code| code.kind != CodeKind::Cubin)
    });
    let mut all = Vec::new();
    for found in &others {
        let arch = found.image.code;
        all.extend(found.functions.iter().map(|&function| ComparedFunction {
            function,
            arch,
            digest: None,
        }));
    }
    Match::open(&cubins, |found, bytes| {
        match bytes.and_then(|bytes| with_digests(found, bytes)) {
            Ok(functions) => all.extend(functions),
            Err(error) => coverage.cannot_check(found.locate(error)),
        }
    });
    all
}

fn with_digests<'a>(found: &Match<'a>, cubin: &[u8]) -> Result<Vec<ComparedFunction<'a>>> {
    let graph = CodeGraph::of(cubin)?;
    let compared = |&function: &&'a Function| ComparedFunction {
        function,
        arch: found.image.code,
        digest: graph.digest(function),
    };
    Ok(found.functions.iter().map(compared).collect())
}
