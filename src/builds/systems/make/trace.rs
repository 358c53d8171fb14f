//! Records where a Makefile or script can be edited, over all of its evaluations.
//!
//! Each make assignment gets a mark: an empty span at the end of its value. A mark adds no text,
//! but expansion copies it along with the value. The marks in a command therefore show which
//! assignments contributed to it, even if their values are empty. A mark that reaches a host
//! compiler is recorded in `shared`, because an nvcc flag must not be added there.

use super::alternatives::Tests;
use super::influence::{Influence, InfluenceNode, Weight};
use crate::base::{Source, Span, Traced, Word};
use crate::toolchain::{DEBUG_FLAGS, LINE_FLAGS, is_host_compiler};
use indexmap::{IndexMap, IndexSet};
use regex::regex;
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::path::PathBuf;
use std::sync::Arc;

/// Only the innermost conditions around a line affect the best place for a flag.
const MOST_CONDITIONS: usize = 16;

#[derive(Default)]
pub(crate) struct Trace {
    pub sources: IndexMap<PathBuf, Arc<Source>>,
    /// The assignments that took effect, keyed by the empty span at the end of each.
    pub sites: IndexMap<Span, Assigned, FxBuildHasher>,
    /// The marks of the assignments whose values reach a host compiler.
    pub shared: FxHashSet<Span>,
    /// A hash of each command that is not a CUDA compile. A fix must not change these commands.
    pub other_programs: FxHashSet<u64>,
    /// The conditionals that contain `-G` in a branch that was not taken.
    pub debug_conditionals: FxHashSet<Span>,
    /// Settings such as `GPU=1` that a conditional tests.
    pub switches: IndexSet<String>,
    /// Settings that may enable `-lineinfo`.
    pub line_switches: IndexSet<String>,
    pub goals: IndexSet<String>,
    /// Whether a step may compile CUDA with commands that cannot be seen.
    pub has_hidden_step: bool,
    pub(super) influence: Influence,
    pub tests: Tests,
    /// The conditions whose settings are already in `switches`.
    conditions_read: FxHashSet<String>,
    /// The open conditionals, each with its first line and the conditions of its branches so far.
    open: Vec<(Option<Span>, Vec<Word>)>,
}

pub(crate) struct Assigned {
    pub name: String,
    pub line: Span,
    /// Set for `?=`, which the environment can override.
    pub is_default: bool,
    pub conditionals: Vec<Span>,
    /// The number of other checked builds whose CUDA compiles use this assignment.
    pub other_builds: usize,
}

pub(super) fn has_word(line: &str, wanted: &[&str]) -> bool {
    line.split([' ', '\t', '=', '"'])
        .any(|word| wanted.contains(&word))
}

impl Assigned {
    pub(crate) fn holds(&self, flags: &[&str]) -> bool {
        has_word(self.line.text(), flags)
    }

    /// Whether it is neither an addition nor a default.
    fn replaces_value(&self) -> bool {
        let (left, _) = self.line.text().split_once('=').unwrap_or_default();
        !left.ends_with(['+', '?'])
    }
}

/// The settings that would change the outcome of a conditional.
fn settings(condition: &str) -> Vec<String> {
    let test_pattern = regex!(
        r#"(?-u)^\s*ifn?(?:def\s+(\w+)|eq\s*\(?["']?(\w*)["']?,?\s*["']?(?:\$\(strip )?\$[({](\w+)[)}]\)?["']?\s*,?\s*["']?(\w*))"#
    );
    let Some(found) = test_pattern.captures(condition) else {
        return Vec::new();
    };
    let name = found
        .get(1)
        .or(found.get(3))
        .map_or("", |name| name.as_str());
    let value = [found.get(2), found.get(4)]
        .into_iter()
        .flatten()
        .map(|value| value.as_str())
        .find(|value| !value.is_empty());
    value
        .into_iter()
        .chain(["1"])
        .map(|value| format!("{name}={value}"))
        .collect()
}

impl Trace {
    pub(crate) fn read(&mut self, source: &Arc<Source>) {
        self.sources
            .entry(source.path.clone())
            .or_insert_with(|| source.clone());
    }

