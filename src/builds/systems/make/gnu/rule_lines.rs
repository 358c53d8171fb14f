//! Parses the first line of a rule, and records the rule when its recipe ends.

use super::Make;
use super::database::{self, MakeRule, PatternRule, RuleRecipe};
use super::functions::{PercentPattern, escaped, is_wholly_unknown, words};
use super::lines::{self, Assignment, AssignmentKind, Modifiers};
use super::variables::{MakeVariable, VariableOrigin};
use crate::base::{Error, Result, Word};
use crate::toolchain::mentions_cuda;
use std::rc::Rc;

pub(crate) struct OpenRule {
    targets: Vec<Word>,
    target_pattern: Option<PercentPattern>,
    prerequisites: Word,
    double_colon: bool,
    grouped: bool,
    recipe: Option<Vec<Word>>,
}

impl OpenRule {
    pub(crate) fn add_recipe_line(&mut self, line: &Word) {
        self.recipe
            .get_or_insert_default()
            .push(lines::recipe(line));
    }
}

fn is_pattern(target: &Word) -> bool {
    target.contains('%') && PercentPattern::new(target).after.is_some()
}

/// Removes a leading `./` from a file name, as make does.
pub(crate) fn normalized(name: Word) -> Word {
    let mut rest = name.as_str();
    while let Some(shorter) = rest
        .strip_prefix("./")
        .map(|rest| rest.trim_start_matches('/'))
        .filter(|rest| !rest.is_empty())
    {
        rest = shorter;
    }
    name.part(rest)
}

impl Make<'_, '_> {
    /// The file names in an expanded list, with wildcards expanded.
    pub(super) fn names(&mut self, list: &Word) -> Vec<Word> {
        let mut names = Vec::new();
        let mut archive = None::<Word>;
        for mut word in words(list).filter(|word| word != ".WAIT") {
            // `lib.a(a.o b.o)` is short for `lib.a(a.o) lib.a(b.o)`.
            if let Some(mut member) = archive.clone() {
                member.append("", &word);
                word = member;
            }
            archive = None;
            if let Some(at) = word
                .find('(')
                .filter(|at| *at > 0 && !word.contains([')', '$']) && list.contains(')'))
            {
                archive = Some(word.slice(0..at + 1));
                word.append(")", &Word::default());
            }
            let matches = if word.contains(['*', '?', '[']) {
                self.wildcard(&word)
            } else {
                Vec::new()
            };
            if matches.is_empty() {
                names.push(normalized(word));
            } else {
                names.extend(matches.into_iter().map(normalized));
            }
        }
        names
    }

    /// Parses a line that should start a rule. `line` is `raw` without continuations and comments.
    /// Returns `None` if the line expands to nothing or sets a target-specific variable.
    pub(super) fn rule_line(&mut self, raw: &Word, line: &Word) -> Result<Option<OpenRule>> {
        // A call is usually there for its effect. Text from a variable or `$(eval)` is meant to be read.
        let is_call = line.is_known() && line.trim().contains(char::is_whitespace);
        let is_literal = lines::find(line, b":;").is_some_and(|at| line[at..].starts_with(':'));
        let line = &if is_literal {
            line.clone()
        } else {
            self.expand(line)?
        };
        let Some(colon) = lines::find(line, b":") else {
            self.line_without_colon(raw, line, is_call)?;
            return Ok(None);
        };
        let double_colon = line[colon..].starts_with("::");
        let grouped = line[..colon].ends_with('&');
        let mut expand = |text: Word| {
            if is_literal {
                self.expand(&text)
            } else {
                Ok(text)
            }
        };
        let targets = expand(line.slice(0..colon - usize::from(grouped)))?;
        let rest = line.slice(colon + 1 + usize::from(double_colon)..line.len());
        let semicolon = lines::find(&rest, b";");

        let (modifiers, unmodified) = lines::modifiers(&rest);
        if let Some(assignment) =
            lines::assignment(&unmodified).filter(|found| !found.name.contains(';'))
        {
            for target in self.names(&targets) {
                self.assign_to_target(&target, &assignment, modifiers)?;
            }
            return Ok(None);
        }
        let rest_expanded = expand(rest.slice(0..semicolon.unwrap_or(rest.len())))?;
        let (target_pattern, prerequisites) = match rest_expanded
            .split_once(':')
            .filter(|(pattern, _)| pattern.contains('%') && !pattern.contains('$'))
        {
            Some((pattern, after)) => (
                Some(PercentPattern::new(&normalized(
                    rest_expanded.part(pattern.trim()),
                ))),
                rest_expanded.part(after),
            ),
            None => (None, rest_expanded.clone()),
        };
        let mut rule = OpenRule {
            targets: self.names(&targets),
            target_pattern,
            prerequisites,
            double_colon,
            grouped,
            recipe: None,
        };
        if let Some(at) = semicolon {
            // Use the raw line, because a recipe keeps `#` and continuations.
            let recipe = match lines::find(raw, b";") {
                Some(raw_at) if is_literal => raw.slice(raw_at + 1..raw.len()),
                _ => rest.slice(at + 1..rest.len()),
            };
            rule.add_recipe_line(&recipe);
        }
        self.offer_default_goal(&rule.targets);
        Ok(Some(rule))
    }

