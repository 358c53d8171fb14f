//! Implements the directory search (`vpath`) and the implicit rule search of GNU make.
//!
//! The pattern rules that match a target are tried in order of stem length, shortest first. The
//! first pass accepts a rule whose prerequisites all exist or are named by an explicit rule. The
//! second pass accepts a rule whose missing prerequisites can be made by other pattern rules. A
//! rule is used at most once in a chain, so the search always ends.

use super::Make;
use super::database::{MakeRule, PatternRule};
use super::functions::{PercentPattern, joined, words};
use super::rule_lines::normalized;
use super::update::AppliedRule;
use crate::base::{Error, PATTERN_CHAIN, Result, Traced, Word, extension, resolve};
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
    for part in parts {
        part.append_to(&mut text);
    }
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
        // Most folders lack the file, and their listings show that without resolving a path.
        let world = &*self.world;
        let directory = &self.directory;
        let listings = &mut self.database.listings;
        let is_listed = !name.contains('/')
            && !world.options.run_shell
            && !world.collector.has_written_any(name);
        let mut may_hold = |folder: &Word| {
            if !listings.contains_key(folder.as_str()) {
                listings.insert(
                    folder.as_str().to_owned(),
                    world.context.files.list(&resolve(directory, folder)),
                );
            }
            !is_listed
                || listings[folder.as_str()]
                    .binary_search_by(|entry| entry.as_str().cmp(name))
                    .is_ok()
        };
        let folder = applying
            .flat_map(|(_, _, folders)| folders)
            .find(|folder| {
                let path = [folder.as_str(), name].join("/");
                may_hold(folder) && world.exists(directory, &path)
                    || self.database.targets.contains_key(&path)
            })?;
        Some(concatenated(&[folder, &Word::plain("/"), name]))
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
        // The built-in ones link programs. Trying them for each header would take most of the time.
        let is_header = matches!(extension(name), "hpp" | "cuh" | "hh" | "hxx" | "inl" | "H");
        candidates.retain(|found| {
            found.rule.rule.recipe.as_ref().is_some_and(|recipe| {
                let is_built_in = || recipe.lines.iter().all(|line| line.span().is_none());
                !(found.matches_anything
                    && (has_known_kind || !chain.is_empty() || is_header && is_built_in()))
            })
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
    ) -> Result<Option<AppliedRule>> {
        self.spend(4 + self.database.patterns.len() / 2, name)?;
        if chain.len() == PATTERN_CHAIN {
            return Err(
                Error::limit("the length of this chain of pattern rules", PATTERN_CHAIN)
                    .at(name.span()),
            );
        }
        let mut incomplete = Vec::new();
        for candidate in self.candidates(name, chain) {
            if let Some(plan) = self.plan_if(name, &candidate, explicit, &mut |_, _| Ok(false))? {
                return Ok(Some(plan));
            }
            if !candidate.rule.terminal {
                incomplete.push(candidate);
            }
        }
        for candidate in incomplete {
            chain.push(candidate.rule.clone());
            let mut can_make =
                |make: &mut Self, name: &Word| Ok(make.implicit_plan(name, &[], chain)?.is_some());
            let plan = self.plan_if(name, &candidate, explicit, &mut can_make)?;
            chain.pop();
            if plan.is_some() {
                return Ok(plan);
            }
        }
        Ok(None)
    }

    /// The plan of a pattern rule, if each of its prerequisites ought to exist or `can_make` accepts it.
    fn plan_if(
        &mut self,
        name: &Word,
        found: &RuleMatch,
        explicit: &[Word],
        can_make: &mut dyn FnMut(&mut Self, &Word) -> Result<bool>,
    ) -> Result<Option<AppliedRule>> {
        let mut is_available = |make: &mut Self, name: &Word| {
            Ok::<_, Error>(make.ought_to_exist(name, found.rule.terminal) || can_make(make, name)?)
        };
        let fill = |word: &Word| {
            if !word.contains('%') {
                return word.clone();
            }
            concatenated(&[&found.folder, &PercentPattern::new(word).fill(&found.stem)])
        };
        // Most rules fail at their first prerequisite, and some have hundreds of headers after it.
        let rule = &found.rule.rule;
        let first = words(&rule.prerequisites)
            .next()
            .map(|word| normalized(fill(&word)));
        let first =
            first.filter(|name| !name.contains(['$', '|', '*', '?', '[', '(']) && name != ".WAIT");
        if let Some(first) = &first
            && !is_available(self, first)?
        {
            return Ok(None);
        }
        let targets = found.rule.targets.iter();
        let rule = MakeRule {
            stem: Some(concatenated(&[&found.folder, &found.stem])),
            group: targets
                .map(|target| concatenated(&[&found.folder, &target.fill(&found.stem)]))
                .collect(),
            ..rule.clone()
        };
        let plan = self.plan(name, &rule, explicit, fill)?;
        let needed = plan.prerequisites.iter().chain(&plan.order_only);
        for name in needed.skip(usize::from(first.is_some())) {
            if !is_available(self, name)? {
                return Ok(None);
            }
        }
        Ok(Some(plan))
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
    ) -> Result<AppliedRule> {
        let mut text = rule.prerequisites.clone();
        if rule.stem.is_some() {
            text = joined(
                text.split_ascii_whitespace()
                    .map(|word| fill(&text.part(word))),
            );
        }
        let mut plan = AppliedRule {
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
        plan.prerequisites = self.names(&text.part(normal));
        plan.order_only = self.names(&text.part(order_only));
        Ok(plan)
    }
}