    /// Records an assignment and returns its value with a mark at the end. The mark shows later
    /// which commands use the value.
    pub(crate) fn assignment(
        &mut self,
        name: &str,
        line: Option<&Word>,
        is_default: bool,
        value: &Word,
    ) -> Word {
        let (Some(first), Some(end)) = (line.and_then(Word::span), line.and_then(Word::end)) else {
            return value.clone();
        };
        self.sites.entry(end.clone()).or_insert_with(|| Assigned {
            name: name.to_owned(),
            line: if first.same_source(&end) && first.start <= end.end {
                first.source.span(first.start..end.end)
            } else {
                first
            },
            is_default,
            other_builds: 0,
            conditionals: self
                .open
                .iter()
                .rev()
                .take(MOST_CONDITIONS)
                .filter_map(|(span, _)| span.clone())
                .collect(),
        });
        let mut marked = Traced::default();
        let kept = value.trim_end().len();
        value.slice(0..kept).append_to(&mut marked);
        marked.push_span(end);
        marked.push_plain(&value[kept..]);
        marked.into()
    }

    /// The ends of the assignments that throw a line flag away: those that filter it out, and those
    /// that replace a value which had it.
    pub(crate) fn discarding_sites(&self) -> FxHashSet<&Span> {
        let mut with_flag = FxHashSet::<&str>::default();
        let mut discarding = FxHashSet::default();
        // An assignment for one target takes effect after the others, wherever it is written.
        let is_for_target = |site: &Assigned| regex!(r"^[^=]*:[^=]").is_match(site.line.text());
        let (late, early): (Vec<_>, Vec<_>) =
            self.sites.iter().partition(|(_, site)| is_for_target(site));
        for (end, site) in early.into_iter().chain(late) {
            let text = site.line.text();
            let mut references = regex!(r"\$[({](\w+)[)}]").captures_iter(text);
            let removes_flag =
                regex!(r"\$[({](filter-out|subst|patsubst)\s[^,]*(-lineinfo|-generate-line-info)")
                    .is_match(text);
            let gets_flag =
                site.holds(&LINE_FLAGS) || references.any(|name| with_flag.contains(&name[1]));
            if removes_flag
                || !gets_flag && site.replaces_value() && with_flag.contains(site.name.as_str())
            {
                discarding.insert(end);
            } else if gets_flag {
                with_flag.insert(&site.name);
            }
        }
        discarding
    }

    /// An undefined variable such as `EXTRA_NVCCFLAGS` may be the intended way to pass the flag.
    pub(crate) fn undefined(&mut self, name: &str) {
        if name.len() > 5
            && ["EXTRA", "USER", "CUSTOM"]
                .iter()
                .any(|part| name.contains(part))
            && (name.contains("NV") || name.contains("CU"))
        {
            self.line_switches.insert(format!("{name}=-lineinfo"));
        }
    }

    pub(crate) fn enter_conditional(&mut self, line: &Word) {
        let span = line.span();
        if let Some(outer) = self.recorded_conditional() {
            let node = span
                .clone()
                .map_or(InfluenceNode::Structure, InfluenceNode::Conditional);
            self.influence.enclose(outer, node, Weight::Control);
        }
        self.open.push((span, Vec::new()));
        self.continue_conditional(line);
    }

    pub(crate) fn continue_conditional(&mut self, condition: &Word) {
        if !self.conditions_read.contains(condition.as_str()) {
            self.conditions_read.insert(condition.as_str().to_owned());
            self.switches.extend(settings(condition));
        }
        self.open
            .last_mut()
            .into_iter()
            .for_each(|(_, conditions)| conditions.push(condition.clone()));
    }

    /// The innermost open conditional.
    pub(crate) fn conditional(&self) -> Option<Span> {
        self.open.last()?.0.clone()
    }

    /// The same, if the influence graph needs to know what is in it.
    pub(crate) fn recorded_conditional(&self) -> Option<Span> {
        if !self.influence.is_recording {
            return None;
        }
        self.conditional()
    }

    pub(crate) fn leave_conditional(&mut self) {
        self.open.pop();
    }

    pub(crate) fn begin_evaluation(&mut self) {
        self.open.clear();
        self.influence.is_recording = false;
    }

    /// Records a line in a branch that was not taken.
    pub(crate) fn skipped(&mut self, line: &Word) {
        let Some((span, conditions)) = self.open.last() else {
            return;
        };
        if has_word(line, &DEBUG_FLAGS) {
            self.debug_conditionals.extend(span.clone());
        } else if has_word(line, &LINE_FLAGS) {
            self.line_switches.extend(
                conditions
                    .iter()
                    .rev()
                    .take(MOST_CONDITIONS)
                    .flat_map(|condition| settings(condition)),
            );
        }
    }

    pub(crate) fn unused_recipe(&mut self, line: &Word) {
        if !line.contains("nvcc") && line.split_ascii_whitespace().take(3).any(is_host_compiler) {
            self.shared.extend(line.marks());
        }
    }
}
