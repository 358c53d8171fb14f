//! The arguments that scikit-build-core gives CMake, from `pyproject.toml` and the environment.

use super::value::either;
use crate::base::{Word, resolve};
use crate::builds::Context;
use crate::builds::eval::forking::{all, any};
use indexmap::IndexMap;
use regex::{Regex, regex};
use std::path::Path;
use toml::{Table, Value};

/// The settings under `cmake`.
#[derive(Clone)]
struct CmakeOptions {
    defined: IndexMap<String, String>,
    arguments: Vec<String>,
    source_folder: String,
}

/// The arguments for the CMake project in `folder`. `None` if scikit-build-core does not build it.
/// The `pyproject.toml` can be in a folder above, up to `root`, and that folder is returned too.
pub(crate) fn wheel_settings<'p>(
    folder: &'p Path,
    root: &Path,
    context: Context,
) -> Option<(&'p Path, Vec<String>)> {
    let mut homes = folder.ancestors().take_while(|home| home.starts_with(root));
    homes.find_map(|home| Some((home, arguments_from(home, folder, context)?)))
}

fn arguments_from(home: &Path, folder: &Path, context: Context) -> Option<Vec<String>> {
    let project: Table = context
        .files
        .read(&home.join("pyproject.toml"))
        .ok()?
        .text
        .parse()
        .ok()?;
    let backend = project
        .get("build-system")?
        .get("build-backend")?
        .as_str()?;
    if !backend.starts_with("scikit_build_core") {
        return None;
    }
    let name = project
        .get("project")
        .and_then(|table| table.get("name")?.as_str())
        .unwrap_or_default();
    let built_in = [
        ("SKBUILD", "2".to_owned()),
        ("SKBUILD_STATE", "wheel".to_owned()),
        (
            "SKBUILD_PROJECT_NAME",
            regex!("[-.]").replace_all(name, "_").into_owned(),
        ),
    ];
    let mut options = CmakeOptions {
        defined: IndexMap::from([("CMAKE_BUILD_TYPE".to_owned(), "Release".to_owned())]),
        arguments: Vec::new(),
        source_folder: ".".to_owned(),
    };
    if let Some(settings) = project
        .get("tool")
        .and_then(|tool| tool.get("scikit-build"))
    {
        options.apply(settings, context);
        for section in settings
            .get("overrides")
            .and_then(Value::as_array)
            .into_iter()
            .flatten()
        {
            options.apply_override(section, context);
        }
    }
    if resolve(home, &options.source_folder) != folder {
        return None;
    }
    let mut arguments: Vec<String> = built_in
        .iter()
        .map(|(name, value)| format!("-D{name}={value}"))
        .collect();
    arguments.extend(options.with_environment(context));
    Some(arguments)
}

impl CmakeOptions {
    /// A table or a list replaces the earlier one, unless `inherit` says to keep that.
    fn apply(&mut self, section: &Value, context: Context) {
        let get = |key: &str| section.get("cmake")?.get(key);
        let keeps = |key: &str| {
            let mode = section
                .get("inherit")
                .and_then(|inherit| inherit.get("cmake")?.get(key)?.as_str());
            mode.is_some_and(|mode| mode != "none")
        };
        if let Some(table) = get("define").and_then(Value::as_table) {
            self.defined
                .retain(|name, _| keeps("define") || name == "CMAKE_BUILD_TYPE");
            let values = table
                .iter()
                .filter_map(|(name, value)| Some((name.clone(), defined_value(value, context)?)));
            self.defined.extend(values);
        }
        if let Some(list) = get("args").and_then(Value::as_array) {
            if !keeps("args") {
                self.arguments.clear();
            }
            self.arguments
                .extend(list.iter().filter_map(Value::as_str).map(str::to_owned));
        }
        if let Some(name) = get("build-type").and_then(Value::as_str) {
            self.defined
                .insert("CMAKE_BUILD_TYPE".to_owned(), name.to_owned());
        }
        if let Some(folder) = get("source-dir").and_then(Value::as_str) {
            self.source_folder = folder.to_owned();
        }
    }