    fn line_without_colon(&mut self, raw: &Word, line: &Word, is_call: bool) -> Result<()> {
        if !line.is_known() && !is_call {
            self.cannot_read(line, Error::unknown(format!(
                    "the rules and variables that `{}` defines are unknown without running the command; use `--run-shell` to run it",
                    line.display().trim()
                )));
        } else if !line.is_known() {
            self.world.assume(format!(
                "`{}` expands to no rules or assignments",
                line.display().trim()
            ));
        } else if !line.trim().trim_matches(';').is_empty() {
            let hint = if raw.starts_with("  ") {
                "; a recipe line must start with a tab"
            } else {
                ""
            };
            return Err(Error::damaged(format!(
                "this line is neither a rule nor an assignment{hint}"
            ))
            .at(raw.span()));
        }
        Ok(())
    }

    /// Sets `.DEFAULT_GOAL` to the first suitable target, unless it already has a value.
    fn offer_default_goal(&mut self, targets: &[Word]) {
        let current = self.variables.global.get(".DEFAULT_GOAL");
        if current.is_some_and(|goal| !goal.value.trim().is_empty()) {
            return;
        }
        let Some(goal) = targets.iter().find(|target| can_be_default_goal(target)) else {
            return;
        };
        // An unknown name keeps its identity.
        let goal = if goal.is_known() {
            Word::plain(goal.as_str())
        } else {
            goal.clone()
        };
        self.variables.global.insert(
            ".DEFAULT_GOAL".to_owned(),
            MakeVariable::simple(goal, VariableOrigin::File),
        );
    }

    fn assign_to_target(
        &mut self,
        target: &Word,
        assignment: &Assignment,
        modifiers: Modifiers,
    ) -> Result<()> {
        if is_pattern(target) {
            let mut assignment = assignment.clone();
            assignment.name = self.expand(&assignment.name)?;
            // GNU make replaces the written value with the command-line value, so `+=` repeats that
            // value.
            let given = if modifiers.overrides {
                None
            } else {
                self.variables.given(assignment.name.trim()).cloned()
            };
            let origin = given
                .as_ref()
                .map_or(VariableOrigin::File, |given| given.origin);
            if let Some(given) = &given {
                assignment.value = given.value.clone();
                assignment.line = None;
            }
            if matches!(
                assignment.operator,
                AssignmentKind::Simple | AssignmentKind::Escaped
            ) {
                let value = given
                    .map_or_else(|| self.expand(&assignment.value), |given| Ok(given.value))?;
                assignment.value = escaped(&value, &['$'], "$");
            }
            self.database.pattern_variables.push((
                PercentPattern::new(target),
                assignment,
                origin,
                modifiers,
            ));
            return Ok(());
        }
        let key = target.identity().into_owned();
        if !target.is_known() && !self.database.target_variables.contains_key(&key) {
            self.database.unknown_targets.push(target.clone());
        }
        let scope = self
            .database
            .target_variables
            .remove(&key)
            .unwrap_or_default();
        let index = self.variables.scopes.len();
        let ((), scope) = self.within(scope, |make| {
            make.assign_in(Some(index), assignment, VariableOrigin::File, modifiers)
        })?;
        self.database.target_variables.insert(key, scope);
        Ok(())
    }

