//! The values of a Python build script.

use super::{PythonEvaluator, PythonModule};
use crate::base::{Span, Traced, UNKNOWN, Word};
use crate::builds::eval::flags::DeclaredFlag;
use crate::builds::eval::forking::Slot;
use crate::builds::eval::forking::{Scope, any};
use ruff_python_ast::StmtFunctionDef;
use rustc_hash::FxHashSet;
use std::rc::Rc;

/// The name under which a list's scope holds its items.
const ITEMS: &str = "";
#[derive(Clone)]
pub(super) enum Value {
    Unknown(Option<Span>),
    None,
    Bool(bool),
    Number(i64),
    /// A string or a path. Parts of it can be unknown.
    Text(Word),
    List(Scope),
    /// What a list's scope holds.
    Items(Rc<[ListItem]>),
    Dictionary(Scope),
    Function(Rc<PythonFunction>),
    /// A module or a class of the project.
    Namespace(Scope),
    /// Something that another package defines, by its full name.
    External(Rc<str>),
    Either(Rc<[Value]>),
}

impl Default for Value {
    fn default() -> Self {
        Self::Unknown(None)
    }
}

pub(super) struct PythonFunction {
    pub definition: StmtFunctionDef,
    pub module: Rc<PythonModule>,
    pub scope: Scope,
}

#[derive(Clone)]
pub(super) struct ListItem {
    pub value: Value,
    pub is_certain: bool,
    /// Set in an extra item that marks each list of the source that these items come from.
    pub origin: Option<Scope>,
}

impl ListItem {
    pub(super) fn of(value: Value) -> Self {
        Self {
            value,
            is_certain: true,
            origin: None,
        }
    }

    /// `None` if the list may lack this item.
    pub(super) fn is_present(&self) -> Option<bool> {
        if self.is_certain { Some(true) } else { None }
    }

    fn flags(&self) -> Vec<DeclaredFlag> {
        let all = self.value.alternatives();
        let is_certain = self.is_certain
            && all
                .iter()
                .all(|one| one.equals(&all[0]) == Some(true) || all.len() == 1);
        all.iter()
            .map(|one| DeclaredFlag {
                word: one.word(),
                is_certain,
            })
            .collect()
    }

    fn is_origin(&self) -> bool {
        self.origin.is_some()
    }
}

impl Value {
    pub(super) fn text(text: impl Into<String>) -> Self {
        Self::Text(Word::plain(text))
    }

    pub(super) fn known_text(&self) -> Option<&Word> {
        match self {
            Self::Text(text) if text.is_known() => Some(text),
            _ => None,
        }
    }

    pub(super) fn either(values: impl IntoIterator<Item = Self>) -> Self {
        const MOST: usize = 16;
        let mut all = Vec::<Self>::new();
        for value in values {
            for one in value.alternatives() {
                if all.len() == MOST {
                    return Self::Unknown(one.word().span());
                }
                if !all.iter().any(|known| known.is_same(one)) {
                    all.push(one.clone());
                }
            }
        }
        if all.len() > 1 {
            Self::Either(all.into())
        } else {
            all.pop().unwrap_or_default()
        }
    }

    pub(super) fn alternatives(&self) -> &[Self] {
        match self {
            Self::Either(all) => all,
            _ => std::slice::from_ref(self),
        }
    }

    pub(super) fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::List(one), Self::List(other))
            | (Self::Dictionary(one), Self::Dictionary(other))
            | (Self::Namespace(one), Self::Namespace(other)) => one == other,
            (Self::Unknown(one), Self::Unknown(other)) => one == other,
            (Self::External(one), Self::External(other)) => one == other,
            (Self::Text(one), Self::Text(other)) => **one == **other && one.span() == other.span(),
            _ => self.equals(other) == Some(true),
        }
    }

    pub(super) fn equals(&self, other: &Self) -> Option<bool> {
        match (self, other) {
            _ if self.is_undetermined() || other.is_undetermined() => None,
            (Self::None, _) | (_, Self::None) => {
                Some(matches!((self, other), (Self::None, Self::None)))
            }
            (Self::Text(one), Self::Text(other)) => {
                if one.is_known() && other.is_known() {
                    Some(**one == **other)
                } else {
                    None
                }
            }
            _ if self.is_known_scalar() && other.is_known_scalar() => {
                Some(self.as_integer() == other.as_integer())
            }
            _ => None,
        }
    }

    fn as_integer(&self) -> Option<i64> {
        match *self {
            Self::Bool(holds) => Some(i64::from(holds)),
            Self::Number(number) => Some(number),
            _ => None,
        }
    }

    fn is_undetermined(&self) -> bool {
        matches!(self, Self::Unknown(_) | Self::External(_) | Self::Either(_))
    }

    fn is_known_scalar(&self) -> bool {
        matches!(self, Self::None) || self.as_integer().is_some() || self.known_text().is_some()
    }

    /// What `str()` gives.
    pub(super) fn word(&self) -> Word {
        match self {
            Self::Text(text) => text.clone(),
            Self::Number(number) => Word::plain(number.to_string()),
            Self::Bool(holds) => Word::plain(if *holds { "True" } else { "False" }),
            Self::None => Word::plain("None"),
            Self::Unknown(cause) => Traced::unknown(cause.clone()).into(),
            _ => Word::plain(UNKNOWN),
        }
    }
}

