//! Reads a Makefile line by line: directives, assignments and includes.

use super::Make;
use super::conditionals::Conditionals;
use super::functions::is_wholly_unknown;
use super::functions::{PercentPattern, words};
use super::lines::{self, Assignment, AssignmentKind, Modifiers};
use super::paths;
use super::rule_lines::OpenRule;
use super::variables::VariableOrigin;
use crate::base::UNKNOWN;
use crate::base::disk::modified;
use crate::base::{Error, MAKE_NESTING, Result, Traced, Word, extension, file_name, resolve};
use crate::builds::systems::script::emulated;

impl Make<'_, '_> {
    pub(super) fn include(&mut self, name: &Word, optional: bool) -> Result<()> {
        if self.include_depth == MAKE_NESTING {
            return Err(
                Error::limit(format!("the include depth at `{name}`"), MAKE_NESTING)
                    .at(name.span()),
            );
        }
        if !name.is_known()
            && !lists_dependencies(name)
            && !self.can_make(name)?
            && let Some(mut names) = self.files_named(name)
        {
            // make stops if a required file is missing, so one of the files is the right one.
            let last = names
                .pop_if(|_| !optional)
                .map(|last| Word::derived(&last, name));
            let chosen = self.one_of(name, names).or(last);
            if optional || chosen.is_some() {
                self.world.assume(format!(
                    "`{name}` is not a file that the build generates, or a file in another folder"
                ));
                return chosen.map_or(Ok(()), |name| self.include(&name, optional));
            }
        }
        let root = &self.world.options.root;
        let given = self.arguments.include_directories.iter().map(Word::as_str);
        let paths: Vec<_> = ["."]
            .into_iter()
            .chain(given)
            .chain(["/usr/local/include", "/usr/include"])
            .map(|folder| paths::file(&paths::file(&self.directory, folder, root), name, root))
            .collect();
        let Some(text) = paths.iter().find_map(|path| self.world.read(path)) else {
            self.missing_includes.push((name.clone(), optional));
            return Ok(());
        };
        if self.include_depth > 0 && !lists_dependencies(name) {
            self.read_includes.push(name.clone());
        }
        if !text.contains('\n') && text.contains('\r') {
            return Err(Error::damaged(
                "lines end in a carriage return only, which make does not accept; convert them to LF",
            )
            .at(text.span()));
        }
        let list = Assignment {
            name: Word::plain("MAKEFILE_LIST"),
            operator: AssignmentKind::Append,
            value: Word::plain(name.replace('$', "$$")),
            line: None,
        };
        self.assign(&list, VariableOrigin::File, Modifiers::default())?;
        self.include_depth += 1;
        let result = self.read_text(&text, VariableOrigin::File);
        self.include_depth -= 1;
        result
    }

    /// The files that a partly unknown name could stand for. `None` if it could be in any folder.
    fn files_named(&mut self, name: &Word) -> Option<Vec<String>> {
        let is_anywhere = is_wholly_unknown(name.split('/').next()?)
            || (name.starts_with(UNKNOWN) && name.contains('/'));
        if is_anywhere || !self.arguments.include_directories.is_empty() {
            return None;
        }
        let mut names =
            emulated::wildcard(self.world, &self.directory, &name.replace(UNKNOWN, "*"));
        // The Makefile that has the `include` does not include itself.
        let read = self.value_of("MAKEFILE_LIST").ok()?;
        names.retain(|name| {
            !name.contains(UNKNOWN)
                && self.directory.join(name).is_file()
                && words(&read).all(|read| *read != **name)
        });
        Some(names)
    }

