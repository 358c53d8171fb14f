//! Stores the rules, target-specific variables and search paths read from the Makefiles.

use super::functions::PercentPattern;
use super::lines::{Assignment, Modifiers};
use super::variables::{VariableOrigin, VariableScope};
use crate::base::Word;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::Cell;
use std::rc::Rc;

pub(crate) struct RuleRecipe {
    pub lines: Vec<Word>,
    pub was_run: Cell<bool>,
}

#[derive(Clone)]
pub(crate) struct MakeRule {
    /// Already expanded once. Includes the `|` and the order-only prerequisites, if any.
    pub prerequisites: Word,
    /// The name as written, if it is partly unknown. Different unknown names have the same text.
    pub unknown_target: Option<Word>,
    pub expands_twice: bool,
    pub recipe: Option<Rc<RuleRecipe>>,
    /// The text that `%` matched in a pattern rule or static pattern rule.
    pub stem: Option<Word>,
    /// The targets that one run of the recipe produces together.
    pub group: Rc<[Word]>,
}

#[derive(Default, Clone)]
pub(crate) struct MakeTarget {
    pub rules: Vec<MakeRule>,
    pub double_colon: bool,
    pub built_in: bool,
}

pub(crate) struct PatternRule {
    pub targets: Vec<PercentPattern>,
    pub rule: MakeRule,
    pub terminal: bool,
}

impl PatternRule {
    /// The targets and the prerequisites as text, to find a rule that is written twice.
    fn spelling(&self) -> (Vec<(String, Option<String>)>, Vec<String>) {
        let targets = self.targets.iter().map(|target| {
            let after = target.after.as_ref().map(Word::to_string);
            (target.before.to_string(), after)
        });
        let prerequisites = self.rule.prerequisites.split_ascii_whitespace();
        (
            targets.collect(),
            prerequisites.map(str::to_owned).collect(),
        )
    }
}

#[derive(Default)]
pub(crate) struct Database {
    pub targets: FxHashMap<String, MakeTarget>,
    /// The prerequisites of explicit rules. GNU make says that these files "ought to exist".
    pub mentioned: FxHashSet<String>,
    pub patterns: Vec<Rc<PatternRule>>,
    pub suffixes: Vec<Word>,
    pub phony: FxHashSet<String>,
    /// By the identity of the target's name.
    pub target_variables: FxHashMap<String, VariableScope>,
    /// The partly unknown targets that have variables.
    pub unknown_targets: Vec<Word>,
    /// The partly unknown targets whose recipes may compile CUDA.
    pub unknown_compiles: Vec<Word>,
    pub pattern_variables: Vec<(PercentPattern, Assignment, VariableOrigin, Modifiers)>,
    /// Each `vpath` directive: the pattern as written, the parsed pattern and the directories.
    /// `VPATH` comes last.
    pub search_paths: Vec<(String, PercentPattern, Vec<Word>)>,
    /// The names in each folder of `search_paths`.
    pub listings: FxHashMap<String, std::sync::Arc<[String]>>,
    pub recipes: Vec<Rc<RuleRecipe>>,
    pub generated_includes: FxHashSet<String>,
    pub second_expansion: bool,
    pub one_shell: bool,
    /// By the identity of the target's name.
    pub updated: FxHashMap<String, Word>,
}

pub(crate) fn folders(list: &Word) -> Vec<Word> {
    list.pieces(|c| c == ':' || c.is_whitespace())
        .map(|folder| folder.part(folder.trim_end_matches('/')))
        .collect()
}

impl Database {
    /// Marks all rules read so far as built-in rules.
    pub(crate) fn mark_built_in(&mut self) {
        for target in self.targets.values_mut() {
            target.built_in = true;
        }
        self.recipes.clear();
    }

    pub(crate) fn drop_built_in(&mut self) {
        self.targets.retain(|_, target| !target.built_in);
    }

    pub(crate) fn add_pattern(&mut self, rule: PatternRule, replaces: bool) {
        let new = rule.spelling();
        match self.patterns.iter().position(|known| {
            *known.targets[0].before == *rule.targets[0].before && known.spelling() == new
        }) {
            Some(_) if !replaces => return,
            Some(at) => drop(self.patterns.remove(at)),
            None => {}
        }
        self.patterns.push(Rc::new(rule));
    }

    /// Converts a suffix rule such as `.cu.o:` to `%.o: %.cu`. Existing pattern rules take
    /// priority.
    pub(crate) fn convert_suffix_rules(&mut self) {
        let suffixes = self.suffixes.clone();
        let mut name = String::new();
        for from in &suffixes {
            for to in [Word::default()].iter().chain(&suffixes) {
                name.clear();
                name.extend([from.as_str(), to]);
                let target = self.targets.get(&name);
                if let Some(rule) = target
                    .and_then(|target| target.rules.iter().rfind(|rule| rule.recipe.is_some()))
                {
                    let rule = MakeRule {
                        prerequisites: Word::plain(format!("%{from}")),
                        ..rule.clone()
                    };
                    self.add_pattern(
                        PatternRule {
                            targets: vec![PercentPattern::suffix(to)],
                            rule,
                            terminal: false,
                        },
                        false,
                    );
                }
            }
        }
    }
}