/// The items of a list that is one of these two. An item is certain only if it is in both.
/// Such an item is kept twice, so that each list's options stay next to their values.
pub(super) fn merged_items(one: &[ListItem], other: &[ListItem]) -> Vec<ListItem> {
    let shared = one
        .iter()
        .zip(other)
        .take_while(|(a, b)| is_same_item(a, b))
        .count();
    let start = &one[..shared];
    let one = &one[shared..];
    let other = &other[shared..];
    let in_one: FxHashSet<_> = one.iter().filter_map(certain_text).collect();
    let in_other: FxHashSet<_> = other.iter().filter_map(certain_text).collect();
    let rest = one.iter().chain(other).map(|item| ListItem {
        is_certain: certain_text(item)
            .is_some_and(|text| in_one.contains(&text) && in_other.contains(&text)),
        ..item.clone()
    });
    start.iter().cloned().chain(rest).collect()
}

fn is_same_item(a: &ListItem, b: &ListItem) -> bool {
    a.value.is_same(&b.value) && (a.is_certain, a.origin) == (b.is_certain, b.origin)
}

fn certain_text(item: &ListItem) -> Option<String> {
    if !item.is_certain {
        return None;
    }
    item.value.known_text().map(Word::to_string)
}

impl PythonEvaluator<'_> {
    pub(super) fn new_list(&mut self, items: Vec<ListItem>) -> Value {
        let list = self.variables.new_scope(None);
        self.store(list, items);
        Value::List(list)
    }

    /// Whether each alternative has items from a `[...]`, and so is a list and not a tuple or `None`.
    pub(super) fn is_from_list_display(&self, value: &Value) -> bool {
        value.alternatives().iter().all(|one| match one {
            Value::List(list) => {
                matches!(self.variables.get(*list, ITEMS), Some(Value::Items(items)) if items.iter().any(ListItem::is_origin))
            }
            _ => false,
        })
    }

    pub(super) fn store(&mut self, list: Scope, items: Vec<ListItem>) {
        self.extensions.note_change(list);
        self.budget.spend(4 + 2 * items.len());
        self.variables.set(list, ITEMS, Value::Items(items.into()));
    }

    /// The items, with the marks of the lists that they came from. One unknown item stands for all
    /// those of an unknown list.
    pub(super) fn marked_items(&mut self, value: &Value) -> Vec<ListItem> {
        let items = match value {
            Value::List(list) => match self.variables.get(*list, ITEMS) {
                Some(Value::Items(items)) => items.to_vec(),
                _ => Vec::new(),
            },
            Value::Either(all) => {
                let lists: Vec<_> = all.iter().map(|one| self.marked_items(one)).collect();
                lists
                    .into_iter()
                    .reduce(|one, other| merged_items(&one, &other))
                    .unwrap_or_default()
            }
            Value::None => Vec::new(),
            Value::Dictionary(table) => {
                let mut keys = Vec::new();
                if self.variables.own_slot(*table, &Slot::OtherKeys).is_some() {
                    keys.push(ListItem::of(Value::default()));
                }
                for name in self.variables.names(*table) {
                    keys.push(ListItem::of(Value::text(&*name)));
                }
                keys
            }
            _ => vec![ListItem {
                is_certain: false,
                ..ListItem::of(Value::Unknown(value.word().span()))
            }],
        };
        self.budget.spend(1 + 2 * items.len());
        if self.budget.is_exhausted() {
            Vec::new()
        } else {
            items
        }
    }

    pub(super) fn items(&mut self, value: &Value) -> Vec<ListItem> {
        let mut items = self.marked_items(value);
        items.retain(|item| !item.is_origin());
        items
    }

    /// The items as the words of a command.
    pub(super) fn words(&mut self, value: &Value) -> Vec<DeclaredFlag> {
        let items = match value {
            Value::Text(_) => vec![ListItem::of(value.clone())],
            _ => self.items(value),
        };
        items.iter().flat_map(ListItem::flags).collect()
    }

    pub(super) fn truth(&mut self, value: &Value) -> Option<bool> {
        match value {
            Value::None => Some(false),
            Value::Bool(holds) => Some(*holds),
            Value::Number(number) => Some(*number != 0),
            Value::Text(text) if text.is_known() => Some(!text.is_empty()),
            Value::Text(text) if text.contains(|c| c != UNKNOWN) => Some(true),
            Value::List(_) => any(self.items(value).iter().map(ListItem::is_present)),
            Value::Function(_) | Value::Namespace(_) => Some(true),
            Value::Either(all) => {
                let answers: Vec<_> = all.iter().map(|one| self.truth(one)).collect();
                let do_agree = answers.iter().all(|answer| *answer == answers[0]);
                if do_agree { answers[0] } else { None }
            }
            _ => None,
        }
    }

    /// `None` if a known dictionary lacks the key.
    pub(super) fn entry(&self, table: Scope, key: &str) -> Option<Value> {
        let known = self.variables.get(table, key);
        known
            .or(self.variables.slot(table, &Slot::OtherKeys))
            .cloned()
    }
}
