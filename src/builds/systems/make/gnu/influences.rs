//! Tells the influence graph what each statement and recipe can change.

use super::Make;
use super::lines::{Assignment, AssignmentKind};
use crate::base::{Result, Word};
use crate::builds::systems::make::influence::{InfluenceNode, Weight, weight_of_assignment};
use crate::toolchain::{FLAGS_VARIABLES, mentions_cuda};
use regex::regex;

impl Make<'_, '_> {
    /// Runs `body`, and records that `user` depends on everything that it expands.
    pub(super) fn for_user<T>(
        &mut self,
        user: impl FnOnce() -> InfluenceNode,
        body: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let outer = self.world.trace.influence.begin();
        let result = body(self);
        self.world.trace.influence.finish(outer, user);
        result
    }

    /// Runs `assign`, and records what the variable depends on.
    pub(super) fn for_assignment(
        &mut self,
        assignment: &Assignment,
        assign: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let is_harmless = self.world.trace.influence.is_recording
            && assignment.operator == AssignmentKind::Simple
            && !self.may_run_cuda(&assignment.value, true);
        let body = |make: &mut Self| {
            assign(make)?;
            if is_harmless {
                make.world.trace.influence.limit_decisions();
            }
            Ok(())
        };
        self.for_user(|| variable_node(&assignment.name), body)
    }

    /// Records a statement in a branch of a conditional, whether or not that branch is taken.
    pub(super) fn note_statement(&mut self, line: &Word, assignment: Option<&Assignment>) {
        let Some(conditional) = self.world.trace.recorded_conditional() else {
            return;
        };
        let (node, needs) = match assignment {
            _ if self.has_side_effects(line) => (InfluenceNode::Structure, Weight::Control),
            Some(assignment) => {
                let old = self
                    .variables
                    .find(assignment.name.trim())
                    .map_or("", |old| &old.value);
                let replaced = match assignment.operator {
                    AssignmentKind::Append => None,
                    _ => Some(old),
                };
                (
                    variable_node(&assignment.name),
                    weight_of_assignment(&assignment.value, replaced, |text| {
                        self.may_run_cuda(text, assignment.operator == AssignmentKind::Simple)
                    }),
                )
            }
            None => match line.trim_start().split_once(' ') {
                Some(("$(info" | "$(warning", _)) => return,
                Some(("$(error", _)) => (InfluenceNode::Refusal, Weight::Control),
                _ => (InfluenceNode::Structure, Weight::Control),
            },
        };
        self.world.trace.influence.enclose(conditional, node, needs);
    }

    /// Whether `text` may expand to a command that compiles CUDA or starts a build. A variable in it
    /// can change later, unless the text `is_expanded_now`.
    fn may_run_cuda(&self, text: &str, is_expanded_now: bool) -> bool {
        names_build(text)
            || text
                .split('$')
                .skip(1)
                .any(|reference| self.may_refer_to_program(reference, is_expanded_now))
    }

    /// `reference` is the text after a `$`.
    fn may_refer_to_program(&self, reference: &str, is_expanded_now: bool) -> bool {
        let name = match reference.strip_prefix(['(', '{']) {
            Some(inner) => inner
                .split([' ', ':', ')', '}'])
                .next()
                .filter(|name| name.len() < inner.len()),
            None => reference.get(..1),
        };
        // A name that is cut off by another reference is computed.
        name.filter(|name| is_expanded_now && *name != "call")
            .is_none_or(|name| {
                let value = self.variables.find(name).map_or("", |found| &found.value);
                names_build(value) || value.contains('$')
            })
    }

    /// Whether expanding `text` can define rules, write a makefile or compile.
    fn has_side_effects(&self, text: &str) -> bool {
        let direct = regex!(r"\$[({](eval|file) |\$[({]shell .*(\.cu(?-u:\b)|>.*(\.ma?k|[Mm]ake))");
        let mut called = regex!(r"(?-u)\$[({]call +([\w.-]*)").captures_iter(text);
        direct.is_match(text)
            || called.any(|call| {
                self.variables
                    .find(&call[1])
                    .is_none_or(|body| direct.is_match(&body.value) || body.value.contains("call "))
            })
    }
}

/// Whether shell text names CUDA, make or a script.
pub(super) fn names_build(text: &str) -> bool {
    mentions_cuda(text) || text.contains("make") || text.contains(".sh")
}

/// An assignment changes more than its variable if the name is computed, or if make or a compiler
/// reads that variable by itself.
fn variable_node(name: &str) -> InfluenceNode {
    let name = name.trim();
    let is_special = regex!(r"(?-u)\$|^(\.|MAKE|GNUMAKE|SHELL$|VPATH$)").is_match(name)
        || FLAGS_VARIABLES.contains(&name);
    if is_special {
        InfluenceNode::Structure
    } else {
        InfluenceNode::Variable(name.to_owned())
    }
}

/// How much the text of one recipe line matters, given what running it did.
pub(super) fn weight_of_recipe(text: &str, has_compiled: bool, has_started_build: bool) -> Weight {
    if has_started_build {
        Weight::Control
    } else if has_compiled && !text.contains([';', '|', '&', '`']) {
        Weight::Flags
    } else if has_compiled {
        Weight::Control
    } else if mentions_cuda(text) {
        // It may compile without a prefix such as `echo`.
        Weight::Control
    } else if text.contains([';', '|', '&']) && names_build(text) {
        // Another branch of the shell text may compile.
        Weight::Control
    } else {
        Weight::Host
    }
}
