//! Evaluates Python expressions.

use super::PythonEvaluator;
use super::value::{ListItem, Value};
use crate::base::{EXPANSION_BYTES, Traced, Word};
use crate::builds::eval::flags::mentions;
use crate::builds::eval::forking::Slot;
use crate::builds::eval::forking::{Flow, Forking, Scope, all, any};
use ruff_python_ast::{self as ast, BoolOp, CmpOp, Expr, Operator, UnaryOp};
use ruff_text_size::{Ranged, TextRange};

impl PythonEvaluator<'_> {
    pub(super) fn evaluate(&mut self, expression: &Expr) -> Value {
        let value = self.nested(|this| this.modeled(expression));
        value.unwrap_or_else(|| Value::Unknown(self.module.span(expression)))
    }

    pub(super) fn condition(&mut self, test: &Expr) -> Option<bool> {
        let value = self.evaluate(test);
        self.truth(&value)
    }

    fn modeled(&mut self, expression: &Expr) -> Option<Value> {
        Some(match expression {
            Expr::NoneLiteral(_) => Value::None,
            Expr::BooleanLiteral(node) => Value::Bool(node.value),
            Expr::NumberLiteral(node) => Value::Number(node.value.as_int()?.as_i64()?),
            Expr::StringLiteral(node) => {
                let parts = node
                    .value
                    .iter()
                    .map(|part| self.literal(&part.value, part.content_range()));
                self.concatenated(parts.collect::<Vec<_>>())?
            }
            Expr::FString(node) => self.formatted(node)?,
            Expr::Name(node) => match self.variables.get(self.scope, &node.id) {
                Some(value) => value.clone(),
                None => Value::External(node.id.as_str().into()),
            },
            Expr::List(ast::ExprList { elts, .. })
            | Expr::Tuple(ast::ExprTuple { elts, .. })
            | Expr::Set(ast::ExprSet { elts, .. }) => self.list(elts, expression),
            Expr::Dict(node) => self.dictionary(node),
            Expr::ListComp(ast::ExprListComp {
                elt, generators, ..
            })
            | Expr::SetComp(ast::ExprSetComp {
                elt, generators, ..
            })
            | Expr::Generator(ast::ExprGenerator {
                elt, generators, ..
            }) => {
                let list = self.new_list(Vec::new());
                let scope = self.variables.new_scope(Some(self.scope));
                self.within(scope, self.module.clone(), |this| {
                    this.comprehension(&list, elt, generators)
                });
                list
            }
            Expr::Attribute(node) => {
                let owner = self.evaluate(&node.value);
                self.attribute(&owner, &node.attr)?
            }
            Expr::Subscript(node) => {
                let owner = self.evaluate(&node.value);
                let key = self.evaluate(&node.slice);
                let is_whole = node
                    .slice
                    .as_slice_expr()
                    .is_some_and(|slice| slice.range.len() == 1.into());
                let each = owner.alternatives().iter().map(|one| {
                    if is_whole {
                        Some(self.copy(one))
                    } else {
                        self.index(one, &key)
                    }
                });
                Value::either(each.collect::<Option<Vec<_>>>()?)
            }
            Expr::Call(node) => self.call(node)?,
            Expr::BinOp(node) => {
                let left = self.evaluate(&node.left);
                let right = self.evaluate(&node.right);
                self.binary(&left, node.op, &right)?
            }
            Expr::UnaryOp(node) => match (node.op, self.evaluate(&node.operand)) {
                (UnaryOp::Not, value) => Value::Bool(!self.truth(&value)?),
                (UnaryOp::USub, Value::Number(number)) => Value::Number(number.checked_neg()?),
                _ => return None,
            },
            Expr::BoolOp(node) => self.logical(node),
            Expr::Compare(node) => {
                let values: Vec<_> = [&*node.left]
                    .into_iter()
                    .chain(&node.comparators)
                    .map(|one| self.evaluate(one))
                    .collect();
                // A flag that is only compared reaches no compiler.
                if let (Expr::StringLiteral(_), Value::Text(text)) = (&*node.left, &values[0]) {
                    self.followed
                        .extend(mentions(text).filter_map(|flag| flag.span()));
                }
                let answers = values
                    .windows(2)
                    .zip(&node.ops)
                    .map(|(pair, op)| self.compare(&pair[0], *op, &pair[1]));
                Value::Bool(all(answers)?)
            }
            Expr::If(node) => {
                let holds = self.condition(&node.test);
                let mut values = Vec::new();
                if let Some(holds) = holds {
                    let skipped = if holds { &node.orelse } else { &node.body };
                    self.skip(skipped.range());
                }
                self.choose(holds, &mut |this, holds| {
                    values.push(this.evaluate(if holds { &node.body } else { &node.orelse }));
                    Flow::Next
                });
                Value::either(values)
            }
            Expr::Named(node) => {
                let value = self.evaluate(&node.value);
                self.assign(&node.target, value.clone());
                value
            }
            _ => return None,
        })
    }

    fn literal(&self, text: &str, range: TextRange) -> Word {
        let written = self.module.word(range);
        if written == *text {
            written
        } else {
            Word::derived(text, &written)
        }
    }

    pub(super) fn concatenated(&mut self, parts: Vec<Word>) -> Option<Value> {
        let size: usize = parts.iter().map(Word::memory).sum();
        self.budget.spend(size / 32);
        if size > EXPANSION_BYTES {
            return None;
        }
        let mut text = Traced::default();
        for part in &parts {
            part.append_to(&mut text);
        }
        Some(Value::Text(text.into()))
    }

    fn formatted(&mut self, node: &ast::ExprFString) -> Option<Value> {
        let mut parts = Vec::new();
        for part in &node.value {
            match part {
                ast::FStringPart::Literal(plain) => {
                    parts.push(self.literal(&plain.value, plain.content_range()))
                }
                ast::FStringPart::FString(text) => {
                    parts.extend(text.elements.iter().map(|element| match element {
                        ast::InterpolatedStringElement::Literal(plain) => {
                            self.literal(&plain.value, plain.range)
                        }
                        ast::InterpolatedStringElement::Interpolation(field) => {
                            self.evaluate(&field.expression).word()
                        }
                    }))
                }
            }
        }
        self.concatenated(parts)
    }

    fn list(&mut self, elements: &[Expr], whole: &Expr) -> Value {
        let list = self.variables.new_scope(None);
        let mut items = Vec::new();
        for element in elements {
            match element {
                Expr::Starred(starred) => {
                    let value = self.evaluate(&starred.value);
                    items.extend(self.marked_items(&value));
                }
                _ => items.push(ListItem::of(self.evaluate(element))),
            }
        }
        if let Some(edit) = whole
            .as_list_expr()
            .and_then(|node| self.list_opening(node))
        {
            self.list_openings.insert(list, edit);
            items.push(ListItem {
                origin: Some(list),
                ..ListItem::of(Value::None)
            });
        }
        self.store(list, items);
        Value::List(list)
    }

    fn dictionary(&mut self, node: &ast::ExprDict) -> Value {
        let table = self.variables.new_scope(None);
        for item in &node.items {
            let key = item.key.as_ref().map(|key| self.evaluate(key));
            let value = self.evaluate(&item.value);
            match key.as_ref().map(Value::known_text) {
                Some(Some(key)) => self.variables.set(table, key, value),
                Some(None) => self.variables.set_slot(
                    table,
                    Slot::OtherKeys,
                    Value::Unknown(self.module.span(&item.value)),
                ),
                None => self.copy_entries(&value, table),
            }
        }
        self.note_dictionary(table, node);
        Value::Dictionary(table)
    }

    pub(super) fn copy_entries(&mut self, from: &Value, to: Scope) {
        let Value::Dictionary(table) = from else {
            return self.variables.set_slot(
                to,
                Slot::OtherKeys,
                Value::Unknown(from.word().span()),
            );
        };
        if let Some(others) = self.variables.own_slot(*table, &Slot::OtherKeys).cloned() {
            self.variables.set_slot(to, Slot::OtherKeys, others);
        }
        for name in self.variables.names(*table) {
            self.budget.spend(1);
            self.variables
                .set(to, &name, self.entry(*table, &name).unwrap_or_default());
        }
    }

    pub(super) fn copy(&mut self, value: &Value) -> Value {
        match value {
            Value::Dictionary(_) => {
                let table = self.variables.new_scope(None);
                self.copy_entries(value, table);
                Value::Dictionary(table)
            }
            Value::Text(_) | Value::External(_) => value.clone(),
            _ => {
                let items = self.marked_items(value);
                self.new_list(items)
            }
        }
    }

    fn comprehension(&mut self, list: &Value, element: &Expr, generators: &[ast::Comprehension]) {
        let Some((first, rest)) = generators.split_first() else {
            let item = ListItem::of(self.evaluate(element));
            return self.extend(list, &[item]);
        };
        self.for_each(&first.target, &first.iter, &mut |this| {
            let holds = all(first.ifs.iter().map(|test| this.condition(test)));
            this.choose(holds, &mut |this, holds| {
                if holds {
                    this.nested(|this| this.comprehension(list, element, rest));
                }
                Flow::Next
            })
        });
    }

    fn index(&mut self, owner: &Value, key: &Value) -> Option<Value> {
        match (owner, key) {
            (Value::List(_), Value::Number(at)) => {
                let items = Some(self.items(owner))
                    .filter(|items| items.iter().all(|item| item.is_certain))?;
                let at = if *at < 0 {
                    at + items.len() as i64
                } else {
                    *at
                };
                Some(items.get(usize::try_from(at).ok()?)?.value.clone())
            }
            _ => self.lookup(self.table_of(owner)?, key.known_text()?),
        }
    }

    pub(super) fn binary(
        &mut self,
        left: &Value,
        operator: Operator,
        right: &Value,
    ) -> Option<Value> {
        match (left, operator, right) {
            (_, Operator::Add, _) if may_be_list(left) || may_be_list(right) => {
                let items = [self.marked_items(left), self.marked_items(right)].concat();
                Some(self.new_list(items))
            }
            (Value::Number(one), Operator::Add, Value::Number(other)) => {
                Some(Value::Number(one.checked_add(*other)?))
            }
            (Value::Text(_), Operator::Add, _) | (_, Operator::Add, Value::Text(_)) => {
                self.concatenated(vec![left.word(), right.word()])
            }
            (_, Operator::Div, Value::Text(_)) | (Value::Text(_), Operator::Div, _) => {
                self.joined_path(&[left.clone(), right.clone()])
            }
            (Value::Text(pattern), Operator::Mod, _) => {
                let values = if may_be_list(right) {
                    self.words(right)
                        .into_iter()
                        .map(|flag| flag.word)
                        .collect()
                } else {
                    vec![right.word()]
                };
                self.filled(pattern, regex::regex!(r"%(\(\w+\))?[\d.]*\w"), &values)
            }
            (Value::Dictionary(_), Operator::BitOr, _) => {
                let merged = self.copy(left);
                self.copy_entries(right, self.table_of(&merged)?);
                Some(merged)
            }
            _ => None,
        }
    }

    fn logical(&mut self, node: &ast::ExprBoolOp) -> Value {
        let stops_at = node.op == BoolOp::Or;
        let mut possible = Vec::new();
        for (at, operand) in node.values.iter().enumerate() {
            let value = self.evaluate(operand);
            let holds = self.truth(&value);
            if at + 1 == node.values.len() || holds == Some(stops_at) {
                self.skip(TextRange::new(operand.end(), node.range.end()));
                // If it is the result, an unknown operand has the same truth as this one.
                if holds == Some(stops_at) && matches!(value, Value::Bool(_) | Value::None) {
                    return value;
                }
                possible.push(value);
                break;
            }
            if holds.is_none() {
                possible.push(value);
            }
        }
        Value::either(possible)
    }

    /// Whether the script reads the environment too. If not, its options may be the only way to build it.
    fn has_other_switches(&self) -> bool {
        self.module.text.contains("environ") || self.module.text.contains("getenv")
    }

    fn compare(&mut self, left: &Value, operator: CmpOp, right: &Value) -> Option<bool> {
        match (operator, left, right) {
            (CmpOp::NotEq | CmpOp::IsNot, ..) => left.equals(right).map(|holds| !holds),
            (CmpOp::Eq | CmpOp::Is, ..) => left.equals(right),
            (CmpOp::NotIn, ..) => self.compare(left, CmpOp::In, right).map(|holds| !holds),
            (CmpOp::In, _, Value::Text(_)) => {
                Some(right.known_text()?.contains(left.known_text()?.as_str()))
            }
            // pip passes no option of the project's own to `setup.py`.
            (CmpOp::In, _, Value::External(name))
                if &**name == "sys.argv"
                    && self.has_other_switches()
                    && left.known_text()?.starts_with("--") =>
            {
                Some(false)
            }
            (CmpOp::In, _, Value::External(_)) => Some(
                self.lookup(self.table_of(right)?, left.known_text()?)
                    .is_some(),
            ),
            (CmpOp::In, _, Value::Dictionary(table)) => self
                .entry(*table, left.known_text()?)
                .map_or(Some(false), |_| None),
            (CmpOp::In, ..) => {
                let is_it = |item: &ListItem| all([left.equals(&item.value), item.is_present()]);
                any(self.items(right).iter().map(is_it))
            }
            (_, Value::Number(one), Value::Number(other)) => Some(match operator {
                CmpOp::Lt => one < other,
                CmpOp::LtE => one <= other,
                CmpOp::Gt => one > other,
                _ => one >= other,
            }),
            _ => None,
        }
    }
}

fn may_be_list(value: &Value) -> bool {
    value
        .alternatives()
        .iter()
        .any(|one| matches!(one, Value::List(_)))
}
