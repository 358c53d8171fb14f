//! Expands a recipe and passes its lines to the shell evaluator.

use super::database::Recipe;
use super::influences::weight_of_recipe;
use super::{Make, lines};
use crate::base::{Result, Traced, Word};
use crate::builds::make::influence::{Node, Weight};
use crate::builds::make::world::World;
use crate::builds::script::{self, Parent};

impl<'a> Parent<'a> for Make<'_, 'a> {
    fn world(&mut self) -> &mut World<'a> {
        self.world
    }

    fn variable(&mut self, name: &str) -> Option<Word> {
        self.world.trace.influence.use_variable(name, false);
        if self.variables.is_exported(name) {
            self.exported_value(name)
        } else {
            Some(Word::default())
        }
    }

    fn environment(&mut self) -> Vec<(String, Word)> {
        self.world.work += 4 * self.variables.global.len();
        let mut names = self.variables.exported_names();
        // Omit variables from the linter's environment, because every run of make inherits them.
        names.retain(|name| {
            self.variables.find(name).is_some_and(|variable| {
                variable.origin != super::Origin::Environment
                    || !crate::builds::environment::is_inherited(name, &variable.value)
            })
        });
        names
            .into_iter()
            .filter_map(|name| Some((name.clone(), self.exported_value(&name)?)))
            .collect()
    }

    fn make_arguments(&self) -> super::MakeArguments {
        self.arguments.inherited()
    }
}

impl Make<'_, '_> {
    fn exported_value(&mut self, name: &str) -> Option<Word> {
        self.value_of(name).ok()
    }

    pub(super) fn run_recipe(&mut self, target: &Word, recipe: &Recipe) -> Result<()> {
        recipe.was_run.set(true);
        let (outer, mut weight) = (self.world.trace.influence.begin(), Weight::Host);
        let result = self.run_lines(target, recipe, &mut weight);
        self.world
            .trace
            .influence
            .finish(outer, || Node::Recipe(weight));
        result
    }

    fn run_lines(&mut self, target: &Word, recipe: &Recipe, weight: &mut Weight) -> Result<()> {
        let mut commands = Vec::new();
        for line in &recipe.lines {
            let expanded = self.expand(line)?;
            commands.extend(
                lines::logical(&expanded)
                    .map(|line| line.part(line.trim_start_matches(['@', '-', '+', ' ', '\t']))),
            );
        }
        if self.database.one_shell {
            let mut script = Traced::default();
            for command in commands {
                command.append_to(&mut script);
                script.push_plain("\n");
            }
            commands = vec![script.into()];
        }
        let directory = self.directory.clone();
        for command in commands.iter().filter(|command| !command.is_empty()) {
            self.spend(32 + command.len() / 4, target)?;
            let progress =
                |world: &World| (world.collector.build.commands.len(), world.builds_started);
            let before = progress(self.world);
            let result = script::run(self, directory.clone(), command, None);
            if self.world.trace.influence.is_recording {
                let after = progress(self.world);
                *weight =
                    weight_of_recipe(command, after.0 > before.0, after.1 > before.1).max(*weight);
            }
            result.map_err(|error| error.at(target.span()))?;
        }
        Ok(())
    }

    /// Finds variables that unused recipes pass to the host compiler. A fix must not edit these
    /// variables, because that would break the other goals.
    pub(super) fn survey_unused_recipes(&mut self) {
        self.speculating = true;
        for recipe in std::mem::take(&mut self.database.recipes)
            .iter()
            .filter(|recipe| !recipe.was_run.get())
        {
            for line in &recipe.lines {
                if let Ok(expanded) = self.expand(line) {
                    self.world.trace.unused_recipe(&expanded);
                }
            }
        }
        self.speculating = false;
    }
}
