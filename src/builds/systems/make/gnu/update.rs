//! Visits the goals and their prerequisites depth first, and evaluates each recipe once.

use super::Make;
use super::database::{MakeRule, MakeTarget};
use super::functions::is_wholly_unknown;
use super::functions::{PercentPattern, joined, words};
use super::lines::AssignmentKind;
use super::rule_lines::normalized;
use super::unknown_text::could_be;
use super::variables::{MakeVariable, VariableOrigin, VariableScope};
use crate::base::UNKNOWN;
use crate::base::{Error, PREREQUISITE_DEPTH, Result, Word, extension, resolve};
use rustc_hash::FxHashSet;

/// One rule as it applies to one target.
pub(crate) struct AppliedRule {
    pub prerequisites: Vec<Word>,
    pub order_only: Vec<Word>,
    pub rule: MakeRule,
}

impl AppliedRule {
    pub(crate) fn automatic_variables(&self, target: &Word) -> VariableScope {
        let mut seen = FxHashSet::default();
        let distinct = joined(
            self.prerequisites
                .iter()
                .filter(|name| seen.insert(name.as_str()))
                .cloned(),
        );
        let all = if seen.len() == self.prerequisites.len() {
            distinct.clone()
        } else {
            joined(self.prerequisites.iter().cloned())
        };
        let member = target
            .strip_suffix(')')
            .and_then(|rest| rest.split_once('('));
        let variables = [
            (
                "@",
                member.map_or(target.clone(), |(archive, _)| target.part(archive)),
            ),
            ("%", joined(member.map(|(_, member)| target.part(member)))),
            ("<", joined(self.prerequisites.first().cloned())),
            ("+", all),
            // Every target counts as out of date, so all prerequisites are newer.
            ("?", distinct.clone()),
            ("^", distinct),
            // `seen` still has the normal prerequisites, which make leaves out here.
            (
                "|",
                joined(
                    self.order_only
                        .iter()
                        .filter(|name| seen.insert(name.as_str()))
                        .cloned(),
                ),
            ),
            ("*", joined(self.rule.stem.clone())),
        ];
        variables
            .into_iter()
            .map(|(name, value)| {
                (
                    name.to_owned(),
                    MakeVariable::simple(value, VariableOrigin::Automatic),
                )
            })
            .collect()
    }
}

impl Make<'_, '_> {
    pub(super) fn update_goals(&mut self) -> Result<()> {
        for name in self.arguments.old_files.clone().into_iter().map(normalized) {
            self.database.updated.insert(name.as_str().to_owned(), name);
        }
        let mut goals = self.arguments.goals.clone();
        // An unknown word may be empty, or an option.
        if goals.iter().all(|goal| is_wholly_unknown(goal)) {
            goals.extend(words(&self.value_of(".DEFAULT_GOAL")?).take(1));
        }
        let is_open = |goal: &&Word| is_wholly_unknown(goal) && !crate::builds::yields_paths(goal);
        if let Some(word) = goals.iter().find(is_open) {
            self.cannot_read(word, Error::unknown(format!(
                "`{word}` can give make any goal or variable, and is unknown without running the command; use `--run-shell` to run it"
            )));
            goals.retain(|goal| !is_open(&goal));
        }
        for goal in goals.into_iter().map(normalized) {
            let is_known = self.database.phony.contains(goal.as_str())
                || self.exists(&goal)
                || self.can_make(&goal)?;
            if !is_known && !goal.is_known() && !goal.ends_with(UNKNOWN) {
                self.world.cannot_check(&goal, Error::unknown(format!(
                    "the goal `{goal}` is unknown without running the command; use `--run-shell` to run it"
                )));
            }
            if !is_known
                && goal.is_known()
                && self.world.make_level == 1
                && !self.arguments.is_dry_run()
                && !self.database.targets.contains_key(".DEFAULT")
            {
                let error = Error::hidden(format!("there is no rule to make target `{goal}`"));
                let item = error.at(goal.span()).not_settled_by_run();
                self.world.collector.build.cannot_check(item);
                break;
            }
            self.update(&goal)?;
        }
        if self.world.make_level == 1 {
            let has_recipe = |name: &&String| {
                self.database.targets[*name]
                    .rules
                    .iter()
                    .any(|rule| !rule.prerequisites.is_empty() || rule.recipe.is_some())
            };
            self.world.trace.goals.extend(
                self.database
                    .targets
                    .keys()
                    .filter(|name| !name.starts_with('.'))
                    .filter(has_recipe)
                    .take(256)
                    .cloned(),
            );
        }
        self.survey_unused_recipes();
        Ok(())
    }

