//! The shape of a rule's row in the table, and the questions that other modules ask about a rule.

use super::checks::ROWS;
use super::subject::{KernelSubject, Subject};
use super::{Finding, Rule, Severity};
use crate::base::did_you_mean;
use crate::load::{Goal, Unread};
use crate::toolchain::ProfilingCommand;
use serde::Deserialize;
use std::sync::OnceLock;

/// Everything that is particular to one rule. No other module matches on a rule.
pub(crate) struct RuleRow {
    pub id: &'static str,
    pub page: &'static str,
    pub goals: &'static [Goal],
    pub checks: &'static [Check],
    /// The line of the `why` checklist that it explains.
    pub step: Option<Requirement>,
    /// The rule that reports the same fault in a binary. One diagnostic then covers both.
    pub same_fault_as: Option<Rule>,
    /// The findings on the same command or kernel that its finding makes redundant.
    pub supersedes: &'static [Superseded],
    pub has_fix: bool,
    /// Whether the compiler fails on this fault, so that it cannot go unnoticed.
    pub stops_build: bool,
    pub needs_gpu: bool,
    pub applies_to_dependencies: bool,
    /// Whether it only says that the flag is absent. The flag may then have come from outside the build files.
    pub reports_absent_flag: bool,
    /// Whether its diagnostic gives the size of the line information.
    pub shows_size: bool,
    /// Whether it changes the exit status only if the configuration gives it a level.
    pub is_advisory: bool,
    /// Whether `check` shows it only with `--verbose`, or if the configuration gives it a level.
    pub is_detail: bool,
}

pub(crate) enum Check {
    Command(fn(&Subject) -> Option<Finding>),
    Kernel(fn(&KernelSubject) -> Option<Finding>),
    Profiling(fn(&ProfilingCommand) -> Option<Finding>),
    /// Runs on each sign of device code that no build covers.
    NotRead(fn(&Unread) -> Option<Finding>),
}

#[derive(PartialEq)]
pub(crate) enum Superseded {
    Always(Rule),
    /// Only if that finding is about a flag that this finding removes or replaces.
    ForSameFlag(Rule),
    WarningsAndNotes,
}

/// The conditions for seeing source in the profiler, in the order in which they can fail.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Requirement {
    Loads,
    Sampling,
    Lines,
    Optimized,
    Source,
    Ptx,
}

/// The front matter of a rule's page.
#[derive(Deserialize)]
pub(crate) struct Heading {
    pub level: Severity,
    pub summary: String,
}

impl Rule {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied()
    }

    pub(crate) fn named(id: &str) -> Result<Self, String> {
        let hint = || did_you_mean(id, Self::all().map(Self::id));
        let unknown = || format!("there is no rule `{id}`{}", hint());
        Self::all().find(|rule| rule.id() == id).ok_or_else(unknown)
    }

    pub(crate) fn row(self) -> &'static RuleRow {
        &ROWS[self as usize]
    }

    pub(crate) fn id(self) -> &'static str {
        self.row().id
    }

    pub(crate) fn heading(self) -> &'static Heading {
        static HEADINGS: [OnceLock<Heading>; Rule::ALL.len()] = [const { OnceLock::new() }; _];
        let parse =
            || crate::base::yaml::embedded(self.row().page.split("---").nth(1).unwrap_or_default());
        HEADINGS[self as usize].get_or_init(parse)
    }

    /// The page's Markdown, without its front matter.
    pub(crate) fn explanation(self) -> &'static str {
        let page = self.row().page;
        page.splitn(3, "---").nth(2).unwrap_or_default().trim()
    }

    /// Whether a run with these settings could report it.
    pub(crate) fn can_fire(self, goal: Goal, names_gpus: bool) -> bool {
        self.row().goals.contains(&goal) && (names_gpus || !self.row().needs_gpu)
    }

    /// The rule that represents all rules for the same fault, in commands and in binaries.
    pub(crate) fn fault(self) -> Self {
        self.row().same_fault_as.unwrap_or(self)
    }
}

impl std::fmt::Display for Rule {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(self.id())
    }
}
