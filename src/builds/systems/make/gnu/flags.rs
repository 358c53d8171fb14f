//! Reads and writes `MAKEFLAGS`, the variable in which make passes its options and its command-line
//! variables to another make.

use super::functions::escaped;
use super::variables::{MakeVariable, VariableOrigin};
use super::{Make, MakeArguments, lines};
use crate::base::{Result, Traced, Word};
use crate::builds::collect::environment::Environment;

impl MakeArguments {
    /// Puts the options from the environment before those of the command line.
    pub(super) fn after_environment(
        self,
        environment: &[(String, Word)],
        inherited: &Environment,
    ) -> Self {
        let words = ["GNUMAKEFLAGS", "MAKEFLAGS"].into_iter().flat_map(|name| {
            let set = environment.iter().rfind(|(set, _)| set == name);
            let value = set.map(|(_, value)| value).or_else(|| inherited.get(name));
            value.map(split).unwrap_or_default()
        });
        let given = Self::from_flags(words.collect());
        Self {
            include_directories: [given.include_directories, self.include_directories].concat(),
            statements: [given.statements, self.statements].concat(),
            variables: [given.variables, self.variables].concat(),
            goals: [given.goals, self.goals].concat(),
            switches: &given.switches | &self.switches,
            other_options: &given.other_options | &self.other_options,
            ..self
        }
    }

    fn from_flags(words: Vec<Word>) -> Self {
        let mut given = Self::default().with(&words);
        given.goals.retain(|word| !word.is_known());
        given
    }

    /// The options as make writes them. The first word holds the switches, and may be empty.
    fn options(&self) -> Word {
        let mut text = Word::plain(self.switches.iter().collect::<String>());
        for folder in &self.include_directories {
            text.append(" -I", &quoted(folder));
        }
        for option in &self.other_options {
            text.append(" ", &Word::plain(option));
        }
        text
    }
}

fn quoted(word: &Word) -> Word {
    escaped(&escaped(word, &['\\', ' ', '\t', '\n'], "\\"), &['$'], "$")
}

/// The reverse of `quoted`, for a list of words.
fn split(text: &Word) -> Vec<Word> {
    let mut words = Vec::<Word>::new();
    let mut word = Traced::default();
    let mut from = 0;
    let mut characters = text.char_indices().chain([(text.len(), ' ')]);
    while let Some((at, c)) = characters.next() {
        let is_escape = (c == '\\' && at + 1 < text.len()) || text[at..].starts_with("$$");
        if is_escape || c.is_ascii_whitespace() {
            text.slice(from..at).append_to(&mut word);
            from = at + 1;
        }
        if is_escape {
            characters.next();
        } else if c.is_ascii_whitespace() {
            words.push(std::mem::take(&mut word).into());
        }
    }
    words.retain(|word| !word.is_empty());
    if let Some(first) = words
        .first_mut()
        .filter(|first| !first.starts_with('-') && !first.contains('='))
    {
        let mut switches = Word::plain("-");
        switches.append("", first);
        *first = switches;
    }
    words
}

impl Make<'_, '_> {
    /// Defines the variables of the command line, and the variables that describe it.
    pub(super) fn define_arguments(&mut self) -> Result<()> {
        let mut names = indexmap::IndexSet::new();
        self.variables
            .define_plain("MAKEOVERRIDES", "", VariableOrigin::Default);
        self.define_flags("GNUMAKEFLAGS", Word::default(), true);
        self.define_options(self.arguments.options(), true);
        for definition in self.arguments.variables.clone() {
            if let Some(assignment) = lines::assignment(&definition) {
                self.assign(&assignment, VariableOrigin::CommandLine, Default::default())?;
                names.insert(self.expand(&assignment.name)?.trim().to_owned());
            }
        }
        let mut overrides = Word::default();
        for name in names {
            if let Some(variable) = self.variables.global.get(&name) {
                let gap = if overrides.is_empty() { "" } else { " " };
                let operator = if variable.recursive { "=" } else { ":=" };
                overrides.append(&format!("{gap}{name}{operator}"), &quoted(&variable.value));
            }
        }
        if self.variables.given("MAKEOVERRIDES").is_none() {
            let overrides = MakeVariable::simple(overrides, VariableOrigin::Default);
            self.variables
                .global
                .insert("MAKEOVERRIDES".to_owned(), overrides);
        }
        Ok(())
    }

