//! The other builds of a Makefile, and the ways to keep a line flag out of its debug build.

use super::Project;
use super::gnu::lines;
use super::trace::has_word;
use crate::base::{ADVICE_WORK, Edit, Span, Word};
use crate::builds::variant::{Distinction, Exclusions, Role, Selector, Variant, plain_setting};
use crate::toolchain::{DEBUG_FLAGS, LINE_FLAGS};
use indexmap::IndexSet;
use regex::regex;

/// Even a large build is evaluated for this many variants.
const FEWEST_VARIANTS: usize = 2;
const MOST_VARIANTS: usize = 16;

impl Project {
    /// As many as the size of the project allows, those with a purpose first.
    pub(super) fn other_builds(&self) -> Vec<Variant> {
        let mut variants = self.branch_variants();
        variants.extend(self.goal_variants());
        variants.sort_by_key(|variant| variant.purpose.is_none());
        let affordable = ADVICE_WORK / self.work.max(1);
        variants.truncate(affordable.clamp(FEWEST_VARIANTS, MOST_VARIANTS));
        if !self.options.make_arguments.is_empty() {
            variants.push(Variant::default_build(Role::Bystander));
        }
        variants
    }

    /// The goals that are named for a purpose, or whose own lines have `-G`.
    fn goal_variants(&self) -> Vec<Variant> {
        let mut debugged = IndexSet::new();
        for source in self
            .trace
            .sources
            .values()
            .filter(|source| source.text.contains("-G"))
        {
            let mut targets = "";
            for line in source.text.lines() {
                if !line.starts_with('\t') {
                    let rule = regex!(r"^([^=#:]*):[^=]|^([^=#:]*):$").captures(line);
                    let names = rule.and_then(|rule| rule.get(1).or(rule.get(2)));
                    targets = names.map_or("", |names| names.as_str());
                }
                if has_word(line, &DEBUG_FLAGS) {
                    debugged.extend(targets.split_whitespace());
                }
            }
        }
        let mut variants = Vec::new();
        for goal in &self.trace.goals {
            let mut variant = Variant::named(Selector::Goal, goal);
            // A file such as `debug.o` is named after its source, not after a kind of build.
            if goal.contains('.') {
                variant.purpose = None;
            }
            let is_other_build = variant.purpose.is_some() || debugged.contains(goal.as_str());
            if is_other_build && !self.options.make_arguments.contains(goal) {
                variants.push(variant);
            }
        }
        variants
    }
}

/// Other ways to write `edits`, in which the line flag does not reach what is `excluded`.
pub(super) fn narrowed(edits: &[Edit], excluded: &Exclusions) -> Vec<Vec<Edit>> {
    let (added, others): (Vec<Edit>, Vec<Edit>) = edits.iter().cloned().partition(adds_line_flag);
    let mut ways = Vec::new();
    ways.extend(in_other_arms(&excluded.flags));
    ways.extend(unless_debugging(&added));
    if !excluded.distinctions.is_empty() {
        let all = [&added].into_iter().chain(&ways);
        let guarded: Vec<_> = all
            .filter_map(|way| under_conditions(way, &excluded.distinctions))
            .collect();
        ways.extend(guarded);
    }
    if !excluded.sources.is_empty() {
        let all = [&added].into_iter().chain(&ways);
        ways = all
            .filter_map(|way| for_other_sources(way, &excluded.sources))
            .collect();
    }
    for way in &mut ways {
        way.extend_from_slice(&others);
    }
    ways
}

fn adds_line_flag(edit: &Edit) -> bool {
    edit.text.trim() == LINE_FLAGS[0] && edit.span.start == edit.span.end
}

/// Makes each flag depend on the variables and goals that tell the named builds apart.
fn under_conditions(added: &[Edit], distinctions: &[Distinction]) -> Option<Vec<Edit>> {
    added.first()?;
    let mut text = LINE_FLAGS[0].to_owned();
    for Distinction { selector, is_own } in distinctions {
        let setting = match selector {
            Selector::Setting(setting) | Selector::Environment(setting) => setting.clone(),
            Selector::Goal(goal) => format!("MAKECMDGOALS={goal}"),
            _ => return None,
        };
        let (name, value) = plain_setting(&setting)?;
        let skipped_arm = if *is_own { "" } else { "," };
        text = format!("$(if $(filter {value},$({name})),{skipped_arm}{text})");
    }
    Some(with_flag_as(added, &text))
}

