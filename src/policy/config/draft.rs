//! The configuration that `init` proposes, and its text.

use crate::base::Unchecked;
use crate::load::{Goal, Selection};
use crate::rules::Rule;
use indexmap::IndexSet;
use regex::regex;

#[derive(Default)]
pub(crate) struct Draft {
    pub builds: Vec<DraftBuild>,
    /// The project's builds that get no goal, each with the reason.
    pub left_out: IndexSet<String>,
    pub ignores: Vec<DraftIgnore>,
}

#[derive(Clone)]
pub(crate) struct DraftBuild {
    pub name: String,
    pub goal: Goal,
    pub selection: Selection,
    pub paths: Vec<String>,
    /// Why it has this goal.
    pub reason: &'static str,
}

pub(crate) struct DraftIgnore {
    pub path: String,
    /// `None` for something that could not be checked.
    pub rule: Option<Rule>,
    pub reason: String,
}

/// What `check` gives with the new configuration.
#[derive(Default)]
pub(crate) struct Outlook {
    pub has_fixes: bool,
    /// The errors that `--fix` leaves.
    pub manual_errors: usize,
    /// What cannot be ignored, because nothing else would be checked.
    pub unchecked: Vec<Unchecked>,
}

/// Text as a YAML scalar. A JSON string is one too.
fn scalar(text: &str) -> String {
    let is_plain = regex!(r"^(?-u)(-?[A-Za-z_][\w./=+-]*|\.)$").is_match(text);
    if is_plain && !regex!(r"^(?i)(null|true|false|yes|no|on|off|y|n)$").is_match(text) {
        return text.to_owned();
    }
    serde_json::Value::from(text).to_string()
}

fn list(items: &[String]) -> String {
    let items: Vec<String> = items.iter().map(|item| scalar(item)).collect();
    format!("[{}]", items.join(", "))
}

impl DraftBuild {
    /// Its keys besides the goal, each with its value.
    pub(crate) fn settings(&self) -> Vec<String> {
        let selection = &self.selection;
        let mut lines = Vec::new();
        for (key, name) in [
            ("preset", &selection.preset),
            ("build-type", &selection.build_type),
        ] {
            lines.extend(name.iter().map(|name| format!("{key}: {}", scalar(name))));
        }
        for (key, items) in [
            ("cmake-args", &selection.cmake_arguments),
            ("make-args", &selection.make_arguments),
            ("paths", &self.paths),
        ] {
            if !items.is_empty() {
                lines.push(format!("{key}: {}", list(items)));
            }
        }
        if let Some(environment) = &selection.environment {
            let pairs = environment
                .given
                .iter()
                .map(|(name, value)| format!("{}: {}", scalar(name), scalar(value)));
            lines.push(format!("env: {{{}}}", pairs.collect::<Vec<_>>().join(", ")));
        }
        lines
    }
}

impl Draft {
    pub(crate) fn text(&self) -> String {
        let mut lines = vec![
            "# Settings for lineinfo-lint. `lineinfo-lint check` holds each build to its goal."
                .to_owned(),
            "version: 1".to_owned(),
        ];
        if self.builds.iter().any(|build| !build.paths.is_empty()) {
            lines.push(
                "\n# What no build below reads under these paths needs line information.".into(),
            );
            lines.push("paths: [.]".into());
        }
        lines.push("\n# The goal `profile` needs line information, `debug` needs -G, and `release` must have neither.".into());
        lines.push("builds:".into());
        for build in &self.builds {
            lines.push(format!("  {}:", scalar(&build.name)));
            lines.push(format!(
                "    goal: {}  # {}",
                build.goal.name(),
                build.reason
            ));
            lines.extend(build.settings().iter().map(|line| format!("    {line}")));
        }
        for reason in &self.left_out {
            lines.push(format!(
                "  # Not checked: {}",
                reason.replace(char::is_control, " ")
            ));
        }
        if !self.ignores.is_empty() {
            lines.push(
                "\n# The check passes without these. Remove an entry when it no longer applies."
                    .into(),
            );
            lines.push("ignore:".into());
        }
        for ignore in &self.ignores {
            lines.push(format!(
                "  - path: {}",
                scalar(&glob::Pattern::escape(&ignore.path))
            ));
            lines.extend(
                ignore
                    .rule
                    .iter()
                    .map(|rule| format!("    rules: [{rule}]")),
            );
            lines.push(format!("    reason: {}", scalar(&ignore.reason)));
        }
        lines.join("\n") + "\n"
    }
}