    /// Updates a target. Returns the path where the file was found, which `vpath` may change.
    pub(super) fn update(&mut self, name: &Word) -> Result<Word> {
        let key = name.identity();
        if let Some(found) = self.database.updated.get(&*key) {
            return Ok(if **found == **name {
                name.clone()
            } else {
                found.clone()
            });
        }
        if self.world.prerequisite_depth == PREREQUISITE_DEPTH {
            return Err(Error::limit(
                "the length of this chain of prerequisites",
                PREREQUISITE_DEPTH,
            )
            .at(name.span()));
        }
        // Marking the target before visiting it also breaks circular dependencies, as make does.
        self.database.updated.insert(key.to_string(), name.clone());
        for alias in self.aliases(name)? {
            let outer = std::mem::replace(&mut self.is_in_alias, true);
            let result = self.update(&alias);
            self.is_in_alias = outer;
            result?;
        }
        let inherited = self.variables.scopes.len();
        let outer_own = self.variables.own_scopes;
        self.variables.own_scopes = inherited;
        self.world.prerequisite_depth += 1;
        let outer_in_target = std::mem::replace(&mut self.variables.in_target, true);
        let found = self
            .enter_scopes(name)
            .and_then(|()| self.make_target(name));
        self.world.prerequisite_depth -= 1;
        self.variables.scopes.truncate(inherited);
        self.variables.own_scopes = outer_own;
        self.variables.in_target = outer_in_target;
        let found = found?;
        if *found != **name {
            self.database
                .updated
                .insert(key.into_owned(), found.clone());
        }
        Ok(found)
    }

    /// Pushes the scopes of a target: first the pattern-specific variables, where the most specific
    /// pattern is applied last, and then the target-specific variables.
    fn enter_scopes(&mut self, name: &Word) -> Result<()> {
        self.spend(1 + self.database.pattern_variables.len() / 4, name)?;
        let matching = self.database.pattern_variables.iter().filter_map(
            |(pattern, assignment, origin, modifiers)| {
                Some((
                    pattern.stem(name)?.len(),
                    assignment.clone(),
                    *origin,
                    *modifiers,
                ))
            },
        );
        let mut matching: Vec<_> = matching.collect();
        matching.sort_by_key(|(stem_length, ..)| std::cmp::Reverse(*stem_length));
        if !matching.is_empty() {
            // These assignments see global variables, but not those inherited from a parent target.
            let inherited =
                std::mem::replace(&mut self.variables.scopes, vec![VariableScope::default()]);
            let own_scopes = std::mem::take(&mut self.variables.own_scopes);
            let assigned: Result<()> =
                matching
                    .iter()
                    .try_for_each(|(_, assignment, origin, modifiers)| {
                        // In GNU make, a pattern-specific `:=` after a `+=` keeps the append flag.
                        // This affects a later `+=` on a prerequisite.
                        let name = assignment.name.trim();
                        let keeps_appending = assignment.operator == AssignmentKind::Simple
                            && self.variables.scopes[0]
                                .get(name)
                                .is_some_and(|earlier| earlier.appends);
                        self.assign_in(Some(0), assignment, *origin, *modifiers)?;
                        if let Some(variable) = self.variables.scopes[0].get_mut(name) {
                            variable.appends |= keeps_appending;
                        }
                        Ok(())
                    });
            self.variables.scopes.splice(..0, inherited);
            self.variables.own_scopes = own_scopes;
            assigned?;
        }
        for target in self.database.unknown_targets.clone() {
            self.spend(1, name)?;
            if target.identity() != name.identity()
                && (*target == **name || could_be(&target, name))
                && self.may_equal(&target, &Word::plain("%"))
            {
                self.variables.scopes.extend(
                    self.database
                        .target_variables
                        .get(&*target.identity())
                        .cloned(),
                );
            }
        }
        self.variables.scopes.extend(
            self.database
                .target_variables
                .get(&*name.identity())
                .cloned(),
        );
        Ok(())
    }

    fn make_target(&mut self, name: &Word) -> Result<Word> {
        let mut target = self.database.targets.get(name.as_str()).cloned();
        if let Some(target) = target.as_mut()
            && !name.is_known()
        {
            self.keep_own_rules(name, target)?;
        }
        let mut plans = Vec::new();
        let mut named = Vec::new();
        for rule in target.iter().flat_map(|target| &target.rules) {
            let fill = |word: &Word| {
                rule.stem
                    .as_ref()
                    .map_or_else(|| word.clone(), |stem| PercentPattern::new(word).fill(stem))
            };
            let plan = self.plan(
                name,
                rule,
                if rule.expands_twice { &named } else { &[] },
                fill,
            )?;
            named.extend(plan.prerequisites.iter().cloned());
            plans.push(plan);
        }
        if target.as_ref().is_some_and(|target| target.double_colon) {
            plans
                .into_iter()
                .try_for_each(|plan| self.carry_out(name, plan))?;
            return Ok(name.clone());
        }
        let is_phony = self.database.phony.contains(name.as_str());
        let leading = match plans.iter().rposition(|plan| plan.rule.recipe.is_some()) {
            Some(at) => Some(plans.remove(at)),
            None if is_phony => None,
            None => self.implicit_plan(name, &named, &mut Vec::new())?,
        };
        let has_recipe = leading.is_some();
        let merged = leading.into_iter().chain(plans).reduce(|mut all, plan| {
            all.prerequisites.extend(plan.prerequisites);
            all.order_only.extend(plan.order_only);
            all
        });
        merged.map_or(Ok(()), |plan| self.carry_out(name, plan))?;
        if has_recipe || is_phony || self.exists(name) {
            return Ok(name.clone());
        }
        if let Some(found) = self.search(name) {
            return self.update(&found);
        }
        if target.is_none()
            && let Some(found) = self.other_name(name)?
        {
            return self.update(&found);
        }
        if !self.world.is_made(&self.directory, name)
            && self.lacks_cuda_source(name, target.is_some())?
        {
            let message = format!(
                "there is no rule to make `{name}` from the existing files; if the build generates its source, build once, or check a build log"
            );
            self.world.cannot_check(name, Error::hidden(message));
        } else if target.is_none() {
            match self
                .database
                .targets
                .get(".DEFAULT")
                .and_then(|default| default.rules.last())
                .cloned()
            {
                Some(rule) if rule.recipe.is_some() && name.is_known() => self.carry_out(
                    name,
                    AppliedRule {
                        prerequisites: vec![name.clone()],
                        order_only: Vec::new(),
                        rule,
                    },
                )?,
                _ => self.unmakeable(name),
            }
        }
        Ok(name.clone())
    }