    pub(super) fn close_rule(&mut self, open: OpenRule) -> Result<()> {
        let recipe = open.recipe.map(|lines| {
            Rc::new(RuleRecipe {
                lines,
                was_run: false.into(),
            })
        });
        self.spend(
            4 * open.targets.len() + open.prerequisites.len() / 8,
            &open.prerequisites,
        )?;
        let database = &mut self.database;
        database.recipes.extend(recipe.clone());
        let group = if open.grouped {
            open.targets.as_slice().into()
        } else {
            Rc::default()
        };
        let rule = MakeRule {
            prerequisites: open.prerequisites,
            unknown_target: None,
            expands_twice: database.second_expansion,
            recipe,
            stem: None,
            group,
        };
        if open.target_pattern.is_none() && open.targets.first().is_some_and(is_pattern) {
            let known = database.patterns.len();
            database.add_pattern(
                PatternRule {
                    targets: open.targets.iter().map(PercentPattern::new).collect(),
                    rule,
                    terminal: open.double_colon,
                },
                true,
            );
            return self.spend(known / 8, &open.targets[0]);
        }
        let prerequisites = || words(&rule.prerequisites).map(normalized);
        database
            .mentioned
            .extend(prerequisites().map(|name| name.as_str().to_owned()));
        for target in &open.targets {
            match target.as_str() {
                ".PHONY" => database
                    .phony
                    .extend(prerequisites().map(|name| name.as_str().to_owned())),
                ".SUFFIXES" if prerequisites().next().is_none() => database.suffixes.clear(),
                ".SUFFIXES" => database
                    .suffixes
                    .extend(prerequisites().take(256usize.saturating_sub(database.suffixes.len()))),
                ".SECONDEXPANSION" => database.second_expansion = true,
                ".ONESHELL" => database.one_shell = true,
                ".EXPORT_ALL_VARIABLES" => self.variables.export_all = true,
                name => {
                    let stem = open
                        .target_pattern
                        .as_ref()
                        .and_then(|pattern| pattern.stem(target))
                        .map(|stem| target.part(stem));
                    let unknown_target = if target.is_known() {
                        None
                    } else {
                        Some(target.clone())
                    };
                    let mut lines = rule.recipe.iter().flat_map(|recipe| &recipe.lines);
                    if !target.is_known()
                        && !is_wholly_unknown(target)
                        && (rule.prerequisites.contains(".cu")
                            || lines.any(|line| mentions_cuda(line)))
                    {
                        database.unknown_compiles.push(target.clone());
                    }
                    let entry = database
                        .targets
                        .entry(name.replace("\\%", "%"))
                        .or_default();
                    entry.double_colon = open.double_colon;
                    entry.built_in = false;
                    entry.rules.push(MakeRule {
                        stem,
                        unknown_target,
                        ..rule.clone()
                    });
                }
            }
        }
        Ok(())
    }

    pub(super) fn finish_reading(&mut self) -> Result<()> {
        self.finish_flags()?;
        let folders = database::folders(&self.value_of("VPATH")?);
        self.database.search_paths.push((
            String::new(),
            PercentPattern::new(&Word::plain("%")),
            folders,
        ));
        self.database.convert_suffix_rules();
        Ok(())
    }
}

fn can_be_default_goal(target: &Word) -> bool {
    !is_pattern(target) && (!target.starts_with('.') || target.contains('/'))
}
