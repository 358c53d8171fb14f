//! Implements the directory search (`vpath`) and the implicit rule search of GNU make.
//!
//! The pattern rules that match a target are tried in order of stem length, shortest first. The
//! first pass accepts a rule whose prerequisites all exist or are named by an explicit rule. The
//! second pass accepts a rule whose missing prerequisites can be made by other pattern rules. A
//! rule is used at most once in a chain, so the search always ends.

use super::Make;
use super::database::{MakeRule, PatternRule};
use super::functions::{PercentPattern, joined};
use super::update::Plan;
use crate::base::{Error, PATTERN_CHAIN, Result, Traced, Word};
use std::rc::Rc;

/// A pattern rule whose target pattern matches the file name.
pub(super) struct RuleMatch {
    pub rule: Rc<PatternRule>,
    /// The directory of the target, if the pattern contains no `/`. Otherwise empty.
    folder: Word,
    stem: Word,
    pub matches_anything: bool,
}

fn concatenated(parts: &[&Word]) -> Word {
    let mut text = Traced::default();
    parts.iter().for_each(|part| part.append_to(&mut text));
    text.into()
}

impl Make<'_, '_> {
    pub(super) fn exists(&mut self, name: &str) -> bool {
        self.world.exists(&self.directory, name)
    }

    /// Returns the path of `name` in the first search directory where it exists or has a rule.
    pub(super) fn search(&mut self, name: &Word) -> Option<Word> {
        let applying = self
            .database
            .search_paths
            .iter()
            .filter(|(_, pattern, _)| !name.starts_with('/') && pattern.stem(name).is_some());
        let paths: Vec<Word> = applying
            .flat_map(|(_, _, folders)| folders)
            .map(|folder| concatenated(&[folder, &Word::plain("/"), name]))
            .collect();
        paths
            .into_iter()
            .find(|path| self.exists(path) || self.database.targets.contains_key(path.as_str()))
    }

    pub(super) fn can_make(&mut self, name: &Word) -> Result<bool> {
        Ok(self.database.targets.contains_key(name.as_str())
            || self.implicit_plan(name, &[], &mut Vec::new())?.is_some())
    }

    pub(super) fn candidates(&self, name: &Word, chain: &[Rc<PatternRule>]) -> Vec<RuleMatch> {
        let file_start = name.rfind('/').map_or(0, |slash| slash + 1);
        let mut candidates = Vec::new();
        for rule in self
            .database
            .patterns
            .iter()
            .filter(|rule| !chain.iter().any(|used| Rc::ptr_eq(used, rule)))
        {
            for target in &rule.targets {
                let has_folder = target.before.contains('/')
                    || target
                        .after
                        .as_ref()
                        .is_some_and(|after| after.contains('/'));
                let start = if has_folder { 0 } else { file_start };
                if let Some(stem) = target
                    .stem(&name[start..])
                    .filter(|stem| !stem.is_empty() || start > 0)
                {
                    let matches_anything = stem.len() == name.len() - start && !rule.terminal;
                    candidates.push(RuleMatch {
                        rule: rule.clone(),
                        folder: name.slice(0..start),
                        stem: name.part(stem),
                        matches_anything,
                    });
                }
            }
        }
        // A match-anything rule (`%:`) does not apply to a file of a known type or to an
        // intermediate file.
        let has_known_kind = self
            .database
            .suffixes
            .iter()
            .any(|suffix| name.ends_with(suffix.as_str()))
            || candidates.iter().any(|found| !found.matches_anything);
        candidates.retain(|found| {
            found.rule.rule.recipe.is_some()
                && !(found.matches_anything && (has_known_kind || !chain.is_empty()))
        });
        candidates.sort_by_key(|found| found.folder.len() + found.stem.len());
        candidates
    }

    /// Finds the pattern rule that makes `name`. `explicit` lists the prerequisites from the
    /// target's explicit rules, and `chain` lists the pattern rules already in use.
    pub(super) fn implicit_plan(
        &mut self,
        name: &Word,
        explicit: &[Word],
        chain: &mut Vec<Rc<PatternRule>>,
    ) -> Result<Option<Plan>> {
        self.spend(4 + self.database.patterns.len() / 2, name)?;
        if chain.len() == PATTERN_CHAIN {
            return Err(
                Error::limit("the length of this chain of pattern rules", PATTERN_CHAIN)
                    .at(name.span()),
            );
        }
        let mut plans = Vec::new();
        for candidate in self.candidates(name, chain) {
            let stem = concatenated(&[&candidate.folder, &candidate.stem]);
            let fill = |word: &Word| {
                if word.contains('%') {
                    concatenated(&[
                        &candidate.folder,
                        &PercentPattern::new(word).fill(&candidate.stem),
                    ])
                } else {
                    word.clone()
                }
            };
            let rule = &candidate.rule.rule;
            let group = candidate
                .rule
                .targets
                .iter()
                .map(|target| concatenated(&[&candidate.folder, &target.fill(&candidate.stem)]))
                .collect();
            let plan = self.plan(
                name,
                &MakeRule {
                    stem: Some(stem),
                    group,
                    ..rule.clone()
                },
                explicit,
                fill,
            )?;
            let lacking: Vec<Word> = plan
                .prerequisites
                .iter()
                .chain(&plan.order_only)
                .filter(|name| !self.ought_to_exist(name, candidate.rule.terminal))
                .cloned()
                .collect();
            if lacking.is_empty() {
                return Ok(Some(plan));
            }
            plans.extend((!candidate.rule.terminal).then_some((candidate.rule, plan, lacking)));
        }
        for (rule, plan, lacking) in plans {
            chain.push(rule);
            let mut can_be_made = true;
            for name in &lacking {
                can_be_made = can_be_made && self.implicit_plan(name, &[], chain)?.is_some();
            }
            chain.pop();
            if can_be_made {
                return Ok(Some(plan));
            }
        }
        Ok(None)
    }

    fn ought_to_exist(&mut self, name: &Word, must_exist: bool) -> bool {
        let database = &self.database;
        let is_named = database.targets.contains_key(name.as_str())
            || database.mentioned.contains(name.as_str());
        // An unknown list may contain any file. Assume that it exists only if it is a CUDA source.
        let may_be_source = name
            .strip_suffix(".cu")
            .is_some_and(|stem| self.assumes_sources || stem.ends_with(crate::base::UNKNOWN));
        (is_named && !must_exist)
            || may_be_source
            || self.exists(name)
            || self.search(name).is_some()
    }

    /// Computes the prerequisites of a rule for one target. `fill` substitutes the stem in each.
    pub(super) fn plan(
        &mut self,
        target: &Word,
        rule: &MakeRule,
        earlier: &[Word],
        fill: impl Fn(&Word) -> Word,
    ) -> Result<Plan> {
        let mut text = rule.prerequisites.clone();
        if rule.stem.is_some() {
            text = joined(
                text.split_ascii_whitespace()
                    .map(|word| fill(&text.part(word))),
            );
        }
        let mut plan = Plan {
            prerequisites: earlier.to_vec(),
            order_only: Vec::new(),
            rule: rule.clone(),
        };
        if rule.expands_twice && text.contains('$') {
            text = self
                .within(plan.automatic_variables(target), |make| make.expand(&text))?
                .0;
        }
        self.spend(text.len() + earlier.len(), target)?;
        let (normal, order_only) = text.split_once('|').unwrap_or((&text, &text[text.len()..]));
        (plan.prerequisites, plan.order_only) = (
            self.names(&text.part(normal)),
            self.names(&text.part(order_only)),
        );
        Ok(plan)
    }
}