    fn apply_override(&mut self, section: &Value, context: Context) {
        let mut changed = self.clone();
        changed.apply(section, context);
        match section
            .get("if")
            .and_then(|tests| all(answers(tests, context)))
        {
            Some(true) => *self = changed,
            Some(false) => {}
            None => {
                let [one, other] = [&*self, &changed].map(Self::all_definitions);
                self.arguments
                    .retain(|argument| !argument.starts_with("-D"));
                for name in one.keys().chain(other.keys()) {
                    let values = [&one, &other]
                        .map(|all| Word::plain(all.get(name).cloned().unwrap_or_default()));
                    self.defined.insert(
                        name.clone(),
                        either(&values[0], &values[1]).as_str().to_owned(),
                    );
                }
            }
        }
    }

    fn all_definitions(&self) -> IndexMap<String, String> {
        let mut all = self.defined.clone();
        let listed = super::definitions_in(&self.arguments).into_iter();
        all.extend(listed.map(|(name, value)| (name.to_owned(), value.to_owned())));
        all
    }

    fn with_environment(mut self, context: Context) -> Vec<String> {
        let get = |name| context.environment.get(name).map(Word::as_str);
        if let Some(name) = get("SKBUILD_CMAKE_BUILD_TYPE") {
            self.defined
                .insert("CMAKE_BUILD_TYPE".to_owned(), name.to_owned());
        }
        let pairs = get("SKBUILD_CMAKE_DEFINE")
            .into_iter()
            .flat_map(|list| list.split(';'))
            .filter_map(|pair| pair.split_once('='));
        self.defined
            .extend(pairs.map(|(name, value)| (name.trim().to_owned(), value.to_owned())));
        if let Some(list) = get("SKBUILD_CMAKE_ARGS") {
            self.arguments = list.split(';').map(str::to_owned).collect();
        }
        let mut arguments: Vec<String> = self
            .defined
            .iter()
            .map(|(name, value)| format!("-D{name}={value}"))
            .collect();
        arguments.extend(self.arguments);
        arguments.extend(
            get("CMAKE_ARGS")
                .and_then(|text| shell_words::split(text).ok())
                .unwrap_or_default(),
        );
        arguments
    }
}

/// The answer to each test of an override, for a wheel that is built from a checkout.
fn answers(tests: &Value, context: Context) -> Vec<Option<bool>> {
    let system = std::env::consts::OS
        .replace("windows", "win32")
        .replace("macos", "darwin");
    let mut all = Vec::new();
    for (name, test) in tests.as_table().into_iter().flatten() {
        match name.as_str() {
            "any" => all.push(any(answers(test, context))),
            "state" => all.push(matches(test, "wheel")),
            "platform-system" => all.push(matches(test, &system)),
            "failed" | "from-sdist" => all.push(test.as_bool().map(|wanted| !wanted)),
            "env" => {
                for (name, test) in test.as_table().into_iter().flatten() {
                    all.push(is_set_as(test, context.environment.get(name)));
                }
            }
            _ => all.push(None),
        }
    }
    all
}

fn matches(pattern: &Value, text: &str) -> Option<bool> {
    Some(Regex::new(pattern.as_str()?).ok()?.is_match(text))
}

fn is_set_as(test: &Value, value: Option<&Word>) -> Option<bool> {
    match (test.as_bool(), value) {
        (Some(wanted), _) => Some(
            value.is_some_and(|text| regex!(r"(?i)^(true|on|yes|t|y|0*[1-9]\d*)$").is_match(text))
                == wanted,
        ),
        (None, Some(text)) => matches(test, text),
        (None, None) => Some(false),
    }
}

fn defined_value(value: &Value, context: Context) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Boolean(is_on) => Some(is_on.to_string()),
        Value::Array(items) => Some(
            items
                .iter()
                .filter_map(|item| defined_value(item, context))
                .collect::<Vec<_>>()
                .join(";"),
        ),
        _ => {
            let of_environment = value
                .get("env")
                .and_then(|name| context.environment.get(name.as_str()?));
            of_environment
                .map(Word::to_string)
                .or_else(|| defined_value(value.get("default")?, context))
        }
    }
}
