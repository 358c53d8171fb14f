//! Finds and ranks the places in a Makefile or script where a flag can be added.
//!
//! Each command carries a mark for every assignment that contributed to it (see `trace`). Text
//! inserted at a mark reaches every command that carries the mark. So choosing the places is a set
//! cover problem over the commands that need the flag, and `cover` solves it greedily.

use super::Project;
use super::trace::{Site, Trace};
use crate::base::{Span, Word};
use crate::builds::systems::script::is_shell_script;
use crate::builds::{Build, BuildKind, Command};
use crate::toolchain::mentions_cuda;
use indexmap::IndexMap;
use regex::regex;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) struct Candidate<'a> {
    /// The empty span at which to insert.
    pub at: Span,
    /// The assignment that ends at this place. `None` if the place is not in a make assignment.
    pub site: Option<&'a Site>,
    /// The commands that need the flag and would get it.
    pub reaches: Vec<usize>,
    /// Whether the place is in a conditional whose other branch contains `-G`.
    pub avoids_debug_arm: bool,
    reaches_debug_compile: bool,
}

/// How natural a place is for compiler flags, best first.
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
        if holds_flags && site.is_default {
            Fit::DefaultFlags
        } else if holds_flags && has(&["NV", "CU", "GPU"]) {
            Fit::CudaFlags
        } else if holds_flags {
            Fit::Flags
        } else if has(&["CC", "CXX", "COMPILE"]) && !has(&["_"]) || has(&["COMPILE"]) {
            Fit::Compiler
        } else {
            Fit::Other
        }
    }

    /// Whether the text itself shows that it is for the CUDA compiler of `command`: by its name, or
    /// because one conditional chooses both.
    pub(crate) fn is_for_cuda(&self, command: &Command, trace: &Trace) -> bool {
        let names_cuda = |text: &str| regex!(r"(?i-u)nv|cu").is_match(text);
        let Some(site) = self.site else {
            return mentions_cuda(self.at.line_text());
        };
        let mut used = command
            .marks
            .iter()
            .filter_map(|mark| trace.sites.get(mark));
        let chooses_compiler = |other: &Site| {
            let conditional = other.conditionals.first();
            mentions_cuda(other.line.text())
                && conditional.is_some_and(|at| site.conditionals.contains(at))
        };
        names_cuda(&site.name) || used.any(chooses_compiler)
    }

    /// The assignment or command to underline, with the name of the variable if there is one.
    pub(crate) fn statement(&self) -> (Span, Option<String>) {
        let Some(site) = self.site else {
            let (source, line) = (&self.at.source, self.at.source.line_range(self.at.start));
            let indent = line.len() - source.text[line.clone()].trim_start().len();
            return (source.span(line.start + indent..line.end), None);
        };
        (site.line.clone(), Some(site.name.clone()))
    }

    /// Breaks ties between candidates that reach the same number of compiles. Lower is better.
    pub(crate) fn rank(&self) -> impl Ord + use<> {
        let nesting = self.site.map_or(0, |site| site.conditionals.len());
        (
            self.reaches_debug_compile,
            self.fit() > Fit::Recipe,
            Reverse(self.avoids_debug_arm),
            Reverse(self.site.map_or(0, |site| site.other_builds)),
            nesting > 0,
            self.fit(),
            nesting,
        )
    }
}

/// Whether `flag` comes from a quoted or array assignment on a different line than the compiler
/// name. Path, library and macro options are excluded.
fn is_in_flags_variable(flag: &Word, command: &Command) -> bool {
    let assignment_pattern = regex!(r#"(?-u)^\s*(?:(?:export|local|readonly)\s+)?\w+\+?=["'(]"#);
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
            .is_some_and(|at| assignment_pattern.is_match(at.line_text()) && is_apart(&at))
}

/// Users override such a list on the command line, which would remove a flag that was added to it.
fn is_list_of_files(site: &Site) -> bool {
    regex!(
        r"(?i-u)(libs?|libraries|incs?|includes?|objs?|objects|srcs?|sources|ldflags|dirs?|paths?)$"
    )
    .is_match(&site.name)
}

/// Counts the builds that use each assignment, so that a shared include gets one edit for all.
pub(crate) fn count_builds<'b>(builds: impl Iterator<Item = &'b mut Build>) {
    let projects: Vec<_> = builds.filter(|build| build.project().is_some()).collect();
    let mut counts = FxHashMap::<Span, usize>::default();
    for build in &projects {
        let marks: FxHashSet<_> = build
            .device_compiles()
            .flat_map(|command| &command.marks)
            .collect();
        marks
            .into_iter()
            .for_each(|mark| *counts.entry(mark.clone()).or_default() += 1);
    }
    for build in projects {
        if let BuildKind::Project(project) = &mut build.kind {
            for (mark, site) in &mut project.trace.sites {
                site.other_builds = counts.get(mark).map_or(0, |count| count - 1);
            }
        }
    }
}

fn place(span: &Span) -> (usize, usize) {
    (Arc::as_ptr(&span.source).addr(), span.start)
}

pub(crate) fn candidates<'a>(
    build: &Build,
    project: &'a Project,
    needing: &[usize],
) -> Vec<Candidate<'a>> {
    let trace = &project.trace;
    let is_script = project.options.is_script;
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
            .filter(|mark| {
                trace
                    .sites
                    .get(*mark)
                    .is_some_and(|site| !is_list_of_files(site))
                    && !trace.shared.contains(mark)
            })
            .cloned();
        // Shell variables carry no marks, so use the source locations of the flags instead. In a
        // wrapper that drops the options it does not know, they are the only places that work.
        let is_in_script = |word: &Word| {
            word.end().is_some_and(|at| {
                is_shell_script(&at.source.path.to_string_lossy(), &at.source.text)
            })
        };
        let flags = command
            .words
            .iter()
            .filter(|word| word.starts_with('-') && (is_script || is_in_script(word)));
        let (in_variables, after_flags): (Vec<&Word>, Vec<&Word>) =
            flags.partition(|flag| is_in_flags_variable(flag, command));
        let [in_variables, after_flags] =
            [in_variables, after_flags].map(|flags| flags.into_iter().filter_map(Word::end));
        let after_program = if is_script {
            command.words[0].end()
        } else {
            None
        };
        let preferred = marks.chain(in_variables.rev()).chain(in_command);
        for at in preferred.chain(after_flags).chain(after_program) {
            let reached = reach.entry(at).or_default();
            if reached.last() != Some(&index) {
                reached.push(index);
            }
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

/// Chooses a small set of candidates that reaches as many commands as possible. `accept` can reject
/// a candidate.
///
/// Each step takes the candidate that reaches the most uncovered commands. These counts can only
/// decrease, so the count in the queue is an upper bound. A candidate whose count is still correct
/// when it is popped is the best one. Any other is queued again with its new count.
pub(crate) fn cover<'c, 'a>(
    candidates: &'c [Candidate<'a>],
    mut accept: impl FnMut(&Candidate, &[usize]) -> bool,
) -> Vec<(&'c Candidate<'a>, Vec<usize>)> {
    let mut chosen = Vec::new();
    let mut covered = FxHashSet::default();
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
            if !new.is_empty() {
                queue.push(entry(index, new.len()));
            }
        } else if accept(&candidates[index], &new) {
            covered.extend(new.iter().copied());
            chosen.push((&candidates[index], new));
        }
    }
    chosen
}
