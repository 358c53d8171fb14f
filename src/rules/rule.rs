//! What is known about a rule: its page, when it applies, and which rules are its kin.

use super::table::{ROWS, Row};
use super::{Rule, Severity};
use crate::base::text::did_you_mean;
use crate::load::settings::Goal;
use serde::Deserialize;
use std::sync::OnceLock;

/// The front matter of a rule's page.
#[derive(Deserialize)]
pub struct Heading {
    pub level: Severity,
    pub summary: String,
}

impl Rule {
    pub fn all() -> impl Iterator<Item = Self> {
        Self::ALL.iter().copied()
    }

    pub fn named(id: &str) -> Result<Self, String> {
        let unknown = || {
            format!(
                "there is no rule `{id}`{}",
                did_you_mean(id, Self::all().map(Self::id))
            )
        };
        Self::all().find(|rule| rule.id() == id).ok_or_else(unknown)
    }

    pub(super) fn row(self) -> &'static Row {
        &ROWS[self as usize]
    }

    pub fn id(self) -> &'static str {
        self.row().id
    }

    pub fn heading(self) -> &'static Heading {
        static HEADINGS: [OnceLock<Heading>; Rule::ALL.len()] = [const { OnceLock::new() }; _];
        let parse =
            || crate::base::yaml::embedded(self.row().page.split("---").nth(1).unwrap_or_default());
        HEADINGS[self as usize].get_or_init(parse)
    }

    /// The page's Markdown, without its front matter.
    pub fn explanation(self) -> &'static str {
        self.row()
            .page
            .splitn(3, "---")
            .nth(2)
            .unwrap_or_default()
            .trim()
    }

    pub(super) fn applies_under(self, goal: Goal) -> bool {
        self.row().goals.is_empty() || self.row().goals.contains(&goal)
    }

    /// Whether a run with these settings could report it.
    pub fn can_fire(self, goal: Goal, names_gpus: bool) -> bool {
        let needs_gpu = matches!(
            self,
            Self::NoCodeForGpu | Self::JitCompiled | Self::SamplingUnsupported
        );
        self.applies_under(goal) && (names_gpus || !needs_gpu)
    }

    /// The rule that stands for all that report the same fault, in a command or in a binary.
    pub fn fault(self) -> Self {
        match self {
            Self::MissingLineinfo
            | Self::MisspelledLineinfo
            | Self::MisroutedLineinfo
            | Self::LinkOnlyLineinfo
            | Self::SuppressedLineinfo => Self::MissingLineTable,
            Self::DebugOverridesLineinfo => Self::UnoptimizedDeviceCode,
            other => other,
        }
    }
}

impl std::fmt::Display for Rule {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(self.id())
    }
}