    /// Drops the rules of other unknown names, which have the same text as `name`. If no rule is
    /// certainly its own, any of them can apply.
    fn keep_own_rules(&mut self, name: &Word, target: &mut MakeTarget) -> Result<()> {
        let is_own = |rule: &MakeRule| {
            rule.unknown_target
                .iter()
                .all(|target| target.identity() == name.identity())
        };
        let recipes = || target.rules.iter().filter(|rule| rule.recipe.is_some());
        if recipes().any(is_own)
            || (recipes().next().is_some()
                && self.implicit_plan(name, &[], &mut Vec::new())?.is_some()
                && !self.may_equal(name, &Word::plain("%")))
        {
            target
                .rules
                .retain(|rule| rule.recipe.is_none() || is_own(rule));
        } else {
            target.double_colon |= recipes().count() > 1;
        }
        Ok(())
    }

    /// The file behind an archive member `lib.a(a.o)`, a library `-lname` or a partly unknown name.
    fn other_name(&mut self, name: &Word) -> Result<Option<Word>> {
        if let Some((_, member)) = name.strip_suffix(')').and_then(|rest| rest.split_once('(')) {
            return Ok(Some(name.part(member)));
        }
        let Some(library) = name.strip_prefix("-l") else {
            return self.target_named(name);
        };
        Ok(words(&self.value_of(".LIBPATTERNS")?).find_map(|pattern| {
            let file = PercentPattern::new(&pattern).fill(&name.part(library));
            let is_here = self.exists(&file) || self.database.targets.contains_key(file.as_str());
            let found = self.search(&file);
            if is_here { Some(file) } else { found }
        }))
    }

    /// A target has its own `.EXTRA_PREREQS` or else the global one. It inherits none.
    fn extra_prerequisites(&mut self, name: &Word) -> Result<Vec<Word>> {
        let own = self
            .database
            .target_variables
            .get(&*name.identity())
            .and_then(|scope| scope.get(".EXTRA_PREREQS"));
        let Some(variable) = own.or(self.variables.global.get(".EXTRA_PREREQS")) else {
            return Ok(Vec::new());
        };
        let list = self.expand(&variable.value.clone())?;
        Ok(self.names(&list))
    }

    /// Reports a prerequisite that has no rule. make would stop here, but an earlier step may have
    /// created the file, so the check continues.
    fn unmakeable(&mut self, name: &Word) {
        if let Some(unknown) = name.unknowns().next()
            && name.ends_with(UNKNOWN)
        {
            if !crate::builds::yields_paths(name) {
                let message = format!(
                    "the targets named by `{unknown}` are unknown without running the command; use `--run-shell` to run it"
                );
                self.world.cannot_check(&unknown, Error::unknown(message));
            }
        } else if matches!(extension(name), "o" | "obj" | "cubin" | "ptx" | "fatbin")
            && !self.world.is_made(&self.directory, name)
        {
            self.world.cannot_check(
                name,
                Error::hidden(format!(
                    "there is no rule to make `{name}` from the existing files"
                )),
            );
        }
    }

    fn carry_out(&mut self, name: &Word, mut plan: AppliedRule) -> Result<()> {
        for sibling in plan.rule.group.iter() {
            self.database
                .updated
                .entry(sibling.identity().into_owned())
                .or_insert_with(|| sibling.clone());
        }
        for prerequisite in plan.prerequisites.iter_mut().chain(&mut plan.order_only) {
            *prerequisite = self.update(prerequisite)?;
        }
        for extra in self.extra_prerequisites(name)? {
            self.update(&extra)?;
        }
        let Some(recipe) = plan.rule.recipe.clone() else {
            return Ok(());
        };
        if self.world.make_level > 1 {
            self.world.made.insert(resolve(&self.directory, name));
        }
        if plan.rule.stem.is_none() {
            plan.rule.stem = self
                .database
                .suffixes
                .iter()
                .find_map(|suffix| name.strip_suffix(suffix.as_str()))
                .map(|stem| name.part(stem));
        }
        self.within(plan.automatic_variables(name), |make| {
            make.run_recipe(name, &recipe)
        })
        .map(drop)
    }
}