    /// Keeps the effect of `unexport`, and a value from the command line.
    fn define_flags(&mut self, name: &str, value: Word, recursive: bool) {
        let old = self.variables.global.get(name);
        // With `-e`, the Makefile cannot change its own flags.
        let origin = if self.arguments.has(&['e']) {
            VariableOrigin::EnvironmentOverride
        } else {
            VariableOrigin::File
        };
        if old.is_none_or(|old| old.origin != VariableOrigin::CommandLine) {
            let variable = MakeVariable {
                recursive,
                export: old.and_then(|old| old.export).or(Some(true)),
                ..MakeVariable::simple(value, origin)
            };
            self.variables.global.insert(name.to_owned(), variable);
        }
    }

    fn define_options(&mut self, flags: Word, recursive: bool) {
        let dash = if self.arguments.switches.is_empty() {
            ""
        } else {
            "-"
        };
        let old_form = format!("{dash}{}", self.arguments.options().trim_start());
        self.define_flags("MFLAGS", Word::plain(old_form), false);
        self.define_flags("MAKEFLAGS", flags, recursive);
    }

    /// Applies what the Makefile has put in `MAKEFLAGS`. make 4.4 does that at each assignment
    /// (`line`), and older versions only after the last line.
    pub(super) fn apply_own_flags(&mut self, line: Option<&Word>) -> Result<()> {
        let mut words = split(&self.value_of("GNUMAKEFLAGS")?);
        words.extend(split(&self.value_of("MAKEFLAGS")?));
        let mut own = MakeArguments::from_flags(words);
        let is_new = |word: &Word, known: &[Word]| !known.iter().any(|known| **known == **word);
        self.spend(
            own.variables.len() * self.arguments.variables.len(),
            line.unwrap_or(&Word::default()),
        )?;
        own.variables
            .retain(|word| is_new(word, &self.arguments.variables));
        own.include_directories
            .retain(|word| is_new(word, &self.arguments.include_directories));
        self.arguments
            .include_directories
            .append(&mut own.include_directories);
        let starts_overriding = own.has(&['e']) && !self.arguments.has(&['e']);
        if let Some(line) = line {
            let version = Traced::unknown(line.span()).into();
            let matters = starts_overriding || !own.variables.is_empty();
            if !matters || !self.may_equal(&version, &Word::plain("4.4")) {
                return Ok(());
            }
        } else {
            self.arguments.goals.append(&mut own.goals);
        }
        self.arguments.switches.append(&mut own.switches);
        self.arguments.other_options.append(&mut own.other_options);
        if starts_overriding {
            let inherited = self.variables.global.values_mut();
            for variable in
                inherited.filter(|variable| variable.origin == VariableOrigin::Environment)
            {
                variable.origin = VariableOrigin::EnvironmentOverride;
            }
        }
        for definition in own.variables {
            self.arguments.variables.push(definition.clone());
            if let Some(assignment) = lines::assignment(&definition) {
                self.assign(&assignment, VariableOrigin::CommandLine, Default::default())?;
            }
        }
        Ok(())
    }

    /// Gives `MAKEFLAGS` the value that recipes see.
    pub(super) fn finish_flags(&mut self) -> Result<()> {
        self.apply_own_flags(None)?;
        let mut flags = self.arguments.options();
        for statement in &self.arguments.statements {
            flags.append(" --eval=", &quoted(statement));
        }
        let overrides = self.value_of("MAKEOVERRIDES")?;
        if !overrides.is_empty() {
            flags.append(" -- ", &overrides);
        }
        self.define_options(flags, false);
        self.define_flags("GNUMAKEFLAGS", Word::default(), false);
        if self.arguments.has(&['r', 'R']) {
            self.database.drop_built_in();
        }
        self.drop_built_in_variables();
        Ok(())
    }

    /// Applies `-R`. The variables that describe make itself stay.
    pub(super) fn drop_built_in_variables(&mut self) {
        if self.arguments.has(&['R']) {
            self.variables.global.retain(|name, variable| {
                variable.origin != VariableOrigin::Default
                    || name == "SHELL"
                    || name.starts_with("MAKE")
                    || name.starts_with('.')
            });
        }
    }
}
