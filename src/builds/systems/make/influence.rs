//! Finds the unknown conditions that can change a device command. Only those are explored.
//!
//! While make evaluates, this records a graph of what depends on what: a recipe depends on the
//! variables that it expands, a variable on the conditionals around its assignments, and a
//! conditional on the variables and unknown conditions that it tests. The assignments in a skipped
//! branch are recorded too. A condition matters if a path leads to it from a rule or a recipe.
//!
//! The graph has only the dependencies that some evaluation has seen. That is enough: an evaluation
//! can differ from a known one only through a dependency of the known one, and exploring it then
//! adds its own dependencies.

use super::choices::Condition;
use crate::base::Span;
use crate::toolchain::mentions_cuda;
use regex::regex;
use rustc_hash::{FxHashMap, FxHashSet};

/// How much of a value matters, least first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Weight {
    /// It reaches only other programs. It matters if it could turn one of them into a CUDA compile.
    Host,
    /// It becomes arguments of a CUDA compiler.
    Flags,
    /// It decides what runs, so any change matters.
    Control,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(crate) enum InfluenceNode {
    /// Rules, includes and every other statement that is not an assignment or a conditional.
    Structure,
    /// The `$(error)` calls.
    Refusal,
    Recipe(Weight),
    Variable(String),
    /// A conditional, by its first line.
    Conditional(Span),
    Condition(Condition),
}

#[derive(PartialEq, Eq, Hash)]
struct InfluenceEdge {
    on: InfluenceNode,
    /// The least weight of the dependent node at which this dependency matters.
    needs: Weight,
    /// Whether `on` decides something. Otherwise its text is only copied.
    decides: bool,
}

/// What was used by text whose purpose is not recorded yet.
#[derive(Default)]
pub(crate) struct Uses(FxHashSet<InfluenceEdge>);

#[derive(Default)]
pub(crate) struct Influence {
    graph: FxHashMap<InfluenceNode, FxHashSet<InfluenceEdge>>,
    uses: Uses,
    /// Nothing can depend on an unknown condition before the first one is reached.
    pub is_recording: bool,
    /// The number of enclosing function calls that can branch on their arguments.
    pub deciding_calls: usize,
    /// Set if the build reads a file that it writes. The graph does not follow text through files.
    pub is_incomplete: bool,
}

impl Influence {
    pub(crate) fn use_variable(&mut self, name: &str, decides: bool) {
        if self.is_recording {
            let on = InfluenceNode::Variable(name.to_owned());
            let decides = decides || self.deciding_calls > 0;
            self.uses.0.insert(InfluenceEdge {
                on,
                needs: Weight::Host,
                decides,
            });
        }
    }

    pub(crate) fn use_condition(&mut self, condition: Condition, needs: Weight) {
        self.is_recording = true;
        self.uses.0.insert(InfluenceEdge {
            on: InfluenceNode::Condition(condition),
            needs,
            decides: true,
        });
    }

    /// Starts to record the uses of one statement. Pass the result to `finish`.
    pub(crate) fn begin(&mut self) -> Uses {
        std::mem::take(&mut self.uses)
    }

    pub(crate) fn finish(&mut self, outer: Uses, user: impl FnOnce() -> InfluenceNode) {
        let Uses(uses) = std::mem::replace(&mut self.uses, outer);
        if !uses.is_empty() {
            self.graph.entry(user()).or_default().extend(uses);
        }
    }

    /// Says that the current statement gives no CUDA command, whatever its tests decide. They then
    /// matter only if its text reaches one.
    pub(crate) fn limit_decisions(&mut self) {
        let deciding: Vec<_> = self.uses.0.extract_if(|one| one.decides).collect();
        for InfluenceEdge { on, needs, .. } in deciding {
            if matches!(on, InfluenceNode::Variable(_)) {
                self.uses.0.insert(InfluenceEdge {
                    on: on.clone(),
                    needs,
                    decides: false,
                });
            }
            self.uses.0.insert(InfluenceEdge {
                on,
                needs: needs.max(Weight::Flags),
                decides: true,
            });
        }
    }

    /// Records that a branch of `conditional` contains a statement that changes `node`.
    pub(crate) fn enclose(&mut self, conditional: Span, node: InfluenceNode, needs: Weight) {
        let dependency = InfluenceEdge {
            on: InfluenceNode::Conditional(conditional),
            needs,
            decides: true,
        };
        self.graph.entry(node).or_default().insert(dependency);
    }

    /// Returns a test for the conditions that matter. With `to_refusal`, those that only decide
    /// whether make stops with `$(error)` matter too.
    pub(crate) fn conditions(&self, to_refusal: bool) -> impl Fn(&Condition) -> bool + use<> {
        let recipes = [Weight::Host, Weight::Flags, Weight::Control]
            .map(|weight| (InfluenceNode::Recipe(weight), weight));
        let mut pending: Vec<(&InfluenceNode, Weight)> = recipes
            .iter()
            .map(|(node, weight)| (node, *weight))
            .collect();
        pending.push((&InfluenceNode::Structure, Weight::Control));
        if to_refusal {
            pending.push((&InfluenceNode::Refusal, Weight::Control));
        }
        let mut weights = FxHashMap::default();
        let mut found = FxHashSet::default();
        while let Some((node, weight)) = pending.pop() {
            if weights.get(node) >= Some(&weight) {
                continue;
            }
            weights.insert(node, weight);
            if let InfluenceNode::Condition(condition) = node {
                found.insert(condition.clone());
            }
            let dependencies = self
                .graph
                .get(node)
                .into_iter()
                .flatten()
                .filter(|one| weight >= one.needs);
            pending.extend(
                dependencies
                    .map(|one| (&one.on, if one.decides { Weight::Control } else { weight })),
            );
        }
        let is_incomplete = self.is_incomplete;
        move |condition| is_incomplete || found.contains(condition)
    }
}

/// The least weight of a variable at which an assignment to it matters. `replaced` is the text that
/// the assignment overwrites, or `None` if it appends.
pub(crate) fn weight_of_assignment(
    value: &str,
    replaced: Option<&str>,
    may_run_cuda: impl Fn(&str) -> bool,
) -> Weight {
    // Macros, paths, warnings and language standards affect no rule.
    let is_neutral =
        |word: &str| regex!(r"^(-[DILU].|-W[a-df-z]|--?std=|-m(arch|tune|cpu)=)").is_match(word);
    match replaced {
        None if value.split_ascii_whitespace().all(is_neutral) => Weight::Control,
        None if mentions_cuda(value) => Weight::Host,
        Some(old) if may_run_cuda(value) || may_run_cuda(old) => Weight::Host,
        _ => Weight::Flags,
    }
}
