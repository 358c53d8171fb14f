//! The parts of Python's standard library that build scripts use for flags and sources.

use super::PythonEvaluator;
use super::calls::CallArguments;
use super::value::{ListItem, Value};
use crate::base::{Word, file_name, resolve};
use crate::builds::eval::forking::Scope;
use crate::builds::eval::search::matching_files;
use regex::regex;

fn folder_of(path: &Word) -> Value {
    Value::Text(
        path.part(
            path.rsplit_once('/')
                .map_or(&path[..0], |(folder, _)| folder),
        ),
    )
}

impl PythonEvaluator<'_> {
    pub(super) fn attribute(&mut self, owner: &Value, name: &str) -> Option<Value> {
        let by_system = |windows, others| Value::text(if cfg!(windows) { windows } else { others });
        Some(match (owner, name) {
            (Value::Namespace(scope), _) => self.variables.own(*scope, name)?.clone(),
            (Value::External(_), "hip" | "ROCM_HOME" | "HIP_HOME") => Value::None,
            (Value::External(_), "IS_HIP_EXTENSION") => Value::Bool(false),
            (Value::External(module), _) if module.len() < 256 => {
                match format!("{module}.{name}").as_str() {
                    "sys.platform" => by_system("win32", "linux"),
                    "os.name" => by_system("nt", "posix"),
                    full => Value::External(full.into()),
                }
            }
            (Value::Text(path), "parent") if path.is_known() => folder_of(path),
            (Value::Text(path), "name") => Value::Text(path.part(file_name(path))),
            _ => return None,
        })
    }

    /// An entry of a dictionary, or an environment variable.
    pub(super) fn lookup(&mut self, table: Scope, key: &str) -> Option<Value> {
        if table != self.environment {
            return self.entry(table, key);
        }
        self.switches.insert(format!("{key}=1"));
        let own = self.variables.get(table, key).cloned();
        own.or_else(|| self.context.environment.get(key).cloned().map(Value::Text))
    }

    /// Records the value that may turn on an environment variable. Its default suggests the form.
    pub(super) fn note_switch(&mut self, name: &str, default: &Value, arguments: &CallArguments) {
        let after = &self.module.text[usize::from(ruff_text_size::Ranged::end(arguments.node))..];
        let compared = regex!(r#"^(?:\.\w+\(\))*\s*==\s*["'](\w+)["']"#).captures(after);
        let opposite = match default.known_text().map(Word::as_str) {
            Some("FALSE") => "TRUE",
            Some("False") => "True",
            Some("false") => "true",
            Some("OFF") => "ON",
            _ => "1",
        };
        let value = compared.as_ref().map_or(opposite, |found| &found[1]);
        self.switches.insert(format!("{name}={value}"));
    }

    pub(super) fn library(&mut self, name: &str, arguments: &CallArguments) -> Option<Value> {
        let folder = self.request.folder();
        Some(match (name, arguments.positional.as_slice()) {
            ("os.getenv", _) => {
                self.method(&Value::External("os.environ".into()), "get", arguments)?
            }
            ("platform.system", _) => Value::text(if cfg!(windows) { "Windows" } else { "Linux" }),
            ("os.getcwd" | "pathlib.Path.cwd", _) => Value::text(folder.to_string_lossy()),
            ("os.path.join" | "pathlib.Path", parts) => self.joined_path(parts)?,
            (
                "os.path.abspath" | "os.path.realpath" | "os.path.normpath" | "os.path.relpath",
                [path, ..],
            ) => Value::text(resolve(folder, path.known_text()?).to_string_lossy()),
            ("os.path.exists", [path]) => {
                // Another machine may have a file outside the project, and the build may fetch one.
                let path = resolve(folder, path.known_text()?);
                if !path.starts_with(folder) || !self.context.files.exists(&path) {
                    return None;
                }
                Value::Bool(true)
            }
            ("os.path.dirname", [path]) => folder_of(path.known_text()?),
            ("os.path.basename", [path]) => self.attribute(path, "name")?,
            ("glob.glob" | "glob.iglob", [pattern, ..]) => self.glob(pattern.known_text()?)?,
            ("shlex.split", [text]) => {
                let no_arguments = CallArguments {
                    positional: Vec::new(),
                    ..*arguments
                };
                self.method(text, "split", &no_arguments)?
            }
            ("str" | "os.fspath", [value]) => Value::either(
                value
                    .alternatives()
                    .iter()
                    .map(|one| Value::Text(one.word())),
            ),
            ("int", [value @ (Value::Number(_) | Value::Bool(_))]) => value.clone(),
            ("int", [value]) => Value::Number(value.known_text()?.trim().parse().ok()?),
            ("bool", [value]) => Value::Bool(self.truth(value)?),
            ("list" | "tuple" | "set", []) => self.new_list(Vec::new()),
            ("tuple" | "set" | "reversed", [values]) => {
                // The marks of the original lists would let a fix add a list to this.
                let mut items = self.marked_items(values);
                items.retain(|item| item.origin.is_none());
                self.new_list(items)
            }
            ("list" | "sorted", [values]) => {
                let items = self.marked_items(values);
                self.new_list(items)
            }
            ("map", [Value::External(function), values]) if &**function == "str" => {
                self.copy(values)
            }
            ("copy.copy", [value]) => self.copy(value),
            ("copy.deepcopy", [value]) => {
                let copy = self.copy(value);
                if let Value::Dictionary(table) = copy {
                    for key in self.variables.names(table) {
                        let entry = self.entry(table, &key)?;
                        let entry = self.copy(&entry);
                        self.variables.set(table, &key, entry);
                    }
                }
                copy
            }
            ("dict", given) => {
                let table = self.variables.new_scope(None);
                for from in given.iter().chain([&Value::Dictionary(arguments.named)]) {
                    self.copy_entries(from, table);
                }
                Value::Dictionary(table)
            }
            ("importlib.util.spec_from_file_location", [name, path]) => {
                let name = name.word();
                let path = resolve(folder, path.known_text()?);
                Value::Namespace(self.nested(|this| this.import(&path, &name).ok())?)
            }
            ("importlib.util.module_from_spec", [module]) => module.clone(),
            ("types.SimpleNamespace" | "argparse.Namespace", []) => {
                Value::Namespace(arguments.named)
            }
            ("print" | "warnings.warn", given) => {
                for text in given {
                    if matches!(text, Value::Text(_)) {
                        self.follow(text);
                    }
                }
                Value::None
            }
            _ => return None,
        })
    }

    pub(super) fn joined_path(&mut self, parts: &[Value]) -> Option<Value> {
        let words: Vec<_> = parts.iter().map(Value::word).collect();
        let start = words
            .iter()
            .rposition(|word| word.starts_with('/'))
            .unwrap_or(0);
        let parts = words[start..].iter().filter(|word| !word.is_empty());
        let parts = parts.flat_map(|word| [Word::plain("/"), word.clone()]);
        self.concatenated(parts.skip(1).collect())
    }

    pub(super) fn glob(&mut self, pattern: &str) -> Option<Value> {
        let pattern = Some(resolve(self.request.folder(), pattern))
            .filter(|path| path.starts_with(&self.request.root))?;
        let found = matching_files(&pattern, self.context.files, &mut self.budget);
        Some(
            self.new_list(
                found
                    .iter()
                    .map(|path| ListItem::of(Value::text(path.to_string_lossy())))
                    .collect(),
            ),
        )
    }
}
