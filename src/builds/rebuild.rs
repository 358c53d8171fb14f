//! The commands that make a build compile everything again, from the templates in `rules/data/`.

use super::collect::environment::Environment;
use crate::base::{Step, TargetShell, disk::folder_or_base, step};
use crate::toolchain::ToolAdvice;
use regex::regex;
use std::path::{Path, PathBuf};

#[derive(Clone)]
pub(crate) struct Rebuild {
    /// The command that must run first, such as one that configures or cleans.
    pub preparation: Option<Step>,
    pub command: Step,
    /// The build tool's own command that adds line information, if `run` cannot.
    pub without_edit: Option<Step>,
}

impl Rebuild {
    pub(crate) fn by(command: Step) -> Self {
        Self {
            preparation: None,
            command,
            without_edit: None,
        }
    }

    /// For a build that is configured already.
    pub(crate) fn with_tool(advice: &ToolAdvice, fields: &Fields) -> Self {
        Self {
            preparation: advice.clean.as_ref().map(|clean| fields.fill(clean)),
            command: fields.fill(&advice.rebuild),
            without_edit: advice.no_edit.as_ref().map(|command| fields.fill(command)),
        }
    }

    /// For a project that is not configured. If the tool has a command for that, it gets the settings.
    pub(crate) fn configuring(advice: &ToolAdvice, fields: &Fields) -> Self {
        let Some(configure) = &advice.configure else {
            return Self::with_tool(advice, fields);
        };
        let configured = Fields {
            settings: Vec::new(),
            ..fields.clone()
        };
        Self {
            preparation: Some(fields.fill(configure)),
            ..Self::with_tool(advice, &configured)
        }
    }

    /// Starts each command with the variables that the configuration gives the build.
    pub(crate) fn use_environment(&mut self, environment: &Environment) {
        if environment.given.is_empty() {
            return;
        }
        for command in self.preparation.iter_mut().chain([&mut self.command]) {
            *command = step![
                "env",
                Step::arguments(environment.given_settings()),
                " ",
                &*command
            ];
        }
    }

    /// The preparation and the command.
    pub(crate) fn whole(&self) -> Step {
        self.after_preparation(self.command.clone())
    }

    /// The commands that give the build line information and edit no file.
    pub(crate) fn with_lines(&self) -> Step {
        let watched = step!["lineinfo-lint run --add-lineinfo -- ", &self.command];
        match &self.without_edit {
            Some(command) => command.clone(),
            None => self.after_preparation(watched),
        }
    }

    fn after_preparation(&self, command: Step) -> Step {
        match &self.preparation {
            Some(preparation) => step![preparation, " && ", command],
            None => command,
        }
    }
}

/// The values of the fields in a template, such as `{dir}`.
#[derive(Clone)]
pub(crate) struct Fields<'a> {
    /// The folder that the user runs commands in.
    pub base: &'a Path,
    pub folder: &'a Path,
    pub build: PathBuf,
    pub file: &'a Path,
    pub configuration: &'a str,
    pub settings: Vec<String>,
}

impl<'a> Fields<'a> {
    /// For the project in `folder`.
    pub(crate) fn of_folder(folder: &'a Path, base: &'a Path) -> Self {
        Self {
            base,
            folder,
            build: folder.join("build"),
            file: folder,
            configuration: "Release",
            settings: Vec::new(),
        }
    }

    /// For the project that `file` starts.
    pub(crate) fn of_file(file: &'a Path, base: &'a Path) -> Self {
        let folder = folder_or_base(file, base);
        Self {
            file,
            ..Self::of_folder(folder, base)
        }
    }

    pub(crate) fn with_settings(self, settings: Vec<String>) -> Self {
        Self { settings, ..self }
    }

    pub(crate) fn fill(&self, template: &str) -> Step {
        let mut folder = self.relative(self.folder);
        let mut template = template.to_owned();
        if folder == "." {
            let moves_there = regex!(r" -C \{dir\}|\(cd \{dir\} && ([^)]*)\)");
            template = moves_there.replace_all(&template, "$1").into_owned();
        } else if template.contains("pip ") && !folder.contains(['/', '\\']) {
            // pip takes a bare name for a package to download.
            folder = format!("./{folder}");
        }
        let shell = if template.starts_with("cmd /c") {
            TargetShell::Cmd
        } else {
            TargetShell::User
        };
        let mut step = Step::default();
        let mut end = 0;
        for field in
            regex!(r"\{(dir|build|file|name|configuration|settings)\}").find_iter(&template)
        {
            step.push(template[end..field.start()].to_owned());
            step.push(match field.as_str() {
                "{dir}" => Step::argument_for(shell, &folder),
                "{build}" => Step::argument_for(shell, self.relative(&self.build)),
                "{file}" => Step::argument_for(shell, self.relative(self.file)),
                "{name}" => Step::argument_for(shell, self.file_name()),
                "{configuration}" => Step::argument_for(shell, self.configuration),
                _ => Step::arguments(&self.settings),
            });
            end = field.end();
        }
        step.push(template[end..].to_owned());
        step
    }

    fn file_name(&self) -> String {
        let name = self.file.file_name().unwrap_or_default();
        name.to_string_lossy().into_owned()
    }

    fn relative(&self, path: &Path) -> String {
        let relative = pathdiff::diff_paths(path, self.base).unwrap_or_else(|| path.to_owned());
        path_clean::clean(relative).to_string_lossy().into_owned()
    }
}
