//! Finds and ranks the places in a Makefile or script where a flag can be added.
//!
//! Each command carries a mark for every assignment that contributed to it (see `trace`). Text
//! inserted at a mark reaches every command that carries the mark.

use super::trace::{Assigned, Trace};
use super::{Options, Project};
use crate::base::{Span, Word, quoted};
use crate::builds::model::Fault;
use crate::builds::sites::{Blame, Cause, Preference, Site};
use crate::builds::systems::script::is_shell_script;
use crate::builds::{Build, Command};
use crate::toolchain::{Lines, mentions_cuda};
use indexmap::IndexMap;
use regex::regex;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

struct Candidate<'a> {
    /// The empty span at which to insert.
    at: Span,
    /// The assignment that ends at this place. `None` if the place is not in a make assignment.
    site: Option<&'a Assigned>,
    /// The commands that need the flag and would get it.
    reaches: Vec<usize>,
    /// Whether the place is in a conditional whose other branch contains `-G`.
    avoids_debug_arm: bool,
    reaches_debug_compile: bool,
    /// Whether a compile that has its flag already uses this text, which is then not at fault.
    reaches_correct_compile: bool,
    /// Whether it replaces a value that had the line flag.
    discards_flag: bool,
    /// Whether it is in a conditional that tests a variable of this named build.
    is_for_this_build: bool,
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
    fn is_for_cuda(&self, command: &Command, trace: &Trace) -> bool {
        let names_cuda = |text: &str| regex!(r"(?i-u)nv|cu").is_match(text);
        let Some(site) = self.site else {
            return mentions_cuda(self.at.line_text());
        };
        let mut used = command
            .marks
            .iter()
            .filter_map(|mark| trace.sites.get(mark));
        let chooses_compiler = |other: &Assigned| {
            let conditional = other.conditionals.first();
            conditional.is_some_and(|at| site.conditionals.contains(at))
                && mentions_cuda(other.line.text())
        };
        names_cuda(&site.name) || !site.conditionals.is_empty() && used.any(chooses_compiler)
    }

    /// The assignment or command to underline.
    fn blame(&self) -> Blame {
        let (span, label) = match self.site {
            Some(site) if self.discards_flag => {
                let label = format!(
                    "after this line, which replaces the value of `{}`",
                    site.name
                );
                (site.line.clone(), label)
            }
            Some(site) => (site.line.clone(), format!("in `{}`", site.name)),
            None => (whole_line(&self.at), "in this command".into()),
        };
        Blame {
            span: Some(span.clone()),
            label,
            cause: Cause::Statement(span),
        }
    }

    /// Breaks ties between candidates that reach the same number of compiles. Lower is better.
    fn rank(&self) -> impl Ord + use<> {
        let nesting = self.site.map_or(0, |site| site.conditionals.len());
        (
            !self.discards_flag,
            !self.is_for_this_build,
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

/// The places for the words that `fault` lacks, the most natural first.
pub(super) fn of(build: &Build, project: &Project, fault: &Fault) -> Vec<Site> {
    let words = fault.added_words();
    let text: String = words
        .iter()
        .map(|word| format!(" {}", quoted(word)))
        .collect();
    let mut candidates = candidates(build, project, fault.commands);
    candidates.sort_by_cached_key(Candidate::rank);
    let of_ignored: FxHashSet<Span> = fault
        .ignored
        .iter()
        .flat_map(|&index| build.commands[index].insertion_points())
        .collect();
    let mut sites = Vec::new();
    for candidate in candidates {
        let command = &build.commands[candidate.reaches[0]];
        let preference = if of_ignored.contains(&candidate.at) {
            Preference::LastResort
        } else if fault.lacks_line_flag && candidate.reaches_correct_compile {
            Preference::Fallback
        } else {
            Preference::Preferred
        };
        sites.push(Site {
            preference,
            blame: Some(candidate.blame()),
            is_for_cuda: candidate.is_for_cuda(command, &project.trace),
            // A recipe can test its flags for `-G`, and an assignment cannot.
            can_be_guarded: candidate.site.is_none(),
            ..Site::new(vec![candidate.at.replaced_by(&text)], candidate.reaches)
        });
    }
    sites
}

/// The line of `at`, without its indentation.
fn whole_line(at: &Span) -> Span {
    let line = at.source.line_range(at.start);
    let code = at.source.text[line.clone()].trim_start();
    at.source.span(line.end - code.len()..line.end)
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
fn is_list_of_files(site: &Assigned) -> bool {
    regex!(
        r"(?i-u)(libs?|libraries|incs?|includes?|objs?|objects|srcs?|sources|ldflags|dirs?|paths?)$"
    )
    .is_match(&site.name)
}

/// Counts the builds that use each assignment, so that a shared include gets one edit for all.
pub(crate) fn count_builds<'b>(builds: impl Iterator<Item = &'b mut Build>) {
    let projects: Vec<_> = builds
        .filter(|build| build.model_as::<Project>().is_some())
        .collect();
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
        if let Some(project) = build.model_as_mut::<Project>() {
            for (mark, site) in &mut project.trace.sites {
                site.other_builds = counts.get(mark).map_or(0, |count| count - 1);
            }
        }
    }
}

fn place(span: &Span) -> (usize, usize) {
    (Arc::as_ptr(&span.source).addr(), span.start)
}

fn candidates<'a>(build: &Build, project: &'a Project, needing: &[usize]) -> Vec<Candidate<'a>> {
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
        let flags = command
            .words
            .iter()
            .filter(|word| word.starts_with('-') && (is_script || ends_in_script(word)));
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
    let debugged: FxHashSet<&Span> = build
        .commands
        .iter()
        .filter(|command| is_debug_compile(command))
        .flat_map(|command| &command.marks)
        .collect();
    let correct: FxHashSet<&Span> = build
        .device_compiles()
        .filter(|command| matches!(command.invocation.lines, Lines::Present))
        .flat_map(|command| &command.marks)
        .collect();
    let discarding = trace.discarding_sites();
    let mut candidates = Vec::with_capacity(reach.len());
    for (at, reaches) in reach {
        let site = trace.sites.get(&at);
        let avoids_debug_arm = site.is_some_and(|site| {
            site.conditionals
                .iter()
                .any(|conditional| trace.debug_conditionals.contains(conditional))
        });
        candidates.push(Candidate {
            reaches_debug_compile: debugged.contains(&at),
            reaches_correct_compile: correct.contains(&at),
            discards_flag: discarding.contains(&at),
            is_for_this_build: site.is_some_and(|site| tests_own_variable(site, &project.options)),
            at,
            site,
            reaches,
            avoids_debug_arm,
        });
    }
    candidates
}

fn tests_own_variable(site: &Assigned, options: &Options) -> bool {
    let names: Vec<&str> = options
        .make_arguments
        .iter()
        .filter_map(|argument| Some(argument.split_once('=')?.0))
        .collect();
    let mut words = site
        .conditionals
        .iter()
        .flat_map(|line| regex!(r"\w+").find_iter(line.line_text()));
    options.is_one_of_several && words.any(|word| names.contains(&word.as_str()))
}

fn ends_in_script(word: &Word) -> bool {
    word.end()
        .is_some_and(|at| is_shell_script(&at.source.path.to_string_lossy(), &at.source.text))
}

fn is_debug_compile(command: &Command) -> bool {
    command.invocation.compiles_device_code() && !command.invocation.device_debug.is_empty()
}
