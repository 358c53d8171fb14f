//! The methods of Python's lists, dictionaries, strings and paths.

use super::PythonEvaluator;
use super::calls::CallArguments;
use super::value::{ListItem, Value};
use crate::base::{UNKNOWN, Word};
use crate::builds::eval::forking::Scope;
use regex::{Regex, regex};

impl PythonEvaluator<'_> {
    pub(super) fn method(
        &mut self,
        owner: &Value,
        name: &str,
        arguments: &CallArguments,
    ) -> Option<Value> {
        match owner {
            Value::List(list) => self.list_method(*list, name, arguments),
            Value::Text(text) => self.text_method(text, name, &arguments.positional),
            _ => self.dictionary_method(owner, name, arguments),
        }
    }

    pub(super) fn extend(&mut self, owner: &Value, added: &[ListItem]) {
        if let Value::List(list) = owner {
            let items = [&self.marked_items(owner), added].concat();
            self.store(*list, items);
        }
    }

    fn list_method(&mut self, list: Scope, name: &str, arguments: &CallArguments) -> Option<Value> {
        let owner = &Value::List(list);
        match (name, arguments.positional.as_slice()) {
            ("append" | "add", [value]) | ("insert", [_, value]) => {
                self.extend(owner, &[ListItem::of(value.clone())])
            }
            ("extend" | "update", [values]) => {
                let added = self.marked_items(values);
                self.extend(owner, &added);
            }
            ("remove" | "discard", [value]) if value.known_text().is_some() => {
                let mut items = self.marked_items(owner);
                let at = items
                    .iter()
                    .position(|item| item.value.equals(value) == Some(true));
                if let Some(at) = at {
                    items.remove(at);
                }
                self.store(list, items);
            }
            ("clear", []) => self.store(list, Vec::new()),
            ("copy", _) => return Some(self.copy(owner)),
            ("sort" | "reverse", _) => {}
            ("index" | "count", _) => return None,
            _ => {
                self.forget(owner, None);
                return None;
            }
        }
        Some(Value::None)
    }

    fn dictionary_method(
        &mut self,
        owner: &Value,
        name: &str,
        arguments: &CallArguments,
    ) -> Option<Value> {
        let table = self.table_of(owner)?;
        if matches!(name, "setdefault" | "pop" | "update") {
            self.extensions.note_change(table);
        }
        match (name, arguments.positional.as_slice()) {
            ("get" | "setdefault" | "pop", [key, ..]) => {
                let key = key.known_text()?;
                let default = self
                    .argument(arguments, 1, "default")
                    .unwrap_or(Value::None);
                if table == self.environment {
                    self.note_switch(key, &default, arguments);
                }
                let value = self.lookup(table, key).unwrap_or(default);
                match name {
                    "setdefault" => self.variables.set(table, key, value.clone()),
                    "pop" => self.variables.set(
                        table,
                        key,
                        Value::Unknown(self.module.span(arguments.node)),
                    ),
                    _ => {}
                }
                Some(value)
            }
            ("update", given) => {
                for from in given.iter().chain([&Value::Dictionary(arguments.named)]) {
                    self.copy_entries(from, table);
                }
                Some(Value::None)
            }
            ("copy", _) => Some(self.copy(owner)),
            ("keys" | "values" | "items", _) => {
                let mut all = self.items(owner);
                if name == "keys" {
                    return Some(self.new_list(all));
                }
                for item in &mut all {
                    let value = item
                        .value
                        .known_text()
                        .and_then(|key| self.entry(table, key))
                        .unwrap_or_default();
                    let pair = vec![
                        ListItem::of(item.value.clone()),
                        ListItem::of(value.clone()),
                    ];
                    item.value = if name == "values" {
                        value
                    } else {
                        self.new_list(pair)
                    };
                }
                Some(self.new_list(all))
            }
            _ => {
                self.forget(owner, self.module.span(arguments.node));
                None
            }
        }
    }

    fn text_method(&mut self, text: &Word, name: &str, given: &[Value]) -> Option<Value> {
        self.budget.spend(text.len() / 32);
        let first = given.first().and_then(Value::known_text).map(Word::as_str);
        let known = if text.is_known() {
            Some(text.as_str())
        } else {
            None
        };
        Some(match name {
            "lower" | "casefold" => Value::text(known?.to_lowercase()),
            "upper" => Value::text(known?.to_uppercase()),
            "strip" if given.is_empty() => Value::Text(text.part(text.trim())),
            "startswith" => Value::Bool(known?.starts_with(first?)),
            "endswith" => Value::Bool(
                Some(text)
                    .filter(|text| !text.ends_with(UNKNOWN))?
                    .ends_with(first?),
            ),
            "split" if given.len() < 2 => {
                let pieces = match given {
                    [] => text.split_whitespace().collect::<Vec<_>>(),
                    _ => text
                        .split(first.filter(|mark| !mark.is_empty())?)
                        .collect::<Vec<_>>(),
                };
                let item = |piece| ListItem {
                    is_certain: text.is_known() || !str::contains(piece, UNKNOWN),
                    ..ListItem::of(Value::Text(text.part(piece)))
                };
                self.new_list(pieces.into_iter().map(item).collect())
            }
            "join" => {
                let words = self.words(given.first()?);
                if !words.iter().all(|flag| flag.is_certain) {
                    return None;
                }
                let parts = words.into_iter().flat_map(|flag| [text.clone(), flag.word]);
                self.concatenated(parts.skip(1).collect())?
            }
            "replace" => {
                let old = first.filter(|old| !old.is_empty())?;
                let new = given.get(1)?.word();
                let parts = text
                    .split(old)
                    .flat_map(|piece| [new.clone(), text.part(piece)]);
                self.concatenated(parts.skip(1).collect())?
            }
            "format" => self.filled(
                text,
                regex!(r"\{\}|\{[^{}]+\}"),
                &given.iter().map(Value::word).collect::<Vec<_>>(),
            )?,
            "resolve" | "absolute" | "as_posix" | "expanduser" => Value::Text(text.clone()),
            "joinpath" => self.joined_path(&[&[Value::Text(text.clone())], given].concat())?,
            "relative_to" => {
                Value::Text(text.part(known?.strip_prefix(first?)?.trim_start_matches('/')))
            }
            "glob" => self.glob(&format!("{}/{}", known?, first?))?,
            "rglob" => self.glob(&format!("{}/**/{}", known?, first?))?,
            _ => return None,
        })
    }

    /// Fills the fields of a format string in order. A field with a name or a number is unknown.
    pub(super) fn filled(
        &mut self,
        pattern: &Word,
        field: &Regex,
        values: &[Word],
    ) -> Option<Value> {
        let mut parts = Vec::new();
        let mut from = 0;
        for (at, found) in field.find_iter(pattern).enumerate() {
            let value = if found.len() == 2 {
                values.get(at).cloned()
            } else {
                None
            };
            parts.push(pattern.slice(from..found.start()));
            parts.push(value.unwrap_or_else(|| Value::Unknown(pattern.span()).word()));
            from = found.end();
        }
        parts.push(pattern.slice(from..pattern.len()));
        self.concatenated(parts)
    }
}
