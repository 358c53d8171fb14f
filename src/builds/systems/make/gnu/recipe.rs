//! Expands a recipe and passes its lines to the shell evaluator.

use super::database::RuleRecipe;
use super::influences::{names_build, weight_of_recipe};
use super::{Make, lines};
use crate::base::{Error, UNKNOWN};
use crate::base::{Result, Traced, Word, resolve};
use crate::builds::systems::make::influence::{InfluenceNode, Weight};
use crate::builds::systems::make::world::World;
use crate::builds::systems::script::{self, Parent};
use crate::toolchain::{FLAGS_VARIABLES, Program};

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
        self.world.budget.spend(4 * self.variables.global.len());
        let mut names = self
            .variables
            .names(|name| self.variables.is_exported(name));
        // Every run of make inherits the linter's environment, so a variable cannot be left out.
        let withdrawn = self
            .world
            .context
            .environment
            .variables()
            .iter()
            .filter(|(name, _)| !self.variables.is_exported(name));
        let withdrawn: Vec<_> = withdrawn
            .map(|(name, _)| (name.clone(), Traced::unknown(None).into()))
            .collect();
        // Omit variables from the linter's environment, because every run of make inherits them.
        names.retain(|name| {
            self.variables.find(name).is_some_and(|variable| {
                variable.origin != super::VariableOrigin::Environment
                    || !self.world.context.environment.has(name, &variable.value)
            })
        });
        names
            .into_iter()
            .filter_map(|name| Some((name.clone(), self.exported_value(&name)?)))
            .chain(withdrawn)
            .collect()
    }
}

impl Make<'_, '_> {
    fn exported_value(&mut self, name: &str) -> Option<Word> {
        // make passes on a value from the environment without expanding it.
        let variable = self.variables.find(name)?;
        if variable.origin == super::VariableOrigin::Environment
            && !variable.appends
            && variable.value.contains('$')
        {
            return Some(variable.value.clone());
        }
        self.value_of(name).ok()
    }

    /// An unknown `SHELL` is usually the result of a search for bash.
    pub(super) fn has_posix_shell(&mut self) -> bool {
        // `SHELL = $(shell which bash)` needs a shell to find the shell.
        if self
            .variables
            .expanding
            .iter()
            .any(|(name, _)| name == "SHELL")
        {
            return true;
        }
        let shell = self.value_of("SHELL").unwrap_or_default();
        shell.trim().is_empty()
            || shell.ends_with(UNKNOWN)
            || shell
                .split_ascii_whitespace()
                .any(|word| Program::Shell.is(word))
    }

    pub(super) fn run_recipe(&mut self, target: &Word, recipe: &RuleRecipe) -> Result<()> {
        recipe.was_run.set(true);
        let product = resolve(&self.directory, target);
        self.world.collector.build.products.insert(product);
        let outer = self.world.trace.influence.begin();
        let mut weight = Weight::Host;
        let result = self.run_lines(target, recipe, &mut weight);
        self.world
            .trace
            .influence
            .finish(outer, || InfluenceNode::Recipe(weight));
        result
    }

    fn run_lines(&mut self, target: &Word, recipe: &RuleRecipe, weight: &mut Weight) -> Result<()> {
        let mut commands = Vec::new();
        for line in &recipe.lines {
            let expanded = self.expand(line)?;
            let starts_make = line.contains("$(MAKE)") || line.contains("${MAKE}");
            for line in lines::logical(&expanded) {
                let command = line.trim_start_matches(['@', '-', '+', ' ', '\t']);
                let is_forced = starts_make || line[..line.offset_of(command)].contains('+');
                if is_forced || !self.arguments.is_dry_run() {
                    commands.push(line.part(command));
                }
            }
        }
        if self.database.one_shell {
            let mut script = Traced::default();
            for command in commands {
                command.append_to(&mut script);
                script.push_plain("\n");
            }
            commands = vec![script.into()];
        }
        if !self.has_posix_shell() {
            if let Some(command) = commands.iter().find(|command| names_build(command)) {
                let message = format!(
                    "this recipe is run by `{}`, which is not a POSIX shell; check a build log or the output files instead",
                    self.value_of("SHELL")?
                );
                self.world.cannot_check(command, Error::hidden(message));
            }
            return Ok(());
        }
        let settings = shell_settings(&format!(
            "{} {}",
            self.value_of("SHELL")?.as_str(),
            self.value_of(".SHELLFLAGS")?.as_str()
        ));
        if !settings.is_empty() {
            for command in &mut commands {
                let mut prefixed = Word::plain(&settings);
                prefixed.append("", command);
                *command = prefixed;
            }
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

    /// Finds the variables that a host compiler or a child build can get, through an unused recipe, a
    /// built-in rule or the environment. A fix must not edit them, because that would break other goals.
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
        for name in ["LINK.c", "LINK.cc", "LINK.F"] {
            if let Ok(command) = self.value_of(name) {
                self.world.trace.unused_recipe(&command);
            }
        }
        for name in self.variables.names(|name| self.is_own_export(name)) {
            if let Ok(value) = self.value_of(&name) {
                self.world.trace.shared.extend(value.marks());
            }
        }
        self.speculating = false;
    }

    /// Whether the Makefile sets this variable and exports it to every program.
    fn is_own_export(&self, name: &str) -> bool {
        // Only nvcc reads its own variables.
        if !self.variables.is_exported(name) || FLAGS_VARIABLES.contains(&name) {
            return false;
        }
        self.variables.find(name).is_some_and(|variable| {
            matches!(
                variable.origin,
                super::VariableOrigin::File | super::VariableOrigin::Override
            )
        })
    }
}

/// The commands that have the effect of the shell's options. Options that only stop the shell or
/// print its commands are left out.
fn shell_settings(options: &str) -> String {
    let mut words = options.split_ascii_whitespace();
    let mut settings = String::new();
    while let Some(word) = words.next() {
        let letters = word
            .strip_prefix('-')
            .filter(|letters| !letters.starts_with('-'));
        for letter in letters.unwrap_or_default().chars() {
            let value = match letter {
                'o' | 'O' => words.next(),
                _ => None,
            };
            match (letter, value) {
                ('O', Some(name)) => settings += &format!("shopt -s {name}\n"),
                ('a', _) | (_, Some("allexport")) => settings += "set -a\n",
                ('f', _) | (_, Some("noglob")) => settings += "set -f\n",
                _ => {}
            }
        }
    }
    settings
}