/// Makes each flag depend on the rule's first prerequisite, which must be none of `sources`.
fn for_other_sources(added: &[Edit], sources: &IndexSet<String>) -> Option<Vec<Edit>> {
    const MOST_SOURCES: usize = 8;
    let are_plain = sources
        .iter()
        .all(|name| regex!(r"^[\w./+-]+$").is_match(name));
    if added.is_empty() || sources.len() > MOST_SOURCES || !are_plain {
        return None;
    }
    // The rule may put any folder before a source, and that differs between checkouts.
    let names: Vec<String> = sources.iter().map(|name| format!("%{name}")).collect();
    let text = format!("$(if $(filter {},$<),,{})", names.join(" "), LINE_FLAGS[0]);
    Some(with_flag_as(added, &text))
}

fn with_flag_as(added: &[Edit], text: &str) -> Vec<Edit> {
    let rewritten = added.iter().map(|edit| {
        edit.span
            .clone()
            .replaced_by(edit.text.replace(LINE_FLAGS[0], text))
    });
    rewritten.collect()
}

/// Puts the line flag into the other arm of each conditional that adds one of `debug_flags`.
fn in_other_arms(debug_flags: &[Span]) -> Option<Vec<Edit>> {
    let edits = debug_flags
        .iter()
        .map(in_other_arm)
        .collect::<Option<IndexSet<_>>>()?;
    if edits.is_empty() {
        return None;
    }
    Some(edits.into_iter().collect())
}

/// Repeats the assignment of `debug_flag`, with the line flag, in the other arm of its conditional.
fn in_other_arm(debug_flag: &Span) -> Option<Edit> {
    let source = &debug_flag.source;
    let assignment = regex!(r"^\s*(override\s+)?[\w.-]+\s*\+=").find(debug_flag.line_text())?;
    let line_end = if source.text.contains("\r\n") {
        "\r\n"
    } else {
        "\n"
    };
    let added = format!("{} {}{line_end}", assignment.as_str(), LINE_FLAGS[0]);
    let (plain_else, end) = conditional_around(debug_flag)?;
    if let Some(start) = plain_else {
        // If the flag is in the first arm, the `else` is already a place that a fix can choose.
        if start > debug_flag.start {
            return None;
        }
        return Some(source.span(start..start).replaced_by(added));
    }
    let endif = &source.text[end..];
    let indentation = &endif[..endif.len() - endif.trim_start().len()];
    Some(
        source
            .span(end..end)
            .replaced_by(format!("{indentation}else{line_end}{added}")),
    )
}

/// Where the lines of the plain `else` and of the `endif` start, for the innermost conditional around `span`.
fn conditional_around(span: &Span) -> Option<(Option<usize>, usize)> {
    let text = Word::whole(&span.source);
    // The start and the plain `else` of each conditional that is open.
    let mut open: Vec<(usize, Option<usize>)> = Vec::new();
    for line in lines::logical(&text) {
        let Some(place) = line.span() else {
            continue;
        };
        let start = span.source.line_range(place.start).start;
        match lines::split_word(&line) {
            (directive, _) if lines::opens_conditional(directive) => open.push((start, None)),
            ("else", rest) if !rest.trim_start().starts_with("if") => {
                open.last_mut()?.1 = Some(start)
            }
            ("endif", _) => {
                let (first, plain_else) = open.pop()?;
                if (first..start).contains(&span.start) {
                    return Some((plain_else, start));
                }
            }
            _ => {}
        }
    }
    None
}

/// Makes each flag in a recipe depend on the variables of its line that may hold `-G`.
fn unless_debugging(added: &[Edit]) -> Option<Vec<Edit>> {
    added.first()?;
    added.iter().map(guarded_against_debug).collect()
}

fn guarded_against_debug(edit: &Edit) -> Option<Edit> {
    let line = edit.span.line_text().strip_prefix('\t')?;
    let references = regex!(r"(?i)\$[({]\w*(FLAG|OPT|ARGS|DEBUG)\w*[)}]").find_iter(line);
    let references: Vec<&str> = references.map(|found| found.as_str()).collect();
    references.first()?;
    let debug = DEBUG_FLAGS.join(" ");
    let references = references.join(" ");
    let text = format!(" $(if $(filter {debug},{references}),,{})", LINE_FLAGS[0]);
    Some(edit.span.clone().replaced_by(text))
}