    pub(super) fn read_text(&mut self, text: &Word, origin: VariableOrigin) -> Result<()> {
        let mut open = Conditionals::default();
        let mut rule = None::<OpenRule>;
        let mut raw_lines = lines::logical(text);
        while let Some(raw) = raw_lines.next() {
            self.spend(8 + raw.len() / 8, &raw)?;
            let prefix = self
                .variables
                .global
                .get(".RECIPEPREFIX")
                .and_then(|prefix| prefix.value.chars().next())
                .unwrap_or('\t');
            if let (Some(rule), Some(recipe)) = (&mut rule, raw.strip_prefix(prefix)) {
                self.note_statement(&raw.slice(0..0), None);
                if open.skipping() {
                    self.world.trace.skipped(&raw)
                } else {
                    rule.add_recipe_line(&raw.part(recipe))
                }
                continue;
            }
            let line = lines::without_comment(&lines::collapsed(&raw));
            let (modifiers, rest) = lines::modifiers(&line);
            let assignment = lines::assignment(&rest);
            let (directive, operand) = lines::split_word(&rest);
            if line.trim().is_empty()
                || (assignment.is_none() && self.conditional(&line, &mut open)?)
            {
                continue;
            }
            let assignment = match assignment {
                None if directive == "define" => Some(definition(&operand, &mut raw_lines)?),
                assignment => assignment,
            };
            self.note_statement(&line, assignment.as_ref());
            if open.skipping() {
                self.world.trace.skipped(&line);
                continue;
            }
            rule.take().map_or(Ok(()), |rule| self.close_rule(rule))?;
            match (assignment, directive, modifiers.export) {
                (Some(assignment), ..) => self.for_assignment(&assignment, |make| make.assign(&assignment, origin, modifiers))?,
                (_, "undefine", _) => {
                    let name = self.expand(&operand)?;
                    if !name.is_known() {
                        self.cannot_read(&name, Error::unknown(format!(
                            "the name of the variable `{name}` is unknown without running the command; use `--run-shell` to run it"
                        )));
                    } else if self
                        .variables
                        .global
                        .get(name.trim())
                        .is_some_and(|variable| {
                            modifiers.overrides || variable.origin <= VariableOrigin::File
                        })
                    {
                        self.variables.global.remove(name.trim());
                    }
                }
                (_, "", Some(export)) => self.variables.export_all = export,
                (_, _, Some(export)) => self.export(&rest, export)?,
                (_, "load" | "-load", _) if !operand.starts_with(':') => self.cannot_read(&line, Error::hidden(
                    "a loaded object can define any function, variable or rule; check a build log instead",
                )),
                (_, "include" | "-include" | "sinclude", _) => {
                    for name in self.file_names(&operand)? {
                        self.include(&name, directive != "include")?;
                    }
                }
                (_, "vpath", _) => self.vpath(&operand)?,
                _ => rule = self.rule_line(&raw, &line)?,
            }
        }
        rule.map_or(Ok(()), |rule| self.close_rule(rule))?;
        open.close()
    }

    /// An unknown name is tried as no variable, and as all that it could be.
    fn export(&mut self, names: &Word, export: bool) -> Result<()> {
        for name in words(&self.expand(names)?) {
            if name.is_known() {
                self.variables.set_export(&name, export);
            } else if self.may_equal(&name, &Word::plain("%")) {
                self.spend(self.variables.global.len(), &name)?;
                for (known, variable) in &mut self.variables.global {
                    if variable.origin != VariableOrigin::Default
                        && super::unknown_text::could_be(&name, known)
                    {
                        variable.export = Some(export);
                    }
                }
            }
        }
        Ok(())
    }

    fn file_names(&mut self, text: &Word) -> Result<Vec<Word>> {
        let text = self.expand(text)?;
        Ok(self.names(&text))
    }

    fn vpath(&mut self, operand: &Word) -> Result<()> {
        let text = self.expand(operand)?;
        let (pattern, folders) = lines::split_word(&text);
        if folders.is_empty() {
            self.database
                .search_paths
                .retain(|(known, _, _)| !pattern.is_empty() && known != pattern);
        } else {
            self.database.search_paths.push((
                pattern.to_owned(),
                PercentPattern::new(&text.part(pattern)),
                super::database::folders(&folders),
            ));
        }
        Ok(())
    }

