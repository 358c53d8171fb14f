//! The places where a flag could be added, best first.

use super::{Project, trace::Site};
use crate::base::text::{Span, Word};
use crate::builds::{Build, Command};
use indexmap::IndexMap;
use regex::Regex;
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};

pub struct Candidate<'a> {
    /// The empty span at which to insert.
    pub at: Span,
    /// The assignment that it ends, if it is not in the command itself.
    pub site: Option<&'a Site>,
    /// The commands that need the flag and would get it.
    pub reaches: Vec<usize>,
    /// Whether it lies in one arm of a conditional whose other arm has `-G`.
    pub avoids_debug_arm: bool,
    reaches_debug_compile: bool,
}

/// Where a maintainer would look for compiler flags, best first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    CudaFlags,
    Flags,
    DefaultFlags,
    Recipe,
    Compiler,
    Other,
}

impl Candidate<'_> {
    fn fit(&self) -> Fit {
        let Some(site) = self.site else {
            return Fit::Recipe;
        };
        let name = site.name.to_ascii_uppercase();
        let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
        let holds_flags = has(&["FLAG", "OPT", "ARGS"])
            && !has(&[
                "LDF", "LINK", "LIB", "INC", "GENCODE", "ARCH", "CPPF", "WARN", "DEP", "DEF",
            ]);
        match () {
            () if holds_flags && site.is_default => Fit::DefaultFlags,
            () if holds_flags && has(&["NV", "CU", "GPU"]) => Fit::CudaFlags,
            () if holds_flags => Fit::Flags,
            () if has(&["CC", "CXX", "COMPILE"]) && !has(&["_"]) || has(&["COMPILE"]) => {
                Fit::Compiler
            }
            () => Fit::Other,
        }
    }

    /// The assignment or command to underline, with the name of the variable if there is one.
    pub fn statement(&self) -> (Span, Option<String>) {
        let Some(site) = self.site else {
            let (source, line) = (&self.at.source, self.at.source.line_range(self.at.start));
            let indent = line.len() - source.text[line.clone()].trim_start().len();
            return (source.span(line.start + indent..line.end), None);
        };
        (site.line.clone(), Some(site.name.clone()))
    }

    /// Among candidates that reach equally many compiles, least is best.
    pub fn rank(&self) -> impl Ord + use<> {
        let nesting = self.site.map_or(0, |site| site.conditionals.len());
        (
            self.reaches_debug_compile,
            self.fit() > Fit::Recipe,
            Reverse(self.avoids_debug_arm),
            nesting > 0,
            self.fit(),
            nesting,
        )
    }
}

/// Whether `flag` is written in a quoted assignment of its own line, and is not a path or a macro.
fn is_in_flags_variable(flag: &Word, command: &Command) -> bool {
    static ASSIGNMENT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(?-u)^\s*(?:(?:export|local|readonly)\s+)?\w+\+?=["'(]"#).expect("valid")
    });
    let program = command.words[0].end();
    let is_apart = |at: &Span| {
        program
            .as_ref()
            .is_none_or(|program| program.line_text() != at.line_text())
    };
    !["-I", "-L", "-l", "-D"]
        .iter()
        .any(|option| flag.starts_with(option))
        && flag
            .end()
            .is_some_and(|at| ASSIGNMENT.is_match(at.line_text()) && is_apart(&at))
}

fn place(span: &Span) -> (usize, usize) {
    (Arc::as_ptr(&span.source).addr(), span.start)
}

pub fn candidates<'a>(
    build: &Build,
    project: &'a Project,
    needing: &[usize],
) -> Vec<Candidate<'a>> {
    let (trace, is_script) = (&project.trace, project.options.is_script);
    let mut reach = IndexMap::<Span, Vec<usize>, FxBuildHasher>::default();
    let assignments: BTreeMap<_, &Span> = trace
        .sites
        .values()
        .map(|site| (place(&site.line), &site.line))
        .collect();
    let is_free = |at: &Span| {
        !assignments
            .range(..=place(at))
            .next_back()
            .is_some_and(|(_, line)| line.contains(at))
    };
    for &index in needing {
        let command = &build.commands[index];

        let in_command = command
            .words
            .iter()
            .filter_map(|word| word.following())
            .find(is_free);
        let marks = command
            .marks
            .iter()
            .filter(|mark| trace.sites.contains_key(*mark) && !trace.shared.contains(mark))
            .cloned();
        // A script's variables leave no marks, but the flags that they hold show where they are.
        let flags = command
            .words
            .iter()
            .filter(|word| is_script && word.starts_with('-'));
        let (in_variables, after_flags): (Vec<&Word>, Vec<&Word>) =
            flags.partition(|flag| is_in_flags_variable(flag, command));
        let [in_variables, after_flags] =
            [in_variables, after_flags].map(|flags| flags.into_iter().filter_map(Word::end));
        let after_program = command.words[0].end().filter(|_| is_script);
        let preferred = marks.chain(in_variables.rev()).chain(in_command);
        for at in preferred.chain(after_flags).chain(after_program) {
            let reached = reach.entry(at).or_default();
            reached.extend((reached.last() != Some(&index)).then_some(index));
        }
    }
    let has_debug = |command: &&Command| {
        command.invocation.compiles_device_code() && !command.invocation.device_debug.is_empty()
    };
    let debugged: FxHashSet<&Span> = build
        .commands
        .iter()
        .filter(has_debug)
        .flat_map(|command| &command.marks)
        .collect();
    let candidate = |(at, reaches): (Span, Vec<usize>)| {
        let site = trace.sites.get(&at);
        let avoids_debug_arm = site.is_some_and(|site| {
            site.conditionals
                .iter()
                .any(|conditional| trace.debug_conditionals.contains(conditional))
        });
        Candidate {
            reaches_debug_compile: debugged.contains(&at),
            at,
            site,
            reaches,
            avoids_debug_arm,
        }
    };
    reach.into_iter().map(candidate).collect()
}

/// The fewest candidates, chosen greedily, that reach what they can. `accept` may turn one down.
pub fn cover<'c, 'a>(
    candidates: &'c [Candidate<'a>],
    mut accept: impl FnMut(&Candidate, &[usize]) -> bool,
) -> Vec<(&'c Candidate<'a>, Vec<usize>)> {
    let (mut chosen, mut covered) = (Vec::new(), FxHashSet::default());
    let entry = |index: usize, count: usize| (count, Reverse((candidates[index].rank(), index)));
    let mut queue: std::collections::BinaryHeap<_> = candidates
        .iter()
        .enumerate()
        .map(|(index, candidate)| entry(index, candidate.reaches.len()))
        .collect();
    while let Some((count, Reverse((_, index)))) = queue.pop() {
        let new: Vec<usize> = candidates[index]
            .reaches
            .iter()
            .copied()
            .filter(|command| !covered.contains(command))
            .collect();
        if new.len() < count {
            queue.extend((!new.is_empty()).then(|| entry(index, new.len())));
        } else if accept(&candidates[index], &new) {
            covered.extend(new.iter().copied());
            chosen.push((&candidates[index], new));
        }
    }
    chosen
}
