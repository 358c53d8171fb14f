//! Finds the cubins that have a function, as the selected GPUs load them.

use crate::base::{Error, Reason, Result, listed};
use crate::binaries::{self, Binary, Function, Image, Module, Profile, Reopened};
use crate::gpu::{Capability, CodeKind, best_for};
use crate::load::{self, Facts, Input};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeSet;

/// An image and its functions that were searched for.
pub(crate) struct Match<'a> {
    pub input: &'a Input,
    pub binary: &'a Binary,
    /// The number of earlier members of its archive that have the same name.
    namesakes: usize,
    pub module: &'a Module,
    pub image: &'a Image,
    pub(super) slot: (usize, usize),
    pub functions: Vec<&'a Function>,
}

#[derive(Default)]
pub(super) struct Search<'a> {
    pub is_known: bool,
    pub cubins: Vec<Match<'a>>,
    /// An error for each binary that has the function but no cubin for it.
    pub faults: Vec<Error>,
}

impl Match<'_> {
    /// Opens the binary of `matches` once, and passes each image to `read`.
    pub(crate) fn open<'m, 'f>(
        matches: &'m [Match<'f>],
        mut read: impl FnMut(&'m Match<'f>, Result<&[u8]>),
    ) {
        Self::reopen(matches, |found, reopened| {
            read(
                found,
                reopened.and_then(|binary| binary.image(found.slot.0, found.slot.1)),
            )
        });
    }

    pub(super) fn reopen<'m, 'f>(
        matches: &'m [Match<'f>],
        mut read: impl FnMut(&'m Match<'f>, Result<&mut Reopened>),
    ) {
        for group in matches.chunk_by(|a, b| std::ptr::eq(a.binary, b.binary)) {
            let result = load::reopen(group[0].binary, group[0].namesakes, |reopened| {
                for found in group {
                    read(found, Ok(reopened));
                }
            });
            result.unwrap_or_else(|error| read(&group[0], Err(error)));
        }
    }

    pub(crate) fn locate(&self, error: Error) -> Error {
        error
            .in_member(self.binary.member.as_deref())
            .in_file(&self.binary.path)
    }
}

impl<'f> Search<'f> {
    /// Keeps the cubins that `gpus` load, or all if there is none. `name` is for messages.
    pub(super) fn of(
        facts: &'f Facts,
        name: &str,
        gpus: &[Capability],
        is_wanted: impl Fn(&str) -> bool,
    ) -> Self {
        let mut search = Self::default();
        for matches in by_binary(facts, is_wanted) {
            search.add(matches, name, gpus);
        }
        search
    }

    fn add(&mut self, mut matches: Vec<Match<'f>>, name: &str, gpus: &[Capability]) {
        let is_cubin = |found: &Match| found.image.code.kind == CodeKind::Cubin;
        let mut give_up = |why: String| {
            self.faults
                .push(matches[0].locate(Error::new(Reason::NotListed, why)))
        };
        if gpus.is_empty() && !matches.iter().any(is_cubin) {
            give_up(format!(
                "`{name}` is only in PTX, which has no instruction addresses; build it for an `sm_` architecture"
            ));
        }
        for &gpu in gpus {
            let picked = || matches.iter().filter(|found| is_picked(found, gpu));
            if picked().next().is_none() {
                let codes: BTreeSet<_> = matches.iter().map(|found| found.image.code).collect();
                let codes = listed(codes, 8);
                give_up(format!(
                    "`{name}` has no code that loads on {gpu}; it is built for {codes}"
                ));
            } else if !picked().any(is_cubin) {
                give_up(format!(
                    "{gpu} compiles `{name}` from PTX, which has no instruction addresses; build it for {gpu}"
                ));
            }
        }
        let is_wanted =
            |found: &Match| gpus.is_empty() || gpus.iter().any(|&gpu| is_picked(found, gpu));
        // A report without cubins has only the kernel names. Its reader has already reported that.
        matches.retain(|found| is_cubin(found) && found.image.stored_bytes > 0 && is_wanted(found));
        self.is_known = true;
        self.cubins.append(&mut matches);
    }
}

/// The matches of each binary that has some.
fn by_binary(facts: &Facts, is_wanted: impl Fn(&str) -> bool) -> Vec<Vec<Match<'_>>> {
    let mut all = Vec::new();
    for input in &facts.inputs {
        let mut seen = FxHashMap::<_, usize>::default();
        for binary in &input.binaries {
            let count = seen.entry((&binary.path, &binary.member)).or_default();
            // Outside an archive, a repeated binary is the same file, found twice.
            let namesakes = if binary.member.is_some() { *count } else { 0 };
            *count += 1;
            all.push(matches(input, binary, namesakes, &is_wanted));
        }
    }
    all.retain(|matches| !matches.is_empty());
    all
}

/// Every cubin and every piece of PTX that has a function.
pub(crate) fn all_images(facts: &Facts) -> Vec<Match<'_>> {
    let all = by_binary(facts, |_| true).into_iter().flatten();
    all.filter(|found| found.image.stored_bytes > 0).collect()
}

fn is_picked(found: &Match, gpu: Capability) -> bool {
    let codes = found.module.codes();
    best_for(gpu, codes.filter(|code| code.kind != CodeKind::Lto)) == Some(found.image.code)
}

fn matches<'f>(
    input: &'f Input,
    binary: &'f Binary,
    namesakes: usize,
    is_wanted: impl Fn(&str) -> bool,
) -> Vec<Match<'f>> {
    let mut matches = Vec::new();
    for (module_index, module) in binary.modules.iter().enumerate() {
        for (index, image) in module.images.iter().enumerate() {
            let functions = image
                .functions()
                .iter()
                .filter(|function| is_wanted(&function.mangled))
                .collect();
            matches.push(Match {
                input,
                binary,
                namesakes,
                module,
                image,
                slot: (module_index, index),
                functions,
            });
        }
    }
    // A device-linked program also contains its relocatable inputs, whose code never runs.
    let linked: FxHashSet<&str> = matches
        .iter()
        .filter(|found| !found.module.relocatable)
        .flat_map(|found| found.functions.iter().map(|&function| &*function.mangled))
        .collect();
    for found in matches.iter_mut().filter(|found| found.module.relocatable) {
        found
            .functions
            .retain(|function| !linked.contains(&*function.mangled));
    }
    if let Some(profile) = &binary.profile {
        keep_launched(&mut matches, profile);
    }
    matches.retain(|found| !found.functions.is_empty());
    matches
}

/// Several cubins of a report can have a kernel. If it ran from one of them, the other copies are left out.
fn keep_launched(matches: &mut [Match], profile: &Profile) {
    let launches = profile.launches.iter();
    let launched: FxHashSet<(&str, usize)> = launches
        .map(|launch| (&*launch.mangled, launch.module))
        .collect();
    let names: FxHashSet<&str> = launched.iter().map(|&(name, _)| name).collect();
    for found in matches {
        let module = found.slot.0;
        found.functions.retain(|function| {
            !names.contains(&*function.mangled) || launched.contains(&(&*function.mangled, module))
        });
    }
}

/// The error for a name that no function of `facts` has.
pub(crate) fn unknown_name(facts: &Facts, name: &str) -> Error {
    let symbols: BTreeSet<_> = facts
        .functions()
        .map(|function| &*function.mangled)
        .collect();
    let message = format!(
        "no kernel or device function is named `{name}`{}",
        binaries::near_names(name, symbols)
    );
    let path = facts
        .binaries()
        .next()
        .map_or(".".as_ref(), |binary| binary.path.as_path());
    Error::new(Reason::NotListed, message).in_file(path)
}