    /// Evaluates the rules that generate missing or old included files. The contents are known if the
    /// recipe can be emulated, for example `echo`. Returns whether any such file is now readable.
    pub(super) fn remake_includes(&mut self) -> Result<bool> {
        let mut made = false;
        for (name, _) in self.missing_includes.clone() {
            if !lists_dependencies(&name) && name.is_known() && self.can_make(&name)? {
                self.update(&name)?;
                made |= self.world.read(&resolve(&self.directory, &name)).is_some();
                self.database
                    .generated_includes
                    .insert(name.as_str().to_owned());
            }
        }
        for name in std::mem::take(&mut self.read_includes) {
            if self.is_out_of_date(&name) {
                self.update(&name)?;
                made |= self
                    .world
                    .collector
                    .written(&resolve(&self.directory, &name))
                    .is_some();
            }
        }
        Ok(made)
    }

    /// Whether a rule for a file that exists has a prerequisite that is newer or is no file, such as `FORCE`.
    fn is_out_of_date(&self, name: &str) -> bool {
        let Some(target) = self.database.targets.get(name) else {
            return false;
        };
        let time_of = |name: &str| modified(&resolve(&self.directory, name));
        let mut prerequisites = target
            .rules
            .iter()
            .flat_map(|rule| rule.prerequisites.split_ascii_whitespace());
        target.rules.iter().any(|rule| rule.recipe.is_some())
            && prerequisites.any(|other| {
                other != "|" && time_of(other).is_none_or(|time| Some(time) > time_of(name))
            })
    }

    pub(super) fn report_missing_includes(&mut self) {
        for (name, optional) in std::mem::take(&mut self.missing_includes)
            .into_iter()
            .filter(|(name, _)| !lists_dependencies(name))
        {
            let is_generated = self.database.generated_includes.contains(name.as_str())
                || self.exists(&name) && !self.directory.join(name.as_str()).exists()
                || self.world.step_naming(file_name(&name)).is_some();
            let message = if is_generated && name.is_known() {
                format!(
                    "`{}` is generated by the build, so its contents are not known yet; build once, or check a build log",
                    file_name(&name)
                )
            } else if !name.is_known() {
                format!(
                    "the name of the included file `{name}` is unknown without running the command; use `--run-shell` to run it"
                )
            } else if optional {
                continue;
            } else {
                format!(
                    "`{name}` cannot be read, so the variables and rules that it defines are unknown"
                )
            };
            self.world.cannot_check(&name, Error::hidden(message));
            self.world.lacks_text |= !optional;
        }
    }
}

fn lists_dependencies(name: &str) -> bool {
    matches!(
        extension(name),
        "d" | "dep" | "deps" | "depend" | "depends" | "P" | "Po" | "Plo"
    )
}

/// Reads the body of a `define`, up to its `endef`.
fn definition(heading: &Word, raw_lines: &mut impl Iterator<Item = Word>) -> Result<Assignment> {
    let mut body = Traced::default();
    let mut depth = 0usize;
    for (index, raw) in raw_lines.enumerate() {
        let (first, _) = lines::split_word(&raw);
        let keyword = if raw.starts_with('\t') {
            None
        } else {
            first.split('#').next()
        };
        match keyword {
            Some("endef") if depth == 0 => {
                let (name, operator) = lines::assignment(heading)
                    .map_or((heading.clone(), AssignmentKind::Recursive), |found| {
                        (found.name, found.operator)
                    });
                return Ok(Assignment {
                    name,
                    operator,
                    value: body.into(),
                    line: None,
                });
            }
            Some("endef") => depth -= 1,
            Some("define") => depth += 1,
            _ => {}
        }
        body.push_plain(if index > 0 { "\n" } else { "" });
        lines::collapsed(&raw).append_to(&mut body);
    }
    Err(Error::damaged("this `define` has no matching `endef`").at(heading.span()))
}
