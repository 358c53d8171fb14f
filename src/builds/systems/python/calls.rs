//! Evaluates calls, and runs the project's own functions.

use super::PythonEvaluator;
use super::value::{ListItem, PythonFunction, Value};
use crate::builds::eval::forking::Slot;
use crate::builds::eval::forking::{Flow, Scope};
use ruff_python_ast::{self as ast, Expr};
use std::rc::Rc;

/// The arguments of one call. Those with a name are in a dictionary.
pub(super) struct CallArguments<'n> {
    pub node: &'n ast::ExprCall,
    pub positional: Vec<Value>,
    pub named: Scope,
}

impl PythonEvaluator<'_> {
    /// The argument for a parameter with this position and name.
    pub(super) fn argument(
        &self,
        arguments: &CallArguments,
        position: usize,
        name: &str,
    ) -> Option<Value> {
        let given = arguments.positional.get(position).cloned();
        given.or_else(|| self.entry(arguments.named, name))
    }

    pub(super) fn call(&mut self, node: &ast::ExprCall) -> Option<Value> {
        let (callee, method) = match &*node.func {
            Expr::Attribute(attribute) => (
                self.evaluate(&attribute.value),
                Some(attribute.attr.as_str()),
            ),
            other => (self.evaluate(other), None),
        };
        let arguments = self.arguments(node);
        let mut results = Vec::new();
        self.change_each(&callee, &mut |this, callee| {
            results.push(this.call_one(callee, method, &arguments))
        });
        // Every alternative is called for its effects, even after one with an unknown result.
        let results: Option<Vec<_>> = results.into_iter().collect();
        Some(Value::either(results?))
    }

    fn call_one(
        &mut self,
        callee: &Value,
        method: Option<&str>,
        arguments: &CallArguments,
    ) -> Option<Value> {
        let is_container = !matches!(callee, Value::Namespace(_) | Value::External(_))
            || self.table_of(callee).is_some();
        let function = match method {
            Some(name) if is_container => return self.method(callee, name, arguments),
            Some(name) => self.attribute(callee, name)?,
            None => callee.clone(),
        };
        match function {
            Value::Function(function) => Some(self.invoke(&function, Some(arguments))),
            Value::External(name) => self
                .extension(&name, arguments)
                .or_else(|| self.library(&name, arguments)),
            // A class with no constructor of its own is a record, such as a dataclass.
            Value::Namespace(class)
                if arguments.positional.is_empty()
                    && ["__init__", "__post_init__"]
                        .iter()
                        .all(|name| self.variables.own(class, name).is_none()) =>
            {
                Some(Value::Namespace(arguments.named))
            }
            _ => None,
        }
    }

    fn arguments<'n>(&mut self, node: &'n ast::ExprCall) -> CallArguments<'n> {
        let mut positional = Vec::new();
        let named = self.variables.new_scope(None);
        self.budget.spend(2);
        for argument in &node.arguments.args {
            let Expr::Starred(starred) = argument else {
                positional.push(self.evaluate(argument));
                continue;
            };
            let list = self.evaluate(&starred.value);
            let items = self.items(&list);
            if items.iter().any(|item| !item.is_certain) {
                // The later positions are unknown.
                self.variables.set_slot(
                    named,
                    Slot::OtherKeys,
                    Value::Unknown(self.module.span(argument)),
                );
                positional.push(Value::Unknown(self.module.span(argument)));
                break;
            }
            positional.extend(items.into_iter().map(|item| item.value));
        }
        for keyword in &node.arguments.keywords {
            let value = self.evaluate(&keyword.value);
            match &keyword.arg {
                Some(name) => self.variables.set(named, name, value),
                None => self.copy_entries(&value, named),
            }
        }
        CallArguments {
            node,
            positional,
            named,
        }
    }

    /// Without `arguments`, every parameter is unknown.
    pub(super) fn invoke(
        &mut self,
        function: &Rc<PythonFunction>,
        arguments: Option<&CallArguments>,
    ) -> Value {
        self.budget.spend(4 + self.uncalled.len());
        self.uncalled.retain(|other| !Rc::ptr_eq(other, function));
        self.extensions
            .unseen_changers
            .retain(|other| !Rc::ptr_eq(other, function));
        let definition = &function.definition;
        let unknown = |node| Value::Unknown(function.module.span(node));
        // A recursion that an unknown condition ends would go on forever.
        if self
            .running
            .iter()
            .filter(|other| Rc::ptr_eq(other, function))
            .count()
            > 1
        {
            return unknown(definition.name.range);
        }
        let scope = self.variables.new_scope(Some(function.scope));
        self.running.push(function.clone());
        let flow = self.within(scope, function.module.clone(), |this| {
            let parameters = &definition.parameters;
            let by_position = parameters.posonlyargs.len() + parameters.args.len();
            for (at, parameter) in parameters.iter_non_variadic_params().enumerate() {
                let name = parameter.name();
                let position = if at < by_position { at } else { usize::MAX };
                let default = |this: &mut Self| Some(this.evaluate(parameter.default.as_ref()?));
                let value = arguments.and_then(|given| {
                    this.argument(given, position, name)
                        .or_else(|| default(this))
                });
                this.variables
                    .set(scope, name, value.unwrap_or_else(|| unknown(name.range)));
            }
            if let Some(rest) = &parameters.vararg {
                let given = arguments.map(|given| {
                    given
                        .positional
                        .iter()
                        .skip(by_position)
                        .cloned()
                        .map(ListItem::of)
                });
                let list = given.map_or_else(
                    || unknown(rest.range),
                    |items| this.new_list(items.collect()),
                );
                this.variables.set(scope, &rest.name, list);
            }
            if let Some(rest) = &parameters.kwarg {
                let table = arguments.map_or_else(
                    || unknown(rest.range),
                    |given| Value::Dictionary(given.named),
                );
                this.variables.set(scope, &rest.name, table);
            }
            this.block(&definition.body)
        });
        self.running.pop();
        let mut results = Vec::new();
        results.extend(self.variables.own_slot(scope, &Slot::Result).cloned());
        let may_end = !matches!(flow, Flow::Jumps(_) | Flow::Fails);
        if may_end {
            results.push(Value::None);
        }
        Value::either(results)
    }
}
